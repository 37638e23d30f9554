//! How long requests have paid for text that could have been pruned.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::log::record::Reply;

/// For each prunable entry, the step at which it became prunable. That depended on the files at the time, so it cannot
/// be recomputed, and each reply's record logs the changes.
#[derive(Debug, Clone, Default)]
pub struct CarryingCost {
    since: BTreeMap<u64, u64>,
}

impl CarryingCost {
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

    /// How many requests have carried the entry since a prune could have removed it, counting the one at `step`.
    pub(super) fn requests_carrying(&self, id: u64, step: u64) -> u64 {
        self.since.get(&id).map_or(1, |since| step - since + 1)
    }
}
