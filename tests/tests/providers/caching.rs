//! Claude caches only what is marked, also behind a gateway. A cache that does not work is told.

use serde_json::json;
use thresh_tests::{
    fake::{Api, Reply},
    harness::*,
};

use crate::project;

const WARNING: &str = "no cache reads";

fn steps(project: &Project, count: usize) {
    (0..count).for_each(|step| project.model.push(bash(&format!("echo {step}")).with_reasoning("Hm.")));
}

#[test]
fn claude_is_cached_and_gets_its_thinking_back_at_any_url() {
    for api in Api::ALL {
        for name in ["claude-sonnet-4-5", "anthropic/claude-opus-5.5", "bedrock/us.anthropic.claude-sonnet-5-6"] {
            let project = project(api, 200_000).with("model.name", name);
            project.write("shot.png", png(30, 20));
            project.model.push(read("shot.png").with_reasoning("Hm."));
            steps(&project, 5);
            let turn = project.editor().prompt(&format!("@shot.png {}", words(6_000)));
            assert_eq!(turn.notices(), "");

            let requests = project.model.requests();
            for pair in requests.windows(2) {
                // In Chat Completions, a result's image follows the last mark.
                assert!(pair[1].cached_tokens + 30 >= pair[0].tokens, "{api:?} {name}");
            }
            let last = requests.last().unwrap();
            assert_eq!(last.messages.iter().filter(|message| message.signature.is_some()).count(), 6, "{api:?} {name}");
            assert_eq!(last.body["tools"][0]["eager_input_streaming"], true);
        }
    }
}

#[test]
fn a_gateway_that_refuses_a_field_for_claude_gets_the_request_without_it() {
    for (api, field) in [
        (Api::Chat, "cache_control"),
        (Api::Chat, "thinking_blocks"),
        (Api::Chat, "eager_input_streaming"),
        (Api::Messages, "eager_input_streaming"),
        (Api::Responses, "cache_control"),
    ] {
        let project = project(api, 200_000).with("model.name", "claude-sonnet-4-5");
        let mut replies = [bash("true").with_reasoning("Hm.")].into_iter();
        project.model.respond_with(move |seen| match seen.body.to_string().contains(field) {
            true => Some(Reply::error(400, format!("{field}: Extra inputs are not permitted"))),
            false => replies.next(),
        });
        assert_eq!(project.editor().prompt("Go.").results().len(), 1, "{field}");
        assert!(project.model.requests().len() <= 4, "{api:?} {field}: {}", project.model.requests().len());
    }
    let project = project(Api::Responses, 200_000);
    project.model.push(Reply::error(400, "anthropic does not support parameters: ['prompt_cache_key']"));
    project.editor().prompt("Go.");
    assert_eq!(project.model.last_request().body.get("prompt_cache_key"), None);
}

#[test]
fn a_server_that_refuses_a_field_without_naming_it_in_the_message_gets_the_request_without_it() {
    for (api, field, keeps_cache) in [
        (Api::Messages, "eager_input_streaming", true),
        (Api::Chat, "eager_input_streaming", true),
        (Api::Chat, "cache_control", false),
        (Api::Responses, "cache_control", false),
    ] {
        for param in [json!(null), json!(format!("tools[0].{field}"))] {
            let project = project(api, 200_000).with("model.name", "claude-sonnet-4-5");
            project.write("shot.png", png(30, 20));
            let refusal = Reply::json(400, json!({ "error": { "message": "Invalid request body", "param": param } }));
            project.model.respond_with(move |seen| seen.body.to_string().contains(field).then(|| refusal.clone()));
            let mut editor = project.editor();
            editor.prompt("See @shot.png");
            project.model.forget_requests();
            editor.prompt("Again.");

            let [request] = &project.model.requests()[..] else { panic!("the form was not kept") };
            assert_has(request.text(), "<image 30x20>");
            assert_eq!(request.body.to_string().contains("cache_control"), keeps_cache, "{api:?} {field}");
            assert_eq!(request.body.to_string().contains("eager"), !keeps_cache && !param.is_null());
        }
    }
}

#[test]
fn the_fields_for_claude_stay_if_leaving_them_out_has_not_helped() {
    for prompt in ["Say taboo.", "See @shot.png"] {
        let project = project(Api::Chat, 200_000).with("model.name", "claude-sonnet-4-5");
        project.write("shot.png", png(30, 20));
        project.model.respond_with(|seen| {
            let is_refused = seen.text().contains("taboo") || seen.text().contains("<image");
            is_refused.then(|| Reply::error(400, "Invalid request body"))
        });
        let mut editor = project.editor();
        editor.try_prompt(prompt);
        project.model.respond_with(|_| None);
        editor.prompt("Again.");
        let body = project.model.last_request().body.to_string();
        assert!(body.contains("cache_control") && body.contains("eager_input_streaming"), "{prompt}");
    }
}

/// The notices of a session, with a restart, whose server never reports a cache read.
fn notices_without_cache(project: Project, prompt_tokens: usize) -> String {
    project.model.respond_with(|seen| {
        let usage = json!({ "prompt_tokens": seen.tokens, "completion_tokens": 1 });
        let chunk = json!({ "choices": [{ "delta": { "content": "Yes." }, "finish_reason": "stop" }], "usage": usage });
        Some(Reply::stream(format!("data: {chunk}\n\n")))
    });
    let mut editor = project.editor();
    let mut notices = editor.prompt(&words(prompt_tokens)).notices();
    for _ in 0..2 {
        (0..4).for_each(|_| notices += &editor.prompt("More.").notices());
        editor = project.resume(&editor.quit());
    }
    notices
}

#[test]
fn large_requests_to_a_priced_model_that_read_no_cache_are_told_once() {
    let named = |name: &str| Project::new(200_000).with("model.name", name);
    assert_eq!(notices_without_cache(named("claude-sonnet-4-5"), 8_000).matches(WARNING).count(), 1);
    assert_eq!(notices_without_cache(named("mine").with("model.input_price", 1.0), 8_000).matches(WARNING).count(), 1);
    assert_eq!(notices_without_cache(named("claude-sonnet-4-5"), 10), "");
    assert_eq!(notices_without_cache(named("mine"), 8_000), "");
}
