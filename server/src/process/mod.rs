//! Starting commands, confined or not, and ending them with all that they have started.

mod groups;
pub mod sandbox;
mod shell;

pub use groups::ProcessGroups;
pub use shell::{find_trusted, git};

use std::{
    io,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use tokio::{
    io::{AsyncReadExt, Chain},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    task::block_in_place,
};

use self::{
    groups::{Signal, signal},
    sandbox::{Confinement, Guard, Sandbox},
};
use crate::{config::Paths, workspace::Workspace};

/// How long a command gets to clean up, for instance to remove a lock file, before it is killed.
const GRACE: Duration = Duration::from_millis(300);

/// Variables that keep pagers, editors and password prompts from waiting for a user.
const UNATTENDED: [(&str, &str); 5] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_EDITOR", "true"),
    ("SSH_ASKPASS_REQUIRE", "never"),
];

pub struct Processes {
    pub groups: ProcessGroups,
    pub sandbox: Sandbox,
}

#[derive(Clone)]
pub struct Surroundings {
    pub folder: PathBuf,
    /// Taken out of the environment.
    pub hidden_variables: Vec<String>,
}

pub type Pipes = Chain<ChildStdout, ChildStderr>;

pub struct Running {
    child: Child,
    group: u32,
    /// Set for a command in the sandbox.
    pub guard: Option<Guard>,
}

impl Processes {
    pub fn new(workspace: Arc<Workspace>, paths: &Paths) -> Self {
        Self { groups: ProcessGroups::default(), sandbox: Sandbox::new(workspace, paths) }
    }

    pub async fn start(
        &self,
        line: &str,
        surroundings: &Surroundings,
        confinement: Option<&Confinement>,
    ) -> Result<(Running, Pipes)> {
        // One pipe keeps output and errors in order. Only a syntax error comes through the other.
        let script = format!("exec 2>&1; {line}");
        let (mut child, guard) = match confinement {
            Some(confinement) => {
                let (command, guard) =
                    block_in_place(|| self.sandbox.wrap(&script, &surroundings.folder, confinement))?;
                (spawn(command.into(), surroundings, Stdio::null())?, Some(guard))
            }
            None => (spawn_shell(&script, surroundings)?, None),
        };
        let group = child.id().unwrap_or_default();
        self.groups.add(group);
        let pipes = child.stdout.take().expect("piped").chain(child.stderr.take().expect("piped"));
        Ok((Running { child, group, guard }, pipes))
    }

    /// Starts a program with a piped stdin, such as an MCP server.
    pub fn start_program(
        &self,
        command: Command,
        surroundings: &Surroundings,
    ) -> io::Result<(Running, ChildStdin, ChildStdout, ChildStderr)> {
        let mut child = spawn(command, surroundings, Stdio::piped())?;
        let group = child.id().unwrap_or_default();
        self.groups.add(group);
        let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        Ok((
            Running { child, group, guard: None },
            input.expect("piped"),
            output.expect("piped"),
            errors.expect("piped"),
        ))
    }

    pub fn end_all(&self) {
        self.groups.end_all();
        self.sandbox.clean_up();
    }
}

impl Running {
    /// Waits for the shell itself. Its background children may live on.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    pub fn has_processes(&self) -> bool {
        signal(self.group, Signal::Probe)
    }

    pub async fn stop(&mut self) {
        signal(self.group, Signal::Terminate);
        let all_have_ended = async {
            _ = self.child.wait().await;
            while self.has_processes() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        _ = tokio::time::timeout(GRACE, all_have_ended).await;
        self.kill().await;
    }

    pub async fn kill(&mut self) {
        signal(self.group, Signal::Kill);
        _ = self.child.kill().await;
    }
}

fn spawn_shell(script: &str, surroundings: &Surroundings) -> io::Result<Child> {
    let spawn_with = |shell: &Path| {
        let mut command = Command::new(shell);
        command.arg("-c").arg(script);
        spawn(command, surroundings, Stdio::null())
    };
    shell::find("bash").and_then(|bash| spawn_with(&bash)).or_else(|_| spawn_with(&shell::find("sh")?))
}

fn spawn(mut command: Command, surroundings: &Surroundings, stdin: Stdio) -> io::Result<Child> {
    command.current_dir(&surroundings.folder).envs(UNATTENDED).env_remove("GPG_TTY");
    for name in &surroundings.hidden_variables {
        command.env_remove(name);
    }
    detach(&mut command);
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()
}

/// Gives the process a group of its own, and no terminal: a program that would ask there then fails at once.
#[cfg(unix)]
pub fn detach(command: &mut Command) {
    if std::fs::File::open("/dev/tty").is_err() {
        // There is no terminal to leave, and this way needs no fork of the server.
        command.process_group(0);
        return;
    }
    // SAFETY: `setsid` is one system call, which is all that a forked child may safely make.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

#[cfg(not(unix))]
pub fn detach(_: &mut Command) {}
