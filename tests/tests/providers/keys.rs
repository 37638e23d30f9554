//! Where keys go, and where they must not. Which vendor a key picks is tested without a network, in the server's crate.

use serde_json::json;
use thresh_tests::fake::{Api, FakeModel, Reply};
use thresh_tests::harness::{Project, assert_has, assert_lacks};

use crate::{DEAD_URL, project};

const KEY: &str = "key-0123456789abcdef";

fn headers(project: &Project) -> String {
    format!("{:?}", project.model.last_request().headers)
}

#[test]
fn a_vendors_key_reaches_another_server_only_when_named() {
    for api in Api::ALL {
        let variables = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"];
        let project = variables.iter().fold(project(api, 20_000), |project, name| project.with_env(name, KEY));
        project.editor().prompt("Hello.");
        assert_lacks(headers(&project), KEY);

        let project = project.with("model.api_key_env", "OPENAI_API_KEY");
        project.model.require_key(KEY);
        project.editor().prompt("Hello.");
        let header = if api == Api::Messages { "x-api-key" } else { "authorization" };
        assert_has(&project.model.last_request().headers[header], KEY);
    }
}

#[test]
fn the_editors_key_goes_to_a_configured_server_but_not_to_one_that_was_found() {
    let project = Project::new(20_000).with_env("THRESH_API_KEY", KEY);
    project.editor().prompt("Hello.");
    assert_has(headers(&project), KEY);

    let urls = json!([project.model.url()]);
    let project = project.with("model", json!({})).with("discovery.local_urls", urls);
    project.editor().prompt("Hello.");
    assert_lacks(headers(&project), KEY);
}

#[test]
fn a_refused_key_is_named_by_its_variable_and_never_shown() {
    for api in Api::ALL {
        let project = project(api, 20_000).with("model.api_key_env", "MY_KEY").with_env("MY_KEY", KEY);
        project.model.require_key("another");
        let mut editor = project.editor();
        assert_has(editor.try_prompt("Hello.").error(), "Check the key in MY_KEY");
        assert_lacks(json!([editor.received, editor.records()]).to_string(), KEY);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let (elsewhere, project) =
        (FakeModel::start(20_000), project(Api::Messages, 20_000).with_env("THRESH_API_KEY", KEY));
    project.model.push(Reply::error(307, "Moved").with_header("location", &format!("{}/messages", elsewhere.url())));
    assert_has(project.editor().try_prompt("Hello.").error(), "it redirects to");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_proxy_is_used_except_for_loopback() {
    let project = Project::new(20_000).with("model.base_url", "http://model.invalid/v1");
    let proxy = project.model.url().replace("/v1", "");
    let project = project.with_env("HTTP_PROXY", &proxy);
    project.editor().prompt("Hello.");
    assert_eq!(project.model.last_request().headers["host"], "model.invalid");

    let project = Project::new(20_000).with_env("HTTP_PROXY", DEAD_URL);
    project.editor().prompt("Hello.");
}
