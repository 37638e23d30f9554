//! The judge on requests made by hand.

use serde_json::{Value, json};

use super::*;

const READ: &str = "[a.txt, lines 1-2 of 2]\n<a5>\n<a6>\n";
const CHANGED: &str = "[a.txt was changed by the user or a command]\n@@ line 2\n-<a6>\n+<a7>";
const BLANKET: &str = "[a.txt was changed by the user or a command: 90 lines differ. Read it again.]";

fn note(text: &str) -> Vec<SeenMessage> {
    vec![SeenMessage { role: "user".into(), text: text.into(), ..SeenMessage::default() }]
}

fn call(name: &str, arguments: Value, result: &str) -> Vec<SeenMessage> {
    let calls = vec![SeenCall { id: "1".into(), name: name.into(), arguments: arguments.to_string() }];
    let call_ids = vec!["1".into()];
    vec![
        SeenMessage { role: "assistant".into(), calls, ..SeenMessage::default() },
        SeenMessage { role: "tool".into(), text: result.into(), call_ids, ..SeenMessage::default() },
    ]
}

fn result(name: &str, text: &str) -> Vec<SeenMessage> {
    call(name, json!({}), text)
}

fn edit(old: &str, new: &str, result: &str) -> Vec<SeenMessage> {
    call("edit", json!({ "path": "a.txt", "edits": [{ "old_text": old, "new_text": new }] }), result)
}

fn verdict(request: &[Vec<SeenMessage>], file: FileNow) -> Verdict {
    judge(&request.concat(), &HashMap::from([("a.txt".to_owned(), file)]))
}

/// The stale marks of the request, when the file has these.
fn stale(request: &[Vec<SeenMessage>], marks: &str) -> String {
    let verdict = verdict(request, FileNow { disk: marks.replace(' ', "\n"), unsaved_buffer: None });
    verdict.stale.iter().map(|claim| claim.mark.to_string()).collect()
}

#[test]
fn every_kind_of_copy_is_caught_until_it_is_taken_back() {
    let copies = [
        result("read", READ),
        result("read", &format!("[pruned #4: clipped to fit the window]\n{READ}")),
        result("grep", "a.txt:2:<a6>"),
        result("bash", "exit 0\n<a5>\n<a6>"),
        result("bash", "exit 0\n@@ -1,2 +1,2 @@ <a3>\n <a5>\n-<a4>\n+<a6>"),
        result("bash", "exit 0\n[9 lines unchanged from the output of `git diff` above]\n <a5>\n-<a4>\n+<a6>"),
        result("recall", &format!("[#4 read a.txt]\narguments: {{}}\n{READ}")),
        result("recall", "[best 2 of 2; fetch one by id]\n#3 read a.txt; stale\n  <a4>\n#4 read a.txt\n  <a6>"),
        edit("<a4>", "<a6>", "Applied."),
        edit("<a9>", "<a8>", "Nothing was changed. The nearest are lines 2-2:\n<a6>"),
        call("write", json!({ "path": "a.txt", "content": "<a6>\n" }), "Created."),
        note(READ),
        note("[The user is in a.txt, with lines 2-2 selected]\n<a6>"),
        note("[a.txt now, lines 2-2 of 2]\n<a6>"),
        note("[a.txt is back]\n@@ line 2\n+<a6>"),
        note(&format!("[Checkpoint.]\n# Pinned\n#2, recall 1:\n[#1 note; stale]\n<a4>\n\n#4, read a.txt:\n{READ}")),
    ];
    let take_backs = [
        note(CHANGED),
        note(BLANKET),
        note("[a.txt is gone: deleted, renamed or unreadable]"),
        note(&format!("[The git branch is now x, no longer y]\n[b.txt is gone]\n{CHANGED}")),
        edit("<a6>", "<a7>", "Applied."),
        call("write", json!({ "path": "a.txt", "content": "<a5>\n<a7>\n" }), "Applied."),
    ];
    for copy in copies {
        assert_eq!(stale(std::slice::from_ref(&copy), "<a5> <a6>"), "", "{copy:?}");
        assert_eq!(stale(std::slice::from_ref(&copy), "<a5> <a7>"), "<a6>", "{copy:?}");
        for take_back in &take_backs {
            assert_eq!(stale(&[copy.clone(), take_back.clone()], "<a5> <a7>"), "", "{copy:?} {take_back:?}");
            assert_eq!(stale(&[take_back.clone(), copy.clone()], "<a5> <a7>"), "<a6>", "{take_back:?} {copy:?}");
        }
    }
}

#[test]
fn a_newer_copy_a_failed_or_pruned_call_and_a_quotation_take_nothing_back() {
    let followers = [
        note("[a.txt now, lines 1-2 of 2]\n<a5>\n<a7>"),
        note("[b.txt is gone]"),
        edit("<a6>", "<a7>", "Nothing was changed."),
        call("write", json!({ "path": "a.txt", "content": "[pruned #7]" }), "Applied."),
        result("bash", "exit 0\n-<a6>\n+<a7>"),
        result("recall", &format!("[#4 note]\n{CHANGED}")),
    ];
    for follower in followers {
        assert_eq!(stale(&[result("read", READ), follower.clone()], "<a5> <a7>"), "<a6>", "{follower:?}");
    }
}

#[test]
fn a_line_may_move_unannounced_and_one_that_a_notice_moves_is_still_shown() {
    assert_eq!(stale(&[result("read", READ)], "<a6> <a9> <a5>"), "");
    let moved = note("[a.txt was changed by the user or a command]\n@@ line 1\n+<a6>\n@@ line 3\n-<a6>");
    assert_eq!(stale(&[result("read", READ), moved], "<a5>"), "<a6>");
}

#[test]
fn one_twin_does_not_pass_for_another() {
    let twice = result("read", "[a.txt, lines 1-2 of 2]\n<a0>\n<a0>\n");
    assert_eq!(stale(&[twice], "<a0> <a1>"), "<a0>");

    let set = edit("<a5>\n<a1>\n<a6>\n", "<a5>\n<a0>\n<a6>\n", "Applied.");
    let told = note("[a.txt was changed by the user or a command]\n@@ line 3\n-<a0>\n+<a1>");
    assert_eq!(stale(std::slice::from_ref(&set), "<a0> <a5> <a1> <a6>"), "<a0>");
    assert_eq!(stale(&[set, told], "<a0> <a5> <a1> <a6>"), "");
}

#[test]
fn only_a_command_may_show_the_disk_behind_an_unsaved_buffer() {
    let file = || FileNow { disk: "<a5>\n<a6>\n".into(), unsaved_buffer: Some("<a5>\n".into()) };
    assert_eq!(verdict(&[result("bash", "exit 0\n<a6>")], file()).stale.len(), 0);
    assert_eq!(verdict(&[result("read", READ)], file()).stale.len(), 1);
}

#[test]
fn notices_are_counted_once_by_their_kind() {
    let request = [note(CHANGED), result("read", READ), note(&format!("{CHANGED}\n{BLANKET}\n[b.txt is gone]"))];
    assert_eq!(verdict(&request, FileNow::default()).new_notices, Notices { exact: 1, blanket: 1, gone: 1 });
}
