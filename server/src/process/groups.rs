//! Process groups, so that a command can be ended with all that it started.

use std::{collections::BTreeSet, io::Write, process::Child};

use parking_lot::Mutex;

/// The groups that may still have a process, so that none outlives the server.
#[derive(Default)]
pub struct ProcessGroups(Mutex<State>);

#[derive(Default)]
struct State {
    groups: BTreeSet<u32>,
    watchdog: Option<Child>,
}

impl ProcessGroups {
    pub fn add(&self, group: u32) {
        let mut state = self.0.lock();
        state.groups.insert(group);
        state.tell_watchdog();
    }

    pub fn end_all(&self) {
        let mut state = self.0.lock();
        for group in std::mem::take(&mut state.groups) {
            signal(group, Signal::Kill);
        }
        if let Some(mut watchdog) = state.watchdog.take() {
            _ = watchdog.kill();
            _ = watchdog.wait();
        }
    }

    /// Forgets groups that have ended. Call it often, since the system may reuse their ids for unrelated processes.
    pub fn forget_ended(&self) {
        let mut state = self.0.lock();
        let known = state.groups.len();
        state.groups.retain(|&group| signal(group, Signal::Probe));
        if state.groups.len() < known {
            state.tell_watchdog();
        }
    }
}

impl State {
    fn tell_watchdog(&mut self) {
        if self.watchdog.is_none() {
            self.watchdog = start_watchdog();
        }
        let line: String = self.groups.iter().map(|group| format!("-{group} ")).chain(["\n".to_owned()]).collect();
        let stdin = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut());
        if stdin.is_some_and(|stdin| stdin.write_all(line.as_bytes()).is_err()) {
            self.watchdog = None;
        }
    }
}

/// Starts a shell that reads lists of groups, and kills the last list once the server dies, even by `kill -9`.
#[cfg(unix)]
fn start_watchdog() -> Option<Child> {
    use std::{os::unix::process::CommandExt, process::Stdio};
    const SCRIPT: &str = r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;
    let mut command = std::process::Command::new("/bin/sh");
    command.args(["-c", SCRIPT, "thresh-watchdog"]).env_clear().current_dir("/").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
fn start_watchdog() -> Option<Child> {
    None
}

pub(super) enum Signal {
    Probe,
    Terminate,
    Kill,
}

/// Signals the group, and says whether it still had a process.
#[cfg(unix)]
pub(super) fn signal(group: u32, signal: Signal) -> bool {
    use rustix::process::{self, Pid};
    Pid::from_raw(group as i32).is_some_and(|group| match signal {
        Signal::Probe => process::test_kill_process_group(group).is_ok(),
        Signal::Terminate => process::kill_process_group(group, process::Signal::TERM).is_ok(),
        Signal::Kill => process::kill_process_group(group, process::Signal::KILL).is_ok(),
    })
}

/// Windows has no process groups: the tree is ended through its root, while that lives.
#[cfg(not(unix))]
pub(super) fn signal(root: u32, signal: Signal) -> bool {
    let mut taskkill = std::process::Command::new("taskkill");
    taskkill.args(["/T", "/F", "/PID", &root.to_string()]).stdin(std::process::Stdio::null());
    !matches!(signal, Signal::Probe) && taskkill.output().is_ok_and(|output| output.status.success())
}
