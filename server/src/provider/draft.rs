//! A reply while it streams in. Whatever a server sends, the finished reply is safe to send back to any API.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::failure::Failure;
use super::{OnProgress, Progress};
use crate::chat::{Part, Reply, Stop, TokenUsage, ToolCall};

pub(super) const LARGEST_REPLY: usize = 4 << 20;
pub(super) const MOST_BLOCKS: usize = 1024;
const LONGEST_CALL_ID: usize = 40;
const LONGEST_TOOL_NAME: usize = 64;
/// No real count comes near this, and sums of counts below it cannot overflow.
const LARGEST_COUNT: u64 = u32::MAX as u64;

pub(super) struct Draft<'a> {
    pub blocks: Vec<Block>,
    /// Set once the server has said why the reply ended.
    pub stop: Option<Stop>,
    /// The provider's reason for a refusal.
    pub refusal: Option<String>,
    pub usage: TokenUsage,
    reports_reasoning: bool,
    size: usize,
    on: OnProgress<'a>,
}

pub(super) struct Finished {
    pub reply: Reply,
    /// Whether the usage counts tokens of reasoning, which the reply itself need not show.
    pub reports_reasoning: bool,
}

pub(super) struct Block {
    pub kind: Kind,
    /// The text, or a call's arguments.
    pub text: String,
    pub call_id: String,
    pub name: String,
    pub sealed: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Reasoning,
    Call,
}

impl<'a> Draft<'a> {
    pub fn new(on: OnProgress<'a>) -> Self {
        Self {
            blocks: Vec::new(),
            stop: None,
            refusal: None,
            usage: TokenUsage::default(),
            reports_reasoning: false,
            size: 0,
            on,
        }
    }

    /// Adds a block and returns its position.
    pub fn open(&mut self, kind: Kind) -> usize {
        self.blocks.push(Block {
            kind,
            text: String::new(),
            call_id: String::new(),
            name: String::new(),
            sealed: Map::new(),
        });
        self.blocks.len() - 1
    }

    pub fn append(&mut self, position: usize, text: &str) {
        let block = &mut self.blocks[position];
        block.text.push_str(text);
        self.size += text.len();
        match block.kind {
            _ if text.is_empty() => {}
            Kind::Text => (self.on)(Progress::Text(text)),
            Kind::Reasoning => (self.on)(Progress::Reasoning(text)),
            Kind::Call => {}
        }
    }

    /// Sets a call's id and name, where they are given and not yet known.
    pub fn identify(&mut self, position: usize, call_id: &str, name: &str) {
        let block = &mut self.blocks[position];
        for (field, value) in [(&mut block.call_id, call_id), (&mut block.name, name)] {
            if field.is_empty() {
                field.push_str(value);
                self.size += value.len();
            }
        }
    }

    /// Keeps `value` to send back with the block.
    pub fn seal(&mut self, position: usize, key: &str, value: &Value) {
        if !value.is_null() {
            self.charge(value);
            self.blocks[position].sealed.insert(key.into(), value.clone());
        }
    }

    /// Counts a value that is kept against the size limit.
    pub fn charge(&mut self, value: &Value) {
        self.size += value.to_string().len();
    }

    /// Takes the reason for a refusal from Anthropic's `stop_details`, if they give one.
    pub fn explain_refusal(&mut self, stop_details: &Value) {
        let given = [&stop_details["category"], &stop_details["explanation"]].map(text);
        let given: Vec<&str> = given.into_iter().filter(|words| !words.is_empty()).collect();
        if !given.is_empty() {
            self.refusal = Some(given.join(": ").trim_end_matches('.').to_owned());
        }
    }

    /// `details` is the part of a usage report that breaks the output down.
    pub fn note_reasoning_tokens(&mut self, details: &Value) {
        self.reports_reasoning |= count(&details["reasoning_tokens"]).is_some_and(|tokens| tokens > 0);
    }

    pub fn has_calls(&self) -> bool {
        self.blocks.iter().any(|block| block.kind == Kind::Call)
    }

    pub fn check_size(&self) -> Result<(), Failure> {
        if self.size > LARGEST_REPLY || self.blocks.len() > MOST_BLOCKS {
            let megabytes = LARGEST_REPLY >> 20;
            return Err(Failure::fatal(format!("the reply is larger than {megabytes} MiB or {MOST_BLOCKS} parts")));
        }
        Ok(())
    }

    /// A stream that ends in good order without a finish reason is believed if its calls are complete. Text gives no
    /// such proof that nothing is missing.
    pub fn accept_whole_calls(&mut self) {
        let mut calls = self.blocks.iter().filter(|block| block.kind == Kind::Call);
        if self.stop.is_none() && self.has_calls() && calls.all(|call| is_object(&call.text)) {
            self.stop = Some(Stop::Done);
        }
    }

    pub fn finish(self) -> Result<Finished, Failure> {
        let stop = self.stop.ok_or_else(|| Failure::network("the stream ended before the reply did"))?;
        let parts = self.blocks.into_iter().filter_map(|block| block.into_part(stop)).collect();
        // Servers that do not count send zeros.
        let usage = Some(self.usage).filter(|usage| usage.input > 0).map(|usage| {
            let cache_read = usage.cache_read.min(usage.input);
            TokenUsage { cache_read, cache_write: usage.cache_write.min(usage.input - cache_read), ..usage }
        });
        let reply = Reply { parts, stop, refusal: self.refusal.filter(|_| stop == Stop::Filtered), usage };
        Ok(Finished { reply, reports_reasoning: self.reports_reasoning })
    }
}

impl Block {
    fn into_part(self, stop: Stop) -> Option<Part> {
        let sealed = (!self.sealed.is_empty()).then(|| Arc::new(Value::Object(self.sealed)));
        match self.kind {
            Kind::Text => (!self.text.is_empty()).then(|| Part::Text { text: self.text.into(), sealed }),
            Kind::Reasoning if self.text.is_empty() && sealed.is_none() => None,
            Kind::Reasoning => Some(Part::Reasoning { text: self.text.into(), sealed }),
            Kind::Call => {
                let (arguments, invalid) = match self.text.trim() {
                    "" if stop == Stop::Done => ("{}", None),
                    text if stop != Stop::Filtered && is_object(text) => (text, None),
                    text => ("{}", Some(text.into())),
                };
                let (id, name) = (call_id(&self.call_id).into(), tool_name(&self.name).into());
                Some(Part::ToolCall(ToolCall { id, name, arguments: arguments.into(), invalid, sealed }))
            }
        }
    }
}

pub(super) fn is_object(text: &str) -> bool {
    serde_json::from_str::<Map<String, Value>>(text).is_ok()
}

fn is_portable(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '-'
}

fn call_id(given: &str) -> String {
    if (1..=LONGEST_CALL_ID).contains(&given.len()) && given.chars().all(is_portable) {
        return given.into();
    }
    "call_".chars().chain(std::iter::repeat_with(fastrand::alphanumeric).take(16)).collect()
}

fn tool_name(given: &str) -> String {
    match given.trim() {
        "" => "unnamed".into(),
        name => name.chars().take(LONGEST_TOOL_NAME).map(|c| if is_portable(c) { c } else { '_' }).collect(),
    }
}

pub(super) fn count(value: &Value) -> Option<u64> {
    value.as_u64().filter(|count| *count <= LARGEST_COUNT)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
