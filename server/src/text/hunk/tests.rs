use proptest::prelude::*;

use super::*;
use crate::text::mapping::LineIndex;

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    between(&Snapshot::new(old), &Snapshot::new(new))
}

/// The hunks as they come back from the log.
fn logged(old: &str, new: &str) -> Vec<Hunk> {
    serde_json::from_str(&serde_json::to_string(&abridge(hunks(old, new))).unwrap()).unwrap()
}

/// The old text, from the new one and the hunks.
fn taken_out(new: &str, hunks: &[Hunk]) -> Option<String> {
    let (new, mut old, mut copied_to) = (Snapshot::new(new), String::new(), 0);
    for hunk in hunks {
        old += new.exact(copied_to..hunk.new_line);
        old += &hunk.whole_old(new.exact(hunk.new_lines()))?;
        copied_to = hunk.new_lines().end;
    }
    Some(old + new.exact(copied_to..new.line_count()))
}

fn text_of(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn long_line(tag: &str, words: usize) -> String {
    (0..words).map(|number| format!("{tag}{number}, ")).collect()
}

#[test]
fn joins_near_hunks_in_a_unified_diff() {
    let hunks = hunks("a\nb\nc\nd\n", "A\nb\nc\n");
    assert_eq!(unified("f", &hunks), "--- a/f\n+++ b/f\n@@ -1,4 +1,3 @@\n-a\n+A\n b\n c\n-d\n");
}

#[test]
fn a_large_diff_stays_fine() {
    let distinct = text_of(40_000, |number| format!("line {number}"));
    let formatted = text_of(40_000, |number| format!("{}line {number}", " ".repeat(number % 2)));
    let equal = text_of(40_000, |_| "same".to_owned());
    let sprinkled = text_of(40_000, |number| if number % 10 == 0 { "other" } else { "same" }.to_owned());
    let indented = text_of(40_000, |number| format!(" line {number}"));
    let braces = |indent: &str| {
        text_of(40_000, |number| if number % 2 == 0 { format!("{indent}line {number}") } else { "}".to_owned() })
    };
    let cases = [
        (distinct.clone(), formatted, 20_000),
        (distinct, indented, 40_000),
        (braces(""), braces(" "), 20_000),
        (equal, sprinkled, 4_000),
    ];
    for (old, new, changed) in cases {
        let hunks = hunks(&old, &new);
        assert_eq!(hunks.iter().map(|hunk| hunk.old_lines().len()).sum::<usize>(), changed);
        assert!(taken_out(&new, &hunks) == Some(old));
    }
}

#[test]
fn a_hunk_of_short_lines_is_logged_as_it_always_was() {
    let line = r#"[{"oldLine":1,"newLine":1,"before":"a\n","old":"b\n","new":"B\n","after":"c\n"}]"#;
    assert_eq!(serde_json::to_string(&logged("a\nb\nc\n", "a\nB\nc\n")).unwrap(), line);
}

#[test]
fn small_changes_in_and_beside_long_lines_are_small_to_log_and_to_show() {
    let line = long_line("w", 100_000);
    let neighbours = format!("{line}\n").repeat(3);
    let alike = "x".repeat(400_000);
    let cases = [
        (line.clone(), line.replace("w50000,", "changed,"), 550),
        (line.clone(), line.replace("w50000,", "split\r\n"), 550),
        (line.clone(), line.replace("w7,", "a,").replace("w50000,", "b,").replace("w99990,", "c,"), 900),
        (format!("{alike}a{alike}"), format!("{alike}b{alike}"), 550),
        (format!("{neighbours}a\n{neighbours}"), format!("{neighbours}b\n{neighbours}"), 550),
    ];
    for (old, new, most_bytes) in cases {
        let hunks = logged(&old, &new);
        for text in [serde_json::to_string(&hunks).unwrap(), unified("f", &hunks)] {
            assert!(text.len() <= most_bytes, "{} bytes: {text:.1000}", text.len());
        }
        assert!(taken_out(&new, &hunks) == Some(old));
    }
}

#[test]
fn a_gap_that_does_not_fit_gives_no_text() {
    let old = long_line("w", 1_000);
    let new = old.replace("w500,", "changed,");
    for (field, value) in [("at", 3), ("at", usize::MAX), ("line", 9), ("start", 0), ("end", usize::MAX)] {
        let mut damaged = serde_json::to_value(logged(&old, &new)).unwrap();
        damaged[0]["abridged"]["gaps"][0][field] = value.into();
        assert_eq!(taken_out(&new, &serde_json::from_value::<Vec<Hunk>>(damaged).unwrap()), None);
    }
}

#[test]
fn no_cut_falls_inside_a_key() {
    let (key, padding) = ("sk-QQQQQQQQ_QQQQQQQQ-QQQQQQQQ", long_line("w", 200));
    for distance in 0..40 {
        let space = " ".repeat(distance);
        let text = |word| format!("{space}{key} {padding}\n{padding}{key} {space}{word}{space} {key} {padding}");
        assert!(!unified("f", &logged(&text("old"), &text("new"))).replace(key, "").contains('Q'));
    }
}

/// Pieces of a text, of which some make a line long.
fn pieces() -> impl Strategy<Value = Vec<String>> {
    let long = ("[aé€]", 80..400usize).prop_map(|(tag, words)| long_line(&tag, words));
    let alike = ("[éèx]", 300..900usize).prop_map(|(char, count)| char.repeat(count));
    prop::collection::vec(prop_oneof![3 => "[abéè]{0,2}(\n|\r\n|\r)?", 1 => long, 1 => alike], 1..14)
}

fn changes() -> impl Strategy<Value = Vec<(prop::sample::Index, String)>> {
    prop::collection::vec((any::<prop::sample::Index>(), "[cé]{0,2}(\n|\r\n)?"), 0..4)
}

fn changed(pieces: &[String], changes: Vec<(prop::sample::Index, String)>) -> Vec<String> {
    let mut pieces = pieces.to_vec();
    changes.into_iter().for_each(|(place, text)| *place.get_mut(&mut pieces) = text);
    pieces
}

proptest! {
    #[test]
    fn the_hunks_hold_every_byte_that_changed(old in "([ab]?(\n|\r\n)){0,12}[ab]?", new in "([abc]?(\n|\r\n)){0,12}c?") {
        prop_assert_eq!(taken_out(&new, &logged(&old, &new)), Some(old));
    }

    #[test]
    fn the_index_finds_what_a_scan_finds(text in "([ab]\n){0,60}", start in 0..60usize, length in 1..14usize) {
        let (text, other) = (Snapshot::new(&*text), Snapshot::new(format!("{text}{}", "a\nb\nb\n".repeat(25))));
        let wanted = &other.hashes()[start..start + length];
        let found: Vec<usize> = text.occurrences(wanted).collect();
        prop_assert_eq!(LineIndex::new(text.hashes()).only_place(wanted), (found.len() == 1).then(|| found[0]));
    }

    #[test]
    fn abridged_hunks_hold_all_that_whole_ones_do(old in pieces(), agents in changes()) {
        let new = changed(&old, agents);
        let (old, new) = (old.concat(), new.concat());
        let (whole, short) = (hunks(&old, &new), logged(&old, &new));
        let places = |hunks: &[Hunk]| hunks.iter().map(|hunk| (hunk.old_lines(), hunk.new_lines())).collect::<Vec<_>>();
        prop_assert_eq!(places(&short), places(&whole));
        prop_assert_eq!(&abridge(short.clone()), &short);
        prop_assert_eq!(taken_out(&new, &short), Some(old));
    }
}
