//! A summary that is written before the threshold is reached. Each that is bought must be used.

use super::*;

/// The threshold is 24,000 tokens.
const WINDOW: u64 = 32_000;

/// A session that is near its threshold with what no prune can remove, and whose summary has been asked for.
fn near_the_threshold(summary: Reply) -> (Project, Editor, Vec<Turn>) {
    let project = Project::new(WINDOW);
    project.model.push_summary(summary);
    let mut editor = project.editor();
    let turns = talk(&project, &mut editor, 10, 2_000);
    project.model.wait_for_requests(11);
    assert_eq!((project.summary_requests().len(), count(&turns, "compacted")), (1, 0));
    (project, editor, turns)
}

fn with_summary_written() -> (Project, Editor, Vec<Turn>) {
    let (project, editor, turns) = near_the_threshold(Reply::text("early notes"));
    let log = || std::fs::read_to_string(&editor.log_path).unwrap();
    eventually("the summary is logged", || log().contains("aheadThrough"));
    (project, editor, turns)
}

fn summary_at_threshold(project: &Project, editor: &mut Editor) -> String {
    let turns = (0..20).flat_map(|_| talk(project, editor, 1, 1_000));
    let summary = turns.into_iter().find_map(|turn| Some(text(&turn.of("compacted").first()?["summary"]).to_owned()));
    summary.expect("the context was never compacted")
}

#[test]
fn work_goes_on_while_it_is_written_and_the_threshold_needs_no_other() {
    let gate = Gate::new();
    let (project, mut editor, _) = near_the_threshold(Reply::text("early notes").gated(&gate));
    talk(&project, &mut editor, 1, 10);
    assert_has(project.last_request(), "answer-0 ");
    assert!(editor.notifications("thresh/usage").all(|usage| usage["activity"] != "compacting"));
    gate.open();
    assert_eq!(summary_at_threshold(&project, &mut editor), "early notes");
    assert_eq!(project.summary_requests().len(), 1);
    assert_has(project.last_request(), "answer-9 ");
}

#[test]
fn it_is_used_after_a_restart() {
    let (project, editor, _) = with_summary_written();
    let mut editor = project.resume(&editor.quit());
    assert_eq!(summary_at_threshold(&project, &mut editor), "early notes");
    assert_eq!(project.summary_requests().len(), 1);
}

#[test]
fn a_compaction_on_command_builds_on_it() {
    let (project, mut editor, _) = with_summary_written();
    editor.turn("thresh/compact", json!({ "focus": "the parser" })).completed();
    let second = &project.summary_requests()[1];
    assert_has(second, "early notes");
    assert_lacks(second, "answer-0 ");
}

#[test]
fn it_does_not_outlive_a_drop_or_a_rewind() {
    for method in ["thresh/drop", "thresh/rewind"] {
        let (project, mut editor, turns) = with_summary_written();
        editor.request(method, json!({ "entryId": turns[2].of("prompt")[0]["entryId"], "turnId": turns[2].id }));
        if method == "thresh/rewind" {
            talk(&project, &mut editor, 6, 2_000);
        }
        assert_has(summary_at_threshold(&project, &mut editor), "Summary number");
        assert_lacks(&project.summary_requests()[1], "question-2\n");
    }
}

#[test]
fn a_cancel_ends_the_wait_for_it() {
    let (project, mut editor, _) = near_the_threshold(Reply::text("half").hang());
    let turn = editor.start_turn(&words(4_000));
    editor.wait("the meter to say so", |message| message["params"]["activity"] == "compacting");
    editor.request("thresh/cancel", json!({}));
    assert_eq!(editor.finish(turn).end()["outcome"], "cancelled");
    assert_has(summary_at_threshold(&project, &mut editor), "Summary number");
}

#[test]
fn none_is_bought_where_a_prune_will_do_or_the_setting_is_off() {
    let project = Project::new(WINDOW).with("compaction.prune", "when-full");
    let mut editor = project.editor();
    results_of(&project, &mut editor, noisy_steps(20));
    assert!(project.summary_requests().is_empty());

    let project = Project::new(WINDOW).with("compaction.background", false);
    let mut editor = project.editor();
    talk(&project, &mut editor, 11, 2_000);
    assert!(project.summary_requests().is_empty());
}
