//! The session's background jobs, and what the model has yet to hear of them.

use std::collections::BTreeMap;

use crate::{
    log::record::{Body, Job, Note, Record, Topic},
    text::clip,
};

#[derive(Clone, Default)]
pub struct Jobs {
    by_number: BTreeMap<u64, Job>,
    ended_untold: Vec<u64>,
    /// The results that began the running jobs may have left the context.
    may_be_forgotten: bool,
}

impl Jobs {
    pub(super) fn apply(&mut self, record: &Record) {
        match &record.body {
            Body::Job(job) => {
                self.ended_untold.extend(job.ended.is_some().then_some(job.number));
                self.by_number.insert(job.number, job.clone());
            }
            Body::Compaction(_) | Body::Rewind(_) => self.may_be_forgotten = self.running().count() > 0,
            Body::Note(Note { about: Topic::Jobs, .. }) => (self.ended_untold, self.may_be_forgotten) = (vec![], false),
            _ => {}
        }
    }

    pub fn get(&self, number: u64) -> Option<&Job> {
        self.by_number.get(&number)
    }

    pub fn next_number(&self) -> u64 {
        self.by_number.keys().next_back().map_or(1, |last| last + 1)
    }

    pub fn running(&self) -> impl Iterator<Item = &Job> {
        self.by_number.values().filter(|job| job.ended.is_none())
    }

    /// `knows_of_end` says whether a result has told the model of that job's end. The note may have no text.
    pub fn news(&self, knows_of_end: impl Fn(u64) -> bool) -> Option<Note> {
        if self.ended_untold.is_empty() && !self.may_be_forgotten {
            return None;
        }
        let ended = self.ended_untold.iter().filter(|&&number| !knows_of_end(number));
        let running = self.running().filter(|_| self.may_be_forgotten);
        let line = |job: &Job| {
            let state = job.ended.as_ref().map_or("is running".to_owned(), |how| format!("has ended: {how}"));
            format!("[Job {} ({}) {state}]", job.number, clip::one_line(&job.command, 60))
        };
        let lines: Vec<String> = ended.map(|number| &self.by_number[number]).chain(running).map(line).collect();
        Some(Note::new(Topic::Jobs, lines.join("\n"), Vec::new()))
    }
}
