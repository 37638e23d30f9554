//! What is kept of the model's reasoning when a rewrite removes it. Some models say there what others say in text.
//! Only reasoning that is not private is ever kept as text; see [`super::withheld`].

use super::View;
use crate::{
    chat::{Part, Stop, is_claude, unsigned_reasoning_of},
    log::record::{Gist, Note, Reply, Topic},
    text::{clip, tokens},
};

const GIST_BYTES: usize = 600;
const NEWEST_BYTES: usize = 6_000;

pub(super) const GO_ON: &str = "[Older text was removed to save room. Go on with the request.]";

/// Whether the provider signs or encrypts this reply's reasoning. The signature itself may be missing: it comes last,
/// and a gateway may not pass it on.
pub fn is_private(reply: &Reply) -> bool {
    reply.parts.iter().any(Part::is_signed) || reply.stop != Stop::Done || is_claude(&reply.origin)
}

/// Only for a reply that makes calls: a final answer has its conclusions in its text.
pub fn gist(reply: &Reply) -> Option<Gist> {
    let reasoning = unsigned_reasoning_of(&reply.parts);
    if is_private(reply) || reasoning.is_empty() || !reply.parts.iter().any(|part| part.as_call().is_some()) {
        return None;
    }
    let text = format!("{}\n", clip::middle(&reasoning, GIST_BYTES));
    Some(Gist { tokens: tokens::count(&text), text: text.into() })
}

/// After a rewrite in the middle of a turn. It ends the request in the user's role, as a new prompt would, so that no
/// provider looks for the signatures of the calls before it.
pub fn resuming_note(view: &View, max_tokens: u64) -> Option<Note> {
    let newest = view.lost_reasoning.as_ref().filter(|_| view.is_mid_turn())?;
    if newest.is_empty() {
        return Some(note_saying(GO_ON));
    }
    let newest = clip::middle_tokens(&clip::middle(newest, NEWEST_BYTES), view.unscaled(max_tokens));
    let text = format!("[Older text was removed to save room. Go on with the request. You last thought:]\n{newest}");
    Some(note_saying(&text))
}

pub(super) fn note_saying(text: &str) -> Note {
    Note { resumes: true, ..Note::new(Topic::Change, text, Vec::new()) }
}
