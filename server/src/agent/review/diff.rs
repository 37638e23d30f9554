//! What a turn has changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::state::{State, hunks_of, loosely_without, place_of, text_of, without};
use crate::{
    context::{FileChange, Made},
    log::{Copies, record::FileVersion},
    protocol::{FileDiff, TurnDiff},
    text::{Snapshot, hunk},
    workspace::Workspace,
};

/// Beyond this, the files of a turn are only listed: a command may have changed thousands.
const MOST_SHOWN_BYTES: usize = 64 << 20;

/// A turn and its files. Without a turn, the last one that has changes in force.
pub fn changed_files(
    all: &[FileChange],
    workspace: &Workspace,
    turn: Option<u64>,
    path: Option<&str>,
) -> (Option<u64>, BTreeSet<String>) {
    let name = path.map(|path| name_among(all, workspace, path));
    let of_file = || all.iter().filter(|each| name.as_ref().is_none_or(|name| name == each.path()));
    let turn = turn.or_else(|| of_file().rfind(|each| !each.reverted).or(of_file().next_back()).map(FileChange::turn));
    (turn, of_file().filter(|each| Some(each.turn()) == turn).map(|each| each.path().to_owned()).collect())
}

/// A link stands for itself if that has been changed, and else for its target.
pub fn name_among(all: &[FileChange], workspace: &Workspace, path: &str) -> String {
    let own = workspace.place_of_resolved(workspace.root().join(path)).name;
    if all.iter().any(|each| each.path() == own) { own } else { workspace.locate(path).name }
}

pub fn by_path(all: &[FileChange]) -> BTreeMap<&str, Vec<&FileChange>> {
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for change in all {
        by_path.entry(change.path()).or_default().push(change);
    }
    by_path
}

pub fn diff_of(
    all: &[FileChange],
    workspace: &Workspace,
    copies: &Copies,
    turn: Option<u64>,
    path: Option<&str>,
) -> TurnDiff {
    let (turn_id, paths) = changed_files(all, workspace, turn, path);
    let (by_path, mut files, mut bytes) = (by_path(all), Vec::new(), 0);
    for path in paths {
        let of_file = || by_path[path.as_str()].iter().copied();
        let own: Vec<&FileChange> = of_file().filter(|each| Some(each.turn()) == turn_id).collect();
        let later: Vec<&FileChange> = of_file().filter(|each| Some(each.turn()) > turn_id && !each.reverted).collect();
        let mut file = listed(workspace, &path, &own);
        if bytes > MOST_SHOWN_BYTES {
            file.remark = Some("not shown: the turn changed too much".to_owned());
        } else if let Some((old, new)) = texts(workspace, copies, &own, &later).filter(|_| !file.reverted) {
            file.diff = hunk::unified(&path, &hunk::between(&old, &new));
            (file.old_text, file.new_text) = (Some(old.text().to_owned()), Some(new.text().to_owned()));
            bytes += old.text().len() + new.text().len();
        } else {
            let diffs: Vec<Option<String>> = own.iter().map(|change| as_it_was_made(change, copies)).collect();
            file.diff = diffs.iter().flatten().map(String::as_str).collect();
            if diffs.contains(&None) {
                file.remark.get_or_insert_with(|| "binary".to_owned());
            }
        }
        if let Some(remark) = &file.remark {
            let verb = if file.deleted {
                "deleted"
            } else if file.created {
                "created"
            } else {
                "changed"
            };
            file.diff.insert_str(0, &format!("{path} was {verb} ({remark})\n"));
        }
        files.push(file);
    }
    TurnDiff { turn_id, files }
}

/// Without its lines.
fn listed(workspace: &Workspace, path: &str, own: &[&FileChange]) -> FileDiff {
    let mut of_commands =
        own.iter().filter_map(|each| if let Made::ByCommand(it) = each.made() { Some(it) } else { None });
    let (first, last) = (of_commands.clone().next(), of_commands.next_back());
    let remark = match (first.and_then(|first| first.old), last.and_then(|last| last.new)) {
        (Some(FileVersion { link: true, .. }), _) | (_, Some(FileVersion { link: true, .. })) => {
            Some("a link".to_owned())
        }
        (Some(old), Some(new)) if old.mode != new.mode => Some(format!("mode {:o} to {:o}", old.mode, new.mode)),
        _ => None,
    };
    FileDiff {
        path: path.to_owned(),
        uri: workspace.uri(&place_of(workspace, path).unwrap_or_else(|| workspace.locate(path))),
        created: own[0].created(),
        deleted: matches!(own[own.len() - 1].made(), Made::ByCommand(touched) if touched.new.is_none()),
        remark,
        reverted: own.iter().all(|each| each.reverted),
        diff: String::new(),
        old_text: None,
        new_text: None,
    }
}

/// The file as it is now but for later turns, without and with the turn's own changes.
fn texts(
    workspace: &Workspace,
    copies: &Copies,
    own: &[&FileChange],
    later: &[&FileChange],
) -> Option<(Arc<Snapshot>, Arc<Snapshot>)> {
    let now = State::current(workspace, &place_of(workspace, own[0].path())?).ok()?;
    let exactly = || {
        let new = without(now.clone(), later, copies).ok()?;
        text_of(without(new.clone(), own, copies).ok()?).zip(text_of(new))
    };
    let loosely = || {
        let new = loosely_without(now.as_ref()?.text()?.clone(), later, copies)?;
        Some((loosely_without(new.clone(), own, copies)?, new))
    };
    exactly().or_else(loosely).filter(|(old, new)| old.text() != new.text())
}

/// `None` for what is no text.
fn as_it_was_made(change: &FileChange, copies: &Copies) -> Option<String> {
    Some(hunk::unified(change.path(), &hunks_of(change, copies)?))
}
