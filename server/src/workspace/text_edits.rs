//! The difference between two texts, as an editor takes it.

use super::position::Encoding;
use crate::{
    protocol::{Range, TextEdit},
    text::{Snapshot, hunk},
};

/// Edits as small as the change, so that the cursor, marks and folds around it stay.
pub fn text_edits(old: &Snapshot, new: &Snapshot, encoding: Encoding) -> Vec<TextEdit> {
    let edit = |hunk: hunk::Hunk| {
        let (from, to) = (hunk.old.as_str(), hunk.new.as_str());
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
            pairs.take_while(|(a, b)| a == b).map(|(char, _)| char.len_utf8()).sum()
        };
        // No position lies between a CR and its LF.
        let mut head = same(&mut from.chars().zip(to.chars()));
        head -= usize::from(from[..head].ends_with('\r'));
        let mut tail = same(&mut from[head..].chars().rev().zip(to[head..].chars().rev()));
        let parts_crlf =
            |text: &str| text[..text.len() - tail].ends_with('\r') && text[text.len() - tail..].starts_with('\n');
        tail -= usize::from(parts_crlf(from) || parts_crlf(to));
        let bytes = old.bytes(hunk.old_lines());
        let range =
            Range { start: encoding.position(old, bytes.start + head), end: encoding.position(old, bytes.end - tail) };
        TextEdit { range, new_text: to[head..to.len() - tail].to_owned() }
    };
    hunk::between(old, new).into_iter().map(edit).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;
    use crate::{
        protocol::Position,
        text::{lines_with_endings, without_ending},
        workspace::{TextChange, Workspace},
    };

    const TEXT: &str = "[aé😀\n\r\u{2028}\u{c}]{0,14}";

    fn encodings() -> impl Strategy<Value = Encoding> {
        prop_oneof![Just(Encoding::Utf8), Just(Encoding::Utf16), Just(Encoding::Utf32)]
    }

    fn positions() -> impl Strategy<Value = Position> {
        (0..6u32, 0..12u32).prop_map(|(line, character)| Position { line, character })
    }

    fn opened(text: &str, encoding: Encoding) -> Workspace {
        let workspace = Workspace::new(Path::new("."), Path::new("."));
        workspace.set_encoding(encoding);
        workspace.open("untitled:1", 0, text, true);
        workspace
    }

    /// A reference implementation of LSP's rule for positions, on a plain string.
    fn offset(text: &str, position: Position, encoding: Encoding) -> usize {
        let start: usize = lines_with_endings(text).take(position.line as usize).map(str::len).sum();
        let line = lines_with_endings(&text[start..]).next().map_or("", without_ending);
        let mut column = 0;
        let fits = |char: &char| {
            column += match encoding {
                Encoding::Utf8 => char.len_utf8(),
                Encoding::Utf16 => char.len_utf16(),
                Encoding::Utf32 => 1,
            };
            column <= position.character as usize
        };
        start + line.chars().take_while(fits).map(char::len_utf8).sum::<usize>()
    }

    proptest! {
        #[test]
        fn document_sync_matches_a_plain_string(
            mut text in TEXT,
            encoding in encodings(),
            changes in prop::collection::vec((positions(), positions(), TEXT), 1..8),
        ) {
            let workspace = opened(&text, encoding);
            for (start, end, new) in changes {
                let from = offset(&text, start, encoding);
                text.replace_range(from..offset(&text, end, encoding).max(from), &new);
                workspace.change("untitled:1", 1, vec![TextChange { range: Some(Range { start, end }), text: new }]);
                let synced = workspace.buffer_text("untitled:1").unwrap();
                prop_assert_eq!(synced.text(), &text);
            }
        }

        #[test]
        fn edits_turn_the_old_text_into_the_new(old in TEXT, new in TEXT, encoding in encodings()) {
            let mut text = old.clone();
            for edit in text_edits(&Snapshot::new(&old), &Snapshot::new(&new), encoding).iter().rev() {
                text.replace_range(offset(&old, edit.range.start, encoding)..offset(&old, edit.range.end, encoding), &edit.new_text);
            }
            prop_assert_eq!(text, new);
        }
    }
}
