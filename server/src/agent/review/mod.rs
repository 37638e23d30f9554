//! Reviewing the agent's changes, going back on them, and restoring what that has removed.

mod batch;
mod catch_up;
mod decisions;
mod diff;
mod folders;
mod pending;
mod push;
mod restore;
mod revert;
mod write;

pub(super) use catch_up::{recover, tell_model};
pub use decisions::{keep, take_back};
pub use diff::{TurnDiffs, turn_diff};
pub use pending::{next_change, pending_changes};
pub(super) use push::keep_current;
pub use restore::restore;
pub use revert::{revert, rewind};

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use parking_lot::Mutex;

use super::Session;
use crate::{
    context::{FileChange, Timeline, Timelines},
    fs::Stamp,
    history::{CurrentFile, FileHistory, Replays, place_of},
    log::record::Change,
    protocol::PendingFile,
    workspace::Workspace,
};

/// What a session remembers only to save work, and what it has told the client.
#[derive(Default)]
pub struct ReviewState {
    replays: Replays,
    /// By name, what each file had to review when it was last looked at.
    pending: Mutex<HashMap<String, (Look, Option<Arc<PendingFile>>)>>,
    /// By name, when each file was last checked for an editor's Undo.
    checked: Mutex<HashMap<String, Look>>,
    /// The missing files that have been looked for in vain.
    not_found: Mutex<HashSet<String>>,
    /// Held for a whole revert, take-back, rewind or restore.
    going_back: tokio::sync::Mutex<()>,
    pub(super) pushed: push::Pushed,
}

/// A file and its timeline at one moment, told without reading the file.
struct Look {
    timeline: Arc<Timeline>,
    stamp: Option<Stamp>,
    has_settled: bool,
    buffer: Option<(i32, u64, Option<bool>)>,
}

impl Look {
    fn now(workspace: &Workspace, name: &str, timeline: &Arc<Timeline>) -> Self {
        let stamp = workspace.root().join(name).symlink_metadata().ok().map(|metadata| Stamp::from(&metadata));
        let has_settled = stamp.is_none_or(|stamp| stamp.has_settled());
        Self { timeline: timeline.clone(), stamp, has_settled, buffer: workspace.buffer_state(name) }
    }

    fn still_holds(&self, now: &Self) -> bool {
        self.has_settled
            && Arc::ptr_eq(&self.timeline, &now.timeline)
            && (self.stamp, self.buffer) == (now.stamp, now.buffer)
    }
}

pub(super) fn history_of<'a>(session: &'a Session, file: &'a CurrentFile, timeline: &'a Timeline) -> FileHistory<'a> {
    FileHistory { file, timeline, copies: &session.host.history.copies, replays: &session.review.replays }
}

fn timeline_of(session: &Session, name: &str) -> Arc<Timeline> {
    session.log.conversation().files.get(name).cloned().unwrap_or_default()
}

/// The name that a path or a URI has among the changed files. A link stands for itself if it has been changed, and
/// else for its target.
fn name_among(timelines: &Timelines, workspace: &Workspace, path: &str) -> String {
    let (own, target) = (workspace.place_of_resolved(workspace.root().join(path)).name, workspace.locate(path).name);
    timelines.name_of(&own).or(timelines.name_of(&target)).unwrap_or(&target).to_owned()
}

fn uri_of(workspace: &Workspace, name: &str) -> String {
    workspace.uri(&place_of(workspace, name))
}

/// What the call that this result answers has edited.
pub fn edits_of(session: &Session, result: u64) -> Vec<Change> {
    let conversation = session.log.conversation();
    let changes = conversation.record(result).map(|record| conversation.changes_of(record)).unwrap_or_default();
    changes.iter().filter_map(FileChange::edit).cloned().collect()
}
