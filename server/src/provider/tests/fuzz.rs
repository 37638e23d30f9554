//! Whatever bytes arrive, the readers do not panic, and what they accept can be sent back to every API.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Map, Value, json};

use super::bodies::{assistant, body, request, target, user};
use super::{Anthropic, OpenAi, OpenAiCompatible, RECORDINGS, fixture, read_chunks, sse};
use crate::chat::Part;
use crate::config::ProviderKind;

const APIS: [ProviderKind; 3] = [Anthropic, OpenAi, OpenAiCompatible];

fn check(api: ProviderKind, stream: &[u8]) {
    let Ok(reply) = read_chunks(api, [stream]).0 else { return };
    for call in reply.parts.iter().filter_map(Part::as_call) {
        for (word, longest) in [(&call.id, 40), (&call.name, 64)] {
            assert!((1..=longest).contains(&word.len()), "{word:?}");
            assert!(word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)), "{word:?}");
        }
        serde_json::from_str::<Map<String, Value>>(&call.arguments).unwrap();
    }
    assert!(reply.usage.is_none_or(|usage| usage.cache_read + usage.cache_write <= usage.input));
    let request = request(vec![user("Go"), assistant(reply.parts), user("On")]);
    for api in APIS {
        assert_eq!(body(api, &request, &target("model"))["model"], "model");
    }
}

/// Values of the right type and of wrong ones, for any field.
fn leaf() -> impl Strategy<Value = Value> {
    let words = ["", " ", "a", "b", "{", "}", "{}", "[]", "é.🙂", "stop", "length", "refusal", "reasoning.text"];
    prop_oneof![
        6 => select(words.to_vec()).prop_map(Value::from),
        3 => (0..3u64).prop_map(Value::from),
        1 => select(vec![Value::Null, json!(-1), json!(u64::MAX), json!({"a": 1}), json!([null]), json!("x".repeat(99))]),
    ]
}

/// The events of all three APIs, in any order and with anything in their fields.
fn event() -> impl Strategy<Value = Value> {
    let kinds =
        select(vec!["text", "thinking", "redacted_thinking", "tool_use", "message", "reasoning", "function_call"]);
    let deltas = select(vec!["text_delta", "thinking_delta", "signature_delta", "input_json_delta"]);
    let types = select(vec![
        "message_start",
        "content_block_start",
        "content_block_delta",
        "response.output_item.added",
        "response.output_item.done",
        "response.output_text.delta",
        "response.reasoning_summary_part.added",
        "response.function_call_arguments.delta",
    ]);
    (types, kinds, deltas, prop::array::uniform6(leaf())).prop_map(|(name, kind, delta, [index, id, a, b, c, d])| {
        let item = json!({
            "type": kind, "id": id, "call_id": a, "name": b, "arguments": c, "input": d, "text": a, "data": b,
            "encrypted_content": d, "summary": [{"text": a}], "content": [{"text": b}],
        });
        let chat = json!({
            "content": a, "reasoning": d, "reasoning_details": [{"type": b, "index": index, "text": c, "signature": d}],
            "tool_calls": [{"index": index, "id": id, "function": {"name": b, "arguments": c}, "extra_content": d}],
        });
        let typed = json!({"type": delta, "text": a, "thinking": b, "partial_json": c, "signature": d});
        json!({
            "type": name, "index": index, "output_index": index, "item_id": id, "item": item, "content_block": item,
            "delta": if name.starts_with("response") { c.clone() } else { typed },
            "message": {"usage": {"input_tokens": a, "cache_read_input_tokens": b}},
            "choices": [{"delta": chat}], "usage": {"prompt_tokens": a, "prompt_cache_hit_tokens": b},
        })
    })
}

proptest! {
    #[test]
    fn any_split_of_the_bytes_gives_the_same_reply(
        (api, name) in select(RECORDINGS.to_vec()),
        sizes in prop::collection::vec(1..200usize, 1..8),
    ) {
        let stream = fixture(name).replace("main", "mäin🙂").replace("Paris", "Pärís🙂").replace('\n', "\r\n");
        let (mut rest, mut sizes) = (stream.as_bytes(), sizes.into_iter().cycle());
        let chunks = std::iter::from_fn(|| rest.split_off(..sizes.next()?.min(rest.len())).filter(|c| !c.is_empty()));
        let whole = read_chunks(api, [stream.as_bytes()]);
        prop_assert!(whole.0.is_ok());
        prop_assert_eq!(read_chunks(api, chunks), whole);
    }

    #[test]
    fn damaged_recordings_are_refused_or_safe(
        (api, name) in select(RECORDINGS.to_vec()),
        damage in prop::collection::vec((any::<Index>(), 0..400usize, prop::collection::vec(any::<u8>(), 0..3)), 1..4),
    ) {
        let mut stream = fixture(name).into_bytes();
        for (place, length, replacement) in damage {
            let start = place.index(stream.len());
            stream.splice(start..(start + length).min(stream.len()), replacement);
        }
        check(api, &stream);
    }

    #[test]
    fn events_in_any_order_are_refused_or_safe(mut events in prop::collection::vec(event(), 0..12), reason in leaf()) {
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "choices": [{"finish_reason": reason}]}));
        events.push(json!({"type": "response.completed", "response": {"output": [events[0]["item"]]}}));
        for api in APIS {
            check(api, sse(&events).as_bytes());
        }
    }
}
