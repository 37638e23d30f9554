//! Follows a changed file to where someone else has moved it.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::task::block_in_place;

use crate::{
    agent::{NO_TURN, Session},
    context::{Conversation, Timeline},
    fs::CLOCK_LAG,
    history::{Content, CurrentFile, moves},
    log::record::Moved,
    tools::walk::{Found, Scope},
};

pub async fn follow(session: &Session) -> Result<()> {
    follow_back(session).await?;
    follow_missing(session).await
}

/// After `mv a a.bak` and `cp a.bak a`, the file to review is `a` again.
async fn follow_back(session: &Session) -> Result<()> {
    if session.log.conversation().files.moved().next().is_none() {
        return Ok(());
    }
    let env = &session.env;
    let _between_edits = env.workspace.lock_for_edit(&[]).await;
    let conversation = session.log.conversation();
    let is_back = |(earlier, now): &(&String, &String)| {
        let (files, path) = (&conversation.files, env.workspace.root().join(earlier));
        let version = files.get(now).and_then(|timeline| timeline.last_version()?);
        let content = || Content::load(version?, &env.history.copies).ok();
        files.get(earlier).is_none()
            && path.exists()
            && content().is_some_and(|content| moves::is_like(&path, &content))
    };
    let back: BTreeMap<String, String> = block_in_place(|| {
        conversation.files.moved().filter(is_back).map(|(earlier, now)| (now.clone(), earlier.clone())).collect()
    });
    drop(conversation);
    // A command may bring the old name back only for a moment, as `git stash` does.
    if back.is_empty() || env.history.running.is_running(&session.id) {
        return Ok(());
    }
    let record = |(from, to)| Moved { from, to, by_likeness: false }.into();
    session.log.append_all(NO_TURN, |_| back.into_iter().map(record).collect())
}

async fn follow_missing(session: &Session) -> Result<()> {
    let (workspace, running) = (&session.env.workspace, &session.env.history.running);
    if block_in_place(|| missing_files(session, &session.log.conversation())).is_empty() {
        return Ok(());
    }
    let _between_edits = workspace.lock_for_edit(&[]).await;
    let moves = block_in_place(|| {
        let conversation = session.log.conversation();
        let (missing, others) = (missing_files(session, &conversation), Mutex::new(Vec::<PathBuf>::new()));
        Scope::new(workspace, None).visit(workspace, || {
            |Found { listed, linked }| {
                let is_other = linked.is_none() && conversation.files.get(&listed.name).is_none();
                others.lock().extend(listed.path.filter(|_| is_other));
                true
            }
        });
        let moves = moves::find(&missing, others.into_inner());
        // If this session ran a command meanwhile, the move may be the agent's, and is logged with that command.
        let last_command =
            |conversation: &Conversation| conversation.files.commands().next_back().map(|(record, _)| record.id);
        if running.is_running(&session.id) || last_command(&session.log.conversation()) != last_command(&conversation) {
            return Vec::new();
        }
        session.review.not_found.lock().extend(missing.into_iter().map(|missing| missing.name));
        moves
    });
    let record = |moves::Found { name, path, by_likeness }| {
        Moved { from: name, to: workspace.place_of_resolved(path).name, by_likeness }.into()
    };
    if moves.is_empty() { Ok(()) } else { session.log.append_all(NO_TURN, |_| moves.into_iter().map(record).collect()) }
}

/// The files with unreverted changes that someone else has moved or deleted, and that we have not searched for yet.
fn missing_files(session: &Session, conversation: &Conversation) -> Vec<moves::Missing> {
    let (workspace, history) = (&session.env.workspace, &session.env.history);
    if history.running.is_running(&session.id) {
        return Vec::new();
    }
    let (root, mut not_found) = (workspace.root(), session.review.not_found.lock());
    not_found.retain(|name| root.join(name).symlink_metadata().is_err());
    let missing = |(name, timeline): (&str, &Arc<Timeline>)| {
        let change = timeline.changes().rfind(|change| !change.is_reverted)?;
        let version = timeline.last_version()??;
        if not_found.contains(name) || root.join(name).symlink_metadata().is_ok() {
            return None;
        }
        CurrentFile::read(workspace, name).ok().filter(|file| file.shown().is_none())?;
        let time_of = |id| SystemTime::try_from(conversation.record(id)?.time).ok();
        // A command's changes are logged when it has ended, and an edit just before it is made.
        let since = time_of(change.id() - 1)? - CLOCK_LAG;
        let until = time_of(change.id() + 1).unwrap_or_else(SystemTime::now) + Duration::from_millis(1);
        Some(moves::Missing {
            name: name.to_owned(),
            content: Content::load(version, &history.copies).ok()?,
            since,
            until,
        })
    };
    conversation.files.iter().filter_map(missing).collect()
}
