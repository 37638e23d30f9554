//! What differs between the three APIs, behind one type.

use serde_json::{Value, json};

use super::reply::Ending;
use super::{Seen, chat, messages, responses};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Api {
    Chat,
    Messages,
    Responses,
}

/// A reply with its ids, signature and usage filled in.
pub(super) struct Answer {
    pub number: usize,
    pub text: String,
    pub reasoning: Option<String>,
    pub signature: String,
    pub calls: Vec<Call>,
    pub ending: Ending,
    pub stop_details: Value,
    pub model: String,
    pub usage: Option<Usage>,
}

pub(super) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

pub(super) struct Usage {
    /// With both cache figures counted in.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// An event stream in two halves, so that it can break or stall between them.
pub(super) struct Events {
    pub content: Vec<String>,
    pub end: Vec<String>,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Messages, Self::Responses];

    /// The value of the `provider` setting that speaks this API.
    pub fn provider(self) -> &'static str {
        match self {
            Self::Chat => "openai-compatible",
            Self::Messages => "anthropic",
            Self::Responses => "openai",
        }
    }

    pub(super) fn at(path: &str) -> Option<Self> {
        match path {
            "/v1/chat/completions" => Some(Self::Chat),
            "/v1/messages" => Some(Self::Messages),
            "/v1/responses" => Some(Self::Responses),
            _ => None,
        }
    }

    /// Fills in the system prompt and the messages, or names the rule that the request breaks.
    pub(super) fn read(self, body: &Value, seen: &mut Seen) -> Result<(), String> {
        match self {
            Self::Chat => chat::read(body, seen),
            Self::Messages => messages::read(body, seen),
            Self::Responses => responses::read(body, seen),
        }
    }

    pub(super) fn events(self, seen: &Seen, answer: &Answer) -> Events {
        let mut events = match self {
            Self::Chat => chat::events(seen, answer),
            Self::Messages => messages::events(answer),
            Self::Responses => responses::events(answer),
        };
        if let Ending::Error(status, message) = &answer.ending {
            let error = self.error(*status, message);
            events.end = vec![match self {
                Self::Chat => format!("data: {error}\n\n"),
                Self::Messages => named_event(error),
                Self::Responses => named_event(json!({"type": "response.failed", "response": error})),
            }];
        }
        events
    }

    pub(super) fn error(self, status: u16, message: &str) -> Value {
        let (anthropic, openai) = match status {
            401 => ("authentication_error", "invalid_api_key"),
            402 => ("billing_error", "insufficient_quota"),
            403 => ("permission_error", "permission_denied"),
            404 => ("not_found_error", "model_not_found"),
            429 => ("rate_limit_error", "rate_limit_exceeded"),
            529 => ("overloaded_error", "server_error"),
            500.. => ("api_error", "server_error"),
            _ => ("invalid_request_error", "invalid_request_error"),
        };
        match self {
            Self::Messages => json!({"type": "error", "error": {"type": anthropic, "message": message}}),
            _ => json!({"error": {"message": message, "type": openai, "code": openai}}),
        }
    }

    pub(super) fn overflow(self, tokens: u64, window: u64) -> Value {
        let message = match self {
            Self::Messages => {
                return self.error(400, &format!("prompt is too long: {tokens} tokens > {window} maximum"));
            }
            Self::Chat => format!(
                "This model's maximum context length is {window} tokens. \
                 However, your messages resulted in {tokens} tokens."
            ),
            Self::Responses => "Your input exceeds the context window of this model.".into(),
        };
        json!({"error": {"message": message, "type": "invalid_request_error", "code": "context_length_exceeded"}})
    }

    pub(super) fn missing_result(self, id: &str) -> String {
        match self {
            Self::Chat => {
                format!("'tool_calls' must be followed by tool messages responding to each 'tool_call_id': {id}")
            }
            Self::Messages => format!("`tool_use` ids were found without `tool_result` blocks immediately after: {id}"),
            Self::Responses => format!("No tool output found for function call {id}."),
        }
    }

    pub(super) fn orphan_result(self, id: &str) -> String {
        match self {
            Self::Chat => format!("messages with role 'tool' must answer a preceding message with 'tool_calls': {id}"),
            Self::Messages => format!("unexpected `tool_use_id` found in `tool_result` blocks: {id}"),
            Self::Responses => format!("No tool call found for function call output with call_id {id}."),
        }
    }

    pub(super) fn bad_signature(self) -> &'static str {
        match self {
            Self::Chat => "Corrupted thought signature.",
            Self::Messages => "Invalid `signature` in `thinking` block. The block is bound to a different conversation",
            Self::Responses => "The encrypted content could not be verified: prefix_mismatch",
        }
    }
}

/// An event whose name is its `type`.
pub(super) fn named_event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
}

/// Splits text into words, or into longer runs if there would be hundreds.
pub(super) fn pieces(text: &str) -> Vec<String> {
    let words: Vec<_> = text.split_inclusive(' ').collect();
    words.chunks(1 + words.len() / 200).map(<[_]>::concat).collect()
}

/// Splits arguments so that neither piece is JSON.
pub(super) fn halves(arguments: &str) -> [&str; 2] {
    arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2)).into()
}
