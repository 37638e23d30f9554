//! A compaction that the user reads, and may edit, before it is applied.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

use super::{
    ahead, between_steps,
    compaction::{self, Compaction, NOTHING_TO_COMPACT},
    summarizer::{Draft, Summarizer},
};
use crate::{
    agent::{
        NO_TURN, Session,
        session::{files, model::Step},
        wire::report,
    },
    context::{Budget, Conversation, checkpoint},
    log::record::{Body, Trigger},
    protocol::{Preview, Resized},
    text::tokens,
};

#[derive(Default)]
pub(super) struct Previews {
    pending: HashMap<u64, Pending>,
    made: u64,
}

#[derive(Clone)]
struct Pending {
    draft: Draft,
    /// The id of the first record after the preview began.
    since: u64,
}

/// It holds no gate, so a running turn goes on meanwhile.
pub async fn make(session: &Session, focus: Option<String>) -> Result<Preview> {
    let step = Step::begin(session, NO_TURN, false, &session.closed).await?;
    let (budget, open_turn) = (&step.budget, session.queue.running_turn());
    let earlier = compaction::draft_to_build_on(session, &session.closed).await?;
    let (view, since) = {
        let (files, conversation) = (files::current(session), session.log.conversation());
        let view = files::as_of(&conversation.view, &files, &session.versions, &session.host.workspace);
        (view.into_owned(), conversation.next_id())
    };
    let cut = checkpoint::cut_on_command(&view, budget, open_turn).context(NOTHING_TO_COMPACT)?;
    let summarizer = Summarizer::new(session, NO_TURN, &step, &session.closed).await?;
    let draft = summarizer.draft(&view, earlier, cut, focus).await?;

    let (files, conversation) = (files::current(session), session.log.conversation());
    let rewrite =
        Compaction { budget, trigger: Trigger::Manual, open_turn, draft: draft.clone() }.plan(session, &files);
    let view = &conversation.view;
    let dropped = report::entries(view, &view.entries[..view.cut_after(draft.through)]);
    let summary = draft.summary.text.clone();

    let previews = &mut session.room.lock().previews;
    previews.made += 1;
    previews.pending.insert(previews.made, Pending { draft, since });
    Ok(Preview { preview_id: previews.made, summary, before: rewrite.before, after: rewrite.after, dropped })
}

/// A refused preview stays, so that its summary can be changed and tried again.
pub async fn apply(session: &Session, preview_id: u64, edited: Option<String>) -> Result<Resized> {
    let (_gate, Step { budget, .. }) = between_steps(session).await?;
    let pending = session.room.lock().previews.pending.get(&preview_id).cloned();
    let Pending { mut draft, since } = pending.context("That preview is gone. Make a new one.")?;
    draft.summary.text = edited.unwrap_or(draft.summary.text).trim().to_owned();
    check(&session.log.conversation(), &budget, since, &draft.summary.text)?;

    ahead::abandon(session).await;
    let open_turn = session.queue.running_turn();
    let resized =
        Compaction { budget: &budget, trigger: Trigger::Manual, open_turn, draft }.commit(session, NO_TURN)?;
    session.room.lock().previews.pending.clear();
    Ok(resized)
}

fn check(conversation: &Conversation, budget: &Budget, since: u64, summary: &str) -> Result<()> {
    let mut later = conversation.records.iter().rev().take_while(|record| record.id >= since);
    if later.any(|record| matches!(record.body, Body::Compaction(_) | Body::Undo(_) | Body::Rewind(_))) {
        bail!("The past has been compacted, undone or rewound since that preview. Make a new one.");
    }
    let (size, room) = (conversation.view.scaled(tokens::count(summary)), budget.threshold / 3);
    if summary.is_empty() {
        bail!("The summary is empty.");
    } else if size > room {
        bail!("The summary is too long: {size} tokens, where {room} fit.");
    }
    Ok(())
}

pub fn discard(session: &Session, preview_id: u64) {
    session.room.lock().previews.pending.remove(&preview_id);
}
