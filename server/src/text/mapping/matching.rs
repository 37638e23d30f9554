//! Follows each line through changes that nobody described: typing, moved and copied blocks, new indentation.
//!
//! A diff alone would mistake one of two equal lines for the other. So lines that occur only once are paired first,
//! wherever they have gone, and each pair then claims its neighbours (Heckel's method). That is done from the top and
//! from the bottom. Where the two disagree, the text cannot tell which twin is which.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::moves_between;
use crate::text::{Hash, without_ending};

/// Fewer lines that match between others that do not may match by chance.
const SHORTEST_SURE_RUN: usize = 3;

/// From this likeness on, a new line counts as an edit of an old one.
const LEAST_LIKENESS: f64 = 0.5;

/// How far ahead an edited line is looked for.
const EDIT_REACH: usize = 20;

/// What has become of a line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fate {
    /// Where it is now, perhaps edited. `None` if it is gone.
    pub to: Option<usize>,
    pub is_sure: bool,
}

/// The fate of each old line. `known` has pairs of an old and a new line that are certain to be the same.
pub fn follow(old: &[&str], new: &[&str], known: &[(usize, usize)]) -> Vec<Fate> {
    let (mut old, mut new) = (between_edges(old), between_edges(new));
    let mut known: Vec<(usize, usize)> = known.iter().map(|&(from, to)| (from + 1, to + 1)).collect();
    known.retain(|&(from, to)| old.get(from).zip(new.get(to)).is_some_and(|(old, new)| old.exact == new.exact));
    known.extend([(0, 0), (old.len() - 1, new.len() - 1)]);

    let downwards = Pairing::of(&old, &new, &known);
    let new_lines_left: HashSet<Hash> = downwards.unpaired_new().map(|line| new[line].bare).collect();
    let (mut to, from) = (downwards.to, downwards.from);
    let mut is_sure: Vec<bool> = old.iter().map(|line| !new_lines_left.contains(&line.bare)).collect();

    let (last_old, last_new) = (old.len() - 1, new.len() - 1);
    let mirrored: Vec<(usize, usize)> = known.iter().map(|&(from, to)| (last_old - from, last_new - to)).collect();
    old.reverse();
    new.reverse();
    let upwards = Pairing::of(&old, &new, &mirrored).to;
    let agrees = |line: usize| to[line] == upwards[last_old - line].map(|to| last_new - to);

    let is_known: HashSet<usize> = known.iter().map(|&(from, _)| from).collect();
    let is_agreed_pair: Vec<bool> = (0..to.len()).map(|line| agrees(line) && to[line].is_some()).collect();
    for (line, is_sure) in is_sure.iter_mut().enumerate() {
        *is_sure &= agrees(line) && to[line].is_none();
    }
    for run in runs(&to, &from, &is_agreed_pair) {
        let holds = run.len() >= SHORTEST_SURE_RUN || run.clone().any(|line| is_known.contains(&line));
        is_sure[run].fill(holds);
    }

    to.truncate(last_old);
    to.into_iter().zip(is_sure).skip(1).map(|(to, is_sure)| Fate { to: to.map(|to| to - 1), is_sure }).collect()
}

/// The stretches of old lines that are all still there, in their order. New lines may stand between them.
fn runs(to: &[Option<usize>], from: &[Option<usize>], counts: &[bool]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for line in (0..to.len()).filter(|&line| counts[line]) {
        let paired_above = to[line].and_then(|to| from[..to].iter().rev().find_map(|from| *from));
        match runs.last_mut() {
            Some(run) if run.end == line && paired_above == Some(line - 1) => run.end += 1,
            _ => runs.push(line..line + 1),
        }
    }
    runs
}

struct Line<'a> {
    /// Without the white space around it.
    text: &'a str,
    exact: Hash,
    /// Of `text`.
    bare: Hash,
}

type Key = fn(&Line) -> Hash;

const EXACT: Key = |line| line.exact;
const BARE: Key = |line| line.bare;

/// The start and the end of the text count as lines, so that every real line has two neighbours.
fn between_edges<'a>(lines: &[&'a str]) -> Vec<Line<'a>> {
    let edge = || Line { text: "", exact: Hash::default(), bare: Hash::default() };
    let hashed = lines.iter().map(|line| {
        let text = line.trim();
        Line { text, exact: Hash::of(without_ending(line)), bare: Hash::of(text) }
    });
    std::iter::once(edge()).chain(hashed).chain([edge()]).collect()
}

struct Pairing<'a> {
    old: &'a [Line<'a>],
    new: &'a [Line<'a>],
    /// For each old line, the new one.
    to: Vec<Option<usize>>,
    from: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    /// The strongest evidence goes first.
    fn of(old: &'a [Line<'a>], new: &'a [Line<'a>], known: &[(usize, usize)]) -> Self {
        let mut pairing = Self { old, new, to: vec![None; old.len()], from: vec![None; new.len()] };
        for &(from, to) in known {
            pairing.pair(from, to);
        }
        // Each round leaves fewer twins, so that more lines are the only ones of their kind.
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

    fn unpaired_new(&self) -> impl Iterator<Item = usize> {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a line. Gives where each old one has gone, with `-` for nowhere and `?` for a doubt.
    fn fates(old: &str, new: &str, known: &[(usize, usize)]) -> String {
        let [old, new] = [old, new].map(|text| text.split(' ').map(|word| word.replace('_', " ")).collect::<Vec<_>>());
        let [old, new] = [&old, &new].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
        let word = |fate: Fate| fate.to.map_or("-".into(), |to| to.to_string()) + if fate.is_sure { "" } else { "?" };
        follow(&old, &new, known).into_iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_edited_line_is_not_taken_for_its_twin() {
        assert_eq!(fates("a return b return c", "a return_x b return c", &[]), "0 1 2 3 4");
        assert_eq!(fates("a return b return c", "a b return c", &[]), "0 - 1 2 3");
    }

    #[test]
    fn moved_and_indented_blocks_keep_their_twins() {
        assert_eq!(fates("f x F g x G h x H", "h x H f x F g x G", &[]), "3 4 5 6 7 8 0 1 2");
        assert_eq!(fates("a b x _x c", "a if _b _x __x c", &[]), "0 2 3 4 5");
    }

    #[test]
    fn a_copy_beside_its_original_is_in_doubt_unless_the_editor_has_told() {
        assert_eq!(fates("a x y b", "a x y x y b", &[]), "0 1? 2? 5");
        assert_eq!(fates("a x y b", "a x y x y b", &[(1, 3), (2, 4)]), "0 3 4 5");
        assert_eq!(fates("a x y b c", "a x y b x y c", &[]), "0 1 2 3 6");
    }
}
