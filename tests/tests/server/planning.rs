//! Approving a plan.

use super::*;

const PLAN: &str = "1. Rename the wombat.\n2. Feed it.";

fn with_plan() -> (Project, Editor) {
    let (project, mut editor) = project_with("a", lines("explored", 300));
    project.model.push(read("a"));
    project.model.push(Reply::text(PLAN));
    editor.prompt("/plan what to do");
    assert_eq!(editor.context()["planReady"], true);
    (project, editor)
}

fn task(status: &str) -> Reply {
    Reply::call("todo", json!({ "items": [{ "text": "Rename", "status": status }] }))
}

#[test]
fn one_step_leaves_plan_mode_with_or_without_the_exploration() {
    for (words, has_exploration) in [("/approve", true), ("/approve clear", false)] {
        let (project, editor) = with_plan();
        let mut editor = project.resume(&editor.quit());
        project.model.push(write("b", "done"));
        editor.prompt(words);
        assert_eq!(project.read("b"), "done");
        assert_eq!(project.last_request().contains("explored-200"), has_exploration);
        assert_eq!(editor.context()["planReady"], false);
        assert_has(editor.try_prompt("/approve").error(), "There is no plan to approve");
    }
}

#[test]
fn an_answer_that_only_amends_the_plan_does_not_take_its_place() {
    let (project, mut editor) = with_plan();
    project.model.push(Reply::text("Step 2 is left out."));
    editor.prompt("Skip step 2.");
    project.model.push(task("in_progress"));
    editor.prompt("/approve");
    talk(&project, &mut editor, 6, 6_000);
    editor.compact().completed();
    editor.prompt("go on");
    assert_has(
        project.last_request(),
        &format!("{PLAN}\n[Your next answer, which counts where the two differ]\nStep 2"),
    );
}

#[test]
fn the_plan_stays_verbatim_until_its_tasks_are_done() {
    let (project, mut editor) = with_plan();
    project.model.push(Reply::error(401, "No key"));
    editor.try_prompt("/approve").error();
    eventually("the plan waits again", || editor.context()["planReady"] == true);
    project.model.push(task("in_progress"));
    editor.prompt("/approve");
    for is_done in [false, true] {
        talk(&project, &mut editor, 6, 6_000);
        editor.compact().completed();
        result_of(&project, &mut editor, task("done"));
        assert_eq!(project.last_request().matches(PLAN).count(), usize::from(!is_done));
    }
}

#[test]
fn an_answer_that_was_stopped_or_rewound_is_no_plan() {
    let (project, mut editor) = with_plan();
    project.model.push(Reply::text("1. Half a").hang());
    let turn = editor.start_turn("another way");
    editor.wait_for_event(turn, "text");
    editor.request("thresh/cancel", json!({}));
    editor.finish(turn);
    assert_eq!(editor.context()["planReady"], false);
    editor.request("thresh/rewind", json!({ "turnId": turn }));
    let approval = editor.prompt("/approve").id;
    editor.request("thresh/rewind", json!({ "turnId": approval }));
    assert_eq!(editor.context()["planReady"], true);
}
