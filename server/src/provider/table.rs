//! What is known of the common hosted models, for when their server does not say.

use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Known {
    pub window: u64,
    pub max_output_tokens: u64,
    pub cache_read_price: f64,
    pub cache_write_price: f64,
    pub cache_ttl: Option<Duration>,
}

const FIVE_MINUTES: Option<Duration> = Some(Duration::from_mins(5));
const HALF_AN_HOUR: Option<Duration> = Some(Duration::from_mins(30));

/// By the start of the name; the first match wins. OpenAI's windows are its limits on input.
const TABLE: &[(&str, Known)] = &[
    ("claude-opus-5-6", known(1_000_000, 128_000, 0.05, 1.25, FIVE_MINUTES)),
    ("claude-sonnet-5-6", known(1_000_000, 128_000, 0.1, 1.25, FIVE_MINUTES)),
    ("claude-fable-5-2", known(1_000_000, 128_000, 0.025, 1.25, FIVE_MINUTES)),
    ("claude-haiku-5-5", known(1_000_000, 128_000, 0.1, 1.25, FIVE_MINUTES)),
    ("claude-haiku-4-5", known(200_000, 64_000, 0.1, 1.25, FIVE_MINUTES)),
    // For the rest of the family, the sizes are ones that all of them allow.
    ("claude-opus-5-5", known(200_000, 32_000, 0.05, 1.25, FIVE_MINUTES)),
    ("claude-sonnet-5-5", known(200_000, 32_000, 0.05, 1.25, FIVE_MINUTES)),
    ("claude-fable", known(200_000, 32_000, 0.025, 1.25, FIVE_MINUTES)),
    ("claude-", known(200_000, 32_000, 0.1, 1.25, FIVE_MINUTES)),
    ("gpt-6", known(922_000, 128_000, 0.1, 1.25, HALF_AN_HOUR)),
    ("gpt-5-6", known(272_000, 128_000, 0.1, 1.25, HALF_AN_HOUR)),
    ("gpt-5", known(272_000, 128_000, 0.1, 1.0, None)),
    ("deepseek-v4", known(1_048_576, 384_000, 0.1, 1.0, None)),
    ("deepseek-flash", known(1_048_576, 384_000, 0.1, 1.0, None)),
    ("gemini-4", known(1_048_576, 65_536, 0.1, 1.0, None)),
];

const fn known(window: u64, max_output_tokens: u64, read: f64, write: f64, cache_ttl: Option<Duration>) -> Known {
    Known { window, max_output_tokens, cache_read_price: read, cache_write_price: write, cache_ttl }
}

pub(super) fn look_up(name: &str) -> Option<Known> {
    let name = normalize(name);
    TABLE.iter().find_map(|(prefix, known)| name.starts_with(prefix).then_some(*known))
}

/// The version in a name of this family: `(4, 5)` for `claude-haiku-4-5-20251001`.
pub(super) fn version(name: &str, family: &str) -> Option<(u32, u32)> {
    let name = normalize(name);
    let words = name.strip_prefix(family).filter(|rest| !rest.starts_with("-oss"))?.split('-');
    // Longer numbers are dates.
    let mut numbers = words.map(|word| word.parse().ok().filter(|_| word.len() <= 2)).skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

/// Gateways put the vendor first, and write versions with a dot.
fn normalize(name: &str) -> String {
    name.rsplit('/').next().unwrap_or(name).to_lowercase().replace('.', "-")
}
