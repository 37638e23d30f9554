//! The loop of one turn: tell the model the news, make room, ask it, run its calls.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;

use super::{
    Session, events,
    message::UserMessage,
    step::{self, Step},
    unless_cancelled,
};
use crate::{
    chat::{self, Part, Stop, ToolCall, text_of},
    context::Files,
    log::record::Reply,
    protocol::EventBody,
    provider::{self, ErrorKind, Progress},
    text::{plural, tokens},
};

/// How often the same call may fail, with no success of any call in between, before the turn is stopped.
const REPEATED_FAILURES: u32 = 5;

/// How often in a row a provider may ask for the conversation again.
const MOST_PAUSES: u32 = 5;

pub(super) struct Turn {
    pub session: Arc<Session>,
    /// 0 for work outside any turn.
    pub id: u64,
    pub cancel: CancellationToken,
}

#[derive(Default)]
struct Tally {
    steps: u64,
    pauses: u32,
    cost_at_start: f64,
    failures: HashMap<(Arc<str>, Arc<str>), u32>,
}

impl Turn {
    pub async fn converse(&self, first: UserMessage) -> Result<()> {
        let session = &self.session;
        session.settle_unfinished_step(self.id)?;
        let mut tally = Tally { cost_at_start: session.lock().conversation.cost.unwrap_or(0.0), ..Tally::default() };
        let mut messages = vec![first];
        loop {
            let _gate = unless_cancelled(&self.cancel, session.step_gate.lock()).await?;
            let step = session.step(self.id, tally.steps == 0, &self.cancel).await?;
            self.check_limits(&step, &tally)?;
            self.tell_instructions(&step)?;
            let mut files = session.sync_files(self.id)?;
            messages.extend(session.lock().queue.take_steering());
            for message in messages.drain(..) {
                self.deliver(&step, message).await?;
                files = session.sync_files(self.id)?;
            }

            let reply = self.ask_with_room(&step, &files, tally.steps == 0).await?;
            let (stop, said_nothing) = (reply.stop, text_of(&reply.parts).trim().is_empty());
            let calls = self.log_reply(&step, reply)?;
            tally.steps += 1;
            tally.pauses = if stop == Stop::Paused { tally.pauses + 1 } else { 0 };
            if stop == Stop::Filtered {
                bail!("The model, or the provider's filter, refused to answer.");
            }
            if !calls.is_empty() {
                let failed = self.run_calls(&step, &calls).await?;
                tally.count_failures(&calls, &failed)?;
                continue;
            }
            match stop {
                Stop::Paused if tally.pauses <= MOST_PAUSES => continue,
                Stop::Length => session.warn(
                    self.id,
                    "The reply was cut off at the output limit. Say \"go on\", or raise `model.max_output_tokens`.",
                )?,
                _ if said_nothing && tally.steps == 1 => session.warn(self.id, "The model's reply was empty.")?,
                _ => {}
            }
            if session.lock().queue.stop_taking_steering() {
                return Ok(());
            }
        }
    }

    fn check_limits(&self, step: &Step, tally: &Tally) -> Result<()> {
        let limits = &step.settings.limits;
        if limits.max_steps.is_some_and(|most| tally.steps >= most) {
            bail!(
                "The turn was stopped after {} (`limits.max_steps`). Send a message to go on.",
                plural(tally.steps, "step")
            );
        }
        let Some(most) = limits.max_cost else { return Ok(()) };
        let spent = self.session.lock().conversation.cost.unwrap_or(0.0) - tally.cost_at_start;
        if spent >= most {
            bail!("The turn was stopped after it had cost ${spent:.2} (`limits.max_cost`). Send a message to go on.");
        }
        if step.model.info.input_price.and(step.model.info.output_price).is_none() {
            self.session.warn_once(
                self.id,
                "`limits.max_cost` has no effect until `model.input_price` and `model.output_price` are set.",
            )?;
        }
        Ok(())
    }

    /// If the provider finds the request too long all the same, makes more room and asks once more.
    async fn ask_with_room(&self, step: &Step, files: &Files, is_first: bool) -> Result<chat::Reply> {
        let stable = self.make_room(step, files, is_first).await?;
        let refusal = match self.ask(step, stable).await? {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        let ErrorKind::Overflow { limit } = refusal.kind else { return Err(refusal.into()) };
        let smaller = self.make_room_after_overflow(step, limit).await.with_context(|| refusal.to_string())?;
        Ok(self.ask(&smaller, 0).await??)
    }

    async fn ask(&self, step: &Step, stable_messages: usize) -> Result<Result<chat::Reply, provider::Error>> {
        let session = &self.session;
        let (request, after) = {
            let conversation = &session.lock().conversation;
            let max_output = step.budget.output(&conversation.view, step.model.info.max_output_tokens);
            (conversation.view.request(max_output, &session.id, stable_messages), conversation.next_id() - 1)
        };
        let (reply_id, secrets) = (events::streaming_reply_id(after), session.host.config.secrets());
        let mut on_progress = |progress: Progress| {
            let mut state = session.lock();
            let event = match progress {
                Progress::Text(text) | Progress::Reasoning(text) => {
                    let (is_reasoning, text) = (matches!(progress, Progress::Reasoning(_)), secrets.masked(text));
                    state.journal.push(after, is_reasoning, &text);
                    if is_reasoning {
                        EventBody::Reasoning { reply_id, text }
                    } else {
                        EventBody::Text { reply_id, text }
                    }
                }
                Progress::Retry { attempt, delay, message } => {
                    state.journal.clear();
                    EventBody::Retry {
                        reply_id,
                        attempt,
                        delay_ms: delay.as_millis() as u64,
                        message: secrets.masked(message),
                    }
                }
            };
            session.emit(&mut state, self.id, event);
        };
        unless_cancelled(&self.cancel, step.model.complete(&request, &mut on_progress)).await
    }

    fn log_reply(&self, step: &Step, chat::Reply { mut parts, stop, usage }: chat::Reply) -> Result<Vec<ToolCall>> {
        let session = &self.session;
        let text_tokens = tokens::count(&text_of(&parts)) + tokens::PER_MESSAGE;
        let reasoning_tokens = reasoning_tokens(&parts, usage.map(|usage| usage.output));
        let mut state = session.lock();
        let mut calls: Vec<ToolCall> = Vec::new();
        for part in &mut parts {
            if let Part::ToolCall(call) = part {
                if state.conversation.call_ids.contains(&call.id) || calls.iter().any(|earlier| earlier.id == call.id) {
                    call.id = format!("call_{}_{}", state.conversation.next_id(), calls.len()).into();
                }
                calls.push(call.clone());
            }
        }
        let view = &state.conversation.view;
        let (expected, reported) = (view.size(), usage.map_or(0, |usage| usage.input));
        let truncated = reported > 0 && view.looks_truncated(reported);
        let cost = step::cost(&step.model.info, usage);
        let reply = Reply {
            parts,
            origin: step.model.origin(),
            stop,
            usage,
            truncated,
            cost,
            tokens: text_tokens,
            reasoning_tokens,
        };
        session.append(&mut state, self.id, vec![reply.into()])?;
        state.journal.clear();
        if truncated && state.scratch.warned.insert(format!("truncated in turn {}", self.id)) {
            drop(state);
            let message = format!(
                "The server read only {reported} of about {expected} tokens: it seems to have truncated the prompt. \
                 Give it a larger window, or set `model.context_window` to the one that it has."
            );
            session.warn(self.id, &message)?;
        }
        Ok(calls)
    }
}

/// Sealed reasoning goes back whole, though we see a summary of it at most. Then the reported output tells its size.
fn reasoning_tokens(parts: &[Part], reported_output: Option<u64>) -> u64 {
    let count = |wanted: fn(&Part) -> Option<&str>| parts.iter().filter_map(wanted).map(tokens::count).sum::<u64>();
    let visible = count(|part| if let Part::Reasoning { text, .. } = part { Some(text) } else { None });
    if !parts.iter().any(|part| matches!(part, Part::Reasoning { sealed: Some(_), .. })) {
        return visible;
    }
    let rest = count(|part| match part {
        Part::Text { text, .. } => Some(text),
        Part::ToolCall(call) => Some(&call.arguments),
        Part::Reasoning { .. } => None,
    });
    visible.max(reported_output.filter(|&output| output < 1 << 24).unwrap_or(0).saturating_sub(rest))
}

impl Tally {
    fn count_failures(&mut self, calls: &[ToolCall], failed: &[bool]) -> Result<()> {
        if failed.contains(&false) {
            self.failures.clear();
            return Ok(());
        }
        for (index, call) in calls.iter().enumerate() {
            let is_repeat_within_reply = calls[..index]
                .iter()
                .any(|earlier| (&earlier.name, &earlier.arguments) == (&call.name, &call.arguments));
            let count = self.failures.entry((call.name.clone(), call.arguments.clone())).or_default();
            *count += u32::from(!is_repeat_within_reply);
            if *count >= REPEATED_FAILURES {
                bail!("The turn was stopped: the model made the same failing `{}` call {count} times.", call.name);
            }
        }
        Ok(())
    }
}
