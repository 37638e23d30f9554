//! Jupyter notebooks as cells. The JSON stays the file: it is what the ledger follows, and what an edit changes.

mod edit;
mod show;

pub use edit::with_sources;
pub use show::show;

use std::{collections::BTreeMap, ops::Range};

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(borrow, default)]
    outputs: Vec<CellOutput<'a>>,
}

#[derive(Deserialize)]
struct CellOutput<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    /// By media type.
    #[serde(borrow, default)]
    data: BTreeMap<String, &'a RawValue>,
    ename: Option<String>,
    #[serde(borrow)]
    evalue: Option<&'a RawValue>,
}

impl<'a> Notebook<'a> {
    /// `None` for one that is damaged, as by a merge. It is then text like any other.
    fn parse(json: &'a str) -> Option<Self> {
        let is_text = |string: &&RawValue| serde_json::from_str::<String>(string.get()).is_ok();
        let notebook: Self = serde_json::from_str(json).ok()?;
        notebook.cells.iter().all(|cell| strings_of(cell.source).iter().all(is_text)).then_some(notebook)
    }
}

pub fn is_sound(json: &str) -> bool {
    Notebook::parse(json).is_some()
}

/// A text is stored as one string, or as a list of its lines.
fn strings_of(value: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value])
}

fn text_of(value: &RawValue) -> String {
    let decode = |string: &RawValue| serde_json::from_str::<String>(string.get()).unwrap_or_default();
    strings_of(value).into_iter().map(decode).collect()
}

/// Where a value lies in the text that it was parsed from.
fn bytes_of(value: &RawValue, json: &str) -> Range<usize> {
    let start = value.get().as_ptr().addr() - json.as_ptr().addr();
    start..start + value.get().len()
}
