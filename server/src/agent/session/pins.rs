//! Keeps pinned files in the context.

use anyhow::Result;

use super::{Session, model::StepConfig, results};
use crate::{context::Files, log::record::Topic, text::tokens, tools::read};

/// Attaches again each pinned file of which no line is left in the context, as after it was deleted and recreated. Says
/// whether there were any.
pub fn restore(session: &Session, turn: u64, step: &StepConfig, files: &Files) -> Result<bool> {
    let (workspace, secrets) = (&session.env.workspace, session.env.config.secrets());
    let mut attachments = Vec::new();
    let conversation = session.log.conversation();
    let view = &conversation.view;
    for path in view.lost_pins().filter(|path| files.get(*path).is_some_and(|file| !file.text().trim().is_empty())) {
        let output = read::show(workspace, &secrets, &workspace.locate(path), read::ALL_LINES, step.limits(view));
        if !output.is_error && view.scaled(tokens::count(&output.text)) <= step.budget.pins() {
            attachments.push(output);
        }
    }
    drop(conversation);
    let has_restored = !attachments.is_empty();
    for output in attachments {
        results::log_note(session, turn, Topic::Attachment, output)?;
    }
    Ok(has_restored)
}
