//! Keeping or taking back what is pending: a hunk, a file, or all.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use tokio::task::block_in_place;

use super::{
    note_on,
    pending::{self, Pending},
    remove_new_folders, revert_file, while_idle,
};
use crate::{
    agent::{NO_TURN, Session},
    context::FileChange,
    log::record::{Change, LeftToReview, Revert, Reviewed},
    protocol::{Conflict, Reverted},
    text::{Hash, hunk::Hunk},
};

const HAS_CHANGED: &str = "That change is no longer as it was shown. Look at it again.";

/// It changes no file, so it may be done during a turn.
pub async fn keep(session: &Session, path: Option<&str>, hunk_id: Option<&str>) -> Result<()> {
    // An edit is logged before it is made, and holds this in between.
    let _between_edits = session.host.workspace.lock_for_edit(&[]).await;
    let files = match hunk_id {
        Some(id) => {
            let (file, index) = block_in_place(|| with_hunk(session, path, id))?;
            let mut others = file.hunks.clone();
            others.remove(index);
            vec![file.leaving(others, &session.host.copies)]
        }
        None => {
            let paths = pending::paths(session, &session.log.conversation(), path);
            paths.into_iter().map(|path| LeftToReview { path, ..LeftToReview::default() }).collect()
        }
    };
    if files.is_empty() { Ok(()) } else { session.log.append(NO_TURN, Reviewed { files }) }
}

pub async fn take_back(session: &Session, path: Option<&str>, hunk_id: Option<&str>) -> Result<Reverted> {
    let _gate = while_idle(session).await?;
    let mut files = block_in_place(|| match hunk_id {
        Some(id) => with_hunk(session, path, id).map(|(file, index)| vec![(file, Some(index))]),
        None => Ok(pending::all(session, &session.log.conversation(), path).map(|file| (file, None)).collect()),
    })?;
    // New files go first: they may stand where an old one belongs.
    files.sort_by_key(|(file, _)| !file.changes.first().is_some_and(FileChange::created));
    let (mut outcome, mut places) = (Reverted::default(), Vec::new());
    for (file, index) in files {
        let path = file.place.name.clone();
        // Only the user who is looking at a hunk can know that their own edits to it may go.
        let chosen = index.map_or_else(|| file.untouched_hunks(&session.host.copies), |index| vec![index]);
        if let Some(edited) = (0..file.hunks.len()).find(|each| index.is_none() && !chosen.contains(each)) {
            let reason = format!(
                "you have edited the change at line {}; take that back by itself",
                file.hunks[edited].new_line + 1
            );
            outcome.conflicts.push(Conflict { path: path.clone(), reason });
            if chosen.is_empty() {
                continue;
            }
        }
        match take_out(session, &file, &chosen).await {
            Ok(()) => {
                places.push(
                    index.map_or(path.clone(), |index| format!("{path} at line {}", file.hunks[index].new_line + 1)),
                );
                outcome.reverted.push(path);
            }
            Err(reason) => outcome.conflicts.push(Conflict { path, reason: format!("{reason:#}") }),
        }
    }
    if !places.is_empty() {
        session.log.append(NO_TURN, note_on(&places))?;
    }
    Ok(outcome)
}

fn with_hunk(session: &Session, path: Option<&str>, id: &str) -> Result<(Pending, usize)> {
    if path.is_none() {
        bail!("A hunk is named together with its file.");
    }
    let file = pending::all(session, &session.log.conversation(), path).next().context(HAS_CHANGED)?;
    let index = file.hunk_ids().iter().position(|each| each == id).context(HAS_CHANGED)?;
    Ok((file, index))
}

async fn take_out(session: &Session, file: &Pending, chosen: &[usize]) -> Result<()> {
    let is_all = chosen.len() == file.hunks.len();
    if file.hunks.is_empty() {
        revert_changes(session, file).await?;
    } else if !is_all || !file.left.hunks.is_empty() || revert_changes(session, file).await.is_err() {
        revert_hunks(session, file, chosen).await?;
    }
    if let Some(first) = file.changes.first() {
        remove_new_folders(session, first);
    }
    let left = match file.hunks.is_empty() {
        // A deleted file has come back, and with it what an earlier review had left.
        true => LeftToReview { path: file.place.name.clone(), ..(*file.left).clone() },
        false => file.leaving(hunks_left(session, file, chosen), &session.host.copies),
    };
    session.log.append(NO_TURN, Reviewed { files: vec![left] })
}

/// As a turn's revert does, which also brings back a mode or an encoding.
async fn revert_changes(session: &Session, file: &Pending) -> Result<()> {
    let (path, changes) = (&file.place.name, Vec::from_iter(&file.changes));
    revert_file::revert(session, path, &changes).await?;
    let turns: BTreeSet<u64> = changes.iter().map(|change| change.turn()).collect();
    let revert = |of_turn| Revert { path: path.clone(), of_turn, hunks: Vec::new() }.into();
    session.log.append_all(NO_TURN, |_| turns.into_iter().map(revert).collect())
}

async fn revert_hunks(session: &Session, file: &Pending, chosen: &[usize]) -> Result<()> {
    let is_unsaved = session.host.workspace.document(&file.place).is_ok_and(|document| document.is_unsaved());
    let change = Change {
        call_id: "".into(),
        path: file.place.name.clone(),
        created: file.is_new && !is_unsaved,
        hash: Hash::default(),
        hunks: chosen.iter().map(|&index| file.hunks[index].clone()).collect(),
        new_folders: 0,
    };
    revert_file::revert(session, &file.place.name, &[&FileChange::unlogged(change)]).await.map(drop)
}

/// With the line numbers and the neighbours that they have once the others are taken back.
fn hunks_left(session: &Session, file: &Pending, taken: &[usize]) -> Vec<Hunk> {
    let Some(now) = session.host.workspace.file(&file.place.name) else { return Vec::new() };
    let (mut left, mut shift) = (Vec::new(), 0);
    for (index, hunk) in file.hunks.iter().enumerate() {
        if taken.contains(&index) {
            shift += hunk.old_lines().len() as isize - hunk.new_lines().len() as isize;
        } else {
            left.push(Hunk { new_line: hunk.new_line.saturating_add_signed(shift), ..hunk.clone() }.among(&now));
        }
    }
    left
}
