//! Anthropic's Messages API.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use serde_with::skip_serializing_none;

use super::draft::{Draft, Kind, count, text};
use super::failure::Failure;
use super::overflow;
use super::stream::{Decoder, Flow};
use super::thinking::{FIRST_ADAPTIVE_VERSION, NO_EFFORT, can_think_on};
use super::{CacheControl, Target, cache_points, names};
use crate::chat::{Message, Part, Piece, Request, Stop, TokenUsage};

const SMALLEST_BUDGET: u64 = 1024;

#[skip_serializing_none]
#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u64,
    stream: bool,
    thinking: Option<Value>,
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Block<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
    eager_input_streaming: Option<bool>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Block<'a> {
    #[serde(flatten)]
    content: Content<'a>,
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text { text: &'a str },
    Image { source: ImageSource<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: &'a str, content: ResultContent<'a>, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct ImageSource<'a> {
    media_type: &'a str,
    data: &'a str,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ResultContent<'a> {
    Text(&'a str),
    Blocks(Vec<Content<'a>>),
}

impl Content<'_> {
    fn is_thinking(&self) -> bool {
        matches!(self, Self::Thinking { .. } | Self::RedactedThinking { .. })
    }
}

pub(super) fn body(request: &Request, target: &Target<'_>) -> serde_json::Result<Vec<u8>> {
    let messages = turns(request, target)?;
    let (thinking, output_config) = thinking(request, target);
    let cache_control = request.cache_key.as_ref().map(|_| CacheControl::Ephemeral);
    let system = Some(&*request.system).filter(|text| !text.trim().is_empty());
    serde_json::to_vec(&Body {
        model: target.name,
        max_tokens: request.max_output_tokens.max(1),
        stream: true,
        thinking,
        output_config,
        system: system.map(|text| Block { content: Content::Text { text }, cache_control }).into_iter().collect(),
        tools: (request.tools.iter())
            .map(|tool| Tool {
                name: &tool.name,
                description: &tool.description,
                input_schema: &tool.parameters,
                eager_input_streaming: target.eager_input_streaming(),
            })
            .collect(),
        messages,
    })
}

fn turns<'a>(request: &'a Request, target: &Target<'_>) -> serde_json::Result<Vec<Turn<'a>>> {
    let cache_points = cache_points(request);
    let mut turns: Vec<Turn<'a>> = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        let (role, contents) = match message {
            Message::User(content) => ("user", user_contents(content.pieces(&request.blobs))),
            Message::ToolResult { call_id, content, is_error } => {
                let blocks = user_contents(content.pieces(&request.blobs));
                let content = match blocks[..] {
                    [Content::Text { text }] => ResultContent::Text(text),
                    _ => ResultContent::Blocks(blocks),
                };
                ("user", vec![Content::ToolResult { tool_use_id: call_id, content, is_error: *is_error }])
            }
            Message::Assistant { parts, origin } => ("assistant", assistant_contents(parts, origin, target)?),
        };
        let blocks = contents.into_iter().map(|content| Block { content, cache_control: None });
        match turns.last_mut() {
            Some(turn) if turn.role == role || blocks.len() == 0 => turn.content.extend(blocks),
            _ => turns.push(Turn { role, content: blocks.collect() }),
        }
        if cache_points.contains(&(index + 1))
            && let Some(block) = turns.last_mut().and_then(|turn| turn.content.last_mut())
        {
            block.cache_control = Some(CacheControl::Ephemeral);
        }
    }
    Ok(turns)
}

/// The API refuses blank text, and a message without blocks.
fn user_contents(pieces: Vec<Piece<'_>>) -> Vec<Content<'_>> {
    let mut contents = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) if text.trim().is_empty() => {}
            Piece::Text(text) => contents.push(Content::Text { text }),
            Piece::Image { mime, base64 } => {
                contents.push(Content::Image { source: ImageSource { media_type: mime, data: base64 } });
            }
        }
    }
    if contents.is_empty() {
        contents.push(Content::Text { text: "(empty)" });
    }
    contents
}

fn assistant_contents<'a>(
    parts: &'a [Part],
    origin: &str,
    target: &Target<'_>,
) -> serde_json::Result<Vec<Content<'a>>> {
    let mut contents = Vec::with_capacity(parts.len());
    for part in parts {
        match part {
            Part::Unknown => {}
            Part::Text { text, .. } if text.trim().is_empty() => {}
            Part::Text { text, .. } => contents.push(Content::Text { text }),
            Part::Reasoning { text, sealed } => contents.extend(target.own(origin, sealed).and_then(|sealed| {
                let signed =
                    sealed["signature"].as_str().map(|signature| Content::Thinking { thinking: text, signature });
                signed.or(sealed["data"].as_str().map(|data| Content::RedactedThinking { data }))
            })),
            Part::ToolCall(call) => {
                let input = serde_json::from_str(&call.arguments)?;
                contents.push(Content::ToolUse { id: &call.id, name: &call.name, input });
            }
        }
    }
    // A reply that was cut off can end in thinking, which a message may not.
    while contents.pop_if(|content| content.is_thinking()).is_some() {}
    Ok(contents)
}

/// The `thinking` and `output_config` fields.
fn thinking(request: &Request, target: &Target<'_>) -> (Option<Value>, Option<Value>) {
    let adaptive = || Some(json!({"type": "adaptive", "display": "summarized"}));
    let is_adaptive = names::claude_version(target.name).map(|version| version >= FIRST_ADAPTIVE_VERSION);
    match (target.reasoning_effort, is_adaptive) {
        // Unasked, thinking would only eat into a summary's small output limit.
        (None, Some(true)) if !request.tools.is_empty() => (adaptive(), None),
        (None, _) => (None, None),
        (Some(NO_EFFORT), _) => (target.thinking_off(), None),
        (Some(effort), Some(false)) => {
            let wanted = match effort {
                "minimal" | "low" => 2048,
                "medium" => 8192,
                _ => 16_384,
            };
            let budget = (request.max_output_tokens / 2).min(wanted);
            let allowed = budget >= SMALLEST_BUDGET && can_think_on(request, target);
            (allowed.then(|| json!({"type": "enabled", "budget_tokens": budget})), None)
        }
        (Some(effort), _) => (adaptive(), Some(json!({"effort": effort}))),
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// The position in the draft of each of the stream's blocks.
    positions: HashMap<Option<u64>, usize>,
    /// Arguments that came whole in a block's start. They count only if no delta follows.
    whole_inputs: HashMap<usize, String>,
    uncached_input: u64,
}

impl Decoder for Reader {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Failure> {
        let index = event["index"].as_u64();
        match text(&event["type"]) {
            "message_start" => self.usage(&event["message"]["usage"], &mut draft.usage),
            "content_block_start" => self.start(index, &event["content_block"], draft),
            "content_block_delta" => self.delta(index, &event["delta"], draft),
            "message_delta" => {
                self.usage(&event["usage"], &mut draft.usage);
                for (position, input) in self.whole_inputs.drain() {
                    if draft.blocks[position].text.is_empty() {
                        draft.append(position, &input);
                    }
                }
                let reason = event["delta"]["stop_reason"].as_str();
                if let Some(reason) = reason.filter(|reason| overflow::is_finish_reason(reason)) {
                    return Err(Failure::window_is_full(reason));
                }
                draft.explain_refusal(&event["delta"]["stop_details"]);
                draft.stop = reason.map(stop).or(draft.stop);
            }
            "message_stop" => {
                draft.stop.get_or_insert(Stop::Done);
                return Ok(Flow::End);
            }
            _ => {}
        }
        Ok(Flow::More)
    }
}

impl Reader {
    fn start(&mut self, index: Option<u64>, block: &Value, draft: &mut Draft<'_>) {
        self.positions.remove(&index);
        let kind = match text(&block["type"]) {
            "text" => Kind::Text,
            "thinking" | "redacted_thinking" => Kind::Reasoning,
            "tool_use" => Kind::Call,
            _ => return,
        };
        let position = draft.open(kind);
        self.positions.insert(index, position);
        match kind {
            Kind::Text => draft.append(position, text(&block["text"])),
            Kind::Reasoning => {
                draft.append(position, text(&block["thinking"]));
                draft.seal(position, "data", &block["data"]);
                sign(position, text(&block["signature"]), draft);
            }
            Kind::Call => {
                draft.identify(position, text(&block["id"]), text(&block["name"]));
                if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
                    draft.charge(&block["input"]);
                    self.whole_inputs.insert(position, block["input"].to_string());
                }
            }
        }
    }

    fn delta(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft<'_>) {
        let Some(&position) = self.positions.get(&index) else { return };
        match (text(&delta["type"]), draft.blocks[position].kind) {
            ("text_delta", Kind::Text) => draft.append(position, text(&delta["text"])),
            ("thinking_delta", Kind::Reasoning) => draft.append(position, text(&delta["thinking"])),
            ("signature_delta", Kind::Reasoning) => sign(position, text(&delta["signature"]), draft),
            ("input_json_delta", Kind::Call) => draft.append(position, text(&delta["partial_json"])),
            _ => {}
        }
    }

    /// Later counts replace earlier ones.
    fn usage(&mut self, report: &Value, usage: &mut TokenUsage) {
        self.uncached_input = count(&report["input_tokens"]).unwrap_or(self.uncached_input);
        usage.cache_read = count(&report["cache_read_input_tokens"]).unwrap_or(usage.cache_read);
        usage.cache_write = count(&report["cache_creation_input_tokens"]).unwrap_or(usage.cache_write);
        usage.output = count(&report["output_tokens"]).unwrap_or(usage.output);
        usage.input = self.uncached_input + usage.cache_read + usage.cache_write;
    }
}

fn sign(position: usize, signature: &str, draft: &mut Draft<'_>) {
    if !signature.is_empty() {
        draft.seal(position, "signature", &signature.into());
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "max_tokens" => Stop::Length,
        "refusal" | "schema_enforcement_failed" => Stop::Filtered,
        "pause_turn" => Stop::Paused,
        _ => Stop::Done,
    }
}
