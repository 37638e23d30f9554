//! What the editor, or Thresh itself, writes while a command runs. That is not the command's doing.

use std::{collections::HashMap, sync::Arc, time::SystemTime};

use parking_lot::Mutex;
use ropey::Rope;

use super::{Place, Workspace, same_lines};
use crate::{
    fs::{CLOCK_LAG, Stamp, is_surely_before},
    text::Snapshot,
};

pub(super) struct Saved {
    since: SystemTime,
    /// By each file's name, the text that was saved last.
    last: Mutex<HashMap<String, Rope>>,
    /// By each file's name, the texts that its buffer has loaded during the watch, before the first save.
    loaded: Mutex<HashMap<String, Vec<Rope>>>,
}

/// A handle that collects saves until it is dropped.
pub struct Saves(Arc<Saved>);

impl Saves {
    /// Whether this file, or any in this folder, has been saved during the watch.
    pub fn has_any_in(&self, place: &Place) -> bool {
        self.0.last.lock().keys().any(|name| std::path::Path::new(name).starts_with(&place.name))
    }

    /// The text that the buffer last loaded from disk during the watch, before the user saved it.
    pub fn loaded_before(&self, place: &Place) -> Option<String> {
        self.0.loaded.lock().get(&place.name)?.last().map(Rope::to_string)
    }
}

impl Workspace {
    pub fn watch_saves(&self) -> Saves {
        let saved =
            Arc::new(Saved { since: SystemTime::now() - CLOCK_LAG, last: Mutex::default(), loaded: Mutex::default() });
        let mut watchers = self.save_watchers.lock();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(Arc::downgrade(&saved));
        Saves(saved)
    }

    pub(super) fn note_save(&self, place: &Place, text: impl Fn() -> Rope) {
        for watcher in self.watchers() {
            watcher.last.lock().insert(place.name.clone(), text());
        }
    }

    /// After a buffer has been opened or changed. During a watch, the editor may have loaded what a command wrote.
    pub(super) fn notice_reload(&self, uri: &str) {
        for watcher in self.watchers() {
            let Some(buffer) = self.buffers.lock().by_uri(uri).cloned() else { return };
            let (place, text) = (buffer.place, buffer.rope);
            let written = place.path.as_deref().and_then(Stamp::of).and_then(|stamp| stamp.touched());
            let is_news = written.is_some_and(|written| !is_surely_before(written, watcher.since))
                && buffer.reported_dirty != Some(true)
                && !watcher.last.lock().contains_key(&place.name);
            if is_news && self.on_disk(&place).is_some_and(|file| same_lines(&file, &Snapshot::new(text.to_string()))) {
                watcher.loaded.lock().entry(place.name).or_default().push(text);
            }
        }
    }

    /// The user has typed this text. It looked like a reload if their save reached the disk before the keystroke got here.
    pub(super) fn note_typed(&self, place: &Place, text: &Rope) {
        for watcher in self.watchers() {
            watcher.loaded.lock().entry(place.name.clone()).or_default().retain(|loaded| loaded != text);
        }
    }

    fn watchers(&self) -> Vec<Arc<Saved>> {
        self.save_watchers.lock().iter().filter_map(std::sync::Weak::upgrade).collect()
    }

    /// The text that was last saved to the file during the watch.
    pub fn saved_during(&self, Saves(saved): &Saves, place: &Place) -> Option<String> {
        // A save reaches the disk before the news of it reaches us.
        let buffer = self.buffers.lock().at(&place.name).filter(|buffer| buffer.reported_dirty == Some(true)).cloned();
        let is_on_disk = |text: &String| self.on_disk(place).is_some_and(|file| file.text() == text);
        let unreported = buffer.map(|buffer| buffer.rope.to_string()).filter(is_on_disk);
        unreported.or_else(|| saved.last.lock().get(&place.name).map(Rope::to_string))
    }
}
