//! Refuses a request that quotes reasoning as text, as Anthropic's classifier is reported to. It is held against
//! whatever reasoning the model has signed and, if the model is Claude, against that of other models too.

use std::collections::HashMap;

use super::Seen;

/// So many different words in a row make a quote. Shorter reasoning, such as "Hm.", is never found.
const QUOTE_WORDS: usize = 4;

pub(super) const CATEGORY: &str = "reasoning_extraction";
pub(super) const EXPLANATION: &str = "The request reproduces the model's reasoning.";

#[derive(Default)]
pub(super) struct Classifier {
    /// By their first word.
    phrases: HashMap<String, Vec<Phrase>>,
}

#[derive(PartialEq)]
struct Phrase {
    words: Vec<String>,
    is_signed: bool,
}

impl Classifier {
    /// What is also in `public`, such as a line of a file or of the answer, may be repeated.
    pub fn remember(&mut self, reasoning: &str, is_signed: bool, public: impl Fn(&str) -> bool) {
        let words: Vec<&str> = reasoning.split_whitespace().collect();
        for run in words.windows(QUOTE_WORDS) {
            let are_different = run.iter().enumerate().all(|(index, word)| !run[..index].contains(word));
            if are_different && !public(&run.join(" ")) {
                let phrase = Phrase { words: run.iter().map(|word| (*word).to_owned()).collect(), is_signed };
                let known = self.phrases.entry(run[0].to_owned()).or_default();
                if !known.contains(&phrase) {
                    known.push(phrase);
                }
            }
        }
    }

    /// The first quote in the request.
    pub fn find(&self, seen: &Seen) -> Option<String> {
        if self.phrases.is_empty() {
            return None;
        }
        let (text, is_claude) = (seen.text(), seen.model().contains("claude"));
        let words: Vec<&str> = text.split_whitespace().collect();
        let is_quote = |run: &&[&str]| {
            let mut candidates = self.phrases.get(run[0]).into_iter().flatten();
            candidates.any(|phrase| phrase.words == *run && (phrase.is_signed || is_claude))
        };
        words.windows(QUOTE_WORDS).find(is_quote).map(|run| run.join(" "))
    }
}
