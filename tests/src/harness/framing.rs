//! Reads the messages that the server writes.

use std::{
    io::{BufRead, BufReader, Read},
    process::ChildStdout,
};

use serde_json::Value;

pub(super) fn read_message(stdout: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    stdout.read_line(&mut header).ok()?;
    stdout.read_line(&mut header).ok()?;
    let mut body = vec![0; header.strip_prefix("Content-Length: ")?.trim().parse().ok()?];
    stdout.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
