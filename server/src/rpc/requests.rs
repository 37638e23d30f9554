//! The server's requests to the editor, and the answers that they wait for.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::Output;

/// The error is the editor's message.
pub type Answer = Result<Value, String>;

pub struct Requests {
    output: Output,
    /// The notification that withdraws a request, and its field for the id.
    cancelling: (&'static str, &'static str),
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    next_id: i64,
    waiting: HashMap<i64, oneshot::Sender<Answer>>,
}

/// Ends the wait when it is dropped, also where no answer has come.
struct Waiting<'a> {
    requests: &'a Requests,
    id: i64,
    cancel_with: Option<Value>,
}

impl Requests {
    pub fn new(output: Output, cancelling: (&'static str, &'static str)) -> Self {
        Self { output, cancelling, state: Mutex::default() }
    }

    /// If the future is dropped before the answer, the request is withdrawn with `cancel_with` and its id.
    pub async fn send(&self, method: &str, params: Value, cancel_with: Option<Value>) -> Answer {
        let (sender, answer) = oneshot::channel();
        let id = {
            let mut state = self.state.lock();
            let id = state.next_id;
            state.next_id += 1;
            state.waiting.insert(id, sender);
            id
        };
        let _waiting = Waiting { requests: self, id, cancel_with };
        self.output.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        answer.await.unwrap_or_else(|_| Err("it is gone".to_owned()))
    }

    /// An answer that nobody waits for any more is passed over.
    pub fn answer(&self, id: i64, answer: Answer) {
        if let Some(waiting) = self.state.lock().waiting.remove(&id) {
            _ = waiting.send(answer);
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let is_unanswered = self.requests.state.lock().waiting.remove(&self.id).is_some();
        if is_unanswered && let Some(mut params) = self.cancel_with.take() {
            let (method, field) = self.requests.cancelling;
            params[field] = self.id.into();
            self.requests.output.notify(method, params);
        }
    }
}

/// Some clients leave out a result that is null.
pub fn answer_in(mut message: Value) -> Answer {
    match &message["error"] {
        Value::Null => Ok(message["result"].take()),
        error => Err(error["message"].as_str().unwrap_or("an error").to_owned()),
    }
}
