//! Takes a turn's changes out of one file: out of its buffer, and off the disk.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::diff::without;
use crate::{
    agent::{NO_TURN, Session},
    config::MASK_START,
    context::FileChange,
    log::record::Reverting,
    text::{
        Snapshot,
        hunk::{self, Hunk},
    },
    workspace::{APPLY_ATTEMPTS, ApplyError, DiskChange, Document, EditLock, Place, ReadError},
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
    let place =
        Some(workspace.locate(path)).filter(|place| place.name == path).context("it now leads to another file")?;
    if changes.iter().flat_map(|each| &each.change().hunks).any(|hunk| hunk.old.contains(MASK_START)) {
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
        let (host, created) = (&self.session.host, self.changes[0].change().created);
        let document = match host.workspace.document(&self.place) {
            Err(ReadError::Missing) if created => return Ok(Some(Vec::new())),
            document => document.map_err(|error| anyhow!(error.describe("it").trim_end_matches('.').to_owned()))?,
        };
        let old = Arc::new(without(&document.text, self.changes)?);
        let hunks = hunk::between(&document.text, &old);
        if created {
            return self.delete(&document, &old).map(|()| Some(hunks));
        }
        // The disk goes first: should that fail, the revert can be run again.
        if let Some((on_disk, reverted)) = self.beneath_unsaved(&document) {
            self.announce(Some(&reverted))?;
            let editor = host.frontend.editor();
            let saving = host.workspace.save_beneath(&self.lock, editor, &self.place, (&document, &on_disk), &reverted);
            if !has_landed(saving.await)? {
                return Ok(None);
            }
        }
        if hunks.is_empty() {
            return Ok(Some(hunks));
        }
        self.announce(Some(&old))?;
        let applying = host.workspace.apply(&self.lock, host.frontend.editor(), &self.place, Some(&document), &old);
        Ok(has_landed(applying.await)?.then_some(hunks))
    }

    /// The file under a buffer with unsaved changes, with and without those of the changes that were saved to it.
    fn beneath_unsaved(&self, document: &Document) -> Option<(Arc<Snapshot>, Arc<Snapshot>)> {
        let on_disk = self.session.host.workspace.on_disk(&self.place).filter(|_| document.is_unsaved())?;
        let mut reverted = on_disk.clone();
        for change in self.changes.iter().rev() {
            reverted = without(&reverted, &[change]).map_or(reverted, Arc::new);
        }
        (reverted.text() != on_disk.text()).then_some((on_disk, reverted))
    }

    /// Removes a file that the agent created, if nothing of anyone else's is in it.
    fn delete(&self, document: &Document, rest: &Snapshot) -> Result<()> {
        if !rest.text().is_empty() || document.is_unsaved() {
            bail!("it has been changed since it was created");
        }
        self.announce(None)?;
        std::fs::remove_file(self.place.path.as_ref().context("it is no file")?)?;
        let host = &self.session.host;
        host.frontend.editor().changed_on_disk(host.workspace.uri(&self.place), DiskChange::Deleted);
        Ok(())
    }

    fn announce(&self, new: Option<&Snapshot>) -> Result<()> {
        let (path, of_turn) = (self.place.name.clone(), self.changes[0].turn());
        self.session.log.append(NO_TURN, Reverting { path, of_turn, hash: new.map(Snapshot::hash) })
    }
}

fn has_landed<T>(outcome: Result<T, ApplyError>) -> Result<bool> {
    match outcome {
        Ok(_) => Ok(true),
        Err(ApplyError::Outdated) => Ok(false),
        Err(ApplyError::Failed(reason)) => bail!(reason),
    }
}
