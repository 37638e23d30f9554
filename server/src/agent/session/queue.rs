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
        Cancelled, Failure,
        commands::{self, BuiltIn},
        message::UserMessage,
        meter,
        turn::Turn,
    },
    log::record::{Outcome, Queued, Remedy},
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
    command: Option<BuiltIn>,
    /// Messages for the next step. `None` once the turn takes no more.
    steering: Option<Vec<UserMessage>>,
}

enum Work {
    Prompt(UserMessage),
    Command(BuiltIn),
}

/// The queue's end of a [`TurnHandle`].
struct Ticket {
    id: u64,
    cancel: CancellationToken,
    outcome: watch::Sender<Option<Outcome>>,
}

pub struct TurnHandle {
    pub id: u64,
    /// After `/new`.
    pub new_session: Option<Arc<Session>>,
    outcome: watch::Receiver<Option<Outcome>>,
}

impl TurnHandle {
    /// The turn's end has then been logged. Its events may still be in the outbox.
    pub async fn ended(mut self) -> Outcome {
        let outcome = self.outcome.wait_for(Option::is_some).await;
        outcome.ok().and_then(|outcome| *outcome).unwrap_or(Outcome::Failed)
    }
}

impl Work {
    fn command(&self) -> Option<BuiltIn> {
        if let Self::Command(command) = self { Some(command.clone()) } else { None }
    }
}

impl Ticket {
    fn next(session: &Session) -> Self {
        let id = session.log.conversation().last_turn + 1;
        Self { id, cancel: session.closed.child_token(), outcome: watch::Sender::new(None) }
    }

    fn handle(&self) -> TurnHandle {
        TurnHandle { id: self.id, new_session: None, outcome: self.outcome.subscribe() }
    }

    fn end(self, log: &Recorder, outcome: Outcome, error: Option<Failure>) {
        self.outcome.send_replace(Some(recovery::end_turn(log, self.id, outcome, error)));
    }
}

impl Running {
    fn steering(&mut self) -> Option<&mut Vec<UserMessage>> {
        self.steering.as_mut().filter(|_| !self.ticket.cancel.is_cancelled())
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

    pub fn take_steering(&self) -> Vec<UserMessage> {
        self.0.lock().running.as_mut().and_then(Running::steering).map(std::mem::take).unwrap_or_default()
    }

    pub fn has_steering(&self) -> bool {
        self.0.lock().running.as_mut().and_then(Running::steering).is_some_and(|messages| !messages.is_empty())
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

    /// Those that wait end after the running one, so that their messages come back in the order of typing.
    pub fn cancel_all(&self) {
        let turns = self.0.lock();
        let running = turns.running.iter().map(|running| &running.ticket);
        for ticket in running.chain(turns.waiting.iter().map(|(ticket, _)| ticket)) {
            ticket.cancel.cancel();
        }
    }

    pub fn cancel(&self, log: &Recorder, turn: u64) {
        let mut turns = self.0.lock();
        if let Some(running) = turns.running.as_ref().filter(|running| running.ticket.id == turn) {
            running.ticket.cancel.cancel();
        }
        let index = turns.waiting.iter().position(|(ticket, _)| ticket.id == turn);
        if let Some((ticket, _)) = index.and_then(|index| turns.waiting.remove(index)) {
            ticket.end(log, Outcome::Cancelled, None);
        }
    }
}

/// A steering message joins the running turn if that still takes any. Any other gets a turn of its own.
pub fn accept(session: &Arc<Session>, mut message: UserMessage, replaces: Vec<u64>) -> Result<TurnHandle> {
    let log = |turn: u64, message: &mut UserMessage| {
        session.log.append_all(turn, |id| {
            message.id = id;
            vec![Queued { replaces, ..message.record() }.into()]
        })
    };
    let mut turns = session.queue.0.lock();
    if let Some(running) = turns.running.as_mut().filter(|_| message.steering) {
        let turn = running.ticket.handle();
        if let Some(messages) = running.steering() {
            log(turn.id, &mut message)?;
            messages.push(message);
            return Ok(turn);
        }
    }
    let ticket = Ticket::next(session);
    message.steering = false;
    log(ticket.id, &mut message)?;
    Ok(enqueue(session, &mut turns, ticket, Work::Prompt(message)))
}

/// A compaction that is asked for twice in a row, as by a double click, is one.
pub fn command(session: &Arc<Session>, command: BuiltIn) -> Result<TurnHandle> {
    let mut turns = session.queue.0.lock();
    let last_waiting = turns.waiting.back().map(|(ticket, work)| (ticket, work.command()));
    let running = turns.running.as_ref().map(|running| (&running.ticket, running.command.clone()));
    if let Some((ticket, Some(last @ BuiltIn::Compact(_)))) = last_waiting.or(running)
        && last == command
        && !ticket.cancel.is_cancelled()
    {
        return Ok(ticket.handle());
    }
    let ticket = Ticket::next(session);
    session.log.append(ticket.id, Queued::default())?;
    Ok(enqueue(session, &mut turns, ticket, Work::Command(command)))
}

fn enqueue(session: &Arc<Session>, turns: &mut Turns, ticket: Ticket, work: Work) -> TurnHandle {
    let handle = ticket.handle();
    turns.waiting.push_back((ticket, work));
    start_next(session, turns);
    handle
}

fn start_next(session: &Arc<Session>, turns: &mut Turns) {
    while turns.running.is_none()
        && let Some((ticket, work)) = turns.waiting.pop_front()
    {
        if ticket.cancel.is_cancelled() {
            ticket.end(&session.log, Outcome::Cancelled, None);
            continue;
        }
        let turn = Turn { session: session.clone(), id: ticket.id, cancel: ticket.cancel.clone() };
        let steering = matches!(work, Work::Prompt(_)).then(Vec::new);
        turns.running = Some(Running { ticket, command: work.command(), steering });
        tokio::spawn(supervise(turn, work));
    }
}

async fn supervise(turn: Turn, work: Work) {
    let (session, id) = (turn.session.clone(), turn.id);
    let text = if let Work::Prompt(message) = &work { message.text.clone() } else { String::new() };
    let (outcome, error) = run_apart(turn, work).await;
    match &error {
        Some(error) => tracing::error!(session = session.id, turn = id, "a turn failed: {}", error.message),
        None => tracing::info!(session = session.id, turn = id, ?outcome, "a turn ended"),
    }
    session.queue.refuse_steering();
    // If the log cannot be written now, the next turn does this before anything else.
    _ = recovery::settle_unfinished_step(&session, id);
    tokio::task::block_in_place(|| session.versions.save());
    session.host.evict_copies();
    meter::send_last_of_turn(&session).await;

    let mut turns = session.queue.0.lock();
    if let Some(running) = turns.running.take() {
        running.ticket.end(&session.log, outcome, error);
    }
    _ = commands::take_approval_back(&session, &text);
    start_next(&session, &mut turns);
}

/// The work has a task of its own, so that a panic costs one turn.
async fn run_apart(turn: Turn, work: Work) -> (Outcome, Option<Failure>) {
    let span = tracing::info_span!("turn", id = turn.id);
    let working = async move {
        match work {
            Work::Prompt(message) => turn.converse(message).await,
            Work::Command(command) => command.run(&turn).await,
        }
    };
    match tokio::spawn(working.instrument(span)).await {
        Ok(Ok(())) => (Outcome::Completed, None),
        Ok(Err(error)) if error.is::<Cancelled>() => (Outcome::Cancelled, None),
        Ok(Err(error)) => (Outcome::Failed, Some(Failure::of(&error))),
        Err(panic) => {
            let message = format!("Thresh hit a bug, and this turn was stopped: {panic}");
            (Outcome::Failed, Some(Failure { message, remedy: Some(Remedy::Log) }))
        }
    }
}
