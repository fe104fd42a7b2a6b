//! Puts a composite together from the channels of its parts.

use matgraph_graph::{Code, Composite, Diagnostic, Diagnostics, Resolver, Texture};

use super::levels::{Levels, Origin};
use super::raster::{Channels, Depth, Raster};
use super::{atlas, read};

/// A part that could be read.
struct PartImage<'t> {
    texture: &'t Texture,
    image: Raster,
    origin: Origin,
}

/// Joins the parts into one image, or returns `None` if there is no part. Each tile has the largest
/// size of any part, and a part with fewer tiles repeats.
pub(super) fn join(
    composite: &Composite,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) -> Option<Levels> {
    let mut seen: Vec<&Texture> = Vec::new();
    let mut parts = Vec::new();
    for (texture, _) in composite.channels.iter().flatten() {
        if seen.contains(&texture) {
            continue;
        }
        seen.push(texture);
        if let Some(name) = texture.host_name() {
            warnings.push(unjoined_host(name));
        } else if let Some(levels) = read::open(texture, resolver, warnings) {
            parts.push(PartImage {
                texture,
                origin: levels.origin.clone(),
                image: levels.into_column(),
            });
        }
    }
    let area = |[width, height]: &[u32; 2]| u64::from(*width) * u64::from(*height);
    let largest = parts.iter().map(PartImage::tile_size).max_by_key(area)?;
    let count = [0, 1]
        .map(|axis| parts.iter().map(|own| own.origin.tiles.count()[axis]).max().unwrap_or(1));
    let grid = atlas::grid_for(count, largest);
    let depth = parts.iter().map(|part| part.image.depth).fold(Depth::Byte, Depth::join);
    let size = match count {
        [1, 1] => largest,
        _ => atlas::tile_size(largest, grid, 4 * depth.bytes(), resolver.limits().image_bytes),
    };
    if size != largest {
        let message =
            format!("the tiles of a composite are reduced to {} by {} texels", size[0], size[1]);
        let warning = Diagnostic::warning(Code::Limit, message)
            .with_help("use fewer tiles, or raise the limit `image_bytes`");
        warnings.push(warning.in_file(parts[0].texture.path()));
    }

    let mut joined = atlas::blank(atlas::whole_size(grid, size), Channels::Rgba, depth);
    for cell in (0..count[1]).flat_map(|row| (0..count[0]).map(move |column| [column, row])) {
        let tiles: Vec<Raster> = parts.iter().map(|part| part.tile(cell).resized(size)).collect();
        let sources = composite.channels.each_ref().map(|entry| {
            let (texture, channel) = entry.as_ref()?;
            Some((
                &tiles[parts.iter().position(|part| part.texture == texture)?],
                usize::from(*channel),
            ))
        });
        let fill = composite.fill.map(|byte| f32::from(byte) / 255.0);
        let texel = |x, y| {
            std::array::from_fn(|lane| {
                sources[lane].map_or(fill[lane], |(tile, channel)| tile.texel(x, y)[channel])
            })
        };
        let corner = atlas::corner(grid, cell, size);
        joined.paste(corner, &Raster::from_fn(size, Channels::Rgba, depth, texel));
    }
    let mut levels = Levels::from(joined);
    (levels.origin.tiles, levels.origin.transfer) = (grid, parts[0].origin.transfer);
    Some(levels)
}

/// The warning for a host's texture in a composite. The compiler samples such a texture separately
/// where it can, so this is only for the other cases.
pub(crate) fn unjoined_host(name: &str) -> Diagnostic {
    let message = format!(
        "the host's `{name}` cannot be copied into a composite, so its channel holds the default"
    );
    Diagnostic::warning(Code::Unsupported, message).with_help(
        "connect the `composite` straight to an `image` node, outside any subgraph, or sample the texture on its own",
    )
}

impl PartImage<'_> {
    fn tile_size(&self) -> [u32; 2] {
        [0, 1].map(|axis| (self.image.size[axis] / self.origin.tiles.cells()[axis]).max(1))
    }

    /// One tile of the part. Rows count from the bottom.
    fn tile(&self, cell: [u32; 2]) -> Raster {
        let size = self.tile_size();
        let corner = atlas::corner(self.origin.tiles, cell, size);
        self.image
            .cropped([0, 1].map(|axis| corner[axis].min(self.image.size[axis] - size[axis])), size)
    }
}
