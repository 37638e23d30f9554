//! A plan that the user has approved stays pinned until it is done.

use super::View;
use crate::{
    chat::{Stop, text_of},
    log::record::{Mode, Reply, TodoStatus},
};

/// How many turns a plan stays pinned if the model keeps no list of tasks to show when it is done.
const TURNS_WITHOUT_TASKS: u32 = 5;

#[derive(Debug, Clone, Default)]
pub struct PlanState {
    /// The last answer, if it was given in plan mode and no prompt has followed it.
    pub proposal: Option<u64>,
    /// All answers of this stretch of plan mode. The last may only amend the one before.
    pub answers: Vec<u64>,
    approved: Option<u64>,
    turns_since: u32,
}

impl View {
    pub(super) fn note_proposal(&mut self, id: u64, reply: &Reply) {
        let is_answer =
            reply.stop == Stop::Done && self.open_calls.is_empty() && !text_of(&reply.parts).trim().is_empty();
        self.plan.proposal = (is_answer && self.told_mode() == Mode::Plan).then_some(id);
        match self.told_mode() {
            Mode::Plan => self.plan.answers.extend(self.plan.proposal),
            Mode::Act => self.plan.answers.clear(),
        }
    }

    pub(super) fn approve_plan(&mut self, entry: u64) {
        self.release_plan();
        self.pinned_entries.insert(entry);
        self.plan = PlanState { approved: Some(entry), ..PlanState::default() };
    }

    /// At the end of a turn that the model has completed.
    pub(super) fn release_plan_if_done(&mut self) {
        let Some(approved) = self.plan.approved else { return };
        self.plan.turns_since += 1;
        let is_done = match self.focus.todo_entry > Some(approved) {
            true => self.focus.todos.iter().all(|todo| todo.status == TodoStatus::Done),
            false => self.plan.turns_since >= TURNS_WITHOUT_TASKS,
        };
        if is_done {
            self.release_plan();
        }
    }

    fn release_plan(&mut self) {
        if let Some(entry) = self.plan.approved.take() {
            self.pinned_entries.remove(&entry);
        }
    }
}
