//! Ollama, found by discovery.

use std::{
    net::TcpStream,
    process::{Command, Stdio},
};

use serde_json::json;
use thresh_tests::harness::{Project, assert_has, eventually, number};

use crate::{REPLY_TOKENS, Server, TOOLS, WINDOW, free_port, prompt, source};

/// A server with one model that is not yet loaded, and a project that knows only where to look for servers.
fn start() -> (Server, Project) {
    let (project, address) = (Project::new(WINDOW), format!("127.0.0.1:{}", free_port()));
    let ollama = || {
        let mut command = project.command_of(format!("{TOOLS}/ollama/bin/ollama"));
        command.env("HOME", &project.home).env("OLLAMA_HOST", &address).env("OLLAMA_NO_CLOUD", "1");
        command.env("OLLAMA_CONTEXT_LENGTH", WINDOW.to_string()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let server = Server(ollama().arg("serve").spawn().expect("Ollama is not installed: run tests/llama/run"));
    eventually("Ollama listens", || TcpStream::connect(&address).is_ok());
    let modelfile = concat!(env!("CARGO_MANIFEST_DIR"), "/llama/Modelfile");
    assert!(Command::status(ollama().args(["create", "smol", "--file", modelfile])).unwrap().success());

    // Without a temperature of ours, it would be 1.
    let model = json!({ "max_output_tokens": REPLY_TOKENS, "extra_body": { "temperature": 0 } });
    let project = project.with("model", model).with("discovery.local_urls", json!([format!("http://{address}/v1")]));
    (server, project.with("permissions", json!({ "edit": "deny", "bash": "deny" })).with("limits.max_steps", 4))
}

#[test]
fn it_is_found_with_its_window_and_runs_a_turn_with_a_call() {
    let (_server, project) = start();
    project.write("notes.txt", "The door code is 4711.\n");
    let mut editor = project.editor();
    let turn = prompt(&mut editor, "Read the file notes.txt.");
    assert_has(turn.results()[0], "4711");
    assert_has(turn.notices(), "OLLAMA_CONTEXT_LENGTH");
    let context = editor.context();
    assert_eq!((&context["model"], &context["window"]), (&json!("smol:latest"), &json!(WINDOW)));
}

#[test]
fn its_silent_truncation_is_noticed_and_not_believed() {
    let (_server, project) = start();
    let project = project.with("model.name", "smol").with("model.context_window", 100_000);
    let url = project.settings["discovery"]["local_urls"][0].clone();
    let project = project.with("model.base_url", url).with("model.max_output_tokens", 4);
    let mut editor = project.editor();
    let turn = prompt(&mut editor, &format!("{}\nWhich language is that?", source().repeat(20)));
    println!("{}", turn.notices());
    assert_has(turn.notices(), "truncated the prompt");
    assert!(number(&editor.context()["tokens"]) > 2 * WINDOW);
}
