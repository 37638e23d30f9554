//! The server's requests to the editor, and the answers that they wait for.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::output::Output;

/// The error is the editor's message.
pub type Answer = Result<Value, String>;

pub struct Requests {
    output: Output,
    /// The method that cancels a request, and the name of its parameter for the request's id.
    cancel_notification: (&'static str, &'static str),
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    next_id: i64,
    waiting: HashMap<i64, oneshot::Sender<Answer>>,
}

/// Forgets a request when its future is dropped, and cancels it if the editor has yet to answer.
struct Waiting<'a> {
    requests: &'a Requests,
    id: i64,
    cancel_with: Option<Value>,
}

impl Requests {
    pub fn new(output: Output, cancel_notification: (&'static str, &'static str)) -> Self {
        Self { output, cancel_notification, state: Mutex::default() }
    }

    /// With `cancel_with`, dropping the future cancels the request. It holds the parameters to send beside the id.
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

    /// Wakes the sender of the request that `response` answers, unless it has stopped waiting.
    pub(super) fn resolve(&self, mut response: Value) {
        let Some(waiting) = response["id"].as_i64().and_then(|id| self.state.lock().waiting.remove(&id)) else {
            return;
        };
        _ = waiting.send(match &response["error"] {
            Value::Null => Ok(response["result"].take()),
            error => Err(error["message"].as_str().unwrap_or("an error").to_owned()),
        });
    }

    pub(super) fn output(&self) -> &Output {
        &self.output
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let is_unanswered = self.requests.state.lock().waiting.remove(&self.id).is_some();
        if is_unanswered && let Some(mut params) = self.cancel_with.take() {
            let (method, field) = self.requests.cancel_notification;
            params[field] = self.id.into();
            self.requests.output.notify(method, params);
        }
    }
}
