//! What the start of an image file says, and whether that size suits the nodes that read it.

use std::path::Path;

use image::{ImageDecoder, ImageError};
use matgraph_codegen::Dimension;
use matgraph_graph::{Code, Diagnostic, Reads, Texture};

use super::{ImageFile, layers, read};

/// The longest side of a 2D texture on most desktop GPUs.
const LONGEST_SIDE: u32 = 16_384;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Header {
    pub(crate) size: [u32; 2],
    /// Whether each channel has eight bits.
    pub(crate) has_bytes: bool,
}

/// Fails where decoding would before its first texel.
pub(crate) fn read(path: &Path, bytes: &[u8], most_bytes: u64) -> Result<Header, ImageError> {
    if read::has_levels(bytes) {
        let levels = read::levels(bytes, most_bytes)?;
        return Ok(Header { size: levels.size, has_bytes: !levels.encoding.has_floats() });
    }
    let decoder = read::reader(path, bytes, most_bytes)?.into_decoder()?;
    read::decoder_limits(most_bytes).reserve(decoder.total_bytes())?;
    let size = decoder.dimensions().into();
    read::check_not_empty(size)?;
    Ok(Header { size, has_bytes: read::has_bytes(decoder.color_type()) })
}

/// Warns of an image that cannot be cut into the slices that a node wants, or that devices refuse
/// or reduce.
pub(crate) fn check_shape(texture: &Texture, size: [u32; 2], reads: Reads) -> Vec<Diagnostic> {
    let path = texture.path();
    let too_large = |message: String| {
        Diagnostic::warning(Code::Limit, message).with_help("save it smaller").in_file(path)
    };
    let mut warnings = Vec::new();
    let [width, height] = size;
    if reads.as_flat && width.max(height) > LONGEST_SIDE {
        warnings.push(too_large(format!(
            "`{}` has {width} by {height} texels, so most devices reduce it to {LONGEST_SIDE} a side",
            path.display()
        )));
    }
    let limits = wgpu::Limits::default();
    for (is_read, dimension, most_slices) in [
        (reads.as_array, Dimension::Array, limits.max_texture_array_layers),
        (reads.as_cube, Dimension::Cube, 6),
        (reads.as_volume, Dimension::Volume, limits.max_texture_dimension_3d),
    ] {
        if !is_read {
            continue;
        }
        let most_side = if dimension == Dimension::Volume { most_slices } else { LONGEST_SIDE };
        match layers::count(&ImageFile::data(texture, dimension), size) {
            Err(warning) => warnings.push(warning),
            Ok(slices) if slices > most_slices || width.min(height) > most_side => {
                warnings.push(too_large(format!(
                    "the {} `{}` has {slices} slices of {} texels a side, and many devices refuse \
                     over {most_slices} slices or {most_side} texels",
                    dimension.name(),
                    path.display(),
                    width.min(height)
                )))
            }
            Ok(_) => {}
        }
    }
    warnings
}
