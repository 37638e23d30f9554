use proptest::prelude::*;

use super::*;
use crate::history::merge;

/// Each word is a line, and `_` is a space.
fn text(words: &str) -> Snapshot {
    Snapshot::new(words.split_whitespace().map(|word| word.replace('_', " ") + "\n").collect::<String>())
}

fn words(text: &str) -> String {
    text.lines().map(|line| line.replace(' ', "_")).collect::<Vec<_>>().join(" ")
}

/// The first text, then a text for each step: `1:` for a change of the agent's, `i1:` for an inline one, else the user's.
fn woven(steps: &[&str]) -> Weave {
    let mut weave = Weave::new(&text(steps[0]));
    for step in &steps[1..] {
        match step.split_once(':') {
            Some((who, new)) => {
                let change = who.trim_start_matches('i').parse().unwrap();
                weave.change(Author { change, layer: if who.starts_with('i') { change } else { 0 } }, &text(new));
            }
            None => weave.follow(&text(step), None),
        }
    }
    weave
}

fn marks(weave: &Weave) -> Vec<String> {
    let mark = |hunk: &Hunk| {
        let edited = if hunk.is_edited { "*" } else { "" };
        format!("{}: {} > {}{edited}", hunk.line, words(&hunk.old.concat()), words(&hunk.new.concat()))
    };
    weave.hunks().iter().map(mark).collect()
}

fn reverted(steps: &[&str], change: u64) -> Option<String> {
    let mut weave = woven(steps);
    let lines = weave.in_force().of_changes(&[change].into());
    weave.check(&lines).ok()?;
    weave.undo(&lines);
    Some(words(&weave.text()))
}

fn take_back(weave: &mut Weave, hunk: usize) -> String {
    weave.undo(&weave.hunks()[hunk].lines);
    words(&weave.text())
}

#[test]
fn a_revert_goes_around_what_others_have_done() {
    let after = |now| reverted(&["a b c d e f g h", "1: a b c X e f g h", now], 1);
    assert_eq!(after("new a b C X E f g h").unwrap(), "new a b C d E f g h");
    assert_eq!(after("h a b c X e f g").unwrap(), "h a b c d e f g");
    assert_eq!(after("a b c X e f g h c X e").unwrap(), "a b c d e f g h c X e");
    assert_eq!(after("a b c d e f g mine").unwrap(), "a b c d e f g mine");
    for touched in ["a b c X2 e f g h", "a b c _X e f g h", "a b c e f g h", "a b c X X e f g h", "a b c e f g X h"] {
        assert_eq!(after(touched), None, "{touched}");
    }
}

#[test]
fn a_twin_neither_hides_a_change_nor_stands_in_for_one_that_is_gone() {
    let spelled = |letters: &str| letters.chars().map(|letter| format!("{letter} ")).collect::<String>();
    let cases = [
        ["aiN}.biN}", "aiN}.biT}", "123aiN}.BiT}", "123aiN}.BiN}"],
        ["123456ap}", "123456ap}.bq}", "6ap}.bq}.cr}", "6ap}.cr}"],
        ["a1}.bx}.cy}", "a1}.cY}", "Ma1}.bx}.cy}", "Ma1}.bx}.cy}"],
        ["ua123}.b4L}", "ua1T3L}.b4L}", "ua123}.b4L}M", "ua123}.b4L}M"],
    ];
    for [old, new, now, wanted] in cases.map(|texts| texts.map(spelled)) {
        let result = reverted(&[&old, &format!("1: {new}"), &now], 1);
        assert!(result.as_ref().is_none_or(|text| text == wanted.trim()), "{now}: {result:?}");
    }
    assert_eq!(reverted(&["a i N } b i N }", "1: a i T } b i N }", "a i U } b i N }"], 1), None);
}

#[test]
fn deleted_lines_return_only_where_their_place_is_certain() {
    let after = |now| reverted(&["a b c d e f g", "1: a b c e f g", now], 1);
    assert_eq!(after("a b C e f g").unwrap(), "a b C d e f g");
    for lost in ["a b c mine e f g", "a b f g", "e f g a b c"] {
        assert_eq!(after(lost), None, "{lost}");
    }
}

#[test]
fn a_hunk_holds_what_was_typed_over_it_but_not_what_was_typed_beside_it() {
    let mut weave = woven(&["a b c", "1: a first second c", "a first,_tuned mine second c"]);
    assert_eq!(marks(&weave), ["1: b > first,_tuned*", "3:  > second"]);
    assert_eq!(take_back(&mut weave, 0), "a b mine second c");
}

#[test]
fn a_later_change_gives_back_what_the_user_had_made_of_an_earlier_one() {
    let mut weave = woven(&["a b c", "1: a X c", "a X_mine c", "2: a Y c"]);
    assert_eq!(marks(&weave), ["1: X_mine > Y"]);
    assert_eq!(take_back(&mut weave, 0), "a X_mine c");
    assert_eq!(marks(&weave), ["1: b > X_mine*"]);
}

#[test]
fn an_inline_edit_is_a_hunk_by_itself() {
    let mut weave = woven(&["a z", "1: a class one two z", "i2: a class ONE two z"]);
    assert_eq!(marks(&weave), ["1:  > class", "2: one > ONE", "3:  > two"]);
    assert_eq!(take_back(&mut weave, 1), "a class one two z");
    assert_eq!(marks(&weave), ["1:  > class one two"]);
    assert_eq!(marks(&woven(&["a b", "1: a X", "i2: a Y"])), ["1: X > Y"]);
}

#[test]
fn undo_and_redo_in_the_editor_bring_the_same_lines_back() {
    let mut weave = woven(&["a _ b c", "1: a _ X _ b c", "2: a _ Y _ b Z"]);
    let before = marks(&weave);
    take_back(&mut weave, 0);
    weave.follow(&text("top a _ Y _ b Z"), None);
    weave.follow(&text("a _ Y _ b Z"), None);
    assert_eq!(marks(&weave), before);
    weave.follow(&text("a _ b c"), None);
    assert!(weave.in_force().is_empty());
}

#[test]
fn returning_lines_follow_a_conversion_of_line_endings() {
    let [old, new, now] = ["a\nb\nc", "a\nB\nc", "a\r\nB\r\nc\r\nd"].map(Snapshot::new);
    assert_eq!(merge(&new, &now, &old).unwrap().text(), "a\r\nb\r\nc\r\nd");
}

#[test]
fn thousands_of_hunks_that_have_each_moved_are_reverted() {
    let file = |changed: &str, added: &str| {
        let line = |number: usize| match number % 10 {
            0 => format!("{added}line {number}\n"),
            5 => format!("{changed}\n"),
            _ => format!("line {number}\n"),
        };
        Snapshot::new((0..40_000).map(line).collect::<String>())
    };
    assert!(
        merge(&file("new", ""), &file("new", "mine\n"), &file("old", "")).unwrap().text()
            == file("old", "mine\n").text()
    );
}

const LINES: &str = "([abc]?(\n|\r\n)){0,10}[abc]?";

proptest! {
    #[test]
    fn undoing_the_last_changes_gives_back_every_byte(texts in prop::collection::vec(LINES, 2..6), kept in 0..5usize) {
        let (texts, mut weave) = (Vec::from_iter(texts.iter().map(Snapshot::new)), Weave::new(&Snapshot::new(&texts[0])));
        for (change, new) in (1..).zip(&texts[1..]) {
            weave.change(Author { change, layer: 0 }, new);
        }
        let kept = kept % texts.len();
        let lines = weave.in_force().of_changes(&(kept as u64 + 1..10).collect());
        prop_assert!(weave.check(&lines).is_ok());
        weave.undo(&lines);
        prop_assert_eq!(weave.text(), texts[kept].text());
    }

    #[test]
    fn the_weave_always_reads_as_the_last_text(steps in prop::collection::vec((any::<bool>(), LINES), 1..8)) {
        let mut weave = Weave::new(&Snapshot::new(""));
        for (change, (is_agents, new)) in (1..).zip(steps) {
            let snapshot = Snapshot::new(&new);
            if is_agents { weave.change(Author { change, layer: change % 2 }, &snapshot) } else { weave.follow(&snapshot, None) }
            prop_assert_eq!(weave.text(), new);
            for hunk in weave.hunks() {
                prop_assert_eq!(snapshot.exact(hunk.line..hunk.line + hunk.new.len()), hunk.new.concat());
            }
        }
    }
}
