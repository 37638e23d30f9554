//! What holds for one step of a turn: the settings, the model and the budget as they are now.

use std::sync::Arc;

use anyhow::Result;

use super::{Session, unless_cancelled};
use crate::{
    chat::TokenUsage,
    config::Settings,
    context::Budget,
    log::record::ModelChosen,
    provider::{Model, ModelInfo},
    tools::Limits,
};

#[derive(Clone)]
pub(super) struct Step {
    pub settings: Arc<Settings>,
    pub model: Arc<Model>,
    pub budget: Budget,
}

impl Session {
    pub(super) async fn step(
        &self,
        turn: u64,
        is_first: bool,
        cancel: &tokio_util::sync::CancellationToken,
    ) -> Result<Step> {
        let settings = self.host.config.settings()?;
        let profile = self.profile(&settings);
        let model = unless_cancelled(cancel, self.host.model(&settings, &profile, is_first)).await??;
        let window = self.choose_model(turn, &profile, &model.info)?;
        for warning in self.host.config.warnings().iter().chain(&model.warnings) {
            self.warn_once(turn, warning)?;
        }
        Ok(Step { budget: Budget::new(window, &settings.compaction), settings, model })
    }

    /// Logs the model if it is another than before, and gives its window.
    pub(super) fn choose_model(&self, turn: u64, profile: &str, info: &ModelInfo) -> Result<u64> {
        let window = self.show_model(info);
        let chosen = ModelChosen {
            profile: profile.to_owned(),
            provider: info.provider.as_str().to_owned(),
            name: info.name.clone(),
            window,
        };
        let mut state = self.lock();
        if state.conversation.model.as_ref() != Some(&chosen) {
            state.scratch.backoff = None;
            self.append(&mut state, turn, vec![chosen.into()])?;
        }
        Ok(window)
    }

    pub(super) fn show_model(&self, info: &ModelInfo) -> u64 {
        let scratch = &mut self.lock().scratch;
        let learned = scratch.learned_window.as_ref().filter(|(of, _)| of == info);
        let window = learned.map_or(info.window, |(_, window)| info.window.min(*window));
        scratch.model = Some((info.name.clone(), window));
        self.meter.poke();
        window
    }

    /// For the meter, ahead of any turn. What goes wrong here is reported by the turn that needs the model.
    pub(super) async fn look_up_model(&self) {
        if let Ok(settings) = self.host.config.settings()
            && let Ok(model) = self.host.model(&settings, &self.profile(&settings), false).await
        {
            self.show_model(&model.info);
        }
    }

    pub(super) fn limits(&self, budget: &Budget) -> Limits {
        Limits { tokens: self.lock().conversation.view.unscaled(budget.tool_output()).max(100) }
    }
}

/// In US dollars, if the model's prices are known.
pub(super) fn cost(info: &ModelInfo, usage: Option<TokenUsage>) -> Option<f64> {
    let usage = usage?;
    let plain = usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write);
    let input = plain as f64
        + usage.cache_read as f64 * info.cache_read_price
        + usage.cache_write as f64 * info.cache_write_price;
    Some((input * info.input_price? + usage.output as f64 * info.output_price?) / 1e6)
}
