//! Finds what the sandbox must protect in the workspace, ignored or not. A folder is read again only once it has changed.

use std::{
    collections::HashMap,
    ffi::OsStr,
    fs::FileType,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use crate::{
    fs::Stamp,
    workspace::{is_secret, is_secret_folder},
};

const MOST_FOLDERS: usize = 100_000;

/// Names whose contents version control, editors or agents execute, and which are therefore read-only.
const RUN_FROM: &[&str] = &[
    ".agents",
    ".claude",
    ".cursor",
    ".devcontainer",
    ".dir-locals.el",
    ".envrc",
    ".exrc",
    ".git",
    ".githooks",
    ".helix",
    ".hg",
    ".husky",
    ".idea",
    ".jj",
    ".lazy.lua",
    ".mcp.json",
    ".neoconf.json",
    ".nvim.lua",
    ".nvimrc",
    ".thresh",
    ".vimrc",
    ".vscode",
    ".zed",
];

/// A folder with one of these holds packages or builds, whose certificates programs must be able to read.
const MARKS_OF_PACKAGES: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

#[derive(Clone, Default)]
pub struct Found {
    pub hidden: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Survey(HashMap<PathBuf, Listing>);

#[derive(Default)]
struct Listing {
    /// The folder's stamp. `None` if it is too recent to reveal a further change.
    stamp: Option<Stamp>,
    found: Found,
    folders: Vec<PathBuf>,
    holds_packages: bool,
}

impl Survey {
    pub fn of_roots(&mut self, roots: &[PathBuf]) -> Result<Found> {
        let (mut all, mut waiting, mut count) = (Found::default(), roots.to_vec(), 0);
        while let Some(folder) = waiting.pop() {
            count += 1;
            if count > MOST_FOLDERS {
                bail!("the workspace has more than {MOST_FOLDERS} folders to search for guarded files");
            }
            let listing = self.listing(&folder);
            all.hidden.extend_from_slice(&listing.found.hidden);
            all.read_only.extend_from_slice(&listing.found.read_only);
            if !listing.holds_packages || roots.contains(&folder) {
                waiting.extend_from_slice(&listing.folders);
            }
        }
        Ok(all)
    }

    pub fn of_one_folder(&mut self, folder: &Path) -> Found {
        self.listing(folder).found.clone()
    }

    fn listing(&mut self, folder: &Path) -> &Listing {
        let stamp = Stamp::of(folder).filter(Stamp::has_settled);
        let known = self.0.entry(folder.to_owned()).or_default();
        if stamp.is_none() || known.stamp != stamp {
            *known = Listing { stamp, ..list(folder, known) };
        }
        known
    }
}

/// Lists one folder. A new package mark is ignored where subfolders were searched before, and an unreadable folder is
/// hidden, so that a command cannot expose secrets to the next one.
fn list(folder: &Path, known: &Listing) -> Listing {
    let Ok(entries) = std::fs::read_dir(folder) else {
        let hidden = Vec::from_iter(folder.exists().then(|| folder.to_owned()));
        return Listing { found: Found { hidden, ..Found::default() }, ..Listing::default() };
    };
    let mut listing = Listing::default();
    for entry in entries.flatten() {
        let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
        listing.holds_packages |= MARKS_OF_PACKAGES.iter().any(|mark| name == *mark);
        let is_secret_file = is_secret(Path::new(&name)) && !entry.path().is_dir();
        if is_secret_folder(&name) || is_secret_file || is_socket(kind) {
            listing.found.hidden.push(entry.path());
        } else if is_run_from(&name) {
            listing.found.read_only.push(entry.path());
            let is_version_control = [".git", ".hg", ".jj"].iter().any(|own| name.eq_ignore_ascii_case(own));
            listing.folders.extend((kind.is_dir() && !is_version_control).then(|| entry.path()));
        } else if kind.is_dir() && name != "node_modules" {
            listing.folders.push(entry.path());
        }
    }
    listing.holds_packages &= known.holds_packages || known.folders.is_empty();
    listing
}

pub fn is_run_from(name: &OsStr) -> bool {
    RUN_FROM.iter().any(|known| name.eq_ignore_ascii_case(known))
        || Path::new(name).extension().is_some_and(|ending| ending == "code-workspace")
}

#[cfg(unix)]
fn is_socket(kind: FileType) -> bool {
    std::os::unix::fs::FileTypeExt::is_socket(&kind)
}

#[cfg(not(unix))]
fn is_socket(_: FileType) -> bool {
    false
}
