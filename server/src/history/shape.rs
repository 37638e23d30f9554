//! Undoes what a change did apart from its lines: to a file's existence, kind, encoding and mode.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::{Content, replay::Versions};
use crate::{
    context::FileChange,
    log::record::{FileVersion, Transition},
    text::{Snapshot, encoding::Format},
};

/// What becomes of a new file to which others have added lines.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leftovers {
    Stay,
    Conflict,
}

#[derive(Clone, Copy)]
enum Shape {
    Absent,
    Text(Format),
    /// A binary file or a link, which is taken back whole or not at all.
    Opaque(FileVersion),
}

impl Shape {
    fn of(content: Option<&Content>) -> Self {
        match content {
            None => Self::Absent,
            Some(Content { text: Some((_, format)), .. }) => Self::Text(*format),
            Some(content) => Self::Opaque(content.version),
        }
    }

    fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) | (Self::Text(_), Self::Text(_)) => true,
            (Self::Opaque(one), Self::Opaque(other)) => FileVersion::same_content(Some(one), Some(other)),
            _ => false,
        }
    }
}

/// The content with the transitions (oldest first) undone. `text` already has their lines undone.
pub(super) fn without(
    now: Option<&Content>,
    text: String,
    transitions: &[&Transition],
    versions: &Versions,
    leftovers: Leftovers,
) -> Result<Option<Content>> {
    let (mut shape, mut mode) = (Shape::of(now), now.map(|now| now.version.mode));
    for transition in transitions.iter().rev() {
        let old = versions.load(transition.old)?;
        let new = versions.load(transition.new);
        let before = Shape::of(old.as_ref());
        let after = match (&new, transition.new) {
            // Earlier releases kept no copy of a command's binary output.
            (Err(_), Some(version)) => Shape::Opaque(version),
            _ => Shape::of(new.as_ref().ok().and_then(Option::as_ref)),
        };
        shape = match (before, after, shape) {
            (Shape::Text(original), Shape::Text(made), Shape::Text(format)) => {
                let new = new?;
                if format == made && is_conversion(old.as_ref(), new.as_ref(), &text) {
                    before
                } else if has_lines_only_of(old.as_ref(), new.as_ref(), &text) && original != format {
                    bail!("its encoding has changed, and lines that are not ASCII have been added since");
                } else {
                    shape
                }
            }
            _ if before.is_like(after) || shape.is_like(before) => shape,
            _ if shape.is_like(after) => before,
            (.., Shape::Absent) => bail!("it has been deleted since"),
            (_, Shape::Absent, _) => bail!("it has been created anew since"),
            _ => bail!("it has been changed since"),
        };
        let is_as_left = mode == transition.new.map(|new| new.mode) || transition.old.is_none();
        if is_as_left && (transition.old.is_some() || matches!(shape, Shape::Absent)) {
            mode = transition.old.map(|old| old.mode);
        }
    }
    match (shape, Shape::of(now)) {
        (Shape::Text(format), _) => Ok(Some(Content::of_text(Snapshot::new(text).into(), format, mode)?)),
        (Shape::Absent, _) if text.is_empty() => Ok(None),
        (Shape::Opaque(version), _) if text.is_empty() => {
            versions.load(Some(FileVersion { mode: mode.unwrap_or(version.mode), ..version }))
        }
        (Shape::Absent, Shape::Text(format)) if leftovers == Leftovers::Stay => {
            Ok(Some(Content::of_text(Snapshot::new(text).into(), format, now.map(|now| now.version.mode))?))
        }
        (_, Shape::Absent) => bail!("it has been deleted since"),
        (Shape::Absent, _) => bail!("it has been changed since it was created"),
        _ => bail!("it has been changed since"),
    }
}

/// Whether going back to the old encoding changes no line but those of the change. An encoding is guessed from the
/// bytes, so it may differ merely because a line with an accent has come or gone.
fn is_conversion(old: Option<&Content>, new: Option<&Content>, result: &str) -> bool {
    let (Some((old, old_format)), Some((new, new_format))) =
        (old.and_then(|it| it.text.as_ref()), new.and_then(|it| it.text.as_ref()))
    else {
        return false;
    };
    old.text() == new.text()
        || beyond_ascii(result).is_subset(&beyond_ascii(old.text()))
        || new.text().is_ascii()
        || old_format.has_bom() != new_format.has_bom()
}

/// Whether the encoding changed, and `result` has non-ASCII lines that only the old version had.
fn has_lines_only_of(old: Option<&Content>, new: Option<&Content>, result: &str) -> bool {
    let format_of = |content: Option<&Content>| Some(content?.text.as_ref()?.1);
    let [old_lines, new_lines] = [old, new].map(Content::lines_of);
    let reread = &beyond_ascii(old_lines.text()) - &beyond_ascii(new_lines.text());
    format_of(old) != format_of(new) && !reread.is_disjoint(&beyond_ascii(result))
}

fn beyond_ascii(text: &str) -> HashSet<&str> {
    text.lines().filter(|line| !line.is_ascii()).collect()
}

/// Whether taking back all its hunks, which has given `result`, leaves nothing of the change.
pub(super) fn is_only_lines(change: &FileChange, result: Option<&Content>) -> bool {
    let (Some(Transition { old: Some(old), new: Some(new), .. }), Some(result)) = (change.versions(), result) else {
        return true;
    };
    old.mode == new.mode || result.version.mode != new.mode
}
