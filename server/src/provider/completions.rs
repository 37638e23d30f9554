//! Chat Completions, as the many compatible servers speak it.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::adapt::CacheMarks;
use super::draft::{Draft, Kind, count, is_object, items, text};
use super::endpoint::Vendor;
use super::failure::{Failure, is_policy_label};
use super::stream::{Decoder, Flow};
use super::think_tags::{self, ThinkTags};
use super::{CacheControl, Target, data_url, names, overflow, thinking, thinking_blocks};
use crate::chat::{Message, Part, Piece, Request, Stop, TokenUsage};

/// Servers stream reasoning under one of these names, and want it back under the same.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

#[skip_serializing_none]
#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    stream_options: Option<Value>,
    max_tokens: Option<u64>,
    max_completion_tokens: Option<u64>,
    reasoning_effort: Option<&'a str>,
    reasoning: Option<Value>,
    thinking: Option<Value>,
    plugins: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<WireMessage<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: &'a crate::chat::ToolSpec,
    eager_input_streaming: Option<bool>,
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
struct WireMessage<'a> {
    role: &'static str,
    tool_call_id: Option<&'a str>,
    content: Option<Content<'a>>,
    reasoning_content: Option<&'a str>,
    reasoning: Option<&'a str>,
    reasoning_details: Option<&'a Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    thinking_blocks: Vec<&'a Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Plain(Cow<'a, str>),
    Parts(Vec<WirePart<'a>>),
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum WirePart<'a> {
    Text { text: &'a str, cache_control: Option<CacheControl> },
    ImageUrl { image_url: Value },
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Function<'a>,
    extra_content: Option<Cow<'a, Value>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

pub(super) fn body(request: &Request, target: &Target<'_>) -> serde_json::Result<Vec<u8>> {
    let is_openrouter = target.vendor == Some(Vendor::OpenRouter);
    let newer_limit = target.vendor == Some(Vendor::OpenAi) || target.adaptations.max_completion_tokens;
    let limit = request.max_output_tokens.max(1);
    let needs_thinking_field = target.vendor == Some(Vendor::DeepSeek)
        || (!is_openrouter && thinking::is_claude_that_thinks_unasked(target.name));
    let thinking = target.thinking_off().filter(|_| needs_thinking_field);
    let effort = thinking::effort_at_gateway(request, target);
    let eager_input_streaming = target.eager_input_streaming();
    serde_json::to_vec(&Body {
        model: target.name,
        stream: true,
        stream_options: (!target.adaptations.no_stream_options).then(|| json!({"include_usage": true})),
        max_tokens: (!newer_limit).then_some(limit),
        max_completion_tokens: newer_limit.then_some(limit),
        reasoning_effort: effort.filter(|_| !is_openrouter && thinking.is_none()),
        reasoning: target.reasoning_effort.filter(|_| is_openrouter).map(|effort| json!({"effort": effort})),
        thinking,
        // OpenRouter would otherwise cut the middle out of a prompt that overflows a small model.
        plugins: is_openrouter.then(|| json!([{"id": "context-compression", "enabled": false}])),
        tools: request.tools.iter().map(|function| Tool { function, eager_input_streaming }).collect(),
        messages: messages(request, target),
    })
}

fn messages<'a>(request: &'a Request, target: &Target<'_>) -> Vec<WireMessage<'a>> {
    let cache_points = target.gateway_cache_points(request);
    let marks_text_of_results =
        target.vendor == Some(Vendor::OpenRouter) || target.adaptations.cache_marks == CacheMarks::OnText;
    let mut messages = Vec::with_capacity(request.messages.len() + 1);
    if !request.system.is_empty() {
        messages.push(said("system", vec![Piece::Text(&request.system)], !cache_points.is_empty()));
    }
    // A tool's message holds only text, so the images of a step's results follow them in a user's message.
    let mut images = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        let cached = cache_points.contains(&(index + 1));
        match message {
            Message::User(content) => messages.push(said("user", content.pieces(&request.blobs), cached)),
            Message::Assistant { parts, origin } => messages.extend(assistant(parts, origin, target)),
            Message::ToolResult { call_id, content, .. } => {
                let pieces = content.pieces(&request.blobs).into_iter();
                let (texts, own_images): (Vec<_>, Vec<_>) = pieces.partition(|piece| matches!(piece, Piece::Text(_)));
                messages.push(WireMessage {
                    tool_call_id: Some(call_id),
                    cache_control: (cached && !marks_text_of_results).then_some(CacheControl::Ephemeral),
                    ..said("tool", texts, cached && marks_text_of_results)
                });
                images.extend(own_images);
            }
        }
        let results_go_on = matches!(request.messages.get(index + 1), Some(Message::ToolResult { .. }));
        if !images.is_empty() && !results_go_on {
            images.insert(0, Piece::Text("[The images of the results above]"));
            messages.push(said("user", std::mem::take(&mut images), false));
        }
    }
    messages
}

/// A plain string where that will do, since not every server takes a list of parts.
fn said<'a>(role: &'static str, pieces: Vec<Piece<'a>>, cached: bool) -> WireMessage<'a> {
    let text_of = |piece: &Piece<'a>| if let Piece::Text(text) = *piece { Some(text) } else { None };
    let only_texts: Option<Vec<&str>> = pieces.iter().map(text_of).collect();
    let content = match only_texts.as_deref() {
        Some(&[text]) if !cached || text.trim().is_empty() => Content::Plain(text.into()),
        Some(texts) if !cached || texts.is_empty() => Content::Plain(texts.join("\n").into()),
        _ => {
            let part = |piece| match piece {
                Piece::Text(text) => WirePart::Text { text, cache_control: None },
                Piece::Image { mime, base64 } => {
                    WirePart::ImageUrl { image_url: json!({"url": data_url(mime, base64)}) }
                }
            };
            let mut parts: Vec<WirePart> = pieces.into_iter().map(part).collect();
            let last_text = parts.iter_mut().rfind(|part| matches!(part, WirePart::Text { .. }));
            if cached && let Some(WirePart::Text { cache_control, .. }) = last_text {
                *cache_control = Some(CacheControl::Ephemeral);
            }
            Content::Parts(parts)
        }
    };
    WireMessage { role, content: Some(content), ..WireMessage::default() }
}

fn assistant<'a>(parts: &'a [Part], origin: &str, target: &Target<'_>) -> Option<WireMessage<'a>> {
    let mut message = WireMessage { role: "assistant", ..WireMessage::default() };
    let mut content = Cow::Borrowed("");
    for part in parts {
        match part {
            Part::Unknown => {}
            Part::Text { text, .. } => content += &**text,
            Part::Reasoning { text, sealed } => match target.own(origin, sealed) {
                Some(sealed) if sealed["details"].is_array() => message.reasoning_details = Some(&sealed["details"]),
                Some(sealed) if part.is_signed() => message.thinking_blocks = thinking_blocks::signed(sealed),
                Some(sealed) if sealed["field"] == "reasoning" => message.reasoning = Some(text),
                Some(_) => message.reasoning_content = Some(text),
                None => {}
            },
            Part::ToolCall(call) => message.tool_calls.push(Call {
                id: &call.id,
                function: Function { name: &call.name, arguments: &call.arguments },
                extra_content: target
                    .own(origin, &call.sealed)
                    .and_then(|sealed| sealed.get("extra_content"))
                    .map(Cow::Borrowed),
            }),
        }
    }
    if content.trim().is_empty() && message.tool_calls.is_empty() {
        return None;
    }
    message.content = (!content.is_empty()).then_some(Content::Plain(content));
    // The name counts too, because these two are often reached through a gateway. OpenRouter sees to both itself.
    let by_name = |has_rule: fn(&str) -> bool| target.vendor.is_none() && has_rule(target.name);
    let is_deepseek = target.vendor == Some(Vendor::DeepSeek) || by_name(names::needs_reasoning_content);
    if target.adaptations.needs_reasoning_content.unwrap_or(is_deepseek) {
        message.reasoning_content = message.reasoning_content.or(message.reasoning).or(Some(""));
    }
    if let Some(Call { extra_content: unsigned @ None, .. }) = message.tool_calls.first_mut()
        && (target.vendor == Some(Vendor::Gemini) || by_name(names::signs_calls))
    {
        *unsigned = Some(Cow::Owned(json!({"google": {"thought_signature": "skip_thought_signature_validator"}})));
    }
    Some(message)
}

#[derive(Default)]
pub(super) struct Reader {
    text: Option<usize>,
    reasoning: Option<usize>,
    /// The index that the stream gave each call, and its position in the draft.
    calls: Vec<(Option<u64>, usize)>,
    refused: bool,
    think_tags: ThinkTags,
}

impl Decoder for Reader {
    fn event(&mut self, chunk: &Value, draft: &mut Draft<'_>) -> Result<Flow, Failure> {
        let choice = &chunk["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        self.read_reasoning(delta, draft);
        self.refused |= !text(&delta["refusal"]).is_empty();
        // Mistral streams typed parts, with its reasoning in parts of their own.
        let typed_parts = items(&delta["content"]);
        for thought in typed_parts.iter().flat_map(|part| items(&part["thinking"])) {
            self.append(Kind::Reasoning, text(&thought["text"]), draft);
        }
        for piece in typed_parts.iter().map(|part| &part["text"]).chain([&delta["content"], &delta["refusal"]]) {
            for (kind, piece) in self.think_tags.push(text(piece)) {
                self.append(kind, &piece, draft);
            }
        }
        for call in items(&delta["tool_calls"]) {
            self.read_call(call, draft);
            draft.check_size()?;
        }
        read_usage(&chunk["usage"], &mut draft.usage);
        draft.note_reasoning_tokens(&chunk["usage"]["completion_tokens_details"]);
        for holder in [choice, delta, &delta["provider_specific_fields"]] {
            draft.explain_refusal(&holder["stop_details"]);
        }
        draft.stop = match text(&choice["finish_reason"]).to_lowercase().as_str() {
            "" => draft.stop,
            "error" if choice["error"].is_object() => return Err(Failure::from_event(choice)),
            reason @ ("error" | "abort" | "insufficient_system_resource" | "malformed_function_call") => {
                return Err(Failure::from_event(&format!("the reply ended with \"{reason}\"").into()));
            }
            reason if overflow::is_finish_reason(reason) => return Err(Failure::window_is_full(reason)),
            "length" | "max_tokens" => Some(Stop::Length),
            reason if self.refused || is_policy_label(reason) => Some(Stop::Filtered),
            _ => draft.stop.or(Some(Stop::Done)),
        };
        Ok(Flow::More)
    }

    fn end(&mut self, draft: &mut Draft<'_>) {
        if let Some((kind, piece)) = self.think_tags.finish() {
            self.append(kind, &piece, draft);
        }
        if let (Some(position), None) = (self.text, self.reasoning)
            && let Some((thought, answer)) = think_tags::split_at_lone_end(&draft.blocks[position].text)
        {
            (draft.blocks[position].kind, draft.blocks[position].text) = (Kind::Reasoning, thought);
            let position = draft.open(Kind::Text);
            draft.blocks[position].text = answer;
        }
    }
}

impl Reader {
    fn append(&mut self, kind: Kind, piece: &str, draft: &mut Draft<'_>) {
        if !piece.is_empty() {
            let block = if kind == Kind::Text { &mut self.text } else { &mut self.reasoning };
            let position = *block.get_or_insert_with(|| draft.open(kind));
            draft.append(position, piece);
        }
    }

    fn read_reasoning(&mut self, delta: &Value, draft: &mut Draft<'_>) {
        let field = REASONING_FIELDS.into_iter().find(|field| !text(&delta[field]).is_empty());
        let details = items(&delta["reasoning_details"]);
        let blocks = items(&delta["thinking_blocks"]);
        if field.is_none() && details.is_empty() && blocks.is_empty() {
            return;
        }
        let position = *self.reasoning.get_or_insert_with(|| draft.open(Kind::Reasoning));
        if let Some(field) = field {
            draft.append(position, text(&delta[field]));
            draft.blocks[position].sealed.entry("field").or_insert_with(|| field.into());
        }
        for piece in blocks {
            draft.charge(&piece["signature"]);
            draft.charge(&piece["data"]);
            let added = thinking_blocks::add(&mut draft.blocks[position].sealed, piece);
            if field.is_none() {
                draft.append(position, added);
            }
        }
        for detail in details.iter().filter(|detail| detail.is_object()) {
            let kept = draft.blocks[position].sealed.entry("details").or_insert_with(|| json!([]));
            if let Some(added) = kept.as_array_mut().map(|kept| merge_detail(kept, detail)) {
                draft.charge(added);
            }
        }
    }

    fn read_call(&mut self, delta: &Value, draft: &mut Draft<'_>) {
        let (index, id, name) = (delta["index"].as_u64(), text(&delta["id"]), text(&delta["function"]["name"]));
        let arguments = match &delta["function"]["arguments"] {
            object @ Value::Object(_) => Cow::Owned(object.to_string()),
            other => Cow::Borrowed(text(other)),
        };
        let candidates =
            || self.calls.iter().rev().filter(|call| index.is_none() || call.0 == index).map(|call| call.1);
        let same_id = candidates().find(|position| !id.is_empty() && draft.blocks[*position].call_id == id);
        let continued = same_id.or_else(|| candidates().next()).filter(|position| {
            // Some servers give every call the same index, or none. Others repeat the name or make up a new id for
            // each piece. So a call is new if it has a name, and the last one is complete or has another id.
            let last = &draft.blocks[*position];
            let has_other_id = same_id.is_none() && !id.is_empty() && !last.call_id.is_empty();
            let starts_again = || (same_id.is_none() || !arguments.trim().is_empty()) && is_object(&last.text);
            name.is_empty() || last.name.is_empty() || !(has_other_id || starts_again())
        });
        // A closing piece that repeats the whole call adds nothing.
        if same_id.is_some_and(|position| continued.is_none() && draft.blocks[position].text == arguments) {
            return;
        }
        let position = continued.unwrap_or_else(|| {
            self.calls.push((index, draft.blocks.len()));
            draft.open(Kind::Call)
        });
        draft.identify(position, id, name);
        draft.append(position, &arguments);
        draft.seal(position, "extra_content", &delta["extra_content"]);
    }
}

/// OpenRouter streams a reasoning block in pieces, and its signature holds only for the whole. Returns what was added.
fn merge_detail<'a>(kept: &mut Vec<Value>, piece: &'a Value) -> &'a Value {
    let key = match text(&piece["type"]) {
        "reasoning.text" => "text",
        "reasoning.summary" => "summary",
        _ => "",
    };
    let continues = |last: &&mut Value| {
        let is_closed = !text(&last["signature"]).is_empty() && !text(&piece[key]).is_empty();
        !key.is_empty() && !is_closed && last["type"] == piece["type"] && last["index"] == piece["index"]
    };
    let (Some(Value::Object(last)), Some(fields)) = (kept.last_mut().filter(continues), piece.as_object()) else {
        kept.push(piece.clone());
        return piece;
    };
    let mut added = &piece[key];
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null() && **value != "") {
        match last.get_mut(name) {
            Some(Value::String(so_far)) if name == key => so_far.push_str(text(value)),
            Some(known) if known == value => {}
            _ => {
                last.insert(name.clone(), value.clone());
                added = piece;
            }
        }
    }
    added
}

fn read_usage(report: &Value, usage: &mut TokenUsage) {
    let Some(input) = count(&report["prompt_tokens"]).filter(|input| *input > 0) else { return };
    let details = &report["prompt_tokens_details"];
    // Gemini counts reasoning in the total alone.
    let beyond_input = count(&report["total_tokens"]).unwrap_or(0).saturating_sub(input);
    // Servers and gateways each have their own names for these.
    let read = [
        &details["cached_tokens"],
        &report["prompt_cache_hit_tokens"],
        &report["cache_read_input_tokens"],
        &report["cached_tokens"],
    ];
    let written =
        [&details["cache_write_tokens"], &details["cache_creation_tokens"], &report["cache_creation_input_tokens"]];
    *usage = TokenUsage {
        input,
        cache_read: read.into_iter().filter_map(count).max().unwrap_or(0),
        cache_write: written.into_iter().filter_map(count).max().unwrap_or(0),
        output: count(&report["completion_tokens"]).unwrap_or(0).max(beyond_input),
    };
}
