//! Spends a little of the key in the environment. `docs/providers.md` has the command.

use serde_json::json;
use thresh_tests::{harness::Project, hosted};

const PASSED_ON: &[&str] = &[
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "THRESH_API_KEY",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
];

#[test]
fn a_hosted_model_reasons_is_pruned_compacts_resumes_and_caches() {
    let variable = |name: &str| std::env::var(name).ok();
    let model = json!({ "name": variable("THRESH_TEST_MODEL"), "base_url": variable("THRESH_TEST_URL"), "reasoning_effort": "high" });
    let mut project = Project::new(200_000).with("model", model);
    project.env = PASSED_ON.iter().filter_map(|&name| Some((name.to_owned(), variable(name)?))).collect();
    hosted::check(project);
}
