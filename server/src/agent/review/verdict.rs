//! Keeping or taking back what is pending: a hunk, a file, or all.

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
    log::record::{Change, LeftToReview, Reviewed},
    protocol::{Conflict, Reverted},
    text::{Hash, hunk},
};

const HAS_CHANGED: &str = "That change is no longer as it was shown. Look at it again.";

/// It changes no file, so it may be done during a turn.
pub async fn keep(session: &Session, path: Option<&str>, hunk_id: Option<&str>) -> Result<()> {
    // An edit is logged before it is made, and holds this in between.
    let _between_edits = session.host.workspace.lock_for_edit(&[]).await;
    let files = match hunk_id {
        Some(id) => {
            let (mut file, index) = block_in_place(|| with_hunk(session, path, id))?;
            file.hunks.remove(index);
            vec![LeftToReview { path: file.place.name, hunks: hunk::abridge(file.hunks) }]
        }
        None => {
            let paths = pending::paths(session, &session.log.conversation(), path);
            paths.into_iter().map(|path| LeftToReview { path, hunks: Vec::new() }).collect()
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
        match take_out(session, &file, index).await {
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

/// Without an index, all of the file's hunks.
async fn take_out(session: &Session, file: &Pending, index: Option<usize>) -> Result<()> {
    let path = &file.place.name;
    let hunks = index.map_or(file.hunks.clone(), |index| vec![file.hunks[index].clone()]);
    let is_unsaved = session.host.workspace.document(&file.place).is_ok_and(|document| document.is_unsaved());
    let created = file.is_new && !is_unsaved;
    let of_hunks =
        Change { call_id: "".into(), path: path.clone(), created, hash: Hash::default(), hunks, new_folders: 0 };
    let changes = if file.hunks.is_empty() { file.changes.clone() } else { vec![FileChange::unlogged(of_hunks)] };
    revert_file::revert(session, path, &changes.iter().collect::<Vec<_>>()).await?;
    if let Some(first) = file.changes.first() {
        remove_new_folders(session, first);
    }
    let left = index.map(|index| without_hunk(session, file, index)).unwrap_or_default();
    session
        .log
        .append(NO_TURN, Reviewed { files: vec![LeftToReview { path: path.clone(), hunks: hunk::abridge(left) }] })
}

/// The other hunks, with the line numbers and the neighbours that they have once this one is taken back.
fn without_hunk(session: &Session, file: &Pending, index: usize) -> Vec<hunk::Hunk> {
    let Some(now) = session.host.workspace.file(&file.place.name) else { return Vec::new() };
    let mut others = file.hunks.clone();
    let gone = others.remove(index);
    for later in &mut others[index..] {
        later.new_line = later.new_line + gone.old_lines().len() - gone.new_lines().len();
    }
    others.into_iter().map(|hunk| hunk.among(&now)).collect()
}
