//! One change of the agent's to one file, by a tool or by a command.

use std::sync::Arc;

use crate::{
    log::record::{Body, Change, Record, Touched},
    text::Hash,
};

#[derive(Clone)]
pub struct FileChange {
    record: Arc<Record>,
    /// Among the files of a command.
    index: usize,
    /// Of the path. A command's thousands of changes are searched again for each that is reverted.
    key: Hash,
    pub reverted: bool,
}

pub enum Made<'a> {
    ByEdit(&'a Change),
    ByCommand(&'a Touched),
}

impl FileChange {
    pub(super) fn all_of(record: &Arc<Record>) -> Vec<Self> {
        let paths = match &record.body {
            Body::Change(change) if change.created || !change.hunks.is_empty() => vec![&change.path],
            Body::CommandChanges(changes) => changes.files.iter().map(|file| &file.path).collect(),
            _ => Vec::new(),
        };
        let change = |(index, path)| Self { record: record.clone(), index, key: Hash::of(path), reverted: false };
        paths.into_iter().enumerate().map(change).collect()
    }

    /// For a change that is put together only to be reverted.
    pub fn unlogged(change: Change) -> Self {
        let key = Hash::of(&change.path);
        Self { record: Arc::new(Record::unlogged(0, change.into())), index: 0, key, reverted: false }
    }

    pub(super) fn mark_reverted(changes: &mut [Self], turn: u64, path: &str) {
        let key = Hash::of(path);
        for change in changes.iter_mut().filter(|each| each.key == key && each.turn() == turn && each.path() == path) {
            change.reverted = true;
        }
    }

    pub fn id(&self) -> u64 {
        self.record.id
    }

    pub fn turn(&self) -> u64 {
        self.record.turn
    }

    pub fn made(&self) -> Made<'_> {
        match &self.record.body {
            Body::Change(change) => Made::ByEdit(change),
            Body::CommandChanges(changes) => Made::ByCommand(&changes.files[self.index]),
            _ => unreachable!("only records of changes are kept"),
        }
    }

    pub fn edit(&self) -> Option<&Change> {
        if let Made::ByEdit(change) = self.made() { Some(change) } else { None }
    }

    pub fn path(&self) -> &str {
        match self.made() {
            Made::ByEdit(change) => &change.path,
            Made::ByCommand(file) => &file.path,
        }
    }

    pub fn created(&self) -> bool {
        match self.made() {
            Made::ByEdit(change) => change.created,
            Made::ByCommand(file) => file.old.is_none(),
        }
    }

    /// How many of the folders above the file were made with it.
    pub fn new_folders(&self) -> usize {
        match self.made() {
            Made::ByEdit(change) => change.new_folders,
            Made::ByCommand(file) => file.new_folders,
        }
    }
}
