//! Review in place, and inline edits.

use super::*;

/// Each hunk as `path:line+count-removed`, and each file without hunks by its remark.
pub fn marks(editor: &mut Editor) -> Vec<String> {
    let mut marks = Vec::new();
    for file in editor.request("thresh/pendingChanges", json!({}))["files"].as_array().unwrap() {
        let path = text(&file["path"]);
        marks.extend(file["remark"].as_str().map(|remark| format!("{path} {remark}")));
        let mark = |hunk: &Value| format!("{path}:{}+{}-{}", hunk["line"], hunk["count"], hunk["removed"]);
        marks.extend(file["hunks"].as_array().unwrap().iter().map(mark));
    }
    marks
}

pub fn hunk(editor: &mut Editor, path: &str, index: usize) -> Value {
    let file = editor.request("thresh/pendingChanges", json!({ "path": path }))["files"][0].take();
    json!({ "path": path, "hunkId": file["hunks"][index]["id"] })
}

pub fn numbered(count: usize) -> String {
    (0..count).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn marks_cover_all_turns_follow_typing_and_survive_a_restart() {
    let (project, mut editor) = project_with("a", numbered(20));
    editor.open("a");
    result_of(&project, &mut editor, edit("a", "line 3\n", "first try\nmore\n"));
    results_of(
        &project,
        &mut editor,
        [edit("a", "first try", "second try"), edit("a", "line 15\n", ""), write("d/b", "new\n")],
    );
    assert_eq!(marks(&mut editor), [r#"a:3+2-["line 3"]"#, r#"a:16+0-["line 15"]"#, "d/b:0+1-[]"]);
    editor.type_over("a", "line 0\n", "mine\nline 0\n");
    editor.type_over("a", "second try\n", "second try, tuned\nmy own\n");
    let typed = [r#"a:4+1-["line 3"]"#, "a:6+1-[]", r#"a:18+0-["line 15"]"#, "d/b:0+1-[]"];
    assert_eq!(marks(&mut editor), typed);
    editor.save("a");
    let mut editor = project.resume(&editor.quit());
    assert_eq!(marks(&mut editor), typed);

    let mut next = |name: &str, line: u64, backwards: bool| {
        let from = json!({ "uri": editor.uri(name), "line": line, "backwards": backwards });
        number(&editor.request("thresh/nextChange", from)["place"]["number"])
    };
    assert_eq!([next("a", 4, false), next("a", 19, false), next("d/b", 0, false), next("a", 4, true)], [2, 4, 1, 4]);
    let outcome = editor.request("thresh/takeBack", json!({}));
    assert_has(text(&outcome["conflicts"][0]["reason"]), "you have edited the change at line 5");
    let edited = hunk(&mut editor, "a", 0);
    editor.request("thresh/takeBack", edited);
    assert_eq!(editor.request("thresh/takeBack", json!({}))["reverted"], json!(["a"]));
    assert_eq!(project.read("a"), format!("mine\n{}", numbered(20).replace("line 4", "my own\nline 4")));
    assert!(!project.path("d").exists() && marks(&mut editor).is_empty());
}

#[test]
fn a_kept_hunk_stays_kept_and_the_model_hears_of_one_that_is_taken_back() {
    let (project, mut editor) = project_with("a", numbered(20));
    editor.open("a");
    results_of(&project, &mut editor, ["2", "4", "6"].map(|at| edit("a", &format!("line {at}\n"), "same\n\n")));
    let [first, second] = [0, 1].map(|index| hunk(&mut editor, "a", index));
    editor.request("thresh/keep", first.clone());
    assert_has(editor.refusal("thresh/takeBack", first), "no longer as it was shown");
    editor.type_over("a", "line 19\n", "unsaved\n");
    editor.request("thresh/takeBack", second);
    assert_eq!(marks(&mut editor), [r#"a:7+2-["line 6"]"#]);
    let on_disk = numbered(20).replace("line 2\n", "same\n\n").replace("line 6\n", "same\n\n");
    assert_eq!((project.read("a"), editor.buffer("a")), (on_disk.clone(), &*on_disk.replace("line 19", "unsaved")));

    result_of(&project, &mut editor, edit("a", "line 1\nsame\n", "line 1\nother\n"));
    assert_has(project.last_request(), "The user reverted your changes to a at line 6.");
    assert_eq!(marks(&mut editor), [r#"a:2+1-["same"]"#, r#"a:7+2-["line 6"]"#]);
    editor.request("thresh/revert", json!({}));
    editor.request("thresh/keep", json!({}));
    assert_eq!(marks(&mut editor), [""; 0]);
}

#[test]
fn a_hand_edit_stays_the_users_after_a_verdict_on_another_hunk_and_after_an_edit_beside_it() {
    let (project, mut editor) = project_with("a", numbered(30));
    editor.open("a");
    results_of(
        &project,
        &mut editor,
        ["2", "12", "22"].map(|at| edit("a", &format!("line {at}\n"), &format!("new {at}\n"))),
    );
    editor.type_over("a", "new 12\n", "new 12, tuned\n");
    result_of(&project, &mut editor, edit("a", "line 14\n", "beside\n"));
    let first = hunk(&mut editor, "a", 0);
    editor.request("thresh/keep", first);
    let typed = editor.buffer("a").to_owned();
    for _ in 0..2 {
        let outcome = editor.request("thresh/takeBack", json!({ "path": "a" }));
        assert_has(text(&outcome["conflicts"][0]["reason"]), "you have edited the change at line 13");
        assert_eq!(editor.buffer("a"), typed);
    }
}

#[test]
fn a_turn_can_be_reverted_after_any_of_its_hunks_were_taken_back() {
    for taken in 1..16 {
        let (project, mut editor) = project_with("a", numbered(30));
        editor.open("a");
        // One builds on another, and three are each other's neighbours.
        let edits = [
            edit("a", "line 2\n", "first try\n"),
            edit("a", "line 12\nline 13\nline 14\n", "twelve\nline 13\nline 14\nadded\n"),
            edit("a", "first try\n", "second try\nmore\n"),
            edit("a", "line 10\n", ""),
        ];
        results_of(&project, &mut editor, edits);
        for index in (0..4).rev().filter(|index| taken & (1 << index) != 0) {
            let chosen = hunk(&mut editor, "a", index);
            assert_eq!(editor.request("thresh/takeBack", chosen)["conflicts"], json!([]), "{taken:04b}");
        }
        assert_eq!(editor.request("thresh/revert", json!({}))["conflicts"], json!([]), "{taken:04b}");
        assert_eq!((project.read("a"), editor.buffer("a")), (numbered(30), &*numbered(30)), "{taken:04b}");
        assert_eq!(marks(&mut editor), [""; 0], "{taken:04b}");
    }
}

#[test]
fn a_revert_after_a_saved_and_an_unsaved_taking_back_reaches_the_disk() {
    let (project, mut editor) = project_with("a", numbered(30));
    editor.open("a");
    let middle = |first: &str, last: &str| format!("{first}\nline 3\nline 4\nline 5\nline 6\n{last}\n");
    let edits = [
        edit("a", "line 2\n", "first\n"),
        edit("a", &middle("first", "line 7"), &middle("second", "seven")),
        edit("a", "line 28\n", "last\n"),
    ];
    results_of(&project, &mut editor, edits);
    let first = hunk(&mut editor, "a", 0);
    editor.request("thresh/takeBack", first);
    editor.type_over("a", "last\n", "line 28\n");
    assert_eq!(editor.request("thresh/revert", json!({}))["conflicts"], json!([]));
    assert_eq!((project.read("a"), editor.buffer("a")), (numbered(30), &*numbered(30)));
}

#[test]
fn an_edited_hunk_does_not_pass_for_one_that_was_taken_back() {
    for (old, new) in [("new 12\n", "line 12!\n"), ("new 12\nmore\n", "mine\n"), ("added\n", "added, tuned\n")] {
        let (project, mut editor) = project_with("a", numbered(30));
        editor.open("a");
        let edits = [
            edit("a", "line 2\n", "new 2\n"),
            edit("a", "line 12\n", "new 12\nmore\n"),
            edit("a", "line 22\n", "line 22\nadded\n"),
        ];
        results_of(&project, &mut editor, edits);
        let first = hunk(&mut editor, "a", 0);
        editor.request("thresh/takeBack", first);
        editor.type_over("a", old, new);
        let typed = editor.buffer("a").to_owned();
        assert_has(text(&editor.request("thresh/revert", json!({}))["conflicts"][0]["reason"]), "changed since");
        assert_eq!(editor.buffer("a"), typed);
    }
}

#[test]
fn a_deleted_file_comes_back_with_what_was_kept_of_it() {
    let (project, mut editor) = project_with("a", numbered(20));
    results_of(&project, &mut editor, [edit("a", "line 2\n", "kept\n"), edit("a", "line 12\n", "pending\n")]);
    let first = hunk(&mut editor, "a", 0);
    editor.request("thresh/keep", first);
    result_of(&project, &mut editor, bash("rm a"));
    editor.request("thresh/takeBack", json!({}));
    assert_eq!((project.read("a"), marks(&mut editor)), (numbered(20).replace("line 2\n", "kept\n"), Vec::new()));
}

#[cfg(unix)]
#[test]
fn what_commands_changed_is_reviewed_too() {
    let (project, mut editor) = project_with("text", numbered(5));
    ["gone", "script", "data"].iter().for_each(|name| project.write(name, "x\n"));
    let before = tree(&project.root);
    result_of(
        &project,
        &mut editor,
        bash(r"sed -i s/2/two/ text; chmod +x text; rm gone; chmod +x script; printf '\0' > data; touch empty"),
    );
    let wanted = [
        "data changed, and no text",
        "empty created",
        "gone deleted",
        "script its mode was changed",
        r#"text:2+1-["line 2"]"#,
    ];
    assert_eq!(marks(&mut editor), wanted);
    assert_eq!(editor.request("thresh/takeBack", json!({}))["conflicts"], json!([]));
    assert_eq!(tree(&project.root), before);
}

/// Keeping a hunk moves it to the reviewed text, and taking all back must always give that text, with all typing.
#[test]
fn random_histories_take_back_all_that_was_not_kept_and_nothing_else() {
    for seed in seeds(8) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (project, mut editor) = project_with("a", numbered(60));
        editor.open("a");
        let (mut reviewed, mut untouched): (String, Vec<usize>) = (numbered(60), (0..60).step_by(2).collect());
        random.shuffle(&mut untouched);
        for (step, at) in untouched.into_iter().take(20).enumerate() {
            let (old, new) = (format!("line {at}\n"), lines(&format!("step{step}"), random.usize(..3)));
            let hunks = editor.request("thresh/pendingChanges", json!({}))["files"][0]["hunks"].clone();
            let chosen = hunks.as_array().and_then(|hunks| random.choice(hunks));
            match (random.u8(..9), chosen) {
                (0 | 1, _) => {
                    editor.type_over("a", &old, &format!("typed {step}\n"));
                    reviewed = reviewed.replace(&old, &format!("typed {step}\n"));
                }
                (2, Some(hunk)) => {
                    let kept = editor.buffer("a").split_inclusive('\n').skip(number(&hunk["line"]) as usize);
                    let kept: String = kept.take(number(&hunk["count"]) as usize).collect();
                    reviewed = reviewed.replace(&format!("{}\n", text(&hunk["removed"][0])), &kept);
                    editor.request("thresh/keep", json!({ "path": "a", "hunkId": hunk["id"] }));
                }
                (3, Some(hunk)) => _ = editor.request("thresh/takeBack", json!({ "path": "a", "hunkId": hunk["id"] })),
                (4, _) => {
                    editor.try_prompt(random.choice(["/prune", "/compact", "/undo"]).unwrap());
                    editor.save("a");
                    editor = project.resume(&editor.quit());
                    editor.open("a");
                }
                (5, _) => {
                    let before = editor.buffer("a").to_owned();
                    results_of(&project, &mut editor, [edit("a", &old, "draft\n"), edit("a", "draft\n", &new)]);
                    let turn = json!({ "turnId": editor.request("thresh/turnDiff", json!({}))["turnId"] });
                    let index = marks(&mut editor).iter().position(|mark| mark.contains(&format!("\"line {at}\"")));
                    let newest = hunk(&mut editor, "a", index.unwrap());
                    editor.request("thresh/takeBack", newest);
                    assert_eq!(editor.request("thresh/revert", turn)["conflicts"], json!([]), "seed {seed}");
                    assert_eq!(editor.buffer("a"), before, "seed {seed}");
                }
                _ => _ = result_of(&project, &mut editor, edit("a", &old, &new)),
            }
        }
        editor.request("thresh/takeBack", json!({}));
        assert_eq!(editor.buffer("a"), reviewed, "seed {seed}");
    }
}

#[test]
fn an_inline_edit_changes_its_own_file_unasked_and_only_in_its_turn() {
    let project = Project::new(200_000).with("permissions.edit", "ask");
    ["a", "b"].iter().for_each(|name| project.write(name, numbered(9)));
    let mut editor = project.editor();
    let range = json!({ "start": { "line": 2, "character": 0 }, "end": { "line": 3, "character": 0 } });
    let params = json!({ "text": "/spell it out", "selection": { "uri": editor.uri("a"), "range": range } });
    project.model.push(edit("a", "line 2", "line two"));
    project.model.push(edit("b", "line 2", "line two"));
    let turn = number(&editor.request("thresh/inlineEdit", params.clone())["turnId"]);
    assert_eq!(editor.decide("deny")["path"], "b");
    editor.finish(turn).completed();
    assert_eq!(marks(&mut editor), [r#"a:2+1-["line 2"]"#]);
    answered(&project, &mut editor, edit("a", "line 3", "line three"), "deny");
    assert_has(project.last_request(), "[An inline edit. Change the attached lines of a");
    editor.prompt("/plan");
    assert_has(editor.refusal("thresh/inlineEdit", params), "Plan mode is on");
}

#[test]
fn an_inline_edit_works_after_the_last_line_and_in_an_empty_file() {
    let project = Project::new(200_000);
    let mut editor = project.editor();
    for (name, lines, shown) in [("a", 9, "line 8"), ("b", 0, "[b is empty")] {
        project.write(name, numbered(lines));
        let end = json!({ "line": lines, "character": 0 });
        let selection = json!({ "uri": editor.uri(name), "range": { "start": end, "end": end } });
        let started = editor.request("thresh/inlineEdit", json!({ "text": "Add a line.", "selection": selection }));
        editor.finish(number(&started["turnId"])).completed();
        assert_has(project.last_request(), shown);
    }
}
