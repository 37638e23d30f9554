//! Refuses to go back on a file if that could delete the only copy of something, or undo another session's work.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Result, bail};

use super::timeline_of;
use crate::{
    agent::Session,
    context::FileChange,
    fs::{CLOCK_LAG, is_surely_before},
    history::Wish,
    log::record::{Body, CommandChanges, FileVersion, Touched},
};

pub struct Guard<'a> {
    session: &'a Session,
    /// The changes to undo, by file name.
    pub changes: BTreeMap<String, Vec<FileChange>>,
    losses: Vec<Loss>,
    /// The files that could not be reverted.
    failed: BTreeSet<String>,
    /// The user has named the file, which overrules a mere suspicion.
    is_named: bool,
}

/// Something that a command has destroyed, and that is not back.
struct Loss {
    /// The id of the command's record.
    command: u64,
    turn: u64,
    name: String,
    is_overwritten: bool,
}

impl<'a> Guard<'a> {
    pub fn new(session: &'a Session, wishes: &BTreeMap<String, Wish>, is_named: bool) -> Self {
        let (conversation, root) = (session.log.conversation(), session.env.workspace.root());
        let covered = |(name, wish): (&String, &Wish)| {
            let changes = conversation.files.get(name).into_iter().flat_map(|timeline| timeline.changes());
            (name.clone(), changes.filter(|change| wish.covers(change)).cloned().collect())
        };
        let mut losses = Vec::new();
        for (record, changes) in conversation.files.commands() {
            let loss = |name: &String, is_overwritten| Loss {
                command: record.id,
                turn: record.turn,
                name: name.clone(),
                is_overwritten,
            };
            losses.extend(changes.lost.iter().filter(|name| !is_back(&root.join(name))).map(|name| loss(name, false)));
            losses.extend(changes.overwritten.iter().map(|name| loss(name, true)));
        }
        Self { session, changes: wishes.iter().map(covered).collect(), losses, failed: BTreeSet::new(), is_named }
    }

    /// What the commands of these turns have deleted for good.
    pub fn deleted_in(&self, turns: &BTreeSet<u64>) -> BTreeSet<String> {
        let deleted = self.losses.iter().filter(|loss| turns.contains(&loss.turn) && !loss.is_overwritten);
        deleted.map(|loss| loss.name.clone()).collect()
    }

    pub fn note_failure(&mut self, name: &str) {
        self.failed.insert(name.to_owned());
        for deletion in self.changes[name].iter().filter(|change| change.deleted()) {
            let (command, turn) = (deletion.id(), deletion.turn());
            self.losses.push(Loss { command, turn, name: name.to_owned(), is_overwritten: false });
        }
    }

    /// `deletes` says that going back would delete the file.
    pub fn check(&self, name: &str, change: &FileChange, deletes: bool) -> Result<()> {
        if deletes && !self.is_named && timeline_of(self.session, name).is_followed_by_likeness {
            bail!("it only looks like the agent's new file, which has been moved or deleted; name it to delete it");
        }
        if deletes && change.created() {
            self.check_losses(name, change)?;
        }
        let Some(touched) = change.by_command() else { return Ok(()) };
        if touched.shared && !self.is_named {
            bail!(
                "it changed while another session's command ran too, so that may have done it; name the file to go back anyway"
            );
        } else if touched.moved_in || (deletes && self.predates_its_command(change, touched)) {
            bail!("it was moved here from a place of which no copy is kept, so it may be the only one");
        }
        let Some(source) = &touched.from else { return Ok(()) };
        if self.failed.contains(source) {
            bail!("it may have been made from {source}, which cannot be brought back");
        } else if deletes && self.is_kept_overwritten(source, change) {
            bail!("it holds what {source} held before the same command changed that; revert {source} first");
        }
        if self.path_of(source).symlink_metadata().is_ok() {
            return Ok(());
        }
        // The source is still missing, so check its earlier changes too: it may itself have been an only copy.
        let of_source = timeline_of(self.session, source);
        let mut earlier = of_source.changes().filter(|earlier| earlier.id() < change.id());
        earlier.try_for_each(|earlier| self.check(source, earlier, deletes))
    }

    /// Refuses to delete a new file if something that it may have been made from cannot be restored.
    fn check_losses(&self, name: &str, change: &FileChange) -> Result<()> {
        let named = change.command().map_or(&[][..], |command| &command.named);
        for loss in self.losses.iter().filter(|loss| loss.command >= change.id()) {
            let (lost, is_by_command) = (Path::new(&loss.name), change.command().is_some());
            let was_named = named.iter().any(|named| overlaps(Path::new(named), lost));
            let is_likely = was_named || loss.command == change.id();
            let is_possible =
                (is_by_command && loss.turn == change.turn()) || lost.file_name() == Path::new(name).file_name();
            if is_likely && !loss.is_overwritten {
                bail!("it may have been made from {}, which cannot be brought back", loss.name);
            } else if (is_likely || (is_possible && !loss.is_overwritten)) && !self.is_named {
                bail!(
                    "it may have been made from {}, which cannot be brought back; name the file to go back anyway",
                    loss.name
                );
            }
        }
        Ok(())
    }

    fn is_kept_overwritten(&self, source: &str, change: &FileChange) -> bool {
        let of_source = timeline_of(self.session, source);
        let stays = |other: &FileChange| other.id() == change.id() && !other.is_reverted && !other.deleted();
        !self.changes.contains_key(source) && of_source.changes().any(stays)
    }

    /// Earlier releases did not log where a new file came from. One that is older than its command was moved there.
    fn predates_its_command(&self, change: &FileChange, touched: &Touched) -> bool {
        let has_source = |command: &CommandChanges| {
            command.files.iter().any(|other| FileVersion::same_content(other.versions.old, touched.versions.new))
        };
        let is_last = timeline_of(self.session, &touched.path).changes().all(|other| other.id() <= change.id());
        if !is_last || !change.created() || touched.from.is_some() {
            return false;
        }
        let conversation = self.session.log.conversation();
        let earlier = &conversation.records[..conversation.records.partition_point(|record| record.id < change.id())];
        let call = earlier.iter().rfind(|record| matches!(record.body, Body::Reply(_)));
        let called = call.and_then(|reply| SystemTime::try_from(reply.time).ok());
        let born = self.path_of(&touched.path).symlink_metadata().and_then(|metadata| metadata.created()).ok();
        born.zip(called).is_some_and(|(born, called)| is_surely_before(born, called - CLOCK_LAG))
            && !change.command().is_some_and(has_source)
    }

    fn path_of(&self, name: &str) -> PathBuf {
        self.session.env.workspace.root().join(name)
    }
}

/// A folder outside the workspace does not stand for its files: `/` is named by any `//` in a script.
fn overlaps(named: &Path, lost: &Path) -> bool {
    named.starts_with(lost) || (named.is_relative() && lost.starts_with(named))
}

/// Whether something exists at the path again. An empty folder does not count.
fn is_back(path: &Path) -> bool {
    std::fs::read_dir(path).map_or_else(|_| path.symlink_metadata().is_ok(), |mut entries| entries.next().is_some())
}
