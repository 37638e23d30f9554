//! Ending a turn, and finishing what a crash, a cancel or a failure left open.

use anyhow::Result;

use super::{Recorder, Session, results};
use crate::{
    agent::NO_TURN,
    chat::{ToolCall, text_of},
    context::{Conversation, stub},
    log::record::{Body, Notice, Outcome, Reply, TurnEnd},
    protocol::EventBody,
    text::tokens,
    tools::Output,
};

pub fn recover(session: &Session, warnings: Vec<String>) -> Result<()> {
    for message in warnings {
        if !ends_with_notice(&session.log.conversation(), &message) {
            session.log.warn(NO_TURN, &message)?;
        }
    }
    let open: Vec<u64> = session.log.conversation().open_turns.keys().copied().collect();
    settle_unfinished_step(session, open.first().copied().unwrap_or(NO_TURN))?;
    for turn in open {
        tracing::warn!(session = session.id, turn, "the process that ran this turn ended before it did");
        end_turn(&session.log, turn, Outcome::Failed, Some("Thresh stopped before this turn ended.".to_owned()));
    }
    Ok(())
}

fn ends_with_notice(conversation: &Conversation, wanted: &str) -> bool {
    let last = conversation.records.last().map(|last| &last.body);
    matches!(last, Some(Body::Notice(Notice { message, .. })) if message == wanted)
}

/// Logs the reply that was streaming, and gives each open call a result.
pub fn settle_unfinished_step(session: &Session, turn: u64) -> Result<()> {
    if let Some(parts) = session.log.streamed() {
        session.log.append(turn, Reply::interrupted(tokens::of_message(&text_of(&parts)), parts))?;
    }
    session.log.forget_streamed();
    let calls = session.log.conversation().view.open_calls.clone();
    for (index, call) in calls.iter().enumerate() {
        let output = match index {
            _ if has_landed(session, call) => Output::text("Applied."),
            0 => Output::error("Interrupted. This call may not have run, or not to its end."),
            _ => Output::error("Not run: the turn was interrupted."),
        };
        results::log_result(session, turn, call, stub::call_tokens(call), output)?;
    }
    Ok(())
}

/// Whether the call has logged a change, and the file has that text.
fn has_landed(session: &Session, call: &ToolCall) -> bool {
    let conversation = session.log.conversation();
    let Some(change) = conversation.changes.last().map(|last| last.change()) else { return false };
    change.call_id == call.id
        && session.host.workspace.file(&change.path).is_some_and(|file| file.hash() == change.hash)
}

/// Gives the outcome that the front end is told: a turn whose end cannot be logged has failed.
pub fn end_turn(log: &Recorder, turn: u64, outcome: Outcome, error: Option<String>) -> Outcome {
    let end = {
        let conversation = log.conversation();
        let prompt = handed_back(&conversation, turn, outcome);
        TurnEnd { outcome, error, prompt, changed: conversation.changed_paths(turn) }
    };
    let Err(failure) = log.append(turn, end.clone()) else { return outcome };
    let TurnEnd { error, prompt, changed, .. } = end;
    let error = Some(log.masked(&error.unwrap_or(format!("{failure:#}"))));
    log.announce(turn, EventBody::TurnEnded { outcome: Outcome::Failed.into(), error, prompt, changed });
    Outcome::Failed
}

/// What the user typed for the turn and the model never answered.
fn handed_back(conversation: &Conversation, turn: u64, outcome: Outcome) -> Option<String> {
    match conversation.open_turns.get(&turn) {
        Some(unsent) if !unsent.is_empty() => Some(Vec::from(unsent.clone()).join("\n\n")),
        _ if outcome == Outcome::Failed => conversation.unanswered_prompt(turn),
        _ => None,
    }
}
