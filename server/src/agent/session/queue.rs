//! Turns run one at a time, in order, and each ends exactly once.

use std::{collections::VecDeque, sync::Arc};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Recorder, Session, recovery};
use crate::{
    agent::{
        Cancelled, meter, room,
        turn::{Turn, UserMessage},
    },
    log::record::{Outcome, Queued},
};

/// Its lock is held while a turn's first and last records are logged, so that the log and the queue agree.
#[derive(Default)]
pub struct Queue(Mutex<Turns>);

#[derive(Default)]
struct Turns {
    waiting: VecDeque<(Ticket, Work)>,
    running: Option<Running>,
}

struct Running {
    ticket: Ticket,
    cancel: CancellationToken,
    /// Messages for the next step. `None` once the turn takes no more.
    steering: Option<Vec<UserMessage>>,
}

pub enum Work {
    Prompt(UserMessage),
    Compact(Option<String>),
}

/// The queue's end of a [`TurnHandle`].
struct Ticket {
    id: u64,
    outcome: watch::Sender<Option<Outcome>>,
}

pub struct TurnHandle {
    pub id: u64,
    outcome: watch::Receiver<Option<Outcome>>,
}

impl TurnHandle {
    /// The turn's end has then been logged. Its events may still be in the outbox.
    pub async fn ended(mut self) -> Outcome {
        let outcome = self.outcome.wait_for(Option::is_some).await;
        outcome.ok().and_then(|outcome| *outcome).unwrap_or(Outcome::Failed)
    }
}

impl Ticket {
    fn handle(&self) -> TurnHandle {
        TurnHandle { id: self.id, outcome: self.outcome.subscribe() }
    }

    fn end(self, log: &Recorder, outcome: Outcome, error: Option<String>) {
        self.outcome.send_replace(Some(recovery::end_turn(log, self.id, outcome, error)));
    }
}

impl Running {
    fn steering(&mut self) -> Option<&mut Vec<UserMessage>> {
        self.steering.as_mut().filter(|_| !self.cancel.is_cancelled())
    }
}

impl Queue {
    pub fn running_turn(&self) -> Option<u64> {
        self.0.lock().running.as_ref().map(|running| running.ticket.id)
    }

    /// The turn that will end last, of those that have not ended.
    pub fn last_turn(&self) -> Option<TurnHandle> {
        let turns = self.0.lock();
        let running = turns.running.as_ref().map(|running| &running.ticket);
        turns.waiting.back().map(|(ticket, _)| ticket).or(running).map(Ticket::handle)
    }

    /// `None` if no turn takes the message.
    pub fn steer(&self, log: &Recorder, message: &UserMessage) -> Result<Option<TurnHandle>> {
        let mut turns = self.0.lock();
        let Some(running) = &mut turns.running else { return Ok(None) };
        let turn = running.ticket.handle();
        let Some(messages) = running.steering() else { return Ok(None) };
        log.append(turn.id, Queued { text: Some(message.text.clone()), steering: true })?;
        messages.push(UserMessage { steering: true, ..message.clone() });
        Ok(Some(turn))
    }

    pub fn take_steering(&self) -> Vec<UserMessage> {
        self.0.lock().running.as_mut().and_then(Running::steering).map(std::mem::take).unwrap_or_default()
    }

    /// False if a message is waiting, so that the turn must go on.
    pub fn stop_taking_steering(&self) -> bool {
        let mut turns = self.0.lock();
        let Some(running) = &mut turns.running else { return true };
        if running.steering().is_some_and(|messages| !messages.is_empty()) {
            return false;
        }
        running.steering = None;
        true
    }

    fn refuse_steering(&self) {
        if let Some(running) = &mut self.0.lock().running {
            running.steering = None;
        }
    }

    pub fn cancel(&self, log: &Recorder, turn: Option<u64>) {
        let is_meant = |ticket: &Ticket| turn.is_none_or(|turn| turn == ticket.id);
        let mut turns = self.0.lock();
        if let Some(running) = turns.running.as_ref().filter(|running| is_meant(&running.ticket)) {
            running.cancel.cancel();
        }
        for (ticket, work) in std::mem::take(&mut turns.waiting) {
            if is_meant(&ticket) {
                ticket.end(log, Outcome::Cancelled, None);
            } else {
                turns.waiting.push_back((ticket, work));
            }
        }
    }
}

pub fn enqueue(session: &Arc<Session>, work: Work) -> Result<TurnHandle> {
    let text = match &work {
        Work::Prompt(message) => Some(message.text.clone()),
        Work::Compact(_) => None,
    };
    let mut turns = session.queue.0.lock();
    let ticket = Ticket { id: session.log.conversation().last_turn + 1, outcome: watch::Sender::new(None) };
    session.log.append(ticket.id, Queued { text, steering: false })?;
    let handle = ticket.handle();
    turns.waiting.push_back((ticket, work));
    start_next(session, &mut turns);
    Ok(handle)
}

fn start_next(session: &Arc<Session>, turns: &mut Turns) {
    if turns.running.is_some() {
        return;
    }
    let Some((ticket, work)) = turns.waiting.pop_front() else { return };
    let turn = Turn { session: session.clone(), id: ticket.id, cancel: session.closed.child_token() };
    let steering = matches!(work, Work::Prompt(_)).then(Vec::new);
    turns.running = Some(Running { ticket, cancel: turn.cancel.clone(), steering });
    tokio::spawn(supervise(turn, work));
}

async fn supervise(turn: Turn, work: Work) {
    let (session, id) = (turn.session.clone(), turn.id);
    let (outcome, error) = run_apart(turn, work).await;
    match &error {
        Some(error) => tracing::error!(session = session.id, turn = id, "a turn failed: {error}"),
        None => tracing::info!(session = session.id, turn = id, ?outcome, "a turn ended"),
    }
    session.queue.refuse_steering();
    // If the log cannot be written now, the next turn does this before anything else.
    _ = recovery::settle_unfinished_step(&session, id);
    tokio::task::block_in_place(|| session.versions.save());
    meter::send_last_of_turn(&session).await;

    let mut turns = session.queue.0.lock();
    if let Some(running) = turns.running.take() {
        running.ticket.end(&session.log, outcome, error);
    }
    start_next(&session, &mut turns);
}

/// The work has a task of its own, so that a panic costs one turn.
async fn run_apart(turn: Turn, work: Work) -> (Outcome, Option<String>) {
    let span = tracing::info_span!("turn", id = turn.id);
    let working = async move {
        match work {
            Work::Prompt(message) => turn.converse(message).await,
            Work::Compact(focus) => room::compact_on_command(&turn, focus).await,
        }
    };
    match tokio::spawn(working.instrument(span)).await {
        Ok(Ok(())) => (Outcome::Completed, None),
        Ok(Err(error)) if error.is::<Cancelled>() => (Outcome::Cancelled, None),
        Ok(Err(error)) => (Outcome::Failed, Some(format!("{error:#}"))),
        Err(panic) => (Outcome::Failed, Some(format!("Thresh hit a bug, and this turn was stopped: {panic}"))),
    }
}
