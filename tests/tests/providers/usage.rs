//! The meter and the trigger, whatever a server reports.

use thresh_tests::fake::{Api, Reply};
use thresh_tests::harness::{Editor, Project, assert_has, number, words};

use crate::project;

fn meter(editor: &mut Editor) -> u64 {
    number(&editor.context()["tokens"])
}

/// Fills the window several times over, and checks that room was always made in time.
fn talk_at_length(project: &Project, reply: Reply) -> Editor {
    project.model.respond_with(move |seen| seen.has_tools.then(|| reply.clone()));
    let mut editor = project.editor();
    let compactions: usize = (0..30).map(|_| editor.prompt("Talk.").of("compacted").len()).sum();
    assert!(compactions > 0);
    assert_eq!(project.model.overflows(), 0);
    editor
}

#[test]
fn cached_tokens_are_counted_once() {
    for (api, name) in [(Api::Messages, "m"), (Api::Responses, "m"), (Api::Chat, "m"), (Api::Chat, "deepseek-flash")] {
        let project = project(api, 50_000).with("model.name", name);
        let mut editor = project.editor();
        (0..3).for_each(|_| drop(editor.prompt(&words(2000))));
        let (requests, context) = (project.model.requests(), editor.context());
        let (all, cached) =
            requests.iter().fold((0, 0), |sums, seen| (sums.0 + seen.tokens, sums.1 + seen.cached_tokens));
        assert!(cached > 0);
        assert_eq!(
            (number(&context["totals"]["cached"]), number(&context["totals"]["uncached"])),
            (cached, all - cached)
        );
        // The meter also holds the last reply, which is one word.
        assert!((0..20).contains(&(number(&context["tokens"]) - requests[2].tokens)), "{context}");
    }
}

#[test]
fn without_usage_the_meter_estimates_and_the_trigger_works() {
    for api in Api::ALL {
        let project = project(api, 10_000);
        let mut editor = talk_at_length(&project, Reply::text(words(600)).without_usage());
        assert_eq!(editor.context()["estimated"], true);
    }
}

#[test]
fn a_very_different_count_is_learned() {
    for chars_per_token in [1.5, 9.0] {
        let project = Project::new((40_000.0 / chars_per_token) as u64);
        project.model.set_chars_per_token(chars_per_token);
        let mut editor = talk_at_length(&project, Reply::text(words(600)));
        let shown = meter(&mut editor);
        assert_eq!(editor.prompt("Talk.").notices(), "");
        let requests = project.model.requests();
        let expected = requests[..requests.len() - 1].iter().rfind(|seen| seen.has_tools).unwrap().tokens
            + (2400.0 / chars_per_token) as u64;
        assert!(shown.abs_diff(expected) * 50 < expected, "the meter showed {shown}, not about {expected}");
    }
}

#[test]
fn silent_truncation_is_warned_of_and_does_not_lower_the_meter() {
    for api in Api::ALL {
        let project = project(api, 50_000);
        let mut editor = project.editor();
        assert_eq!(editor.prompt(&words(3000)).notices(), "");
        let before = meter(&mut editor);
        project.model.push(Reply::text("Hm?").reporting(4096));
        assert_has(editor.prompt(&words(3000)).notices(), "truncated");
        assert!(meter(&mut editor) > before + 2500);
    }
}
