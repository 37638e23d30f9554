//! What each server, skill and image costs.

use std::collections::BTreeMap;

use crate::{
    chat::Image,
    context::Conversation,
    log::record::{Body, Extension, ExtensionKind, ToolResult},
    protocol::{ExtraKind, ExtraSize},
};

pub fn sizes(conversation: &Conversation) -> Vec<ExtraSize> {
    let (view, mut extensions, mut images) = (&conversation.view, BTreeMap::new(), Vec::new());
    let mut add = |of: &Extension, tokens: u64, entry: Option<u64>| {
        let kind = if of.kind == ExtensionKind::Skill { ExtraKind::Skill } else { ExtraKind::Server };
        let empty = ExtraSize { kind, name: of.name.clone(), tokens: 0, entry_ids: Vec::new() };
        let size = extensions.entry(of.clone()).or_insert(empty);
        size.tokens += tokens;
        size.entry_ids.extend(entry);
    };
    for share in view.setup.iter().flat_map(|setup| &setup.shares) {
        add(&share.of, view.scaled(share.tokens), None);
    }
    for entry in view.with_carried().filter(|entry| !entry.pruned) {
        match conversation.record(entry.id).map(|record| &record.body) {
            Some(Body::ToolResult(ToolResult { of: Some(of), tokens, .. })) => {
                // A checkpoint quotes the full result, even if the entry had only its brief form.
                let is_quoted = view.carried.iter().any(|carried| carried.id == entry.id);
                add(of, if is_quoted { view.scaled(*tokens) } else { view.size_of(entry) }, Some(entry.id));
            }
            Some(Body::Note(note)) => {
                let is_listing = entry.kind() == crate::context::EntryKind::System;
                for share in &note.shares {
                    add(&share.of, view.scaled(share.tokens), (!is_listing).then_some(entry.id));
                }
            }
            _ => {}
        }
    }
    for entry in view.entries.iter().filter(|entry| entry.has_images()) {
        let guessed: u64 = entry.message.images().map(Image::tokens).sum();
        let tokens = view.size_of(entry) * guessed / entry.tokens.max(guessed);
        let name = entry.label().trim_matches(['[', ']']).to_owned();
        images.push(ExtraSize { kind: ExtraKind::Image, name, tokens, entry_ids: vec![entry.id] });
    }
    let mut sizes: Vec<ExtraSize> = extensions.into_values().chain(images).collect();
    sizes.sort_by_key(|size| std::cmp::Reverse(size.tokens));
    sizes
}
