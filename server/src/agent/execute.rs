//! Runs the calls of one reply, and logs a result for each.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use tokio::task::JoinHandle;

use super::{Cancelled, Session, changes::FileTool, step::Step, turn::Turn};
use crate::{
    chat::{Part, ToolCall},
    context::stub,
    log::record::{Sight, SightKind, ToolResult},
    protocol::EventBody,
    text::{Snapshot, tokens},
    tools::{self, Invocation, Output, Seen, bash, find, grep, read, recall},
};

/// How many whole files, of up to how many bytes, are kept to explain a refused write.
const LAST_TOLD: (usize, usize) = (32, 512 << 10);

impl Turn {
    /// Reads and searches that stand next to each other run at once. Says which calls failed.
    pub(super) async fn run_calls(&self, step: &Step, calls: &[ToolCall]) -> Result<Vec<bool>> {
        let mut failed = Vec::new();
        let outcome = self.run_in_order(step, calls, &mut failed).await;
        if outcome.as_ref().is_err_and(|error| error.is::<Cancelled>()) {
            for call in &calls[failed.len()..] {
                self.session.log_result(self.id, call, Output::error("Not run: the user cancelled."))?;
            }
        }
        outcome.map(|()| failed)
    }

    async fn run_in_order(&self, step: &Step, calls: &[ToolCall], failed: &mut Vec<bool>) -> Result<()> {
        let mut running: Vec<JoinHandle<Output>> = Vec::new();
        // The calls are counted on another thread while they run, which for a long edit takes as long as the edit.
        let sizes: Arc<[(ToolCall, OnceLock<u64>)]> =
            calls.iter().map(|call| (call.clone(), OnceLock::new())).collect();
        let size_of = |(call, size): &(ToolCall, OnceLock<u64>)| *size.get_or_init(|| stub::call_tokens(call));
        let ahead = sizes.clone();
        tokio::task::spawn_blocking(move || ahead.iter().map(size_of).sum::<u64>());
        let mut finish = |output: Output| {
            let (index, is_error) = (failed.len(), output.is_error);
            self.session
                .log_counted_result(self.id, &calls[index], size_of(&sizes[index]), output)
                .map(|()| failed.push(is_error))
        };
        for call in calls {
            let invocation = Invocation::parse(call);
            if !invocation.as_ref().is_ok_and(Invocation::changes_nothing) {
                for task in running.drain(..) {
                    finish(super::unless_cancelled(&self.cancel, task).await??)?;
                }
            }
            if self.cancel.is_cancelled() {
                return Err(Cancelled.into());
            }
            match invocation {
                Err(problem) => finish(Output::error(problem))?,
                Ok(Invocation::Edit(args)) => finish(self.change_file(step, call, FileTool::Edit(args)).await?)?,
                Ok(Invocation::Write(args)) => finish(self.change_file(step, call, FileTool::Write(args)).await?)?,
                Ok(Invocation::Bash(args)) => finish(self.run_command(step, call, &args).await?)?,
                Ok(lookup) => running.push(self.start_lookup(step, call, lookup).await?),
            }
        }
        for task in running {
            finish(super::unless_cancelled(&self.cancel, task).await??)?;
        }
        if self.cancel.is_cancelled() { Err(Cancelled.into()) } else { Ok(()) }
    }

    async fn start_lookup(&self, step: &Step, call: &ToolCall, lookup: Invocation) -> Result<JoinHandle<Output>> {
        let (host, cancel, limits) =
            (self.session.host.clone(), self.cancel.clone(), self.session.limits(&step.budget));
        let path = match &lookup {
            Invocation::Read(args) => Some(&args.path),
            Invocation::Grep(search) | Invocation::Find(search) => search.path.as_ref().filter(|path| !path.is_empty()),
            _ => None,
        };
        let place = path.map(|path| host.workspace.locate(path));
        let verdict = match &place {
            Some(place) => self.may_read(call, place).await?,
            None => Ok(()),
        };
        let branch = if matches!(lookup, Invocation::Recall(_)) {
            self.session.lock().conversation.branch.clone()
        } else {
            Vec::new()
        };
        Ok(tokio::task::spawn_blocking(move || {
            let workspace = &host.workspace;
            let output = verdict.and_then(|()| match (lookup, place) {
                (Invocation::Read(args), Some(place)) => Ok(read::run(workspace, &place, &args, limits)),
                (Invocation::Grep(search), place) => grep::run(workspace, place, &search, limits, &cancel),
                (Invocation::Find(search), place) => find::run(workspace, place, &search, limits, &cancel),
                (Invocation::Recall(args), _) => recall::run(workspace, &branch, &args, limits),
                _ => unreachable!("the other tools change things"),
            });
            output.unwrap_or_else(Output::error)
        }))
    }

    async fn run_command(&self, step: &Step, call: &ToolCall, args: &bash::Args) -> Result<Output> {
        let forbidden = || self.forbids(step.settings.permissions.bash, "bash");
        if let Err(refusal) = forbidden().and_then(|()| tools::refuse_placeholders("", &args.command)) {
            return Ok(Output::error(refusal));
        }
        // Plan mode may have been turned on while the question was open.
        if let Err(refusal) = self.may_run(step, call, &args.command).await?.and_then(|()| forbidden()) {
            return Ok(Output::error(refusal));
        }
        let (session, host) = (&self.session, &self.session.host);
        let unsaved = host.workspace.unsaved().into_iter().filter(|(place, _)| place.path.is_some());
        let unsaved: Vec<String> = unsaved.map(|(place, _)| place.name).take(20).collect();
        let remark = match unsaved[..] {
            [] => String::new(),
            _ => format!(" (the command did not see the unsaved changes in {})", unsaved.join(", ")),
        };
        let secrets = host.config.secrets();
        let run = bash::Run {
            folder: &host.workspace.root(),
            hidden_variables: &secrets.variables,
            groups: &host.processes,
            limits: session.limits(&step.budget),
            cancel: &self.cancel,
        };
        let stream = |text: String| {
            session.emit(
                &mut session.lock(),
                self.id,
                EventBody::ToolOutput { call_id: call.id.to_string(), text: secrets.masked(&text) },
            );
        };
        Ok(run.execute(args, &remark, stream).await)
    }
}

impl Session {
    pub(super) fn log_result(&self, turn: u64, call: &ToolCall, output: Output) -> Result<()> {
        self.log_counted_result(turn, call, stub::call_tokens(call), output)
    }

    fn log_counted_result(&self, turn: u64, call: &ToolCall, call_tokens: u64, mut output: Output) -> Result<()> {
        let files = self.take_in(turn, output.seen)?;
        let title = tools::title(&call.name, &serde_json::from_str(&call.arguments).unwrap_or_default());
        let tokens = call_tokens + tokens::of_message(&output.text);
        let mut state = self.lock();
        if output.full.is_some() {
            output.text += &format!("\n[output clipped; recall id={} has more]", state.conversation.next_id());
        }
        let result = ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            title: title.into(),
            parts: vec![Part::text(output.text)],
            is_error: output.is_error,
            full: output.full.map(Into::into),
            files,
            tokens,
        };
        self.append(&mut state, turn, vec![result.into()])
    }

    /// Brings the ledger up to the files as a tool found them, so that the line numbers of what it saw fit in.
    pub(super) fn take_in(&self, turn: u64, seen: Vec<Seen>) -> Result<Vec<Sight>> {
        for Seen { found, sight } in &seen {
            self.sync_file(turn, &sight.path, found.as_deref())?;
            if let (Some(file), SightKind::Read) = (found, sight.kind) {
                self.remember_told(&sight.path, file);
            }
        }
        Ok(seen.into_iter().map(|seen| seen.sight).collect())
    }

    pub(super) fn remember_told(&self, path: &str, file: &Arc<Snapshot>) {
        let told = &mut self.lock().scratch.last_told;
        told.retain(|(known, _)| known != path);
        told.splice(..0, (file.text().len() <= LAST_TOLD.1).then(|| (path.to_owned(), file.clone())));
        told.truncate(LAST_TOLD.0);
    }
}
