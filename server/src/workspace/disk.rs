//! Reading and replacing closed files.

use std::{
    fs::{File, Metadata},
    io::{ErrorKind, Read, Write},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, bail};

use super::{
    ReadError,
    encoding::{self, Format},
};
use crate::text::Snapshot;

pub const LARGEST_FILE: u64 = 32 << 20;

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
    fn has_settled(&self) -> bool {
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

#[derive(Clone)]
pub struct DiskFile {
    pub text: Arc<Snapshot>,
    pub format: Format,
    pub stamp: Stamp,
    settled: bool,
}

impl DiskFile {
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.text, &other.text) && (self.stamp, self.settled) == (other.stamp, other.settled)
    }

    /// Lets the next read of a file that was just written reuse its lines, once it has seen the same text.
    pub fn just_written(text: Arc<Snapshot>, format: Format, stamp: Stamp) -> Self {
        Self { text, format, stamp, settled: false }
    }
}

/// Gives `cached` back if the file has surely not changed.
pub fn read(path: &Path, cached: Option<DiskFile>) -> Result<DiskFile, ReadError> {
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => ReadError::Missing,
        _ => ReadError::Other(format!("cannot be read: {error}")),
    };
    let metadata = std::fs::metadata(path).map_err(failed)?;
    let stamp = Stamp::from(&metadata);
    if let Some(cached) = cached.as_ref().filter(|cached| cached.settled && cached.stamp == stamp) {
        return Ok(cached.clone());
    }
    let too_large = || ReadError::Other(format!("is larger than {} MB. Use grep, or bash", LARGEST_FILE >> 20));
    if metadata.is_dir() {
        return Err(ReadError::Folder);
    } else if !metadata.is_file() {
        return Err(ReadError::Other("is a pipe, a socket or a device, not a file".to_owned()));
    } else if metadata.len() > LARGEST_FILE {
        return Err(too_large());
    }
    let settled = stamp.has_settled();
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    open_without_waiting(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)).map_err(failed)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(too_large());
    }
    let (text, format) = encoding::decode(bytes).ok_or_else(|| ReadError::Other("is a binary file".to_owned()))?;
    let unchanged = cached.map(|cached| cached.text).filter(|known| known.text() == text);
    Ok(DiskFile { text: unchanged.unwrap_or_else(|| Arc::new(Snapshot::new(text))), format, stamp, settled })
}

/// The file may have become a FIFO since it was looked at, and some files of the kernel wait for data.
fn open_without_waiting(path: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options.read(true).open(path)
}

#[derive(Debug)]
pub struct ChangedMeanwhile;

impl std::fmt::Display for ChangedMeanwhile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("it changed while it was being written")
    }
}

impl std::error::Error for ChangedMeanwhile {}

/// Replaces the file, whose links must be resolved, if it still has the stamp `expected`.
pub fn replace(path: &Path, bytes: &[u8], expected: Option<Stamp>) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    std::fs::create_dir_all(folder).context("its folder cannot be created")?;
    let old = std::fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        bail!("it is read-only");
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut temporary = builder.prefix(".thresh-").tempfile_in(folder)?;
    temporary.write_all(bytes)?;
    let can_rename = old.as_ref().is_none_or(|old| takes_identity(temporary.as_file(), old));
    temporary.as_file().sync_all()?;
    if Stamp::of(path) != expected {
        bail!(ChangedMeanwhile);
    }
    if can_rename {
        temporary.persist(path).map_err(|error| error.error)?;
        return Ok(());
    }
    // A rename would part hard links or change the owner. The copy beside the file stays if writing in place fails.
    let in_place = File::options().write(true).open(path)?;
    let written = (&in_place)
        .write_all(bytes)
        .and_then(|()| in_place.set_len(bytes.len() as u64))
        .and_then(|()| in_place.sync_all());
    written.or_else(|error| {
        let (_, kept) = temporary.keep()?;
        bail!("{error}; its whole new text is in {}", kept.display())
    })
}

/// Gives the new file the old one's owner and mode. False if it cannot stand in for it.
fn takes_identity(new: &File, old: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let same_owner = new.metadata().is_ok_and(|new| (new.uid(), new.gid()) == (old.uid(), old.gid()));
        if old.nlink() > 1 || !(same_owner || std::os::unix::fs::fchown(new, Some(old.uid()), Some(old.gid())).is_ok())
        {
            return false;
        }
    }
    new.set_permissions(old.permissions()).is_ok()
}
