//! Finds the words of withheld reasoning in a summary whose writer was shown that reasoning.
//!
//! A summary names no entry and copies parts of lines, so it is compared with all of the reasoning, by runs of words.

use std::{collections::HashSet, ops::Range};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Fewer words in a row are the same by chance too often.
const RUN_WORDS: usize = 5;
const GAP: &str = "…";

#[derive(Clone, Default)]
pub(super) struct Echoes {
    /// Hashes of runs of words.
    private: HashSet<u64>,
    public: HashSet<u64>,
}

impl Echoes {
    pub fn add_reasoning(&mut self, text: &str) {
        self.private.extend(runs(text).into_iter().map(|(hash, _)| hash));
    }

    /// What a prompt, an answer or a result says may be repeated, even if the reasoning has repeated it too.
    pub fn add_public(&mut self, text: &str) {
        self.public.extend(runs(text).into_iter().map(|(hash, _)| hash));
    }

    /// With a mark in place of each passage of reasoning. Gives `None` if there is none.
    pub fn remove_from(&self, summary: &str) -> Option<String> {
        let (mut kept, mut done) = (String::new(), 0);
        for (hash, bytes) in runs(summary) {
            if !self.private.contains(&hash) || self.public.contains(&hash) {
                continue;
            }
            if bytes.start >= done {
                kept.extend([&summary[done..bytes.start], GAP]);
            }
            done = bytes.end;
        }
        (done > 0).then(|| kept + &summary[done..])
    }
}

/// The hash and the place of each run.
fn runs(text: &str) -> Vec<(u64, Range<usize>)> {
    let run = |words: &[(u64, Range<usize>)]| {
        let hash = words.iter().fold(0, |hash, (word, _)| xxh3_64_with_seed(&word.to_le_bytes(), hash));
        (hash, words[0].1.start..words[RUN_WORDS - 1].1.end)
    };
    words(text).windows(RUN_WORDS).map(run).collect()
}

/// The hash and the place of each word. Case and the punctuation around a word do not count, and a path is one word.
fn words(text: &str) -> Vec<(u64, Range<usize>)> {
    let is_mark = |char: char| !char.is_alphanumeric();
    // Scripts without spaces are divided at their own punctuation.
    let divides = |char: char| char.is_whitespace() || (!char.is_ascii() && is_mark(char));
    let (mut words, mut end) = (Vec::new(), 0);
    for piece in text.split_inclusive(divides) {
        end += piece.len();
        let from_word = piece.trim_start_matches(is_mark);
        let (word, start) = (from_word.trim_end_matches(is_mark), end - from_word.len());
        if !word.is_empty() {
            words.push((xxh3_64_with_seed(word.to_lowercase().as_bytes(), 0), start..start + word.len()));
        }
    }
    words
}

#[test]
fn only_what_the_reasoning_alone_said_is_removed() {
    let mut echoes = Echoes::default();
    echoes.add_public("error: the parser found no closing brace");
    echoes.add_reasoning("So the parser found no closing brace. Perhaps the lexer\ndrops é at the end of a line.");
    for (summary, expected) in [
        ("## Done\n- Fixed. **perhaps the lexer drops É**, it said.", Some("## Done\n- Fixed. **…**, it said.")),
        ("Perhaps the lexer drops é at the end of a line\n## Next", Some("…\n## Next")),
        ("The parser found no closing brace.", None),
        ("At the end of the day, the lexer drops nothing.", None),
    ] {
        assert_eq!(echoes.remove_from(summary).as_deref(), expected);
    }
}
