//! Token counts under o200k. The context scales them to the model in use.

/// Text is counted in chunks, which end at a line's end where there is one. The tokenizer's regex backtracks, and
/// panics on a very long run of white space.
const CHUNK_BYTES: usize = 2048;

/// The name of a special token, such as `<|endoftext|>`, counts as plain text.
pub fn count(mut text: &str) -> u64 {
    let mut tokens = 0;
    while !text.is_empty() {
        let mut end = text.floor_char_boundary(CHUNK_BYTES);
        if end < text.len() {
            end = text[..end].rfind('\n').map_or(end, |newline| newline + 1);
        }
        tokens += tiktoken_rs::o200k_base_singleton().count_ordinary(&text[..end]) as u64;
        text = &text[end..];
    }
    tokens
}

/// An estimate from the length alone, for text that is measured often but seldom sent.
pub fn rough(bytes: usize) -> u64 {
    bytes as u64 * 10 / 35
}

/// What a message costs beyond its text: the role and the delimiters.
pub const PER_MESSAGE: u64 = 4;

pub fn of_message(text: &str) -> u64 {
    if text.is_empty() { 0 } else { count(text) + PER_MESSAGE }
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_words_and_the_names_of_special_tokens_as_text() {
        assert_eq!(count(""), 0);
        assert_eq!(count("add all and any"), 4);
        assert_eq!(count("<|endoftext|>"), 7);
    }

    #[test]
    fn counts_a_megabyte_without_a_break() {
        for unit in [" ", "\n", "=", "ab", "穀"] {
            assert!(count(&unit.repeat((1 << 20) / unit.len())) > 1000, "{unit:?}");
        }
    }
}
