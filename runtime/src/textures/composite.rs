//! Puts a composite together from the channels of its parts.

use image::imageops::FilterType;
use image::{DynamicImage, ImageBuffer, Rgba};
use matgraph_graph::{Code, Composite, Diagnostic, Diagnostics, Resolver, Texture};

use super::atlas;
use super::read::{self, has_bytes};

/// A part that could be read.
struct PartImage<'t> {
    texture: &'t Texture,
    image: DynamicImage,
    /// Its columns and rows of UDIM tiles.
    grid: [u32; 2],
}

/// The columns and rows of the composite's tiles, and the texels of each.
#[derive(Clone, Copy)]
struct Tiling {
    grid: [u32; 2],
    tile: [u32; 2],
}

type Texels<T> = ImageBuffer<Rgba<T>, Vec<T>>;

/// The image and its grid of tiles, or `None` without any part. Each tile has the size of the
/// largest of any part, and a part with fewer tiles repeats.
pub(super) fn join(
    composite: &Composite,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) -> Option<(DynamicImage, [u32; 2])> {
    let mut seen: Vec<&Texture> = Vec::new();
    let mut parts = Vec::new();
    for (texture, _) in composite.channels.iter().flatten() {
        if seen.contains(&texture) {
            continue;
        }
        seen.push(texture);
        if let Some(name) = texture.host_name() {
            warnings.push(unjoined_host(name));
        } else if let Some(opened) = read::open(texture, resolver, warnings) {
            let (image, grid) = opened.into_image();
            parts.push(PartImage { texture, image, grid });
        }
    }
    let area = |[width, height]: &[u32; 2]| u64::from(*width) * u64::from(*height);
    let largest = parts.iter().map(PartImage::tile_size).max_by_key(area)?;
    let grid = [0, 1].map(|axis| parts.iter().map(|own| own.grid[axis]).max().unwrap_or(1));
    let has_bytes = parts.iter().all(|part| has_bytes(part.image.color()));
    let tile = match grid {
        [1, 1] => largest,
        _ => atlas::tile_size(largest, grid, has_bytes, resolver.limits().image_bytes),
    };
    let tiling = Tiling { grid, tile };
    let image = if has_bytes {
        gather(composite, &parts, tiling, composite.fill, DynamicImage::into_rgba8).into()
    } else {
        let fill = composite.fill.map(|byte| f32::from(byte) / 255.0);
        gather(composite, &parts, tiling, fill, DynamicImage::into_rgba32f).into()
    };
    Some((image, grid))
}

/// The compiler samples a host's texture on its own where it can, so this is for the other places.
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
        let size = [self.image.width(), self.image.height()];
        [0, 1].map(|axis| (size[axis] / self.grid[axis]).max(1))
    }

    /// One tile at another size. Rows count from the bottom.
    fn tile(&self, [column, row]: [u32; 2], [width, height]: [u32; 2]) -> DynamicImage {
        let size = self.tile_size();
        let top = (self.grid[1] - 1 - row % self.grid[1]) * size[1];
        let tile = self.image.crop_imm(column % self.grid[0] * size[0], top, size[0], size[1]);
        if [tile.width(), tile.height()] == [width, height] {
            tile
        } else {
            tile.resize_exact(width, height, FilterType::Triangle)
        }
    }
}

fn gather<T: image::Primitive>(
    composite: &Composite,
    parts: &[PartImage<'_>],
    Tiling { grid: [columns, rows], tile: [width, height] }: Tiling,
    fill: [T; 4],
    convert: fn(DynamicImage) -> Texels<T>,
) -> Texels<T>
where
    Rgba<T>: image::Pixel<Subpixel = T>,
{
    let mut joined = Texels::from_pixel(columns * width, rows * height, Rgba(fill));
    for part in parts {
        // By channel of the composite: the channel of this part that gives it.
        let picks = composite.channels.each_ref().map(|entry| match entry {
            Some((texture, channel)) if texture == part.texture => Some(usize::from(*channel)),
            _ => None,
        });
        for (column, row) in (0..rows).flat_map(|row| (0..columns).map(move |x| (x, row))) {
            let tile = convert(part.tile([column, row], [width, height]));
            for (x, y, from) in tile.enumerate_pixels() {
                let to = joined.get_pixel_mut(column * width + x, (rows - 1 - row) * height + y);
                for (at, pick) in picks.iter().enumerate() {
                    if let Some(channel) = *pick {
                        to[at] = from[channel];
                    }
                }
            }
        }
    }
    joined
}
