//! Telling that a file has changed without reading it.

use std::{
    ffi::OsStr,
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

/// Stamps the entries of one folder, without following links. It stays open, so its path is walked only once.
#[cfg(unix)]
pub struct OpenFolder(std::os::fd::OwnedFd);

#[cfg(unix)]
impl OpenFolder {
    pub fn at(path: &Path) -> Option<Self> {
        use rustix::fs::{Mode, OFlags};
        rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok().map(Self)
    }

    pub fn stamp_of(&self, name: &OsStr) -> Option<Stamp> {
        let stat = rustix::fs::statat(&self.0, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).ok()?;
        // The fields' types differ between systems.
        let since_epoch = Duration::new(stat.st_mtime.try_into().ok()?, stat.st_mtime_nsec as _);
        Some(Stamp {
            length: stat.st_size as _,
            modified: SystemTime::UNIX_EPOCH.checked_add(since_epoch),
            identity: (stat.st_ino as _, stat.st_ctime as _, stat.st_ctime_nsec as _),
        })
    }
}

#[cfg(not(unix))]
pub struct OpenFolder(std::path::PathBuf);

#[cfg(not(unix))]
impl OpenFolder {
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self(path.to_owned()))
    }

    pub fn stamp_of(&self, name: &OsStr) -> Option<Stamp> {
        self.0.join(name).symlink_metadata().ok().map(|metadata| Stamp::from(&metadata))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_folder_gives_the_stamps_that_paths_give() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("file"), "text").unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink("file", folder.path().join("link")).unwrap();
        let open = OpenFolder::at(folder.path()).unwrap();
        for entry in std::fs::read_dir(folder.path()).unwrap().flatten() {
            let by_path = Stamp::from(&entry.path().symlink_metadata().unwrap());
            assert_eq!(open.stamp_of(&entry.file_name()), Some(by_path));
        }
        assert_eq!(open.stamp_of(OsStr::new("absent")), None);
    }
}
