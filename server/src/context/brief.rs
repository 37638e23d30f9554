//! Brief results: lines of a new result that the context already has are replaced by a reference to them.
//!
//! The log keeps the whole result, and the view falls back on that as soon as an entry that it refers to is cut.

use std::{fmt::Write, ops::Range};

use super::{Entry, EntryKind, Source, View, ledger::Copy};
use crate::{
    log::record::{Brief, Excerpt, ExcerptKind, ToolKind},
    text::{line_hashes, lines_with_endings, mapping::moves_between, plural, tokens},
};

/// A shorter repeat is not worth replacing by a reference.
const FEWEST_OUTPUT_LINES: usize = 8;
const LEAST_SAVED_BYTES: usize = 400;

/// How many of the last long outputs a new one is compared with.
const COMMANDS_BACK: usize = 4;

/// The end of an output says how it went, so it is always given.
const LAST_LINES: usize = 2;

/// Lines of the new result's text, and the entry that has them.
struct Repeat {
    lines: Range<usize>,
    entry: u64,
    words: String,
}

/// The brief form of a result, if it saves enough. Its tokens include `call_tokens`. The ledger must be up to date with
/// the file that a read shows.
pub fn of(view: &View, kind: ToolKind, text: &str, files: &[Excerpt], call_tokens: u64) -> Option<Brief> {
    let repeats = match (kind, files) {
        _ if text.len() < LEAST_SAVED_BYTES => return None,
        (ToolKind::Read, [excerpt]) => Vec::from_iter(repeat_of_read(view, excerpt, text)),
        (ToolKind::Command, _) => repeats_of_output(view, text),
        _ => return None,
    };
    let lines: Vec<&str> = lines_with_endings(text).collect();
    let (mut brief, mut done) = (String::new(), 0);
    for Repeat { lines: repeated, words, .. } in &repeats {
        brief.extend(lines[done..repeated.start].iter().copied());
        let advice = if done == 0 { "; ask again to get them anyway" } else { "" };
        _ = writeln!(brief, "[{words}{advice}]");
        done = repeated.end;
    }
    brief.extend(lines[done..].iter().copied());
    let mut relies_on: Vec<u64> = repeats.iter().map(|repeat| repeat.entry).collect();
    relies_on.sort_unstable();
    relies_on.dedup();
    let is_worth_it = brief.len() + LEAST_SAVED_BYTES <= text.len();
    is_worth_it.then(|| Brief { tokens: call_tokens + tokens::of_message(&brief), text: brief.into(), relies_on })
}

/// A read is a repeat only if a single earlier copy has all its lines: the model wants the text in one piece.
fn repeat_of_read(view: &View, excerpt: &Excerpt, text: &str) -> Option<Repeat> {
    let (known, [span]) = (view.ledger.get(&excerpt.path)?, &excerpt.spans[..]) else { return None };
    let last_read = known.copies.iter().rfind(|copy| copy.kind == ExcerptKind::Read);
    let is_asked_again = last_read.is_some_and(|last| !view.is_whole(last.entry));
    if is_asked_again || follows_failed_edit(view) || known.hash != excerpt.hash {
        return None;
    }
    let count = lines_with_endings(span.lines(text)).count();
    let has_them =
        |copy: &&Copy| copy.standing().any(|lines| lines.start <= span.line && span.line + count <= lines.end);
    let copy = known
        .real_copies()
        .filter(|copy| copy.kind != ExcerptKind::Edited)
        .filter(has_them)
        .filter(|copy| view.is_whole(copy.entry))
        .last()?;
    // The result's first line is its header.
    Some(Repeat {
        lines: 1..count + 1,
        entry: copy.entry,
        words: "unchanged since these lines were shown above".to_owned(),
    })
}

/// The model has just misquoted a file, so it should see the text again.
fn follows_failed_edit(view: &View) -> bool {
    let recent = view.entries.iter().rev().take_while(|entry| view.step - entry.step <= 1);
    recent.filter(|entry| entry.kind() == EntryKind::Edits).any(Entry::is_error)
}

fn repeats_of_output(view: &View, text: &str) -> Vec<Repeat> {
    let commands = || view.entries.iter().rev().filter(|entry| entry.kind() == EntryKind::Commands && !entry.pruned);
    let is_asked_again =
        |last: &Entry| last.whole.is_some() && (view.step - last.step <= 1 || *last.whole_text() == *text);
    if commands().next().is_none_or(is_asked_again) {
        return Vec::new();
    }
    let lines = line_hashes(text);
    let is_long_and_whole = |entry: &&Entry| entry.whole.is_none() && entry.text().len() >= LEAST_SAVED_BYTES;
    let earlier = commands().filter(is_long_and_whole).take(COMMANDS_BACK);
    let compared = earlier.map(|entry| {
        let Source::Result { title, .. } = &entry.source else { return Vec::new() };
        let mut repeats = Vec::new();
        for same in moves_between(&line_hashes(&entry.text()), &lines) {
            // The first line is the exit status.
            let repeated = same.to.max(1)..(same.to + same.count).min(lines.len().saturating_sub(LAST_LINES));
            if repeated.len() >= FEWEST_OUTPUT_LINES {
                let words = format!("{} unchanged from the output of `{title}` above", plural(repeated.len(), "line"));
                repeats.push(Repeat { lines: repeated, entry: entry.id, words });
            }
        }
        repeats
    });
    let repeated_lines = |repeats: &Vec<Repeat>| repeats.iter().map(|repeat| repeat.lines.len()).sum::<usize>();
    compared.min_by_key(|repeats| std::cmp::Reverse(repeated_lines(repeats))).unwrap_or_default()
}
