//! Whoever the agent works for: an editor, or the command line.

use futures_util::future::BoxFuture;

use crate::{
    protocol::{
        ApplyEditParams, ApplyEditResult, EditorState, Event, MessageList, PendingUpdate, PermissionParams,
        PermissionResult, RelayParams, RelayResult, TextEdit, Usage,
    },
    tools::Insight,
    workspace::BufferEditor,
};

pub trait Frontend: Send + Sync {
    /// Like [`Self::usage`], it is called on the outbox's thread, in the log's order and under no lock.
    fn event(&self, event: Event);

    fn usage(&self, usage: Usage);

    /// Follows the events of the record that changed the list.
    fn messages(&self, _list: MessageList) {}

    /// Whether it marks what is left to review, and so wants to hear of each change to that.
    fn shows_pending(&self) -> bool {
        false
    }

    fn pending(&self, _update: PendingUpdate) {}

    /// Whether even the usage that ends a turn must keep its distance from the one before.
    fn paces_usage(&self) -> bool {
        false
    }

    /// Whether the process stays after a turn, so that work can go on while the user reads.
    fn stays_open(&self) -> bool {
        false
    }

    /// `None` when there is nobody to ask, which means no. The future is dropped when the question has lapsed.
    fn ask(&self, question: PermissionParams) -> BoxFuture<'_, Option<PermissionResult>>;

    /// Whether it can ask what is no permission. An older client would word it as one, or wait for ever.
    fn shows_choices(&self) -> bool {
        false
    }

    /// Whether it offers what mends a failure, such as setting the key.
    fn offers_remedies(&self) -> bool {
        false
    }

    fn editor_state(&self, _uris: Option<Vec<String>>) -> BoxFuture<'_, Option<EditorState>> {
        Box::pin(async { None })
    }

    /// It must not change once there is a host.
    fn insight(&self) -> Insight {
        Insight::Text
    }

    /// The future is dropped when the answer is no longer wanted.
    fn relay(&self, _request: RelayParams) -> BoxFuture<'_, Result<RelayResult, String>> {
        Box::pin(async { Err("there is no editor".to_owned()) })
    }

    fn editor(&self) -> &dyn BufferEditor {
        &Unattended
    }
}

/// No editor and no user.
pub struct Unattended;

impl Frontend for Unattended {
    fn event(&self, _: Event) {}

    fn usage(&self, _: Usage) {}

    fn ask(&self, _: PermissionParams) -> BoxFuture<'_, Option<PermissionResult>> {
        Box::pin(async { None })
    }
}

impl BufferEditor for Unattended {
    fn apply_checked(&self, _: ApplyEditParams) -> Option<BoxFuture<'_, Result<ApplyEditResult, String>>> {
        None
    }

    fn apply_versioned(&self, _: &str, _: i32, _: Vec<TextEdit>) -> Option<BoxFuture<'_, Result<bool, String>>> {
        None
    }
}
