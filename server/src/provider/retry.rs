//! When to try again, and how long to wait first.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use super::error::{Failure, Retry};

const FIRST_DELAY: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A server that asks for more than this is not waited for.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(300);
const BRIEF_RETRIES: u32 = 2;

/// The wait before retry number `attempt`, counted from 1, or `None` to give up.
pub(super) fn delay(failure: &Failure, attempt: u32, max_retries: u32) -> Option<Duration> {
    let allowed = match failure.retry {
        Retry::Never => 0,
        Retry::Briefly => max_retries.min(BRIEF_RETRIES),
        Retry::Patiently => max_retries,
    };
    let delay = failure.retry_after.unwrap_or_else(|| {
        let backoff = FIRST_DELAY.saturating_mul(2u32.saturating_pow(attempt - 1)).min(LONGEST_BACKOFF);
        // Jitter keeps sessions that failed together from returning together.
        backoff.mul_f64(1.0 - fastrand::f64() / 4.0)
    });
    (attempt <= allowed && delay <= LONGEST_WAIT).then_some(delay)
}

/// The wait that a response asks for.
pub(super) fn requested_wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let in_units =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    in_units("retry-after-ms", 1000.0).or_else(|| in_units("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(now).unwrap_or_default())
    })
}
