//! Before each request: prune if that pays, and if the window is full, do what it takes, mildest first.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{Cancelled, step::Step, turn::Turn};
use crate::{
    chat::Part,
    config::PruneMode,
    context::{
        Budget, CachePrices, Conversation, Entry, Files, Policy,
        checkpoint::{self, Checkpoint},
        prune::{self, Plan, Rewrite},
    },
    protocol::Trigger,
    text::short_count,
};

/// Below this, a prune is not worth a mark in the user's chat.
const LEAST_GAIN: u64 = 4_000;

/// A local server charges nothing for cached text, but takes seconds to process a rewritten prompt.
const LOCAL_PRICES: CachePrices = CachePrices { read: 0.01, write: 1.0 };

impl Turn {
    /// Gives the number of leading messages that the next prune is expected to leave alone.
    pub(super) async fn make_room(&self, step: &Step, files: &Files, turn_is_new: bool) -> Result<usize> {
        if self.size() > step.budget.threshold {
            self.shrink(step, files, Trigger::Window).await?;
            return Ok(0);
        }
        self.session.lock().scratch.backoff = None;
        if step.settings.compaction.prune != PruneMode::Auto {
            return Ok(0);
        }
        self.prune_for_economy(step, files, turn_is_new)
    }

    /// The provider knows better than our count. Gives the step with the window that the retry must fit.
    pub(super) async fn make_room_after_overflow(&self, step: &Step, limit: Option<u64>) -> Result<Step> {
        let limit = limit.filter(|limit| (1024..step.budget.window).contains(limit));
        if let Some(limit) = limit {
            self.session.lock().scratch.learned_window = Some((step.model.info.name.clone(), limit));
        }
        let (size, window) = (self.size(), limit.unwrap_or(step.budget.window));
        let told = Step { budget: Budget::new(window, &step.settings.compaction), ..step.clone() };
        if limit.is_some() && size <= told.budget.threshold * 3 / 4 && size + step.model.info.max_output_tokens > window
        {
            // Only the output that we asked for was too much.
            return Ok(told);
        }
        let settings = crate::config::CompactionSettings { trigger: None, ..step.settings.compaction.clone() };
        let tighter = Step { budget: Budget::new(window.min(size), &settings), ..step.clone() };
        self.session.lock().scratch.backoff = None;
        self.shrink(&tighter, &self.session.sync_files(self.id)?, Trigger::Overflow).await?;
        Ok(told)
    }

    fn size(&self) -> u64 {
        self.session.lock().conversation.view.size()
    }

    /// Commits the rewrite, if there is one.
    pub(super) fn rewrite(&self, plan: impl FnOnce(&Conversation) -> Option<Rewrite>) -> Result<Option<(u64, u64)>> {
        let mut state = self.session.lock();
        let Some(Rewrite { bodies, before, after }) = plan(&state.conversation) else { return Ok(None) };
        self.session.append(&mut state, self.id, bodies)?;
        Ok(Some((before, after)))
    }

    fn prune_for_economy(&self, step: &Step, files: &Files, turn_is_new: bool) -> Result<usize> {
        let (info, state) = (&step.model.info, &mut *self.session.lock());
        let (view, last_reply) = (&state.conversation.view, state.conversation.last_reply);
        let plan = Plan::new(view, files, Policy::economy(&step.budget));
        let prices = if info.local {
            LOCAL_PRICES
        } else {
            CachePrices { read: info.cache_read_price, write: info.cache_write_price }
        };
        let least_gain = LEAST_GAIN.min(step.budget.threshold / 8);
        let pays_from = state.scratch.rent.charge(view, &plan, prices, least_gain);

        let idle = last_reply.map(|(_, time)| Timestamp::now().duration_since(time).unsigned_abs());
        let expired = idle.zip(info.cache_ttl).is_some_and(|(idle, lifetime)| idle > lifetime);
        // A rewrite would take the model's signed reasoning from it in the middle of its work.
        let is_signed = |part: &Part| {
            matches!(part, Part::Reasoning { sealed: Some(_), .. })
                || part.as_call().is_some_and(|call| call.sealed.is_some())
        };
        let must_wait = !turn_is_new
            && view.entries.iter().filter(|entry| entry.turn == self.id).flat_map(Entry::parts).any(is_signed);
        let (start, trigger) = match pays_from {
            _ if (expired || view.cold)
                && plan.gain() >= least_gain
                && !must_wait
                && !state.scratch.keep_until_reply =>
            {
                (0, Trigger::CacheExpired)
            }
            Some(start) if !must_wait && !state.scratch.keep_until_reply => (start, Trigger::Cost),
            _ => {
                state.scratch.keep_until_reply = false;
                let stubs = plan.candidates.iter().filter(|candidate| !candidate.is_digest);
                return Ok(stubs.map(|stub| stub.rewrites_from).min().unwrap_or(plan.tail_start));
            }
        };
        let rewrite = plan.starting_at(start).records(view, files, trigger, state.conversation.next_id());
        let Some(rewrite) = rewrite.filter(|rewrite| rewrite.after < rewrite.before) else { return Ok(start) };
        self.session.append(state, self.id, rewrite.bodies)?;
        Ok(start)
    }

    async fn shrink(&self, step: &Step, files: &Files, trigger: Trigger) -> Result<()> {
        let (budget, settings) = (&step.budget, &step.settings.compaction);
        let may_prune = settings.prune != PruneMode::Off;
        if may_prune && self.prune_down_to(budget.near_threshold(), budget, files, trigger)? {
            return Ok(());
        }
        if self.clip_unanswered(budget.threshold * 2 / 5, trigger)? && self.size() <= budget.threshold {
            return Ok(());
        }
        if !settings.auto {
            let message = format!(
                "The context has passed its threshold of {} tokens, and automatic compaction is off.",
                short_count(budget.threshold)
            );
            self.back_off(budget, message, false)?;
        } else if self.session.lock().scratch.backoff.as_ref().is_none_or(|(retry_at, _)| *retry_at == 0)
            || self.backoff_has_passed()
        {
            match self.compact_automatically(step, files, trigger).await {
                Ok(()) => return self.after_compaction(step),
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => self.back_off(budget, format!("Automatic compaction failed. {error:#}"), true)?,
            }
        }
        if self.size() <= budget.ceiling
            || (may_prune && self.prune_down_to(budget.threshold, budget, files, trigger)?)
        {
            return Ok(());
        }
        if settings.auto {
            self.checkpoint_without_summary(budget, files, trigger)?;
            self.after_compaction(step)?;
        }
        let excess = self.size().saturating_sub(budget.threshold);
        if excess > 0 && settings.auto {
            let everything = |view: &crate::context::View| {
                view.entries.iter().filter(|entry| entry.is_result()).map(|entry| view.size_of(entry)).sum::<u64>()
            };
            self.rewrite(|Conversation { view, .. }| {
                prune::clip_largest(view, 0..view.entries.len(), everything(view).saturating_sub(excess), trigger, 0)
            })?;
        }
        match self.size() {
            size if size <= budget.ceiling => Ok(()),
            size if settings.auto => bail!(
                "The context is {size} tokens even without the past, and the window is {}. \
                 Unpin or drop something, or use a model with a larger window.",
                budget.window
            ),
            size => bail!(
                "The context is {size} tokens, too many for the window of {}, and `compaction.auto` is off. Compact, then go on.",
                budget.window
            ),
        }
    }

    /// The compaction may have taken notes on the mode and on instructions with it.
    fn after_compaction(&self, step: &Step) -> Result<()> {
        self.session.lock().scratch.backoff = None;
        self.tell_instructions(step)
    }

    fn backoff_has_passed(&self) -> bool {
        let state = self.session.lock();
        state.scratch.backoff.as_ref().is_some_and(|(retry_at, _)| state.conversation.view.size() >= *retry_at)
    }

    fn back_off(&self, budget: &Budget, message: String, will_retry: bool) -> Result<()> {
        let retry_at = if will_retry { self.size() + budget.backoff() } else { 0 };
        let earlier = self.session.lock().scratch.backoff.replace((retry_at, message.clone()));
        if will_retry || earlier.is_none() { self.session.warn(self.id, &message) } else { Ok(()) }
    }

    /// Prunes only if that reaches the target. Whatever comfortable room is left goes to copies of the working set.
    fn prune_down_to(&self, target: u64, budget: &Budget, files: &Files, trigger: Trigger) -> Result<bool> {
        let pruned = self.rewrite(|conversation| {
            let view = &conversation.view;
            let plan = |refresh_tokens| Plan::new(view, files, Policy::when_full(budget, refresh_tokens));
            let leanest = Some(view.size().saturating_sub(plan(0).gain())).filter(|&size| size <= target)?;
            let rooms = [budget.comfortable().saturating_sub(leanest), 0];
            let mut rewrites =
                rooms.into_iter().filter_map(|room| plan(room).records(view, files, trigger, conversation.next_id()));
            rewrites.find(|rewrite| rewrite.after <= target)
        })?;
        if pruned.is_some() {
            self.session.lock().scratch.backoff = None;
        }
        Ok(pruned.is_some())
    }

    /// No compaction helps where the newest results alone fill the window.
    fn clip_unanswered(&self, room: u64, trigger: Trigger) -> Result<bool> {
        let clipped = self.rewrite(|conversation| {
            let view = &conversation.view;
            prune::clip_largest(
                view,
                view.unanswered_start(self.id)..view.entries.len(),
                room,
                trigger,
                conversation.next_id(),
            )
        })?;
        Ok(clipped.is_some())
    }

    fn checkpoint_without_summary(&self, budget: &Budget, files: &Files, trigger: Trigger) -> Result<()> {
        let open_turn = Some(self.id);
        self.rewrite(|conversation| {
            let cut = checkpoint::fitting_cut(conversation, files, budget, open_turn, 0)?;
            let rewrite = Checkpoint { conversation, files, budget, trigger, cut, open_turn }.records(None);
            (rewrite.after < rewrite.before).then_some(rewrite)
        })?;
        Ok(())
    }
}
