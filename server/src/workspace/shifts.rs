//! Which lines of a buffer the user's edits have only shifted.

use std::{ops::Range, sync::Arc};

use ropey::Rope;

use crate::text::{
    Snapshot,
    mapping::{Move, Untouched},
};

#[derive(Clone)]
pub(super) struct Shifts {
    base: Rope,
    /// From the lines of `base` to those of the buffer. Absent until its first edit.
    moves: Option<Arc<Vec<Move>>>,
}

impl Shifts {
    pub fn since(base: &Rope) -> Self {
        Self { base: base.clone(), moves: None }
    }

    pub fn has_any(&self) -> bool {
        self.moves.is_some()
    }

    pub fn untouched(&self) -> Option<Untouched> {
        let moves = self.moves.as_deref()?.clone();
        Some(Untouched { since: Snapshot::new(&self.base).hash(), moves })
    }

    /// Puts `text` in place of these characters of the buffer.
    pub fn edit(&mut self, buffer: &mut Rope, chars: Range<usize>, text: &str) {
        let (first, last, length_before) =
            (buffer.char_to_line(chars.start), buffer.char_to_line(chars.end), buffer.len_lines());
        let starts_line = |line: usize, char: usize| buffer.line_to_char(line) == char;
        let is_of_whole_lines = starts_line(first, chars.start)
            && starts_line(last, chars.end)
            && (text.is_empty() || text.ends_with('\n'));
        let touched = first..last + usize::from(!is_of_whole_lines);
        buffer.remove(chars.clone());
        buffer.insert(chars.start, text);

        let all = || Arc::new(vec![Move { from: 0, to: 0, count: length_before }]);
        let growth = buffer.len_lines() as isize - length_before as isize;
        let mut moves = Vec::new();
        for &Move { from, to, count } in self.moves.take().unwrap_or_else(all).iter() {
            let above = touched.start.saturating_sub(to).min(count);
            let skipped = touched.end.saturating_sub(to).min(count);
            let below =
                Move { from: from + skipped, to: (to + skipped).saturating_add_signed(growth), count: count - skipped };
            moves.extend([Move { from, to, count: above }, below].into_iter().filter(|lines| lines.count > 0));
        }
        self.moves = Some(Arc::new(moves));
    }
}

#[test]
fn typing_parts_the_lines_that_it_does_not_touch() {
    let mut buffer = Rope::from_str("a\nb\nc\nd\n");
    let mut shifts = Shifts::since(&buffer);
    shifts.edit(&mut buffer, 2..2, "b\n");
    shifts.edit(&mut buffer, 7..7, "!\nnew");
    let pairs: Vec<_> = shifts.untouched().unwrap().moves.into_iter().flat_map(Move::pairs).collect();
    assert_eq!((buffer.to_string().as_str(), &pairs[..3]), ("a\nb\nb\nc!\nnew\nd\n", &[(0, 0), (1, 2), (3, 5)][..]));
}
