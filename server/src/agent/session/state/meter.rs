//! What the meter last sent, and what wakes it.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::{sync::Notify, time::Instant};

use crate::protocol::Usage;

#[derive(Default)]
pub struct MeterState {
    pub changed: Notify,
    pub must_send: AtomicBool,
    pub last_sent: tokio::sync::Mutex<Option<(Instant, Usage)>>,
}

impl MeterState {
    pub fn poke(&self) {
        self.changed.notify_one();
    }

    /// For a client that has opened the session anew.
    pub fn send_again(&self) {
        self.must_send.store(true, Ordering::Relaxed);
        self.poke();
    }
}
