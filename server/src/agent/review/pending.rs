//! The agent's changes that the user has yet to keep or take back, as they stand in the files now.
//!
//! Nothing tracks them while the user types. The changes since a file's last review are taken out of its current text,
//! and the difference is what there is to review.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    diff::{by_path, name_among},
    state::{State, hunks_of, loosely_without, place_of, without},
};
use crate::{
    agent::Session,
    context::{Conversation, FileChange},
    log::{Copies, record::LeftToReview},
    protocol::{ChangePlace, NextChangeParams, PendingChanges, PendingFile, PendingHunk},
    text::{
        Hash, Snapshot, endings,
        hunk::{self, Hunk},
        line_hashes,
    },
    workspace::{Origin, Place},
};

/// A command may have changed thousands.
const MOST_LISTED: usize = 500;

pub struct Pending {
    pub place: Place,
    /// Empty for a change that has no lines to mark.
    pub hunks: Vec<Hunk>,
    pub remark: Option<&'static str>,
    /// Since the last review.
    pub changes: Vec<FileChange>,
    /// By an earlier review.
    pub left: Arc<LeftToReview>,
    /// Without the hunks, there would be no file.
    pub is_new: bool,
    version: Option<i32>,
}

/// The files that may have something to review.
pub fn paths(session: &Session, conversation: &Conversation, path: Option<&str>) -> BTreeSet<String> {
    if let Some(path) = path {
        return [name_among(&conversation.changes, &session.host.workspace, path)].into();
    }
    let with_hunks_left =
        conversation.reviews.iter().filter(|(_, (_, left))| !left.hunks.is_empty()).map(|(path, _)| &**path);
    let changed =
        conversation.changes.iter().filter(|change| is_unreviewed(conversation, change)).map(FileChange::path);
    with_hunks_left.chain(changed).map(str::to_owned).collect()
}

fn is_unreviewed(conversation: &Conversation, change: &FileChange) -> bool {
    !change.reverted && conversation.reviews.get(change.path()).is_none_or(|(review, _)| change.id() > *review)
}

/// In the order of their names.
pub fn all<'a>(
    session: &'a Session,
    conversation: &'a Conversation,
    path: Option<&str>,
) -> impl Iterator<Item = Pending> + 'a {
    let by_path = by_path(&conversation.changes);
    paths(session, conversation, path).into_iter().filter_map(move |path| {
        let mut changes = by_path.get(path.as_str()).cloned().unwrap_or_default();
        changes.retain(|change| is_unreviewed(conversation, change));
        let left = conversation.reviews.get(&path).map(|(_, left)| left.clone()).unwrap_or_default();
        Pending::of(session, &path, &changes, left)
    })
}

impl Pending {
    fn of(session: &Session, path: &str, changes: &[&FileChange], left: Arc<LeftToReview>) -> Option<Self> {
        let (workspace, copies) = (&session.host.workspace, &session.host.copies);
        let place = place_of(workspace, path)?;
        // The version comes first: should a keystroke fall in between, the client sees that the answer is old.
        let version = match workspace.document(&place).map(|document| document.origin) {
            Ok(Origin::Buffer { version, .. }) => Some(version),
            _ => None,
        };
        let now = State::current(workspace, &place).ok()?;
        let text = now.as_ref().and_then(State::text);
        let reviewed = text.and_then(|text| loosely_without(text.clone(), changes, copies));
        let reviewed = reviewed.map(|text| Arc::new(Snapshot::new(hunk::revert_loosely(&text, &left.hunks))));
        let hunks = reviewed.as_ref().zip(text).map(|(old, new)| hunk::between(old, new)).unwrap_or_default();
        let remark = if hunks.is_empty() { Some(remark(&place, changes, copies)?) } else { None };
        let is_new =
            changes.first().is_some_and(|first| first.created()) && reviewed.is_some_and(|old| old.text().is_empty());
        Some(Self { place, hunks, remark, changes: changes.iter().copied().cloned().collect(), left, is_new, version })
    }

    /// The indexes of the hunks that hold no line but the agent's own.
    pub fn untouched_hunks(&self, copies: &Copies) -> Vec<usize> {
        let typed = self.typed_lines(copies);
        let is_untouched = |index: &usize| !self.hunks[*index].new_hashes().iter().any(|line| typed.contains(line));
        (0..self.hunks.len()).filter(is_untouched).collect()
    }

    /// The record of a review after which these hunks remain.
    pub fn leaving(&self, hunks: Vec<Hunk>, copies: &Copies) -> LeftToReview {
        let mut all_typed = self.typed_lines(copies);
        let typed = hunks.iter().flat_map(Hunk::new_hashes).filter(|line| all_typed.remove(line)).collect();
        LeftToReview { path: self.place.name.clone(), hunks: hunk::abridge(hunks), typed }
    }

    /// The new lines that the agent did not write.
    fn typed_lines(&self, copies: &Copies) -> HashSet<Hash> {
        let mut own: HashSet<Hash> = self.left.hunks.iter().flat_map(Hunk::new_hashes).collect();
        own.retain(|line| !self.left.typed.contains(line));
        for hunks in self.changes.iter().filter_map(|change| hunks_of(change, copies)) {
            own.extend(hunks.iter().flat_map(Hunk::new_hashes));
        }
        // A diff may show an untouched line as removed in one place and added in another.
        own.extend(self.hunks.iter().flat_map(|hunk| line_hashes(&hunk.old)));
        self.hunks.iter().flat_map(Hunk::new_hashes).filter(|line| !own.contains(line)).collect()
    }

    /// Each stays the same while the user types elsewhere.
    pub fn hunk_ids(&self) -> Vec<String> {
        let hashes: Vec<Hash> = self.hunks.iter().map(|hunk| Hash::of([&*hunk.old, &*hunk.new].join("\0"))).collect();
        let id = |(hunk, hash): (&Hunk, &Hash)| match hashes.iter().filter(|other| *other == hash).count() {
            1 => hash.to_string(),
            // Of twins, one must not inherit the name of another that has been dealt with.
            _ => format!("{hash}-{}", hunk.new_line),
        };
        self.hunks.iter().zip(&hashes).map(id).collect()
    }

    fn for_client(&self, session: &Session) -> PendingFile {
        let describe = |(hunk, id): (&Hunk, String)| PendingHunk {
            id,
            line: hunk.new_line as u32,
            count: hunk.new_lines().len() as u32,
            removed: endings::to_lf(&hunk.old).lines().map(str::to_owned).collect(),
        };
        PendingFile {
            path: self.place.name.clone(),
            uri: session.host.workspace.uri(&self.place),
            version: self.version,
            remark: self.remark.map(str::to_owned),
            hunks: self.hunks.iter().zip(self.hunk_ids()).map(describe).collect(),
        }
    }
}

/// For a change that has no lines. `None` if there is no change.
fn remark(place: &Place, changes: &[&FileChange], copies: &Copies) -> Option<&'static str> {
    let now = State::on_disk(place.path.as_ref()?).ok()?;
    match (&now, without(now.clone(), changes, copies).ok()?) {
        (None, None) => None,
        (None, Some(_)) => Some("deleted"),
        (Some(_), None) => Some("created"),
        (Some(now), Some(before)) if now.bytes().ok() == before.bytes().ok() => {
            (now.mode != before.mode).then_some("its mode was changed")
        }
        (Some(now), Some(_)) => Some(if now.text().is_some() { "changed on disk" } else { "changed, and no text" }),
    }
}

pub fn pending_changes(session: &Session, path: Option<&str>) -> PendingChanges {
    let conversation = session.log.conversation();
    let mut files = all(session, &conversation, path);
    let listed = files.by_ref().take(MOST_LISTED).map(|file| file.for_client(session)).collect();
    PendingChanges { files: listed, more: files.next().is_some() }
}

/// It goes round at either end.
pub fn next_change(session: &Session, from: &NextChangeParams) -> Option<ChangePlace> {
    let files = pending_changes(session, None).files;
    let places: Vec<(&PendingFile, &PendingHunk)> =
        files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk))).collect();
    let name = from.uri.as_ref().map(|uri| session.host.workspace.locate_uri(uri).name).unwrap_or_default();
    // A cursor cannot stand after the last line, where lines that were removed from the end have their place.
    let last_line =
        session.host.workspace.file(&name).map_or(u32::MAX, |file| file.line_count().saturating_sub(1) as u32);
    let order = |(file, hunk): &(&PendingFile, &PendingHunk)| {
        file.path.cmp(&name).then(hunk.line.min(last_line).cmp(&from.line.unwrap_or(0)))
    };
    let index = match from.backwards == Some(true) {
        true => places.iter().rposition(|place| order(place).is_lt()).or(places.len().checked_sub(1))?,
        false => places.iter().position(|place| order(place).is_gt()).unwrap_or(0),
    };
    let (file, hunk) = places.get(index)?;
    Some(ChangePlace { uri: file.uri.clone(), line: hunk.line, number: index + 1, total: places.len() })
}
