//! What the user can do to single parts of the context: prune, pin and drop.

use anyhow::{Context, Result, bail};

use super::{between_steps, rewrite};
use crate::{
    agent::{
        NO_TURN, Session,
        session::{files, model::Step, results},
    },
    context::{
        Conversation, Entry, EntryKind, Policy, Rewrite, Source, View,
        prune::Plan,
        stub::{Draft, Reason},
    },
    log::record::{Pin, SightKind, Topic, Trigger},
    protocol::Resized,
    text::tokens,
    tools::{Output, read},
};

/// An entry by its id, or a file by its name.
enum Target {
    Entry(u64),
    File(String),
}

impl Target {
    fn new(session: &Session, entry_id: Option<u64>, path: Option<&str>) -> Result<Self> {
        match (entry_id, path) {
            (Some(id), None) => Ok(Self::Entry(id)),
            (None, Some(path)) => Ok(Self::File(session.host.workspace.locate(path).name)),
            _ => bail!("Name either an entry or a file."),
        }
    }

    fn pin(&self, pinned: bool) -> Pin {
        match self {
            Self::Entry(id) => Pin { entry: Some(*id), path: None, pinned },
            Self::File(path) => Pin { entry: None, path: Some(path.clone()), pinned },
        }
    }
}

pub async fn prune(session: &Session) -> Result<Resized> {
    let (_gate, step) = between_steps(session).await?;
    // Only pinned files are refreshed. Without any, there is no need to tell of changes to copies that now go.
    let has_pinned_files = !session.log.conversation().view.pinned_files.is_empty();
    let files = if has_pinned_files { files::sync(session, NO_TURN)? } else { files::current(session) };
    let resized = rewrite(session, NO_TURN, |Conversation { view, .. }| {
        Plan::new(view, &files, Policy::manual(&step.budget))
            .records(view, &files, Trigger::Manual)
            .filter(Rewrite::shrinks)
    })?;
    resized.context("There is nothing to prune.")
}

pub async fn pin(session: &Session, entry_id: Option<u64>, path: Option<&str>, pinned: bool) -> Result<()> {
    let target = Target::new(session, entry_id, path)?;
    let (_gate, step) = between_steps(session).await?;
    if pinned && let Some(attachment) = prepare_pin(session, &step, &target)? {
        results::log_note(session, NO_TURN, Topic::Attachment, attachment)?;
    }
    session.log.append(NO_TURN, target.pin(pinned))
}

/// Checks that the pin fits. For a file of which the context holds nothing, gives the text to bring in.
fn prepare_pin(session: &Session, step: &Step, target: &Target) -> Result<Option<Output>> {
    let (conversation, workspace) = (session.log.conversation(), &session.host.workspace);
    let view = &conversation.view;
    let mut attachment = None;
    match target {
        Target::Entry(id) => match entry(view, *id)? {
            Entry { pruned: true, .. } => bail!("Entry {id} has been pruned. Undo that, or let the agent recall it."),
            Entry { source: Source::Checkpoint, .. } => {
                bail!("A checkpoint cannot be pinned: the next one carries it on.")
            }
            _ => {}
        },
        Target::File(path) if view.ledger.get(path).is_some_and(|file| !file.lines.is_empty()) => {}
        Target::File(path) => {
            let output = read::show(workspace, &workspace.locate(path), read::ALL_LINES, step.limits(view));
            if output.is_error {
                bail!("{}", output.text);
            }
            attachment = Some(output);
        }
    }
    let tokens = pinned_tokens(&conversation, &view.after(&[target.pin(true).into()]))
        + attachment.as_ref().map_or(0, |output| tokens::count(&output.text));
    let (size, room) = (view.scaled(tokens), step.budget.pins());
    if size > room {
        bail!("The pins would take {size} tokens, and this window has room for {room}. Unpin something first.");
    }
    Ok(attachment)
}

fn pinned_tokens(conversation: &Conversation, view: &View) -> u64 {
    let of_entry = |id: &u64| Some(tokens::count(&conversation.record(*id)?.content()?.0));
    let lines = view.pinned_files.iter().filter_map(|path| view.ledger.get(path)).flat_map(|file| &file.lines);
    view.pinned_entries.iter().filter_map(of_entry).sum::<u64>()
        + tokens::count(&lines.flat_map(|line| [line.text(), "\n"]).collect::<String>())
}

pub async fn drop_from_context(session: &Session, entry_id: Option<u64>, path: Option<&str>) -> Result<Resized> {
    let target = Target::new(session, entry_id, path)?;
    let _between_steps = between_steps(session).await?;
    let view = session.log.conversation().view.clone();
    let dropped = entries_to_drop(&view, &target)?;
    for entry in dropped.iter().filter(|entry| view.pinned_entries.contains(&entry.id)) {
        session.log.append(NO_TURN, Target::Entry(entry.id).pin(false))?;
    }
    if matches!(&target, Target::File(path) if view.pinned_files.contains(path)) {
        session.log.append(NO_TURN, target.pin(false))?;
    }
    let stubs = dropped.iter().map(|entry| Draft::new(entry, Reason::Dropped).finish()).collect();
    let resized = rewrite(session, NO_TURN, |now| Rewrite::prune(&now.view, stubs, Vec::new(), Trigger::Manual))?;
    resized.context("There is nothing to drop.")
}

fn entries_to_drop<'a>(view: &'a View, target: &Target) -> Result<Vec<&'a Entry>> {
    match target {
        Target::Entry(id) => match entry(view, *id)? {
            Entry { source: Source::Checkpoint, .. } => {
                bail!("A checkpoint cannot be dropped. Compact again to shorten it.")
            }
            entry if entry.kind() == EntryKind::System => {
                bail!("Instructions cannot be dropped. Change their file instead.")
            }
            entry => Ok(vec![entry]),
        },
        Target::File(path) => {
            let holds = |entry: &&Entry| {
                entry
                    .copies
                    .iter()
                    .any(|copy| copy.path == *path && (copy.kind != SightKind::Glimpse || entry.copies.len() == 1))
            };
            let entries: Vec<&Entry> = view.entries.iter().filter(holds).collect();
            if entries.is_empty() {
                bail!("The context holds no copy of {path}.");
            }
            Ok(entries)
        }
    }
}

fn entry(view: &View, id: u64) -> Result<&Entry> {
    view.entries
        .iter()
        .find(|entry| entry.id == id && id != 0)
        .with_context(|| format!("The context has no entry {id}."))
}
