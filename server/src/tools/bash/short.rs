//! What is worth keeping of a command's output when the rest is pruned.

use crate::{text::outcome, tools::output};

/// How a test run or a build went, else the files that a search found, else the last line.
pub fn short(result: &str) -> Option<String> {
    const LONGEST_LAST_LINE: usize = 60;
    const SEARCHED_LINES: usize = 200;
    let lines: Vec<&str> = result.lines().skip(1).map(str::trim).filter(|line| !line.is_empty()).collect();
    let outcomes: Vec<&str> =
        lines.iter().rev().take(SEARCHED_LINES).copied().filter(|line| outcome::is_outcome(line)).collect();
    if let Some(&last) = outcomes.first() {
        // Of several suites, the last may be one that passed.
        let failure = outcomes.iter().find(|line| outcome::reports_failure(line)).filter(|failure| **failure != last);
        return Some(failure.map_or(last.to_owned(), |failure| format!("{failure}\n{last}")));
    }
    let mut names: Vec<&str> = lines.iter().filter_map(|line| file_named(line)).collect();
    let is_search = names.len() * 2 > lines.len();
    names.dedup();
    if is_search {
        output::listed(names)
    } else {
        // A diff's last line is no outcome, and may be a line that is no longer in the file.
        let is_diff = lines.iter().any(|line| line.starts_with("@@ "));
        lines.last().filter(|last| last.len() <= LONGEST_LAST_LINE && !is_diff).map(|&last| last.to_owned())
    }
}

/// The file in a line of `grep`, `find`, `ls` or `git status`.
fn file_named(line: &str) -> Option<&str> {
    let is_name = |word: &&str| {
        let (stem, ending) = word.rsplit_once('.').unwrap_or_default();
        let is_plain = word.chars().all(|char| char.is_alphanumeric() || "._-/@".contains(char));
        is_plain && !stem.is_empty() && (1..=5).contains(&ending.len()) && ending.starts_with(char::is_alphabetic)
    };
    let name =
        line.split(':').next().filter(is_name).or_else(|| line.split_whitespace().next_back().filter(is_name))?;
    Some(name.trim_start_matches("./"))
}
