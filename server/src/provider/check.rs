//! Tries whether a model can do an agent's work.

use std::{sync::Arc, time::Instant};

use anyhow::Context;
use serde_json::json;

use super::{Error, Model, Progress};
use crate::chat::{Message, Part, Reply, Request, Stop, ToolSpec, has_stray_call, text_of};

const TOOL: &str = "read";
/// Enough for a model that reasons before it calls.
const OUTPUT_TOKENS: u64 = 2048;

/// Gets each finding, with a word such as `ok` or `warning`.
type Row<'a> = &'a mut (dyn FnMut(&str, &str) + Send);

/// Plays one step of a turn. The later requests matter too: servers refuse history that they wrote themselves.
pub async fn check(model: &Model, row: Row<'_>) -> anyhow::Result<()> {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let mut request = Request {
        system: "You are a coding agent. Use your tools, and be brief.".into(),
        tools: Arc::new([ToolSpec { name: TOOL.into(), description: "Reads a file.".into(), parameters }]),
        messages: vec![Message::User("Read the file notes.txt.".into())],
        max_output_tokens: model.info.max_output_tokens.min(OUTPUT_TOKENS),
        ..Request::default()
    };
    let started = Instant::now();
    let reply = ask(model, &request, row).await?;
    row("ok", &format!("It answers, in {:.1} s.", started.elapsed().as_secs_f64()));
    match reply.usage {
        Some(usage) => row("ok", &format!("It reports usage: {} tokens in, {} out.", usage.input, usage.output)),
        None => row("warning", "It reports no usage, so the meter is an estimate."),
    }

    let calls: Vec<_> = reply.parts.iter().filter_map(Part::as_call).cloned().collect();
    if !calls.iter().any(|call| &*call.name == TOOL && call.invalid.is_none()) {
        anyhow::bail!(match reply.stop {
            Stop::Length =>
                "Its reply was cut off before it called a tool. Lower `model.reasoning_effort`, or raise `model.max_output_tokens`.",
            _ if has_stray_call(&text_of(&reply.parts), &request.tools) =>
                "It wrote its call as text. Its server lacks a tool parser, or the right chat template.",
            _ =>
                "It did not call a tool when asked to. Choose a model that is trained for tools, and turn them on in its server.",
        });
    }
    row("ok", "It calls tools.");

    request.messages.push(Message::Assistant { parts: reply.parts, origin: model.origin() });
    let results = calls.into_iter().map(|call| Message::ToolResult {
        call_id: call.id,
        content: "All is well.".into(),
        is_error: false,
    });
    request.messages.extend(results);
    ask(model, &request, row).await?;
    row("ok", "It accepts a tool's result.");

    request
        .messages
        .extend(["[notes.txt was changed by the user]", "What did it say?"].map(|text| Message::User(text.into())));
    ask(model, &request, row).await.context("It refuses a notice and a prompt after a tool's result")?;
    row("ok", "It accepts a notice and a prompt after that.");
    Ok(())
}

async fn ask(model: &Model, request: &Request, row: Row<'_>) -> Result<Reply, Error> {
    let mut on = |progress: Progress<'_>| {
        if let Progress::Retry { message, .. } = progress {
            row("retrying", message);
        }
    };
    model.complete(request, &mut on).await
}
