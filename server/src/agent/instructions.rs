//! The system prompt, the instruction files and the mode: what the model should have been told, against what it has.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use super::{Host, Session, session::model::Step};
use crate::{
    config::CommandPolicy,
    context::{Budget, View},
    log::record::{Body, Mode, Note, Setup, Topic},
    text::{Hash, clip, endings, tokens},
    tools::Toolbox,
    workspace::{Place, git},
};

const SYSTEM_PROMPT: &str = include_str!("system_prompt.md");
const HEADING: &str = "\n# From ";
const FILE_NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const LARGEST_FILE_BYTES: usize = 128 << 10;

/// Listed among the instruction files, since it too can change while a session runs.
const WORKSPACE: &str = "the workspace";

const PLAN_MODE: &str = "[Plan mode is on. Changes and commands are refused. Read, search, and answer with a plan.]";
const PLAN_MODE_IN_SANDBOX: &str =
    "[Plan mode is on. Changes are refused, and commands can only read. Read, search, and answer with a plan.]";
const ACT_MODE: &str = "[Plan mode is off. You may change files and run commands again.]";

struct Instructions {
    source: String,
    text: String,
}

pub fn tell(session: &Session, turn: u64, step: &Step, at_prompt: bool) -> Result<()> {
    let news = {
        let conversation = session.log.conversation();
        let mut news = changed_instructions(&session.host, &conversation.view, step, at_prompt)?;
        let mode = conversation.mode;
        if mode != conversation.view.told_mode() {
            let text = match mode {
                Mode::Plan if session.grants.lock().policy(&step.settings) == CommandPolicy::Sandbox => {
                    PLAN_MODE_IN_SANDBOX
                }
                Mode::Plan => PLAN_MODE,
                Mode::Act => ACT_MODE,
            };
            news.push(Note::new(Topic::Mode { mode }, text, Vec::new()).into());
        }
        news
    };
    if news.is_empty() { Ok(()) } else { session.log.append_all(turn, |_| news) }
}

/// A change is appended as a note, which keeps the cache. It moves into the system prompt once the cache is lost
/// anyway. Another release's system prompt and tools are replaced at a prompt, where no reasoning is lost by it.
fn changed_instructions(host: &Host, view: &View, step: &Step, at_prompt: bool) -> Result<Vec<Body>> {
    let wanted = gather(host, folders_in_use(view));
    let hashes: BTreeMap<String, Hash> =
        wanted.iter().map(|each| (each.source.clone(), Hash::of(&each.text))).collect();
    let told = view.told_instructions();
    let is_outdated = view.setup.as_ref().is_none_or(|setup| at_prompt && !is_this_release(setup, &step.tools));
    if told == hashes && !is_outdated {
        refuse_oversized(view.setup_size(), &wanted, &step.budget)?;
        return Ok(Vec::new());
    }
    let setup = tokio::task::block_in_place(|| setup(&wanted, hashes, &step.tools, branch_to_name(host, view)));
    refuse_oversized(view.scaled(setup.tokens), &wanted, &step.budget)?;
    let notes = notes(&wanted, &told, &setup.instructions);
    let size_of_notes = view.scaled(notes.iter().map(|note| note.tokens).sum());
    if is_outdated || view.cold || size_of_notes > step.budget.threshold / 4 {
        return Ok(vec![setup.into()]);
    }
    Ok(notes.into_iter().map(Body::from).collect())
}

fn folders_in_use(view: &View) -> Vec<PathBuf> {
    let used = view.ledger.files().filter(|(_, file)| file.last_used.is_some());
    let folders: BTreeSet<&Path> = used.filter_map(|(path, _)| Path::new(path).parent()).collect();
    folders.into_iter().map(Path::to_owned).collect()
}

/// A switch is told by a notice, together with what it has changed.
fn branch_to_name(host: &Host, view: &View) -> Option<String> {
    view.branch.name.clone().or_else(|| git::branch(&host.workspace.root()))
}

fn is_this_release(setup: &Setup, tools: &Toolbox) -> bool {
    let after_prompt = setup.system.strip_prefix(&*endings::to_lf(SYSTEM_PROMPT));
    after_prompt.is_some_and(|rest| rest.starts_with(HEADING)) && *setup.tools == *tools.specs()
}

fn setup(
    wanted: &[Instructions],
    instructions: BTreeMap<String, Hash>,
    tools: &Toolbox,
    branch: Option<String>,
) -> Setup {
    let mut system = endings::to_lf(SYSTEM_PROMPT).into_owned();
    for Instructions { source, text } in wanted {
        _ = write!(system, "{HEADING}{source}\n{text}\n");
        if let (WORKSPACE, Some(branch)) = (source.as_str(), &branch) {
            _ = writeln!(system, "The git branch is {branch}, unless a later message names another.");
        }
    }
    let tokens = tokens::of_message(&system) + tokens::count(&serde_json::json!(tools.specs()).to_string());
    Setup { system: system.into(), tools: tools.specs().into(), instructions, branch, tokens }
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

/// From the general to the particular: the user's own, the repository's, each root's, then those of the folders in use.
fn gather(host: &Host, used_folders: Vec<PathBuf>) -> Vec<Instructions> {
    let (workspace, roots) = (&host.workspace, host.workspace.roots());
    let mut text = format!("Paths are relative to {}, on {}.", roots[0].display(), std::env::consts::OS);
    for root in &roots[1..] {
        _ = write!(text, " It also holds {}.", root.display());
    }
    _ = write!(
        text,
        " Today is {}.",
        jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d")
    );
    let mut found = vec![Instructions { source: WORKSPACE.to_owned(), text }];

    // A workspace such as `packages/web` is under the rules of its whole repository.
    let tops: Vec<&Path> = roots.iter().map(|root| git::root(root).unwrap_or(root)).collect();
    // A repository must not be able to send a file from elsewhere to the model by linking to it.
    let is_harmless = |place: &Place| match (workspace.caution(place), &place.path) {
        (None, _) => true,
        (Some(_), Some(path)) if !workspace.holds(place) && !place.looks_secret() => {
            tops.iter().any(|top| path.starts_with(top)) && path.extension().is_some_and(|ending| ending == "md")
        }
        _ => false,
    };
    let read = |path: &Path, must_be_harmless: bool| {
        let place = path
            .exists()
            .then(|| workspace.locate_path(path))
            .filter(|place| !must_be_harmless || is_harmless(place))?;
        let text = host.config.secrets().masked(&endings::to_lf(workspace.document(&place).ok()?.text.text()));
        Some(clip::middle(text.trim(), LARGEST_FILE_BYTES)).filter(|text| !text.is_empty())
    };
    let own = read(&host.config.paths.instructions_file(), false);
    found.extend(own.map(|text| Instructions { source: "the user's own AGENTS.md".to_owned(), text }));

    let used: Vec<PathBuf> = used_folders.iter().map(|folder| roots[0].join(folder)).collect();
    let within = |folder: &&Path| tops.iter().any(|top| folder.starts_with(top));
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
