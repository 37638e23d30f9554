//! The system prompt, the instruction files and the mode: what the model should have been told, against what it has.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use super::{Host, step::Step, turn::Turn};
use crate::{
    context::Budget,
    log::record::{Body, Mode, Note, Setup, Topic},
    text::{Hash, clip, endings, tokens},
    tools,
};

const SYSTEM_PROMPT: &str = include_str!("system_prompt.md");
const FILE_NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const LARGEST_FILE_BYTES: usize = 128 << 10;

/// Listed among the instruction files, since it too can change while a session runs.
const WORKSPACE: &str = "the workspace";

const PLAN_MODE: &str = "[Plan mode is on. edit, write and bash are refused. Read, search, and answer with a plan.]";
const ACT_MODE: &str = "[Plan mode is off. You may change files and run commands again.]";

struct Instructions {
    source: String,
    text: String,
}

impl Turn {
    /// A change is appended as a note, which keeps the cache. It moves into the system prompt once the cache is lost
    /// anyway.
    pub(super) fn tell_instructions(&self, step: &Step) -> Result<()> {
        let session = &self.session;
        let (used, told, is_free) = {
            let view = &session.lock().conversation.view;
            let used = view.ledger.files().filter(|(_, file)| file.last_used.is_some());
            let folders: BTreeSet<&Path> = used.filter_map(|(path, _)| Path::new(path).parent()).collect();
            (
                folders.into_iter().map(Path::to_owned).collect(),
                view.told_instructions(),
                view.setup.is_none() || view.cold,
            )
        };
        let wanted = gather(&session.host, used);
        let hashes: BTreeMap<String, Hash> =
            wanted.iter().map(|each| (each.source.clone(), Hash::of(&each.text))).collect();
        if told == hashes {
            let size = session.lock().conversation.view.setup_size();
            refuse_oversized(size, &wanted, &step.budget)?;
        } else {
            let setup = tokio::task::block_in_place(|| setup(&wanted, hashes));
            let notes = notes(&wanted, &told, &setup.instructions);
            let [size, size_of_notes] = [setup.tokens, notes.iter().map(|note| note.tokens).sum()]
                .map(|tokens| session.lock().conversation.view.scaled(tokens));
            refuse_oversized(size, &wanted, &step.budget)?;
            let bodies = if is_free || size_of_notes > step.budget.threshold / 4 {
                vec![setup.into()]
            } else {
                notes.into_iter().map(Body::from).collect()
            };
            session.append(&mut session.lock(), self.id, bodies)?;
        }

        let (mode, told_mode) = {
            let conversation = &session.lock().conversation;
            (conversation.mode, conversation.view.told_mode())
        };
        if mode != told_mode {
            session.log(
                self.id,
                Note::new(Topic::Mode { mode }, if mode == Mode::Plan { PLAN_MODE } else { ACT_MODE }, Vec::new()),
            )?;
        }
        Ok(())
    }
}

fn setup(wanted: &[Instructions], instructions: BTreeMap<String, Hash>) -> Setup {
    let mut system = endings::to_lf(SYSTEM_PROMPT).into_owned();
    wanted.iter().for_each(|each| _ = write!(system, "\n# From {}\n{}\n", each.source, each.text));
    let tools = tools::specs();
    let tokens = tokens::of_message(&system) + tokens::count(&serde_json::json!(tools).to_string());
    Setup { system: system.into(), tools: tools.into(), instructions, tokens }
}

fn notes(wanted: &[Instructions], told: &BTreeMap<String, Hash>, hashes: &BTreeMap<String, Hash>) -> Vec<Note> {
    let note = |source: &String, text: String| {
        Note::new(Topic::Instructions { path: source.clone(), hash: hashes.get(source).copied() }, text, Vec::new())
    };
    let changed = wanted.iter().filter(|each| told.get(&each.source) != hashes.get(&each.source));
    let changed = changed.map(|Instructions { source, text }| {
        note(source, format!("[Instructions from {source}, in place of any earlier ones]\n{text}"))
    });
    let gone = told.keys().filter(|source| !hashes.contains_key(*source));
    changed
        .chain(gone.map(|source| note(source, format!("[The instructions from {source} no longer apply]"))))
        .collect()
}

fn refuse_oversized(size: u64, wanted: &[Instructions], budget: &Budget) -> Result<()> {
    if size < budget.threshold {
        return Ok(());
    }
    let files: Vec<&str> =
        wanted.iter().map(|each| each.source.as_str()).filter(|source| *source != WORKSPACE).collect();
    let (with, fix) = match files[..] {
        [] => (String::new(), "Use"),
        _ => (format!(" (with {})", files.join(", ")), "Shorten the instructions, or use"),
    };
    bail!(
        "The system prompt{with} and the tool definitions alone take about {size} tokens, and the threshold in a window \
         of {} is {}. {fix} a larger window.",
        budget.window,
        budget.threshold
    )
}

/// From the general to the particular: the user's own, then each root's, then those of the folders in use.
fn gather(host: &Host, used_folders: Vec<PathBuf>) -> Vec<Instructions> {
    let (workspace, roots) = (&host.workspace, host.workspace.roots());
    let mut text = format!("Paths are relative to {}, on {}.", roots[0].display(), std::env::consts::OS);
    roots[1..].iter().for_each(|root| _ = write!(text, " It also holds {}.", root.display()));
    let mut found = vec![Instructions { source: WORKSPACE.to_owned(), text }];

    let read = |path: &Path, must_be_harmless: bool| {
        let place = path.exists().then(|| workspace.locate_path(path))?;
        // A repository must not be able to send a file from elsewhere to the model by linking to it.
        let text =
            workspace.document(&place).ok().filter(|_| !must_be_harmless || workspace.caution(&place).is_none())?.text;
        Some(clip::middle(endings::to_lf(text.text()).trim(), LARGEST_FILE_BYTES)).filter(|text| !text.is_empty())
    };
    let own = read(&host.config.paths.instructions_file(), false);
    found.extend(own.map(|text| Instructions { source: "the user's own AGENTS.md".to_owned(), text }));

    let used: Vec<PathBuf> = used_folders.iter().map(|folder| roots[0].join(folder)).collect();
    let within = |folder: &&Path| roots.iter().any(|root| folder.starts_with(root));
    let folders: BTreeSet<&Path> =
        used.iter().chain(&roots).flat_map(|folder| folder.ancestors().take_while(within)).collect();
    found.extend(folders.into_iter().filter_map(|folder| {
        let (path, text) = FILE_NAMES
            .iter()
            .map(|name| folder.join(name))
            .find_map(|path| read(&path, true).map(|text| (path, text)))?;
        Some(Instructions { source: workspace.place_of_resolved(path).name, text })
    }));
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_system_prompt_is_under_a_thousand_tokens() {
        assert!(crate::text::tokens::count(super::SYSTEM_PROMPT) < 1000);
    }
}
