//! Bytes that a record only names, such as an image. Each lies in a file beside the log, under its hash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    chat::{Blobs, Message},
    fs::write_private,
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
        write_private(&self.folder.join(hash.to_string()), bytes)
            .with_context(|| format!("Cannot store a file in {}", self.folder.display()))?;
        Ok(hash)
    }

    /// `None` if it is lost or damaged.
    pub fn get(&self, hash: Hash) -> Option<Vec<u8>> {
        std::fs::read(self.folder.join(hash.to_string())).ok().filter(|bytes| Hash::of(bytes) == hash)
    }

    /// A blob that is lost or damaged is left out: a provider would refuse it in every request from then on.
    pub fn load_for(&self, messages: &[Message]) -> Blobs {
        let mut blobs = Blobs::new();
        for image in messages.iter().flat_map(Message::images) {
            match self.get(image.blob) {
                Some(bytes) => _ = blobs.insert(image.blob, BASE64_STANDARD.encode(bytes).into()),
                None => tracing::warn!(blob = %image.blob, "an image is lost or damaged"),
            }
        }
        blobs
    }
}
