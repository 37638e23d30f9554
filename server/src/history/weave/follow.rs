//! Weaves in what others have done to the file: the user, another program, another session.

use std::{
    collections::{BTreeSet, HashSet},
    ops::Range,
};

use super::{Line, State, Weave};
use crate::text::{
    Snapshot, endings, lines_with_endings,
    mapping::{self, Fate, Untouched},
    without_ending,
};

/// How many of a place's earlier states are compared with its text.
const MOST_STATES_TRIED: usize = 100;

/// Lines of the weave that have given way to lines of a new text.
struct Place {
    old: Range<usize>,
    new: Range<usize>,
}

impl Weave {
    pub fn follow(&mut self, new: &Snapshot, untouched: Option<&Untouched>) {
        let old = self.text();
        if old == new.text() {
            return;
        }
        let new_lines = Vec::from_iter(lines_with_endings(new.text()));
        let present = self.present();
        let untouched = untouched.filter(|untouched| untouched.since == Snapshot::new(old).hash());
        let untouched = untouched.iter().flat_map(|untouched| &untouched.moves).flat_map(|same| same.pairs());
        let mut known: Vec<(usize, usize)> =
            untouched.map_while(|(from, to)| Some((*present.get(from)?, to))).collect();

        let returned = self.return_to_earlier_states(&new_lines);
        if !returned.is_empty() {
            let (old, new): (HashSet<usize>, HashSet<usize>) = returned.iter().copied().unzip();
            known.retain(|(from, to)| !old.contains(from) && !new.contains(to));
            known.extend(returned);
        }
        let present = self.present();
        let known =
            Vec::from_iter(known.into_iter().filter_map(|(from, to)| Some((present.binary_search(&from).ok()?, to))));

        let fates = mapping::follow(&self.present_texts(), &new_lines, &known);
        self.note_doubts(&fates, new_lines.len());
        self.convert_unseen_endings(&new_lines);
        self.weave_in(None, &Vec::from_iter(fates.iter().map(|fate| fate.to)), &new_lines);
    }

    /// Detects regions that an Undo or a checkout has returned to an earlier text, and revives their old lines. Gives
    /// each such line's index, and its number in the new text.
    fn return_to_earlier_states(&mut self, new: &[&str]) -> Vec<(usize, usize)> {
        if self.edits.is_empty() {
            return Vec::new();
        }
        self.step += 1;
        // Ignore the editor's account of its edits: among equal lines, it may name a different one than the weave did.
        let fates = mapping::follow(&self.present_texts(), new, &[]);
        let mut fate_of = vec![None; self.lines.len()];
        for (index, fate) in self.present().into_iter().zip(fates) {
            fate_of[index] = Some(fate);
        }
        let mut returned = Vec::new();
        // A line that seems unchanged may have been replaced by an identical one, so also try wider regions.
        let narrow = self.changed_places(&fate_of, new, |_| true);
        let wide = self.changed_places(&fate_of, new, |line| line.past.is_empty() && line.added.is_none());
        for place in narrow.into_iter().chain(wide) {
            if self.return_to_text(place.old.clone(), &new[place.new.clone()]) {
                returned.extend(place.old.filter(|&index| self.lines[index].is_present()).zip(place.new));
            }
        }
        returned
    }

    /// The regions between lines that are surely unchanged and satisfy `may_bound`, except regions that a move touches.
    fn changed_places(&self, fate_of: &[Option<Fate>], new: &[&str], may_bound: fn(&Line) -> bool) -> Vec<Place> {
        let bound = |(index, line): (usize, &Line)| {
            let to = fate_of[index].filter(|fate| fate.is_sure)?.to?;
            (may_bound(line) && without_ending(&line.text) == without_ending(new[to])).then_some((index, to))
        };
        let bounds = self.lines.iter().enumerate().filter_map(bound).chain([(self.lines.len(), new.len())]);
        let (mut places, mut old_start, mut new_start) = (Vec::new(), 0, 0);
        for (old_end, new_end) in bounds {
            let place = Place { old: old_start..old_end, new: new_start..new_end };
            let stays_within = |fate: &Fate| fate.to.is_none_or(|to| place.new.contains(&to));
            if new_start <= new_end
                && !place.old.is_empty()
                && fate_of[place.old.clone()].iter().flatten().all(stays_within)
            {
                places.push(place);
            }
            (old_start, new_start) = (old_end + 1, new_end + 1);
        }
        places
    }

    /// If the region once had the text `wanted`, puts its lines back in that state. Says whether it did.
    fn return_to_text(&mut self, place: Range<usize>, wanted: &[&str]) -> bool {
        let lines = &self.lines[place.clone()];
        let reads_so_before = |step: usize| {
            let present = lines.iter().filter(|line| self.state_before(line, step) == State::Present);
            present.map(|line| without_ending(&line.text)).eq(wanted.iter().map(|line| without_ending(line)))
        };
        if reads_so_before(self.step + 1) {
            return false;
        }
        let mut steps = BTreeSet::new();
        for line in lines {
            steps.extend(line.added.map(|added| self.edits[added.edit].step));
            steps.extend(line.past.iter().map(|(step, _)| *step));
        }
        let Some(step) = steps.into_iter().rev().take(MOST_STATES_TRIED).find(|&step| reads_so_before(step)) else {
            return false;
        };
        if self.cuts_an_edit(place.clone(), step) {
            return false;
        }
        for index in place {
            let state = self.state_before(&self.lines[index], step);
            self.lines[index].set(state, self.step);
        }
        true
    }

    /// Whether going back to before `step` would undo only part of an edit that extends past the region.
    fn cuts_an_edit(&self, place: Range<usize>, step: usize) -> bool {
        let bounds = place.start.checked_sub(1).into_iter().chain([place.end]);
        let edits_outside = bounds.filter_map(|index| Some(self.lines.get(index)?.added?.edit));
        let origins_inside =
            || self.lines[place.clone()].iter().flat_map(|line| [line.added, line.removed()]).flatten();
        edits_outside
            .filter(|&edit| self.edits[edit].step >= step)
            .any(|edit| origins_inside().any(|origin| origin.edit == edit))
    }

    fn note_doubts(&mut self, fates: &[Fate], new_length: usize) {
        let present = self.present();
        let mut is_taken = vec![false; new_length];
        for (&index, fate) in present.iter().zip(fates) {
            self.lines[index].is_doubtful |= !fate.is_sure;
            fate.to.inspect(|&to| is_taken[to] = true);
        }
        // Each pair of neighbours in turn, with the edges of the text.
        let edge = |to| Fate { to: Some(to), is_sure: true };
        for number in 0..=present.len() {
            let above = number.checked_sub(1);
            let after_above =
                above.map_or(edge(0), |above| Fate { to: fates[above].to.map(|to| to + 1), ..fates[above] });
            let below = fates.get(number).copied().unwrap_or(edge(new_length));
            let are_parted = match after_above.to.zip(below.to) {
                Some((start, end)) => start > end || is_taken[start..end].contains(&true),
                None => false,
            };
            let unseen =
                above.map_or(0, |above| present[above] + 1)..present.get(number).copied().unwrap_or(self.lines.len());
            if are_parted || !after_above.is_sure || !below.is_sure {
                self.doubt_deletions(unseen.clone());
            }
            if are_parted && let (Some(above), Some(&below)) = (above, present.get(number)) {
                self.doubt_if_of_one_edit(present[above], below);
            }
        }
    }

    /// Marks purely deleted lines as doubtful, since only their neighbours determine where they belong.
    fn doubt_deletions(&mut self, unseen: Range<usize>) {
        for line in &mut self.lines[unseen] {
            line.is_doubtful |= line.removed().is_some_and(|removed| !self.edits[removed.edit].adds);
        }
    }

    /// Marks both lines as doubtful if one replacement added them: once it is split, its old lines fit either half.
    fn doubt_if_of_one_edit(&mut self, above: usize, below: usize) {
        let [one, other] = [above, below].map(|index| self.lines[index].added.map(|added| added.edit));
        if one == other && one.is_some_and(|edit| self.edits[edit].removes) {
            self.lines[above].is_doubtful = true;
            self.lines[below].is_doubtful = true;
        }
    }

    /// If the file's line endings have been converted, converts those of the hidden lines too.
    fn convert_unseen_endings(&mut self, new: &[&str]) {
        let only_ending = |lines: &[&str]| {
            let mut all = lines.iter().map(|line| endings::ending_of(line)).filter(|ending| !ending.is_empty());
            let first = all.next()?;
            all.all(|ending| ending == first).then(|| first.to_owned())
        };
        let (Some(old), Some(new)) = (only_ending(&self.present_texts()), only_ending(new)) else { return };
        let must_follow = |line: &&mut Line| !line.is_present() && old != new && endings::ending_of(&line.text) == old;
        for line in self.lines.iter_mut().filter(must_follow) {
            line.text = [without_ending(&line.text), &new].concat().into();
        }
    }
}
