//! How much one result may hold.

use crate::text::tokens;

pub(super) const MAX_LINES: usize = 2_000;
pub(super) const MAX_BYTES: usize = 50 << 10;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Counted with the o200k tokenizer.
    pub tokens: u64,
}

impl Limits {
    /// How many of the leading lines fit.
    pub(super) fn lines_that_fit<'a>(self, lines: impl Iterator<Item = &'a str>) -> usize {
        let (mut text, mut ends) = (String::new(), vec![0]);
        for line in lines.take(MAX_LINES) {
            if text.len() + line.len() >= MAX_BYTES {
                break;
            }
            text.extend([line, "\n"]);
            ends.push(text.len());
        }
        let mut count = ends.len() - 1;
        // No token is shorter than a byte.
        while ends[count] as u64 > self.tokens {
            match tokens::count(&text[..ends[count]]) {
                size if size <= self.tokens => break,
                size => count = (count as u64 * self.tokens / size) as usize,
            }
        }
        count
    }
}
