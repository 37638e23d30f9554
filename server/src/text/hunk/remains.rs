//! Finds what is left of a hunk whose lines, or whose neighbours, have been edited since.

use similar::DiffTag;

use super::{Hunk, abridge::Part, diff, search::LineIndex};
use crate::text::{Hash, Snapshot, lines_with_endings};

/// How many lines may have been added within a hunk.
const REACH: usize = 300;

/// How many lines are tried as the edited form of one.
const NEAR: usize = 3;

/// From this likeness on, a line is taken for an edited form of another.
const LEAST_LIKENESS: f64 = 0.5;
const LEAST_LEAD: f64 = 0.15;

pub struct Remains {
    /// Where the hunk begins.
    pub start: usize,
    /// The lines that are the hunk's, edited or not, in order.
    pub own: Vec<usize>,
}

/// A line of the hunk or of its neighbours.
struct Expected<'a> {
    hash: Hash,
    text: &'a str,
    is_own: bool,
}

/// It starts from a line that the file has only once, and pairs the others outwards from there.
pub fn find(hunk: &Hunk, current: &Snapshot, index: &LineIndex) -> Option<Remains> {
    let mut expected = Vec::new();
    for (part, text) in [(Part::Before, &hunk.before), (Part::New, &hunk.new), (Part::After, &hunk.after)] {
        let lines = hunk.line_hashes(part).into_iter().zip(lines_with_endings(text));
        expected.extend(lines.map(|(hash, text)| Expected { hash, text, is_own: part == Part::New }));
    }
    let place = |line: &Expected| index.only_place(&[line.hash]).filter(|_| line.text.contains(char::is_alphanumeric));
    let anchor = expected.iter().enumerate().find_map(|(number, line)| Some((number, place(line)?)));
    let is_whole_file = hunk.before.is_empty() && hunk.after.is_empty();
    let (number, at) = anchor.or(is_whole_file.then_some((0, 0)))?;

    let (above, below) = expected.split_at(number);
    let upwards: Vec<usize> = (0..at).rev().take(above.len() + REACH).collect();
    let downwards: Vec<usize> = (at..current.line_count()).take(below.len() + REACH).collect();
    let mut places = pair(&above.iter().rev().collect::<Vec<_>>(), &upwards, current);
    places.reverse();
    places.extend(pair(&below.iter().collect::<Vec<_>>(), &downwards, current));

    let first_own = lines_with_endings(&hunk.before).count();
    let own: Vec<usize> = places[first_own..][..hunk.new_lines().len()].iter().flatten().copied().collect();
    let after_neighbour = places[..first_own].iter().flatten().next_back().map(|line| line + 1);
    let next_neighbour = places[first_own..].iter().flatten().next().copied();
    Some(Remains { start: own.first().copied().or(after_neighbour).or(next_neighbour)?, own })
}

/// Where each expected line is among these lines of the file.
fn pair(expected: &[&Expected], lines: &[usize], current: &Snapshot) -> Vec<Option<usize>> {
    let expected_hashes: Vec<Hash> = expected.iter().map(|line| line.hash).collect();
    let hashes: Vec<Hash> = lines.iter().map(|&line| current.hashes()[line]).collect();
    let mut places = vec![None; expected.len()];
    for (tag, from, to) in diff(&expected_hashes, &hashes) {
        let was_typed_over = from.len() == to.len()
            && from.end < expected.len()
            && expected[from.clone()].iter().all(|line| line.is_own);
        let mut candidates = &lines[to];
        for number in from {
            let is_certain = tag == DiffTag::Equal || was_typed_over;
            let found =
                if is_certain { Some(0) } else { clearly_most_like(expected[number].text, candidates, current) };
            if let Some(found) = found {
                places[number] = Some(candidates[found]);
                candidates = &candidates[found + 1..];
            }
        }
    }
    places
}

/// Imports, or the arms of a match, are all alike. Where two would do, neither is claimed.
fn clearly_most_like(text: &str, candidates: &[usize], current: &Snapshot) -> Option<usize> {
    let scores = candidates.iter().take(NEAR).map(|&line| likeness(text, current.line(line)));
    let mut scores: Vec<(usize, f64)> = scores.enumerate().collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (&(best, score), second) = (scores.first()?, scores.get(1).map_or(0.0, |second| second.1));
    (score >= LEAST_LIKENESS && score - second >= LEAST_LEAD).then_some(best)
}

fn likeness(one: &str, other: &str) -> f64 {
    let head = |line: &str| line[..line.floor_char_boundary(200)].trim().to_owned();
    strsim::sorensen_dice(&head(one), &head(other))
}

#[cfg(test)]
mod tests {
    use super::super::{between, revert_loosely};
    use crate::text::Snapshot;

    const OLD: &str = "first line\nsecond line\nlet size = 1;\nfourth line\nfifth line\n";
    const NEW: &str = "first line\nsecond line\nlet width = 20;\nlet height = 30;\nfourth line\nfifth line\n";

    fn without_the_change(typed: &str) -> String {
        revert_loosely(&Snapshot::new(typed), &between(&Snapshot::new(OLD), &Snapshot::new(NEW)))
    }

    #[test]
    fn an_edited_line_goes_with_its_hunk_and_an_added_one_stays() {
        assert_eq!(without_the_change(&NEW.replace("20", "25")), OLD);
        assert_eq!(without_the_change(&NEW.replace("let width = 20;", "x")), OLD);
        assert_eq!(without_the_change(&NEW.replace("20;\n", "21;\nmine\n")), OLD.replace("fourth", "mine\nfourth"));
        let all_round = NEW.replace("second", "2nd").replace("30", "31").replace("fourth", "4th");
        assert_eq!(without_the_change(&all_round), OLD.replace("second", "2nd").replace("fourth", "4th"));
    }

    #[test]
    fn other_lines_are_never_taken_for_the_hunks() {
        assert_eq!(
            without_the_change("first line\nsecond line\nquite\nother\n"),
            "first line\nsecond line\nlet size = 1;\nquite\nother\n"
        );
        assert_eq!(without_the_change("nothing\nis left\n"), "nothing\nis left\n");
        let (old, new) = ("import sys\n\nmain()\n", "import sys\nfrom app.models import User\n\nmain()\n");
        let typed = new.replace("from", "from app.models import Order\nfrom").replace("User", "User, Group");
        assert!(
            revert_loosely(&Snapshot::new(typed), &between(&Snapshot::new(old), &Snapshot::new(new))).contains("Order")
        );
        let undone = OLD.replace("second", "2nd");
        assert_eq!(without_the_change(&undone), undone);
    }
}
