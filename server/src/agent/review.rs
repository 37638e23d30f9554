//! What a turn changed, and taking it back: a file, a turn, or the conversation from a prompt on.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};

use super::{NO_TURN, Session, room::ahead};
use crate::{
    config::MASK_START,
    context::FileChange,
    log::record::{Body, Note, Revert, Rewind, Topic},
    protocol::{Conflict, FileDiff, Reverted, Rewound, TurnDiff},
    text::{Snapshot, hunk},
    workspace::{APPLY_ATTEMPTS, ApplyError, Document, Origin, Place, ReadError, Workspace},
};

fn changes_of(session: &Session, turn: Option<u64>, path: Option<&str>) -> (Option<u64>, BTreeSet<String>) {
    changed_files(&session.log.conversation().changes, &session.host.workspace, turn, path)
}

pub fn turn_diff(session: &Session, turn: Option<u64>, path: Option<&str>) -> TurnDiff {
    diff_of(&session.log.conversation().changes, &session.host.workspace, turn, path)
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
        let text = format!(
            "[The user reverted your changes to {}. Do not make them again unless asked.]",
            outcome.reverted.join(", ")
        );
        session.log.append(NO_TURN, Note::new(Topic::Other, text, Vec::new()))?;
    }
    Ok(outcome)
}

pub async fn rewind(session: &Session, to_turn: u64, with_files: bool) -> Result<Rewound> {
    let _gate = while_idle(session).await?;
    let (text, turns) = {
        let branch = &session.log.conversation().branch;
        let prompt = branch.iter().find(|record| record.turn == to_turn && matches!(record.body, Body::Prompt(_)));
        let (text, _) = prompt
            .and_then(|record| record.content())
            .with_context(|| format!("The conversation has no prompt in turn {to_turn}."))?;
        (
            text.to_string(),
            branch.iter().map(|record| record.turn).filter(|&turn| turn >= to_turn).collect::<BTreeSet<_>>(),
        )
    };
    let mut outcome = Reverted::default();
    for &turn in turns.iter().rev().filter(|_| with_files) {
        let (_, mut paths) = changes_of(session, Some(turn), None);
        // Earlier changes to a file whose later ones could not be taken back stay too.
        paths.retain(|path| !outcome.conflicts.iter().any(|conflict| conflict.path == *path));
        revert_files(session, turn, paths, &mut outcome).await?;
    }
    ahead::abandon(session).await;
    session.log.append(NO_TURN, Rewind { to_turn })?;
    session.room.lock().backoff = None;
    Ok(Rewound { text, reverted: outcome.reverted, conflicts: outcome.conflicts })
}

async fn while_idle(session: &Session) -> Result<tokio::sync::MutexGuard<'_, ()>> {
    if session.queue.running_turn().is_some() {
        bail!("A turn is running. Wait for it, or cancel it first.");
    }
    Ok(session.step_gate.lock().await)
}

async fn revert_files(session: &Session, turn: u64, paths: BTreeSet<String>, outcome: &mut Reverted) -> Result<()> {
    let all = session.log.conversation().changes.clone();
    for path in paths {
        let own: Vec<&FileChange> =
            all.iter().filter(|each| each.turn() == turn && each.change().path == path && !each.reverted).collect();
        if own.is_empty() {
            continue;
        }
        match revert_file(session, &path, &own).await {
            Ok(hunks) => {
                session
                    .log
                    .append(NO_TURN, Revert { path: path.clone(), of_turn: turn, hunks: hunk::abridge(hunks) })?;
                if !outcome.reverted.contains(&path) {
                    outcome.reverted.push(path);
                }
            }
            Err(reason) => outcome.conflicts.push(Conflict { path, reason: format!("{reason:#}") }),
        }
    }
    Ok(())
}

/// Gives what the revert changed.
async fn revert_file(session: &Session, path: &str, changes: &[&FileChange]) -> Result<Vec<hunk::Hunk>> {
    let (workspace, created) = (&session.host.workspace, changes[0].change().created);
    let place =
        Some(workspace.locate(path)).filter(|place| place.name == path).context("it now leads to another file")?;
    if changes.iter().flat_map(|each| &each.change().hunks).any(|hunk| hunk.old.contains(MASK_START)) {
        bail!("the old text held an API key, which the log does not keep");
    }
    for _ in 0..APPLY_ATTEMPTS {
        let document = match workspace.document(&place) {
            Err(ReadError::Missing) if created => return Ok(Vec::new()),
            document => document.map_err(|error| anyhow!(error.describe("it").trim_end_matches('.').to_owned()))?,
        };
        let old = Arc::new(without(&document.text, changes)?);
        let hunks = hunk::between(&document.text, &old);
        if created {
            return delete(&place, &document, &old).map(|()| hunks);
        } else if hunks.is_empty() {
            return Ok(hunks);
        }
        match workspace.apply(session.host.frontend.editor(), &place, Some(&document), &old).await {
            Ok(_) => return Ok(hunks),
            Err(ApplyError::Outdated) => {}
            Err(ApplyError::Failed(reason)) => bail!(reason),
        }
    }
    bail!("it keeps changing")
}

/// A turn and its files. Without a turn, the last one that has changes in force.
fn changed_files(
    all: &[FileChange],
    workspace: &Workspace,
    turn: Option<u64>,
    path: Option<&str>,
) -> (Option<u64>, BTreeSet<String>) {
    let name = path.map(|path| workspace.locate(path).name);
    let of_file = || all.iter().filter(|each| name.as_ref().is_none_or(|name| *name == each.change().path));
    let turn = turn.or_else(|| of_file().rfind(|each| !each.reverted).or(of_file().next_back()).map(FileChange::turn));
    (turn, of_file().filter(|each| Some(each.turn()) == turn).map(|each| each.change().path.clone()).collect())
}

pub fn diff_of(all: &[FileChange], workspace: &Workspace, turn: Option<u64>, path: Option<&str>) -> TurnDiff {
    let (turn_id, paths) = changed_files(all, workspace, turn, path);
    let describe = |path: String| {
        let of_file = || all.iter().filter(|each| each.change().path == path);
        let own: Vec<&FileChange> = of_file().filter(|each| Some(each.turn()) == turn_id).collect();
        let later: Vec<&FileChange> = of_file().filter(|each| Some(each.turn()) > turn_id && !each.reverted).collect();
        let (place, reverted) = (workspace.locate(&path), own.iter().all(|each| each.reverted));
        let texts = workspace.document(&place).ok().filter(|_| !reverted).and_then(|document| {
            let new = without(&document.text, &later).ok()?;
            Some((without(&new, &own).ok()?, new)).filter(|(old, new)| old.text() != new.text())
        });
        let diff = match &texts {
            Some((old, new)) => hunk::unified(&path, &hunk::between(old, new)),
            None => own.iter().map(|each| hunk::unified(&path, &each.change().hunks)).collect(),
        };
        let (old_text, new_text) = texts.map(|(old, new)| (old.text().to_owned(), new.text().to_owned())).unzip();
        FileDiff {
            uri: workspace.uri(&place),
            created: own[0].change().created,
            reverted,
            diff,
            old_text,
            new_text,
            path,
        }
    };
    TurnDiff { turn_id, files: paths.into_iter().map(describe).collect() }
}

fn without(text: &Snapshot, changes: &[&FileChange]) -> Result<Snapshot> {
    changes.iter().rev().try_fold(Snapshot::new(text.text()), |text, each| {
        let old = hunk::revert(&text, &each.change().hunks)
            .map_err(|line| anyhow!("the lines near {line} have been changed since"))?;
        Ok(Snapshot::new(old))
    })
}

/// Removes a file that the agent created, if nothing of anyone else's is in it.
fn delete(place: &Place, document: &Document, rest: &Snapshot) -> Result<()> {
    if !rest.text().is_empty() || matches!(document.origin, Origin::Buffer { unsaved: true, .. }) {
        bail!("it has been changed since it was created");
    }
    Ok(std::fs::remove_file(place.path.as_ref().context("it is no file")?)?)
}
