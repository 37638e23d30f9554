//! Holds an outcome against the promise.

use std::collections::BTreeMap;

use super::file::{File, Who};

#[derive(Default)]
pub struct Tally {
    pub counts: BTreeMap<&'static str, u64>,
    pub faults: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(name, count)| *self.counts.entry(name).or_default() += count);
        self.faults.extend(other.faults);
    }

    pub fn count(&mut self, name: &'static str) {
        *self.counts.entry(name).or_default() += 1;
    }

    pub fn fault(&mut self, kind: &'static str, what: String) {
        self.count(kind);
        self.faults.push(format!("{kind}: {what}"));
    }
}

/// What going back on some turns made of a file. The error is the kind of fault.
pub fn judge(
    file: &File,
    is_undone: impl Fn(Who) -> bool + Copy,
    now: &str,
    is_conflict: bool,
) -> Result<&'static str, &'static str> {
    if is_conflict {
        return match (now == file.text(), file.is_clear(is_undone)) {
            (false, _) => Err("changed despite a conflict"),
            (true, true) => Err("needless conflict"),
            (true, false) => Ok("conflict beside or inside"),
        };
    }
    let expected = file.without(is_undone);
    let count_in = |text: &str, wanted: &str| text.lines().filter(|line| *line == wanted).count();
    let typed =
        file.lines.iter().filter(|line| line.added_by == Who::User && line.is_there() && line.text.contains("user"));
    if typed.into_iter().any(|line| count_in(now, &line.text) == 0) {
        Err("lost text")
    } else if now == expected.text() && !file.is_built_on(is_undone) {
        Ok("exact")
    } else if file.is_undecidable(is_undone) {
        Ok("one of several right results")
    } else {
        Err("wrong line")
    }
}

#[test]
fn the_judge_tells_a_twin_from_the_line_itself() {
    let lines = |words: &str| Vec::from_iter(words.split(' ').map(str::to_owned));
    let text = |words: &str| words.replace(' ', "\n") + "\n";
    let mut file = File::new(&lines("a raise b c d e none f"));
    file.replace(Who::Turn(1), 1..2, &lines("none"));
    file.replace(Who::User, 7..8, &lines("user"));
    let verdict = |now: &str, is_conflict| judge(&file, |who| who == Who::Turn(1), &text(now), is_conflict);
    assert_eq!(verdict("a raise b c d e none user", false), Ok("exact"));
    assert_eq!(verdict("a none b c d e raise user", false), Err("wrong line"));
    assert_eq!(verdict("a raise b c d e none f", false), Err("lost text"));
    assert_eq!(verdict("a none b c d e none user", true), Err("needless conflict"));
    assert_eq!(verdict("a raise b c d e none user", true), Err("changed despite a conflict"));
}
