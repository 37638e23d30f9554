//! The program at the other end.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, Ordering},
};

use agent_client_protocol_schema::v1::{ClientCapabilities, Error, InitializeRequest};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::rpc::{Output, Requests};

/// Their answers to a read are known to come from their buffers.
const KNOWN_TO_READ_BUFFERS: [&str; 1] = ["zed"];

pub struct Client {
    pub output: Output,
    pub requests: Requests,
    capabilities: OnceLock<ClientCapabilities>,
    /// It has shown that it answers a read with unsaved text. Only then can a write through it destroy none.
    pub reads_buffers: AtomicBool,
}

impl Client {
    pub fn new(output: Output) -> Self {
        let requests = Requests::new(output.clone(), ("$/cancel_request", "requestId"));
        Self { output, requests, capabilities: OnceLock::new(), reads_buffers: AtomicBool::new(false) }
    }

    pub fn introduce(&self, request: InitializeRequest) {
        let name = request.client_info.map(|info| info.name.to_lowercase()).unwrap_or_default();
        tracing::info!(version = env!("CARGO_PKG_VERSION"), client = name, "the ACP agent started");
        self.reads_buffers.store(KNOWN_TO_READ_BUFFERS.contains(&&*name), Ordering::Relaxed);
        _ = self.capabilities.set(request.client_capabilities);
    }

    pub fn is_introduced(&self) -> bool {
        self.capabilities.get().is_some()
    }

    pub fn can(&self, ability: impl FnOnce(&ClientCapabilities) -> bool) -> bool {
        self.capabilities.get().is_some_and(ability)
    }

    /// It is withdrawn if the future is dropped.
    pub async fn request<T: DeserializeOwned>(&self, method: &str, params: impl Serialize) -> Result<T, String> {
        let answer = self.requests.send(method, json!(params), Some(json!({}))).await?;
        serde_json::from_value(answer).map_err(|error| format!("its answer is not valid: {error}"))
    }

    pub fn respond(&self, id: Value, outcome: Result<Value, Error>) {
        self.output.send(&match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(error) => {
                tracing::debug!("refused a request: {}", error.message);
                json!({ "jsonrpc": "2.0", "id": id, "error": error })
            }
        });
    }
}

pub fn explained(mut error: Error, why: impl std::fmt::Display) -> Error {
    error.message = format!("{}: {why}", error.message);
    error
}
