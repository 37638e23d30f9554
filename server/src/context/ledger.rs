//! Which lines of each file the context holds, and which entry holds the latest copy of each.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::Arc,
};

use super::entry::Copy;
use crate::{
    log::record::{Move, Sight, SightKind},
    text::{Hash, lines_with_endings, without_ending},
};

#[derive(Debug, Clone, Default)]
pub struct Ledger {
    files: BTreeMap<String, FileKnowledge>,
}

#[derive(Debug, Clone, Default)]
pub struct FileKnowledge {
    /// Of the text to which the line numbers refer. `None` when the file is gone.
    pub hash: Option<Hash>,
    pub line_count: usize,
    /// In order of line number.
    pub lines: Vec<KnownLine>,
    /// The step at which the model last read or changed the file.
    pub last_used: Option<u64>,
    pub last_changed: Option<u64>,
    /// The file has changed in ways that the model may not have been shown.
    pub untold: bool,
    pub changed: bool,
    pub created: bool,
}

#[derive(Debug, Clone)]
pub struct KnownLine {
    pub number: usize,
    pub hash: Hash,
    pub owner: u64,
    source: Arc<str>,
    at: Range<usize>,
}

impl KnownLine {
    pub fn text(&self) -> &str {
        &self.source[self.at.clone()]
    }
}

impl Ledger {
    pub fn get(&self, path: &str) -> Option<&FileKnowledge> {
        self.files.get(path)
    }

    pub fn files(&self) -> impl Iterator<Item = (&String, &FileKnowledge)> {
        self.files.iter()
    }

    /// Takes in what the entry `owner` shows, and describes that as a copy.
    pub fn record(&mut self, sight: &Sight, entry_text: &Arc<str>, owner: u64, step: u64) -> Copy {
        let file = self.files.entry(sight.path.clone()).or_default();
        if let Some(moves) = &sight.moves {
            file.follow(moves);
        }
        (file.hash, file.line_count) = (sight.hash, sight.line_count);
        match sight.kind {
            SightKind::Read | SightKind::Written | SightKind::Created => {
                (file.last_used, file.untold) = (Some(step), false)
            }
            SightKind::Edited => file.last_used = Some(step),
            SightKind::UntoldDrift => file.untold = true,
            SightKind::Glimpse | SightKind::Refresh | SightKind::Drift => {}
        }
        if matches!(sight.kind, SightKind::Edited | SightKind::Written | SightKind::Created) {
            file.last_changed = Some(step);
        }
        file.changed |= matches!(sight.kind, SightKind::Edited | SightKind::Written);
        file.created |= sight.kind == SightKind::Created;

        let mut runs = Vec::with_capacity(sight.spans.len());
        for span in &sight.spans {
            let (source, mut at) = match (&span.text, span.at) {
                (None, Some([start, _])) => (entry_text, start),
                (text, _) => (text.as_ref().unwrap_or(entry_text), 0),
            };
            let first = span.line;
            let lines = lines_with_endings(span.lines(entry_text)).zip(first..).map(|(line, number)| {
                let (start, text) = (at, without_ending(line));
                at += line.len();
                KnownLine { number, hash: Hash::of(text), owner, source: source.clone(), at: start..start + text.len() }
            });
            let lines: Vec<KnownLine> = lines.collect();
            if !lines.is_empty() {
                runs.push((first, lines.iter().map(|line| line.hash).collect()));
                file.learn(first, lines, sight.kind == SightKind::Glimpse);
            }
        }
        Copy { path: sight.path.clone(), kind: sight.kind, runs }
    }

    pub fn forget(&mut self, is_gone: impl Fn(u64) -> bool) {
        for file in self.files.values_mut().filter(|file| !file.lines.is_empty()) {
            file.lines.retain(|line| !is_gone(line.owner));
            file.lines.shrink_to_fit();
        }
    }

    /// For each entry and file, the bytes of the lines whose latest copy is in that entry.
    pub fn owned_bytes(&self) -> HashMap<(u64, &str), usize> {
        let mut owned = HashMap::new();
        for (path, file) in &self.files {
            for run in file.lines.chunk_by(|a, b| a.owner == b.owner) {
                *owned.entry((run[0].owner, path.as_str())).or_default() +=
                    run.iter().map(|line| line.at.len() + 1).sum::<usize>();
            }
        }
        owned
    }
}

impl FileKnowledge {
    fn follow(&mut self, moves: &[Move]) {
        self.lines.retain_mut(|line| {
            let index = moves.partition_point(|step| step.from + step.count <= line.number);
            let step = moves.get(index).filter(|step| step.from <= line.number);
            step.inspect(|step| line.number = step.to + (line.number - step.from)).is_some()
        });
        if !self.lines.is_sorted_by(|a, b| a.number < b.number) {
            self.lines.sort_by_key(|line| line.number);
            self.lines.dedup_by_key(|line| line.number);
        }
    }

    /// A glimpse takes no line from a real copy, which would then seem superseded by a few search hits.
    fn learn(&mut self, first: usize, mut lines: Vec<KnownLine>, glimpse: bool) {
        let start = self.lines.partition_point(|line| line.number < first);
        let end = self.lines.partition_point(|line| line.number < first + lines.len());
        if glimpse {
            for known in &self.lines[start..end] {
                lines[known.number - first] = known.clone();
            }
        }
        self.lines.splice(start..end, lines);
    }
}
