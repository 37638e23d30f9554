//! The errors that the editor's other language servers find in a file after a change, and did not find before.

use std::{fmt::Write, time::Duration};

use super::Workbench;
use crate::{protocol::Diagnostic, text::clip, workspace::Place};

/// The servers get this many pauses of this length to report.
const POLLS: usize = 6;
const PAUSE: Duration = Duration::from_millis(150);

const MOST_LISTED: usize = 10;
const ERROR_SEVERITY: u8 = 1;

pub struct ErrorWatch<'a> {
    bench: &'a Workbench,
    place: &'a Place,
    before: Vec<Diagnostic>,
}

impl<'a> ErrorWatch<'a> {
    /// `None` if the editor does not tell.
    pub async fn start(bench: &'a Workbench, place: &'a Place) -> Option<Self> {
        Some(Self { bench, place, before: errors(bench, place).await? })
    }

    /// Lines to add to the result, if there are any.
    pub async fn report_new(&self) -> String {
        for _ in 0..POLLS {
            if self.bench.cancel.run_until_cancelled(tokio::time::sleep(PAUSE)).await.is_none() {
                break;
            }
            let Some(now) = errors(self.bench, self.place).await else { break };
            let new = self.without_old(now);
            if !new.is_empty() {
                return self.list(&new);
            }
        }
        String::new()
    }

    /// An error that only moved with its line is not new, so errors are told apart by their words.
    fn without_old(&self, mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
        for old in &self.before {
            let alike = (0..errors.len()).filter(|&index| errors[index].message == old.message);
            if let Some(nearest) = alike.min_by_key(|&index| errors[index].line.abs_diff(old.line)) {
                errors.remove(nearest);
            }
        }
        errors
    }

    fn list(&self, errors: &[Diagnostic]) -> String {
        let mut text = "\nNew errors:".to_owned();
        for error in errors.iter().take(MOST_LISTED) {
            let (line, message) =
                (u64::from(error.line) + 1, clip::one_line(&self.bench.secrets.masked(&error.message), 300));
            _ = write!(text, "\n{}:{line}: {message}", self.place.name);
        }
        text
    }
}

async fn errors(bench: &Workbench, place: &Place) -> Option<Vec<Diagnostic>> {
    let mut diagnostics = bench.services.diagnostics(place).await?;
    diagnostics.retain(|each| each.severity == ERROR_SEVERITY);
    Some(diagnostics)
}
