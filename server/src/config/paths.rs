//! Where Thresh keeps its files.

use std::path::PathBuf;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

#[derive(Debug, Clone)]
pub struct Paths {
    pub config_folder: PathBuf,
    pub sessions: PathBuf,
}

impl Paths {
    pub fn from_environment() -> Result<Self> {
        if let Some(home) = std::env::var_os("THRESH_HOME").filter(|home| !home.is_empty()) {
            let home = std::path::absolute(home)?;
            return Ok(Self { sessions: home.join("sessions"), config_folder: home });
        }
        let base = etcetera::choose_base_strategy().context("Cannot find the home folder. Set THRESH_HOME")?;
        Ok(Self { config_folder: base.config_dir().join("thresh"), sessions: base.data_dir().join("thresh/sessions") })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config_folder.join("config.toml")
    }

    pub fn diagnostic_log(&self) -> PathBuf {
        self.sessions.with_file_name("thresh.log")
    }

    pub fn instructions_file(&self) -> PathBuf {
        self.config_folder.join("AGENTS.md")
    }
}
