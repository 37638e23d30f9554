//! Following a file must not send more of it than was allowed, and masking must not get in the way.

use super::*;

const KEY: &str = "sk-Zq7Xw2Vt9Rk4Mn6Bp1Lc8Hd3Gf5Js0YaUe7Io2Qz9Wx4Ec6Rv1Tb8Yn3Um5";

/// The model has been allowed to read `.env` once.
fn after_one_read_of_env() -> (Project, Editor) {
    let (project, mut editor) = project_with(".env", "HOST=here\nPORT=80\n");
    project.model.push(read(".env"));
    let turn = editor.start_turn("look");
    editor.decide("once");
    assert_has(editor.finish(turn).completed().results()[0], "PORT=80");
    (project, editor)
}

#[track_caller]
fn assert_never_sent(project: &Project, secret: &str) {
    project.model.requests().iter().for_each(|request| assert_lacks(request.text(), secret));
}

#[test]
fn a_line_added_to_a_guarded_file_is_not_sent() {
    let (project, mut editor) = after_one_read_of_env();
    project.write(".env", "HOST=here\nPORT=80\nPASSWORD=hunter2\n");
    editor.prompt("next");
    assert_never_sent(&project, "hunter2");
}

#[test]
fn a_changed_line_of_a_guarded_file_is_taken_back_without_its_new_text() {
    let (project, mut editor) = after_one_read_of_env();
    change_on_disk(&project, ".env", "here", "hunter2");
    assert_has(news(&project, &mut editor).concat(), "[.env ");
    assert_never_sent(&project, "hunter2");
}

#[test]
fn a_pin_does_not_refresh_a_guarded_file_with_new_text() {
    let (project, mut editor) = after_one_read_of_env();
    editor.request("thresh/pin", json!({ "path": ".env" }));
    project.write(".env", format!("HOST=hunter2\n{}PORT=80\n", "A=hunter2\n".repeat(50)));
    _ = editor.try_request("thresh/prune", json!({}));
    compact_all(&project, &mut editor);
    editor.prompt("next");
    assert_never_sent(&project, "hunter2");
}

#[test]
fn following_what_a_command_showed_of_a_guarded_file_sends_no_new_text() {
    let (project, mut editor) = project_with(".env", lines("setting", 10));
    run_calls(&project, &mut editor, [bash("cat .env")]);
    change_on_disk(&project, ".env", "setting-5 ", "hunter2 ");
    editor.prompt("next");
    assert_never_sent(&project, "hunter2");
}

fn project_with_key(key: &str, text: &str) -> (Project, Editor) {
    let project = Project::new(200_000).with_env("OPENAI_API_KEY", key);
    project.write("a.txt", text);
    let editor = project.editor();
    (project, editor)
}

/// The call cuts a line that is all keys. Of two lines that are shifted by half a key, one is cut well inside a key.
#[track_caller]
fn assert_masked_before_the_cut(call: Reply) {
    for padding in [0, KEY.len() / 2].map(|length| " ".repeat(length)) {
        let line = format!("needle{padding} {}{padding}end\n", format!("{KEY} ").repeat(2_000));
        let (project, mut editor) = project_with_key(KEY, &line);
        assert_has(run_calls(&project, &mut editor, [call.clone()]).results()[0], "[secret*");
        let log = std::fs::read_to_string(&editor.log_path).unwrap();
        for piece in [&KEY[..12], &KEY[KEY.len() - 12..]] {
            assert_never_sent(&project, piece);
            assert_lacks(&log, piece);
        }
    }
}

#[test]
fn grep_masks_a_key_before_it_cuts_the_line() {
    assert_masked_before_the_cut(grep("needle"));
}

#[test]
fn read_masks_a_key_before_it_cuts_the_line() {
    assert_masked_before_the_cut(read("a.txt"));
}

#[test]
fn a_command_masks_a_key_before_it_cuts_the_output() {
    assert_masked_before_the_cut(bash("cat a.txt"));
}

#[test]
fn a_failed_edit_masks_a_key_before_it_cuts_the_nearest_line() {
    assert_masked_before_the_cut(edit("a.txt", "\tneedle", "x"));
}

#[test]
fn a_file_that_holds_a_masked_key_stays_fresh_until_it_changes() {
    let (project, mut editor) = project_with_key(KEY, &format!("{}key = {KEY}\n", lines("a", 60)));
    run_calls(&project, &mut editor, [read("a.txt")]);
    assert_eq!(file_in_view(&mut editor, "a.txt")["state"], "fresh");

    change_on_disk(&project, "a.txt", "a-30 ", "mine ");
    let told = news(&project, &mut editor).concat();
    assert_has(&told, "+let the new map get all mine done;");
    assert_lacks(&told, "key = ");
    assert_never_sent(&project, KEY);
}

#[test]
fn a_dummy_key_is_not_masked() {
    for dummy in ["placeholder", "not-needed"] {
        let line = format!("<input {dummy}=\"Name\">");
        let (project, mut editor) = project_with_key(dummy, &line);
        run_calls(&project, &mut editor, [read("a.txt")]);
        assert_has(project.last_request(), &line);
    }
}
