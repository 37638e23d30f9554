//! The hashes of all lines of a file as the ledger last saw it, so that a change can be found by a true diff.
//! It is only a cache: where a version is missing, the model is told to read the file again.

use std::{
    collections::HashMap,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use super::record::Excerpt;
use crate::{
    fs::{create_private_folder, private_file},
    text::{Hash, Snapshot},
};

pub struct Versions {
    folder: PathBuf,
    by_path: Mutex<HashMap<String, Kept>>,
}

#[derive(Default)]
struct Kept {
    latest: Option<Version>,
    /// As the model last read or changed the file.
    used: Option<Version>,
}

#[derive(Clone)]
struct Version {
    hash: Hash,
    lines: Arc<[Hash]>,
    needs_saving: bool,
}

impl Versions {
    pub fn beside(log: &Path) -> Self {
        Self { folder: log.with_file_name("versions"), by_path: Mutex::default() }
    }

    /// Caches the file's line hashes. A guarded file's are never saved, since a short line can be guessed from its
    /// hash.
    pub fn remember(&self, excerpt: &Excerpt, file: &Snapshot) {
        let version = Version { hash: file.hash(), lines: file.shared_hashes(), needs_saving: !excerpt.guarded };
        let mut by_path = self.by_path.lock();
        let kept = by_path.entry(excerpt.path.clone()).or_default();
        if excerpt.kind.is_use() {
            kept.used = Some(version.clone());
        }
        kept.latest = Some(version);
    }

    pub fn get(&self, path: &str, hash: Hash) -> Option<Arc<[Hash]>> {
        if let Some(kept) = self.by_path.lock().get(path)
            && let Some(version) = kept.latest.iter().chain(&kept.used).find(|version| version.hash == hash)
        {
            return Some(version.lines.clone());
        }
        let bytes = std::fs::read(self.folder.join(hash.to_string())).ok()?;
        (Hash::of(&bytes) == hash).then(|| Hash::from_bytes(&bytes).into())
    }

    /// Saves the new versions. Call it at the end of a turn, where a restart or a rewind may resume.
    pub fn save(&self) {
        let mut unsaved = Vec::new();
        for Kept { latest, used } in self.by_path.lock().values_mut() {
            for version in latest.iter_mut().chain(used).filter(|version| version.needs_saving) {
                version.needs_saving = false;
                unsaved.push(version.clone());
            }
        }
        if let Err(error) = self.write(&unsaved) {
            tracing::warn!("cannot save to {}: {error}", self.folder.display());
        }
    }

    fn write(&self, versions: &[Version]) -> std::io::Result<()> {
        for Version { hash, lines, .. } in versions {
            let path = self.folder.join(hash.to_string());
            if !path.exists() {
                create_private_folder(&self.folder)?;
                private_file().create(true).open(path)?.write_all(&Hash::to_bytes(lines))?;
            }
        }
        Ok(())
    }
}
