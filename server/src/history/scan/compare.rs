//! How two scans of a folder differ.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::walk::{Entry, Folder, Version};

#[derive(Default)]
pub struct Differences {
    pub files: Vec<Difference>,
    pub folders_made: Vec<PathBuf>,
    pub folders_removed: Vec<PathBuf>,
    /// Ignored files and folders that are gone.
    pub unseen_gone: Vec<PathBuf>,
}

pub struct Difference {
    pub path: PathBuf,
    /// Absent where there was no file.
    pub old: Option<Arc<Version>>,
    pub new: Option<Arc<Version>>,
}

impl Differences {
    pub(super) fn add_of_folder(&mut self, path: &Path, old: Option<&Folder>, new: Option<&Folder>) {
        match (old, new) {
            (None, None) => return,
            (None, Some(_)) => self.folders_made.push(path.to_owned()),
            (Some(_), None) => self.folders_removed.push(path.to_owned()),
            (Some(_), Some(_)) => {}
        }
        let names: BTreeSet<_> = old.into_iter().chain(new).flat_map(|folder| folder.entries.keys()).collect();
        for name in names {
            match [old, new].map(|folder| folder?.entries.get(name)) {
                [Some(Entry::File(old)), Some(Entry::File(new))] if Arc::ptr_eq(old, new) => {}
                [Some(Entry::Ignored), None] => self.unseen_gone.push(path.join(name)),
                [Some(Entry::Ignored | Entry::Unknown), _] | [_, Some(Entry::Ignored | Entry::Unknown)] => {}
                // A file may have given way to a folder, or a folder to a file.
                [old, new] => {
                    let path = path.join(name);
                    self.add_of_folder(&path, as_folder(old), as_folder(new));
                    let [old, new] = [old, new].map(as_file);
                    if differ(old.as_deref(), new.as_deref()) {
                        self.files.push(Difference { path, old, new });
                    }
                }
            }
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
