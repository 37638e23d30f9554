//! Gives the model a message from the user, with its attachments and a glance at the editor.

use std::ops::Range;

use anyhow::{Result, bail};

use super::{Turn, glance::Glance};
use crate::{
    agent::{
        message::{Excerpt, Gathered, Pasted, UserMessage},
        session::{model::Step, results},
        unless_cancelled,
    },
    chat::{Content, ContentPart},
    log::record::{Body, Note, Prompt, Returned, Topic},
    text::{clip, tokens},
    tools::{Output, read},
    workspace::Place,
};

/// A message that is ready to be logged.
struct Parcel {
    parts: Content,
    tokens: u64,
    attached: Vec<Shown>,
    warnings: Vec<String>,
}

/// An attachment as the model gets it.
struct Shown {
    place: Place,
    lines: Option<Range<usize>>,
    label: String,
    output: Output,
}

/// A steering message that cannot be delivered is returned, and the turn goes on. Says whether it was delivered.
pub async fn deliver(turn: &Turn, step: &Step, message: UserMessage) -> Result<bool> {
    let session = &turn.session;
    let glance = unless_cancelled(&turn.cancel, Glance::take(&session.host)).await?;
    match tokio::task::block_in_place(|| pack(turn, step, &message)) {
        Ok(parcel) => log(turn, &message, parcel, glance).map(|()| true),
        Err(problem) if message.steering => {
            session.log.append(turn.id, Returned { messages: vec![message.id] })?;
            turn.warn(&format!("\"{}\" was not sent. {problem:#}", clip::one_line(&message.text, 60)))?;
            Ok(false)
        }
        Err(problem) => Err(problem),
    }
}

/// The user's words come last, so that they are what the model answers.
fn pack(turn: &Turn, step: &Step, message: &UserMessage) -> Result<Parcel> {
    let enclosed = |Pasted { name, text }: &Pasted| {
        format!("[{name}, attached by the user]\n{}\n[end of {name}]", text.trim_end())
    };
    let texts = message.pasted.iter().map(enclosed).chain([message.text.clone()]);
    let parts = Content::new(texts.map(|text| ContentPart::Text { text: text.into() }).collect());
    let tokens = tokens::of_message(&parts.text());
    refuse_oversized(turn, step, tokens)?;

    let Gathered { excerpts, warnings } = message.gather(&turn.session.host.workspace);
    let attached = excerpts.iter().map(|excerpt| show(turn, step, excerpt)).collect::<Result<_>>()?;
    Ok(Parcel { parts, tokens, attached, warnings })
}

fn show(turn: &Turn, step: &Step, excerpt: &Excerpt) -> Result<Shown> {
    let (host, place) = (&turn.session.host, excerpt.place.clone());
    let limits = step.limits(&turn.session.log.conversation().view);
    let lines = match (&excerpt.selection, host.workspace.document(&place)) {
        (Some(selection), Ok(document)) => selection.find_in(&document.text),
        _ => None,
    };
    if let (Some(text), None) = (excerpt.text(), &lines) {
        let label = excerpt.label(excerpt.lines());
        let text = clip::middle_tokens(text, limits.tokens);
        let output =
            Output::text(format!("[{label} when the user selected it. The file may have changed since]\n{text}"));
        return Ok(Shown { place, lines, label, output });
    }
    let wanted = lines.clone().unwrap_or(read::ALL_LINES);
    let output = read::show(&host.workspace, &host.config.secrets(), &place, wanted, limits);
    if output.is_error {
        bail!("Cannot attach that: {}", output.text);
    }
    Ok(Shown { place, label: excerpt.label(lines.clone()), lines, output })
}

/// In one write, so that no attachment is ever in the context without its message.
fn log(turn: &Turn, message: &UserMessage, parcel: Parcel, glance: Option<Glance>) -> Result<()> {
    let session = &turn.session;
    let glance = glance.and_then(|glance| {
        let is_attached = |lines: &Range<usize>| {
            parcel.attached.iter().any(|shown| shown.place == glance.place && shown.lines.as_ref() == Some(lines))
        };
        Some((glance.describe(&session.host, is_attached)?, glance.place.name.clone()))
    });
    let (mut notes, mut labels) = (Vec::new(), Vec::new());
    for Shown { label, output, .. } in parcel.attached {
        notes.push(results::note(session, turn.id, Topic::Attachment, output)?);
        labels.push(label);
    }
    labels.extend(message.pasted.iter().map(|pasted| pasted.name.clone()));
    if let Some((glance, active)) = glance {
        let note = results::note(session, turn.id, Topic::Editor, glance)?;
        notes.push(Note { active: Some(active), ..note });
    }
    session.log.append_all(turn.id, |first_id| {
        let prompt = Prompt {
            parts: parcel.parts,
            steering: message.steering,
            attachments: labels,
            message: Some(message.id),
            notes: (first_id..).take(notes.len()).collect(),
            tokens: parcel.tokens,
        };
        notes.into_iter().map(Body::from).chain([prompt.into()]).collect()
    })?;
    parcel.warnings.iter().try_for_each(|warning| turn.warn(warning))
}

fn refuse_oversized(turn: &Turn, step: &Step, tokens: u64) -> Result<()> {
    let view = &turn.session.log.conversation().view;
    let (size, room) = (view.scaled(tokens), step.budget.threshold.saturating_sub(view.setup_size()));
    if size > room {
        bail!(
            "The prompt is about {size} tokens, and the model's window of {} has room for {room}. \
                 Shorten it, or put the text in a file for the agent to read in parts.",
            step.budget.window
        );
    }
    Ok(())
}
