//! Where a line of one version of a text is in another. The ledger and the history of files both follow lines by it.

mod fate;
mod index;
mod matching;

pub use fate::{Fate, follow};
pub use index::LineIndex;
pub use matching::are_alike;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use similar::DiffTag;

use super::{Hash, diff};

/// Lines that two versions share.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub count: usize,
}

impl Move {
    pub fn old(&self) -> Range<usize> {
        self.from..self.from + self.count
    }

    /// The old and the new number of each line.
    pub fn pairs(self) -> impl Iterator<Item = (usize, usize)> {
        self.old().zip(self.to..)
    }
}

/// The lines of an earlier text that no edit in the editor has touched. Unlike a diff, this can tell identical lines
/// apart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Untouched {
    /// The hash of that text.
    pub since: Hash,
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    /// In order, in both versions.
    pub moves: &'a [Move],
    /// The new version's number of lines.
    pub line_count: usize,
}

/// The lines that two versions share, in order.
pub fn moves_between<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<Move> {
    let equal = diff(old, new).into_iter().filter(|(tag, ..)| *tag == DiffTag::Equal);
    equal.map(|(_, old, new)| Move { from: old.start, to: new.start, count: old.len() }).collect()
}

impl Mapping<'_> {
    /// `None` if the line has changed.
    pub fn line(&self, old: usize) -> Option<usize> {
        self.within(old..old + 1).next().map(|step| step.to)
    }

    /// The parts of these lines that are still there.
    pub fn within(&self, old: Range<usize>) -> impl Iterator<Item = Move> {
        let first = self.moves.partition_point(|step| step.old().end <= old.start);
        let touching = self.moves[first..].iter().take_while(move |step| step.from < old.end);
        touching.filter_map(move |step| {
            let (from, end) = (step.from.max(old.start), step.old().end.min(old.end));
            (from < end).then(|| Move { from, to: step.to + (from - step.from), count: end - from })
        })
    }

    /// The new range of these old lines: all that lies between the nearest unchanged lines above and below them.
    pub fn place_of(&self, old: Range<usize>) -> Range<usize> {
        let above = self.moves[..self.moves.partition_point(|step| step.from < old.start)].last();
        let start = above.map_or(0, |step| step.to + step.count.min(old.start.saturating_sub(step.from)));
        let below = self.moves.get(self.moves.partition_point(|step| step.old().end <= old.end));
        let end = below.map_or(self.line_count, |step| step.to + old.end.saturating_sub(step.from));
        start..end.max(start)
    }
}
