//! Tells when a model has written a call into its text, where nothing runs it.

use serde_json::Value;

use super::ToolSpec;

/// How the chat templates of common models start a call, and how they end it.
const MARKS: &[(&str, &str)] = &[
    ("<tool_call>", "</tool_call>"),
    ("<tool_calls>", "</tool_calls>"),
    ("<function_call", "</function_call"),
    ("<function=", "</function>"),
    ("<invoke name=", "</invoke>"),
    ("<tool_use>", "</tool_use>"),
    ("```tool_call", "\n```"),
    ("```tool_code", "\n```"),
    ("[TOOL_CALLS]", "\n\n"),
    ("<|python_tag|>", "\n\n"),
    ("<|tool_call", "\n\n"),
    ("<｜tool▁call", "\n\n"),
    ("<｜DSML｜", "\n\n"),
    ("to=functions.", "\n\n"),
];

const NAME_KEYS: &[&str] = &["name", "tool", "tool_name", "function", "action"];
const ARGUMENT_KEYS: &[&str] = &["arguments", "parameters", "args", "input", "action_input"];

/// With more text after it, a call in a block of code is being explained and not made.
const LONGEST_AFTERWORD: usize = 120;

/// A long reply is searched only this far for JSON.
const MOST_OBJECTS: usize = 200;

/// Whether the text makes a call. In a template's own marks, any name counts; as plain JSON, only a tool's.
pub fn has_stray_call(text: &str, tools: &[ToolSpec]) -> bool {
    MARKS.iter().any(|(start, end)| has_marked_call(text, start, end)) || ends_with_json_call(text, tools)
}

fn has_marked_call(text: &str, start: &str, end: &str) -> bool {
    let Some(at) = text.rfind(start).filter(|&at| !is_inline_code(text, at)) else { return false };
    let rest = &text[at + start.len()..];
    let (call, afterword) = rest.split_once(end).unwrap_or((rest, ""));
    let is_prose =
        call.split(['{', '(', '<']).next().is_some_and(|head| head == call || head.split_whitespace().count() > 3);
    let is_in_block = start.starts_with("```") || text[..at].matches("```").count() % 2 == 1;
    !is_prose && (!is_in_block || afterword.trim().len() <= LONGEST_AFTERWORD)
}

fn is_inline_code(text: &str, at: usize) -> bool {
    let line = text[..at].rsplit('\n').next().unwrap_or_default();
    line.replace("```", "").matches('`').count() % 2 == 1
}

fn ends_with_json_call(text: &str, tools: &[ToolSpec]) -> bool {
    let mut starts = text.match_indices('{').map(|(at, _)| at).take(MOST_OBJECTS);
    starts.any(|at| {
        let head: String = text[at..].chars().filter(|char| !char.is_whitespace()).take(100).collect();
        let is_named = |tool: &ToolSpec| {
            NAME_KEYS.iter().any(|key| head.to_lowercase().contains(&format!("\"{key}\":\"{}\"", tool.name)))
        };
        let has_arguments = ARGUMENT_KEYS.iter().any(|key| head.contains(&format!("\"{key}\":")));
        let is_definition = head.contains("\"properties\"") || head.contains("\"type\":\"object\"");
        tools.iter().any(is_named)
            && has_arguments
            && !is_definition
            && !is_inline_code(text, at)
            && afterword(&text[at..]).len() <= LONGEST_AFTERWORD
    })
}

/// What follows the JSON that the text starts with or, if that is not valid, its block.
fn afterword(text: &str) -> &str {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    match values.next() {
        Some(Ok(_)) => text[values.byte_offset()..].trim(),
        _ => text.split_once("\n```").map_or("", |(_, rest)| rest.trim()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> bool {
        has_stray_call(text, &[ToolSpec { name: "read".into(), description: String::new(), parameters: Value::Null }])
    }

    #[test]
    fn a_call_in_any_template_is_found() {
        for text in [
            "<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\": \"a\"}}\n</tool_call>",
            "Let me look.\n<tool_call>{\"name\": \"read\", \"arguments\": {\"path\": ",
            "I will read it:\n```json\n{\"name\": \"read\", \"arguments\": {\"path\": \"a\"}}\n```\nThen I will fix it.",
            "{\"type\": \"function\", \"function\": {\"name\": \"read\", \"parameters\": {}}}",
            "<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
            "<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
            &format!("<tool_call>{{\"name\": \"open_file\"}}</tool_call>{}", "Then I will go on. ".repeat(9)),
            "```json\n{\"name\": \"Read\", \"arguments\": {\"path\": \"a\nb\"}}\n```",
            "[TOOL_CALLS]read[ARGS]{\"path\": \"a\"}",
            "```tool_code\nread(path=\"a\")\n```",
        ] {
            assert!(found(text), "{text}");
        }
    }

    #[test]
    fn talk_of_calls_is_none() {
        let explained =
            format!("```json\n{{\"name\": \"read\", \"arguments\": {{}}}}\n```\n{}", "That is the form. ".repeat(9));
        for text in [
            "Qwen writes `<tool_call>{\"name\": \"read\", \"arguments\": {}}</tool_call>`.",
            "The parser looks for <tool_call> when it has read a line.",
            "```json\n{\"name\": \"my-package\", \"arguments\": []}\n```",
            "{\"name\": \"read\", \"parameters\": {\"type\": \"object\", \"properties\": {}}}",
            &explained,
        ] {
            assert!(!found(text), "{text}");
        }
    }
}
