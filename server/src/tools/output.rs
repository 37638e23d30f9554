//! What a call gives back.

use std::sync::Arc;

use crate::{
    log::record::{Sight, SightKind, Span},
    text::Snapshot,
    workspace::{Place, Workspace},
};

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub images: Vec<NewImage>,
    pub is_error: bool,
    /// More than `text` has, for `recall`.
    pub full: Option<String>,
    pub seen: Vec<Seen>,
}

pub struct NewImage {
    pub bytes: Vec<u8>,
    pub mime: String,
    /// Width and height, in pixels.
    pub size: [u32; 2],
}

/// What a result shows of a file.
pub struct Seen {
    /// The file as the tool found it, to which the ledger is first brought up to date. `None` if it did not exist.
    pub found: Option<Arc<Snapshot>>,
    /// The file as the tool left it.
    pub left: Arc<Snapshot>,
    pub sight: Sight,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }
}

impl Seen {
    /// For a file that the tool has not changed.
    pub fn lines(workspace: &Workspace, place: &Place, file: Arc<Snapshot>, kind: SightKind, spans: Vec<Span>) -> Self {
        let sight = Sight { guarded: workspace.caution(place).is_some(), ..Sight::of(&place.name, &file, kind, spans) };
        Self { sight, found: Some(file.clone()), left: file }
    }
}
