//! Keeps the model from copying our placeholders, such as stubs and masked keys, into files or commands.

use memchr::memmem;

use crate::{config::MASK_START, context::stub::MARKER};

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
