//! Finds a hunk in a text by its neighbours.

use super::{CONTEXT_LINES, Hunk, abridge::Part, search::LineIndex};
use crate::text::{Hash, Snapshot};

/// How many neighbours must match, above and below.
type Neighbours = (usize, usize);

const ALL: &[Neighbours] = &[(CONTEXT_LINES, CONTEXT_LINES)];
const NEAREST: &[Neighbours] = &[(1, 1)];
const SEVERAL: &[Neighbours] = &[(1, 1), (CONTEXT_LINES, 0), (0, CONTEXT_LINES)];
const ONE: &[Neighbours] = &[(1, 0), (0, 1)];

/// Where a hunk stands in a text.
pub enum Standing {
    At(usize),
    /// Little speaks for this place, and the old lines stand at another. Good enough to mark, but not to revert unseen.
    Perhaps(usize),
    /// The user has already taken it back, and the old lines start here.
    Gone(usize),
    Changed,
}

/// What is known of a hunk's place.
pub struct Site<'a> {
    current: &'a Snapshot,
    index: &'a LineIndex<'a>,
    before: Vec<Hash>,
    after: Vec<Hash>,
    pub expected: usize,
}

impl<'a> Site<'a> {
    pub fn of(hunk: &Hunk, current: &'a Snapshot, index: &'a LineIndex<'a>, shift: isize) -> Self {
        let (before, after) = (hunk.line_hashes(Part::Before), hunk.line_hashes(Part::After));
        Self { current, index, before, after, expected: hunk.new_line.saturating_add_signed(shift) }
    }

    pub fn standing(&self, hunk: &Hunk) -> Standing {
        let new = hunk.line_hashes(Part::New);
        if let Some(start) = self.locate(&new, ALL) {
            return Standing::At(start);
        }
        let old = hunk.line_hashes(Part::Old);
        if let Some(start) = self.locate(&old, ALL) {
            return Standing::Gone(start);
        }
        // Blank lines, or none, would be found beside any one neighbour.
        let (firm, weak) = if hunk.new.trim().is_empty() { (&[][..], NEAREST) } else { (SEVERAL, ONE) };
        if let Some(start) = self.locate(&new, firm) {
            return Standing::At(start);
        }
        let Some(start) = self.locate(&new, weak) else { return Standing::Changed };
        let is_elsewhere = |old_start: usize| !(start..=start + new.len()).contains(&old_start);
        if start != self.expected && self.locate(&old, NEAREST).is_some_and(is_elsewhere) {
            return Standing::Perhaps(start);
        }
        Standing::At(start)
    }

    pub fn has_old_lines(&self, hunk: &Hunk) -> bool {
        let old = hunk.line_hashes(Part::Old);
        !hunk.old.trim().is_empty() && (self.locate(&old, SEVERAL).is_some() || self.locate(&old, ONE).is_some())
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
        let last_start = self.current.line_count().checked_sub(wanted.len())?;
        let matches = |start: &usize| self.current.has_at(&wanted, *start);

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
