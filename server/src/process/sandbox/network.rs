//! A loopback-only network shared by all confined commands, so that one can reach a server that another started.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    os::{fd::AsFd, unix::process::CommandExt},
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use crate::text::clip;

/// The open files keep the namespaces alive.
pub struct Network {
    user: Arc<File>,
    net: Arc<File>,
}

impl Network {
    pub fn create(bwrap: &Path) -> Result<Self> {
        let mut holder = Command::new(bwrap);
        holder.args(["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c", "echo $$; read line"]);
        holder.env_clear().current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut holder = holder.spawn().with_context(|| format!("{} cannot be started", bwrap.display()))?;

        let mut process = String::new();
        _ = BufReader::new(holder.stdout.take().expect("piped")).read_line(&mut process);
        let open = |kind: &str| File::open(format!("/proc/{}/ns/{kind}", process.trim())).map(Arc::new);
        let namespaces = (open("user"), open("net"));
        drop(holder.stdin.take());
        let mut complaint = String::new();
        _ = holder.stderr.take().expect("piped").read_to_string(&mut complaint);
        _ = holder.wait();
        match namespaces {
            (Ok(user), Ok(net)) => Ok(Self { user, net }),
            _ => bail!("bubblewrap cannot make its namespaces here ({})", clip::one_line(&complaint, 200)),
        }
    }

    pub fn join(&self, command: &mut Command) {
        let (user, net) = (self.user.clone(), self.net.clone());
        let enter = move || {
            move_into_link_name_space(user.as_fd(), Some(LinkNameSpaceType::User))?;
            Ok(move_into_link_name_space(net.as_fd(), Some(LinkNameSpaceType::Network))?)
        };
        // SAFETY: it makes two system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
    }
}
