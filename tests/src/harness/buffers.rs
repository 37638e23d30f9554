//! The test editor's buffers, and what it does when the server asks for an edit.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use super::{number, text};

#[derive(Clone)]
pub(super) struct Buffer {
    pub path: Option<PathBuf>,
    pub text: String,
    pub version: u64,
    pub dirty: bool,
}

impl Buffer {
    pub fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        json!({ "line": before.matches('\n').count(), "character": before[line_start..].encode_utf16().count() })
    }

    fn offset(&self, position: &Value) -> usize {
        let start: usize = self.text.split_inclusive('\n').take(number(&position["line"]) as usize).map(str::len).sum();
        let mut units = 0;
        let within = |char: &char| {
            units += char.len_utf16() as u64;
            units <= number(&position["character"])
        };
        start + self.text[start..].chars().take_while(within).map(char::len_utf8).sum::<usize>()
    }

    /// Applies LSP text edits, and gives the `didChange` that reports them.
    pub fn edit(&mut self, uri: &str, edits: &Value) -> Value {
        let mut changes = Vec::new();
        for edit in edits.as_array().unwrap().iter().rev() {
            let range = self.offset(&edit["range"]["start"])..self.offset(&edit["range"]["end"]);
            self.text.replace_range(range, text(&edit["newText"]));
            changes.push(json!({ "range": edit["range"], "text": edit["newText"] }));
        }
        self.dirty = true;
        self.changed(uri, changes)
    }

    pub fn reload(&mut self, uri: &str) -> Value {
        self.text = fs::read_to_string(self.path.as_ref().unwrap()).unwrap();
        self.changed(uri, vec![json!({ "text": self.text })])
    }

    pub fn save(&mut self, uri: &str) -> Value {
        fs::write(self.path.as_ref().unwrap(), &self.text).unwrap();
        self.dirty = false;
        json!({ "method": "textDocument/didSave", "params": { "textDocument": { "uri": uri } } })
    }

    pub fn state(&self, uri: &str) -> Value {
        json!({ "method": "thresh/bufferState", "params": { "uri": uri, "dirty": self.dirty } })
    }

    fn changed(&mut self, uri: &str, changes: Vec<Value>) -> Value {
        self.version += 1;
        let params = json!({ "textDocument": { "uri": uri, "version": self.version }, "contentChanges": changes });
        json!({ "method": "textDocument/didChange", "params": params })
    }

    /// The notifications that `thresh/applyEdit` causes, and its result.
    pub fn apply_checked(&mut self, params: &Value) -> (Vec<Value>, Value) {
        let (uri, reload) = (text(&params["uri"]), params["reload"] == true);
        if self.text != text(&params["expectedText"]) || (reload && self.dirty) {
            return (Vec::new(), json!({ "applied": false, "text": self.text }));
        }
        let mut sent = vec![if reload { self.reload(uri) } else { self.edit(uri, &params["edits"]) }];
        sent.extend((params["save"] == true).then(|| self.save(uri)));
        sent.push(self.state(uri));
        (sent, json!({ "applied": true, "text": self.text, "saved": params["save"] }))
    }

    /// The result of `thresh/saveVariant`.
    pub fn save_variant(&self, params: &Value) -> Value {
        let is_current = self.text == text(&params["expectedText"]);
        if is_current {
            let mut variant = self.clone();
            variant.edit("", &params["edits"]);
            variant.save("");
        }
        json!({ "applied": is_current, "text": self.text, "saved": is_current })
    }

    /// The notifications that a versioned `workspace/applyEdit` causes, and its result.
    pub fn apply_versioned(&mut self, change: &Value) -> (Vec<Value>, Value) {
        let is_current = change["textDocument"]["version"] == self.version;
        let sent = is_current.then(|| self.edit(text(&change["textDocument"]["uri"]), &change["edits"]));
        (Vec::from_iter(sent), json!({ "applied": is_current }))
    }
}
