//! Turns run one at a time, in order, and each ends exactly once.

use std::{collections::VecDeque, sync::Arc};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::{Cancelled, Session, message::UserMessage, session::State, turn::Turn};
use crate::{
    log::record::{Outcome, Queued, TurnEnd},
    protocol::{Attachment, EventBody},
};

/// Far more than any window holds, so that a slip such as pasting a log is refused before it is counted.
const LARGEST_PROMPT: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<(u64, Work)>,
    running: Option<Running>,
}

struct Running {
    turn: u64,
    cancel: CancellationToken,
    /// Messages for the next step. `None` once the turn takes no more.
    steering: Option<Vec<UserMessage>>,
}

enum Work {
    Prompt(UserMessage),
    Compact(Option<String>),
}

impl Queue {
    pub fn running_turn(&self) -> Option<u64> {
        self.running.as_ref().map(|running| running.turn)
    }

    fn steering(&mut self) -> Option<&mut Vec<UserMessage>> {
        self.running.as_mut().filter(|running| !running.cancel.is_cancelled())?.steering.as_mut()
    }

    pub fn take_steering(&mut self) -> Vec<UserMessage> {
        self.steering().map(std::mem::take).unwrap_or_default()
    }

    /// False if a message is waiting, so that the turn must go on.
    pub fn stop_taking_steering(&mut self) -> bool {
        let can_stop = self.steering().is_none_or(|messages| messages.is_empty());
        if let Some(running) = self.running.as_mut().filter(|_| can_stop) {
            running.steering = None;
        }
        can_stop
    }
}

impl Session {
    pub fn prompt(self: &Arc<Self>, text: String, attachments: Vec<Attachment>, steer: bool) -> Result<u64> {
        if text.trim().is_empty() {
            bail!("The prompt is empty.");
        } else if text.len() > LARGEST_PROMPT {
            bail!(
                "The prompt is {} bytes long; the limit is {} MB. Put the text in a file.",
                text.len(),
                LARGEST_PROMPT >> 20
            );
        }
        // Keys must be known, and so masked, before the first record that could hold one.
        _ = self.host.config.settings();
        let mut state = self.lock();
        let steering = steer && state.queue.steering().is_some();
        let queued = Queued { text: Some(text.clone()), steering };
        let message = UserMessage { text, attachments, steering };
        match state.queue.running_turn().filter(|_| steering) {
            Some(turn) => {
                self.append(&mut state, turn, vec![queued.into()])?;
                state.queue.steering().into_iter().for_each(|messages| messages.push(message.clone()));
                Ok(turn)
            }
            None => self.enqueue(&mut state, queued, Work::Prompt(message)),
        }
    }

    pub fn compact(self: &Arc<Self>, focus: Option<String>) -> Result<u64> {
        self.enqueue(&mut self.lock(), Queued { text: None, steering: false }, Work::Compact(focus))
    }

    fn enqueue(self: &Arc<Self>, state: &mut State, queued: Queued, work: Work) -> Result<u64> {
        let turn = state.conversation.last_turn + 1;
        self.append(state, turn, vec![queued.into()])?;
        state.queue.waiting.push_back((turn, work));
        self.start_next(state);
        Ok(turn)
    }

    /// Without a turn, the running one and all that wait.
    pub fn cancel(&self, turn: Option<u64>) {
        let mut state = self.lock();
        let is_meant = |other: u64| turn.is_none_or(|turn| turn == other);
        state.queue.running.iter().filter(|running| is_meant(running.turn)).for_each(|running| running.cancel.cancel());
        let cancelled: Vec<u64> =
            state.queue.waiting.iter().map(|(turn, _)| *turn).filter(|&turn| is_meant(turn)).collect();
        state.queue.waiting.retain(|(turn, _)| !is_meant(*turn));
        for turn in cancelled {
            self.end_turn(&mut state, turn, Outcome::Cancelled, None);
        }
    }

    pub async fn wait_until_idle(&self) {
        loop {
            let became_idle = self.became_idle.notified();
            if self.lock().queue.running.is_none() {
                return;
            }
            became_idle.await;
        }
    }

    fn start_next(self: &Arc<Self>, state: &mut State) {
        if state.queue.running.is_some() {
            return;
        }
        let Some((id, work)) = state.queue.waiting.pop_front() else { return self.became_idle.notify_waiters() };
        let cancel = self.closed.child_token();
        let steering = matches!(work, Work::Prompt(_)).then(Vec::new);
        state.queue.running = Some(Running { turn: id, cancel: cancel.clone(), steering });
        tokio::spawn(self.clone().supervise(Turn { session: self.clone(), id, cancel }, work));
    }

    /// The work has a task of its own, so that a panic costs one turn.
    async fn supervise(self: Arc<Self>, turn: Turn, work: Work) {
        let id = turn.id;
        let task = tokio::spawn(async move {
            match work {
                Work::Prompt(message) => turn.converse(message).await,
                Work::Compact(focus) => turn.compact_on_command(focus).await,
            }
        });
        let (outcome, error) = match task.await {
            Ok(Ok(())) => (Outcome::Completed, None),
            Ok(Err(error)) if error.is::<Cancelled>() => (Outcome::Cancelled, None),
            Ok(Err(error)) => (Outcome::Failed, Some(format!("{error:#}"))),
            Err(panic) => (Outcome::Failed, Some(format!("Thresh hit a bug, and this turn was stopped: {panic}"))),
        };
        self.lock().queue.running.iter_mut().for_each(|running| running.steering = None);
        // If the log cannot be written now, the next turn does this before anything else.
        _ = self.settle_unfinished_step(id);
        self.send_last_usage_of_turn().await;
        let mut state = self.lock();
        state.queue.running = None;
        self.end_turn(&mut state, id, outcome, error);
        self.start_next(&mut state);
    }

    pub(super) fn end_turn(&self, state: &mut State, turn: u64, outcome: Outcome, error: Option<String>) {
        let unsent = state.conversation.open_turns.get(&turn).map(|texts| Vec::from(texts.clone()).join("\n\n"));
        let prompt = unsent.filter(|text| !text.is_empty());
        let prompt =
            prompt.or_else(|| state.conversation.unanswered_prompt(turn).filter(|_| outcome == Outcome::Failed));
        let end = TurnEnd { outcome, error, prompt, changed: state.conversation.changed_paths(turn) };
        if let Err(failure) = self.append(state, turn, vec![end.clone().into()]) {
            let error = Some(self.host.config.secrets().masked(&end.error.unwrap_or(format!("{failure:#}"))));
            self.emit(
                state,
                turn,
                EventBody::TurnEnded {
                    outcome: Outcome::Failed.into(),
                    error,
                    prompt: end.prompt,
                    changed: end.changed,
                },
            );
        }
    }
}
