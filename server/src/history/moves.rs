//! Finds where someone has moved a file, by what it holds.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::Content;
use crate::{fs::is_surely_before, text::Hash};

/// The fraction of lines that a file must share with a missing one to count as that file, moved.
const LEAST_SHARE: f64 = 0.6;

/// Beyond this many comparisons, only files of the same name or the same bytes are compared.
const MOST_COMPARISONS: usize = 10_000;

/// A file that is no longer where it was.
pub struct Missing {
    pub name: String,
    pub content: Content,
    /// The earliest time of the agent's last change. A file older than this cannot be the moved one.
    pub since: SystemTime,
    /// The latest time of the agent's last change.
    pub until: SystemTime,
}

pub struct Found {
    pub name: String,
    pub path: PathBuf,
    pub by_likeness: bool,
}

impl Missing {
    /// A move keeps a file's dates, so one that was written during the agent's change is the very same.
    fn is_surely_at(&self, path: &Path) -> bool {
        let Ok(metadata) = path.symlink_metadata() else { return false };
        let written = metadata.created().or(metadata.modified());
        written.is_ok_and(|time| !is_surely_before(time, self.since) && time <= self.until)
    }
}

struct Print {
    path: PathBuf,
    time: SystemTime,
    hash: Hash,
    lines: HashSet<Hash>,
}

impl Print {
    fn of(path: PathBuf, time: SystemTime, content: &Content) -> Self {
        let text = Content::lines_of(Some(content));
        let lines = text.text().lines().map(str::trim).filter(|line| !line.is_empty()).map(Hash::of).collect();
        Self { path, time, hash: content.version.hash, lines }
    }

    fn likeness(&self, other: &Self) -> f64 {
        if self.hash == other.hash {
            return 2.0;
        }
        self.lines.intersection(&other.lines).count() as f64 / self.lines.len().max(other.lines.len()).max(1) as f64
    }
}

/// For each missing file that has exactly one best match among `files`, that match.
pub fn find(missing: &[Missing], files: Vec<PathBuf>) -> Vec<Found> {
    let Some(earliest) = missing.iter().map(|missing| missing.since).min() else { return Vec::new() };
    let print = |path: PathBuf| {
        let time = path.symlink_metadata().ok()?.modified().ok().filter(|&time| !is_surely_before(time, earliest))?;
        let content = Content::on_disk(&path).ok()??;
        Some(Print::of(path, time, &content))
    };
    let candidates: Vec<Print> = files.into_iter().filter_map(print).collect();
    let (mut by_name, mut by_hash) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for candidate in &candidates {
        by_name.entry(candidate.path.file_name()).or_default().push(candidate);
        by_hash.entry(candidate.hash).or_default().push(candidate);
    }

    let (mut moves, mut taken) = (Vec::new(), HashSet::new());
    for file in missing {
        let gone = Print::of((&file.name).into(), file.since, &file.content);
        let likely: Vec<&Print> = if missing.len() * candidates.len() <= MOST_COMPARISONS {
            candidates.iter().collect()
        } else {
            by_name.get(&gone.path.file_name()).or(by_hash.get(&gone.hash)).cloned().unwrap_or_default()
        };
        let Some(path) = only_best(&gone, likely) else { continue };
        let by_likeness = !file.is_surely_at(path);
        // All empty files are alike.
        if !(by_likeness && file.content.bytes.is_empty()) && taken.insert(path) {
            moves.push(Found { name: file.name.clone(), path: path.to_owned(), by_likeness });
        }
    }
    moves
}

/// Whether the file at this path is still much like this content.
pub fn is_like(path: &Path, content: &Content) -> bool {
    let print = |content: &Content| Print::of(PathBuf::new(), SystemTime::UNIX_EPOCH, content);
    Content::on_disk(path).ok().flatten().is_some_and(|now| print(&now).likeness(&print(content)) >= LEAST_SHARE)
}

fn only_best<'a>(gone: &Print, candidates: Vec<&'a Print>) -> Option<&'a Path> {
    let mut scored = Vec::new();
    for candidate in candidates.into_iter().filter(|candidate| !is_surely_before(candidate.time, gone.time)) {
        let same_ending = gone.path.iter().rev().zip(candidate.path.iter().rev()).take_while(|(a, b)| a == b).count();
        let likeness = gone.likeness(candidate);
        if likeness >= LEAST_SHARE {
            scored.push(((likeness, same_ending), candidate.path.as_path()));
        }
    }
    scored.sort_by(|(a, _), (b, _)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    match scored[..] {
        [(best, _), (second, _), ..] if best == second => None,
        _ => scored.first().map(|(_, path)| *path),
    }
}
