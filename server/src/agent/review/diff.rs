//! What a turn has changed.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};

use crate::{
    context::FileChange,
    protocol::{FileDiff, TurnDiff},
    text::{Snapshot, hunk},
    workspace::Workspace,
};

/// A turn and its files. Without a turn, the last one that has changes in force.
pub fn changed_files(
    all: &[FileChange],
    workspace: &Workspace,
    turn: Option<u64>,
    path: Option<&str>,
) -> (Option<u64>, BTreeSet<String>) {
    let name = path.map(|path| workspace.locate(path).name);
    let of_file = || all.iter().filter(|each| name.as_ref().is_none_or(|name| *name == each.change().path));
    let turn = turn.or_else(|| of_file().rfind(|each| !each.reverted).or(of_file().next_back()).map(FileChange::turn));
    (turn, of_file().filter(|each| Some(each.turn()) == turn).map(|each| each.change().path.clone()).collect())
}

pub fn diff_of(all: &[FileChange], workspace: &Workspace, turn: Option<u64>, path: Option<&str>) -> TurnDiff {
    let (turn_id, paths) = changed_files(all, workspace, turn, path);
    let describe = |path: String| {
        let of_file = || all.iter().filter(|each| each.change().path == path);
        let own: Vec<&FileChange> = of_file().filter(|each| Some(each.turn()) == turn_id).collect();
        let later: Vec<&FileChange> = of_file().filter(|each| Some(each.turn()) > turn_id && !each.reverted).collect();
        let (place, reverted) = (workspace.locate(&path), own.iter().all(|each| each.reverted));
        let texts = workspace.document(&place).ok().filter(|_| !reverted).and_then(|document| {
            let new = without(&document.text, &later).ok()?;
            Some((without(&new, &own).ok()?, new)).filter(|(old, new)| old.text() != new.text())
        });
        let diff = match &texts {
            Some((old, new)) => hunk::unified(&path, &hunk::between(old, new)),
            None => own.iter().map(|each| hunk::unified(&path, &each.change().hunks)).collect(),
        };
        let (old_text, new_text) = texts.map(|(old, new)| (old.text().to_owned(), new.text().to_owned())).unzip();
        FileDiff {
            uri: workspace.uri(&place),
            created: own[0].change().created,
            reverted,
            diff,
            old_text,
            new_text,
            path,
        }
    };
    TurnDiff { turn_id, files: paths.into_iter().map(describe).collect() }
}

pub fn without(text: &Snapshot, changes: &[&FileChange]) -> Result<Snapshot> {
    changes.iter().rev().try_fold(Snapshot::new(text.text()), |text, each| {
        let old = hunk::revert(&text, &each.change().hunks)
            .map_err(|line| anyhow!("the lines near {line} have been changed since"))?;
        Ok(Snapshot::new(old))
    })
}
