//! What the model is told of the changes that the user has gone back on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Conversation, Reversal};
use crate::{
    log::record::{Body, Note, Topic},
    text::{clip, plural},
};

const MOST_NAMED: usize = 30;
const PROMPT_CHARS: usize = 80;

/// A note on the changes reverted or restored since the branch's last such note. A rewind past a note repeats it.
pub fn news(conversation: &Conversation) -> Option<Note> {
    let all = &conversation.files.reversals;
    if all.is_empty() {
        return None;
    }
    let told_through = conversation.branch.iter().rev().find_map(|record| match &record.body {
        Body::Note(Note { about: Topic::Reversals { through }, .. }) => Some(*through),
        // Earlier releases told the model of each revert in the revert's own record.
        Body::Revert(_) => Some(record.id),
        _ => None,
    });
    let untold = all.values().filter(|reversal| reversal.holds() != reversal.held_after(told_through.unwrap_or(0)));
    let (gone, back): (Vec<&Reversal>, Vec<&Reversal>) = untold.partition(|reversal| reversal.holds());
    let back = describe(conversation, &back)
        .into_iter()
        .map(|which| format!("[The user has put back {which}. What the files have of them now stands.]"));
    let gone = describe(conversation, &gone).into_iter();
    let gone = gone.map(|which| format!("[The user reverted {which}. Do not make them again unless asked.]"));
    let lines: Vec<String> = back.chain(gone).collect();
    let about = Topic::Reversals { through: conversation.next_id() - 1 };
    (!lines.is_empty()).then(|| Note::new(about, lines.join("\n"), Vec::new()))
}

/// The reverts that still hold, for a checkpoint: a line for each turn.
pub fn in_force(conversation: &Conversation) -> Vec<String> {
    let holding: Vec<&Reversal> = conversation.files.reversals.values().filter(|reversal| reversal.holds()).collect();
    describe(conversation, &holding).into_iter().map(|which| format!("- {which}")).collect()
}

/// One description for each turn. Rewound turns are skipped, since the model no longer knows them.
fn describe(conversation: &Conversation, reversals: &[&Reversal]) -> Vec<String> {
    let mut places: BTreeMap<u64, BTreeSet<String>> = BTreeMap::new();
    for reversal in reversals {
        for &turn in &reversal.turns {
            places.entry(turn).or_default().insert(place(conversation, reversal, turn));
        }
    }
    if places.is_empty() {
        return Vec::new();
    }
    let (dropped, mut descriptions) = (conversation.dropped_by_user(), Vec::new());
    for record in &conversation.branch {
        if let Body::Prompt(prompt) = &record.body
            && let Some(places) = places.remove(&record.turn)
        {
            let words = clip::one_line(&prompt.words(), PROMPT_CHARS);
            let quote = if dropped.contains(&record.id) { String::new() } else { format!(" (\"{words}\")") };
            descriptions.push(format!(
                "your changes to {}. They were made for the request #{}{quote}",
                list(&places),
                record.id
            ));
        }
    }
    descriptions
}

fn place(conversation: &Conversation, reversal: &Reversal, turn: u64) -> String {
    let path = &reversal.path;
    let changes = conversation.files.get(path).into_iter().flat_map(|timeline| timeline.changes());
    let has_any_left = changes.filter(|change| change.turn() == turn).any(|change| !change.is_reverted);
    match reversal.record.as_ref().and_then(|record| record.line) {
        Some(line) => format!("{path} at line {}", line + 1),
        None if reversal.holds() && has_any_left => format!("{path} (only some; those still in the file stand)"),
        None => path.clone(),
    }
}

fn list(places: &BTreeSet<String>) -> String {
    let named = places.iter().take(MOST_NAMED).cloned().collect::<Vec<_>>().join(", ");
    match places.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {}", plural(more, "more place")),
    }
}
