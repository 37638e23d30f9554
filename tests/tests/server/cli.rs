//! The command line.

use std::{io::Write, process::Stdio};

use super::*;

#[test]
fn run_puts_the_answer_on_stdout_and_the_rest_on_stderr() {
    let project = Project::new(200_000);
    project.write("a.txt", "one\n");
    project.model.push(read("a.txt"));
    project.model.push(Reply::text("It says one."));
    let (code, stdout, stderr) = project.run(&["run", "what", "is", "there?"]);
    assert_eq!((code, stdout.as_str()), (0, "It says one.\n"));
    assert_has(&stderr, "* read a.txt");
    assert_has(&stderr, "of 200.0k tokens");

    let (_, stdout, _) = project.run(&["run", "--continue", "--json", "and then?"]);
    let events: Vec<Value> = stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&events[events.len() - 2]["kind"], &events[events.len() - 1]["outcome"]], ["usage", "completed"]);
    assert_has(project.last_request(), "It says one.");

    let mut child =
        project.command().arg("run").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"from a pipe").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(project.model.last_request().messages.len(), 1);
    let titles: Vec<String> =
        project.succeed(&["sessions"]).lines().map(|line| line.split("  ").last().unwrap().to_owned()).collect();
    assert_eq!(titles, ["from a pipe", "what is there?"]);
}

#[test]
#[cfg(unix)]
fn exit_codes_tell_failure_bad_arguments_and_cancelling_apart() {
    let project = Project::new(200_000);
    assert_has(project.run(&["run", "--continue", "x"]).2, "has no session yet");
    project.model.push(Reply::error(400, "no such model"));
    assert_eq!(
        [&["run", "x"][..], &["run"], &["run", "--nope"], &["show", "nope"]].map(|args| project.run(args).0),
        [1, 2, 2, 1]
    );

    project.model.push(bash("sleep 600 & echo $! > pid; wait"));
    let mut child = project.command().args(["run", "x"]).stderr(Stdio::null()).spawn().unwrap();
    let pid = line_in(&project, "pid");
    assert!(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    eventually("the command ends", || !is_running(&pid));
}

#[test]
fn without_a_terminal_only_flags_allow_changes() {
    let project = Project::new(200_000).with("permissions", json!({}));
    for (flags, allowed) in [
        (&[][..], false),
        (&["--allow-edits", "--allow-bash", "--plan"], false),
        (&["--allow-edits", "--allow-bash"], true),
    ] {
        project.model.push(write("a", "x").and_call("bash", json!({ "command": "touch b" })));
        project.succeed(&[&["run", "go"], flags].concat());
        assert_eq!([project.path("a").exists(), project.path("b").exists()], [allowed; 2]);
    }
}

#[test]
#[cfg(unix)]
fn the_context_can_be_inspected_and_managed() {
    let project = Project::new(200_000).with_env("EDITOR", "sh -c 'echo edited by hand > \"$0\"'");
    ["a.txt", "b.txt", "c.txt"].iter().for_each(|name| project.write(name, lines(name, 300)));
    [read("a.txt"), read("b.txt"), read("c.txt"), Reply::text(words(3_000))]
        .into_iter()
        .for_each(|reply| project.model.push(reply));
    project.succeed(&["run", "first prompt"]);
    project.write("a.txt", "changed\n");
    let context = project.succeed(&["context", "--entries"]);
    ["stale       a.txt", "fresh       b.txt", "read c.txt", "A prune would free 3.", "4 requests:"]
        .iter()
        .for_each(|part| assert_has(&context, part));
    assert_has(project.succeed(&["prune"]), "Pruned");
    assert_has(project.succeed(&["undo"]), "Undone");
    project.succeed(&["pin", "b.txt"]);
    project.succeed(&["drop", "c.txt"]);
    assert_has(project.succeed(&["context"]), "b.txt (pinned)");
    assert_lacks(project.succeed(&["context"]), "c.txt");
    project.succeed(&["unpin", "b.txt"]);

    let preview = project.succeed(&["compact", "--preview"]);
    ["first prompt", "Summary number 1", "Nothing was changed"].iter().for_each(|part| assert_has(&preview, part));
    project.succeed(&["compact", "--edit"]);
    assert_has(project.succeed(&["show"]), "| edited by hand");
    project.succeed(&["undo"]);
    assert_has(project.succeed(&["compact", "--focus", "the tests"]), "Compacted");
    assert_has(&project.summary_requests()[2], "focus on: the tests");
    let transcript = project.succeed(&["show"]);
    ["## Turn 1", "> first prompt", "* read a.txt", "- Pruned", "- Compacted", "| Summary number 3"]
        .iter()
        .for_each(|part| assert_has(&transcript, part));
}

#[test]
fn changes_can_be_reviewed_reverted_and_rewound() {
    let project = Project::new(200_000);
    project.write("a.txt", "one\n");
    for (old, new) in [("one", "two"), ("two", "three")] {
        project.model.push(edit("a.txt", old, new));
        project.succeed(&["run", &format!("make it {new}"), if old == "one" { "--allow-edits" } else { "--continue" }]);
    }
    assert_eq!(project.succeed(&["diff", "--turn", "1"]), "--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n");
    let (code, _, stderr) = project.run(&["revert", "--turn", "1"]);
    assert_eq!((code, stderr.contains("a.txt was left as it is")), (1, true));
    project.succeed(&["revert"]);
    assert_eq!(project.read("a.txt"), "two\n");
    assert_eq!(project.run(&["rewind", "1", "--revert"]).1, "make it two\n");
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn the_demo_goes_through_every_stage_and_leaves_the_files_alone() {
    let project = Project::new(200_000);
    let sources = concat!(env!("CARGO_MANIFEST_DIR"), "/../server");
    let output = project.succeed(&["demo", sources]);
    let stages =
        ["replies are scripted", "this line is not saved", "stale  ", "- Pruned", "- Compacted", "[Checkpoint."];
    assert!(
        stages.map(|stage| output.find(stage).unwrap_or_else(|| panic!("no {stage:?} in {output}"))).is_sorted(),
        "{output}"
    );

    assert_has(project.run(&["demo"]).2, "holds no text files");
    project.write("tiny.py", "print(1)\n");
    assert_has(project.succeed(&["demo"]), "- Compacted");
    assert_eq!(
        (project.read("tiny.py").as_str(), project.home.join("sessions").exists(), project.model.requests().len()),
        ("print(1)\n", false, 0)
    );
}

#[test]
fn the_live_demo_uses_the_configured_model() {
    let project = Project::new(200_000);
    (0..12).for_each(|file| project.write(&format!("{file}.rs"), lines(&format!("f{file}"), 150)));
    project.model.respond_with(|request| {
        let last = request.messages.last().filter(|last| request.has_tools && last.role == "user")?;
        Some(read(last.text.split('`').nth_back(1)?))
            .filter(|_| last.text.contains("Read `") && !last.text.starts_with('['))
    });
    let output = project.succeed(&["demo", "--live"]);
    ["your configured model", "- Compacted", "Summary number 1"].iter().for_each(|part| assert_has(&output, part));
}

#[test]
fn version_and_completions() {
    let project = Project::new(200_000);
    assert_eq!(project.succeed(&["--version"]), format!("thresh {}\n", env!("CARGO_PKG_VERSION")));
    ["bash", "zsh", "fish", "powershell"]
        .iter()
        .for_each(|shell| assert_has(project.succeed(&["completions", shell]), "allow-edits"));
}

#[test]
#[cfg(unix)]
fn a_signal_ends_a_run_whose_output_nobody_reads() {
    for (flags, last) in [(&[][..], bash("echo > started; sleep 600")), (&["--json"], bash("echo > started"))] {
        let project = Project::new(2_000_000).with("model.max_output_tokens", 500_000);
        project.save_settings();
        project.model.push(last.with_text(words(40_000)));
        let mut command = project.command();
        let mut child =
            command.arg("run").args(flags).arg("x").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        line_in(&project, "started");
        assert!(std::process::Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
        eventually("it ends", || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_has(project.succeed(&["show", "--json"]), "turnEnded");
    }
}

#[test]
fn a_run_ends_without_a_word_from_the_runtime() {
    let project = Project::new(200_000);
    // The meter must still be at work on it when the turn ends.
    project.write("a", lines("a", 40_000));
    for number in 0..12 {
        project.model.push(read("a"));
        project.model.push(if number % 2 == 0 { Reply::text("Fine.") } else { Reply::error(400, "no") });
        let (code, _, stderr) = project.run(&["run", "x"]);
        assert_eq!(code, number % 2);
        assert_lacks(stderr, "panicked");
    }
}
