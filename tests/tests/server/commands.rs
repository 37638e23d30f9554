//! `bash`.

use super::*;

#[test]
fn a_command_has_no_stdin_and_reports_its_status_with_both_streams_in_order() {
    let (project, mut editor) = project_with("a", "");
    let results = results_of(
        &project,
        &mut editor,
        [bash("cat; echo a; echo b >&2; printf '\\033[31mc\\377'; exit 3"), bash("if then"), bash("kill -9 $$")],
    );
    assert_eq!(results[0], "exit 3\na\nb\nc\u{fffd}");
    assert_has(&results[1], "syntax error");
    assert_has(&results[2], "SIGKILL");
}

#[test]
fn output_streams_while_the_command_runs() {
    let (project, mut editor) = project_with("a", "");
    project.model.push(bash("echo early; until [ -e go ]; do sleep 0.02; done; echo late"));
    let turn = editor.start_turn("go");
    assert_eq!(editor.wait_for_event(turn, "toolOutput")["text"], "early\n");
    project.write("go", "");
    let turn = editor.finish(turn);
    assert_eq!((turn.results(), &turn.of("toolOutput")[1]["text"]), (vec!["exit 0\nearly\nlate"], &json!("late\n")));
}

#[test]
#[cfg(unix)]
fn a_timeout_or_a_cancel_ends_the_whole_process_group() {
    let (project, mut editor) = project_with("a", "");
    let stubborn = |file: &str| format!("(trap '' TERM; sleep 600) & echo $! > {file}; echo so far; wait");
    let timed = Reply::call("bash", json!({ "command": stubborn("timed"), "timeout": "3" }));
    assert_eq!(result_of(&project, &mut editor, timed), "timed out after 3 seconds\nso far");
    project.model.push(bash(&stubborn("cancelled")));
    let turn = editor.start_turn("go");
    editor.wait_for_event(turn, "toolOutput");
    editor.request("thresh/cancel", json!({}));
    editor.finish(turn);
    eventually("both children end", || ["timed", "cancelled"].iter().all(|name| !is_running(&project.read(name))));
}

#[test]
fn a_background_child_does_not_hang_the_turn_and_lives_on() {
    let (project, mut editor) = project_with("a", "");
    let server = "(until [ -e go ]; do sleep 0.02; done; echo more output; echo yes > alive) & echo started";
    assert_eq!(result_of(&project, &mut editor, bash(server)), "exit 0\nstarted");
    project.write("go", "");
    assert_eq!(line_in(&project, "alive"), "yes\n");
}

#[test]
fn long_output_keeps_both_ends_and_the_middle_can_be_recalled() {
    let (project, mut editor) = project_with("a", "");
    let shown = result_of(&project, &mut editor, bash("seq -f 'row%g!' 20000"));
    assert!(shown.starts_with("exit 0\nrow1!\n") && shown.lines().count() <= 2_000);
    assert_has(&shown, "row20000!\n[output clipped; recall id=");
    assert_lacks(&shown, "row9000!");
    assert_has(result_of(&project, &mut editor, Reply::call("recall", json!({ "query": "row9000!" }))), "row9000!");

    let flood = result_of(&project, &mut editor, bash("head -c 50000000 /dev/zero | tr '\\0' y; echo END"));
    assert!(flood.len() < 52_000 && flood.contains("yEND"));
    assert!(std::fs::metadata(&editor.log_path).unwrap().len() < 2 << 20);
}
