//! A session that the client has open.

use std::{collections::HashMap, sync::Arc};

use agent_client_protocol_schema::v1::{SessionId, SessionNotification, SessionUpdate};
use parking_lot::Mutex;

use super::{buffers::Buffers, client::Client, paths::ClientPaths};
use crate::{
    agent::{Host, Session},
    protocol::Remedy,
};

pub struct OpenSession {
    pub host: Arc<Host>,
    pub session: Arc<Session>,
    pub client: Arc<Client>,
    pub buffers: Arc<Buffers>,
    pub paths: ClientPaths,
    /// By turn. Each is kept from the event that ends its turn until the response to its prompt.
    pub failures: Mutex<HashMap<u64, TurnFailure>>,
}

#[derive(Default)]
pub struct TurnFailure {
    pub message: String,
    pub remedy: Option<Remedy>,
    /// The turn's prompt was taken out of the context again.
    pub is_withdrawn: bool,
}

impl OpenSession {
    pub fn id(&self) -> SessionId {
        SessionId::new(self.session.id.clone())
    }

    pub fn send(&self, updates: Vec<SessionUpdate>) {
        for update in updates {
            self.client.output.notify("session/update", SessionNotification::new(self.id(), update));
        }
    }
}
