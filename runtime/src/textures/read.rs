//! From an image file to its texels.

use std::borrow::Cow;
use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageError, ImageFormat, ImageReader};
use matgraph_graph::{Code, Diagnostic, Diagnostics, Resolver, Texture, limits};

use super::levels::Levels;
use super::picture::Picture;
use super::{ImageFile, atlas, composite, dds, ktx};

pub(crate) enum Opened {
    /// With its columns and rows of tiles.
    Image(DynamicImage, [u32; 2]),
    Levels(Levels),
}

impl Opened {
    pub(crate) fn into_image(self) -> (DynamicImage, [u32; 2]) {
        match self {
            Opened::Image(image, tiles) => (image, tiles),
            Opened::Levels(levels) => (levels.to_image(), levels.tiles),
        }
    }

    pub(crate) fn into_picture(self, file: &ImageFile) -> Picture {
        let (image, tiles) = self.into_image();
        let mut picture = Picture::new(image, file.transfer, file.is_decoded_first);
        picture.tiles = tiles;
        picture
    }
}

pub(crate) fn has_bytes(color: image::ColorType) -> bool {
    color.bytes_per_pixel() == color.channel_count()
}

/// The image of a texture, or else a warning.
pub(crate) fn open(
    texture: &Texture,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) -> Option<Opened> {
    if let Some(composite) = texture.composite() {
        return composite::join(composite, resolver, warnings)
            .map(|(image, tiles)| Opened::Image(image, tiles));
    }
    let path = texture.path();
    let most_bytes = resolver.limits().image_bytes;
    let tiles: Vec<_> =
        matgraph_graph::tiles(path).filter(|tile| resolver.exists(&tile.1)).collect();
    let opened = match texture.contents().is_some() || tiles.is_empty() {
        true => contents(texture, resolver)
            .map_err(Into::into)
            .and_then(|bytes| decode(path, &bytes, most_bytes)),
        false => atlas::join(&tiles, most_bytes, |path| {
            Ok(decode(path, &resolver.read(path)?, most_bytes)?.into_image().0)
        })
        .map(|(image, tiles)| Opened::Image(image, tiles)),
    };
    warnings.keep(opened.map_err(|error| {
        let help = match error {
            ImageError::IoError(_) => "check the path, and that the file is whole".to_owned(),
            ImageError::Limits(_) => format!("save it smaller, or raise the limit `image_bytes` from {}", limits::size(most_bytes)),
            _ => "save it as PNG, JPEG, BMP, GIF, TGA, TIFF, WebP, Radiance HDR, OpenEXR, KTX2 or DDS".to_owned(),
        };
        let message = format!("cannot read the image `{}`, so its node gives its default: {error}", path.display());
        Diagnostic::warning(Code::MissingImage, message).with_help(help).in_file(path)
    }))
}

pub(crate) fn contents<'t>(
    texture: &'t Texture,
    resolver: &dyn Resolver,
) -> std::io::Result<Cow<'t, [u8]>> {
    texture
        .contents()
        .map_or_else(|| resolver.read(texture.path()).map(Into::into), |bytes| Ok(bytes.into()))
}

/// `None` unless the bytes are those of a KTX2 or a DDS file.
pub(crate) fn levels(bytes: &[u8], most_bytes: u64) -> Option<Result<Levels, String>> {
    match bytes {
        [0xab, b'K', b'T', b'X', ..] => Some(ktx::read(bytes, most_bytes)),
        [b'D', b'D', b'S', b' ', ..] => Some(dds::read(bytes, most_bytes)),
        _ => None,
    }
}

pub(crate) fn reader<'b>(
    path: &Path,
    bytes: &'b [u8],
    most_bytes: u64,
) -> std::io::Result<ImageReader<Cursor<&'b [u8]>>> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    // TGA has no signature.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    let mut bounds = image::Limits::default();
    bounds.max_alloc = Some(most_bytes);
    reader.limits(bounds);
    reader.with_guessed_format()
}

fn decode(path: &Path, bytes: &[u8], most_bytes: u64) -> Result<Opened, ImageError> {
    if let Some(levels) = levels(bytes, most_bytes) {
        let hint = image::error::ImageFormatHint::Name("KTX2 or DDS".into());
        return levels
            .map(Opened::Levels)
            .map_err(|cause| ImageError::Decoding(image::error::DecodingError::new(hint, cause)));
    }
    let image = reader(path, bytes, most_bytes)?.decode()?;
    match image.width().min(image.height()) {
        0 => Err(std::io::Error::other("it has no texels").into()),
        _ => Ok(Opened::Image(image, [1; 2])),
    }
}
