//! Reads the many shapes that LSP allows for an answer.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use super::servers::Answers;
use crate::{
    protocol,
    workspace::{Place, Workspace},
};

/// The names of LSP's `SymbolKind` values, which start at 1.
const KINDS: &[&str] = &[
    "file",
    "module",
    "namespace",
    "package",
    "class",
    "method",
    "property",
    "field",
    "constructor",
    "enum",
    "interface",
    "function",
    "variable",
    "constant",
    "string",
    "number",
    "boolean",
    "array",
    "object",
    "key",
    "null",
    "member",
    "struct",
    "event",
    "operator",
    "type",
];

/// A line of a file, from 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot {
    pub place: Place,
    pub line: usize,
}

pub struct Symbol {
    pub name: String,
    pub kind: &'static str,
    /// The names of the enclosing symbols, outermost first.
    pub containers: Vec<String>,
    /// The line of its name, as far as the server tells.
    pub line: usize,
    pub lines: Range<usize>,
    /// Only set in answers to `workspace/symbol`.
    pub uri: Option<String>,
}

fn items(answers: &Answers) -> impl Iterator<Item = &Value> {
    answers.results.iter().flat_map(|(result, _)| result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice))
}

pub fn range(value: &Value) -> Option<protocol::Range> {
    protocol::Range::deserialize(value).ok()
}

/// Sorted, and each once.
pub fn spots(workspace: &Workspace, answers: &Answers) -> Vec<Spot> {
    let spot = |location: &Value| {
        let uri = location["uri"].as_str().or(location["targetUri"].as_str())?;
        let range = ["range", "targetSelectionRange", "targetRange"].iter().find_map(|name| range(&location[name]))?;
        Some(Spot { place: workspace.locate_uri(uri), line: range.start.line as usize })
    };
    sorted(items(answers).filter_map(spot).collect())
}

pub fn sorted(mut spots: Vec<Spot>) -> Vec<Spot> {
    spots.sort_by(|a, b| (&a.place.name, a.line).cmp(&(&b.place.name, b.line)));
    spots.dedup();
    spots
}

/// In the order of their lines, and each once.
pub fn symbols(answers: &Answers) -> Vec<Symbol> {
    let mut found = Vec::new();
    for item in items(answers) {
        add_symbol(item, &[], &mut found);
    }
    found.sort_by(|a, b| (&a.uri, a.line, &a.name).cmp(&(&b.uri, b.line, &b.name)));
    found.dedup_by(|a, b| (&a.uri, a.line, &a.name) == (&b.uri, b.line, &b.name));
    found
}

fn add_symbol(item: &Value, containers: &[String], found: &mut Vec<Symbol>) {
    let Some(name) = item["name"].as_str() else { return };
    let whole = range(&item["range"]).or_else(|| range(&item["location"]["range"]));
    let lines = whole.map_or(0..1, |whole| {
        let (start, end) = (whole.start.line as usize, whole.end.line as usize);
        start..(end + usize::from(whole.end.character > 0)).max(start + 1)
    });
    let named_container = item["containerName"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
    found.push(Symbol {
        name: name.to_owned(),
        kind: item["kind"].as_u64().and_then(|kind| KINDS.get((kind as usize).checked_sub(1)?)).unwrap_or(&"symbol"),
        containers: if containers.is_empty() { Vec::from_iter(named_container) } else { containers.to_vec() },
        line: range(&item["selectionRange"]).map_or(lines.start, |name| name.start.line as usize),
        lines,
        uri: item["location"]["uri"].as_str().map(str::to_owned),
    });
    let inner = [containers, &[name.to_owned()]].concat();
    for child in item["children"].as_array().into_iter().flatten() {
        add_symbol(child, &inner, found);
    }
}

pub fn hover_text(answers: &Answers) -> String {
    let contents = items(answers).map(|hover| &hover["contents"]);
    let parts = contents.flat_map(|contents| contents.as_array().map_or(std::slice::from_ref(contents), Vec::as_slice));
    let mut texts: Vec<&str> =
        parts.filter_map(|part| part.as_str().or(part["value"].as_str())).map(str::trim).collect();
    texts.retain(|text| !text.is_empty());
    texts.dedup();
    texts.join("\n\n")
}
