//! Writes messages to stdout on a thread of its own, so that a client that reads slowly blocks no sender.

use std::{
    io::{self, StdoutLock},
    sync::mpsc,
    time::Duration,
};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// How long a client that has stopped reading may hold up the exit.
pub const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Messages are written in the order in which they were sent.
#[derive(Clone)]
pub struct Output(mpsc::Sender<Item>);

enum Item {
    Message(String),
    Flush(oneshot::Sender<()>),
}

impl Output {
    /// `write` frames one message.
    pub fn start(write: fn(&mut StdoutLock<'static>, &str) -> io::Result<()>) -> Self {
        let (sender, queue) = mpsc::channel();
        std::thread::spawn(move || {
            let mut stdout = io::stdout().lock();
            for item in queue {
                match item {
                    Item::Message(message) => _ = write(&mut stdout, &message),
                    Item::Flush(done) => _ = done.send(()),
                }
            }
        });
        Self(sender)
    }

    pub fn send(&self, message: &Value) {
        _ = self.0.send(Item::Message(message.to_string()));
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    pub fn respond(&self, id: Value, outcome: Result<Value, impl Serialize>) {
        self.send(&match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(error) => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
        });
    }

    /// Waits until all that has been sent so far is written.
    pub async fn flush(&self) {
        let (done, written) = oneshot::channel();
        _ = self.0.send(Item::Flush(done));
        _ = tokio::time::timeout(FLUSH_TIMEOUT, written).await;
    }
}
