//! Puts changed sources back into a notebook, and leaves every other byte as it is.

use serde_json::{json, value::RawValue};

use super::{Notebook, bytes_of, strings_of, text_of};

/// A separator that no edit can quote, so that none spans two cells.
const BETWEEN_CELLS: &str = "\u{1e}\n\u{1e}";

/// `change` gets the sources of all cells as one text. `None` if this is no notebook.
pub fn with_sources(json: &str, change: impl FnOnce(&str) -> Result<String, String>) -> Option<Result<String, String>> {
    let cells = Notebook::parse(json)?.cells;
    let sources: Vec<String> = cells.iter().map(|cell| text_of(cell.source)).collect();
    let changed = match change(&sources.join(BETWEEN_CELLS)) {
        Ok(changed) => changed,
        Err(problem) => {
            let problem = problem.replace('\u{1e}', "");
            return Some(Err(format!(
                "{problem}\n[Only sources count, each by itself. Lines are numbered through all cells.]"
            )));
        }
    };
    let changed: Vec<&str> = changed.split(BETWEEN_CELLS).collect();
    if changed.len() != cells.len() {
        return Some(Err("Nothing was changed: an edit must stay within the source of one cell.".to_owned()));
    }
    let mut edited = json.to_owned();
    for ((cell, old), new) in cells.iter().zip(&sources).zip(changed).rev() {
        if old != new {
            edited.replace_range(bytes_of(cell.source, json), &stored_like(cell.source, new));
        }
    }
    Some(Ok(edited))
}

/// Encodes a new source like the old: as a string or a list, with the same indentation and escapes.
fn stored_like(old: &RawValue, new: &str) -> String {
    let Some(inside) = old.get().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return json!(new).to_string();
    };
    let old_lines: Vec<(String, &str)> = strings_of(old).into_iter().map(|line| (text_of(line), line.get())).collect();
    let stored = |line: &str| match old_lines.iter().find(|(text, _)| text == line) {
        Some((_, as_it_was)) => (*as_it_was).to_owned(),
        None => json!(line).to_string(),
    };
    let lines: Vec<String> = new.split_inclusive('\n').map(stored).collect();
    if lines.is_empty() {
        return "[]".to_owned();
    }
    let (before, after) = (&inside[..inside.len() - inside.trim_start().len()], &inside[inside.trim_end().len()..]);
    format!("[{before}{}{after}]", lines.join(&format!(",{before}")))
}
