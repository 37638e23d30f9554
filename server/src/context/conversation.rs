//! A whole log in memory: the branch in use, its view, and the facts that span all branches.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;

use super::{FileChange, View, jobs::Jobs, messages::Messages};
use crate::{
    chat::{Part, TokenUsage},
    log::record::{Body, Change, LeftToReview, Mode, ModelChosen, Note, Queued, Record, ToolResult, Topic},
};

#[derive(Clone, Default)]
pub struct Conversation {
    pub records: Vec<Arc<Record>>,
    /// The records that no rewind has left behind, and no failed turn has withdrawn.
    pub branch: Vec<Arc<Record>>,
    pub view: View,
    /// The prunes and compactions of the branch that are still in force, oldest first.
    pub rewrites: Vec<u64>,
    pub mode: Mode,
    pub model: Option<ModelChosen>,
    pub last_turn: u64,
    pub open_turns: BTreeSet<u64>,
    pub messages: Messages,
    pub changes: Vec<FileChange>,
    /// By path, the last review of the file: its id, and the hunks that it left.
    pub reviews: HashMap<String, (u64, Arc<LeftToReview>)>,
    pub jobs: Jobs,
    pub call_ids: HashSet<Arc<str>>,
    pub totals: Totals,
    pub cost: Option<f64>,
    pub timeline: Vec<SizePoint>,
    pub last_reply: Option<(u64, Timestamp)>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub requests: u64,
    pub cached: u64,
    pub uncached: u64,
    pub output: u64,
}

#[derive(Clone, Copy)]
pub struct SizePoint {
    /// How many requests had been made.
    pub request: u64,
    pub tokens: u64,
    pub mark: Option<SizeMark>,
}

#[derive(Clone, Copy)]
pub enum SizeMark {
    Pruned,
    Compacted,
    Undone,
}

impl Conversation {
    pub fn new(records: Vec<Arc<Record>>) -> Self {
        let mut conversation = Self::default();
        for record in records {
            conversation.account(record);
        }
        conversation.refold();
        conversation
    }

    pub fn push(&mut self, record: Arc<Record>) {
        self.account(record.clone());
        match &record.body {
            Body::Undo(_) | Body::Rewind(_) => self.refold(),
            Body::TurnEnd(end) if !end.withdrawn.is_empty() => self.refold(),
            Body::Prune(_) | Body::Compaction(_) => {
                self.rewrites.push(record.id);
                self.view.apply(&record);
            }
            _ => self.view.apply(&record),
        }
    }

    pub fn next_id(&self) -> u64 {
        self.records.last().map_or(1, |last| last.id + 1)
    }

    pub fn record(&self, id: u64) -> Option<&Arc<Record>> {
        self.records.binary_search_by_key(&id, |record| record.id).ok().map(|index| &self.records[index])
    }

    /// Where a turn began to run, in the branch.
    pub fn turn_start(&self, turn: u64) -> Option<usize> {
        self.branch.iter().position(|record| record.turn == turn && !matches!(record.body, Body::Queued(_)))
    }

    /// With its turn.
    pub fn message(&self, id: u64) -> Option<(u64, &Queued)> {
        let record = self.record(id)?;
        if let Body::Queued(queued) = &record.body { Some((record.turn, queued)) } else { None }
    }

    /// What the call that this result answers has edited.
    pub fn changes_of(&self, result: &Record) -> &[FileChange] {
        let Body::ToolResult(ToolResult { call_id, .. }) = &result.body else { return &[] };
        last_of_call(&self.changes[..self.changes.partition_point(|change| change.id() < result.id)], call_id)
    }

    /// What a call that has no result yet has set out to change.
    pub fn open_changes(&self, call_id: &str) -> &[FileChange] {
        last_of_call(&self.changes, call_id)
    }

    pub fn changed_paths(&self, turn: u64) -> Vec<String> {
        let of_turn =
            self.changes.iter().rev().take_while(|change| change.turn() >= turn).filter(|change| change.turn() == turn);
        let mut paths: Vec<String> = of_turn.map(|change| change.path().to_owned()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// The view as it would be were this record appended to the branch.
    pub fn view_with(&self, body: Body) -> View {
        let record = Record::unlogged(self.next_id(), body);
        fold(&[&self.branch[..], &[Arc::new(record)]].concat()).0
    }

    fn refold(&mut self) {
        (self.view, self.rewrites) = fold(&self.branch);
    }

    fn account(&mut self, record: Arc<Record>) {
        self.last_turn = self.last_turn.max(record.turn);
        self.messages.apply(&record);
        self.jobs.apply(&record);
        match &record.body {
            Body::ModelChosen(model) => self.model = Some(model.clone()),
            Body::ModeChosen(chosen) => self.mode = chosen.mode,
            Body::Queued(_) => _ = self.open_turns.insert(record.turn),
            Body::TurnEnd(end) => {
                self.open_turns.remove(&record.turn);
                if !end.withdrawn.is_empty() {
                    self.branch.retain(|earlier| !end.withdrawn.contains(&earlier.id));
                }
            }
            Body::Reply(reply) => {
                self.call_ids.extend(reply.parts.iter().filter_map(Part::as_call).map(|call| call.id.clone()));
                self.last_reply = Some((record.id, record.time));
                self.bill(reply.usage, reply.cost);
                if let Some(usage) = reply.usage.filter(|usage| !reply.truncated && self.may_fit(usage.input)) {
                    self.plot(usage.input, None);
                }
            }
            Body::SummaryAttempt(attempt) => self.bill(attempt.usage, attempt.cost),
            Body::Change(change) => {
                self.void_changes(&change.call_id, |earlier| earlier.path == change.path);
                self.changes.extend(FileChange::all_of(&record));
            }
            Body::CommandChanges(_) => self.changes.extend(FileChange::all_of(&record)),
            Body::ToolResult(result) if result.is_error => self.void_changes(&result.call_id, |_| true),
            Body::Revert(revert) => FileChange::mark_reverted(&mut self.changes, revert.of_turn, &revert.path),
            Body::Reviewed(reviewed) => {
                let left = reviewed.files.iter().map(|file| (file.path.clone(), (record.id, Arc::new(file.clone()))));
                self.reviews.extend(left);
            }
            Body::Prune(prune) => self.plot_rewrite(prune.before, prune.after, SizeMark::Pruned),
            Body::Compaction(done) => self.plot_rewrite(done.before, done.after, SizeMark::Compacted),
            Body::Undo(undo) => self.plot_rewrite(undo.before, undo.after, SizeMark::Undone),
            Body::Rewind(rewind) => {
                let left = self.branch.split_off(self.turn_start(rewind.to_turn).unwrap_or(self.branch.len()));
                self.branch.retain(|record| record.turn < rewind.to_turn);
                // The user's choice of model is not part of what they go back on.
                self.branch.extend(left.into_iter().filter(|record| matches!(record.body, Body::ModelChosen(_))));
            }
            _ => {}
        }
        self.branch.push(record.clone());
        self.records.push(record);
    }

    fn void_changes(&mut self, call_id: &str, is_void: impl Fn(&Change) -> bool) {
        let first = self.changes.len() - self.open_changes(call_id).len();
        self.changes.extract_if(first.., |each| each.edit().is_some_and(&is_void)).for_each(drop);
    }

    fn bill(&mut self, usage: Option<TokenUsage>, cost: Option<f64>) {
        let usage = usage.unwrap_or_default();
        let totals = &mut self.totals;
        totals.requests += 1;
        totals.cached = totals.cached.saturating_add(usage.cache_read);
        totals.uncached = totals.uncached.saturating_add(usage.input.saturating_sub(usage.cache_read));
        totals.output = totals.output.saturating_add(usage.output);
        if let Some(cost) = cost {
            *self.cost.get_or_insert(0.0) += cost;
        }
    }

    fn may_fit(&self, tokens: u64) -> bool {
        self.model.as_ref().is_none_or(|model| tokens / 2 <= model.window)
    }

    fn plot(&mut self, tokens: u64, mark: Option<SizeMark>) {
        self.timeline.push(SizePoint { request: self.totals.requests, tokens, mark });
    }

    fn plot_rewrite(&mut self, before: u64, after: u64, mark: SizeMark) {
        self.plot(before, None);
        self.plot(after, Some(mark));
    }
}

fn last_of_call<'a>(changes: &'a [FileChange], call_id: &str) -> &'a [FileChange] {
    let count =
        changes.iter().rev().take_while(|each| each.edit().is_some_and(|edit| &*edit.call_id == call_id)).count();
    &changes[changes.len() - count..]
}

/// Also gives the rewrites that are in force.
fn fold(branch: &[Arc<Record>]) -> (View, Vec<u64>) {
    let undone: HashSet<u64> = branch
        .iter()
        .filter_map(|record| if let Body::Undo(undo) = &record.body { Some(undo.of) } else { None })
        .collect();
    let (mut view, mut rewrites) = (View::default(), Vec::new());
    for record in branch {
        match &record.body {
            Body::Prune(_) | Body::Compaction(_) if undone.contains(&record.id) => view.skip_undone_rewrite(),
            Body::Note(Note { about: Topic::Refresh { of }, .. }) if undone.contains(of) => {}
            Body::Prune(_) | Body::Compaction(_) => {
                rewrites.push(record.id);
                view.apply(record);
            }
            _ => view.apply(record),
        }
    }
    (view, rewrites)
}
