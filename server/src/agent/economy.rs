//! Prunes that the window does not demand, made only to save money.

use anyhow::Result;
use jiff::Timestamp;

use super::{step::Step, turn::Turn};
use crate::{
    chat::Part,
    context::{CachePrices, Conversation, Entry, Files, Policy, View, prune::Plan},
    log::record::Trigger,
    provider::ModelInfo,
};

/// Below this, a prune is not worth a mark in the user's chat.
const LEAST_GAIN: u64 = 4_000;

/// A local server charges nothing for cached text, but takes seconds to process a rewritten prompt.
const LOCAL_PRICES: CachePrices = CachePrices { read: 0.01, write: 1.0 };

impl Turn {
    /// Gives the number of leading messages that the next prune is expected to leave alone.
    pub(super) fn prune_for_economy(&self, step: &Step, files: &Files, turn_is_new: bool) -> Result<usize> {
        let (info, state) = (&step.model.info, &mut *self.session.lock());
        let view = &state.conversation.view;
        let plan = Plan::new(view, files, Policy::economy(&step.budget));
        let least_gain = LEAST_GAIN.min(step.budget.threshold / 8);
        let pays_from = state.scratch.rent.charge(view, &plan, prices(info), least_gain);
        let is_free = is_cold(&state.conversation, info) && plan.gain() >= least_gain;
        let due =
            if is_free { Some((0, Trigger::CacheExpired)) } else { pays_from.map(|start| (start, Trigger::Cost)) };

        // A rewrite would take the model's signed reasoning from it in the middle of its work.
        let must_wait =
            std::mem::take(&mut state.scratch.just_undone) || (!turn_is_new && has_signed_reasoning(view, self.id));
        let Some((start, trigger)) = due.filter(|_| !must_wait) else { return Ok(plan.stable_entries()) };
        let rewrite = plan.starting_at(start).records(view, files, trigger, state.conversation.next_id());
        if let Some(rewrite) = rewrite.filter(|rewrite| rewrite.after < rewrite.before) {
            self.session.append(state, self.id, rewrite.bodies)?;
        }
        Ok(start)
    }
}

fn prices(info: &ModelInfo) -> CachePrices {
    if info.local { LOCAL_PRICES } else { CachePrices { read: info.cache_read_price, write: info.cache_write_price } }
}

fn is_cold(conversation: &Conversation, info: &ModelInfo) -> bool {
    let idle = conversation.last_reply.map(|(_, time)| Timestamp::now().duration_since(time).unsigned_abs());
    conversation.view.cold || idle.zip(info.cache_ttl).is_some_and(|(idle, lifetime)| idle > lifetime)
}

fn has_signed_reasoning(view: &View, turn: u64) -> bool {
    let is_signed = |part: &Part| match part {
        Part::Reasoning { sealed, .. } => sealed.is_some(),
        Part::ToolCall(call) => call.sealed.is_some(),
        Part::Text { .. } => false,
    };
    view.entries.iter().filter(|entry| entry.turn == turn).flat_map(Entry::parts).any(is_signed)
}
