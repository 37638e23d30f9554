//! What the user can do to the context: preview, prune, undo, pin, drop, and change the mode or the model.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{
    Session,
    compaction::{self, Drafted},
    message, report,
    room::Backoff,
    step::Step,
    turn::Turn,
};
use crate::{
    context::{
        Conversation, Entry, EntryKind, Policy, Source, View,
        prune::{Plan, Rewrite},
        stub::{Draft, Reason},
    },
    log::record::{Body, Mode, ModeChosen, Pin, Record, SightKind, Topic, Trigger, Undo},
    protocol::{Preview, Resized},
    text::tokens,
};

pub(super) struct PendingPreview {
    drafted: Drafted,
    /// The id of the first record after the preview began.
    since: u64,
}

/// An entry by its id, or a file by its name.
enum Target {
    Entry(u64),
    File(String),
}

impl Session {
    /// Waits for the step that is running, and keeps the next from starting.
    async fn between_steps(self: &Arc<Self>) -> Result<(tokio::sync::MutexGuard<'_, ()>, Turn, Step)> {
        let gate = self.step_gate.lock().await;
        let (turn, step) = self.outside_turn().await?;
        Ok((gate, turn, step))
    }

    async fn outside_turn(self: &Arc<Self>) -> Result<(Turn, Step)> {
        let turn = Turn { session: self.clone(), id: 0, cancel: self.closed.child_token() };
        let step = self.step(0, false, &turn.cancel).await?;
        Ok((turn, step))
    }

    pub async fn preview(self: &Arc<Self>, focus: Option<String>) -> Result<Preview> {
        let (turn, step) = self.outside_turn().await?;
        let (since, open_turn) = {
            let state = self.lock();
            (state.conversation.next_id(), state.queue.running_turn())
        };
        let drafted = turn.draft_on_command(&step, open_turn, focus).await?;
        let files = self.current_files();
        let state = &mut *self.lock();
        let conversation = &state.conversation;
        let (cut, rewrite) =
            compaction::checkpoint_for(conversation, &step.budget, &files, Trigger::Manual, open_turn, &drafted);
        state.scratch.previews_made += 1;
        let preview = Preview {
            preview_id: state.scratch.previews_made,
            summary: drafted.summary.text.clone(),
            before: rewrite.before,
            after: rewrite.after,
            dropped: report::entries(&conversation.view, &conversation.view.entries[..cut]),
        };
        state.scratch.previews.insert(preview.preview_id, PendingPreview { drafted, since });
        Ok(preview)
    }

    /// A refused preview stays, so that its summary can be changed and tried again.
    pub async fn apply_preview(self: &Arc<Self>, preview_id: u64, edited: Option<String>) -> Result<Resized> {
        let (_gate, turn, step) = self.between_steps().await?;
        let (drafted, open_turn) = {
            let state = self.lock();
            let pending = state.scratch.previews.get(&preview_id).context("That preview is gone. Make a new one.")?;
            let mut since = state.conversation.records.iter().rev().take_while(|record| record.id >= pending.since);
            if since.any(|record| matches!(record.body, Body::Compaction(_) | Body::Undo(_) | Body::Rewind(_))) {
                bail!("The past has been compacted, undone or rewound since that preview. Make a new one.");
            }
            let mut summary = pending.drafted.summary.clone();
            summary.text = edited.unwrap_or(summary.text).trim().to_owned();
            let (size, room) =
                (state.conversation.view.scaled(tokens::count(&summary.text)), step.budget.threshold / 3);
            if summary.text.is_empty() {
                bail!("The summary is empty.");
            } else if size > room {
                bail!("The summary is too long: {size} tokens, where {room} fit.");
            }
            (Drafted { through: pending.drafted.through, summary }, state.queue.running_turn())
        };
        let (before, after) = turn.commit(&step.budget, &self.sync_files(0)?, Trigger::Manual, open_turn, drafted)?;
        self.lock().scratch.previews.clear();
        Ok(Resized { before, after })
    }

    pub fn discard_preview(&self, preview_id: u64) {
        self.lock().scratch.previews.remove(&preview_id);
    }

    pub async fn prune(self: &Arc<Self>) -> Result<Resized> {
        let (_gate, turn, step) = self.between_steps().await?;
        let files = self.current_files();
        let plan = |conversation: &Conversation, files: &_| {
            let plan = Plan::new(&conversation.view, files, Policy::manual(&step.budget));
            plan.records(&conversation.view, files, Trigger::Manual, conversation.next_id())
                .filter(|rewrite| rewrite.after < rewrite.before)
        };
        // Only pinned files are refreshed. Without any, there is no need to tell of changes to copies that now go.
        let has_pinned_files = !self.lock().conversation.view.pinned_files.is_empty();
        let files = if has_pinned_files { self.sync_files(0)? } else { files };
        let (before, after) =
            turn.rewrite(|conversation| plan(conversation, &files))?.context("There is nothing to prune.")?;
        Ok(Resized { before, after })
    }

    pub async fn undo(self: &Arc<Self>) -> Result<Resized> {
        let (_gate, _, step) = self.between_steps().await?;
        let mut state = self.lock();
        let conversation = &state.conversation;
        let of = *conversation.rewrites.last().context("There is no prune or compaction to undo.")?;
        let mut undo = Undo { of, before: conversation.view.size(), after: 0 };
        undo.after = conversation
            .view_with(Record {
                id: conversation.next_id(),
                time: Default::default(),
                turn: 0,
                body: undo.clone().into(),
            })
            .size();
        if undo.after > step.budget.ceiling {
            bail!(
                "That cannot be undone: the context would be {} tokens, too many for the window of {}.",
                undo.after,
                step.budget.window
            );
        }
        self.append(&mut state, 0, vec![undo.clone().into()])?;
        state.scratch.just_undone = true;
        state.scratch.rent = Default::default();
        // Above the threshold, the very next request would compact again.
        if undo.after > step.budget.threshold {
            let reason = "The context is past its threshold. Room is made again once it has grown.".to_owned();
            state.scratch.backoff = Some(Backoff { retry_at: undo.after + step.budget.backoff(), reason });
        }
        Ok(Resized { before: undo.before, after: undo.after })
    }

    fn target(&self, entry_id: Option<u64>, path: Option<&str>) -> Result<Target> {
        match (entry_id, path) {
            (Some(id), None) => Ok(Target::Entry(id)),
            (None, Some(path)) => Ok(Target::File(self.host.workspace.locate(path).name)),
            _ => bail!("Name either an entry or a file."),
        }
    }

    pub async fn pin(self: &Arc<Self>, entry_id: Option<u64>, path: Option<&str>, pinned: bool) -> Result<()> {
        let target = self.target(entry_id, path)?;
        let (_gate, _, step) = self.between_steps().await?;
        if pinned {
            self.prepare_pin(&step, &target)?;
        }
        match target {
            Target::Entry(id) => self.log(0, Pin { entry: Some(id), path: None, pinned }),
            Target::File(path) => self.log(0, Pin { entry: None, path: Some(path), pinned }),
        }
    }

    /// Checks that the pin fits, and brings in a file of which the context holds nothing.
    fn prepare_pin(&self, step: &Step, target: &Target) -> Result<()> {
        let mut view = self.lock().conversation.view.clone();
        let mut attached = None;
        match target {
            Target::Entry(id) => match entry(&view, *id)? {
                Entry { pruned: true, .. } => {
                    bail!("Entry {id} has been pruned. Undo that, or let the agent recall it.")
                }
                Entry { source: Source::Checkpoint, .. } => {
                    bail!("A checkpoint cannot be pinned: the next one carries it on.")
                }
                _ => _ = view.pinned_entries.insert(*id),
            },
            Target::File(path) => {
                if view.ledger.get(path).is_none_or(|file| file.lines.is_empty()) {
                    let workspace = &self.host.workspace;
                    let output =
                        message::read_excerpt(workspace, &(workspace.locate(path), None), self.limits(&step.budget));
                    if output.is_error {
                        bail!("{}", output.text);
                    }
                    attached = Some(output);
                }
                view.pinned_files.insert(path.clone());
            }
        }
        let record_tokens = |id: &u64| Some(tokens::count(&self.lock().conversation.record(*id)?.content()?.0));
        let lines = view.pinned_files.iter().filter_map(|path| view.ledger.get(path)).flat_map(|file| &file.lines);
        let tokens = view.pinned_entries.iter().filter_map(record_tokens).sum::<u64>()
            + tokens::count(&lines.flat_map(|line| [line.text(), "\n"]).collect::<String>())
            + attached.as_ref().map_or(0, |output| tokens::count(&output.text));
        let (size, room) = (view.scaled(tokens), step.budget.pins());
        if size > room {
            bail!("The pins would take {size} tokens, and this window has room for {room}. Unpin something first.");
        }
        attached.map_or(Ok(()), |output| self.log_note(0, Topic::Attachment, output))
    }

    pub async fn drop_from_context(self: &Arc<Self>, entry_id: Option<u64>, path: Option<&str>) -> Result<Resized> {
        let target = self.target(entry_id, path)?;
        let (_gate, turn, _) = self.between_steps().await?;
        let view = self.lock().conversation.view.clone();
        let dropped: Vec<&Entry> = match &target {
            Target::Entry(id) => match entry(&view, *id)? {
                Entry { source: Source::Checkpoint, .. } => {
                    bail!("A checkpoint cannot be dropped. Compact again to shorten it.")
                }
                entry if entry.kind() == EntryKind::System => {
                    bail!("Instructions cannot be dropped. Change their file instead.")
                }
                entry => vec![entry],
            },
            Target::File(path) => {
                let holds = |entry: &&Entry| {
                    entry
                        .copies
                        .iter()
                        .any(|copy| copy.path == *path && (copy.kind != SightKind::Glimpse || entry.copies.len() == 1))
                };
                view.entries.iter().filter(holds).collect()
            }
        };
        if let (Target::File(path), []) = (&target, &dropped[..]) {
            bail!("The context holds no copy of {path}.");
        }
        for id in dropped.iter().map(|entry| entry.id).filter(|id| view.pinned_entries.contains(id)) {
            self.log(0, Pin { entry: Some(id), path: None, pinned: false })?;
        }
        if let Target::File(path) = &target
            && view.pinned_files.contains(path)
        {
            self.log(0, Pin { entry: None, path: Some(path.clone()), pinned: false })?;
        }
        let stubs = dropped.iter().map(|entry| Draft::new(entry, Reason::Dropped).finish()).collect();
        let sizes = turn.rewrite(|conversation| {
            Rewrite::prune(&conversation.view, stubs, Vec::new(), Trigger::Manual, conversation.next_id())
        })?;
        sizes.map(|(before, after)| Resized { before, after }).context("There is nothing to drop.")
    }

    pub fn set_mode(&self, mode: Mode) -> Result<()> {
        let mut state = self.lock();
        if state.conversation.mode == mode {
            Ok(())
        } else {
            self.append(&mut state, 0, vec![ModeChosen { mode }.into()])
        }
    }

    /// During a turn, the switch waits for the step's end: the reply that is on its way is the old model's.
    pub async fn set_model(&self, profile: &str) -> Result<()> {
        let model = self.host.model(&*self.host.config.settings()?, profile, true).await?;
        let _gate = self.step_gate.lock().await;
        self.lock().scratch.learned_window = None;
        self.choose_model(0, profile, &model.info).map(drop)
    }
}

fn entry(view: &View, id: u64) -> Result<&Entry> {
    view.entries
        .iter()
        .find(|entry| entry.id == id && id != 0)
        .with_context(|| format!("The context has no entry {id}."))
}
