//! Identifying a folder across renames, and locking it against other Thresh processes.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::{Duration, Instant},
};

/// A process that hangs must not stop all others for good.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// Stays the same when the folder is renamed or moved within its file system. `None` where that cannot be told.
#[cfg(unix)]
pub fn folder_id(folder: &Path) -> Option<String> {
    let metadata = std::fs::metadata(folder).ok()?;
    // Inodes are used again, so the time of birth is needed too.
    let born = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{}-{}", std::os::unix::fs::MetadataExt::ino(&metadata), born.as_nanos()))
}

#[cfg(not(unix))]
pub fn folder_id(_: &Path) -> Option<String> {
    None
}

/// How many of the folders above a file do not exist.
pub fn missing_folders(file: &Path) -> usize {
    file.ancestors().skip(1).take_while(|folder| !folder.exists()).count()
}

/// Keeps other Thresh processes from changing files in the folder, until the handle is dropped. `None` where the
/// folder cannot be locked.
pub async fn lock_folder(folder: &Path) -> Option<File> {
    let (handle, started) = (File::open(folder).ok()?, Instant::now());
    loop {
        match handle.try_lock() {
            Ok(()) => return Some(handle),
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_TIMEOUT => {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            Err(_) => return None,
        }
    }
}
