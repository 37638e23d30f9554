//! What is known of the common hosted models, for when their server does not say. Prices are the vendors' list prices
//! of December 2026, most of them by way of LiteLLM's catalogue.

use std::time::Duration;

use super::{Surcharge, names};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Known {
    name: &'static str,
    pub line: Line,
    pub cache_read_price: f64,
    /// For input and for output, in US dollars per million tokens.
    pub prices: Option<(f64, f64)>,
}

/// What a line of models has in common.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Line {
    /// For OpenAI, the limit on input.
    pub window: u64,
    pub max_output_tokens: u64,
    pub cache_write_price: f64,
    pub cache_ttl: Option<Duration>,
    pub surcharge: Option<Surcharge>,
}

const SMALL_CLAUDE: Line =
    Line { cache_write_price: 1.25, cache_ttl: Some(Duration::from_mins(5)), ..line(200_000, 64_000) };
const LARGE_CLAUDE: Line = Line { window: 1_000_000, max_output_tokens: 128_000, ..SMALL_CLAUDE };
const LARGE_GPT: Line = Line {
    cache_write_price: 1.25,
    cache_ttl: Some(Duration::from_mins(30)),
    surcharge: Some(Surcharge { above: 272_000, input: 2.0, output: 1.5 }),
    ..line(922_000, 128_000)
};
const DEEPSEEK: Line = line(1_048_576, 384_000);
const GEMINI: Line = line(1_048_576, 65_536);

/// By the start of the name; the first match wins. The number is the price of a cache read, as a share of the input's.
const TABLE: &[Known] = &[
    model("claude-opus-5-6", LARGE_CLAUDE, 0.05).costs(4.0, 20.0),
    model("claude-opus-5-5", LARGE_CLAUDE, 0.05).costs(4.0, 20.0),
    model("claude-opus-5", LARGE_CLAUDE, 0.1).costs(5.0, 25.0),
    model("claude-opus-4-8", LARGE_CLAUDE, 0.1).costs(5.0, 25.0),
    model("claude-opus-4-7", LARGE_CLAUDE, 0.1).costs(5.0, 25.0),
    model("claude-opus-4-6", LARGE_CLAUDE, 0.1).costs(5.0, 25.0),
    model("claude-opus-4-5", SMALL_CLAUDE, 0.1).costs(5.0, 25.0),
    model("claude-sonnet-5-6", LARGE_CLAUDE, 0.05).costs(2.0, 10.0),
    model("claude-sonnet-5-5", LARGE_CLAUDE, 0.05).costs(2.0, 10.0),
    model("claude-sonnet-5", LARGE_CLAUDE, 0.1).costs(2.0, 10.0),
    model("claude-sonnet-4-6", LARGE_CLAUDE, 0.1).costs(3.0, 15.0),
    model("claude-sonnet-4-5", SMALL_CLAUDE, 0.1).costs(3.0, 15.0),
    model("claude-fable-5-2", LARGE_CLAUDE, 0.025).costs(8.0, 40.0),
    model("claude-fable-5-1", LARGE_CLAUDE, 0.025).costs(10.0, 50.0),
    model("claude-fable-5", LARGE_CLAUDE, 0.1).costs(10.0, 50.0),
    model("claude-haiku-5-5", LARGE_CLAUDE, 0.1).costs(0.1, 0.5).above(100_000, 5.0, 5.0),
    model("claude-haiku-4-5", SMALL_CLAUDE, 0.1).costs(1.0, 5.0),
    model("claude-", Line { max_output_tokens: 32_000, ..SMALL_CLAUDE }, 0.1),
    model("gpt-6-2-astra", LARGE_GPT, 0.05).costs(8.0, 40.0),
    model("gpt-6-2-sol", LARGE_GPT, 0.05).costs(2.0, 10.0),
    model("gpt-6-1-sol", LARGE_GPT, 0.05).costs(2.0, 10.0),
    model("gpt-6-1-terra", LARGE_GPT, 0.05).costs(1.0, 5.0),
    model("gpt-6-1", LARGE_GPT, 0.05),
    model("gpt-6-astra", LARGE_GPT, 0.1).costs(10.0, 50.0),
    model("gpt-6-sol", LARGE_GPT, 0.1).costs(2.0, 10.0),
    model("gpt-6-luna", LARGE_GPT, 0.1).costs(0.1, 0.5),
    model("gpt-6", LARGE_GPT, 0.1),
    model("gpt-5-6-sol", LARGE_GPT, 0.1).costs(5.0, 30.0),
    model("gpt-5-6-terra", LARGE_GPT, 0.1).costs(2.0, 12.0),
    model("gpt-5-6-luna", LARGE_GPT, 0.1).costs(0.2, 1.2),
    model("gpt-5-6", LARGE_GPT, 0.1).costs(5.0, 30.0),
    model("gpt-5-5", line(922_000, 128_000), 0.1).costs(5.0, 30.0).above(272_000, 2.0, 1.5),
    model("gpt-5-4-mini", line(272_000, 128_000), 0.1).costs(0.75, 4.5),
    model("gpt-5-4-nano", line(272_000, 128_000), 0.1).costs(0.2, 1.25),
    model("gpt-5-4", line(922_000, 128_000), 0.1).costs(2.5, 15.0).above(272_000, 2.0, 1.5),
    model("gpt-5", line(272_000, 128_000), 0.1).costs(1.25, 10.0),
    model("gpt-4-1-mini", line(1_047_576, 32_768), 0.25).costs(0.4, 1.6),
    model("gpt-4-1", line(1_047_576, 32_768), 0.25).costs(2.0, 8.0),
    model("gpt-4o-mini", line(128_000, 16_384), 0.5).costs(0.15, 0.6),
    model("gpt-4o", line(128_000, 16_384), 0.5).costs(2.5, 10.0),
    model("deepseek-v4-pro", DEEPSEEK, 0.033).costs(1.32, 3.96),
    model("deepseek-v4-flash", DEEPSEEK, 0.02).costs(0.3, 1.2),
    model("deepseek-flash", DEEPSEEK, 0.02).costs(0.3, 1.2),
    model("deepseek-v4", DEEPSEEK, 0.1),
    model("gemini-4-carbon", GEMINI, 0.05).costs(4.0, 20.0),
    model("gemini-4-argon", GEMINI, 0.05).costs(4.0, 20.0),
    model("gemini-4-neon", GEMINI, 0.05).costs(3.0, 15.0),
    model("gemini-4-hydrogen", GEMINI, 0.05).costs(1.5, 7.5),
    model("gemini-4", GEMINI, 0.05),
    model("gemini-3-1-pro", GEMINI, 0.1).costs(2.0, 12.0).above(200_000, 2.0, 1.5),
    model("gemini-3", GEMINI, 0.1),
    model("gemini-2-5", GEMINI, 0.1),
];

const fn line(window: u64, max_output_tokens: u64) -> Line {
    Line { window, max_output_tokens, cache_write_price: 1.0, cache_ttl: None, surcharge: None }
}

const fn model(name: &'static str, line: Line, cache_read_price: f64) -> Known {
    Known { name, line, cache_read_price, prices: None }
}

impl Known {
    const fn costs(self, input: f64, output: f64) -> Self {
        Self { prices: Some((input, output)), ..self }
    }

    const fn above(mut self, above: u64, input: f64, output: f64) -> Self {
        self.line.surcharge = Some(Surcharge { above, input, output });
        self
    }
}

/// A relative of a known model has its sizes, but not its prices: a wrong cost is worse than none.
pub(super) fn look_up(name: &str) -> Option<Known> {
    let name = names::normalize(name);
    let (known, rest) = TABLE.iter().find_map(|known| Some((*known, name.strip_prefix(known.name)?)))?;
    let suffix = rest.split(['-', '@', ':']).nth(1).unwrap_or(rest);
    let is_date = suffix.len() >= 4 && suffix.chars().all(|char| char.is_ascii_digit());
    let is_same_model = is_date || matches!(suffix, "" | "latest" | "preview" | "v1" | "v2");
    Some(Known { prices: known.prices.filter(|_| is_same_model), ..known })
}

#[test]
fn a_model_is_known_under_any_prefix_and_a_relative_has_no_price() {
    for (name, window, input_price) in [
        ("global.anthropic.claude-sonnet-5-6", 1_000_000, Some(2.0)),
        ("bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", 200_000, Some(1.0)),
        ("anthropic/Claude-Sonnet-5.5", 1_000_000, Some(2.0)),
        ("claude-haiku-4-5@20251001", 200_000, Some(1.0)),
        ("azure-gpt-4o-mini", 128_000, Some(0.15)),
        ("gpt-4.1-2025-04-14", 1_047_576, Some(2.0)),
        ("models/gemini-4-carbon", 1_048_576, Some(4.0)),
        ("gpt-5-pro", 272_000, None),
        ("gpt-6.3-astra", 922_000, None),
    ] {
        let known = look_up(name).unwrap();
        assert_eq!((known.line.window, known.prices.map(|(input, _)| input)), (window, input_price), "{name}");
    }
    assert_eq!(look_up("gpt-oss:20b"), None);
}
