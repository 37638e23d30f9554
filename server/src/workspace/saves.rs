//! What the editor, or Thresh itself, writes while a command runs. That is not the command's doing.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use ropey::Rope;

use super::{Place, Workspace};

/// By each file's name, the text that was saved last.
pub(super) type Saved = Mutex<HashMap<String, Rope>>;

/// Notes saves for as long as it is kept.
pub struct Saves(Arc<Saved>);

impl Saves {
    /// Of that file, or of one in that folder.
    pub fn has_any_in(&self, place: &Place) -> bool {
        self.0.lock().keys().any(|name| std::path::Path::new(name).starts_with(&place.name))
    }
}

impl Workspace {
    pub fn watch_saves(&self) -> Saves {
        let (saved, mut watchers) = (Arc::default(), self.save_watchers.lock());
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(Arc::downgrade(&saved));
        Saves(saved)
    }

    pub(super) fn note_save(&self, place: &Place, text: impl Fn() -> Rope) {
        for watcher in self.save_watchers.lock().iter().filter_map(std::sync::Weak::upgrade) {
            watcher.lock().insert(place.name.clone(), text());
        }
    }

    /// The text that was last saved to the file during the watch.
    pub fn saved_during(&self, Saves(saved): &Saves, place: &Place) -> Option<String> {
        // A save reaches the disk before the news of it reaches us.
        let buffer = self.buffers.lock().at(&place.name).filter(|buffer| buffer.reported_dirty == Some(true)).cloned();
        let is_on_disk = |text: &String| self.on_disk(place).is_some_and(|file| file.text() == text);
        let unreported = buffer.map(|buffer| buffer.rope.to_string()).filter(is_on_disk);
        unreported.or_else(|| saved.lock().get(&place.name).map(Rope::to_string))
    }
}
