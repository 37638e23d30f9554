//! llama.cpp, through all three APIs.

use std::process::{Command, Stdio};

use serde_json::json;
use thresh_tests::fake::Api;
use thresh_tests::harness::{Editor, Project, assert_has, eventually, number, text};

use crate::{REPLY_TOKENS, Server, TOOLS, WINDOW, free_port, prompt, source};

struct Llama {
    _server: Server,
    url: String,
}

impl Llama {
    fn start() -> Self {
        let port = free_port();
        let process = Command::new(format!("{TOOLS}/env/bin/llama-server"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["--model", "../.tools/llama/smollm2.gguf", "--alias", "smol", "--offline"])
            .args(["--jinja", "--chat-template-file", "llama/template.jinja"])
            .args(["--host", "127.0.0.1", "--port", &port, "--ctx-size", &WINDOW.to_string(), "--parallel", "1"])
            // Greedy sampling makes runs repeatable, and the penalty keeps so small a model from looping.
            .args(["--temp", "0", "--repeat-penalty", "1.1", "--threads", "1"])
            // It would ramble past any limit on a summary. Requests with tools get a grammar of their own.
            .args(["--grammar", r#"root ::= [A-Z] [^\n.]{20,200} ".""#])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("llama.cpp is not installed: run tests/llama/run");
        let llama = Self { _server: Server(process), url: format!("http://127.0.0.1:{port}/v1") };
        let project = llama.project(Api::Chat).with("model.max_output_tokens", 1);
        eventually("llama.cpp has loaded the model", || project.run(&["doctor"]).1.contains("It answers"));
        llama
    }

    /// The model's name and window are left to discovery.
    fn project(&self, api: Api) -> Project {
        let model = json!({"provider": api.provider(), "base_url": self.url, "max_output_tokens": REPLY_TOKENS});
        let project = Project::new(WINDOW).with("model", model).with("limits.max_steps", 4);
        // What this model makes up must not run.
        project.with("permissions", json!({"edit": "deny", "bash": "deny"})).with("compaction.prune", "when-full")
    }
}

/// Sends a prompt, and checks the size that Thresh expected the request to have against the one that llama.cpp reports.
fn check_estimate(editor: &mut Editor, label: &str) {
    let (estimate, known) = (number(&editor.context()["tokens"]), editor.records().len());
    prompt(editor, "Hi");
    let records = editor.records().split_off(known);
    let added = records.iter().find(|record| record["type"] == "prompt").map(|record| number(&record["tokens"]));
    let reported = records.iter().find_map(|record| record["usage"]["input"].as_u64()).unwrap();
    let estimate = estimate + added.unwrap();
    let error = (estimate as f64 / reported as f64 - 1.0) * 100.0;
    println!("{label}: estimated {estimate}, reported {reported}, {error:+.1}%");
    assert!(error.abs() <= 5.0);
}

#[test]
fn a_streamed_turn_with_a_tool_call() {
    let llama = Llama::start();
    for api in Api::ALL {
        let project = llama.project(api);
        project.write("notes.txt", "The door code is 4711.\n");
        let mut editor = project.editor();
        let turn = prompt(&mut editor, "Read the file notes.txt.");
        assert_has(turn.results()[0], "4711");
        assert!(turn.of("text").len() > 1, "{turn:?}");
        assert_eq!(editor.context()["window"], WINDOW);

        let (status, answer, remarks) = project.run(&["run", "Read the file notes.txt."]);
        assert!(status == 0 && !answer.trim().is_empty(), "{remarks}");
        assert_has(remarks, "read notes.txt");
        assert_has(project.succeed(&["doctor"]), "4096 tokens, from the server");
    }
}

#[test]
fn a_real_overflow_teaches_the_window_and_the_turn_goes_on() {
    let llama = Llama::start();
    for api in Api::ALL {
        let project = llama.project(api).with("model.name", "smol").with("model.context_window", 100_000);
        project.write("big.rs", source().repeat(12));
        let mut editor = project.editor();
        let turn = prompt(&mut editor, "What is @big.rs about?");
        assert!(turn.events.iter().any(|event| event["trigger"] == "overflow"), "{turn:?}");
        assert_eq!(editor.context()["window"], WINDOW);
    }
}

#[test]
fn a_real_summary_and_the_estimates_after_rewrites() {
    let llama = Llama::start();
    for api in Api::ALL {
        let summarizer = json!({"provider": api.provider(), "base_url": llama.url});
        let project = llama.project(api).with("profiles.summarizer", summarizer);
        let project = project.with("compaction.profile", "summarizer").with("compaction.keep_recent_tokens", 50);
        let project = project.with("model.max_output_tokens", 16);
        let mut editor = project.editor();
        prompt(&mut editor, "What is the capital of France?");
        project.write("cache.rs", source());
        prompt(&mut editor, "Which language is @cache.rs written in?");
        prompt(&mut editor, "What is the capital of Italy?");
        prompt(&mut editor, "Is @cache.rs long?");
        prompt(&mut editor, "What is the capital of Spain?");

        // The second copy of the file supersedes the first.
        let pruned = editor.request("thresh/prune", json!({}));
        assert!(number(&pruned["before"]) > number(&pruned["after"]) + 200, "{pruned}");
        check_estimate(&mut editor, &format!("{api:?} after a prune"));

        let compacting = number(&editor.request("thresh/compact", json!({}))["turnId"]);
        let turn = editor.finish_slowly(compacting).completed();
        let summary = text(&turn.of("compacted")[0]["summary"]);
        println!("{api:?} summary: {summary:?}");
        assert!(!summary.trim().is_empty());
        check_estimate(&mut editor, &format!("{api:?} after a compaction"));
    }
}
