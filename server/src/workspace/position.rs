//! The one place where LSP positions meet offsets.

use ropey::Rope;

use crate::{protocol::Position, text::Snapshot};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// Applies edits that are sorted, and whose ranges all refer to the original text.
    pub fn apply(self, text: &str, edits: &[crate::protocol::TextEdit]) -> String {
        let mut rope = ropey::Rope::from_str(text);
        for edit in edits.iter().rev() {
            let (start, end) = (self.char_index(&rope, edit.range.start), self.char_index(&rope, edit.range.end));
            rope.remove(start..end.max(start));
            rope.insert(start, &edit.new_text);
        }
        rope.to_string()
    }

    pub const NAMED: [(&str, Self); 3] = [("utf-8", Self::Utf8), ("utf-16", Self::Utf16), ("utf-32", Self::Utf32)];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find_map(|(own, encoding)| (own == name).then_some(encoding))
    }

    /// As LSP asks, a column past the end of its line is the end of the line. A line past the end is the end of the
    /// text, and a column inside a character is the start of that character.
    pub fn char_index(self, text: &Rope, position: Position) -> usize {
        let Some(line) = text.get_line(position.line as usize) else { return text.len_chars() };
        let ending =
            line.chars_at(line.len_chars()).reversed().take(2).take_while(|char| matches!(char, '\n' | '\r')).count();
        let line = line.slice(..line.len_chars() - ending);
        let column = position.character as usize;
        text.line_to_char(position.line as usize)
            + match self {
                Self::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
                Self::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
                Self::Utf32 => column.min(line.len_chars()),
            }
    }

    /// A position past the end of its line or of the text is clamped, as in [`Self::char_index`].
    pub fn offset(self, text: &Snapshot, position: Position) -> usize {
        let number = position.line as usize;
        if number >= text.line_count() {
            return text.text().len();
        }
        let line = Rope::from_str(text.line(number));
        text.bytes(number..number).start + line.char_to_byte(self.char_index(&line, Position { line: 0, ..position }))
    }

    pub fn position(self, text: &Snapshot, offset: usize) -> Position {
        let line = text.line_at(offset);
        let before = &text.text()[text.bytes(line..line).start..offset];
        let character = match self {
            Self::Utf8 => before.len(),
            Self::Utf16 => before.encode_utf16().count(),
            Self::Utf32 => before.chars().count(),
        };
        Position { line: line as u32, character: character as u32 }
    }
}
