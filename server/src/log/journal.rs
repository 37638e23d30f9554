//! The pieces of the reply that is streaming, so that a crash cannot lose text that the user has seen.
//! They stay out of the log, which gets the reply whole.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{chat::Part, fs::private_file};

#[derive(Serialize, Deserialize)]
struct Piece<Text> {
    /// The id of the log's last record when the reply began.
    after: u64,
    reasoning: bool,
    text: Text,
}

#[derive(Clone, Default)]
pub struct Partial {
    pub after: u64,
    reasoning: String,
    text: String,
}

impl Partial {
    pub fn parts(&self) -> Vec<Part> {
        let reasoning = (!self.reasoning.is_empty())
            .then(|| Part::Reasoning { text: self.reasoning.as_str().into(), sealed: None });
        reasoning.into_iter().chain((!self.text.is_empty()).then(|| Part::text(self.text.as_str()))).collect()
    }

    fn push(&mut self, piece: &Piece<impl AsRef<str>>) {
        if self.after != piece.after {
            *self = Self { after: piece.after, ..Self::default() };
        }
        if piece.reasoning { &mut self.reasoning } else { &mut self.text }.push_str(piece.text.as_ref());
    }
}

pub struct Journal {
    path: PathBuf,
    file: Option<File>,
    partial: Option<Partial>,
}

impl Journal {
    /// Picks up what an earlier process left.
    pub fn beside(log: &Path) -> Self {
        let path = log.with_file_name("streaming.jsonl");
        let mut partial: Option<Partial> = None;
        for line in std::fs::read(&path).unwrap_or_default().split(|&byte| byte == b'\n') {
            if let Ok(piece) = serde_json::from_slice::<Piece<String>>(line) {
                partial.get_or_insert_default().push(&piece);
            }
        }
        Self { path, file: None, partial }
    }

    pub fn partial(&self) -> Option<&Partial> {
        self.partial.as_ref()
    }

    /// A failure to write is left for the log's next record to report.
    pub fn push(&mut self, after: u64, reasoning: bool, text: &str) {
        let piece = Piece { after, reasoning, text };
        self.partial.get_or_insert_default().push(&piece);
        if self.file.is_none() {
            self.file = private_file().create(true).open(&self.path).ok();
        }
        if let (Some(file), Ok(line)) = (&mut self.file, serde_json::to_string(&piece)) {
            _ = file.write_all((line + "\n").as_bytes());
        }
    }

    /// Call once the reply is logged. The file stays until the turn ends, since recreating it at each step is slow.
    pub fn finish(&mut self) {
        self.partial = None;
    }

    pub fn clear(&mut self) {
        let (file, partial) = (self.file.take(), self.partial.take());
        if file.is_some() || partial.is_some() {
            _ = std::fs::remove_file(&self.path);
        }
    }
}
