//! Servers that want a request in their own way.

use serde_json::{Value, json};
use thresh_tests::{
    fake::{Api, Reply},
    harness::*,
};

#[test]
fn a_strict_template_gets_notices_attachments_and_checkpoints_in_a_form_that_it_takes() {
    for (name, refusals) in [("devstral-small", 0), ("strict", 1)] {
        let project = Project::new(200_000).with("model.name", name).with("model.max_retries", 0);
        project.write("a.txt", lines("a", 20));
        let mut editor = project.editor();
        project.model.push(read("a.txt"));
        project.model.push(bash("echo changed > a.txt"));
        project.model.push(Reply::text(words(3_000)));
        editor.prompt("first");
        assert_has(project.last_request(), "a.txt was changed");
        editor.prompt("see @a.txt");
        editor.compact().completed();
        editor.prompt("see @a.txt again");
        assert_eq!(project.model.take_violations().len(), refusals);

        project.save_settings();
        project.model.push(read("notes.txt"));
        assert_has(project.succeed(&["doctor"]), "It accepts a notice and a prompt");
        assert_eq!(project.model.take_violations().len(), refusals);
    }
}

#[test]
fn the_need_for_reasoning_content_is_known_by_name_or_learned() {
    for (name, refusals) in [("gateway/deepseek-ai/DeepSeek-V4-Pro", 0), ("in-disguise", 1)] {
        let project = Project::new(200_000).with("model.name", name);
        [bash("true").with_reasoning("hm"), bash("true"), bash("true")]
            .into_iter()
            .for_each(|reply| project.model.push(reply));
        project.editor().prompt("go");
        assert_eq!(project.model.take_violations().len(), refusals);
        assert_eq!(project.model.last_request().messages[1].reasoning, "hm");
    }
}

#[test]
fn a_pasted_url_picks_its_api() {
    for (method, api) in [("chat/completions", Api::Chat), ("messages", Api::Messages), ("responses/", Api::Responses)]
    {
        let project = Project::new(200_000);
        let model =
            json!({ "base_url": format!("{}/{method}", project.model.url()), "name": "fake", "context_window": 9_000 });
        let project = project.with("model", model);
        project.editor().prompt("hello");
        assert_eq!(project.model.last_request().api, api);
    }
}

#[test]
fn headers_and_extra_fields_are_sent_and_the_headers_stay_secret() {
    const SECRETS: [&str; 2] = ["tok-Zq7Xw2Vt9Lk4", "lit-Mn8Bv3Cx5Zl1"];
    let headers = json!({ "X-Team": "web", "X-Token": "Bearer ${GATEWAY}", "X-Literal": SECRETS[1] });
    let project = Project::new(200_000).with("model.headers", headers).with("model.api_key_header", "api-key");
    let project = project.with("model.extra_body", json!({ "temperature": 0.2, "stream_options": { "more": 1 } }));
    let project = project.with_env("GATEWAY", SECRETS[0]).with_env("THRESH_API_KEY", "own-key");
    project.write("a.txt", SECRETS.join("\n"));
    let mut editor = project.editor();
    project.model.push(read("a.txt").and_call("bash", json!({ "command": "echo \"[$GATEWAY]\"" })));
    project.model.push(Reply::error(400, format!("bad {SECRETS:?}")));
    assert_has(editor.try_prompt("go").results()[1], "[]");

    let request = project.model.last_request();
    let sent = ["x-team", "x-token", "api-key", "authorization"].map(|name| request.headers.get(name).cloned());
    assert_eq!(sent, [Some("web".into()), Some(format!("Bearer {}", SECRETS[0])), Some("own-key".into()), None]);
    assert_eq!(
        (&request.body["temperature"], &request.body["stream_options"]),
        (&json!(0.2), &json!({ "include_usage": true, "more": 1 }))
    );
    project.save_settings();
    let logs =
        [editor.log_path.clone(), project.home.join("thresh.log")].map(|log| std::fs::read_to_string(log).unwrap());
    let shown =
        [request.text(), project.run(&["doctor"]).1, json!(editor.received).to_string(), logs.concat()].concat();
    SECRETS.iter().for_each(|secret| assert_lacks(&shown, secret));

    editor.configure(json!({ "model": { "headers": { "X-Token": "${UNSET}" } } }));
    assert_has(editor.try_prompt("go").error(), "`model.headers.X-Token` names UNSET");
    editor.configure(json!({ "model": { "extra_body": { "messages": [] } } }));
    assert_has(editor.try_prompt("go").error(), "model.extra_body.messages");
}

#[test]
fn a_stated_limit_on_the_output_is_obeyed_from_then_on() {
    let refusals =
        ["Range of max_tokens should be [1, 8192]", "Requested token count 16384 exceeds max_tokens limit of 8192"];
    for (api, refusal) in Api::ALL.into_iter().flat_map(|api| refusals.map(|refusal| (api, refusal))) {
        let project = crate::project(api, 200_000);
        project.model.push(Reply::error(400, refusal));
        let mut editor = project.editor();
        ["first", "second"].iter().for_each(|prompt| assert!(editor.prompt(prompt).of("retry").is_empty()));
        let body = project.model.last_request().body;
        assert_eq!(body["max_tokens"].as_u64().or(body["max_output_tokens"].as_u64()), Some(8192));
        assert_eq!(project.model.requests().len(), 3);
    }
}

#[test]
fn a_reply_that_is_paused_again_and_again_fails_the_turn() {
    let project = crate::project(Api::Messages, 200_000);
    let events = [
        json!({ "type": "message_start", "message": { "content": [] } }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "pause_turn" } }),
        json!({ "type": "message_stop" }),
    ];
    let stream = events.map(|event| format!("event: {}\ndata: {event}\n\n", text(&event["type"]))).concat();
    project.model.respond_with(move |_| Some(Reply::stream(stream.clone())));
    assert_has(project.editor().try_prompt("go").error(), "paused the reply 6 times");
}

#[test]
fn an_overflow_in_other_words_or_as_a_finish_reason_makes_room() {
    let chunk =
        json!({ "choices": [{ "delta": { "content": "Half" }, "finish_reason": "model_context_window_exceeded" }] });
    for overflow in [Reply::error(400, "Prompt exceeds max length"), Reply::stream(format!("data: {chunk}\n\n"))] {
        let project = Project::new(200_000);
        let mut editor = project.editor();
        for _ in 0..4 {
            project.model.push(Reply::text(words(8_000)));
            editor.prompt("talk");
        }
        project.model.push(overflow);
        let turn = editor.prompt("go");
        assert_eq!(turn.of("compacted")[0]["trigger"], "overflow");
        assert_eq!(turn.of("retry").len(), turn.of("text").iter().filter(|piece| piece["text"] == "Half").count());
        assert_lacks(json!(editor.history()).to_string(), "Half");
    }
}

#[test]
fn a_first_prompt_that_was_cut_is_noticed_and_not_believed() {
    let project = Project::new(200_000);
    let mut editor = project.editor();
    project.model.push(Reply::text("ok").reporting(16_386));
    assert_has(editor.prompt(&lines("a", 3_600)).notices(), "truncated the prompt");
    assert!(number(&editor.context()["tokens"]) > 35_000);
}

#[test]
fn a_hosted_model_has_a_cost_with_no_settings_and_a_long_request_costs_more() {
    for (name, per_million) in [("us.anthropic.claude-sonnet-5-6", [2.0, 2.0]), ("azure/GPT-6.2-Sol", [2.0, 4.0])] {
        let project = crate::project(Api::Responses, 1_000_000).with("model.name", name);
        for (tokens, price) in [100_000, 300_000].into_iter().zip(per_million) {
            let usage = json!({ "input_tokens": tokens, "output_tokens": 0 });
            let answer = json!({ "type": "message", "content": [{ "text": "Hi." }] });
            let end = json!({ "type": "response.completed", "response": { "usage": usage, "output": [answer] } });
            project.model.push(Reply::stream(format!("data: {end}\n\n")));
            let mut editor = project.editor();
            editor.prompt("hello");
            assert!((editor.context()["cost"].as_f64().unwrap() - f64::from(tokens) * price / 1e6).abs() < 1e-9);
        }
    }
}

#[test]
fn every_object_in_a_tools_schema_says_which_keys_a_grammar_may_write() {
    fn check(schema: &Value) {
        let properties = schema["properties"].as_object();
        if schema["type"] == "object" {
            assert!(
                properties.is_some_and(|named| !named.is_empty()) || schema["additionalProperties"] == true,
                "{schema}"
            );
        }
        properties.into_iter().flat_map(|named| named.values()).chain(schema.get("items")).for_each(check);
    }
    let project = Project::new(200_000);
    project.editor().prompt("hello");
    let tools = project.model.last_request().body["tools"].take();
    assert_has(tools.to_string(), "\"mcp\"");
    tools.as_array().unwrap().iter().for_each(|tool| check(&tool["function"]["parameters"]));
}
