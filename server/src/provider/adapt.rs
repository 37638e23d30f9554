//! What a server's refusals have taught us. Servers differ in ways that they do not announce, and one refused field
//! would otherwise fail every request of a session.

use std::collections::HashSet;

use super::error::{ErrorKind, Failure};
use crate::chat::{Message, Part, Request, Sealed};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Adaptations {
    /// Reasoning that the provider could not verify, as after a change of account.
    pub refused_seals: HashSet<Sealed>,
    pub max_completion_tokens: bool,
    pub no_stream_options: bool,
    pub no_reasoning_summary: bool,
    pub no_cache_breakpoint: bool,
}

const ABOUT_SEALS: &[&str] =
    &["signature", "encrypted content", "encrypted_content", "reasoning_content", "'reasoning'", "`thinking`"];

impl Adaptations {
    /// A form of the request that avoids this failure, if there is one not yet tried.
    pub fn after(&self, failure: &Failure, request: &Request) -> Option<Self> {
        if failure.kind != ErrorKind::Other || !matches!(failure.status, Some(400 | 422)) {
            return None;
        }
        let detail = failure.detail.to_lowercase();
        let mut next = self.clone();
        next.max_completion_tokens |= detail.contains("max_completion_tokens") && detail.contains("support");
        next.no_stream_options |= detail.contains("stream_options");
        next.no_reasoning_summary |= detail.contains("reasoning summaries") || detail.contains("reasoning.summary");
        next.no_cache_breakpoint |= detail.contains("prompt_cache_breakpoint");
        if next == *self && ABOUT_SEALS.iter().any(|fragment| detail.contains(fragment)) {
            next.refused_seals.extend(reasoning_seals(request).cloned());
        }
        (next != *self).then_some(next)
    }
}

fn reasoning_seals(request: &Request) -> impl Iterator<Item = &Sealed> {
    let parts = request.messages.iter().flat_map(|message| match message {
        Message::Assistant { parts, .. } => parts.as_slice(),
        _ => &[],
    });
    parts.filter_map(|part| match part {
        Part::Unknown => None,
        Part::Reasoning { sealed, .. } => sealed.as_ref(),
        Part::ToolCall(call) => call.sealed.as_ref(),
        Part::Text { .. } => None,
    })
}
