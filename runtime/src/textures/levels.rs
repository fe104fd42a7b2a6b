//! An image with its slices and its mip levels, in a format that some GPU takes as it is.

use matgraph_codegen::TileGrid;
use matgraph_graph::Transfer;
use wgpu::TextureFormat;

use super::formats;
use super::raster::{Channels, Depth, Raster};

#[derive(Clone)]
pub(crate) struct Levels {
    /// The format, which is never an sRGB one.
    pub(crate) format: TextureFormat,
    /// The size of one slice of the first level here.
    pub(crate) size: [u32; 2],
    /// The levels, from the largest. There is at least one, and each has all the slices of an
    /// array, a cube or a volume.
    pub(crate) levels: Vec<Vec<u8>>,
    pub(crate) slices: u32,
    pub(crate) channels: Channels,
    pub(crate) origin: Origin,
}

/// What stays true of an image while its levels are converted.
#[derive(Clone)]
pub(crate) struct Origin {
    /// The size of the largest level, which may have been skipped.
    pub(crate) size: [u32; 2],
    pub(crate) tiles: TileGrid,
    /// The curve that the file says its colours are under.
    pub(crate) transfer: Option<Transfer>,
    /// The curve under which we averaged the smaller levels. `None` if they are a file's own.
    pub(crate) mip_transfer: Option<Transfer>,
    /// What is amiss in an image that can be drawn all the same.
    pub(crate) flaw: Option<String>,
}

pub(crate) fn level_size(size: [u32; 2], level: u32) -> [u32; 2] {
    size.map(|side| side.checked_shr(level).unwrap_or(0).max(1))
}

pub(crate) fn longest([width, height]: [u32; 2]) -> u32 {
    width.max(height)
}

/// The columns and rows of blocks, or of texels, that cover a size.
pub(crate) fn block_counts(format: TextureFormat, [width, height]: [u32; 2]) -> [u32; 2] {
    let (across, down) = format.block_dimensions();
    [width.div_ceil(across), height.div_ceil(down)]
}

pub(crate) fn block_bytes(format: TextureFormat) -> usize {
    format.block_copy_size(None).expect("it is a format of colours") as usize
}

pub(crate) fn slice_bytes(format: TextureFormat, size: [u32; 2]) -> usize {
    let [columns, rows] = block_counts(format, size);
    columns as usize * rows as usize * block_bytes(format)
}

/// Whether a GPU takes a texture of this size: whole blocks must fill its largest level.
pub(crate) fn is_aligned(format: TextureFormat, [width, height]: [u32; 2]) -> bool {
    let (across, down) = format.block_dimensions();
    width.is_multiple_of(across) && height.is_multiple_of(down)
}

/// The first of `count` levels that is at most `side` wide and high, or else the last. Only a level
/// that can be a texture's largest counts.
pub(crate) fn first_within(format: TextureFormat, size: [u32; 2], count: u32, side: u32) -> u32 {
    let usable =
        || (0..count).filter(|&level| level == 0 || is_aligned(format, level_size(size, level)));
    usable()
        .find(|&level| longest(level_size(size, level)) <= side)
        .or(usable().next_back())
        .unwrap_or(0)
}

impl Origin {
    pub(crate) fn new(size: [u32; 2]) -> Origin {
        Origin { size, tiles: TileGrid::default(), transfer: None, mip_transfer: None, flaw: None }
    }
}

impl From<Raster> for Levels {
    fn from(raster: Raster) -> Levels {
        let origin = Origin::new(raster.size);
        Levels::of_rasters([[raster]], origin)
    }
}

impl Levels {
    /// Makes an image from the slices of each level, which must all have one format.
    pub(crate) fn of_rasters(
        levels: impl IntoIterator<Item = impl IntoIterator<Item = Raster>>,
        origin: Origin,
    ) -> Levels {
        let (mut first, mut all) = (None, Vec::new());
        for slices in levels {
            let (mut level, mut count) = (Vec::new(), 0);
            for mut slice in slices {
                let bytes = std::mem::take(&mut slice.bytes);
                count += 1;
                if count == 1 {
                    level = bytes
                } else {
                    level.extend(bytes)
                }
                if all.is_empty() {
                    first = Some((slice, count));
                }
            }
            all.push(level);
        }
        let (first, slices) = first.expect("an image has a level");
        Levels {
            format: first.format(),
            size: first.size,
            levels: all,
            slices,
            channels: first.channels,
            origin,
        }
    }

    pub(crate) fn count(&self) -> u32 {
        self.levels.len() as u32
    }

    pub(crate) fn has_smaller_levels(&self) -> bool {
        self.levels.len() > 1 || self.size != self.origin.size
    }

    /// The depth of the image's rasters.
    pub(crate) fn depth(&self) -> Depth {
        Depth::of(self.format).unwrap_or_else(|| formats::decoded_depth(self.format))
    }

    pub(crate) fn slice(&self, level: u32, slice: u32) -> &[u8] {
        let bytes = &self.levels[level as usize];
        let length = bytes.len() / self.slices as usize;
        &bytes[slice as usize * length..][..length]
    }

    /// One slice of a level, as a sampler would read it.
    pub(crate) fn raster(&self, level: u32, slice: u32) -> Raster {
        let (size, bytes) = (level_size(self.size, level), self.slice(level, slice));
        let raster = match Depth::of(self.format) {
            Some(depth) => Raster { size, channels: self.channels, depth, bytes: bytes.to_vec() },
            None => formats::decode(self.format, size, bytes),
        };
        Raster { channels: self.channels, ..raster }
    }

    pub(crate) fn rasters(&self, level: u32) -> impl Iterator<Item = Raster> {
        (0..self.slices).map(move |slice| self.raster(level, slice))
    }

    /// The largest level, with its slices one below the other.
    pub(crate) fn into_column(mut self) -> Raster {
        self.levels.truncate(1);
        let mut plain = self.decoded();
        let size = [plain.size[0], plain.size[1] * plain.slices];
        Raster {
            size,
            channels: plain.channels,
            depth: plain.depth(),
            bytes: plain.levels.swap_remove(0),
        }
    }

    pub(crate) fn map(self, change: impl Fn(Raster) -> Raster) -> Levels {
        Levels::of_rasters(
            (0..self.count()).map(|level| self.rasters(level).map(&change)),
            self.origin.clone(),
        )
    }

    /// The same image, decoded to a format that a raster can have.
    pub(crate) fn decoded(self) -> Levels {
        if Depth::of(self.format).is_some() { self } else { self.map(|raster| raster) }
    }

    /// The size of one tile of the first level here.
    pub(crate) fn tile_size(&self) -> [u32; 2] {
        [0, 1].map(|axis| (self.size[axis] / self.origin.tiles.cells()[axis]).max(1))
    }

    /// The most levels that the image can have without blending its tiles.
    pub(crate) fn most_levels(&self) -> u32 {
        match self.origin.tiles == TileGrid::default() {
            true => longest(self.size).ilog2() + 1,
            false => self.tile_halvings() + 1,
        }
    }

    /// How often a tile can be halved into whole texels.
    pub(crate) fn tile_halvings(&self) -> u32 {
        let [width, height] = self.tile_size();
        (width | height).trailing_zeros()
    }

    /// Adds smaller levels, up to `count` in all, averaged under `transfer`.
    pub(crate) fn extended(self, count: u32, transfer: Transfer) -> Levels {
        let mut plain = self.decoded();
        for level in plain.count()..count {
            let slices = plain.rasters(level - 1).map(|slice| slice.halved(transfer).bytes);
            let bytes = slices.collect::<Vec<_>>().concat();
            plain.levels.push(bytes);
            plain.origin.mip_transfer = Some(transfer);
        }
        plain
    }

    /// Drops the levels that are wider or higher than `side`, as far as a GPU takes what is left.
    pub(crate) fn skip_above(&mut self, side: u32) {
        let first = first_within(self.format, self.size, self.count(), side);
        self.levels.drain(..first as usize);
        self.size = level_size(self.size, first);
    }
}
