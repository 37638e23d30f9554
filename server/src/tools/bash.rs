//! `bash`: a command in its own process group.

use std::{
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, Command},
    task::block_in_place,
    time::{MissedTickBehavior, sleep},
};

use super::{
    Arguments, Effect, Output, Prepared, Tool, Workbench,
    capture::Capture,
    output,
    placeholders::refuse_placeholders,
    printed::Printed,
    process::{Signal, signal},
    shell,
    tool::{object, spec},
};
use crate::{
    chat::ToolSpec,
    log::record::ToolKind,
    text::{outcome, plural},
    workspace::Workspace,
};

const COMMAND: &[&str] = &["command", "cmd"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);
const STREAM_INTERVAL: Duration = Duration::from_millis(50);

/// How long to go on reading once the shell has ended, when a background child holds its output open.
const LINGER: Duration = Duration::from_millis(200);

/// How long a command gets to clean up, for instance to remove a lock file, before it is killed.
const GRACE: Duration = Duration::from_millis(300);

pub struct Bash;

impl Tool for Bash {
    fn spec(&self) -> ToolSpec {
        spec(
            "bash",
            "Run a command in the workspace, without stdin. timeout is in seconds, 120 by default.",
            object(json!({ "command": "string", "timeout": "integer" }), &["command"]),
        )
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Command
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        arguments.subject(COMMAND)
    }

    fn prepare(&self, arguments: &Arguments, bench: Workbench) -> Result<Prepared, String> {
        let command = in_its_folder(arguments, &bench.workspace)?;
        refuse_placeholders("", &command)?;
        arguments.pass_over_if(&["background", "run_in_background", "is_background"], false);
        let milliseconds = arguments.number(&["timeout_ms"])?.map(|milliseconds| milliseconds / 1e3);
        let timeout = match arguments.number(&["timeout", "timeout_seconds"])?.or(milliseconds) {
            Some(seconds) if seconds > 0.0 => Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT.as_secs_f64())),
            _ => DEFAULT_TIMEOUT,
        };
        let (effect, run) = (Effect::Run(command.clone()), Run { bench, command, timeout });
        Ok(Prepared::new(effect, async move { Ok(run.execute_and_follow().await) }))
    }
}

/// A folder to run in becomes part of the command, so that the user sees it when asked.
fn in_its_folder(arguments: &Arguments, workspace: &Workspace) -> Result<String, String> {
    let command = arguments.required(COMMAND)?;
    let Some(folder) = arguments.text(&["cwd", "workdir", "working_directory", "directory"]) else {
        return Ok(command);
    };
    let place = workspace.locate(&folder);
    match shlex::try_quote(&place.name) {
        _ if place.name == "." => Ok(command),
        Ok(name) if place.path.as_ref().is_some_and(|path| path.is_dir()) => {
            Ok(format!("cd -- {name} || exit; {command}"))
        }
        _ => Err(format!("Not run: {} is no folder.", place.name)),
    }
}

/// It runs `sleep`, or it has taken its time over something like `kubectl wait`.
fn has_waited(command: &str, took: Duration) -> bool {
    let sleeps =
        |part: &'_ str| part.split_whitespace().find(|word| !matches!(*word, "do" | "then" | "else")) == Some("sleep");
    let speaks_of_waiting =
        command.split(|char: char| !char.is_alphanumeric()).any(|word| matches!(word, "sleep" | "wait" | "watch"));
    command.split([';', '&', '|', '(', '{', '\n']).any(sleeps) || (speaks_of_waiting && took >= Duration::from_secs(1))
}

struct Run {
    bench: Workbench,
    command: String,
    timeout: Duration,
}

impl Run {
    async fn execute_and_follow(&self) -> Output {
        let printed = block_in_place(|| Printed::before(&self.bench, &self.command));
        let started = Instant::now();
        let output = self.execute().await;
        let seen = block_in_place(|| printed.seen_in(&self.command, &output));
        Output { seen, short: short(&output.text), has_waited: has_waited(&self.command, started.elapsed()), ..output }
    }

    /// The result's first line is the exit status.
    async fn execute(&self) -> Output {
        let remark = unsaved_remark(&self.bench.workspace);
        let stream = |text: String| self.bench.services.stream(&text);
        let mut child =
            match shell::find("bash").and_then(|bash| self.spawn(&bash)).or_else(|_| self.spawn(&shell::find("sh")?)) {
                Ok(child) => child,
                Err(error) => return Output::error(format!("The command could not be started: {error}.")),
            };
        let group = child.id().unwrap_or_default();
        self.bench.processes.add(group);
        let mut pipes = child.stdout.take().expect("piped").chain(child.stderr.take().expect("piped"));
        let mut capture = Capture::new(self.bench.secrets.clone());

        let (status, succeeded, closed) = {
            let mut reading = std::pin::pin!(read_all(&mut pipes, &mut capture, &stream));
            let mut ending = std::pin::pin!(self.wait(&mut child, group));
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
        self.bench.processes.forget_ended();
        capture.end();
        if let Some(piece) = capture.take_last_piece() {
            stream(piece);
        }
        let (shown, full) = capture.finish(self.bench.limits);
        Output {
            is_error: !succeeded,
            full,
            ..Output::text(format!("{status}{remark}\n{}", shown.trim_end()).trim_end())
        }
    }

    fn spawn(&self, shell: &Path) -> std::io::Result<Child> {
        let mut command = Command::new(shell);
        // One pipe keeps output and errors in order. Only a syntax error comes through the other.
        command.arg("-c").arg(format!("exec 2>&1; {}", self.command)).current_dir(self.bench.workspace.root());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command.envs([("PAGER", "cat"), ("GIT_PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_EDITOR", "true")]);
        for name in &self.bench.secrets.variables {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);
        command.spawn()
    }

    async fn wait(&self, child: &mut Child, group: u32) -> (String, bool) {
        let why = tokio::select! {
            status = child.wait() => return match status {
                Ok(status) => (status.code().map_or(format!("ended by {status}"), |code| format!("exit {code}")), status.success()),
                Err(error) => (format!("lost: {error}"), false),
            },
            () = sleep(self.timeout) => format!("timed out after {}", plural(self.timeout.as_secs_f64().ceil() as u64, "second")),
            () = self.bench.cancel.cancelled() => "cancelled by the user".to_owned(),
        };
        signal(group, Signal::Terminate);
        _ = tokio::time::timeout(GRACE, child.wait()).await;
        signal(group, Signal::Kill);
        _ = child.kill().await;
        (why, false)
    }
}

/// How a test run or a build went, else the files that a search found, else the last line.
fn short(result: &str) -> Option<String> {
    const LONGEST_LAST_LINE: usize = 60;
    const SEARCHED_LINES: usize = 200;
    let lines: Vec<&str> = result.lines().skip(1).map(str::trim).filter(|line| !line.is_empty()).collect();
    let outcomes: Vec<&str> =
        lines.iter().rev().take(SEARCHED_LINES).copied().filter(|line| outcome::is_outcome(line)).collect();
    if let Some(&last) = outcomes.first() {
        // Of several suites, the last may be one that passed.
        let failure = outcomes.iter().find(|line| outcome::reports_failure(line)).filter(|failure| **failure != last);
        return Some(failure.map_or(last.to_owned(), |failure| format!("{failure}\n{last}")));
    }
    let mut names: Vec<&str> = lines.iter().filter_map(|line| file_named(line)).collect();
    let is_search = names.len() * 2 > lines.len();
    names.dedup();
    if is_search {
        output::listed(names)
    } else {
        // The last line of a diff says nothing of how it went, and may be one that is gone.
        let is_diff = lines.iter().any(|line| line.starts_with("@@ "));
        lines.last().filter(|last| last.len() <= LONGEST_LAST_LINE && !is_diff).map(|&last| last.to_owned())
    }
}

/// The file in a line of `grep`, `find`, `ls` or `git status`.
fn file_named(line: &str) -> Option<&str> {
    let is_name = |word: &&str| {
        let (stem, ending) = word.rsplit_once('.').unwrap_or_default();
        let is_plain = word.chars().all(|char| char.is_alphanumeric() || "._-/@".contains(char));
        is_plain && !stem.is_empty() && (1..=5).contains(&ending.len()) && ending.starts_with(char::is_alphabetic)
    };
    let name =
        line.split(':').next().filter(is_name).or_else(|| line.split_whitespace().next_back().filter(is_name))?;
    Some(name.trim_start_matches("./"))
}

fn unsaved_remark(workspace: &Workspace) -> String {
    const MOST_NAMED: usize = 20;
    let files = workspace.unsaved().into_iter().filter(|(place, _)| place.path.is_some());
    let names: Vec<String> = files.map(|(place, _)| place.name).take(MOST_NAMED).collect();
    match names[..] {
        [] => String::new(),
        _ => format!(" (the command did not see the unsaved changes in {})", names.join(", ")),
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
            _ = ticks.tick() => if let Some(piece) = capture.take_piece() {
                stream(piece);
            },
        }
    }
}
