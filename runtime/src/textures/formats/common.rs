//! Reads PNG, JPEG, BMP, GIF, TGA, WebP and Radiance HDR.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::super::levels::Levels;
use super::super::raster::{Channels, Depth, Raster};
use super::{Header, Read, Unreadable, Wanted, malformed};

impl From<ImageError> for Unreadable {
    fn from(error: ImageError) -> Unreadable {
        match error {
            ImageError::IoError(error) => error.into(),
            other => malformed(other),
        }
    }
}

fn open<'b>(
    path: &Path,
    bytes: &'b [u8],
    wanted: Wanted<'_>,
) -> Read<(impl ImageDecoder + use<'b>, Header)> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    // TGA has no signature, so the file's extension is tried too.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    let decoder = reader.with_guessed_format()?.into_decoder()?;
    let color = decoder.color_type();
    let channels = match color.channel_count() {
        2 => Channels::GreyAlpha,
        count => Channels::counting(count.into()),
    };
    let depth = match color.bytes_per_pixel() / color.channel_count() {
        1 => Depth::Byte,
        2 => Depth::Word,
        _ => Depth::Float,
    };
    let size = decoder.dimensions().into();
    wanted.check_size(size, 1, color.bytes_per_pixel().into())?;
    Ok((decoder, Header { size, slices: 1, depth, channels, transfer: None }))
}

pub(super) fn header(path: &Path, bytes: &[u8], wanted: Wanted<'_>) -> Read<Header> {
    open(path, bytes, wanted).map(|(_, header)| header)
}

pub(super) fn read(path: &Path, bytes: &[u8], wanted: Wanted<'_>) -> Read<Levels> {
    let (mut decoder, Header { size, channels, depth, .. }) = open(path, bytes, wanted)?;
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(wanted.most_bytes);
    decoder.set_limits(limits)?;
    let image = DynamicImage::from_decoder(decoder)?;
    let texels = match (channels, depth) {
        (Channels::Rgba, Depth::Byte) => image.into_rgba8().into_raw(),
        (Channels::Rgba, Depth::Word) => bytemuck::cast_slice(&image.into_rgba16()).to_vec(),
        (Channels::Rgba, _) => bytemuck::cast_slice(&image.into_rgba32f()).to_vec(),
        _ => image.into_bytes(),
    };
    let mut raster = Raster { size, channels, depth, bytes: texels };
    // Radiance's mantissas have eight bits, so halves hold all but a very bright sun.
    let fits_half = |bytes: &[u8]| Depth::Float.read(bytes) <= half::f16::MAX.into();
    if depth == Depth::Float && raster.bytes.chunks(4).all(fits_half) {
        raster = raster.converted(channels, Depth::Half);
    }
    let mut levels = Levels::from(raster);
    if is_cut_jpeg(bytes) {
        levels.origin.flaw = Some("ends early, so its last rows may be grey".into());
    }
    Ok(levels)
}

/// Whether a JPEG file ends early. The decoder fills in what such a file lacks, and says nothing.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    let Some(mut rest) = bytes.strip_prefix(&[0xff, 0xd8]) else { return false };
    // A thumbnail in one of these segments has an end of its own.
    while let &[0xff, marker, high, low, ..] = rest
        && marker != START_OF_SCAN
        && let Some(next) = rest.get(
            if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) }..,
        )
    {
        rest = next;
    }
    !rest.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}
