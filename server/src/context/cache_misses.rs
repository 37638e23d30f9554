//! Tells from the usage reports that a provider's prompt cache is not working.

use std::{sync::Arc, time::Duration};

use crate::log::record::{Body, Record, Reply};

/// Providers cache no request below a size of their own, which is up to 4,096 tokens.
const SMALLEST_CACHED_TOKENS: u64 = 5_000;

/// No provider's cache is known to expire sooner.
const SHORTEST_LIFETIME: Duration = Duration::from_mins(5);

/// How many misses show that caching is broken. A working cache also misses now and then.
const TELLING_MISSES: usize = 3;

/// Whether the latest requests read nothing from the cache, although several extended a large, recent request.
pub fn keeps_missing(branch: &[Arc<Record>]) -> bool {
    let mut misses = 0;
    // The request after the record at hand, unless the past was rewritten in between.
    let mut later: Option<(&Record, &Reply)> = None;
    for record in branch.iter().rev() {
        match &record.body {
            Body::Reply(reply) => {
                let Some(usage) = reply.usage else { continue };
                let was_followed_soon = later.is_some_and(|(later, later_reply)| {
                    let pause = later.time.duration_since(record.time).unsigned_abs();
                    later_reply.origin == reply.origin && pause < SHORTEST_LIFETIME
                });
                misses += usize::from(was_followed_soon && usage.input >= SMALLEST_CACHED_TOKENS);
                if misses == TELLING_MISSES {
                    return true;
                }
                if usage.cache_read > 0 {
                    return false;
                }
                later = Some((record, reply));
            }
            Body::Setup(_) | Body::Prune(_) | Body::Compaction(_) | Body::Undo(_) | Body::Rewind(_) => later = None,
            Body::ModelChosen(_) => return false,
            _ => {}
        }
    }
    false
}
