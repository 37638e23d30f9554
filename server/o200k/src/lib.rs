//! Counts tokens as tiktoken's o200k does.
//!
//! `tiktoken-rs` decodes its vocabulary at every start, and keeps three copies of it. Here it runs once, in the build,
//! and the tokens stay where they lie in the binary.

mod merge;
mod pieces;
mod vocabulary;

use std::sync::LazyLock;

/// Does what the first count would otherwise have to.
pub fn warm_up() {
    LazyLock::force(&pieces::PIECE);
    LazyLock::force(&vocabulary::RANKS);
}

pub fn count(text: &str) -> usize {
    pieces::of(text).map(|piece| merge::tokens_in(piece.as_bytes())).sum()
}
