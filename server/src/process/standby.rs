//! A shell that is started ahead of its command. For most commands, starting `bash` is half of their time.

use std::process::Stdio;

use parking_lot::Mutex;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use super::{Surroundings, spawn};
use crate::fs::folder_id;

/// Follows the command. Without it the server died while writing, and half a command must not run.
const END: &str = "\n#.";

const SCRIPT: &str = r#"THRESH_LINE=$(</dev/stdin); exec </dev/null 2>&1; SECONDS=0; [[ $THRESH_LINE == *$'\n#.' ]] && eval "unset THRESH_LINE; ${THRESH_LINE:0:${#THRESH_LINE}-3}""#;

#[derive(Default)]
pub struct Standby(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those of the last command, which the next is likely to share.
    wanted: Option<Surroundings>,
    ready: Option<Shell>,
}

struct Shell {
    child: Child,
    surroundings: Surroundings,
    /// The folder may be removed and made anew while the shell waits in the old one.
    folder_id: Option<String>,
}

impl Standby {
    /// `None` if the line has not run, and needs a shell of the usual kind.
    pub async fn run(&self, line: &str, surroundings: &Surroundings) -> Option<Child> {
        if !cfg!(target_os = "linux") || !std::path::Path::new("/dev/stdin").exists() {
            return None;
        }
        let ready = {
            let mut state = self.0.lock();
            state.wanted = Some(surroundings.clone());
            state.ready.take().filter(|shell| shell.fits(surroundings))
        };
        let mut child = ready.or_else(|| Shell::start(surroundings))?.child;
        child.stdin.take()?.write_all(format!("{line}{END}").as_bytes()).await.ok()?;
        Some(child)
    }

    pub fn refill(&self) {
        let mut state = self.0.lock();
        if let Some(surroundings) = state.wanted.take() {
            state.ready = Shell::start(&surroundings);
        }
    }

    pub fn dismiss(&self) {
        *self.0.lock() = State::default();
    }
}

impl Shell {
    fn start(surroundings: &Surroundings) -> Option<Self> {
        let (mut command, folder_id) = (Command::new("bash"), folder_id(&surroundings.folder));
        command.args(["-c", SCRIPT]);
        let child = spawn(command, surroundings, Stdio::piped()).ok()?;
        Some(Self { child, surroundings: surroundings.clone(), folder_id })
    }

    fn fits(&self, surroundings: &Surroundings) -> bool {
        self.surroundings == *surroundings
            && self.folder_id.is_some()
            && self.folder_id == folder_id(&surroundings.folder)
    }
}
