//! The stubs that remove an entry, or every copy of a file, at the user's wish.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::{
    Conversation, Entry, EntryKind, Source, checkpoint,
    ledger::Held,
    messages,
    stub::{Draft, Reason},
};
use crate::log::record::{Body, Stub, ToolKind};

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

/// The results that the provider has had in no request but one that it refused.
pub fn unanswered_results(conversation: &Conversation) -> Vec<Stub> {
    let since_answer = messages::since_last_answer(&conversation.branch);
    let before_refusal = since_answer.iter().take_while(|record| !matches!(record.body, Body::Reply(_)));
    let ids: HashSet<u64> = before_refusal.map(|record| record.id).collect();
    let results = conversation.view.entries.iter().filter(|entry| entry.is_result() && ids.contains(&entry.id));
    let has_content = |entry: &&Entry| !entry.pruned && !entry.is_applied_edit();
    results.filter(has_content).map(|entry| Draft::new(entry, Reason::Refused, &[]).finish()).collect()
}

pub fn file(conversation: &Conversation, path: &str) -> Result<Vec<Stub>> {
    let view = &conversation.view;
    let copies = view.ledger.survey();
    let holds_it = |entry: &&Entry| {
        entry.outline_of.as_deref() == Some(path) || copies.of(entry.id).iter().any(|held| held.path == path)
    };
    let mut stubs = Vec::new();
    for entry in view.entries.iter().filter(holds_it) {
        let others: Vec<Held> = copies.of(entry.id).iter().filter(|held| held.path != path).copied().collect();
        let is_search = matches!(entry.source, Source::Result { kind: ToolKind::Search, .. });
        let rest = (is_search && !others.is_empty()).then(|| without_hits(&entry.text(), path)).flatten();
        let draft =
            rest.map_or_else(|| Draft::new(entry, Reason::Dropped, &[]), |rest| Draft::keeping(entry, rest, &others));
        stubs.push(draft.finish());
    }
    stubs.extend(from_checkpoint(conversation, view.carried.iter().filter(holds_it).collect()));
    if stubs.is_empty() {
        bail!("The context holds no copy of {path}.");
    }
    Ok(stubs)
}

/// `None` if no line starts with the path, so that its hits cannot be told from the others.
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
