//! Going back is exact, and can itself be undone.

use super::{
    pending::{hunk, marks, numbered},
    *,
};

pub const TWINS: &str = "\
def left(a, x, lo=0):
    if lo < 0:
        raise ValueError('lo must be non-negative')
    while lo < len(a):
        lo += 1
    return None


def right(a, x, lo=0):
    if lo < 0:
        raise ValueError('lo must be non-negative')
    while lo < len(a):
        lo += 1
    return None
";

fn replace_all(path: &str, old: &str, new: &str) -> Reply {
    Reply::call("edit", json!({ "path": path, "edits": [{ "old_text": old, "new_text": new, "replace_all": true }] }))
}

fn request(editor: &mut Editor, method: &str) -> Value {
    editor.request(&format!("thresh/{method}"), json!({}))
}

fn take_back(editor: &mut Editor, path: &str, index: usize) -> Value {
    let chosen = hunk(editor, path, index);
    editor.request("thresh/takeBack", chosen)
}

fn done(paths: &[&str]) -> Value {
    json!({ "reverted": paths, "conflicts": [] })
}

#[test]
fn a_line_that_the_user_has_edited_is_not_reverted_at_its_twin() {
    let (project, mut editor) = project_with("a.py", TWINS);
    let raise = "def left(a, x, lo=0):\n    if lo < 0:\n        raise ValueError('lo must be non-negative')";
    result_of(&project, &mut editor, edit("a.py", raise, "def left(a, x, lo=0):\n    if lo < 0:\n    return None"));
    let mine = project.read("a.py").replacen("return None", "return None  # for now", 1);
    project.write("a.py", &mine);
    assert_eq!(request(&mut editor, "revert")["conflicts"][0]["reason"], "the lines near 3 have been changed since");
    assert_eq!(project.read("a.py"), mine);
}

#[test]
fn marks_follow_typing_a_new_indentation_and_a_move_of_the_file() {
    let (project, mut editor) = project_with("a.py", TWINS);
    project.write("older-twin.py", TWINS.replace("lo < 0", "lo <= -1"));
    std::fs::File::open(project.path("older-twin.py")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    result_of(&project, &mut editor, replace_all("a.py", "lo < 0", "lo <= -1"));
    let changed = format!("import os\n{}", project.read("a.py"));
    let marks_in = |path: &str| [2, 10].map(|line| format!(r#"{path}:{line}+1-["    if lo < 0:"]"#));
    for text in [changed.replace("    ", "\t"), changed] {
        project.write("a.py", text);
        assert_eq!(marks(&mut editor), marks_in("a.py"));
    }
    std::fs::create_dir(project.path("lib")).unwrap();
    std::fs::rename(project.path("a.py"), project.path("lib/b.py")).unwrap();
    assert_eq!(marks(&mut editor), marks_in("lib/b.py"));
    let mut editor = project.resume(&editor.quit());
    assert_eq!(request(&mut editor, "revert"), done(&["lib/b.py"]));
    assert_eq!(project.read("lib/b.py"), format!("import os\n{TWINS}"));

    request(&mut editor, "restore");
    std::fs::remove_file(project.path("lib/b.py")).unwrap();
    assert_eq!(marks(&mut editor), ["lib/b.py it has been deleted since"]);
}

#[test]
fn a_file_that_was_moved_away_and_copied_back_is_reverted_in_its_own_place() {
    let (project, mut editor) = project_with("a", numbered(9));
    result_of(&project, &mut editor, edit("a", "line 4\n", "four\n"));
    std::fs::rename(project.path("a"), project.path("a.bak")).unwrap();
    assert_eq!(marks(&mut editor), [r#"a.bak:4+1-["line 4"]"#]);
    let changed = project.read("a.bak");
    project.write("a", &changed);
    assert_eq!(request(&mut editor, "revert"), done(&["a"]));
    assert_eq!([project.read("a"), project.read("a.bak")], [numbered(9), changed]);
}

#[test]
fn a_change_that_was_stashed_during_a_decision_is_in_review_when_it_comes_back() {
    for (method, new) in [("revert", "four\n"), ("revert", ""), ("keep", "four\n")] {
        let (project, mut editor) = project_with("a", numbered(9));
        result_of(&project, &mut editor, edit("a", "line 4\n", new));
        let (changed, before) = (project.read("a"), marks(&mut editor));
        project.write("a", numbered(9));
        request(&mut editor, method);
        project.write("a", changed);
        assert_eq!(marks(&mut editor), before, "{method}");
        assert_eq!((request(&mut editor, "revert"), project.read("a")), (done(&["a"]), numbered(9)));
    }
}

#[test]
fn a_turn_that_stashes_and_pops_does_not_stand_in_the_way_of_an_earlier_one() {
    let (project, mut editor) = project_with("a", numbered(9));
    project.write("../clean", numbered(9));
    result_of(&project, &mut editor, edit("a", "line 4\n", "four\n"));
    results_of(&project, &mut editor, [bash("cp a ../stash; cp ../clean a"), bash("cp ../stash a")]);
    assert_eq!(editor.request("thresh/revert", json!({ "turnId": 1 })), done(&["a"]));
    assert_eq!(project.read("a"), numbered(9));
}

#[test]
fn a_deleted_line_is_not_put_back_into_a_function_that_is_gone() {
    let (project, mut editor) = project_with("a.py", TWINS);
    result_of(&project, &mut editor, edit("a.py", "        lo += 1\n    return None\n\n", "    return None\n\n"));
    let mine = &TWINS[TWINS.find("def right").unwrap()..];
    project.write("a.py", mine);
    for method in ["revert", "takeBack"] {
        assert_has(request(&mut editor, method)["conflicts"].to_string(), "a.py");
        assert_eq!(project.read("a.py"), mine);
    }
}

#[test]
fn a_stray_byte_that_changed_the_guessed_encoding_goes_without_changing_other_lines() {
    let original = format!("caf\u{e9}\n{}", numbered(9));
    let (project, mut editor) = project_with("a", &original);
    result_of(&project, &mut editor, bash("printf 'na\\357ve\\n' >> a"));
    project.write("a", [b"mine\n", &*std::fs::read(project.path("a")).unwrap()].concat());
    assert_eq!(request(&mut editor, "revert"), done(&["a"]));
    assert_eq!(project.read("a"), format!("mine\n{original}"));
}

#[test]
fn the_model_is_not_told_that_a_kept_hunk_is_gone() {
    let (project, mut editor) = project_with("a.py", TWINS);
    result_of(&project, &mut editor, replace_all("a.py", "lo < 0", "lo <= -1"));
    let first = hunk(&mut editor, "a.py", 0);
    editor.request("thresh/keep", first);
    request(&mut editor, "takeBack");
    editor.prompt("next");
    assert_has(project.last_request(), "reverted your changes to a.py (only some; those still in the file stand)");
}

#[test]
fn a_copy_typed_right_above_its_original_keeps_the_change() {
    let (project, mut editor) = project_with("a", numbered(12));
    editor.open("a");
    result_of(&project, &mut editor, edit("a", "line 5\n", "five\n"));
    let block = "line 4\nfive\nline 6\n";
    editor.replace_lines("a", 4..4, block);
    assert_eq!(request(&mut editor, "revert"), done(&["a"]));
    assert_eq!(editor.buffer("a"), numbered(12).replace("line 4\n", &format!("{block}line 4\n")));
}

#[test]
fn what_the_user_added_between_two_turns_survives_taking_back() {
    let (project, mut editor) = project_with("a", numbered(9));
    result_of(&project, &mut editor, edit("a", "line 4\n", "total = 1\n"));
    project.write("a", project.read("a").replace("total = 1", "total = 1  # mine"));
    result_of(&project, &mut editor, edit("a", "total = 1  # mine", "total = 2  # mine"));
    assert_has(request(&mut editor, "takeBack")["conflicts"].to_string(), "you have edited the change at line 5");
    assert_has(project.read("a"), "total = 2  # mine");
    take_back(&mut editor, "a", 0);
    assert_has(project.read("a"), "total = 1  # mine");
    assert_eq!(marks(&mut editor), [r#"a:4+1-["line 4"]"#]);
}

#[test]
fn a_turn_is_reverted_after_a_hunk_that_it_shares_with_an_earlier_one_was_taken_back() {
    let (project, mut editor) = project_with("a", numbered(30));
    result_of(&project, &mut editor, edit("a", "line 2\n", "first\n"));
    results_of(&project, &mut editor, [edit("a", "first\n", "second\n"), edit("a", "line 25\n", "far\n")]);
    take_back(&mut editor, "a", 0);
    assert_eq!(editor.request("thresh/revert", json!({ "turnId": 2 })), done(&["a"]));
    assert_eq!((project.read("a"), marks(&mut editor)), (numbered(30), Vec::new()));
}

#[test]
fn an_inline_edit_inside_an_unreviewed_class_is_taken_back_by_itself() {
    let (project, mut editor) = project_with("a.py", "import os\n");
    result_of(&project, &mut editor, edit("a.py", "os\n", "os\nclass A:\n    x = 1\n    y = 2\n"));
    let with_class = project.read("a.py");
    project.model.push(edit("a.py", "x = 1", "x = 10"));
    let range = json!({ "start": { "line": 2, "character": 0 }, "end": { "line": 3, "character": 0 } });
    let selection = json!({ "uri": editor.uri("a.py"), "range": range });
    editor.turn("thresh/inlineEdit", json!({ "text": "More.", "selection": selection })).completed();
    assert_eq!(marks(&mut editor), ["a.py:1+1-[]", r#"a.py:2+1-["    x = 1"]"#, "a.py:3+1-[]"]);
    take_back(&mut editor, "a.py", 1);
    assert_eq!((project.read("a.py"), marks(&mut editor)), (with_class, vec!["a.py:1+3-[]".to_owned()]));
}

#[test]
fn unsaved_typing_in_a_hunk_goes_only_when_the_user_agrees_and_a_restore_brings_it_back() {
    let mut project = Project::new(200_000);
    project.features = vec!["choices"];
    project.write("a", numbered(9));
    let mut editor = project.editor();
    editor.open("a");
    result_of(&project, &mut editor, edit("a", "line 4\n", "rejected\n"));
    editor.type_over("a", "rejected", "rejected, tuned");
    let (typed, saved) = (editor.buffer("a").to_owned(), project.read("a"));
    for (decision, outcome) in [("deny", done(&[])), ("once", done(&["a"]))] {
        assert_eq!(editor.buffer("a"), typed);
        let chosen = hunk(&mut editor, "a", 0);
        let id = editor.begin("thresh/takeBack", chosen);
        assert_eq!(editor.decide(decision)["title"], "Take back your own typing too, in a at line 5");
        assert_eq!(editor.response(id), Ok(outcome));
    }
    assert_eq!((editor.buffer("a"), project.read("a")), (&*numbered(9), numbered(9)));
    assert_eq!(request(&mut editor, "restore"), done(&["a"]));
    assert_eq!((editor.buffer("a"), project.read("a")), (&*typed, saved));
}

#[test]
fn the_editors_undo_of_a_take_back_brings_the_mark_back_and_the_model_hears_what_holds() {
    for is_told_in_between in [false, true] {
        let (project, mut editor) = project_with("a", numbered(9));
        editor.open("a");
        result_of(&project, &mut editor, edit("a", "line 4\n", "four\n"));
        take_back(&mut editor, "a", 0);
        request(&mut editor, "keep");
        if is_told_in_between {
            editor.prompt("next");
        }
        editor.type_over("a", "line 4\n", "four\n");
        editor.type_over("a", "line 0\n", "mine\nline 0\n");
        editor.prompt("next");
        let told = ["The user reverted", "The user has put back your changes to a at line 5"];
        assert_eq!(told.map(|words| project.last_request().contains(words)), [is_told_in_between; 2]);
        assert_eq!(marks(&mut editor), [r#"a:5+1-["line 4"]"#]);
        assert_eq!(editor.history().iter().filter(|event| event["kind"] == "restored").count(), 1);

        editor.type_over("a", "four\n", "line 4\n");
        assert_eq!(request(&mut editor, "turnDiff")["files"][0]["reverted"], true);
    }
}

#[test]
fn taking_back_works_during_a_turn_and_the_model_hears_of_it_at_its_next_step() {
    let (project, mut editor) = project_with("a", numbered(9));
    let gate = Gate::new();
    project.model.push(edit("a", "line 4\n", "four\n"));
    project.model.push(read("a").with_text("Looking.").gated(&gate));
    let turn = editor.start_turn("spell it out");
    eventually("the second request is under way", || project.model.requests().len() == 2);
    assert_eq!(take_back(&mut editor, "a", 0), done(&["a"]));
    gate.open();
    editor.finish(turn).completed();
    let requests = project.model.requests();
    assert!(requests[2].whole().starts_with(&requests[1].whole()));
    assert_has(requests[2].text(), "reverted your changes to a at line 5. They were made for the request #");
    assert_has(requests[2].text(), "(\"spell it out\"). Do not make them again");
}

#[test]
fn what_was_taken_back_outlasts_a_checkpoint_and_a_later_rewind() {
    let (project, mut editor) = project_with("a", numbered(20));
    results_of(&project, &mut editor, [edit("a", "line 4\n", "four\n"), edit("a", "line 14\n", "fourteen\n")]);
    let second = editor.prompt("second").id;
    take_back(&mut editor, "a", 1);
    talk(&project, &mut editor, 4, 2_000);
    editor.compact().completed();
    editor.prompt("next");
    assert_has(
        project.last_request(),
        "Do not make them again unless asked.\n- your changes to a at line 15. They were made",
    );
    editor.request("thresh/rewind", json!({ "turnId": second }));
    editor.prompt("again");
    assert_eq!(project.last_request().matches("your changes to a at line 15").count(), 1);
}

#[test]
fn a_restore_goes_back_step_by_step_after_a_restart_and_around_later_typing() {
    let (project, mut editor) = project_with("a", numbered(20));
    assert_has(editor.refusal("thresh/restore", json!({})), "nothing to restore");
    results_of(&project, &mut editor, [edit("a", "line 4\n", "four\n"), write("d/new", "new\n")]);
    result_of(&project, &mut editor, edit("a", "line 14\n", "fourteen\n"));
    let (changed, marked) = (project.read("a"), marks(&mut editor));
    request(&mut editor, "revert");
    editor.request("thresh/rewind", json!({ "turnId": 1, "revertFiles": true }));
    assert!(project.read("a") == numbered(20) && !project.path("d").exists());
    project.write("a", format!("mine\n{}", numbered(20)));

    let mut editor = project.resume(&editor.quit());
    assert_eq!([(); 2].map(|()| request(&mut editor, "restore")), [done(&["a", "d/new"]), done(&["a"])]);
    assert_eq!([project.read("a"), project.read("d/new")], [format!("mine\n{changed}"), "new\n".to_owned()]);
    project.write("a", changed);
    assert_eq!(marks(&mut editor), marked);
    assert_has(editor.refusal("thresh/restore", json!({})), "nothing to restore");
}

#[test]
fn a_restore_that_would_overwrite_later_work_says_where_the_text_is() {
    let (project, mut editor) = project_with("a", "old\n");
    result_of(&project, &mut editor, edit("a", "old", "new"));
    request(&mut editor, "revert");
    project.write("a", "mine\n");
    let outcome = request(&mut editor, "restore");
    let copy = text(&outcome["conflicts"][0]["reason"]).split_once("what it held is in ").unwrap().1;
    assert_eq!([project.read("a"), project.read(copy)], ["mine\n", "new\n"]);
}

#[test]
fn the_command_line_and_slash_commands_revert_rewind_and_restore() {
    let project = Project::new(200_000);
    project.write("a b", "old\n");
    project.model.push(edit("a b", "old", "new"));
    project.succeed(&["run", "make it new"]);
    assert_has(project.run(&["undo"]).2, "To take back the agent's edits, use revert.");
    assert_has(project.succeed(&["revert"]), "`thresh restore` undoes that.");
    assert_has(project.succeed(&["restore"]), "Restored a b (turn 1)");

    let mut client = AcpClient::start(&project, Files::NotOffered, json!({}));
    let listed = client.request("session/list", json!({}));
    client.session_id = text(&listed["sessions"][0]["sessionId"]).to_owned();
    client.request("session/resume", json!({ "cwd": project.root }));
    for (command, wanted) in [("/revert 1 a b", "old\n"), ("/restore", "new\n"), ("/rewind files", "old\n")] {
        assert_eq!((client.prompt(command).as_str(), project.read("a b").as_str()), ("end_turn", wanted));
    }
    assert_has(client.said("agent_message_chunk"), "The conversation is back before: make it new");
    client.prompt("next");
    assert_lacks(project.last_request(), "make it new");
}

#[test]
fn a_client_that_shows_marks_is_sent_them_as_they_change() {
    let mut project = Project::new(200_000);
    project.features = vec!["pendingChanges"];
    ["a", "b"].iter().for_each(|name| project.write(name, numbered(9)));
    let mut editor = project.editor();
    editor.open("a");
    let wait_for = |editor: &mut Editor, path: &str, line: u64| {
        let has_it = |file: &Value| file["path"] == path && file["hunks"][0]["line"] == line;
        let is_it =
            |message: &Value| message["params"]["files"].as_array().is_some_and(|files| files.iter().any(has_it));
        editor.wait("the marks", is_it)["params"].take()
    };
    results_of(&project, &mut editor, ["a", "b"].map(|name| edit(name, "line 4\n", "four\n")));
    wait_for(&mut editor, "b", 4);
    editor.type_over("a", "line 0\n", "mine\nline 0\n");
    assert_eq!(wait_for(&mut editor, "a", 5)["paths"], json!(["a", "b"]));
    project.write("b", format!("one\ntwo\n{}", project.read("b")));
    assert_eq!(wait_for(&mut editor, "b", 6)["files"].as_array().unwrap().len(), 1);
    editor.request("thresh/keep", json!({ "path": "a" }));
    assert_eq!(editor.notifications("thresh/pending").next_back().unwrap()["paths"], json!(["b"]));
}

#[test]
fn a_full_store_keeps_what_review_and_restore_need_in_every_project() {
    let (project, mut editor) = project_with("kept", "kept\n");
    ["pending", "reverted"].iter().for_each(|name| project.write(name, format!("{name}\n")));
    for name in ["kept", "pending", "reverted"] {
        result_of(&project, &mut editor, edit(name, name, &format!("{name} anew")));
    }
    editor.request("thresh/keep", json!({ "path": "kept" }));
    request(&mut editor, "revert");
    let (id, copies) = (editor.quit(), project.home.join("copies"));
    for copy in std::fs::read_dir(&copies).unwrap() {
        std::fs::File::options()
            .write(true)
            .open(copy.unwrap().path())
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
    }
    let filler = std::fs::File::create(copies.join("filler")).unwrap();
    filler.set_len(1_100 << 20).unwrap();
    filler.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();

    let mut other = Project::new(200_000);
    other.home = project.home.clone();
    let mut other_editor = other.editor();
    result_of(&other, &mut other_editor, write("a", "other\n"));
    eventually("room is made", || !copies.join("filler").exists());

    let mut editor = project.resume(&id);
    assert_eq!(request(&mut editor, "restore"), done(&["reverted"]));
    assert_eq!(request(&mut editor, "takeBack"), done(&["pending", "reverted"]));
    let outcome = editor.request("thresh/revert", json!({ "turnId": 1 }));
    assert_eq!(outcome["conflicts"], json!([{ "path": "kept", "reason": "its earlier copy is no longer kept" }]));
}

#[test]
fn a_change_whose_copy_is_gone_stays_in_review_and_says_so() {
    let (project, mut editor) = project_with("a", "old\n");
    result_of(&project, &mut editor, edit("a", "old", "new"));
    let id = editor.quit();
    std::fs::remove_dir_all(project.home.join("copies")).unwrap();
    let mut editor = project.resume(&id);
    assert_eq!(marks(&mut editor), ["a its earlier copy is no longer kept"]);
    assert_has(request(&mut editor, "takeBack")["conflicts"].to_string(), "no longer kept");
}

#[test]
fn keeping_hunks_one_by_one_logs_the_same_for_each() {
    let (project, mut editor) = project_with("a", "old\nbetween\n".repeat(60));
    result_of(&project, &mut editor, replace_all("a", "old", "new"));
    for _ in 0..50 {
        let before = editor.log_path.metadata().unwrap().len();
        let first = hunk(&mut editor, "a", 0);
        editor.request("thresh/keep", first);
        assert!(editor.log_path.metadata().unwrap().len() - before < 200);
    }
    assert_eq!(marks(&mut editor).len(), 10);
}

#[test]
fn an_edit_that_the_user_has_just_made_themselves_is_not_the_agents() {
    let (project, mut editor) = project_with("a", numbered(9));
    editor.open("a");
    editor.holds_edits = true;
    [read("a"), write("a", &numbered(9).replace("line 4", "four"))].into_iter().for_each(|it| project.model.push(it));
    let turn = editor.start_turn("go");
    let held = editor.question();
    editor.type_over("a", "line 4", "four");
    editor.apply(&held);
    assert_eq!(editor.finish(turn).end()["changed"], json!([]));
}
