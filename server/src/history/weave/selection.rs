//! Some of the lines that the agent's changes have added and removed.

use std::collections::BTreeSet;

use crate::log::record::ChangedLines;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Added,
    Removed,
}

/// One line that a change added or removed. It is numbered in the change's own versions, so later edits never shift it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mark {
    pub change: u64,
    pub side: Side,
    pub line: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Selection(BTreeSet<Mark>);

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn changes(&self) -> BTreeSet<u64> {
        self.0.iter().map(|mark| mark.change).collect()
    }

    pub fn of_changes(mut self, changes: &BTreeSet<u64>) -> Self {
        self.0.retain(|mark| changes.contains(&mark.change));
        self
    }

    pub(super) fn has(&self, mark: Option<Mark>) -> bool {
        mark.is_some_and(|mark| self.0.contains(&mark))
    }

    pub fn from_log(lines: &[ChangedLines]) -> Self {
        let mut marks = BTreeSet::new();
        for ChangedLines { change, added, removed } in lines {
            for (side, ranges) in [(Side::Added, added), (Side::Removed, removed)] {
                let numbers = ranges.iter().flat_map(|&[start, end]| start..end);
                marks.extend(numbers.map(|line| Mark { change: *change, side, line }));
            }
        }
        Self(marks)
    }

    pub fn for_log(&self) -> Vec<ChangedLines> {
        let marks = Vec::from_iter(self.0.iter().copied());
        let of_change = |marks: &[Mark]| {
            let (added, removed) = marks.split_at(marks.partition_point(|mark| mark.side == Side::Added));
            ChangedLines { change: marks[0].change, added: ranges(added), removed: ranges(removed) }
        };
        marks.chunk_by(|a, b| a.change == b.change).map(of_change).collect()
    }
}

fn ranges(marks: &[Mark]) -> Vec<[usize; 2]> {
    marks.chunk_by(|a, b| a.line + 1 == b.line).map(|run| [run[0].line, run[0].line + run.len()]).collect()
}

impl FromIterator<Mark> for Selection {
    fn from_iter<Marks: IntoIterator<Item = Mark>>(marks: Marks) -> Self {
        Self(marks.into_iter().collect())
    }
}
