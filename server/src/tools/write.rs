//! `write`: a whole file, but never over text that the model does not know.

use serde_json::json;
use similar::DiffTag;

use super::{
    Arguments, Prepared, Tool, Workbench,
    arguments::PATH,
    change::{self, Rewriter},
    placeholders::refuse_placeholders,
    tool::{object, spec},
};
use crate::{
    chat::ToolSpec,
    context::{FileKnowledge, ledger::Piece},
    log::record::{SightKind, ToolKind},
    text::{ByHash, Snapshot, clip, endings, hunk},
    workspace::Place,
};

const LONGEST_DIFF_BYTES: usize = 4_000;

pub struct Write;

impl Tool for Write {
    fn spec(&self) -> ToolSpec {
        spec(
            "write",
            "Create a file, or replace one that you have read.",
            object(json!({ "path": "string", "content": "string" }), &["path", "content"]),
        )
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Edit
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        arguments.path_as_subject()
    }

    fn prepare(&self, arguments: &Arguments, bench: Workbench) -> Result<Prepared, String> {
        let path = arguments.required(PATH)?;
        Ok(change::prepare(bench, path, WholeText(arguments.required(&["content", "contents", "text"])?)))
    }
}

struct WholeText(String);

impl Rewriter for WholeText {
    const SIGHT: SightKind = SightKind::Written;
    const CREATES: bool = true;

    fn new_text(&self, bench: &Workbench, place: &Place, old: Option<&Snapshot>) -> Result<String, String> {
        if let Some(old) = old {
            refuse_blind(bench, &place.name, old)?;
        }
        apply(old, &self.0)
    }
}

/// The file's new text, with the line endings that it has now.
fn apply(current: Option<&Snapshot>, content: &str) -> Result<String, String> {
    let old = current.map_or("", Snapshot::text);
    refuse_placeholders(old, content)?;
    Ok(if old.contains(['\n', '\r']) {
        endings::restore(old, content, endings::ending_near(old, 0))
    } else {
        content.to_owned()
    })
}

fn refuse_blind(bench: &Workbench, path: &str, current: &Snapshot) -> Result<(), String> {
    match bench.services.knowledge(path).filter(|known| known.last_used.is_some()) {
        _ if current.text().trim().is_empty() => Ok(()),
        None => Err(format!("Refused: {path} exists and you have not read it. Read it first, or use edit.")),
        Some(known) if known.is_as_told(current) => Ok(()),
        Some(known) => {
            let diff = changes_since_use(bench, path, &known, current).unwrap_or_default();
            let diff = clip::middle(&bench.secrets.masked(&diff), LONGEST_DIFF_BYTES);
            Err(format!("Refused: {path} has changed since you last saw it. Read it again, or use edit.{diff}"))
        }
    }
}

/// Of a removed line there is only the hash, unless the context shows it.
fn changes_since_use(bench: &Workbench, path: &str, known: &FileKnowledge, now: &Snapshot) -> Option<String> {
    let then = bench.services.version(path, known.hash_when_used.filter(|_| !known.guarded)?)?;
    let mut shown = ByHash::default();
    for Piece { shown: lines, .. } in known.pieces() {
        shown.extend(lines.hashes().iter().enumerate().filter_map(|(index, &hash)| Some((hash, lines.line(index)?))));
    }
    let mut text = String::new();
    for (_, removed, added) in hunk::diff(&then, now.hashes()).into_iter().filter(|(tag, ..)| *tag != DiffTag::Equal) {
        text += &format!("\n@@ line {}", added.start + 1);
        for hash in &then[removed] {
            text += &format!("\n-{}", shown.get(hash).unwrap_or(&"[a line that is not in this conversation]"));
        }
        for line in added {
            text += &format!("\n+{}", now.line(line));
        }
    }
    Some(text)
}
