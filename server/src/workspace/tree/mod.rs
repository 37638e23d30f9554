//! What a command has changed on disk, told by comparing the workspace before and after it.
//!
//! Nobody knows beforehand which files a command will touch, so each is copied once. After that, a look at an
//! unchanged file costs one `stat`.

mod compare;
mod recheck;
mod rules;
mod scan;
mod store;

pub use compare::Difference;
pub use scan::Version;
pub use store::Copy;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use self::{
    rules::OuterRules,
    scan::{Folder, Moment, Scan},
    store::Store,
};

pub struct Tracker {
    /// Thresh's own files and folders.
    skipped: Vec<PathBuf>,
    store_folder: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    roots: HashMap<PathBuf, Root>,
    store: Option<Arc<Store>>,
    is_too_large: bool,
}

struct Root {
    rules: OuterRules,
    folder: Arc<Folder>,
}

/// The workspace's folders at one moment.
pub struct Baseline(Vec<(PathBuf, Arc<Folder>)>);

impl Tracker {
    pub fn new(skipped: Vec<PathBuf>, store_folder: PathBuf) -> Self {
        Self { skipped, store_folder, state: Mutex::default() }
    }

    /// Whether the first look, which takes longest, has yet to begin.
    pub fn is_cold(&self) -> bool {
        self.state.try_lock().is_some_and(|state| state.store.is_none() && !state.is_too_large)
    }

    pub fn baseline(&self, roots: &[PathBuf]) -> Result<Baseline> {
        let mut state = self.state.lock();
        if state.store.as_ref().is_some_and(|store| store.is_worn_out()) {
            *state = State::default();
        }
        let is_outermost = |root: &&PathBuf| !roots.iter().any(|other| other != *root && root.starts_with(other));
        let mut folders = Vec::new();
        for root in roots.iter().filter(is_outermost) {
            folders.push((root.clone(), self.look(&mut state, root, Moment::Before)?));
        }
        if let Some(store) = &state.store {
            store.end_first_round();
        }
        Ok(Baseline(folders))
    }

    pub fn differences(&self, Baseline(before): &Baseline) -> Result<Vec<Difference>> {
        let (mut state, mut differences) = (self.state.lock(), Vec::new());
        for (root, old) in before {
            // Moved or unmounted, more likely than emptied. A revert must not build it anew.
            if root.is_dir() {
                let new = self.look(&mut state, root, Moment::After)?;
                differences.extend(compare::differences(root, old, &new));
            }
        }
        Ok(differences)
    }

    fn look(&self, state: &mut State, path: &Path, moment: Moment) -> Result<Arc<Folder>> {
        if !state.is_too_large {
            let store = match &state.store {
                Some(store) => store,
                None => state.store.insert(Store::create(&self.store_folder).context("no copies can be kept")?),
            };
            let new_root = || Root { rules: OuterRules::of(path), folder: Arc::default() };
            let root = state.roots.entry(path.to_owned()).or_insert_with(new_root);
            let have_rules_changed = moment == Moment::Before && root.rules.refresh();
            let scan = Scan::new(store, &self.skipped, moment);
            if let Some(folder) = scan.root(path, &root.folder, &root.rules, have_rules_changed) {
                root.folder = folder.clone();
                return Ok(folder);
            }
            // After a command, it may be for a folder that the next one removes or ignores.
            *state = State { is_too_large: moment == Moment::Before, ..State::default() };
        }
        bail!("the workspace has more than {} files that are not ignored", scan::MOST_ENTRIES)
    }
}
