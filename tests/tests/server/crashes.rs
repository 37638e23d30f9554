//! The log under kills, damage, a full disk and a second process.

use std::fs;

use super::*;

fn joined(events: &[Value], kind: &str, turn: &Value) -> String {
    events
        .iter()
        .filter(|event| event["kind"] == kind && event["turnId"] == *turn)
        .map(|event| text(&event["text"]))
        .collect()
}

/// Each round resumes the session, checks it against all that the last process said, works, and is killed.
fn kill_repeatedly(seed: u64, kills: usize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let project = Project::new(8_000);
    project.write("a.txt", lines("a", 100));
    let (mut step, mut script) = (0, random.fork());
    project.model.respond_with(move |request| {
        step += 1;
        let reply = match script.u8(..6) {
            _ if !request.has_tools => return None,
            0 => read("a.txt"),
            1 => write(&format!("new/{step}"), &lines("new", 20)),
            2 => bash("cat a.txt").and_call("read", json!({ "path": "a.txt" })),
            3 => bash("true").with_text(words(900)),
            _ => Reply::text(format!("reply-{step} {}", words(20))).with_reasoning("thinking it over"),
        };
        Some(reply)
    });
    let mut editor = project.editor();
    for round in 0..kills {
        editor.begin("thresh/prompt", json!({ "text": format!("prompt-{round}") }));
        editor.begin(if random.bool() { "thresh/compact" } else { "thresh/prompt" }, json!({ "text": "queued" }));
        // Up to a random message and then a random moment more, so that the kills spread over all phases.
        let (start, messages) = (editor.received.len(), random.usize(..40));
        let is_end = |message: &&Value| message["params"]["kind"] == "turnEnded";
        while editor.received.len() < start + messages && editor.received[start..].iter().filter(is_end).count() < 2 {
            editor.receive("the next message");
        }
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..3_000)));
        editor.kill();

        let told: Vec<Value> = editor.notifications("thresh/event").cloned().collect();
        editor = project.resume(&editor.session_id);
        let history = editor.history();
        let withdrawn: Vec<&Value> =
            history.iter().filter_map(|event| event["withdrawn"].as_array()).flatten().collect();
        let returned = editor.request("thresh/listMessages", json!({}))["returned"].take();
        for event in &told {
            match text(&event["kind"]) {
                "prompt" if withdrawn.contains(&&event["entryId"]) => {
                    assert!(returned.as_array().unwrap().iter().any(|message| message["text"] == event["text"]));
                }
                // What came of an answer that never began leaves with its prompt.
                "reasoning" if withdrawn.contains(&&event["replyId"]) => {}
                kind @ ("text" | "reasoning") => assert!(
                    joined(&history, kind, &event["turnId"]).starts_with(&joined(&told, kind, &event["turnId"])),
                    "{event}"
                ),
                "toolOutput" | "retry" => {}
                _ => assert!(history.contains(event), "seed {seed}, round {round}: lost {event}"),
            }
        }
        let ended = |turn: &Value| {
            history.iter().filter(|event| event["kind"] == "turnEnded" && event["turnId"] == *turn).count()
        };
        assert!(history.iter().filter(|event| event["kind"] == "queued").all(|event| ended(&event["turnId"]) == 1));
    }
    editor.prompt("the last");
    let reported: Vec<Value> =
        editor.history().iter().flat_map(|event| event["changed"].as_array().cloned().unwrap_or_default()).collect();
    for file in fs::read_dir(project.path("new")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap())
    {
        assert!(
            reported.contains(&json!(format!("new/{file}")))
                && project.read(&format!("new/{file}")) == lines("new", 20)
        );
    }
    assert!(editor.records().iter().any(|record| record["type"] == "compaction"));
    assert_eq!(project.model.overflows(), 0);
}

#[test]
fn two_hundred_kills_lose_nothing_that_the_client_was_told() {
    std::thread::scope(|scope| (1..=4).for_each(|seed| _ = scope.spawn(move || kill_repeatedly(seed, 50))));
}

#[test]
fn a_log_cut_anywhere_in_a_compaction_gives_the_old_context_or_the_new() {
    let (project, mut editor) = project_with("a", "");
    talk(&project, &mut editor, 6, 1_000);
    let (log, before) = (editor.log_path.clone(), fs::read(&editor.log_path).unwrap().len());
    editor.compact().completed();
    let id = editor.quit();
    let whole = fs::read(&log).unwrap();
    let line_ends = (before..whole.len()).filter(|&at| whole[at] == b'\n');
    let mut outcomes = Vec::new();
    for length in line_ends.flat_map(|end| [end - 20, end, end + 1]) {
        fs::write(&log, &whole[..length]).unwrap();
        project.resume(&id).prompt("next");
        let request = project.last_request();
        assert_ne!(request.contains("answer-0 "), request.contains("Summary number 1"));
        outcomes.push(request.contains("Summary number 1"));
    }
    assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[outcomes.len() - 1]);
}

fn finished_session() -> (Project, String, std::path::PathBuf) {
    let (project, mut editor) = project_with("a.txt", "one\n");
    results_of(&project, &mut editor, [read("a.txt"), Reply::text("the answer")]);
    let log = editor.log_path.clone();
    (project, editor.quit(), log)
}

#[test]
fn a_torn_last_record_is_set_aside_and_reported() {
    let (project, id, log) = finished_session();
    fs::write(&log, fs::read_to_string(&log).unwrap() + r#"{"id":99,"half"#).unwrap();
    let mut editor = project.resume(&id);
    assert_has(json!(editor.history()).to_string(), "ended in half a record");
    editor.prompt("next");
    assert_has(project.last_request(), "the answer");
    assert_eq!(fs::read_to_string(log.with_file_name("torn-records.txt")).unwrap(), "{\"id\":99,\"half\n");
    assert_eq!(editor.records().last().unwrap()["type"], "turnEnd");
}

#[test]
fn damage_to_any_one_line_is_reported_and_left_in_place() {
    let (project, id, log) = finished_session();
    let whole = fs::read_to_string(&log).unwrap();
    for (index, line) in whole.lines().enumerate() {
        let damaged = whole.replace(line, &format!("\0\0{}", &line[20..]));
        fs::write(&log, &damaged).unwrap();
        let mut editor = project.resume(&id);
        assert_has(json!(editor.history()).to_string(), &format!("1 damaged line ({})", index + 1));
        editor.prompt("next");
        assert!(fs::read_to_string(&log).unwrap().starts_with(&damaged));
    }
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let (project, id, log) = finished_session();
    let newer = fs::read_to_string(&log).unwrap().replacen("\"format\":1", "\"format\":2", 1) + "half";
    fs::write(&log, &newer).unwrap();
    assert_has(project.editor().refusal("thresh/resumeSession", json!({ "sessionId": id })), "it has format 2");
    assert_eq!(fs::read_to_string(&log).unwrap(), newer);
}

#[test]
#[cfg(unix)]
fn a_full_disk_fails_the_turn_and_destroys_nothing() {
    let (project, id, _) = finished_session();
    project.write("big.txt", lines("big", 1_200));
    // A limit on the size of files fails writes part way, as a full disk does.
    let mut limited = project.command_of("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 30; exec \"$0\" lsp"]).arg(binary());
    let mut editor = Editor::spawn(&project, Client::Plugin, limited);
    editor.initialize(&project, json!({}));
    editor.open_session("thresh/resumeSession", json!({ "sessionId": id }));
    assert_has(result_of(&project, &mut editor, edit("big.txt", "big-7 ", "x ")), "Cannot change big.txt");
    assert_eq!((project.read("big.txt"), fs::read_dir(&project.root).unwrap().count()), (lines("big", 1_200), 2));
    project.model.push(read("big.txt"));
    assert_has(editor.try_prompt("go").error(), "Cannot write the session log");
    assert_has(editor.refusal("thresh/prompt", json!({ "text": words(10_000) })), "Cannot write the session log");
    editor.prompt("a short one fits");
    let mut editor = project.resume(&editor.quit());
    assert_lacks(json!(editor.history()).to_string(), "damaged");
    editor.prompt("next");
    assert_has(project.last_request(), "the answer");
}

#[test]
fn two_processes_cannot_write_one_session_but_may_read_it() {
    let (project, id, _) = finished_session();
    let (mut first, mut second) = (project.resume(&id), project.editor());
    assert_has(
        second.refusal("thresh/resumeSession", json!({ "sessionId": id })),
        "another Thresh process has it open",
    );
    assert_has(project.succeed(&["show", &id]), "the answer");
    first.request("thresh/closeSession", json!({}));
    second.open_session("thresh/resumeSession", json!({ "sessionId": id }));
    second.prompt("mine now");
    assert_has(first.refusal("thresh/prompt", json!({ "text": "x" })), "not open");
}

#[test]
#[cfg(unix)]
fn logs_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let (_project, _, log) = finished_session();
    let modes: Vec<u32> =
        log.ancestors().take(3).map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600, 0o700, 0o700]);
}
