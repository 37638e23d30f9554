//! The one thread on which the front end hears of what has happened, in the order in which it happened.
//! A slow disk or a slow reader holds up only this thread, never a session.

use std::{panic::AssertUnwindSafe, sync::mpsc};

use tokio::sync::oneshot;

type Delivery = Box<dyn FnOnce() + Send>;

pub struct Outbox(mpsc::Sender<Delivery>);

impl Outbox {
    pub(super) fn start() -> Self {
        let (sender, deliveries) = mpsc::channel::<Delivery>();
        std::thread::spawn(move || {
            for deliver in deliveries {
                // The panic hook has reported any panic. Catch it, so that later events are still delivered.
                _ = std::panic::catch_unwind(AssertUnwindSafe(deliver));
            }
        });
        Self(sender)
    }

    /// Runs `deliver` after all that was posted before.
    pub fn post(&self, deliver: impl FnOnce() + Send + 'static) {
        _ = self.0.send(Box::new(deliver));
    }

    /// Waits for all that has been posted so far.
    pub async fn delivered(&self) {
        let (reached, arrival) = oneshot::channel();
        self.post(move || _ = reached.send(()));
        _ = arrival.await;
    }
}
