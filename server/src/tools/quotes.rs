//! Finds the lines of a file in a text that is not laid out by us, such as a command's output, so that they can be
//! followed like a read.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use crate::{
    log::record::Span,
    text::{
        Hash, Snapshot, lines_with_endings,
        mapping::{Mapping, moves_between},
        without_ending,
    },
};

/// A line's prefix, such as `src/a.rs:12:`, ends within this many bytes.
const LONGEST_PREFIX: usize = 260;
const MOST_READINGS: usize = 8;

/// For a line that occurs many times in a file, only this many occurrences are tried.
const MOST_PLACES: usize = 64;

/// If a quoted line matches several identical lines equally well, up to this many are all tracked.
const MOST_TWINS: usize = 8;

/// How many visible characters a run of lines needs to be taken for more than chance.
#[derive(Clone, Copy)]
pub enum Evidence {
    /// The command or its output names the file.
    Named = 4,
    Unnamed = 24,
}

pub struct Quotes {
    lines: Vec<Line>,
    /// Every reading of every line.
    wanted: HashSet<Hash>,
}

struct Line {
    /// In the whole text, with the ending.
    bytes: Range<usize>,
    /// The line as it is, and then without each prefix that it may have.
    readings: Vec<Reading>,
    /// It starts with `-`, so it may be a diff's removed line, which does not break a run of the file's lines.
    may_be_removed: bool,
}

struct Reading {
    hash: Hash,
    /// The line of the file that the prefix names, from 0.
    number: Option<usize>,
}

/// A line of the text that is a line of the file.
#[derive(Clone, Copy)]
struct Match {
    quote: usize,
    line: usize,
}

impl Quotes {
    /// Parses the text, skipping its first line, which is Thresh's own heading.
    pub fn new(text: &str) -> Self {
        let (mut lines, mut start) = (Vec::new(), 0);
        for line in lines_with_endings(text) {
            if start > 0 {
                let readings = readings(without_ending(line));
                lines.push(Line { bytes: start..start + line.len(), readings, may_be_removed: line.starts_with('-') });
            }
            start += line.len();
        }
        let wanted = lines.iter().flat_map(|line| &line.readings).map(|reading| reading.hash).collect();
        Self { lines, wanted }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn shows(&self, file: &Snapshot, evidence: Evidence) -> bool {
        !self.matches(file, evidence).is_empty()
    }

    /// The spans of the file that the text shows. It may have been printed from one of `others`: the file before the
    /// command, or the disk beneath an unsaved buffer.
    pub fn spans(&self, now: &Arc<Snapshot>, others: &[Arc<Snapshot>], evidence: Evidence) -> Vec<Span> {
        let others = others.iter().filter(|other| other.hash() != now.hash());
        let mut versions: Vec<(&Snapshot, Vec<Match>)> =
            std::iter::once(now).chain(others).map(|file| (&**file, self.matches(file, evidence))).collect();
        // The version that explains most of the text, in the fewest pieces, is the one that was printed.
        versions.sort_by_cached_key(|(_, matches)| {
            let quotes: HashSet<usize> = matches.iter().map(|found| found.quote).collect();
            (Reverse(quotes.len()), matches.chunk_by(are_neighbours).count())
        });
        let (mut spans, mut explained) = (Vec::new(), HashSet::new());
        for (file, mut matches) in versions {
            matches.retain(|found| !explained.contains(&found.quote));
            explained.extend(matches.iter().map(|found| found.quote));
            if file.hash() == now.hash() {
                spans.extend(matches.chunk_by(are_neighbours).map(|run| self.span(file, run)));
            } else if !matches.is_empty() {
                spans.extend(self.spans_of_other(file, &matches, now));
            }
        }
        spans
    }

    fn spans_of_other(&self, other: &Snapshot, matches: &[Match], now: &Snapshot) -> Vec<Span> {
        let moves = moves_between(other.hashes(), now.hashes());
        let mapping = Mapping { moves: &moves, line_count: now.line_count() };
        let share_their_fate = |a: &Match, b: &Match| {
            are_neighbours(a, b) && mapping.line(a.line).map(|line| line + 1) == mapping.line(b.line)
        };
        let span = |run: &[Match]| match mapping.line(run[0].line) {
            Some(line) => Span { line, ..self.span(other, run) },
            None => {
                let place = mapping.place_of(run[0].line..run[0].line + run.len());
                Span { line: place.start, replaced_by: Some(place.len()), ..self.span(other, run) }
            }
        };
        matches.chunk_by(share_their_fate).map(span).collect()
    }

    /// Points into the text where that has the lines word for word.
    fn span(&self, file: &Snapshot, run: &[Match]) -> Span {
        let (first, last) = (run[0], run[run.len() - 1]);
        let is_verbatim = |found: &Match| self.lines[found.quote].readings[0].hash == file.hashes()[found.line];
        if last.quote - first.quote + 1 == run.len() && run.iter().all(is_verbatim) {
            let at = [self.lines[first.quote].bytes.start, self.lines[last.quote].bytes.end];
            return Span { line: first.line, at: Some(at), ..Span::default() };
        }
        Span::of(file, first.line..last.line + 1)
    }

    fn matches(&self, file: &Snapshot, evidence: Evidence) -> Vec<Match> {
        let mut places: HashMap<Hash, Vec<usize>> = HashMap::new();
        for (line, hash) in file.hashes().iter().enumerate().filter(|(_, hash)| self.wanted.contains(hash)) {
            places.entry(*hash).or_default().push(line);
        }
        let (mut matches, mut quote) = (Vec::new(), 0);
        while quote < self.lines.len() && !places.is_empty() {
            let runs = self.longest_runs(quote, file, &places);
            let is_telling = |run: &Vec<Match>| {
                let visible = run.iter().map(|found| file.line(found.line).trim().len()).sum::<usize>();
                visible >= evidence as usize || (matches!(evidence, Evidence::Named) && run.len() == file.line_count())
            };
            match runs.first().filter(|run| is_telling(run)) {
                Some(run) => {
                    quote = run[run.len() - 1].quote + 1;
                    matches.extend(runs.into_iter().take(MOST_TWINS).flatten());
                }
                None => quote += 1,
            }
        }
        matches
    }

    /// The longest runs of the file that match the text from line `quote` on. A line number in its prefix decides.
    fn longest_runs(&self, quote: usize, file: &Snapshot, places: &HashMap<Hash, Vec<usize>>) -> Vec<Vec<Match>> {
        let readings = &self.lines[quote].readings;
        let numbered =
            readings.iter().find_map(|it| it.number.filter(|&line| file.hashes().get(line) == Some(&it.hash)));
        let starts: Vec<usize> = match numbered {
            Some(line) => vec![line],
            None => {
                readings.iter().filter_map(|it| places.get(&it.hash)).flatten().copied().take(MOST_PLACES).collect()
            }
        };
        let mut runs: Vec<Vec<Match>> =
            starts.into_iter().map(|line| self.run_from(Match { quote, line }, file)).collect();
        let longest = runs.iter().map(Vec::len).max();
        runs.retain(|run| Some(run.len()) == longest);
        runs
    }

    fn run_from(&self, start: Match, file: &Snapshot) -> Vec<Match> {
        let mut run = vec![start];
        for (quote, text) in self.lines.iter().enumerate().skip(start.quote + 1) {
            let line = start.line + run.len();
            let fits = |reading: &Reading| {
                file.hashes().get(line) == Some(&reading.hash) && reading.number.is_none_or(|number| number == line)
            };
            if text.readings.iter().any(fits) {
                run.push(Match { quote, line });
            } else if !text.may_be_removed {
                break;
            }
        }
        run
    }
}

fn are_neighbours(a: &Match, b: &Match) -> bool {
    a.quote < b.quote && a.line + 1 == b.line
}

/// The prefixes are those of diffs, `grep`, `cat -n`, `git blame` and compilers.
fn readings(line: &str) -> Vec<Reading> {
    let mut starts = vec![0];
    if line.starts_with(['+', ' ']) {
        starts.push(1);
    } else if line.starts_with("> ") {
        starts.push(2);
    }
    let bytes = line.as_bytes();
    for at in 1..bytes.len().min(LONGEST_PREFIX) {
        let (after_digit, before_space) = (bytes[at - 1].is_ascii_digit(), bytes.get(at + 1) == Some(&b' '));
        match bytes[at] {
            b':' if after_digit && before_space => starts.extend([at + 1, at + 2]),
            b':' => starts.push(at + 1),
            b'-' | b'\t' if after_digit => starts.push(at + 1),
            b')' if after_digit && before_space => starts.push(at + 2),
            b'|' if before_space && line[..at].trim_end().ends_with(|char: char| char.is_ascii_digit()) => {
                starts.push(at + 2)
            }
            _ => {}
        }
    }
    let reading = |start: usize| Reading { hash: Hash::of(&line[start..]), number: number_at_end(&line[..start]) };
    starts.into_iter().take(MOST_READINGS).map(reading).collect()
}

fn number_at_end(prefix: &str) -> Option<usize> {
    let prefix = prefix.trim_end_matches([':', '-', '\t', ')', '|', ' ']);
    let rest = prefix.trim_end_matches(|char: char| char.is_ascii_digit());
    let is_part_of_a_name = rest.ends_with(|char: char| char.is_alphabetic() || "._/".contains(char));
    prefix[rest.len()..].parse::<usize>().ok().filter(|_| !is_part_of_a_name)?.checked_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "fn main() {\n    let answer = 42;\n}\n\nfn other() {\n    let answer = 42;\n}\n";

    /// The first line, the number of lines, and how many stand in their place.
    fn found(output: &str, now: &str, before: &str) -> Vec<(usize, usize, Option<usize>)> {
        let (text, file) = (format!("exit 0\n{output}"), |text| Arc::new(Snapshot::new(text)));
        let spans = Quotes::new(&text).spans(&file(now), &[file(before)], Evidence::Named);
        spans.iter().map(|span| (span.line, span.line_hashes(&text).len(), span.replaced_by)).collect()
    }

    #[test]
    fn lines_are_found_behind_the_usual_prefixes() {
        for prefix in
            ["src/a.rs:6:", "6:", "a-b.rs-6-", "     6\t", " 6 | ", "6: ", "1a2b3c4d (A 2020-01-01 10:00:00 +0100 6) "]
        {
            assert_eq!(found(&format!("{prefix}    let answer = 42;"), FILE, FILE), [(5, 1, None)], "{prefix}");
        }
        assert_eq!(
            found("@@ -5 +5 @@\n fn other() {\n-    old\n+    let answer = 42;\n }", FILE, FILE),
            [(4, 3, None)]
        );
    }

    #[test]
    fn a_line_that_may_be_any_of_its_twins_is_all_of_them_and_a_brace_alone_is_none() {
        assert_eq!(found("    let answer = 42;", FILE, FILE), [(1, 1, None), (5, 1, None)]);
        assert_eq!(found("}\n\nok", FILE, FILE), []);
    }

    #[test]
    fn lines_that_the_command_changed_after_printing_them_are_outdated_from_the_start() {
        let now = FILE.replacen("    let answer = 42;\n", "    one();\n    two();\n", 1);
        assert_eq!(found(FILE, &now, FILE), [(0, 1, None), (1, 1, Some(2)), (3, 5, None)]);
    }
}
