//! What the front ends share of JSON-RPC on stdio.

mod requests;

pub use requests::{Answer, Requests, answer_in};

use std::{
    io::{self, StdoutLock},
    sync::mpsc,
    time::Duration,
};

use serde::Serialize;
use serde_json::json;
use tokio::sync::oneshot;

pub const LARGEST_MESSAGE: usize = 256 << 20;

/// How long a client that has stopped reading may hold up the exit.
pub const LAST_WORDS_PATIENCE: Duration = Duration::from_secs(1);

/// The one queue to stdout.
#[derive(Clone)]
pub struct Output(mpsc::Sender<Item>);

enum Item {
    Message(String),
    End(oneshot::Sender<()>),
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
                    Item::End(reached) => _ = reached.send(()),
                }
            }
        });
        Self(sender)
    }

    pub fn send(&self, message: &impl Serialize) {
        if let Ok(text) = serde_json::to_string(message) {
            _ = self.0.send(Item::Message(text));
        }
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Waits for what has been sent so far.
    pub async fn end(&self) {
        let (reached, arrival) = oneshot::channel();
        _ = self.0.send(Item::End(reached));
        _ = tokio::time::timeout(LAST_WORDS_PATIENCE, arrival).await;
    }
}
