//! Takes hunks back, in a text that may have changed since.

use std::sync::Arc;

use super::{
    Hunk,
    abridge::Part,
    remains::{self, Remains},
    search::LineIndex,
    site::{Site, Standing},
};
use crate::text::{Hash, Snapshot, endings, lines_with_endings};

/// The text without these hunks. Fails with the line, from 1, of a hunk that has been changed since.
pub fn revert(current: &Snapshot, hunks: &[Hunk]) -> Result<String, usize> {
    let (text, first_changed) = revert_unchanged(current, hunks);
    first_changed.map_or(Ok(text), Err)
}

/// The text without a series of changes, of which some hunks are gone already. Neighbours cannot tell such a hunk from an
/// edited one or from a twin. So a result counts only if the series, made on it again, gives the `outcome` that it gave then.
pub fn revert_the_rest(current: &Arc<Snapshot>, series: &[&[Hunk]], outcome: Hash) -> Option<Arc<Snapshot>> {
    let mut reverted = current.clone();
    for hunks in series.iter().rev() {
        let (text, _) = revert_unchanged(&reverted, hunks);
        reverted = Snapshot::new(text).into();
    }
    [reverted, current.clone()].into_iter().find(|text| replay(text, series) == Some(outcome))
}

/// The hash that the text has after the series.
fn replay(text: &Snapshot, series: &[&[Hunk]]) -> Option<Hash> {
    let mut lines = text.hashes().to_vec();
    for hunks in series {
        lines = apply(&lines, hunks)?;
    }
    Some(Hash::of_lines(&lines))
}

/// `None` if a hunk's old lines are not where they were.
fn apply(lines: &[Hash], hunks: &[Hunk]) -> Option<Vec<Hash>> {
    let mut applied = Vec::with_capacity(lines.len());
    let mut copied_to = 0;
    for hunk in hunks {
        if lines.get(hunk.old_lines())? != hunk.line_hashes(Part::Old) {
            return None;
        }
        applied.extend(lines.get(copied_to..hunk.old_line)?);
        applied.extend(hunk.line_hashes(Part::New));
        copied_to = hunk.old_lines().end;
    }
    applied.extend(&lines[copied_to..]);
    Some(applied)
}

/// Leaves the hunks that have been changed since, and gives the line of the first.
fn revert_unchanged(current: &Snapshot, hunks: &[Hunk]) -> (String, Option<usize>) {
    let index = LineIndex::new(current.hashes());
    let mut text = String::with_capacity(current.text().len());
    let (mut copied_to, mut shift, mut first_changed) = (0, 0, None);
    for hunk in hunks {
        let site = Site::of(hunk, current, &index, shift);
        let found = match site.standing(hunk) {
            Standing::Gone(start) => {
                shift = (start + hunk.old_lines().len()) as isize - hunk.new_lines().end as isize;
                continue;
            }
            Standing::At(start) if start >= copied_to => old_text(hunk, current, start).map(|old| (start, old)),
            _ => None,
        };
        let Some((start, old)) = found else {
            first_changed.get_or_insert(site.expected + 1);
            continue;
        };
        shift = start as isize - hunk.new_line as isize;
        append_lines(&mut text, current.exact(copied_to..start));
        append_lines(&mut text, &old);
        copied_to = start + hunk.new_lines().len();
    }
    append_lines(&mut text, current.exact(copied_to..current.line_count()));
    (text, first_changed)
}

/// For review, where what this removes is what the user can take back. A hunk that has been edited since goes with those
/// edits, and one that is lost stays in. Lines that have been added in the middle of one are not its own.
pub fn revert_loosely(current: &Snapshot, hunks: &[Hunk]) -> String {
    let index = LineIndex::new(current.hashes());
    let mut text = String::with_capacity(current.text().len());
    let (mut copied_to, mut shift) = (0, 0);
    for hunk in hunks {
        let site = Site::of(hunk, current, &index, shift);
        let found = match site.standing(hunk) {
            Standing::At(start) | Standing::Perhaps(start) => {
                let own = (start..start + hunk.new_lines().len()).collect();
                old_text(hunk, current, start).map(|old| (Remains { start, own }, old))
            }
            Standing::Changed if !site.has_old_lines(hunk) => {
                let old =
                    hunk.whole_old("").map(|old| endings::restore("", &old, endings::ending_near(current.text(), 0)));
                remains::find(hunk, current, &index).zip(old)
            }
            _ => None,
        };
        let Some((Remains { start, own }, old)) = found.filter(|(remains, _)| remains.start >= copied_to) else {
            continue;
        };
        shift = start as isize - hunk.new_line as isize;
        append_lines(&mut text, current.exact(copied_to..start));
        append_lines(&mut text, &old);
        copied_to = start;
        for line in own {
            append_lines(&mut text, current.exact(copied_to..line));
            copied_to = line + 1;
        }
    }
    append_lines(&mut text, current.exact(copied_to..current.line_count()));
    text
}

/// What replaces the hunk at `start`. If the file's line endings have been converted since, it follows suit.
fn old_text(hunk: &Hunk, current: &Snapshot, start: usize) -> Option<String> {
    let replaced = current.exact(start..start + hunk.new_lines().len());
    let old = hunk.whole_old(replaced)?;
    let endings_of = |text| lines_with_endings(text).map(endings::ending_of);
    if endings_of(replaced).eq(endings_of(&hunk.new)) {
        return Some(old);
    }
    let ending = endings::ending_near(current.text(), current.bytes(start..start).start);
    Some(endings::restore(replaced, &old, ending))
}

/// What was once the last line may have no ending, and must not run into lines added since.
fn append_lines(text: &mut String, lines: &str) {
    if !lines.is_empty() && !text.is_empty() && !text.ends_with(['\n', '\r']) {
        text.push_str(endings::ending_near(text, text.len()));
    }
    text.push_str(lines);
}
