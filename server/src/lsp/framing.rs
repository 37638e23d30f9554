//! LSP's base protocol: a `Content-Length` header before each message.

use std::io::{self, BufRead, Read, Write};

use crate::rpc::LARGEST_MESSAGE;

const LONGEST_HEADER: u64 = 8 << 10;

pub enum Frame {
    Message(Vec<u8>),
    /// Why something was passed over.
    Skipped(String),
}

/// `None` at the end of the input. After anything that is no frame, reading goes on at the next header.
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
        return Ok(Some(Frame::Skipped(format!("the message is larger than {} MB", LARGEST_MESSAGE >> 20))));
    }
    let mut message = Vec::with_capacity(length as usize);
    body.read_to_end(&mut message)?;
    Ok((message.len() as u64 == length).then_some(Frame::Message(message)))
}

/// The body ends in a newline. Stdout would else send it apart from its header, and wake the client twice.
pub fn write(output: &mut impl Write, message: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{message}\n", message.len() + 1).as_bytes())?;
    output.flush()
}
