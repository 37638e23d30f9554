//! Asks the editor's language servers, in bounded time, and says plainly why there is no answer.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::{runtime::Handle, time::timeout_at};

use super::Insight;
use crate::{
    protocol::{RelayAnswer, RelayParams},
    text::{Snapshot, clip},
    tools::Workbench,
    workspace::{Place, position::Encoding},
};

/// The total time for all of one tool call's questions to the servers.
const TIMEOUT: Duration = Duration::from_secs(20);

/// A server that is busy is asked again and again for this long.
const TIMEOUT_WHILE_BUSY: Duration = Duration::from_secs(8);
const PAUSE: Duration = Duration::from_millis(400);

pub struct Servers<'a> {
    pub bench: &'a Workbench,
    insight: Insight,
    started: Instant,
}

pub struct Answers {
    /// The results of the servers that gave any.
    pub results: Vec<(Value, Encoding)>,
    /// Why the results may be incomplete, as in `pyright is still indexing`.
    pub doubt: Option<String>,
}

/// A last line for a result that may be incomplete. Empty if there is no doubt.
pub fn incomplete(doubt: Option<&str>) -> String {
    doubt.map(|doubt| format!("\n[This may not be all: {doubt}.]")).unwrap_or_default()
}

impl<'a> Servers<'a> {
    pub fn new(bench: &'a Workbench, insight: Insight) -> Self {
        Self { bench, insight, started: Instant::now() }
    }

    pub fn about_file(&self, method: &str, place: &Place) -> Result<Answers, String> {
        let uri = self.bench.workspace.uri(place);
        self.ask(method, Some(place), json!({ "textDocument": { "uri": uri } }), None)
    }

    /// `at` is a text and an offset in it, for a method that takes a position.
    pub fn ask(
        &self,
        method: &str,
        place: Option<&Place>,
        params: Value,
        at: Option<(&Snapshot, usize)>,
    ) -> Result<Answers, String> {
        let positions = |(file, offset): (&Snapshot, usize)| {
            Encoding::NAMED.map(|(name, encoding)| (name.to_owned(), encoding.position(file, offset))).into()
        };
        let uri = place.map(|place| self.bench.workspace.uri(place));
        let request = RelayParams { method: method.to_owned(), uri, params, positions: at.map(positions) };
        loop {
            let answers = self.relay(request.clone())?;
            if answers.is_empty() {
                let what = place.map_or("this workspace", |place| &place.name);
                return Err(format!("No language server in the editor can do that for {what}. {INSTEAD}"));
            }
            let is_busy = answers.iter().any(|answer| answer.busy.is_some());
            // A result about a single file is complete even while the server is busy with others.
            let is_enough = answers.iter().any(has_result) && !needs_all_files(method);
            if !is_busy || is_enough || self.started.elapsed() > TIMEOUT_WHILE_BUSY {
                return self.gather(answers);
            }
            self.pause(PAUSE)?;
        }
    }

    fn relay(&self, request: RelayParams) -> Result<Vec<RelayAnswer>, String> {
        if self.insight != Insight::Servers {
            return Ok(Vec::new());
        }
        let answer = self.wait(self.bench.services.relay(request))?;
        Ok(answer.map_err(|problem| format!("The language servers could not be asked: {problem}. {INSTEAD}"))?.answers)
    }

    fn gather(&self, answers: Vec<RelayAnswer>) -> Result<Answers, String> {
        let short = |text: &str| clip::one_line(&self.bench.secrets.masked(text), 300);
        let doubt_of = |answer: &RelayAnswer| match (&answer.busy, &answer.error) {
            (Some(work), _) => Some(format!("{} is still busy ({})", answer.server, short(work))),
            (None, Some(error)) => Some(format!("{} refused or failed ({})", answer.server, short(error))),
            (None, None) => None,
        };
        let doubt = answers.iter().find_map(doubt_of);
        let later = if answers.iter().any(|answer| answer.busy.is_some()) { " Try again later." } else { "" };
        let encoding =
            |answer: &RelayAnswer| answer.encoding.as_deref().and_then(Encoding::from_name).unwrap_or_default();
        let results: Vec<(Value, Encoding)> = answers
            .into_iter()
            .filter(has_result)
            .map(|answer| (encoding(&answer), answer))
            .map(|(encoding, answer)| (answer.result.unwrap_or_default(), encoding))
            .collect();
        match doubt {
            Some(doubt) if results.is_empty() => Err(format!("No answer: {doubt}.{later} {INSTEAD}")),
            doubt => Ok(Answers { results, doubt }),
        }
    }

    pub fn pause(&self, time: Duration) -> Result<(), String> {
        self.wait(async { tokio::time::sleep(time).await })
    }

    /// Blocks the thread until `work` is done, the call's time is up, or the turn is cancelled.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        let in_time = async { timeout_at((self.started + TIMEOUT).into(), work).await };
        match Handle::current().block_on(self.bench.cancel.run_until_cancelled(in_time)) {
            Some(Ok(done)) => Ok(done),
            Some(Err(_)) => {
                Err(format!("The language server did not answer in {} seconds. {INSTEAD}", TIMEOUT.as_secs()))
            }
            None => Err("Cancelled.".to_owned()),
        }
    }
}

pub const INSTEAD: &str = "Use grep, read and edit instead.";

fn needs_all_files(method: &str) -> bool {
    matches!(method, "textDocument/references" | "textDocument/rename" | "textDocument/diagnostic" | "workspace/symbol")
}

fn has_result(answer: &RelayAnswer) -> bool {
    answer.result.as_ref().is_some_and(|result| !result.is_null() && *result != json!([]) && *result != json!({}))
}
