//! Picks the files for the demo.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::workspace::Workspace;

const MOST_FILES: usize = 20;
const FILES_LOOKED_AT: usize = 3_000;

/// As much as one read can hold in the demo's window.
const IDEAL_BYTES: u64 = 8_000;

/// Small, so that the window fills gradually, and dropping one whole file frees enough of it.
const OPENING_BYTES: usize = 2_600;

const SOURCE_ENDINGS: &[&str] = &[
    "rs", "py", "ts", "tsx", "js", "go", "c", "h", "cpp", "java", "kt", "cs", "rb", "php", "lua", "swift", "zig", "sh",
];

pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn opening_lines(&self) -> usize {
        self.text[..self.text.floor_char_boundary(OPENING_BYTES)].lines().count()
    }
}

/// Copies source files of a good size, or any text files where there are none.
pub fn copy(folder: &Path, to: &Path) -> Result<Vec<Source>> {
    if !folder.is_dir() {
        bail!("{} is not a folder.", folder.display());
    }
    let workspace = Workspace::new(folder, to);
    let walk =
        ignore::WalkBuilder::new(workspace.root()).require_git(false).sort_by_file_name(Ord::cmp).build().flatten();
    let mut files: Vec<_> =
        walk.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())).take(FILES_LOOKED_AT).collect();
    files.sort_by_cached_key(|entry| {
        let is_source =
            entry.path().extension().is_some_and(|ending| SOURCE_ENDINGS.iter().any(|known| ending == *known));
        let size = entry.metadata().map_or(0, |metadata| metadata.len());
        (size < IDEAL_BYTES / 4, !is_source, size.abs_diff(IDEAL_BYTES))
    });
    let read = |entry: ignore::DirEntry| {
        let place =
            Some(workspace.place_of_resolved(entry.into_path())).filter(|place| workspace.caution(place).is_none())?;
        let text = workspace.document(&place).ok()?.text.text().to_owned();
        (!text.trim().is_empty() && !place.name.contains('`')).then_some(Source { name: place.name, text })
    };
    let sources: Vec<Source> = files.into_iter().filter_map(read).take(MOST_FILES).collect();
    if sources.is_empty() {
        bail!("{} holds no text files. Name a folder with source code: thresh demo DIR", folder.display());
    }
    for Source { name, text } in &sources {
        let path = to.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(to))
            .and_then(|()| std::fs::write(&path, text))
            .context("Cannot copy the files")?;
    }
    Ok(sources)
}
