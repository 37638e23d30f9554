//! What a prune takes and what it leaves.

use super::{Story, lines};

/// Whether a prune after this many idle steps leaves the file's text.
fn stays(text: &str, idle_steps: usize, work: impl Fn(&mut Story)) -> bool {
    let mut story = Story::new();
    story.set_file("a.md", text);
    story.prompt("go");
    work(&mut story);
    story.idle(idle_steps);
    story.prune();
    story.request().contains("a-7 ")
}

#[test]
fn a_file_that_was_read_once_leaves_and_a_small_one_later() {
    let (large, small) = (lines("a", 400), lines("a", 40));
    assert!(stays(&large, 12, |story| _ = story.read("a.md", 0..400)));
    assert!(!stays(&large, 22, |story| _ = story.read("a.md", 0..400)));
    assert!(stays(&small, 22, |story| _ = story.read("a.md", 0..40)));
}

#[test]
fn a_file_that_the_model_comes_back_to_stays_longer() {
    let read_twice = |story: &mut Story| {
        story.read("a.md", 0..400);
        story.idle(17);
        story.read("a.md", 390..400);
    };
    assert!(stays(&lines("a", 400), 22, read_twice));
}

#[test]
fn a_plan_that_is_ticked_off_stays_longer_and_then_leaves_its_open_items() {
    let tick = |story: &mut Story| {
        story.read("a.md", 0..402);
        story.edit("a.md", 0, "- [x] parse");
    };
    let (plan, prose) = ("- [ ] parse\n- [ ] print\n", "parse\nprint\n");
    assert!(stays(&format!("{plan}{}", lines("a", 400)), 28, tick));
    assert!(!stays(&format!("{prose}{}", lines("a", 400)), 28, tick));

    let mut story = Story::new();
    story.set_file("a.md", &format!("{plan}{}", lines("a", 400)));
    story.prompt("go");
    tick(&mut story);
    story.idle(50);
    story.prune();
    assert!(story.request().contains("- [ ] print") && !story.request().contains("a-7 "));
    story.change_file("a.md", "- [ ] print", "- [x] print");
    assert!(story.tell().unwrap().contains("+- [x] print"));
}

#[test]
fn the_last_step_stays_whatever_its_size() {
    let mut story = Story::new();
    story.prompt("go");
    story.command("make", &format!("exit 0\n{}", lines("out", 3_000)), None);
    assert_eq!(story.prune(), None);
    story.idle(1);
    story.prune().unwrap();
    assert!(!story.request().contains("out-7 "));
}

#[test]
fn a_brief_result_is_whole_again_once_what_it_refers_to_has_left() {
    let mut story = Story::new();
    story.prompt("go");
    let output = |last: &str| format!("exit 0\n{}{last}\nend", lines("out", 200));
    story.command("make", &output("first"), None);
    story.idle(12);
    story.command("make", &output("second"), None);
    assert_eq!(story.request().matches("out-7 ").count(), 1);
    story.compact("Notes.");
    assert_eq!(story.request().matches("out-7 ").count(), 1);
    assert!(!story.request().contains("unchanged"));
}
