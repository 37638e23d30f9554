//! A file, or some of its lines, that the user has attached. Lines are followed to wherever they go.

use std::{ops::Range, sync::Arc};

use crate::{
    agent::Environment,
    log::record::Attached,
    protocol,
    text::{
        Hash, Snapshot, line_hashes,
        mapping::{Mapping, moves_between},
    },
    workspace::Place,
};

/// A larger selection is logged without its text, which would be too long for the model anyway.
const LARGEST_LOGGED_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub struct AttachedFile {
    pub place: Place,
    pub uri: String,
    pub selection: Option<Selection>,
    /// It is attached only because the message's text names it.
    pub mentioned: bool,
}

#[derive(Clone)]
pub struct Selection {
    /// Zero-based, as numbered when the user selected them.
    pub lines: Range<usize>,
    /// Absent if the file had no such lines.
    pub text: Option<String>,
    /// The file's text when the message was accepted, and the lines at which it held the selection.
    anchor: Option<(Arc<Snapshot>, Range<usize>)>,
}

impl AttachedFile {
    /// `text` is what the lines held when the user chose them, if that was earlier.
    pub fn new(env: &Environment, place: Place, lines: Option<Range<usize>>, text: Option<String>) -> Self {
        // Line numbers refer to the user's buffer. If the editor must first be asked for it, ours may be outdated.
        let (workspace, is_at_hand) = (&env.workspace, !env.frontend.editor().must_be_asked());
        let file = || workspace.document(&place).ok().filter(|_| is_at_hand).map(|document| document.text);
        let selection = lines.map(|lines| Selection::new(file(), lines, text));
        Self { uri: workspace.uri(&place), place, selection, mentioned: false }
    }

    pub fn is(&self, place: &Place, lines: &Option<Range<usize>>) -> bool {
        self.place.name == place.name && self.lines() == *lines
    }

    /// Compares the text too, since the same lines may have been selected again after an edit.
    pub fn is_same(&self, other: &Self) -> bool {
        self.is(&other.place, &other.lines()) && self.text() == other.text()
    }

    pub fn lines(&self) -> Option<Range<usize>> {
        self.selection.as_ref().map(|selection| selection.lines.clone())
    }

    pub fn text(&self) -> Option<&str> {
        self.selection.as_ref()?.text.as_deref()
    }

    pub fn label(&self, lines: Option<Range<usize>>) -> String {
        match lines {
            Some(lines) => format!("{}:{}-{}", self.place.name, lines.start + 1, lines.end),
            None => self.place.name.clone(),
        }
    }

    pub fn record(&self) -> Attached {
        let number = |line: usize| u32::try_from(line).unwrap_or(u32::MAX);
        Attached {
            uri: self.uri.clone(),
            lines: self.lines().map(|lines| [number(lines.start), number(lines.end)]),
            text: self.text().filter(|text| text.len() <= LARGEST_LOGGED_BYTES).map(str::to_owned),
            blob: None,
            output: false,
            label: self.label(self.lines()),
            mentioned: self.mentioned,
        }
    }
}

impl Selection {
    fn new(file: Option<Arc<Snapshot>>, lines: Range<usize>, text: Option<String>) -> Self {
        let text = text.filter(|text| !text.is_empty());
        let anchor = file.and_then(|file| {
            let at = match &text {
                Some(text) => nearest_place(&file, &line_hashes(text), lines.start)?,
                None => Some(lines.start..lines.end.min(file.line_count())).filter(|at| !at.is_empty())?,
            };
            Some((file, at))
        });
        let text = text.or_else(|| anchor.as_ref().map(|(file, at)| file.shown(at.clone()).to_string()));
        Self { lines, text, anchor }
    }

    /// Where the chosen code is now, also if some of it has been edited. `None` if it is gone.
    pub fn find_in(&self, now: &Snapshot) -> Option<Range<usize>> {
        let Some(text) = &self.text else { return Some(self.lines.clone()) };
        let chosen = line_hashes(text);
        let Some((then, at)) = &self.anchor else { return nearest_place(now, &chosen, self.lines.start) };
        let moves = moves_between(then.hashes(), now.hashes());
        let mapping = Mapping { moves: &moves, line_count: now.line_count() };
        let around = mapping.place_of(at.clone());
        let start = mapping.line(at.start).unwrap_or(around.start);
        let end = mapping.line(at.end - 1).map_or(around.end, |last| last + 1);

        let has_words = |line: usize| then.line(line).contains(char::is_alphanumeric);
        let is_partly_there = mapping.within(at.clone()).flat_map(|step| step.old()).any(has_words);
        let was_unique = places(then, &chosen).count() == 1;
        let moved_whole = nearest_place(now, &chosen, start).filter(|_| was_unique);
        moved_whole.or((is_partly_there || now.hashes().get(start..end) == Some(&chosen)).then_some(start..end))
    }
}

fn places<'a>(file: &'a Snapshot, lines: &'a [Hash]) -> impl Iterator<Item = usize> {
    let windows = file.hashes().windows(lines.len().max(1)).enumerate();
    windows.filter(move |(_, window)| *window == lines).map(|(start, _)| start)
}

fn nearest_place(file: &Snapshot, lines: &[Hash], near: usize) -> Option<Range<usize>> {
    places(file, lines).min_by_key(|start| start.abs_diff(near)).map(|start| start..start + lines.len())
}

/// A range that ends at the very start of a line does not touch that line.
pub fn lines_touched(range: protocol::Range) -> Range<usize> {
    let (start, end) = (range.start.min(range.end), range.start.max(range.end));
    start.line as usize..end.line as usize + usize::from(end.character > 0 || end.line == start.line)
}
