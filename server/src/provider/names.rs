//! What a model's name says of it, whatever a gateway or a cloud has put around that.

use crate::chat::after_claude;

const FAMILIES: &[&str] = &["claude-", "gpt-", "deepseek-", "gemini-"];

/// Models whose chat templates insist on alternating roles.
const STRICT: &[&str] = &["mistral", "ministral", "devstral", "codestral", "magistral", "mixtral", "pixtral", "gemma"];

/// In lower case, with dashes for dots, and from the family on: `claude-sonnet-5-6-v1:0` for
/// `us.Anthropic.Claude-Sonnet-5.6-v1:0`.
pub(super) fn normalize(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase().replace(['.', '_', ' '], "-");
    let starts_word = |at: &usize| !name[..*at].ends_with(char::is_alphanumeric);
    let starts = FAMILIES.iter().filter_map(|family| name.rmatch_indices(family).map(|(at, _)| at).find(starts_word));
    name[starts.max().unwrap_or(0)..].to_owned()
}

/// `(4, 5)` for `claude-haiku-4-5-20251001`, and for `haiku-4.5`.
pub(super) fn claude_version(name: &str) -> Option<(u32, u32)> {
    first_version(&after_claude(name)?)
}

pub(super) fn gpt_version(name: &str) -> Option<(u32, u32)> {
    first_version(normalize(name).strip_prefix("gpt").filter(|rest| !rest.starts_with("-oss"))?)
}

fn first_version(text: &str) -> Option<(u32, u32)> {
    let words = text.split(['-', '.', '_', ' ', '@', ':']);
    // Longer numbers are dates.
    let mut numbers = words.map(|word| word.parse().ok().filter(|_| word.len() <= 2)).skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

pub(super) fn has_strict_template(name: &str) -> bool {
    STRICT.iter().any(|family| name.to_lowercase().contains(family))
}

/// The older, open models of that family are served by others, who have no such rule.
pub(super) fn needs_reasoning_content(name: &str) -> bool {
    let name = normalize(name);
    name.starts_with("deepseek-") && !name.starts_with("deepseek-r1") && !name.starts_with("deepseek-coder")
}

pub(super) fn signs_calls(name: &str) -> bool {
    normalize(name).starts_with("gemini-")
}

#[test]
fn every_name_that_shows_claude_gives_its_version() {
    for (name, version) in [
        ("bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", Some((4, 5))),
        ("claude-sonnet-4-20250514", Some((4, 0))),
        ("claude-3-7-sonnet", Some((3, 7))),
        ("opus-5-6", Some((5, 6))),
        ("team-2-Opus5.6", Some((5, 6))),
        ("team-opus", None),
        ("Qwen3.5-27B-Claude-4.6-Opus-Distilled", None),
    ] {
        assert_eq!(claude_version(name), version, "{name}");
    }
}
