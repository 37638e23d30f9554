//! The files in which two looks at a folder differ.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::scan::{Entry, Folder, Version};

pub struct Difference {
    pub path: PathBuf,
    /// Absent where there was no file.
    pub old: Option<Arc<Version>>,
    pub new: Option<Arc<Version>>,
    /// How many of the folders above it are new too.
    pub new_folders: usize,
}

pub fn differences(path: &Path, old: &Arc<Folder>, new: &Arc<Folder>) -> Vec<Difference> {
    let mut found = Vec::new();
    if !Arc::ptr_eq(old, new) {
        add_of_folder(&mut found, path, Some(old), Some(new), 0);
    }
    found
}

fn add_of_folder(
    found: &mut Vec<Difference>,
    path: &Path,
    old: Option<&Folder>,
    new: Option<&Folder>,
    new_folders: usize,
) {
    let names: BTreeSet<_> = old.into_iter().chain(new).flat_map(|folder| folder.entries.keys()).collect();
    for name in names {
        let [old, new] = [old, new].map(|folder| folder?.entries.get(name));
        let is_untracked = |entry: &Entry| matches!(entry, Entry::Ignored { .. } | Entry::Unknown);
        if old.into_iter().chain(new).any(is_untracked) || old.zip(new).is_some_and(|(old, new)| old.is_same(new)) {
            continue;
        }
        // A file may have given way to a folder, or a folder to a file.
        let path = path.join(name);
        if let folders @ ([Some(_), _] | [_, Some(_)]) = [old, new].map(as_folder) {
            let new_folders = if folders[0].is_some() { 0 } else { new_folders + 1 };
            add_of_folder(found, &path, folders[0], folders[1], new_folders);
        }
        let [old, new] = [old, new].map(as_file);
        if differ(old.as_deref(), new.as_deref()) {
            found.push(Difference { path, old, new, new_folders });
        }
    }
}

fn as_folder(entry: Option<&Entry>) -> Option<&Folder> {
    if let Some(Entry::Folder(folder)) = entry { Some(folder) } else { None }
}

fn as_file(entry: Option<&Entry>) -> Option<Arc<Version>> {
    if let Some(Entry::File(version)) = entry { Some(version.clone()) } else { None }
}

fn differ(old: Option<&Version>, new: Option<&Version>) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return old.is_some() || new.is_some() };
    match (&old.copy, &new.copy) {
        (Some(then), Some(now)) => (then.hash, old.mode, old.is_link) != (now.hash, new.mode, new.is_link),
        _ => old.stamp != new.stamp,
    }
}
