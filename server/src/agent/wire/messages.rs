//! The user's messages that are not in the context, as clients list them.

use crate::{
    context::Conversation,
    log::record::Attached,
    protocol::{Attachment, MessageList, Position, Range, UnsentMessage},
};

pub fn list(session_id: &str, conversation: &Conversation) -> MessageList {
    let describe = |&message_id: &u64| {
        let (turn_id, queued) = conversation.message(message_id)?;
        let attachments = queued.attachments.iter().map(attachment).collect();
        Some(UnsentMessage {
            message_id,
            client_id: queued.client_id.clone(),
            turn_id,
            text: queued.text.clone()?,
            steering: queued.steering,
            attachments,
        })
    };
    let messages = &conversation.messages;
    MessageList {
        session_id: session_id.to_owned(),
        revision: messages.revision,
        waiting: messages.waiting.keys().filter_map(describe).collect(),
        returned: messages.returned.iter().filter_map(describe).collect(),
        accepted: None,
    }
}

fn attachment(attached: &Attached) -> Attachment {
    let start_of = |line| Position { line, character: 0 };
    Attachment {
        uri: attached.uri.clone(),
        range: attached.lines.map(|[start, end]| Range { start: start_of(start), end: start_of(end) }),
        text: attached.text.clone(),
        output: attached.output.then_some(true),
        image: None,
        blob: attached.blob.map(Into::into),
        label: Some(attached.label.clone()),
        mentioned: Some(attached.mentioned),
    }
}
