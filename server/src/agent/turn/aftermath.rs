//! Logs what a command has done to the files, so that it can be reviewed and reverted.

use std::sync::Arc;

use anyhow::Result;
use tokio::task::{block_in_place, spawn_blocking};

use super::Turn;
use crate::{
    agent::{Host, session::model::Step, unless_cancelled},
    chat::ToolCall,
    config::CommandPolicy,
    log::record::{CommandChanges, FileVersion, Touched},
    text::{Hash, Snapshot, clip, encoding, endings},
    tools::Output,
    workspace::{
        Saves, same_lines,
        tree::{Baseline, Difference, Version},
    },
};

// For one command.
const MOST_FILES: usize = 20_000;
const MOST_BYTES: u64 = 256 << 20;

const MOST_NAMED: usize = 5;

/// Uses the time in which the model writes.
pub fn get_ready(host: &Arc<Host>, step: &Step) {
    if step.settings.permissions.bash == CommandPolicy::Deny {
        return;
    }
    let host = host.clone();
    spawn_blocking(move || {
        host.processes.get_ready();
        if host.tracker.is_cold() {
            _ = host.tracker.baseline(&host.workspace.roots());
        }
    });
}

pub async fn watch(turn: &Turn, call: &ToolCall, command: impl Future<Output = Result<Output>>) -> Result<Output> {
    let host = turn.session.host.clone();
    let saves = host.workspace.watch_saves();
    let looking = spawn_blocking(move || host.tracker.baseline(&host.workspace.roots()));
    let baseline = unless_cancelled(&turn.cancel, looking).await??;
    let output = command.await;
    match baseline.and_then(|baseline| block_in_place(|| keep(turn, &baseline, &saves))) {
        Ok(kept) => kept.log(turn, call)?,
        Err(why) => {
            turn.session.log.warn_once(turn.id, &format!("What commands change cannot be reverted: {why:#}."))?
        }
    }
    output
}

#[derive(Default)]
struct Kept {
    files: Vec<Touched>,
    bytes: u64,
    /// The names of the files that are not covered, each with the reason.
    left_out: Vec<(String, String)>,
}

fn keep(turn: &Turn, baseline: &Baseline, saves: &Saves) -> Result<Kept> {
    let host = &turn.session.host;
    let mut differences = host.tracker.differences(baseline)?;
    // What was there before matters most.
    differences.sort_by_key(|difference| difference.old.is_none());
    let mut kept = Kept::default();
    for difference in differences {
        match kept.touched(host, &difference, saves) {
            Ok(touched) => kept.files.extend(touched),
            Err(why) => kept.left_out.push((host.workspace.place_of_resolved(difference.path).name, why)),
        }
    }
    Ok(kept)
}

impl Kept {
    /// `None` if the change is the user's. The error says why it cannot be kept.
    fn touched(&mut self, host: &Host, difference: &Difference, saves: &Saves) -> Result<Option<Touched>, String> {
        let Difference { path, old, new, new_folders } = difference;
        if path.to_str().is_none() {
            return Err("its name is not Unicode".to_owned());
        } else if self.files.len() == MOST_FILES || self.bytes > MOST_BYTES {
            return Err("the command changed too much".to_owned());
        }
        let place = host.workspace.place_of_resolved(path.clone());
        let (mut old, new) = (old.as_deref().map(read).transpose()?, new.as_deref().map(read).transpose()?);
        if let Some(saved) = host.workspace.saved_during(saves, &place) {
            let Some(as_saved) = unless_last(&saved, old.as_ref(), new.as_ref()) else { return Ok(None) };
            old = Some(as_saved);
        }
        if let Some((_, bytes)) = &old {
            host.frontend.editor().replaced_by_command(&place.name, bytes);
        }
        let secrets = host.config.secrets();
        let holds_key = |(_, bytes): &File| secrets.mask(&String::from_utf8_lossy(bytes)).is_some();
        if old.as_ref().is_some_and(holds_key) {
            return Err("it holds an API key".to_owned());
        }
        // The new text serves only to show the change, and to take it back around later ones.
        let is_worth_keeping = |file: &&File| !holds_key(file) && encoding::may_be_text(&file.1);
        for (_, bytes) in old.iter().chain(new.iter().filter(is_worth_keeping)) {
            host.copies.put(bytes).map_err(|error| format!("no copy could be kept: {error}"))?;
            self.bytes += bytes.len() as u64;
        }
        let [old, new] = [old, new].map(|file| Some(file?.0));
        Ok(Some(Touched { path: place.name, old, new, new_folders: *new_folders }))
    }

    fn log(self, turn: &Turn, call: &ToolCall) -> Result<()> {
        if !self.files.is_empty() {
            turn.session.log.append(turn.id, CommandChanges { call_id: call.id.clone(), files: self.files })?;
        }
        if self.left_out.is_empty() {
            return Ok(());
        }
        let name = |(name, why): &(String, String)| format!("{} ({why})", clip::one_line(name, 120));
        let mut names: Vec<String> = self.left_out.iter().take(MOST_NAMED).map(name).collect();
        names.extend(
            (self.left_out.len() > MOST_NAMED).then(|| format!("and {} more", self.left_out.len() - MOST_NAMED)),
        );
        turn.warn(&format!("The command's changes to these files cannot be reverted: {}.", names.join(", ")))
    }
}

type File = (FileVersion, Vec<u8>);

fn read(version: &Version) -> Result<File, String> {
    let copy = version.copy.as_ref().ok_or("too large, or unreadable")?;
    let bytes = copy.read().map_err(|error| format!("its copy cannot be read: {error}"))?;
    Ok((FileVersion { hash: copy.hash, mode: version.mode, link: version.is_link }, bytes))
}

/// The file as the user saved it, from which the command then went on. `None` if the save was the last word.
fn unless_last(saved: &str, old: Option<&File>, new: Option<&File>) -> Option<File> {
    let decode = |file: Option<&File>| encoding::decode(file?.1.clone());
    if decode(new).is_some_and(|(text, _)| same_lines(&Snapshot::new(text), &Snapshot::new(saved))) {
        return None;
    }
    let (text, format) = decode(old).or_else(|| decode(new)).unwrap_or_default();
    let saved = endings::restore(&text, saved, endings::ending_near(&text, 0));
    let bytes = format.encode(&saved).unwrap_or_else(|_| saved.into_bytes());
    let mode = old.or(new)?.0.mode;
    Some((FileVersion { hash: Hash::of(&bytes), mode, link: false }, bytes))
}
