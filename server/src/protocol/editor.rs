//! What the server asks of an editor, and what an editor tells it.

use super::{wire_structs, wire_words};

wire_words! {
    pub enum Decision {
        Once,
        Session,
        Always,
        Deny,
    }
}

wire_structs! {
    /// As in LSP: from 0, in the negotiated position encoding.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub struct Position {
        pub line: u32,
        pub character: u32,
    }

    #[derive(Copy)]
    pub struct Range {
        pub start: Position,
        pub end: Position,
    }

    pub struct TextEdit {
        pub range: Range,
        pub new_text: String,
    }

    pub struct BufferState {
        pub uri: String,
        pub dirty: bool,
    }

    pub struct ApplyEditParams {
        pub uri: String,
        /// What the buffer must hold before anything is done, with line endings set aside.
        pub expected_text: String,
        /// In order, not overlapping, all against `expectedText`.
        pub edits: Vec<TextEdit>,
        /// Read the file from disk again. Such a request has no edits.
        pub reload: bool,
        pub save: bool,
    }

    pub struct ApplyEditResult {
        pub applied: bool,
        /// What the buffer holds now.
        pub text: String,
        #[serde(default)]
        pub saved: bool,
        /// Why it was not applied, or not saved.
        pub reason: Option<String>,
    }

    pub struct PermissionParams {
        pub session_id: String,
        pub turn_id: u64,
        pub call_id: String,
        pub tool: String,
        /// One line to show, such as `Edit src/main.rs`.
        pub title: String,
        /// Why this asks even though the settings allow the tool.
        pub caution: Option<String>,
        pub command: Option<String>,
        pub path: Option<String>,
        pub uri: Option<String>,
        /// The whole file before and after.
        pub old_text: Option<String>,
        pub new_text: Option<String>,
        /// The same change as a unified diff.
        pub diff: Option<String>,
        /// The answers to offer.
        pub options: Vec<Decision>,
        /// The commands that `session` and `always` would allow, such as `cargo test`.
        pub rule: Option<String>,
    }

    pub struct PermissionResult {
        pub decision: Decision,
        /// With `deny`: what to tell the model.
        pub reason: Option<String>,
    }

    pub struct EditorStateParams {
        /// Give diagnostics for these files only; for all files when absent.
        pub uris: Option<Vec<String>>,
    }

    #[derive(Default)]
    pub struct EditorState {
        pub active: Option<ActiveFile>,
        #[serde(default)]
        pub diagnostics: Vec<Diagnostic>,
    }

    pub struct ActiveFile {
        pub uri: String,
        pub cursor: Option<Position>,
        pub selection: Option<Range>,
    }

    pub struct Diagnostic {
        pub uri: String,
        /// From 0.
        pub line: u32,
        /// As in LSP: 1 is an error, 2 a warning.
        pub severity: u8,
        pub message: String,
        pub source: Option<String>,
    }
}
