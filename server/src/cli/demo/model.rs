//! The demo's stand-in for a model, on loopback. It reads the file that the user names and says what it got.

use std::{
    io::{BufReader, Write},
    net::{TcpListener, TcpStream},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    lsp::framing::{self, Frame},
    text::{clip, plural, tokens},
};

/// Gives the base URL.
pub fn serve() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").context("Cannot listen on loopback")?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = answer(&stream)));
    Ok(url)
}

fn answer(mut stream: &TcpStream) -> Result<()> {
    // An HTTP request with a body is framed just as an LSP message is.
    let Some(Frame::Message(body)) = framing::read(&mut BufReader::new(stream))? else {
        return Ok(stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")?);
    };
    let request: Value = serde_json::from_slice(&body)?;
    let messages = request["messages"].as_array().context("no messages")?;
    let delta = reply(messages, request["tools"].is_array());
    let size = |message: &Value| {
        let calls = message.get("tool_calls").map_or(0, |calls| tokens::count(&calls[0]["function"].to_string()));
        tokens::count(message["content"].as_str().unwrap_or_default()) + calls + tokens::PER_MESSAGE
    };
    let prompt_tokens = messages.iter().map(size).sum::<u64>() + tokens::count(&request["tools"].to_string());
    let usage = json!({ "prompt_tokens": prompt_tokens, "completion_tokens": size(&delta) });
    let chunk = json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": "stop" }], "usage": usage });
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n";
    Ok(write!(stream, "{head}data: {chunk}\n\ndata: [DONE]\n\n")?)
}

fn reply(messages: &[Value], has_tools: bool) -> Value {
    let text = |message: &Value| message["content"].as_str().unwrap_or_default().to_owned();
    let last = messages.last().map(text).unwrap_or_default();
    if !has_tools {
        let answers: Vec<&str> = last.lines().filter(|line| line.starts_with("AGENT: ")).collect();
        return json!({ "content": format!("## Done\nAnswered {} about the project's files.", plural(answers.len(), "question")) });
    }
    let since_reply = messages.iter().rev().take_while(|message| message["role"] != "assistant");
    if let Some(result) = since_reply.into_iter().find(|message| message["role"] == "tool").map(text) {
        let first_line = result.lines().skip(1).find(|line| !line.trim().is_empty()).unwrap_or_default();
        return json!({ "content": format!("It starts with: {}", clip::one_line(first_line, 70)) });
    }
    let Some((path, rest)) = last.lines().last().and_then(|line| line.strip_prefix("Read `")?.split_once('`')) else {
        return json!({ "content": "Noted." });
    };
    let limit = rest.strip_prefix(" up to line ").and_then(|rest| rest.split(',').next()?.parse::<u64>().ok());
    let function = json!({ "name": "read", "arguments": json!({ "path": path, "limit": limit }).to_string() });
    json!({ "tool_calls": [{ "index": 0, "id": format!("call_{}", fastrand::u32(..)), "type": "function", "function": function }] })
}
