//! Finds a hunk in a text by its neighbours.

use super::{CONTEXT_LINES, Hunk, abridge::Part, search::LineIndex};
use crate::text::Hash;

/// How many neighbours must match, above and below.
type Neighbours = (usize, usize);

const ALL: &[Neighbours] = &[(CONTEXT_LINES, CONTEXT_LINES)];
const NEAREST: &[Neighbours] = &[(1, 1)];
const SOME: &[Neighbours] = &[(1, 1), (CONTEXT_LINES, 0), (0, CONTEXT_LINES), (1, 0), (0, 1)];

/// Where a hunk stands in a text.
pub enum Standing {
    At(usize),
    /// The user has already taken it back.
    Gone,
    Changed,
}

/// What is known of a hunk's place.
pub struct Site<'a> {
    index: &'a LineIndex<'a>,
    before: Vec<Hash>,
    after: Vec<Hash>,
    expected: usize,
}

impl<'a> Site<'a> {
    pub fn of(hunk: &Hunk, index: &'a LineIndex<'a>, expected: usize) -> Self {
        let (before, after) = (hunk.line_hashes(Part::Before), hunk.line_hashes(Part::After));
        Self { index, before, after, expected }
    }

    pub fn standing(&self, hunk: &Hunk) -> Standing {
        let new = hunk.line_hashes(Part::New);
        let exact = self.locate(&new, ALL);
        if exact.is_none() && self.locate(&hunk.line_hashes(Part::Old), ALL).is_some() {
            return Standing::Gone;
        }
        // Blank lines, or none, would be found beside any one neighbour.
        let looser = if hunk.new.trim().is_empty() { NEAREST } else { SOME };
        let loose = || self.locate(&new, looser).filter(|&start| !self.may_be_twin(hunk, start));
        exact.or_else(loose).map_or(Standing::Changed, Standing::At)
    }

    pub fn has_old_lines(&self, hunk: &Hunk) -> bool {
        !hunk.old.trim().is_empty() && self.locate(&hunk.line_hashes(Part::Old), SOME).is_some()
    }

    /// Whether new lines that were found at `start` by few neighbours may be another's, since the old ones fit better.
    fn may_be_twin(&self, hunk: &Hunk, start: usize) -> bool {
        if start == self.expected {
            return false;
        }
        let Some(old_start) = self.locate(&hunk.line_hashes(Part::Old), NEAREST) else { return false };
        let is_elsewhere = !(start..=start + hunk.new_lines().len()).contains(&old_start);
        let is_nearer = old_start.abs_diff(self.expected) < start.abs_diff(self.expected);
        is_elsewhere && (is_nearer || hunk.new.trim().is_empty())
    }

    /// Where `body` stands between the hunk's neighbours, trying each amount of them in turn.
    fn locate(&self, body: &[Hash], amounts: &[Neighbours]) -> Option<usize> {
        amounts.iter().find_map(|&amount| self.locate_between(body, amount))
    }

    /// A match must stand where it is expected, or be the only one.
    fn locate_between(&self, body: &[Hash], (above, below): Neighbours) -> Option<usize> {
        let lead = &self.before[self.before.len().saturating_sub(above)..];
        let trail = &self.after[..self.after.len().min(below)];
        let wanted = [lead, body, trail].concat();
        let lines = self.index.lines();
        let last_start = lines.len().checked_sub(wanted.len())?;
        let matches = |start: &usize| lines.get(*start..).is_some_and(|rest| rest.starts_with(&wanted));

        // Fewer neighbours than asked for means the edge of the file, and that edge must still be there.
        let start = match (lead.len() < above, trail.len() < below) {
            (true, true) => (last_start == 0).then_some(0).filter(matches),
            (true, false) => Some(0).filter(matches),
            (false, true) => Some(last_start).filter(matches),
            (false, false) => {
                self.expected.checked_sub(lead.len()).filter(matches).or_else(|| self.index.only_place(&wanted))
            }
        };
        Some(start? + lead.len())
    }
}
