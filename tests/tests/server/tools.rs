//! `read`, `grep`, `find`, and what all tools forgive.

use super::*;

#[test]
fn the_tools_see_unsaved_and_untitled_buffers() {
    let (project, mut editor) = project_with("a.txt", "saved needle\n");
    for (name, old) in [("a.txt", "saved"), ("new/b.txt", ""), ("untitled:Untitled-1", "")] {
        editor.open(name);
        editor.type_over(name, old, "typed");
    }
    let find = Reply::call("find", json!({ "pattern": "*.txt" }));
    let results = results_of(
        &project,
        &mut editor,
        [read("a.txt"), read("untitled:Untitled-1"), grep("typed|saved"), find, bash("cat a.txt")],
    );
    assert_eq!(results[0], "[a.txt, lines 1-1 of 1; unsaved buffer]\ntyped needle\n");
    assert_has(&results[1], "typed");
    assert_eq!(results[2], "a.txt:1:typed needle\nnew/b.txt:1:typed\nuntitled:Untitled-1:1:typed\n");
    assert_eq!(results[3], "a.txt\nnew/b.txt");
    assert_eq!(results[4], "exit 0 (the command did not see the unsaved changes in a.txt, new/b.txt)\nsaved needle");
}

#[test]
fn the_disk_wins_only_over_a_buffer_without_unsaved_changes() {
    for client in [Client::Plugin, Client::Plain] {
        let project = Project::new(200_000);
        let mut editor = Editor::start(&project, client).with_new_session();
        for name in ["clean", "dirty", "saved", "deleted"] {
            project.write(name, "old\n");
            editor.open(name);
        }
        editor.type_over("dirty", "old", "typed");
        editor.type_over("saved", "old", "typed");
        editor.save("saved");
        let results = results_of(
            &project,
            &mut editor,
            [
                bash("for f in clean dirty saved; do echo formatted > $f; done; rm deleted"),
                read("clean"),
                read("saved"),
                read("dirty"),
                read("deleted"),
            ],
        );
        assert_has(&results[1], "formatted");
        assert_has(&results[2], "formatted");
        assert_has(&results[3], "the file on disk has changed too]\ntyped");
        assert_has(&results[4], "does not exist");
    }
}

#[test]
fn a_read_is_capped_and_says_how_to_go_on() {
    let (project, mut editor) = project_with("tall", "x\n".repeat(3_000));
    project.write("wide", lines("w", 1_900));
    project.write("one line", "é".repeat(1 << 20));
    project.write("empty", "");
    let results = results_of(
        &project,
        &mut editor,
        [read("tall"), read("wide"), read("one line"), read("empty"), read_lines("tall", 3_001, 5), read(".")],
    );
    assert!(results[0].starts_with("[tall, lines 1-2000 of 3000; go on with offset=2001]\n"));
    assert!((50_000..51_400).contains(&results[1].len()) && results[2].len() < 51_400);
    assert_has(&results[2], "too long to show whole");
    assert_eq!(results[3..], ["[empty is empty]", "tall has only 3000 lines.", ". is a folder. Use find to list it."]);
}

#[test]
#[cfg(unix)]
fn binary_files_fifos_devices_and_huge_files_get_a_short_answer() {
    let (project, mut editor) = project_with("image.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0needle");
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    std::fs::File::create(project.path("huge")).unwrap().set_len(33 << 20).unwrap();
    let in_pipe = Reply::call("grep", json!({ "pattern": "x", "path": "pipe" }));
    let results = results_of(
        &project,
        &mut editor,
        [
            read("image.png"),
            write("image.png", "x"),
            read("pipe"),
            write("pipe", "x"),
            read("huge"),
            grep("needle"),
            in_pipe,
        ],
    );
    for (result, wanted) in results.iter().zip([
        "a damaged image",
        "binary",
        "a pipe",
        "a pipe",
        "larger than 32 MB",
        "No matches",
        "No matches",
    ]) {
        assert_has(result, wanted);
    }
    project.model.push(read("/dev/zero"));
    let turn = editor.start_turn("go");
    editor.decide("once");
    assert_has(editor.finish(turn).results()[0], "a device");
}

#[test]
fn searches_obey_ignore_files_paths_and_globs() {
    let (project, mut editor) = project_with(".gitignore", "build/\n");
    for name in ["build/a.rs", "src/a.rs", "src/b.py", ".github/c.rs"] {
        project.write(name, "first\r\nfn needle(\r\n");
    }
    project.write("many", "hit\n".repeat(500));
    let call = |name: &str, arguments: Value| Reply::call(name, arguments);
    let results = results_of(
        &project,
        &mut editor,
        [
            call("grep", json!({ "pattern": r"needle\($", "glob": "*.rs" })),
            call("grep", json!({ "pattern": "needle(", "path": "src", "glob": "*.py" })),
            call("find", json!({ "pattern": "**/*.rs" })),
            call("find", json!({ "pattern": "b.p", "path": "src" })),
            grep("hit"),
        ],
    );
    assert_eq!(results[0], ".github/c.rs:2:fn needle(\nsrc/a.rs:2:fn needle(\n");
    assert_eq!(results[1], "[not a valid regex, so searched as plain text]\nsrc/b.py:2:fn needle(\n");
    assert_eq!(results[2..4], [".github/c.rs\nsrc/a.rs", "src/b.py"]);
    assert_eq!(results[4].lines().count(), 201);
    assert_has(&results[4], "there are more matches");
}

#[test]
fn common_slips_are_accepted_and_other_mistakes_explained() {
    let (project, mut editor) = project_with("src/parser.rs", "a\nb\nc\nb\n");
    let path = "src/parser.rs";
    let results = results_of(
        &project,
        &mut editor,
        [
            Reply::call("read", json!({ "file_path": path, "offset": "2", "limit": 1.0 })),
            Reply::call("edit", json!({ "path": path, "edits": r#"[{"old_text":"a","new_text":"A"}]"# })),
            Reply::call("edit", json!({ "path": path, "old_string": "b", "new_string": "B", "replace_all": "true" })),
            read("lib/parsr.rs"),
            Reply::call("read", json!({ "path": path, "limit": "many" })),
            Reply::call("write", json!({ "path": path })),
            Reply::call("list", json!({})),
        ],
    );
    assert_eq!(project.read(path), "A\nB\nc\nB\n");
    let wanted = [
        "lines 2-2 of 4]\nb\n",
        "Applied",
        "Applied",
        "Did you mean: src/parser.rs?",
        "`limit` must be a number",
        "`content` is required",
        "The tools are: read,",
    ];
    results.iter().zip(wanted).for_each(|(result, wanted)| assert_has(result, wanted));
}

#[test]
fn reads_in_one_reply_do_not_wait_for_each_other_but_keep_their_order_around_a_change() {
    let (project, mut editor) = project_with("a.txt", "one\n");
    project.write(".env", "SECRET=1\n");
    let path = json!({ "path": "a.txt" });
    let change = json!({ "command": "echo two > a.txt" });
    project.model.push(
        read("a.txt").and_call("read", json!({ "path": ".env" })).and_call("bash", change).and_call("read", path),
    );
    let turn = editor.start_turn("go");
    // The second read is already asking while the first has no result yet.
    let question = editor.question();
    assert!(editor.notifications("thresh/event").all(|event| event["kind"] != "toolResult"));
    editor.answer(&question, json!({ "decision": "once" }));
    let turn = editor.finish(turn).completed();
    turn.results()
        .iter()
        .zip(["one", "SECRET", "exit 0", "two"])
        .for_each(|(result, wanted)| assert_has(result, wanted));
}
