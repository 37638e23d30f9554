//! Takes the agent's lines back, and says beforehand whether that would harm anything.

use anyhow::{Result, bail};

use super::{Line, Selection, State, Weave};
use crate::text::Snapshot;

/// What stands next to deleted lines, compared with when they were deleted.
#[derive(PartialEq)]
enum Neighbour {
    Same,
    Changed,
    Inserted,
}

impl Weave {
    /// Hides the lines that these changes added, with what has been typed over them, and shows those they removed.
    pub fn undo(&mut self, lines: &Selection) {
        self.step += 1;
        let mut is_typed_over = vec![false; self.edits.len()];
        let is_withdrawn = |line: &Line, is_typed_over: &[bool]| {
            lines.has(self.added_mark(line)) || line.added.is_some_and(|added| is_typed_over[added.edit])
        };
        for (edit, removed) in self.lines_by_edit(Line::removed).iter().enumerate() {
            let is_typing = self.edits[edit].author.is_none() && self.edits[edit].adds;
            is_typed_over[edit] =
                is_typing && removed.iter().any(|&index| is_withdrawn(&self.lines[index], &is_typed_over));
        }
        let new_state = |line: &Line| match line.removed() {
            _ if is_withdrawn(line, &is_typed_over) => State::Withdrawn,
            Some(removed) if is_typed_over[removed.edit] || lines.has(self.removed_mark(line)) => State::Present,
            _ => line.state,
        };
        let states: Vec<State> = self.lines.iter().map(new_state).collect();
        for (line, state) in self.lines.iter_mut().zip(states) {
            line.set(state, self.step);
        }
    }

    /// Replays a logged reversal, which resulted in the text `new`.
    pub fn reverse(&mut self, id: u64, lines: &Selection, new: &Snapshot) {
        let first_step = self.step + 1;
        self.undo(lines);
        self.follow(new, None);
        self.reversals.insert(id, first_step..self.step + 1);
    }

    /// Replays the restore of a reversal, which resulted in the text `new`.
    pub fn restore(&mut self, reversal: u64, new: &Snapshot) {
        self.step += 1;
        let steps = self.reversals.get(&reversal).cloned().unwrap_or_default();
        for index in 0..self.lines.len() {
            if self.lines[index].past.last().is_some_and(|(step, _)| steps.contains(step)) {
                let state = self.state_before(&self.lines[index], steps.start);
                self.lines[index].set(state, self.step);
            }
        }
        self.follow(new, None);
    }

    /// Checks that these lines can be undone safely without the user's review. The error says why not.
    pub fn check(&self, lines: &Selection) -> Result<()> {
        self.check_deletions(lines)?;
        let added = self.lines_by_edit(|line| line.added.filter(|_| lines.has(self.added_mark(line))));
        let returning = self.lines_by_edit(|line| line.removed().filter(|_| self.returns(line, lines)));
        for (edit, (added, returning)) in added.iter().zip(&returning).enumerate() {
            let changed = added.iter().copied().find(|&index| self.is_built_on(index, lines));
            let changed = changed.or_else(|| self.inserted_among(added, lines));
            if let Some(index) = changed {
                bail!("the lines near {} have been changed since", self.number_of(index) + 1);
            }
            let placed_by = if self.edits[edit].adds { added } else { returning };
            if let Some(&index) = placed_by.iter().find(|&&index| self.lines[index].is_doubtful) {
                bail!(Self::doubt_at(self.number_of(index)));
            }
        }
        Ok(())
    }

    /// Whether the deleted lines among these still have a place to return to.
    pub fn check_deletions(&self, lines: &Selection) -> Result<()> {
        let returning = self.lines_by_edit(|line| line.removed().filter(|_| self.returns(line, lines)));
        for (edit, returning) in returning.iter().enumerate() {
            if self.has_lost_its_place(edit, returning, lines) {
                bail!("the lines near {} have been changed since", self.number_of(returning[0]) + 1);
            }
        }
        Ok(())
    }

    fn returns(&self, line: &Line, lines: &Selection) -> bool {
        lines.has(self.removed_mark(line)) && !lines.has(self.added_mark(line))
    }

    pub fn doubt_at(line: usize) -> String {
        let line = line + 1;
        format!(
            "lines have been moved or copied near {line}, so the change's place is in doubt; take it back by itself"
        )
    }

    /// Whether a line is in the text once these are undone.
    fn stays(&self, index: usize, lines: &Selection) -> bool {
        let line = &self.lines[index];
        !lines.has(self.added_mark(line)) && (line.is_present() || lines.has(self.removed_mark(line)))
    }

    /// Whether an added line has given way to an edit that is not undone with it.
    fn is_built_on(&self, index: usize, lines: &Selection) -> bool {
        let line = &self.lines[index];
        let (Some(added), Some(removed)) = (line.added, line.removed()) else { return false };
        // If the user merely deleted a line that the agent had inserted, that is no conflict.
        let (added, removed) = (self.edits[added.edit], self.edits[removed.edit]);
        let is_merely_gone = !added.removes && !removed.adds && removed.author.is_none();
        !is_merely_gone && !lines.has(self.removed_mark(line))
    }

    /// A line that was inserted among the added ones, and would be stranded if they were undone.
    fn inserted_among(&self, added: &[usize], lines: &Selection) -> Option<usize> {
        (*added.first()?..*added.last()?).find(|&index| self.lines[index].is_present() && self.stays(index, lines))
    }

    /// Whether a pure deletion can no longer be placed: both neighbours have changed, or new lines fill its gap.
    fn has_lost_its_place(&self, edit: usize, returning: &[usize], lines: &Selection) -> bool {
        let (Some(&first), Some(&last), false) = (returning.first(), returning.last(), self.edits[edit].adds) else {
            return false;
        };
        let step = self.edits[edit].step;
        let neighbour = |index: usize| {
            let line = &self.lines[index];
            let added_later = line.added.map(|added| self.edits[added.edit]).filter(|added| added.step > step);
            match (self.stays(index, lines), added_later) {
                (true, None) => Some(Neighbour::Same),
                (true, Some(added)) => Some(if added.removes { Neighbour::Changed } else { Neighbour::Inserted }),
                (false, _) if lines.has(self.added_mark(line)) => None,
                (false, _) => (self.state_before(line, step) == State::Present).then_some(Neighbour::Changed),
            }
        };
        let above = (0..first).rev().find_map(neighbour).unwrap_or(Neighbour::Same);
        let below = (last + 1..self.lines.len()).find_map(neighbour).unwrap_or(Neighbour::Same);
        let sides = [above, below];
        sides.contains(&Neighbour::Inserted) || !sides.contains(&Neighbour::Same)
    }
}
