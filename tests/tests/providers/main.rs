//! The real binary against the fake model, through each API and dialect.

mod caching;
mod discovery;
mod doctor;
mod failures;
mod keys;
mod layers;
mod quirks;
mod reasoning;
mod sessions;
mod strictness;
mod tls;
mod usage;

use thresh_tests::fake::Api;
use thresh_tests::harness::Project;

fn project(api: Api, window: u64) -> Project {
    Project::new(window).with("model.provider", api.provider())
}

/// A base URL on loopback that refuses connections: no server can listen on port 0.
const DEAD_URL: &str = "http://127.0.0.1:0/v1";
