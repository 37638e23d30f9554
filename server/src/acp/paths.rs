//! Paths as the client knows them. Thresh resolves links, and a client may look its buffers up by the exact path that it gave.

use std::path::{Path, PathBuf};

use crate::fs::resolve_links;

/// Each of the session's folders, resolved and as it was given.
#[derive(Clone)]
pub struct ClientPaths(Vec<(PathBuf, PathBuf)>);

impl ClientPaths {
    pub fn of<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self(folders.into_iter().map(|folder| (resolve_links(folder), folder.clone())).collect())
    }

    pub fn for_client(&self, path: &Path) -> PathBuf {
        let respell = |(resolved, given): &(PathBuf, PathBuf)| Some(given.join(path.strip_prefix(resolved).ok()?));
        self.0.iter().find_map(respell).unwrap_or_else(|| path.to_owned())
    }
}
