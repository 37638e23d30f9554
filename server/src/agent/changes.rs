//! Carries out an `edit` or a `write`: plan, ask, plan again on the text as it is by then, log, apply.

use std::{fmt::Write, sync::Arc, time::Duration};

use anyhow::Result;

use super::{step::Step, turn::Turn};
use crate::{
    chat::ToolCall,
    log::record::{Change, SightKind},
    protocol::Diagnostic,
    text::{Snapshot, clip, hunk},
    tools::{Output, edit, read, write},
    workspace::{Applied, ApplyError, Document, Origin, Place, ReadError},
};

/// A reload takes one attempt, and each keystroke that lands in between takes another.
pub(super) const ATTEMPTS: usize = 6;

/// Other language servers get this many pauses of this length to report on an edit.
const DIAGNOSTIC_POLLS: (usize, Duration) = (6, Duration::from_millis(150));
const MOST_ERRORS_LISTED: usize = 10;

pub(super) enum FileTool {
    Edit(edit::Args),
    Write(write::Args),
}

struct Planned {
    current: Option<Document>,
    new: Arc<Snapshot>,
}

impl Planned {
    fn old(&self) -> Option<&Snapshot> {
        self.current.as_ref().map(|document| &*document.text)
    }
}

impl Turn {
    pub(super) async fn change_file(&self, step: &Step, call: &ToolCall, tool: FileTool) -> Result<Output> {
        Ok(self.try_change(step, call, &tool).await?.unwrap_or_else(Output::error))
    }

    /// The inner error is for the model.
    async fn try_change(&self, step: &Step, call: &ToolCall, tool: &FileTool) -> Result<Result<Output, String>> {
        macro_rules! or_refuse {
            ($verdict:expr) => {
                match $verdict {
                    Ok(value) => value,
                    Err(refusal) => return Ok(Err(refusal)),
                }
            };
        }
        let host = &self.session.host;
        let (FileTool::Edit(edit::Args { path, .. }) | FileTool::Write(write::Args { path, .. })) = tool;
        let place = host.workspace.locate(path);
        or_refuse!(self.forbids(step.settings.permissions.edit, "edit"));
        let planned = self.plan(&place, tool);
        if planned.is_err() {
            or_refuse!(self.may_read(call, &place).await?);
        }
        let planned = or_refuse!(planned);
        or_refuse!(self.may_change(step, call, &place, planned.old(), &planned.new).await?);
        or_refuse!(self.forbids(step.settings.permissions.edit, "edit"));
        if host.workspace.locate(path) != place {
            return Ok(Err(format!("Nothing was changed: {path} now leads to another file.")));
        }
        let is_open = planned.current.as_ref().is_some_and(|document| !matches!(document.origin, Origin::Disk { .. }));
        let errors_before = if is_open { self.errors(&place).await } else { None };

        let is_current = |planned: &Planned| {
            let now = host.workspace.document(&place).ok().map(|document| document.text);
            now.zip(planned.current.as_ref()).is_some_and(|(now, then)| !is_open && Arc::ptr_eq(&now, &then.text))
        };
        let mut still_good = Some(planned).filter(is_current);
        for _ in 0..ATTEMPTS {
            let Planned { current, new } = or_refuse!(still_good.take().map_or_else(|| self.plan(&place, tool), Ok));
            let found = current.as_ref().map(|document| document.text.clone());
            let hunks = hunk::between(found.as_deref().unwrap_or(&Snapshot::new("")), &new);
            if hunks.is_empty() && found.is_some() {
                return Ok(Ok(Output::text("No change: the file already has that text.")));
            }
            let kind = match tool {
                _ if found.is_none() => SightKind::Created,
                FileTool::Edit(_) => SightKind::Edited,
                FileTool::Write(_) => SightKind::Written,
            };
            let seen = edit::seen(&place.name, found, &new, &hunks, kind);
            let created = kind == SightKind::Created;
            self.session.log(
                self.id,
                Change { call_id: call.id.clone(), path: place.name.clone(), created, hash: new.hash(), hunks },
            )?;
            let mut text = match host.workspace.apply(host.frontend.editor(), &place, current.as_ref(), &new).await {
                Ok(Applied::OnDisk) if created => "Created.".to_owned(),
                Ok(Applied::OnDisk) => "Applied.".to_owned(),
                Ok(Applied::InBuffer(Some(reason))) => format!("Applied in the editor, but not saved: {reason}."),
                Ok(Applied::InBuffer(None)) => {
                    format!("Applied, but not saved{}.", current.as_ref().map_or("", Document::remark))
                }
                Err(ApplyError::Outdated) => continue,
                Err(ApplyError::Failed(reason)) => return Ok(Err(format!("Cannot change {}: {reason}.", place.name))),
            };
            self.session.remember_told(&place.name, &new);
            if let Some(before) = errors_before {
                text += &self.new_errors(&place, before).await;
            }
            return Ok(Ok(Output { seen: vec![seen], ..Output::text(text) }));
        }
        Ok(Err(format!("Nothing was changed: {} keeps changing. Someone may be typing in it.", place.name)))
    }

    fn plan(&self, place: &Place, tool: &FileTool) -> Result<Planned, String> {
        let workspace = &self.session.host.workspace;
        let current = match (workspace.document(place), tool) {
            (Ok(document), _) => Some(document),
            (Err(ReadError::Missing), FileTool::Write(_)) => None,
            (Err(error), _) => return Err(read::explain(workspace, place, &error)),
        };
        let old = current.as_ref().map(|document| &*document.text);
        let new = match tool {
            FileTool::Edit(args) => edit::apply(old.map_or("", Snapshot::text), &args.edits)?,
            FileTool::Write(args) => {
                if let Some(old) = old {
                    let state = self.session.lock();
                    let last_told =
                        state.scratch.last_told.iter().find(|(path, _)| *path == place.name).map(|(_, file)| &**file);
                    write::refuse_blind(&place.name, old, state.conversation.view.ledger.get(&place.name), last_told)?;
                }
                write::apply(old, &args.content)?
            }
        };
        Ok(Planned { current, new: Arc::new(Snapshot::new(new)) })
    }

    /// `None` if the editor does not tell.
    async fn errors(&self, place: &Place) -> Option<Vec<Diagnostic>> {
        let host = &self.session.host;
        let mut diagnostics = host.frontend.editor_state(Some(vec![host.workspace.uri(place)])).await?.diagnostics;
        diagnostics.retain(|each| each.severity == 1 && host.workspace.locate_uri(&each.uri).name == place.name);
        Some(diagnostics)
    }

    /// An error that only moved with its line is not new, so errors are told apart by their words.
    async fn new_errors(&self, place: &Place, before: Vec<Diagnostic>) -> String {
        for _ in 0..DIAGNOSTIC_POLLS.0 {
            if super::unless_cancelled(&self.cancel, tokio::time::sleep(DIAGNOSTIC_POLLS.1)).await.is_err() {
                break;
            }
            let Some(mut errors) = self.errors(place).await else { break };
            for old in &before {
                let same = errors.iter().enumerate().filter(|(_, error)| error.message == old.message);
                same.min_by_key(|(_, error)| error.line.abs_diff(old.line))
                    .map(|(index, _)| index)
                    .map(|index| errors.remove(index));
            }
            if !errors.is_empty() {
                let mut text = "\nNew errors:".to_owned();
                for error in errors.iter().take(MOST_ERRORS_LISTED) {
                    _ = write!(
                        text,
                        "\n{}:{}: {}",
                        place.name,
                        error.line as u64 + 1,
                        clip::one_line(&error.message, 300)
                    );
                }
                return text;
            }
        }
        String::new()
    }
}
