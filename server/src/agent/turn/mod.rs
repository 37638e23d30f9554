//! The loop of one turn: tell the model the news, make room, ask it, run its calls.

mod calls;
mod limits;
mod message;
mod permission;
mod question;
mod reply;
mod services;

pub use message::UserMessage;
pub use permission::Grants;

use std::sync::Arc;

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use self::{limits::Tally, reply::Answer};
use super::{
    Session, instructions,
    room::ahead,
    session::{files, model::Step, recovery},
    unless_cancelled,
};
use crate::{chat::Stop, context::Files};

/// How often in a row a provider may ask for the conversation again.
const MOST_PAUSES: u32 = 5;

pub struct Turn {
    pub session: Arc<Session>,
    pub id: u64,
    pub cancel: CancellationToken,
}

impl Turn {
    pub async fn converse(&self, first: UserMessage) -> Result<()> {
        let session = &self.session;
        recovery::settle_unfinished_step(session, self.id)?;
        let mut tally = Tally::new(&session.log.conversation());
        let mut first = Some(first);
        loop {
            let _gate = unless_cancelled(&self.cancel, session.step_gate.lock()).await?;
            let step = Step::begin(session, self.id, tally.is_first_step(), &self.cancel).await?;
            tally.check_limits(self, &step)?;
            let files = self.tell_news(&step, first.take()).await?;

            let answer = reply::get(self, &step, &files, tally.is_first_step()).await?;
            self.warn_of_faults(&answer, &mut tally)?;
            tally.count_step(answer.stop);
            if answer.stop == Stop::Filtered {
                bail!("The model, or the provider's filter, refused to answer.");
            }
            if !answer.calls.is_empty() {
                let failed = calls::run(self, &step, &answer.calls).await?;
                tally.count_failures(&answer.calls, &failed)?;
                ahead::start_if_due(session, &step, Some(self.id))?;
                continue;
            }
            let is_paused = answer.stop == Stop::Paused && tally.pauses <= MOST_PAUSES;
            if !is_paused && session.queue.stop_taking_steering() {
                return ahead::start_if_due(session, &step, None);
            }
        }
    }

    /// Gives the files as the model now knows them.
    async fn tell_news(&self, step: &Step, prompt: Option<UserMessage>) -> Result<Arc<Files>> {
        let session = &self.session;
        instructions::tell(session, self.id, step, prompt.is_some())?;
        let mut files = files::tell(session, self.id)?;
        if files::restore_pins(session, self.id, step, &files)? {
            files = files::tell(session, self.id)?;
        }
        for message in prompt.into_iter().chain(session.queue.take_steering()) {
            message::deliver(self, step, message).await?;
            files = files::tell(session, self.id)?;
        }
        Ok(files)
    }

    fn warn_of_faults(&self, answer: &Answer, tally: &mut Tally) -> Result<()> {
        if let Some((reported, expected)) = answer.truncation
            && !tally.has_warned_of_truncation
        {
            tally.has_warned_of_truncation = true;
            self.warn(&format!(
                "The server read only {reported} of about {expected} tokens: it seems to have truncated the prompt. \
                 Give it a larger window, or set `model.context_window` to the one that it has."
            ))?;
        }
        match answer.stop {
            _ if !answer.calls.is_empty() => Ok(()),
            Stop::Length => self
                .warn("The reply was cut off at the output limit. Say \"go on\", or raise `model.max_output_tokens`."),
            Stop::Done if !answer.has_text && tally.is_first_step() => self.warn("The model's reply was empty."),
            _ => Ok(()),
        }
    }

    pub fn warn(&self, message: &str) -> Result<()> {
        self.session.log.warn(self.id, message)
    }
}
