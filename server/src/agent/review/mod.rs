//! What a turn changed, and taking it back: a file, a turn, or the conversation from a prompt on.

mod diff;
mod pending;
mod revert_file;
mod state;
mod verdict;

pub use diff::diff_of;
pub use pending::{next_change, pending_changes};
pub use verdict::{keep, take_back};

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use self::{
    diff::{by_path, changed_files},
    state::{State, place_of},
};
use super::{NO_TURN, Session, commands, room::ahead};
use crate::{
    context::{Conversation, FileChange},
    log::record::{Body, Change, Note, Revert, Reverting, Rewind, Topic},
    protocol::{Conflict, Reverted, Rewound, TurnDiff},
    text::{hunk, plural},
};

fn changes_of(session: &Session, turn: Option<u64>, path: Option<&str>) -> (Option<u64>, BTreeSet<String>) {
    changed_files(&session.log.conversation().changes, &session.host.workspace, turn, path)
}

pub fn turn_diff(session: &Session, turn: Option<u64>, path: Option<&str>) -> TurnDiff {
    diff_of(&session.log.conversation().changes, &session.host.workspace, &session.host.copies, turn, path)
}

/// What the call that this result answers has edited.
pub fn edits_of(session: &Session, result: u64) -> Vec<Change> {
    let conversation = session.log.conversation();
    let changes = conversation.record(result).map(|record| conversation.changes_of(record)).unwrap_or_default();
    changes.iter().filter_map(FileChange::edit).cloned().collect()
}

pub async fn revert(session: &Session, turn: Option<u64>, path: Option<&str>) -> Result<Reverted> {
    let _gate = while_idle(session).await?;
    let (Some(turn), paths) = changes_of(session, turn, path) else {
        bail!("No turn has changed {}.", path.unwrap_or("a file"))
    };
    if paths.is_empty() {
        bail!("Turn {turn} did not change {}.", path.unwrap_or("any file"));
    }
    let mut outcome = Reverted::default();
    revert_files(session, turn, paths, &mut outcome).await?;
    if !outcome.reverted.is_empty() {
        session.log.append(NO_TURN, note_on(&outcome.reverted))?;
    }
    Ok(outcome)
}

fn note_on(reverted: &[String]) -> Note {
    const MOST_NAMED: usize = 30;
    let mut paths = reverted[..reverted.len().min(MOST_NAMED)].join(", ");
    if reverted.len() > MOST_NAMED {
        paths += &format!(" and {}", plural(reverted.len() - MOST_NAMED, "more file"));
    }
    let text = format!("[The user reverted your changes to {paths}. Do not make them again unless asked.]");
    Note::new(Topic::Other, text, Vec::new())
}

/// Logs what a revert had done when its process was killed.
pub(super) fn finish_interrupted(session: &Session) -> Result<()> {
    let (conversation, workspace) = (session.log.conversation(), &session.host.workspace);
    let is_of_revert = |body: &&Body| matches!(body, Body::Reverting(_) | Body::Revert(_));
    let bodies = conversation.records.iter().rev().map(|record| &record.body);
    let last: Vec<&Body> = bodies.filter(|body| !matches!(body, Body::Job(_))).take_while(is_of_revert).collect();
    let mut paths: BTreeSet<String> = last
        .iter()
        .filter_map(|body| if let Body::Revert(done) = body { Some(done.path.clone()) } else { None })
        .collect();
    if let Some(Body::Reverting(Reverting { path, of_turn, hash })) = last.first()
        && let Some(Ok(now)) = place_of(workspace, path).map(|place| State::current(workspace, &place))
        && now.map(|now| now.hash()) == *hash
    {
        session.log.append(NO_TURN, Revert { path: path.clone(), of_turn: *of_turn, hunks: Vec::new() })?;
        paths.insert(path.clone());
    }
    if paths.is_empty() { Ok(()) } else { session.log.append(NO_TURN, note_on(&Vec::from_iter(paths))) }
}

pub async fn rewind(session: &Session, to_turn: u64, with_files: bool) -> Result<Rewound> {
    let _gate = while_idle(session).await?;
    let conversation = session.log.conversation();
    let prompt = conversation.branch.iter().find_map(|record| match &record.body {
        Body::Prompt(prompt) if record.turn == to_turn => Some((record.id, prompt.words().to_string())),
        _ => None,
    });
    let (prompt, text) = prompt.with_context(|| format!("The conversation has no prompt in turn {to_turn}."))?;
    let turns: BTreeSet<u64> =
        conversation.branch.iter().map(|record| record.turn).filter(|&turn| turn >= to_turn).collect();
    let returned = Vec::from_iter(conversation.messages.of_prompt(prompt));
    let mut records = vec![Rewind { to_turn, returned }.into()];
    records.extend(reverts_that_still_hold(&conversation, to_turn));
    drop(conversation);

    let mut outcome = Reverted::default();
    for &turn in turns.iter().rev().filter(|_| with_files) {
        let (_, mut paths) = changes_of(session, Some(turn), None);
        // Earlier changes to a file whose later ones could not be taken back stay too.
        paths.retain(|path| !outcome.conflicts.iter().any(|conflict| conflict.path == *path));
        revert_files(session, turn, paths, &mut outcome).await?;
    }
    ahead::abandon(session).await;
    session.log.append_all(NO_TURN, |_| records)?;
    session.room.lock().backoff = None;
    commands::take_approval_back(session, &text)?;
    Ok(Rewound { text, reverted: outcome.reverted, conflicts: outcome.conflicts })
}

/// The reverts of turns that stay, which a rewind would leave behind. They are logged again, with their note.
fn reverts_that_still_hold(conversation: &Conversation, to_turn: u64) -> Vec<Body> {
    let left = &conversation.branch[conversation.turn_start(to_turn).unwrap_or(conversation.branch.len())..];
    let (mut records, mut paths) = (Vec::new(), BTreeSet::new());
    for record in left {
        if let Body::Revert(revert) = &record.body
            && revert.of_turn < to_turn
        {
            records.push(Revert { hunks: Vec::new(), ..revert.clone() }.into());
            paths.insert(revert.path.clone());
        }
    }
    if !paths.is_empty() {
        records.push(note_on(&Vec::from_iter(paths)).into());
    }
    records
}

async fn while_idle(session: &Session) -> Result<tokio::sync::MutexGuard<'_, ()>> {
    if session.queue.running_turn().is_some() {
        bail!("A turn is running. Wait for it, or cancel it first.");
    }
    Ok(session.step_gate.lock().await)
}

async fn revert_files(session: &Session, turn: u64, paths: BTreeSet<String>, outcome: &mut Reverted) -> Result<()> {
    let mut in_force = session.log.conversation().changes.clone();
    in_force.retain(|each| each.turn() == turn && !each.reverted && paths.contains(each.path()));
    let (created, others): (Vec<_>, Vec<_>) = by_path(&in_force).into_iter().partition(|(_, own)| own[0].created());
    // New files and folders go first: they may stand where an old one belongs.
    for (path, own) in &created {
        revert_one(session, path, own, outcome).await?;
    }
    for (_, own) in &created {
        remove_new_folders(session, own[0]);
    }
    for (path, own) in &others {
        revert_one(session, path, own, outcome).await?;
    }
    outcome.reverted.sort();
    outcome.reverted.dedup();
    outcome.conflicts.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(())
}

async fn revert_one(session: &Session, path: &str, own: &[&FileChange], outcome: &mut Reverted) -> Result<()> {
    match revert_file::revert(session, path, own).await {
        Ok(hunks) => {
            let revert = Revert { path: path.to_owned(), of_turn: own[0].turn(), hunks: hunk::abridge(hunks) };
            session.log.append(NO_TURN, revert)?;
            outcome.reverted.push(path.to_owned());
        }
        Err(reason) => outcome.conflicts.push(Conflict { path: path.to_owned(), reason: format!("{reason:#}") }),
    }
    Ok(())
}

/// Those that were made with the file, as far as they are empty.
fn remove_new_folders(session: &Session, creation: &FileChange) {
    let path = place_of(&session.host.workspace, creation.path()).and_then(|place| place.path).unwrap_or_default();
    for folder in path.ancestors().skip(1).take(creation.new_folders()) {
        _ = std::fs::remove_dir(folder);
    }
}
