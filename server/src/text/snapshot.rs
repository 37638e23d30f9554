//! The text of a file at one moment, split into hashed lines.

use std::{collections::HashMap, fmt, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// An XXH3 hash. The log has it in hexadecimal, since JSON readers round large numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Hash(u64);

impl Hash {
    pub fn of(text: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(text.as_ref()))
    }

    /// The hash of a file that consists of these lines.
    pub fn of_lines(lines: &[Self]) -> Self {
        Self::of(Self::to_bytes(lines))
    }

    pub fn to_bytes(hashes: &[Self]) -> Vec<u8> {
        hashes.iter().flat_map(|hash| hash.0.to_le_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Vec<Self> {
        bytes.as_chunks().0.iter().map(|&chunk| Self(u64::from_le_bytes(chunk))).collect()
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        hash.to_string()
    }
}

impl TryFrom<String> for Hash {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

/// The current text of some files, by name. A file that is gone has no entry.
pub type Files = HashMap<String, Arc<Snapshot>>;

#[derive(Debug)]
pub struct Snapshot {
    text: String,
    /// Where each line starts, and then the end of the text.
    starts: Vec<usize>,
    hashes: Arc<[Hash]>,
    hash: Hash,
}

impl Snapshot {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        let (mut starts, mut hashes, mut whole) = (vec![0], Vec::new(), Xxh3::new());
        let mut end = 0;
        for line in lines_with_endings(&text) {
            end += line.len();
            starts.push(end);
            let hash = Hash::of(without_ending(line));
            whole.update(&hash.0.to_le_bytes());
            hashes.push(hash);
        }
        Self { text, starts, hashes: hashes.into(), hash: Hash(whole.digest()) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Equal for texts that differ only in line endings or the final newline.
    pub fn hash(&self) -> Hash {
        self.hash
    }

    pub fn hashes(&self) -> &[Hash] {
        &self.hashes
    }

    pub fn shared_hashes(&self) -> Arc<[Hash]> {
        self.hashes.clone()
    }

    pub fn line_count(&self) -> usize {
        self.hashes.len()
    }

    pub fn line(&self, number: usize) -> &str {
        without_ending(self.exact(number..number + 1))
    }

    /// Whole lines with their own endings.
    pub fn exact(&self, lines: Range<usize>) -> &str {
        &self.text[self.bytes(lines)]
    }

    pub fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }

    /// Whole lines as the model sees them: each ends with LF.
    pub fn shown(&self, lines: Range<usize>) -> String {
        lines.flat_map(|number| [self.line(number), "\n"]).collect()
    }

    /// The line that holds a byte. The end of a text that ends with a newline is on a line of its own.
    pub fn line_at(&self, offset: usize) -> usize {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        if line == self.line_count() && !self.text.ends_with(['\n', '\r']) { line.saturating_sub(1) } else { line }
    }

    /// Every line at which these lines stand, in order.
    pub fn occurrences<'a>(&'a self, lines: &'a [Hash]) -> impl Iterator<Item = usize> + 'a {
        let starts = (self.line_count() + 1).saturating_sub(lines.len());
        (0..starts).filter(move |&start| self.has_at(lines, start))
    }

    pub fn has_at(&self, lines: &[Hash], start: usize) -> bool {
        self.hashes.get(start..).is_some_and(|rest| rest.starts_with(lines))
    }
}

/// Splits as LSP does: at LF, CRLF and CR.
pub fn lines_with_endings(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(at) if text[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None if text.is_empty() => return None,
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(end);
        Some(line)
    })
}

/// The hashes by which a [`Snapshot`] finds these lines.
pub fn line_hashes(text: &str) -> Vec<Hash> {
    lines_with_endings(text).map(|line| Hash::of(without_ending(line))).collect()
}

pub fn without_ending(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}
