//! Reads how long a server asks us to wait.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

/// A server that asks for more than this is not waited for.
pub(super) const LONGEST: Duration = Duration::from_secs(300);
const SHORTEST_IN_BODY: Duration = Duration::from_millis(500);

/// The names of fields that hold a wait. Without a unit, it is in seconds.
const WAIT_FIELDS: &[&str] = &["retrydelay", "retry_delay", "retry_after", "retryafter", "retry-after", "resets_in"];

/// The words before a wait in a sentence.
const BEFORE_WAIT: &[&str] = &[
    "again in",
    "again after",
    "retry in",
    "retry after",
    "reset in",
    "resets in",
    "reset after",
    "available in",
    "again later",
    "retry later",
    "please wait",
    "wait ",
];

/// The wait that a response's headers ask for.
pub(super) fn in_headers(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let in_units =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    in_units("retry-after-ms", 1000.0).or_else(|| in_units("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(now).unwrap_or_default())
    })
}

/// The wait that the body of an error asks for, such as `"retryDelay": "45s"` or "try again in 1m30s". The body is in
/// lower case, and is searched as text because a gateway wraps the provider's JSON in a string of its own.
pub(super) fn in_body(body: &str) -> Option<Duration> {
    let after = |introductions: &[&str], default_unit| {
        let mut places = introductions.iter().flat_map(|words| body.match_indices(words));
        places.find_map(|(at, words)| leading_seconds(&body[at + words.len()..], default_unit))
    };
    let seconds = after(WAIT_FIELDS, Some(1.0)).or_else(|| after(BEFORE_WAIT, None))?;
    // "Try again in 6ms" is when one token is free again, and would use up the retries at once.
    Duration::try_from_secs_f64(seconds).ok().map(|wait| wait.max(SHORTEST_IN_BODY))
}

/// Adds up the amounts that the text starts with: 90 for `: "1m30s"`, and for " about 1 minute and 30 seconds".
fn leading_seconds(text: &str, default_unit: Option<f64>) -> Option<f64> {
    const FILLERS: &[&str] = &["about", "approximately", "at", "least", "for", "in", "after", "and"];
    let mut words = numbers_and_words(text).filter(|word| !FILLERS.contains(word)).peekable();
    // The unit may end the name of a field, as in `retry_after_ms`.
    let named_unit = words.next_if(|word| seconds_per(word).is_some()).and_then(seconds_per);
    let mut total = None;
    while let Some(amount) = words.next_if(|word| word.starts_with(|char: char| char.is_ascii_digit())) {
        let amount: f64 = amount.trim_end_matches('.').parse().ok()?;
        let Some(unit) = words.next().and_then(seconds_per) else {
            return total.or(named_unit.or(default_unit).map(|unit| amount * unit));
        };
        total = Some(total.unwrap_or(0.0) + amount * unit);
    }
    total
}

/// `1`, `m`, `30.5`, `s` for "1m30.5s".
fn numbers_and_words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|char: char| !char.is_ascii_alphanumeric());
        let is_number = rest.chars().next()?.is_ascii_digit();
        let belongs =
            |char: char| if is_number { char.is_ascii_digit() || char == '.' } else { char.is_ascii_alphabetic() };
        let (word, after) = rest.split_at(rest.find(|char| !belongs(char)).unwrap_or(rest.len()));
        rest = after;
        Some(word)
    })
}

fn seconds_per(unit: &str) -> Option<f64> {
    match unit {
        "ms" | "millisecond" | "milliseconds" => Some(0.001),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3_600.0),
        "d" | "day" | "days" => Some(86_400.0),
        _ => None,
    }
}
