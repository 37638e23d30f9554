//! The one diff algorithm.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

/// Past this, the rest of a diff is correct but coarse. It grows with the texts, so that size alone never reaches it.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);
const DIFF_TIMEOUT_PER_LINE: Duration = Duration::from_micros(if cfg!(debug_assertions) { 500 } else { 20 });

/// This variant of Myers' algorithm bounds its search, so it stays close to linear, also among repeated lines.
pub fn diff<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT + DIFF_TIMEOUT_PER_LINE * (old.len() + new.len()) as u32);
    let (mut old_at, mut new_at) = (0, 0);
    // Count the ranges ourselves: `similar` does not always give the true position of an operation's empty side.
    let place = |op: &similar::DiffOp| {
        let (old, new) = (old_at..old_at + op.old_range().len(), new_at..new_at + op.new_range().len());
        (old_at, new_at) = (old.end, new.end);
        (op.tag(), old, new)
    };
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline).iter().map(place).collect()
}
