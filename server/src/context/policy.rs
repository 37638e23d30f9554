//! What the model is taken to be working on, and so keeps through a prune. All ages are in requests.

use super::{Budget, Entry, View};

/// The protected tail reaches back no further than this.
const PROTECTED_STEPS: u64 = 8;

/// How long a file stays in the working set after it was changed, after it was read for the request in hand, and
/// after it was read for one that is over.
const CHANGED_STEPS: u64 = 30;
const READ_STEPS: u64 = 20;
const READ_EARLIER_STEPS: u64 = 12;

/// The limit on all three when the window is full.
const STEPS_WHEN_FULL: u64 = 15;

/// How old a step must be to become a line in a digest.
pub const DIGEST_AFTER_STEPS: u64 = 15;

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    protected_tokens: u64,
    working_set_steps: u64,
    /// The room for current copies of the working set. Pinned files get theirs regardless.
    pub refresh_tokens: u64,
    /// Whether dead copies go even from the protected tail.
    pub dead_in_tail: bool,
}

impl Policy {
    /// For a prune that only saves money: the model loses nothing that it is working on.
    pub fn economy(budget: &Budget) -> Self {
        Self {
            protected_tokens: budget.protected_tail(),
            working_set_steps: u64::MAX,
            refresh_tokens: u64::MAX,
            dead_in_tail: false,
        }
    }

    pub fn when_full(budget: &Budget, refresh_tokens: u64) -> Self {
        Self { working_set_steps: STEPS_WHEN_FULL, refresh_tokens, dead_in_tail: true, ..Self::economy(budget) }
    }

    /// The user asked for room, so dead copies are not replaced by current ones.
    pub fn manual(budget: &Budget) -> Self {
        Self { refresh_tokens: 0, dead_in_tail: true, ..Self::economy(budget) }
    }

    /// The first protected entry. The last step is protected whatever its size.
    pub fn tail_start(&self, view: &View) -> usize {
        let is_recent = |entry: &Entry| !entry.is_result() && view.step - entry.step <= PROTECTED_STEPS;
        let recent = view.entries.iter().position(is_recent).unwrap_or(0);
        view.tail_start(self.protected_tokens).max(recent).min(view.last_step_start())
    }

    pub fn in_working_set(&self, view: &View, path: &str) -> bool {
        let within = |step: Option<u64>, steps: u64| {
            step.is_some_and(|step| view.step - step <= steps.min(self.working_set_steps))
        };
        view.pinned_files.contains(path)
            || view.ledger.get(path).is_some_and(|file| {
                let for_this_request = file.last_used > Some(view.step_at_last_request);
                within(file.last_changed, CHANGED_STEPS)
                    || within(file.last_used, if for_this_request { READ_STEPS } else { READ_EARLIER_STEPS })
            })
    }
}
