//! All that a call gets to work with.

use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::{Limits, ProcessGroups};
use crate::{
    config::Secrets,
    context::FileKnowledge,
    log::record::Record,
    protocol::Diagnostic,
    text::{Hash, Snapshot, hunk::Hunk},
    workspace::{BufferEditor, Place, Workspace},
};

#[derive(Clone)]
pub struct Workbench {
    pub workspace: Arc<Workspace>,
    pub processes: Arc<ProcessGroups>,
    pub secrets: Arc<Secrets>,
    pub limits: Limits,
    pub cancel: CancellationToken,
    pub services: Arc<dyn Services>,
}

/// What one call may ask of the conversation and of the editor.
pub trait Services: Send + Sync {
    /// The records that no rewind has left behind.
    fn branch(&self) -> Vec<Arc<Record>>;

    fn knowledge(&self, path: &str) -> Option<FileKnowledge>;

    /// The whole file as the model last read or changed it, if that is still at hand.
    fn last_told(&self, path: &str) -> Option<Arc<Snapshot>>;

    /// Comes before a file is touched, so that a change can be reverted whatever happens next.
    fn log_change(&self, path: &str, created: bool, hash: Hash, hunks: Vec<Hunk>) -> Result<()>;

    /// Shows the user a piece of the output while the call runs.
    fn stream(&self, text: &str);

    fn editor(&self) -> &dyn BufferEditor;

    /// What the editor's other language servers report on a file. `None` if the editor does not tell.
    fn diagnostics<'a>(&'a self, place: &'a Place) -> BoxFuture<'a, Option<Vec<Diagnostic>>>;
}
