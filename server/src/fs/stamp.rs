//! Telling that a file has changed without reading it.

use std::{
    fs::Metadata,
    path::Path,
    time::{Duration, SystemTime},
};

/// Changes whenever the file does, within the grain of the file system's clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// On Unix, the inode and its change time, which no tool can set back.
    identity: (u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        std::fs::metadata(path).ok().map(|metadata| Self::from(&metadata))
    }

    /// Whether another change now would surely show in the stamp.
    pub fn has_settled(&self) -> bool {
        let Some(modified) = self.modified else { return false };
        let whole_seconds = modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        modified.elapsed().is_ok_and(|age| age > Duration::from_millis(if whole_seconds { 2_500 } else { 50 }))
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self { length: metadata.len(), modified: metadata.modified().ok(), identity }
    }
}
