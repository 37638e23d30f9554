//! Thresh against real local servers. `tests/llama/run` sets them up and runs this.
//!
//! The model has 135M parameters, so these tests check wire formats and token counts, not the quality of its work.

mod llama_cpp;
mod ollama;

use std::{net::TcpListener, process::Child};

use thresh_tests::harness::{Editor, Turn};

const WINDOW: u64 = 4096;
const REPLY_TOKENS: u64 = 48;
const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.tools/llama");

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Ollama ends its runner only if it is asked nicely.
        _ = std::process::Command::new("kill").arg(self.0.id().to_string()).status();
        _ = self.0.wait();
    }
}

fn free_port() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

/// Real source code, since how far tokenizers differ depends on the text.
fn source() -> &'static str {
    include_str!("../../src/fake/cache.rs")
}

fn prompt(editor: &mut Editor, text: &str) -> Turn {
    let id = editor.start_turn(text);
    editor.finish_slowly(id).completed()
}
