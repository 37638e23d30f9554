//! The stubs that remove an entry, or every copy of a file, at the user's wish.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail};

use super::{
    Conversation, Entry, EntryKind, Source, checkpoint,
    ledger::Held,
    messages,
    stub::{Draft, Reason},
};
use crate::log::record::{Body, Stub, ToolKind, Topic};

pub fn entry(conversation: &Conversation, entry: &Entry) -> Result<Vec<Stub>> {
    if conversation.view.carried.iter().any(|carried| carried.id == entry.id) {
        return Ok(from_checkpoint(conversation, vec![entry]));
    }
    match (&entry.source, entry.kind()) {
        (Source::Checkpoint, _) => bail!("A checkpoint cannot be dropped. Compact again to shorten it."),
        (_, EntryKind::System) => bail!("Instructions cannot be dropped. Change their file instead."),
        _ => Ok(vec![Draft::new(entry, Reason::Dropped, &[]).finish()]),
    }
}

/// Stubs for the results and file notices that were new in a refused request, and the paths of those files. All copies
/// of such a file are dropped, or its notice would be sent again.
pub fn unanswered(conversation: &Conversation) -> (Vec<Stub>, BTreeSet<String>) {
    let (view, since_answer) = (&conversation.view, messages::since_last_answer(&conversation.branch));
    let (mut ids, mut paths) = (HashSet::new(), BTreeSet::new());
    for record in since_answer.iter().take_while(|record| !matches!(record.body, Body::Reply(_))) {
        match &record.body {
            Body::ToolResult(_) => _ = ids.insert(record.id),
            Body::Note(note)
                if matches!(note.about, Topic::Change | Topic::Refresh { .. }) && !note.text.is_empty() =>
            {
                paths.extend(
                    note.files.iter().filter(|excerpt| !excerpt.spans.is_empty()).map(|excerpt| excerpt.path.clone()),
                );
            }
            _ => {}
        }
    }
    let is_refused = |entry: &&Entry| ids.contains(&entry.id) && !entry.pruned && !entry.is_applied_edit();
    let mut stubs: Vec<Stub> =
        view.entries.iter().filter(is_refused).map(|entry| Draft::new(entry, Reason::Refused, &[]).finish()).collect();
    let of_files = |path: &str| paths.contains(path);
    let copies: Vec<Stub> =
        files(conversation, &of_files).into_iter().filter(|stub| !stubs.iter().any(|own| own.id == stub.id)).collect();
    stubs.extend(copies);
    (stubs, paths)
}

pub fn file(conversation: &Conversation, path: &str) -> Result<Vec<Stub>> {
    let stubs = files(conversation, &|other| other == path);
    if stubs.is_empty() {
        bail!("The context holds no copy of {path}.");
    }
    Ok(stubs)
}

fn files(conversation: &Conversation, goes: &dyn Fn(&str) -> bool) -> Vec<Stub> {
    let view = &conversation.view;
    let copies = view.ledger.survey();
    let holds_one = |entry: &&Entry| {
        entry.outline_of.as_deref().is_some_and(goes) || copies.of(entry.id).iter().any(|held| goes(held.path))
    };
    let mut stubs = Vec::new();
    for entry in view.entries.iter().filter(holds_one) {
        let (going, others): (Vec<Held>, Vec<Held>) = copies.of(entry.id).iter().partition(|held| goes(held.path));
        let is_search = matches!(entry.source, Source::Result { kind: ToolKind::Search, .. });
        let whole = (is_search && !others.is_empty()).then(|| entry.text().to_string());
        let rest = whole.and_then(|text| going.iter().try_fold(text, |text, held| without_hits(&text, held.path)));
        let draft =
            rest.map_or_else(|| Draft::new(entry, Reason::Dropped, &[]), |rest| Draft::keeping(entry, rest, &others));
        stubs.push(draft.finish());
    }
    stubs.extend(from_checkpoint(conversation, view.carried.iter().filter(holds_one).collect()));
    stubs
}

/// Removes a file's hits from search output. `None` if no line starts with the path, so that they cannot be found.
fn without_hits(text: &str, path: &str) -> Option<String> {
    let is_its = |line: &str| {
        let number = line.strip_prefix(path).and_then(|rest| rest.strip_prefix([':', '-']));
        number
            .is_some_and(|number| number.trim_start_matches(|char: char| char.is_ascii_digit()).starts_with([':', '-']))
    };
    let rest: String = text.split_inclusive('\n').filter(|line| !is_its(line)).collect();
    (rest.len() < text.len()).then(|| format!("{}\n[the user removed the hits in {path}]", rest.trim_end()))
}

/// Takes pinned entries out of the checkpoint that quotes them.
fn from_checkpoint(conversation: &Conversation, carried: Vec<&Entry>) -> Vec<Stub> {
    let Some(checkpoint) = conversation.view.entries.first().filter(|_| !carried.is_empty()) else { return Vec::new() };
    let (mut text, mut stubs) = (checkpoint.text().to_string(), Vec::new());
    for entry in carried {
        let quoted = checkpoint::quoted_pin(conversation, entry.id).unwrap_or_default();
        text = text.replacen(quoted.trim_end(), &format!("#{}: removed by the user", entry.id), 1);
        stubs.push(Draft::new(entry, Reason::Dropped, &[]).finish());
    }
    stubs.push(Draft::keeping(checkpoint, text, &[]).finish());
    stubs
}
