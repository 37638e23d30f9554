//! The prompt cache: every prefix on OpenAI's APIs, and only those near a breakpoint on Anthropic's, or for Claude.

use std::collections::HashSet;

use super::seen::{Prefix, items};
use super::{Api, Seen};

/// How many messages an Anthropic breakpoint looks back over.
const LOOKBACK: usize = 20;

#[derive(Default)]
pub(super) struct Cache(HashSet<u64>);

impl Cache {
    /// Returns the tokens read and the tokens written.
    pub fn serve(&mut self, seen: &Seen, prefixes: &[Prefix]) -> (u64, u64) {
        let needs_marks = seen.api == Api::Messages || seen.model().contains("claude");
        let points = if needs_marks { breakpoints(seen) } else { (0..prefixes.len()).collect() };
        let reachable = points.iter().flat_map(|point| &prefixes[point.saturating_sub(LOOKBACK)..=*point]);
        let read = reachable.filter(|prefix| self.0.contains(&prefix.digest)).map(|prefix| prefix.tokens).max();
        let read = read.unwrap_or(0);
        self.0.extend(points.iter().map(|point| prefixes[*point].digest));
        let stored = points.last().map_or(0, |point| prefixes[*point].tokens);
        (read, if seen.api == Api::Chat && !needs_marks { 0 } else { stored - read })
    }
}

fn breakpoints(seen: &Seen) -> Vec<usize> {
    let system = if seen.api == Api::Chat { &seen.body["messages"][0]["content"] } else { &seen.body["system"] };
    let on_system = items(system).iter().any(|block| block.get("cache_control").is_some());
    let marks = std::iter::once(on_system).chain(seen.messages.iter().map(|message| message.breakpoint));
    marks.enumerate().filter_map(|(index, marked)| marked.then_some(index)).collect()
}
