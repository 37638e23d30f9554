//! Between a file's bytes and its text, without changing a byte on the way back.

use anyhow::{Result, bail};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

const SNIFFED_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Format {
    encoding: &'static Encoding,
    bom: bool,
}

impl Default for Format {
    fn default() -> Self {
        Self { encoding: UTF_8, bom: false }
    }
}

/// `None` for a binary file, which is one with a NUL character.
pub fn decode(bytes: Vec<u8>) -> Option<(String, Format)> {
    let round_trip = |bytes: &[u8], encoding: &'static Encoding, bom_length: usize| {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom_length..])?;
        let format = Format { encoding, bom: bom_length > 0 };
        (!text.contains('\0') && format.encode(&text).is_ok_and(|again| again == bytes))
            .then(|| (text.into_owned(), format))
    };
    if let Some(decoded) = Encoding::for_bom(&bytes).and_then(|(encoding, length)| round_trip(&bytes, encoding, length))
    {
        return Some(decoded);
    }
    if bytes.contains(&0) {
        return round_trip(&bytes, unmarked_utf16(&bytes)?, 0);
    }
    let bytes = match String::from_utf8(bytes) {
        Ok(text) => return Some((text, Format::default())),
        Err(error) => error.into_bytes(),
    };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    // Some encodings have two codes for one character, so the right guess may not give the same bytes back.
    // Windows-1252 has one character for each byte, and always does.
    round_trip(&bytes, detector.guess(None, Utf8Detection::Deny), 0).or_else(|| round_trip(&bytes, WINDOWS_1252, 0))
}

/// Whether a file that starts like this is worth reading to its end.
pub fn may_be_text(start: &[u8]) -> bool {
    !start.contains(&0) || Encoding::for_bom(start).is_some() || unmarked_utf16(start).is_some()
}

/// `chardetng` does not detect UTF-16 without a BOM. Source code is mostly ASCII, so every other byte is then zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let units = bytes[..bytes.len().min(SNIFFED_BYTES)].chunks_exact(2);
    let is_ascii_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let mostly = |low: usize| {
        units.clone().filter(|unit| is_ascii_text(unit[low]) && unit[1 - low] == 0).count() * 3 > units.len() * 2
    };
    [(0, UTF_16LE), (1, UTF_16BE)].into_iter().find_map(|(low, encoding)| mostly(low).then_some(encoding))
}

impl Format {
    pub fn has_bom(self) -> bool {
        self.bom
    }

    pub fn is_guess(self) -> bool {
        self.encoding != UTF_8 && !self.bom
    }

    /// Encodes the text, or fails if that is lossy. `encoding_rs` alone writes no UTF-16, and emits HTML escapes.
    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        let bom = if self.bom { "\u{feff}" } else { "" };
        let units = || bom.encode_utf16().chain(text.encode_utf16());
        if self.encoding == UTF_8 {
            return Ok([bom, text].concat().into_bytes());
        } else if self.encoding == UTF_16LE {
            return Ok(units().flat_map(u16::to_le_bytes).collect());
        } else if self.encoding == UTF_16BE {
            return Ok(units().flat_map(u16::to_be_bytes).collect());
        }
        let survives = |text: &str| {
            let (bytes, _, lossy) = self.encoding.encode(text);
            (!lossy && self.encoding.decode_without_bom_handling(&bytes).0 == text).then(|| bytes.into_owned())
        };
        match survives(text) {
            Some(bytes) => Ok(bytes),
            None => {
                let odd =
                    text.chars().find(|char| !char.is_ascii() && survives(char.encode_utf8(&mut [0; 4])).is_none());
                bail!("the file is encoded as {}, which cannot hold {:?}", self.encoding.name(), odd.unwrap_or('?'))
            }
        }
    }
}
