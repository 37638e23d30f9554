//! What the user can do to single parts of the context: prune, pin and drop.

use anyhow::{Context, Result, bail};

use super::{between_steps, commit, rewrite};
use crate::{
    agent::{
        NO_TURN, Session,
        session::{files, model::StepConfig, results},
    },
    context::{Budget, Conversation, Entry, Files, Policy, Rewrite, Source, View, dropping, prune::Plan},
    log::record::{Pin, Stub, Topic, Trigger},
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
            (None, Some(path)) => Ok(Self::File(session.env.workspace.locate(path).name)),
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
    prune_with(session, Policy::manual).await?.context("There is nothing to prune.")
}

pub(in crate::agent) async fn clear_exploration(session: &Session) -> Result<()> {
    prune_with(session, Policy::clearing).await.map(drop)
}

async fn prune_with(session: &Session, policy: fn(&Budget) -> Policy) -> Result<Option<Resized>> {
    let (_gate, step) = between_steps(session).await?;
    let files = files::follow(session, NO_TURN)?;
    rewrite(session, NO_TURN, |Conversation { view, .. }| {
        Plan::new(view, policy(&step.budget)).records(view, &files, Trigger::Manual).filter(Rewrite::shrinks)
    })
}

pub async fn pin(session: &Session, entry_id: Option<u64>, path: Option<&str>, pinned: bool) -> Result<()> {
    let target = Target::new(session, entry_id, path)?;
    let (_gate, step) = between_steps(session).await?;
    let files = files::follow(session, NO_TURN)?;
    if pinned && let Some(attachment) = prepare_pin(session, &step, &target, &files)? {
        results::log_note(session, NO_TURN, Topic::Attachment, attachment)?;
    }
    session.log.append(NO_TURN, target.pin(pinned))
}

/// Checks that the pin fits. For a file of which the context holds nothing, gives the text to bring in.
fn prepare_pin(session: &Session, step: &StepConfig, target: &Target, files: &Files) -> Result<Option<Output>> {
    let (conversation, workspace) = (session.log.conversation(), &session.env.workspace);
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
        Target::File(path) if view.ledger.get(path).is_some_and(|file| file.holds_lines()) => {}
        Target::File(path) => {
            let output = read::show(
                workspace,
                &session.env.config.secrets(),
                &workspace.locate(path),
                read::ALL_LINES,
                step.limits(view),
            );
            if output.is_error {
                bail!("{}", output.text);
            } else if !output.images.is_empty() {
                bail!("An image is pinned by its entry. Attach it first.");
            }
            attachment = Some(output);
        }
    }
    let tokens = pinned_tokens(&conversation, &view.after(&[target.pin(true).into()]), files)
        + attachment.as_ref().map_or(0, |output| tokens::count(&output.text));
    let (size, space) = (view.scaled(tokens), step.budget.pins());
    if size > space {
        bail!("The pins would take {size} tokens, and this window has room for {space}. Unpin something first.");
    }
    Ok(attachment)
}

fn pinned_tokens(conversation: &Conversation, view: &View, files: &Files) -> u64 {
    let of_entry = |id: &u64| Some(tokens::count(&conversation.record(*id)?.content()?.0));
    let of_file = |path: &String| {
        let (known, file) = (view.ledger.get(path)?, files.get(path)?);
        let in_file = known.standing().into_iter().filter(|lines| lines.end <= file.line_count());
        Some(in_file.map(|lines| tokens::count(file.exact(lines))).sum::<u64>())
    };
    view.pinned_entries.iter().filter_map(of_entry).chain(view.pinned_files.iter().filter_map(of_file)).sum()
}

pub async fn drop_from_context(session: &Session, entry_id: Option<u64>, path: Option<&str>) -> Result<Resized> {
    let target = Target::new(session, entry_id, path)?;
    let _between_steps = between_steps(session).await?;
    let dropping = plan_drop(&session.log.conversation(), target)?;
    session.abandon_background_summary().await;
    commit(session, NO_TURN, dropping)
}

fn plan_drop(conversation: &Conversation, target: Target) -> Result<Rewrite> {
    let view = &conversation.view;
    Ok(match target {
        Target::Entry(id) => with_unpins(view, dropping::entry(conversation, entry(view, id)?)?, []),
        Target::File(path) => with_unpins(view, dropping::file(conversation, &path)?, [path]),
    })
}

fn with_unpins(view: &View, stubs: Vec<Stub>, paths: impl IntoIterator<Item = String>) -> Rewrite {
    let entries = stubs.iter().map(|stub| stub.id).filter(|id| view.pinned_entries.contains(id)).map(Target::Entry);
    let files = paths.into_iter().filter(|path| view.pinned_files.contains(path)).map(Target::File);
    let unpins = entries.chain(files).map(|target| target.pin(false)).collect();
    Rewrite::drop(view, stubs, unpins)
}

/// Drops what was new in a refused request, and says whether there was any. The caller holds the step gate.
pub(in crate::agent) fn drop_unanswered(session: &Session, turn: u64) -> Result<bool> {
    let dropped = rewrite(session, turn, |conversation| {
        let (stubs, paths) = dropping::unanswered(conversation);
        (!stubs.is_empty()).then(|| with_unpins(&conversation.view, stubs, paths))
    })?;
    Ok(dropped.is_some())
}

fn entry(view: &View, id: u64) -> Result<&Entry> {
    view.with_carried()
        .find(|entry| entry.id == id && id != 0)
        .with_context(|| format!("The context has no entry {id}."))
}
