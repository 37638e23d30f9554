//! What only a hosted API can confirm: signed reasoning around a prune, and the prompt cache. The model may word
//! things as it likes.

use serde_json::{Value, json};

use crate::harness::{Editor, Project, Turn, assert_has, assert_lacks, lines, number};

pub const WORD: &str = "juniper";
pub const COMMAND: &str = "cat word.txt";

pub fn check(project: Project) {
    let permissions = json!({ "edit": "deny", "bash": "ask" });
    let project = project.with("permissions", permissions).with("limits.max_steps", 8).with("log.level", "debug");
    let project = project.with("compaction.prune", "when-full").with("compaction.keep_recent_tokens", 50);
    project.write("notes.txt", lines("note", 400));
    project.write("word.txt", WORD);
    // Enough for any provider to cache.
    project.write("AGENTS.md", format!("Be brief. Sample data, to be ignored:\n{}", lines("sample", 400)));
    let mut editor = project.editor();

    let turn = prune_in_mid_turn(&project, &mut editor);
    assert_has(answer(&turn).to_lowercase(), WORD);
    println!("ok: a turn goes on after a prune in its middle");

    let is_sealed = |part: &Value| {
        !part["sealed"].is_null() && (part["type"] == "reasoning" || !part["sealed"]["extra_content"].is_null())
    };
    let records = editor.records();
    let before_prune = records.iter().take_while(|record| record["type"] != "prune");
    assert!(
        before_prune.filter_map(|record| record["parts"].as_array()).flatten().any(is_sealed),
        "the model did not reason"
    );
    println!("ok: it had reasoning to send back");

    ask(&mut editor, "Write some 300 words on how caches work. Use no tool.");
    let cached = number(&editor.context()["totals"]["cached"]);
    assert!(cached > 0, "no request was read from the cache");
    println!("ok: {cached} tokens came from the cache");

    let compacting = number(&editor.request("thresh/compact", json!({ "focus": "the word in word.txt" }))["turnId"]);
    assert_eq!(editor.finish_slowly(compacting).completed().of("compacted").len(), 1);
    println!("ok: a compaction");

    let mut editor = project.resume(&editor.quit());
    assert_has(answer(&ask(&mut editor, "Which word was in word.txt? Use no tool.")).to_lowercase(), WORD);
    println!("ok: a resumed session knows its past");

    // Thresh works around many refusals by itself, which would hide them here.
    assert_lacks(std::fs::read_to_string(project.home.join("thresh.log")).unwrap(), "(HTTP 400)");
    println!("ok: no request was refused; the cost was {} dollars", editor.context()["cost"]);
}

/// The prune is asked for while the model waits for permission, and so falls between two of its steps.
fn prune_in_mid_turn(project: &Project, editor: &mut Editor) -> Turn {
    let id = editor.start_turn(&format!(
        "Think before each step. First work out 37 * 43 - 1500, and read notes.txt from that line to its end. \
         Only after that, run exactly `{COMMAND}`. Then tell me its word."
    ));
    let is_question_or_end =
        |message: &Value| message["method"] == "thresh/permission" || message["params"]["kind"] == "turnEnded";
    editor.wait_slowly(|editor| editor.received.iter().any(is_question_or_end));
    let ended = editor.notifications("thresh/event").find(|event| event["kind"] == "turnEnded");
    assert_eq!(ended, None, "the turn ended before its command");
    let question = editor.question();
    assert_eq!(question["params"]["command"], COMMAND, "no other command may run");

    project.write("notes.txt", "All notes are gone.\n");
    let pruning = editor.begin("thresh/prune", json!({}));
    editor.context();
    editor.answer(&question, json!({ "decision": "once" }));
    editor.response(pruning).unwrap();
    editor.configure(json!({ "permissions": { "bash": "deny" } }));
    let turn = editor.finish_slowly(id).completed();
    assert!(
        editor.records().iter().skip_while(|record| record["type"] != "prune").any(|record| record["type"] == "reply")
    );
    turn
}

fn ask(editor: &mut Editor, text: &str) -> Turn {
    let id = editor.start_turn(text);
    editor.finish_slowly(id).completed()
}

fn answer(turn: &Turn) -> String {
    turn.of("text").iter().filter_map(|piece| piece["text"].as_str()).collect()
}
