//! Finds the shell. On Windows a bare `bash` would be WSL's, which runs in another system, with other paths and tools.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The first program of that name on the `PATH` whose path, and whose link's target, pass `is_trusted`.
pub fn find_trusted(name: &str, is_trusted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut programs = std::env::split_paths(&path).filter(|folder| folder.has_root()).map(|folder| folder.join(name));
    programs.find(|program| program.is_file() && is_trusted(program) && is_trusted(&crate::fs::resolve_links(program)))
}

/// A `git` command for read-only use. A `git` inside the roots is never used, since a command could have planted it.
pub fn git(folder: &Path, roots: &[PathBuf]) -> Option<Command> {
    let name = format!("git{}", std::env::consts::EXE_SUFFIX);
    let mut git = Command::new(find_trusted(&name, |program| !roots.iter().any(|root| program.starts_with(root)))?);
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]);
    git.current_dir(folder).stdin(Stdio::null());
    Some(git)
}

pub fn find(name: &str) -> io::Result<PathBuf> {
    if !cfg!(windows) {
        return Ok(name.into());
    }
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    on_windows(name, &folders, Path::is_file)
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "there is no bash on PATH; install Git for Windows"))
}

/// Git's installer puts only `git` on the `PATH`, and its shell in a folder beside that.
fn on_windows(name: &str, folders: &[PathBuf], exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let program = format!("{name}.exe");
    let is_wsl = |folder: &Path| {
        let last = folder.file_name().unwrap_or_default();
        ["System32", "Sysnative", "SysWOW64", "WindowsApps"].iter().any(|own| last.eq_ignore_ascii_case(own))
    };
    let folders = || folders.iter().filter(|folder| folder.has_root() && !is_wsl(folder));
    let beside_git = folders()
        .filter(|folder| exists(&folder.join("git.exe")))
        .filter_map(|folder| Some(folder.parent()?.join("bin")));
    folders().cloned().chain(beside_git).map(|folder| folder.join(&program)).find(|path| exists(path))
}

#[test]
fn wsl_is_passed_over_for_the_path_and_then_for_git() {
    let files = ["/Windows/system32/bash.exe", "/Git/cmd/git.exe", "/Git/bin/bash.exe", "/msys/bash.exe", "./bash.exe"];
    let found = |folders: &[&str]| {
        let folders: Vec<PathBuf> = folders.iter().map(PathBuf::from).collect();
        on_windows("bash", &folders, |path| files.iter().any(|file| Path::new(file) == path))
    };
    assert_eq!(found(&["/Windows/system32", "/Git/cmd", "/msys"]), Some("/msys/bash.exe".into()));
    assert_eq!(found(&["/Windows/system32", "/Git/cmd"]), Some("/Git/bin/bash.exe".into()));
    assert_eq!(found(&["/Windows/system32", "."]), None);
}
