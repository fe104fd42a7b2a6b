//! Joins a set of UDIM tiles into one image, so that the set takes one binding. Every cell of it is as
//! large as the largest tile, so that none loses a texel.

use std::path::Path;

use matgraph_codegen::TileGrid;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Resolver, TileFile, limits};

use super::formats::{self, Header, Wanted};
use super::levels::{Levels, longest};
use super::raster::{Channels, Depth, Raster};
use super::read;

/// The longest side of a texture that every WebGPU device takes.
const PORTABLE_SIDE: u32 = 8192;

/// The shape of a set's image.
pub(super) struct Atlas {
    grid: TileGrid,
    tile: [u32; 2],
    /// The header of the joined image.
    pub(super) header: Header,
}

fn is_within_reach(tile: &&TileFile) -> bool {
    (0..2).all(|axis| tile.cell[axis] < TileGrid::MOST[axis])
}

impl Atlas {
    /// Lays out a set of tiles, and warns of whatever the image loses. Returns `None` if a tile
    /// cannot be read.
    pub(super) fn plan(
        set: &Path,
        tiles: &[TileFile],
        resolver: &dyn Resolver,
        wanted: Wanted<'_>,
        warnings: &mut Diagnostics,
    ) -> Option<Atlas> {
        let lose = |message: String, help: &str| {
            Diagnostic::warning(Code::Limit, message).with_help(help).in_file(set)
        };
        for tile in tiles.iter().filter(|tile| !is_within_reach(tile)) {
            let [columns, rows] = TileGrid::MOST;
            let message = format!(
                "`{}` lies past {columns} columns and {rows} rows of tiles, so it is left out",
                tile.path.display()
            );
            warnings.push(lose(message, "move the tile nearer to the first"));
        }
        let tiles: Vec<&TileFile> = tiles.iter().filter(is_within_reach).collect();
        let header = |tile: &&TileFile| {
            let header = tile
                .read(resolver)
                .map_err(Into::into)
                .and_then(|bytes| formats::header(&tile.path, &bytes, wanted));
            warnings.keep(header.map_err(|error| read::unreadable(&tile.path, &error, wanted)))
        };
        let headers: Option<Vec<Header>> =
            tiles.iter().map(header).collect::<Vec<_>>().into_iter().collect();
        let mut all = headers?.into_iter().reduce(|all, own| Header {
            size: [0, 1].map(|axis| all.size[axis].max(own.size[axis])),
            depth: all.depth.join(own.depth),
            channels: all.channels.join(own.channels),
            ..all
        })?;
        let count =
            [0, 1].map(|axis| tiles.iter().map(|tile| tile.cell[axis] + 1).max().unwrap_or(1));
        if count != [1; 2] {
            all.size = all.size.map(halvable);
        }
        let grid = grid_for(count, all.size);
        // A gap is transparent black.
        if tiles.len() < (count[0] * count[1]) as usize {
            all.channels =
                if all.channels.is_grey() { Channels::GreyAlpha } else { Channels::Rgba };
        }
        let tile = tile_size(
            all.size,
            grid,
            all.depth.bytes() * all.channels.lanes().len(),
            wanted.most_bytes,
        );
        if tile != all.size {
            let message = format!(
                "the {} by {} tiles of `{}` would take over {}, so each is reduced to {} by {} texels",
                count[0],
                count[1],
                set.display(),
                limits::size(wanted.most_bytes),
                tile[0],
                tile[1]
            );
            warnings.push(lose(
                message,
                "use fewer rows and columns, or raise the limit `image_bytes`",
            ));
        }
        Some(Atlas {
            grid,
            tile,
            header: Header { size: whole_size(grid, tile), slices: 1, ..all },
        })
    }
}

pub(super) fn join(
    set: &Path,
    tiles: &[TileFile],
    resolver: &dyn Resolver,
    wanted: Wanted<'_>,
    warnings: &mut Diagnostics,
) -> Option<Levels> {
    let wanted = Wanted { layer: wanted.layer, ..Wanted::whole(wanted.most_bytes) };
    let Atlas { grid, tile, header } = Atlas::plan(set, tiles, resolver, wanted, warnings)?;
    let mut atlas = blank(header.size, header.channels, header.depth);
    for file in tiles.iter().filter(is_within_reach) {
        let own = read::decode(&file.path, file.read(resolver), wanted, warnings)?.into_column();
        let corner = corner(grid, file.cell, tile);
        atlas.paste(corner, &own.converted(header.channels, header.depth).resized(tile));
    }
    let mut levels = Levels::from(atlas);
    (levels.origin.tiles, levels.origin.transfer) = (grid, header.transfer);
    Some(levels)
}

/// Rounds a side up to one that can be halved until it is under 32 texels. That matters because a
/// set has no mip level in which tiles share a texel.
fn halvable(side: u32) -> u32 {
    side.next_multiple_of(1 << (side.max(16).ilog2() - 4))
}

/// Folds the tiles where their columns and rows would make too long an image.
pub(super) fn grid_for(count: [u32; 2], tile: [u32; 2]) -> TileGrid {
    let side = |grid: &TileGrid| longest(whole_size(*grid, tile)).max(PORTABLE_SIDE);
    let grid = TileGrid::new(count);
    std::cmp::min_by_key(grid, grid.folded(), side)
}

pub(super) fn whole_size(grid: TileGrid, tile: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|axis| tile[axis].saturating_mul(grid.cells()[axis]))
}

/// The first texel of a tile. Tiles count from the bottom, and texels from the top.
pub(super) fn corner(grid: TileGrid, tile: [u32; 2], size: [u32; 2]) -> [u32; 2] {
    let [column, row] = grid.cell(tile);
    [column * size[0], (grid.cells()[1] - 1 - row) * size[1]]
}

pub(super) fn blank(size: [u32; 2], channels: Channels, depth: Depth) -> Raster {
    let length = size[0] as usize * size[1] as usize * channels.lanes().len() * depth.bytes();
    Raster { size, channels, depth, bytes: vec![0; length] }
}

/// Halves a tile until a grid of such tiles is within the limit.
pub(super) fn tile_size(
    [mut width, mut height]: [u32; 2],
    grid: TileGrid,
    texel_bytes: usize,
    most_bytes: u64,
) -> [u32; 2] {
    let [columns, rows] = grid.cells();
    let most_texels = (most_bytes / (u64::from(columns * rows) * texel_bytes as u64)).max(1);
    while u64::from(width) * u64::from(height) > most_texels {
        (width, height) = (width.div_ceil(2), height.div_ceil(2));
    }
    [width, height]
}
