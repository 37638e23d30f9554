//! A turn's diff, reverting it, and going back to an earlier prompt.

use super::*;

#[test]
fn a_turn_is_shown_and_reverted_after_a_restart_around_the_users_changes() {
    let (project, mut editor) = project_with("a.txt", lines("a", 40));
    [
        edit("a.txt", "a-10 ", "first "),
        edit("a.txt", "first ", "second "),
        edit("a.txt", "absent", "x"),
        write("new.txt", "new\n"),
    ]
    .into_iter()
    .for_each(|reply| project.model.push(reply));
    let turn = editor.prompt("go");
    assert_eq!(turn.end()["changed"], json!(["a.txt", "new.txt"]));
    results_of(&project, &mut editor, [edit("a.txt", "a-30 ", "later ")]);
    let mut editor = project.resume(&editor.quit());
    editor.open("a.txt");
    editor.type_over("a.txt", "a-11 ", "mine\n");

    let files = editor.request("thresh/turnDiff", json!({ "turnId": turn.id }))["files"].take();
    let changed: Vec<&str> =
        text(&files[0]["diff"]).lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changed, ["-let the new map get all a-10 done;", "+let the new map get all second done;"]);
    assert_eq!(
        [&files[1]["created"], &files[1]["oldText"], &files[1]["newText"]],
        [&json!(true), &json!(""), &json!("new\n")]
    );

    assert_eq!(
        editor.request("thresh/revert", json!({ "turnId": turn.id, "path": "new.txt" }))["reverted"],
        json!(["new.txt"])
    );
    assert!(!project.path("new.txt").exists() && editor.buffer("a.txt").contains("second"));
    assert_eq!(
        editor.request("thresh/revert", json!({ "turnId": turn.id })),
        json!({ "reverted": ["a.txt"], "conflicts": [] })
    );
    assert_eq!(editor.buffer("a.txt"), lines("a", 40).replace("a-11 ", "mine\n").replace("a-30 ", "later "));
    assert_lacks(project.read("a.txt"), "mine");
    editor.prompt("next");
    assert_has(project.last_request(), "The user reverted your changes to a.txt");
}

#[test]
fn a_conflict_is_reported_and_not_forced() {
    let (project, mut editor) = project_with("a.txt", lines("a", 40));
    results_of(
        &project,
        &mut editor,
        [
            edit("a.txt", "a-10 ", "agent "),
            edit("a.txt", "a-30 ", "other "),
            write("new.txt", "new\n"),
            write("fine.txt", "x"),
        ],
    );
    let mine = project.read("a.txt").replace("agent", "agent and me");
    project.write("a.txt", &mine);
    project.write("new.txt", "new\nand mine\n");
    let outcome = editor.request("thresh/revert", json!({}));
    assert_eq!(outcome["reverted"], json!(["fine.txt"]));
    assert_eq!(
        outcome["conflicts"][0],
        json!({ "path": "a.txt", "reason": "the lines near 10 have been changed since" })
    );
    assert_eq!(outcome["conflicts"][1]["path"], "new.txt");
    assert_eq!((project.read("a.txt"), project.read("new.txt")), (mine, "new\nand mine\n".into()));
    assert_has(
        text(&editor.request("thresh/turnDiff", json!({}))["files"][0]["diff"]),
        "+let the new map get all agent and me done;",
    );
}

#[test]
fn a_rewind_goes_back_to_a_prompt_with_or_without_the_files_and_the_log_keeps_both_branches() {
    for revert_files in [false, true] {
        let (project, mut editor) = project_with("a.txt", "one\n");
        results_of(&project, &mut editor, [read("a.txt")]);
        project.model.push(edit("a.txt", "one", "two"));
        let turn = editor.prompt("the wrong way");
        results_of(&project, &mut editor, [edit("a.txt", "two", "three"), Reply::text(words(3_000))]);
        editor.compact().completed();
        let outcome = editor.request("thresh/rewind", json!({ "turnId": turn.id, "revertFiles": revert_files }));
        assert_eq!(
            (text(&outcome["text"]), project.read("a.txt").as_str()),
            ("the wrong way", if revert_files { "one\n" } else { "three\n" })
        );

        let mut editor = project.resume(&editor.quit());
        editor.prompt("the right way");
        let request = project.last_request();
        assert!(!request.contains("wrong way") && !request.contains("[Checkpoint."));
        assert_eq!(request.contains("-one\n+three"), !revert_files);
        assert_lacks(json!(editor.history()).to_string(), "wrong way");
        assert_has(json!(editor.records()).to_string(), "wrong way");
        assert_has(editor.refusal("thresh/rewind", json!({ "turnId": turn.id })), "no prompt in turn");
    }
}

#[test]
fn revert_and_rewind_wait_for_no_running_turn() {
    let (project, mut editor) = project_with("a.txt", "one\n");
    project.model.push(edit("a.txt", "one", "two"));
    project.model.push(Reply::text("thinking").hang());
    let turn = editor.start_turn("go");
    editor.wait_for_event(turn, "text");
    assert_has(editor.refusal("thresh/revert", json!({})), "A turn is running");
    assert_has(editor.refusal("thresh/rewind", json!({ "turnId": turn })), "A turn is running");
}

#[test]
fn a_revert_is_remembered_after_going_back_to_a_later_prompt() {
    let (project, mut editor) = project_with("a.txt", "old\n");
    results_of(&project, &mut editor, [edit("a.txt", "old", "new")]);
    let [second, third] = ["second", "third"].map(|prompt| editor.prompt(prompt).id);
    editor.request("thresh/revert", json!({}));
    for turn in [third, second] {
        editor.request("thresh/rewind", json!({ "turnId": turn }));
        assert_eq!(editor.history().iter().filter(|event| event["kind"] == "reverted").count(), 1);
        editor.prompt("next");
        assert_eq!(project.last_request().matches("reverted your changes to a.txt").count(), 1);
    }
}
