//! What the next request is does not depend on whether the process has been running all along.

use super::*;

fn has_record(log: &str, wanted: &[&str]) -> bool {
    log.lines().any(|line| wanted.iter().all(|piece| line.contains(piece)))
}

#[test]
fn an_editor_and_one_process_for_each_prompt_send_the_same_requests() {
    let project = Project::new(200_000);
    (0..32).for_each(|number| project.write(&format!("f{number}"), lines(&format!("f{number}"), 150)));
    let script = |number: usize| {
        project.model.push(read(&format!("f{number}")));
        project.model.push(bash(&format!("seq {number}000 {number}400")));
        format!("prompt {number}")
    };
    // A plugin would bring more actions for `code`.
    let mut editor = Editor::start(&project, Client::Plain).with_new_session();
    (0..32).for_each(|number| _ = editor.prompt(&script(number)));
    assert!(has_record(&std::fs::read_to_string(&editor.log_path).unwrap(), &["\"prune\"", "\"cost\""]));
    let through_editor = project.model.requests();
    editor.quit();

    project.model.forget_requests();
    project.succeed(&["run", &script(0)]);
    (1..32).for_each(|number| _ = project.succeed(&["run", "--continue", &script(number)]));
    assert_same_requests(&through_editor, &project.model.requests());
}

#[test]
fn an_undo_on_the_command_line_holds_in_the_next_run() {
    let project = Project::new(200_000);
    project.write("a", lines("a", 900));
    project.model.push(read("a"));
    project.succeed(&["run", "look"]);
    (0..10).for_each(|_| project.model.push(bash("true")));
    project.write("a", "other\n");
    project.succeed(&["prune"]);
    project.succeed(&["undo"]);
    project.model.forget_requests();
    project.succeed(&["run", "--continue", "go on"]);
    project.model.requests()[..8].iter().for_each(|request| assert_has(request.text(), "a-450 "));
}

/// A session whose last prune was made because the context had passed the threshold, and has been undone.
fn undone_above_the_threshold() -> (Project, Editor) {
    let project = Project::new(20_000).with("compaction.trigger", 0.5).with("compaction.prune", "when-full");
    let mut editor = project.editor();
    let is_pruned = |number: usize| {
        project.model.push(bash(&format!("echo marker-$(({number})); seq 1{number}000 1{number}800; echo end")));
        !editor.prompt("go").of("pruned").is_empty()
    };
    assert!((0..20).any(is_pruned));
    assert!(number(&editor.request("thresh/undo", json!({}))["after"]) > 10_000);
    (project, editor)
}

#[test]
fn an_undo_above_the_threshold_holds_across_a_restart_until_the_context_has_grown() {
    let (project, editor) = undone_above_the_threshold();
    let mut editor = project.resume(&editor.quit());
    assert_has(text(&editor.context()["warning"]), "past its threshold");
    for _ in 0..2 {
        assert_eq!(editor.prompt("and now?").of("pruned").len(), 0);
        assert!(project.model.last_request().tokens > 10_000);
    }
    let later = talk(&project, &mut editor, 4, 1_500);
    assert!(count(&later, "pruned") + count(&later, "compacted") > 0);
}

#[test]
fn an_undo_that_a_long_prompt_overturns_says_so() {
    let (_project, mut editor) = undone_above_the_threshold();
    assert_has(editor.prompt(&"12345\n".repeat(5_300)).notices(), "The undo cannot hold");
}
