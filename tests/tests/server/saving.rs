//! Before a command, the buffers that keep the agent's edits off the disk.

use super::*;

fn typed_in() -> (Project, Editor) {
    let mut project = Project::new(200_000);
    project.features.push("choices");
    let mut editor = project.editor();
    for name in ["a.txt", "other.txt"] {
        project.write(name, "one\ntwo\nthree\n");
        editor.open(name);
        editor.type_over(name, "one", "typed");
    }
    result_of(&project, &mut editor, edit("a.txt", "three", "edited"));
    (project, editor)
}

#[test]
fn only_the_buffers_with_an_edit_are_offered_and_saved() {
    let (project, mut editor) = typed_in();
    let (question, result) = answered(&project, &mut editor, bash("cat a.txt"), "once");
    assert_eq!(question["title"], "Save a.txt before the command");
    assert_eq!(result, "exit 0 (the command did not see the unsaved changes in other.txt)\ntyped\ntwo\nedited");
    // The save is not the command's change.
    assert_eq!(editor.request("thresh/turnDiff", json!({}))["turnId"], 1);
    editor.type_over("a.txt", "two", "2");
    assert_has(result_of(&project, &mut editor, bash("cat a.txt")), "\ntwo\n");
}

#[test]
fn a_no_holds_until_the_next_edit() {
    let (project, mut editor) = typed_in();
    assert_has(answered(&project, &mut editor, bash("cat a.txt"), "deny").1, "three");
    assert_has(&results_of(&project, &mut editor, [bash("cat a.txt"), edit("a.txt", "two", "2")])[0], "three");
    assert_has(answered(&project, &mut editor, bash("cat a.txt"), "once").1, "typed\n2\nedited");
}

#[test]
fn always_and_never_are_saved_and_obeyed() {
    for (decision, setting, last_line) in [("always", "allow", "again"), ("never", "deny", "three")] {
        let (project, mut editor) = typed_in();
        answered(&project, &mut editor, bash("true"), decision);
        assert_has(std::fs::read_to_string(project.home.join("config.toml")).unwrap(), &format!("save = {setting:?}"));
        editor = editor.with_new_session();
        editor.type_over("a.txt", "typed", "more");
        let results = results_of(&project, &mut editor, [edit("a.txt", "edited", "again"), bash("tail -1 a.txt")]);
        assert!(results[1].ends_with(last_line), "{results:?}");
    }
}

#[test]
fn a_cancel_at_the_question_saves_nothing_and_runs_nothing() {
    let (project, mut editor) = typed_in();
    project.model.push(bash("touch ran"));
    let turn = editor.start_turn("go");
    editor.question();
    editor.request("thresh/cancel", json!({}));
    assert_eq!(editor.finish(turn).end()["outcome"], "cancelled");
    assert!(!project.path("ran").exists() && editor.unsaved("a.txt").is_some());
}
