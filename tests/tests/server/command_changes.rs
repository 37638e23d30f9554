//! Review and revert of what commands have done to the files.

use super::*;

fn revert(editor: &mut Editor) -> Value {
    editor.request("thresh/revert", json!({}))
}

fn run(project: &Project, editor: &mut Editor, command: &str) -> Turn {
    project.model.push(bash(command));
    editor.prompt("go")
}

#[test]
fn every_kind_of_change_is_shown_and_taken_back_after_a_failure_and_a_restart() {
    for has_git in [false, true] {
        let project = Project::new(200_000);
        let files: [(&str, &[u8]); 7] = [
            ("text", b"one\r\ntwo"),
            ("gone/deep/file", b"\xef\xbb\xbfold\n"),
            ("picture", b"\x89PNG\0\x01\x02"),
            ("script", b"true\n"),
            ("turns-folder", b"file\n"),
            ("turns-link/file", b"inner\n"),
            ("untouched", b"same\n"),
        ];
        files.iter().for_each(|(name, bytes)| project.write(name, bytes));
        std::os::unix::fs::symlink("text", project.path("link")).unwrap();
        if has_git {
            project.init_git();
        }
        let (before, mut editor) = (tree(&project.root), project.editor());
        let command = r"printf 'one\n2\n' > text; rm -r gone turns-*; printf '\0' >> picture; chmod 500 script;
            ln -sf script link; mkdir -p turns-folder/new; : > turns-folder/new/empty; ln -s .. turns-link;
            touch untouched; exit 1";
        let changed = run(&project, &mut editor, command).end()["changed"].clone();
        assert_eq!(changed.as_array().unwrap().len(), 9, "{changed}");

        let mut editor = project.resume(&editor.quit());
        let diff = editor.request("thresh/turnDiff", json!({}));
        let of = |path: &str| diff["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap();
        assert_eq!([&of("text")["oldText"], &of("text")["newText"]], ["one\r\ntwo", "one\n2\n"]);
        assert_eq!(
            (&of("gone/deep/file")["deleted"], &of("gone/deep/file")["oldText"]),
            (&json!(true), &json!("old\n"))
        );
        assert_eq!(
            ["picture", "script", "link"].map(|path| &of(path)["remark"]),
            ["binary", "mode 644 to 500", "a link"]
        );
        assert_eq!(revert(&mut editor), json!({ "reverted": changed, "conflicts": [] }));
        assert_eq!(tree(&project.root), before);
    }
}

#[test]
fn a_revert_goes_around_what_the_user_has_done_since() {
    let (project, mut editor) = project_with("merged", lines("a", 20));
    ["overlaps", "deleted", "elsewhere"].iter().for_each(|name| project.write(name, "old\n"));
    run(
        &project,
        &mut editor,
        "sed -i.b s/a-2\\ /new\\ / merged; rm merged.b deleted; echo new | tee overlaps created",
    );
    project.write("merged", project.read("merged").replace("a-15 ", "mine "));
    ["overlaps", "deleted", "elsewhere"].iter().for_each(|name| project.write(name, "mine\n"));
    project.write("created", "new\nmine\n");
    let outcome = revert(&mut editor);
    assert_eq!((&outcome["reverted"], outcome["conflicts"].as_array().unwrap().len()), (&json!(["merged"]), 3));
    assert_eq!(project.read("merged"), lines("a", 20).replace("a-15 ", "mine "));
    ["overlaps", "deleted", "elsewhere", "created"].iter().for_each(|name| assert_has(project.read(name), "mine"));
}

#[test]
fn open_buffers_follow_a_revert_and_keep_their_typing() {
    let project = Project::new(200_000);
    let mut editor = project.editor();
    for name in ["saved", "typed", "removed"] {
        project.write(name, lines("a", 9));
        editor.open(name);
    }
    ["typed", "removed"].iter().for_each(|name| editor.type_over(name, "a-3 ", "mine "));
    results_of(
        &project,
        &mut editor,
        [bash("echo more | tee -a saved typed; rm removed"), edit("saved", "a-1 ", "x ")],
    );
    assert_eq!(revert(&mut editor)["conflicts"], json!([]));
    assert_eq!((editor.buffer("saved"), editor.unsaved("saved")), (&*lines("a", 9), None));
    ["saved", "typed", "removed"].iter().for_each(|name| assert_eq!(project.read(name), lines("a", 9)));
    let typed = lines("a", 9).replace("a-3 ", "mine ");
    assert_eq!([editor.unsaved("typed"), editor.unsaved("removed")], [Some(&*typed); 2]);
}

#[test]
fn what_the_user_saves_meanwhile_is_not_the_commands() {
    let (project, mut editor) = project_with("mine", "old\n");
    project.write("both", "old\n");
    project.write(".gitignore", "begun\ngo\n");
    project.model.push(bash("echo > begun; until [ -e go ]; do sleep 0.02; done; echo command >> both"));
    let turn = editor.start_turn("go");
    line_in(&project, "begun");
    for (name, old) in [("mine", "old"), ("both", "old"), ("new", "")] {
        editor.open(name);
        editor.type_over(name, old, "typed");
        editor.save(name);
    }
    editor.context();
    project.write("go", "");
    assert_eq!(editor.finish(turn).end()["changed"], json!(["both"]));
    revert(&mut editor);
    assert_eq!(["mine", "both", "new"].map(|name| project.read(name)), ["typed\n", "typed\n", "typed"]);
}

#[test]
fn git_and_ignored_files_are_left_alone_whatever_happens_to_the_rules() {
    let project = Project::new(200_000);
    project.write(".gitignore", "build/\n*.log\n");
    ["build/old", "old.log", "src/a"].iter().for_each(|name| project.write(name, "old\n"));
    project.init_git();
    let mut editor = project.editor();
    let command = "echo src > .gitignore; echo new | tee build/old build/new old.log src/a; git tag kept; \
                   mkdir -p sub/out; echo out > sub/.gitignore; touch sub/out/x; git init -q sub";
    assert_eq!(run(&project, &mut editor, command).end()["changed"], json!([".gitignore", "src/a", "sub/.gitignore"]));
    assert_eq!(run(&project, &mut editor, "touch src/b now.log").end()["changed"], json!(["now.log"]));
    editor.request("thresh/rewind", json!({ "turnId": 1, "revertFiles": true }));
    assert_eq!(
        ["build/old", "build/new", "old.log", "src/a"].map(|name| project.read(name)),
        ["new\n", "new\n", "new\n", "old\n"]
    );
    project.git(&["rev-parse", "kept"]);
    assert!(project.path("sub/.git/HEAD").exists() && project.path("sub/out/x").exists());
}

#[test]
fn a_cancelled_command_is_covered_and_the_users_changes_between_commands_are_not() {
    let (project, mut editor) = project_with("a", "old\n");
    run(&project, &mut editor, "true");
    project.write("a", "mine\n");
    project.write("b", "mine\n");
    project.model.push(bash("echo new > a; echo > begun; sleep 600"));
    let turn = editor.start_turn("go");
    line_in(&project, "begun");
    editor.request("thresh/cancel", json!({}));
    assert_eq!(editor.finish(turn).end()["changed"], json!(["a", "begun"]));
    revert(&mut editor);
    assert_eq!([project.read("a"), project.read("b")], ["mine\n"; 2]);
}

#[test]
fn what_is_not_covered_is_named_and_a_lost_copy_is_a_conflict() {
    const KEY: &str = "sk-test-0123456789abcdefghij";
    let project = Project::new(200_000).with_env("OPENAI_API_KEY", KEY);
    project.write("has-key", KEY);
    project.write("small", "old\n");
    std::fs::File::create(project.path("huge")).unwrap().set_len(40 << 20).unwrap();
    let mut editor = project.editor();
    let turn = run(&project, &mut editor, "rm huge has-key; echo new > small");
    assert_has(turn.notices(), "cannot be reverted: huge (too large");
    for (path, content) in tree(&project.home).iter().filter(|(_, content)| content.contains(KEY)) {
        assert!(path.starts_with(project.home.join("copies")) && content.starts_with("100600 "), "{path:?}");
    }
    editor.request("thresh/revert", json!({ "path": "has-key" }));
    assert_eq!(project.read("has-key"), KEY);
    std::fs::remove_dir_all(project.home.join("copies")).unwrap();
    let conflicts = revert(&mut editor)["conflicts"].to_string();
    ["too large", "no longer kept"].iter().for_each(|reason| assert_has(&conflicts, reason));
    assert_eq!(project.read("small"), "new\n");
}

#[test]
fn the_command_line_shows_and_reverts_them() {
    let project = Project::new(200_000);
    project.write("a", "old\n");
    project.model.push(bash(r"rm a; printf '\0\1' > b"));
    project.succeed(&["run", "go"]);
    assert_eq!(project.succeed(&["diff"]), "--- a/a\n+++ b/a\n@@ -1,1 +0,0 @@\n-old\nb was created (binary)\n");
    project.succeed(&["revert", "a"]);
    assert!(project.read("a") == "old\n" && project.path("b").exists());
}

#[test]
fn what_a_deleted_ignore_file_named_is_covered_from_the_next_command_on() {
    let (project, mut editor) = project_with(".gitignore", "*.log\n");
    project.write("x.log", "old\n");
    results_of(&project, &mut editor, [bash("sleep 0.1"), bash("rm .gitignore; sleep 0.2")]);
    project.model.push(bash("echo new >> x.log"));
    assert_eq!(editor.prompt("go").end()["changed"], json!(["x.log"]));
}
