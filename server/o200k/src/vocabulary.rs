//! The rank of each token.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// By rank, each after a byte that holds its length.
static TOKENS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tokens.bin"));

pub static RANKS: LazyLock<FxHashMap<&[u8], u32>> = LazyLock::new(|| {
    let mut ranks = FxHashMap::with_capacity_and_hasher(200_000, Default::default());
    let mut rest = TOKENS;
    while let Some((&length, after_length)) = rest.split_first() {
        let (token, after_token) = after_length.split_at(length.into());
        ranks.insert(token, ranks.len() as u32);
        rest = after_token;
    }
    ranks
});
