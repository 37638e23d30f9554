//! One look at all files. What has not changed since the last look is shared with it.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs::{DirEntry, Metadata},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    recheck,
    rules::{Above, OuterRules, RuleFile, Rules},
    store::{Copy, Store},
};
use crate::{
    fs::{self, Stamp},
    text::Hash,
    workspace::disk,
};

pub const MOST_ENTRIES: usize = 250_000;

const VERSION_CONTROL: &[&str] = &[".git", ".hg", ".svn", ".jj"];

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Before,
    /// What was ignored stays so, and the other way round, whatever the command has done to the rules.
    After,
}

#[derive(Clone, Default)]
pub struct Folder {
    pub entries: HashMap<OsString, Entry>,
    /// Its `.gitignore`, as it was when the entries were judged.
    pub(super) rules: Option<RuleFile>,
    /// When it was listed. Absent if another change might not show in it.
    pub(super) stamp: Option<Stamp>,
    /// With those of all folders in it.
    entry_count: usize,
}

#[derive(Clone)]
pub enum Entry {
    Folder(Arc<Folder>),
    File(Arc<Version>),
    Ignored {
        is_folder: bool,
    },
    /// It cannot be read, or is a socket or the like.
    Unknown,
}

/// A file or a symbolic link, as it was.
#[derive(Clone)]
pub struct Version {
    pub mode: u32,
    pub is_link: bool,
    /// Of its bytes, or of a link's target. Absent if there was no room, or it could not be read.
    pub copy: Option<Copy>,
    pub(super) stamp: Stamp,
    pub(super) has_settled: bool,
}

pub struct Scan<'a> {
    store: &'a Arc<Store>,
    skipped: &'a [PathBuf],
    moment: Moment,
    entries_seen: Cell<usize>,
    changed: HashSet<PathBuf>,
}

impl<'a> Scan<'a> {
    pub fn new(store: &'a Arc<Store>, skipped: &'a [PathBuf], moment: Moment) -> Self {
        Self { store, skipped, moment, entries_seen: Cell::new(0), changed: HashSet::new() }
    }

    /// `None` if there are too many files.
    pub fn root(
        mut self,
        path: &Path,
        known: &Arc<Folder>,
        rules: &OuterRules,
        judges_anew: bool,
    ) -> Option<Arc<Folder>> {
        if !judges_anew {
            self.changed = recheck::changed_folders(path, known);
        }
        let folder = self.folder(path, known, Above::Root(rules), judges_anew).unwrap_or_else(|| known.clone());
        (self.entries_seen.get() <= MOST_ENTRIES).then_some(folder)
    }

    /// `None` if it cannot be read.
    fn folder(&self, path: &Path, known: &Arc<Folder>, above: Above, judges_anew: bool) -> Option<Arc<Folder>> {
        let seen_before = self.entries_seen.get();
        if !judges_anew && known.stamp.is_some() && !self.changed.contains(path) {
            self.entries_seen.set(seen_before + known.entry_count);
            return Some(known.clone());
        }
        let stamp = Stamp::of(path).filter(Stamp::has_settled);
        let listing: Vec<(OsString, DirEntry)> =
            std::fs::read_dir(path).ok()?.flatten().map(|entry| (entry.file_name(), entry)).collect();
        self.entries_seen.set(seen_before + listing.len());
        if self.entries_seen.get() > MOST_ENTRIES {
            return None;
        }
        let rule_file = listing.iter().find(|(name, _)| name == ".gitignore");
        let own_rules = rule_file.and_then(|(_, file)| RuleFile::read(&file.path(), path, known.rules.as_ref()));
        let has_new_rules = self.moment == Moment::Before && own_rules != known.rules;
        let rules = Rules { own: own_rules.as_ref(), above };

        let mut folder = known.clone();
        for (name, listed) in &listing {
            let old = known.entries.get(name);
            let new = self.entry(listed, old, &rules, judges_anew || has_new_rules);
            if old.is_none_or(|old| !old.is_same(&new)) {
                Arc::make_mut(&mut folder).entries.insert(name.clone(), new);
            }
        }
        if folder.entries.len() > listing.len() {
            let names: HashSet<&OsString> = listing.iter().map(|(name, _)| name).collect();
            Arc::make_mut(&mut folder).entries.retain(|name, _| names.contains(name));
        }
        // New names and rules are judged only before a command, so that look must list the folder again.
        let stamp = stamp.filter(|_| self.moment == Moment::Before || stamp == known.stamp);
        let entry_count = self.entries_seen.get() - seen_before;
        if (folder.stamp, folder.entry_count) != (stamp, entry_count) {
            let folder = Arc::make_mut(&mut folder);
            (folder.stamp, folder.entry_count) = (stamp, entry_count);
        }
        if has_new_rules {
            Arc::make_mut(&mut folder).rules = own_rules;
        }
        Some(folder)
    }

    fn entry(&self, listed: &DirEntry, old: Option<&Entry>, rules: &Rules, judges_anew: bool) -> Entry {
        let is_folder = listed.file_type().is_ok_and(|kind| kind.is_dir());
        let is_ignored = match old {
            Some(Entry::Ignored { is_folder }) if self.moment == Moment::After => {
                return Entry::Ignored { is_folder: *is_folder };
            }
            Some(old) if !judges_anew && old.is_folder() == Some(is_folder) => matches!(old, Entry::Ignored { .. }),
            _ => self.is_ignored(&listed.path(), is_folder, rules),
        };
        let entry = match (is_ignored, is_folder, old) {
            (true, ..) => Some(Entry::Ignored { is_folder }),
            (_, true, Some(Entry::Folder(known))) => {
                self.folder(&listed.path(), known, Above::Folder(rules), judges_anew).map(Entry::Folder)
            }
            (_, true, _) => {
                self.folder(&listed.path(), &Arc::default(), Above::Folder(rules), false).map(Entry::Folder)
            }
            (_, false, Some(Entry::File(known))) => self.file(listed, Some(known)).map(Entry::File),
            (_, false, _) => self.file(listed, None).map(Entry::File),
        };
        entry.unwrap_or(Entry::Unknown)
    }

    fn is_ignored(&self, path: &Path, is_folder: bool, rules: &Rules) -> bool {
        let name = path.file_name().unwrap_or_default();
        VERSION_CONTROL.iter().any(|own| name.eq_ignore_ascii_case(own))
            || self.skipped.iter().any(|skipped| skipped == path)
            || rules.ignore(path, is_folder)
    }

    fn file(&self, listed: &DirEntry, known: Option<&Arc<Version>>) -> Option<Arc<Version>> {
        let metadata = listed.metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_symlink())?;
        let stamp = Stamp::from(&metadata);
        if let Some(known) = known.filter(|known| known.has_settled && known.stamp == stamp) {
            return Some(known.clone());
        }
        let has_settled = stamp.has_settled();
        let copy = self.copy(&listed.path(), &metadata, known.and_then(|known| known.copy.as_ref()));
        Some(Arc::new(Version {
            mode: fs::mode_of(&metadata),
            is_link: metadata.is_symlink(),
            copy,
            stamp,
            has_settled,
        }))
    }

    fn copy(&self, path: &Path, metadata: &Metadata, known: Option<&Copy>) -> Option<Copy> {
        let has_room = self.store.has_room_for(metadata.len());
        if !has_room && known.is_none_or(|known| known.length != metadata.len()) {
            return None;
        }
        let bytes = if metadata.is_symlink() { fs::link_target(path).ok()? } else { disk::read_bytes(path).ok()? };
        let hash = Hash::of(&bytes);
        match known {
            Some(known) if known.hash == hash => Some(known.clone()),
            _ if has_room => self.store.put(&bytes, hash).ok(),
            _ => None,
        }
    }
}

impl Entry {
    fn is_folder(&self) -> Option<bool> {
        match self {
            Self::Folder(_) => Some(true),
            Self::File(_) => Some(false),
            Self::Ignored { is_folder } => Some(*is_folder),
            Self::Unknown => None,
        }
    }

    /// Whether the later look has taken it over from the earlier one.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder(one), Self::Folder(other)) => Arc::ptr_eq(one, other),
            (Self::File(one), Self::File(other)) => Arc::ptr_eq(one, other),
            (Self::Ignored { is_folder: one }, Self::Ignored { is_folder: other }) => one == other,
            (Self::Unknown, Self::Unknown) => true,
            _ => false,
        }
    }
}
