//! Before a command, saves the buffers in which the user's unsaved typing keeps the agent's edits off the disk.

use anyhow::Result;

use super::{Turn, question::warn_unless_saved, wording};
use crate::{
    agent::{Session, session::model::Step, unless_cancelled},
    chat::ToolCall,
    config::Policy,
    log::record::Mode,
    protocol::Decision,
    text::hunk,
    workspace::Place,
};

pub async fn before_command(turn: &Turn, step: &Step, call: &ToolCall) -> Result<()> {
    let (session, host) = (&turn.session, &turn.session.host);
    let policy = match step.settings.permissions.save {
        Policy::Ask => session.grants.lock().saves.unwrap_or_default(),
        policy => policy,
    };
    if policy == Policy::Deny || session.log.conversation().mode == Mode::Plan {
        return Ok(());
    }
    let held_back = held_back_edits(session);
    if held_back.is_empty() || !(policy == Policy::Allow || agrees(turn, call, &held_back).await?) {
        return Ok(());
    }
    for (place, _) in &held_back {
        let saving = host.workspace.save(host.frontend.editor(), place);
        if let Err(reason) = unless_cancelled(&turn.cancel, saving).await? {
            turn.warn(&format!("{} was not saved before the command: {reason}.", place.name))?;
        }
    }
    Ok(())
}

/// Each unsaved buffer whose file lacks the agent's last edit, with the id of that edit.
fn held_back_edits(session: &Session) -> Vec<(Place, u64)> {
    let (workspace, conversation) = (&session.host.workspace, session.log.conversation());
    let mut held_back = Vec::new();
    for (place, _) in workspace.unsaved().into_iter().filter(|(place, _)| place.path.is_some()) {
        let in_force = conversation.changes.iter().rev().filter(|each| !each.reverted && each.path() == place.name);
        let Some((id, edit)) = in_force.filter_map(|each| Some((each.id(), each.edit()?))).next() else { continue };
        let is_on_disk = workspace
            .on_disk(&place)
            .is_some_and(|file| hunk::revert(&file, &edit.hunks).is_ok_and(|without| without != file.text()));
        if !is_on_disk && !session.grants.lock().left_unsaved.contains(&id) {
            held_back.push((place, id));
        }
    }
    held_back
}

async fn agrees(turn: &Turn, call: &ToolCall, held_back: &[(Place, u64)]) -> Result<bool> {
    let (grants, host) = (&turn.session.grants, &turn.session.host);
    if !host.frontend.shows_choices() {
        return Ok(false);
    }
    let names: Vec<&str> = held_back.iter().map(|(place, _)| place.name.as_str()).collect();
    host.outbox.delivered().await;
    let answer = unless_cancelled(&turn.cancel, host.frontend.ask(wording::about_saving(turn, call, &names))).await?;
    let (policy, word) = match answer.map(|answer| answer.decision) {
        Some(Decision::Once) => return Ok(true),
        Some(Decision::Always) => (Policy::Allow, "allow"),
        Some(Decision::Never) => (Policy::Deny, "deny"),
        _ => {
            grants.lock().left_unsaved.extend(held_back.iter().map(|(_, id)| id));
            return Ok(false);
        }
    };
    grants.lock().saves = Some(policy);
    warn_unless_saved(turn, host.config.save_policy("save", word))?;
    Ok(policy == Policy::Allow)
}
