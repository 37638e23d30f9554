//! Keeps reasoning out of the text of requests.
//!
//! Signed or encrypted reasoning goes back as its own block, or not at all: Anthropic refuses a request that quotes it.
//! Claude is reported to refuse another model's reasoning too, so it is shown none.
//!
//! The log may hold such quotes all the same: those that were made for another model, and those of earlier releases,
//! which quoted all reasoning. The log never changes, so the model is given copies of those records without the quotes.

use std::{collections::HashMap, sync::Arc};

use super::{Entry, Source, View, reasoning, stub};
use crate::{
    chat::{Content, Message, Part, is_claude, reasoning_of},
    log::record::{Body, Record, Reply, ToolKind},
    text::{clip, tokens},
};

#[derive(Clone, Default)]
pub struct Withheld {
    /// Whether reasoning that nobody has signed is withheld too.
    pub is_for_claude: bool,
    /// By the id of each record that holds withheld reasoning, or quotes it.
    holders: HashMap<u64, Holder>,
    is_last_reasoning_withheld: bool,
    /// The first record from which a request may have been sent with a quote that is now left out.
    first_quote: Option<u64>,
}

#[derive(Clone)]
struct Holder {
    logged: Arc<Record>,
    for_model: Arc<Record>,
}

impl Withheld {
    pub fn new(records: &[Arc<Record>], model_name: &str) -> Self {
        let mut withheld = Self { is_for_claude: is_claude(model_name), ..Self::default() };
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
        if let Body::Reply(reply) = &record.body {
            self.add_reply(record, reply);
        } else if let Some(body) = self.body_without_quotes(record) {
            self.first_quote.get_or_insert(record.id);
            self.hold(record, Some(body));
        }
    }

    fn add_reply(&mut self, record: &Arc<Record>, reply: &Reply) {
        if reasoning_of(&reply.parts).is_empty() {
            return;
        }
        self.is_last_reasoning_withheld = self.is_for_claude || reasoning::is_private(reply);
        if !self.is_last_reasoning_withheld {
            return;
        }
        if reply.gist.is_some() {
            self.first_quote.get_or_insert(record.id);
        }
        let needs_copy = reply.gist.is_some() || reply.parts.iter().any(Part::is_unsigned_reasoning);
        let copy = needs_copy.then(|| {
            let mut copy = Reply { gist: None, ..reply.clone() };
            copy.parts.retain(|part| !part.is_unsigned_reasoning());
            copy.into()
        });
        self.hold(record, copy);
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
            Body::Compaction(compaction) => {
                let text = self.without_quotes(record.id, &compaction.checkpoint)?;
                let mut copy = compaction.clone();
                copy.tokens = tokens::of_message(&text);
                copy.checkpoint = text.into();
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
    /// only be compared with two entries, and a line of a file is safe even if the reasoning has repeated it.
    fn without_quotes(&self, id: u64, text: &str) -> Option<String> {
        let (own, mut named) = (self.passages(id), Passages::default());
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
                if let Some(label) = label_of(line)
                    && named.is_quoted_in(&line[label.len()..])
                {
                    (unused_label, follows_quote, has_quotes) = (label, true, true);
                    continue;
                }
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
#[derive(Default)]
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
