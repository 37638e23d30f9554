//! `code`: navigation and renaming by symbol, through the editor's other language servers.
//!
//! Only their answers tell which files a call is about, so all the asking is done while it is prepared. That shows
//! the model nothing and changes nothing.

mod answers;
mod definition;
mod listing;
mod occurrences;
mod outline;
pub mod problems;
mod references;
mod rename;
mod servers;
mod target;

use serde_json::json;

use self::{servers::Servers, target::Target};
use super::{
    Arguments, Effect, Output, Prepared, Tool, Workbench,
    arguments::PATH,
    tool::{object, spec},
};
use crate::{
    chat::{ToolCall, ToolSpec},
    log::record::ToolKind,
    workspace::Place,
};

const SYMBOL: &[&str] = &["symbol", "name", "query", "symbol_name", "old_name"];
const ACTION: &[&str] = &["action", "operation"];

/// What can be known of code beyond its text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Insight {
    Text,
    Servers,
}

pub struct Code(pub Insight);

/// Why a call came to nothing. It is the call's result.
struct Failure(Box<Output>);

impl From<String> for Failure {
    fn from(text: String) -> Self {
        Self(Box::new(Output::error(text)))
    }
}

struct Request {
    action: String,
    place: Option<Place>,
    symbol: Option<String>,
    /// From 0.
    line: Option<usize>,
    new_name: Option<String>,
}

impl Insight {
    fn actions(self) -> &'static [&'static str] {
        match self {
            Self::Text => &["outline"],
            Self::Servers => &["outline", "definition", "references", "symbols", "hover", "diagnostics", "rename"],
        }
    }
}

impl Tool for Code {
    fn spec(&self) -> ToolSpec {
        let mut properties = json!({ "action": { "type": "string", "enum": self.0.actions() }, "path": "string" });
        let description = match self.0 {
            Insight::Text => "List a file's definitions with their lines, so as to read only those needed.",
            Insight::Servers => {
                (properties["symbol"], properties["line"], properties["new_name"]) =
                    (json!("string"), json!("integer"), json!("string"));
                "Ask the editor's language servers; for code, prefer this to grep and read. outline lists a file's \
                 definitions, definition gives one's text, and symbols searches names. symbol is a name such as parse \
                 or Parser.parse; add path and line only if it is ambiguous."
            }
        };
        spec("code", description, object(properties, &["action"]))
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Search
    }

    fn kind_of(&self, call: &ToolCall) -> ToolKind {
        match Arguments::of(call).text(ACTION).as_deref() {
            Some("rename") => ToolKind::Edit,
            Some("definition") => ToolKind::Read,
            _ => self.kind(),
        }
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        let of = arguments.subject(SYMBOL).or_else(|| arguments.path_as_subject());
        let to = arguments.subject(&["new_name"]).map(|name| format!("to {name}"));
        Some([arguments.subject(ACTION), of, to].into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    fn prepare(&self, arguments: &Arguments, bench: Workbench) -> Result<Prepared, String> {
        let request = Request::parse(arguments, &bench, self.0)?;
        let prepared = answer(&request, &Servers::new(&bench, self.0)).unwrap_or_else(|Failure(output)| ready(*output));
        Ok(request.place.into_iter().map(Effect::Read).fold(prepared, Prepared::and))
    }
}

impl Request {
    fn parse(arguments: &Arguments, bench: &Workbench, insight: Insight) -> Result<Self, String> {
        let action = arguments.required(ACTION)?;
        // An editor that relays nothing may still tell its diagnostics.
        if !insight.actions().contains(&action.as_str()) && action != "diagnostics" {
            let instead = if insight == Insight::Servers {
                ""
            } else {
                " No language server can be asked here; use grep and read."
            };
            return Err(format!("`action` must be one of: {}.{instead}", insight.actions().join(", ")));
        }
        let given = |names| arguments.text(names).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let is_about_symbol = !matches!(action.as_str(), "outline" | "diagnostics");
        let line = if is_about_symbol { arguments.count(&["line"])? } else { None };
        Ok(Self {
            place: given(PATH).map(|path| bench.workspace.locate(&path)),
            symbol: is_about_symbol.then(|| given(SYMBOL).ok_or("`symbol` is required.")).transpose()?,
            line: line.and_then(|line| line.checked_sub(1)),
            new_name: (action == "rename")
                .then(|| given(&["new_name"]).ok_or("`new_name` is required."))
                .transpose()?,
            action,
        })
    }
}

fn answer(request: &Request, servers: &Servers) -> Result<Prepared, Failure> {
    let (place, symbol) = (request.place.as_ref(), request.symbol.as_deref().unwrap_or_default());
    let target = || Target::find(servers, symbol, place, request.line);
    Ok(match request.action.as_str() {
        "outline" => ready(outline::of(servers, place.ok_or("`path` is required.".to_owned())?)?),
        "diagnostics" => ready(problems::report(servers, place)?),
        "symbols" => ready(references::symbols(servers, symbol, place)?),
        "references" => ready(references::of(servers, &target()?)?),
        "hover" => ready(definition::hover(servers, &target()?)?),
        "definition" => definition::of(servers, &target()?)?,
        _ => rename::prepare(servers, &target()?, request.new_name.as_deref().unwrap_or_default())?,
    })
}

fn ready(output: Output) -> Prepared {
    Prepared::new(Effect::Look, async { Ok(output) })
}
