//! What the editor's other language servers report reaches the model: with a prompt, and after a change.

use super::*;

fn problem(editor: &Editor, name: &str, line: u64, message: &str) -> Value {
    json!({ "uri": editor.uri(name), "line": line, "severity": 1, "message": message })
}

#[test]
fn a_prompt_carries_the_problems_at_the_cursor_or_in_the_selection() {
    let (project, mut editor) = project_with("a.py", lines("a", 9));
    let mut diagnostics =
        [(1, "near"), (4, "far"), (0, "wide")].map(|(line, message)| problem(&editor, "a.py", line, message));
    diagnostics[2]["endLine"] = json!(2);
    let at = |line: u64| json!({ "line": line, "character": 1 });
    editor.state = json!({ "active": { "uri": editor.uri("a.py"), "cursor": at(1) }, "diagnostics": diagnostics });
    editor.prompt("fix the error on this line");
    assert_has(project.last_request(), "at line 2]\n[Problems there]\na.py:1: wide\na.py:2: near\nfix the error");
    editor.state["active"]["selection"] = json!({ "start": at(3), "end": at(4) });
    editor.prompt("and here");
    assert_has(project.last_request(), "a-5 done;\n[Problems there]\na.py:5: far\nand here");
}

#[test]
fn late_errors_come_once_at_the_next_step_before_the_end_or_with_the_next_prompt() {
    for when in ["step", "end", "prompt"] {
        let (project, mut editor) = project_with("a.py", "one\n");
        project.write("caller.py", "call\n");
        editor.open("a.py");
        let old = problem(&editor, "a.py", 0, "there before");
        let checking = Vec::from_iter((when != "prompt").then(|| editor.uri("a.py")));
        editor.state = json!({ "diagnostics": [old], "checking": checking });
        let late = [old, problem(&editor, "a.py", 0, "came late"), problem(&editor, "caller.py", 0, "broke too")];

        let gate = Gate::new();
        project.model.push(edit("a.py", "one", "two"));
        project.model.push(if when == "step" { bash("true").gated(&gate) } else { Reply::text("Done.") });
        let turn = editor.start_turn("go");
        editor.wait_slowly(|editor| {
            project.model.requests().len() == 2
                && (when != "prompt" || editor.notifications("thresh/event").any(|event| event["kind"] == "turnEnded"))
        });
        if when == "end" {
            editor.wait_for_event(turn, "text");
        }
        editor.misses_states = if when == "end" { 2 } else { 0 };
        editor.state = json!({ "diagnostics": late, "checking": [] });
        gate.open();
        assert_eq!(editor.finish(turn).completed().results()[0], "Applied at line 1.");
        assert_eq!(project.model.requests().len(), if when == "prompt" { 2 } else { 3 });

        editor.prompt("next");
        let request = project.last_request();
        let counts = ["came late", "broke too", "there before"].map(|message| request.matches(message).count());
        assert_eq!(counts, [1, usize::from(when != "prompt"), 0], "{when}");
    }
}

#[test]
fn a_cancel_ends_the_wait_for_a_server_that_is_still_checking() {
    let (project, mut editor) = project_with("a.py", "one\n");
    editor.open("a.py");
    editor.state = json!({ "diagnostics": [], "checking": [editor.uri("a.py")] });
    project.model.push(edit("a.py", "one", "two"));
    let turn = editor.start_turn("go");
    editor.wait_for_event(turn, "text");
    editor.request("thresh/cancel", json!({}));
    assert_eq!(editor.finish(turn).end()["outcome"], "cancelled");
}
