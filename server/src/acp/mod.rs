//! The only place that knows the Agent Client Protocol. Each session has a host of its own, since each has its folder.

mod agent;
mod buffers;
mod calls;
mod client;
mod frontend;
mod options;
mod prompt;
mod spelling;
mod standing;
mod transport;
mod updates;

pub use transport::serve;
