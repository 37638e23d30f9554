//! What the model is told of where it works.

use super::*;

#[test]
fn the_model_gets_the_date_the_branch_and_the_repositorys_instructions() {
    let mut project = Project::new(200_000);
    project.write("AGENTS.md", "Rule of the root.");
    project.write("packages/web/AGENTS.md", "Rule of the package.");
    project.write("packages/api/AGENTS.md", "Rule of a neighbour.");
    project.write("../AGENTS.md", "Rule outside the repository.");
    project.init_git();
    project.root = project.path("packages/web");
    let mut editor = project.editor();
    editor.prompt("hello");
    let system = project.model.last_request().system;
    let day = editor.records()[0]["time"].as_str().unwrap()[..4].to_owned();
    let order = [&format!("Today is {day}-"), "branch is main", "Rule of the root.", "Rule of the package."];
    assert!(order.map(|part| system.find(part).expect(part)).is_sorted());
    ["neighbour", "outside the repository"].iter().for_each(|part| assert_lacks(&system, part));
}

#[test]
fn an_edit_names_its_lines() {
    let (project, mut editor) = project_with("a.txt", lines("a", 30));
    let two = json!([{ "old_text": "a-3 ", "new_text": "one\ntwo " }, { "old_text": "a-20 ", "new_text": "three " }]);
    let results = results_of(
        &project,
        &mut editor,
        [Reply::call("edit", json!({ "path": "a.txt", "edits": two })), edit("a.txt", "a-9 ", "four ")],
    );
    assert_eq!(results, ["Applied at lines 3-4, 21.", "Applied at line 10."]);
}

#[test]
fn the_system_prompt_and_all_tools_stay_under_1600_tokens() {
    let (_project, mut editor) = project_with("a", "");
    editor.prompt("hello");
    let setup = editor.records().into_iter().find(|record| record["type"] == "setup").unwrap();
    assert!(number(&setup["tokens"]) < 1_600, "{}", setup["tokens"]);
}
