//! Each copy of a file's text is followed for as long as it is in the request, however it got there.

use super::*;

const OLD_LINE_30: &str = "\n-let the new map get all a-30 done;";

#[track_caller]
fn assert_told_of_line_30(project: &Project, editor: &mut Editor) {
    change_on_disk(project, "a.txt", "a-30 ", "mine ");
    assert_has(news(project, editor).concat(), OLD_LINE_30);
}

fn entry_of_copy(editor: &mut Editor, index: usize) -> Value {
    json!({ "entryId": file_in_view(editor, "a.txt")["copies"][index]["entryId"] })
}

#[test]
fn a_grep_hit_is_followed_after_a_prune_has_removed_the_read() {
    let (project, mut editor) = project_with("a.txt", lines("a", 200));
    run_calls(&project, &mut editor, [read("a.txt"), grep("a-30 ")]);
    change_on_disk(&project, "a.txt", "a-100 ", "other ");
    editor.request("thresh/prune", json!({}));
    assert_lacks(next_request(&project, &mut editor), "a-50 ");
    assert_told_of_line_30(&project, &mut editor);
}

#[test]
fn an_earlier_read_is_followed_after_the_later_one_is_dropped() {
    let (project, mut editor) = project_with("a.txt", lines("a", 200));
    run_calls(&project, &mut editor, [read_lines("a.txt", 20, 20), read("a.txt")]);
    let later = entry_of_copy(&mut editor, 1);
    editor.request("thresh/drop", later);
    assert_told_of_line_30(&project, &mut editor);
}

/// The command shows lines 21 to 100 at least.
#[track_caller]
fn assert_followed_like_a_read(command: &str) {
    let project = Project::new(200_000);
    project.write("a.txt", lines("committed", 3));
    project.init_git();
    project.write("a.txt", lines("a", 120));
    let mut editor = project.editor();
    assert_has(run_calls(&project, &mut editor, [bash(command)]).results()[0], "a-30 ");
    assert_told_of_line_30(&project, &mut editor);
    assert_eq!(file_in_view(&mut editor, "a.txt")["state"], "stale");

    editor.request("thresh/prune", json!({}));
    editor.prompt("next");
    for result in project.model.last_request().messages.iter().filter(|message| message.role == "tool") {
        assert_lacks(&result.text, "a-30 ");
    }
}

#[test]
fn the_output_of_cat_is_followed_and_pruned_when_stale() {
    assert_followed_like_a_read("cat a.txt");
}

#[test]
fn the_output_of_sed_is_followed_and_pruned_when_stale() {
    assert_followed_like_a_read("sed -n '21,100p' a.txt");
}

#[test]
fn the_output_of_git_diff_is_followed_and_pruned_when_stale() {
    assert_followed_like_a_read("git diff");
}

#[test]
fn numbered_output_is_followed_and_pruned_when_stale() {
    assert_followed_like_a_read("grep -n map a.txt | head -n 100");
}

#[test]
fn a_pinned_read_is_followed_inside_a_checkpoint() {
    let (project, mut editor) = project_with("a.txt", lines("a", 60));
    run_calls(&project, &mut editor, [read("a.txt")]);
    let read = entry_of_copy(&mut editor, 0);
    editor.request("thresh/pin", read);
    compact_all(&project, &mut editor);
    assert_has(next_request(&project, &mut editor), "a-30 ");
    assert_told_of_line_30(&project, &mut editor);
}

#[test]
fn what_is_left_of_a_clipped_read_is_followed() {
    let project = Project::new(8_000);
    let names = ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt", "f.txt"];
    names.iter().for_each(|name| project.write(name, lines(&name[..1], 150)));
    let mut editor = project.editor();
    let reads = names.iter().fold(Reply::default(), |reply, name| reply.and_call("read", json!({ "path": name })));
    run_calls(&project, &mut editor, [reads, bash("sed 's/a-2 /mine /' a.txt > ../t && mv ../t a.txt")]);
    assert_has(project.model.requests()[1].text(), "clipped");

    // Making room again may have removed the line instead.
    let request = project.last_request();
    let is_shown = request.contains("\nlet the new map get all a-2 done;");
    assert!(!is_shown || request.contains("\n-let the new map get all a-2 done;"), "the model was not told");
}

#[test]
fn the_nearest_lines_of_a_failed_edit_are_followed() {
    let (project, mut editor) = project_with("a.txt", lines("a", 60));
    let turn = run_calls(&project, &mut editor, [edit("a.txt", "let the new map get all a-30 done!", "x")]);
    assert_has(turn.results()[0], "a-30 done;");
    assert_told_of_line_30(&project, &mut editor);
}

#[track_caller]
fn assert_every_copy_is_dropped(calls: impl IntoIterator<Item = Reply>) {
    let (project, mut editor) = project_with("a.txt", lines("a", 60));
    project.write("b.txt", lines("b", 60));
    run_calls(&project, &mut editor, calls);
    assert_has(project.last_request(), "a-30 done");
    editor.request("thresh/drop", json!({ "path": "a.txt" }));
    assert_lacks(next_request(&project, &mut editor), "all a-");
    assert_eq!(file_in_view(&mut editor, "a.txt"), Value::Null);
}

#[test]
fn dropping_a_file_removes_its_hits_from_a_grep_of_two_files() {
    assert_every_copy_is_dropped([grep("-30 ")]);
}

#[test]
fn dropping_a_file_removes_its_read_its_hits_and_what_a_command_showed() {
    assert_every_copy_is_dropped([read("a.txt"), grep("-30 "), bash("cat a.txt b.txt")]);
}

#[test]
fn a_file_is_followed_although_a_clip_has_cut_its_name_from_the_output() {
    let project = Project::new(200_000);
    project.write("a.txt", "");
    project.init_git();
    project.write("a.txt", lines("a", 3_000));
    let mut editor = project.editor();
    let turn = run_calls(&project, &mut editor, [bash("seq 1000; git diff")]);
    assert_lacks(turn.results()[0], "a.txt");
    change_on_disk(&project, "a.txt", "a-2990 ", "mine ");
    assert_has(news(&project, &mut editor).concat(), "\n-let the new map get all a-2990 done;");
}
