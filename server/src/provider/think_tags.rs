//! Parts the reasoning from the answer, where a server leaves both in the text. Only tags at the very start count:
//! further on, the model is quoting them.

use super::draft::Kind;

const TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
];

/// So much blank space before anything else is no longer held back.
const LONGEST_BLANK: usize = 256;

#[derive(Default)]
pub(super) struct ThinkTags {
    place: Place,
    /// What may turn out to be part of a tag.
    held: String,
    has_thought: bool,
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Start,
    Before(&'static str),
    Answer,
}

impl ThinkTags {
    pub fn push(&mut self, piece: &str) -> Vec<(Kind, String)> {
        self.held.push_str(piece);
        let mut ready = Vec::new();
        loop {
            match self.place {
                Place::Start => {
                    if !self.leave_start() {
                        return ready;
                    }
                }
                Place::Before(end) => {
                    let Some(at) = self.held.find(end) else {
                        let waiting = (1..end.len()).rfind(|&length| self.held.ends_with(&end[..length])).unwrap_or(0);
                        ready.push((Kind::Reasoning, self.held.drain(..self.held.len() - waiting).collect()));
                        return ready;
                    };
                    ready.push((Kind::Reasoning, self.held[..at].to_owned()));
                    self.held.drain(..at + end.len());
                    self.place = Place::Start;
                }
                Place::Answer => {
                    ready.push((Kind::Text, std::mem::take(&mut self.held)));
                    return ready;
                }
            }
        }
    }

    /// False while it cannot be told what follows.
    fn leave_start(&mut self) -> bool {
        let text = self.held.trim_start();
        if let Some((start, end)) = TAGS.iter().find(|(start, _)| text.starts_with(start)) {
            (self.held, self.place, self.has_thought) = (text[start.len()..].to_owned(), Place::Before(end), true);
        } else if TAGS.iter().any(|(start, _)| start.starts_with(text)) && self.held.len() < LONGEST_BLANK {
            return false;
        } else {
            self.place = Place::Answer;
            if self.has_thought {
                self.held = text.to_owned();
            }
        }
        true
    }

    pub fn finish(&mut self) -> Option<(Kind, String)> {
        let rest = std::mem::take(&mut self.held);
        match self.place {
            Place::Before(_) => Some((Kind::Reasoning, rest)),
            _ if self.has_thought && rest.trim().is_empty() => None,
            _ => Some((Kind::Text, rest)),
        }
    }
}

/// Some templates open the tag in the prompt, so that the reply has only its end. That shows too late for the stream.
pub(super) fn split_at_lone_end(text: &str) -> Option<(String, String)> {
    let (start, end) = TAGS[0];
    let (thought, answer) = text.split_once(end)?;
    let is_quoted = thought.contains(start) || thought.matches('`').count() % 2 == 1;
    let is_by_itself =
        thought.is_empty() || thought.ends_with('\n') || (!thought.ends_with([' ', '\t']) && answer.starts_with('\n'));
    (is_by_itself && !is_quoted).then(|| (thought.trim().to_owned(), answer.trim_start().to_owned()))
}
