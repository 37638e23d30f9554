//! LSP's base protocol: a `Content-Length` header before each message.

use std::io::{self, BufRead, Read, Write};

pub use crate::rpc::Frame;
use crate::rpc::LARGEST_MESSAGE;

const LONGEST_HEADER: u64 = 8 << 10;

/// `None` at the end of the input. Text that is not part of a message is skipped up to the next header.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    const NAME: &str = "content-length:";
    let (mut length, mut saw_text) = (None, false);
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_HEADER).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if line.trim().is_empty() && saw_text {
            break;
        }
        saw_text |= !line.trim().is_empty();
        // The header may follow the remains of a message whose length was wrong.
        if let Some(at) = line.rfind(NAME) {
            length = line[at + NAME.len()..].trim().parse::<u64>().ok();
        }
    }
    let Some(length) = length else {
        return Ok(Some(Frame::Skipped("the message has no valid Content-Length header".to_owned())));
    };
    let mut body = input.take(length);
    if length > LARGEST_MESSAGE as u64 {
        io::copy(&mut body, &mut io::sink())?;
        return Ok(Some(Frame::too_large()));
    }
    let mut message = Vec::with_capacity(length as usize);
    body.read_to_end(&mut message)?;
    Ok((message.len() as u64 == length).then_some(Frame::Message(message)))
}

pub fn write(output: &mut impl Write, message: &str) -> io::Result<()> {
    write!(output, "Content-Length: {}\r\n\r\n{message}", message.len())?;
    output.flush()
}
