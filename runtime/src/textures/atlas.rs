//! Joins a set of UDIM tiles into one image, so that the set takes one binding.

use std::path::{Path, PathBuf};

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageError};

/// The image, and its columns and rows. Each tile takes the first one's size and depth, or less
/// where the whole would pass the limit. Absent tiles are transparent black.
pub(super) fn join(
    tiles: &[([u32; 2], PathBuf)],
    most_bytes: u64,
    open: impl Fn(&Path) -> Result<DynamicImage, ImageError>,
) -> Result<(DynamicImage, [u32; 2]), ImageError> {
    let grid = [0, 1].map(|axis| tiles.iter().map(|tile| tile.0[axis] + 1).max().unwrap_or(1));
    let mut atlas = None;
    for ([column, row], path) in tiles {
        let mut tile = open(path)?;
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

fn blank(first: &DynamicImage, [columns, rows]: [u32; 2], most_bytes: u64) -> DynamicImage {
    let has_bytes = super::read::has_bytes(first.color());
    let texel_bytes = u64::from(columns * rows) * if has_bytes { 4 } else { 16 };
    let (mut width, mut height) = (first.width(), first.height());
    while u64::from(width) * u64::from(height) * texel_bytes > most_bytes.max(texel_bytes) {
        (width, height) = (width.div_ceil(2), height.div_ceil(2));
    }
    match has_bytes {
        true => DynamicImage::new_rgba8(width * columns, height * rows),
        false => DynamicImage::new_rgba32f(width * columns, height * rows),
    }
}
