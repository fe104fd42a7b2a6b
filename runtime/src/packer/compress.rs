//! Picks a block compression for an image by trying each on some of its rows, from the smallest.

use matgraph_graph::Compression;
use rayon::prelude::*;
use wgpu::TextureFormat::{self, *};

use super::encoders::{self, Block};
use super::profile::Family;
use crate::textures::levels::{Levels, level_size};
use crate::textures::raster::{Channels, Depth, Raster};

/// A PSNR in decibels. Once a format reaches it, nothing larger or slower is tried.
const GOOD_ENOUGH: f64 = 44.0;
/// The lowest PSNR that is accepted. An image that comes out worse stays uncompressed.
const LEAST: f64 = 30.0;
/// About how many rows of blocks a format is tried on.
const TRIED_ROWS: u32 = 64;
const ASTC: TextureFormat =
    Astc { block: wgpu::AstcBlock::B4x4, channel: wgpu::AstcChannel::Unorm };

const RED: u8 = 0b0001;
const RGB: u8 = 0b0111;
const ALPHA: u8 = 0b1000;

/// The format that a composite asks for by name.
pub(super) fn format_of(compression: Compression) -> Option<TextureFormat> {
    match compression {
        Compression::Auto | Compression::None => None,
        Compression::Bc1 => Some(Bc1RgbaUnorm),
        Compression::Bc3 => Some(Bc3RgbaUnorm),
        Compression::Bc4 => Some(Bc4RUnorm),
        Compression::Bc5 => Some(Bc5RgUnorm),
        Compression::Bc7 => Some(Bc7RgbaUnorm),
    }
}

/// An image of bytes, and a bit for each of its channels that is read.
pub(super) struct Source<'s> {
    pub(super) image: &'s Levels,
    pub(super) channels: u8,
    /// Whether the image holds colours, which need an sRGB format. Formats of fewer than three
    /// channels have none.
    pub(super) is_color: bool,
}

impl Source<'_> {
    fn texel(&self, stored: &[u8]) -> [u8; 4] {
        match self.image.channels {
            Channels::Red => [stored[0], 0, 0, 255],
            Channels::Grey => [stored[0], stored[0], stored[0], 255],
            Channels::GreyAlpha => [stored[0], stored[0], stored[0], stored[1]],
            Channels::Rg => [stored[0], stored[1], 0, 255],
            Channels::Rgba => [stored[0], stored[1], stored[2], stored[3]],
        }
    }

    /// The channels that a format must keep. A sampler gives 0 for a colour channel that the format
    /// lacks and 1 for alpha, so a channel that holds just that needs no room.
    fn needed(&self) -> u8 {
        let texels = || {
            let length = self.image.channels.lanes().len();
            self.image
                .levels
                .iter()
                .flat_map(move |level| level.chunks(length))
                .map(|stored| self.texel(stored))
        };
        let is_needed = |&lane: &usize| {
            self.channels >> lane & 1 != 0
                && texels().any(|texel| texel[lane] != [0, 0, 0, 255][lane])
        };
        let needed: u8 = (0..4).filter(is_needed).map(|lane| 1 << lane).sum();
        needed | if self.is_color { RGB } else { RED }
    }

    /// One row of the blocks of a level, with its slices one below the other. A level under four texels
    /// repeats its edge, and a channel that nobody reads takes no bits.
    fn blocks(&self, level: u32, row: u32) -> Vec<Block> {
        let ([width, height], length) =
            (level_size(self.image.size, level), self.image.channels.lanes().len());
        let (slice, row) =
            (self.image.slice(level, row / height.div_ceil(4)), row % height.div_ceil(4));
        let texel = |x: u32, y: u32| {
            let texel = self.texel(
                &slice[(y.min(height - 1) as usize * width as usize + x.min(width - 1) as usize)
                    * length..],
            );
            let unread = if self.channels & RGB == RED {
                [texel[0], texel[0], texel[0], 255]
            } else {
                [255; 4]
            };
            std::array::from_fn(|lane| {
                if self.channels >> lane & 1 != 0 { texel[lane] } else { unread[lane] }
            })
        };
        (0..width.div_ceil(4))
            .map(|column| {
                std::array::from_fn(|at| texel(4 * column + at as u32 % 4, 4 * row + at as u32 / 4))
            })
            .collect()
    }

    fn row_count(&self, level: u32) -> u32 {
        level_size(self.image.size, level)[1].div_ceil(4) * self.image.slices
    }

    /// What the channels of a format mean for this image.
    fn channels_in(&self, format: TextureFormat) -> Channels {
        match Channels::counting(format.components().into()) {
            Channels::Grey if !self.image.channels.is_grey() => Channels::Red,
            channels => channels,
        }
    }

    /// The peak signal-to-noise ratio of the worst channel.
    fn decibels(&self, format: TextureFormat) -> f64 {
        let rows = self.row_count(0);
        let tried: Vec<u32> = (0..rows).step_by(rows.div_ceil(TRIED_ROWS) as usize).collect();
        let squares_of = |&row: &u32| {
            let blocks = self.blocks(0, row);
            let (size, levels) =
                ([4, 4 * blocks.len() as u32], vec![encoders::encode(format, &blocks)]);
            let trial = Levels {
                format,
                size,
                levels,
                slices: 1,
                channels: self.channels_in(format),
                origin: self.image.origin.clone(),
            };
            let Raster { bytes, .. } = trial.raster(0, 0).converted(Channels::Rgba, Depth::Byte);
            let mut squares = [0u64; 4];
            for (at, (a, b)) in blocks.as_flattened().as_flattened().iter().zip(bytes).enumerate() {
                squares[at % 4] += u64::from(a.abs_diff(b)).pow(2);
            }
            squares
        };
        let squares = tried
            .par_iter()
            .map(squares_of)
            .reduce(|| [0; 4], |a, b| std::array::from_fn(|lane| a[lane] + b[lane]));
        let worst = (0..4)
            .filter(|lane| self.channels >> lane & 1 != 0)
            .map(|lane| squares[lane])
            .max()
            .unwrap_or(0);
        10.0 * libm::log10(
            255.0 * 255.0 * (4 * tried.len()) as f64 * f64::from(self.image.size[0]) / worst as f64,
        )
    }

    /// How many levels can be compressed. Whole blocks must fill the largest, and no block may span
    /// two tiles.
    fn level_count(&self) -> Option<u32> {
        let halvings = self.image.tile_halvings().checked_sub(2)?;
        let is_set = self.image.origin.tiles != Default::default();
        Some(self.image.count().min(if is_set { halvings + 1 } else { u32::MAX }))
    }

    /// Compresses the image in the best format of a family. A `wanted` format is ignored if it
    /// would lose a channel.
    pub(super) fn compressed(&self, family: Family, wanted: Compression) -> Option<Levels> {
        let level_count = self.level_count().filter(|_| wanted != Compression::None)?;
        let needed = self.needed();
        let is_grey_data = self.image.channels.is_grey() && !self.is_color;
        let stored = if is_grey_data { needed & (RED | ALPHA) } else { needed };
        let keeps = |format: &TextureFormat| {
            stored >> if *format == Bc1RgbaUnorm { 3 } else { format.components() } == 0
        };
        let named = format_of(wanted).filter(|_| family == Family::Bc).filter(keeps);
        let candidates: &[TextureFormat] = match (&named, family, stored) {
            (Some(format), ..) => std::slice::from_ref(format),
            (_, Family::Bc, RED) => &[Bc4RUnorm, Bc7RgbaUnorm],
            (_, Family::Bc, 0b11) => &[Bc5RgUnorm],
            (_, Family::Bc, ..ALPHA) => &[Bc1RgbaUnorm, Bc7RgbaUnorm],
            (_, Family::Bc, _) => &[Bc3RgbaUnorm, Bc7RgbaUnorm],
            (_, Family::Astc, _) => &[ASTC],
            (_, Family::Etc2, RED) => &[EacR11Unorm],
            (_, Family::Etc2, 0b11) => &[EacRg11Unorm],
            (_, Family::Etc2, ..ALPHA) => &[Etc2Rgb8Unorm],
            (_, Family::Etc2, _) => &[Etc2Rgba8Unorm],
        };
        let mut best: Option<(f64, TextureFormat)> = None;
        for &format in candidates {
            let quality = self.decibels(format);
            best = best.filter(|best| best.0 >= quality).or(Some((quality, format)));
            if quality >= GOOD_ENOUGH {
                break;
            }
        }
        let (_, format) = best.filter(|best| best.0 >= LEAST || named.is_some())?;
        let level = |level: u32| {
            let rows = (0..self.row_count(level))
                .into_par_iter()
                .map(|row| encoders::encode(format, &self.blocks(level, row)));
            rows.collect::<Vec<_>>().concat()
        };
        let &Levels { size, slices, ref origin, .. } = self.image;
        let levels = (0..level_count).map(level).collect();
        Some(Levels {
            format,
            size,
            levels,
            slices,
            channels: self.channels_in(format),
            origin: origin.clone(),
        })
    }
}
