//! Before each request: prune if that pays, and if the window is full, do what it takes, mildest first.

use anyhow::{Result, bail};

use super::{Cancelled, step::Step, turn::Turn};
use crate::{
    config::{CompactionSettings, PruneMode},
    context::{
        Budget, Conversation, Files, Policy,
        checkpoint::{self, Checkpoint},
        prune::{self, Plan, Rewrite},
    },
    log::record::Trigger,
    text::short_count,
};

/// Why the context stays over its threshold for now.
pub(super) struct Backoff {
    /// The size at which an automatic compaction is tried again.
    pub retry_at: u64,
    pub reason: String,
}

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
        let (size, has_reports) = (self.size(), self.session.lock().conversation.view.meter.has_reports());
        // Without usage reports, a refusal is all that there is to learn from.
        let limit = limit.filter(|limit| (1024..step.budget.window).contains(limit));
        let learned = limit.or((!has_reports && size > step.budget.window / 3).then_some(size.min(step.budget.window)));
        if let Some(window) = learned {
            self.session.lock().scratch.learned_window = Some((step.model.info.clone(), window));
            self.session.show_model(&step.model.info);
        }
        let window = learned.unwrap_or(step.budget.window);
        let told = Step { budget: Budget::new(window, &step.settings.compaction), ..step.clone() };
        let only_output_was_too_much = limit.is_some()
            && size <= told.budget.threshold * 3 / 4
            && size + step.model.info.max_output_tokens > window;
        if only_output_was_too_much {
            return Ok(told);
        }
        let settings = CompactionSettings { trigger: None, ..step.settings.compaction.clone() };
        let tighter = Step { budget: Budget::new(window.min(size), &settings), ..step.clone() };
        self.session.lock().scratch.backoff = None;
        match self.shrink(&tighter, &self.session.sync_files(self.id)?, Trigger::Overflow).await {
            Err(error) if error.is::<Cancelled>() || !settings.auto => Err(error),
            // Whatever room there now is, only the provider can say whether it is enough.
            _ => Ok(told),
        }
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
            self.back_off(0, message)?;
        } else if self.may_try_compacting() {
            match self.compact_automatically(step, files, trigger).await {
                Ok(()) => return self.after_compaction(step),
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => {
                    self.back_off(self.size() + budget.backoff(), format!("Automatic compaction failed. {error:#}"))?
                }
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
            self.clip_results_down_to(budget.threshold, trigger)?;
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

    fn may_try_compacting(&self) -> bool {
        let state = self.session.lock();
        state.scratch.backoff.as_ref().is_none_or(|backoff| state.conversation.view.size() >= backoff.retry_at)
    }

    fn back_off(&self, retry_at: u64, reason: String) -> Result<()> {
        let earlier = self.session.lock().scratch.backoff.replace(Backoff { retry_at, reason: reason.clone() });
        if earlier.is_some_and(|earlier| earlier.reason == reason) {
            Ok(())
        } else {
            self.session.warn(self.id, &reason)
        }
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

    fn clip_results_down_to(&self, target: u64, trigger: Trigger) -> Result<()> {
        let clipped = self.rewrite(|conversation| {
            let view = &conversation.view;
            let excess = view.size().checked_sub(target)?;
            let results: u64 =
                view.entries.iter().filter(|entry| entry.is_result()).map(|entry| view.size_of(entry)).sum();
            prune::clip_largest(
                view,
                0..view.entries.len(),
                results.saturating_sub(excess),
                trigger,
                conversation.next_id(),
            )
        });
        clipped.map(drop)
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
