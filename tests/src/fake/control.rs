//! Scripting the fake model over HTTP, for tests that are not written in Rust.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Seen, State};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Script {
    replies: Vec<ScriptedReply>,
    summaries: Vec<ScriptedReply>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ScriptedReply {
    text: String,
    reasoning: Option<String>,
    calls: Vec<ScriptedCall>,
    delay_ms: u64,
    chunk_delay_ms: u64,
    hang: bool,
    error: Option<ScriptedError>,
}

#[derive(Deserialize)]
struct ScriptedCall {
    name: String,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
struct ScriptedError {
    status: Option<u16>,
    message: Option<String>,
}

impl From<ScriptedReply> for Reply {
    fn from(scripted: ScriptedReply) -> Self {
        let mut reply = match scripted.error {
            Some(error) => Self::error(error.status.unwrap_or(500), error.message.unwrap_or("Scripted error".into())),
            None => Self { reasoning: scripted.reasoning, ..Self::text(scripted.text) },
        };
        for call in scripted.calls {
            reply = reply.and_call(call.name, call.arguments.into());
        }
        if scripted.hang {
            reply = reply.hang();
        }
        reply.delayed(scripted.delay_ms).slow(scripted.chunk_delay_ms)
    }
}

/// `POST /_script` appends to the queues.
pub(super) fn script(state: &mut State, body: &[u8]) -> (u16, Value) {
    match serde_json::from_slice::<Script>(body) {
        Ok(script) => {
            state.replies.extend(script.replies.into_iter().map(Reply::from));
            state.summaries.extend(script.summaries.into_iter().map(Reply::from));
            (200, json!({}))
        }
        Err(error) => (400, json!({"error": error.to_string()})),
    }
}

/// `GET /_requests` says what the model has read.
pub(super) fn requests(state: &State) -> (u16, Value) {
    let describe = |seen: &Seen| {
        json!({
            "hasTools": seen.has_tools,
            "tokens": seen.tokens,
            "cachedTokens": seen.cached_tokens,
            "cacheMarks": seen.messages.iter().filter(|message| message.breakpoint).count(),
            "signatures": seen.messages.iter().filter(|message| message.signature.is_some()).count(),
            "text": seen.text(),
        })
    };
    let requests: Vec<Value> = state.requests.iter().map(describe).collect();
    (200, json!({"requests": requests, "violations": state.violations}))
}

/// `GET /_bodies` gives each request as it was sent.
pub(super) fn bodies(state: &State) -> (u16, Value) {
    (200, state.requests.iter().map(|seen| seen.body.clone()).collect())
}
