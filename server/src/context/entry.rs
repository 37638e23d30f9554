//! One message of the context, with what is known about it.

use std::sync::Arc;

use super::Files;
use crate::{
    chat::{Message, Part, ToolCall, text_of},
    log::record::{SightKind, ToolKind, Topic},
    text::{Hash, clip},
};

#[derive(Debug, Clone)]
pub struct Entry {
    /// The id of the record that added it; 0 for a result that a damaged log lacks.
    pub id: u64,
    pub turn: u64,
    pub source: Source,
    pub message: Message,
    /// Under o200k. A tool result also carries its call's arguments.
    pub tokens: u64,
    /// Its share of a provider's report, once there has been one.
    pub measured: Option<f64>,
    /// How many replies came before it.
    pub step: u64,
    pub copies: Vec<Copy>,
    pub pruned: bool,
}

#[derive(Debug, Clone)]
pub enum Source {
    Checkpoint,
    Prompt,
    Reply {
        reasoning_tokens: u64,
    },
    Result {
        call: ToolCall,
        title: Arc<str>,
        kind: ToolKind,
    },
    Note(Topic),
    /// Old steps, merged into a list.
    Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    System,
    Checkpoint,
    User,
    Assistant,
    Files,
    Edits,
    Commands,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyState {
    Fresh,
    Stale,
    Superseded,
}

/// What an entry shows of one file.
#[derive(Debug, Clone)]
pub struct Copy {
    pub path: String,
    pub kind: SightKind,
    /// Runs of lines, each with the number that its first line had.
    pub runs: Vec<(usize, Arc<[Hash]>)>,
}

impl Copy {
    pub fn is_stale(&self, files: &Files) -> bool {
        let Some(file) = files.get(&self.path) else { return true };
        let is_present = |(line, hashes): &(usize, Arc<[Hash]>)| {
            file.has_at(hashes, *line) || file.occurrences(hashes).next().is_some()
        };
        !self.runs.iter().all(is_present)
    }

    /// From 1, as they were when shown.
    pub fn line_range(&self) -> (usize, usize) {
        let first = self.runs.first().map_or(0, |(line, _)| line + 1);
        (first, self.runs.last().map_or(0, |(line, hashes)| line + hashes.len()))
    }
}

impl Entry {
    pub fn text(&self) -> Arc<str> {
        match &self.message {
            Message::User(content) | Message::ToolResult { content, .. } => content.text(),
            Message::Assistant { parts, .. } => text_of(parts).into(),
        }
    }

    pub fn call(&self) -> Option<&ToolCall> {
        match &self.source {
            Source::Result { call, .. } => Some(call),
            _ => None,
        }
    }

    /// Without search hits and recalled text, which a prune neither refreshes nor keeps in step with other copies.
    pub fn real_copies(&self) -> impl Iterator<Item = &Copy> {
        self.copies.iter().filter(|copy| copy.kind != SightKind::Glimpse)
    }

    pub fn has_real_copy(&self) -> bool {
        self.real_copies().next().is_some()
    }

    pub fn is_result(&self) -> bool {
        self.call().is_some()
    }

    pub fn is_error(&self) -> bool {
        matches!(self.message, Message::ToolResult { is_error: true, .. })
    }

    pub fn is_reply(&self) -> bool {
        matches!(self.source, Source::Reply { .. })
    }

    /// Whether it is something that no summary covers yet.
    pub fn is_new_past(&self) -> bool {
        !matches!(self.source, Source::Checkpoint | Source::Note(Topic::Refresh { .. } | Topic::Mode { .. }))
    }

    pub fn parts(&self) -> &[Part] {
        match &self.message {
            Message::Assistant { parts, .. } => parts,
            _ => &[],
        }
    }

    pub fn makes_calls(&self) -> bool {
        self.parts().iter().any(|part| part.as_call().is_some())
    }

    pub fn kind(&self) -> EntryKind {
        match &self.source {
            Source::Checkpoint => EntryKind::Checkpoint,
            Source::Prompt => EntryKind::User,
            Source::Reply { .. } | Source::Digest => EntryKind::Assistant,
            Source::Result { kind, .. } => match kind {
                ToolKind::Read => EntryKind::Files,
                ToolKind::Edit => EntryKind::Edits,
                ToolKind::Command => EntryKind::Commands,
                ToolKind::Search | ToolKind::Recall | ToolKind::Other => EntryKind::Other,
            },
            Source::Note(Topic::Attachment | Topic::Refresh { .. }) => EntryKind::Files,
            Source::Note(Topic::Instructions { .. }) => EntryKind::System,
            Source::Note(_) => EntryKind::Other,
        }
    }

    pub fn label(&self) -> String {
        match &self.source {
            Source::Checkpoint => "checkpoint".to_owned(),
            Source::Digest => "earlier steps, merged".to_owned(),
            Source::Result { title, .. } => title.to_string(),
            Source::Reply { .. } if self.text().trim().is_empty() => "tool calls".to_owned(),
            _ => clip::one_line(&self.text(), 80),
        }
    }

    /// `still_latest` says whether the entry is the latest copy of any line of the file.
    pub fn state_of(copy: &Copy, files: &Files, still_latest: bool) -> CopyState {
        if copy.is_stale(files) {
            CopyState::Stale
        } else if still_latest || copy.runs.is_empty() || copy.kind == SightKind::Glimpse {
            CopyState::Fresh
        } else {
            CopyState::Superseded
        }
    }
}
