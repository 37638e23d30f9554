//! Changes to a text as whole lines: finding them, showing them, and taking them back.

use std::{
    fmt::Write,
    ops::Range,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::{Snapshot, endings, line_hashes, lines_with_endings, without_ending};

const CONTEXT_LINES: usize = 3;

/// Past this, the rest of a diff is correct but coarse.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// From 0.
    pub old_line: usize,
    pub new_line: usize,
    /// The neighbouring lines in the new text, by which the hunk is found again.
    pub before: String,
    pub old: String,
    pub new: String,
    pub after: String,
}

impl Hunk {
    pub fn old_lines(&self) -> Range<usize> {
        self.old_line..self.old_line + lines_with_endings(&self.old).count()
    }

    pub fn new_lines(&self) -> Range<usize> {
        self.new_line..self.new_line + lines_with_endings(&self.new).count()
    }
}

pub fn diff<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let (mut old_at, mut new_at) = (0, 0);
    // The ranges are counted up here: an empty side of an operation does not always carry its true position.
    let place = |op: &similar::DiffOp| {
        let (old, new) = (old_at..old_at + op.old_range().len(), new_at..new_at + op.new_range().len());
        (old_at, new_at) = (old.end, new.end);
        (op.tag(), old, new)
    };
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline).iter().map(place).collect()
}

pub fn between(old: &Snapshot, new: &Snapshot) -> Vec<Hunk> {
    let old_lines: Vec<&str> = lines_with_endings(old.text()).collect();
    let new_lines: Vec<&str> = lines_with_endings(new.text()).collect();
    let mut changed: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for (_, from, to) in diff(&old_lines, &new_lines).into_iter().filter(|(tag, ..)| *tag != DiffTag::Equal) {
        match changed.last_mut() {
            Some(last) if last.0.end == from.start => (last.0.end, last.1.end) = (from.end, to.end),
            _ => changed.push((from, to)),
        }
    }
    let hunk = |(from, to): (Range<usize>, Range<usize>)| Hunk {
        old_line: from.start,
        new_line: to.start,
        before: new.exact(to.start.saturating_sub(CONTEXT_LINES)..to.start).to_owned(),
        after: new.exact(to.end..new.line_count().min(to.end + CONTEXT_LINES)).to_owned(),
        old: old.exact(from).to_owned(),
        new: new.exact(to).to_owned(),
    };
    changed.into_iter().map(hunk).collect()
}

pub fn unified(path: &str, hunks: &[Hunk]) -> String {
    let mut text = format!("--- a/{path}\n+++ b/{path}\n");
    let near = |a: &Hunk, b: &Hunk| b.new_line - a.new_lines().end <= 2 * CONTEXT_LINES;
    for group in hunks.chunk_by(near) {
        let mut lines: Vec<(char, &str)> = Vec::new();
        let mut shown_to = 0;
        for (index, hunk) in group.iter().enumerate() {
            let before: Vec<&str> = lines_with_endings(&hunk.before).collect();
            let unshown = before.len().min(hunk.new_line.saturating_sub(shown_to));
            lines.extend(before[before.len() - unshown..].iter().map(|line| (' ', *line)));
            lines.extend(lines_with_endings(&hunk.old).map(|line| ('-', line)));
            lines.extend(lines_with_endings(&hunk.new).map(|line| ('+', line)));
            let end = hunk.new_lines().end;
            let room = group.get(index + 1).map_or(CONTEXT_LINES, |next| next.new_line - end);
            let after: Vec<_> = lines_with_endings(&hunk.after).take(room).map(|line| (' ', line)).collect();
            shown_to = end + after.len();
            lines.extend(after);
        }
        let lead = lines_with_endings(&group[0].before).count();
        let side = |start: usize, other: char| {
            let count = lines.iter().filter(|(sign, _)| *sign != other).count();
            format!("{},{count}", start.saturating_sub(lead) + usize::from(count > 0))
        };
        _ = writeln!(text, "@@ -{} +{} @@", side(group[0].old_line, '+'), side(group[0].new_line, '-'));
        for (sign, line) in lines {
            _ = writeln!(text, "{sign}{}", without_ending(line));
            if endings::ending_of(line).is_empty() {
                text.push_str("\\ No newline at end of file\n");
            }
        }
    }
    text
}

/// The text without these hunks. Fails with the line, from 1, of a hunk that has been changed since.
pub fn revert(current: &Snapshot, hunks: &[Hunk]) -> Result<String, usize> {
    let mut text = String::with_capacity(current.text().len());
    let (mut copied_to, mut shift) = (0, 0);
    for hunk in hunks {
        let expected = hunk.new_line.saturating_add_signed(shift);
        let start = match locate(current, hunk, &hunk.new, expected, &[(CONTEXT_LINES, CONTEXT_LINES)]) {
            Some(start) => start,
            // The user has already taken this one back.
            None if locate(current, hunk, &hunk.old, expected, &[(CONTEXT_LINES, CONTEXT_LINES)]).is_some() => continue,
            None if hunk.new.trim().is_empty() => {
                locate(current, hunk, &hunk.new, expected, &[(1, 1)]).ok_or(expected + 1)?
            }
            None => {
                let looser = [(1, 1), (CONTEXT_LINES, 0), (0, CONTEXT_LINES), (1, 0), (0, 1)];
                locate(current, hunk, &hunk.new, expected, &looser).ok_or(expected + 1)?
            }
        };
        if start < copied_to {
            return Err(expected + 1);
        }
        shift = start as isize - hunk.new_line as isize;
        append_lines(&mut text, current.exact(copied_to..start));
        copied_to = start + hunk.new_lines().len();
        let replaced = current.exact(start..copied_to);
        if replaced == hunk.new {
            append_lines(&mut text, &hunk.old);
        } else {
            let ending = endings::ending_near(current.text(), current.bytes(start..start).start);
            append_lines(&mut text, &endings::restore(replaced, &hunk.old, ending));
        }
    }
    append_lines(&mut text, current.exact(copied_to..current.line_count()));
    Ok(text)
}

/// What was once the last line may have no ending, and must not run into lines added since.
fn append_lines(text: &mut String, lines: &str) {
    if !lines.is_empty() && !text.is_empty() && !text.ends_with(['\n', '\r']) {
        text.push_str(endings::ending_near(text, text.len()));
    }
    text.push_str(lines);
}

/// Where `body` stands between the hunk's neighbours, trying each amount of them in turn. A match must be the only
/// one, or stand where it is expected.
fn locate(text: &Snapshot, hunk: &Hunk, body: &str, expected: usize, amounts: &[(usize, usize)]) -> Option<usize> {
    let (before, body, after) = (line_hashes(&hunk.before), line_hashes(body), line_hashes(&hunk.after));
    amounts.iter().find_map(|&(above, below)| {
        let lead = &before[before.len().saturating_sub(above)..];
        let wanted = [lead, &body, &after[..after.len().min(below)]].concat();
        // Fewer neighbours than asked for means the edge of the file, and that edge must still be there.
        let at_edges = |start: &usize| {
            (before.len() >= above || *start == 0)
                && (after.len() >= below || start + wanted.len() == text.line_count())
        };
        let found: Vec<usize> = text.occurrences(&wanted).filter(at_edges).map(|start| start + lead.len()).collect();
        match found[..] {
            [only] => Some(only),
            _ => found.contains(&expected).then_some(expected),
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn reverted(old: &str, new: &str, now: &str) -> Result<String, usize> {
        revert(&Snapshot::new(now), &between(&Snapshot::new(old), &Snapshot::new(new)))
    }

    #[test]
    fn reverts_around_later_changes_and_refuses_overlapping_ones() {
        let (old, new) = ("a\nb\nc\nd\ne\n", "a\nb\nC\nd\ne\n");
        assert_eq!(reverted(old, new, "top\na\nB\nC\nd\ne\n").unwrap(), "top\na\nB\nc\nd\ne\n");
        assert_eq!(reverted(old, new, "a\nb\nC!\nd\ne\n"), Err(3));
        assert_eq!(reverted(old, new, old).unwrap(), old);
        assert_eq!(reverted(old, "a\nb\nd\ne\n", old).unwrap(), old);
        assert_eq!(reverted("a\nb", "a\nB", "a\nB\nmine\n").unwrap(), "a\nb\nmine\n");
    }

    #[test]
    fn joins_near_hunks_in_a_unified_diff() {
        let hunks = between(&Snapshot::new("a\nb\nc\nd\n"), &Snapshot::new("A\nb\nc\n"));
        assert_eq!(unified("f", &hunks), "--- a/f\n+++ b/f\n@@ -1,4 +1,3 @@\n-a\n+A\n b\n c\n-d\n");
    }

    proptest! {
        #[test]
        fn a_revert_gives_back_every_byte(old in "([ab]?(\n|\r\n)){0,12}[ab]?", new in "([abc]?(\n|\r\n)){0,12}c?") {
            prop_assert_eq!(reverted(&old, &new, &new), Ok(old));
        }
    }
}
