//! Chat Completions. The model's name picks a vendor's dialect.

use serde_json::{Value, json};

use super::api::{Answer, Events, halves, pieces};
use super::reply::Ending;
use super::seen::{check_arguments, check_identifier, items, only_keys, require, string};
use super::{Seen, SeenMessage};

const UNSIGNED_CALL: &str = "skip_thought_signature_validator";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Plain,
    /// Wants `reasoning_content` on every assistant message, and counts the output limit against the window.
    DeepSeek,
    /// Signs its calls, gives them no index, and says `stop` after them.
    Gemini,
    /// Signs its reasoning in `reasoning_details`, and sends comments.
    OpenRouter,
    /// Claude behind LiteLLM: signs its reasoning in `thinking_blocks`.
    Gateway,
    /// Its template wants the roles to alternate, and call ids of nine characters.
    Strict,
}

impl Dialect {
    pub fn of(model: &str) -> Self {
        match model {
            _ if model.contains("devstral") || model == "strict" => Self::Strict,
            _ if model == "in-disguise" || model.contains("DeepSeek") => Self::DeepSeek,
            _ if model.contains("claude") && !model.starts_with("anthropic/") => Self::Gateway,
            _ if model.contains('/') => Self::OpenRouter,
            _ if model.starts_with("deepseek") => Self::DeepSeek,
            _ if model.starts_with("gemini") => Self::Gemini,
            _ => Self::Plain,
        }
    }

    pub fn signs(self) -> bool {
        matches!(self, Self::Gemini | Self::OpenRouter | Self::Gateway)
    }
}

pub(super) fn read(body: &Value, seen: &mut Seen) -> Result<(), String> {
    let dialect = Dialect::of(string(body, "model")?);
    let extra = match dialect {
        Dialect::OpenRouter => "plugins reasoning",
        Dialect::Gateway => "thinking",
        _ => "max_completion_tokens",
    };
    let is_claude = string(body, "model")?.contains("claude");
    only_keys(
        body,
        &format!("model messages tools stream stream_options max_tokens reasoning_effort temperature {extra}"),
    )?;
    require(body["max_tokens"].as_u64() != Some(0), "max_tokens must be at least 1")?;
    require(body["tools"] != json!([]), "tools: [] is too short")?;
    for tool in items(&body["tools"]) {
        only_keys(tool, if is_claude { "type function eager_input_streaming" } else { "type function" })?;
        check_identifier(string(&tool["function"], "name")?, 64)?;
        require(tool["type"] == "function" && tool["function"]["parameters"].is_object(), "tools: not a function")?;
    }
    let messages = items(&body["messages"]);
    if dialect == Dialect::Strict {
        check_strict_template(messages)?;
    }
    let last_user = messages.iter().rposition(|message| message["role"] == "user");
    let last_user = last_user.ok_or("No user query found in messages")?;
    for (index, message) in messages.iter().enumerate() {
        match string(message, "role")? {
            "system" if index == 0 => seen.system = content(message)?,
            "user" => seen.messages.push(SeenMessage::new("user", &content(message)?)),
            "tool" => {
                require(is_claude || message["content"].is_string(), "content: a string is required")?;
                seen.messages.push(SeenMessage::result(string(message, "tool_call_id")?, &content(message)?));
            }
            "assistant" => {
                if dialect == Dialect::DeepSeek && seen.has_tools {
                    let passed_back = message["reasoning_content"].is_string();
                    require(passed_back, "The `reasoning_content` in the thinking mode must be passed back")?;
                }
                if let (Dialect::Gemini, Some(call)) = (dialect, items(&message["tool_calls"]).first()) {
                    let signed = index < last_user || thought_signature(call).is_some();
                    require(signed, "Function call is missing a thought_signature")?;
                }
                seen.messages.push(read_assistant(message, dialect)?);
            }
            role => return Err(format!("messages.{index}: the role {role} is not allowed here")),
        }
        if items(&message["content"]).iter().chain([message]).any(|part| part.get("cache_control").is_some()) {
            require(is_claude, "cache_control: Extra inputs are not permitted")?;
            seen.messages.last_mut().into_iter().for_each(|last| last.breakpoint = true);
        }
    }
    Ok(())
}

fn content(message: &Value) -> Result<String, String> {
    super::parts::read(&message["content"], super::Api::Chat)
}

fn check_strict_template(messages: &[Value]) -> Result<(), String> {
    let counts = |message: &&Value| {
        message["role"] == "user" || (message["role"] == "assistant" && message["tool_calls"].is_null())
    };
    let alternate = messages
        .iter()
        .filter(counts)
        .enumerate()
        .all(|(index, message)| (message["role"] == "user") == (index % 2 == 0));
    require(alternate, "After the optional system message, conversation roles must alternate")?;
    let mut ids = messages.iter().filter_map(|message| message["tool_call_id"].as_str());
    let is_short = |id: &str| id.len() == 9 && id.chars().all(|char| char.is_ascii_alphanumeric());
    require(ids.all(is_short), "Tool call IDs should be alphanumeric strings with length 9!")
}

fn read_assistant(message: &Value, dialect: Dialect) -> Result<SeenMessage, String> {
    let extra = match dialect {
        Dialect::OpenRouter => "reasoning reasoning_details",
        Dialect::Gateway => "thinking_blocks",
        _ => "reasoning_content",
    };
    only_keys(message, &format!("role content tool_calls {extra}"))?;
    require(message["tool_calls"] != json!([]), "tool_calls: [] is too short")?;
    let mut seen = SeenMessage::new("assistant", message["content"].as_str().unwrap_or_default());
    for call in items(&message["tool_calls"]) {
        only_keys(
            call,
            if dialect == Dialect::Gemini { "id type function extra_content" } else { "id type function" },
        )?;
        let (id, arguments) = (string(call, "id")?, string(&call["function"], "arguments")?);
        check_identifier(id, 40)?;
        check_identifier(string(&call["function"], "name")?, 64)?;
        check_arguments(arguments)?;
        seen.add_call(id, string(&call["function"], "name")?, arguments);
        if let Some(signature) = thought_signature(call).filter(|signature| *signature != UNSIGNED_CALL) {
            seen.signature = Some(signature.into());
        }
    }
    require(!seen.text.is_empty(), "an assistant message needs content or tool_calls")?;
    seen.reasoning = message["reasoning_content"].as_str().unwrap_or_default().into();
    if let [detail, rest @ ..] = items(&message["reasoning_details"]) {
        require(rest.is_empty(), "reasoning_details: the pieces of one block must be joined")?;
        seen.reasoning = string(detail, "text")?.into();
        seen.signature = Some(string(detail, "signature")?.into());
    }
    for block in items(&message["thinking_blocks"]) {
        only_keys(block, "type thinking signature")?;
        seen.reasoning = string(block, "thinking")?.into();
        seen.signature = Some(string(block, "signature")?.into());
    }
    Ok(seen)
}

fn thought_signature(call: &Value) -> Option<&str> {
    call["extra_content"]["google"]["thought_signature"].as_str()
}

pub(super) fn events(seen: &Seen, answer: &Answer) -> Events {
    let dialect = Dialect::of(seen.model());
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    match (&answer.reasoning, dialect) {
        (None, _) | (_, Dialect::Gemini) => {}
        (Some(reasoning), Dialect::OpenRouter) => {
            deltas.extend(pieces(reasoning).iter().map(|text| {
                json!({"reasoning": text, "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text}]})
            }));
            let signature = json!({"type": "reasoning.text", "index": 0, "signature": answer.signature});
            deltas.push(json!({"reasoning_details": [signature]}));
        }
        (Some(reasoning), Dialect::Gateway) => {
            deltas.extend(pieces(reasoning).iter().map(
                |text| json!({"reasoning_content": text, "thinking_blocks": [{"type": "thinking", "thinking": text}]}),
            ));
            let signature = json!({"type": "thinking", "thinking": "", "signature": answer.signature});
            deltas.push(json!({"reasoning_content": "", "thinking_blocks": [signature]}));
        }
        (Some(reasoning), _) => deltas.extend(pieces(reasoning).iter().map(|text| json!({"reasoning_content": text}))),
    }
    deltas.extend(pieces(&answer.text).iter().map(|text| json!({"content": text})));
    for (index, call) in answer.calls.iter().enumerate() {
        if dialect == Dialect::Gemini {
            let function = json!({"name": call.name, "arguments": call.arguments});
            let mut whole = json!({"id": call.id, "type": "function", "function": function});
            if index == 0 {
                whole["extra_content"] = json!({"google": {"thought_signature": answer.signature}});
            }
            deltas.push(json!({"tool_calls": [whole]}));
            continue;
        }
        let [first, second] = halves(&call.arguments);
        let function = json!({"name": call.name, "arguments": first});
        deltas.push(json!({"tool_calls": [{"index": index, "id": call.id, "type": "function", "function": function}]}));
        deltas.push(json!({"tool_calls": [{"index": index, "function": {"arguments": second}}]}));
    }
    let finish = match answer.ending {
        Ending::CutOff => "length",
        Ending::Filtered => "content_filter",
        _ if answer.calls.is_empty() || dialect == Dialect::Gemini => "stop",
        _ => "tool_calls",
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
        format!("data: {}\n\n", json!({"object": "chat.completion.chunk", "choices": [choice]}))
    };
    let mut content: Vec<_> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
    if dialect == Dialect::OpenRouter {
        content.insert(0, ": OPENROUTER PROCESSING\n\n".into());
    }
    let mut end = vec![chunk(json!({}), Some(finish))];
    if let Some(usage) = answer.usage.as_ref().filter(|_| seen.body["stream_options"]["include_usage"] == true) {
        let mut counts = json!({"prompt_tokens": usage.input, "completion_tokens": usage.output});
        match dialect {
            Dialect::DeepSeek => counts["prompt_cache_hit_tokens"] = usage.cache_read.into(),
            _ => {
                counts["prompt_tokens_details"] =
                    json!({"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write});
            }
        }
        end.push(format!("data: {}\n\n", json!({"choices": [], "usage": counts})));
    }
    end.push("data: [DONE]\n\n".into());
    Events { content, end }
}
