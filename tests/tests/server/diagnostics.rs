//! The diagnostic log.

use super::*;

const KEY: &str = "sk-Zq7Xw2Vt9Rk4Mn6Bp1Lc8Hd3Gf5Js0Ya";

fn log_of(editor: &Editor) -> String {
    let path = text(&editor.server["capabilities"]["experimental"]["thresh"]["diagnosticLog"]);
    std::fs::read_to_string(path).unwrap_or_default()
}

#[test]
fn it_has_failures_without_keys_and_follows_the_level() {
    let project = Project::new(200_000).with_env("ANTHROPIC_API_KEY", KEY);
    let mut editor = project.editor();
    project.model.push(Reply::error(400, format!("no model for {KEY}")));
    editor.try_prompt("a private prompt");
    assert_has(log_of(&editor), "no model for [secret*");
    assert_lacks(log_of(&editor), "DEBUG");

    editor.configure(json!({ "log": { "level": "trace" } }));
    project.model.push(bash("echo private output"));
    editor.prompt("a private prompt");
    assert_has(log_of(&editor), "a call ended");
    [KEY, "private"].iter().for_each(|unwanted| assert_lacks(log_of(&editor), unwanted));

    editor.configure(json!({ "log": { "level": "off" } }));
    editor.context();
    let before = log_of(&editor);
    editor.prompt("quiet");
    assert_eq!(log_of(&editor), before);
}

#[test]
fn doctor_names_it_and_a_wrong_level_is_refused_with_the_right_ones() {
    let project = Project::new(200_000).with("log.level", "loud");
    let (code, stdout, _) = project.run(&["doctor"]);
    assert_eq!(code, 1);
    assert_has(&stdout, &project.home.join("thresh.log").display().to_string());
    ["log.level", "debug"].iter().for_each(|wanted| assert_has(&stdout, wanted));
}
