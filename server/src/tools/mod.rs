//! The tools that the model calls, one to a file. They work out what to do; the agent asks, logs and applies.

mod arguments;
pub mod bash;
mod capture;
pub mod edit;
pub mod find;
pub mod grep;
pub mod read;
pub mod recall;
mod specs;
mod walk;
pub mod write;

pub use arguments::{Invocation, title};
pub use specs::specs;
pub use walk::Search;

use std::sync::Arc;

use memchr::memmem;

use crate::{
    config::MASK_START,
    context::stub::MARKER,
    log::record::Sight,
    text::{Snapshot, tokens},
};

const MAX_LINES: usize = 2_000;
const MAX_BYTES: usize = 50 << 10;

/// How much one result may hold.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Under o200k.
    pub tokens: u64,
}

impl Limits {
    /// How many of the leading lines fit.
    fn lines_that_fit<'a>(self, lines: impl Iterator<Item = &'a str>) -> usize {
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

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub is_error: bool,
    /// More than `text` has, for `recall`.
    pub full: Option<String>,
    pub seen: Vec<Seen>,
}

/// What a result shows of a file.
pub struct Seen {
    /// The file as the tool found it, to which the ledger is first brought up to date. `None` if it did not exist.
    pub found: Option<Arc<Snapshot>>,
    pub sight: Sight,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }
}

/// Refuses new text that imitates a stub or a masked key: it would stand in a file in place of the real thing.
pub fn refuse_placeholders(old: &str, new: &str) -> Result<(), String> {
    let stubs = |text: &str| {
        memmem::find_iter(text.as_bytes(), MARKER)
            .filter(|at| text[at + MARKER.len()..].starts_with(char::is_numeric))
            .count()
    };
    if stubs(new) > stubs(old) {
        return Err(format!(
            "Refused: the text holds `{MARKER}…]`, which only marks text removed from this conversation. Give the real text."
        ));
    }
    let masks = |text: &str| memmem::find_iter(text.as_bytes(), MASK_START).count();
    if masks(new) > masks(old) {
        return Err(format!(
            "Refused: the text holds `{MASK_START}…]`, which only hides an API key. Leave that line as it is."
        ));
    }
    Ok(())
}
