//! Makes an image fit to be sent: sound, upright, in a format that every server reads, and small enough.

use std::io::Cursor;

use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage,
    codecs::{jpeg::JpegEncoder, png::PngEncoder},
    imageops::FilterType,
    metadata::Orientation,
};

use super::Limits;
use crate::chat::PATCH_PIXELS;

/// Anthropic refuses larger images once a request has more than twenty images.
const LONGEST_SIDE: f64 = 2_000.0;

/// So that a window full of images stays near the providers' limits on a request.
const MOST_BYTES: usize = 1 << 20;

/// A small file can claim any size, and decoding takes memory for all of it.
const MOST_PIXELS: u64 = 64_000_000;

const JPEG_QUALITIES: [u8; 3] = [85, 65, 40];

pub struct NewImage {
    pub bytes: Vec<u8>,
    pub mime: String,
    /// Width and height, in pixels.
    pub size: [u32; 2],
}

impl NewImage {
    /// Fits the image to the limits, and describes it, as in `an image of 4000x3000, shrunk to 2000x1500`. The error
    /// completes a sentence that starts with the image's name.
    pub fn fit(bytes: Vec<u8>, limits: Limits) -> Result<(Self, String), String> {
        let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled);
        let format = format.ok_or("is no PNG, JPEG, GIF or WebP image")?;
        let (mut image, was_upright) = decode(&bytes, format)?;
        let original = [image.width(), image.height()];
        let size = fitting_size(original, limits);
        let mut described = format!("an image of {}x{}", original[0], original[1]);
        if size != original {
            image = image.resize_exact(size[0], size[1], FilterType::Triangle);
            described += &format!(", shrunk to {}x{}", size[0], size[1]);
        }
        let is_common = matches!(format, ImageFormat::Png | ImageFormat::Jpeg);
        let (bytes, format) = match is_common && was_upright && size == original && bytes.len() <= MOST_BYTES {
            true => (bytes, format),
            false => encode(&image, format).map_err(|error| format!("cannot be converted: {error}"))?,
        };
        Ok((Self { bytes, mime: format.to_mime_type().to_owned(), size }, described))
    }

    pub fn is_named(name: &str) -> bool {
        ImageFormat::from_path(name).is_ok()
    }
}

fn decode(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, bool), String> {
    let damaged = |error: ImageError| format!("is a damaged image ({})", error.to_string().trim());
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(format!("has {width}x{height} pixels, and the limit is {} million", MOST_PIXELS / 1_000_000));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);
    Ok((image, orientation == Orientation::NoTransforms))
}

fn fitting_size(size: [u32; 2], limits: Limits) -> [u32; 2] {
    let [width, height] = size.map(f64::from);
    let for_window = (limits.tokens as f64 / (width * height)).sqrt() * f64::from(PATCH_PIXELS);
    let scale = (LONGEST_SIDE / width.max(height)).min(for_window).min(1.0);
    [width, height].map(|side| ((side * scale).round() as u32).max(1))
}

/// PNG keeps a screenshot's text sharp, so it is used wherever it is small enough.
fn encode(image: &DynamicImage, was: ImageFormat) -> Result<(Vec<u8>, ImageFormat), ImageError> {
    let mut bytes = Vec::new();
    if was != ImageFormat::Jpeg {
        image.to_rgba8().write_with_encoder(PngEncoder::new(&mut bytes))?;
        if bytes.len() <= MOST_BYTES {
            return Ok((bytes, ImageFormat::Png));
        }
    }
    let opaque = on_white(image);
    for quality in JPEG_QUALITIES {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&opaque)?;
        if bytes.len() <= MOST_BYTES {
            break;
        }
    }
    Ok((bytes, ImageFormat::Jpeg))
}

fn on_white(image: &DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.to_rgb8();
    }
    let image = image.to_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|value| (255 - (255 - value) * alpha / 255) as u8))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LARGE: Limits = Limits { tokens: 50_000 };

    fn file(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Vec::new();
        DynamicImage::new_rgb8(width, height).write_to(Cursor::new(&mut bytes), format).unwrap();
        bytes
    }

    #[test]
    fn a_small_png_or_jpeg_is_sent_as_it_is_and_the_others_become_png() {
        for (format, mime) in [(ImageFormat::Png, "image/png"), (ImageFormat::Jpeg, "image/jpeg")] {
            let (image, _) = NewImage::fit(file(30, 20, format), LARGE).unwrap();
            assert_eq!((image.bytes, &*image.mime), (file(30, 20, format), mime));
        }
        for format in [ImageFormat::Gif, ImageFormat::WebP] {
            assert_eq!(NewImage::fit(file(30, 20, format), LARGE).unwrap().0.mime, "image/png");
        }
    }

    #[test]
    fn it_shrinks_to_the_longest_side_and_to_the_window() {
        assert_eq!(fitting_size([4_000, 1_000], LARGE), [2_000, 500]);
        assert_eq!(fitting_size([9_000, 1], LARGE), [2_000, 1]);
        assert_eq!(fitting_size([1_120, 1_120], Limits { tokens: 400 }), [560, 560]);
    }

    #[test]
    fn a_photograph_is_turned_upright() {
        let turned = b"\xFF\xE1\0\x22Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let mut bytes = file(30, 20, ImageFormat::Jpeg);
        bytes.splice(2..2, *turned);
        assert_eq!(NewImage::fit(bytes, LARGE).unwrap().0.size, [20, 30]);
    }

    #[test]
    fn one_that_is_cut_off_or_claims_a_vast_size_is_refused() {
        let problem = |bytes| NewImage::fit(bytes, LARGE).err().unwrap();
        assert!(problem(file(30, 20, ImageFormat::Png)[..50].to_vec()).contains("damaged"));
        let mut vast = file(30, 20, ImageFormat::Gif);
        vast[6..10].fill(0xFF);
        assert!(problem(vast).contains("65535x65535"));
    }
}
