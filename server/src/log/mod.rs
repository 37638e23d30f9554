//! `session.jsonl`: its records, reading and appending them, and the folder of sessions.

mod journal;
mod reader;
pub mod record;
mod store;
mod writer;

pub use journal::{Journal, Partial};
pub use reader::Contents;
pub use store::{Store, UnknownSession};
pub use writer::Writer;

use std::{fs::OpenOptions, io, path::Path};

/// Logs hold source code and conversations, so only their owner may read them.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true);
    options
}

fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
