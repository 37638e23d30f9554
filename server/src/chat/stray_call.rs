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

/// With more text after it, a call is being explained and not made.
const LONGEST_AFTERWORD: usize = 120;

/// A long reply is searched only this far for JSON.
const MOST_OBJECTS: usize = 200;

/// The name of the tool that the text ends by calling.
pub fn stray_call<'a>(text: &str, tools: &'a [ToolSpec]) -> Option<&'a str> {
    let is_last = |end: usize| text[end..].trim().len() <= LONGEST_AFTERWORD;
    let is_inline_code = |at: usize| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        line.replace("```", "").matches('`').count() % 2 == 1
    };
    for (start, end) in MARKS {
        let Some(at) = text.rfind(start).filter(|&at| !is_inline_code(at)) else { continue };
        let inner = at + start.len();
        let length = text[inner..].find(end).unwrap_or(text.len() - inner);
        if let Some(name) =
            tool_among_first_words(&text[inner..inner + length], tools).filter(|_| is_last(inner + length))
        {
            return Some(name);
        }
    }
    text.match_indices('{').take(MOST_OBJECTS).filter(|(at, _)| !is_inline_code(*at)).find_map(|(at, _)| {
        let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
        let value = values.next()?.ok()?;
        tool_called_by(&value, tools).filter(|_| is_last(at + values.byte_offset()))
    })
}

fn tool_among_first_words<'a>(text: &str, tools: &'a [ToolSpec]) -> Option<&'a str> {
    let words = text.split(|char: char| !char.is_alphanumeric() && char != '_').filter(|word| !word.is_empty());
    let is_prose = !text.contains(['{', '(', '<']);
    words.take(8).filter(|_| !is_prose).find_map(|word| named(word, tools))
}

fn tool_called_by<'a>(value: &Value, tools: &'a [ToolSpec]) -> Option<&'a str> {
    let name = ["name", "tool", "tool_name", "function", "action"].iter().find_map(|key| value[key].as_str())?;
    let arguments =
        ["arguments", "parameters", "args", "input", "action_input"].iter().find_map(|key| value.get(key))?;
    let is_definition = arguments.get("properties").is_some();
    named(name, tools).filter(|_| !is_definition)
}

fn named<'a>(name: &str, tools: &'a [ToolSpec]) -> Option<&'a str> {
    tools.iter().map(|tool| tool.name.as_str()).find(|known| *known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> bool {
        stray_call(text, &[ToolSpec { name: "read".into(), description: String::new(), parameters: Value::Null }])
            .is_some()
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
