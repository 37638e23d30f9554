//! Getting a summary, and committing the checkpoint if it passes the gate.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::{
    Session,
    step::{self, Step},
    turn::Turn,
    unless_cancelled,
};
use crate::{
    chat::{Message, Reply, Request, TokenUsage, text_of},
    context::{
        Budget, Conversation, Files,
        checkpoint::{self, Checkpoint, Summary},
        prune::Rewrite,
        summary::{self, Guidance, Transcript},
    },
    log::record::{SummaryAttempt, Trigger},
    protocol::EventBody,
    provider::{self, ErrorKind, Model, Progress},
    text::tokens,
};

/// How often the summarizer's budget is halved after an overflow.
const MOST_HALVINGS: u32 = 4;

/// Room for a reasoning model to think before it writes.
const LARGEST_SUMMARY_OUTPUT: u64 = 24_000;

/// A summary that is written but not yet applied.
pub(super) struct Drafted {
    /// The id of the last entry that it covers.
    pub through: u64,
    pub summary: Summary,
}

/// Shows in the meter while it lives.
struct Compacting<'a>(&'a Session);

impl<'a> Compacting<'a> {
    fn start(session: &'a Session) -> Self {
        session.lock().scratch.compactions_running += 1;
        session.meter.poke();
        Self(session)
    }
}

impl Drop for Compacting<'_> {
    fn drop(&mut self) {
        self.0.lock().scratch.compactions_running -= 1;
        self.0.meter.poke();
    }
}

impl Turn {
    pub(super) async fn compact_on_command(&self, focus: Option<String>) -> Result<()> {
        let _gate = unless_cancelled(&self.cancel, self.session.step_gate.lock()).await?;
        self.session.settle_unfinished_step(self.id)?;
        let step = self.session.step(self.id, true, &self.cancel).await?;
        let drafted = self.draft_on_command(&step, None, focus).await?;
        self.commit(&step.budget, &self.session.sync_files(self.id)?, Trigger::Manual, None, drafted).map(drop)
    }

    /// The user wants room now, so a short conversation keeps a shorter tail than usual.
    pub(super) async fn draft_on_command(
        &self,
        step: &Step,
        open_turn: Option<u64>,
        focus: Option<String>,
    ) -> Result<Drafted> {
        let files = self.session.current_files();
        let choose_cut = |Conversation { view, .. }: &Conversation| {
            let past = view.size().saturating_sub(view.setup_size());
            let cuts = [step.budget.keep_recent.min(past / 2), 0].map(|keep| checkpoint::cut(view, keep, open_turn));
            let frees_enough = |&cut: &usize| {
                view.entries[..cut]
                    .iter()
                    .filter(|entry| entry.is_new_past())
                    .map(|entry| view.size_of(entry))
                    .sum::<u64>()
                    * 4
                    > past
            };
            cuts[0]
                .filter(frees_enough)
                .or(cuts[1])
                .filter(|&cut| view.entries[..cut].iter().any(|entry| entry.is_new_past()))
        };
        self.draft(step, &files, focus.filter(|focus| !focus.trim().is_empty()), choose_cut).await
    }

    pub(super) async fn compact_automatically(&self, step: &Step, files: &Files, trigger: Trigger) -> Result<()> {
        let (budget, open_turn) = (&step.budget, Some(self.id));
        let cut = {
            let conversation = &self.session.lock().conversation;
            let cut = checkpoint::fitting_cut(conversation, files, budget, open_turn, budget.summary())
                .context(NOTHING_TO_COMPACT)?;
            // No summary is paid for that could not pass.
            gate(&Checkpoint { conversation, files, budget, trigger, cut, open_turn }.records(None), budget, trigger)?;
            cut
        };
        let drafted = self.draft(step, files, None, |_| Some(cut)).await?;
        // The user may have typed while the summary was being written.
        self.commit(budget, &self.session.sync_files(self.id)?, trigger, open_turn, drafted).map(drop)
    }

    /// Gives the sizes before and after.
    pub(super) fn commit(
        &self,
        budget: &Budget,
        files: &Files,
        trigger: Trigger,
        open_turn: Option<u64>,
        drafted: Drafted,
    ) -> Result<(u64, u64)> {
        let mut state = self.session.lock();
        let (_, rewrite) = checkpoint_for(&state.conversation, budget, files, trigger, open_turn, &drafted);
        gate(&rewrite, budget, trigger).context("The summary was discarded")?;
        self.session.append(&mut state, self.id, rewrite.bodies)?;
        state.scratch.backoff = None;
        Ok((rewrite.before, rewrite.after))
    }

    async fn draft(
        &self,
        step: &Step,
        files: &Files,
        focus: Option<String>,
        choose_cut: impl FnOnce(&Conversation) -> Option<usize>,
    ) -> Result<Drafted> {
        let _compacting = Compacting::start(&self.session);
        let (view, cut) = {
            let conversation = &self.session.lock().conversation;
            (conversation.view.clone(), choose_cut(conversation).context(NOTHING_TO_COMPACT)?)
        };
        let (model, window) = self.summarizer(step).await?;
        let max_output = model.info.max_output_tokens.min(window / 4).min(LARGEST_SUMMARY_OUTPUT);
        let guidance = Guidance {
            standing: step.settings.compaction.instructions.clone(),
            focus: focus.clone(),
            max_tokens: view.unscaled(step.budget.summary().min(max_output)),
        };
        let mut transcript = tokio::task::block_in_place(|| Transcript::new(&view, cut, files));
        let (mut text, mut usage) = (view.summary.clone(), None::<TokenUsage>);
        let (mut room, mut halvings) = (view.unscaled((window - max_output) * 9 / 10), 0);
        loop {
            let mut rest = transcript.clone();
            let request = rest.next_request(text.as_deref(), &guidance, room, max_output);
            match self.ask_for_summary(&model, &request).await? {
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
            model: model.info.name.clone(),
            prompts_hash: summary::prompts_hash(),
            usage,
            focus,
        };
        Ok(Drafted { through: checkpoint::last_id(&view.entries[..cut]), summary })
    }

    async fn summarizer(&self, step: &Step) -> Result<(Arc<Model>, u64)> {
        let Some(profile) = &step.settings.compaction.profile else {
            return Ok((step.model.clone(), step.budget.window));
        };
        let model = unless_cancelled(&self.cancel, self.session.host.model(&step.settings, profile, true)).await??;
        Ok((model.clone(), model.info.window))
    }

    async fn ask_for_summary(&self, model: &Model, request: &Request) -> Result<Result<Reply, provider::Error>> {
        let session = &self.session;
        let mut on_progress = |progress: Progress| {
            if let Progress::Retry { attempt, delay, message } = progress {
                let message = session.host.config.secrets().masked(message);
                session.emit(
                    &mut session.lock(),
                    self.id,
                    EventBody::Retry { reply_id: 0, attempt, delay_ms: delay.as_millis() as u64, message },
                );
            }
        };
        let outcome = unless_cancelled(&self.cancel, model.complete(request, &mut on_progress)).await;
        let reply = outcome.as_ref().ok().and_then(|outcome| outcome.as_ref().ok());
        let usage = reply.and_then(|reply| reply.usage);
        let attempt = SummaryAttempt {
            model: model.info.name.clone(),
            system: request.system.clone(),
            request: request_text(request),
            reply: reply.map(|reply| text_of(&reply.parts)),
            error: outcome.as_ref().map_or_else(
                |error| Some(error.to_string()),
                |outcome| outcome.as_ref().err().map(ToString::to_string),
            ),
            usage,
            cost: step::cost(&model.info, usage),
        };
        session.log(self.id, attempt)?;
        outcome
    }
}

const NOTHING_TO_COMPACT: &str = "There is nothing to compact yet";

/// Also gives the cut, which is found again because entries may have come and gone since the draft.
pub(super) fn checkpoint_for(
    conversation: &Conversation,
    budget: &Budget,
    files: &Files,
    trigger: Trigger,
    open_turn: Option<u64>,
    drafted: &Drafted,
) -> (usize, Rewrite) {
    let cut = conversation.view.cut_after(drafted.through);
    (cut, Checkpoint { conversation, files, budget, trigger, cut, open_turn }.records(Some(drafted.summary.clone())))
}

pub(super) fn gate(rewrite: &Rewrite, budget: &Budget, trigger: Trigger) -> Result<()> {
    let Rewrite { before, after, .. } = rewrite;
    if after >= before {
        bail!("the context would be no smaller ({after} tokens, from {before}).");
    }
    if trigger != Trigger::Manual && *after > budget.near_threshold() {
        bail!("the context would still be {after} tokens, too near the threshold of {}.", budget.threshold);
    }
    Ok(())
}

fn request_text(request: &Request) -> Arc<str> {
    match request.messages.first() {
        Some(Message::User(text)) => text.clone(),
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
