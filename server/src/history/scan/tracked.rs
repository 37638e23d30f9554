//! The files that git tracks. No ignore file hides those.

use std::{
    collections::BTreeSet,
    ops::Bound,
    path::{Path, PathBuf},
};

use crate::{fs::Stamp, process, workspace::git};

#[derive(Default)]
pub struct Tracked {
    /// The stamp of git's index when `files` was listed.
    stamp: Option<Stamp>,
    files: BTreeSet<PathBuf>,
}

impl Tracked {
    pub fn refresh(&mut self, root: &Path, all_roots: &[PathBuf]) {
        let index = git::root(root).and_then(|top| Some(git::data_folders(top).first()?.join("index")));
        let stamp = index.as_deref().and_then(Stamp::of);
        if stamp == self.stamp {
            return;
        }
        // `--sparse`, since filling in a sparse index may start a program that the repository's settings name.
        let list = |mut git: std::process::Command| git.args(["ls-files", "-z", "--sparse"]).output().ok();
        let listed = stamp.and_then(|_| process::git(root, all_roots)).and_then(list).map(|output| output.stdout);
        let names = String::from_utf8_lossy(listed.as_deref().unwrap_or_default()).into_owned();
        *self = Self { stamp, files: names.split_terminator('\0').map(|name| root.join(name)).collect() };
    }

    /// Whether git tracks this file, or any file in this folder.
    pub fn has(&self, path: &Path) -> bool {
        let mut from_there = self.files.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_there.next().is_some_and(|next| next.starts_with(path))
    }
}
