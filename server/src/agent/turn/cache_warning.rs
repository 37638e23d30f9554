//! Tells the user when a model that costs money gets no help from its prompt cache.

use anyhow::Result;

use super::Turn;
use crate::{
    context::cache_misses,
    log::record::{Body, Notice},
    provider::ModelInfo,
};

/// Warns once for each model in a session, also across restarts.
pub fn warn_if_uncached(turn: &Turn, model: &ModelInfo) -> Result<()> {
    let cache_would_save = model.input_price.is_some_and(|price| price > 0.0) && model.cache_read_price < 1.0;
    let conversation = turn.session.log.conversation();
    if !cache_would_save || !cache_misses::keeps_missing(&conversation.branch) {
        return Ok(());
    }
    let warning = format!(
        "Several large requests in a row to {} report no cache reads, so each may be billed in full. Check that its \
         server or gateway supports prompt caching. Claude is cached only if `model.name` shows that it is Claude.",
        model.name
    );
    let has_warned = conversation
        .records
        .iter()
        .any(|record| matches!(&record.body, Body::Notice(Notice { message, .. }) if *message == warning));
    drop(conversation);
    if has_warned { Ok(()) } else { turn.warn(&warning) }
}
