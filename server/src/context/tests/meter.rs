//! The size of the context, in the provider's tokens.

use super::{Story, lines};
use crate::context::{Rewrite, dropping};

#[test]
fn the_size_is_exact_after_a_report_and_a_rewrite_subtracts_the_reported_share() {
    let mut story = Story::new();
    story.prompt(&lines("first", 100));
    story.answer("ok", Some(2_000));
    let answer = story.view().size_of(story.view().entries.last().unwrap());
    assert_eq!(story.view().size(), 2_000 + answer);

    let second = story.prompt(&lines("second", 100));
    story.answer("ok", Some(5_000));
    let before = story.view().size();
    let entry = story.view().entries.iter().find(|entry| entry.id == second).unwrap();
    assert!(story.view().size_of(entry).abs_diff(3_000) < 20);
    story.rewrite(Rewrite::drop(story.view(), dropping::entry(&story.conversation, entry).unwrap(), Vec::new()));
    assert!((before - story.view().size()).abs_diff(3_000) < 80);
}

#[test]
fn new_text_is_estimated_by_the_ratio_of_the_reports() {
    let mut story = Story::new();
    story.prompt(&lines("first", 100));
    let counted = story.view().size();
    story.answer("ok", Some(counted * 3 / 2));
    assert_eq!(story.view().scaled(1_000), 1_500);
}
