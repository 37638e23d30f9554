//! Keeps the ledger up to date with the files. Whoever calls these holds the session's gate.

use std::{collections::VecDeque, sync::Arc};

use anyhow::Result;

use super::Session;
use crate::{
    context::{Files, drift},
    log::record::{Sight, SightKind},
    text::Snapshot,
    tools::Seen,
};

/// Whole files as the model last read or changed them, to show what changed when a write is refused.
#[derive(Default)]
pub struct LastTold(VecDeque<(String, Arc<Snapshot>)>);

impl LastTold {
    const MOST_FILES: usize = 32;
    const LARGEST_FILE: usize = 512 << 10;

    pub fn get(&self, path: &str) -> Option<Arc<Snapshot>> {
        self.0.iter().find(|(known, _)| known == path).map(|(_, file)| file.clone())
    }

    fn set(&mut self, path: &str, file: &Arc<Snapshot>) {
        self.0.retain(|(known, _)| known != path);
        if file.text().len() <= Self::LARGEST_FILE {
            self.0.push_front((path.to_owned(), file.clone()));
            self.0.truncate(Self::MOST_FILES);
        }
    }
}

pub fn current(session: &Session) -> Files {
    let paths = session.log.conversation().view.tracked_paths();
    session.host.workspace.files(paths)
}

/// Tells the model what has changed in the files that the context shows.
pub fn sync(session: &Session, turn: u64) -> Result<Files> {
    let paths = session.log.conversation().view.tracked_paths();
    let files = session.host.workspace.files(paths.iter().cloned());
    for path in &paths {
        sync_one(session, turn, path, files.get(path).map(Arc::as_ref))?;
    }
    Ok(files)
}

fn sync_one(session: &Session, turn: u64, path: &str, now: Option<&Snapshot>) -> Result<()> {
    let note = drift::note(&session.log.conversation().view, path, now);
    note.map_or(Ok(()), |note| session.log.append(turn, note))
}

/// Brings the ledger up to the files as a tool found them, so that the line numbers of what it saw fit in.
pub fn take_in(session: &Session, turn: u64, seen: Vec<Seen>) -> Result<Vec<Sight>> {
    for Seen { found, left, sight } in &seen {
        sync_one(session, turn, &sight.path, found.as_deref())?;
        if sight.kind != SightKind::Glimpse {
            session.last_told.lock().set(&sight.path, left);
        }
    }
    Ok(seen.into_iter().map(|seen| seen.sight).collect())
}
