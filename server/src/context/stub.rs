//! The words that stand in for pruned text.

use std::{fmt::Write, sync::Arc};

use serde_json::{Map, Value};

use super::{
    Entry, EntryKind, Source,
    ledger::{Held, sights_in_line},
};
use crate::{
    chat::ToolCall,
    log::record::{Sight, Stub, ToolKind, Topic},
    text::{clip, plural, tokens},
};

/// How every stub starts. The tools refuse text that holds it, since models imitate what they see.
pub const MARKER: &str = "[pruned #";

const LINE_CHARS: usize = 80;
const LONGEST_KEPT_ARGUMENTS: usize = 240;

/// What a call costs beyond its name and arguments.
const PER_CALL: u64 = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reason {
    Stale,
    Superseded,
    Unused,
    Old,
    Dropped,
}

/// A stub whose tokens are not counted yet: most are weighed at every step and never used.
#[derive(Debug, Clone)]
pub struct Draft {
    id: u64,
    through: Option<u64>,
    text: String,
    keeps: Vec<String>,
    files: Vec<Sight>,
    /// For a result: the call's name and its arguments from now on, and whether those are new.
    call: Option<(Arc<str>, Arc<str>, bool)>,
}

impl Draft {
    pub fn new(entry: &Entry, reason: Reason, copies: &[Held]) -> Self {
        let id = entry.id;
        let why = match reason {
            Reason::Stale => "stale",
            Reason::Superseded => "a later copy follows",
            Reason::Unused => "not used lately",
            Reason::Old => "old",
            Reason::Dropped => "removed by the user",
        };
        let (text, mut files) = (entry.text(), Vec::new());
        let text = match (&entry.source, entry.kind()) {
            (Source::Note(Topic::Attachment), _) => {
                format!("{MARKER}{id}: {why}] {}", clip::one_line(&text, LINE_CHARS))
            }
            (Source::Note(_), _) => String::new(),
            (_, EntryKind::Edits) => clip::one_line(&text, LINE_CHARS),
            (_, EntryKind::Commands) if reason != Reason::Dropped => outline(id, &text, copies, &mut files),
            _ => format!("{MARKER}{id}: {why}]"),
        };
        Self { files, ..Self::with_text(entry, text) }
    }

    /// Keeps the start and the end of an entry that is too large for the window.
    pub fn clipped(entry: &Entry, max_tokens: u64, copies: &[Held]) -> Self {
        let text = clip::middle_tokens(&entry.text(), max_tokens);
        let text = format!("{MARKER}{}: clipped to fit the window; recall has all of it]\n{text}", entry.id);
        Self::keeping(entry, text, if entry.is_applied_edit() { &[] } else { copies })
    }

    /// For a text that still shows lines of these copies.
    pub fn keeping(entry: &Entry, text: String, copies: &[Held]) -> Self {
        Self { keeps: copies.iter().map(|held| held.path.to_owned()).collect(), ..Self::with_text(entry, text) }
    }

    fn with_text(entry: &Entry, text: String) -> Self {
        let call = entry.call().map(|call| match shorter_arguments(entry) {
            Some(arguments) => (call.name.clone(), arguments.into(), true),
            None => (call.name.clone(), call.arguments.clone(), false),
        });
        Self { id: entry.id, through: None, text, keeps: Vec::new(), files: Vec::new(), call }
    }

    /// One note that lists whole steps, each call with the id that recalls it. What the model said stays
    /// whole: it may be the plan that it is still following.
    pub fn digest(steps: &[Entry]) -> Self {
        let (id, through) = (steps[0].id, steps.last().map(|last| last.id));
        let line = |entry: &Entry| {
            let said = entry.text();
            let what = match (&entry.source, entry.kind()) {
                (Source::Result { title, .. }, _) if !entry.is_error() => title.to_string(),
                (Source::Result { title, .. }, EntryKind::Commands) => {
                    format!("{title}: {}", clip::one_line(&said, 20))
                }
                (Source::Result { title, .. }, _) => format!("{title}: failed"),
                _ if said.trim().is_empty() => return None,
                _ => format!("said: {}", said.trim()),
            };
            Some((entry.id, what))
        };
        let lines: Vec<(u64, String)> = steps.iter().filter_map(line).collect();
        let mut text = format!("{MARKER}{id}: steps that you took]");
        for same in lines.chunk_by(|a, b| a.1 == b.1) {
            let ids: Vec<String> = same.iter().map(|(id, _)| format!("#{id}")).collect();
            _ = write!(text, "\n{} {}", ids.join(","), same[0].1);
        }
        Self { id, through, text, keeps: Vec::new(), files: Vec::new(), call: None }
    }

    pub fn rough_tokens(&self) -> u64 {
        self.tokens(|text| tokens::rough(text.len()))
    }

    fn tokens(&self, count: impl Fn(&str) -> u64) -> u64 {
        let call = self.call.as_ref().map_or(0, |(name, arguments, _)| count(name) + count(arguments) + PER_CALL);
        call + if self.text.is_empty() { 0 } else { count(&self.text) + tokens::PER_MESSAGE }
    }

    pub fn finish(self) -> Stub {
        let tokens = self.tokens(tokens::count);
        let arguments = self.call.and_then(|(_, arguments, new)| new.then_some(arguments));
        Stub {
            id: self.id,
            through: self.through,
            text: self.text.into(),
            arguments,
            keeps: self.keeps,
            files: self.files,
            tokens,
        }
    }
}

pub fn call_tokens(call: &ToolCall) -> u64 {
    tokens::count(&call.name) + tokens::count(&call.arguments) + PER_CALL
}

/// A command's exit status, which is the first line of its result, and the first and last lines of its output.
/// What those show of files is added to `files`.
fn outline(id: u64, result: &str, copies: &[Held], files: &mut Vec<Sight>) -> String {
    let mut quote = |line: &str| {
        files.extend(sights_in_line(line, copies)?);
        Some(clip::one_line(line, LINE_CHARS))
    };
    let mut lines = result.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(MARKER));
    let status = lines.next().map(|line| clip::one_line(line, LINE_CHARS));
    let (first, last) = (lines.next().and_then(&mut quote), lines.next_back().and_then(&mut quote));
    let marker = format!("{MARKER}{id}: {}]", plural(result.lines().count().saturating_sub(1), "line"));
    [status, first, Some(marker), last].into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// An edit loses its text, however short, since that would pass for the file's. Other calls lose only what is long.
/// The argument that the title names stays.
fn shorter_arguments(entry: &Entry) -> Option<String> {
    let Source::Result { call, title, kind } = &entry.source else { return None };
    let is_edit = *kind == ToolKind::Edit;
    if !is_edit && call.arguments.len() <= LONGEST_KEPT_ARGUMENTS {
        return None;
    }
    let marker = format!("{MARKER}{}]", entry.id);
    let mut arguments: Map<String, Value> = serde_json::from_str(&call.arguments).ok()?;
    for value in arguments.values_mut() {
        *value = match &*value {
            Value::String(text) if title.strip_suffix(text.as_str()).is_some_and(|rest| rest.ends_with(' ')) => {
                continue;
            }
            Value::String(text) if !is_edit && text.len() <= LINE_CHARS => continue,
            Value::String(text) if !is_edit => format!("{} {marker}", clip::one_line(text, LINE_CHARS)).into(),
            Value::Null | Value::Bool(_) | Value::Number(_) => continue,
            _ => marker.clone().into(),
        };
    }
    Some(Value::Object(arguments).to_string()).filter(|shorter| shorter.len() < call.arguments.len())
}
