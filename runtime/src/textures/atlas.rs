//! Joins a set of UDIM tiles into one image, so that the set takes one binding.

use image::DynamicImage;
use image::imageops::{self, FilterType};
use matgraph_graph::TileFile;

/// The image, and its columns and rows. Each tile takes the first one's size and depth, or less
/// where the whole would pass the limit. Absent tiles are transparent black.
pub(super) fn join<E>(
    tiles: &[TileFile],
    most_bytes: u64,
    open: impl Fn(&TileFile) -> Result<DynamicImage, E>,
) -> Result<(DynamicImage, [u32; 2]), E> {
    let grid = grid(tiles);
    let mut atlas = None;
    for file in tiles {
        let ([column, row], mut tile) = (file.cell, open(file)?);
        let atlas = atlas.get_or_insert_with(|| blank(&tile, grid, most_bytes));
        let width = atlas.width() / grid[0];
        let height = atlas.height() / grid[1];
        if (tile.width(), tile.height()) != (width, height) {
            tile = tile.resize_exact(width, height, FilterType::Triangle);
        }
        let x = (column * width).into();
        let y = ((grid[1] - 1 - row) * height).into();
        match atlas {
            DynamicImage::ImageRgba32F(atlas) => {
                imageops::replace(atlas, &tile.into_rgba32f(), x, y)
            }
            atlas => imageops::replace(atlas, &tile, x, y),
        }
    }
    Ok((atlas.unwrap_or_default(), grid))
}

/// Halves a tile until a grid of such tiles is within the limit.
pub(super) fn tile_size(
    [mut width, mut height]: [u32; 2],
    [columns, rows]: [u32; 2],
    has_bytes: bool,
    most_bytes: u64,
) -> [u32; 2] {
    let texel_bytes = u64::from(columns * rows) * if has_bytes { 4 } else { 16 };
    while u64::from(width) * u64::from(height) > (most_bytes / texel_bytes).max(1) {
        (width, height) = (width.div_ceil(2), height.div_ceil(2));
    }
    [width, height]
}

/// The columns and rows that hold these tiles.
pub(super) fn grid(tiles: &[TileFile]) -> [u32; 2] {
    [0, 1].map(|axis| tiles.iter().map(|tile| tile.cell[axis] + 1).max().unwrap_or(1))
}

fn blank(first: &DynamicImage, grid: [u32; 2], most_bytes: u64) -> DynamicImage {
    let has_bytes = super::read::has_bytes(first.color());
    let [width, height] = tile_size([first.width(), first.height()], grid, has_bytes, most_bytes);
    if has_bytes {
        DynamicImage::new_rgba8(width * grid[0], height * grid[1])
    } else {
        DynamicImage::new_rgba32f(width * grid[0], height * grid[1])
    }
}
