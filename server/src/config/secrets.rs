//! Keeps API keys out of logs, requests' text and commands.

use super::Settings;

/// The key for whichever server is configured. The editors set it from their secret stores.
pub const OWN_KEY_VARIABLE: &str = "THRESH_API_KEY";

pub const KEY_VARIABLES: &[&str] = &[
    OWN_KEY_VARIABLE,
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
];

/// How a masked key starts. The mask is as long as the key, so that offsets into the text stay right.
pub const MASK_START: &str = "[secret*";

#[derive(Default)]
pub struct Secrets {
    pub variables: Vec<String>,
    values: Vec<String>,
}

impl Secrets {
    pub fn of(settings: &Settings) -> Self {
        let named = settings.profiles.values().chain([&settings.model]).filter_map(|model| model.api_key_env.clone());
        let variables: Vec<String> = KEY_VARIABLES.iter().map(|&name| name.to_owned()).chain(named).collect();
        let values = variables.iter().filter_map(|name| Some(std::env::var(name).ok()?.trim().to_owned()));
        // A short value is a placeholder such as `none`, which would match ordinary words.
        let is_key = |value: &String| {
            value.len() > MASK_START.len() + 1
                && value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
        };
        Self { values: values.filter(is_key).collect(), variables }
    }

    /// `None` when the text holds no key.
    pub fn mask(&self, text: &str) -> Option<String> {
        let mut masked: Option<String> = None;
        for value in self.values.iter().filter(|value| text.contains(*value)) {
            let mask = format!("{MASK_START}{}]", "*".repeat(value.len() - MASK_START.len() - 1));
            masked = Some(masked.as_deref().unwrap_or(text).replace(value, &mask));
        }
        masked
    }

    pub fn masked(&self, text: &str) -> String {
        self.mask(text).unwrap_or_else(|| text.to_owned())
    }
}
