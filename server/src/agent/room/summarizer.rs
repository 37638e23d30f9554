//! Has a model summarize the past. It changes no context, so it can run beside a turn or without one.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use tokio_util::sync::CancellationToken;

use crate::{
    agent::{Session, session::model::Step, unless_cancelled},
    chat::{Message, Reply, Request, TokenUsage, text_of},
    context::{
        View,
        checkpoint::{self, Summary},
        summary::{self, Guidance, Transcript},
    },
    log::record::SummaryAttempt,
    provider::{self, ErrorKind, Model, Progress},
    text::tokens,
};

/// How often the summarizer's budget is halved after an overflow.
const MOST_HALVINGS: u32 = 4;

/// Room for a reasoning model to think before it writes.
const LARGEST_SUMMARY_OUTPUT: u64 = 24_000;

/// A summary that is written but not yet applied.
#[derive(Clone)]
pub struct Draft {
    /// The id of the last entry that it covers.
    pub through: u64,
    pub summary: Summary,
}

/// The meter says "compacting" for as long as one exists.
pub struct Summarizer<'a> {
    session: &'a Session,
    /// What its attempts are logged under.
    turn: u64,
    cancel: &'a CancellationToken,
    step: &'a Step,
    model: Arc<Model>,
    window: u64,
}

impl<'a> Summarizer<'a> {
    pub async fn new(session: &'a Session, turn: u64, step: &'a Step, cancel: &'a CancellationToken) -> Result<Self> {
        let (model, window) = match &step.settings.compaction.profile {
            None => (step.model.clone(), step.budget.window),
            Some(profile) => {
                let model = unless_cancelled(cancel, session.host.model(&step.settings, profile, true)).await??;
                (model.clone(), model.info.window)
            }
        };
        session.room.lock().summaries_running += 1;
        session.meter.poke();
        Ok(Self { session, turn, cancel, step, model, window })
    }

    /// Summarizes the entries before `cut`, in several requests if they do not fit into one.
    pub async fn draft(self, view: &View, cut: usize, focus: Option<String>) -> Result<Draft> {
        let max_output = self.model.info.max_output_tokens.min(self.window / 4).min(LARGEST_SUMMARY_OUTPUT);
        let guidance = Guidance {
            standing: self.step.settings.compaction.instructions.clone(),
            focus: focus.filter(|focus| !focus.trim().is_empty()),
            max_tokens: view.unscaled(self.step.budget.summary().min(max_output)),
        };
        let mut transcript = tokio::task::block_in_place(|| Transcript::new(view, cut));
        let (mut text, mut usage) = (view.summary.clone(), None::<TokenUsage>);
        let (mut room, mut halvings) = (view.unscaled((self.window - max_output) * 9 / 10), 0);
        loop {
            let mut rest = transcript.clone();
            let request = rest.next_request(text.as_deref(), &guidance, room, max_output);
            match self.ask(&request).await? {
                Err(error) if matches!(error.kind, ErrorKind::Overflow { .. }) && halvings < MOST_HALVINGS => {
                    (room, halvings) = (tokens::count(&request_text(&request)).min(room) / 2, halvings + 1);
                }
                Err(error) => return Err(anyhow!(error).context("No summary could be made")),
                Ok(reply) => {
                    let written = text_of(&reply.parts).trim().to_owned();
                    if let Some(fault) = summary::fault(&written, reply.stop, guidance.max_tokens) {
                        bail!("The summary was discarded: {fault}.");
                    }
                    (text, transcript, usage) = (Some(written), rest, sum(usage, reply.usage));
                    if transcript.is_empty() {
                        break;
                    }
                }
            }
        }
        let summary = Summary {
            text: text.unwrap_or_default(),
            model: self.model.info.name.clone(),
            prompts_hash: summary::prompts_hash(),
            usage,
            focus: guidance.focus,
        };
        Ok(Draft { through: checkpoint::last_id(&view.entries[..cut]), summary })
    }

    /// Logs the attempt, whatever comes of it.
    async fn ask(&self, request: &Request) -> Result<Result<Reply, provider::Error>> {
        const NO_REPLY: u64 = 0;
        let (log, info) = (&self.session.log, &self.model.info);
        let mut on_progress = |progress: Progress| {
            if let Progress::Retry { attempt, delay, message } = progress {
                log.announce_retry(self.turn, NO_REPLY, attempt, delay, message);
            }
        };
        let outcome = unless_cancelled(self.cancel, self.model.complete(request, &mut on_progress)).await;
        let (reply, usage, error) = match &outcome {
            Ok(Ok(reply)) => (Some(text_of(&reply.parts)), reply.usage, None),
            Ok(Err(refusal)) => (None, None, Some(refusal.to_string())),
            Err(cancelled) => (None, None, Some(cancelled.to_string())),
        };
        let (model, system, request) = (info.name.clone(), request.system.clone(), request_text(request));
        log.append(self.turn, SummaryAttempt { model, system, request, reply, error, usage, cost: info.cost(usage) })?;
        outcome
    }
}

impl Drop for Summarizer<'_> {
    fn drop(&mut self) {
        self.session.room.lock().summaries_running -= 1;
        self.session.meter.poke();
    }
}

fn request_text(request: &Request) -> Arc<str> {
    match request.messages.first() {
        Some(Message::User(content)) => content.text(),
        _ => Arc::default(),
    }
}

fn sum(earlier: Option<TokenUsage>, more: Option<TokenUsage>) -> Option<TokenUsage> {
    let (Some(a), Some(b)) = (earlier, more) else { return earlier.or(more) };
    Some(TokenUsage {
        input: a.input.saturating_add(b.input),
        cache_read: a.cache_read.saturating_add(b.cache_read),
        cache_write: a.cache_write.saturating_add(b.cache_write),
        output: a.output.saturating_add(b.output),
    })
}
