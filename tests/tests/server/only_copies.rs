//! A revert of commands deletes no only copy, undoes nobody else's work, and says what it has left.

use super::*;

fn revert(editor: &mut Editor) -> Value {
    editor.request("thresh/revert", json!({}))
}

/// With files that no scan covers. They are older than any command by the file system's clock.
fn project() -> Project {
    let project = Project::new(200_000);
    project.write(".gitignore", "data/\n.env\nbegun*\ngo*\n");
    ["data/deep/rows.csv", ".env", "../outside.txt", "plain.txt"]
        .iter()
        .for_each(|name| project.write(name, format!("only {name}\n")));
    let modified = |name: &str| project.path(name).metadata().unwrap().modified().unwrap();
    eventually("the clock has moved on", || {
        project.write("../clock", "tick");
        modified("../clock") > modified("plain.txt")
    });
    project
}

#[test]
fn a_file_that_came_from_where_no_copy_is_kept_stays() {
    let cases: [(&[&str], &str); 16] = [
        (&["mv data datasets"], "datasets/deep/rows.csv"),
        (&["mv .env .env.bak"], ".env.bak"),
        (&["mv ../outside.txt ."], "outside.txt"),
        (&["mv ../out*.txt plain.txt"], "plain.txt"),
        (&["mv data/deep/rows.csv . && sed -i s/only/sole/ rows.csv"], "rows.csv"),
        (&["tar czf all.tgz data && rm -r data"], "all.tgz"),
        (&["cp .env settings", "rm .env"], "settings"),
        (&["mv .env one", "gzip one"], "one.gz"),
        (&["gzip large"], "large.gz"),
        (&["(cd .. && true) && tar czf all.tgz data/deep/rows.csv && rm data/deep/rows.csv"], "all.tgz"),
        (&["tar czf all.tgz data/deep/*.csv && rm data/deep/*.csv"], "all.tgz"),
        (&["cd data/deep && gzip -c rows.csv > ../../rows.gz && rm rows.csv"], "rows.gz"),
        (&["tar czf all.tgz data && find data -type f -delete"], "all.tgz"),
        (&["tar czf all.tgz data && rm -r data && mkdir data"], "all.tgz"),
        (&["cp .env settings && echo KEY= > .env"], "settings"),
        (&["tar czf all.tgz data", "rm data/deep/rows.csv"], "all.tgz"),
    ];
    for (commands, only_copy) in cases {
        let project = project();
        std::fs::File::create(project.path("large")).unwrap().set_len(36 << 20).unwrap();
        let mut editor = project.editor();
        results_of(&project, &mut editor, commands.iter().map(|command| bash(command)));
        let bytes = std::fs::read(project.path(only_copy)).unwrap();
        for method in ["thresh/revert", "thresh/takeBack"] {
            let outcome = editor.request(method, json!({}));
            assert_has(outcome["conflicts"].to_string(), &format!("\"path\":\"{only_copy}\""));
            assert_eq!(std::fs::read(project.path(only_copy)).unwrap(), bytes, "{commands:?}");
        }
    }
}

#[test]
fn a_copy_stays_when_a_later_turn_has_deleted_its_source_and_other_new_files_go() {
    let project = project();
    let mut editor = project.editor();
    results_of(
        &project,
        &mut editor,
        [bash("cp .env settings"), bash("echo // new > other"), write("rows.csv", "typed\n")],
    );
    result_of(&project, &mut editor, bash("rm .env data/deep/rows.csv ../outside.txt"));
    let outcome = editor.request("thresh/rewind", json!({ "turnId": 1, "revertFiles": true }));
    assert_eq!(outcome["reverted"], json!(["other"]));
    assert_has(json!(editor.history()).to_string(), "so they stay deleted: .env, /");

    // Naming a file overrules a suspicion, and not what its own command shows.
    assert_eq!(editor.request("thresh/takeBack", json!({ "path": "rows.csv" }))["reverted"], json!(["rows.csv"]));
    assert_has(editor.request("thresh/takeBack", json!({ "path": "settings" })).to_string(), "made from .env");
}

#[test]
fn a_backup_stays_while_the_change_to_its_source_does() {
    let project = project();
    let mut editor = project.editor();
    result_of(&project, &mut editor, bash("mv plain.txt backup; echo new > plain.txt"));
    editor.request("thresh/keep", json!({ "path": "plain.txt" }));
    assert_has(editor.request("thresh/takeBack", json!({})).to_string(), "revert plain.txt first");
    assert_eq!(revert(&mut editor), json!({ "reverted": ["backup", "plain.txt"], "conflicts": [] }));
}

#[test]
fn a_file_that_only_looks_like_the_agents_new_one_is_not_deleted_for_it() {
    let project = project();
    let mut editor = project.editor();
    let new = [("empty", ""), ("licence", "Terms\n"), ("moved", "Code\n")];
    results_of(&project, &mut editor, new.map(|(name, text)| write(&format!("theirs/{name}"), text)));
    let modified = |name: &str| project.path(name).metadata().unwrap().modified().unwrap();
    let ended = std::time::SystemTime::now() + std::time::Duration::from_millis(2);
    eventually("the clock has moved on", || {
        project.write("../clock", "tick");
        modified("../clock") > ended
    });
    new[..2].iter().for_each(|(name, text)| project.write(&format!("mine/{name}"), text));
    std::fs::rename(project.path("theirs/moved"), project.path("mine/moved")).unwrap();
    std::fs::remove_dir_all(project.path("theirs")).unwrap();

    assert_has(editor.request("thresh/takeBack", json!({})).to_string(), "only looks like");
    assert_eq!(new.map(|(name, _)| project.path(format!("mine/{name}")).exists()), [true, true, false]);
}

#[test]
fn a_moved_or_packed_file_goes_together_with_the_return_of_its_source() {
    for (command, new) in
        [("mv plain.txt moved", "moved"), ("mv plain.txt b; echo more >> b", "b"), ("gzip plain.txt", "plain.txt.gz")]
    {
        let project = project();
        let (before, mut editor) = (tree(&project.root), project.editor());
        result_of(&project, &mut editor, bash(command));
        let after = tree(&project.root);
        assert_eq!(editor.request("thresh/takeBack", json!({ "path": new }))["conflicts"], json!([]));
        assert_eq!(tree(&project.root), before, "{command}");
        editor.request("thresh/restore", json!({}));
        assert_eq!(tree(&project.root), after, "{command}");

        project.write("plain.txt", "mine\n");
        assert_has(revert(&mut editor)["conflicts"].to_string(), "made from plain.txt, which cannot be brought back");
        assert!(project.path(new).exists());
    }
}

#[test]
fn a_new_file_goes_once_what_was_lost_is_back_and_a_copy_goes_at_once() {
    let project = project();
    let mut editor = project.editor();
    result_of(&project, &mut editor, bash("cp -p data/deep/rows.csv copy; rm -r node_modules; mkdir -p a/b"));
    result_of(&project, &mut editor, bash("cat .env > settings; rm .env"));
    project.write(".env", "back\n");
    let outcome = editor.request("thresh/rewind", json!({ "turnId": 1, "revertFiles": true }));
    assert_eq!((&outcome["reverted"], &outcome["conflicts"]), (&json!(["copy", "settings"]), &json!([])));
    assert!(!project.path("a").exists());
}

#[test]
fn what_git_tracks_is_covered_whatever_the_ignore_files_say() {
    let project = project();
    project.init_git();
    project.git(&["add", "--force", ".env", "data/deep/rows.csv"]);
    project.write("data/deep/untracked", "old\n");
    let (before, mut editor) = (project.read("data/deep/rows.csv"), project.editor());
    result_of(
        &project,
        &mut editor,
        bash("rm .env; echo new | tee data/deep/rows.csv data/deep/untracked data/deep/new"),
    );
    assert_eq!(revert(&mut editor), json!({ "reverted": [".env", "data/deep/rows.csv"], "conflicts": [] }));
    assert_eq!([project.read("data/deep/rows.csv"), project.read("data/deep/untracked")], [before, "new\n".to_owned()]);
}

#[test]
fn folders_that_were_made_for_new_files_go_with_them_and_removed_ones_return() {
    for method in ["thresh/revert", "thresh/takeBack"] {
        let project = project();
        std::fs::create_dir(project.path("empty")).unwrap();
        let (before, mut editor) = (tree(&project.root), project.editor());
        let removal = bash(if method == "thresh/revert" { "rmdir empty" } else { "true" });
        results_of(
            &project,
            &mut editor,
            [
                bash("mkdir -p one/two"),
                write("one/two/three/a", "a\n"),
                write("empty/b", "b\n"),
                bash("rm empty/b"),
                removal,
            ],
        );
        editor.request(method, json!({}));
        assert_eq!(tree(&project.root), before, "{method}");
    }
}

/// Starts a command that does `first`, waits for the file `go-NAME`, and then does `last`.
fn begin_waiting(project: &Project, editor: &mut Editor, name: &str, [first, last]: [&str; 2]) -> u64 {
    project
        .model
        .push(bash(&format!("{first}; echo > begun-{name}; until [ -e go-{name} ]; do sleep 0.02; done; {last}")));
    let turn = editor.start_turn("go");
    line_in(project, &format!("begun-{name}"));
    turn
}

#[test]
fn another_sessions_edits_during_a_command_are_not_the_commands() {
    let project = project();
    project.write("both", lines("both", 30));
    let mut editor = project.editor();
    let steps = ["sed -i 's/both-2 /early /' both", "sed -i 's/both-28 /late /' both"];
    let turn = begin_waiting(&project, &mut editor, "a", steps);
    let mut other = AcpClient::with_session(&project, Files::NotOffered);
    [edit("both", "both-15 ", "theirs "), write("theirs", "theirs\n")]
        .into_iter()
        .for_each(|reply| project.model.push(reply));
    other.prompt("go");
    project.write("go-a", "");
    assert_eq!(editor.finish(turn).end()["changed"], json!(["both"]));
    assert_eq!(revert(&mut editor), json!({ "reverted": ["both"], "conflicts": [] }));
    assert_eq!(
        [project.read("both"), project.read("theirs")],
        [lines("both", 30).replace("both-15 ", "theirs "), "theirs\n".into()]
    );
}

#[test]
fn what_a_command_did_before_the_user_saved_the_file_is_still_the_commands() {
    for (last, typed) in [("true", Some("mine ")), ("sed -i 's/both-28 /late /' both", Some("mine ")), ("true", None)] {
        let project = project();
        project.write("both", lines("both", 30));
        let mut editor = project.editor();
        editor.open("both");
        let turn = begin_waiting(&project, &mut editor, "a", ["sed -i 's/both-2 /early /' both", last]);
        // The editor reloads the file.
        editor.open("both");
        editor.history();
        typed.inspect(|typed| editor.type_over("both", "both-15 ", typed));
        editor.save("both");
        editor.history();
        project.write("go-a", "");
        editor.finish(turn);
        assert_eq!(revert(&mut editor), json!({ "reverted": ["both"], "conflicts": [] }));
        assert_eq!(project.read("both"), lines("both", 30).replace("both-15 ", typed.unwrap_or("both-15 ")));
    }
}

#[test]
fn what_changed_while_two_sessions_commands_ran_goes_back_only_by_its_name() {
    let project = project();
    let [mut one, mut two] = [(); 2].map(|()| project.editor());
    let turn = begin_waiting(&project, &mut one, "a", ["echo one > before", "echo one > after"]);
    result_of(&project, &mut two, bash("echo two > during"));
    project.write("go-a", "");
    one.finish(turn);
    let outcome = revert(&mut one);
    assert_eq!(
        (&outcome["reverted"], &outcome["conflicts"][0]["path"]),
        (&json!(["after", "before"]), &json!("during"))
    );
    assert_has(revert(&mut two)["conflicts"].to_string(), "another session's command");
    assert_eq!(two.request("thresh/revert", json!({ "path": "during" }))["reverted"], json!(["during"]));
}

#[test]
fn taking_back_during_the_sessions_own_command_is_not_the_commands_doing() {
    let project = project();
    let mut editor = project.editor();
    result_of(&project, &mut editor, edit("plain.txt", "only", "rejected"));
    let turn = begin_waiting(&project, &mut editor, "a", ["true", "true"]);
    assert_eq!(editor.request("thresh/takeBack", json!({}))["reverted"], json!(["plain.txt"]));
    project.write("go-a", "");
    assert_eq!(editor.finish(turn).end()["changed"], json!([]));
}

#[test]
fn a_revert_names_the_command_during_which_thresh_was_killed() {
    let project = project();
    let mut editor = project.editor();
    result_of(&project, &mut editor, write("earlier", "earlier\n"));
    begin_waiting(&project, &mut editor, "a", ["echo new > plain.txt", "true"]);
    editor.kill();
    let mut editor = project.resume(&editor.session_id);
    assert_has(json!(editor.history()).to_string(), "is not known, and cannot be reverted");
    let outcome = revert(&mut editor);
    assert_eq!((&outcome["reverted"], &outcome["conflicts"][0]["path"]), (&json!([]), &json!(".")));
    assert_has(text(&outcome["conflicts"][0]["reason"]), "Thresh stopped during `bash echo new > plain.txt");
}

#[cfg(target_os = "linux")]
#[test]
fn a_question_that_runs_no_command_copies_no_file() {
    let project = project();
    std::fs::write(project.path("large"), vec![b'x'; 20 << 20]).unwrap();
    let mut editor = project.editor();
    result_of(&project, &mut editor, read("plain.txt"));
    let counts = std::fs::read_to_string(format!("/proc/{}/io", editor.process_id())).unwrap();
    let written: u64 = counts.lines().find_map(|line| line.strip_prefix("wchar: ")).unwrap().parse().unwrap();
    assert!(written < 1 << 20, "{written}");
}
