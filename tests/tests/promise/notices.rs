//! What the model is told of a change is true, and in few pieces.

use super::*;

const SETTINGS: &str = "[dev]\ndebug = true\n\n[prod]\ndebug = false\n";

#[test]
fn a_line_that_is_set_back_is_not_taken_for_its_twin() {
    let (project, mut editor) = project_with("app.toml", SETTINGS);
    run_calls(&project, &mut editor, [edit("app.toml", "[prod]\ndebug = false", "[prod]\ndebug = true")]);
    project.write("app.toml", SETTINGS);
    assert_has(news(&project, &mut editor).concat(), "@@ line 5\n-debug = true\n+debug = false");
}

#[test]
fn a_grep_hit_that_changes_is_not_taken_for_its_twin() {
    let (project, mut editor) = project_with("app.toml", SETTINGS.replace("false", "true"));
    run_calls(&project, &mut editor, [grep("debug")]);
    project.write("app.toml", SETTINGS);
    assert_has(news(&project, &mut editor).concat(), "@@ line 5\n-debug = true\n+debug = false");
}

#[track_caller]
fn remove_and_bring_back(project: &Project, editor: &mut Editor, text: &str) -> String {
    std::fs::remove_file(project.path("a.txt")).unwrap();
    assert_has(news(project, editor).concat(), "[a.txt is gone");
    project.write("a.txt", text);
    news(project, editor).concat()
}

#[test]
fn a_file_that_comes_back_is_reported() {
    for text in [lines("a", 20), lines("other", 20)] {
        let (project, mut editor) = project_with("a.txt", lines("a", 20));
        run_calls(&project, &mut editor, [read("a.txt")]);
        assert_has(remove_and_bring_back(&project, &mut editor, &text), "[a.txt is back");
    }
}

#[test]
fn a_pin_holds_a_file_that_comes_back() {
    let (project, mut editor) = project_with("a.txt", lines("a", 20));
    run_calls(&project, &mut editor, [read("a.txt")]);
    editor.request("thresh/pin", json!({ "path": "a.txt" }));
    remove_and_bring_back(&project, &mut editor, &lines("a", 20));
    compact_all(&project, &mut editor);
    assert_has(next_request(&project, &mut editor), &lines("a", 20));
    assert_eq!(file_in_view(&mut editor, "a.txt")["pinned"], true);
}

#[track_caller]
fn assert_a_true_diff_after(remove_the_lines: impl Fn(&Project, &mut Editor)) {
    let (project, mut editor) = project_with("a.txt", lines("a", 60));
    project.init_git();
    run_calls(&project, &mut editor, [edit("a.txt", "a-30 done;\n", "a-30 done;\nfirst new\nsecond new\n")]);
    remove_the_lines(&project, &mut editor);
    let told = news(&project, &mut editor).join("\n");
    let diff: Vec<&str> = told.lines().filter(|line| line.starts_with(['-', '+'])).collect();
    assert_eq!(diff, ["-first new", "-second new"], "{told}");
}

#[test]
fn a_revert_of_inserted_lines_is_told_as_their_removal() {
    assert_a_true_diff_after(|_, editor| _ = editor.request("thresh/revert", json!({})));
}

#[test]
fn a_checkout_over_inserted_lines_is_told_as_their_removal() {
    assert_a_true_diff_after(|project, _| project.git(&["checkout", "--", "a.txt"]));
}

#[test]
fn a_refresh_after_a_formatter_has_a_few_whole_ranges() {
    let source = |indent: &str| -> String {
        (0..40)
            .map(|number| format!("fn f{number}() {{\n{indent}one({number});\n{indent}two({number});\n}}\n\n"))
            .collect()
    };
    let project = Project::new(8_000).with("compaction.prune", "when-full");
    project.write("a.rs", source("  "));
    let mut editor = project.editor();
    run_calls(&project, &mut editor, [read_lines("a.rs", 21, 60)]);
    project.write("a.rs", source("    "));
    // Only a prune that the server makes by itself refreshes a file that is not pinned.
    let is_pruned = |round: u32| {
        run_calls(&project, &mut editor, [bash(&format!("seq 1{round}000 1{round}999"))]);
        !project.last_request().contains("[a.rs, lines 21-80")
    };
    assert!((0..10).any(is_pruned));
    assert_eq!(project.summary_requests().len(), 0);

    let request = project.last_request();
    let ranges: Vec<&str> = request.lines().filter(|line| line.starts_with("[a.rs now, lines ")).collect();
    assert!((1..=3).contains(&ranges.len()), "{ranges:#?}");
    assert_has(&request, "fn f10() {\n    one(10);\n    two(10);\n}\n\nfn f11() {\n");
}

#[test]
fn a_branch_switch_is_one_notice_that_names_it() {
    let project = Project::new(200_000);
    let names: Vec<String> = (1..=7).map(|number| format!("{number}.txt")).collect();
    names.iter().for_each(|name| project.write(name, lines(name, 20)));
    project.init_git();
    project.git(&["checkout", "-b", "feature"]);
    names.iter().for_each(|name| change_on_disk(&project, name, "-5 ", "-five "));
    project.git(&["commit", "-am", "Spell it out"]);
    let mut editor = project.editor();
    run_calls(&project, &mut editor, names.iter().map(|name| read(name)));

    project.git(&["checkout", "main"]);
    let told = news(&project, &mut editor);
    assert_eq!(told.len(), 1, "{told:#?}");
    assert_eq!(told[0].lines().next(), Some("[The git branch is now main, no longer feature]"));
    names.iter().for_each(|name| assert_has(&told[0], &format!("\n[{name} ")));
    assert_eq!(news(&project, &mut editor), Vec::<String>::new());
}
