//! Whether the size of an image suits the nodes that read it, and the devices that draw it.

use std::path::Path;

use matgraph_codegen::Dimension;
use matgraph_graph::{Code, Diagnostic, Reads};

use super::formats::Header;
use super::levels::{Levels, Origin, longest};

/// The longest side of a 2D texture on most desktop GPUs.
const LONGEST_SIDE: u32 = 16_384;

pub(super) fn too_large(path: &Path, message: String) -> Diagnostic {
    Diagnostic::warning(Code::Limit, message).with_help("save it smaller").in_file(path)
}

/// The size of one slice, and how many there are. An image without slices of its own is a strip of
/// squares, from its top or from its left.
fn slicing(
    path: &Path,
    dimension: Dimension,
    size: [u32; 2],
    slices: u32,
) -> Result<([u32; 2], u32), Diagnostic> {
    let ([width, height], side) = (size, size[0].min(size[1]));
    let (slice, count) =
        if slices > 1 { (size, slices) } else { ([side; 2], longest(size) / side) };
    let is_whole = slices > 1 || longest(size).is_multiple_of(side);
    if is_whole && (dimension != Dimension::Cube || count == 6 && slice[0] == slice[1]) {
        return Ok((slice, count));
    }
    let of_slices = if slices > 1 { format!("{slices} slices of ") } else { String::new() };
    let message = format!(
        "`{}` has {of_slices}{width} by {height} texels, which is no {}, so its node gives its default",
        path.display(),
        dimension.name()
    );
    let help = "put square slices in one row or one column; a cube has +x, -x, +y, -y, +z and -z";
    Err(Diagnostic::warning(Code::MissingImage, message).with_help(help).in_file(path))
}

/// An image with the slices that a dimension wants. A 2D image has them all in one column.
pub(super) fn arranged(
    mut levels: Levels,
    path: &Path,
    dimension: Dimension,
) -> Result<Levels, Diagnostic> {
    let origin = levels.origin.clone();
    if matches!(dimension, Dimension::Flat | Dimension::Depth) {
        if levels.slices == 1 {
            return Ok(levels);
        }
        let column = levels.into_column();
        let origin = Origin { size: column.size, ..origin };
        return Ok(Levels::of_rasters([[column]], origin));
    }
    let (size, slices) = slicing(path, dimension, levels.size, levels.slices)?;
    if slices == levels.slices {
        return Ok(levels);
    }
    let (side, origin) = (size[0], Origin { size, tiles: Default::default(), ..origin });
    let (block, _) = levels.format.block_dimensions();
    if levels.size[0] == side
        && side.is_power_of_two()
        && block.is_power_of_two()
        && side >= block
        && levels.format.block_dimensions().1 == block
    {
        // In smaller levels, one block would hold parts of several slices.
        levels.levels.truncate((side / block).ilog2() as usize + 1);
        return Ok(Levels { size, slices, origin, ..levels });
    }
    let strip = levels.into_column();
    let slice = |at: u32| {
        strip.cropped(if strip.size[0] > side { [at * side, 0] } else { [0, at * side] }, size)
    };
    Ok(Levels::of_rasters([(0..slices).map(slice)], origin))
}

/// Warns of an image that cannot be cut into the slices that a node wants, or that devices refuse
/// or reduce.
pub(crate) fn check(path: &Path, header: Header, reads: Reads) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let [width, height] = [header.size[0], header.size[1] * header.slices];
    if reads.as_flat && width.max(height) > LONGEST_SIDE {
        let message = format!(
            "`{}` has {width} by {height} texels, so most devices reduce it to {LONGEST_SIDE} a side",
            path.display()
        );
        warnings.push(too_large(path, message));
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
        match slicing(path, dimension, header.size, header.slices) {
            Err(warning) => warnings.push(warning),
            Ok((size, slices)) if slices > most_slices || longest(size) > most_side => {
                let message = format!(
                    "the {} `{}` has {slices} slices of {} texels a side, and many devices refuse \
                     over {most_slices} slices or {most_side} texels",
                    dimension.name(),
                    path.display(),
                    longest(size)
                );
                warnings.push(too_large(path, message));
            }
            Ok(_) => {}
        }
    }
    warnings
}
