//! However large a file, the user can stop the work on it.

use super::*;

#[test]
fn a_cancel_ends_a_replace_all_in_one_line_of_five_megabytes() {
    let line = |word: &str| format!("{}\r\n", format!("{word}(1); ").repeat(625_000));
    let (project, mut editor) = project_with("a.js", line("old"));
    let edits = json!([{ "old_text": "old", "new_text": "new", "replace_all": true }]);
    project.model.push(Reply::call("edit", json!({ "path": "a.js", "edits": edits })));
    // Should the edit be done first, the turn is still there to be cancelled.
    project.model.push(Reply::text("Thinking").hang());

    let turn = editor.start_turn("rename it");
    editor.wait_for_event(turn, "toolCall");
    // A cancel that comes before the edit has begun would prove nothing.
    std::thread::sleep(std::time::Duration::from_millis(200));
    editor.request("thresh/cancel", json!({}));
    assert_eq!(editor.finish(turn).end()["outcome"], "cancelled");
    assert!([line("old"), line("new")].contains(&project.read("a.js")), "the file is half changed");
}
