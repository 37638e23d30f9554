//! Thresh: a coding agent that lives in a language server. `docs/architecture.md` has the map.

pub mod chat;
pub mod config;
pub mod protocol;
pub mod provider;
