//! Making room in the context: before each request, and at the user's command.

pub mod ahead;
mod automatic;
mod compaction;
pub mod controls;
mod economy;
mod kept_previews;
pub mod preview;
mod summarizer;
mod undo;

pub(super) use automatic::{Outlook, Room};
pub(super) use compaction::compact_on_command;
pub(super) use kept_previews::KeptPreviews;
pub use undo::undo;
pub(super) use undo::undo_warning;

use anyhow::Result;
use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;

use super::{NO_TURN, Session, session::model::Step};
use crate::{
    context::{Conversation, Rewrite},
    protocol::Resized,
};

/// What a session keeps of all this beside its log.
#[derive(Default)]
pub(super) struct RoomState {
    pub summaries_running: usize,
    pub backoff: Option<Backoff>,
    ahead: Option<ahead::Writing>,
    /// Stops the previews that are being written.
    previewing: Option<CancellationToken>,
}

/// Why the context stays over its threshold for now.
pub(super) struct Backoff {
    /// The size at which an automatic compaction is tried again.
    retry_at: u64,
    pub reason: String,
}

/// Waits for the step that is running, and keeps the next from starting.
async fn between_steps(session: &Session) -> Result<(MutexGuard<'_, ()>, Step)> {
    let gate = session.step_gate.lock().await;
    Ok((gate, Step::begin(session, NO_TURN, false, &session.closed).await?))
}

/// Plans on a snapshot, and logs the rewrite if there is one. The caller holds the gate.
fn rewrite(
    session: &Session,
    turn: u64,
    plan: impl FnOnce(&Conversation) -> Option<Rewrite>,
) -> Result<Option<Resized>> {
    let planned = plan(&session.log.conversation());
    planned.map(|rewrite| commit(session, turn, rewrite)).transpose()
}

fn commit(session: &Session, turn: u64, rewrite: Rewrite) -> Result<Resized> {
    let (before, after) = (rewrite.before, rewrite.after);
    session.log.append_all(turn, |id| rewrite.into_bodies(id))?;
    tracing::info!(before, after, "rewrote the context");
    Ok(Resized { before, after })
}
