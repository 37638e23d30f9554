//! When to try again, and how long to wait first.

use std::time::Duration;

use super::error::ErrorKind;
use super::failure::{Failure, Retry};
use super::wait;

const FIRST_DELAY: Duration = Duration::from_millis(500);
/// Rate limits are counted by the minute, so the usual six retries must outlast one.
const FIRST_RATE_LIMIT_DELAY: Duration = Duration::from_secs(2);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const BRIEF_RETRIES: u32 = 2;

/// The wait before retry number `attempt`, counted from 1, or `None` to give up.
pub(super) fn delay(failure: &Failure, attempt: u32, max_retries: u32) -> Option<Duration> {
    let allowed = match failure.retry {
        Retry::Never => 0,
        Retry::Briefly => max_retries.min(BRIEF_RETRIES),
        Retry::WithBackoff => max_retries,
    };
    let delay = failure.retry_after.unwrap_or_else(|| {
        let first = if failure.kind == ErrorKind::RateLimit { FIRST_RATE_LIMIT_DELAY } else { FIRST_DELAY };
        let backoff = first.saturating_mul(2u32.saturating_pow(attempt - 1)).min(LONGEST_BACKOFF);
        // Jitter keeps sessions that failed together from returning together.
        backoff.mul_f64(1.0 - fastrand::f64() / 4.0)
    });
    (attempt <= allowed && delay <= wait::LONGEST).then_some(delay)
}
