//! `write`: a whole file, but never over text that the model does not know.

use super::refuse_placeholders;
use crate::{
    context::FileKnowledge,
    text::{Snapshot, clip, endings, hunk},
};

const LONGEST_DIFF_BYTES: usize = 4_000;

pub struct Args {
    pub path: String,
    pub content: String,
}

/// The file's new text, with the line endings that it has now.
pub fn apply(current: Option<&Snapshot>, content: &str) -> Result<String, String> {
    let old = current.map_or("", Snapshot::text);
    refuse_placeholders(old, content)?;
    Ok(if old.contains(['\n', '\r']) {
        endings::restore(old, content, endings::ending_near(old, 0))
    } else {
        content.to_owned()
    })
}

/// `last_told` is the whole text as it was when the model last read or changed the file, if that is still at hand.
pub fn refuse_blind(
    path: &str,
    current: &Snapshot,
    known: Option<&FileKnowledge>,
    last_told: Option<&Snapshot>,
) -> Result<(), String> {
    match known.filter(|known| known.last_used.is_some()) {
        _ if current.text().trim().is_empty() => Ok(()),
        None => Err(format!("Refused: {path} exists and you have not read it. Read it first, or use edit.")),
        Some(known) if known.hash == Some(current.hash()) && !known.untold => Ok(()),
        Some(_) => {
            let diff = last_told.map(|told| hunk::unified(path, &hunk::between(told, current)));
            let diff = diff.map(|diff| format!("\n{}", clip::middle(&diff, LONGEST_DIFF_BYTES))).unwrap_or_default();
            Err(format!("Refused: {path} has changed since you last saw it. Read it again, or use edit.{diff}"))
        }
    }
}
