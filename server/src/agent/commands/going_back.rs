//! `/revert`, `/rewind` and `/restore`, for front ends that have no buttons for them.

use anyhow::{Result, bail};

use super::built_in::say;
use crate::{
    agent::{review, turn::Turn},
    protocol::Reverted,
    text::{clip, plural},
};

#[derive(Clone, PartialEq)]
pub enum GoingBack {
    Revert { turn: Option<u64>, path: Option<String> },
    Rewind { turn: Option<u64>, with_files: bool },
    Restore,
}

impl GoingBack {
    pub fn revert(arguments: &str) -> Self {
        let (turn, path) = turn_and_rest(arguments);
        let path = path.trim_start_matches('@').trim_matches('"');
        Self::Revert { turn, path: (!path.is_empty()).then(|| path.to_owned()) }
    }

    pub fn rewind(arguments: &str) -> Result<Self> {
        match turn_and_rest(arguments) {
            (turn, word @ ("" | "files")) => Ok(Self::Rewind { turn, with_files: word == "files" }),
            _ => bail!("/rewind takes a turn's number, the word `files`, or both."),
        }
    }

    /// It cannot be cancelled halfway.
    pub async fn run(self, own: &Turn) -> Result<()> {
        let (session, is_restore) = (&own.session, self == Self::Restore);
        let Reverted { reverted, conflicts } = match self {
            Self::Revert { turn, path } => {
                let outcome = review::revert(session, turn, path.as_deref(), Some(own.id)).await?;
                if outcome == Reverted::default() {
                    say(own, "That has been reverted already.".to_owned())?;
                }
                outcome
            }
            Self::Rewind { turn, with_files } => {
                let rewound = review::rewind(session, turn, with_files, Some(own.id)).await?;
                say(own, format!("The conversation is back before: {}", clip::one_line(&rewound.text, 200)))?;
                Reverted { reverted: rewound.reverted, conflicts: rewound.conflicts }
            }
            Self::Restore => review::restore(session).await?,
        };
        match (reverted.len(), is_restore) {
            (0, _) => {}
            (count, true) => say(own, format!("Restored {}.", plural(count, "file")))?,
            (_, false) => say(own, "/restore brings the files back.".to_owned())?,
        }
        if !conflicts.is_empty() {
            bail!(conflicts.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
        }
        Ok(())
    }
}

fn turn_and_rest(arguments: &str) -> (Option<u64>, &str) {
    let (first, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    first.parse().map_or((None, arguments), |turn| (Some(turn), rest.trim()))
}
