//! Finds the folders that need another look. It lists none, and on a large tree it uses all cores.

use std::{
    collections::HashSet,
    num::NonZero,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    rules::RuleFile,
    scan::{Entry, Folder},
};
use crate::fs::OpenFolder;

/// Fewer are not worth a thread.
const ENTRIES_PER_THREAD: usize = 1_000;
const MOST_THREADS: usize = 8;

/// With all that lie above them.
pub fn changed_folders(root: &Path, known: &Folder) -> HashSet<PathBuf> {
    let mut folders = Vec::new();
    flatten(root.to_owned(), known, &mut folders);
    let with_those_above = changed_among(&folders).into_iter().flat_map(|path| path.ancestors());
    with_those_above.filter(|path| path.starts_with(root)).map(Path::to_owned).collect()
}

fn flatten<'a>(path: PathBuf, folder: &'a Folder, all: &mut Vec<(PathBuf, &'a Folder)>) {
    for (name, entry) in &folder.entries {
        if let Entry::Folder(inner) = entry {
            flatten(path.join(name), inner, all);
        }
    }
    all.push((path, folder));
}

fn changed_among<'a>(folders: &'a [(PathBuf, &Folder)]) -> Vec<&'a PathBuf> {
    // Each thread takes the next folder, so none waits for another that began late or got the large ones.
    let next = AtomicUsize::new(0);
    let check = || {
        let mut changed = Vec::new();
        while let Some((path, folder)) = folders.get(next.fetch_add(1, Ordering::Relaxed)) {
            if !is_unchanged(path, folder) {
                changed.push(path);
            }
        }
        changed
    };
    let wanted = folders.iter().map(|(_, folder)| folder.entries.len()).sum::<usize>() / ENTRIES_PER_THREAD;
    if wanted < 2 {
        return check();
    }
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(wanted).min(MOST_THREADS);
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(check)).collect();
        let mut changed = check();
        changed.extend(others.into_iter().flat_map(|thread| thread.join().expect("a check does not panic")));
        changed
    })
}

/// A folder's own stamp changes with the names in it.
fn is_unchanged(path: &Path, folder: &Folder) -> bool {
    let Some(open) = OpenFolder::at(path) else { return false };
    if folder.stamp.is_none() || folder.stamp != open.stamp_of(".".as_ref()) {
        return false;
    }
    folder.entries.iter().all(|(name, entry)| {
        let has_same_rules =
            name != ".gitignore" || RuleFile::read(&path.join(name), path, folder.rules.as_ref()) == folder.rules;
        has_same_rules
            && match entry {
                Entry::File(known) => known.has_settled && open.stamp_of(name) == Some(known.stamp),
                Entry::Folder(_) | Entry::Ignored { .. } => true,
                Entry::Unknown => false,
            }
    })
}
