//! Reads a call's arguments, forgiving the slips that models commonly make.

use std::time::Duration;

use serde_json::Value;

use super::{bash, edit, read, recall, specs, walk::Search, write};
use crate::{chat::ToolCall, text::clip};

const PATH: &[&str] = &["path", "file_path", "filePath", "file", "filename"];
const COMMAND: &[&str] = &["command", "cmd"];
const PATTERN: &[&str] = &["pattern", "query", "regex"];
const TITLE_CHARS: usize = 60;

pub enum Invocation {
    Read(read::Args),
    Grep(Search),
    Find(Search),
    Recall(recall::Args),
    Edit(edit::Args),
    Write(write::Args),
    Bash(bash::Args),
}

impl Invocation {
    pub fn parse(call: &ToolCall) -> Result<Self, String> {
        if let Some(invalid) = &call.invalid {
            return Err(format!(
                "Not run: the arguments were cut off or were no JSON object ({} bytes). \
                 Send the call again; if it was long, in smaller parts.",
                invalid.len()
            ));
        }
        let value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let args = Fields(&value);
        let search = || -> Result<Search, String> {
            Ok(Search {
                pattern: args.required(PATTERN)?,
                path: args.text(PATH),
                glob: args.text(&["glob", "include"]),
            })
        };
        Ok(match &*call.name {
            "read" => Self::Read(read::Args {
                path: args.required(PATH)?,
                offset: args.count("offset")?,
                limit: args.count("limit")?,
            }),
            "grep" => Self::Grep(search()?),
            "find" => Self::Find(search()?),
            "recall" => Self::Recall(recall::Args {
                query: args.text(&["query"]),
                id: args.count("id")?.map(|id| id as u64),
                offset: args.count("offset")?.unwrap_or(0),
            }),
            "edit" => Self::Edit(edit::Args { path: args.required(PATH)?, edits: replacements(&value)? }),
            "write" => Self::Write(write::Args {
                path: args.required(PATH)?,
                content: args.required(&["content", "contents", "text"])?,
            }),
            "bash" => {
                let timeout = args.number("timeout")?.filter(|seconds| *seconds > 0.0);
                let timeout =
                    timeout.map(|seconds| Duration::from_secs_f64(seconds.min(bash::LONGEST_TIMEOUT.as_secs_f64())));
                Self::Bash(bash::Args { command: args.required(COMMAND)?, timeout })
            }
            other => {
                let names: Vec<String> = specs().into_iter().map(|spec| spec.name).collect();
                return Err(format!("There is no tool {other:?}. The tools are: {}.", names.join(", ")));
            }
        })
    }

    pub fn changes_nothing(&self) -> bool {
        !matches!(self, Self::Edit(_) | Self::Write(_) | Self::Bash(_))
    }
}

/// A call in one line.
pub fn title(name: &str, arguments: &Value) -> String {
    let args = Fields(arguments);
    let subject = match name {
        "bash" => args.text(COMMAND).map(|command| clip::one_line(&command, TITLE_CHARS)),
        "grep" | "find" => args.text(PATTERN).map(|pattern| clip::one_line(&pattern, TITLE_CHARS)),
        "recall" => args.text(&["query", "id"]).map(|query| clip::one_line(&query, TITLE_CHARS)),
        _ => args.text(PATH).map(|path| clip::one_line(&path, 4 * TITLE_CHARS)),
    };
    let name = clip::one_line(name, TITLE_CHARS);
    subject.map_or(name.clone(), |subject| format!("{name} {subject}"))
}

fn replacements(arguments: &Value) -> Result<Vec<edit::Replacement>, String> {
    let edits = match &arguments["edits"] {
        Value::Null => arguments.clone(),
        Value::String(text) => {
            serde_json::from_str(text).map_err(|_| "`edits` must be a list of {old_text, new_text}.")?
        }
        edits => edits.clone(),
    };
    let replacement = |edit: &Value| {
        let fields = Fields(edit);
        let replace_all =
            fields.text(&["replace_all", "replaceAll"]).or_else(|| Fields(arguments).text(&["replace_all"]));
        Ok(edit::Replacement {
            old: fields.required(&["old_text", "oldText", "old_string", "old_str"])?,
            new: fields.required(&["new_text", "newText", "new_string", "new_str"])?,
            all: replace_all.is_some_and(|flag| flag.eq_ignore_ascii_case("true")),
        })
    };
    match &edits {
        Value::Array(edits) if edits.is_empty() => Err("`edits` is empty.".to_owned()),
        Value::Array(edits) => edits.iter().map(replacement).collect(),
        edit => Ok(vec![replacement(edit)?]),
    }
}

struct Fields<'a>(&'a Value);

impl Fields<'_> {
    /// The first name is the real one; the rest are what other agents call it.
    fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| match &self.0[name] {
            Value::String(text) => Some(text.clone()),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Some(scalar.to_string()),
            _ => None,
        })
    }

    fn required(&self, names: &[&str]) -> Result<String, String> {
        self.text(names).ok_or_else(|| format!("`{}` is required, as a string.", names[0]))
    }

    fn number(&self, name: &str) -> Result<Option<f64>, String> {
        let Some(text) = self.text(&[name]).filter(|text| !text.trim().is_empty()) else { return Ok(None) };
        let number = text.trim().trim_start_matches('#').parse::<f64>().ok().filter(|number| *number >= 0.0);
        number
            .map(Some)
            .ok_or_else(|| format!("`{name}` must be a number from 0, not {:?}.", clip::one_line(&text, 40)))
    }

    fn count(&self, name: &str) -> Result<Option<usize>, String> {
        Ok(self.number(name)?.map(|number| number as usize))
    }
}
