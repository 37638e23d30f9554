//! Whole sessions whose history is rewritten under signed reasoning. `Project` fails a test on any malformed request.

use serde_json::json;
use thresh_tests::fake::{Api, Reply, Seen};
use thresh_tests::harness::{Editor, Project, assert_has, assert_lacks, edit, lines, read, text, words};

use crate::project;

/// Each API, and each dialect that the fake model picks by the model's name.
const MODELS: [(Api, &str); 8] = [
    (Api::Messages, "claude-opus-5-6"),
    (Api::Messages, "claude-haiku-4-5"),
    (Api::Responses, "gpt-6.2-sol"),
    (Api::Chat, "qwen3"),
    (Api::Chat, "claude-sonnet-4-5"),
    (Api::Chat, "deepseek-flash"),
    (Api::Chat, "gemini-4-argon"),
    (Api::Chat, "anthropic/claude-sonnet-5.5"),
];

/// A turn that reads a new file and edits it, with reasoning at each step.
fn work(project: &Project, editor: &mut Editor, tag: &str) {
    let path = format!("{tag}.txt");
    project.write(&path, lines(tag, 150));
    let thinking = |reply: Reply, step| reply.with_reasoning(format!("Thought {step} about {tag}."));
    project.model.push(thinking(read(&path).and_call("find", json!({"pattern": "*.md"})).with_text("Reading."), 1));
    project.model.push(thinking(edit(&path, &format!("{tag}-7 "), "changed "), 2));
    project.model.push(thinking(Reply::text(format!("Finished {tag}. {}", words(200))), 3));
    editor.prompt(&format!("Work on {tag}."));
    assert_has(project.read(&path), "changed");
}

fn thoughts(seen: &Seen) -> usize {
    seen.messages.iter().filter(|message| message.signature.is_some() || !message.reasoning.is_empty()).count()
}

#[test]
fn reasoning_goes_back_until_a_prune_compaction_or_undo_and_across_a_restart() {
    for (api, name) in MODELS {
        let project = project(api, 20_000)
            .with("model.name", name)
            .with("model.reasoning_effort", "low")
            .with("compaction.prune", "when-full")
            .with("compaction.keep_recent_tokens", 500);
        let mut editor = project.editor();
        let thoughts_after = |editor: &mut Editor, tag: &str| {
            work(&project, editor, tag);
            thoughts(&project.model.last_request())
        };
        assert_eq!(thoughts_after(&mut editor, "a"), 2, "{name}");
        thoughts_after(&mut editor, "b");
        let unbroken = thoughts_after(&mut editor, "c");
        assert!(unbroken >= 6, "{name}");

        editor.request("thresh/prune", json!({}));
        assert!((2..unbroken).contains(&thoughts_after(&mut editor, "d")), "{name}");
        assert_eq!(editor.compact().completed().of("compacted").len(), 1, "{name}");
        assert_eq!(thoughts_after(&mut editor, "e"), 2, "{name}");
        editor.request("thresh/undo", json!({}));
        assert_eq!(thoughts_after(&mut editor, "f"), 2, "{name}");

        let before = project.model.last_request();
        let mut editor = project.resume(&editor.quit());
        assert!(thoughts_after(&mut editor, "g") >= 4, "{name}");
        let after = project.model.last_request();
        let signed =
            |seen: &Seen| seen.messages.iter().map(|m| (m.text.clone(), m.signature.clone())).collect::<Vec<_>>();
        assert!(signed(&after).starts_with(&signed(&before)), "{name}");
    }
}

#[test]
fn a_long_session_prunes_and_compacts_by_itself_in_the_middle_of_turns() {
    for (api, name) in MODELS {
        let project = project(api, 8000).with("model.name", name).with("model.reasoning_effort", "low");
        let mut editor = project.editor();
        for turn in 0..10 {
            project.model.push(read("missing.txt").with_text(words(500)).with_reasoning("First, a look is needed."));
            work(&project, &mut editor, &format!("t{turn}"));
        }
        let history = editor.history();
        for kind in ["pruned", "compacted"] {
            assert!(history.iter().any(|event| event["kind"] == kind), "{name} was never {kind}");
        }
        assert_eq!(project.model.overflows(), 0, "{name}");
        assert_has(project.last_request(), "Work on t0.");
    }
}

#[test]
fn a_session_moves_between_providers_with_its_history_and_checkpoint() {
    let mut project = Project::new(100_000).with("compaction.prune", "off").with("compaction.keep_recent_tokens", 500);
    for (index, (api, name)) in MODELS.into_iter().enumerate() {
        let profile = json!({"provider": api.provider(), "base_url": project.model.url(), "name": name, "context_window": 100_000});
        project = project.with(&format!("profiles.p{index}"), profile);
    }
    let mut editor = project.editor();
    work(&project, &mut editor, "start");
    editor.compact().completed();
    for round in ["x", "y"] {
        for (index, (api, name)) in MODELS.into_iter().enumerate() {
            editor.request("thresh/setModel", json!({"profile": format!("p{index}")}));
            work(&project, &mut editor, &format!("{round}{index}"));
            let seen = project.model.last_request();
            assert_eq!((seen.api, seen.model()), (api, name));
            assert_has(seen.text(), "Summary number 1.");
            assert_has(seen.text(), "Work on x0.");
            // Its own reasoning from the first round is back, and nobody else's is.
            assert!(if round == "x" { 2..3 } else { 4..6 }.contains(&thoughts(&seen)), "{name}");
        }
    }
}

#[test]
fn reasoning_and_text_stream_to_the_editor() {
    for api in Api::ALL {
        let project = project(api, 20_000);
        project.model.push(Reply::text("Grüße aus 東京 🙂").with_reasoning("Let me think."));
        let turn = project.editor().prompt("Hello.");
        let pieces = |kind| turn.of(kind).iter().map(|event| text(&event["text"])).collect::<Vec<_>>();
        assert_eq!(pieces("reasoning").concat(), "Let me think.");
        assert_eq!(pieces("text"), ["Grüße ", "aus ", "東京 ", "🙂"]);
    }
}

#[test]
fn a_reply_cancelled_in_the_middle_leaves_a_history_that_the_api_accepts() {
    for (api, name) in MODELS {
        let project = project(api, 20_000).with("model.name", name);
        let mut editor = project.editor();
        work(&project, &mut editor, "a");
        project.model.push(read("a.txt").with_text("Partly").with_reasoning("Unsigned so far.").hang());
        let turn = editor.start_turn("Go on.");
        editor.wait_for_event(turn, "text");
        editor.request("thresh/cancel", json!({}));
        assert_eq!(editor.finish(turn).end()["outcome"], "cancelled");
        work(&project, &mut editor, "b");
    }
}

#[test]
fn a_rewind_leaves_earlier_reasoning_valid() {
    for api in Api::ALL {
        let project = project(api, 20_000).with("compaction.prune", "off");
        let mut editor = project.editor();
        work(&project, &mut editor, "a");
        work(&project, &mut editor, "b");
        editor.request("thresh/rewind", json!({"turnId": 2}));
        work(&project, &mut editor, "c");
        assert_lacks(project.last_request(), "Work on b.");
        assert_eq!(thoughts(&project.model.last_request()), 5);
    }
}

#[test]
fn reasoning_that_the_provider_refuses_is_left_out_from_then_on() {
    let refusals = [
        (Api::Messages, "Invalid `signature` in `thinking` block"),
        (Api::Responses, "The encrypted content could not be verified"),
        (Api::Chat, "property 'reasoning_content' is unsupported"),
    ];
    for (api, refusal) in refusals {
        let project = project(api, 20_000).with("compaction.prune", "off");
        let mut editor = project.editor();
        work(&project, &mut editor, "a");
        project.model.push(Reply::error(400, refusal));
        work(&project, &mut editor, "b");
        assert_lacks(project.model.last_request().body.to_string(), "about a.");
        assert_eq!(project.model.requests().len(), 7);
    }
}

#[test]
fn anthropics_cache_holds_each_request_and_what_a_prune_leaves_alone() {
    let project = project(Api::Messages, 200_000).with("model.cache_read_price", 0.0);
    let mut editor = project.editor();
    editor.prompt(&words(5000));
    for turn in 0..8 {
        work(&project, &mut editor, &format!("t{turn}"));
    }
    let requests = project.model.requests();
    assert!(requests.windows(2).all(|pair| pair[1].cached_tokens == pair[0].tokens));
    assert!(requests.windows(2).any(|pair| pair[1].connection == pair[0].connection));

    let pruned = editor.request("thresh/prune", json!({}));
    assert!(pruned["after"].as_u64() < pruned["before"].as_u64());
    editor.prompt("Go on.");
    let cached = project.model.last_request().cached_tokens;
    assert!(cached >= requests[0].tokens, "only {cached} tokens were cached");
}

#[test]
fn the_check_for_hosted_apis_passes_on_the_fake() {
    use thresh_tests::{harness::*, hosted};
    for api in Api::ALL {
        let project = crate::project(api, 200_000);
        let answer = Reply::text(format!("It is {}.", hosted::WORD));
        for reply in [read("notes.txt"), bash(hosted::COMMAND), answer.clone(), Reply::text(words(600)), answer] {
            project.model.push(reply.with_reasoning("Hm."));
        }
        hosted::check(project);
    }
}
