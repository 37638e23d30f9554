//! Takes a turn's changes out of one file: out of its buffer, and off the disk.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use tokio::task::block_in_place;

use super::state::{State, place_of, without};
use crate::{
    agent::{NO_TURN, Session},
    config::MASK_START,
    context::FileChange,
    fs::{self, Stamp},
    log::record::Reverting,
    text::{
        Hash, Snapshot,
        hunk::{self, Hunk},
        is_notebook,
    },
    tools::notebook,
    workspace::{APPLY_ATTEMPTS, ApplyError, DiskChange, Document, EditLock, Origin, Place},
};

struct Reversal<'a> {
    session: &'a Session,
    place: Place,
    changes: &'a [&'a FileChange],
    lock: EditLock<'a>,
}

/// Gives what the revert changed.
pub async fn revert(session: &Session, path: &str, changes: &[&FileChange]) -> Result<Vec<Hunk>> {
    let workspace = &session.host.workspace;
    let place = place_of(workspace, path).context("it now leads to another file")?;
    has_landed(workspace.refuse_if_root_is_gone(&place))?;
    let mut hunks = changes.iter().filter_map(|each| each.edit()).flat_map(|edit| &edit.hunks);
    if hunks.any(|hunk| hunk.old.contains(MASK_START)) {
        bail!("the old text held an API key, which the log does not keep");
    }
    let reversal =
        Reversal { session, lock: workspace.lock_for_edit(std::slice::from_ref(&place)).await, place, changes };
    for _ in 0..APPLY_ATTEMPTS {
        if let Some(hunks) = reversal.attempt().await? {
            return Ok(hunks);
        }
    }
    bail!("it keeps changing")
}

impl Reversal<'_> {
    /// `None` if the file has changed meanwhile.
    async fn attempt(&self) -> Result<Option<Vec<Hunk>>> {
        let is_link = self.place.path.as_ref().is_some_and(|path| path.is_symlink());
        let document = self.session.host.workspace.document(&self.place).ok().filter(|_| !is_link);
        // Each change goes back the way that it came: an edit through the editor, a command's on disk.
        let has_only_edits = self.changes.iter().all(|each| each.edit().is_some() && !each.created());
        match document {
            Some(document) if document.is_unsaved() || has_only_edits => self.in_document(&document).await,
            _ => self.on_disk().await,
        }
    }

    async fn in_document(&self, document: &Document) -> Result<Option<Vec<Hunk>>> {
        let host = &self.session.host;
        let old = self.text_without_changes(document)?;
        if is_notebook(&self.place.name) && notebook::is_sound(document.text.text()) && !notebook::is_sound(old.text())
        {
            bail!("the notebook's JSON would be broken, since that cell has been changed since");
        }
        let hunks = hunk::between(&document.text, &old);
        // The disk goes first: should that fail, the revert can be run again.
        if document.is_unsaved() && !self.beneath_unsaved(document).await? {
            return Ok(None);
        }
        if hunks.is_empty() {
            return Ok(Some(hunks));
        }
        self.announce(Some(old.hash()))?;
        let applying = host.workspace.apply(&self.lock, host.frontend.editor(), &self.place, Some(document), &old);
        Ok(has_landed(applying.await)?.then_some(hunks))
    }

    fn text_without_changes(&self, document: &Document) -> Result<Arc<Snapshot>> {
        if self.changes[0].created() {
            bail!("it has been changed since it was created");
        }
        // Such a buffer was being typed in when a command changed the file, and never got that change.
        let has_missed_commands = matches!(document.origin, Origin::Buffer { disk_changed_too: true, .. });
        let in_buffer: Vec<&FileChange> =
            self.changes.iter().copied().filter(|each| each.edit().is_some() || !has_missed_commands).collect();
        let old = without(Some(State::of_document(document)), &in_buffer, &self.session.host.copies)?;
        old.and_then(|old| old.text().cloned()).context("it has unsaved changes")
    }

    /// Takes those of the changes that were saved off the disk. False if the file has changed meanwhile.
    async fn beneath_unsaved(&self, document: &Document) -> Result<bool> {
        let (host, Some(path)) = (&self.session.host, &self.place.path) else { return Ok(true) };
        let (stamp, on_disk) = (Stamp::of(path), State::on_disk(path)?);
        let Some(reverted) = self.without_saved_changes(on_disk.clone())? else { return Ok(true) };
        match on_disk.as_ref().and_then(State::text).zip(reverted.text()) {
            Some((old, new)) if old.text() != new.text() => {
                self.announce(Some(new.hash()))?;
                let saving =
                    host.workspace.save_beneath(&self.lock, host.frontend.editor(), &self.place, (document, old), new);
                let has_saved = has_landed(saving.await)?;
                restore_mode(path, &reverted).map(|()| has_saved)
            }
            _ => self.put(path, on_disk.as_ref(), Some(&reverted), stamp),
        }
    }

    fn without_saved_changes(&self, mut state: Option<State>) -> Result<Option<State>> {
        let copies = &self.session.host.copies;
        if let Ok(without_all) = without(state.clone(), self.changes, copies) {
            return Ok(without_all);
        }
        for &change in self.changes.iter().rev() {
            state = match without(state.clone(), &[change], copies) {
                Err(_) if change.edit().is_some() => state,
                outcome => outcome?,
            };
        }
        Ok(state)
    }

    async fn on_disk(&self) -> Result<Option<Vec<Hunk>>> {
        let (host, path) = (&self.session.host, self.place.path.as_deref().context("it is no file")?);
        let (stamp, now) = (Stamp::of(path), State::on_disk(path)?);
        let old = without(now.clone(), self.changes, &host.copies)?;
        if self.changes[0].created() && old.is_some() {
            bail!("it has been changed since it was created");
        }
        if !block_in_place(|| self.put(path, now.as_ref(), old.as_ref(), stamp))? {
            return Ok(None);
        }
        host.workspace.reload(host.frontend.editor(), &self.place).await;
        // The log keeps no text of what a command changed.
        let text =
            |state: Option<State>| state.and_then(|state| state.text().cloned()).unwrap_or(Snapshot::new("").into());
        let has_only_edits = self.changes.iter().all(|each| each.edit().is_some());
        Ok(Some(if has_only_edits { hunk::between(&text(now), &text(old)) } else { Vec::new() }))
    }

    /// Makes the disk hold `new` where it holds `now`. False if the file has changed meanwhile.
    fn put(&self, path: &Path, now: Option<&State>, new: Option<&State>, stamp: Option<Stamp>) -> Result<bool> {
        let content =
            |state: Option<&State>| state.map(|state| anyhow::Ok((state.bytes()?, state.is_link()))).transpose();
        let (old_content, new_content) = (content(now)?, content(new)?);
        self.announce(new.map(State::hash))?;
        if old_content != new_content {
            if Stamp::of(path) != stamp {
                return Ok(false);
            }
            write(path, now, new_content)?;
            let how = match (now, new) {
                (_, None) => DiskChange::Deleted,
                (None, _) => DiskChange::Created,
                _ => DiskChange::Changed,
            };
            let host = &self.session.host;
            host.frontend.editor().changed_on_disk(host.workspace.uri(&self.place), how);
        }
        new.map_or(Ok(()), |new| restore_mode(path, new)).map(|()| true)
    }

    fn announce(&self, hash: Option<Hash>) -> Result<()> {
        let (path, of_turn) = (self.place.name.clone(), self.changes[0].turn());
        self.session.log.append(NO_TURN, Reverting { path, of_turn, hash })
    }
}

/// `content` has the bytes, and whether they are a link's target.
fn write(path: &Path, now: Option<&State>, content: Option<(Vec<u8>, bool)>) -> Result<()> {
    const OWNER_WRITES: u32 = 0o200;
    match (now, &content) {
        (None, _) => {}
        (Some(now), Some((_, false))) if !now.is_link() => {
            if let Some(mode) = now.mode.filter(|mode| mode & OWNER_WRITES == 0) {
                fs::set_mode(path, mode | OWNER_WRITES)?;
            }
        }
        (Some(_), _) => std::fs::remove_file(path)?,
    }
    match content {
        Some((target, true)) => {
            std::fs::create_dir_all(path.parent().context("it has no folder")?)?;
            Ok(fs::create_link(path, &target)?)
        }
        Some((bytes, false)) => fs::replace(path, &bytes, Stamp::of(path)),
        None => Ok(()),
    }
}

fn restore_mode(path: &Path, state: &State) -> Result<()> {
    match state.mode.filter(|_| !state.is_link()) {
        Some(mode) if fs::mode_of(&path.metadata()?) != mode => Ok(fs::set_mode(path, mode)?),
        _ => Ok(()),
    }
}

fn has_landed<T>(outcome: Result<T, ApplyError>) -> Result<bool> {
    match outcome {
        Ok(_) => Ok(true),
        Err(ApplyError::Outdated) => Ok(false),
        Err(ApplyError::Failed(reason)) => bail!(reason),
    }
}
