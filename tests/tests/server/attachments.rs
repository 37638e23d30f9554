//! A folder, the git diff, the problems and a terminal's output, attached.

use super::*;

#[test]
fn the_diff_is_followed_like_any_file_text_and_has_no_secrets() {
    let (project, mut editor) = project_with("a", lines("a", 9));
    assert_has(editor.prompt("Review @:diff").notices(), "in no git repository");
    project.write(".env", "A=1\n");
    project.init_git();
    project.write("a", lines("a", 9) + "a line that is new\n");
    project.write(".env", "A=hunter2\n");
    project.write("fresh", "");
    assert_eq!(editor.prompt("Review @:diff.").of("prompt")[0]["attachments"], json!(["the git diff"]));
    assert_has(project.last_request(), "+a line that is new\nFiles that git does not track yet:\nfresh");
    assert_lacks(project.last_request(), "hunter2");
    project.write("a", lines("a", 9) + "another one instead\n");
    editor.prompt("and now?");
    assert_has(project.last_request(), "[a was changed");
}

#[test]
fn a_folder_is_its_files_names_and_the_problems_are_the_editors() {
    let (project, mut editor) = project_with("src/deep/a.rs", "text\n");
    editor.state["diagnostics"] =
        json!([{ "uri": editor.uri("src/deep/a.rs"), "line": 0, "severity": 1, "message": "no such wombat" }]);
    assert_eq!(editor.prompt("Fix @:problems in @src/").notices(), "");
    assert_has(project.last_request(), "[src/, attached by the user]\nsrc/deep/a.rs");
    assert_has(project.last_request(), "no such wombat");
    let mut offered =
        |query| editor.request("thresh/findFiles", json!({ "query": query, "others": true }))["paths"].take();
    assert_eq!([offered("dee"), offered(":")], [json!(["src/deep/", "src/deep/a.rs"]), json!([":diff", ":problems"])]);
}

#[test]
fn output_is_cut_to_fit_and_pruned_once_it_is_old() {
    let (project, mut editor) = project_with("a", "");
    let output = json!({ "uri": "the terminal", "text": lines("\u{1b}[31mout", 50_000), "output": true });
    editor.turn("thresh/prompt", json!({ "text": "Why?", "attachments": [output] })).completed();
    assert!(project.last_request().len() < 60_000 && project.last_request().contains("all out-49999"));
    results_of(&project, &mut editor, idle_steps(12));
    editor.try_prompt("/prune");
    editor.prompt("next");
    assert_lacks(project.last_request(), "out-49999");
}
