//! Reasoning that a provider has signed goes back as its own block, or not at all. The fake model refuses any quote.

use serde_json::{Value, json};
use thresh_tests::{
    fake::{Api, Reply},
    harness::*,
};

use crate::project;

/// Written by release 0.1.0. Its stubs, its checkpoint, a note and its `recall` results all quote signed thinking, each
/// line of which starts with [`PRIVATE`]. Like every sample of a released log, it never changes.
const STORED: &str = include_str!("../../../server/tests/fixtures/quoted-reasoning.jsonl");
const PRIVATE: &str = "Privately";

fn stored_records() -> Vec<Value> {
    STORED.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn store_session(project: &Project, log: &str) {
    let folder = project.home.join("sessions/old");
    std::fs::create_dir_all(&folder).unwrap();
    let in_this_project = log.replacen(&stored_records()[0]["root"].to_string(), &json!(project.root).to_string(), 1);
    std::fs::write(folder.join("session.jsonl"), in_this_project).unwrap();
}

fn project_with_stored_session(api: Api, name: &str, log: &str) -> Project {
    let project = project(api, 200_000).with("model.name", name).with("compaction.keep_recent_tokens", 300);
    store_session(&project, log);
    for record in stored_records() {
        if record["parts"][0]["type"] == "reasoning" {
            project.model.remember_signed_reasoning(text(&record["parts"][0]["text"]));
        }
    }
    project
}

fn recall(arguments: Value) -> Reply {
    Reply::call("recall", arguments).with_reasoning("A new thought, which is signed too.")
}

#[track_caller]
fn assert_nothing_was_quoted(project: &Project) {
    for request in project.model.requests() {
        for private in [PRIVATE, "is still open here", "You last thought"] {
            assert_lacks(request.text(), private);
        }
    }
}

#[test]
fn a_stored_session_that_quotes_thinking_goes_on_whatever_is_done_first() {
    let undo = || ("thresh/undo", json!({}));
    let last_recall = stored_records().into_iter().rfind(|record| record["kind"] == "recall").unwrap()["id"].clone();
    let beginnings = [
        vec![],
        vec![("thresh/prune", json!({}))],
        vec![undo()],
        vec![undo(), undo()],
        vec![("thresh/rewind", json!({ "turnId": 3 }))],
        vec![("thresh/rewind", json!({ "turnId": 2 }))],
        vec![("thresh/pin", json!({ "entryId": last_recall }))],
    ];
    for requests in beginnings {
        let project = project_with_stored_session(Api::Messages, "claude-sonnet-5-6", STORED);
        let mut editor = project.resume("old");
        for (method, params) in requests {
            editor.request(method, params);
        }
        project.model.push(recall(json!({ "query": "tokenizer doubt idea" })));
        project.model.push(Reply::text(words(2_000)));
        assert_eq!(editor.prompt("Go on.").notices(), "");
        let tokens = editor.context()["tokens"].clone();

        let mut editor = project.resume(&editor.quit());
        assert_eq!(editor.context()["tokens"], tokens);
        editor.prompt("And after a restart.");
        editor.compact().completed();
        editor.prompt("And after a compaction.");
        assert_nothing_was_quoted(&project);
        assert!(editor.records()[1..].starts_with(&stored_records()[1..]));
    }
}

#[test]
fn a_stored_session_loses_only_the_quotes_and_the_user_still_sees_them() {
    let project = project_with_stored_session(Api::Messages, "claude-sonnet-5-6", STORED);
    let mut editor = project.resume("old");
    let history = editor.history();
    for kind in ["reasoning", "toolResult", "compacted"] {
        assert!(history.iter().any(|event| event["kind"] == kind && event.to_string().contains(PRIVATE)), "{kind}");
    }
    editor.compact().completed();
    editor.request("thresh/undo", json!({}));
    editor.prompt("Go on.");
    assert_has(project.last_request(), "\n\n# The request that was open at this checkpoint\n");

    editor.request("thresh/undo", json!({}));
    stored_records().iter().for_each(|record| project.model.push(recall(json!({ "id": record["id"] }))));
    editor.prompt("Recall all of it.");
    assert_has(project.model.requests()[2].text(), " said: Aloud: running check 2.\n#");
    assert_nothing_was_quoted(&project);
}

#[test]
fn a_stored_session_goes_on_with_any_model_also_if_a_gateway_had_dropped_the_signatures() {
    let mut records = stored_records();
    for reply in records.iter_mut().filter(|record| record["parts"][0]["type"] == "reasoning") {
        reply["parts"][0]["sealed"] = json!({ "field": "reasoning_content" });
        reply["origin"] = json!("openai-compatible/claude-sonnet-4-5");
    }
    let unsigned: String = records.iter().map(|record| format!("{record}\n")).collect();
    for log in [STORED, &unsigned] {
        for (api, name) in [(Api::Chat, "claude-sonnet-4-5"), (Api::Chat, "qwen3"), (Api::Responses, "gpt-6.2-sol")] {
            let project = project_with_stored_session(api, name, log);
            let mut editor = project.resume("old");
            editor.prompt("Go on.");
            editor.compact().completed();
            assert_nothing_was_quoted(&project);
        }
    }
}

#[test]
fn a_stored_summary_loses_the_thinking_that_it_repeats_and_nothing_else() {
    let echo = format!("I noted that *{PRIVATE}, idea 3 needs a check*, and went on.");
    let log = STORED.replace("Summary number 1.", &format!("Summary number 1. {echo}"));
    let project = project_with_stored_session(Api::Messages, "claude-sonnet-5-6", &log);
    let mut editor = project.resume("old");
    let checkpoint = stored_records().into_iter().find(|record| record["type"] == "compaction").unwrap()["id"].clone();
    project.model.push(recall(json!({ "id": checkpoint })));
    editor.prompt("Go on.");
    let without_echo = "Summary number 1. I noted that *…*, and went on.";
    assert_has(project.last_request(), without_echo);
    editor.compact().completed();
    assert_has(&project.summary_requests()[0], without_echo);
    editor.request("thresh/undo", json!({}));
    editor.prompt("Again.");
    assert_nothing_was_quoted(&project);
}

#[test]
fn a_summary_whose_writer_saw_no_thinking_stays_whole() {
    let thought = "The lexer drops the last brace of a file.";
    let project = project(Api::Messages, 200_000).with("compaction.keep_recent_tokens", 300);
    let mut editor = project.editor();
    project.model.push(Reply::text(words(2_000)).with_reasoning("Hm: the lexer, drops the, last brace."));
    editor.prompt("Talk.");
    editor.prompt("More.");
    project.model.push_summary(Reply::text(thought));
    editor.compact().completed();
    editor.prompt("Go on.");
    assert_has(project.last_request(), thought);
}

#[test]
fn one_signed_reply_withholds_the_earlier_reasoning_of_its_origin() {
    let mut records = stored_records();
    for reply in records.iter_mut().filter(|record| record["parts"][0]["type"] == "reasoning") {
        reply["parts"][0]["sealed"] = json!(null);
        reply["origin"] = json!("anthropic/smart");
    }
    // Nothing shows yet that this thinking is private, so the fake is not told of it.
    let project = project(Api::Messages, 200_000).with("model.name", "smart");
    store_session(&project, &records.iter().map(|record| format!("{record}\n")).collect::<String>());
    let mut editor = project.resume("old");
    project.model.push(Reply::text("Yes.").with_reasoning("A new thought, which is signed."));
    editor.prompt("Go on.");
    assert_has(project.last_request(), PRIVATE);

    project.model.forget_requests();
    editor.prompt("Again.");
    project.resume(&editor.quit()).prompt("And after a restart.");
    assert_nothing_was_quoted(&project);
}

/// Gives a project whose open model has reasoned through a turn, and whose reasoning a prune has turned into text.
fn with_quoted_open_reasoning(project: Project) -> (Project, Editor) {
    let claude = json!({ "base_url": project.model.url(), "name": "claude-sonnet-5-6", "context_window": 200_000 });
    let project = project.with("profiles.claude", claude).with("compaction.keep_recent_tokens", 300);
    for step in 0..14 {
        let reply = bash(&format!("seq -f 'row %g of {step}' 200")).with_text(format!("Aloud {step}."));
        project.model.push(reply.with_reasoning(format!("{PRIVATE}, idea {step} needs a check.")));
    }
    let mut editor = project.editor();
    editor.prompt("Check it.");
    editor.request("thresh/prune", json!({}));
    editor.prompt("Go on.");
    assert_has(project.last_request(), &format!("said: {PRIVATE}, idea 0 needs a check.\nAloud 0."));
    project.model.forget_requests();
    (project, editor)
}

#[test]
fn an_open_models_reasoning_is_kept_for_it_and_not_shown_to_claude() {
    let (project, mut editor) = with_quoted_open_reasoning(Project::new(200_000));
    editor.request("thresh/setModel", json!({ "profile": "claude" }));
    project.model.push(recall(json!({ "query": "idea" })));
    editor.prompt("Now you.");
    assert_has(project.last_request(), "said: Aloud 0.");
    let mut editor = project.resume(&editor.quit());
    editor.prompt("Again.");
    editor.compact().completed();
    editor.request("thresh/undo", json!({}));
    assert_nothing_was_quoted(&project);

    editor.request("thresh/setModel", json!({ "profile": "default" }));
    editor.prompt("And back.");
    assert_has(project.last_request(), &format!("{PRIVATE}, idea 0"));
}

#[test]
fn claude_as_the_summarizer_is_shown_no_reasoning() {
    let (project, mut editor) = with_quoted_open_reasoning(Project::new(200_000).with("compaction.profile", "claude"));
    editor.compact().completed();
    ["Aloud 0.", "Aloud 12."].iter().for_each(|said| assert_has(&project.summary_requests()[0], said));
    assert_nothing_was_quoted(&project);
}

#[test]
fn thinking_that_was_cancelled_before_its_signature_is_not_quoted_either() {
    for api in [Api::Messages, Api::Responses] {
        let project = project(api, 200_000).with("compaction.keep_recent_tokens", 300);
        let mut editor = project.editor();
        project.model.push(Reply::text(words(2_000)).with_reasoning(format!("{PRIVATE}, this is half done.")).hang());
        let turn = editor.start_turn("Think.");
        editor.wait_for_event(turn, "text");
        editor.request("thresh/cancel", json!({}));
        editor.finish(turn);
        project.model.push(recall(json!({ "query": "half" })));
        project.model.push(Reply::text(words(2_000)));
        editor.prompt("Go on.");
        editor.prompt("More.");
        editor.compact().completed();
        assert_nothing_was_quoted(&project);
    }
}

#[test]
fn a_refusal_is_shown_with_its_reason() {
    let project = project(Api::Messages, 200_000).with("compaction.keep_recent_tokens", 300);
    let mut editor = project.editor();
    let refusal = Reply::default().refused("cyber", "This could enable\nharm.");
    project.model.push(refusal.clone());
    assert_has(editor.try_prompt("Hello.").error(), "refused to answer (cyber: This could enable harm).");

    project.model.push(Reply::text(words(2_000)));
    editor.prompt("Talk.");
    editor.prompt("More.");
    project.model.push_summary(refusal);
    assert_has(editor.compact().error(), "the provider filtered it (cyber: This could enable harm).");
}

#[test]
fn an_effort_of_none_turns_thinking_off_or_says_that_it_cannot() {
    for (api, name, pointer, value, can) in [
        (Api::Messages, "claude-haiku-5-5", "/thinking/type", "disabled", true),
        (Api::Messages, "us.anthropic.claude-opus-5-v1:0", "/thinking/type", "disabled", true),
        (Api::Messages, "deepseek-v4-pro", "/thinking/type", "disabled", true),
        (Api::Messages, "claude-sonnet-5-5", "/thinking/type", "between_tools", true),
        (Api::Messages, "claude-sonnet-5-6", "/output_config/effort", "low", false),
        (Api::Messages, "opus-5-6", "/output_config/effort", "low", false),
        (Api::Messages, "claude-fable-5", "/output_config/effort", "low", false),
        (Api::Chat, "claude-haiku-5-5", "/thinking/type", "disabled", true),
        (Api::Chat, "claude-opus-5-6", "/reasoning_effort", "low", false),
        (Api::Chat, "qwen3", "/reasoning_effort", "none", true),
        (Api::Responses, "gpt-6-luna", "/reasoning/effort", "none", true),
    ] {
        let project = project(api, 200_000).with("model.name", name).with("model.reasoning_effort", "none");
        let notices = project.editor().prompt("Hello.").notices();
        assert_eq!(project.model.last_request().body.pointer(pointer), Some(&json!(value)), "{name}");
        assert_eq!(notices.matches("cannot be turned off").count(), usize::from(!can), "{name}");
    }
}

#[test]
fn whether_thinking_can_be_turned_off_is_learned_from_the_server() {
    let refusal = |message: &str| Reply::error(400, message);
    let always = "\"thinking.type.disabled\" is not supported for this model. Use \"thinking.type.adaptive\".";
    let between = "To turn thinking off, send \"thinking\": {\"type\": \"between_tools\"}";
    let no_none = "Unsupported value: 'none' is not supported with this model. Supported values are: 'low', 'high'.";
    for (api, first_answer, pointer, value, can) in [
        (Api::Messages, refusal(always), "/output_config/effort", json!("low"), false),
        (Api::Messages, refusal(between), "/thinking/type", json!("between_tools"), true),
        (Api::Responses, refusal(no_none), "/reasoning/effort", json!("low"), false),
        (Api::Responses, refusal("Unsupported parameter: 'reasoning.effort'"), "/reasoning", Value::Null, true),
        (Api::Chat, refusal("Reasoning is mandatory for this endpoint"), "/reasoning_effort", json!("low"), false),
        (Api::Chat, Reply::text("Hi.").with_reasoning("Hm."), "/reasoning_effort", json!("none"), false),
    ] {
        let project = project(api, 200_000).with("model.reasoning_effort", "none");
        project.model.push(first_answer);
        let mut editor = project.editor();
        let notices = editor.prompt("Hello.").notices() + &editor.prompt("Again.").notices();
        assert_eq!(project.model.last_request().body.pointer(pointer).unwrap_or_default(), &value);
        assert_eq!(notices.matches("cannot be turned off").count(), usize::from(!can), "{pointer}: {value}");
    }
}

#[test]
fn thinking_that_only_the_usage_shows_is_told() {
    for tokens in [0, 880] {
        let details = json!({ "reasoning_tokens": tokens });
        let choice = json!({ "delta": { "content": "Hi." }, "finish_reason": "stop" });
        let chunk = json!({ "choices": [choice], "usage": { "completion_tokens_details": details } });
        let answer = json!({ "type": "message", "content": [{ "text": "Hi." }] });
        let response = json!({ "output": [answer], "usage": { "output_tokens_details": details } });
        for (api, event) in
            [(Api::Chat, chunk), (Api::Responses, json!({ "type": "response.completed", "response": response }))]
        {
            let project = project(api, 200_000).with("model.reasoning_effort", "none");
            project.model.push(Reply::stream(format!("data: {event}\n\n")));
            assert_eq!(project.editor().prompt("Hello.").notices().contains("cannot be turned off"), tokens > 0);
        }
    }
}

#[test]
fn a_model_that_refuses_the_effort_keeps_its_summaries_and_its_ciphertext() {
    let of_value = "Unsupported value: 'none' is not supported with this model. Supported values are: 'high'.";
    let of_field = "Unsupported parameter: 'reasoning'";
    for (name, refusals, keeps, warns) in [
        ("smart", vec![of_value], true, true),
        ("gpt-5-pro", vec!["Unsupported parameter: 'reasoning.effort'"], true, false),
        ("gpt-5-chat", vec![of_field, of_field], false, false),
    ] {
        let project = project(Api::Responses, 200_000).with("model.name", name).with("model.reasoning_effort", "none");
        refusals.into_iter().for_each(|refusal| project.model.push(Reply::error(400, refusal)));
        assert_eq!(project.editor().prompt("Hello.").notices().contains("cannot be turned off"), warns, "{name}");
        let body = project.model.last_request().body;
        assert_eq!(
            (body["reasoning"] == json!({ "summary": "auto" }), body["include"].is_array()),
            (keeps, keeps),
            "{name}"
        );
    }
}

#[test]
fn older_claude_keeps_its_effort_at_a_gateway_until_that_misses_the_thinking() {
    for api in [Api::Chat, Api::Responses] {
        let project =
            project(api, 200_000).with("model.name", "claude-sonnet-4-5").with("model.reasoning_effort", "high");
        let refusal = Reply::error(400, "Expected `thinking` or `redacted_thinking`, but found `tool_use`");
        [bash("echo 1"), bash("echo 2"), refusal, bash("echo 3")]
            .into_iter()
            .for_each(|reply| project.model.push(reply));
        project.editor().prompt("Go.");
        let efforts =
            project.model.requests().into_iter().map(|seen| seen.body.to_string().contains("effort\":\"high"));
        assert_eq!(efforts.collect::<Vec<_>>(), [true, true, true, false, false]);
    }
}
