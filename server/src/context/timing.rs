//! When a prune pays, and how far back it should reach.
//!
//! Prunable text costs a cache read at every request, and a prune costs a cache write of all that follows its first
//! change. Pruning once the reads already paid reach that write is the cheapest rhythm for text that piles up
//! steadily, and needs no guess at how long the session will go on.

use std::collections::HashMap;

use super::{View, prune::Plan};

/// As multiples of the price of an uncached input token.
#[derive(Debug, Clone, Copy)]
pub struct CachePrices {
    pub read: f64,
    pub write: f64,
}

/// What each candidate has cost in cache reads while it could have been pruned.
#[derive(Default)]
pub struct Rent {
    paid: HashMap<(u64, bool), f64>,
}

impl Rent {
    /// Call once for each request. Gives the entry from which a prune now pays best, if one pays.
    pub fn charge(&mut self, view: &View, plan: &Plan, prices: CachePrices, least_gain: u64) -> Option<usize> {
        let mut by_start: Vec<(usize, i64, f64)> = Vec::with_capacity(plan.candidates.len());
        let earlier = std::mem::take(&mut self.paid);
        for candidate in &plan.candidates {
            let key = (view.entries[candidate.entries.start].id, candidate.is_digest);
            let paid = earlier.get(&key).unwrap_or(&0.0) + candidate.gain.max(0) as f64 * prices.read;
            self.paid.insert(key, paid);
            by_start.push((candidate.rewrites_from, candidate.gain, paid));
        }
        by_start.sort_by_key(|&(start, ..)| std::cmp::Reverse(start));

        let (mut cached, mut counted_from) = (0, view.last_step_start());
        let (mut gain, mut paid, mut best) = (0, 0.0, None);
        for group in by_start.chunk_by(|a, b| a.0 == b.0) {
            let start = group[0].0;
            cached += view.entries[start.min(counted_from)..counted_from]
                .iter()
                .map(|entry| view.size_of(entry) as i64)
                .sum::<i64>();
            counted_from = start.min(counted_from);
            gain += group.iter().map(|each| each.1).sum::<i64>();
            paid += group.iter().map(|each| each.2).sum::<f64>();
            let surplus = paid - (cached - gain).max(0) as f64 * (prices.write - prices.read).max(0.0);
            if gain >= least_gain as i64 && surplus >= best.map_or(0.0, |(_, best)| best) {
                best = Some((start, surplus));
            }
        }
        best.map(|(start, _)| start)
    }
}
