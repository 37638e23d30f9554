//! What the end-to-end tests share.

pub mod fake;
pub mod harness;
pub mod hosted;
