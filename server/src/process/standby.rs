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

const KEYWORDS: &[&str] = &[
    "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select", "then",
    "time", "until", "while",
];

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
        // A start-up file may have set traps, aliases or options, which need the shell.
        let program = lone_program(line).filter(|_| std::env::var_os("BASH_ENV").is_none());
        let start = program.map(in_place_of_the_shell).unwrap_or_default();
        child.stdin.take()?.write_all(format!("{start}{line}{END}").as_bytes()).await.ok()?;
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

/// `bash -c` saves a process in this way, but `eval` does not. A builtin, a function or an unknown name is not hashed.
fn in_place_of_the_shell(program: &str) -> String {
    format!("hash -- {program} 2>/dev/null; ${{BASH_CMDS[{program}]:+exec}} ")
}

/// The first word of a line that surely holds one command, and after it only comments.
fn lone_program(line: &str) -> Option<&str> {
    let (command, comments) = line.split_once(" #").unwrap_or((line, ""));
    let is_one_command = !command.contains([';', '&', '|', '(', '$', '`', '#', '\n'])
        && shlex::split(command).is_some()
        && comments.split('\n').skip(1).all(|next| next.starts_with('#'));
    let program = command.split(' ').next()?;
    let is_name = program.starts_with(|char: char| char.is_ascii_alphabetic())
        && program.chars().all(|char| char.is_ascii_alphanumeric() || "-_.".contains(char));
    (is_one_command && is_name && !KEYWORDS.contains(&program)).then_some(program)
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_line_does_what_it_would_in_a_shell_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a b"), "text\n").unwrap();
    let surroundings = Surroundings { folder: folder.path().to_owned(), hidden_variables: Vec::new() };
    let lines = [
        "cat 'a b'",
        "cat a* # one; two\n# three",
        "tr t T <'a b' # one\necho two",
        "cat 'a #'; echo two",
        "cat \"a #\" || echo two",
        "cat a\\ #; echo two",
        "cat a*\t#'\necho 'two # '\n#",
        "cat <missing",
        "ls missing",
        "echo --version",
        "cd missing",
        "exit 3",
        "no-such-program",
        "A=1 printenv A",
        "printenv THRESH_LINE",
    ];
    for line in lines {
        let own = super::spawn_shell(&format!("exec 2>&1; {line}"), &surroundings).unwrap();
        let waiting = Standby::default().run(line, &surroundings).await.unwrap();
        assert_eq!(waiting.wait_with_output().await.unwrap(), own.wait_with_output().await.unwrap(), "{line}");
    }
}
