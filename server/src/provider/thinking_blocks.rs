//! Claude's signed thinking, as LiteLLM and gateways like it carry it through Chat Completions.

use serde_json::{Map, Value, json};

use super::draft::{items, text};

const KEY: &str = "thinking_blocks";

/// Adds a streamed piece to the seal, and returns the text that is new. A block's last piece is its signature.
pub(super) fn add<'a>(sealed: &mut Map<String, Value>, piece: &'a Value) -> &'a str {
    let Value::Array(blocks) = sealed.entry(KEY).or_insert_with(|| json!([])) else { return "" };
    if piece["type"] == "redacted_thinking" {
        blocks.push(json!({"type": "redacted_thinking", "data": piece["data"]}));
        return "";
    }
    if blocks.last().is_none_or(is_signed) {
        blocks.push(json!({"type": "thinking", "thinking": ""}));
    }
    let last = blocks.len() - 1;
    let (block, signature) = (&mut blocks[last], text(&piece["signature"]));
    // Some gateways repeat the whole text beside the signature.
    let is_repeat = !signature.is_empty() && piece["thinking"] == block["thinking"];
    let added = if is_repeat { "" } else { text(&piece["thinking"]) };
    if let Value::String(so_far) = &mut block["thinking"] {
        so_far.push_str(added);
    }
    if !signature.is_empty() {
        block["signature"] = signature.into();
    }
    added
}

/// The blocks that can go back. One that was cut off before its signature cannot.
pub(super) fn signed(sealed: &Value) -> Vec<&Value> {
    items(&sealed[KEY]).iter().filter(|block| is_signed(block)).collect()
}

fn is_signed(block: &Value) -> bool {
    block["signature"].is_string() || block["data"].is_string()
}
