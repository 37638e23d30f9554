//! Finds the lines that the model knows in a file that someone else has changed, and words the notice.

use std::{collections::HashMap, fmt::Write, ops::Range};

use similar::DiffTag;

use super::{
    View,
    ledger::{FileKnowledge, KnownLine},
};
use crate::{
    log::record::{Move, Note, Sight, SightKind, Span, Topic},
    text::{Hash, Snapshot, hunk, plural},
};

const LONGEST_DIFF_LINES: usize = 40;
const LONGEST_DIFF_BYTES: usize = 6_000;

/// How far a line may stray from its neighbours and still count as the same place.
const ANCHOR_SLACK: usize = 200;

/// The note that brings the ledger up to date with `now`. It has text only if known lines have changed.
pub fn note(view: &View, path: &str, now: Option<&Snapshot>) -> Option<Note> {
    let known = view.ledger.get(path)?;
    if known.hash == now.map(Snapshot::hash) {
        return None;
    }
    let Some(now) = now else {
        let text = if known.lines.is_empty() {
            String::new()
        } else {
            format!("[{path} is gone: deleted, renamed or unreadable]")
        };
        let sight =
            Sight { path: path.to_owned(), moves: Some(Vec::new()), kind: SightKind::UntoldDrift, ..Sight::default() };
        return Some(Note::new(Topic::Change, text, vec![sight]));
    };
    let knew_all = !known.lines.is_empty() && known.lines.len() == known.line_count;
    let Alignment { moves, changes } = align(&known.lines, now, knew_all);

    let size: usize = changes.iter().map(|(old, new)| old.len() + new.len()).sum();
    let (mut text, mut spans) = (String::new(), Vec::new());
    if (1..=LONGEST_DIFF_LINES).contains(&size) {
        _ = write!(text, "[{path} was changed by the user or a command]");
        for (old, new) in &changes {
            _ = write!(text, "\n@@ line {}", new.start + 1);
            old.iter().for_each(|line| _ = write!(text, "\n-{}", line.text()));
            new.clone().for_each(|line| _ = write!(text, "\n+{}", now.line(line)));
            spans.extend((!new.is_empty()).then(|| Span::with_text(new.start, now.shown(new.clone()))));
        }
    }
    let too_long = size > LONGEST_DIFF_LINES || text.len() > LONGEST_DIFF_BYTES;
    if too_long
        && view.pinned_files.contains(path)
        && let Some(note) = current_copy(path, known, now, &moves, &changes)
    {
        return Some(note);
    } else if too_long {
        let (count, from) = (plural(size, "line"), changes[0].1.start + 1);
        text =
            format!("[{path} was changed by the user or a command: {count} differ, from line {from}. Read it again.]");
        spans.clear();
    }
    let kind = if knew_all && !too_long { SightKind::Drift } else { SightKind::UntoldDrift };
    Some(Note::new(Topic::Change, text, vec![Sight { moves: Some(moves), ..Sight::of(path, now, kind, spans) }]))
}

/// A pinned file must stay in the context, so its new lines are shown, unless they would outgrow the pin.
fn current_copy(path: &str, known: &FileKnowledge, now: &Snapshot, moves: &[Move], changes: &[Change]) -> Option<Note> {
    let pinned_bytes: usize = known.lines.iter().map(|line| line.text().len() + 1).sum();
    let lines = changes.iter().map(|(_, new)| new.start).min()?..changes.iter().map(|(_, new)| new.end).max()?;
    if lines.is_empty() || now.exact(lines.clone()).len() > pinned_bytes * 3 / 2 + LONGEST_DIFF_BYTES / 3 {
        return None;
    }
    let mut text = format!("[{path} was changed by the user or a command]\n");
    let span = super::refresh::append_current(&mut text, path, now, lines);
    let sight = Sight { moves: Some(moves.to_vec()), ..Sight::of(path, now, SightKind::UntoldDrift, vec![span]) };
    Some(Note::new(Topic::Attachment, text, vec![sight]))
}

/// Known lines, and the lines that now stand in their place.
type Change<'a> = (&'a [KnownLine], Range<usize>);

#[derive(Default)]
struct Alignment<'a> {
    moves: Vec<Move>,
    changes: Vec<Change<'a>>,
}

fn align<'a>(known: &'a [KnownLine], now: &Snapshot, knew_all: bool) -> Alignment<'a> {
    let mut alignment = Alignment::default();
    let mut shift = 0;
    for run in known.chunk_by(|a, b| a.number + 1 == b.number) {
        let hashes: Vec<Hash> = run.iter().map(|line| line.hash).collect();
        let expected = run[0].number.saturating_add_signed(shift);
        let window = if knew_all { 0..now.line_count() } else { likely_place(&hashes, now, expected) };
        for (tag, old, new) in hunk::diff(&hashes, &now.hashes()[window.clone()]) {
            let new = window.start + new.start..window.start + new.end;
            if tag == DiffTag::Equal {
                let from = run[old.start].number;
                alignment.moves.push(Move { from, to: new.start, count: old.len() });
                shift = new.start as isize - from as isize;
            } else {
                alignment.changes.push((&run[old], new));
            }
        }
    }
    alignment
}

/// Where a run of lines now stands, judged by those of them that occur only once in the file.
fn likely_place(run: &[Hash], now: &Snapshot, expected: usize) -> Range<usize> {
    if let Some(start) = now.find_nearest(run, expected) {
        return start..start + run.len();
    }
    let mut places: HashMap<Hash, Vec<usize>> = run.iter().map(|&hash| (hash, Vec::new())).collect();
    for (number, hash) in now.hashes().iter().enumerate() {
        if let Some(found) = places.get_mut(hash).filter(|found| found.len() < 2) {
            found.push(number);
        }
    }
    // Each anchor says where the run would start.
    let starts = run.iter().enumerate().filter_map(|(index, hash)| match places[hash][..] {
        [only] => Some(only as isize - index as isize),
        _ => None,
    });
    let mut starts: Vec<isize> = starts.collect();
    let mut sorted = starts.clone();
    sorted.sort_unstable();
    let median = sorted.get(sorted.len() / 2).copied().unwrap_or(expected as isize);
    starts.retain(|start| start.abs_diff(median) <= ANCHOR_SLACK.max(run.len()));

    let clamp = |line: isize| line.clamp(0, now.line_count() as isize) as usize;
    let start = clamp(*starts.first().unwrap_or(&median));
    start..clamp(starts.last().unwrap_or(&median) + run.len() as isize).max(start)
}
