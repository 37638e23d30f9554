//! A file as it is now: on disk, and in the editor.

use std::path::Path;

use anyhow::Result;

use super::Content;
use crate::{
    fs::{self, Stamp},
    text::mapping::Untouched,
    workspace::{Document, Origin, Place, Workspace, same_lines},
};

pub struct CurrentFile {
    pub place: Place,
    pub disk: Option<Content>,
    /// Taken before `disk` was read, so that any later change is detected.
    pub stamp: Option<Stamp>,
    pub document: Option<Document>,
    /// The buffer, where it differs from the disk: it has unsaved changes, or the editor decodes the file otherwise.
    buffer: Option<Content>,
}

impl CurrentFile {
    pub fn read(workspace: &Workspace, name: &str) -> Result<Self> {
        let place = place_of(workspace, name);
        let path = place.path.as_deref().filter(|path| !leads_through_link(path));
        let stamp = path.and_then(Stamp::of);
        let disk = path.map(Content::on_disk).transpose()?.flatten();
        let is_itself = place.path.is_none() || path.is_some_and(|path| !path.is_symlink());
        let is_open = is_itself && workspace.buffer_state(name).is_some();
        let document = is_open.then(|| workspace.document(&place).ok()).flatten();
        let differs = |document: &&Document| {
            let is_buffer = matches!(document.origin, Origin::Buffer { .. });
            let is_decoded_otherwise =
                || disk.is_some() && !same_lines(&document.text, &Content::lines_of(disk.as_ref()));
            document.is_unsaved() || (is_buffer && is_decoded_otherwise())
        };
        let mode = disk.as_ref().map(|disk| disk.version.mode);
        let of_buffer = |document: &Document| Content::of_text(document.text.clone(), document.format_to_write(), mode);
        let buffer = document.as_ref().filter(differs).map(of_buffer).transpose()?;
        Ok(Self { place, disk, stamp, document, buffer })
    }

    /// What the user sees.
    pub fn shown(&self) -> Option<&Content> {
        self.buffer.as_ref().or(self.disk.as_ref())
    }

    pub fn is_unsaved(&self) -> bool {
        self.document.as_ref().is_some_and(Document::is_unsaved)
    }

    pub fn untouched(&self) -> Option<Untouched> {
        self.document.as_ref()?.untouched()
    }

    /// The editor's version number of the buffer, if the text comes from one.
    pub fn buffer_version(&self) -> Option<i32> {
        if let Origin::Buffer { version, .. } = self.document.as_ref()?.origin { Some(version) } else { None }
    }

    /// Whether the path is now a folder, or one of its ancestors is no longer a folder.
    pub fn is_obstructed(path: &Path) -> bool {
        let kind = |path: &Path| path.symlink_metadata().ok().map(|metadata| metadata.file_type());
        kind(path).is_some_and(|kind| kind.is_dir())
            || path.ancestors().skip(1).filter_map(kind).any(|kind| !kind.is_dir())
    }
}

/// The place of a file that has been changed. A command may have made a link there, which must not be followed.
pub fn place_of(workspace: &Workspace, name: &str) -> Place {
    let place = workspace.locate(name);
    if place.name == name { place } else { workspace.place_of_resolved(workspace.root().join(name)) }
}

fn leads_through_link(path: &Path) -> bool {
    path.parent().is_some_and(|folder| fs::resolve_links(folder) != folder)
}
