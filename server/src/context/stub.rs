//! The words that stand in for pruned text.

use std::{fmt::Write, sync::Arc};

use super::{
    Entry, EntryKind, Source,
    ledger::{Held, Survey, excerpts_in_line},
    unfinished,
};
use crate::{
    chat::ToolCall,
    log::record::{Excerpt, Stub, Topic},
    text::{clip, plural, tokens},
};

/// How every stub starts. The tools refuse text that holds it, since models imitate what they see.
pub const MARKER: &str = "[pruned #";

const LINE_CHARS: usize = 80;
const SHORT_LINE_CHARS: usize = 400;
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
    /// The provider would not take a request that held it.
    Refused,
}

/// A stub whose tokens are not counted yet, since most are only estimated at each step and never used.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    id: u64,
    through: Option<u64>,
    text: String,
    keeps: Vec<String>,
    files: Vec<Excerpt>,
    /// For a result whose call stays: its name and its arguments.
    call: Option<(Arc<str>, Arc<str>)>,
    pub removes_call: bool,
}

impl Draft {
    pub fn new(entry: &Entry, reason: Reason, copies: &[Held]) -> Self {
        let why = match reason {
            Reason::Stale => "stale",
            Reason::Superseded => "a later copy follows",
            Reason::Unused => "not used lately",
            Reason::Old => "old",
            Reason::Dropped => "removed by the user",
            Reason::Refused => "the provider refused this; do not fetch it again",
        };
        let (mut draft, marker) = (Self::of(entry), format!("{MARKER}{}: {why}]", entry.id));
        draft.text = match (&entry.source, entry.kind()) {
            (Source::Checkpoint, _) => unfinished::without_unfinished(&entry.text()),
            (Source::Note(Topic::Attachment | Topic::OtherAttachment | Topic::Skill { .. }), _) => {
                format!("{marker} {}", clip::one_line(&entry.text(), LINE_CHARS))
            }
            (Source::Note(_), _) => String::new(),
            (Source::Result { title, .. }, _) if draft.removes_call && reason == Reason::Dropped => {
                format!("{marker} {title}")
            }
            _ if matches!(reason, Reason::Dropped | Reason::Refused) => marker,
            _ if draft.removes_call => {
                format!("{MARKER}{}: a call that you made] {}", entry.id, draft.call_line(entry, copies))
            }
            _ if entry.is_denied() => entry.text().to_string(),
            (_, EntryKind::Commands) => draft.command_outline(entry, copies),
            _ => [marker].into_iter().chain(draft.short_lines(entry, copies)).collect::<Vec<_>>().join("\n"),
        };
        draft
    }

    /// An empty stub. The call is removed too if it is an edit, whose arguments would pass for file text, or is long.
    /// Shortened arguments would break the tool's schema, and the model would imitate them.
    fn of(entry: &Entry) -> Self {
        let Some(call) = entry.call() else { return Self { id: entry.id, ..Self::default() } };
        let removes_call = entry.kind() == EntryKind::Edits || call.arguments.len() > LONGEST_KEPT_ARGUMENTS;
        let call = (!removes_call).then(|| (call.name.clone(), call.arguments.clone()));
        Self { id: entry.id, call, removes_call, ..Self::default() }
    }

    /// Keeps the start and the end of an entry that is too large for the window.
    pub fn clipped(entry: &Entry, max_tokens: u64, copies: &[Held]) -> Self {
        let text = clip::middle_tokens(&entry.whole_text(), max_tokens);
        let text = format!("{MARKER}{}: clipped to fit the window; recall has all of it]\n{text}", entry.id);
        Self::keeping(entry, text, if entry.is_applied_edit() { &[] } else { copies })
    }

    /// A stub with the given text, which still shows lines of these copies.
    pub fn keeping(entry: &Entry, mut text: String, copies: &[Held]) -> Self {
        let draft = Self::of(entry);
        if let (true, Source::Result { title, .. }) = (draft.removes_call, &entry.source) {
            text = format!("{MARKER}{}: a call that you made] {title}\n{text}", entry.id);
        }
        Self { text, keeps: copies.iter().map(|held| held.path.to_owned()).collect(), ..draft }
    }

    /// One note that lists whole steps, each call with the id that recalls it. What the model said stays
    /// whole: it may be the plan that it is still following.
    pub fn digest(steps: &[Entry], copies: &Survey) -> Self {
        let mut draft = Self { id: steps[0].id, through: steps.last().map(|last| last.id), ..Self::default() };
        let mut lines: Vec<(String, Vec<u64>)> = Vec::new();
        for entry in steps {
            let line = match entry.said().trim() {
                _ if entry.is_result() => draft.call_line(entry, copies.of(entry.id)),
                "" => continue,
                said => format!("said: {said}"),
            };
            // Order matters for commands, so one merges only with the line just before it.
            let earlier = if entry.kind() == EntryKind::Commands { lines.len().saturating_sub(1) } else { 0 };
            match lines[earlier..].iter_mut().find(|(same, _)| *same == line) {
                Some((_, ids)) => ids.extend(entry.is_result().then_some(entry.id)),
                None => lines.push((line, vec![entry.id])),
            }
        }
        draft.text = format!("{MARKER}{}: steps that you took]", draft.id);
        for (line, ids) in lines {
            let ids: Vec<String> = ids.iter().map(|id| format!("#{id}")).collect();
            _ = write!(draft.text, "\n{} {line}", ids.join(","));
        }
        draft
    }

    /// A call and what came of it.
    fn call_line(&mut self, entry: &Entry, copies: &[Held]) -> String {
        let Source::Result { title, .. } = &entry.source else { return String::new() };
        let mut outcome = self.short_lines(entry, copies);
        match entry.kind() {
            _ if entry.is_denied() => outcome = vec![entry.text().to_string()],
            EntryKind::Commands if entry.is_error() => outcome.insert(0, clip::one_line(&entry.text(), 20)),
            _ if entry.is_error() => outcome.insert(0, "failed".to_owned()),
            _ => {}
        }
        if outcome.is_empty() { title.to_string() } else { format!("{title}: {}", outcome.join("; ")) }
    }

    /// What the tool found worth keeping, unless the user has dropped the result since.
    fn short_lines(&mut self, entry: &Entry, copies: &[Held]) -> Vec<String> {
        let Source::Result { short: Some(short), .. } = &entry.source else { return Vec::new() };
        let text = entry.text();
        let is_left = |line: &&str| !entry.pruned || text.contains(&clip::one_line(line, SHORT_LINE_CHARS));
        short.lines().filter(is_left).filter_map(|line| self.quote(line, SHORT_LINE_CHARS, copies)).collect()
    }

    /// The exit status, which is the result's first line, the output's first and last lines, and its outcome.
    fn command_outline(&mut self, entry: &Entry, copies: &[Held]) -> String {
        let text = entry.whole_text();
        let mut lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(MARKER));
        let mut outline = Vec::from_iter(lines.next().map(|status| clip::one_line(status, LINE_CHARS)));
        outline.extend(lines.next().and_then(|first| self.quote(first, LINE_CHARS, copies)));
        outline.push(format!("{MARKER}{}: {}]", entry.id, plural(text.lines().count().saturating_sub(1), "line")));
        let short = self.short_lines(entry, copies);
        let last = lines.next_back().filter(|last| !short.iter().any(|line| line == last.trim()));
        outline.extend(short);
        outline.extend(last.and_then(|last| self.quote(last, LINE_CHARS, copies)));
        outline.join("\n")
    }

    /// Quotes a line in the stub, and keeps tracking any file text in it. `None` if that text is stale.
    fn quote(&mut self, line: &str, max_chars: usize, copies: &[Held]) -> Option<String> {
        for excerpt in excerpts_in_line(line, copies)? {
            if !self.files.contains(&excerpt) {
                self.files.push(excerpt);
            }
        }
        Some(clip::one_line(line, max_chars))
    }

    pub fn rough_tokens(&self) -> u64 {
        self.tokens(|text| tokens::rough(text.len()))
    }

    fn tokens(&self, count: impl Fn(&str) -> u64) -> u64 {
        let call = self.call.as_ref().map_or(0, |(name, arguments)| count(name) + count(arguments) + PER_CALL);
        call + if self.text.is_empty() { 0 } else { count(&self.text) + tokens::PER_MESSAGE }
    }

    pub fn finish(self) -> Stub {
        let tokens = self.tokens(tokens::count);
        let Self { id, through, text, keeps, files, removes_call, .. } = self;
        // An older release that reads this log cannot remove a call, so give it empty arguments.
        let arguments = removes_call.then(|| "{}".into());
        Stub { id, through, text: text.into(), arguments, removes_call, keeps, files, tokens }
    }
}

pub fn call_tokens(call: &ToolCall) -> u64 {
    tokens::count(&call.name) + tokens::count(&call.arguments) + PER_CALL
}
