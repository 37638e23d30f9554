//! Pairs the lines of two texts across changes that nobody described: typing, moved and copied blocks, new indentation.
//!
//! A diff alone would mistake one of two equal lines for the other. So lines that occur only once are paired first,
//! wherever they have gone, and each pair then claims its neighbours. That is Heckel's method.

use std::{collections::HashMap, ops::Range};

use super::moves_between;
use crate::text::{Hash, without_ending};

/// From this likeness on, a new line counts as an edit of an old one.
const LEAST_LIKENESS: f64 = 0.5;

/// How far ahead an edited line is looked for.
const EDIT_REACH: usize = 20;

/// Whether one line may be an edit of the other.
pub fn are_alike(one: &str, other: &str) -> bool {
    strsim::sorensen_dice(one, other) >= LEAST_LIKENESS
}

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Without the white space around it.
    pub text: &'a str,
    pub exact: Hash,
    /// The hash of `text`.
    pub bare: Hash,
}

type Key = fn(&Line) -> Hash;

const EXACT: Key = |line| line.exact;
const BARE: Key = |line| line.bare;

/// The start and the end of the text count as lines, so that every real line has two neighbours.
pub(super) fn between_edges<'a>(lines: &[&'a str]) -> Vec<Line<'a>> {
    let edge = || Line { text: "", exact: Hash::default(), bare: Hash::default() };
    let hashed = lines.iter().map(|line| {
        let text = line.trim();
        Line { text, exact: Hash::of(without_ending(line)), bare: Hash::of(text) }
    });
    std::iter::once(edge()).chain(hashed).chain([edge()]).collect()
}

pub(super) struct Pairing<'a> {
    old: &'a [Line<'a>],
    new: &'a [Line<'a>],
    /// For each old line, the new one.
    pub to: Vec<Option<usize>>,
    pub from: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    /// The strongest evidence goes first.
    pub fn of(old: &'a [Line<'a>], new: &'a [Line<'a>], known: &[(usize, usize)]) -> Self {
        let mut pairing = Self { old, new, to: vec![None; old.len()], from: vec![None; new.len()] };
        for &(from, to) in known {
            pairing.pair(from, to);
        }
        // Each round leaves fewer duplicates unpaired, which makes more lines unique.
        for key in [BARE, BARE, EXACT] {
            pairing.pair_unique_lines(key);
            pairing.claim_neighbours(EXACT);
            pairing.claim_neighbours(BARE);
        }
        for (old, new) in pairing.gaps() {
            pairing.pair_by_diff(old, new);
        }
        for (old, new) in pairing.gaps() {
            pairing.pair_edited_lines(old, new);
        }
        pairing
    }

    fn pair(&mut self, from: usize, to: usize) {
        if self.to[from].is_none() && self.from[to].is_none() {
            (self.to[from], self.from[to]) = (Some(to), Some(from));
        }
    }

    fn unpaired_old(&self) -> impl Iterator<Item = usize> {
        (0..self.old.len()).filter(|&line| self.to[line].is_none())
    }

    pub fn unpaired_new(&self) -> impl Iterator<Item = usize> {
        (0..self.new.len()).filter(|&line| self.from[line].is_none())
    }

    fn pair_unique_lines(&mut self, key: Key) {
        let in_old = only_places(self.unpaired_old().map(|line| (key(&self.old[line]), line)));
        let in_new = only_places(self.unpaired_new().map(|line| (key(&self.new[line]), line)));
        for (key, from) in in_old {
            if let (Some(from), Some(Some(to))) = (from, in_new.get(&key))
                && !self.old[from].text.is_empty()
            {
                self.pair(from, *to);
            }
        }
    }

    fn claim_neighbours(&mut self, key: Key) {
        for line in 1..self.old.len() {
            if let Some(above) = self.to[line - 1]
                && self.new.get(above + 1).map(key) == Some(key(&self.old[line]))
            {
                self.pair(line, above + 1);
            }
        }
        for line in (0..self.old.len() - 1).rev() {
            if let Some(below @ 1..) = self.to[line + 1]
                && key(&self.new[below - 1]) == key(&self.old[line])
            {
                self.pair(line, below - 1);
            }
        }
    }

    /// The unpaired old and new lines that follow the same pair.
    fn gaps(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let unpaired_after = |pairs: &[Option<usize>], line: usize| {
            line + 1..line + 1 + pairs[line + 1..].iter().take_while(|other| other.is_none()).count()
        };
        let pairs = self.to.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?)));
        let gaps = pairs.map(|(from, to)| (unpaired_after(&self.to, from), unpaired_after(&self.from, to)));
        gaps.filter(|(old, new)| !old.is_empty() && !new.is_empty()).collect()
    }

    fn pair_by_diff(&mut self, old: Range<usize>, new: Range<usize>) {
        let keys = |lines: &[Line]| lines.iter().map(BARE).collect::<Vec<_>>();
        for same in moves_between(&keys(&self.old[old.clone()]), &keys(&self.new[new.clone()])) {
            for offset in 0..same.count {
                self.pair(old.start + same.from + offset, new.start + same.to + offset);
            }
        }
    }

    fn pair_edited_lines(&mut self, old: Range<usize>, mut new: Range<usize>) {
        if old.len() == 1 && new.len() == 1 && self.to[old.end] == Some(new.end) {
            return self.pair(old.start, new.start);
        }
        for from in old {
            let likeness = |to: usize| (strsim::sorensen_dice(self.old[from].text, self.new[to].text), to);
            let candidates = new.clone().take(EDIT_REACH).rev().map(likeness);
            if let Some((LEAST_LIKENESS.., to)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)) {
                self.pair(from, to);
                new.start = to + 1;
            }
        }
    }
}

/// For each key its line, or `None` if it has several.
fn only_places(lines: impl Iterator<Item = (Hash, usize)>) -> HashMap<Hash, Option<usize>> {
    let mut places = HashMap::new();
    for (key, line) in lines {
        places.entry(key).and_modify(|place| *place = None).or_insert(Some(line));
    }
    places
}
