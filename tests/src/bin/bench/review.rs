//! What review and going back cost, at one size and at ten times it.

use std::time::Duration;

use serde_json::{Value, json};
use thresh_tests::{fake::Reply, harness::*};

use super::{peak_megabytes, timed};

const WINDOW: u64 = 2_000_000;

fn with_hunks(hunks: usize) -> (Project, Editor) {
    let project = Project::new(WINDOW);
    project.write(
        "a.txt",
        (0..hunks).map(|hunk| format!("old({hunk});\n{}", lines(&hunk.to_string(), 9))).collect::<String>(),
    );
    let mut editor = project.editor();
    let edits = json!([{ "old_text": "old(", "new_text": "fresh(", "replace_all": true }]);
    project.model.push(Reply::call("edit", json!({ "path": "a.txt", "edits": edits })));
    editor.prompt("go");
    (project, editor)
}

/// Lists what is to review, reverts it, restores it, and takes it all back.
fn report_times(size: usize, unit: &str, editor: &mut Editor) {
    let mut time = |method: &str| -> Duration {
        let (time, answer) = timed(|| editor.request(&format!("thresh/{method}"), json!({})));
        assert!(answer["conflicts"].as_array().is_none_or(Vec::is_empty), "{answer}");
        editor.received.clear();
        time
    };
    let [list, revert, restore, take_back] = ["pendingChanges", "revert", "restore", "takeBack"].map(&mut time);
    let peak = peak_megabytes(editor);
    println!(
        "  {size} {unit}: list {list:.1?}, revert {revert:.1?}, restore {restore:.1?}, take back {take_back:.1?}, peak {peak} MB"
    );
}

pub fn hunks() {
    for hunks in [200, 2_000] {
        let (_project, mut editor) = with_hunks(hunks);
        editor.open("a.txt");
        editor.replace_lines("a.txt", 5..5, "typed\n");
        report_times(hunks, "hunks", &mut editor);
    }
}

pub fn files() {
    for files in [1_000, 10_000] {
        let project = Project::new(WINDOW);
        (0..files).for_each(|file| project.write(&format!("{}/{file}.txt", file / 100), lines(&file.to_string(), 25)));
        let mut editor = project.editor();
        project.model.push(bash("find . -name '*.txt' | xargs sed -i 's/-7 done/-7 changed/'"));
        editor.prompt("go");
        report_times(files, "files", &mut editor);
    }
}

pub fn keeping() {
    for hunks in [50, 500] {
        let (_project, mut editor) = with_hunks(hunks);
        let before = editor.log_path.metadata().unwrap().len();
        let listed: Value = editor.request("thresh/pendingChanges", json!({}));
        for hunk in listed["files"][0]["hunks"].as_array().unwrap() {
            editor.request("thresh/keep", json!({ "path": "a.txt", "hunkId": hunk["id"] }));
        }
        println!(
            "  keeping {hunks} hunks one by one logs {} bytes",
            editor.log_path.metadata().unwrap().len() - before
        );
    }
}
