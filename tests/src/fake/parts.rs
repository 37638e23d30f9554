//! Text and images in a message. An image must be sound, and is seen as `<image 30x20>`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    Api,
    seen::{only_keys, require, string},
};

const MARK: &str = "<image ";
const LONGEST_SIDE: u32 = 2_000;

/// A string, or a list of parts.
pub(super) fn read(content: &Value, api: Api) -> Result<String, String> {
    match content {
        Value::String(text) => Ok(text.clone()),
        Value::Array(parts) => parts.iter().map(|part| read_one(part, api)).collect(),
        _ => Err("content: a string or a list is required".to_owned()),
    }
}

pub(super) fn read_one(part: &Value, api: Api) -> Result<String, String> {
    match (api, string(part, "type")?) {
        (Api::Chat | Api::Messages, "text") | (Api::Responses, "input_text") => Ok(string(part, "text")?.to_owned()),
        (Api::Chat, "image_url") => of_url(string(&part["image_url"], "url")?),
        (Api::Responses, "input_image") => of_url(string(part, "image_url")?),
        (Api::Messages, "image") => {
            only_keys(&part["source"], "type media_type data")?;
            describe(string(&part["source"], "media_type")?, string(&part["source"], "data")?)
        }
        (_, other) => Err(format!("content: a part of the type {other} is not allowed here")),
    }
}

fn of_url(url: &str) -> Result<String, String> {
    let (mime, data) =
        url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")).ok_or("invalid image URL")?;
    describe(mime, data)
}

fn describe(mime: &str, data: &str) -> Result<String, String> {
    let bytes = BASE64_STANDARD.decode(data).map_err(|_| "the image is not valid base64")?;
    let format = image::ImageFormat::from_mime_type(mime).ok_or("unsupported image type")?;
    let image = image::load_from_memory_with_format(&bytes, format).map_err(|_| "could not process the image")?;
    require(image.width().max(image.height()) <= LONGEST_SIDE, "the image is too large")?;
    Ok(format!("{MARK}{}x{}>", image.width(), image.height()))
}

/// What the images in a text that was read here cost.
pub(super) fn image_tokens(text: &str) -> u64 {
    let tokens = |after_mark: &str| {
        let (width, height) = after_mark.split_once('>')?.0.split_once('x')?;
        Some(width.parse::<u64>().ok()?.div_ceil(28) * height.parse::<u64>().ok()?.div_ceil(28))
    };
    text.split(MARK).skip(1).filter_map(tokens).sum()
}
