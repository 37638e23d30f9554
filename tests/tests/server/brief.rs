//! Text that the request already has is not sent again.

use super::*;

const UNCHANGED: &str = "unchanged";

fn last_result(project: &Project) -> String {
    project.model.last_request().messages.into_iter().rfind(|message| message.role == "tool").unwrap().text
}

fn with_one_read() -> (Project, Editor, Value) {
    let (project, mut editor) = project_with("a.txt", lines("a", 100));
    project.model.push(read("a.txt"));
    let entry = editor.prompt("go").of("toolResult")[0]["entryId"].clone();
    (project, editor, entry)
}

#[test]
fn a_second_read_is_brief_and_a_third_is_whole() {
    let (project, mut editor, _) = with_one_read();
    let shown_to_user = result_of(&project, &mut editor, read_lines("a.txt", 11, 50));
    assert_has(last_result(&project), "[a.txt, lines 11-60 of 100]\n[unchanged");
    assert_has(shown_to_user, "a-30 ");
    results_of(&project, &mut editor, [read_lines("a.txt", 11, 50)]);
    assert_has(last_result(&project), "a-30 ");
}

#[test]
fn a_read_is_whole_unless_one_copy_has_all_of_its_lines_as_they_are() {
    type Act<'a> = &'a dyn Fn(&Project, &mut Editor);
    let cases: [Act; 4] = [
        &|project, _| project.write("a.txt", lines("a", 100).replace("a-50 ", "typed ")),
        &|project, _| project.write("a.txt", lines("a", 101)),
        &|project, editor| _ = results_of(project, editor, [edit("a.txt", "a-50 ", "edited ")]),
        &|_, editor| _ = editor.request("thresh/drop", json!({ "path": "a.txt" })),
    ];
    for change in cases {
        let (project, mut editor, _) = with_one_read();
        change(&project, &mut editor);
        results_of(&project, &mut editor, [read("a.txt")]);
        assert_has(last_result(&project), "a-30 ");
    }
}

#[test]
fn a_model_that_has_just_misquoted_a_file_gets_its_text() {
    let (project, mut editor, _) = with_one_read();
    results_of(&project, &mut editor, [edit("a.txt", "not there", "x"), read("a.txt")]);
    assert_has(last_result(&project), "a-30 ");
}

#[test]
fn a_brief_read_becomes_whole_when_the_first_leaves_and_brief_again_after_an_undo() {
    let (project, mut editor, first) = with_one_read();
    results_of(&project, &mut editor, [read("a.txt")]);
    editor.request("thresh/drop", json!({ "entryId": first }));
    let mut editor = project.resume(&editor.quit());
    editor.prompt("next");
    assert_has(last_result(&project), "a-30 ");
    editor.request("thresh/undo", json!({}));
    editor.prompt("next");
    assert_has(last_result(&project), UNCHANGED);
    assert_eq!(project.last_request().matches("a-30 ").count(), 1);
}

#[test]
fn a_test_run_shows_what_differs_from_the_last() {
    let (project, mut editor) = project_with("report", lines("test", 100) + "1 failed\nend\n");
    let run = || bash("cat < repor?");
    results_of(&project, &mut editor, [run()]);
    project.write("report", lines("test", 100).replace("test-50 ", "fixed ") + "all passed\nend\n");
    results_of(&project, &mut editor, [run()]);
    let result = last_result(&project);
    ["exit 0\n[49 lines unchanged", "fixed done;", "all passed\nend"].iter().for_each(|part| assert_has(&result, part));
    assert_lacks(&result, "test-30 ");
    results_of(&project, &mut editor, [run()]);
    assert_has(last_result(&project), "test-30 ");
}
