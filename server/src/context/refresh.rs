//! Current copies of the lines that the model is working on, in place of those that a rewrite removes.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
    ops::Range,
};

use super::{Entry, Files, View};
use crate::{
    log::record::{Note, Sight, SightKind, Span, Topic},
    text::Snapshot,
};

/// A refreshed copy runs on through this many lines that a newer entry also shows, to stay in one piece.
const BRIDGED_LINES: usize = 12;

/// Pinned files, then the most recently used ones that fit.
pub fn choose(view: &View, weights: HashMap<&str, u64>, mut room: u64) -> HashSet<String> {
    let mut weights = Vec::from_iter(weights);
    weights.sort_by_key(|&(path, _)| (std::cmp::Reverse(view.ledger.get(path).and_then(|file| file.last_used)), path));
    let mut chosen = HashSet::new();
    for (path, tokens) in weights {
        if view.pinned_files.contains(path) {
            chosen.insert(path.to_owned());
        } else if room > 0 && tokens <= room {
            room -= tokens;
            chosen.insert(path.to_owned());
        }
    }
    chosen
}

/// For each of `paths`, one current copy of the known lines that would leave with the entries in `gone`.
pub fn notes<'a>(
    view: &View,
    files: &Files,
    gone: impl Iterator<Item = &'a Entry>,
    paths: &HashSet<String>,
) -> Vec<Note> {
    let gone: HashSet<u64> = gone.filter(|entry| entry.has_real_copy()).map(|entry| entry.id).collect();
    let mut wanted: Vec<_> =
        paths.iter().filter_map(|path| Some((path, view.ledger.get(path)?, files.get(path)?))).collect();
    // The least recently used come first, as they are the likeliest to stay as they are.
    wanted.sort_by_key(|(path, known, _)| (known.last_used, *path));
    let mut notes = Vec::new();
    for (path, known, file) in wanted.into_iter().filter(|(_, known, file)| known.hash == Some(file.hash())) {
        let (mut text, mut spans) = (String::new(), Vec::new());
        for run in known.lines.chunk_by(|a, b| a.number + 1 == b.number) {
            let leaving = run.iter().filter(|line| gone.contains(&line.owner) && line.number < file.line_count());
            let leaving: Vec<usize> = leaving.map(|line| line.number).collect();
            for piece in leaving.chunk_by(|a, b| b - a <= BRIDGED_LINES + 1) {
                let lines = piece[0]..piece[piece.len() - 1] + 1;
                spans.push(append_current(&mut text, path, file, lines));
            }
        }
        if !spans.is_empty() {
            notes.push(Note::new(
                Topic::Refresh { of: 0 },
                text,
                vec![Sight::of(path, file, SightKind::Refresh, spans)],
            ));
        }
    }
    notes
}

pub fn append_current(text: &mut String, path: &str, file: &Snapshot, lines: Range<usize>) -> Span {
    _ = writeln!(text, "[{path} now, lines {}-{} of {}]", lines.start + 1, lines.end, file.line_count());
    Span::append(text, lines.start, &file.shown(lines))
}
