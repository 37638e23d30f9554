//! From the line numbers of one version of a file to those of the next.

use std::ops::Range;

use similar::DiffTag;

use crate::{log::record::Move, text::hunk};

#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    /// In order, in both versions.
    pub moves: &'a [Move],
    /// Of the new version.
    pub line_count: usize,
}

/// The lines that two versions share, in order.
pub fn moves_between<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<Move> {
    let equal = hunk::diff(old, new).into_iter().filter(|(tag, ..)| *tag == DiffTag::Equal);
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

    /// All that now stands between the nearest lines above and below these that are still there.
    pub fn place_of(&self, old: Range<usize>) -> Range<usize> {
        let above = self.moves[..self.moves.partition_point(|step| step.from < old.start)].last();
        let start = above.map_or(0, |step| step.to + step.count.min(old.start.saturating_sub(step.from)));
        let below = self.moves.get(self.moves.partition_point(|step| step.old().end <= old.end));
        let end = below.map_or(self.line_count, |step| step.to + old.end.saturating_sub(step.from));
        start..end.max(start)
    }
}
