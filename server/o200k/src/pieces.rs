//! Splits text into words, numbers, punctuation and white space. No token spans two pieces.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

const PATTERNS: [&str; 2] = [include_str!(concat!(env!("OUT_DIR"), "/pattern.txt")), r"\s+"];
const SPACES_INDEX: usize = 1;

pub static PIECE: LazyLock<Regex> = LazyLock::new(|| Regex::new_many(&PATTERNS).expect("the patterns are valid"));

pub fn of(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece = first(text)?;
        text = &text[piece.len()..];
        Some(piece)
    })
}

/// Some pattern matches at every character, so only an empty text has no piece.
fn first(text: &str) -> Option<&str> {
    let found = PIECE.search_half(&Input::new(text).anchored(Anchored::Yes))?;
    let end = found.offset();
    let last_character = text.floor_char_boundary(end - 1);

    // The last of several spaces belongs to what follows them.
    let gives_last_space = found.pattern().as_usize() == SPACES_INDEX && last_character > 0 && end < text.len();
    Some(&text[..if gives_last_space { last_character } else { end }])
}
