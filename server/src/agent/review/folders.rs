//! The folders that turns have made and removed. Only empty ones are ever removed.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use crate::{context::Timelines, fs::resolve_links, workspace::Workspace};

pub struct Folders {
    root: PathBuf,
    /// The folders that did not exist before the turns in question.
    made: BTreeSet<PathBuf>,
    removed: BTreeSet<PathBuf>,
    are_of_whole_turns: bool,
}

impl Folders {
    /// The folders that these turns made or removed. With no turns, the folders that any turn made.
    pub fn of(timelines: &Timelines, workspace: &Workspace, turns: &BTreeSet<u64>) -> Self {
        let (root, mut events) = (workspace.root(), Vec::new());
        for (record, changes) in timelines.commands() {
            let made = changes.folders_made.iter().map(|name| (name, true));
            let all = made.chain(changes.folders_removed.iter().map(|name| (name, false)));
            events.extend(all.map(|(name, is_made)| (record.id, record.turn, root.join(name), is_made)));
        }
        for (name, change) in timelines.changes() {
            let path = root.join(name);
            let made = path.ancestors().skip(1).take(change.new_folders());
            events.extend(made.map(|folder| (change.id(), change.turn(), folder.to_owned(), true)));
        }
        events.sort();
        let mut is_made_first = BTreeMap::new();
        for (_, turn, folder, is_made) in events {
            if turns.contains(&turn) || (turns.is_empty() && is_made) {
                is_made_first.entry(folder).or_insert(is_made);
            }
        }
        let those = |wanted| {
            is_made_first.iter().filter(|(_, is_made)| **is_made == wanted).map(|(it, _)| it.clone()).collect()
        };
        Self { root, made: those(true), removed: those(false), are_of_whole_turns: !turns.is_empty() }
    }

    /// Removes the new folders that are empty. Unless whole turns are reverted, only those on or under these paths.
    pub fn remove_made<'a>(&self, names: impl Iterator<Item = &'a String>) {
        let paths: HashSet<PathBuf> = names.map(|name| self.root.join(name)).collect();
        let above: HashSet<&Path> = paths.iter().flat_map(|path| path.ancestors()).collect();
        let is_near = |folder: &Path| above.contains(folder) || folder.ancestors().any(|path| paths.contains(path));
        for folder in self.made.iter().rev().filter(|folder| self.are_of_whole_turns || is_near(folder)) {
            if resolve_links(folder) == *folder {
                _ = std::fs::remove_dir(folder);
            }
        }
    }

    pub fn bring_back(&self) {
        for folder in self.removed.iter().filter(|folder| resolve_links(folder) == **folder) {
            _ = std::fs::create_dir(folder);
        }
    }
}
