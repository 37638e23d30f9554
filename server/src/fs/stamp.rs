//! Telling that a file has changed without reading it.

use std::{
    fs::Metadata,
    path::Path,
    time::{Duration, SystemTime},
};

/// How far a file system's clock may be behind the system's.
pub const CLOCK_LAG: Duration = Duration::from_millis(20);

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

    /// Stays the same when the file is moved. `None` where it cannot be told.
    pub fn inode(&self) -> Option<u64> {
        Some(self.identity.0).filter(|&inode| inode != 0)
    }

    /// When the file was last written, moved or given another mode, as far as the system tells.
    pub fn touched(&self) -> Option<SystemTime> {
        let (_, seconds, nanos) = self.identity;
        let changed = SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds.try_into().ok()?, nanos as u32));
        self.inode().and(changed).or(self.modified)
    }

    /// Whether another change now would surely show in the stamp.
    pub fn has_settled(&self) -> bool {
        let Some(modified) = self.modified else { return false };
        is_surely_before(modified, SystemTime::now() - Duration::from_millis(50))
    }
}

/// Whether a file's time is surely before `moment`, given that some file systems round to two seconds.
pub fn is_surely_before(time: SystemTime, moment: SystemTime) -> bool {
    let is_coarse = time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    moment.duration_since(time).is_ok_and(|gap| gap > Duration::from_millis(if is_coarse { 2_450 } else { 0 }))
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
