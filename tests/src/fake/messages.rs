//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::api::{Answer, Events, halves, named_event, pieces};
use super::reply::Ending;
use super::seen::{check_identifier, items, only_keys, require, string};
use super::{Seen, SeenMessage};

pub(super) fn read(body: &Value, seen: &mut Seen) -> Result<(), String> {
    only_keys(body, "model max_tokens stream system tools messages thinking output_config cache_control")?;
    require(seen.headers.contains_key("anthropic-version"), "anthropic-version: header is required")?;
    let two_keys = seen.headers.contains_key("x-api-key") && seen.headers.contains_key("authorization");
    require(!two_keys, "send x-api-key or authorization, not both")?;
    let max_tokens = body["max_tokens"].as_u64().filter(|tokens| *tokens > 0).ok_or("max_tokens: Field required")?;
    if body["thinking"]["type"] == "enabled" {
        let budget = body["thinking"]["budget_tokens"].as_u64().unwrap_or(0);
        require((1024..max_tokens).contains(&budget), "budget_tokens must be at least 1024 and below max_tokens")?;
    }
    let always_thinks = ["opus-5-6", "sonnet-5-6", "fable"].iter().any(|name| body["model"].to_string().contains(name));
    require(
        !always_thinks || body["thinking"]["type"] != "disabled",
        "\"thinking.type.disabled\" is not supported for this model. Use \"thinking.type.adaptive\".",
    )?;
    for tool in items(&body["tools"]) {
        only_keys(tool, "type name description input_schema cache_control eager_input_streaming")?;
        check_identifier(string(tool, "name")?, 64)?;
        require(tool["input_schema"]["type"] == "object", "input_schema.type: Input should be 'object'")?;
    }
    seen.system = blocks(&body["system"]).iter().map(text).collect::<Result<_, _>>()?;
    let messages = items(&body["messages"]);
    let is_user = |message: Option<&Value>| message.is_some_and(|message| message["role"] == "user");
    require(is_user(messages.first()), "messages: the first message must use the user role")?;
    require(is_user(messages.last()), "This model does not support assistant message prefill")?;
    let is_marked = |block: &&Value| block.get("cache_control").is_some();
    let mut breakpoints =
        items(&body["tools"]).iter().chain(items(&body["system"])).chain([body]).filter(is_marked).count();
    for message in messages {
        only_keys(message, "role content")?;
        let blocks = blocks(&message["content"]);
        require(!blocks.is_empty(), "all messages must have non-empty content")?;
        breakpoints += blocks.iter().filter(is_marked).count();
        match string(message, "role")? {
            "user" => seen.messages.extend(blocks.iter().map(read_user).collect::<Result<Vec<_>, _>>()?),
            "assistant" => seen.messages.push(read_assistant(&blocks)?),
            role => return Err(format!("Unexpected role {role:?}")),
        }
    }
    require(breakpoints <= 4, "A maximum of 4 blocks with cache_control may be provided")?;
    if let Some(last) = seen.messages.last_mut() {
        last.breakpoint |= is_marked(&body);
    }
    if body["thinking"]["type"] == "enabled" {
        check_open_turn_thinks(&seen.messages)?;
    }
    Ok(())
}

/// With a thinking budget, a turn that goes on after tool results must have begun with thinking.
fn check_open_turn_thinks(messages: &[SeenMessage]) -> Result<(), String> {
    let start = messages.iter().rposition(|message| message.role == "user").map_or(0, |index| index + 1);
    let thinks = messages.get(start).is_none_or(|message| message.signature.is_some());
    require(thinks, "When `thinking` is enabled, a final `assistant` message must start with a thinking block")
}

fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        other => items(other).to_vec(),
    }
}

fn text(block: &Value) -> Result<&str, String> {
    only_keys(block, "type text cache_control")?;
    let text = string(block, "text")?;
    require(!text.trim().is_empty(), "text content blocks must be non-empty")?;
    Ok(text)
}

fn read_user(block: &Value) -> Result<SeenMessage, String> {
    let message = match string(block, "type")? {
        "text" => SeenMessage::new("user", text(block)?),
        "image" => SeenMessage::new("user", &super::parts::read_one(block, super::Api::Messages)?),
        "tool_result" => {
            only_keys(block, "type tool_use_id content is_error cache_control")?;
            let marks_inside = items(&block["content"]).iter().any(|inner| inner.get("cache_control").is_some());
            require(!marks_inside, "cache_control may not be specified within `tool_result.content`")?;
            let content = &block
                .get("content")
                .map_or(Ok(String::new()), |content| super::parts::read(content, super::Api::Messages))?;
            require(block["is_error"] != true || !content.is_empty(), "content cannot be empty if `is_error` is true")?;
            SeenMessage::result(string(block, "tool_use_id")?, content)
        }
        other => return Err(format!("a user message cannot hold a {other} block")),
    };
    Ok(SeenMessage { breakpoint: block.get("cache_control").is_some(), ..message })
}

fn read_assistant(blocks: &[Value]) -> Result<SeenMessage, String> {
    let mut message = SeenMessage::new("assistant", "");
    for block in blocks {
        message.breakpoint |= block.get("cache_control").is_some();
        match string(block, "type")? {
            "text" => message.text.push_str(text(block)?),
            "thinking" => {
                only_keys(block, "type thinking signature")?;
                message.reasoning = string(block, "thinking")?.into();
                message.signature = Some(string(block, "signature")?.into());
            }
            "tool_use" => {
                only_keys(block, "type id name input cache_control")?;
                check_identifier(string(block, "id")?, 64)?;
                check_identifier(string(block, "name")?, 200)?;
                require(block["input"].is_object(), "tool_use.input: Input should be a valid dictionary")?;
                message.add_call(string(block, "id")?, string(block, "name")?, &block["input"].to_string());
            }
            other => return Err(format!("an assistant message cannot hold a {other} block")),
        }
    }
    let ends_in_thought = blocks.last().is_some_and(|block| block["type"] == "thinking");
    require(!ends_in_thought, "The final block in an assistant message cannot be `thinking`")?;
    Ok(message)
}

pub(super) fn events(answer: &Answer) -> Events {
    let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
    if let Some(reasoning) = &answer.reasoning {
        let thoughts = pieces(reasoning).into_iter().map(|text| json!({"type": "thinking_delta", "thinking": text}));
        let signature = json!({"type": "signature_delta", "signature": answer.signature});
        blocks.push((
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            thoughts.chain([signature]).collect(),
        ));
    }
    if !answer.text.is_empty() {
        let deltas = pieces(&answer.text).into_iter().map(|text| json!({"type": "text_delta", "text": text}));
        blocks.push((json!({"type": "text", "text": ""}), deltas.collect()));
    }
    for call in &answer.calls {
        let deltas = halves(&call.arguments).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        blocks.push((json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}), deltas.into()));
    }
    let mut start = json!({"type": "message_start", "message": {
        "id": format!("msg_{}", answer.number),
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [],
    }});
    let stop_reason = match answer.ending {
        Ending::CutOff => "max_tokens",
        Ending::Filtered => "refusal",
        _ if answer.calls.is_empty() => "end_turn",
        _ => "tool_use",
    };
    let delta = json!({"stop_reason": stop_reason, "stop_details": answer.stop_details});
    let mut finish = json!({"type": "message_delta", "delta": delta});
    if let Some(usage) = &answer.usage {
        let uncached = usage.input - usage.cache_read - usage.cache_write;
        let mut counts = json!({
            "input_tokens": uncached,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": 1,
        });
        start["message"]["usage"] = counts.clone();
        counts["output_tokens"] = usage.output.into();
        finish["usage"] = counts;
    }
    let mut content = vec![start, json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        content.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        content
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        content.push(json!({"type": "content_block_stop", "index": index}));
    }
    Events {
        content: content.into_iter().map(named_event).collect(),
        end: [finish, json!({"type": "message_stop"})].map(named_event).into(),
    }
}
