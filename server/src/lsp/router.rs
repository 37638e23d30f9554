//! Finds the handler of a message, and keeps LSP's life cycle and `$/cancelRequest`.
//!
//! The router of tower-lsp-server decodes every method of LSP, handled or not, and is slow to compile.

use std::{
    collections::{HashMap, hash_map::Entry},
    panic::AssertUnwindSafe,
    sync::atomic::{AtomicBool, Ordering},
};

use futures_util::{
    FutureExt,
    future::{AbortHandle, Abortable},
};
use parking_lot::Mutex;
use serde_json::Value;
use tower_lsp_server::{
    jsonrpc::{Error, ErrorCode, Id, Result},
    ls_types::CancelParams,
};

use super::{
    backend::{Backend, decode, explained},
    commands, methods,
};

const SERVER_NOT_INITIALIZED: ErrorCode = ErrorCode::ServerError(-32002);

pub(super) struct Router {
    pub backend: Backend,
    is_shut_down: AtomicBool,
    running: Mutex<HashMap<Id, AbortHandle>>,
}

impl Router {
    pub fn new(backend: Backend) -> Self {
        Self { backend, is_shut_down: AtomicBool::new(false), running: Mutex::default() }
    }

    /// A panic in the handler fails only this request.
    pub async fn request(&self, id: &Id, method: &str, params: Value) -> Result<Value> {
        let (handle, registration) = AbortHandle::new_pair();
        match self.running.lock().entry(id.clone()) {
            Entry::Vacant(place) => _ = place.insert(handle),
            Entry::Occupied(_) => {
                return Err(explained(Error::invalid_request(), "a request with this id has yet to be answered"));
            }
        }
        let handling = AssertUnwindSafe(self.route_request(method, params)).catch_unwind();
        let outcome = Abortable::new(handling, registration).await;
        self.running.lock().remove(id);
        match outcome {
            Ok(Ok(answer)) => answer,
            Ok(Err(_panic)) => Err(explained(Error::internal_error(), "Thresh hit a bug in this request")),
            Err(_aborted) => Err(Error::request_cancelled()),
        }
    }

    /// A panic in the handler, which the panic hook logs, loses only this notification.
    pub fn notification(&self, method: &str, params: Value) {
        let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| self.route_notification(method, params)));
        if let Ok(Err(error)) = outcome {
            tracing::warn!("passed over {method}: {}", error.message);
        }
    }

    fn ensure_serving(&self) -> Result<()> {
        if self.backend.host_if_initialized().is_none() {
            return Err(Error { code: SERVER_NOT_INITIALIZED, message: "Server not initialized".into(), data: None });
        }
        if self.is_shut_down.load(Ordering::Relaxed) {
            return Err(explained(Error::invalid_request(), "the server is shut down"));
        }
        Ok(())
    }

    async fn route_request(&self, method: &str, params: Value) -> Result<Value> {
        let backend = &self.backend;
        if method == "initialize" && backend.host_if_initialized().is_none() {
            return backend.initialize(decode(params)?);
        }
        self.ensure_serving()?;
        match method {
            "initialize" => Err(explained(Error::invalid_request(), "the server is initialized already")),
            "shutdown" => {
                self.is_shut_down.store(true, Ordering::Relaxed);
                backend.host().shut_down().await;
                Ok(Value::Null)
            }
            "workspace/executeCommand" => commands::execute(backend, decode(params)?).await,
            _ => methods::answer(backend, method, params).await,
        }
    }

    fn route_notification(&self, method: &str, params: Value) -> Result<()> {
        if method == "$/cancelRequest" {
            self.cancel(decode(params)?);
            return Ok(());
        }
        if self.ensure_serving().is_err() {
            return Ok(());
        }
        let backend = &self.backend;
        match method {
            "initialized" => backend.report_bad_settings(),
            "textDocument/didOpen" => backend.did_open(decode(params)?),
            "textDocument/didChange" => backend.did_change(decode(params)?),
            "textDocument/didSave" => backend.did_save(decode(params)?),
            "textDocument/didClose" => backend.did_close(decode(params)?),
            "workspace/didChangeConfiguration" => backend.did_change_configuration(decode(params)?),
            "workspace/didChangeWorkspaceFolders" => backend.did_change_workspace_folders(decode(params)?),
            "thresh/bufferState" => backend.buffer_state(decode(params)?),
            _ => {}
        }
        Ok(())
    }

    fn cancel(&self, params: CancelParams) {
        if let Some(handle) = self.running.lock().get(&params.id.into()) {
            handle.abort();
        }
    }
}
