use serde_json::{Value, json};

use super::{Anthropic, OpenAi, OpenAiCompatible, RECORDINGS, fixture, read, read_chunks, sse};
use crate::chat::{Part, Reply, Stop, TokenUsage, text_of};
use crate::provider::ErrorKind;
use crate::provider::draft::{LARGEST_REPLY, MOST_BLOCKS};
use crate::provider::failure::Retry;
use crate::provider::stream::LARGEST_EVENT;

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

fn calls(reply: &Reply) -> Vec<(&str, &str)> {
    reply.parts.iter().filter_map(Part::as_call).map(|call| (&*call.name, &*call.arguments)).collect()
}

fn read_call_pieces(pieces: Value, reason: &str) -> Reply {
    let events = pieces.as_array().unwrap().iter().map(|piece| delta(json!({"tool_calls": [piece]})));
    read(OpenAiCompatible, &sse(&events.chain([finish(reason)]).collect::<Vec<_>>())).unwrap()
}

#[test]
fn reads_llama_cpp_text() {
    let (reply, shown) = read_chunks(OpenAiCompatible, [fixture("chat-text.sse").as_bytes()]);
    assert!(shown.starts_with("The capital of France is Paris."), "{shown}");
    assert_eq!(reply.unwrap().parts, [Part::text(shown)]);
}

#[test]
fn reads_llama_cpp_calls_on_all_three_apis() {
    for (api, name, input, cache_read) in [
        (Anthropic, "messages-tool.sse", 181, 165),
        (OpenAi, "responses-tool.sse", 217, 90),
        (OpenAiCompatible, "chat-tool.sse", 181, 93),
    ] {
        let reply = read(api, &fixture(name)).unwrap();
        assert_eq!(calls(&reply), [("read_file", r#"{"path": "main.rs"}"#)], "{name}");
        assert_eq!(reply.stop, Stop::Done);
        assert_eq!(reply.usage, Some(TokenUsage { input, cache_read, cache_write: 0, output: 33 }), "{name}");
    }
}

#[test]
fn a_call_that_llama_cpp_cut_off_is_invalid_but_can_be_sent_back() {
    let reply = read(OpenAiCompatible, &fixture("chat-tool-cut-off.sse")).unwrap();
    let call = reply.parts[0].as_call().unwrap();
    assert_eq!((&*call.arguments, call.invalid.as_deref()), ("{}", Some(r#"{"path": "main.rs"#)));
    assert_eq!((reply.stop, reply.usage), (Stop::Length, None));
}

#[test]
fn a_completed_response_that_used_its_whole_limit_was_cut_off() {
    let reply = read(OpenAi, &fixture("responses-text-cut-off.sse")).unwrap();
    assert_eq!(text_of(&reply.parts), "I'm glad you asked for a long story. I've got a few stories");
    assert_eq!(reply.stop, Stop::Length);
}

#[test]
fn line_endings_comments_and_unknown_events_change_nothing() {
    for (api, name) in RECORDINGS {
        let stream = fixture(name);
        let noise = "\n\n: keep-alive\n\nevent: novelty\ndata: {\"type\":\"novelty\"}\n\ndata: ping\n\nretry: 5\n\n";
        for variant in [
            stream.replace('\n', "\r\n"),
            stream.replace('\n', "\r"),
            format!("\u{feff}{stream}"),
            stream.replace("\n\n", noise),
            stream.replace("data: ", "data:"),
            stream.trim_end().into(),
        ] {
            assert_eq!(read(api, &variant), read(api, &stream), "{name}");
        }
    }
}

#[test]
fn a_stream_cut_anywhere_is_retried_or_whole() {
    for (api, name) in RECORDINGS {
        let stream = fixture(name);
        let whole = read(api, &stream).unwrap();
        for length in (0..stream.len()).step_by(37) {
            match read(api, &stream[..length]) {
                Ok(reply) => assert_eq!((&reply.parts, reply.stop), (&whole.parts, whole.stop), "{name} at {length}"),
                Err(failure) => assert_eq!(failure.retry, Retry::WithBackoff, "{name} at {length}"),
            }
        }
    }
}

#[test]
fn tells_calls_apart_whatever_their_ids_and_indexes() {
    let (a, b) = (r#"{"path":"a"}"#, r#"{"path":"b"}"#);
    let whole = |arguments| json!({"name": "read", "arguments": arguments});
    let more = |arguments| json!({"arguments": arguments});
    for pieces in [
        json!([{"id": "x", "function": whole(a)}, {"id": "y", "function": whole(b)}]),
        json!([{"function": whole(a)}, {"function": whole(b)}]),
        json!([{"index": 0, "id": "x", "function": whole(a)}, {"index": 0, "id": "y", "function": whole(b)}]),
        json!([{"index": 0, "id": "x", "function": whole(a)}, {"index": 1, "id": "x", "function": whole(b)}]),
        json!([{"index": -1, "id": "", "function": whole(a)}, {"index": "1", "id": "a:b.c", "function": whole(b)}]),
        // Interleaved.
        json!([
            {"index": 3, "id": "x", "function": whole("")}, {"index": 7, "id": "y", "function": whole(&b[..4])},
            {"index": 3, "function": more(a)}, {"index": 7, "function": more(&b[4..])},
        ]),
        // The name and the id on every piece, and a closing piece that repeats the call.
        json!([
            {"index": 0, "id": "x", "function": whole(&a[..4])}, {"index": 0, "id": "x", "function": whole(&a[4..])},
            {"index": 1, "id": "y", "function": whole(b)}, {"index": 1, "id": "y", "function": whole(b)},
        ]),
        // A new id on every piece, and arguments as an object.
        json!([
            {"index": 0, "id": "x", "function": whole(&a[..4])}, {"index": 0, "id": "z", "function": more(&a[4..])},
            {"index": 1, "function": {"name": "read", "arguments": {"path": "b"}}},
        ]),
    ] {
        for reason in ["tool_calls", "stop", "function_call", "eos"] {
            let reply = read_call_pieces(pieces.clone(), reason);
            assert_eq!((calls(&reply), reply.stop), (vec![("read", a), ("read", b)], Stop::Done), "{pieces}");
        }
    }
}

#[test]
fn only_a_json_object_is_valid_as_arguments() {
    for (arguments, reason, valid) in [
        ("", "tool_calls", true),
        ("", "length", false),
        ("{}", "length", true),
        ("{}", "content_filter", false),
        ("[1]", "tool_calls", false),
        ("\"{}\"", "tool_calls", false),
        ("{\"a\":1}}", "tool_calls", false),
        ("{\"a\":\"\\ud800\"}", "tool_calls", false),
    ] {
        let reply = read_call_pieces(json!([{"function": {"name": "read", "arguments": arguments}}]), reason);
        let call = reply.parts[0].as_call().unwrap();
        assert_eq!((&*call.arguments, call.invalid.is_none()), ("{}", valid), "{arguments} with {reason}");
    }
}

#[test]
fn without_a_finish_reason_only_whole_calls_are_believed() {
    let call = |arguments| delta(json!({"tool_calls": [{"function": {"name": "read", "arguments": arguments}}]}));
    let ended = |event| read(OpenAiCompatible, &(sse(&[event]) + "data: [DONE]\n\n"));
    assert_eq!(calls(&ended(call("{}")).unwrap()), [("read", "{}")]);
    assert_eq!(ended(call("{")).unwrap_err().retry, Retry::WithBackoff);
    assert_eq!(ended(delta(json!({"content": "Half a"}))).unwrap_err().retry, Retry::WithBackoff);
}

#[test]
fn errors_after_a_200_keep_their_kind() {
    let overflow = ErrorKind::Overflow { limit: None };
    for (api, event, kind, retry) in [
        (Anthropic, json!({"type": "error", "error": {"type": "overloaded_error"}}), ErrorKind::Other, true),
        (Anthropic, json!({"type": "error", "error": {"type": "rate_limit_error"}}), ErrorKind::RateLimit, true),
        (OpenAi, json!({"type": "error", "code": "context_length_exceeded", "message": "Long"}), overflow, false),
        (OpenAi, json!({"type": "error", "error": {"code": "insufficient_quota"}}), ErrorKind::Quota, false),
        (
            OpenAi,
            json!({"type": "response.failed", "response": {"error": {"code": "invalid_prompt"}}}),
            ErrorKind::Content,
            false,
        ),
        (OpenAiCompatible, json!({"error": {"code": 429, "message": "Slow"}}), ErrorKind::RateLimit, true),
        (OpenAiCompatible, json!({"error": "Trying to keep the first 9000 tokens"}), overflow, false),
        (OpenAiCompatible, finish("error"), ErrorKind::Other, true),
    ] {
        for stream in [sse(std::slice::from_ref(&event)), event.to_string()] {
            let failure = read(api, &stream).unwrap_err();
            assert_eq!((failure.kind, failure.retry == Retry::WithBackoff), (kind, retry), "{stream}");
        }
    }
}

#[test]
fn a_body_that_is_no_stream_is_read_whole_or_refused() {
    let whole = json!({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]});
    assert_eq!(read(OpenAiCompatible, &format!("{whole:#}")).unwrap().parts, [Part::text("Hi")]);
    let failure = read(OpenAiCompatible, "<!doctype html><p>Sign in").unwrap_err();
    assert!(failure.retry == Retry::Never && failure.detail.contains("model.base_url"), "{failure:?}");
}

#[test]
fn refuses_oversized_events_and_replies() {
    let text = delta(json!({"content": "x".repeat(1 << 20)}));
    let calls: Vec<_> = (0..=MOST_BLOCKS).map(|index| json!({"index": index, "function": {"name": "a"}})).collect();
    for (stream, what) in [
        (format!("data: {}", "x".repeat(LARGEST_EVENT)), "a stream event is larger"),
        (sse(&vec![text; (LARGEST_REPLY >> 20) + 1]), "the reply is larger"),
        (sse(&[delta(json!({"tool_calls": calls}))]), "the reply is larger"),
    ] {
        let failure = read(OpenAiCompatible, &stream).unwrap_err();
        assert!(failure.retry == Retry::Never && failure.detail.starts_with(what), "{failure:?}");
    }
}

#[test]
fn counts_cached_tokens_once() {
    let expected = Some(TokenUsage { input: 100, cache_read: 70, cache_write: 20, output: 9 });
    let start = json!({"input_tokens": 1, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20});
    let end = json!({"input_tokens": 10, "cache_read_input_tokens": null, "output_tokens": 9});
    let anthropic = [
        json!({"type": "message_start", "message": {"usage": start}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": end}),
    ];
    assert_eq!(read(Anthropic, &sse(&anthropic)).unwrap().usage, expected);
    let details = json!({"cached_tokens": 70, "cache_write_tokens": 20});
    let usage = json!({"input_tokens": 100, "input_tokens_details": details, "output_tokens": 9});
    let responses = [json!({"type": "response.completed", "response": {"usage": usage}})];
    assert_eq!(read(OpenAi, &sse(&responses)).unwrap().usage, expected);
    let chat = |usage| read(OpenAiCompatible, &sse(&[finish("stop"), json!({"usage": usage})])).unwrap().usage;
    assert_eq!(chat(json!({"prompt_tokens": 100, "prompt_tokens_details": details, "completion_tokens": 9})), expected);
    assert_eq!(chat(json!({"prompt_tokens": 100, "prompt_cache_hit_tokens": 70})).unwrap().cache_read, 70);
    assert_eq!(chat(json!({"prompt_tokens": 0, "completion_tokens": 0})), None);
}

#[test]
fn maps_anthropics_stop_reasons() {
    for (reason, stop) in [
        ("tool_use", Stop::Done),
        ("max_tokens", Stop::Length),
        ("refusal", Stop::Filtered),
        ("schema_enforcement_failed", Stop::Filtered),
        ("pause_turn", Stop::Paused),
    ] {
        let event = json!({"type": "message_delta", "delta": {"stop_reason": reason}});
        assert_eq!(read(Anthropic, &sse(&[event])).unwrap().stop, stop, "{reason}");
    }
}

#[test]
fn joins_the_pieces_of_openrouters_reasoning() {
    let encrypted = json!({"type": "reasoning.encrypted", "index": 0, "data": "abc"});
    let piece = |text| {
        delta(json!({"reasoning": text, "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text}]}))
    };
    let last =
        delta(json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "s"}, encrypted]}));
    let reply = read(OpenAiCompatible, &sse(&[piece("Let "), piece("me"), last, finish("stop")])).unwrap();
    let [Part::Reasoning { text, sealed: Some(sealed) }] = &reply.parts[..] else { panic!("{reply:?}") };
    assert_eq!(&**text, "Let me");
    let joined = json!({"type": "reasoning.text", "index": 0, "text": "Let me", "signature": "s"});
    assert_eq!(sealed["details"], json!([joined, encrypted]));
}

#[test]
fn reads_a_response_that_comes_only_in_its_last_event() {
    let output = json!([
        {"type": "message", "content": [{"type": "output_text", "text": "Reading."}]},
        {"type": "function_call", "call_id": "a", "name": "read", "arguments": "{}"},
    ]);
    let reply = read(OpenAi, &sse(&[json!({"type": "response.completed", "response": {"output": output}})])).unwrap();
    assert_eq!((text_of(&reply.parts).as_str(), calls(&reply)), ("Reading.", vec![("read", "{}")]));
}

#[test]
fn think_tags_at_the_start_are_reasoning_wherever_the_pieces_end() {
    for (text, thought, answer) in [
        ("\n<think>Hm, </b> é.</think>\n\nYes.", "Hm, </b> é.", "Yes."),
        ("[THINK]One.[/THINK]<think>Two.</think> <b>Yes.", "One.Two.", "<b>Yes."),
        ("<think>Cut off</thi", "Cut off</thi", ""),
        ("<thin", "", "<thin"),
        (" Write <think>this</think>\nthere.", "", " Write <think>this</think>\nthere."),
        ("It ends at `</think>\n`.", "", "It ends at `</think>\n`."),
    ] {
        for size in 1..=text.len() {
            let (reply, shown) = super::read_chunks(OpenAiCompatible, [in_pieces(text, size).as_bytes()]);
            let parts = reply.unwrap().parts;
            assert_eq!(
                (&*crate::chat::reasoning_of(&parts), &*crate::chat::text_of(&parts), &*shown),
                (thought, answer, answer)
            );
        }
    }
    let parts = read(OpenAiCompatible, &in_pieces("Opened in the prompt.\n</think>\n\nYes.", 3)).unwrap().parts;
    assert_eq!(crate::chat::text_of(&parts), "Yes.");
}

fn in_pieces(text: &str, size: usize) -> String {
    let chars: Vec<char> = text.chars().collect();
    let pieces = chars.chunks(size).map(|piece| json!({"choices": [{"delta": {"content": String::from_iter(piece)}}]}));
    sse(&pieces.chain([json!({"choices": [{"finish_reason": "stop"}]})]).collect::<Vec<_>>())
}

#[test]
fn thinking_blocks_are_joined_up_to_each_signature() {
    let thinking = |text: &str, signature: &str| json!({"type": "thinking", "thinking": text, "signature": signature});
    let redacted = json!({"type": "redacted_thinking", "data": "d"});
    let pieces = [
        thinking("On", ""),
        thinking("e", ""),
        thinking("", "s"),
        redacted.clone(),
        thinking("Two", ""),
        thinking("Two", "t"),
    ];
    let mut chunks = Vec::from(pieces.map(|piece| json!({"choices": [{"delta": {"thinking_blocks": [piece]}}]})));
    chunks.push(json!({"choices": [{"finish_reason": "stop"}]}));
    let reply = read(OpenAiCompatible, &sse(&chunks)).unwrap();
    let sealed = json!({"thinking_blocks": [thinking("One", "s"), redacted, thinking("Two", "t")]});
    assert_eq!(reply.parts, [Part::Reasoning { text: "OneTwo".into(), sealed: Some(sealed.into()) }]);
}
