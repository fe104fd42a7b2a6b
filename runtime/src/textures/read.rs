//! From an image file to its texels.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageError, ImageFormat, ImageReader};
use matgraph_graph::{
    Code, Diagnostic, Diagnostics, ImageFiles, Resolver, Texture, TileFile, limits,
};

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

/// The image of a texture, or else a warning, or an error for each file that has not arrived.
pub(crate) fn open(
    texture: &Texture,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) -> Option<Opened> {
    if let Some(composite) = texture.composite() {
        return composite::join(composite, resolver, warnings)
            .map(|(image, tiles)| Opened::Image(image, tiles));
    }
    let most_bytes = resolver.limits().image_bytes;
    let files =
        ImageFiles::read(texture, resolver).map_err(|pending| warnings.extend(pending)).ok()?;
    let opened = match files {
        ImageFiles::Single(path, bytes) => {
            let opened = bytes.map_err(Into::into);
            let opened = opened.and_then(|bytes| decode(&path, &bytes, most_bytes));
            opened.map_err(|error| match &error {
                ImageError::IoError(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                    unreadable(&path, &error, most_bytes).with_other_case(resolver, &path)
                }
                _ => unreadable(&path, &error, most_bytes),
            })
        }
        ImageFiles::Tiles(_, tiles) => {
            let open_tile = |tile: &TileFile| {
                let opened = tile.read(resolver).map_err(Into::into);
                let opened = opened.and_then(|bytes| decode(&tile.path, &bytes, most_bytes));
                Ok(opened
                    .map_err(|error| unreadable(&tile.path, &error, most_bytes))?
                    .into_image()
                    .0)
            };
            let joined = atlas::join(&tiles, most_bytes, open_tile);
            joined.map(|(image, grid)| Opened::Image(image, grid))
        }
    };
    warnings.keep(opened)
}

/// Fails with the errors among `diagnostics` that name a file which has not arrived.
pub(crate) fn check_arrived(diagnostics: &Diagnostics) -> Result<(), Diagnostics> {
    let mut pending = Diagnostics::default();
    pending.extend(diagnostics.iter().filter(|own| own.pending().is_some()).cloned());
    if pending.is_empty() { Ok(()) } else { Err(pending) }
}

/// The warning for an image or a tile that cannot be read.
pub(super) fn unreadable(path: &Path, error: &ImageError, most_bytes: u64) -> Diagnostic {
    let help = match error {
        ImageError::IoError(cause) if cause.kind() == std::io::ErrorKind::WouldBlock => {
            return Diagnostic::not_yet(path);
        }
        ImageError::IoError(_) => "check the path, and that the file is whole".to_owned(),
        ImageError::Limits(_) => format!(
            "save it smaller, or raise the limit `image_bytes` from {}",
            limits::size(most_bytes)
        ),
        _ => "save it as PNG, JPEG, BMP, GIF, TGA, TIFF, WebP, Radiance HDR, OpenEXR, KTX2 or DDS"
            .to_owned(),
    };
    let message = format!(
        "cannot read the image `{}`, so its node gives its default: {error}",
        path.display()
    );
    Diagnostic::warning(Code::MissingImage, message).with_help(help).in_file(path)
}

/// Whether the bytes are those of a KTX2 or a DDS file.
pub(crate) fn has_levels(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX") || bytes.starts_with(b"DDS ")
}

/// Reads a file that [`has_levels`].
pub(super) fn levels(bytes: &[u8], most_bytes: u64) -> Result<Levels, ImageError> {
    let read = if bytes.starts_with(b"DDS ") { dds::read } else { ktx::read };
    let hint = image::error::ImageFormatHint::Name("KTX2 or DDS".into());
    read(bytes, most_bytes)
        .map_err(|cause| ImageError::Decoding(image::error::DecodingError::new(hint, cause)))
}

pub(super) fn decoder_limits(most_bytes: u64) -> image::Limits {
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(most_bytes);
    limits
}

pub(crate) fn reader<'b>(
    path: &Path,
    bytes: &'b [u8],
    most_bytes: u64,
) -> std::io::Result<ImageReader<Cursor<&'b [u8]>>> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(std::io::Error::other(
            "it is a Git LFS pointer, which `git lfs pull` replaces",
        ));
    }
    let mut reader = ImageReader::new(Cursor::new(bytes));
    // TGA has no signature.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    reader.limits(decoder_limits(most_bytes));
    reader.with_guessed_format()
}

pub(super) fn check_not_empty(size: [u32; 2]) -> std::io::Result<()> {
    if size.contains(&0) { Err(std::io::Error::other("it has no texels")) } else { Ok(()) }
}

pub(super) fn decode(path: &Path, bytes: &[u8], most_bytes: u64) -> Result<Opened, ImageError> {
    if has_levels(bytes) {
        return levels(bytes, most_bytes).map(Opened::Levels);
    }
    let image = reader(path, bytes, most_bytes)?.decode()?;
    check_not_empty([image.width(), image.height()])?;
    Ok(Opened::Image(image, [1; 2]))
}
