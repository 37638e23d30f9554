//! What a model's name says of it, whatever a gateway or a cloud has put around that.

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

/// The version in a name of this family: `(4, 5)` for `claude-haiku-4-5-20251001`.
pub(super) fn version(name: &str, family: &str) -> Option<(u32, u32)> {
    let name = normalize(name);
    let words = name.strip_prefix(family).filter(|rest| !rest.starts_with("-oss"))?.split(['-', '@', ':']);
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
