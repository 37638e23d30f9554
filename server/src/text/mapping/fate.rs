//! What has become of each line of a text, and whether the two texts can tell that for sure.

use std::{collections::HashSet, ops::Range};

use super::matching::{Line, Pairing, are_alike, between_edges};
use crate::text::Hash;

/// Fewer lines that match between others that do not, or at the edge of a moved block, may match by chance.
const SURE_LINES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fate {
    /// Where the line is now, perhaps edited. `None` if it is gone.
    pub to: Option<usize>,
    pub is_sure: bool,
}

/// The fate of each old line. `known` has pairs of an old and a new line that are certain to be the same.
pub fn follow(old: &[&str], new: &[&str], known: &[(usize, usize)]) -> Vec<Fate> {
    let (old, new) = (between_edges(old), between_edges(new));
    let (last_old, last_new) = (old.len() - 1, new.len() - 1);
    let mut known: Vec<(usize, usize)> = known.iter().map(|&(from, to)| (from + 1, to + 1)).collect();
    known.retain(|&(from, to)| old.get(from).zip(new.get(to)).is_some_and(|(old, new)| old.exact == new.exact));
    known.extend([(0, 0), (last_old, last_new)]);
    let pairing = Pairing::of(&old, &new, &known);

    let mut is_sure = agreement_from_below(&old, &new, &known, &pairing);
    doubt_missed_moves(&mut is_sure, &old, &new, &pairing);
    doubt_near_rivals(&mut is_sure, &old, &new, &pairing);
    doubt_short_runs(&mut is_sure, &pairing, &known);
    for line in within_slide(&old, &pairing.to) {
        is_sure[line] = false;
    }
    for line in within_slide(&new, &pairing.from).into_iter().filter_map(|line| pairing.from[line]) {
        is_sure[line] = false;
    }
    for (from, _) in known {
        is_sure[from] = true;
    }
    (1..last_old).map(|line| Fate { to: pairing.to[line].map(|to| to - 1), is_sure: is_sure[line] }).collect()
}

/// For each old line, whether pairing from the end of the texts gives it the same fate.
fn agreement_from_below(old: &[Line], new: &[Line], known: &[(usize, usize)], from_above: &Pairing) -> Vec<bool> {
    let (last_old, last_new) = (old.len() - 1, new.len() - 1);
    let known = Vec::from_iter(known.iter().map(|&(from, to)| (last_old - from, last_new - to)));
    let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().rev().copied()));
    let from_below = Pairing::of(&old, &new, &known).to.into_iter().rev().map(|to| to.map(|to| last_new - to));
    from_below.zip(&from_above.to).map(|(one, other)| one == *other).collect()
}

/// A line that seems gone may be one of several equal ones that seem new.
fn doubt_missed_moves(is_sure: &mut [bool], old: &[Line], new: &[Line], pairing: &Pairing) {
    let seem_new: HashSet<Hash> = pairing.unpaired_new().map(|line| new[line].bare).collect();
    for line in (0..old.len()).filter(|&line| pairing.to[line].is_none()) {
        is_sure[line] &= !seem_new.contains(&old[line].bare);
    }
}

/// Near a change, a line is doubtful if an unpaired new line has the same text and the same neighbour.
fn doubt_near_rivals(is_sure: &mut [bool], old: &[Line], new: &[Line], pairing: &Pairing) {
    let with_neighbours = |lines: &[Line], line: usize| {
        let has_words = |line: usize| lines[line].text.contains(char::is_alphanumeric);
        // Two blank lines or braces in a row are too common to tell anything.
        let telling = [line - 1, line + 1].into_iter().filter(|&other| has_words(line) || has_words(other));
        Vec::from_iter(telling.map(|other| (lines[line].bare, other > line, lines[other].bare)))
    };
    let rivals: HashSet<_> = pairing.unpaired_new().flat_map(|line| with_neighbours(new, line)).collect();
    for line in (1..old.len() - 1).filter(|&line| with_neighbours(old, line).iter().any(|it| rivals.contains(it))) {
        let around = &pairing.to[line.saturating_sub(SURE_LINES)..old.len().min(line + SURE_LINES + 1)];
        is_sure[line] &= is_unbroken(around);
    }
}

/// Whether these lines all still follow each other.
fn is_unbroken(to: &[Option<usize>]) -> bool {
    to.windows(2).all(|pair| pair[0].is_some() && pair[0].map(|to| to + 1) == pair[1])
}

fn doubt_short_runs(is_sure: &mut [bool], pairing: &Pairing, known: &[(usize, usize)]) {
    let known: HashSet<usize> = known.iter().map(|&(from, _)| from).collect();
    let paired = Vec::from_iter((0..is_sure.len()).filter(|&line| pairing.to[line].is_some()));
    let paired_above = |line: usize| pairing.from[..pairing.to[line]?].iter().rev().find_map(|from| *from);
    let is_in_order = |above: &usize, below: &usize| paired_above(*below) == Some(*above);
    // A block is what has moved as one. Lines may have come and gone within it.
    for block in paired.chunk_by(is_in_order) {
        for run in block.chunk_by(|above, below| above + 1 == *below) {
            if run.len() < SURE_LINES && !run.iter().any(|line| known.contains(line)) {
                run.iter().for_each(|&line| is_sure[line] = false);
            }
        }
        let top = block.iter().take(SURE_LINES - 1).filter(|_| block.first() != paired.first());
        let bottom = block.iter().rev().take(SURE_LINES - 1).filter(|_| block.last() != paired.last());
        top.chain(bottom).for_each(|&line| is_sure[line] = false);
    }
}

/// The lines next to a gap of unpaired ones that repeat it, so that the gap could equally lie there.
fn within_slide(lines: &[Line], pairs: &[Option<usize>]) -> Vec<usize> {
    let mut within = Vec::new();
    for gap in gaps(pairs) {
        // The first and the last line are the edges of the text.
        let (above, below) = ((1..gap.start).rev(), gap.end..lines.len() - 1);
        within.extend(above.clone().take_while(|&line| lines[line].bare == lines[line + gap.len()].bare));
        within.extend(below.clone().take_while(|&line| lines[line].bare == lines[line - gap.len()].bare));
        within.extend(rough_copy(lines, &lines[gap.clone()], above));
        within.extend(rough_copy(lines, &lines[gap], below));
    }
    within
}

/// The lines beside a gap that nearly repeat it. Either block may be the edited copy of the other.
fn rough_copy(lines: &[Line], gap: &[Line], beside: impl Iterator<Item = usize>) -> Vec<usize> {
    let in_gap: HashSet<Hash> = gap.iter().map(|line| line.bare).collect();
    let mut beside = Vec::from_iter(beside.take(gap.len() + SURE_LINES));
    let (mut length, mut repeated, mut differing) = (0, 0, 0);
    for (count, line) in (1..).zip(beside.iter().map(|&line| &lines[line])) {
        if !in_gap.contains(&line.bare) {
            differing += 1;
        } else if line.text.contains(char::is_alphanumeric) {
            (length, repeated) = (count, repeated + 1);
        }
        if differing > repeated.max(1) {
            break;
        }
    }
    let is_edited = |line: &&usize| gap.iter().any(|other| are_alike(other.text, lines[**line].text));
    length += beside[length..].iter().take(1).filter(is_edited).count();
    let is_copy = gap.len() >= SURE_LINES && repeated > 0;
    beside.truncate(if is_copy { length } else { 0 });
    beside
}

fn gaps(pairs: &[Option<usize>]) -> Vec<Range<usize>> {
    let unpaired = Vec::from_iter((0..pairs.len()).filter(|&line| pairs[line].is_none()));
    unpaired.chunk_by(|above, below| above + 1 == *below).map(|gap| gap[0]..gap[0] + gap.len()).collect()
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
        assert_eq!(
            fates("a b c x d e f g h i x j k l", "g h i x j k l a b c x d e f", &[]),
            "7? 8? 9 10 11 12? 13? 0? 1? 2 3 4 5? 6?"
        );
        assert_eq!(fates("a b x _x c", "a if _b _x __x c", &[]), "0 2 3 4 5");
    }

    #[test]
    fn a_copy_beside_its_original_is_in_doubt_unless_the_editor_has_told() {
        assert_eq!(fates("a x y b", "a x y x y b", &[]), "0 1? 2? 5");
        assert_eq!(fates("a x y b", "a x y x y b", &[(1, 3), (2, 4)]), "0 3 4 5");
        assert_eq!(fates("a x y b c d e", "a x y b c d x y e", &[]), "0 1 2 3 4 5 8");
    }
}
