//! Where a compaction parts the past from what stays verbatim.

use std::collections::HashSet;

use super::Checkpoint;
use crate::{
    context::{Budget, Conversation, Entry, Files, View},
    log::record::Trigger,
    text::tokens,
};

pub fn last_id(entries: &[Entry]) -> u64 {
    entries.iter().rev().map(|entry| entry.id).find(|&id| id != 0).unwrap_or(0)
}

/// Where to cut so that about `keep` tokens stay, or `None` if nothing comes before them.
/// What the model has yet to answer in an open turn always stays.
fn cut(view: &View, keep: u64, open_turn: Option<u64>) -> Option<usize> {
    let cut = view.tail_start(keep).min(open_turn.map_or(usize::MAX, |turn| view.unanswered_start(turn)));
    (cut > 0).then_some(cut)
}

/// The cut for `/compact`. The user wants it smaller now, so a short conversation keeps a shorter tail, or none.
pub fn cut_on_command(view: &View, budget: &Budget, open_turn: Option<u64>) -> Option<usize> {
    let new_past = |cut: usize| view.entries[..cut].iter().filter(|entry| entry.is_new_past());
    let whole = view.size().saturating_sub(view.setup_size());
    let frees_enough = |&cut: &usize| new_past(cut).map(|entry| view.size_of(entry)).sum::<u64>() * 4 > whole;
    let with_tail = cut(view, budget.keep_recent.min(whole / 2), open_turn).filter(frees_enough);
    with_tail.or_else(|| cut(view, 0, open_turn)).filter(|&cut| new_past(cut).next().is_some())
}

/// The cut that keeps the most, up to `keep_recent`, while a summary of this size still fits `Budget::comfortable`.
pub fn fitting_cut(
    conversation: &Conversation,
    files: &Files,
    budget: &Budget,
    open_turn: Option<u64>,
    summary: u64,
) -> Option<usize> {
    let view = &conversation.view;
    let carried = view.summary.as_deref().map_or(0, |earlier| view.scaled(tokens::count(earlier)).min(summary));
    let fits = |&cut: &usize| {
        let bare = Checkpoint {
            conversation,
            files,
            budget,
            trigger: Trigger::Manual,
            cut,
            open_turn,
            missing: &HashSet::new(),
        }
        .records(None);
        bare.after + summary - carried <= budget.comfortable()
    };
    let cuts = [budget.keep_recent, budget.keep_recent / 2].map(|keep| cut(view, keep, open_turn));
    cuts.into_iter().flatten().find(fits).or_else(|| cut(view, 0, open_turn))
}
