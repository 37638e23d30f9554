//! Every line that a file has had, in one sequence, each with the edit that added it and the edit that removed it.
//!
//! A line that is removed stays in its place, unseen. So a change is never looked for again: taking it back hides the
//! lines that it added, and shows those that it removed. This is the weave of SCCS. It does no I/O.

mod follow;
mod hunks;
mod selection;
#[cfg(test)]
mod tests;
mod undo;

pub use hunks::Hunk;
pub use selection::Selection;

use std::{collections::HashMap, ops::Range, sync::Arc};

use self::selection::{Mark, Side};
use crate::text::{
    Snapshot, endings, lines_with_endings,
    mapping::{Move, are_alike, moves_between},
    without_ending,
};

#[derive(Clone)]
pub struct Weave {
    lines: Vec<Line>,
    /// Oldest first.
    edits: Vec<Edit>,
    /// Counts up with each new text.
    step: usize,
    /// What the user has reviewed and kept.
    kept: Selection,
    /// By the id of each reversal, the steps that it made.
    reversals: HashMap<u64, Range<usize>>,
}

#[derive(Clone)]
struct Line {
    /// Includes the line ending.
    text: Arc<str>,
    /// The edit that added it. `None` for a line of the first version.
    added: Option<Origin>,
    state: State,
    /// Each step that changed the state, with the state before it.
    past: Vec<(usize, State)>,
    /// Its identity is uncertain: it may have been confused with an identical line, or displaced by a move.
    is_doubtful: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Present,
    Removed(Origin),
    /// The edit that added it has been undone.
    Withdrawn,
}

/// An edit, and a line's number in the text after it (if it added the line) or before it.
#[derive(Clone, Copy, PartialEq)]
struct Origin {
    edit: usize,
    line: usize,
}

/// One run of adjacent lines that was added, removed or replaced.
#[derive(Clone, Copy)]
struct Edit {
    /// Absent for anyone but this session's agent.
    author: Option<Author>,
    step: usize,
    adds: bool,
    removes: bool,
}

/// A change of the agent's.
#[derive(Clone, Copy)]
pub struct Author {
    pub change: u64,
    /// Adjacent changes in the same layer are reviewed as one hunk. Each inline edit has a layer of its own.
    pub layer: u64,
}

impl State {
    fn removed(self) -> Option<Origin> {
        if let Self::Removed(origin) = self { Some(origin) } else { None }
    }
}

impl Line {
    fn new(text: &str, added: Option<Origin>) -> Self {
        Self { text: text.into(), added, state: State::Present, past: Vec::new(), is_doubtful: false }
    }

    fn is_present(&self) -> bool {
        self.state == State::Present
    }

    fn removed(&self) -> Option<Origin> {
        self.state.removed()
    }

    fn set(&mut self, state: State, step: usize) {
        if state != self.state {
            self.past.push((step, self.state));
            self.state = state;
        }
    }
}

impl Weave {
    pub fn new(text: &Snapshot) -> Self {
        let lines = lines_with_endings(text.text()).map(|line| Line::new(line, None)).collect();
        Self { lines, edits: Vec::new(), step: 0, kept: Selection::default(), reversals: HashMap::new() }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for line in self.present_texts() {
            // What was once the last line may have no ending, and must not run into lines added since.
            if !text.is_empty() && !text.ends_with(['\n', '\r']) {
                text.push_str(endings::ending_near(&text, text.len()));
            }
            text.push_str(line);
        }
        text
    }

    /// Records a change by the agent that results in the text `new`.
    pub fn change(&mut self, author: Author, new: &Snapshot) {
        let (old, new) = (self.present_texts(), Vec::from_iter(lines_with_endings(new.text())));
        let (mut to, mut paired_to) = (vec![None; old.len()], (0, 0));
        let end = Move { from: old.len(), to: new.len(), count: 0 };
        for same in moves_between(&old, &new).into_iter().chain([end]) {
            // Pair reworded lines one to one, so that each keeps its place if lines are later inserted between them.
            let (removed, added) = (paired_to.0..same.from, paired_to.1..same.to);
            let reworded = removed.clone().zip(added.clone());
            let is_reworded = |(from, to): (usize, usize)| are_alike(old[from], new[to]);
            if removed.len() == added.len() && reworded.clone().all(is_reworded) {
                reworded.for_each(|(from, line)| to[from] = Some(line));
            }
            same.pairs().for_each(|(from, line)| to[from] = Some(line));
            paired_to = (same.from + same.count, same.to + same.count);
        }
        self.weave_in(Some(author), &to, &new);
    }

    pub fn keep(&mut self, lines: &Selection) {
        self.kept.extend(lines);
    }

    /// Keeps only the changes in force, so that an undone one is up for review again if it is restored.
    pub fn keep_all(&mut self) {
        self.keep(&self.in_force());
    }

    /// The agent's lines that have not been undone.
    pub fn in_force(&self) -> Selection {
        let lines = self.lines.iter().filter(|line| line.state != State::Withdrawn);
        lines.flat_map(|line| [self.added_mark(line), self.removed_mark(line)]).flatten().collect()
    }

    /// The agent's lines, whether or not they have been undone.
    pub fn ever_changed(&self) -> Selection {
        let mut marks = Vec::new();
        for line in &self.lines {
            let removals = line.past.iter().map(|(_, state)| *state).chain([line.state]).map(State::removed);
            marks.extend(removals.map(|removed| self.mark(removed, Side::Removed)).chain([self.added_mark(line)]));
        }
        marks.into_iter().flatten().collect()
    }

    fn present(&self) -> Vec<usize> {
        (0..self.lines.len()).filter(|&index| self.lines[index].is_present()).collect()
    }

    fn present_texts(&self) -> Vec<&str> {
        self.lines.iter().filter(|line| line.is_present()).map(|line| &*line.text).collect()
    }

    /// The number, from 0, that a line has in the text, or would have.
    fn number_of(&self, index: usize) -> usize {
        self.lines[..index].iter().filter(|line| line.is_present()).count()
    }

    fn mark(&self, origin: Option<Origin>, side: Side) -> Option<Mark> {
        let Origin { edit, line } = origin?;
        Some(Mark { change: self.edits[edit].author?.change, side, line })
    }

    fn added_mark(&self, line: &Line) -> Option<Mark> {
        self.mark(line.added, Side::Added)
    }

    fn removed_mark(&self, line: &Line) -> Option<Mark> {
        self.mark(line.removed(), Side::Removed)
    }

    fn state_before(&self, line: &Line, step: usize) -> State {
        if line.added.is_some_and(|added| self.edits[added.edit].step >= step) {
            return State::Withdrawn;
        }
        line.past.iter().find(|(changed_at, _)| *changed_at >= step).map_or(line.state, |(_, state)| *state)
    }

    /// For each edit, the indexes of the lines that `origin` attributes to it.
    fn lines_by_edit(&self, origin: impl Fn(&Line) -> Option<Origin>) -> Vec<Vec<usize>> {
        let mut by_edit = vec![Vec::new(); self.edits.len()];
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(Origin { edit, .. }) = origin(line) {
                by_edit[edit].push(index);
            }
        }
        by_edit
    }

    fn start_edit(&mut self, author: Option<Author>, adds: bool, removes: bool) -> usize {
        self.edits.push(Edit { author, step: self.step, adds, removes });
        self.edits.len() - 1
    }

    /// Makes `new` the present lines. `to` says where each of the old ones is among them.
    ///
    /// Each present line takes along the unseen ones just before it, so that what it replaced follows it in a move.
    fn weave_in(&mut self, author: Option<Author>, to: &[Option<usize>], new: &[&str]) {
        self.step += 1;
        let mut from = vec![None; new.len()];
        for (old, to) in to.iter().enumerate() {
            to.inspect(|&to| from[to] = Some(old));
        }
        let present = self.present();
        let mut earlier = Earlier { lines: std::mem::take(&mut self.lines).into_iter().map(Some).collect(), present };
        let unpaired_from = |pairs: &[Option<usize>], start: usize| {
            start..start + pairs[start..].iter().take_while(|other| other.is_none()).count()
        };

        self.replace(author, &mut earlier, unpaired_from(to, 0), unpaired_from(&from, 0), new);
        for (number, old) in from.iter().enumerate().filter_map(|(number, old)| Some((number, (*old)?))) {
            // A changed line ending counts as an edit only if the agent made it, so that it can be taken back.
            let (before, now) = (earlier.text_of(old), new[number]);
            if before == now || (author.is_none() && without_ending(before) == without_ending(now)) {
                self.lines.extend(earlier.take(old));
                if let Some(line) = self.lines.last_mut().filter(|line| *line.text != *new[number]) {
                    line.text = new[number].into();
                }
            } else {
                self.replace(author, &mut earlier, old..old + 1, number..number + 1, new);
            }
            self.replace(author, &mut earlier, unpaired_from(to, old + 1), unpaired_from(&from, number + 1), new);
        }
        self.lines.extend(earlier.lines.into_iter().flatten());
    }

    fn replace(
        &mut self,
        author: Option<Author>,
        earlier: &mut Earlier,
        removed: Range<usize>,
        added: Range<usize>,
        new: &[&str],
    ) {
        if removed.is_empty() && added.is_empty() {
            return;
        }
        let edit = self.start_edit(author, !added.is_empty(), !removed.is_empty());
        for line in removed {
            self.lines.extend(earlier.take(line));
            if let Some(last) = self.lines.last_mut() {
                last.set(State::Removed(Origin { edit, line }), self.step);
            }
        }
        self.lines.extend(added.map(|line| Line::new(new[line], Some(Origin { edit, line }))));
    }
}

/// The previous step's lines, while `weave_in` moves them into the new sequence.
struct Earlier {
    lines: Vec<Option<Line>>,
    /// The indexes of those that were present.
    present: Vec<usize>,
}

impl Earlier {
    fn text_of(&self, number: usize) -> &str {
        self.lines[self.present[number]].as_ref().map_or("", |line| &line.text)
    }

    /// A present line, after the unseen ones that go with it.
    fn take(&mut self, number: usize) -> impl Iterator<Item = Line> {
        let start = number.checked_sub(1).map_or(0, |above| self.present[above] + 1);
        self.lines[start..=self.present[number]].iter_mut().filter_map(Option::take)
    }
}
