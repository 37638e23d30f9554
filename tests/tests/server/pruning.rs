//! What a prune removes and keeps, and when it happens.

use super::*;

fn with_superseded_reads(project: &Project) -> Vec<Reply> {
    project.write("a.txt", lines("a", 900));
    project.write("b.txt", lines("b", 900));
    vec![read_lines("a.txt", 2, 899), read("b.txt"), read("a.txt")]
}

#[test]
fn stale_and_superseded_reads_go_first_and_then_no_summary_is_needed() {
    let project = Project::new(32_000).with("compaction.prune", "when-full");
    ["stale", "twice", "fresh"].iter().for_each(|name| project.write(name, lines(name, 630)));
    let mut editor = project.editor();
    editor.open("stale");
    results_of(&project, &mut editor, [read("stale"), read_lines("twice", 2, 629), read("twice")]);
    editor.type_over("stale", &lines("stale", 630), "rewritten\n");
    project.model.push(read("fresh"));
    let turn = editor.prompt("go on");
    assert_eq!((turn.of("pruned")[0]["trigger"].as_str(), project.summary_requests().len()), (Some("window"), 0));
    let request = project.last_request();
    assert_eq!(["stale-7 ", "twice-7 ", "fresh-7 "].map(|line| request.matches(line).count()), [0, 1, 1]);
    assert_has(&request, ": stale]");
    assert_has(&request, ": a later copy follows]");
    assert_has(std::fs::read_to_string(&editor.log_path).unwrap(), "stale-7 ");
}

#[test]
fn a_file_in_use_ends_as_one_current_copy_and_the_rest_as_stubs() {
    let (project, mut editor) = project_with("work.txt", lines("w", 300));
    project.write("left.txt", lines("left", 900));
    project.write("log", lines("out", 400));
    let version = |step: usize| if step == 0 { "w-3 ".to_owned() } else { format!("{}v{step} ", words(200)) };
    let edits = (0..60).map(|step| edit("work.txt", &version(step), &version(step + 1)));
    let start = [
        read("left.txt").with_text(lines("plan", 8)),
        write("made.txt", &lines("made", 300)),
        bash("cat log; exit 4"),
        read_lines("work.txt", 1, 200),
    ];
    results_of(&project, &mut editor, start.into_iter().chain(edits));
    for request in project.model.requests() {
        let request = request.text();
        // The model is never without the lines that it is working on.
        assert!(request.contains("w-150 ") || !request.contains("work.txt"));
    }
    let request = project.last_request();
    assert_eq!(
        ["left-7 ", "made-7 ", "out-7 ", "w-3 ", "v2 ", "w-150 ", "w-250 "].map(|line| request.matches(line).count()),
        [0, 0, 0, 0, 0, 1, 0]
    );
    assert_has(&request, "v60 ");
    assert_has(&request, "bash cat log; exit 4: exit 4");
    assert_has(&request, lines("plan", 8).trim());
    assert_has(&request, "[work.txt now, lines 1-");
    assert!(project.summary_requests().is_empty());

    let id = request
        .lines()
        .find_map(|line| line.strip_prefix('#')?.strip_suffix(" write made.txt"))
        .expect("a digest lists the write");
    assert_has(result_of(&project, &mut editor, Reply::call("recall", json!({ "id": id }))), "made-299 ");
}

#[test]
fn a_prune_waits_until_the_reads_paid_reach_the_cost_of_the_rewrite() {
    let steps_until_prune = |read_price: f64, mode: &str| {
        let project = Project::new(200_000).with("model.cache_read_price", read_price).with("compaction.prune", mode);
        project.write("a.txt", lines("a", 900));
        let start = [read("a.txt"), bash("true").with_text(words(18_000)), bash("rm a.txt")];
        start.into_iter().chain(idle_steps(19)).for_each(|reply| project.model.push(reply));
        let turn = project.editor().prompt("go");
        let steps = turn.events.iter().filter(|event| event["kind"] == "toolResult" || event["kind"] == "pruned");
        steps.into_iter().position(|event| event["kind"] == "pruned")
    };
    // 9k tokens can go, and 18k behind them must be written again: 18 × (1.25 - price) / (9 × price) requests,
    // and a third more for the risk.
    assert!((14..=18).contains(&steps_until_prune(0.2, "auto").unwrap()));
    assert!((4..=6).contains(&steps_until_prune(0.6, "auto").unwrap()));
    assert_eq!(
        [steps_until_prune(0.01, "auto"), steps_until_prune(0.6, "when-full"), steps_until_prune(0.6, "off")],
        [None; 3]
    );
}

#[test]
fn an_expired_cache_makes_a_prune_free() {
    let project = Project::new(200_000).with("model.cache_ttl_seconds", 3_600);
    let mut editor = project.editor();
    results_of(&project, &mut editor, with_superseded_reads(&project));
    assert!(editor.prompt("warm").of("pruned").is_empty());
    editor.configure(json!({ "model": { "cache_ttl_seconds": 1 } }));
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    assert_eq!(editor.prompt("cold").of("pruned")[0]["trigger"], "cacheExpired");
}

#[test]
fn with_pruning_off_a_full_window_is_summarized_without_the_stale_text() {
    let project = Project::new(16_000).with("compaction.prune", "off");
    let names = ["stale", "b", "c", "d", "e"];
    names.iter().for_each(|name| project.write(name, lines(name, 250)));
    let mut editor = project.editor();
    results_of(&project, &mut editor, [read("stale")]);
    project.write("stale", "rewritten\n");
    names[1..].iter().for_each(|name| project.model.push(read(name)));
    let turn = editor.prompt("go on");
    assert_eq!((turn.of("pruned").len(), turn.of("compacted").len()), (0, 1));
    assert_lacks(&project.summary_requests()[0], "stale-7 ");
    assert_has(&project.summary_requests()[0], "b-7 ");
}

#[test]
fn reclaimable_is_what_a_prune_frees_and_the_estimate_after_it_is_close() {
    let project = Project::new(200_000).with("compaction.prune", "when-full");
    project.model.set_chars_per_token(2.8);
    let mut editor = project.editor();
    results_of(&project, &mut editor, with_superseded_reads(&project));
    let before = editor.context();
    let sum: u64 = before["kinds"].as_array().unwrap().iter().map(|kind| number(&kind["tokens"])).sum();
    assert_eq!(before["tokens"], sum);
    editor.request("thresh/prune", json!({}));
    let after = editor.context();
    assert!((number(&before["tokens"]) - number(&after["tokens"])).abs_diff(number(&before["reclaimable"])) < 20);
    assert_eq!(
        [&before["estimated"], &after["estimated"], &after["reclaimable"]],
        [&json!(false), &json!(true), &json!(0)]
    );
    editor.prompt("x");
    assert!(project.model.last_request().tokens.abs_diff(number(&after["tokens"])) * 100 < number(&after["tokens"]));
    assert_has(editor.refusal("thresh/prune", json!({})), "nothing to prune");
}
