//! A run of lines that an entry shows, and what has become of it.

use std::{ops::Range, sync::Arc};

use crate::{
    log::record::{Move, Span},
    text::{Hash, lines_with_endings, mapping::Mapping, without_ending},
};

#[derive(Debug, Clone)]
pub struct Piece {
    pub shown: Shown,
    /// Where the lines now stand or, once they have changed, what stands in their place.
    pub at: Range<usize>,
    pub change: Option<Change>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    pub cause: Cause,
    /// The entry that tells the model of the change. Without one, a notice is still due.
    pub told_by: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    Agent,
    Others,
    /// The lines could not be followed, and may be unchanged.
    Unsure,
    /// Lines were added at the start or end of a file that the model had seen whole. The shown lines are still right.
    Grown,
}

/// Some of the lines of a span. There may be none: lines that are inserted have a piece too.
#[derive(Debug, Clone, Default)]
pub struct Shown {
    span: Arc<SpanLines>,
    lines: Range<usize>,
}

#[derive(Debug, Default)]
struct SpanLines {
    hashes: Vec<Hash>,
    text: Arc<str>,
    /// The byte range of each line in `text`. Empty where the log has only the hashes.
    bytes: Vec<Range<usize>>,
}

impl Shown {
    fn of(span: &Span, entry_text: &Arc<str>) -> Self {
        let (text, mut at) = match (&span.text, span.at) {
            (None, Some([start, _])) => (entry_text.clone(), start),
            (text, _) => (text.clone().unwrap_or_default(), 0),
        };
        let mut bytes = Vec::new();
        if span.hashes.is_empty() {
            for line in lines_with_endings(span.lines(entry_text)) {
                bytes.push(at..at + without_ending(line).len());
                at += line.len();
            }
        }
        let hashes = span.line_hashes(entry_text);
        Self { lines: 0..hashes.len(), span: Arc::new(SpanLines { hashes, text, bytes }) }
    }

    pub fn hashes(&self) -> &[Hash] {
        &self.span.hashes[self.lines.clone()]
    }

    pub fn count(&self) -> usize {
        self.lines.len()
    }

    /// `None` where the log has only the hash.
    pub fn line(&self, index: usize) -> Option<&str> {
        Some(&self.span.text[self.span.bytes.get(self.lines.start + index)?.clone()])
    }

    pub fn bytes(&self) -> usize {
        match self.span.bytes.get(self.lines.clone()) {
            Some([first, .., last]) => last.end + 1 - first.start,
            Some([only]) => only.len() + 1,
            _ => 0,
        }
    }

    fn part(&self, lines: Range<usize>) -> Self {
        Self { span: self.span.clone(), lines: self.lines.start + lines.start..self.lines.start + lines.end }
    }
}

impl Piece {
    pub fn new(span: &Span, entry_text: &Arc<str>) -> Self {
        let shown = Shown::of(span, entry_text);
        let at = span.line..span.line + span.replaced_by.unwrap_or(shown.count());
        Self { shown, at, change: span.replaced_by.map(|_| Change { cause: Cause::Others, told_by: None }) }
    }

    pub fn stands(&self) -> bool {
        self.change.is_none()
    }

    pub fn is_untold(&self) -> bool {
        self.change.is_some_and(|change| change.told_by.is_none())
    }

    /// Maps the piece to the file's next version and pushes the result, marking any changed part with `change`.
    pub fn follow(self, mapping: Mapping, jumps: &[Move], change: Change, pieces: &mut Vec<Self>) {
        if !self.stands() {
            pieces.push(Self { at: mapping.place_of(self.at), ..self });
        } else if self.at.is_empty() {
            let at = mapping.place_of(self.at);
            pieces.push(Self { change: (!at.is_empty()).then_some(change), at, ..self });
        } else if let Some(jump) = jumps.iter().find(|jump| jump.from <= self.at.start && self.at.end <= jump.old().end)
        {
            let start = jump.to + (self.at.start - jump.from);
            pieces.push(Self { at: start..start + self.at.len(), ..self });
        } else {
            self.split(mapping, change, pieces);
        }
    }

    fn split(self, mapping: Mapping, change: Change, pieces: &mut Vec<Self>) {
        let shown = |old: Range<usize>| self.shown.part(old.start - self.at.start..old.end - self.at.start);
        let changed =
            |old: Range<usize>| Self { shown: shown(old.clone()), at: mapping.place_of(old), change: Some(change) };
        let (mut done, mut expected_at) = (self.at.start, None);
        for step in mapping.within(self.at.clone()) {
            // Only a damaged log has moves that overlap.
            if step.from < done {
                continue;
            }
            if step.from > done || expected_at.is_some_and(|expected| expected != step.to) {
                pieces.push(changed(done..step.from));
            }
            pieces.push(Self { shown: shown(step.old()), at: step.to..step.to + step.count, change: None });
            (done, expected_at) = (step.old().end, Some(step.to + step.count));
        }
        if done < self.at.end {
            pieces.push(changed(done..self.at.end));
        }
    }

    /// Merges the next piece if the two are adjacent again, so that a later insertion between them is noticed.
    pub fn join(&mut self, next: &Self) -> bool {
        let are_one = self.stands()
            && next.stands()
            && Arc::ptr_eq(&self.shown.span, &next.shown.span)
            && (self.shown.lines.end, self.at.end) == (next.shown.lines.start, next.at.start);
        if are_one {
            (self.shown.lines.end, self.at.end) = (next.shown.lines.end, next.at.end);
        }
        are_one
    }
}
