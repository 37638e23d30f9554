//! Settings: where they are stored, how the sources merge, and what is refused.

mod paths;
mod secrets;
mod settings;
mod sources;
mod validate;

pub use paths::Paths;
pub use secrets::{MASK_START, Secrets};
pub use settings::*;
pub use sources::Config;
