//! Tells Claude by its name. It has rules of its own on caching and reasoning, through whichever API it is reached.

/// A gateway may offer a model under the name of its tier alone.
const NAMES: &[&str] = &["claude", "opus", "sonnet", "haiku", "fable", "mythos"];

/// Open models that were tuned on Claude's answers carry its name beside one of these.
const IMITATORS: &[&str] = &["distill", "gguf", "qwen", "llama", "gemma", "mistral", "glm"];

pub fn is_claude(model_name: &str) -> bool {
    after_claude(model_name).is_some()
}

/// What follows the first word that shows the model to be Claude, in lower case: `-5.6` for `team-Opus-5.6`.
pub fn after_claude(model_name: &str) -> Option<String> {
    let name = model_name.rsplit('/').next().unwrap_or_default().to_lowercase();
    if IMITATORS.iter().any(|imitator| name.contains(imitator)) {
        return None;
    }
    let mut rest = name.as_str();
    while let Some(start) = rest.find(char::is_alphabetic) {
        let after = rest[start..].trim_start_matches(char::is_alphabetic);
        if NAMES.contains(&&rest[start..rest.len() - after.len()]) {
            return Some(after.to_owned());
        }
        rest = after;
    }
    None
}

#[test]
fn claude_is_known_under_any_prefix_and_its_imitators_are_not() {
    for name in [
        "claude-sonnet-4-5",
        "anthropic/claude-sonnet-5.5:thinking",
        "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "vertex_ai/claude-opus-5@20260101",
        "databricks-claude-3-7-sonnet",
        "Claude4-Sonnet",
        "team-opus",
    ] {
        assert!(is_claude(name), "{name}");
    }
    for name in ["gpt-6.2-sol", "octopus-v2", "Qwen3.5-27B-Claude-4.6-Opus-Distilled", "claude-relay/deepseek-v4", ""] {
        assert!(!is_claude(name), "{name}");
    }
}
