//! Bytes that a record only names, such as an image. Each lies in a file beside the log, under its hash.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    chat::{Blobs, Content, Message},
    fs::create_private_folder,
    text::Hash,
};

pub struct BlobStore {
    folder: PathBuf,
}

impl BlobStore {
    pub fn beside(log: &Path) -> Self {
        Self { folder: log.with_file_name("blobs") }
    }

    /// Call it before the record is logged, so that no record names a blob that is not whole.
    pub fn put(&self, bytes: &[u8]) -> Result<Hash> {
        let hash = Hash::of(bytes);
        self.write(hash, bytes).with_context(|| format!("Cannot store a file in {}", self.folder.display()))?;
        Ok(hash)
    }

    fn write(&self, hash: Hash, bytes: &[u8]) -> std::io::Result<()> {
        create_private_folder(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(self.folder.join(hash.to_string()))?;
        Ok(())
    }

    /// A blob that is lost or damaged is left out: a provider would refuse it in every request from then on.
    pub fn load_for(&self, messages: &[Message]) -> Blobs {
        let mut blobs = Blobs::new();
        for image in messages.iter().filter_map(Message::content).flat_map(Content::images) {
            match std::fs::read(self.folder.join(image.blob.to_string())) {
                Ok(bytes) if Hash::of(&bytes) == image.blob => {
                    blobs.insert(image.blob, BASE64_STANDARD.encode(bytes).into());
                }
                _ => tracing::warn!(blob = %image.blob, "an image is lost or damaged"),
            }
        }
        blobs
    }
}
