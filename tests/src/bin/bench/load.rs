//! Large buffers, large trees and large output.

use std::time::Duration;

use serde_json::json;
use thresh_tests::{fake::Reply, harness::*};

use super::{peak_megabytes, percentile, timed};

/// A keystroke has no answer, so each is followed by a request that does nothing. The server reads in order.
fn type_keys(editor: &mut Editor, keys: usize) -> Vec<Duration> {
    let uri = editor.uri("big.txt");
    let key = |version: usize| {
        let at = json!({ "line": if version.is_multiple_of(2) { 100 } else { 150_000 }, "character": 4 });
        let change = json!({ "range": { "start": at, "end": at }, "text": "x" });
        std::thread::sleep(Duration::from_millis(5));
        editor.received.clear();
        let (time, _) = timed(|| {
            editor.notify(
                "textDocument/didChange",
                json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] }),
            );
            editor.try_request("bench/nothing", json!({}))
        });
        time
    };
    (1..=keys).map(key).collect()
}

pub fn keystroke() {
    let project = Project::new(200_000);
    let text = lines("big", 270_000);
    project.write("big.txt", &text);
    let mut editor = project.editor();
    editor.open("big.txt");
    project.model.push(read("big.txt"));
    editor.prompt("read it");
    let report = |when: &str, times: Vec<Duration>| {
        let [median, high] = [50, 99].map(|percent| percentile(&times, percent));
        println!(
            "  {when}, {:.1} MB buffer, {} keys: median {median:.2?}, p99 {high:.2?}",
            text.len() as f64 / 1e6,
            times.len()
        );
    };
    report("idle", type_keys(&mut editor, 2_000));

    project.model.respond_with(|_| {
        Some(Reply::call("read", json!({ "path": "big.txt", "limit": 200 })).with_text(words(100)).slow(5))
    });
    let before = project.model.requests().len();
    editor.start_turn("keep reading");
    let times = type_keys(&mut editor, 2_000);
    report(&format!("during a turn of {} steps", project.model.requests().len() - before), times);
}

pub fn buffers() {
    let project = Project::new(200_000);
    let names: Vec<String> = (0..1_000).map(|file| format!("src/{file}.txt")).collect();
    names.iter().for_each(|name| project.write(name, lines(name, 300)));
    let mut editor = project.editor();
    editor.prompt("warm up");
    let (opening, _) = timed(|| {
        names.iter().for_each(|name| editor.open(name));
        editor.context()
    });
    names.iter().step_by(10).for_each(|name| editor.type_over(name, "let", "typed"));
    project.model.push(Reply::call("grep", json!({ "pattern": "typed" })));
    project.model.push(bash("true"));
    let (turn, result) = timed(|| editor.prompt("search"));
    assert_eq!(result.results()[0].lines().count(), 100);
    println!(
        "  1,000 buffers, 100 unsaved: open {opening:.0?}, a turn with grep and bash {turn:.0?}, peak {} MB",
        peak_megabytes(&editor)
    );
}

pub fn grep() {
    let project = Project::new(200_000);
    let text = lines("hay", 25);
    (0..100_000).for_each(|file| project.write(&format!("{}/{}/{file}.txt", file % 50, file % 1_000), &text));
    project.write("49/999/last.txt", "needle\n");
    let mut editor = project.editor();
    editor.prompt("warm up");
    for (tool, pattern) in [("grep", "needle"), ("find", "last.*")] {
        let mut search = || {
            project.model.push(Reply::call(tool, json!({ "pattern": pattern })));
            let (time, turn) = timed(|| editor.prompt("search"));
            assert_has(turn.results()[0], "last.txt");
            time
        };
        println!(
            "  a turn with {tool} in 100,000 files of 1 KB: median of 5, {:.0?}",
            percentile(&[(); 5].map(|()| search()), 50)
        );
    }
    println!("  peak {} MB", peak_megabytes(&editor));
}

pub fn output() {
    let project = Project::new(200_000);
    let mut editor = project.editor();
    editor.prompt("warm up");
    let before = peak_megabytes(&editor);
    project.model.push(bash("yes 'a line of output' | head -c 1000000000"));
    let (time, turn) = timed(|| editor.prompt("flood"));
    assert_has(turn.results()[0], "exit 0");
    println!("  1 GB of output: {time:.1?}, peak {before} MB before and {} MB after", peak_megabytes(&editor));
}
