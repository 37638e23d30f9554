//! Gives versions to the edits that earlier releases logged by their hunks alone.
//!
//! Such hunks are looked for once, by their neighbours, and taken out of the file from the last edit to the first. So
//! whatever the user has done since counts as done before them. A hunk whose place is not certain is left out.

use std::sync::Arc;

use anyhow::Result;

use super::{Content, Copies, CurrentFile, weave::Weave};
use crate::{
    config::MASK_START,
    context::{Timeline, Timelines},
    log::record::{Change, Migrated, MigratedChange, Transition},
    text::{
        Hash, Snapshot, endings,
        hunk::{Hunk, Part},
        line_hashes,
    },
    workspace::Workspace,
};

/// `None` if there is nothing to migrate.
pub fn record(timelines: &Timelines, workspace: &Workspace, copies: &Copies) -> Result<Option<Migrated>> {
    let mut changes = Vec::new();
    for (path, timeline) in timelines.iter() {
        if timeline.changes().any(|change| change.versions().is_none() && !change.is_reverted) {
            let now = CurrentFile::read(workspace, path).ok().and_then(|file| file.shown().cloned());
            changes.extend(of_file(timeline, now, copies)?);
        }
    }
    Ok((!changes.is_empty()).then_some(Migrated { changes }))
}

fn of_file(timeline: &Timeline, mut content: Option<Content>, copies: &Copies) -> Result<Vec<MigratedChange>> {
    let mut migrated = Vec::new();
    for change in timeline.changes().rev().filter(|change| !change.is_reverted) {
        let (None, Some(edit)) = (change.versions(), change.edit()) else {
            content = change.versions().and_then(|versions| Content::load(versions.old?, copies).ok());
            continue;
        };
        let (old, new, incomplete) = versions_of(edit, content)?;
        for version in old.iter().chain(&new) {
            copies.put(&version.bytes)?;
        }
        let [old_version, new_version] = [&old, &new].map(|content| Content::version_of(content.as_ref()));
        let versions = Transition { old: old_version, new: new_version, untouched: None };
        migrated.push(MigratedChange { id: change.id(), versions, incomplete });
        content = old;
    }
    Ok(migrated)
}

/// The file before and after an edit, and whether a part of the edit is missing from them.
fn versions_of(edit: &Change, after: Option<Content>) -> Result<(Option<Content>, Option<Content>, bool)> {
    let mode = after.as_ref().map(|after| after.version.mode);
    let text_and_format = after.as_ref().and_then(|after| after.text.clone());
    if edit.created {
        let written: String = edit.hunks.iter().map(|hunk| &*hunk.new).collect();
        let text = text_and_format.map(|(text, _)| text).filter(|text| text.hash() == edit.hash);
        let text = text.unwrap_or_else(|| Snapshot::new(written).into());
        return Ok((None, Some(Content::of_text(text, Default::default(), mode)?), false));
    }
    let Some((text, format)) = text_and_format else { return Ok((after.clone(), after, true)) };
    let (texts, incomplete) = without_and_with(&text, edit);
    match texts.map(|text| Content::of_text(Arc::new(Snapshot::new(text)), format, mode)) {
        [Ok(old), Ok(new)] => Ok((Some(old), Some(new), incomplete)),
        _ => Ok((after.clone(), after, true)),
    }
}

/// The text without the edit, and with it. Also says whether any hunk was not found.
fn without_and_with(text: &Snapshot, edit: &Change) -> ([String; 2], bool) {
    let (mut texts, mut copied_to, mut shift, mut incomplete) = ([String::new(), String::new()], 0, 0, false);
    for hunk in &edit.hunks {
        let expected = hunk.new_line.saturating_add_signed(shift);
        let is_as_left = text.hash() == edit.hash && text.has_at(&hunk.line_hashes(Part::New), expected);
        let site = if is_as_left { Site::New(expected) } else { find(hunk, text, expected) };
        let found = match site {
            Site::New(start) if start >= copied_to => {
                let lines = start..start + hunk.new_lines().len();
                old_lines(hunk, text, start).map(|old| ([old, text.exact(lines.clone()).to_owned()], lines))
            }
            // It may be out of the file only for now, as in a stash.
            Site::Old(start) if start >= copied_to && hunk.abridged.is_none() => {
                let lines = start..start + hunk.old_lines().len();
                Some(([text.exact(lines.clone()).to_owned(), hunk.new.clone()], lines))
            }
            Site::Old(_) => continue,
            Site::New(_) | Site::Edited => None,
        };
        let Some((sides, lines)) = found else {
            incomplete = true;
            continue;
        };
        for (whole, side) in texts.iter_mut().zip(sides) {
            whole.extend([text.exact(copied_to..lines.start), &side]);
            if lines.end < text.line_count() && !side.is_empty() && endings::ending_of(&side).is_empty() {
                whole.push_str(endings::ending_near(text.text(), 0));
            }
        }
        (copied_to, shift) = (lines.end, lines.end as isize - hunk.new_lines().end as isize);
    }
    (texts.map(|whole| whole + text.exact(copied_to..text.line_count())), incomplete)
}

/// With the line endings that the file has now. `None` if the log does not have all of them.
fn old_lines(hunk: &Hunk, text: &Snapshot, start: usize) -> Option<String> {
    let new = text.exact(start..start + hunk.new_lines().len());
    let old = hunk.whole_old(new).filter(|old| !old.contains(MASK_START))?;
    let ending = endings::ending_near(text.text(), text.bytes(start..start).start);
    let are_converted = endings::ending_near(&[&*hunk.new, &hunk.after, &hunk.before, &hunk.old].concat(), 0) != ending;
    Some(if are_converted { endings::restore(new, &old, ending) } else { old })
}

/// What stands between a hunk's neighbours.
#[derive(Clone, Copy, PartialEq)]
enum Site {
    New(usize),
    Old(usize),
    Edited,
}

fn find(hunk: &Hunk, text: &Snapshot, expected: usize) -> Site {
    let [before, old, new, after] =
        [Part::Before, Part::Old, Part::New, Part::After].map(|part| hunk.line_hashes(part));
    // Empty context means that the hunk was at the start or end of the file.
    let follows =
        |start: usize, before: &[Hash]| text.hashes()[..start].ends_with(before) && (start == 0 || !before.is_empty());
    let precedes =
        |end: usize, after: &[Hash]| text.has_at(after, end) && (end == text.line_count() || !after.is_empty());
    let (just_before, just_after) = (&before[before.len().saturating_sub(1)..], &after[..after.len().min(1)]);
    // How well the neighbours fit these lines at a place. One side alone cannot place lines that are not there.
    let fit = |lines: &[Hash], start: usize| {
        let end = start + lines.len();
        let sides = usize::from(follows(start, &before)) + usize::from(precedes(end, &after));
        let is_framed = follows(start, just_before) && precedes(end, just_after);
        if text.has_at(lines, start) && (is_framed || !lines.is_empty()) { sides + usize::from(is_framed) } else { 0 }
    };
    let starts = || 0..=text.line_count();
    let best = |lines: &[Hash]| {
        starts().map(|start| (fit(lines, start), std::cmp::Reverse(start.abs_diff(expected)), start)).max()
    };
    let ((new_fit, _, start), (old_fit, _, old_start)) =
        (best(&new).unwrap_or_default(), best(&old).unwrap_or_default());
    let is_edited_site = |at: usize| {
        let has_neighbours =
            (!before.is_empty() && follows(at, &before)) || (!after.is_empty() && precedes(at + new.len(), &after));
        has_neighbours && fit(&new, at) == 0 && fit(&old, at) == 0 && at.abs_diff(start) > before.len() + after.len()
    };
    // If the context also surrounds other lines nearer to the hunk's old place, the match is a look-alike.
    let is_twin =
        starts().any(|at| is_edited_site(at) && (new_fit == 0 || at.abs_diff(expected) < start.abs_diff(expected)));
    match (new_fit, old_fit) {
        _ if is_twin => Site::Edited,
        (1.., _) if new_fit >= old_fit => Site::New(start),
        (0, 2..) => Site::Old(old_start),
        _ => Site::Edited,
    }
}

/// An earlier release logged a review as the hunks that it left. Each stands for the nearest one that is like it.
pub(super) fn keep_all_but(weave: &mut Weave, left: &[Hunk]) {
    let mut others = weave.hunks();
    for hunk in left {
        let logged = [hunk.line_hashes(Part::Old), hunk.line_hashes(Part::New)].concat();
        let shared =
            |lines: &[Arc<str>]| line_hashes(&lines.concat()).iter().filter(|line| logged.contains(line)).count();
        let likeness = |index: &usize| {
            let other = &others[*index];
            (shared(&other.old) + shared(&other.new), std::cmp::Reverse(other.line.abs_diff(hunk.new_line)))
        };
        if let Some(index) = (0..others.len()).max_by_key(likeness).filter(|index| likeness(index).0 > 0) {
            others.remove(index);
        }
    }
    others.iter().for_each(|hunk| weave.keep(&hunk.lines));
}
