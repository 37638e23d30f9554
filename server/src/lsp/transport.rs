//! Moves messages between stdio and the router.
//!
//! The crate's own loop ends at the first message that it cannot decode, and orders neither the start of handlers
//! against the input nor events against answers. This one does, and outlives bad input.

use std::{process::ExitCode, sync::Arc};

use futures_util::FutureExt;
use serde_json::{Value, json};
use tower_lsp_server::{
    jsonrpc::{Error, Id, Request, Response},
    ls_types::Uri,
};

use super::{
    backend::{Backend, explained},
    client::Editor,
    framing::{self, Frame},
    router::Router,
};
use crate::rpc::{LAST_WORDS_PATIENCE, Output, answer_in};

fn refuse(output: &Output, id: Id, error: Error, why: String) {
    tracing::warn!("refused a message: {}: {why}", error.message);
    output.send(&Response::from_error(id, explained(error, &why)));
}

/// Serves until `exit`, the end of stdin, or a signal. Must be called on a multi-threaded runtime.
pub async fn serve() -> ExitCode {
    let output = Output::start(framing::write);
    let router = Arc::new(Router::new(Backend::new(Arc::new(Editor::new(output.clone())))));
    let (ended, input_ended) = tokio::sync::oneshot::channel();
    let (runtime, for_reader) = (tokio::runtime::Handle::current(), router.clone());
    std::thread::spawn(move || {
        let _in_runtime = runtime.enter();
        ended.send(read_input(&for_reader))
    });
    let code = tokio::select! {
        code = input_ended => code.unwrap_or(ExitCode::FAILURE),
        () = crate::signals::termination() => ExitCode::SUCCESS,
    };
    if let Some(host) = router.backend.host_if_initialized() {
        host.shut_down().await;
        _ = tokio::time::timeout(LAST_WORDS_PATIENCE, host.outbox.delivered()).await;
        tracing::info!("the language server ended");
    }
    output.end().await;
    code
}

fn read_input(router: &Arc<Router>) -> ExitCode {
    let editor = &router.backend.editor;
    let (mut stdin, output) = (std::io::stdin().lock(), &editor.output);
    let mut was_told_to_shut_down = false;
    while let Ok(Some(frame)) = framing::read(&mut stdin) {
        let parsed = match frame {
            Frame::Message(bytes) => serde_json::from_slice::<Value>(&bytes).map_err(|error| error.to_string()),
            Frame::Skipped(why) => Err(why),
        };
        let message = match parsed {
            Ok(message) => message,
            Err(why) => {
                refuse(output, Id::Null, Error::parse_error(), why);
                continue;
            }
        };
        let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
        if message.get("method").is_none() && id != Id::Null {
            if let Id::Number(id) = id {
                editor.requests.answer(id, answer_in(message));
            }
            continue;
        }
        let request = match serde_json::from_value::<Request>(forgiving(message)) {
            Ok(request) => request,
            Err(error) => {
                refuse(output, id, Error::invalid_request(), error.to_string());
                continue;
            }
        };
        let (method, id, params) = request.into_parts();
        let params = params.unwrap_or_default();
        was_told_to_shut_down |= method == "shutdown";
        match (&*method, id) {
            // As LSP asks.
            ("exit", _) if !was_told_to_shut_down => return ExitCode::FAILURE,
            ("exit", _) => break,
            (_, Some(id)) => start_answering(router.clone(), id, method.into_owned(), params),
            (_, None) => router.notification(&method, params),
        }
    }
    ExitCode::SUCCESS
}

/// Each handler runs up to its first wait before the next message is read, which keeps it in order with edits.
fn start_answering(router: Arc<Router>, id: Id, method: String, params: Value) {
    tracing::trace!(method, "a request came");
    let mut handling = Box::pin(async move {
        let answer = router.request(&id, &method, params).await;
        respond(&router.backend, Response::from_parts(id, answer));
    });
    if (&mut handling).now_or_never().is_none() {
        tokio::spawn(handling);
    }
}

/// An answer follows the events that its request has caused.
fn respond(backend: &Backend, response: Response) {
    let output = backend.editor.output.clone();
    match backend.host_if_initialized() {
        Some(host) => host.outbox.post(move || output.send(&response)),
        None => output.send(&response),
    }
}

/// Mends what the crate's types would reject although its meaning is plain. A dropped `didChange` would leave a
/// buffer wrong for good.
fn forgiving(mut message: Value) -> Value {
    let Some(fields) = message.as_object_mut() else { return message };
    let method = fields.get("method").and_then(Value::as_str).unwrap_or_default();
    let has_no_params =
        fields.get("params").is_none_or(|params| params.is_null() || params.as_array().is_some_and(Vec::is_empty));
    if has_no_params && method.starts_with("thresh/") {
        fields.insert("params".to_owned(), json!({}));
    }
    for pointer in ["/params/textDocument/uri", "/params/uri", "/params/rootUri", "/params/workspaceFolders/0/uri"] {
        if let Some(Value::String(uri)) =
            message.pointer_mut(pointer).filter(|uri| uri.as_str().is_some_and(|uri| uri.parse::<Uri>().is_err()))
        {
            let escape = |byte: u8| match byte {
                b'!' | b'$'..=b';' | b'=' | b'@'..=b'Z' | b'_' | b'a'..=b'z' | b'~' => char::from(byte).to_string(),
                _ => format!("%{byte:02X}"),
            };
            *uri = uri.bytes().map(escape).collect();
        }
    }
    for change in message.pointer_mut("/params/contentChanges").and_then(Value::as_array_mut).into_iter().flatten() {
        for pointer in ["/range/start/line", "/range/start/character", "/range/end/line", "/range/end/character"] {
            if let Some(number) = change.pointer_mut(pointer) {
                *number = json!(number.as_f64().unwrap_or(0.0) as u32);
            }
        }
    }
    message
}
