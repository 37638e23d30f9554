//! `bash`: a command in its own process group.

use std::{collections::HashSet, path::Path, process::Stdio, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, Command},
    time::{MissedTickBehavior, sleep},
};
use tokio_util::sync::CancellationToken;

use super::{Limits, Output, capture::Capture};
use crate::text::plural;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);
const STREAM_INTERVAL: Duration = Duration::from_millis(50);

/// How long to go on reading once the shell has ended, when a background child holds its output open.
const LINGER: Duration = Duration::from_millis(200);

/// How long a command gets to clean up, for instance to remove a lock file, before it is killed.
const GRACE: Duration = Duration::from_millis(300);

pub struct Args {
    pub command: String,
    pub timeout: Option<Duration>,
}

pub struct Run<'a> {
    pub folder: &'a Path,
    pub hidden_variables: &'a [String],
    pub groups: &'a ProcessGroups,
    pub limits: Limits,
    pub cancel: &'a CancellationToken,
}

/// The groups that may still have a process, so that none outlives the server.
#[derive(Default)]
pub struct ProcessGroups(Mutex<HashSet<u32>>);

impl ProcessGroups {
    pub fn end_all(&self) {
        self.0.lock().drain().for_each(|group| _ = signal(group, Signal::Kill));
    }

    /// Call it often: the id of a group that has ended may be given to a stranger's.
    pub fn forget_ended(&self) {
        self.0.lock().retain(|&group| signal(group, Signal::Probe));
    }
}

impl Run<'_> {
    /// The result's first line is the exit status, and `remark` follows on that line.
    pub async fn execute(&self, args: &Args, remark: &str, stream: impl Fn(String)) -> Output {
        let mut child = match self.spawn("bash", &args.command).or_else(|_| self.spawn("sh", &args.command)) {
            Ok(child) => child,
            Err(error) => return Output::error(format!("The command could not be started: {error}.")),
        };
        let group = child.id().unwrap_or_default();
        self.groups.0.lock().insert(group);
        let mut pipes = child.stdout.take().expect("piped").chain(child.stderr.take().expect("piped"));
        let timeout = args.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let mut capture = Capture::default();

        let (status, succeeded, closed) = {
            let mut reading = std::pin::pin!(read_all(&mut pipes, &mut capture, &stream));
            let mut ending = std::pin::pin!(self.wait(&mut child, group, timeout));
            tokio::select! {
                () = &mut reading => {
                    let (status, succeeded) = ending.await;
                    (status, succeeded, true)
                }
                (status, succeeded) = &mut ending => (status, succeeded, tokio::time::timeout(LINGER, reading).await.is_ok()),
            }
        };
        if !closed {
            // Were the pipe to close, the background child would die at its next line of output.
            tokio::spawn(async move { tokio::io::copy(&mut pipes, &mut tokio::io::sink()).await });
        }
        self.groups.forget_ended();
        capture.take_last_piece().into_iter().for_each(stream);
        let (shown, full) = capture.finish(self.limits);
        Output {
            is_error: !succeeded,
            full,
            ..Output::text(format!("{status}{remark}\n{}", shown.trim_end()).trim_end())
        }
    }

    fn spawn(&self, shell: &str, script: &str) -> std::io::Result<Child> {
        let mut command = Command::new(shell);
        // One pipe keeps output and errors in order. Only a syntax error comes through the other.
        command.arg("-c").arg(format!("exec 2>&1; {script}")).current_dir(self.folder);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command.envs([("PAGER", "cat"), ("GIT_PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_EDITOR", "true")]);
        self.hidden_variables.iter().for_each(|name| _ = command.env_remove(name));
        #[cfg(unix)]
        command.process_group(0);
        command.spawn()
    }

    async fn wait(&self, child: &mut Child, group: u32, timeout: Duration) -> (String, bool) {
        let why = tokio::select! {
            status = child.wait() => return match status {
                Ok(status) => (status.code().map_or(format!("ended by {status}"), |code| format!("exit {code}")), status.success()),
                Err(error) => (format!("lost: {error}"), false),
            },
            () = sleep(timeout) => format!("timed out after {}", plural(timeout.as_secs_f64().ceil() as u64, "second")),
            () = self.cancel.cancelled() => "cancelled by the user".to_owned(),
        };
        signal(group, Signal::Terminate);
        _ = tokio::time::timeout(GRACE, child.wait()).await;
        signal(group, Signal::Kill);
        _ = child.kill().await;
        (why, false)
    }
}

async fn read_all(pipes: &mut (impl AsyncRead + Unpin), capture: &mut Capture, stream: &impl Fn(String)) {
    let mut buffer = vec![0; 64 << 10];
    let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + STREAM_INTERVAL, STREAM_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            read = pipes.read(&mut buffer) => match read {
                Ok(count @ 1..) => capture.push(&buffer[..count]),
                _ => return,
            },
            _ = ticks.tick() => capture.take_piece().into_iter().for_each(stream),
        }
    }
}

enum Signal {
    Probe,
    Terminate,
    Kill,
}

/// Whether the group still had a process.
#[cfg(unix)]
fn signal(group: u32, signal: Signal) -> bool {
    use rustix::process::{self, Pid};
    Pid::from_raw(group as i32).is_some_and(|group| match signal {
        Signal::Probe => process::test_kill_process_group(group).is_ok(),
        Signal::Terminate => process::kill_process_group(group, process::Signal::TERM).is_ok(),
        Signal::Kill => process::kill_process_group(group, process::Signal::KILL).is_ok(),
    })
}

/// Windows has no process groups: the tree is ended through its root, while that lives.
#[cfg(not(unix))]
fn signal(root: u32, signal: Signal) -> bool {
    let mut taskkill = std::process::Command::new("taskkill");
    taskkill.args(["/T", "/F", "/PID", &root.to_string()]).stdin(Stdio::null());
    !matches!(signal, Signal::Probe) && taskkill.output().is_ok_and(|output| output.status.success())
}
