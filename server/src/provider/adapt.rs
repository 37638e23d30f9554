//! What a server's refusals have taught us. Servers differ in ways that they do not announce, and one refused field
//! would otherwise fail every request of a session.

use std::collections::{HashMap, HashSet};

use super::error::{ErrorKind, Failure, Retry};
use super::overflow;
use crate::chat::{Message, Part, Request, Sealed};
use crate::text::Hash;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Adaptations {
    /// Reasoning that the provider could not verify, as after a change of account.
    pub refused_seals: HashSet<Sealed>,
    pub max_completion_tokens: bool,
    pub no_stream_options: bool,
    pub no_reasoning_summary: bool,
    pub no_cache_breakpoint: bool,
    /// The chat template wants the user and the assistant to take turns, and call ids of one form.
    pub strict_roles: bool,
    /// Whether each reply must have `reasoning_content`, where the server has shown that.
    pub needs_reasoning_content: Option<bool>,
    pub most_output_tokens: Option<u64>,
    /// Each with the server's words.
    pub refused_images: HashMap<Hash, String>,
}

const ABOUT_SEALS: &[&str] =
    &["signature", "encrypted content", "encrypted_content", "reasoning_content", "'reasoning'", "`thinking`"];

const ABOUT_ROLES: &[&str] = &[
    "alternate",
    "alternating",
    "unexpected role",
    "expected last role",
    "after role",
    "successive user",
    "consecutive user",
    "tool call id",
    "jinja exception",
];

const ABOUT_IMAGES: &[&str] = &["image", "images", "vision", "multimodal", "modal", "mmproj"];

const IS_WANTED: &[&str] = &["passed back", "missing", "required", "must be provided"];

impl Adaptations {
    /// A form of the request that avoids this failure, if there is one not yet tried.
    pub fn after(&self, failure: &Failure, request: &Request) -> Option<Self> {
        self.with_other_fields(failure, request).or_else(|| self.with_fewer_images(failure, request))
    }

    /// A server need not say that an image is the cause. The newest go first, since it has taken the others before.
    fn with_fewer_images(&self, failure: &Failure, request: &Request) -> Option<Self> {
        let detail = failure.detail.to_lowercase();
        let names_images = detail.split(|char: char| !char.is_alphabetic()).any(|word| ABOUT_IMAGES.contains(&word));
        let is_refusal = matches!(failure.status, Some(400 | 413 | 415 | 422));
        if failure.kind != ErrorKind::Other || !(names_images || is_refusal) {
            return None;
        }
        let still_sent = |messages: &[Message]| -> Vec<Hash> {
            let blobs = messages.iter().flat_map(Message::images).map(|image| image.blob);
            blobs.filter(|blob| !self.refused_images.contains_key(blob)).collect()
        };
        let last_reply = request.messages.iter().rposition(|message| matches!(message, Message::Assistant { .. }));
        let (earlier, newest) = request.messages.split_at(last_reply.unwrap_or(0));
        let suspects = [still_sent(newest), still_sent(earlier)].into_iter().find(|blobs| !blobs.is_empty())?;
        let mut next = self.clone();
        next.refused_images.extend(suspects.into_iter().map(|blob| (blob, failure.detail.clone())));
        Some(next)
    }

    fn with_other_fields(&self, failure: &Failure, request: &Request) -> Option<Self> {
        let detail = failure.detail.to_lowercase();
        let mentions = |fragments: &[&str]| fragments.iter().any(|fragment| detail.contains(fragment));
        let mut next = self.clone();
        // A template's complaint comes as an error of the server, or inside the stream.
        next.strict_roles |= failure.kind == ErrorKind::Other && mentions(ABOUT_ROLES);
        let is_refusal = matches!(failure.status, Some(400 | 422) | None) && failure.retry == Retry::Never;
        if failure.kind != ErrorKind::Other || !is_refusal {
            return (next != *self).then_some(next);
        }
        let asked = self.output_tokens(request);
        next.most_output_tokens = overflow::output_limit(&detail, asked).or(self.most_output_tokens);
        if detail.contains("reasoning_content") && mentions(IS_WANTED) {
            next.needs_reasoning_content.get_or_insert(true);
        }
        next.max_completion_tokens |= detail.contains("max_completion_tokens") && detail.contains("support");
        next.no_stream_options |= detail.contains("stream_options");
        next.no_reasoning_summary |= detail.contains("reasoning summaries") || detail.contains("reasoning.summary");
        next.no_cache_breakpoint |= detail.contains("prompt_cache_breakpoint");
        if next == *self && mentions(ABOUT_SEALS) {
            next.refused_seals.extend(reasoning_seals(request).cloned());
        }
        if next == *self && detail.contains("reasoning_content") {
            next.needs_reasoning_content.get_or_insert(false);
        }
        (next != *self).then_some(next)
    }

    pub fn output_tokens(&self, request: &Request) -> u64 {
        request.max_output_tokens.min(self.most_output_tokens.unwrap_or(u64::MAX))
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
