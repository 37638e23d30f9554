//! Replacing a file so that it is never half-written.

use std::{
    fs::{File, Metadata},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result, bail};

use super::Stamp;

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
