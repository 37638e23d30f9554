//! Keeps a command from creating protected names in a workspace's root. Mounts protect only paths that exist.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{Context, Result};

use super::{Confinement, survey::is_run_from};
use crate::{
    fs::{mode_of, set_mode},
    workspace::{Saves, Workspace},
};

/// Editors act on these as soon as they appear, so an empty folder reserves the name. Other protected names are read
/// only at startup, so it is enough to rename them afterwards.
const HELD: [&str; 2] = [".git", ".vscode"];

/// The sticky bit tells a placeholder that was left by a kill from a folder of the user's.
const PLACEHOLDER_MODE: u32 = 0o1755;

pub struct Guard {
    workspace: Arc<Workspace>,
    roots: Vec<PathBuf>,
    /// Each is locked, so that no other command or process removes it while this one runs.
    placeholders: Vec<(PathBuf, File)>,
    /// The protected names that are allowed to exist, each with its target if it is a link, to detect a swapped link.
    known: BTreeMap<PathBuf, Option<PathBuf>>,
    saves: Saves,
    unconfined: Arc<Unconfined>,
    /// How many unconfined commands had ended at the last sweep.
    unconfined_ended: usize,
}

/// Counts the commands running outside the sandbox. Names that appear meanwhile may be theirs, and are left alone.
#[derive(Default)]
pub struct Unconfined {
    begun: AtomicUsize,
    ended: AtomicUsize,
}

impl Unconfined {
    pub async fn run<T>(&self, command: impl Future<Output = T>) -> T {
        self.begun.fetch_add(1, Ordering::Relaxed);
        let outcome = command.await;
        self.ended.fetch_add(1, Ordering::Relaxed);
        outcome
    }
}

impl Guard {
    pub(super) fn set_up(
        workspace: &Arc<Workspace>,
        confinement: &Confinement,
        unconfined: Arc<Unconfined>,
    ) -> Result<Self> {
        let roots = if confinement.forbids_writes { Vec::new() } else { workspace.roots() };
        let (saves, known) = (workspace.watch_saves(), BTreeMap::new());
        let unconfined_ended = unconfined.ended.load(Ordering::Relaxed);
        let mut guard = Self {
            workspace: workspace.clone(),
            roots,
            placeholders: Vec::new(),
            known,
            saves,
            unconfined,
            unconfined_ended,
        };
        for path in guard.roots.iter().flat_map(|root| HELD.map(|name| root.join(name))) {
            let held = hold(&path).with_context(|| format!("{} cannot be protected", path.display()))?;
            guard.placeholders.extend(held.map(|lock| (path, lock)));
        }
        guard.known = guard.present();
        Ok(guard)
    }

    fn present(&self) -> BTreeMap<PathBuf, Option<PathBuf>> {
        let entries = self.roots.iter().filter_map(|root| std::fs::read_dir(root).ok()).flatten().flatten();
        let paths = entries.filter(|entry| is_run_from(&entry.file_name())).map(|entry| entry.path());
        paths.map(|path| (path.clone(), std::fs::read_link(path).ok())).collect()
    }

    /// Renames protected names that have appeared, unless the editor saved them. Gives a warning for each.
    pub fn sweep(&mut self) -> Vec<String> {
        let ended_before = std::mem::replace(&mut self.unconfined_ended, self.unconfined.ended.load(Ordering::Relaxed));
        let (present, mut sentences) = (self.present(), Vec::new());
        if self.unconfined.begun.load(Ordering::Relaxed) > ended_before {
            self.known = present;
            return sentences;
        }
        for (path, target) in present {
            let place = self.workspace.place_of_resolved(path.clone());
            if self.known.get(&path) == Some(&target) || self.saves.has_any_in(&place) {
                continue;
            }
            let numbered = (2..).map(|number| format!("blocked-{number}"));
            let mut names =
                ["blocked".to_owned()].into_iter().chain(numbered).map(|end| path.with_added_extension(end));
            let aside = names.find(|name| name.symlink_metadata().is_err()).expect("there is no end of names");
            let outcome = match std::fs::rename(&path, &aside) {
                Ok(()) => format!("It was renamed to {}", self.workspace.place_of_resolved(aside).name),
                Err(error) => {
                    self.known.insert(path, target);
                    format!("Check it: it could not be set aside ({error})")
                }
            };
            sentences.push(format!(
                "{} appeared while a sandboxed command ran, and editors or agents run what it says. {outcome}.",
                place.name
            ));
        }
        sentences
    }
}

/// Creates and locks a placeholder folder. `None` if the user has something there, or nothing can be created.
fn hold(path: &Path) -> std::io::Result<Option<File>> {
    loop {
        if std::fs::create_dir(path).is_ok() {
            set_mode(path, PLACEHOLDER_MODE)?;
        } else if !is_placeholder(path) {
            return Ok(None);
        }
        // The placeholder's creator may be removing it, so check again after locking.
        if let Ok(folder) = File::open(path) {
            let opened = crate::fs::folder_id(path);
            folder.lock_shared()?;
            if path.exists() && crate::fs::folder_id(path) == opened {
                return Ok(Some(folder));
            }
        } else if path.exists() {
            return Err(std::io::ErrorKind::PermissionDenied.into());
        }
    }
}

fn is_placeholder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|folder| folder.is_dir() && mode_of(&folder) & 0o1777 == PLACEHOLDER_MODE)
}

impl Drop for Guard {
    fn drop(&mut self) {
        for (path, lock) in &self.placeholders {
            // If the user has put files in it meanwhile, turn it into an ordinary folder.
            if lock.try_lock().is_ok() && std::fs::remove_dir(path).is_err() {
                _ = set_mode(path, 0o755);
            }
        }
    }
}
