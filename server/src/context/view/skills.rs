//! A skill that has been used stays pinned, until newer ones crowd it out or the user unpins it.

use super::View;

const MOST_TOKENS: u64 = 25_000;

#[derive(Debug, Clone)]
pub struct SkillInUse {
    pub name: String,
    pub entry: u64,
    tokens: u64,
}

impl View {
    /// Pins a skill's text. With `goes_on`, it continues an earlier read of the skill; otherwise it replaces those.
    pub(super) fn use_skill(&mut self, name: &str, entry: u64, tokens: u64, goes_on: bool) {
        let space = self.window.map_or(MOST_TOKENS, |window| MOST_TOKENS.min(window / 4));
        let mut earlier = std::mem::take(&mut self.skills);
        earlier.retain(|skill| self.pinned_entries.remove(&skill.entry) && (goes_on || skill.name != name));
        earlier.push(SkillInUse { name: name.to_owned(), entry, tokens });
        let mut left = space;
        for skill in earlier.into_iter().rev() {
            if let Some(rest) = left.checked_sub(skill.tokens) {
                left = rest;
                self.pinned_entries.insert(skill.entry);
                self.skills.insert(0, skill);
            }
        }
    }

    pub fn is_skill(&self, entry: u64) -> bool {
        self.skills.iter().any(|skill| skill.entry == entry)
    }
}
