//! Finishing what a crash, a cancel or a failure left open.

use anyhow::Result;

use super::Session;
use crate::{
    chat::{Part, Stop, text_of},
    log::record::{Body, Notice, Outcome, Reply},
    text::tokens,
    tools::Output,
};

impl Session {
    pub(super) fn recover(&self, warnings: Vec<String>) -> Result<()> {
        for message in warnings {
            let is_same = |body: &Body| matches!(body, Body::Notice(Notice { message: said, .. }) if *said == message);
            if !self.lock().conversation.records.last().is_some_and(|last| is_same(&last.body)) {
                self.warn(0, &message)?;
            }
        }
        let open: Vec<u64> = self.lock().conversation.open_turns.keys().copied().collect();
        self.settle_unfinished_step(open.first().copied().unwrap_or(0))?;
        for turn in open {
            self.end_turn(
                &mut self.lock(),
                turn,
                Outcome::Failed,
                Some("Thresh stopped before this turn ended.".to_owned()),
            );
        }
        Ok(())
    }

    /// Logs the reply that was streaming, and gives each open call a result.
    pub(super) fn settle_unfinished_step(&self, turn: u64) -> Result<()> {
        self.log_partial_reply(turn)?;
        let calls = self.lock().conversation.view.open_calls.clone();
        for (index, call) in calls.iter().enumerate() {
            let intended = self
                .lock()
                .conversation
                .changes
                .last()
                .map(|last| last.change().clone())
                .filter(|change| change.call_id == call.id);
            let landed = intended.is_some_and(|change| {
                let file = self.host.workspace.files([change.path.clone()]).remove(&change.path);
                file.is_some_and(|file| file.hash() == change.hash)
            });
            let output = match index {
                _ if landed => Output::text("Applied."),
                0 => Output::error("Interrupted. This call may not have run, or not to its end."),
                _ => Output::error("Not run: the turn was interrupted."),
            };
            self.log_result(turn, call, output)?;
        }
        Ok(())
    }

    fn log_partial_reply(&self, turn: u64) -> Result<()> {
        let mut state = self.lock();
        let last_reply = state.conversation.last_reply.map_or(0, |(id, _)| id);
        if let Some(partial) = state.journal.partial().filter(|partial| partial.after >= last_reply) {
            let parts: Vec<Part> = partial.parts();
            let reply = Reply {
                tokens: tokens::of_message(&text_of(&parts)),
                parts,
                // No provider's origin, so that the unsigned reasoning is never sent back.
                origin: "".into(),
                stop: Stop::Interrupted,
                usage: None,
                truncated: false,
                cost: None,
                reasoning_tokens: 0,
            };
            self.append(&mut state, turn, vec![reply.into()])?;
        }
        state.journal.clear();
        Ok(())
    }
}
