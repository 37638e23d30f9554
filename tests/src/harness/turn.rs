//! What an editor heard of one turn.

use serde_json::Value;

use super::text;

/// The events of one turn, up to its end.
#[derive(Debug)]
pub struct Turn {
    pub id: u64,
    pub events: Vec<Value>,
}

impl Turn {
    pub fn of(&self, kind: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["kind"] == kind).collect()
    }

    pub fn end(&self) -> &Value {
        self.events.last().unwrap()
    }

    /// The texts of the tool results.
    pub fn results(&self) -> Vec<&str> {
        self.of("toolResult").into_iter().map(|result| text(&result["text"])).collect()
    }

    /// The texts of the turn's own messages that went back to the user.
    pub fn returned(&self) -> Vec<&str> {
        let is_returned = |queued: &&Value| self.end()["returned"].as_array().unwrap().contains(&queued["messageId"]);
        self.of("queued").into_iter().filter(is_returned).map(|queued| text(&queued["text"])).collect()
    }

    pub fn notices(&self) -> String {
        self.of("notice").into_iter().map(|notice| format!("{}\n", text(&notice["message"]))).collect()
    }

    #[track_caller]
    pub fn completed(self) -> Self {
        assert_eq!(self.end()["outcome"], "completed", "{}", self.end());
        self
    }

    /// The error of a turn that must have failed.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert_eq!(self.end()["outcome"], "failed", "{}", self.end());
        text(&self.end()["error"])
    }
}
