//! Goes back in several files, in an order that never deletes the only copy of anything.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use tokio::{sync::MutexGuard, task::block_in_place};

use super::{
    catch_up::catch_up,
    folders::Folders,
    history_of, push, timeline_of,
    write::{self, Target},
};
use crate::{
    agent::Session,
    context::FileChange,
    history::{CurrentFile, Wish, place_of},
    log::record::GoingBack,
    protocol::{Conflict, Reverted},
};

/// One action of the user's, which a restore undoes as a whole.
pub struct Batch<'a> {
    pub session: &'a Session,
    pub id: u64,
    pub outcome: Reverted,
    _one_at_a_time: MutexGuard<'a, ()>,
}

/// What to go back on.
pub struct Request {
    /// By each file's name.
    pub wishes: BTreeMap<String, Wish>,
    /// The turns that go whole, with their empty folders.
    pub turns: BTreeSet<u64>,
    /// The user has named the file, and so knows whose change it is.
    pub is_named: bool,
}

impl<'a> Batch<'a> {
    pub async fn begin(session: &'a Session) -> Result<Self> {
        let _one_at_a_time = session.review.going_back.lock().await;
        session.review.not_found.lock().clear();
        catch_up(session).await?;
        Ok(Self { session, id: session.log.conversation().next_id(), outcome: Reverted::default(), _one_at_a_time })
    }

    pub async fn finish(mut self) -> Reverted {
        self.outcome.reverted.sort();
        self.outcome.conflicts.sort_by(|a, b| a.path.cmp(&b.path));
        self.session.env.evict_copies();
        push::send(self.session).await;
        self.outcome
    }

    pub fn note(&mut self, name: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.outcome.reverted.push(name.to_owned()),
            Err(reason) => {
                self.outcome.conflicts.push(Conflict { path: name.to_owned(), reason: format!("{reason:#}") })
            }
        }
    }

    pub async fn go_back(&mut self, mut request: Request) {
        let (session, workspace) = (self.session, &self.session.env.workspace);
        block_in_place(|| add_sources(session, &mut request.wishes));
        let mut guard = Guard::new(session, &request);
        let (mut plain, mut made, mut obstructed) = (Vec::new(), Vec::new(), Vec::new());
        for (name, changes) in &guard.changes {
            let has_source =
                changes.iter().any(|change| change.by_command().is_some_and(|touched| touched.from.is_some()));
            if place_of(workspace, name).path.is_some_and(|path| CurrentFile::is_obstructed(&path)) {
                obstructed.push(name.clone());
            } else if has_source || changes.first().is_some_and(FileChange::created) {
                made.push(name.clone());
            } else {
                plain.push(name.clone());
            }
        }

        // A new file goes only once what it was made from is back. But it may itself stand where an old one belongs.
        for name in &plain {
            self.file(name, &request, &mut guard).await;
        }
        for name in &made {
            self.file(name, &request, &mut guard).await;
        }
        let folders = Folders::of(&session.log.conversation().files, workspace, &request.turns);
        folders.remove_made(made.iter().chain(&obstructed));
        for name in &obstructed {
            self.file(name, &request, &mut guard).await;
        }
        folders.bring_back();
    }

    async fn file(&mut self, name: &str, request: &Request, guard: &mut Guard) {
        let (session, batch) = (self.session, self.id);
        let decide = |file: &CurrentFile| {
            let plan = history_of(session, file, &timeline_of(session, name)).plan(&request.wishes[name])?;
            let record = GoingBack {
                batch,
                lines: plan.lines.for_log(),
                changes: Vec::from_iter(plan.gone),
                line: plan.line,
                ..GoingBack::default()
            };
            if file.disk.as_ref().map(|now| now.version) != plan.disk.as_ref().map(|then| then.version) {
                let involved = record.involved();
                for change in guard.changes[name].iter().filter(|change| involved.contains(&change.id())) {
                    guard.check(change, plan.disk.is_none())?;
                }
            }
            Ok(Target { shown: plan.shown, disk: plan.disk, record, restores_beneath: None })
        };
        let outcome = write::write(session, name, decide).await;
        if outcome.is_err() {
            guard.note_failure(name);
        }
        self.note(name, outcome);
    }
}

/// Going back on a file that was moved or packed brings back the one that it was made from.
fn add_sources(session: &Session, wishes: &mut BTreeMap<String, Wish>) {
    let mut unchecked: Vec<String> = wishes.keys().cloned().collect();
    while let Some(name) = unchecked.pop() {
        let (timeline, wish) = (timeline_of(session, &name), wishes[&name].clone());
        let is_undone = |change: &FileChange| {
            let file = CurrentFile::read(&session.env.workspace, &name);
            let plan = file.and_then(|file| history_of(session, &file, &timeline).plan(&wish));
            plan.is_ok_and(|plan| plan.gone.contains(&change.id()))
        };
        for change in timeline.changes().filter(|change| wish.covers(change)) {
            let source = change.by_command().and_then(|touched| touched.from.as_ref());
            let Some(source) = source.filter(|source| !wishes.contains_key(*source)) else { continue };
            let of_source = timeline_of(session, source);
            let deletion = of_source.changes().find(|other| other.id() == change.id() && other.deleted());
            if let Some(deletion) = deletion.filter(|deletion| !deletion.is_reverted && is_undone(change)) {
                let goes_whole = matches!(wish, Wish::TakeBackAll) && deletion.is_open();
                wishes
                    .insert(source.clone(), if goes_whole { wish.clone() } else { Wish::Revert([change.id()].into()) });
                unchecked.push(source.clone());
            }
        }
    }
}

/// Knows what a command's file must not be taken back for.
struct Guard {
    /// By name, the changes that are gone back on.
    changes: BTreeMap<String, Vec<FileChange>>,
    /// By turn, what its commands deleted and is not back, each with the id of that command's record.
    missing: HashMap<u64, Vec<(u64, String)>>,
    failed: BTreeSet<String>,
    is_named: bool,
}

impl Guard {
    fn new(session: &Session, request: &Request) -> Self {
        let (conversation, root) = (session.log.conversation(), session.env.workspace.root());
        let covered = |(name, wish): (&String, &Wish)| {
            let changes = conversation.files.get(name).into_iter().flat_map(|timeline| timeline.changes());
            (name.clone(), changes.filter(|change| wish.covers(change)).cloned().collect())
        };
        let mut missing = HashMap::<_, Vec<_>>::new();
        for (record, changes) in conversation.files.commands() {
            let lost = changes.lost.iter().filter(|name| root.join(name).symlink_metadata().is_err());
            missing.entry(record.turn).or_default().extend(lost.map(|name| (record.id, name.clone())));
        }
        Self {
            changes: request.wishes.iter().map(covered).collect(),
            missing,
            failed: BTreeSet::new(),
            is_named: request.is_named,
        }
    }

    fn note_failure(&mut self, name: &str) {
        self.failed.insert(name.to_owned());
        for deletion in self.changes[name].iter().filter(|change| change.deleted()) {
            self.missing.entry(deletion.turn()).or_default().push((deletion.id(), name.to_owned()));
        }
    }

    fn check(&self, change: &FileChange, deletes: bool) -> Result<()> {
        let Some(touched) = change.by_command() else { return Ok(()) };
        if touched.shared && !self.is_named {
            bail!(
                "it changed while another session's command ran too, so that may have done it; name the file to go back anyway"
            );
        } else if touched.moved_in {
            bail!("it was moved here from a place of which no copy is kept, so it may be the only one");
        }
        let missing = self.missing.get(&change.turn()).into_iter().flatten();
        let mut deleted_since = missing.filter(|(command, _)| *command >= change.id()).map(|(_, name)| name);
        let failed_source = touched.from.as_ref().filter(|source| self.failed.contains(*source));
        if let Some(source) = failed_source.or(deleted_since.next().filter(|_| deletes && change.created())) {
            bail!("it may have been made from {source}, which cannot be brought back");
        }
        // Its source may itself have come from somewhere.
        let of_source = touched.from.as_ref().and_then(|source| self.changes.get(source)).into_iter().flatten();
        of_source.filter(|earlier| earlier.id() < change.id()).try_for_each(|earlier| self.check(earlier, deletes))
    }
}
