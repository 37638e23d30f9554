//! What a session is made from.

use std::sync::Arc;

use crate::{agent::Grants, text::endings, tools::Toolbox};

const SYSTEM_PROMPT: &str = include_str!("system_prompt.md");

pub struct SessionSpec {
    /// The id of the session that this one works for. Sessions with a parent are not listed.
    pub parent: Option<String>,
    pub tools: Arc<Toolbox>,
    /// The instruction files are added to it.
    pub system_prompt: Arc<str>,
    /// What it may do unasked from the start, beyond what the settings allow.
    pub grants: Grants,
}

impl SessionSpec {
    pub fn new(tools: Toolbox) -> Self {
        let system_prompt = endings::to_lf(SYSTEM_PROMPT).into();
        Self { parent: None, tools: Arc::new(tools), system_prompt, grants: Grants::default() }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_system_prompt_is_under_a_thousand_tokens() {
        assert!(crate::text::tokens::count(super::SYSTEM_PROMPT) < 1000);
    }
}
