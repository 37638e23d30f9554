//! What the tools that change one file share: plan, plan again on the text as it is once allowed, log, apply.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use tokio::task::block_in_place;

use super::{Diff, Effect, Output, Prepared, Seen, Workbench, new_errors::ErrorWatch, read};
use crate::{
    log::record::{Move, Sight, SightKind, Span},
    text::{
        Snapshot,
        hunk::{self, Hunk},
    },
    workspace::{APPLY_ATTEMPTS, Applied, ApplyError, Document, Place, ReadError},
};

/// How a tool gets from a file's text to the new one.
pub trait Rewriter: Send + Sync + 'static {
    const SIGHT: SightKind;
    const CREATES: bool;

    /// `old` is `None` for a file that does not exist. The error is for the model.
    fn new_text(&self, bench: &Workbench, place: &Place, old: Option<&Snapshot>) -> Result<String, String>;
}

pub fn prepare(bench: Workbench, spelling: String, rewriter: impl Rewriter) -> Prepared {
    let place = bench.workspace.locate(&spelling);
    let change = FileChange { bench, spelling, place: place.clone(), rewriter };
    match change.plan() {
        Ok(plan) => {
            let diff = Diff { old: plan.old().cloned(), new: plan.new.clone() };
            Prepared::new(Effect::Change(place, Some(diff)), change.carry_out(plan))
        }
        Err(refusal) => Prepared::new(Effect::Change(place, None), async { Ok(Output::error(refusal)) }),
    }
}

struct FileChange<R> {
    bench: Workbench,
    /// The path as the model gave it.
    spelling: String,
    place: Place,
    rewriter: R,
}

struct Plan {
    current: Option<Document>,
    new: Arc<Snapshot>,
    hunks: Vec<Hunk>,
}

enum Attempt {
    Applied(Output),
    /// The file was not changed, and trying again would not change it.
    Over(Output),
    Outdated,
}

impl Plan {
    fn old(&self) -> Option<&Arc<Snapshot>> {
        self.current.as_ref().map(|document| &document.text)
    }
}

impl<R: Rewriter> FileChange<R> {
    fn plan(&self) -> Result<Plan, String> {
        let workspace = &self.bench.workspace;
        let current = match workspace.document(&self.place) {
            Ok(document) => Some(document),
            Err(ReadError::Missing) if R::CREATES => None,
            Err(error) => return Err(read::explain(workspace, &self.place, &error)),
        };
        let old = current.as_ref().map(|document| &*document.text);
        let new = Arc::new(Snapshot::new(self.rewriter.new_text(&self.bench, &self.place, old)?));
        let hunks = hunk::between(old.unwrap_or(&Snapshot::new("")), &new);
        Ok(Plan { current, new, hunks })
    }

    /// The user may have typed, or moved files, while they were being asked.
    async fn carry_out(self, first_plan: Plan) -> Result<Output> {
        if self.bench.workspace.locate(&self.spelling) != self.place {
            return Ok(Output::error(format!("Nothing was changed: {} now leads to another file.", self.spelling)));
        }
        let is_open = first_plan.current.as_ref().is_some_and(Document::is_open);
        let errors = if is_open { ErrorWatch::start(&self.bench, &self.place).await } else { None };

        let mut ready = self.still_holds(&first_plan).then_some(first_plan);
        for _ in 0..APPLY_ATTEMPTS {
            let plan = match ready.take().map_or_else(|| block_in_place(|| self.plan()), Ok) {
                Ok(plan) => plan,
                Err(refusal) => return Ok(Output::error(refusal)),
            };
            match self.attempt(plan).await? {
                Attempt::Outdated => {}
                Attempt::Over(output) => return Ok(output),
                Attempt::Applied(mut output) => {
                    if let Some(errors) = errors {
                        output.text += &errors.report_new().await;
                    }
                    return Ok(output);
                }
            }
        }
        let name = &self.place.name;
        Ok(Output::error(format!("Nothing was changed: {name} keeps changing. Someone may be typing in it.")))
    }

    /// Only for a closed file: a buffer may have been saved or reloaded without a change to its text.
    fn still_holds(&self, plan: &Plan) -> bool {
        match (&plan.current, self.bench.workspace.document(&self.place)) {
            (Some(then), Ok(now)) => !then.is_open() && Arc::ptr_eq(&then.text, &now.text),
            _ => false,
        }
    }

    async fn attempt(&self, plan: Plan) -> Result<Attempt> {
        let (Workbench { workspace, services, .. }, name) = (&self.bench, &self.place.name);
        let created = plan.current.is_none();
        if plan.hunks.is_empty() && !created {
            return Ok(Attempt::Over(Output::text("No change: the file already has that text.")));
        }
        let seen = seen(name, &plan, if created { SightKind::Created } else { R::SIGHT });
        services.log_change(name, created, plan.new.hash(), plan.hunks)?;
        let text = match workspace.apply(services.editor(), &self.place, plan.current.as_ref(), &plan.new).await {
            Ok(Applied::OnDisk) if created => "Created.".to_owned(),
            Ok(Applied::OnDisk) => "Applied.".to_owned(),
            Ok(Applied::InBuffer(Some(reason))) => format!("Applied in the editor, but not saved: {reason}."),
            Ok(Applied::InBuffer(None)) => {
                format!("Applied, but not saved{}.", plan.current.as_ref().map_or("", Document::remark))
            }
            Err(ApplyError::Outdated) => return Ok(Attempt::Outdated),
            Err(ApplyError::Failed(reason)) => {
                return Ok(Attempt::Over(Output::error(format!("Cannot change {name}: {reason}."))));
            }
        };
        Ok(Attempt::Applied(Output { seen: vec![seen], ..Output::text(text) }))
    }
}

/// What the model knows of a file once its own change is applied.
fn seen(path: &str, plan: &Plan, kind: SightKind) -> Seen {
    let Plan { new, hunks, .. } = plan;
    let (mut moves, mut from, mut to) = (Vec::new(), 0, 0);
    for hunk in hunks {
        moves.push(Move { from, to, count: hunk.old_line - from });
        (from, to) = (hunk.old_lines().end, hunk.new_lines().end);
    }
    moves.push(Move { from, to, count: new.line_count() - to });
    moves.retain(|step| step.count > 0);
    let known: Vec<Range<usize>> = match kind {
        SightKind::Edited => hunks.iter().map(Hunk::new_lines).collect(),
        _ => std::iter::once(0..new.line_count()).collect(),
    };
    let spans =
        known.into_iter().filter(|lines| !lines.is_empty()).map(|lines| Span::with_text(lines.start, new.shown(lines)));
    let sight = Sight { moves: Some(moves), ..Sight::of(path, new, kind, spans.collect()) };
    Seen { found: plan.old().cloned(), left: new.clone(), sight }
}
