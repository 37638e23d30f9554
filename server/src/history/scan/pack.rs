//! The copies of all files, one after another in a file that has no name, and so goes with the process.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::Arc,
};

use parking_lot::Mutex;

use crate::{fs::create_private_folder, text::Hash, workspace::LARGEST_FILE};

/// The byte limit for the first copy of the workspace. Large files get half, so that they cannot crowd out sources.
const FIRST_ROUND_BYTES: u64 = 384 << 20;
const LARGE_FILE_BYTES: u64 = 256 << 10;

/// The byte limit for later versions. Once half of it is used, the pack is replaced.
const SPARE_BYTES: u64 = 128 << 20;

pub struct Pack(Mutex<State>);

struct State {
    file: File,
    length: u64,
    large_bytes: u64,
    first_round_length: Option<u64>,
}

#[derive(Clone)]
pub struct Copy {
    pub hash: Hash,
    pub length: u64,
    offset: u64,
    pack: Arc<Pack>,
}

impl Pack {
    pub fn create(folder: &Path) -> io::Result<Arc<Self>> {
        create_private_folder(folder)?;
        let file = tempfile::tempfile_in(folder)?;
        Ok(Arc::new(Self(Mutex::new(State { file, length: 0, large_bytes: 0, first_round_length: None }))))
    }

    pub fn end_first_round(&self) {
        let state = &mut *self.0.lock();
        state.first_round_length.get_or_insert(state.length);
    }

    pub fn is_worn_out(&self) -> bool {
        let state = self.0.lock();
        state.first_round_length.is_some_and(|first| state.length - first > SPARE_BYTES / 2)
    }

    pub fn has_space_for(&self, length: u64) -> bool {
        let state = self.0.lock();
        match state.first_round_length {
            _ if length > LARGEST_FILE => false,
            Some(first) => state.length + length <= first + SPARE_BYTES,
            None if length > LARGE_FILE_BYTES && state.large_bytes + length > FIRST_ROUND_BYTES / 2 => false,
            None => state.length + length <= FIRST_ROUND_BYTES,
        }
    }

    pub fn put(self: &Arc<Self>, bytes: &[u8], hash: Hash) -> io::Result<Copy> {
        let mut state = self.0.lock();
        let (offset, length) = (state.length, bytes.len() as u64);
        state.file.seek(SeekFrom::Start(offset))?;
        state.file.write_all(bytes)?;
        state.length += length;
        if length > LARGE_FILE_BYTES {
            state.large_bytes += length;
        }
        Ok(Copy { hash, length, offset, pack: self.clone() })
    }
}

impl Copy {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let (mut state, mut bytes) = (self.pack.0.lock(), vec![0; self.length as usize]);
        state.file.seek(SeekFrom::Start(self.offset))?;
        state.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
