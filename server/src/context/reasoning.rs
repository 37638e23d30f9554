//! What is kept of the model's reasoning when a rewrite removes it. Some models say there what others say in text.

use super::View;
use crate::{
    chat::{Part, reasoning_of},
    log::record::{Gist, Note, Topic},
    text::{clip, tokens},
};

const GIST_BYTES: usize = 600;
const NEWEST_BYTES: usize = 6_000;

/// Only for a reply that makes calls: a final answer has its conclusions in its text.
pub fn gist(parts: &[Part]) -> Option<Gist> {
    let reasoning = reasoning_of(parts);
    if reasoning.is_empty() || !parts.iter().any(|part| part.as_call().is_some()) {
        return None;
    }
    let text = format!("{}\n", clip::middle(&reasoning, GIST_BYTES));
    Some(Gist { tokens: tokens::count(&text), text: text.into() })
}

/// After a rewrite in the middle of a turn. It ends the request in the user's role, as a new prompt would, so that no
/// provider looks for the signatures of the calls before it.
pub fn resuming_note(view: &View, max_tokens: u64) -> Option<Note> {
    let newest = view.lost_reasoning.as_ref().filter(|_| view.is_mid_turn())?;
    let text = if newest.is_empty() {
        "[Older text was removed to save room. Go on with the request.]".to_owned()
    } else {
        let newest = clip::middle_tokens(&clip::middle(newest, NEWEST_BYTES), view.unscaled(max_tokens));
        format!("[Older text was removed to save room. Go on with the request. You last thought:]\n{newest}")
    };
    Some(Note { resumes: true, ..Note::new(Topic::Change, text, Vec::new()) })
}
