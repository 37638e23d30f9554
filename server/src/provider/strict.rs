//! A history as the strictest chat templates want it, such as Mistral's: the user and the assistant take turns, with
//! calls and their results inside the assistant's, and each call has an id of nine letters and digits.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::chat::{Content, ContentPart, Message, Part, ToolCall, text_of};

const ID_LENGTH: usize = 9;

/// It ends the assistant's turn only in form. It says that more is to come, since a model may copy it.
const AFTER_RESULTS: &str = "I will go on after reading this:";
const IMAGES_OF_RESULTS: &str = "[The images of those results]";
const AFTER_ANSWER: &str = "[Go on.]";

pub(super) fn history(messages: &[Message]) -> Vec<Message> {
    let mut strict: Vec<Message> = Vec::with_capacity(messages.len());
    for message in &with_images_after_results(messages) {
        match (strict.last_mut(), message) {
            (_, Message::Assistant { parts, .. }) if !makes_calls(parts) && text_of(parts).trim().is_empty() => {
                continue;
            }
            (Some(Message::User(earlier)), Message::User(content)) => {
                *earlier = joined(earlier, content);
                continue;
            }
            (Some(Message::ToolResult { .. }), Message::User(_)) => {
                strict.push(Message::Assistant { parts: vec![Part::text(AFTER_RESULTS)], origin: "".into() });
            }
            (None | Some(Message::Assistant { .. }), Message::Assistant { .. }) => {
                strict.push(Message::User(AFTER_ANSWER.into()));
            }
            _ => {}
        }
        strict.push(with_short_ids(message.clone()));
    }
    strict
}

/// A result holds only text here, so its images are the user's turn.
fn with_images_after_results(messages: &[Message]) -> Vec<Message> {
    let (mut moved, mut images) = (Vec::new(), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        let mut message = message.clone();
        if let Message::ToolResult { content, .. } = &mut message {
            images.extend(content.images().cloned());
            *content = content.text().into();
        }
        moved.push(message);
        if !images.is_empty() && !matches!(messages.get(index + 1), Some(Message::ToolResult { .. })) {
            moved.push(Message::User(Content::with_images(IMAGES_OF_RESULTS, &std::mem::take(&mut images))));
        }
    }
    moved
}

fn makes_calls(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.as_call().is_some())
}

fn joined(first: &Content, second: &Content) -> Content {
    let text = ContentPart::Text { text: format!("{}\n\n{}", first.text().trim_end(), second.text()).into() };
    let images = first.images().chain(second.images()).cloned().map(ContentPart::Image);
    Content::new(images.chain([text]).collect())
}

fn with_short_ids(mut message: Message) -> Message {
    match &mut message {
        Message::ToolResult { call_id, .. } => *call_id = short_id(call_id),
        Message::Assistant { parts, .. } => {
            for part in parts {
                if let Part::ToolCall(ToolCall { id, .. }) = part {
                    *id = short_id(id);
                }
            }
        }
        Message::User(_) => {}
    }
    message
}

/// The same in every request, so that the server's cache holds.
fn short_id(id: &Arc<str>) -> Arc<str> {
    const DIGITS: u64 = 36;
    if id.len() == ID_LENGTH && id.chars().all(|char| char.is_ascii_alphanumeric()) {
        return id.clone();
    }
    let rests = std::iter::successors(Some(xxh3_64(id.as_bytes())), |rest| Some(rest / DIGITS));
    rests
        .filter_map(|rest| char::from_digit((rest % DIGITS) as u32, DIGITS as u32))
        .take(ID_LENGTH)
        .collect::<String>()
        .into()
}
