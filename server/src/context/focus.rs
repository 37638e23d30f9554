//! What the current prompt is about: its files, and the model's list of tasks.

use std::{collections::BTreeSet, path::Path};

use crate::log::record::{Body, Outcome, Record, Todo, Topic};

#[derive(Debug, Clone, Default)]
pub struct Focus {
    /// The turn of the last prompt.
    turn: u64,
    /// The user's words since the last turn that was completed, as far as they may name files.
    words: BTreeSet<String>,
    /// The files that were attached to those words.
    pub attached: BTreeSet<String>,
    /// The file that the user was in at their last prompt.
    pub active: Option<String>,
    pub todos: Vec<Todo>,
    /// The id of the result that set `todos`.
    pub todo_entry: Option<u64>,
}

impl Focus {
    pub(super) fn apply(&mut self, record: &Record) {
        const MOST_WORDS: usize = 5_000;
        match &record.body {
            Body::Prompt(prompt) => {
                self.turn = record.turn;
                let text = prompt.parts.text();
                let words = text.split(|char: char| !char.is_alphanumeric() && !"._-".contains(char));
                self.words.extend(words.take(MOST_WORDS).map(|word| word.trim_end_matches('.').to_owned()));
            }
            Body::Note(note) if note.about == Topic::Attachment && record.turn != 0 => {
                self.attached.extend(note.files.iter().map(|excerpt| excerpt.path.clone()));
            }
            Body::Note(note) if note.active.is_some() => self.active = note.active.clone(),
            Body::ToolResult(result) => {
                if let Some(todos) = &result.todos {
                    (self.todos, self.todo_entry) = (todos.clone(), Some(record.id));
                }
            }
            // After a cancel or a failure, "go on" still means the same prompt.
            Body::TurnEnd(end) if end.outcome == Outcome::Completed && self.turn == record.turn => {
                self.words.clear();
                self.attached.clear();
            }
            _ => {}
        }
    }

    /// Whether the open prompt names the file, or the user is in it.
    pub fn is_about(&self, path: &str) -> bool {
        let name = Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path);
        self.attached.contains(path) || self.words.contains(name) || self.active.as_deref() == Some(path)
    }
}
