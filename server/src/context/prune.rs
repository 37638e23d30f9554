//! What a prune could replace, what that would gain, and the records that do it.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
    ops::Range,
};

use super::{
    CopyState, Entry, EntryKind, Files, Policy, Source, View,
    policy::DIGEST_AFTER_STEPS,
    stub::{Draft, Reason},
};
use crate::{
    log::record::{Body, Note, Prune, Sight, SightKind, Span, Stub, Topic, Trigger},
    text::Snapshot,
};

/// A stub must save this much, unless what it replaces is file text that would mislead.
const WORTHWHILE_TOKENS: i64 = 20;

/// A refreshed copy runs on through this many lines that a newer entry also shows, to stay in one piece.
const BRIDGED_LINES: usize = 12;

#[derive(Debug, Clone)]
pub struct Candidate {
    /// The entries that it replaces.
    pub entries: Range<usize>,
    /// The first entry that changes if it is taken.
    pub rewrites_from: usize,
    /// In the provider's tokens, after the stub and any refreshed lines. A digest's comes on top of its members'.
    pub gain: i64,
    pub is_digest: bool,
    draft: Draft,
}

pub struct Plan {
    pub candidates: Vec<Candidate>,
    refreshed: HashSet<String>,
    tail_start: usize,
}

impl Plan {
    pub fn new(view: &View, files: &Files, policy: Policy) -> Self {
        let tail_start = policy.tail_start(view);
        let in_working_set = |path: &str| policy.in_working_set(view, path);
        let owned = view.ledger.owned_bytes();
        let mut found: Vec<(usize, Reason)> = Vec::new();
        for (index, entry) in view.entries.iter().enumerate() {
            if entry.pruned || entry.id == 0 || view.pinned_entries.contains(&entry.id) {
                continue;
            }
            if index >= tail_start && !(policy.dead_in_tail && entry.kind() == EntryKind::Files) {
                continue;
            }
            let reason = match (&entry.source, entry.kind(), entry.copies.first()) {
                (_, EntryKind::Files, Some(copy)) => {
                    match Entry::state_of(copy, files, owned.contains_key(&(entry.id, copy.path.as_str()))) {
                        CopyState::Stale => Reason::Stale,
                        CopyState::Superseded => Reason::Superseded,
                        CopyState::Fresh if index < tail_start && !in_working_set(&copy.path) => Reason::Unused,
                        CopyState::Fresh => continue,
                    }
                }
                _ if index >= tail_start => continue,
                (Source::Result { .. } | Source::Note(Topic::Change), ..) => Reason::Old,
                (Source::Note(Topic::Editor), ..)
                    if view.entries.last().is_some_and(|last| last.turn != entry.turn) =>
                {
                    Reason::Old
                }
                _ => continue,
            };
            found.push((index, reason));
        }

        // What each file's refresh would weigh, and where its first stale copy stands.
        let mut lost: HashMap<(usize, &str), u64> = HashMap::new();
        let mut first_stale: HashMap<&str, usize> = HashMap::new();
        for &(index, reason) in &found {
            let entry = &view.entries[index];
            for copy in entry.real_copies() {
                let bytes = entry.text().len() + entry.call().map_or(0, |call| call.arguments.len());
                let kept = owned.get(&(entry.id, copy.path.as_str())).map_or(0, |&kept| kept.min(bytes));
                lost.insert((index, &copy.path), view.size_of(entry) * kept as u64 / bytes.max(1) as u64);
                if reason == Reason::Stale {
                    first_stale.entry(&copy.path).or_insert(index);
                }
            }
        }
        let mut weights: HashMap<&str, u64> = HashMap::new();
        for (&(_, path), tokens) in
            lost.iter().filter(|((_, path), _)| in_working_set(path) && files.contains_key(*path))
        {
            *weights.entry(path).or_default() += tokens;
        }
        let refreshed = choose_refreshed(view, weights, policy.refresh_tokens);

        let mut candidates = Vec::new();
        for (index, reason) in found {
            let entry = &view.entries[index];
            let draft = Draft::new(entry, reason);
            let mut gain = view.size_of(entry) as i64 - view.scaled(draft.rough_tokens()) as i64;
            if gain < WORTHWHILE_TOKENS && !entry.has_real_copy() {
                continue;
            }
            let mut rewrites_from = view.step_start(index);
            for path in entry.real_copies().map(|copy| copy.path.as_str()) {
                if refreshed.contains(path) {
                    gain -= lost[&(index, path)] as i64;
                }
                // Were an edit to go while the copy that it outdated stays, that copy would pass for current.
                rewrites_from =
                    rewrites_from.min(first_stale.get(path).map_or(usize::MAX, |&stale| view.step_start(stale)));
            }
            candidates.push(Candidate { entries: index..index + 1, rewrites_from, gain, is_digest: false, draft });
        }
        let digests = digests(view, &candidates, tail_start);
        candidates.extend(digests);
        Self { candidates, refreshed, tail_start }
    }

    pub fn gain(&self) -> u64 {
        self.candidates.iter().map(|candidate| candidate.gain).sum::<i64>().max(0) as u64
    }

    /// How many leading entries no stub of the plan would touch.
    pub fn stable_entries(&self) -> usize {
        let stubs = self.candidates.iter().filter(|candidate| !candidate.is_digest);
        stubs.map(|stub| stub.rewrites_from).min().unwrap_or(self.tail_start)
    }

    /// Leaves all before `index` as it is.
    pub fn starting_at(mut self, index: usize) -> Self {
        self.candidates.retain(|candidate| candidate.rewrites_from >= index);
        self
    }

    /// The prune record, which will get the id `next_id`, and the refreshed copies after it.
    pub fn records(&self, view: &View, files: &Files, trigger: Trigger, next_id: u64) -> Option<Rewrite> {
        let merged: HashSet<usize> =
            self.candidates.iter().filter(|each| each.is_digest).flat_map(|each| each.entries.clone()).collect();
        let used = self.candidates.iter().filter(|each| each.is_digest || !merged.contains(&each.entries.start));
        let mut stubs: Vec<Stub> = used.map(|each| each.draft.clone().finish()).collect();
        stubs.sort_by_key(|stub| stub.id);
        let gone = self.candidates.iter().flat_map(|each| &view.entries[each.entries.clone()]);
        let notes = refresh_notes(view, files, gone, &self.refreshed, next_id);
        Rewrite::prune(view, stubs, notes, trigger, next_id)
    }
}

/// Records that change the context together, and the sizes around them.
pub struct Rewrite {
    pub bodies: Vec<Body>,
    pub before: u64,
    pub after: u64,
}

impl Rewrite {
    /// `first` is a prune or a compaction, whose sizes are filled in here.
    pub fn new(view: &View, first: Body, notes: Vec<Note>, next_id: u64) -> Self {
        let mut bodies: Vec<Body> = std::iter::once(first).chain(notes.into_iter().map(Body::from)).collect();
        let (before, after) = (view.size(), view.after(next_id, &bodies).size());
        match &mut bodies[0] {
            Body::Prune(prune) => (prune.before, prune.after) = (before, after),
            Body::Compaction(compaction) => (compaction.before, compaction.after) = (before, after),
            _ => {}
        }
        Self { bodies, before, after }
    }

    /// `None` if there is nothing to replace.
    pub fn prune(view: &View, stubs: Vec<Stub>, notes: Vec<Note>, trigger: Trigger, next_id: u64) -> Option<Self> {
        (!stubs.is_empty())
            .then(|| Self::new(view, Prune { trigger, before: 0, after: 0, stubs }.into(), notes, next_id))
    }
}

/// The last resort, for results that do not fit although all before them is gone: clips the largest.
pub fn clip_largest(view: &View, entries: Range<usize>, room: u64, trigger: Trigger, next_id: u64) -> Option<Rewrite> {
    const SMALLEST_CLIP: u64 = 40;
    let can_clip = |entry: &&Entry| {
        entry.id != 0
            && (entry.is_result() || entry.kind() == EntryKind::Files || (entry.is_reply() && !entry.text().is_empty()))
    };
    let mut clippable: Vec<&Entry> = view.entries[entries].iter().filter(can_clip).collect();
    clippable.sort_by_key(|entry| view.size_of(entry));
    let (mut left, mut stubs) = (room, Vec::new());
    for (index, entry) in clippable.iter().enumerate() {
        let share = left / (clippable.len() - index) as u64;
        if view.size_of(entry) > share.max(4 * SMALLEST_CLIP) {
            stubs.push(
                Draft::clipped(entry, view.unscaled(share).saturating_sub(SMALLEST_CLIP).max(SMALLEST_CLIP)).finish(),
            );
        }
        left -= view.size_of(entry).min(share);
    }
    Rewrite::prune(view, stubs, Vec::new(), trigger, next_id).filter(|rewrite| rewrite.after < rewrite.before)
}

/// Pinned files, then the most recently used ones that fit.
pub fn choose_refreshed(view: &View, weights: HashMap<&str, u64>, mut room: u64) -> HashSet<String> {
    let mut weights = Vec::from_iter(weights);
    weights.sort_by_key(|&(path, _)| (std::cmp::Reverse(view.ledger.get(path).and_then(|file| file.last_used)), path));
    weights.retain(|&(path, tokens)| {
        view.pinned_files.contains(path)
            || room.checked_sub(tokens).filter(|_| room > 0).inspect(|&left| room = left).is_some()
    });
    weights.into_iter().map(|(path, _)| path.to_owned()).collect()
}

/// For each of `paths`, one current copy of the known lines that would leave with the entries in `gone`.
pub fn refresh_notes<'a>(
    view: &View,
    files: &Files,
    gone: impl Iterator<Item = &'a Entry>,
    paths: &HashSet<String>,
    of: u64,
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
            notes.push(Note::new(Topic::Refresh { of }, text, vec![Sight::of(path, file, SightKind::Refresh, spans)]));
        }
    }
    notes
}

pub fn append_current(text: &mut String, path: &str, file: &Snapshot, lines: Range<usize>) -> Span {
    _ = writeln!(text, "[{path} now, lines {}-{} of {}]", lines.start + 1, lines.end, file.line_count());
    Span::append(text, lines.start, &file.shown(lines))
}

/// Runs of old steps of which only stubs and short results would be left.
fn digests(view: &View, stubs: &[Candidate], tail_start: usize) -> Vec<Candidate> {
    let stubs: HashMap<usize, &Candidate> = stubs.iter().map(|stub| (stub.entries.start, stub)).collect();
    let can_go = |index: usize| {
        let entry = &view.entries[index];
        let holds_no_file = !entry.has_real_copy();
        entry.id != 0 && !view.pinned_entries.contains(&entry.id) && (holds_no_file || stubs.contains_key(&index))
    };
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (start, entry) in view.entries[..tail_start].iter().enumerate() {
        let end = start + 1 + view.entries[start + 1..].iter().take_while(|next| next.is_result()).count();
        if entry.makes_calls() && view.step - entry.step > DIGEST_AFTER_STEPS && (start..end).all(can_go) {
            match runs.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => runs.push(start..end),
            }
        }
    }
    let candidate = |run: Range<usize>| {
        let draft = Draft::digest(&view.entries[run.clone()]);
        let left_by_stubs = |index: usize| match stubs.get(&index) {
            Some(stub) => view.scaled(stub.draft.rough_tokens()),
            None => view.size_of(&view.entries[index]),
        };
        let gain = run.clone().map(left_by_stubs).sum::<u64>() as i64 - view.scaled(draft.rough_tokens()) as i64;
        let rewrites_from = run
            .clone()
            .filter_map(|index| stubs.get(&index))
            .map(|stub| stub.rewrites_from)
            .fold(run.start, usize::min);
        Candidate { entries: run, rewrites_from, gain, is_digest: true, draft }
    };
    runs.into_iter().map(candidate).filter(|digest| digest.gain > 0).collect()
}
