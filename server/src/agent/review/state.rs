//! A file of any kind, and what it would be without some of the agent's changes.

use std::{borrow::Cow, io::ErrorKind, path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};

use crate::{
    context::{FileChange, Made},
    fs,
    log::{
        Copies,
        record::{Change, FileVersion, Touched},
    },
    text::{
        Hash, Snapshot,
        encoding::{self, Format},
        hunk::{self, Hunk},
    },
    workspace::{Document, Place, Workspace, read_bytes},
};

/// Where there is no file, there is no state.
#[derive(Clone)]
pub struct State {
    pub content: Content,
    /// Absent for a buffer.
    pub mode: Option<u32>,
}

#[derive(Clone)]
pub enum Content {
    Text(Arc<Snapshot>, Format),
    Binary(Vec<u8>),
    Link(Vec<u8>),
}

impl State {
    fn of_bytes(bytes: Vec<u8>, mode: u32, is_link: bool) -> Self {
        let content = match encoding::decode(bytes.clone()) {
            _ if is_link => Content::Link(bytes),
            Some((text, format)) => Content::Text(Arc::new(Snapshot::new(text)), format),
            None => Content::Binary(bytes),
        };
        Self { content, mode: Some(mode) }
    }

    pub fn of_version(version: FileVersion, copies: &Copies) -> Option<Self> {
        Some(Self::of_bytes(copies.get(version.hash)?, version.mode, version.link))
    }

    pub fn of_document(document: &Document) -> Self {
        Self { content: Content::Text(document.text.clone(), document.format), mode: None }
    }

    /// A link is not followed.
    pub fn on_disk(path: &Path) -> Result<Option<Self>> {
        let metadata = match path.symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            metadata => metadata?,
        };
        if metadata.is_dir() {
            bail!("a folder has taken its place");
        }
        let bytes = if metadata.is_symlink() { fs::link_target(path)? } else { read_bytes(path)? };
        Ok(Some(Self::of_bytes(bytes, fs::mode_of(&metadata), metadata.is_symlink())))
    }

    /// As the user sees it: a buffer with unsaved changes, else the disk.
    pub fn current(workspace: &Workspace, place: &Place) -> Result<Option<Self>> {
        match (workspace.document(place).ok().filter(Document::is_unsaved), &place.path) {
            (Some(document), _) => Ok(Some(Self::of_document(&document))),
            (None, Some(path)) => Self::on_disk(path),
            (None, None) => Ok(None),
        }
    }

    pub fn text(&self) -> Option<&Arc<Snapshot>> {
        if let Content::Text(text, _) = &self.content { Some(text) } else { None }
    }

    pub fn is_link(&self) -> bool {
        matches!(self.content, Content::Link(_))
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        match &self.content {
            Content::Text(text, format) => format.encode(text.text()),
            Content::Binary(bytes) | Content::Link(bytes) => Ok(bytes.clone()),
        }
    }

    /// Of a text as the ledger has it, and of anything else by its bytes.
    pub fn hash(&self) -> Hash {
        match &self.content {
            Content::Text(text, _) => text.hash(),
            Content::Binary(bytes) | Content::Link(bytes) => Hash::of(bytes),
        }
    }

    fn has_content_of(&self, version: FileVersion) -> bool {
        self.is_link() == version.link && self.bytes().is_ok_and(|bytes| Hash::of(bytes) == version.hash)
    }

    fn without_hunks(self, hunks: &[Hunk]) -> Result<Self> {
        let Content::Text(text, format) = &self.content else { bail!("it is no text any more") };
        let old = hunk::revert(text, hunks).map_err(|line| anyhow!("the lines near {line} have been changed since"))?;
        Ok(Self { content: Content::Text(Arc::new(Snapshot::new(old)), *format), ..self })
    }
}

/// The place of a file that has been changed. A command may have made a link there, which must not be followed.
pub fn place_of(workspace: &Workspace, name: &str) -> Option<Place> {
    let place = workspace.locate(name);
    if place.name == name {
        return Some(place);
    }
    let path = workspace.root().join(name);
    (fs::resolve_links(path.parent()?) == path.parent()?).then(|| workspace.place_of_resolved(path))
}

/// What others have added to a file that the changes created stays, and so does the file.
pub fn without(mut state: Option<State>, changes: &[&FileChange], copies: &Copies) -> Result<Option<State>> {
    if state.is_none() && changes.first().is_some_and(|first| first.created()) {
        return Ok(None);
    }
    if let Some(original) = state.as_ref().and_then(|state| without_remaining_edits(state, changes)) {
        return Ok(Some(original));
    }
    for change in changes.iter().rev() {
        state = match change.made() {
            Made::ByEdit(edit) => Some(state.context("it does not exist")?.without_hunks(&edit.hunks)?),
            Made::ByCommand(touched) => without_command(state, touched, copies)?,
        };
        if change.created() {
            state = state.filter(|rest| rest.text().is_none_or(|text| !text.text().is_empty()));
        }
    }
    Ok(state)
}

/// For a text that has only been edited, and to which the user has done nothing since but take some of that back.
fn without_remaining_edits(state: &State, changes: &[&FileChange]) -> Option<State> {
    let Content::Text(text, format) = &state.content else { return None };
    let edits: Vec<&Change> = changes.iter().map(|change| change.edit()).collect::<Option<_>>()?;
    let outcome = edits.last()?.hash;
    if text.hash() == outcome || edits.iter().any(|edit| edit.created) {
        return None;
    }
    let series: Vec<&[Hunk]> = edits.iter().map(|edit| &edit.hunks[..]).collect();
    let original = hunk::revert_the_rest(text, &series, outcome)?;
    Some(State { content: Content::Text(original, *format), mode: state.mode })
}

/// For reviewing a text whose changes have been edited since. `None` if one of them was not to a text.
pub fn loosely_without(mut text: Arc<Snapshot>, changes: &[&FileChange], copies: &Copies) -> Option<Arc<Snapshot>> {
    for change in changes.iter().rev() {
        text = Snapshot::new(hunk::revert_loosely(&text, &hunks_of(change, copies)?)).into();
    }
    Some(text)
}

/// `None` for what is no text.
pub fn hunks_of<'a>(change: &'a FileChange, copies: &Copies) -> Option<Cow<'a, [Hunk]>> {
    let touched = match change.made() {
        Made::ByEdit(edit) => return Some(Cow::Borrowed(&edit.hunks)),
        Made::ByCommand(touched) => touched,
    };
    let text = |version: Option<FileVersion>| match version {
        Some(version) => text_of(Some(State::of_version(version, copies)?)),
        None => text_of(None),
    };
    Some(hunk::between(&*text(touched.old)?, &*text(touched.new)?).into())
}

/// Where there is no file, it is empty.
pub fn text_of(state: Option<State>) -> Option<Arc<Snapshot>> {
    state.map_or(Some(Arc::new(Snapshot::new(""))), |state| state.text().cloned())
}

fn without_command(state: Option<State>, Touched { old, new, .. }: &Touched, copies: &Copies) -> Result<Option<State>> {
    let load = |version: FileVersion| State::of_version(version, copies).context("its earlier copy is no longer kept");
    let (state, new) = match (state, *new) {
        (Some(state), Some(new)) => (state, new),
        (None, None) => return old.map(load).transpose(),
        (None, Some(_)) if old.is_none() => return Ok(None),
        (None, Some(_)) => bail!("it has been deleted since"),
        (Some(state), None) if old.is_some_and(|old| state.has_content_of(old)) => return Ok(Some(state)),
        (Some(_), None) => bail!("it has been created anew since"),
    };
    let mode = if state.mode == Some(new.mode) { old.map(|old| old.mode) } else { state.mode };
    let reverted = match *old {
        Some(old) if state.has_content_of(old) || (old.hash, old.link) == (new.hash, new.link) => state,
        Some(old) if state.has_content_of(new) => load(old)?,
        None if state.has_content_of(new) => return Ok(None),
        old => {
            let text_of = |version| State::of_version(version, copies)?.text().cloned();
            let old_text = old.map_or(Some(Arc::new(Snapshot::new(""))), text_of);
            let (old_text, new_text) = old_text.zip(text_of(new)).context("it has been changed since")?;
            state.without_hunks(&hunk::between(&old_text, &new_text))?
        }
    };
    Ok(Some(State { mode, ..reverted }))
}
