//! Measures the real binary: `cargo build --release --workspace && target/release/bench [NAME...]`.
//! `docs/performance.md` has the figures. Memory is read from `/proc`, so it needs Linux.

mod load;
mod session;

use std::time::{Duration, Instant};

use thresh_tests::harness::Editor;

const BENCHMARKS: &[(&str, fn())] = &[
    ("keystroke", load::keystroke),
    ("resume", session::resume),
    ("length", session::length),
    ("sessions", session::many),
    ("buffers", load::buffers),
    ("grep", load::grep),
    ("output", load::output),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the benchmarks are: {}", names.join(", "));
    for (name, run) in BENCHMARKS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|each| each == name))
    {
        println!("{name}");
        run();
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[(sorted.len() - 1) * percent / 100]
}

fn peak_megabytes(editor: &Editor) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.process_id())).unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
}
