//! What the model sees: the fold of one branch of the log.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{
    Entry, Source,
    ledger::{FileKnowledge, Ledger},
    meter::Meter,
    timing::Rent,
};
use crate::{
    chat::{Blobs, Message, Part, Request, ToolCall},
    log::record::{Body, Compaction, Mode, Pin, Record, Reply, Setup, Stub, ToolKind, Topic},
    text::Hash,
};

/// A report beyond this is a fault of the server, not a size.
const LARGEST_REPORT: u64 = 1 << 28;

#[derive(Debug, Clone, Default)]
pub struct View {
    pub setup: Option<Setup>,
    pub entries: Vec<Entry>,
    pub ledger: Ledger,
    pub meter: Meter,
    pub rent: Rent,
    /// Set while the last rewrite is an undo.
    pub undone: Option<Undone>,
    /// How many replies there have been.
    pub step: u64,
    /// The step at which the user began the latest turn.
    pub step_at_last_request: u64,
    /// The calls of the last reply that have no result yet.
    pub open_calls: Vec<ToolCall>,
    /// Nothing may stand between a call and its result, so news waits here.
    waiting: Vec<Entry>,
    pub pinned_entries: BTreeSet<u64>,
    /// The pinned entries that the checkpoint quotes. Their copies are still followed.
    pub carried: Vec<Entry>,
    pub pinned_files: BTreeSet<String>,
    pub summary: Option<String>,
    pub branch: Option<String>,
    /// The provider's cache holds none of the messages.
    pub cold: bool,
    /// The first entry that was rewritten since the last reply.
    first_rewritten: Option<usize>,
    model: Option<(String, String)>,
    /// While above 0, the reports in the log were for a context that has since been undone.
    undone_rewrites: usize,
}

/// The context as an undo left it.
#[derive(Debug, Clone, Copy)]
pub struct Undone {
    pub step: u64,
    pub size: u64,
}

impl View {
    pub fn apply(&mut self, record: &Record) {
        match &record.body {
            Body::Setup(setup) => {
                self.setup = Some(setup.clone());
                self.meter.forget_setup();
                self.rewritten_from(0);
            }
            Body::ModelChosen(model) => {
                let chosen = Some((model.provider.clone(), model.name.clone()));
                if std::mem::replace(&mut self.model, chosen.clone()) != chosen {
                    self.entries.iter_mut().for_each(|entry| entry.measured = None);
                    (self.meter, self.cold) = (Meter::default(), true);
                }
            }
            Body::Prompt(prompt) => {
                self.close_calls();
                if !prompt.steering {
                    self.step_at_last_request = self.step;
                }
                self.add(record, Source::Prompt, prompt.tokens, Message::User(prompt.parts.clone()));
            }
            Body::Reply(reply) => self.add_reply(record, reply),
            Body::ToolResult(result) => {
                if let Some(index) = self.open_calls.iter().position(|call| call.id == result.call_id) {
                    let call = self.open_calls.remove(index);
                    let (call_id, content) = (call.id.clone(), result.parts.clone());
                    let source = Source::Result { call, title: result.title.clone(), kind: result.kind() };
                    let message = Message::ToolResult { call_id, content, is_error: result.is_error };
                    self.add(record, source, result.tokens, message);
                }
            }
            Body::Note(note) => {
                self.branch = note.branch.clone().or(self.branch.take());
                self.add(
                    record,
                    Source::Note(note.about.clone()),
                    note.tokens,
                    Message::User(note.text.clone().into()),
                );
            }
            Body::Prune(prune) => self.prune(&prune.stubs),
            Body::Compaction(compaction) => self.compact(record, compaction),
            Body::Undo(_) => {
                self.undone_rewrites = self.undone_rewrites.saturating_sub(1);
                self.rewritten_from(0);
                self.rent = Rent::default();
                self.undone = Some(Undone { step: self.step, size: self.size() });
            }
            Body::Pin(Pin { entry, path, pinned }) => {
                toggle(&mut self.pinned_entries, *entry, *pinned);
                toggle(&mut self.pinned_files, path.clone(), *pinned);
            }
            _ => {}
        }
    }

    /// Passes over a rewrite that a later record takes back.
    pub fn skip_undone_rewrite(&mut self) {
        self.undone_rewrites += 1;
    }

    pub fn request(&self, max_output_tokens: u64, cache_key: &str, stable_messages: usize) -> Request {
        Request {
            system: self.setup.as_ref().map(|setup| setup.system.clone()).unwrap_or_default(),
            tools: self.setup.as_ref().map(|setup| setup.tools.clone()).unwrap_or_default(),
            messages: self.entries.iter().map(|entry| entry.message.clone()).collect(),
            blobs: Blobs::new(),
            max_output_tokens,
            cache_key: Some(cache_key.to_owned()),
            // Right after a rewrite, the cache is found only by a breakpoint where the rewrite began.
            stable_messages: self.first_rewritten.filter(|&first| first > 0).unwrap_or(stable_messages),
        }
    }

    fn setup_tokens(&self) -> u64 {
        self.setup.as_ref().map_or(0, |setup| setup.tokens)
    }

    /// The one number behind the meter and the trigger.
    pub fn size(&self) -> u64 {
        self.meter.size(self.setup_tokens(), &self.entries).round() as u64
    }

    /// The part of the size that is our own count, and may be off.
    pub fn unreported_size(&self) -> u64 {
        self.scaled(self.meter.unmeasured(self.setup_tokens(), &self.entries) as u64)
    }

    pub fn setup_size(&self) -> u64 {
        self.meter.setup_size(self.setup_tokens()).round() as u64
    }

    pub fn size_of(&self, entry: &Entry) -> u64 {
        self.meter.entry_size(entry).round() as u64
    }

    /// From o200k tokens to the provider's.
    pub fn scaled(&self, tokens: u64) -> u64 {
        (tokens as f64 * self.meter.ratio()).round() as u64
    }

    /// From the provider's tokens to o200k.
    pub fn unscaled(&self, tokens: u64) -> u64 {
        (tokens as f64 / self.meter.ratio()) as u64
    }

    pub fn looks_truncated(&self, reported: u64) -> bool {
        let reasoning = self.entries.iter().map(|entry| match entry.source {
            Source::Reply { reasoning_tokens } => self.scaled(reasoning_tokens),
            _ => 0,
        });
        self.meter.looks_truncated(reported, self.setup_tokens(), &self.entries, reasoning.sum::<u64>() as f64)
    }

    /// What the view would be after these records.
    pub fn after<'a>(&self, bodies: impl IntoIterator<Item = &'a Body>) -> Self {
        const ABOVE_ALL_IDS: u64 = 1 << 40;
        let mut view = self.clone();
        for (body, id) in bodies.into_iter().zip(ABOVE_ALL_IDS..) {
            view.apply(&Record::unlogged(id, body.clone()));
        }
        view
    }

    /// The files whose current text the ledger needs.
    pub fn tracked_files(&self) -> impl Iterator<Item = (&String, &FileKnowledge)> {
        self.ledger.files().filter(|(path, file)| !file.copies.is_empty() || self.pinned_files.contains(*path))
    }

    pub fn tracked_paths(&self) -> Vec<String> {
        self.tracked_files().map(|(path, _)| path.clone()).collect()
    }

    /// The pinned files of which no line is left, and which may be read again unasked. One that was clipped would
    /// only be clipped again.
    pub fn lost_pins(&self) -> impl Iterator<Item = &String> {
        let is_clipped = |id| self.entries.iter().any(|entry| entry.id == id && entry.pruned);
        self.pinned_files.iter().filter(move |path| {
            self.ledger.get(path).is_some_and(|file| {
                !file.guarded && !file.holds_lines() && !file.copies.iter().any(|copy| is_clipped(copy.entry))
            })
        })
    }

    /// All entries whose text is in the request, in its order.
    pub fn with_carried(&self) -> impl Iterator<Item = &Entry> {
        self.carried.iter().chain(&self.entries)
    }

    /// Where the last reply is: it and all after it are not yet in the provider's cache.
    pub fn last_step_start(&self) -> usize {
        self.entries.iter().rposition(Entry::is_reply).unwrap_or(0)
    }

    /// Where the turn's last step starts or, before its first reply, its prompt with what was sent along.
    pub fn unanswered_start(&self, turn: u64) -> usize {
        let is_of_turn = |entry: &&Entry| entry.turn >= turn || entry.turn == 0;
        let is_past = |entry: &Entry| matches!(entry.source, Source::Checkpoint | Source::Digest);
        let count = self.entries.iter().rev().take_while(is_of_turn).take_while(|entry| !is_past(entry)).count();
        self.step_start_or_end(self.entries.len() - count).max(self.last_step_start())
    }

    fn step_start_or_end(&self, index: usize) -> usize {
        if index < self.entries.len() { self.step_start(index) } else { index }
    }

    /// The first entry of the longest tail that is within `tokens` and parts no call from its result.
    pub fn tail_start(&self, tokens: u64) -> usize {
        let (mut start, mut size) = (self.entries.len(), 0);
        for (index, entry) in self.entries.iter().enumerate().rev() {
            size += self.size_of(entry);
            if size > tokens {
                break;
            }
            if !entry.is_result() {
                start = index;
            }
        }
        start
    }

    /// Where the entry at `index` is a result, the reply that made the call.
    pub fn step_start(&self, index: usize) -> usize {
        self.entries[..=index].iter().rposition(|entry| !entry.is_result()).unwrap_or(0)
    }

    /// The cut that follows the entry `through`. If a prune has removed that entry, the cut is where it was; if a
    /// digest has taken it in, before that digest, which may reach further.
    pub fn cut_after(&self, through: u64) -> usize {
        let cut = match self.entries.iter().position(|entry| entry.id == through) {
            Some(index) => index + 1,
            None => match self.entries.iter().rposition(|entry| (1..through).contains(&entry.id)) {
                Some(index) => index + usize::from(!matches!(self.entries[index].source, Source::Digest)),
                None => 0,
            },
        };
        cut + self.entries[cut..].iter().take_while(|entry| entry.is_result()).count()
    }

    fn topics(&self) -> impl DoubleEndedIterator<Item = &Topic> {
        self.entries.iter().filter_map(|entry| if let Source::Note(topic) = &entry.source { Some(topic) } else { None })
    }

    /// The mode that the context tells the model it is in.
    pub fn told_mode(&self) -> Mode {
        self.topics()
            .rev()
            .find_map(|topic| if let Topic::Mode { mode } = topic { Some(*mode) } else { None })
            .unwrap_or_default()
    }

    pub fn told_instructions(&self) -> BTreeMap<String, Hash> {
        let mut told = self.setup.as_ref().map(|setup| setup.instructions.clone()).unwrap_or_default();
        for topic in self.topics() {
            match topic {
                Topic::Instructions { path, hash: Some(hash) } => _ = told.insert(path.clone(), *hash),
                Topic::Instructions { path, hash: None } => _ = told.remove(path),
                _ => {}
            }
        }
        told
    }

    fn add(&mut self, record: &Record, source: Source, tokens: u64, message: Message) {
        let Some((text, sights)) = record.content() else { return };
        let is_note = matches!(source, Source::Note(_));
        let is_silent = is_note && text.is_empty();
        for sight in sights {
            self.ledger.record(sight, (!is_silent).then_some((record.id, &text)), self.step);
        }
        if is_silent {
            return;
        }
        let entry = self.entry(record.id, record.turn, source, message, tokens);
        if is_note && !self.open_calls.is_empty() {
            self.waiting.push(entry);
        } else {
            self.entries.push(entry);
        }
        if self.open_calls.is_empty() {
            self.entries.append(&mut self.waiting);
        }
    }

    fn entry(&self, id: u64, turn: u64, source: Source, message: Message, tokens: u64) -> Entry {
        Entry { id, turn, source, message, tokens, measured: None, step: self.step, pruned: false }
    }

    fn add_reply(&mut self, record: &Record, reply: &Reply) {
        self.close_calls();
        if let Some(usage) = reply
            .usage
            .filter(|usage| (1..LARGEST_REPORT).contains(&usage.input) && !reply.truncated && self.undone_rewrites == 0)
        {
            self.meter.report(usage.input, self.setup_tokens(), &mut self.entries);
        }
        self.rent.record(reply, self.step);
        (self.step, self.cold, self.first_rewritten) = (self.step + 1, false, None);
        // No API takes back a message that has neither text nor calls.
        let says_something = |part: &Part| match part {
            Part::Text { text, .. } => !text.trim().is_empty(),
            Part::Reasoning { .. } | Part::Unknown => false,
            Part::ToolCall(_) => true,
        };
        if reply.parts.iter().any(says_something) {
            let source = Source::Reply { reasoning_tokens: reply.reasoning_tokens };
            let message = Message::Assistant { parts: reply.parts.clone(), origin: reply.origin.clone() };
            let tokens = reply.tokens + reply.reasoning_tokens;
            self.entries.push(self.entry(record.id, record.turn, source, message, tokens));
            self.open_calls = reply.parts.iter().filter_map(Part::as_call).cloned().collect();
        }
    }

    /// Only a damaged log goes on while calls are open.
    fn close_calls(&mut self) {
        for call in std::mem::take(&mut self.open_calls) {
            let content = "[This result was lost.]".into();
            let message = Message::ToolResult { call_id: call.id.clone(), content, is_error: true };
            let tokens = 10 + call.arguments.len() as u64 / 4;
            let source = Source::Result { title: call.name.clone(), kind: ToolKind::Other, call };
            self.entries.push(self.entry(0, 0, source, message, tokens));
        }
        self.entries.append(&mut self.waiting);
    }

    fn prune(&mut self, stubs: &[Stub]) {
        self.close_calls();
        let in_order = stubs;
        let stubs: HashMap<u64, &Stub> = stubs.iter().map(|stub| (stub.id, stub)).collect();
        let mut rest = std::mem::take(&mut self.entries).into_iter().peekable();
        let (mut gone, mut first_change) = (HashSet::new(), usize::MAX);
        while let Some(mut entry) = rest.next() {
            let Some(stub) = stubs.get(&entry.id) else {
                self.entries.push(entry);
                continue;
            };
            gone.insert(entry.id);
            first_change = first_change.min(self.entries.len());
            (entry.tokens, entry.measured, entry.pruned) = (stub.tokens, None, true);
            match (&mut entry.source, &mut entry.message) {
                (Source::Result { call, .. }, Message::ToolResult { content, .. }) => {
                    *content = stub.text.clone().into();
                    if let Some(arguments) = &stub.arguments {
                        call.arguments = arguments.clone();
                        first_change = first_change.min(self.replace_call(call));
                    }
                }
                (source, message) if stub.through.is_some() => {
                    let mut reached = stub.through == Some(entry.id);
                    while let Some(merged) =
                        rest.next_if(|next| next.is_result() || (!reached && Some(next.id) <= stub.through))
                    {
                        reached |= stub.through == Some(merged.id);
                        gone.insert(merged.id);
                    }
                    (*source, *message) = (Source::Digest, Message::User(stub.text.clone().into()));
                }
                (source, Message::Assistant { parts, .. }) => {
                    parts.retain(|part| part.as_call().is_some());
                    parts.insert(0, Part::text(stub.text.clone()));
                    *source = Source::Reply { reasoning_tokens: 0 };
                }
                _ if stub.text.is_empty() => continue,
                (_, message) => *message = Message::User(stub.text.clone().into()),
            }
            self.entries.push(entry);
        }
        gone.extend(self.carried.extract_if(.., |entry| stubs.contains_key(&entry.id)).map(|entry| entry.id));
        self.forget(&gone, |id, path| stubs.get(&id).is_some_and(|stub| stub.keeps.iter().any(|kept| kept == path)));
        for stub in in_order.iter().filter(|stub| gone.contains(&stub.id)) {
            for sight in &stub.files {
                self.ledger.record(sight, Some((stub.id, &stub.text)), self.step);
            }
        }
        self.rewritten_from(first_change);
    }

    /// Gives the index of the reply that holds the call.
    fn replace_call(&mut self, call: &ToolCall) -> usize {
        let index = self.last_step_start();
        if let Some(Entry { message: Message::Assistant { parts, .. }, .. }) = self.entries.get_mut(index) {
            for part in parts.iter_mut().filter(|part| part.as_call().is_some_and(|old| old.id == call.id)) {
                *part = Part::ToolCall(call.clone());
            }
        }
        index
    }

    fn compact(&mut self, record: &Record, compaction: &Compaction) {
        self.close_calls();
        let cut = self.cut_after(compaction.through);
        let message = Message::User(compaction.checkpoint.clone().into());
        let checkpoint = self.entry(record.id, record.turn, Source::Checkpoint, message, compaction.tokens);
        let replaced = self.carried.drain(..).chain(self.entries.splice(..cut, [checkpoint]));
        let (carried, gone): (Vec<Entry>, Vec<Entry>) =
            replaced.partition(|entry| self.pinned_entries.contains(&entry.id));
        // A checkpoint quotes a result without its call, so an edit's text is gone even if it is pinned.
        let gone =
            gone.iter().chain(carried.iter().filter(|entry| entry.is_applied_edit())).map(|entry| entry.id).collect();
        self.carried = carried;
        self.forget(&gone, |_, _| false);
        self.summary = compaction.summary.clone();
        self.rewritten_from(0);
    }

    fn forget(&mut self, gone: &HashSet<u64>, keeps: impl Fn(u64, &str) -> bool) {
        self.ledger.forget(gone, keeps);
        self.rent.forget(gone);
        self.undone = None;
    }

    /// Reasoning is signed against all that came before it, so none survives after a change.
    fn rewritten_from(&mut self, index: usize) {
        for entry in self.entries.iter_mut().skip(index) {
            if let (Source::Reply { reasoning_tokens }, Message::Assistant { parts, .. }) =
                (&mut entry.source, &mut entry.message)
            {
                parts.retain(|part| !matches!(part, Part::Reasoning { .. }));
                for part in parts {
                    if let Part::ToolCall(call) = part {
                        call.sealed = None;
                    }
                }
                let kept = entry.tokens.saturating_sub(std::mem::take(reasoning_tokens));
                entry.measured = entry.measured.map(|measured| measured * kept as f64 / entry.tokens.max(1) as f64);
                entry.tokens = kept;
            }
        }
        self.cold |= index == 0;
        self.first_rewritten =
            self.first_rewritten.into_iter().chain((index < self.entries.len()).then_some(index)).min();
        self.meter.rewritten(&self.entries);
    }
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: Option<T>, present: bool) {
    match item {
        Some(item) if present => _ = set.insert(item),
        Some(item) => _ = set.remove(&item),
        None => {}
    }
}
