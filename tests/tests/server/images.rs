//! Images in prompts and in results.

use super::*;

fn with_image(editor: &mut Editor, text: &str, bytes: &[u8]) -> Turn {
    editor.turn(
        "thresh/prompt",
        json!({ "text": text, "attachments": [{ "uri": "pasted.png", "image": base64(bytes) }] }),
    )
}

#[test]
fn each_api_gets_them_pasted_mentioned_and_read_and_the_meter_counts_them() {
    let models =
        [("openai-compatible", "fake"), ("openai-compatible", "devstral"), ("anthropic", "fake"), ("openai", "fake")];
    for (provider, name) in models {
        let project = Project::new(200_000).with("model.provider", provider).with("model.name", name);
        project.write("wide.png", png(2_800, 140));
        project.write("shot.PNG", png(560, 560));
        let mut editor = project.editor();
        project.model.push(read("shot.PNG").and_call("find", json!({ "pattern": "*" })));
        let turn = with_image(&mut editor, "Compare it to @wide.png", &png(30, 20)).completed();
        assert_eq!((&turn.of("prompt")[0]["attachments"], &*turn.notices()), (&json!(["pasted.png", "wide.png"]), ""));
        for image in ["<image 30x20>", "<image 2000x100>", "<image 560x560>"] {
            assert_has(project.last_request(), image);
        }
        assert!((330..480).contains(&cost_of(&mut editor, "read shot.PNG")), "{}", editor.context()["extras"]);
    }
}

#[test]
fn an_old_one_is_pruned_or_summarized_and_can_be_recalled_after_a_restart() {
    for rewrite in ["/prune", "/compact"] {
        let (project, mut editor) = project_with("a", "");
        idle_steps(15).for_each(|step| project.model.push(step));
        with_image(&mut editor, "", &png(600, 400)).completed();
        editor.try_prompt("/prune");
        let id = editor.context()["extras"][0]["entryIds"][0].take();
        assert!(id.is_u64(), "it stays through its own request");
        talk(&project, &mut editor, 4, 9_000);
        editor.prompt(rewrite);
        let mut editor = project.resume(&editor.quit());
        editor.prompt("next");
        assert_lacks(project.last_request(), "<image");
        assert_has(project.last_request(), &format!("#{id}"));
        result_of(&project, &mut editor, Reply::call("recall", json!({ "id": id })));
        assert_has(project.last_request(), "<image 600x400>");
    }
}

#[test]
fn a_damaged_one_is_named_and_the_prompt_goes_on() {
    let (project, mut editor) = project_with("cut.png", &png(300, 200)[..60]);
    project.model.push(read("cut.png"));
    let turn = with_image(&mut editor, "See @cut.png", b"junk").completed();
    assert_has(turn.notices(), "pasted.png is no PNG, JPEG, GIF or WebP image");
    assert_has(turn.notices(), "cut.png is a damaged image");
    assert_has(turn.results()[0], "cut.png is a damaged image");
    let not_base64 = json!({ "text": "x", "attachments": [{ "uri": "a.png", "image": "%%" }] });
    assert_has(editor.refusal("thresh/prompt", not_base64), "a.png is not valid Base64");
}

#[test]
fn a_refused_one_is_left_out_and_the_others_stay() {
    for (status, words) in
        [(400, "Could not process image"), (500, "image input is not supported"), (400, "Bad content")]
    {
        let (project, mut editor) = project_with("a", "");
        project
            .model
            .respond_with(move |seen| seen.text().contains("<image 13x13>").then(|| Reply::error(status, words)));
        with_image(&mut editor, "good", &png(30, 20)).completed();
        assert_has(with_image(&mut editor, "bad", &png(13, 13)).completed().notices(), words);
        assert_has(project.last_request(), "<image 30x20>");
        assert_has(project.last_request(), "you cannot be shown it");
        project.resume(&editor.quit()).prompt("after a restart");
    }
}

#[test]
fn one_that_was_not_to_blame_comes_back_with_its_message_and_is_sent_again() {
    let (project, mut editor) = project_with("a", "");
    (0..2).for_each(|_| project.model.push(Reply::error(400, "Try later")));
    assert_has(with_image(&mut editor, "look", &png(30, 20)).error(), "Try later");
    let mut editor = project.resume(&editor.quit());
    let returned = editor.request("thresh/listMessages", json!({}))["returned"][0].take();
    editor
        .turn("thresh/prompt", json!({ "text": returned["text"], "attachments": returned["attachments"] }))
        .completed();
    assert_eq!(project.last_request().matches("<image 30x20>").count(), 1);
}

#[test]
fn a_passing_error_costs_no_image() {
    let (project, mut editor) = project_with("a", "");
    project.model.push(Reply::error(500, "Still provisioning").retry_after(0));
    with_image(&mut editor, "look", &png(30, 20)).completed();
    assert_has(project.last_request(), "<image 30x20>");
}
