//! The agent: sessions, their turns, and everything a user can do to them. It knows no LSP and no terminal.

mod changes;
mod compaction;
mod controls;
mod economy;
mod events;
mod execute;
mod frontend;
mod host;
mod instructions;
mod message;
mod meter;
mod permission;
mod queue;
mod recovery;
pub mod report;
mod review;
mod room;
mod session;
mod step;
mod turn;
mod wire;

pub use events::{events_of, history};
pub use frontend::{Frontend, Unattended};
pub use host::Host;
pub use meter::{Gauge, Reading};
pub use review::turn_diff;
pub use session::Session;

/// The user stopped the work. It travels as an error, and ends the turn as `cancelled`.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Cancelled.")
    }
}

impl std::error::Error for Cancelled {}

async fn unless_cancelled<T>(
    cancel: &tokio_util::sync::CancellationToken,
    work: impl Future<Output = T>,
) -> anyhow::Result<T> {
    tokio::select! {
        biased;
        () = cancel.cancelled() => Err(Cancelled.into()),
        done = work => Ok(done),
    }
}
