//! Prunes for cost in the middle of a turn that has signed reasoning. The fake model checks every signature.

use super::*;

const APIS: [&str; 3] = ["anthropic", "openai", "openai-compatible"];

fn thinking_project(api: &str, steps: usize) -> Project {
    // Among the servers of the chat API, Gemini's signs its calls.
    let name = if api == "openai-compatible" { "gemini-fake" } else { "fake" };
    let project = Project::new(200_000).with("model.provider", api).with("model.name", name);
    for (step, reply) in noisy_steps(steps).enumerate() {
        project.model.push(reply.with_reasoning(format!("thought-{step} {} middle-{step} {}", words(200), words(200))));
    }
    project
}

/// The numbers of the requests that do not extend the one before.
fn rewrites(requests: &[Seen]) -> Vec<usize> {
    (1..requests.len()).filter(|&index| !requests[index].text().starts_with(&requests[index - 1].text())).collect()
}

#[test]
fn a_long_turn_is_pruned_seldom_and_goes_on_as_after_a_prompt() {
    for api in APIS {
        let project = thinking_project(api, 70);
        let turn = project.editor().prompt("go");
        let requests = project.model.requests();
        let rewrites = rewrites(&requests);
        assert_eq!((rewrites.len(), turn.of("pruned").len()), (2, 2), "{api}");
        assert!(rewrites[1] - rewrites[0] >= 20, "{api}: {rewrites:?}");
        for index in rewrites {
            let (before, after) = (&requests[index - 1], &requests[index]);
            assert!(after.tokens < before.tokens * 3 / 4);
            let unchanged = before.messages.iter().zip(&after.messages).take_while(|(a, b)| a.text == b.text).count();
            assert!(after.messages[unchanged..].iter().all(|message| message.signature.is_none()), "{api}");
            let last = after.messages.last().unwrap();
            assert_eq!(last.role, "user");
            assert_has(&last.text, "Go on with the request.");
            assert_lacks(after.text(), "thought-");
        }
        assert!(requests.last().unwrap().messages.iter().any(|message| message.signature.is_some()), "{api}");
    }
}

#[test]
fn the_newest_unsigned_reasoning_is_carried_over_whole_and_the_older_in_short() {
    let project = thinking_project("openai-compatible", 25).with("model.name", "fake");
    project.editor().prompt("go");
    let requests = project.model.requests();
    let index = rewrites(&requests)[0];
    assert_has(&requests[index].messages.last().unwrap().text, &format!("middle-{} ", index - 1));
    assert_has(requests[index].text(), "thought-1 ");
    assert_lacks(requests[index].text(), "middle-1 ");
}

#[test]
fn without_prune_mid_turn_the_prune_waits_for_the_next_prompt() {
    let project = thinking_project("anthropic", 25).with("compaction.prune_mid_turn", false);
    let mut editor = project.editor();
    assert!(editor.prompt("go").of("pruned").is_empty());
    assert_eq!(editor.prompt("next").of("pruned")[0]["trigger"], "cost");
    assert_lacks(project.last_request(), "Go on with the request.");
}

#[test]
fn unsigned_reasoning_is_summarized_and_can_be_recalled() {
    let project = thinking_project("openai-compatible", 3).with("model.name", "fake").with("compaction.prune", "off");
    let mut editor = project.editor();
    editor.prompt("go");
    talk(&project, &mut editor, 3, 6_000);
    editor.compact().completed();
    assert_has(&project.summary_requests()[0], "middle-1 ");
    let found = result_of(&project, &mut editor, Reply::call("recall", json!({ "query": "middle-1" })));
    assert_has(found, "you said");
}
