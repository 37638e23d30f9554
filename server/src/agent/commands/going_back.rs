//! `/revert`, `/rewind` and `/restore`, for front ends that have no buttons for them.

use anyhow::{Result, bail};

use crate::{
    agent::{review, session::Turn, slash::GoingBack},
    protocol::Reverted,
    text::{clip, plural},
};

/// Runs the command. It ignores a cancel, so that the files are never left half reverted.
pub async fn run(own: &Turn, command: GoingBack) -> Result<()> {
    let (session, is_restore) = (&own.session, command == GoingBack::Restore);
    let Reverted { reverted, conflicts } = match command {
        GoingBack::Revert { turn, path } => {
            let outcome = review::revert(session, turn, path.as_deref(), Some(own.id)).await?;
            if outcome == Reverted::default() {
                own.say("That has been reverted already.")?;
            }
            outcome
        }
        GoingBack::Rewind { turn, with_files } => {
            let rewound = review::rewind(session, turn, with_files, Some(own.id)).await?;
            own.say(&format!("The conversation is back before: {}", clip::one_line(&rewound.text, 200)))?;
            Reverted { reverted: rewound.reverted, conflicts: rewound.conflicts }
        }
        GoingBack::Restore => review::restore(session).await?,
    };
    match (reverted.len(), is_restore) {
        (0, _) => {}
        (count, true) => own.say(&format!("Restored {}.", plural(count, "file")))?,
        (_, false) => own.say("/restore brings the files back.")?,
    }
    if !conflicts.is_empty() {
        bail!(conflicts.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    }
    Ok(())
}
