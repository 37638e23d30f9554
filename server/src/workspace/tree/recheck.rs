//! Finds the folders that need another look. It lists none, and on a large tree it uses all cores.

use std::{
    collections::HashSet,
    num::NonZero,
    path::{Path, PathBuf},
};

use super::{
    rules::RuleFile,
    scan::{Entry, Folder},
};
use crate::fs::Stamp;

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
    let check = |share: &'a [(PathBuf, &Folder)]| -> Vec<&'a PathBuf> {
        share.iter().filter(|(path, folder)| !is_unchanged(path, folder)).map(|(path, _)| path).collect()
    };
    let wanted = folders.iter().map(|(_, folder)| folder.entries.len()).sum::<usize>() / ENTRIES_PER_THREAD;
    if wanted < 2 {
        return check(folders);
    }
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(wanted).min(MOST_THREADS);
    std::thread::scope(|scope| {
        let mut shares = folders.chunks(folders.len().div_ceil(threads));
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(move || check(share))).collect();
        let mut changed = check(own);
        changed.extend(others.into_iter().flat_map(|thread| thread.join().expect("a check does not panic")));
        changed
    })
}

/// A folder's own stamp changes with the names in it.
fn is_unchanged(path: &Path, folder: &Folder) -> bool {
    if folder.stamp.is_none() || folder.stamp != Stamp::of(path) {
        return false;
    }
    let mut file = path.join("_");
    folder.entries.iter().all(|(name, entry)| {
        file.set_file_name(name);
        let has_same_rules = name != ".gitignore" || RuleFile::read(&file, path, folder.rules.as_ref()) == folder.rules;
        has_same_rules
            && match entry {
                Entry::File(known) => {
                    known.has_settled && file.symlink_metadata().is_ok_and(|now| Stamp::from(&now) == known.stamp)
                }
                Entry::Folder(_) | Entry::Ignored { .. } => true,
                Entry::Unknown => false,
            }
    })
}
