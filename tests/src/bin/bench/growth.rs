//! Work whose cost must grow no faster than its size: each is measured at one size and at ten times it.

use std::time::Duration;

use serde_json::json;
use thresh_tests::{fake::Reply, harness::*};

use super::{percentile, timed};

/// Large enough that no step stops to make room.
const WINDOW: u64 = 2_000_000;

fn compare_times(size: usize, unit: &str, measure: fn(usize) -> Duration) {
    let [small, large] = [size, 10 * size].map(|size| percentile(&[(); 3].map(|()| measure(size)), 50));
    let ratio = large.div_duration_f64(small);
    println!("  median of 3: {small:.1?} at {size} {unit}, {large:.1?} at {} {unit}, ratio {ratio:.1}", 10 * size);
}

/// The first turn pays for loading the tokenizer.
fn warm_project(text: &str) -> (Project, Editor) {
    let project = Project::new(WINDOW);
    project.write("a.txt", text);
    let mut editor = project.editor();
    editor.prompt("warm up");
    (project, editor)
}

/// Runs a turn, and gives the time until the model's text. The end of a turn would add a wait for the meter.
fn time_to_answer(editor: &mut Editor) -> Duration {
    editor.received.clear();
    let (time, turn) = timed(|| {
        let turn = editor.start_turn("go");
        editor.wait_for_event(turn, "text");
        turn
    });
    editor.finish(turn).completed();
    time
}

/// Gives the time of the step with the edit and of the request after it.
fn replace_old_with_new(project: &Project, editor: &mut Editor) -> Duration {
    let edits = json!([{ "old_text": "old", "new_text": "new", "replace_all": true }]);
    project.model.push(Reply::call("edit", json!({ "path": "a.txt", "edits": edits })));
    let time = time_to_answer(editor);
    assert_lacks(project.read("a.txt"), "old");
    time
}

/// Distinct lines, of which one in `every` holds the word `old`.
fn source(lines: usize, every: usize) -> String {
    (0..lines).map(|line| format!("{}({line});\n", if line % every == 0 { "old" } else { "call" })).collect()
}

pub fn replace_all() {
    compare_times(30, "KB in one line", |kilobytes| {
        let (project, mut editor) = warm_project(&format!("{}\r\n", "old(1); ".repeat(kilobytes * 125)));
        replace_old_with_new(&project, &mut editor)
    });
}

pub fn formatter() {
    compare_times(4_000, "lines", |lines| {
        let (project, mut editor) = warm_project(&source(lines, 2));
        replace_old_with_new(&project, &mut editor);
        project.write("a.txt", project.read("a.txt").replace('(', " ("));
        time_to_answer(&mut editor)
    });
}

pub fn ledger() {
    const READS_PER_REPLY: usize = 250;
    compare_times(500, "files", |files| {
        let (project, mut editor) = warm_project("");
        let names: Vec<String> = (0..files).map(|file| format!("src/{file}.txt")).collect();
        names.iter().for_each(|name| project.write(name, lines(name, 2)));
        for names in names.chunks(READS_PER_REPLY) {
            let read = |reply: Reply, name| reply.and_call("read", json!({ "path": name }));
            project.model.push(names.iter().fold(Reply::default(), read));
        }
        editor.prompt("read them all");
        assert_eq!(editor.context()["files"].as_array().unwrap().len(), files);
        percentile(&[(); 5].map(|()| time_to_answer(&mut editor)), 50)
    });
}

pub fn log() {
    let [small, large] = [500, 5_000].map(|kilobytes| {
        let half = "call(1); ".repeat(kilobytes * 500 / 9);
        let (project, mut editor) = warm_project(&format!("{half}old(2); {half}\n"));
        let before = editor.log_path.metadata().unwrap().len();
        project.model.push(edit("a.txt", "old(2)", "new(2)"));
        assert_has(editor.prompt("go").results()[0], "Applied");
        editor.log_path.metadata().unwrap().len() - before
    });
    let ratio = large as f64 / small as f64;
    println!("  a small edit to one line logs {small} bytes at 500 KB, {large} bytes at 5000 KB, ratio {ratio:.1}");
}
