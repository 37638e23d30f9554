//! Keeps reasoning out of the text of requests.
//!
//! Signed or encrypted reasoning goes back as its own block, or not at all: Anthropic refuses a request that quotes it.
//! Claude is reported to refuse another model's reasoning too, so it is shown none.
//!
//! The log may hold such quotes all the same: those that were made for another model, and those of earlier releases,
//! which quoted all reasoning. The log never changes, so the model is given copies of those records without the quotes.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use super::{Entry, Source, View, echoes::Echoes, reasoning, stub};
use crate::{
    chat::{Content, Message, Part, is_claude, reasoning_of},
    log::record::{Body, Compaction, Record, Reply, SummaryAttempt, ToolKind},
    text::{Hash, clip, tokens},
};

/// Starts what a reply thought and said, in the request for a summary.
const AGENT_LABEL: &str = "AGENT: ";

#[derive(Clone, Default)]
pub struct Withheld {
    /// Whether reasoning that nobody has signed is withheld too.
    pub is_for_claude: bool,
    /// Whether reasoning that was let through has turned out to be private, so that the log must be read again.
    pub is_outdated: bool,
    /// One signed reply shows that all of an origin's reasoning is private: earlier releases lost a gateway's signatures.
    /// Each with the id of its first signed reply.
    signing_origins: HashMap<Arc<str>, u64>,
    /// Those with reasoning that nothing in its own reply shows to be private.
    open_origins: HashSet<Arc<str>>,
    /// By the id of each record that holds withheld reasoning, or quotes it.
    holders: HashMap<u64, Holder>,
    is_last_reasoning_withheld: bool,
    /// The first record from which a request may have been sent with a quote that is now left out.
    first_quote: Option<u64>,
    /// No summarizer was shown withheld reasoning from after this record.
    last_quote: u64,
    /// The first line of each withheld reasoning, by which it is known in the request for a summary.
    first_lines: HashSet<Hash>,
    echoes: Echoes,
    /// The records that `echoes` has not taken in. Most sessions never quote reasoning, and are spared that work.
    unread: VecDeque<Arc<Record>>,
}

#[derive(Clone)]
struct Holder {
    logged: Arc<Record>,
    for_model: Arc<Record>,
}

impl Withheld {
    pub fn new(records: &[Arc<Record>], model_name: &str) -> Self {
        let mut withheld = Self { is_for_claude: is_claude(model_name), ..Self::default() };
        records.iter().for_each(|record| withheld.note_signature(record));
        for record in records {
            withheld.add(record);
        }
        withheld
    }

    /// The record as the model may see it.
    pub fn for_model<'a>(&'a self, record: &'a Arc<Record>) -> &'a Arc<Record> {
        self.holders.get(&record.id).map_or(record, |holder| &holder.for_model)
    }

    pub fn has_quotes_before(&self, id: u64) -> bool {
        self.first_quote.is_some_and(|first| first < id)
    }

    /// Takes in the log's next record.
    pub fn add(&mut self, record: &Arc<Record>) {
        self.note_signature(record);
        match &record.body {
            Body::Reply(reply) => self.add_reply(record, reply),
            Body::SummaryAttempt(attempt) => self.add_summary_attempt(record, attempt),
            Body::Compaction(compaction) => self.add_compaction(record, compaction),
            _ => {
                if let Some(body) = self.body_without_quotes(record) {
                    self.note_quote(record.id);
                    self.hold(record, Some(body));
                }
            }
        }
        self.unread.push_back(record.clone());
    }

    fn note_signature(&mut self, record: &Record) {
        if let Body::Reply(reply) = &record.body
            && reply.parts.iter().any(Part::is_signed)
            && !self.signing_origins.contains_key(&reply.origin)
        {
            self.signing_origins.insert(reply.origin.clone(), record.id);
            self.is_outdated |= self.open_origins.contains(&reply.origin);
        }
    }

    fn note_quote(&mut self, id: u64) {
        self.first_quote.get_or_insert(id);
        self.last_quote = id;
    }

    fn add_reply(&mut self, record: &Arc<Record>, reply: &Reply) {
        // The first signature was made for a request that still had the quotes, and does not hold without them.
        let is_signed_over_quotes = self.signing_origins.get(&reply.origin) == Some(&record.id)
            && self.open_origins.contains(&reply.origin)
            && self.first_quote.is_some();
        let thought = reasoning_of(&reply.parts);
        if thought.is_empty() && !is_signed_over_quotes {
            return;
        }
        let looks_open = !self.is_for_claude && !reasoning::is_private(reply);
        if looks_open {
            self.open_origins.insert(reply.origin.clone());
        }
        self.is_last_reasoning_withheld = !looks_open || self.signing_origins.contains_key(&reply.origin);
        if !self.is_last_reasoning_withheld {
            return;
        }
        self.first_lines.extend(thought.lines().next().map(|line| Hash::of(line.trim())));
        if reply.gist.is_some() {
            self.note_quote(record.id);
        }
        let is_dropped =
            |part: &Part| matches!(part, Part::Reasoning { .. }) && (is_signed_over_quotes || !part.is_signed());
        let needs_copy = reply.gist.is_some() || reply.parts.iter().any(is_dropped);
        let copy = needs_copy.then(|| {
            let mut copy = Reply { gist: None, ..reply.clone() };
            copy.parts.retain(|part| !is_dropped(part));
            copy.into()
        });
        self.hold(record, copy);
    }

    fn add_summary_attempt(&mut self, record: &Arc<Record>, attempt: &SummaryAttempt) {
        let mut said = attempt.request.lines().filter_map(|line| line.strip_prefix(AGENT_LABEL));
        if said.any(|line| self.first_lines.contains(&Hash::of(line.trim()))) {
            self.last_quote = record.id;
        }
        // A summary that was written ahead of time becomes a checkpoint later.
        if let (Some(summary), Some(through)) = (&attempt.reply, attempt.ahead_through)
            && let Some(reply) = self.summary_without_echoes(summary, through)
        {
            self.hold(record, Some(SummaryAttempt { reply: Some(reply), ..attempt.clone() }.into()));
        }
    }

    fn add_compaction(&mut self, record: &Arc<Record>, compaction: &Compaction) {
        let mut copy = compaction.clone();
        if let Some(logged) = &compaction.summary
            && let Some(summary) = self.summary_without_echoes(logged, compaction.through)
        {
            copy.checkpoint = copy.checkpoint.replace(logged.trim(), summary.trim()).into();
            copy.summary = Some(summary);
        }
        if let Some(text) = self.without_quotes(record.id, &copy.checkpoint) {
            copy.checkpoint = text.into();
        }
        if copy != *compaction {
            copy.tokens = tokens::of_message(&copy.checkpoint);
            self.first_quote.get_or_insert(record.id);
            self.hold(record, Some(copy.into()));
        }
    }

    /// `through` is the last entry that the summary covers. Gives `None` if it repeats no reasoning.
    fn summary_without_echoes(&mut self, summary: &str, through: u64) -> Option<String> {
        let last_shown = through.min(self.last_quote);
        while let Some(record) = self.unread.pop_front_if(|record| record.id <= last_shown) {
            self.read_for_echoes(&record);
        }
        self.echoes.remove_from(summary)
    }

    fn read_for_echoes(&mut self, record: &Arc<Record>) {
        if let Body::Reply(reply) = &record.body {
            if self.holders.contains_key(&record.id) {
                self.echoes.add_reasoning(&reasoning_of(&reply.parts));
            }
            for call in reply.parts.iter().filter_map(Part::as_call) {
                self.echoes.add_public(&call.arguments);
            }
        }
        let repeats_others = match &record.body {
            Body::Compaction(_) => true,
            Body::ToolResult(result) => result.kind() == ToolKind::Recall,
            Body::Note(note) => note.resumes,
            _ => false,
        };
        if !repeats_others && let Some((text, _)) = record.content() {
            self.echoes.add_public(&text);
        }
    }

    fn hold(&mut self, record: &Arc<Record>, other_body: Option<Body>) {
        let for_model = match other_body {
            Some(body) => Arc::new(Record { body, ..**record }),
            None => record.clone(),
        };
        self.holders.insert(record.id, Holder { logged: record.clone(), for_model });
    }

    /// `None` if the record has no quotes.
    fn body_without_quotes(&self, record: &Record) -> Option<Body> {
        match &record.body {
            Body::Note(note) if note.resumes && self.is_last_reasoning_withheld => {
                (*note.text != *reasoning::GO_ON).then(|| reasoning::note_saying(reasoning::GO_ON).into())
            }
            Body::ToolResult(result) if result.kind() == ToolKind::Recall => {
                let logged = result.parts.text();
                let text = self.without_quotes(record.id, &logged)?;
                let mut copy = result.clone();
                copy.tokens = tokens_after(result.tokens, &logged, &text);
                copy.parts = with_text(&result.parts, text);
                Some(copy.into())
            }
            Body::Prune(prune) => {
                let mut copy = prune.clone();
                for stub in &mut copy.stubs {
                    if let Some(text) = self.without_quotes(stub.id, &stub.text) {
                        stub.tokens = tokens_after(stub.tokens, &stub.text, &text);
                        stub.text = text.into();
                    }
                }
                (copy != *prune).then(|| copy.into())
            }
            _ => None,
        }
    }

    /// For a summary that is written by another model than the one that the view was made for.
    pub fn remove_from(&self, view: &mut View) {
        for entry in &mut view.entries {
            self.remove_from_entry(entry);
        }
        if let Some(summary) = view.summary.as_deref().and_then(|summary| self.echoes.remove_from(summary)) {
            view.summary = Some(summary);
        }
    }

    fn remove_from_entry(&self, entry: &mut Entry) {
        if matches!(entry.source, Source::Prompt) {
            return;
        }
        let text = self.without_quotes(entry.id, &entry.text());
        match (&mut entry.message, text) {
            (Message::Assistant { parts, .. }, text) => {
                parts.retain(|part| !matches!(part, Part::Reasoning { .. }));
                if let Some(text) = text {
                    parts.retain(|part| part.as_call().is_some());
                    parts.insert(0, Part::text(text));
                }
            }
            (Message::User(content) | Message::ToolResult { content, .. }, Some(text)) => {
                *content = with_text(content, text);
            }
            (_, None) => {}
        }
    }

    /// `text` is, or stands for, the entry `id`. Gives `None` if it has no quotes.
    ///
    /// Wherever Thresh quotes another entry, a line that starts with that entry's id comes first. So each line need
    /// only be compared with a few entries, and a line of a file is safe even if the reasoning has repeated it.
    fn without_quotes(&self, id: u64, text: &str) -> Option<String> {
        let (own, mut named) = (self.passages(id), Passages::default());
        // A checkpoint that was recalled names other entries before its summary comes.
        let mut checkpoint = Passages::default();
        let mut kept: Vec<String> = Vec::new();
        // Such as `#12 said: `. What the model said aloud follows the quote, and takes over its label.
        let mut unused_label = "";
        let (mut follows_quote, mut has_quotes) = (false, false);
        for line in text.split('\n') {
            if own.is_quoted_in(line) || named.is_quoted_in(line) {
                (follows_quote, has_quotes) = (true, true);
                continue;
            }
            if follows_quote && (line.trim().is_empty() || clip::is_gap_remark(line)) {
                continue;
            }
            if let Some(named_id) = leading_id(line) {
                (named, unused_label) = (self.passages(named_id), "");
                if self.holders.get(&named_id).is_some_and(|holder| matches!(holder.logged.body, Body::Compaction(_))) {
                    checkpoint = named.clone();
                }
                if let Some(label) = label_of(line)
                    && named.is_quoted_in(&line[label.len()..])
                {
                    (unused_label, follows_quote, has_quotes) = (label, true, true);
                    continue;
                }
            }
            if checkpoint.is_quoted_in(line) {
                (follows_quote, has_quotes) = (true, true);
                continue;
            }
            let label = if named.public.contains(line.trim()) { unused_label } else { "" };
            let gap = if follows_quote && line.starts_with("# ") { "\n" } else { "" };
            kept.push(format!("{gap}{label}{line}"));
            (unused_label, follows_quote) = ("", false);
        }
        has_quotes.then(|| kept.join("\n"))
    }

    fn passages(&self, id: u64) -> Passages {
        let Some(Holder { logged, for_model }) = self.holders.get(&id) else { return Passages::default() };
        let text_of = |record: &Record| record.content().map(|(text, _)| text).unwrap_or_default();
        let private = match &logged.body {
            Body::Reply(reply) => reasoning_of(&reply.parts).into(),
            _ => text_of(logged),
        };
        Passages { private, public: text_of(for_model) }
    }
}

/// The texts of one record.
#[derive(Clone, Default)]
struct Passages {
    /// Holds the withheld reasoning.
    private: Arc<str>,
    public: Arc<str>,
}

impl Passages {
    /// A quote may be cut short at either end.
    fn is_quoted_in(&self, line: &str) -> bool {
        let line = line.trim().trim_end_matches('…');
        !line.is_empty() && self.private.contains(line) && !self.public.contains(line)
    }
}

/// Of a line such as `#12 said: …`, `[#12 you said]` or `[pruned #12: …]`.
fn leading_id(line: &str) -> Option<u64> {
    let rest = [stub::MARKER, "[#", "#"].iter().find_map(|start| line.strip_prefix(start))?;
    rest.split(|char: char| !char.is_ascii_digit()).next()?.parse().ok()
}

fn label_of(line: &str) -> Option<&str> {
    line.find(": ").map(|colon| &line[..colon + ": ".len()])
}

/// The logged count may include a call's arguments.
fn tokens_after(logged_tokens: u64, logged_text: &str, text: &str) -> u64 {
    logged_tokens.saturating_sub(tokens::count(logged_text)) + tokens::count(text)
}

fn with_text(content: &Content, text: String) -> Content {
    Content::with_images(text, &content.images().cloned().collect::<Vec<_>>())
}
