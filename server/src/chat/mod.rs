//! A conversation as every provider sees it, before it takes the shape of one API.

mod claude;
mod content;
mod stray_call;

pub use claude::{after_claude, is_claude};
pub use content::{Blobs, Content, ContentPart, Image, PATCH_PIXELS, Piece};
pub use stray_call::has_stray_call;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub system: Arc<str>,
    pub tools: Arc<[ToolSpec]>,
    /// Starts with a user message. User messages may follow each other, and may follow tool results.
    pub messages: Vec<Message>,
    pub blobs: Blobs,
    pub max_output_tokens: u64,
    /// Groups the requests of a session in a provider's cache. `None` for a one-off request not worth caching.
    pub cache_key: Option<String>,
    /// How many leading messages the next prune is expected to leave as they are.
    pub stable_messages: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON schema.
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    User(Content),
    /// `origin` names the API and model that wrote it: sealed data goes back to that one alone.
    Assistant {
        parts: Vec<Part>,
        origin: Arc<str>,
    },
    ToolResult {
        call_id: Arc<str>,
        content: Content,
        is_error: bool,
    },
}

/// A piece of a reply. It is stored in the log as it is here.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Part {
    Text {
        text: Arc<str>,
        sealed: Option<Sealed>,
    },
    Reasoning {
        text: Arc<str>,
        sealed: Option<Sealed>,
    },
    ToolCall(ToolCall),
    /// From a later release. It is never sent.
    #[serde(other)]
    Unknown,
}

/// What only the provider understands and wants back: signatures, ciphertext, item ids.
/// Once the history before a message is rewritten, it loses its reasoning and the seals of its tool calls.
pub type Sealed = Arc<Value>;

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Unique in the session, at most 40 characters of `[a-zA-Z0-9_-]`.
    pub id: Arc<str>,
    pub name: Arc<str>,
    /// Always a JSON object, so that it can be sent back.
    pub arguments: Arc<str>,
    /// What the model sent, if that was cut off or no JSON object. Such a call is never run.
    pub invalid: Option<Arc<str>>,
    pub sealed: Option<Sealed>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub stop: Stop,
    /// Why the reply was refused, in the provider's words.
    pub refusal: Option<String>,
    pub usage: Option<TokenUsage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    /// The model finished, with or without tool calls.
    Done,
    /// The output limit or the window cut the reply off.
    Length,
    /// The model or a filter refused.
    Filtered,
    /// The provider wants the conversation sent again to go on.
    Paused,
    /// The user cancelled, or the process died, while the reply was streaming.
    #[serde(other)]
    Interrupted,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    /// The whole prompt, with the two cache figures counted in it once.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Message {
    /// `None` for the model's own messages.
    pub fn content(&self) -> Option<&Content> {
        match self {
            Self::User(content) | Self::ToolResult { content, .. } => Some(content),
            Self::Assistant { .. } => None,
        }
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.content().into_iter().flat_map(Content::images)
    }
}

impl Part {
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self::Text { text: text.into(), sealed: None }
    }

    pub fn as_call(&self) -> Option<&ToolCall> {
        match self {
            Self::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    /// Whether the provider has signed or encrypted the reasoning behind this part.
    pub fn is_signed(&self) -> bool {
        match self {
            Self::Reasoning { sealed, .. } | Self::ToolCall(ToolCall { sealed, .. }) => {
                sealed.as_deref().is_some_and(holds_signature)
            }
            Self::Text { .. } | Self::Unknown => false,
        }
    }

    pub fn is_unsigned_reasoning(&self) -> bool {
        matches!(self, Self::Reasoning { .. }) && !self.is_signed()
    }
}

/// Other seals only say under which name or id a part goes back.
fn holds_signature(sealed: &Value) -> bool {
    const FIELDS: [&str; 4] = ["signature", "thought_signature", "encrypted_content", "data"];
    match sealed {
        Value::Array(items) => items.iter().any(holds_signature),
        Value::Object(fields) => fields.iter().any(|(name, value)| match value.as_str() {
            Some(text) => FIELDS.contains(&name.as_str()) && !text.is_empty(),
            None => holds_signature(value),
        }),
        _ => false,
    }
}

/// What can be read of the reasoning.
pub fn reasoning_of(parts: &[Part]) -> String {
    joined_reasoning(parts.iter())
}

/// The only reasoning that may be shown to a model as text.
pub fn unsigned_reasoning_of(parts: &[Part]) -> String {
    joined_reasoning(parts.iter().filter(|part| part.is_unsigned_reasoning()))
}

fn joined_reasoning<'a>(parts: impl Iterator<Item = &'a Part>) -> String {
    let texts = parts.filter_map(|part| if let Part::Reasoning { text, .. } = part { Some(text.trim()) } else { None });
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The text parts, without reasoning or calls.
pub fn text_of(parts: &[Part]) -> String {
    parts.iter().filter_map(|part| if let Part::Text { text, .. } = part { Some(&**text) } else { None }).collect()
}
