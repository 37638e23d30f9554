//! One conversation: its log, its queue of turns, and the little that does not outlive the process.

pub(super) mod errors;
pub(super) mod files;
pub(super) mod model;
mod queue;
mod recorder;
pub(super) mod recovery;
pub(super) mod results;

pub use queue::TurnHandle;
pub(super) use recorder::Recorder;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::{model::ModelState, queue::Queue};
use super::{
    Host, NO_TURN,
    commands::{self, BuiltIn},
    jobs,
    message::{Typed, UserMessage},
    meter::MeterState,
    review::ReviewState,
    room::{KeptPreviews, RoomState, ahead, preview},
    turn::Grants,
    wire::messages,
};
use crate::{
    chat::Stop,
    config::Settings,
    context::{Conversation, Files},
    log::{
        BlobStore, Versions, Writer,
        record::{Body, Dismissed, FORMAT, Header, Mode, ModeChosen},
    },
    protocol::{Attachment, History, MessageList, SessionInfo, UnsentMessage},
    tools::Jobs,
};

/// Each part has a lock of its own, which is held only for a moment.
pub struct Session {
    pub id: String,
    log_path: PathBuf,
    pub(super) host: Arc<Host>,
    pub(super) log: Recorder,
    pub(super) blobs: BlobStore,
    pub(super) queue: Queue,
    /// Held for a whole step of a turn, and by whatever else changes the context. Whoever holds it can plan on a
    /// snapshot of the conversation, and log the outcome later.
    pub(super) step_gate: tokio::sync::Mutex<()>,
    pub(super) closed: CancellationToken,
    pub(super) model: Mutex<ModelState>,
    pub(super) grants: Mutex<Grants>,
    pub(super) jobs: Arc<Jobs>,
    errors: Mutex<Option<errors::Watch>>,
    pub(super) room: Mutex<RoomState>,
    pub(super) previews: Mutex<KeptPreviews>,
    pub(super) versions: Versions,
    /// The files as the ledger last followed them. Holding them keeps them in the workspace's cache.
    pub(super) last_followed: Mutex<Arc<Files>>,
    pub(super) meter: MeterState,
    pub(super) review: ReviewState,
}

impl Session {
    pub(super) fn create(host: Arc<Host>) -> Result<Self> {
        let (id, log_path, writer) = host.store.create()?;
        let header = Header {
            format: FORMAT,
            session_id: id.clone(),
            root: host.workspace.root().display().to_string(),
            root_id: crate::fs::folder_id(&host.workspace.root()),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        };
        let session = Self::new(host, id, log_path, writer, Conversation::default());
        session.log.append(NO_TURN, header)?;
        Ok(session)
    }

    pub(super) fn resume(host: Arc<Host>, id: &str, log_path: PathBuf) -> Result<Self> {
        let (writer, contents, warnings) = Writer::open(&log_path)?;
        // Paths in the log are relative to its folder. One that is gone has presumably been moved here.
        let here = host.workspace.root();
        if let Some(header) = contents.header()
            && let root = Path::new(&header.root)
            && crate::fs::resolve_links(root) != here
        {
            if root.exists() && !header.is_of(&here) {
                bail!("it belongs to {}. Open that folder to go on with it", root.display());
            }
            host.workspace.add_former_root(root);
        }
        let session = Self::new(host, id.to_owned(), log_path, writer, Conversation::new(contents.records));
        recovery::recover(&session, warnings)?;
        Ok(session)
    }

    fn new(host: Arc<Host>, id: String, log_path: PathBuf, writer: Writer, conversation: Conversation) -> Self {
        Self {
            log: Recorder::new(host.clone(), &id, &log_path, writer, conversation),
            blobs: BlobStore::beside(&log_path),
            previews: Mutex::new(KeptPreviews::beside(&log_path)),
            versions: Versions::beside(&log_path),
            id,
            log_path,
            host,
            queue: Queue::default(),
            step_gate: tokio::sync::Mutex::new(()),
            closed: CancellationToken::new(),
            model: Mutex::default(),
            grants: Mutex::default(),
            jobs: Arc::default(),
            errors: Mutex::default(),
            room: Mutex::default(),
            last_followed: Mutex::default(),
            meter: MeterState::default(),
            review: ReviewState::default(),
        }
    }

    pub fn info(&self) -> SessionInfo {
        SessionInfo {
            session_id: self.id.clone(),
            log_path: self.log_path.display().to_string(),
            mode: self.log.conversation().mode.into(),
        }
    }

    pub fn history(&self, before: Option<u64>, limit: usize) -> History {
        self.log.history(before, limit, self.queue.running_turn())
    }

    /// If the message joins the running turn, the handle is that turn's.
    pub fn prompt(self: &Arc<Self>, mut typed: Typed) -> Result<TurnHandle> {
        if let Some(command) = BuiltIn::parse(&typed.text)? {
            if !typed.attachments.is_empty() {
                bail!("That command takes no attachments.");
            }
            return self.run_built_in(command);
        }
        typed.steers &= !commands::switches_mode(&typed.text);
        let replaces = typed.replaces.clone().unwrap_or_else(|| self.returned_within(&typed.text));
        let message = UserMessage::new(self, typed)?;
        // Keys must be known, and so masked, before the first record that could hold one.
        _ = self.host.config.settings();
        queue::accept(self, message, replaces)
    }

    /// A turn that may change the selection's file unasked, since the user reviews it there.
    pub fn inline_edit(self: &Arc<Self>, typed: Typed, mut selection: Attachment) -> Result<TurnHandle> {
        let Some(range) = &mut selection.range else { bail!("An inline edit needs the lines to change.") };
        if self.log.conversation().mode == Mode::Plan {
            bail!("Plan mode is on, so nothing can be changed. Turn it off first.");
        }
        let name = self.host.workspace.locate(&selection.uri).name;
        // An editor shows an empty line after the last line ending. There the user means to add to the last line.
        if self.host.workspace.file(&name).is_some_and(|file| range.start.line as usize == file.line_count()) {
            range.start.line = range.start.line.saturating_sub(1);
            selection.text = None;
        }
        let inline = Some(name);
        let replaces = typed.replaces.clone().unwrap_or_else(|| self.returned_within(&typed.text));
        let message = UserMessage::new(self, Typed { attachments: vec![selection], ..typed })?;
        _ = self.host.config.settings();
        queue::accept(self, message.editing(inline), replaces)
    }

    fn run_built_in(self: &Arc<Self>, command: BuiltIn) -> Result<TurnHandle> {
        if !matches!(command, BuiltIn::New(_)) {
            return queue::command(self, command);
        }
        let new_session = self.host.new_session()?;
        let mut turn = queue::command(self, BuiltIn::New(Some(new_session.id.clone())))?;
        turn.new_session = Some(new_session);
        Ok(turn)
    }

    fn returned_within(&self, text: &str) -> Vec<u64> {
        let lines = format!("\n{}\n", text.trim());
        let is_within = |message: &UnsentMessage| lines.contains(&format!("\n{}\n", message.text.trim()));
        self.messages().returned.into_iter().filter(is_within).map(|message| message.message_id).collect()
    }

    pub fn resend_usage(&self) {
        self.meter.send_again();
    }

    pub fn messages(&self) -> MessageList {
        messages::list(&self.id, &self.log.conversation())
    }

    /// Those of the clients' own ids that belong to a message in the log.
    pub fn accepted(&self, mut client_ids: Vec<String>) -> Vec<String> {
        let conversation = self.log.conversation();
        let queued = conversation.records.iter().filter_map(|record| conversation.message(record.id));
        let known: HashSet<&String> = queued.filter_map(|(_, queued)| queued.client_id.as_ref()).collect();
        client_ids.retain(|id| known.contains(id));
        client_ids
    }

    /// Passes over those that are not returned messages: another request may have been first.
    pub fn dismiss(&self, mut messages: Vec<u64>) -> Result<()> {
        messages.retain(|message| self.log.conversation().messages.returned.contains(message));
        if messages.is_empty() { Ok(()) } else { self.log.append(NO_TURN, Dismissed { messages }) }
    }

    pub fn compact(self: &Arc<Self>, focus: Option<String>) -> Result<TurnHandle> {
        queue::command(self, BuiltIn::Compact(focus))
    }

    /// Without a turn, all that runs or waits.
    pub fn cancel(&self, turn: Option<u64>) {
        match turn {
            Some(turn) => self.queue.cancel(&self.log, turn),
            None => {
                self.queue.cancel_all();
                preview::stop_writing(self);
            }
        }
    }

    pub async fn wait_until_idle(&self) {
        while let Some(turn) = self.queue.last_turn() {
            turn.ended().await;
        }
    }

    pub fn set_mode(&self, mode: Mode) -> Result<()> {
        if self.log.conversation().mode == mode {
            return Ok(());
        }
        self.log.append(NO_TURN, ModeChosen { mode })
    }

    pub fn profile(&self, settings: &Settings) -> String {
        model::profile(self, settings)
    }

    /// How the turn's last reply ended.
    pub fn last_stop(&self, turn: u64) -> Option<Stop> {
        let conversation = self.log.conversation();
        let record = conversation.record(conversation.last_reply?.0).filter(|record| record.turn == turn)?;
        if let Body::Reply(reply) = &record.body { Some(reply.stop) } else { None }
    }

    pub async fn set_model(&self, profile: &str) -> Result<()> {
        model::switch(self, profile).await
    }

    pub(super) async fn close(&self) {
        self.closed.cancel();
        self.cancel(None);
        self.wait_until_idle().await;
        self.jobs.stop_all(jobs::CLOSED).await;
        ahead::abandon(self).await;
        self.versions.save();
        self.log.close();
    }
}
