//! Reads a call's arguments, forgiving the slips that models commonly make.

use serde_json::Value;

use super::TITLE_CHARS;
use crate::{chat::ToolCall, text::clip};

/// In such a list the first name is the real one; the rest are what other agents call it.
pub(super) const PATH: &[&str] = &["path", "file_path", "filePath", "file", "filename"];

pub struct Arguments(pub Value);

impl Arguments {
    pub fn of(call: &ToolCall) -> Self {
        Self(serde_json::from_str(&call.arguments).unwrap_or_default())
    }

    pub fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| match &self.0[name] {
            Value::String(text) => Some(text.clone()),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Some(scalar.to_string()),
            _ => None,
        })
    }

    pub fn required(&self, names: &[&str]) -> Result<String, String> {
        self.text(names).ok_or_else(|| format!("`{}` is required, as a string.", names[0]))
    }

    pub fn flag(&self, names: &[&str]) -> Option<bool> {
        self.text(names).map(|flag| flag.eq_ignore_ascii_case("true"))
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>, String> {
        let Some(text) = self.text(&[name]).filter(|text| !text.trim().is_empty()) else { return Ok(None) };
        match text.trim().trim_start_matches('#').parse::<f64>() {
            Ok(number) if number >= 0.0 => Ok(Some(number)),
            _ => Err(format!("`{name}` must be a number from 0, not {:?}.", clip::one_line(&text, 40))),
        }
    }

    pub fn count(&self, name: &str) -> Result<Option<usize>, String> {
        Ok(self.number(name)?.map(|number| number as usize))
    }

    /// An argument, shortened for a title.
    pub fn subject(&self, names: &[&str]) -> Option<String> {
        self.text(names).map(|text| clip::one_line(&text, TITLE_CHARS))
    }

    pub fn path_as_subject(&self) -> Option<String> {
        self.text(PATH).map(|path| clip::one_line(&path, 4 * TITLE_CHARS))
    }
}
