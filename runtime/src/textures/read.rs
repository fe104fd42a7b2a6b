//! From an image file to its texels.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageError, ImageFormat, ImageReader};
use matgraph_graph::{Code, Diagnostic, Resolver, limits};

use super::ImageFile;
use super::picture::Picture;

/// The image in a file, or the warning for its absence.
pub(crate) fn picture(file: &ImageFile, resolver: &dyn Resolver) -> Result<Picture, Diagnostic> {
    let path = file.texture.path();
    let open = |path: &Path| decode(path, &resolver.read(path)?);
    let tiles: Vec<_> =
        matgraph_graph::tiles(path).filter(|tile| resolver.exists(&tile.1)).collect();
    let image = match file.texture.contents() {
        Some(contents) => decode(path, contents).map(|image| (image, [1; 2])),
        None if tiles.is_empty() => open(path).map(|image| (image, [1; 2])),
        None => super::atlas::join(&tiles, open),
    };
    let (image, tiles) = image.map_err(|error| {
        let help = match error {
            ImageError::IoError(_) => "check the path, and that the file is whole".to_owned(),
            ImageError::Limits(_) => {
                format!("an image may decode to at most {} MiB", limits::IMAGE_BYTES >> 20)
            }
            _ => "save it as PNG, JPEG, BMP, GIF, TGA, TIFF, WebP, Radiance HDR or OpenEXR"
                .to_owned(),
        };
        let message = format!(
            "cannot read the image `{}`, so its node gives its default: {error}",
            path.display()
        );
        Diagnostic::warning(Code::MissingImage, message).with_help(help).in_file(path)
    })?;
    let mut picture = Picture::new(image, file.transfer, file.is_decoded_first);
    picture.tiles = tiles;
    Ok(picture)
}

fn decode(path: &Path, bytes: &[u8]) -> Result<DynamicImage, ImageError> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    // TGA has no signature.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    let mut bounds = image::Limits::default();
    bounds.max_alloc = Some(limits::IMAGE_BYTES);
    reader.limits(bounds);
    let image = reader.with_guessed_format()?.decode()?;
    match image.width().min(image.height()) {
        0 => Err(std::io::Error::other("it has no texels").into()),
        _ => Ok(image),
    }
}
