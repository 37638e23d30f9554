//! Files as they were before and after commands, each under its hash. All sessions share one folder, of bounded size.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
    time::SystemTime,
};

use parking_lot::Mutex;

use crate::{fs::create_private_folder, text::Hash};

const MOST_BYTES: u64 = 1 << 30;

/// No file takes less of a disk.
const BLOCK_BYTES: u64 = 4 << 10;

pub struct Copies {
    folder: PathBuf,
    most_bytes: u64,
    /// What may be added before the folder is measured again.
    room: Mutex<u64>,
}

impl Copies {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, most_bytes: MOST_BYTES, room: Mutex::new(0) }
    }

    /// It is not flushed: a command may change thousands of files, and a copy is checked when it is read.
    pub fn put(&self, bytes: &[u8]) -> io::Result<Hash> {
        let hash = Hash::of(bytes);
        let path = self.folder.join(hash.to_string());
        if self.get(hash).is_some() {
            File::options().append(true).open(path)?.set_modified(SystemTime::now())?;
            return Ok(hash);
        }
        create_private_folder(&self.folder)?;
        self.make_room((bytes.len() as u64).max(BLOCK_BYTES))?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(hash)
    }

    pub fn get(&self, hash: Hash) -> Option<Vec<u8>> {
        std::fs::read(self.folder.join(hash.to_string())).ok().filter(|bytes| Hash::of(bytes) == hash)
    }

    /// Removes the oldest copies until a quarter is free.
    fn make_room(&self, bytes: u64) -> io::Result<()> {
        let mut room = self.room.lock();
        if *room < bytes {
            let mut copies = Vec::new();
            for entry in std::fs::read_dir(&self.folder)?.flatten() {
                if let Ok(metadata) = entry.metadata() {
                    copies.push((metadata.modified()?, metadata.len().max(BLOCK_BYTES), entry.path()));
                }
            }
            copies.sort();
            let mut used: u64 = copies.iter().map(|(_, bytes, _)| bytes).sum();
            for (_, bytes, path) in copies {
                if used > self.most_bytes / 4 * 3 && std::fs::remove_file(path).is_ok() {
                    used -= bytes;
                }
            }
            *room = self.most_bytes / 4;
        }
        *room = room.saturating_sub(bytes);
        Ok(())
    }
}

#[test]
fn the_oldest_copies_make_room() {
    let folder = tempfile::tempdir().unwrap();
    let copies = Copies { most_bytes: 8 * BLOCK_BYTES, ..Copies::new(folder.path().to_owned()) };
    let put = |number: u64| {
        let hash = copies.put(&number.to_le_bytes()).unwrap();
        let file = File::options().append(true).open(folder.path().join(hash.to_string())).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(number)).unwrap();
        hash
    };
    let hashes: Vec<Hash> = (0..20).map(put).collect();
    let kept: Vec<usize> = (0..20).filter(|&number| copies.get(hashes[number]).is_some()).collect();
    assert_eq!(kept, Vec::from_iter(12..20));
}
