//! Token counts under o200k. The context scales them to the model in use.

/// Counting an unbroken run takes memory in proportion to its length.
const CHUNK_BYTES: usize = 2048;

/// Readies the counter in the background, so that the first count need not wait.
pub fn warm_up() {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| _ = std::thread::spawn(thresh_o200k::warm_up));
}

pub fn count(mut text: &str) -> u64 {
    let mut tokens = 0;
    while !text.is_empty() {
        let mut end = text.floor_char_boundary(CHUNK_BYTES);
        if end < text.len() {
            end = text[..end].rfind('\n').map_or(end, |newline| newline + 1);
        }
        tokens += thresh_o200k::count(&text[..end]) as u64;
        text = &text[end..];
    }
    tokens
}

/// A guess from the length alone, for text that is weighed often and seldom sent.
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
    #[test]
    fn counts_words_and_survives_a_megabyte_of_spaces() {
        assert_eq!(super::count("add all and any"), 4);
        assert!(super::count(&" ".repeat(1 << 20)) > 1000);
    }
}
