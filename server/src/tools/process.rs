//! Process groups, so that a command can be ended with all that it started.

use std::collections::HashSet;

use parking_lot::Mutex;

/// The groups that may still have a process, so that none outlives the server.
#[derive(Default)]
pub struct ProcessGroups(Mutex<HashSet<u32>>);

impl ProcessGroups {
    pub(super) fn add(&self, group: u32) {
        self.0.lock().insert(group);
    }

    pub fn end_all(&self) {
        for group in self.0.lock().drain() {
            signal(group, Signal::Kill);
        }
    }

    /// Call it often: the id of a group that has ended may be given to a stranger's.
    pub fn forget_ended(&self) {
        self.0.lock().retain(|&group| signal(group, Signal::Probe));
    }
}

pub(super) enum Signal {
    Probe,
    Terminate,
    Kill,
}

/// Whether the group still had a process.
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
