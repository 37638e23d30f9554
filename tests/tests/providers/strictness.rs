//! The other tests prove nothing unless the fake model refuses what the real APIs refuse.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};
use thresh_tests::fake::{FakeModel, Reply};

fn post(model: &FakeModel, path: &str, body: &Value) -> String {
    let (url, body) = (url::Url::parse(&model.url()).unwrap(), body.to_string());
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    let length = body.len();
    write!(stream, "POST /v1/{path} HTTP/1.1\r\nanthropic-version: 1\r\ncontent-length: {length}\r\n\r\n{body}")
        .unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// Checks that `body` is accepted, and that each change to it is refused in the given words.
fn refuses(model: &FakeModel, path: &str, body: &Value, changes: &[(&str, Value, &str)]) {
    assert!(post(model, path, body).starts_with("HTTP/1.1 200"), "{:?}", model.violations());
    for (pointer, value, words) in changes {
        let mut changed = body.clone();
        *changed.pointer_mut(pointer).unwrap() = value.clone();
        let response = post(model, path, &changed);
        assert!(response.starts_with("HTTP/1.1 400") && response.contains(words), "{pointer}: {response}");
    }
    assert_eq!(model.violations().len(), changes.len());
    model.set_window(1);
    assert!(post(model, path, body).starts_with("HTTP/1.1 400"));
    assert_eq!((model.overflows(), model.violations().len()), (1, changes.len()));
}

/// Has the model answer `body` with reasoning, and returns the last value of `field` in the stream.
fn signature(model: &FakeModel, path: &str, body: &Value, field: &str) -> String {
    model.push_summary(Reply::call("read", json!({})).with_reasoning("Hm"));
    let response = post(model, path, body);
    response.rsplit_once(&format!("\"{field}\":\"")).unwrap().1.split('"').next().unwrap().into()
}

#[test]
fn messages() {
    let (model, prompt) = (FakeModel::start(1000), json!({"role": "user", "content": "Go"}));
    let mut body = json!({"model": "m", "stream": true, "max_tokens": 9, "system": "Help", "messages": [prompt]});
    let thinking =
        json!({"type": "thinking", "thinking": "Hm", "signature": signature(&model, "messages", &body, "signature")});
    body["messages"] = json!([
        prompt,
        {"role": "assistant", "content": [thinking, {"type": "tool_use", "id": "a", "name": "read", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "Text"}]},
    ]);
    refuses(
        &model,
        "messages",
        &body,
        &[
            ("/system", json!("Other"), "bound to a different conversation"),
            ("/messages/0/content", json!("[pruned]"), "bound to a different conversation"),
            ("/messages/1/content/0/thinking", json!("Ah"), "Invalid `signature`"),
            ("/messages/0/content", json!(" "), "must be non-empty"),
            ("/messages/1/content/1/id", json!("a.b"), "must match"),
            ("/messages/2/content", json!("On"), "without `tool_result`"),
            ("/messages/2/content/0/tool_use_id", json!("b"), "unexpected `tool_use_id`"),
            ("/messages/2/role", json!("assistant"), "prefill"),
        ],
    );
}

#[test]
fn responses() {
    let (model, prompt) = (FakeModel::start(1000), json!({"role": "user", "content": "Go"}));
    let mut body = json!({"model": "m", "stream": true, "store": false, "input": [prompt]});
    let ciphertext = signature(&model, "responses", &body, "encrypted_content");
    body["input"] = json!([
        prompt,
        {"type": "reasoning", "summary": [{"text": "Hm"}], "encrypted_content": ciphertext},
        {"type": "function_call", "id": "fc_a_reasoned", "call_id": "a", "name": "read", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "Text"},
    ]);
    refuses(
        &model,
        "responses",
        &body,
        &[
            ("/input/0/content", json!("[pruned]"), "prefix_mismatch"),
            ("/input/1/encrypted_content", Value::Null, "not persisted"),
            ("/input/1", prompt.clone(), "without its required 'reasoning' item"),
            ("/input/2", prompt.clone(), "without its required following item"),
            ("/input/3", prompt.clone(), "No tool output found"),
            ("/input/3/call_id", json!("b"), "No tool call found"),
        ],
    );
}

#[test]
fn chat_completions() {
    let (model, prompt) = (FakeModel::start(1000), json!({"role": "user", "content": "Go"}));
    let call = json!({"id": "a", "type": "function", "function": {"name": "read", "arguments": "{}"}});
    let messages = json!([prompt, {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "a", "content": ""}]);
    let tools = json!([{"type": "function", "function": {"name": "read", "parameters": {}}}]);
    let body = json!({"model": "m", "stream": true, "tools": tools, "messages": messages});
    refuses(
        &model,
        "chat/completions",
        &body,
        &[
            ("/messages/0/role", json!("system"), "No user query"),
            ("/messages/1/tool_calls/0/function/arguments", json!("{"), "Failed to parse"),
            ("/messages/1", json!({"role": "assistant", "content": ""}), "needs content"),
            ("/messages/2", prompt, "must be followed by tool messages"),
            ("/messages/2/tool_call_id", json!("b"), "must answer a preceding"),
            ("/model", json!("deepseek-flash"), "must be passed back"),
            ("/model", json!("gemini-4-argon"), "missing a thought_signature"),
        ],
    );
}

#[test]
fn signed_reasoning_that_comes_back_as_text_is_refused() {
    let model = FakeModel::start(1000);
    let saying = |text: &str| json!({"model": "m", "stream": true, "max_tokens": 9, "messages": [{"role": "user", "content": text}]});
    model.push_summary(
        Reply::text("So it is done now.").with_reasoning("The cause must be elsewhere. So it is done now."),
    );
    post(&model, "messages", &saying("Go"));
    assert!(post(&model, "messages", &saying("You said: So it is done now.")).contains("end_turn"));
    assert!(post(&model, "messages", &saying("You thought: The cause must be")).contains("reasoning_extraction"));
    assert_eq!(model.violations().len(), 1);
}
