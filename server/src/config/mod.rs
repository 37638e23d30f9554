//! Settings: where they are stored, how the sources merge, and what is refused.

mod chain;
mod layering;
mod paths;
mod routine;
mod rule;
mod secrets;
mod settings;
mod sources;
mod validate;
pub mod variables;

pub use paths::{Paths, home_folder};
pub use rule::Rule;
pub use secrets::{KEY_VARIABLES, MASK_START, OWN_KEY_VARIABLE, Secrets, hints_at_secret};
pub use settings::*;
pub use sources::{BadSettings, Config};
