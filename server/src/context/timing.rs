//! When a prune pays, and how far back it should reach.
//!
//! Prunable text costs a cache read at every request, and a prune costs a cache write of all that follows its first
//! change. Pruning once the reads already paid reach that write is the cheapest rhythm for text that piles up
//! steadily, and needs no guess at how long the session will go on.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{
    View,
    prune::{Candidate, Plan},
};
use crate::log::record::Reply;

/// A prune also risks that the model needs something again, so its rewrite counts for somewhat more than it costs.
const RELUCTANCE: f64 = 1.3;

/// As multiples of the price of an uncached input token.
#[derive(Debug, Clone, Copy)]
pub struct CachePrices {
    pub read: f64,
    pub write: f64,
}

/// For each entry that a prune could remove, the step since which requests have carried it all the same.
/// That depends on the files as they were, so each reply's record says what has changed.
#[derive(Debug, Clone, Default)]
pub struct Rent {
    since: BTreeMap<u64, u64>,
}

impl Rent {
    pub(super) fn record(&mut self, reply: &Reply, step: u64) {
        self.since.extend(reply.prunable.iter().map(|&id| (id, step)));
        for id in &reply.needed_again {
            self.since.remove(id);
        }
    }

    pub(super) fn forget(&mut self, gone: &HashSet<u64>) {
        self.since.retain(|id, _| !gone.contains(id));
    }

    /// For a reply's record: which of these entries are newly prunable, and which others no longer are.
    pub fn changes_to(&self, prunable: &BTreeSet<u64>) -> (Vec<u64>, Vec<u64>) {
        let new = prunable.iter().copied().filter(|id| !self.since.contains_key(id));
        let needed_again = self.since.keys().copied().filter(|id| !prunable.contains(id));
        (new.collect(), needed_again.collect())
    }

    /// How many requests, with the coming one, have paid for the candidate. A digest has the mean of its steps.
    fn requests(&self, view: &View, candidate: &Candidate) -> f64 {
        let ages = candidate.ids(view).map(|id| self.since.get(&id).map_or(1, |since| view.step - since + 1));
        let (sum, count) = ages.fold((0, 0), |(sum, count), age| (sum + age, count + 1));
        sum as f64 / f64::from(count.max(1))
    }
}

/// The entry from which a prune now pays best, if one pays.
pub fn best_start(view: &View, plan: &Plan, prices: CachePrices, least_gain: u64) -> Option<usize> {
    let mut newest_first: Vec<&Candidate> = plan.candidates.iter().collect();
    newest_first.sort_by_key(|candidate| std::cmp::Reverse(candidate.rewrites_from));

    let (mut cached, mut counted_from) = (0, view.last_step_start());
    let (mut gain, mut paid) = (0, 0.0);
    let (mut best, mut best_surplus) = (None, 0.0);
    for group in newest_first.chunk_by(|a, b| a.rewrites_from == b.rewrites_from) {
        let start = group[0].rewrites_from;
        while counted_from > start {
            counted_from -= 1;
            cached += view.size_of(&view.entries[counted_from]) as i64;
        }
        for candidate in group {
            gain += candidate.gain;
            paid += candidate.gain as f64 * prices.read * view.rent.requests(view, candidate);
        }
        let rewriting = (cached - gain).max(0) as f64 * (prices.write - prices.read).max(0.0) * RELUCTANCE;
        if gain >= least_gain as i64 && paid - rewriting >= best_surplus {
            (best, best_surplus) = (Some(start), paid - rewriting);
        }
    }
    best
}
