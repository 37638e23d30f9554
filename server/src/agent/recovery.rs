//! When a session is resumed, finishes what the last process left open.

use anyhow::Result;

use super::{
    Failure, NO_TURN, Session, jobs, review,
    session::turn_end::{end_turn, settle_unfinished_step},
};
use crate::{
    context::Conversation,
    log::record::{Body, Change, CommandChanges, Notice, Outcome, Uncovered},
};

pub fn recover(session: &Session, warnings: Vec<String>) -> Result<()> {
    sweep_drafts(session);
    jobs::recover(session)?;
    for message in warnings {
        if !ends_with_notice(&session.log.conversation(), &message) {
            session.log.warn(NO_TURN, &message)?;
        }
    }
    let open: Vec<u64> = session.log.conversation().open_turns.iter().copied().collect();
    let running = open.first().copied().unwrap_or(NO_TURN);
    note_killed_command(session, running)?;
    settle_unfinished_step(session, running)?;
    review::recover(session)?;
    for turn in open {
        tracing::warn!(session = session.id, turn, "the process that ran this turn ended before it did");
        end_turn(
            &session.log,
            turn,
            Outcome::Failed,
            Some(Failure { message: "Thresh stopped before this turn ended.".to_owned(), remedy: None }),
        );
    }
    Ok(())
}

/// If Thresh was killed during a command, logs that its changes are unknown: the copies of the files are lost.
fn note_killed_command(session: &Session, turn: u64) -> Result<()> {
    let call = session.log.conversation().view.open_calls.first().cloned();
    let (true, Some(call)) = (session.env.history.running.take_unfinished(&session.id), call) else { return Ok(()) };
    let reason = format!("Thresh stopped during `{}`, so what that changed is not known", session.tools.title(&call));
    session.log.warn(turn, &format!("{reason}, and cannot be reverted."))?;
    let uncovered = vec![Uncovered { path: ".".to_owned(), reason }];
    session.log.append(turn, CommandChanges { call_id: call.id, uncovered, ..CommandChanges::default() })
}

/// Removes the temporary files that a kill in the middle of an edit may have left.
fn sweep_drafts(session: &Session) {
    let conversation = session.log.conversation();
    for record in conversation.records.iter().rev() {
        match &record.body {
            Body::Change(Change { path, .. }) => {
                session.env.workspace.locate(path).path.inspect(|path| crate::fs::sweep_drafts(path));
            }
            Body::ToolResult(_) | Body::TurnEnd(_) => return,
            _ => {}
        }
    }
}

fn ends_with_notice(conversation: &Conversation, wanted: &str) -> bool {
    let last = conversation.records.last().map(|last| &last.body);
    matches!(last, Some(Body::Notice(Notice { message, .. })) if message == wanted)
}
