use serde_json::json;
use thresh_tests::fake::{Api, Reply};
use thresh_tests::harness::{Project, assert_has, assert_lacks, read};

use crate::project;

/// The exit status, and the report with its columns closed up.
fn doctor(project: &Project, flags: &[&str]) -> (i32, String) {
    let (status, stdout, stderr) = project.run(&[&["doctor"], flags].concat());
    (status, (stdout + &stderr).split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn reports_settings_with_their_sources_the_model_and_the_logs() {
    for api in Api::ALL {
        let project = project(api, 20_000).with("model.context_window", json!(null)).with("model.nmae", "x");
        project.model.push(read("notes.txt").with_reasoning("I should read it."));
        let (status, report) = doctor(&project, &["--model", "fake"]);
        assert_eq!(status, 0, "{report}");
        for fact in [
            &format!("config.toml model.provider = \"{}\"", api.provider()),
            "command line model.name = \"fake\"",
            "default compaction.auto = true",
            "Did you mean `name`?",
            "20000 tokens, from the server",
            &project.home.join("sessions").display().to_string(),
            "ok It answers",
            "ok It calls tools. ok It accepts a tool's result.",
        ] {
            assert_has(&report, fact);
        }
    }
}

#[test]
fn fails_with_the_reason() {
    let fails = |project: Project, reason| {
        let (status, report) = doctor(&project, &[]);
        assert_eq!(status, 1, "{report}");
        assert_has(report.split_once("FAILED").unwrap().1, reason);
    };
    fails(Project::new(20_000), "It did not call a tool");
    fails(Project::new(20_000).with("model", json!({})), "No model is set up");
    fails(Project::new(20_000).with("compaction.prune", "often"), "`compaction.prune`");
    let project = Project::new(20_000);
    project.model.push(read("notes.txt"));
    project.model.push(Reply::error(400, "No results wanted"));
    fails(project, "No results wanted");
}

#[test]
fn shows_no_secret() {
    let project = Project::new(20_000).with_env("THRESH_API_KEY", "key-hush-0123456789");
    let url = project.model.url().replace("://", "://me:password-hush@");
    let project = project.with("model.base_url", url).with("model.api_key", "pasted-hush");
    project.model.require_key("another");
    let (_, report) = doctor(&project, &[]);
    assert_has(&report, "key from THRESH_API_KEY");
    assert_has(&report, "The API key was refused");
    assert_lacks(report, "hush");
}
