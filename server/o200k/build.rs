//! Writes tiktoken's o200k vocabulary and pattern in the form that the library embeds.

use std::error::Error;
use std::path::PathBuf;

/// The ranks above these belong to special tokens, which text never holds.
const ORDINARY_TOKENS: u32 = 199_998;

/// The pattern's last alternatives need a lookahead, so `pieces.rs` does their work.
const SPACES: &str = r"|\s+(?!\S)|\s+";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);

    let tokenizer = tiktoken_rs::o200k_base()?;
    let mut tokens = Vec::new();
    for rank in 0..ORDINARY_TOKENS {
        let token = tokenizer.decode_bytes(&[rank])?;
        tokens.push(u8::try_from(token.len())?);
        tokens.extend(token);
    }
    std::fs::write(folder.join("tokens.bin"), tokens)?;

    let pattern = tiktoken_rs::O200K_BASE_PAT_STR.strip_suffix(SPACES).ok_or("tiktoken's pattern has changed")?;
    std::fs::write(folder.join("pattern.txt"), pattern)?;
    Ok(())
}
