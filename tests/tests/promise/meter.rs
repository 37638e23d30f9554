//! The meter and the context view follow a closed file, with no prompt to set them off.

use super::*;

/// The first meter from now on that counts this many stale copies.
#[track_caller]
fn meter_after(editor: &mut Editor, stale_copies: u64, change: impl FnOnce()) -> Value {
    assert!(editor.notifications("thresh/usage").next_back().unwrap()["staleCopies"].is_u64(), "no staleCopies");
    editor.received.clear();
    change();
    let follows = |message: &Value| message["params"]["staleCopies"] == stale_copies;
    editor.wait("the meter follows the disk", follows)["params"].take()
}

#[test]
fn the_meter_and_the_view_follow_a_change_on_disk_and_agree() {
    let (project, mut editor) = project_with("a.txt", lines("a", 200));
    run_calls(&project, &mut editor, [read("a.txt")]);
    assert_eq!(file_in_view(&mut editor, "a.txt")["state"], "fresh");

    let meter = meter_after(&mut editor, 1, || change_on_disk(&project, "a.txt", "a-30 ", "mine "));
    assert!(number(&meter["reclaimable"]) > 1_000, "{meter}");
    assert_eq!(editor.context()["reclaimable"], meter["reclaimable"]);
    assert_eq!(file_in_view(&mut editor, "a.txt")["state"], "stale");

    let meter = meter_after(&mut editor, 0, || change_on_disk(&project, "a.txt", "mine ", "a-30 "));
    assert_eq!(meter["reclaimable"], 0);
}

#[test]
fn the_meter_follows_the_deletion_of_a_file() {
    let (project, mut editor) = project_with("a.txt", lines("a", 200));
    run_calls(&project, &mut editor, [read_lines("a.txt", 1, 50), read_lines("a.txt", 101, 50)]);
    meter_after(&mut editor, 2, || std::fs::remove_file(project.path("a.txt")).unwrap());
}
