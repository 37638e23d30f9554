//! Byte pair encoding: each byte starts as a token, and neighbours join for as long as the vocabulary has their sum.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::vocabulary::RANKS;

pub fn tokens_in(piece: &[u8]) -> usize {
    if RANKS.contains_key(piece) {
        return 1;
    }
    let mut tokens = Tokens::of_single_bytes(piece);
    let mut count = piece.len();
    while let Some(Reverse(pair)) = tokens.pairs.pop() {
        // An earlier join may have taken one of the two.
        if tokens.end_of_pair(pair.start) == Some(pair.end) {
            tokens.join(&pair);
            count -= 1;
        }
    }
    count
}

/// Two neighbours that make a token. The lowest rank joins first, and of equals the leftmost.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    rank: u32,
    start: usize,
    end: usize,
}

#[derive(Clone, Copy)]
struct Token {
    previous_start: Option<usize>,
    end: usize,
}

struct Tokens<'a> {
    piece: &'a [u8],
    /// For each byte, the token that starts there.
    starting_at: Vec<Option<Token>>,
    pairs: BinaryHeap<Reverse<Pair>>,
}

impl<'a> Tokens<'a> {
    fn of_single_bytes(piece: &'a [u8]) -> Self {
        let single = |start: usize| Some(Token { previous_start: start.checked_sub(1), end: start + 1 });
        let starting_at = (0..piece.len()).map(single).collect();
        let mut tokens = Self { piece, starting_at, pairs: BinaryHeap::with_capacity(piece.len()) };
        for start in 0..piece.len() {
            tokens.offer_pair(start);
        }
        tokens
    }

    fn end_of_pair(&self, start: usize) -> Option<usize> {
        let left = self.starting_at[start]?;
        let right = (*self.starting_at.get(left.end)?)?;
        Some(right.end)
    }

    fn offer_pair(&mut self, start: usize) {
        if let Some(end) = self.end_of_pair(start)
            && let Some(&rank) = RANKS.get(&self.piece[start..end])
        {
            self.pairs.push(Reverse(Pair { rank, start, end }));
        }
    }

    fn join(&mut self, pair: &Pair) {
        let left = self.starting_at[pair.start].expect("a pair starts at a token");
        self.starting_at[left.end] = None;
        self.starting_at[pair.start] = Some(Token { end: pair.end, ..left });
        if let Some(Some(next)) = self.starting_at.get_mut(pair.end) {
            next.previous_start = Some(pair.start);
        }

        self.offer_pair(pair.start);
        if let Some(previous_start) = left.previous_start {
            self.offer_pair(previous_start);
        }
    }
}
