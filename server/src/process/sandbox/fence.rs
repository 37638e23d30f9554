//! The first program inside the sandbox. Mounts hide the sockets that exist at the start; where the kernel can,
//! Landlock shuts out all others too. It must come after the mounts, so bubblewrap cannot do it.

use std::{
    os::unix::process::CommandExt,
    process::{Command, ExitCode},
};

use landlock::{AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules};

pub const ARGUMENT: &str = "--inside-sandbox";

/// Becomes the shell, if that is what this process was started for.
pub fn run_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    let script = arguments.next().filter(|first| first == ARGUMENT).and(arguments.next())?;
    if let Err(error) = shut_out_sockets() {
        eprintln!("thresh: the sandbox cannot be closed: {error}");
        return Some(ExitCode::FAILURE);
    }
    _ = Command::new("bash").arg("-c").arg(&script).exec();
    let error = Command::new("sh").arg("-c").arg(&script).exec();
    eprintln!("thresh: there is no shell: {error}");
    Some(ExitCode::FAILURE)
}

/// A command still reaches the sockets that it has made itself.
fn shut_out_sockets() -> Result<(), RulesetError> {
    Ruleset::default()
        .handle_access(AccessFs::ResolveUnix | AccessFs::Refer)?
        .scope(Scope::AbstractUnixSocket)?
        .create()?
        // Any Landlock file rule forbids moving files between folders, unless `Refer` is allowed explicitly.
        .add_rules(path_beneath_rules(["/"], AccessFs::Refer))?
        .restrict_self()
        .map(drop)
}
