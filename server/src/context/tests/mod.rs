//! The fold and the plans, on conversations that are made up in memory.

mod ledger;
mod meter;
mod planning;
mod story;
mod wording;

use self::story::{Story, lines};
