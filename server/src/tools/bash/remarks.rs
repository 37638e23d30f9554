//! What a result says of a command beyond its output.

use std::{io, process::ExitStatus};

use crate::{process::sandbox::Confinement, workspace::Workspace};

pub const LEFT_RUNNING: &str =
    "[What the command left running has been ended with its sandbox. To keep a server running, use `background`.]";

/// Messages that point to the sandbox even if the command succeeded, as when a pipe hides the exit status.
const SURE_SIGNS: &[&str] = &[
    "read-only file system",
    "network is unreachable",
    "could not resolve host",
    "temporary failure in name resolution",
    "getaddrinfo eai_again",
];

const SIGNS: &[&str] = &[
    "permission denied",
    "operation not permitted",
    "device or resource busy",
    "connection refused",
    "econnrefused",
    "enetunreach",
    "enotfound",
    "couldn't connect",
    "could not connect",
    "cannot connect",
    "failed to connect",
    "name or service not known",
    "failed to lookup address",
    "authentication agent",
    "no new privileges",
    "bwrap: ",
];

/// The exit status in words, and whether it is a success.
pub fn status(status: io::Result<ExitStatus>) -> (String, bool) {
    match status {
        Ok(status) => {
            (status.code().map_or(format!("ended by {status}"), |code| format!("exit {code}")), status.success())
        }
        Err(error) => (format!("lost: {error}"), false),
    }
}

pub fn blame(confinement: &Confinement, output: &str, has_failed: bool) -> Option<String> {
    let output = output.to_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    if !(shows(SURE_SIGNS) || (has_failed && shows(SIGNS))) {
        return None;
    }
    if confinement.forbids_writes {
        return Some(
            "[Plan mode's sandbox probably caused this: nothing is writable, and there is no network.]".into(),
        );
    }
    let network = if confinement.settings.network { "" } else { " the network," };
    Some(format!(
        "[The sandbox probably caused this. It blocks{network} the user's sockets, files with secrets, and writes \
         outside the workspace or to .git and editors' settings. If the command needs that, run it again with \
         `unsandboxed` and your reason; the user is asked.]"
    ))
}

pub fn unsaved(workspace: &Workspace) -> String {
    const MOST_NAMED: usize = 20;
    let files = workspace.unsaved().into_iter().filter(|(place, _)| place.path.is_some());
    let names: Vec<String> = files.map(|(place, _)| place.name).take(MOST_NAMED).collect();
    match names[..] {
        [] => String::new(),
        _ => format!(" (the command did not see the unsaved changes in {})", names.join(", ")),
    }
}
