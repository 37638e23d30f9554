//! What a prompt or a tool's result holds.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::text::Hash;

/// Most models spend a token on each square of this size.
pub const PATCH_PIXELS: u32 = 28;

const UNKNOWN_PART: &str = "[A part of this message needs a later release of Thresh, and is left out.]";
const REFUSED_IMAGE: &str = "[An image was here, but you cannot be shown it. Tell the user if that matters.]";
const LOST_IMAGE: &str = "[An image was here, but its file is lost.]";

/// It is stored in the log as it is here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Content(Arc<[ContentPart]>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ContentPart {
    Text {
        text: Arc<str>,
    },
    Image(Image),
    /// From a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Names the file beside the log that holds the bytes.
    pub blob: Hash,
    pub mime: Arc<str>,
    /// Width and height, in pixels.
    pub size: [u32; 2],
}

/// The bytes of a request's images, in Base64.
pub type Blobs = HashMap<Hash, Arc<str>>;

/// A part as it can be sent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Image { mime: &'a str, base64: &'a str },
}

impl Content {
    pub fn new(parts: Vec<ContentPart>) -> Self {
        Self(parts.into())
    }

    pub fn with_images(text: impl Into<Arc<str>>, images: &[Image]) -> Self {
        let text = ContentPart::Text { text: text.into() };
        Self([text].into_iter().chain(images.iter().cloned().map(ContentPart::Image)).collect())
    }

    /// With a remark in place of each of these images.
    pub fn without(&self, is_refused: impl Fn(&Image) -> bool) -> Self {
        let part = |part: &ContentPart| match part {
            ContentPart::Image(image) if is_refused(image) => ContentPart::Text { text: REFUSED_IMAGE.into() },
            part => part.clone(),
        };
        Self(self.0.iter().map(part).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All but the images.
    pub fn text(&self) -> Arc<str> {
        if let [ContentPart::Text { text }] = &*self.0 {
            return text.clone();
        }
        let texts = self.0.iter().filter_map(|part| match part {
            ContentPart::Text { text } => Some(&**text),
            ContentPart::Image(_) => None,
            ContentPart::Unknown => Some(UNKNOWN_PART),
        });
        texts.collect::<Vec<_>>().join("\n").into()
    }

    pub fn last_text(&self) -> Option<Arc<str>> {
        self.0
            .iter()
            .rev()
            .find_map(|part| if let ContentPart::Text { text } = part { Some(text.clone()) } else { None })
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.0.iter().filter_map(|part| if let ContentPart::Image(image) = part { Some(image) } else { None })
    }

    pub fn pieces<'a>(&'a self, blobs: &'a Blobs) -> Vec<Piece<'a>> {
        let piece = |part: &'a ContentPart| match part {
            ContentPart::Text { text } => Piece::Text(text),
            ContentPart::Image(Image { blob, mime, .. }) => match blobs.get(blob) {
                Some(base64) => Piece::Image { mime, base64 },
                None => Piece::Text(LOST_IMAGE),
            },
            ContentPart::Unknown => Piece::Text(UNKNOWN_PART),
        };
        self.0.iter().map(piece).collect()
    }
}

impl<Text: Into<Arc<str>>> From<Text> for Content {
    fn from(text: Text) -> Self {
        Self(Arc::new([ContentPart::Text { text: text.into() }]))
    }
}

impl Image {
    /// A guess until the provider reports.
    pub fn tokens(&self) -> u64 {
        self.size.iter().map(|pixels| u64::from(pixels.div_ceil(PATCH_PIXELS))).product()
    }
}
