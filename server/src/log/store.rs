//! The folder that holds all sessions.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::{
    Contents, Writer,
    record::{Body, Excerpt, Header, Queued, Record},
};
use crate::{
    fs::create_private_folder,
    text::{Snapshot, clip},
};

/// The first prompt is among the first records, so a listing never reads a whole log.
const LINES_TO_TITLE: usize = 50;
const LINES_TO_FILES: usize = 200;

pub struct Store {
    folder: PathBuf,
}

pub struct Listing {
    pub session_id: String,
    /// The start of the first prompt.
    pub title: String,
    /// The folder that it began in.
    pub root: PathBuf,
    pub updated: Timestamp,
    pub log_path: PathBuf,
}

#[derive(Debug)]
pub struct UnknownSession(pub String);

impl std::fmt::Display for UnknownSession {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "There is no session {:?}. `thresh sessions` lists them.", self.0)
    }
}

impl std::error::Error for UnknownSession {}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn create(&self) -> Result<(String, PathBuf, Writer)> {
        let id = format!("{}-{:06x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24));
        let folder = self.folder.join(&id);
        let path = folder.join("session.jsonl");
        let writer = create_private_folder(&folder).map_err(anyhow::Error::from).and_then(|()| Writer::create(&path));
        Ok((id, path, writer.with_context(|| format!("Cannot create a session in {}", self.folder.display()))?))
    }

    pub fn log_path(&self, id: &str) -> Result<PathBuf> {
        let path = self.folder.join(id).join("session.jsonl");
        if id.is_empty()
            || !id.chars().all(|char| char.is_ascii_alphanumeric() || "-_".contains(char))
            || !path.is_file()
        {
            bail!(UnknownSession(id.to_owned()));
        }
        Ok(path)
    }

    /// The session's own root folder, or `here` if that root is gone or has been moved here.
    pub fn root(&self, id: &str, here: &Path) -> Result<PathBuf> {
        let first = BufReader::new(File::open(self.log_path(id)?)?).lines().next().and_then(Result::ok);
        Ok(match first.and_then(|line| Record::parse(&line).ok()).map(|record| record.body) {
            Some(Body::Header(header)) if Path::new(&header.root).exists() && !header.is_of(here) => header.root.into(),
            _ => here.to_owned(),
        })
    }

    /// Reads a log without locking it: another process may be writing.
    pub fn read(&self, id: &str) -> Result<Contents> {
        let path = self.log_path(id)?;
        let contents = std::fs::read(&path).map_err(anyhow::Error::from).and_then(|bytes| Contents::parse(&bytes));
        contents.with_context(|| format!("Cannot read {}", path.display()))
    }

    /// Reads the logs of all workspaces, skipping those that cannot be read.
    pub fn read_all(&self) -> impl Iterator<Item = Contents> {
        let folders = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        folders.filter_map(|folder| self.read(folder.file_name().to_str()?).ok())
    }

    /// The sessions that have a prompt, newest first; only those of `root`, if it is given.
    pub fn list(&self, root: Option<&Path>) -> Vec<Listing> {
        let folders = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut found: Vec<_> = folders.filter_map(|folder| listing(&folder.path(), root)).collect();
        found.sort_by(|a, b| (b.updated, &b.session_id).cmp(&(a.updated, &a.session_id)));
        found
    }
}

fn listing(folder: &Path, root: Option<&Path>) -> Option<Listing> {
    let path = folder.join("session.jsonl");
    let file = File::open(&path).ok()?;
    let updated = Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
    let mut own_root = PathBuf::new();
    for record in records(file).take(LINES_TO_TITLE) {
        match record.body {
            Body::Header(header) if header.parent.is_some() => return None,
            Body::Header(header) if root.is_some_and(|root| !belongs_to(root, &header, &path)) => return None,
            Body::Header(header) => own_root = header.root.into(),
            Body::Queued(Queued { text: Some(text), .. }) => {
                let session_id = folder.file_name()?.to_str()?.to_owned();
                return Some(Listing {
                    session_id,
                    title: clip::one_line(&text, 80),
                    root: own_root,
                    updated,
                    log_path: path,
                });
            }
            _ => {}
        }
    }
    None
}

/// Whether the session belongs to `root`. If its own root is gone and has no id, its files' contents decide.
fn belongs_to(root: &Path, header: &Header, log: &Path) -> bool {
    let is_there = |excerpt: &Excerpt| {
        let text = || std::fs::read_to_string(root.join(&excerpt.path)).ok();
        let is_telling = excerpt.line_count > 0 && Path::new(&excerpt.path).is_relative();
        is_telling && text().is_some_and(|text| Some(Snapshot::new(text).hash()) == excerpt.hash)
    };
    let shows_a_file_there =
        |record: Record| record.content().is_some_and(|(_, excerpts)| excerpts.iter().any(is_there));
    let may_have_moved = header.root_id.is_none() && !Path::new(&header.root).exists();
    header.is_of(root)
        || (may_have_moved
            && File::open(log).is_ok_and(|log| records(log).take(LINES_TO_FILES).any(shows_a_file_there)))
}

fn records(log: File) -> impl Iterator<Item = Record> {
    let lines = BufReader::new(log).split(b'\n').map_while(Result::ok);
    lines.filter_map(|line| Record::parse(str::from_utf8(&line).ok()?).ok())
}
