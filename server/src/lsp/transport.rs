//! Connects stdio to the `LspService` of `tower-lsp-server`, which routes the methods and keeps LSP's life cycle.
//!
//! That crate's own transport, its `Server` and `Client`, cannot give what these tests of `tests/tests/server/` hold:
//!
//! - `lsp::the_server_outlives_bad_messages`: it stops reading at the first message that it cannot decode.
//! - `lsp::a_response_follows_the_events_that_its_request_caused`: it queues responses and notifications apart.
//! - `permissions::a_question_that_has_lapsed_is_cancelled_before_its_call_ends`: it never cancels a request of ours.

use std::{ops::ControlFlow, process::ExitCode, sync::Arc};

use serde_json::{Value, json};
use tower_lsp_server::{
    LspService,
    jsonrpc::{self, Error, Id, Request},
    ls_types::Uri,
};
use tower_service::Service;

use super::{backend::Backend, client::Editor, framing, service};
use crate::rpc::{self, Call, FLUSH_TIMEOUT, Output};

/// Serves until `exit`, the end of stdin, or a signal. Must be called on a multi-threaded runtime.
pub async fn serve() -> ExitCode {
    let output = Output::start(framing::write);
    let backend = Backend::new(Arc::new(Editor::new(output.clone())));
    let mut service = service::build(backend.clone());
    let mut got_shutdown = false;
    let handle = move |call: Call| {
        got_shutdown |= call.method == "shutdown";
        if call.method == "exit" {
            // LSP asks for these exit codes.
            return ControlFlow::Break(if got_shutdown { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        dispatch(&mut service, call);
        ControlFlow::Continue(())
    };
    let termination = crate::signals::termination();
    let code = tokio::select! {
        code = rpc::read_calls(framing::read, backend.editor.requests.clone(), handle) => code,
        () = termination => ExitCode::SUCCESS,
    };
    if let Some(host) = backend.host_if_initialized() {
        host.shut_down().await;
        _ = tokio::time::timeout(FLUSH_TIMEOUT, host.env.outbox.delivered()).await;
        tracing::info!("the language server ended");
    }
    output.flush().await;
    code
}

fn dispatch(service: &mut LspService<Backend>, Call { id, method, mut params }: Call) {
    let backend = service.inner().clone();
    repair_uris(&mut params);
    repair_positions(&mut params);
    let mut request = Request::build(method.clone());
    // The service refuses a `shutdown` with parameters, even empty ones.
    if method != "shutdown" {
        request = request.params(params);
    }
    if let Some(id) = &id {
        tracing::trace!(method, "a request came");
        let Ok(id) = serde_json::from_value::<Id>(id.clone()) else {
            return respond(&backend, Value::Null, Err(Error::invalid_request()));
        };
        request = request.id(id);
    }
    let handler = service.call(request.finish());
    rpc::start_in_order(async move {
        let outcome = match rpc::catch_panic(handler).await {
            Ok(Ok(Some(response))) => response.into_parts().1,
            // The service leaves an unknown `$/` request unanswered, though LSP asks for this error.
            Ok(_) => Err(Error::method_not_found()),
            Err(why) => Err(Error { message: format!("Internal error: {why}").into(), ..Error::internal_error() }),
        };
        if let Some(id) = id {
            respond(&backend, id, outcome);
        }
    });
}

/// Through the queue of events, so that a response follows the events that its request has caused.
fn respond(backend: &Backend, id: Value, outcome: jsonrpc::Result<Value>) {
    let output = backend.editor.output.clone();
    match backend.host_if_initialized() {
        Some(host) => host.env.outbox.post(move || output.respond(id, outcome)),
        None => output.respond(id, outcome),
    }
}

/// Some editors do not escape a space or a bracket in a URI. The crate's type would reject the whole message.
fn repair_uris(params: &mut Value) {
    let escape = |byte: u8| match byte {
        b'!' | b'$'..=b';' | b'=' | b'@'..=b'Z' | b'_' | b'a'..=b'z' | b'~' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    for pointer in ["/textDocument/uri", "/uri", "/rootUri", "/workspaceFolders/0/uri"] {
        if let Some(Value::String(uri)) = params.pointer_mut(pointer)
            && uri.parse::<Uri>().is_err()
        {
            *uri = uri.bytes().map(escape).collect();
        }
    }
}

/// Clamps a negative or huge number. The crate would drop the `didChange`, and our copy of the buffer would stay wrong.
fn repair_positions(params: &mut Value) {
    for change in params.get_mut("contentChanges").and_then(Value::as_array_mut).into_iter().flatten() {
        for pointer in ["/range/start/line", "/range/start/character", "/range/end/line", "/range/end/character"] {
            if let Some(number) = change.pointer_mut(pointer) {
                *number = json!(number.as_f64().unwrap_or(0.0) as u32);
            }
        }
    }
}
