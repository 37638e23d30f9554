//! Models that stop short, go round in circles, or call a tool in a way of their own.

use super::*;

const STRAY: &str = "```json\n{\"name\": \"bash\", \"arguments\": {\"command\": \"touch ran\"}}\n```";

#[test]
fn a_call_in_the_text_never_runs_and_the_model_is_asked_again_once() {
    let (project, mut editor) = project_with("a.txt", "text\n");
    let results = results_of(&project, &mut editor, [Reply::text(STRAY), read("a.txt"), Reply::text(STRAY)]);
    assert_eq!((results.len(), project.model.requests().len()), (1, 4));
    assert_has(&project.model.requests()[1].messages.last().unwrap().text, "nothing was run");

    project.model.respond_with(|_| Some(Reply::text(STRAY)));
    let turn = editor.try_prompt("again");
    assert_has(turn.error(), "wrote a tool call as text twice");
    assert!(project.model.requests().len() == 6 && turn.returned().is_empty() && !project.path("ran").exists());
}

#[test]
fn an_empty_reply_is_asked_again_once_and_then_fails_the_turn() {
    let (project, mut editor) = project_with("a.txt", "text\n");
    [read("a.txt"), Reply::text("<think>Hm.</think>")].into_iter().for_each(|reply| project.model.push(reply));
    assert_eq!((editor.prompt("go").notices(), project.model.requests().len()), (String::new(), 3));

    [read("a.txt"), Reply::text(""), Reply::text(" ")].into_iter().for_each(|reply| project.model.push(reply));
    assert_has(editor.try_prompt("go").error(), "also when asked again");
    assert_eq!(project.model.requests().len(), 6);

    for (reply, cause) in [(Reply::text(""), "was empty"), (Reply::text("").with_reasoning("Hm.").cut_off(), "cut off")]
    {
        project.model.respond_with(move |_| Some(reply.clone()));
        let (status, _, errors) = project.run(&["run", "go"]);
        assert_eq!(status, 1);
        assert_has(errors, cause);
    }
}

#[test]
fn think_tags_are_kept_out_of_a_summary_and_its_size() {
    let project = Project::new(16_000);
    let mut editor = project.editor();
    talk(&project, &mut editor, 4, 1_500);
    project.model.push_summary(Reply::text(format!("<think>{}</think>\nThe notes.", words(2_500))));
    assert_eq!(editor.compact().completed().of("compacted")[0]["summary"], "The notes.");
}

#[test]
fn a_loop_is_stopped_and_polling_is_not() {
    let loops = [
        vec![read("a.txt")],
        vec![bash("echo watch and sleep")],
        vec![edit("a.txt", "one", "two"), bash("cat a.txt"), edit("a.txt", "two", "one")],
    ];
    for calls in loops {
        let (project, mut editor) = project_with("a.txt", "one\n");
        let (length, mut cycle) = (calls.len(), calls.into_iter().cycle());
        project.model.respond_with(move |_| cycle.next());
        assert_has(editor.try_prompt("go").error(), "16 times, with the same result");
        assert!(project.model.requests().len() <= 17 * length);
        assert_eq!(project.last_request().matches("You keep making the same call").count(), 1);
    }
    let (project, mut editor) = project_with("status", "running\n");
    for poll in ["sleep 0.01; cat status", "sleep 0.01; test -e done", "echo . >> status; wc -l < status"] {
        assert_eq!(results_of(&project, &mut editor, (0..20).map(|_| bash(poll))).len(), 20);
    }
    assert_lacks(project.last_request(), "You keep making");
}

#[test]
fn an_argument_is_obeyed_or_named_and_a_change_with_an_unknown_one_is_refused() {
    let (project, mut editor) = project_with("dir/a.txt", "one\ntwo\nthree\n");
    let mut call = |name: &str, arguments: Value| result_of(&project, &mut editor, Reply::call(name, arguments));
    for lines in [
        json!({ "start_line": 2, "end_line": 2 }),
        json!({ "view_range": [2, 2] }),
        json!({ "Offset": "2", "limit": 1 }),
    ] {
        let mut arguments = lines;
        arguments["filePath"] = json!("dir/a.txt");
        assert_eq!(call("read", arguments), "[dir/a.txt, lines 2-2 of 3]\ntwo\n");
    }
    let result = call("read", json!({ "path": "dir/a.txt", "tail": 1, "file": "b.txt", "pages": null }));
    assert_has(result, "three\n[Ignored: `file`, `tail`. The arguments of read are: path, offset, limit]");
    let listing = json!({ "command": "ls", "workdir": "dir", "description": "List", "run_in_background": false });
    assert_eq!(call("bash", listing), "exit 0\na.txt");

    let elsewhere = json!({ "old_text": "one", "new_text": "1", "path": "b.txt" });
    for (name, arguments, unknown) in [
        ("write", json!({ "path": "dir/a.txt", "content": "four\n", "append": true }), "`append`"),
        ("edit", json!({ "path": "dir/a.txt", "old_text": "one", "new_text": "1", "dry_run": true }), "`dry_run`"),
        ("edit", json!({ "path": "dir/a.txt", "edits": [elsewhere] }), "`path`"),
        ("bash", json!({ "command": "rm dir/a.txt", "host": "other" }), "`host`"),
    ] {
        assert_has(call(name, arguments), &format!("Not run, since it cannot obey {unknown}"));
    }
    assert_eq!(project.read("dir/a.txt"), "one\ntwo\nthree\n");
}

#[test]
fn a_text_that_begins_with_a_bom_gives_the_file_one() {
    let (project, mut editor) = project_with("closed.txt", "\u{feff}old\n");
    project.write("edited.txt", "\u{feff}old\n");
    let changes = [
        write("closed.txt", "\u{feff}new\n"),
        write("new.txt", "\u{feff}new\n"),
        edit("edited.txt", "old", "\u{feff}new"),
    ];
    results_of(&project, &mut editor, [read("closed.txt")].into_iter().chain(changes));
    ["closed.txt", "new.txt", "edited.txt"].iter().for_each(|name| assert_eq!(project.read(name), "\u{feff}new\n"));
}
