//! Logs what has happened to changed files without Thresh: an editor's Undo, a move, a kill, an earlier release.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::Result;
use tokio::task::block_in_place;

use super::{FileState, history_of, moved, timeline_of, write};
use crate::{
    agent::{NO_TURN, Session},
    context::{Reversal, Timeline, reversals},
    history::{Content, CurrentFile, Selection, migrate},
    log::record::{FileVersion, GoingBack, Noticed, TurnsAffected},
    workspace::same_lines,
};

/// On resuming a session, migrates an earlier release's changes and confirms reverts that a kill left unconfirmed.
pub fn recover(session: &Session) -> Result<()> {
    let (env, conversation) = (&session.env, session.log.conversation());
    let migrated = migrate::record(&conversation.files, &env.workspace, &env.history.copies);
    let unconfirmed: Vec<(u64, Arc<GoingBack>)> = conversation.files.unconfirmed.values().cloned().collect();
    drop(conversation);
    match migrated {
        Ok(Some(migrated)) => session.log.append(NO_TURN, migrated)?,
        Ok(None) => {}
        Err(error) => session.log.warn(NO_TURN, &format!("Earlier changes cannot be reviewed for now: {error:#}."))?,
    }
    for (id, going) in unconfirmed {
        let is_last = timeline_of(session, &going.path).steps.last().is_some_and(|last| last.id < id);
        if is_last && has_happened(session, &going) {
            write::confirm(session, id, &going)?;
        }
    }
    Ok(())
}

fn has_happened(session: &Session, going: &GoingBack) -> bool {
    let Ok(file) = CurrentFile::read(&session.env.workspace, &going.path) else { return false };
    file.place.path.as_deref().inspect(|path| crate::fs::sweep_drafts(path));
    let wanted = going.versions.new.and_then(|version| Content::load(version, &session.env.history.copies).ok());
    // An editor may have saved it with other line endings.
    let texts = file.disk.as_ref().and_then(|now| now.text.as_ref()).zip(wanted.and_then(|wanted| wanted.text));
    let now = Content::version_of(file.disk.as_ref());
    now != going.versions.old
        && (now == going.versions.new || texts.is_some_and(|((now, _), (wanted, _))| same_lines(now, &wanted)))
}

/// Before a request, tells the model which of its changes the user has reverted or restored.
pub async fn tell_model(session: &Session, turn: u64) -> Result<()> {
    notice_undos(session).await?;
    // Hold the lock until the note is logged, or a revert in between would count as already reported.
    let _between_edits = session.env.workspace.lock_for_edit(&[]).await;
    let news = reversals::news(&session.log.conversation());
    news.map_or(Ok(()), |note| session.log.append(turn, note))
}

/// Before the changes are listed or decided on.
pub(super) async fn catch_up(session: &Session) -> Result<()> {
    moved::follow(session).await?;
    notice_undos(session).await
}

async fn notice_undos(session: &Session) -> Result<()> {
    if session.log.conversation().files.reversals.is_empty() {
        return Ok(());
    }
    let _between_edits = session.env.workspace.lock_for_edit(&[]).await;
    let noticed = block_in_place(|| {
        let conversation = session.log.conversation();
        let mut all: Vec<(u64, &Reversal)> =
            conversation.files.reversals.iter().map(|(id, each)| (*id, each)).collect();
        all.retain(|(_, reversal)| !reversal.is_restored);
        all.sort_by_key(|(_, reversal)| &reversal.path);
        let of_file = |reversals: &[(u64, &Reversal)]| {
            let name = &reversals[0].1.path;
            let timeline = conversation.files.get(name)?;
            let look = FileState::now(&session.env.workspace, name, timeline);
            let mut checked = session.review.checked.lock();
            let is_unchanged = checked.get(name).is_some_and(|earlier| earlier.still_holds(&look));
            checked.insert(name.clone(), look);
            if is_unchanged { None } else { undos_in(session, name, timeline, reversals).ok()? }
        };
        Vec::from_iter(all.chunk_by(|(_, a), (_, b)| a.path == b.path).filter_map(of_file))
    });
    noticed.into_iter().try_for_each(|noticed| session.log.append(NO_TURN, noticed))
}

fn undos_in(
    session: &Session,
    name: &str,
    timeline: &Timeline,
    reversals: &[(u64, &Reversal)],
) -> Result<Option<Noticed>> {
    let file = CurrentFile::read(&session.env.workspace, name)?;
    let version = Content::version_of(file.shown());
    if timeline.last_version() == Some(version) {
        return Ok(None);
    }
    let in_force = history_of(session, &file, timeline).lines_in_force()?;
    let last_change = timeline.changes().next_back().map_or(0, |change| change.id());
    let (mut undone, mut redone, mut seen) = (Vec::new(), Vec::new(), Selection::default());
    let (mut back, mut gone) = (BTreeSet::new(), BTreeSet::new());
    for (id, reversal) in reversals.iter().rev() {
        let Some(going) = reversal.record.as_ref().filter(|going| !going.beneath) else { continue };
        let lines = Selection::from_log(&going.lines);
        let holds = match &going.versions {
            // Only the latest reversal of these lines counts.
            _ if lines.overlaps(&seen) => continue,
            _ if !lines.is_empty() => !lines.overlaps(&in_force),
            _ if *id < last_change || FileVersion::same_content(going.versions.old, going.versions.new) => continue,
            versions => !FileVersion::same_content(version, versions.old),
        };
        seen.extend(&lines);
        if holds && !reversal.holds() {
            redone.push(*id);
            gone.extend(&going.changes);
        } else if !holds && reversal.holds() {
            undone.push(*id);
            back.extend(going.involved());
        }
    }
    if undone.is_empty() && redone.is_empty() {
        return Ok(None);
    }
    file.shown().map(|content| session.env.history.copies.put(&content.bytes)).transpose()?;
    let (reverted, restored) = (timeline.turns_ended_by(&gone), timeline.turns_revived_by(&back));
    Ok(Some(Noticed { version, undone, redone, turns: TurnsAffected { path: name.to_owned(), reverted, restored } }))
}
