//! What is piped to `thresh run` beside a prompt.

use std::io::{IsTerminal, Read};

use anyhow::{Context, Result};

use super::tell;
use crate::{protocol::Attachment, text::encoding};

/// More than a prompt may hold, so that endless input is refused and not read for ever.
const MOST_BYTES: u64 = 9 << 20;

pub fn attachment() -> Result<Option<Attachment>> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MOST_BYTES).read_to_end(&mut bytes).context("Cannot read stdin")?;
    let (text, _) = encoding::decode(bytes).context("What came on stdin is not text")?;
    if text.trim().is_empty() {
        tell("! Nothing came on stdin, so nothing is attached.\n");
        return Ok(None);
    }
    Ok(Some(Attachment { uri: "stdin".to_owned(), text: Some(text), ..Attachment::default() }))
}

/// Warns of unread input on stdin, and says whether it did. It reads none: a calling script may need it.
pub fn warn_if_unread() -> bool {
    let is_unread = !std::io::stdin().is_terminal() && has_bytes_waiting();
    if is_unread {
        tell("! Input on stdin is not read. Add --stdin to attach it to the prompt.\n");
    }
    is_unread
}

#[cfg(unix)]
fn has_bytes_waiting() -> bool {
    rustix::io::ioctl_fionread(std::io::stdin()).is_ok_and(|count| count > 0)
}

/// Assumes so, since there is no way to tell without reading.
#[cfg(not(unix))]
fn has_bytes_waiting() -> bool {
    true
}
