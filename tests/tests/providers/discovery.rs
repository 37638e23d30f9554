//! Finding the model and its window. The fake model poses as each kind of server.

use serde_json::{Value, json};
use thresh_tests::fake::{Api, FakeModel};
use thresh_tests::harness::{Project, assert_has, number};

use crate::DEAD_URL;

/// A project whose only settings are the local servers to try.
fn unconfigured(pages: &[(&str, Value)]) -> Project {
    let project = Project::new(100_000).with("model", json!({}));
    pages.iter().for_each(|(path, page)| project.model.serve_page(path, page.clone()));
    let urls = json!([DEAD_URL, project.model.url()]);
    project.with("discovery.local_urls", urls)
}

fn at_url(project: Project) -> Project {
    let url = project.model.url();
    project.with("model.base_url", url).with("discovery.local_urls", json!([]))
}

fn listing(ids: &[&str]) -> (&'static str, Value) {
    ("/v1/models", json!({"data": ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>()}))
}

/// The model that a turn went to, its window, and the warnings.
fn found(project: &Project) -> (String, u64, String) {
    let mut editor = project.editor();
    let notices = editor.prompt("Hello.").notices();
    (project.model.last_request().model().into(), number(&editor.context()["window"]), notices)
}

#[test]
fn llama_cpp_from_its_real_answers() {
    let mut props: Value = include_str!("../../fixtures/llama/props.json").parse().unwrap();
    props["default_generation_settings"]["n_ctx"] = json!(12_288);
    let models = include_str!("../../fixtures/llama/models.json").parse().unwrap();
    let (name, window, warnings) = found(&unconfigured(&[("/props", props), ("/v1/models", models)]));
    assert_eq!((name.as_str(), window), ("smol", 12_288));
    assert_has(warnings, "cannot call tools");
}

#[test]
fn ollama_gives_the_loaded_model_and_the_window_that_it_runs_with() {
    let running = json!({"models": [{"name": "nomic-embed-text"}, {"name": "qwen3:latest", "context_length": 32_000}]});
    let pages = [listing(&["nomic-embed-text", "llama3", "qwen3:latest"]), ("/api/ps", running)];
    assert_eq!(found(&unconfigured(&pages)), ("qwen3:latest".into(), 32_000, String::new()));
    assert_eq!(found(&unconfigured(&pages).with("model.name", "qwen3")), ("qwen3".into(), 32_000, String::new()));
}

#[test]
fn ollama_is_asked_to_load_a_model_to_learn_its_window() {
    let project = unconfigured(&[listing(&["nomic-embed-text", "llama3"]), ("/api/ps", json!({"models": []}))]);
    project.model.serve_page("/api/generate", json!({"done": true}));
    project.model.serve_page_after(
        "/api/generate",
        "/api/ps",
        json!({"models": [{"name": "llama3", "context_length": 4096}]}),
    );
    let (name, window, warnings) = found(&project);
    assert_eq!((name.as_str(), window), ("llama3", 4096));
    assert_has(warnings, "OLLAMA_CONTEXT_LENGTH");
}

#[test]
fn a_cloud_model_of_ollama_has_its_whole_window_and_is_not_loaded() {
    let shown = json!({"model_info": {"glm.context_length": 200_000}});
    let project = unconfigured(&[listing(&["glm:cloud"]), ("/api/ps", json!({"models": []})), ("/api/show", shown)]);
    assert_eq!(found(&project), ("glm:cloud".into(), 200_000, String::new()));
    assert!(!project.model.lookups().concat().contains("generate"));
}

#[test]
fn mistrals_list_gives_the_window() {
    let models = json!({"data": [{"id": "devstral-latest", "max_context_length": 262_144}]});
    assert_eq!(found(&at_url(unconfigured(&[("/v1/models", models)]))).1, 262_144);
}

#[test]
fn lm_studio_gives_the_loaded_window_and_never_the_ceiling() {
    let loaded = json!([{"id": "google/gemma", "config": {"context_length": 16_000}}]);
    let library = json!({"models": [
        {"type": "llm", "key": "idle", "max_context_length": 131_072, "loaded_instances": []},
        {"type": "llm", "key": "google/gemma", "max_context_length": 131_072, "loaded_instances": loaded},
    ]});
    let pages =
        [listing(&["idle", "google/gemma"]), ("/api/v1/models", library), ("/props", json!({"error": "Unexpected"}))];
    assert_eq!(found(&unconfigured(&pages)), ("google/gemma".into(), 16_000, String::new()));
    let (_, window, warnings) = found(&unconfigured(&pages).with("model.name", "idle"));
    assert_eq!(window, 4096);
    assert_has(warnings, "Load the model in LM Studio");
}

#[test]
fn vllm_and_anthropic_give_the_window_with_the_model() {
    let models = json!({"data": [{"id": "coder", "owned_by": "vllm", "max_model_len": 40_000}, {"id": "adapter"}]});
    assert_eq!(found(&at_url(unconfigured(&[("/v1/models", models)]))), ("coder".into(), 40_000, String::new()));

    let model = ("/v1/models/claude-next", json!({"max_input_tokens": 500_000, "max_tokens": 9000}));
    let project = at_url(unconfigured(&[listing(&[]), model]));
    let project = project.with("model.provider", Api::Messages.provider()).with("model.name", "claude-next");
    assert_eq!(found(&project).1, 500_000);
    assert_eq!(project.model.last_request().body["max_tokens"], 9000);
}

#[test]
fn openrouters_list_gives_the_lower_window_and_the_prices() {
    let pricing = json!({"prompt": "0.000003", "completion": "0.000015", "input_cache_read": "0.0000006"});
    let model =
        json!({"id": "a/b", "context_length": 200_000, "top_provider": {"context_length": 64_000}, "pricing": pricing});
    let project =
        at_url(unconfigured(&[("/v1/models", json!({"data": [{"id": "other"}, model]}))])).with("model.name", "a/b");
    let report = project.run(&["doctor"]).1;
    for fact in ["64000 tokens, from the server", "$3.00", "$15.00", "a read costs 0.200"] {
        assert_has(&report, fact);
    }
}

#[test]
fn a_silent_server_leaves_the_table_or_an_assumption() {
    let named = |name| found(&at_url(unconfigured(&[("/v1/models", json!({}))])).with("model.name", name));
    assert_eq!(named("claude-haiku-4-5"), ("claude-haiku-4-5".into(), 200_000, String::new()));
    let (_, window, warnings) = named("mystery");
    assert_eq!(window, 32_768);
    assert_has(warnings, "Set `model.context_window`");
}

#[test]
fn full_settings_need_no_lookup() {
    let project = Project::new(20_000);
    assert_eq!(found(&project).1, 20_000);
    assert_eq!(project.model.lookups(), Vec::<String>::new());
}

#[test]
fn a_name_finds_the_local_server_that_has_it() {
    let (other, project) = (FakeModel::start(100_000), unconfigured(&[listing(&["wanted"])]));
    let urls = json!([other.url(), project.model.url()]);
    assert_eq!(found(&project.with("discovery.local_urls", urls).with("model.name", "wanted")).0, "wanted");
    assert!(other.requests().is_empty());
}

#[test]
fn with_no_model_the_message_says_how_to_get_one() {
    let error = |project: Project| project.editor().try_prompt("Hello.").error().to_owned();
    let nothing = error(unconfigured(&[listing(&[])]));
    ["ANTHROPIC_API_KEY", "Ollama", "model.base_url", DEAD_URL].iter().for_each(|words| assert_has(&nothing, words));
    assert_has(error(at_url(unconfigured(&[listing(&["one", "two"])]))), "Set `model.name` to one of them: one, two");
}
