//! `thresh doctor`: the settings in force, and whether the model works.

use std::process::ExitCode;

use anyhow::Result;

use super::say;
use crate::{config::Config, provider};

pub async fn run(config: Config) -> Result<ExitCode> {
    let settings = config.settings()?;
    let model = provider::resolve(settings.model_for(settings.starting_profile())?, &settings.discovery).await?;
    say(&format!("{} at {}, window {}\n", model.info.name, model.info.base_url, model.info.window));
    Ok(ExitCode::SUCCESS)
}
