//! What the model is taken to be working on, and so keeps through a prune. All ages are in requests.

use super::{Budget, Entry, FileKnowledge, View, refresh};

/// The protected tail reaches back no further than this.
const PROTECTED_STEPS: f64 = 6.0;

/// How long a file of the usual size stays in the working set after it was changed, after it was read for the current
/// prompt, and after it was read for an earlier prompt.
const CHANGED_STEPS: f64 = 24.0;
const READ_STEPS: f64 = 18.0;
const READ_EARLIER_STEPS: f64 = 8.0;
const USUAL_FILE_BYTES: f64 = 14_000.0;

/// Whatever the sizes of file and window, the least that a changed file stays, and below, a plan with open items.
const LEAST_CHANGED_STEPS: f64 = 12.0;
const PLAN_STEPS: f64 = 32.0;

/// A file that the model has returned to stays this many times its longest absence, up to `MOST_RETURN_STEPS`.
const RETURN_MARGIN: f64 = 1.5;
const MOST_RETURN_STEPS: f64 = 30.0;

/// The cap on all the ages above when the window is full.
const STEPS_WHEN_FULL: u64 = 15;

/// How old a step must be to become a line in a digest.
pub const DIGEST_AFTER_STEPS: u64 = 10;

/// How long the outline of a pruned file stays.
const OUTLINE_STEPS: f64 = 100.0;

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    protected_tokens: u64,
    working_set_steps: u64,
    retention: f64,
    pub refresh_limits: refresh::TokenLimits,
    pub outline_tokens: u64,
    /// Whether stale and superseded copies are pruned even from the protected tail.
    pub dead_in_tail: bool,
}

impl Policy {
    /// For a prune that only saves money: the model loses nothing that it is working on.
    pub fn economy(budget: &Budget) -> Self {
        Self {
            protected_tokens: budget.protected_tail(),
            working_set_steps: u64::MAX,
            retention: budget.retention(),
            refresh_limits: refresh::TokenLimits { for_any: u64::MAX, for_focus: 0, for_attached: budget.pins() },
            outline_tokens: budget.outlines(),
            dead_in_tail: false,
        }
    }

    pub fn when_full(budget: &Budget, refresh_tokens: u64) -> Self {
        Self { working_set_steps: STEPS_WHEN_FULL, ..Self::freeing_space(budget, refresh_tokens) }
    }

    /// For `/prune`. The user wants a smaller context, so pruned copies are not replaced by current ones.
    pub fn manual(budget: &Budget) -> Self {
        Self::freeing_space(budget, 0)
    }

    /// For `/approve clear`: recent use protects nothing.
    pub fn clearing(budget: &Budget) -> Self {
        Self { protected_tokens: 0, working_set_steps: 0, ..Self::manual(budget) }
    }

    fn freeing_space(budget: &Budget, for_any: u64) -> Self {
        let economy = Self::economy(budget);
        Self {
            refresh_limits: refresh::TokenLimits { for_any, ..economy.refresh_limits },
            dead_in_tail: true,
            ..economy
        }
    }

    /// The first protected entry. The last step is protected whatever its size.
    pub fn tail_start(&self, view: &View) -> usize {
        let steps = (PROTECTED_STEPS * self.retention.sqrt()) as u64;
        let is_recent = |entry: &Entry| !entry.is_result() && view.step - entry.step <= steps;
        let recent = view.entries.iter().position(is_recent).unwrap_or(0);
        view.tail_start(self.protected_tokens).max(recent).min(view.last_step_start())
    }

    pub fn outline_steps(&self) -> u64 {
        (OUTLINE_STEPS * self.retention) as u64
    }

    /// Whether an attachment stays: through its own turn, and then as long as a file that was read for an earlier
    /// prompt.
    pub fn keeps_attachment(&self, view: &View, entry: &Entry) -> bool {
        entry.step >= view.step_at_last_prompt || view.step - entry.step <= (READ_EARLIER_STEPS * self.retention) as u64
    }

    pub fn in_working_set(&self, view: &View, path: &str) -> bool {
        if view.pinned_files.contains(path) || view.focus.attached.contains(path) {
            return true;
        }
        let Some(file) = view.ledger.get(path) else { return false };
        let within = |step: Option<u64>, steps: f64| {
            step.is_some_and(|step| view.step - step <= (steps as u64).min(self.working_set_steps))
        };
        let retention = self.retention(file);
        let is_for_this_prompt = file.last_used > Some(view.step_at_last_prompt);
        let after_read = if is_for_this_prompt { READ_STEPS } else { READ_EARLIER_STEPS } * retention;
        let after_return = (file.longest_absence as f64 * RETURN_MARGIN).min(MOST_RETURN_STEPS * retention * retention);
        within(file.last_used, after_read.max(after_return))
            || within(file.last_changed, (CHANGED_STEPS * retention).max(LEAST_CHANGED_STEPS))
            || (within(file.last_changed, PLAN_STEPS) && file.has_open_items())
    }

    /// The factor on how long a file stays. A small one stays longer: it costs less to keep, and rereading any file
    /// costs a step.
    fn retention(&self, file: &FileKnowledge) -> f64 {
        (USUAL_FILE_BYTES / file.shown_bytes().max(1) as f64).sqrt().clamp(0.6, 3.0) * self.retention
    }
}
