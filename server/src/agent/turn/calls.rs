//! Runs the calls of one reply: prepare, ask for permission, run, log. No tool is named here.

use std::{sync::Arc, time::Instant};

use anyhow::Result;
use tokio::task::{JoinHandle, spawn_blocking};

use super::{Turn, aftermath, question, services::CallServices};
use crate::{
    agent::{
        Cancelled,
        session::{model::Step, results},
        unless_cancelled,
    },
    chat::ToolCall,
    context::stub,
    process::sandbox::Confinement,
    text::Hash,
    tools::{Output, Prepared, Workbench},
};

/// What a turn needs to know of a result that has been logged.
pub struct Outcome {
    pub failed: bool,
    pub result: Hash,
    pub has_waited: bool,
}

pub async fn run(turn: &Turn, step: &Step, calls: &[ToolCall]) -> Result<Vec<Outcome>> {
    let mut batch = Batch { turn, step, reading: Vec::new(), outcomes: Vec::new() };
    let outcome = batch.run_all(calls).await;
    if outcome.as_ref().is_err_and(|error| error.is::<Cancelled>()) {
        for call in &calls[batch.outcomes.len()..] {
            batch.finish(Started::new(call), Output::error("Not run: the user cancelled.")).await?;
        }
    }
    outcome.map(|()| batch.outcomes)
}

struct Batch<'a> {
    turn: &'a Turn,
    step: &'a Step,
    /// Calls that only read, and so run side by side.
    reading: Vec<(Started<'a>, JoinHandle<Result<Output>>)>,
    /// For each call whose result is logged.
    outcomes: Vec<Outcome>,
}

struct Started<'a> {
    call: &'a ToolCall,
    at: Instant,
    /// Counted on another thread meanwhile, since for a long edit that takes as long as the edit.
    tokens: JoinHandle<u64>,
}

impl<'a> Started<'a> {
    fn new(call: &'a ToolCall) -> Self {
        let counted = call.clone();
        Self { call, at: Instant::now(), tokens: spawn_blocking(move || stub::call_tokens(&counted)) }
    }
}

impl<'a> Batch<'a> {
    async fn run_all(&mut self, calls: &'a [ToolCall]) -> Result<()> {
        for call in calls {
            let started = Started::new(call);
            match self.prepare_and_ask(call).await? {
                Ok((prepared, _)) if prepared.only_reads() => {
                    self.reading.push((started, tokio::spawn(prepared.run(None))))
                }
                Ok((prepared, confinement)) if prepared.may_change_any_file() => {
                    let output = aftermath::watch(self.turn, call, prepared.run(confinement)).await?;
                    self.finish(started, output).await?;
                }
                Ok((prepared, _)) => self.finish(started, prepared.run(None).await?).await?,
                Err(refusal) => {
                    self.finish_reading().await?;
                    self.finish(started, refusal).await?;
                }
            }
        }
        self.finish_reading().await?;
        if self.turn.cancel.is_cancelled() { Err(Cancelled.into()) } else { Ok(()) }
    }

    /// The inner error is the call's result.
    async fn prepare_and_ask(&mut self, call: &ToolCall) -> Result<Result<(Prepared, Option<Confinement>), Output>> {
        let mut prepared = self.prepare(call).await?;
        let changes_things = prepared.as_ref().is_ok_and(|prepared| !prepared.only_reads());
        if changes_things && !self.reading.is_empty() {
            // What a change may do depends on what has been read.
            self.finish_reading().await?;
            prepared = self.prepare(call).await?;
        }
        let prepared = match prepared {
            Ok(prepared) => prepared,
            Err(problem) => return Ok(Err(Output::error(problem))),
        };
        let verdict = question::settle(self.turn, self.step, call, prepared.effects().to_vec()).await?;
        Ok(verdict
            .map(|confinement| (prepared, confinement))
            .map_err(|denial| Output { denied: true, ..Output::error(denial) }))
    }

    async fn prepare(&self, call: &ToolCall) -> Result<Result<Prepared, String>> {
        let (session, cancel) = (&self.turn.session, &self.turn.cancel);
        let bench = Workbench {
            workspace: session.host.workspace.clone(),
            processes: session.host.processes.clone(),
            servers: session.host.servers.clone(),
            skills: session.host.skills.clone(),
            jobs: session.jobs.clone(),
            secrets: session.host.config.secrets(),
            limits: self.step.limits(&session.log.conversation().view),
            cancel: cancel.clone(),
            services: Arc::new(CallServices { session: session.clone(), turn: self.turn.id, call_id: call.id.clone() }),
        };
        let (tools, call) = (self.step.tools.clone(), call.clone());
        Ok(unless_cancelled(cancel, spawn_blocking(move || tools.prepare(&call, bench))).await??)
    }

    async fn finish_reading(&mut self) -> Result<()> {
        for (started, task) in std::mem::take(&mut self.reading) {
            let output = unless_cancelled(&self.turn.cancel, task).await???;
            self.finish(started, output).await?;
        }
        Ok(())
    }

    async fn finish(&mut self, Started { call, at, tokens }: Started<'_>, output: Output) -> Result<()> {
        let outcome =
            Outcome { failed: output.is_error, result: Hash::of(&output.text), has_waited: output.has_waited };
        tracing::debug!(tool = &*call.name, failed = outcome.failed, took = ?at.elapsed(), "a call ended");
        results::log_result(&self.turn.session, self.turn.id, call, tokens.await?, output)?;
        self.outcomes.push(outcome);
        Ok(())
    }
}
