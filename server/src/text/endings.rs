//! The model writes LF; files keep the endings that they have.

use std::{borrow::Cow, ops::Range};

use similar::DiffTag;

use super::{diff, lines_with_endings, without_ending};

pub fn to_lf(text: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// A text with LF endings, whose offsets can be taken back to the original.
pub struct Normalized<'a> {
    pub text: Cow<'a, str>,
    /// The offsets in `text` of the LFs that were CRLF.
    shortened: Vec<usize>,
}

impl<'a> Normalized<'a> {
    pub fn new(original: &'a str) -> Self {
        let shortened = memchr::memmem::find_iter(original.as_bytes(), "\r\n")
            .enumerate()
            .map(|(earlier, at)| at - earlier)
            .collect();
        Self { text: to_lf(original), shortened }
    }

    pub fn has_only_lf(&self) -> bool {
        matches!(self.text, Cow::Borrowed(_))
    }

    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let original = |offset| offset + self.shortened.partition_point(|&at| at < offset);
        original(range.start)..original(range.end)
    }
}

pub fn ending_of(line: &str) -> &str {
    &line[without_ending(line).len()..]
}

/// The ending of the line that holds `offset`, else of the line before it, else LF.
pub fn ending_near(text: &str, offset: usize) -> &'static str {
    NearEndings::new(text).at(offset)
}

/// [`ending_near`] for rising offsets. A line is searched only once, however many of them lie in it.
pub struct NearEndings<'a> {
    text: &'a [u8],
    /// An ending, and the last offset for which it is the answer.
    last: Option<(&'static str, usize)>,
}

impl<'a> NearEndings<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), last: None }
    }

    pub fn at(&mut self, offset: usize) -> &'static str {
        if let Some((ending, _)) = self.last.filter(|&(_, until)| offset <= until) {
            return ending;
        }
        let text = self.text;
        let ahead = memchr::memchr2(b'\r', b'\n', &text[offset..]).map(|at| at + offset);
        let ending = match ahead.or_else(|| memchr::memrchr2(b'\r', b'\n', &text[..offset])) {
            Some(at) if text[at..].starts_with(b"\r\n") || text[..=at].ends_with(b"\r\n") => "\r\n",
            Some(at) if text[at] == b'\r' => "\r",
            _ => "\n",
        };
        self.last = Some((ending, ahead.unwrap_or(text.len())));
        ending
    }
}

/// Gives `new` the endings of the text that it replaces: a line that stays keeps its own, and any other takes its
/// neighbour's.
pub fn restore(old: &str, new: &str, fallback: &str) -> String {
    let new = to_lf(new);
    if !new.contains('\n') || (!old.contains('\r') && fallback == "\n") {
        return new.into_owned();
    }
    let old_lines: Vec<&str> = lines_with_endings(old).collect();
    let new_lines: Vec<&str> = lines_with_endings(&new).collect();
    let old_bare: Vec<&str> = old_lines.iter().map(|line| without_ending(line)).collect();
    let new_bare: Vec<&str> = new_lines.iter().map(|line| without_ending(line)).collect();
    let mut restored = String::with_capacity(new.len() + new_lines.len());
    for (tag, old_range, new_range) in diff(&old_bare, &new_bare) {
        for (offset, line) in new_range.enumerate() {
            let neighbour = match tag {
                DiffTag::Insert => old_range.start.saturating_sub(1),
                _ => (old_range.start + offset).min(old_range.end - 1),
            };
            restored.push_str(new_bare[line]);
            if new_lines[line].ends_with('\n') {
                let ending = old_lines.get(neighbour).map(|line| ending_of(line)).filter(|ending| !ending.is_empty());
                restored.push_str(ending.unwrap_or(fallback));
            }
        }
    }
    restored
}
