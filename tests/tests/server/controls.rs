//! Preview, undo, pin, drop and recall.

use super::*;

fn recall(arguments: Value) -> Reply {
    Reply::call("recall", arguments)
}

#[test]
fn a_preview_changes_nothing_until_it_is_applied_and_keeps_the_work_in_between() {
    let (project, mut editor) = project_with("a", "");
    talk(&project, &mut editor, 6, 1_000);
    let before = editor.context()["tokens"].take();
    let [discarded, preview] = [0, 1].map(|_| editor.request("thresh/previewCompaction", json!({})));
    assert_eq!(
        (&preview["before"], &editor.context()["tokens"], &preview["dropped"][0]["label"]),
        (&before, &before, &json!("question-0"))
    );
    assert!(number(&preview["after"]) < number(&before));
    editor.request("thresh/discardCompaction", json!({ "previewId": discarded["previewId"] }));
    assert_has(editor.refusal("thresh/applyCompaction", json!({ "previewId": discarded["previewId"] })), "gone");

    project.model.push(Reply::text("said in between"));
    editor.prompt("asked in between");
    assert_has(project.last_request(), "answer-0 ");
    let with_summary = |summary: &str| json!({ "previewId": preview["previewId"], "summary": summary });
    assert_has(editor.refusal("thresh/applyCompaction", with_summary(" ")), "empty");
    editor.request("thresh/applyCompaction", with_summary("my own notes"));
    editor.prompt("next");
    let request = project.last_request();
    ["my own notes", "asked in between", "said in between"].iter().for_each(|part| assert_has(&request, part));
    ["answer-0 ", "Summary number"].iter().for_each(|part| assert_lacks(&request, part));

    let outdated = editor.request("thresh/previewCompaction", json!({}));
    editor.compact().completed();
    assert_has(
        editor.refusal("thresh/applyCompaction", json!({ "previewId": outdated["previewId"] })),
        "Make a new one",
    );
}

#[test]
fn undo_takes_back_one_rewrite_at_a_time_and_keeps_what_came_since() {
    let (project, mut editor) = project_with("a.txt", lines("a", 300));
    results_of(&project, &mut editor, [read("a.txt"), read("a.txt")]);
    talk(&project, &mut editor, 1, 10);
    let original = project.last_request();
    editor.request("thresh/prune", json!({}));
    editor.compact().completed();
    editor.prompt("since");
    editor.request("thresh/undo", json!({}));
    let sizes = editor.request("thresh/undo", json!({}));
    assert_has(editor.refusal("thresh/undo", json!({})), "no prune or compaction");
    editor.prompt("last");
    assert!(project.last_request().starts_with(&original) && project.last_request().contains("since"));
    assert!(project.model.last_request().tokens.abs_diff(number(&sizes["after"])) < 100);
    let mut editor = project.resume(&editor.quit());
    assert_eq!(editor.context()["canUndo"], false);
}

#[test]
fn an_undo_that_would_not_fit_is_refused() {
    let project = Project::new(16_000);
    let mut editor = project.editor();
    assert_eq!(count(&talk(&project, &mut editor, 9, 2_000), "compacted"), 1);
    assert_has(editor.refusal("thresh/undo", json!({})), "too many for the window of 16000");
}

#[test]
fn pins_outlast_prunes_and_compactions_and_a_pinned_file_stays_current() {
    let (project, mut editor) = project_with("pinned.txt", lines("p", 30));
    project.write("stale.txt", lines("s", 100));
    project.write("other.txt", lines("o", 100));
    editor.request("thresh/pin", json!({ "path": "pinned.txt" }));
    [read("stale.txt"), read("other.txt"), Reply::text(words(9_000))]
        .into_iter()
        .for_each(|reply| project.model.push(reply));
    let entry = editor.prompt("go").of("toolResult")[0]["entryId"].clone();
    editor.request("thresh/pin", json!({ "entryId": entry }));
    ["stale.txt", "other.txt"].iter().for_each(|name| project.write(name, ""));
    project.write("pinned.txt", lines("p", 30).replace("p-9 ", "changed "));
    editor.request("thresh/prune", json!({}));
    for _ in 0..2 {
        talk(&project, &mut editor, 1, 9_000);
        let request = project.last_request();
        assert_eq!(
            ["s-7 ", "o-7 ", "p-7 ", "all changed"].map(|line| request.contains(line)),
            [true, false, true, true]
        );
        editor.compact().completed();
    }
    editor.request("thresh/pin", json!({ "entryId": entry, "pinned": false }));
    editor.request("thresh/pin", json!({ "path": "pinned.txt", "pinned": false }));
    talk(&project, &mut editor, 3, 9_000);
    editor.compact().completed();
    editor.prompt("last");
    assert_eq!(["s-7 ", "p-7 "].map(|line| project.last_request().contains(line)), [false; 2]);
    assert_has(editor.refusal("thresh/pin", json!({ "path": "gone.txt" })), "does not exist");
    assert_has(editor.refusal("thresh/pin", json!({ "entryId": 99_999 })), "no entry 99999");
}

#[test]
fn a_pinned_file_that_is_rewritten_is_shown_again() {
    let (project, mut editor) = project_with("a.txt", lines("old", 100));
    editor.request("thresh/pin", json!({ "path": "a.txt" }));
    project.write("a.txt", lines("new", 110));
    talk(&project, &mut editor, 2, 3_000);
    editor.compact().completed();
    editor.prompt("next");
    assert_has(project.last_request(), &lines("new", 110));
    assert_lacks(project.last_request(), "old-7 ");
}

#[test]
fn pins_cannot_fill_the_window() {
    let project = Project::new(8_000);
    ["a", "b"].iter().for_each(|name| project.write(name, lines(name, 130)));
    let mut editor = project.editor();
    editor.request("thresh/pin", json!({ "path": "a" }));
    assert_has(editor.refusal("thresh/pin", json!({ "path": "b" })), "Unpin something first");
}

#[test]
fn any_entry_or_file_can_be_dropped() {
    let (project, mut editor) = project_with("a.txt", lines("a", 50));
    project.model.push(read("a.txt").with_text("my remark"));
    project
        .model
        .push(edit("a.txt", "a-3 ", "edited text ").and_call("bash", json!({ "command": "echo $((6 * 7))!" })));
    project.model.push(Reply::text(words(2_000)));
    editor.prompt("a prompt to forget");
    editor.request("thresh/drop", json!({ "path": "a.txt" }));
    for entry in editor.context()["entries"].as_array().unwrap() {
        if ["a prompt to forget", "my remark", "bash echo $((6 * 7))!"].contains(&text(&entry["label"])) {
            editor.request("thresh/drop", json!({ "entryId": entry["entryId"] }));
        }
    }
    for _ in 0..2 {
        editor.prompt("next");
        ["a-7 ", "edited text", "a prompt to forget", "my remark", "42!"]
            .iter()
            .for_each(|part| assert_lacks(project.last_request(), part));
        editor.compact();
    }
    assert_has(editor.refusal("thresh/drop", json!({ "path": "a.txt" })), "no copy of a.txt");
}

#[test]
fn recall_ranks_bounds_pages_and_marks_stale_text() {
    let (project, mut editor) = project_with("a.txt", "the port is 8123\n");
    (0..20).for_each(|step| project.model.push(bash(&format!("echo the port of step {step}"))));
    results_of(
        &project,
        &mut editor,
        [
            read("a.txt"),
            bash("seq -f 'row%g!' 3000"),
            Reply::text(format!("We chose the blue port.\n{}", words(3_000))),
        ],
    );
    editor.compact().completed();
    let found = result_of(&project, &mut editor, recall(json!({ "query": "Blue port" })));
    assert!(found.starts_with("[best 8 of ") && found.lines().nth(2) == Some("  We chose the blue port."), "{found}");

    let id_in = |found: &str| found.lines().nth(1).unwrap().split(' ').next().unwrap().to_owned();
    let id = id_in(&result_of(&project, &mut editor, recall(json!({ "query": "8123" }))));
    let fetched = result_of(&project, &mut editor, recall(json!({ "id": id })));
    assert!(fetched.contains("the port is 8123") && !fetched.contains("stale"));
    project.write("a.txt", "the port is 9000\n");
    assert_eq!(editor.context()["files"][0]["state"], "stale");
    assert_has(result_of(&project, &mut editor, recall(json!({ "id": id }))), "stale: the file has changed since");

    let id = id_in(&result_of(&project, &mut editor, recall(json!({ "query": "row2500!" }))));
    let first = result_of(&project, &mut editor, recall(json!({ "id": id })));
    let offset = first.rsplit("offset=").next().unwrap().trim_end_matches(']');
    let whole = first.clone() + &result_of(&project, &mut editor, recall(json!({ "id": id, "offset": offset })));
    assert!((1..=3_000).all(|row| whole.matches(&format!("row{row}!")).count() == 1));
    assert_has(result_of(&project, &mut editor, recall(json!({ "id": 99_999 }))), "no entry #99999");
}
