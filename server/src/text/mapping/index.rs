//! Finds runs of lines in a text without reading all of it for each.

use std::cell::OnceCell;

use crate::text::Hash;

/// Lines are looked up this many at a time, since a single line may stand all over the text.
const KEY_LINES: usize = 8;

pub struct LineIndex<'a> {
    lines: &'a [Hash],
    /// Every line's number, ordered by the lines from there on. It is built when first needed.
    sorted: OnceCell<Vec<usize>>,
}

impl<'a> LineIndex<'a> {
    pub fn new(lines: &'a [Hash]) -> Self {
        Self { lines, sorted: OnceCell::new() }
    }

    /// Where `wanted` starts, if it stands in exactly one place.
    pub fn only_place(&self, wanted: &[Hash]) -> Option<usize> {
        let keys = wanted.windows(wanted.len().clamp(1, KEY_LINES)).enumerate();
        let (offset, rarest) =
            keys.map(|(offset, key)| (offset, self.places_of(key))).min_by_key(|(_, places)| places.len())?;
        let starts = rarest.iter().filter_map(|place| place.checked_sub(offset));
        let mut found = starts.filter(|&start| self.lines[start..].starts_with(wanted));
        let first = found.next()?;
        found.next().is_none().then_some(first)
    }

    fn places_of(&self, key: &[Hash]) -> &[usize] {
        let sorted = self.sorted.get_or_init(|| {
            let mut starts: Vec<usize> = (0..self.lines.len()).collect();
            starts.sort_unstable_by_key(|&start| self.lines_from(start, KEY_LINES));
            starts
        });
        let first = sorted.partition_point(|&start| self.lines_from(start, key.len()) < key);
        let end = sorted.partition_point(|&start| self.lines_from(start, key.len()) <= key);
        &sorted[first..end]
    }

    fn lines_from(&self, start: usize, at_most: usize) -> &[Hash] {
        &self.lines[start..self.lines.len().min(start + at_most)]
    }
}
