//! What the sandbox, and the watch on the workspace, add to a command.

use std::time::{Duration, Instant};

use thresh_tests::harness::*;

use super::{peak_megabytes, percentile};

const COMMANDS: usize = 21;

pub fn overhead() {
    for files in [0, 10_000, 100_000] {
        let mut project = Project::new(200_000);
        let text = lines("hay", 25);
        (0..files).for_each(|file| project.write(&format!("{}/{}/{file}.txt", file / 1_000, file / 20), &text));
        project.git(&["init"]);
        // A file that was written a moment ago is read again each time, since its next change may not show.
        std::thread::sleep(Duration::from_secs(3));
        for policy in ["allow", "sandbox"] {
            project = project.with("permissions.bash", policy);
            let mut editor = project.editor();
            let times = time_commands(&project, &mut editor);
            println!(
                "  {files} files, {policy}: the first {:.1?}, then a median of {:.1?}, peak {} MB",
                times[0],
                percentile(&times[1..], 50),
                peak_megabytes(&editor)
            );
        }
    }
}

/// From each call to its result.
fn time_commands(project: &Project, editor: &mut Editor) -> Vec<Duration> {
    (0..COMMANDS).for_each(|number| project.model.push(bash(&format!("echo {number}"))));
    let turn = editor.start_turn("go");
    let (mut times, mut called) = (Vec::new(), Instant::now());
    while times.len() < COMMANDS {
        editor.receive("a command's result");
        let event = &editor.received.last().unwrap()["params"];
        if event["kind"] == "toolCall" {
            called = Instant::now();
        } else if event["kind"] == "toolResult" {
            assert_has(event["text"].as_str().unwrap(), "exit 0");
            times.push(called.elapsed());
        }
    }
    editor.finish(turn).completed();
    times
}
