//! What a confined command may write, may only read, and may not see, whichever system enforces it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{
    Confinement, home,
    survey::{Found, Survey},
};
use crate::{
    config::{Paths, SandboxSettings},
    fs::{create_private_folder, resolve_links},
    workspace::{Workspace, git},
};

/// A limit on the protected paths, since each needs a mount.
const MOST_PATHS: usize = 1_000;

/// Credentials under the home folder, in addition to those that are recognized by name anywhere.
const SECRETS_AT_HOME: &[&str] = &[
    ".azure",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".local/share/keyrings",
    ".password-store",
    ".Xauthority",
    "Library/Keychains",
];

/// What shells, git and editors run, for when the workspace or `sandbox.writable` holds the home folder.
const RUN_FROM_AT_HOME: &[&str] = &[
    ".bash_profile",
    ".bashrc",
    ".config/Code",
    ".config/fish",
    ".config/git",
    ".config/nvim",
    ".gitconfig",
    ".local/share/nvim",
    ".profile",
    ".vim",
    ".vimrc",
    ".vscode",
    ".vscode-server",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

/// All paths exist and have their links resolved. Where two contain a file, the longer path wins.
#[derive(Default)]
pub struct Walls {
    pub roots: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// The hidden files inside the workspace, which git may track.
    pub hidden_in_roots: Vec<PathBuf>,
    /// Paths that are readable although they lie in a hidden folder.
    pub revealed: Vec<PathBuf>,
    pub temporary: PathBuf,
    pub forbids_writes: bool,
    pub network: bool,
}

pub fn writable(workspace: &Workspace, settings: &SandboxSettings) -> Vec<PathBuf> {
    let expand = |folder: &String| match folder.strip_prefix('~') {
        Some(rest) => Some(home()?.join(rest.trim_start_matches('/'))),
        None => Some(PathBuf::from(folder)),
    };
    let listed = settings.writable.iter().filter_map(expand).map(|folder| resolve_links(&folder));
    workspace.roots().into_iter().chain(listed).collect()
}

impl Walls {
    pub fn around(
        workspace: &Workspace,
        own: &Paths,
        Confinement { settings, forbids_writes }: &Confinement,
        survey: &mut Survey,
        temporary: PathBuf,
    ) -> Result<Self> {
        let roots = workspace.roots();
        let writable = if *forbids_writes { Vec::new() } else { writable(workspace, settings) };
        // Create these folders first, since a missing path can be neither made writable nor protected.
        for folder in writable[roots.len().min(writable.len())..].iter().chain([&own.config_folder, &own.copies()]) {
            _ = create_private_folder(folder);
        }
        let Found { mut hidden, mut read_only } = survey.of_roots(&roots)?;
        let hidden_in_roots = existing(hidden.clone());

        for folder in roots.iter().flat_map(|root| folders_above(root)).chain(home()) {
            hidden.extend(survey.of_one_folder(&folder).hidden);
        }
        hidden.extend(own.own().into_iter().chain(at_home(SECRETS_AT_HOME)));
        let mut hidden = existing(hidden);
        hidden.retain(|path| !roots.iter().any(|root| root.starts_with(path)));

        read_only.extend(roots.iter().filter_map(|root| git::root(root)).flat_map(git::data_folders));
        read_only.extend(at_home(RUN_FROM_AT_HOME).chain(std::env::current_exe()));
        let mut read_only = existing(read_only);
        read_only.retain(|path| writable.iter().any(|folder| path.starts_with(folder) && path != folder));

        if hidden.len() + read_only.len() > MOST_PATHS {
            bail!("the workspace has more than {MOST_PATHS} files that the sandbox would have to protect");
        }
        let (writable, network) = (existing(writable), settings.network && !forbids_writes);
        Ok(Self {
            roots,
            writable,
            read_only,
            hidden,
            hidden_in_roots,
            revealed: existing(vec![own.skills()]),
            temporary,
            forbids_writes: *forbids_writes,
            network,
        })
    }
}

/// The ancestors of `root`, up to the root of its repository.
fn folders_above(root: &Path) -> Vec<PathBuf> {
    let top = git::root(root).unwrap_or(root);
    root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).map(Path::to_owned).collect()
}

fn at_home(names: &'static [&str]) -> impl Iterator<Item = PathBuf> {
    home().into_iter().flat_map(move |home| names.iter().map(move |name| home.join(name)))
}

fn existing(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = paths.into_iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
    paths.sort();
    paths.dedup();
    paths
}
