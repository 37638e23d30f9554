//! Counts what was judged, and describes each fault well enough to debug it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fmt::{self, Write},
    fs,
    path::{Path, PathBuf},
};

use thresh_tests::fake::Seen;

use super::run::{FILES, Run};
use crate::judge::{Claim, FileNow, Mark, Notices, Source, Verdict};

const FAULTS_SHOWN_PER_SEED: u64 = 3;
const TRAIL_SHOWN: usize = 8;

#[derive(Default)]
pub struct Tally {
    pub requests: u64,
    pub turns: u64,
    pub failed_turns: u64,
    pub notices: Notices,
    pub upheld: BTreeMap<Source, u64>,
    /// Requests in which a line was stale that had not been so in the request before.
    pub faults: u64,
    pub faulty_seeds: BTreeSet<u64>,
    faults_by_source: BTreeMap<Source, u64>,
    stale_requests: u64,
    last_stale: HashSet<Mark>,
}

impl Tally {
    pub fn plus(mut self, other: Self) -> Self {
        self.requests += other.requests;
        self.turns += other.turns;
        self.failed_turns += other.failed_turns;
        self.faults += other.faults;
        self.stale_requests += other.stale_requests;
        self.faulty_seeds.extend(other.faulty_seeds);
        self.count_notices(other.notices);
        for (source, count) in other.upheld {
            *self.upheld.entry(source).or_default() += count;
        }
        for (source, count) in other.faults_by_source {
            *self.faults_by_source.entry(source).or_default() += count;
        }
        self
    }

    fn count_notices(&mut self, notices: Notices) {
        self.notices.exact += notices.exact;
        self.notices.blanket += notices.blanket;
        self.notices.gone += notices.gone;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Notices { exact, blanket, gone } = self.notices;
        writeln!(f, "{} requests in {} turns, of which {} failed", self.requests, self.turns, self.failed_turns)?;
        writeln!(f, "notices: {exact} exact, {blanket} blanket, {gone} of a file that is gone")?;
        writeln!(f, "true lines: {:?}", self.upheld)?;
        write!(f, "{} faults, seen in {} requests: {:?}", self.faults, self.stale_requests, self.faults_by_source)
    }
}

impl Run {
    pub fn record(&mut self, request: &Seen, files: &HashMap<String, FileNow>, verdict: Verdict) {
        let tally = &mut self.tally;
        tally.count_notices(verdict.new_notices);
        verdict.upheld.iter().for_each(|claim| *tally.upheld.entry(claim.source).or_default() += 1);
        tally.stale_requests += u64::from(!verdict.stale.is_empty());
        let new: Vec<&Claim> = verdict.stale.iter().filter(|claim| !tally.last_stale.contains(&claim.mark)).collect();
        tally.last_stale = verdict.stale.iter().map(|claim| claim.mark).collect();
        let Some(first) = new.first() else { return };
        tally.faults += 1;
        tally.faulty_seeds.insert(self.seed);
        for source in new.iter().map(|claim| claim.source).collect::<BTreeSet<_>>() {
            *tally.faults_by_source.entry(source).or_default() += 1;
        }
        if tally.faults <= FAULTS_SHOWN_PER_SEED {
            let brief = self.describe(request, first, new.len());
            let file = self.save_evidence(request, files, &brief, &new);
            println!("{brief}  all of it: {}\n", file.display());
        }
    }

    fn describe(&self, request: &Seen, claim: &Claim, stale_lines: usize) -> String {
        let Claim { mark, count, source, message, .. } = claim;
        let mut text = format!(
            "seed {}, request {}: message {message} ({source:?}) shows {mark} {count}x, and {stale_lines} in all are stale\n",
            self.seed, self.tally.requests
        );
        let about_the_file = format!("[{} ", mark.path());
        // An edit shows its lines in the reply that made the call.
        let reply = request.messages[..*message].iter().rposition(|message| message.role == "assistant");
        for (index, message) in request.messages.iter().enumerate().skip(reply.unwrap_or(0)) {
            let is_relevant = |line: &&str| line.contains(&mark.to_string()) || line.starts_with(&about_the_file);
            let first = message.text.lines().next().unwrap_or_default();
            for line in message.text.lines().filter(is_relevant).take(2) {
                let more = if line == first { "" } else { line };
                _ = writeln!(text, "  {index} {}: {first:.150} | {more:.80}", message.role);
            }
        }
        for step in &self.trail[self.trail.len().saturating_sub(TRAIL_SHOWN)..] {
            _ = writeln!(text, "  > {step:.150}");
        }
        text
    }

    /// Writes the request, the files and all that was done, and beside that the session's log.
    fn save_evidence(&self, request: &Seen, files: &HashMap<String, FileNow>, brief: &str, new: &[&Claim]) -> PathBuf {
        let mut text = brief.to_owned();
        new.iter().for_each(|claim| _ = writeln!(text, "{} {claim:?}", claim.mark));
        for (index, message) in request.messages.iter().enumerate() {
            _ = writeln!(text, "\n==== message {index}, {}\n{}", message.role, message.text);
        }
        for path in FILES {
            _ = writeln!(text, "\n==== {path} on disk\n{}", files[path].disk);
            if let Some(buffer) = &files[path].unsaved_buffer {
                _ = writeln!(text, "\n==== {path} in its unsaved buffer\n{buffer}");
            }
        }
        _ = writeln!(text, "\n==== what was done\n{}", self.trail.join("\n"));

        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("promise");
        let file = folder.join(format!("seed-{}-request-{}.txt", self.seed, self.tally.requests));
        fs::create_dir_all(folder).unwrap();
        fs::write(&file, text).unwrap();
        fs::copy(&self.editor.log_path, file.with_extension("jsonl")).unwrap();
        file
    }
}
