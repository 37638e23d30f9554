//! What is left to review: the agent's lines that the user has neither kept nor taken back.

use std::sync::Arc;

use super::{Line, Origin, Selection, State, Weave, selection::Side};
use crate::text::Hash;

pub struct Hunk {
    /// The first line, from 0.
    pub line: usize,
    /// The lines, with their endings.
    pub new: Vec<Arc<str>>,
    pub old: Vec<Arc<str>>,
    pub lines: Selection,
    /// Someone else has changed it since.
    pub is_edited: bool,
    /// Taking it back would remove lines that someone else has typed.
    pub has_typing: bool,
    pub is_doubtful: bool,
}

impl Hunk {
    /// An id that stays the same while the user types elsewhere, and differs between hunks with the same text.
    pub fn id(&self) -> String {
        let (lines, old, new) = (&self.lines, self.old.concat(), self.new.concat());
        Hash::of(format!("{lines:?}\0{old}\0{new}")).to_string()
    }

    /// Drops the lines that `old` and `new` share at either end, as when a later edit put some old lines back.
    fn trimmed(mut self) -> Self {
        let head = self.old.iter().zip(&self.new).take_while(|(old, new)| old == new).count();
        self.old.drain(..head);
        self.new.drain(..head);
        self.line += head;
        while !self.old.is_empty() && self.old.last() == self.new.last() {
            self.old.pop();
            self.new.pop();
        }
        self
    }
}

/// A line's part in a hunk.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    New,
    Old,
    /// One edit of the hunk added it, and another removed it.
    Passing,
}

/// Which edits are up for review.
struct Survey<'a> {
    weave: &'a Weave,
    /// For each edit that was typed over lines under review, their layer.
    typed_over: Vec<Option<u64>>,
    /// For each edit, false while a later edit that is reviewed separately has replaced all of its lines.
    is_shown: Vec<bool>,
}

impl Weave {
    pub fn hunks(&self) -> Vec<Hunk> {
        let survey = Survey::of(self);
        let (mut hunks, mut members, mut open_layer) = (Vec::new(), Vec::new(), None);
        let (mut start, mut number) = (0, 0);
        for line in &self.lines {
            let role = survey.role(line);
            let layer = role.map(|(_, layer)| layer);
            if layer != open_layer && (role.is_some() || line.is_present()) {
                hunks.extend(self.hunk(start, &std::mem::take(&mut members)));
                (open_layer, start) = (layer, number);
            }
            members.extend(role.map(|(role, _)| (line, role)));
            number += usize::from(line.is_present());
        }
        hunks.extend(self.hunk(start, &members));
        hunks
    }

    fn hunk(&self, line: usize, members: &[(&Line, Role)]) -> Option<Hunk> {
        let with_role = |wanted: Role| members.iter().filter(move |(_, role)| *role == wanted).map(|(line, _)| *line);
        let is_by_others =
            |origin: Option<Origin>| origin.is_some_and(|origin| self.edits[origin.edit].author.is_none());
        let marks = members
            .iter()
            .flat_map(|(line, role)| [self.added_mark(line).filter(|_| *role != Role::Old), self.removed_mark(line)]);
        let has_typing = with_role(Role::New).any(|line| is_by_others(line.added));
        let is_placed_by_old_lines = with_role(Role::New).next().is_none();
        let hunk = Hunk {
            line,
            new: with_role(Role::New).map(|line| line.text.clone()).collect(),
            old: with_role(Role::Old).map(|line| line.text.clone()).collect(),
            lines: marks.flatten().collect(),
            is_edited: has_typing || members.iter().any(|(line, _)| is_by_others(line.removed())),
            has_typing,
            is_doubtful: members
                .iter()
                .any(|(line, role)| line.is_doubtful && (*role != Role::Old || is_placed_by_old_lines)),
        };
        (hunk.old != hunk.new).then(|| hunk.trimmed())
    }
}

impl<'a> Survey<'a> {
    fn of(weave: &'a Weave) -> Self {
        let edits = &weave.edits;
        let mut survey = Self { weave, typed_over: vec![None; edits.len()], is_shown: vec![true; edits.len()] };
        for (edit, removed) in weave.lines_by_edit(Line::removed).iter().enumerate() {
            if edits[edit].author.is_none() && edits[edit].adds {
                let layer = removed.iter().find_map(|&index| survey.layer(weave.lines[index].added, Side::Added));
                survey.typed_over[edit] = layer;
            }
        }
        let added = weave.lines_by_edit(|line| line.added.filter(|_| line.state != State::Withdrawn));
        // Whatever replaces an edit's lines is a later edit.
        for (edit, added) in added.iter().enumerate().rev() {
            survey.is_shown[edit] = added.is_empty() || added.iter().any(|&index| survey.shows(&weave.lines[index]));
        }
        survey
    }

    /// The review layer of the edit that added or removed a line. `None` if that is not up for review.
    fn layer(&self, origin: Option<Origin>, side: Side) -> Option<u64> {
        let edit = origin?.edit;
        match self.weave.edits[edit].author {
            _ if !self.is_shown[edit] => None,
            Some(author) => (!self.weave.kept.has(self.weave.mark(origin, side))).then_some(author.layer),
            None => self.typed_over[edit],
        }
    }

    /// Whether an added line, or what has become of it, is in the same hunk as its edit.
    fn shows(&self, line: &Line) -> bool {
        let (Some(added), Some(removed)) = (line.added, line.removed()) else { return true };
        match (self.weave.edits[added.edit].author, self.weave.edits[removed.edit].author) {
            (_, None) => self.is_shown[removed.edit],
            (Some(adder), Some(_)) => self.layer(line.removed(), Side::Removed) == Some(adder.layer),
            (None, Some(_)) => false,
        }
    }

    /// The line's role and layer, if it belongs to a hunk.
    fn role(&self, line: &Line) -> Option<(Role, u64)> {
        let added_in = self.layer(line.added, Side::Added);
        let removed = match line.state {
            State::Present => return Some((Role::New, added_in?)),
            State::Removed(removed) => self.weave.edits[removed.edit],
            State::Withdrawn => return None,
        };
        let was_deleted_by_others = removed.author.is_none() && !removed.adds;
        let removed_in = if was_deleted_by_others { added_in } else { self.layer(line.removed(), Side::Removed) }?;
        let is_the_users = line.added.is_some_and(|added| self.weave.edits[added.edit].author.is_none());
        let is_passing = added_in == Some(removed_in) && !(is_the_users && removed.author.is_some());
        Some((if is_passing { Role::Passing } else { Role::Old }, removed_in))
    }
}
