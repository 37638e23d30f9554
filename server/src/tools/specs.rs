//! The tools as the model is told of them. Every word is sent with every request.

use serde_json::{Value, json};

use crate::chat::ToolSpec;

pub fn specs() -> Vec<ToolSpec> {
    let (string, integer) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let search = json!({ "pattern": string, "path": string, "glob": string });
    let replacement = object(
        json!({ "old_text": string, "new_text": string, "replace_all": { "type": "boolean" } }),
        &["old_text", "new_text"],
    );
    vec![
        spec(
            "read",
            "Read a file as the editor has it. offset (from 1) and limit are in lines.",
            object(json!({ "path": string, "offset": integer, "limit": integer }), &["path"]),
        ),
        spec(
            "edit",
            "Replace text in a file. Each old_text must match exactly and only once, unless replace_all. \
             All edits apply, or none.",
            object(json!({ "path": string, "edits": { "type": "array", "items": replacement } }), &["path", "edits"]),
        ),
        spec(
            "write",
            "Create a file, or replace one that you have read.",
            object(json!({ "path": string, "content": string }), &["path", "content"]),
        ),
        spec(
            "bash",
            "Run a command in the workspace, without stdin. timeout is in seconds, 120 by default.",
            object(json!({ "command": string, "timeout": integer }), &["command"]),
        ),
        spec(
            "grep",
            "Search the text of files for a regex, under path, in files that match glob.",
            object(search.clone(), &["pattern"]),
        ),
        spec("find", "List the files under path whose name matches a glob pattern.", object(search, &["pattern"])),
        spec(
            "recall",
            "Search this whole conversation, with all that was pruned or summarized, by query; or fetch an entry by id.",
            object(json!({ "query": string, "id": integer, "offset": integer }), &[]),
        ),
    ]
}

fn spec(name: &str, description: &str, parameters: Value) -> ToolSpec {
    ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required })
}
