//! Takes hunks back, in a text that may have changed since.

use super::{
    CONTEXT_LINES, Hunk,
    abridge::Part,
    remains::{self, Remains},
    search::LineIndex,
};
use crate::text::{Hash, Snapshot, endings, lines_with_endings};

/// How many neighbours must match, above and below.
type Neighbours = (usize, usize);

const ALL: &[Neighbours] = &[(CONTEXT_LINES, CONTEXT_LINES)];
const NEAREST: &[Neighbours] = &[(1, 1)];
const SOME: &[Neighbours] = &[(1, 1), (CONTEXT_LINES, 0), (0, CONTEXT_LINES), (1, 0), (0, 1)];

/// Where a hunk stands in a text.
enum Standing {
    At(usize),
    /// The user has already taken it back.
    Gone,
    Changed,
}

/// The text without these hunks. Fails with the line, from 1, of a hunk that has been changed since.
pub fn revert(current: &Snapshot, hunks: &[Hunk]) -> Result<String, usize> {
    let index = LineIndex::new(current.hashes());
    let mut text = String::with_capacity(current.text().len());
    let (mut copied_to, mut shift) = (0, 0);
    for hunk in hunks {
        let site = Site::of(hunk, current, &index, shift);
        let start = match site.standing(hunk) {
            Standing::Gone => continue,
            Standing::At(start) if start >= copied_to => start,
            _ => return Err(site.expected + 1),
        };
        shift = start as isize - hunk.new_line as isize;
        append_lines(&mut text, current.exact(copied_to..start));
        append_lines(&mut text, &old_text(hunk, current, start).ok_or(site.expected + 1)?);
        copied_to = start + hunk.new_lines().len();
    }
    append_lines(&mut text, current.exact(copied_to..current.line_count()));
    Ok(text)
}

/// The same for review, where what this removes is what the user can take back. A hunk that has been edited since goes with those edits, and one that is lost stays in.
/// Lines that have been added in the middle of one are not its own.
pub fn revert_loosely(current: &Snapshot, hunks: &[Hunk]) -> String {
    let index = LineIndex::new(current.hashes());
    let mut text = String::with_capacity(current.text().len());
    let (mut copied_to, mut shift) = (0, 0);
    for hunk in hunks {
        let site = Site::of(hunk, current, &index, shift);
        let found = match site.standing(hunk) {
            Standing::At(start) => {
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

/// What is known of a hunk's place.
struct Site<'a> {
    current: &'a Snapshot,
    index: &'a LineIndex<'a>,
    before: Vec<Hash>,
    after: Vec<Hash>,
    expected: usize,
}

impl<'a> Site<'a> {
    fn of(hunk: &Hunk, current: &'a Snapshot, index: &'a LineIndex<'a>, shift: isize) -> Self {
        let (before, after) = (hunk.line_hashes(Part::Before), hunk.line_hashes(Part::After));
        Self { current, index, before, after, expected: hunk.new_line.saturating_add_signed(shift) }
    }

    fn standing(&self, hunk: &Hunk) -> Standing {
        let new = hunk.line_hashes(Part::New);
        let exact = self.locate(&new, ALL);
        if exact.is_none() && self.locate(&hunk.line_hashes(Part::Old), ALL).is_some() {
            return Standing::Gone;
        }
        // Blank lines, or none, would be found beside any one neighbour.
        let looser = if hunk.new.trim().is_empty() { NEAREST } else { SOME };
        exact.or_else(|| self.locate(&new, looser)).map_or(Standing::Changed, Standing::At)
    }

    fn has_old_lines(&self, hunk: &Hunk) -> bool {
        !hunk.old.trim().is_empty() && self.locate(&hunk.line_hashes(Part::Old), SOME).is_some()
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
