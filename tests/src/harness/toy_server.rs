//! A language server for a toy language, behind the test editor's `thresh/relay`.
//!
//! `def name` defines a name, down to the next line that is not indented. A word refers to the definition in its own
//! file, else to any other. What follows `#` is a comment. Columns are in UTF-16.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{number, text};

/// By URI.
pub(super) type Sources = BTreeMap<String, String>;

struct Word<'a> {
    uri: &'a str,
    text: &'a str,
    line: u64,
    columns: [u64; 2],
    defines: bool,
}

impl Word<'_> {
    fn range(&self) -> Value {
        let [start, end] = self.columns.map(|character| json!({ "line": self.line, "character": character }));
        json!({ "start": start, "end": end })
    }

    fn location(&self) -> Value {
        json!({ "uri": self.uri, "range": self.range() })
    }
}

fn words(sources: &Sources) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for (uri, source) in sources {
        for (code, line) in source.lines().map(|line| line.split('#').next().unwrap()).zip(0..) {
            let mut column = 0;
            for piece in code.split_inclusive(|char: char| !char.is_alphanumeric()) {
                let text = piece.trim_end_matches(|char: char| !char.is_alphanumeric());
                let columns = [column, column + text.encode_utf16().count() as u64];
                words.push(Word { uri, text, line, columns, defines: column == 4 && code.starts_with("def ") });
                column += piece.encode_utf16().count() as u64;
            }
        }
    }
    words
}

fn definition<'a>(words: &'a [Word], word: &Word) -> Option<&'a Word<'a>> {
    words.iter().filter(|other| other.defines && other.text == word.text).min_by_key(|other| other.uri != word.uri)
}

pub(super) fn answer(sources: &Sources, request: &Value) -> Value {
    if request["uri"].as_str().is_some_and(|uri| !sources.contains_key(uri)) {
        return json!({ "answers": [] });
    }
    let (words, position) = (words(sources), &request["positions"]["utf-16"]);
    let is_here = |word: &&Word| {
        request["uri"] == word.uri
            && position["line"] == word.line
            && (word.columns[0]..word.columns[1]).contains(&number(&position["character"]))
    };
    let defined = words.iter().find(is_here).and_then(|word| definition(&words, word));
    let uses = words.iter().filter(|word| {
        defined.is_some_and(|defined| definition(&words, word).is_some_and(|its| std::ptr::eq(its, defined)))
    });
    let result = match text(&request["method"]).rsplit('/').next().unwrap() {
        "definition" => json!(defined.map(Word::location)),
        "references" => uses.map(Word::location).collect(),
        "hover" => {
            json!(defined.map(
                |word| json!({ "contents": { "kind": "markdown", "value": format!("a toy named {}", word.text) } })
            ))
        }
        "rename" => {
            let edit = |word: &Word| json!({ "textDocument": { "uri": word.uri }, "edits": [{ "range": word.range(), "newText": request["params"]["newName"] }] });
            json!({ "documentChanges": uses.map(edit).collect::<Vec<_>>() })
        }
        "symbol" => words
            .iter()
            .filter(|word| word.defines)
            .map(|word| json!({ "name": word.text, "kind": 12, "location": word.location() }))
            .collect(),
        "documentSymbol" => words
            .iter()
            .filter(|word| word.defines && request["uri"] == word.uri)
            .map(|word| symbol(sources, word))
            .collect(),
        _ => {
            let broken = words.iter().filter(|word| word.text == "broken" && request["uri"] == word.uri);
            json!({ "items": broken.map(|word| json!({ "range": word.range(), "message": "it is broken" })).collect::<Vec<_>>() })
        }
    };
    json!({ "answers": [{ "server": "toy", "result": result }] })
}

fn symbol(sources: &Sources, word: &Word) -> Value {
    let body = sources[word.uri].lines().skip(word.line as usize + 1).take_while(|line| line.starts_with(' ')).count();
    let range = json!({ "start": { "line": word.line, "character": 0 }, "end": { "line": word.line + body as u64, "character": 99 } });
    json!({ "name": word.text, "kind": 12, "range": range, "selectionRange": word.range() })
}
