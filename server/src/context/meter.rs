//! The size of the context in the provider's tokens.
//!
//! Each report is shared out among the entries that came since the last one. The size is then exact for all that has
//! been sent, and a rewrite subtracts what the removed entries really weighed. Only new text is estimated.

use super::Entry;

/// The decay factor: how much of the earlier evidence on the token ratio survives each usage report.
const MEMORY: f64 = 0.97;

/// Reported growth outside these multiples of our own count cannot be explained by a different tokenizer.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = 0.25..=4.0;

#[derive(Debug, Clone, Default)]
pub struct Meter {
    /// The system prompt's and tools' share of a report.
    setup: Option<f64>,
    /// The sum of all shares, and `unexplained`.
    measured: f64,
    /// What the provider reports beyond, or short of, any plausible share.
    unexplained: f64,
    /// No entry before this one lacks a share.
    measured_up_to: usize,
    /// The ratio of the first report, which includes the chat template's fixed overhead.
    first_ratio: Option<f64>,
    growth_reported: f64,
    growth_counted: f64,
    /// How far the latest reports exceeded our estimates. It is reset by a report that matches its estimate.
    in_doubt: f64,
    /// A report has come since the last rewrite.
    pub anchored: bool,
}

impl Meter {
    /// The provider's tokens per o200k token.
    pub fn ratio(&self) -> f64 {
        // The first report counts as a little evidence, so that one tiny step cannot set the ratio alone.
        const PRIOR_TOKENS: f64 = 100.0;
        (self.growth_reported + PRIOR_TOKENS * self.first_ratio.unwrap_or(1.0)) / (self.growth_counted + PRIOR_TOKENS)
    }

    pub fn has_reports(&self) -> bool {
        self.first_ratio.is_some()
    }

    pub fn setup_size(&self, setup_tokens: u64) -> f64 {
        self.setup.unwrap_or(setup_tokens as f64 * self.ratio())
    }

    pub fn entry_size(&self, entry: &Entry) -> f64 {
        entry.measured.unwrap_or(entry.tokens as f64 * self.ratio())
    }

    pub fn size(&self, setup_tokens: u64, entries: &[Entry]) -> f64 {
        (self.measured + self.unmeasured(setup_tokens, entries) * self.ratio()).max(0.0)
    }

    pub fn unmeasured(&self, setup_tokens: u64, entries: &[Entry]) -> f64 {
        let new = entries[self.measured_up_to..].iter().filter(|entry| entry.measured.is_none());
        (new.map(|entry| entry.tokens).sum::<u64>() + if self.setup.is_none() { setup_tokens } else { 0 }) as f64
    }

    pub fn report(&mut self, reported: u64, setup_tokens: u64, entries: &mut [Entry]) {
        if self.is_refuted_by(reported) {
            *self = Self::default();
            for entry in entries.iter_mut() {
                entry.measured = None;
            }
        }
        let (counted, growth) = (self.unmeasured(setup_tokens, entries), reported as f64 - self.measured);
        let excess = growth - counted * self.ratio();
        self.in_doubt = if excess > counted / 4.0 { self.in_doubt + excess } else { 0.0 };
        let mut scale = growth / counted;
        if !PLAUSIBLE.contains(&scale) {
            scale = self.ratio();
            self.unexplained += growth - counted * scale;
        } else if self.has_reports() {
            self.growth_reported = self.growth_reported * MEMORY + growth;
            self.growth_counted = self.growth_counted * MEMORY + counted;
        }
        self.first_ratio.get_or_insert(scale);
        self.setup.get_or_insert(setup_tokens as f64 * scale);
        for entry in &mut entries[self.measured_up_to..] {
            entry.measured.get_or_insert(entry.tokens as f64 * scale);
        }
        (self.measured, self.measured_up_to, self.anchored) = (reported as f64, entries.len(), true);
    }

    /// Whether the reports before this one were too high, so that all that was learned from them is wrong.
    fn is_refuted_by(&self, reported: u64) -> bool {
        self.in_doubt > self.measured / 20.0 && (reported as f64) < self.measured
    }

    /// How much of a report no tokenizer can account for.
    pub fn surplus(&self, reported: u64, setup_tokens: u64, entries: &[Entry]) -> f64 {
        let most = self.measured - self.unexplained + self.unmeasured(setup_tokens, entries) * PLAUSIBLE.end();
        reported as f64 - most
    }

    /// Whether a report is too small for what was sent, as when a server drops messages without saying so. `optional`
    /// is what a server may leave out legitimately: earlier reasoning, and images.
    pub fn looks_truncated(&self, reported: u64, setup_tokens: u64, entries: &[Entry], optional: f64) -> bool {
        let slack = if self.anchored { 64.0 + self.measured * 0.02 } else { 64.0 + self.measured * 0.25 };
        let known = self.measured - self.unexplained.max(self.in_doubt).max(0.0) - optional - slack;
        let new = entries[self.measured_up_to..].iter().filter(|entry| entry.measured.is_none());
        let new_setup = if self.setup.is_none() { setup_tokens as f64 * PLAUSIBLE.start() } else { 0.0 };
        (reported as f64) < known + new_setup + new.map(fewest_tokens).sum::<f64>() * self.ratio().min(1.0)
    }

    pub fn forget_setup(&mut self) {
        self.setup = None;
    }

    pub fn rewritten(&mut self, entries: &[Entry]) {
        let shares = self.setup.unwrap_or(0.0) + entries.iter().filter_map(|entry| entry.measured).sum::<f64>();
        let left = (shares / (self.measured - self.unexplained).max(1.0)).min(1.0);
        (self.unexplained, self.in_doubt) = (self.unexplained * left, self.in_doubt * left);
        (self.measured, self.measured_up_to, self.anchored) = (shares + self.unexplained, 0, false);
    }
}

/// A lower bound under any tokenizer. Some beat o200k by far on digits or other scripts, so the length caps it too.
fn fewest_tokens(entry: &Entry) -> f64 {
    const MOST_CHARS_PER_TOKEN: f64 = 4.5;
    (entry.tokens as f64).min(entry.text().chars().count() as f64 / MOST_CHARS_PER_TOKEN) * 0.7
}
