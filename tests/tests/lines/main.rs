//! Judges review and revert on real code, in which each line has an identity that the server never sees.
//!
//! `THRESH_LINES_TRIALS` sets how many files are tried, `THRESH_LINES_SEED` runs one session, and
//! `THRESH_LINES_CODE` names a folder of source files to use in place of the fixtures.

#![cfg(unix)]

mod file;
mod moves;
mod session;
mod verdict;

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use parking_lot::Mutex;

use self::{session::FILES, verdict::Tally};

const USUAL_TRIALS: u64 = 400;
const SHORTEST_FILE: usize = 60;

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|number| number.parse().unwrap())
}

/// The lines of each file.
fn corpus() -> Vec<Vec<String>> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/code");
    let folder = std::env::var_os("THRESH_LINES_CODE").map_or(fixtures, PathBuf::from);
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let texts = paths.iter().filter_map(|path| std::fs::read_to_string(path).ok());
    let files = texts.map(|text| Vec::from_iter(text.lines().map(str::to_owned)));
    files.filter(|lines| lines.len() >= SHORTEST_FILE).collect()
}

#[test]
fn going_back_changes_no_wrong_line_loses_no_text_and_conflicts_only_for_a_reason() {
    let sessions = variable("THRESH_LINES_TRIALS").unwrap_or(USUAL_TRIALS) / FILES as u64;
    let seeds = variable("THRESH_LINES_SEED").map_or(0..sessions, |seed| seed..seed + 1);
    let (corpus, next, total) = (corpus(), AtomicU64::new(seeds.start), Mutex::new(Tally::default()));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while let Some(seed) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|seed| seeds.contains(seed)) {
                    let tally = session::run(seed, &corpus);
                    total.lock().add(tally);
                }
            });
        }
    });
    let Tally { counts, faults } = total.into_inner();
    println!("{counts:#?}");
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    let is_varied =
        ["exact", "conflict beside or inside", "restored", "hunk taken back"].map(|it| counts.contains_key(it));
    assert!(seeds.count() == 1 || is_varied == [true; 4], "{counts:?}");
}
