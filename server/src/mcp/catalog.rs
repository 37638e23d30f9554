//! What a server offers.

use serde::Deserialize;
use serde_json::Value;

#[derive(Default, PartialEq, Eq)]
pub struct Catalog {
    pub instructions: Option<String>,
    pub tools: Vec<ToolInfo>,
    pub prompts: Vec<PromptInfo>,
    pub resources: Vec<String>,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct PromptInfo {
    pub name: String,
    pub description: String,
    pub arguments: Vec<PromptArgument>,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct PromptArgument {
    pub name: String,
    pub required: bool,
}

impl Catalog {
    pub fn tool(&self, name: &str) -> Option<&ToolInfo> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Cut to a bounded length.
    pub fn tool_names(&self) -> String {
        const MOST_BYTES: usize = 4_000;
        let (mut names, mut bytes) = (Vec::new(), 0);
        for tool in &self.tools {
            bytes += tool.name.len() + 2;
            if bytes > MOST_BYTES {
                return format!("{} and {} more", names.join(", "), self.tools.len() - names.len());
            }
            names.push(crate::text::clip::one_line(&tool.name, MOST_BYTES));
        }
        names.join(", ")
    }
}

impl PromptInfo {
    /// Such as `<city> [state]`.
    pub fn usage(&self) -> String {
        let shown = |PromptArgument { name, required }: &PromptArgument| match required {
            true => format!("<{name}>"),
            false => format!("[{name}]"),
        };
        self.arguments.iter().map(shown).collect::<Vec<_>>().join(" ")
    }
}
