//! OpenAI's Responses API, with nothing stored.

use serde_json::{Value, json};

use super::api::{Answer, Events, halves, named_event, pieces};
use super::reply::Ending;
use super::seen::{check_arguments, check_identifier, items, only_keys, require, string};
use super::{Seen, SeenMessage};

/// Ends the id of an item that was written after reasoning.
const REASONED: &str = "_reasoned";

pub(super) fn read(body: &Value, seen: &mut Seen) -> Result<(), String> {
    only_keys(
        body,
        "model instructions input stream store include reasoning max_output_tokens tools prompt_cache_key",
    )?;
    require(body["store"] == false, "store: this server keeps nothing")?;
    require(body["max_output_tokens"].as_u64().is_none_or(|tokens| tokens >= 16), "max_output_tokens: below 16")?;
    require(body["prompt_cache_key"].as_str().is_none_or(|key| key.len() <= 64), "prompt_cache_key: too long")?;
    let is_claude = string(body, "model")?.contains("claude");
    for tool in items(&body["tools"]) {
        let extra = if is_claude { "eager_input_streaming" } else { "" };
        only_keys(tool, &format!("type name description parameters strict {extra}"))?;
        check_identifier(string(tool, "name")?, 64)?;
        require(tool["strict"] == false, "Invalid schema for function: strict mode needs every property required")?;
    }
    seen.system = body["instructions"].as_str().unwrap_or_default().into();
    let input = items(&body["input"]);
    require(!input.is_empty(), "input: must not be empty")?;
    for (index, item) in input.iter().enumerate() {
        if item["role"] == "user" {
            seen.messages.push(SeenMessage::new("user", &super::parts::read(&item["content"], super::Api::Responses)?));
        } else if item["type"] == "function_call_output" {
            seen.messages.push(SeenMessage::result(
                string(item, "call_id")?,
                &super::parts::read(&item["output"], super::Api::Responses)?,
            ));
        } else {
            if item["type"] == "reasoning" || seen.messages.last().is_none_or(|last| last.role != "assistant") {
                seen.messages.push(SeenMessage::new("assistant", ""));
            }
            let last = seen.messages.len() - 1;
            read_output(item, input.get(index + 1), &mut seen.messages[last])?;
        }
        if item.get("cache_control").is_some() {
            require(is_claude, "Unknown parameter: 'cache_control'")?;
            seen.messages.last_mut().into_iter().for_each(|last| last.breakpoint = true);
        }
    }
    Ok(())
}

fn read_output(item: &Value, next: Option<&Value>, message: &mut SeenMessage) -> Result<(), String> {
    let id = item["id"].as_str().unwrap_or_default();
    let parted = id.ends_with(REASONED) && message.signature.is_none();
    require(!parted, format!("Item '{id}' was provided without its required 'reasoning' item"))?;
    match string(item, "type")? {
        "reasoning" => {
            let followed = next.is_some_and(|next| next["type"] == "function_call" || next["role"] == "assistant");
            require(followed, format!("Item '{id}' was provided without its required following item"))?;
            require(item["summary"].is_array(), "Missing required parameter: 'summary'")?;
            let ciphertext = item["encrypted_content"].as_str();
            message.signature = Some(ciphertext.ok_or("Items are not persisted when `store` is set to false")?.into());
            message.reasoning = items(&item["summary"]).iter().filter_map(|part| part["text"].as_str()).collect();
        }
        "message" if item["role"] == "assistant" => {
            // OpenAI takes a bare string too, but llama.cpp does not.
            require(item["content"].is_array(), "an assistant message needs output_text parts")?;
            message.text.push_str(&content(item, "output_text")?);
        }
        "function_call" => {
            check_identifier(string(item, "call_id")?, 64)?;
            check_identifier(string(item, "name")?, 64)?;
            check_arguments(string(item, "arguments")?)?;
            message.add_call(string(item, "call_id")?, string(item, "name")?, string(item, "arguments")?);
        }
        other => return Err(format!("input: unexpected item {other}")),
    }
    Ok(())
}

fn content(item: &Value, kind: &str) -> Result<String, String> {
    if let Some(text) = item["content"].as_str() {
        return Ok(text.into());
    }
    let parts = items(&item["content"]);
    require(parts.iter().all(|part| part["type"] == kind), format!("content: expected {kind} parts"))?;
    parts.iter().map(|part| string(part, "text")).collect()
}

pub(super) fn events(answer: &Answer) -> Events {
    let (number, suffix) = (answer.number, if answer.reasoning.is_some() { REASONED } else { "" });
    // Each finished item, with the name of its delta events and their text.
    let mut output: Vec<(Value, &str, Vec<String>)> = Vec::new();
    if let Some(reasoning) = &answer.reasoning {
        let summary = json!([{"type": "summary_text", "text": reasoning}]);
        let id = format!("rs_{number}");
        let item = json!({"type": "reasoning", "id": id, "summary": summary, "encrypted_content": answer.signature});
        output.push((item, "reasoning_summary_text", pieces(reasoning)));
    }
    if !answer.text.is_empty() {
        let item = json!({
            "type": "message",
            "id": format!("msg_{number}{suffix}"),
            "role": "assistant",
            "phase": if answer.calls.is_empty() { "final_answer" } else { "commentary" },
            "content": [{"type": "output_text", "text": answer.text, "annotations": []}],
        });
        output.push((item, "output_text", pieces(&answer.text)));
    }
    for call in &answer.calls {
        let item = json!({
            "type": "function_call",
            "id": format!("fc_{}{suffix}", call.id),
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        });
        output.push((item, "function_call_arguments", halves(&call.arguments).map(String::from).into()));
    }
    let mut content = vec![json!({"type": "response.created", "response": {"status": "in_progress"}})];
    for (index, (item, kind, deltas)) in output.iter().enumerate() {
        let mut added = item.clone();
        for (key, unfinished) in [
            ("summary", json!([])),
            ("content", json!([])),
            ("arguments", json!("")),
            ("encrypted_content", json!("0")),
        ] {
            if let Some(field) = added.get_mut(key) {
                *field = unfinished;
            }
        }
        content.push(json!({"type": "response.output_item.added", "output_index": index, "item": added}));
        content.extend(deltas.iter().map(|delta| {
            json!({"type": format!("response.{kind}.delta"), "output_index": index, "item_id": item["id"], "delta": delta})
        }));
        content.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    let (status, details) = match answer.ending {
        Ending::CutOff => ("incomplete", json!({"reason": "max_output_tokens"})),
        Ending::Filtered => ("incomplete", json!({"reason": "content_filter"})),
        _ => ("completed", Value::Null),
    };
    let usage = answer.usage.as_ref().map(|usage| {
        let details = json!({"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write});
        json!({"input_tokens": usage.input, "input_tokens_details": details, "output_tokens": usage.output})
    });
    let output: Vec<_> = output.into_iter().map(|(item, ..)| item).collect();
    let response = json!({"status": status, "incomplete_details": details, "output": output, "usage": usage});
    Events {
        content: content.into_iter().map(named_event).collect(),
        end: vec![named_event(json!({"type": format!("response.{status}"), "response": response}))],
    }
}
