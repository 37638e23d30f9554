//! What a command has changed on disk, told by comparing the workspace before and after it.
//!
//! Nobody knows beforehand which files a command will touch, so each is copied before the first command. After that, a
//! look at an unchanged file costs one `stat`.

mod compare;
mod pack;
mod rules;
mod tracked;
mod walk;

pub use compare::{Difference, Differences};
pub use walk::Version;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use self::{
    pack::Pack,
    rules::OuterRules,
    tracked::Tracked,
    walk::{Folder, Moment, Walk},
};

pub struct Scanner {
    /// Thresh's own files and folders.
    skipped: Vec<PathBuf>,
    pack_folder: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    roots: HashMap<PathBuf, Root>,
    pack: Option<Arc<Pack>>,
    is_too_large: bool,
}

#[derive(Default)]
struct Root {
    tracked: Tracked,
    /// As it was last seen.
    folder: Arc<Folder>,
}

/// The workspace's folders at one moment.
pub struct Baseline(Vec<(PathBuf, Arc<Folder>)>);

impl Baseline {
    pub fn is_in_workspace(&self, path: &Path) -> bool {
        self.0.iter().any(|(root, _)| path.starts_with(root))
    }

    /// Whether the scan sees what happens to this file, or to the files in this folder.
    pub fn covers(&self, path: &Path) -> bool {
        self.0.iter().any(|(root, folder)| path.strip_prefix(root).is_ok_and(|within| folder.covers(within)))
    }
}

impl Scanner {
    pub fn new(skipped: Vec<PathBuf>, pack_folder: PathBuf) -> Self {
        Self { skipped, pack_folder, state: Mutex::default() }
    }

    pub fn baseline(&self, roots: &[PathBuf]) -> Result<Baseline> {
        let mut state = self.state.lock();
        if state.pack.as_ref().is_some_and(|pack| pack.is_worn_out()) {
            *state = State::default();
        }
        let is_outermost = |root: &&PathBuf| !roots.iter().any(|other| other != *root && root.starts_with(other));
        let mut folders = Vec::new();
        for path in roots.iter().filter(is_outermost) {
            let root = state.roots.entry(path.clone()).or_default();
            root.tracked.refresh(path, roots);
            let last_seen = root.folder.clone();
            folders.push((path.clone(), self.look(&mut state, path, &last_seen, Moment::Before)?));
        }
        if let Some(pack) = &state.pack {
            pack.end_first_round();
        }
        Ok(Baseline(folders))
    }

    pub fn differences(&self, Baseline(before): &Baseline) -> Result<Differences> {
        let (mut state, mut differences) = (self.state.lock(), Differences::default());
        // A root that is gone was moved or unmounted, more likely than emptied. A revert must not build it anew.
        for (root, old) in before.iter().filter(|(root, _)| root.is_dir()) {
            let new = self.look(&mut state, root, old, Moment::After)?;
            differences.add_of_folder(root, Some(old), Some(&new));
        }
        Ok(differences)
    }

    fn look(&self, state: &mut State, path: &Path, earlier: &Arc<Folder>, moment: Moment) -> Result<Arc<Folder>> {
        if !state.is_too_large {
            let pack = match &state.pack {
                Some(pack) => pack,
                None => state.pack.insert(Pack::create(&self.pack_folder).context("no copies can be kept")?),
            };
            let root = state.roots.entry(path.to_owned()).or_default();
            if let Some(folder) =
                Walk::new(pack, &self.skipped, &root.tracked, moment).root(path, earlier, &OuterRules::of(path))
            {
                root.folder = folder.clone();
                return Ok(folder);
            }
            // Give up for good only before a command. After one, the next command may remove or ignore the excess.
            *state = State { is_too_large: moment == Moment::Before, ..State::default() };
        }
        bail!("the workspace has more than {} files that are not ignored", walk::MOST_ENTRIES)
    }
}
