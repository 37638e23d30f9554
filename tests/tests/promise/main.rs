//! The ledger's promise: whatever file text a request shows is in the file now, or is followed by a notice that takes
//! it back.

mod cancel;
mod copies;
mod judge;
mod meter;
mod notices;
mod random;
mod secrets;

use serde_json::{Value, json};
use thresh_tests::{fake::Reply, harness::*};

/// A project with one file, and an editor on it.
fn project_with(name: &str, text: impl AsRef<[u8]>) -> (Project, Editor) {
    let project = Project::new(200_000);
    project.write(name, text);
    let editor = project.editor();
    (project, editor)
}

/// Runs a turn of these calls.
#[track_caller]
fn run_calls(project: &Project, editor: &mut Editor, replies: impl IntoIterator<Item = Reply>) -> Turn {
    replies.into_iter().for_each(|reply| project.model.push(reply));
    editor.prompt("go")
}

fn read_lines(path: &str, offset: u64, limit: u64) -> Reply {
    Reply::call("read", json!({ "path": path, "offset": offset, "limit": limit }))
}

fn grep(pattern: &str) -> Reply {
    Reply::call("grep", json!({ "pattern": pattern }))
}

#[track_caller]
fn change_on_disk(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert_has(&text, old);
    project.write(path, text.replace(old, new));
}

/// Sends a prompt, and gives all that the model then reads.
#[track_caller]
fn next_request(project: &Project, editor: &mut Editor) -> String {
    editor.prompt("next");
    project.last_request()
}

/// Sends a prompt, and gives the messages between the model's last reply and that prompt.
#[track_caller]
fn news(project: &Project, editor: &mut Editor) -> Vec<String> {
    editor.prompt("next");
    let messages = project.model.last_request().messages;
    let since_reply = messages.rsplit(|message| message.role == "assistant").next().unwrap();
    since_reply.iter().map(|message| message.text.clone()).filter(|text| text != "next").collect()
}

/// What the context view says of a file. Null if it does not list it.
#[track_caller]
fn file_in_view(editor: &mut Editor, path: &str) -> Value {
    let context = editor.context();
    context["files"].as_array().unwrap().iter().find(|file| file["path"] == path).cloned().unwrap_or_default()
}

/// Talks until all before is old enough to be summarized, and compacts.
#[track_caller]
fn compact_all(project: &Project, editor: &mut Editor) {
    for _ in 0..3 {
        run_calls(project, editor, [Reply::text(words(12_000))]);
    }
    editor.compact().completed();
}
