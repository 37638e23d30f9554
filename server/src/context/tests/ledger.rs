//! Which copies are fresh, and when a notice is owed.

use super::{Story, lines};
use crate::{
    context::{CopyState, Rewrite, dropping},
    log::record::Undo,
};

fn with_file(text: &str) -> Story {
    let mut story = Story::new();
    story.set_file("a", text);
    story.prompt("go");
    story
}

fn drop_entry(story: &mut Story, id: u64) -> u64 {
    let entry = story.view().entries.iter().find(|entry| entry.id == id).unwrap();
    story.rewrite(Rewrite::drop(story.view(), dropping::entry(&story.conversation, entry).unwrap(), Vec::new()))
}

#[test]
fn a_copy_is_stale_only_once_its_own_lines_change() {
    let mut story = with_file(&lines("a", 30));
    let (top, bottom) = (story.read("a", 0..10), story.read("a", 20..30));
    story.change_file("a", "a-15 ", "two\nmore\nlines ");
    assert_eq!([story.state_of(top), story.state_of(bottom)], [CopyState::Fresh; 2]);
    assert_eq!(story.tell(), None);
    story.change_file("a", "a-25 ", "new ");
    assert_eq!([story.state_of(top), story.state_of(bottom)], [CopyState::Fresh, CopyState::Stale]);
    assert!(story.tell().unwrap().contains("@@ line 27\n"));
    assert_eq!(story.tell(), None);
}

#[test]
fn a_change_that_is_taken_back_unseen_needs_no_notice() {
    let mut story = with_file(&lines("a", 10));
    let read = story.read("a", 0..10);
    story.change_file("a", "a-5 ", "new ");
    assert_eq!(story.state_of(read), CopyState::Stale);
    story.change_file("a", "new done", "a-5 done");
    assert_eq!((story.state_of(read), story.tell()), (CopyState::Fresh, None));
}

#[test]
fn a_copy_is_followed_after_a_later_one_of_the_same_lines_has_left() {
    let mut story = with_file(&lines("a", 10));
    let (first, second) = (story.read("a", 2..4), story.read("a", 0..10));
    assert_eq!(story.state_of(first), CopyState::Superseded);
    drop_entry(&mut story, second);
    story.change_file("a", "a-3 ", "new ");
    story.change_file("a", "a-9 ", "unseen ");
    let notice = story.tell().unwrap();
    assert!(notice.contains("-let the new map get all a-3 done;") && !notice.contains("unseen"), "{notice}");
}

#[test]
fn a_notice_that_leaves_is_owed_again() {
    let mut story = with_file(&lines("a", 10));
    story.read("a", 0..10);
    story.change_file("a", "a-3 ", "new ");
    let first = story.tell();
    let notice = story.view().entries.last().unwrap().id;
    drop_entry(&mut story, notice);
    assert!(first.is_some());
    assert_eq!(story.tell(), first);
}

#[test]
fn an_undo_brings_back_a_copy_with_the_changes_that_it_has_missed() {
    let mut story = with_file(&lines("a", 10));
    let read = story.read("a", 0..10);
    let dropped = drop_entry(&mut story, read);
    story.change_file("a", "a-3 ", "new ");
    assert_eq!(story.tell(), None);
    story.log(Undo { of: dropped, before: 0, after: 0 });
    assert!(story.tell().is_some());
    assert_eq!(story.state_of(read), CopyState::Stale);
}

#[test]
fn a_twin_does_not_stand_in_for_a_changed_line() {
    let mut story = with_file("[dev]\ndebug = true\n[prod]\ndebug = false\n");
    story.edit("a", 3, "debug = true");
    story.set_file("a", "[dev]\ndebug = true\n[prod]\ndebug = false\n");
    assert!(story.tell().unwrap().ends_with("@@ line 4\n-debug = true\n+debug = false"));
}
