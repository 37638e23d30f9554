//! The ACP client, usually an editor: what it can do, and our requests to it.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use agent_client_protocol_schema::v1::{ClientCapabilities, InitializeRequest};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::rpc::{Output, Requests};

/// The clients that are known to answer `fs/read_text_file` from their buffers, and not from the disk.
const KNOWN_TO_READ_BUFFERS: [&str; 1] = ["zed"];

pub struct Client {
    pub output: Output,
    pub requests: Arc<Requests>,
    capabilities: OnceLock<ClientCapabilities>,
    /// It is known to answer a read with unsaved text. Until then, a write through it might replace typing unseen.
    pub reads_buffers: AtomicBool,
}

impl Client {
    pub fn new(output: Output) -> Self {
        let requests = Arc::new(Requests::new(output.clone(), ("$/cancel_request", "requestId")));
        Self { output, requests, capabilities: OnceLock::new(), reads_buffers: AtomicBool::new(false) }
    }

    pub fn initialize(&self, request: InitializeRequest) {
        let name = request.client_info.map(|info| info.name.to_lowercase()).unwrap_or_default();
        tracing::info!(version = env!("CARGO_PKG_VERSION"), client = name, "the ACP agent started");
        self.reads_buffers.store(KNOWN_TO_READ_BUFFERS.contains(&&*name), Ordering::Relaxed);
        _ = self.capabilities.set(request.client_capabilities);
    }

    pub fn is_initialized(&self) -> bool {
        self.capabilities.get().is_some()
    }

    pub fn can(&self, ability: impl FnOnce(&ClientCapabilities) -> bool) -> bool {
        self.capabilities.get().is_some_and(ability)
    }

    /// Dropping the future cancels the request.
    pub async fn request<T: DeserializeOwned>(&self, method: &str, params: impl Serialize) -> Result<T, String> {
        let answer = self.requests.send(method, json!(params), Some(json!({}))).await?;
        serde_json::from_value(answer).map_err(|error| format!("its answer is not valid: {error}"))
    }
}
