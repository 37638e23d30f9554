//! One conversation. Every change to it is a record, which is logged before anyone hears of it.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{
    Host, controls::PendingPreview, events, meter::MeterState, permission::Grants, queue::Queue, room::Backoff,
};
use crate::{
    config::Settings,
    context::{Conversation, Files, Rent, drift},
    log::{
        Journal, Writer,
        record::{Body, FORMAT, Header, Level, Notice, Record},
    },
    protocol::{Event, EventBody, History, SessionInfo},
    provider::ModelInfo,
    text::Snapshot,
};

pub struct Session {
    pub id: String,
    pub(super) log_path: PathBuf,
    pub(super) host: Arc<Host>,
    state: Mutex<State>,
    /// Held for a whole step of a turn, and by whatever else rewrites the context.
    pub(super) step_gate: tokio::sync::Mutex<()>,
    pub(super) meter: MeterState,
    pub(super) became_idle: Notify,
    pub(super) closed: CancellationToken,
}

pub(super) struct State {
    writer: Writer,
    pub journal: Journal,
    pub conversation: Conversation,
    /// Of the last event.
    pub seq: u64,
    pub queue: Queue,
    pub scratch: Scratch,
}

/// What does not outlive the process. None of it shapes a request, except by deciding what to log next.
#[derive(Default)]
pub(super) struct Scratch {
    pub rent: Rent,
    pub grants: Grants,
    /// The name and the window of the model that the next request goes to.
    pub model: Option<(String, u64)>,
    /// A model's window as its own refusal gave it, where that is below what we had thought.
    pub learned_window: Option<(ModelInfo, u64)>,
    pub compactions_running: usize,
    /// The user has just undone a rewrite, so the next request goes out with all that came back.
    pub just_undone: bool,
    pub backoff: Option<Backoff>,
    pub warned: HashSet<String>,
    pub previews: HashMap<u64, PendingPreview>,
    pub previews_made: u64,
    /// Whole files as the model last read or changed them, to show what changed when a write is refused.
    pub last_told: Vec<(String, Arc<Snapshot>)>,
}

impl Session {
    pub(super) fn create(host: Arc<Host>) -> Result<Self> {
        let (id, log_path, writer) = host.store.create()?;
        let header = Header {
            format: FORMAT,
            session_id: id.clone(),
            root: host.workspace.root().display().to_string(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        };
        let session = Self::new(host, id, log_path, writer, Conversation::default());
        session.log(0, header)?;
        Ok(session)
    }

    pub(super) fn resume(host: Arc<Host>, id: &str, log_path: PathBuf) -> Result<Self> {
        let (writer, contents, warnings) = Writer::open(&log_path)?;
        // Paths in the log are relative to its folder. One that is gone has presumably been moved here.
        if let Some(root) = contents.header().map(|header| Path::new(&header.root))
            && root.exists()
            && crate::fs::resolve_links(root) != host.workspace.root()
        {
            bail!("it belongs to {}. Open that folder to go on with it", root.display());
        }
        let session = Self::new(host, id.to_owned(), log_path, writer, Conversation::new(contents.records));
        session.recover(warnings)?;
        Ok(session)
    }

    fn new(host: Arc<Host>, id: String, log_path: PathBuf, writer: Writer, conversation: Conversation) -> Self {
        let (journal, seq) = (Journal::beside(&log_path), events::first_seq(conversation.next_id()) - 1);
        let state = State { writer, journal, conversation, seq, queue: Queue::default(), scratch: Scratch::default() };
        Self {
            id,
            log_path,
            host,
            state: Mutex::new(state),
            step_gate: tokio::sync::Mutex::new(()),
            meter: MeterState::default(),
            became_idle: Notify::new(),
            closed: CancellationToken::new(),
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn info(&self) -> SessionInfo {
        SessionInfo {
            session_id: self.id.clone(),
            log_path: self.log_path.display().to_string(),
            mode: self.lock().conversation.mode.into(),
        }
    }

    pub fn history(&self, before: Option<u64>, limit: usize) -> History {
        let state = self.lock();
        let mut page = events::history(&self.id, &state.conversation, &self.host.workspace, before, limit);
        if let (Some(partial), Some(turn), None) = (state.journal.partial(), state.queue.running_turn(), before) {
            let pieces = events::of_partial(partial);
            let seqs = state.seq + 1 - pieces.len() as u64..;
            page.events.extend(pieces.into_iter().zip(seqs).map(|(body, seq)| Event {
                session_id: self.id.clone(),
                turn_id: turn,
                seq,
                body,
            }));
        }
        page
    }

    /// The profile that the session last used, if it still exists.
    pub(super) fn profile(&self, settings: &Settings) -> String {
        let chosen = self.lock().conversation.model.as_ref().map(|model| model.profile.clone());
        chosen
            .filter(|profile| settings.model_for(profile).is_ok())
            .unwrap_or_else(|| settings.starting_profile().to_owned())
    }

    pub(super) async fn close(&self) {
        self.closed.cancel();
        self.cancel(None);
        self.wait_until_idle().await;
        self.lock().writer.close();
    }

    pub(super) fn log(&self, turn: u64, body: impl Into<Body>) -> Result<()> {
        self.append(&mut self.lock(), turn, vec![body.into()])
    }

    /// Logs the records in one write, applies them, and tells the frontend.
    pub(super) fn append(&self, state: &mut State, turn: u64, bodies: Vec<Body>) -> Result<()> {
        let secrets = self.host.config.secrets();
        let (mut records, mut lines) = (Vec::new(), String::new());
        for (body, id) in bodies.into_iter().zip(state.conversation.next_id()..) {
            let mut record =
                Record { id, time: Timestamp::from_millisecond(Timestamp::now().as_millisecond())?, turn, body };
            let mut line = serde_json::to_string(&record)?;
            if let Some(masked) = secrets.mask(&line) {
                (record, line) = (Record::parse(&masked)?, masked);
            }
            lines.extend([&line, "\n"]);
            records.push(Arc::new(record));
        }
        if records.iter().any(|record| matches!(record.body, Body::Compaction(_) | Body::TurnEnd(_))) {
            state.writer.append_durably(&lines)?;
        } else {
            state.writer.append(&lines)?;
        }
        for record in records {
            state.conversation.push(record.clone());
            state.seq = events::first_seq(record.id);
            for body in events::events_of(&record, &state.conversation, &self.host.workspace) {
                match body {
                    // These were streamed, but keep their number so that history numbers the rest alike.
                    EventBody::Text { .. } | EventBody::Reasoning { .. } => state.seq += 1,
                    body => self.emit(state, turn, body),
                }
            }
        }
        self.meter.poke();
        Ok(())
    }

    pub(super) fn emit(&self, state: &mut State, turn: u64, body: EventBody) {
        state.seq += 1;
        self.host.frontend.event(Event { session_id: self.id.clone(), turn_id: turn, seq: state.seq, body });
    }

    /// Says it once while the session is open.
    pub(super) fn warn_once(&self, turn: u64, message: &str) -> Result<()> {
        let is_new = self.lock().scratch.warned.insert(message.to_owned());
        if is_new { self.warn(turn, message) } else { Ok(()) }
    }

    pub(super) fn warn(&self, turn: u64, message: &str) -> Result<()> {
        self.log(turn, Notice { level: Level::Warning, message: message.to_owned() })
    }

    pub(super) fn current_files(&self) -> Files {
        let paths = self.lock().conversation.view.tracked_paths();
        self.host.workspace.files(paths)
    }

    /// Brings the ledger up to date with every file in the context, telling the model what has changed.
    pub(super) fn sync_files(&self, turn: u64) -> Result<Files> {
        let paths = self.lock().conversation.view.tracked_paths();
        let files = self.host.workspace.files(paths.iter().cloned());
        for path in &paths {
            self.sync_file(turn, path, files.get(path).map(Arc::as_ref))?;
        }
        Ok(files)
    }

    pub(super) fn sync_file(&self, turn: u64, path: &str, now: Option<&Snapshot>) -> Result<()> {
        let mut state = self.lock();
        match drift::note(&state.conversation.view, path, now) {
            Some(note) => self.append(&mut state, turn, vec![note.into()]),
            None => Ok(()),
        }
    }
}
