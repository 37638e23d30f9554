//! What an earlier release logged by hunks alone stays reviewable and revertible.
//!
//! The fixture is a session that such a release wrote, with the copies and the files that it left. Never change it.

use super::{
    going_back::TWINS,
    pending::{marks, numbered},
    *,
};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../server/tests/fixtures/review-by-hunks");

fn project() -> Project {
    let project = Project::new(200_000);
    let script = "cp -R \"$0\"/project/. . && cp -R \"$0\"/copies ../home && mkdir -p ../home/sessions/old && \
                  cp \"$0\"/session.jsonl ../home/sessions/old";
    assert!(project.command_of("bash").args(["-c", script, FIXTURE]).status().unwrap().success());
    project
}

#[test]
fn the_same_hunks_are_left_to_review_and_both_turns_are_reverted() {
    let project = project();
    assert_has(project.succeed(&["diff", "--session", "old", "edited.txt"]), "-five\n+FIVE\n");
    let wanted = [
        "binary created",
        r#"by-command.txt:2+0-["line 2"]"#,
        r#"by-command.txt:8+1-["line 9"]"#,
        r#"by-command.txt:24+1-["line 25"]"#,
        "deleted.txt deleted",
        r#"edited.txt:5+1-["line 5"]"#,
        r#"edited.txt:20+2-["line 20"]"#,
        "new/created.txt:0+1-[]",
        r#"partly-kept.txt:20+2-["line 20"]"#,
        r#"partly-taken-back.txt:20+2-["line 20"]"#,
        r#"twins.py:1+1-["    if lo < 0:"]"#,
        r#"twins.py:9+1-["    if lo < 0:"]"#,
    ];
    let mut editor = project.resume("old");
    assert_eq!(marks(&mut editor), wanted);
    let mut editor = project.resume(&editor.quit());
    assert_eq!(marks(&mut editor), wanted);
    editor.prompt("next");
    assert_eq!(project.last_request().matches("reverted your changes to reverted.txt").count(), 1);

    let outcome = editor.request("thresh/rewind", json!({ "turnId": 1, "revertFiles": true }));
    assert_eq!(outcome["conflicts"], json!([]));
    for name in ["edited", "partly-kept", "partly-taken-back", "reverted", "by-command", "deleted"] {
        assert_eq!(project.read(&format!("{name}.txt")), numbered(30), "{name}");
    }
    assert!(project.read("twins.py") == TWINS && !project.path("new").exists() && !project.path("binary").exists());
}

#[test]
fn what_the_user_has_typed_since_stays() {
    let project = project();
    let typed = |text: &str| {
        format!("import os\n{}", text.replace("line 6\n", "six\n").replace("line 19\n", "line 19\nmine\n"))
    };
    ["edited.txt", "twins.py"].iter().for_each(|name| project.write(name, typed(&project.read(name))));
    project.write("new/created.txt", "new\nmine\n");
    let tuned = project.read("partly-kept.txt").replace("twenty", "twenty, tuned");
    project.write("partly-kept.txt", &tuned);

    let outcome = project.resume("old").request("thresh/rewind", json!({ "turnId": 1, "revertFiles": true }));
    let conflicts: Vec<&str> =
        outcome["conflicts"].as_array().unwrap().iter().map(|each| text(&each["path"])).collect();
    assert_eq!(conflicts, ["new/created.txt", "partly-kept.txt"]);
    assert_eq!([project.read("edited.txt"), project.read("twins.py")], [typed(&numbered(30)), typed(TWINS)]);
    assert_eq!([project.read("new/created.txt"), project.read("partly-kept.txt")], ["new\nmine\n", &tuned]);
}

#[test]
fn an_edited_line_is_not_reverted_at_its_twin() {
    let project = project();
    let mine = project.read("twins.py").replacen("lo <= -1", "lo <= -2", 1);
    project.write("twins.py", &mine);
    let outcome = project.resume("old").request("thresh/revert", json!({ "path": "twins.py" }));
    assert_has(outcome["conflicts"].to_string(), "its lines have been changed since");
    assert_eq!(project.read("twins.py"), mine);
}

#[test]
fn a_change_that_was_stashed_at_the_upgrade_is_reverted_once_it_is_back() {
    let project = project();
    let changed = project.read("twins.py");
    project.write("twins.py", TWINS);
    let mut editor = project.resume("old");
    project.write("twins.py", changed);
    assert_eq!(editor.request("thresh/revert", json!({ "path": "twins.py" }))["conflicts"], json!([]));
    assert_eq!(project.read("twins.py"), TWINS);
}
