//! The events that a record stands for. Live events and history both come from here.

use serde_json::Value;

use crate::{
    chat::{Part, text_of},
    context::Conversation,
    log::{
        Partial,
        record::{Body, Record, SightKind, ToolResult},
    },
    protocol::{Event, EventBody, History, Location},
    text::hunk,
    tools,
    workspace::Workspace,
};

/// Room for all the pieces that are streamed between two records.
const SEQS_PER_RECORD: u64 = 1_000_000;

pub(super) fn first_seq(record_id: u64) -> u64 {
    record_id * SEQS_PER_RECORD
}

pub fn events_of(record: &Record, conversation: &Conversation, workspace: &Workspace) -> Vec<EventBody> {
    let event = match &record.body {
        Body::Queued(queued) => match &queued.text {
            Some(text) => EventBody::Queued { text: text.clone(), steering: queued.steering },
            None => return Vec::new(),
        },
        Body::Prompt(prompt) => EventBody::Prompt {
            entry_id: record.id,
            text: text_of(&prompt.parts),
            steering: prompt.steering,
            attachments: prompt.attachments.clone(),
        },
        Body::Reply(reply) => return reply.parts.iter().filter_map(|part| of_part(part, record.id)).collect(),
        Body::ToolResult(result) => of_result(record.id, result, conversation, workspace),
        Body::Prune(prune) => EventBody::Pruned {
            before: prune.before,
            after: prune.after,
            entries: prune.stubs.len(),
            trigger: prune.trigger.into(),
        },
        Body::Compaction(done) => EventBody::Compacted {
            before: done.before,
            after: done.after,
            trigger: done.trigger.into(),
            summary: done.summary.clone().filter(|_| done.model.is_some()),
            checkpoint: done.checkpoint.to_string(),
        },
        Body::Undo(undo) => EventBody::Undone { before: undo.before, after: undo.after },
        Body::Rewind(rewind) => EventBody::Rewound { to_turn_id: rewind.to_turn },
        Body::Revert(revert) => EventBody::Reverted { path: revert.path.clone(), of_turn_id: revert.of_turn },
        Body::ModeChosen(chosen) => EventBody::Mode { mode: chosen.mode.into() },
        Body::ModelChosen(model) => EventBody::Model { profile: model.profile.clone(), name: model.name.clone() },
        Body::Notice(notice) => EventBody::Notice { level: notice.level.into(), message: notice.message.clone() },
        Body::TurnEnd(end) => EventBody::TurnEnded {
            outcome: end.outcome.into(),
            error: end.error.clone(),
            prompt: end.prompt.clone(),
            changed: end.changed.clone(),
        },
        Body::Header(_) | Body::Setup(_) | Body::Change(_) | Body::Note(_) | Body::SummaryAttempt(_) | Body::Pin(_) => {
            return Vec::new();
        }
    };
    vec![event]
}

fn of_part(part: &Part, reply_id: u64) -> Option<EventBody> {
    Some(match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } if text.is_empty() => return None,
        Part::Text { text, .. } => EventBody::Text { reply_id, text: text.to_string() },
        Part::Reasoning { text, .. } => EventBody::Reasoning { reply_id, text: text.to_string() },
        Part::ToolCall(call) => {
            let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
            let title = tools::title(&call.name, &arguments);
            EventBody::ToolCall { call_id: call.id.to_string(), name: call.name.to_string(), title, arguments }
        }
    })
}

fn of_result(id: u64, result: &ToolResult, conversation: &Conversation, workspace: &Workspace) -> EventBody {
    let earlier = &conversation.changes[..conversation.changes.partition_point(|change| change.id() < id)];
    let change = earlier.last().map(|change| change.change()).filter(|change| change.call_id == result.call_id);
    let location = result.files.first().filter(|sight| sight.kind != SightKind::Glimpse).map(|sight| {
        let changed_line = change.and_then(|change| change.hunks.first()).map(|hunk| hunk.new_line);
        let line = changed_line.or(sight.spans.first().map(|span| span.line)).unwrap_or(0);
        Location { path: sight.path.clone(), uri: workspace.uri(&workspace.locate(&sight.path)), line: line as u32 + 1 }
    });
    EventBody::ToolResult {
        call_id: result.call_id.to_string(),
        entry_id: id,
        name: result.name.to_string(),
        text: text_of(&result.parts),
        is_error: result.is_error,
        location,
        diff: change.map(|change| hunk::unified(&change.path, &change.hunks)),
    }
}

/// A reply is known by the id that its record will most likely get.
pub(super) fn streaming_reply_id(last_record: u64) -> u64 {
    last_record + 1
}

pub(super) fn of_partial(partial: &Partial) -> Vec<EventBody> {
    partial.parts().iter().filter_map(|part| of_part(part, streaming_reply_id(partial.after))).collect()
}

/// The newest `limit` events of the branch in use, or a few more, so that a record's events stay together.
pub fn history(
    session_id: &str,
    conversation: &Conversation,
    workspace: &Workspace,
    before: Option<u64>,
    limit: usize,
) -> History {
    let before = before.unwrap_or(u64::MAX);
    let end = conversation.branch.partition_point(|record| first_seq(record.id) < before);
    let mut events = Vec::new();
    for record in conversation.branch[..end].iter().rev().filter(|record| !matches!(record.body, Body::Rewind(_))) {
        let numbered = events_of(record, conversation, workspace).into_iter().zip(first_seq(record.id) + 1..before);
        let of_record: Vec<Event> = numbered
            .map(|(body, seq)| Event { session_id: session_id.to_owned(), turn_id: record.turn, seq, body })
            .collect();
        if events.len() >= limit && !of_record.is_empty() {
            events.reverse();
            return History { events, more: true };
        }
        events.extend(of_record.into_iter().rev());
    }
    events.reverse();
    History { events, more: false }
}
