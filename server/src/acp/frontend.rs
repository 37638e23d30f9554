//! The client as the frontend of one session.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, Weak},
};

use agent_client_protocol_schema::v1::{
    RequestPermissionOutcome, RequestPermissionResponse, SessionId, SessionNotification, SessionUpdate,
};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::{buffers::Buffers, calls, client::Client, spelling::Spelling, updates::Updates};
use crate::{
    agent::{Frontend, Host, Session},
    protocol::{Event, EventBody, PermissionParams, PermissionResult, Remedy, Usage, word},
    workspace::BufferEditor,
};

#[derive(Clone)]
pub struct Open {
    pub host: Arc<Host>,
    pub session: Arc<Session>,
    pub peer: Arc<Peer>,
}

pub struct Peer {
    pub client: Arc<Client>,
    pub buffers: Buffers,
    pub spelling: Spelling,
    /// What happens before it is set is part of the history.
    open: OnceLock<(Weak<Host>, Weak<Session>, Weak<Peer>)>,
    updates: Mutex<Updates>,
    /// By turn, until the prompt is answered.
    failures: Mutex<HashMap<u64, Failed>>,
}

#[derive(Default)]
pub struct Failed {
    pub message: String,
    pub remedy: Option<Remedy>,
    /// Its prompt has left the context.
    pub is_withdrawn: bool,
}

impl Open {
    pub async fn new(host: Arc<Host>, session: Arc<Session>, peer: Arc<Peer>) -> Self {
        host.outbox.delivered().await;
        peer.buffers.serve(&session.id, host.workspace.clone());
        _ = peer.open.set((Arc::downgrade(&host), Arc::downgrade(&session), Arc::downgrade(&peer)));
        Self { host, session, peer }
    }

    pub fn id(&self) -> SessionId {
        SessionId::new(self.session.id.clone())
    }

    pub fn replay(&self) {
        let mut past = Updates::of_the_past();
        for event in self.session.history(None, usize::MAX).events {
            self.send(past.of_event(self, event));
        }
    }

    /// From here on the client gets the meter and the commands.
    pub fn announce(&self) {
        self.peer.updates.lock().begin();
        self.session.resend_usage();
    }

    fn send(&self, updates: Vec<SessionUpdate>) {
        for update in updates {
            self.peer.client.output.notify("session/update", SessionNotification::new(self.id(), update));
        }
    }
}

impl Peer {
    pub fn new(client: Arc<Client>, spelling: Spelling) -> Self {
        let buffers = Buffers::new(client.clone(), spelling.clone());
        Self { client, buffers, spelling, open: OnceLock::new(), updates: Mutex::default(), failures: Mutex::default() }
    }

    fn open(&self) -> Option<Open> {
        let (host, session, peer) = self.open.get()?;
        Some(Open { host: host.upgrade()?, session: session.upgrade()?, peer: peer.upgrade()? })
    }

    pub fn take_failure(&self, turn: u64) -> Option<Failed> {
        self.failures.lock().remove(&turn)
    }
}

impl Frontend for Peer {
    fn event(&self, event: Event) {
        let Some(open) = self.open() else { return };
        if let EventBody::TurnEnded { error: Some(error), remedy, returned, .. } = &event.body {
            let failed = Failed { message: error.clone(), remedy: *remedy, is_withdrawn: !returned.is_empty() };
            self.failures.lock().insert(event.turn_id, failed);
        }
        open.send(self.updates.lock().of_event(&open, event));
    }

    fn usage(&self, usage: Usage) {
        if let Some(open) = self.open() {
            open.send(self.updates.lock().of_usage(&open, usage));
        }
    }

    fn stays_open(&self) -> bool {
        true
    }

    fn ask(&self, question: PermissionParams) -> BoxFuture<'_, Option<PermissionResult>> {
        Box::pin(async move {
            let open = self.open()?;
            let request = calls::permission_request(&open, &question);
            let answer: RequestPermissionResponse =
                self.client.request("session/request_permission", request).await.ok()?;
            let RequestPermissionOutcome::Selected(selected) = answer.outcome else { return None };
            let choice = question.choices.iter().find(|choice| word(choice.decision) == *selected.option_id.0)?;
            Some(PermissionResult { decision: choice.decision, reason: None })
        })
    }

    fn editor(&self) -> &dyn BufferEditor {
        &self.buffers
    }
}
