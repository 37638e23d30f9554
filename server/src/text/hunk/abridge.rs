//! Makes hunks small enough to log, by leaving out the unchanged parts of very long lines.
//!
//! A shortened line can be found again by its hash, and then the file itself has the bytes that were left out.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Hunk, shared};
use crate::text::{Hash, Snapshot, endings, line_hashes, lines_with_endings, without_ending};

/// A context line, or an unchanged stretch of a changed line, is shortened from this length on.
const LONG_BYTES: usize = 500;

/// How much is kept at either end of a shortened stretch, for readability.
const MARGIN_BYTES: usize = 20;

/// A margin grows by up to this much to take in a whole word: half an API key would escape the log's masking.
const LONGEST_WORD_BYTES: usize = 200;

const ELLIPSIS: &str = "[…]";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Abridged {
    /// For each shortened line: its text in the hunk, its number there, and the hash of the whole line.
    lines: Vec<(Part, usize, Hash)>,
    /// In order.
    gaps: Vec<Gap>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Before,
    Old,
    New,
    After,
}

/// An ellipsis at byte `at` of `old`, which stands for the bytes `start..end` of a whole line of `new`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Gap {
    at: usize,
    line: usize,
    start: usize,
    end: usize,
}

/// The result can be shown, but its texts are no longer the file's. Hunks of short lines stay as they are.
pub fn abridge(mut hunks: Vec<Hunk>) -> Vec<Hunk> {
    for hunk in hunks.iter_mut().filter(|hunk| hunk.abridged.is_none()) {
        let mut abridged = Abridged::default();
        hunk.before = abridged.shorten_neighbours(Part::Before, &hunk.before);
        abridged.shorten_change(hunk);
        hunk.after = abridged.shorten_neighbours(Part::After, &hunk.after);
        hunk.abridged = (!abridged.lines.is_empty()).then_some(abridged);
    }
    hunks
}

impl Abridged {
    fn shorten_neighbours(&mut self, part: Part, text: &str) -> String {
        let mut short = String::new();
        for (number, line) in lines_with_endings(text).enumerate() {
            let bare = without_ending(line);
            if bare.len() < LONG_BYTES {
                short.push_str(line);
            } else {
                short.extend([&bare[..within_margins(bare, 0..bare.len()).start], ELLIPSIS, endings::ending_of(line)]);
                self.lines.push((part, number, Hash::of(bare)));
            }
        }
        short
    }

    fn shorten_change(&mut self, hunk: &mut Hunk) {
        let cuts = cuts(&hunk.old, &hunk.new);
        if cuts.is_empty() {
            return;
        }
        let (old, new) = (Snapshot::new(std::mem::take(&mut hunk.old)), Snapshot::new(std::mem::take(&mut hunk.new)));
        let (mut old_copied, mut new_copied) = (0, 0);
        for (in_old, in_new) in cuts {
            hunk.old.push_str(&old.text()[old_copied..in_old.start]);
            hunk.new.push_str(&new.text()[new_copied..in_new.start]);
            (old_copied, new_copied) = (in_old.end, in_new.end);

            let line = new.line_at(in_new.start);
            let start = in_new.start - new.bytes(line..line).start;
            self.gaps.push(Gap { at: hunk.old.len(), line, start, end: start + in_new.len() });
            self.remember(Part::Old, &old, old.line_at(in_old.start));
            self.remember(Part::New, &new, line);
            hunk.old.push_str(ELLIPSIS);
            hunk.new.push_str(ELLIPSIS);
        }
        hunk.old.push_str(&old.text()[old_copied..]);
        hunk.new.push_str(&new.text()[new_copied..]);
    }

    fn remember(&mut self, part: Part, whole: &Snapshot, line: usize) {
        let entry = (part, line, whole.hashes()[line]);
        if self.lines.iter().rfind(|(of, ..)| *of == part) != Some(&entry) {
            self.lines.push(entry);
        }
    }
}

/// The bytes to leave out of `old` and of `new`. They are the same in both, and hold no line ending.
fn cuts(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let mut cuts = Vec::new();
    for stretch in shared::stretches(old, new, LONG_BYTES) {
        let in_new = |offset: usize| offset - stretch.old_start + stretch.new_start;
        let mut start = old.ceil_char_boundary(stretch.old_start);
        let end = old.floor_char_boundary(stretch.old_start + stretch.length);
        for line in lines_with_endings(&old[start..end]) {
            let length = without_ending(line).len();
            if length >= LONG_BYTES {
                let cut = within_margins(old, start..start + length);
                cuts.push((cut.clone(), in_new(cut.start)..in_new(cut.end)));
            }
            start += line.len();
        }
    }
    cuts
}

/// What is left of a long stretch without its margins.
fn within_margins(text: &str, stretch: Range<usize>) -> Range<usize> {
    let start = text.ceil_char_boundary(stretch.start + MARGIN_BYTES);
    let end = text.floor_char_boundary(stretch.end - MARGIN_BYTES);
    let middle = text[start..end].bytes();
    start + rest_of_word(middle.clone())..end - rest_of_word(middle.rev())
}

fn rest_of_word(bytes: impl Iterator<Item = u8>) -> usize {
    let ends_word = |byte: u8| !byte.is_ascii_alphanumeric() && !b"-_.+/=".contains(&byte);
    bytes.take(LONGEST_WORD_BYTES).position(ends_word).unwrap_or(0)
}

impl Hunk {
    /// The hashes that these lines have in the file.
    pub fn line_hashes(&self, part: Part) -> Vec<Hash> {
        let mut hashes = line_hashes(match part {
            Part::Before => &self.before,
            Part::Old => &self.old,
            Part::New => &self.new,
            Part::After => &self.after,
        });
        for &(of, line, whole) in self.abridged.iter().flat_map(|abridged| &abridged.lines) {
            if let Some(hash) = hashes.get_mut(line).filter(|_| of == part) {
                *hash = whole;
            }
        }
        hashes
    }

    /// `old` with its gaps filled from the hunk's lines in the file. `None` if a damaged log makes that impossible.
    pub fn whole_old(&self, whole_new: &str) -> Option<String> {
        let Some(abridged) = &self.abridged else { return Some(self.old.clone()) };
        let lines: Vec<&str> = lines_with_endings(whole_new).collect();
        let (mut whole, mut copied_to) = (String::new(), 0);
        for gap in &abridged.gaps {
            whole.push_str(self.old.get(copied_to..gap.at)?);
            whole.push_str(lines.get(gap.line)?.get(gap.start..gap.end)?);
            copied_to = gap.at + ELLIPSIS.len();
        }
        whole.push_str(self.old.get(copied_to..)?);
        (line_hashes(&whole) == self.line_hashes(Part::Old)).then_some(whole)
    }
}
