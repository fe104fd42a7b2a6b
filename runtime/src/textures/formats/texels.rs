//! The ways in which KTX2 and DDS files store texels.

use half::f16;
use wgpu::TextureFormat;

use super::super::levels::{self, Levels, Origin, level_size};
use super::super::raster::{Channels, Depth, Raster};
use super::{Read, Wanted, decoded_depth};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stored {
    /// A format that a GPU takes as it is.
    Gpu(TextureFormat),
    /// A packing that is converted to a raster when it is read.
    Other(Packing),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    /// Numbers of this many bytes, with a letter for each in memory: a channel, `l` for a grey, or
    /// `x` for padding.
    Numbers(Number, usize, &'static str),
    /// Integers in a word of this many bytes, with the masks of red, green, blue and alpha.
    Masked(Number, usize, [u32; 4]),
    /// Two floats of 11 bits and one of 10.
    SmallFloats,
    /// Three mantissas of 9 bits, and their exponent.
    SharedExponent,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Unorm,
    Snorm,
    /// A whole number, which a node reads as it is.
    Uint,
    Sint,
    Float,
}

pub(super) const RGB10_A2: [u32; 4] = [0x3ff, 0x3ff << 10, 0x3ff << 20, 3 << 30];

/// How one of a GPU's formats packs its channels, unless it has blocks or is a raster's.
pub(super) fn packed(format: TextureFormat) -> Option<Packing> {
    match format {
        TextureFormat::Rgb10a2Unorm => Some(Packing::Masked(Number::Unorm, 4, RGB10_A2)),
        TextureFormat::Rg11b10Ufloat => Some(Packing::SmallFloats),
        TextureFormat::Rgb9e5Ufloat => Some(Packing::SharedExponent),
        _ => None,
    }
}

impl Number {
    /// The value of the low `bits` of a word.
    pub(super) fn value(self, word: u64, bits: u32) -> f32 {
        let signed = (word << (64 - bits)) as i64 >> (64 - bits);
        match self {
            Number::Unorm => (word as f64 / (u64::MAX >> (64 - bits)) as f64) as f32,
            Number::Snorm => {
                (signed as f64 / (i64::MAX >> (64 - bits)).max(1) as f64).max(-1.0) as f32
            }
            Number::Uint => word as f32,
            Number::Sint => signed as f32,
            Number::Float if bits == 16 => f16::from_bits(word as u16).into(),
            Number::Float if bits == 32 => f32::from_bits(word as u32),
            Number::Float => f64::from_bits(word) as f32,
        }
    }

    /// The least depth that keeps every step of such numbers.
    pub(super) fn depth(self, bits: u32) -> Depth {
        match (self, bits) {
            (Number::Unorm, ..=8) => Depth::Byte,
            (Number::Unorm, ..=16) => Depth::Word,
            (_, ..=10) | (Number::Float, 16) => Depth::Half,
            _ => Depth::Float,
        }
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

impl Packing {
    fn texel_bytes(self) -> usize {
        match self {
            Packing::Numbers(_, bytes, letters) => bytes * letters.len(),
            Packing::Masked(_, bytes, _) => bytes,
            Packing::SmallFloats | Packing::SharedExponent => 4,
        }
    }

    pub(super) fn depth(self) -> Depth {
        match self {
            Packing::Numbers(number, bytes, _) => number.depth(8 * bytes as u32),
            Packing::Masked(number, _, masks) => {
                number.depth(masks.map(u32::count_ones).into_iter().fold(1, u32::max))
            }
            Packing::SmallFloats | Packing::SharedExponent => Depth::Half,
        }
    }

    fn channels(self) -> Channels {
        match self {
            Packing::Numbers(_, _, "r" | "l") | Packing::Masked(_, _, [_, 0, 0, 0]) => {
                Channels::Grey
            }
            Packing::Numbers(_, _, "la") => Channels::GreyAlpha,
            Packing::Numbers(_, _, "rg") | Packing::Masked(_, _, [_, _, 0, 0]) => Channels::Rg,
            _ => Channels::Rgba,
        }
    }

    fn texel(self, bytes: &[u8]) -> [f32; 4] {
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        match self {
            Packing::Numbers(number, length, letters) => {
                for (letter, bytes) in letters.chars().zip(bytes.chunks(length)) {
                    if let Some(lane) = "rgbal".find(letter) {
                        texel[lane % 4] = number.value(word(bytes), 8 * length as u32);
                    }
                }
            }
            Packing::Masked(number, _, masks) => {
                for (value, mask) in texel.iter_mut().zip(masks).filter(|&(_, mask)| mask != 0) {
                    *value = number.value(
                        (word(bytes) & u64::from(mask)) >> mask.trailing_zeros(),
                        mask.count_ones(),
                    );
                }
            }
            // Each small float is a half float without its sign and its lowest bits.
            Packing::SmallFloats => {
                for (value, (shift, bits)) in texel.iter_mut().zip([(0, 11), (11, 11), (22, 10)]) {
                    *value = f16::from_bits(
                        ((word(bytes) >> shift & ((1 << bits) - 1)) << (15 - bits)) as u16,
                    )
                    .into();
                }
            }
            Packing::SharedExponent => {
                let scale = 2.0f32.powi((word(bytes) >> 27) as i32 - 24);
                for (lane, value) in texel[..3].iter_mut().enumerate() {
                    *value = (word(bytes) >> (9 * lane) & 511) as f32 * scale;
                }
            }
        }
        texel
    }

    pub(super) fn unpack(self, size: [u32; 2], bytes: &[u8]) -> Raster {
        let (channels, depth, length) = (self.channels(), self.depth(), self.texel_bytes());
        if let Packing::Numbers(Number::Unorm, 1 | 2, "r" | "l" | "la" | "rg" | "rgba") = self {
            return Raster { size, channels, depth, bytes: bytes.to_vec() };
        }
        let start = |x: u32, y: u32| (y as usize * size[0] as usize + x as usize) * length;
        Raster::from_fn(size, channels, depth, |x, y| self.texel(&bytes[start(x, y)..][..length]))
    }
}

impl Stored {
    /// The format that decides which of its levels a GPU takes as the largest.
    pub(super) fn block_format(self) -> TextureFormat {
        match self {
            Stored::Gpu(format) => format,
            Stored::Other(_) => TextureFormat::R8Unorm,
        }
    }

    pub(super) fn has_floats(self) -> bool {
        use TextureFormat::*;
        match self {
            Stored::Gpu(Astc { channel, .. }) => channel == wgpu::AstcChannel::Hdr,
            Stored::Gpu(format) => {
                matches!(format, Bc6hRgbUfloat | Bc6hRgbFloat | Rg11b10Ufloat | Rgb9e5Ufloat)
            }
            Stored::Other(packing) => matches!(packing, Packing::Numbers(Number::Float, ..)),
        }
    }

    pub(super) fn slice_bytes(self, size: [u32; 2]) -> usize {
        match self {
            Stored::Gpu(format) => levels::slice_bytes(format, size),
            Stored::Other(packing) => size[0] as usize * size[1] as usize * packing.texel_bytes(),
        }
    }

    pub(super) fn check_size(self, size: [u32; 2], slices: u32, wanted: Wanted<'_>) -> Read<()> {
        let texel_bytes = match self {
            Stored::Gpu(format) => {
                decoded_depth(format).bytes() * usize::from(format.components()).next_power_of_two()
            }
            Stored::Other(packing) => packing.depth().bytes() * packing.channels().lanes().len(),
        };
        wanted.check_size(size, slices, texel_bytes)
    }

    /// Makes an image's levels. Each must have the right length for its slices, and the first has
    /// this size.
    pub(super) fn levels(
        self,
        size: [u32; 2],
        slices: u32,
        levels: Vec<Vec<u8>>,
        origin: Origin,
    ) -> Levels {
        match self {
            Stored::Gpu(format) => Levels {
                format,
                size,
                levels,
                slices,
                channels: Channels::counting(format.components().into()),
                origin,
            },
            Stored::Other(packing) => {
                let unpack = |(level, bytes): (u32, Vec<u8>)| -> Vec<Raster> {
                    let size = level_size(size, level);
                    bytes
                        .chunks(self.slice_bytes(size))
                        .map(|slice| packing.unpack(size, slice))
                        .collect()
                };
                Levels::of_rasters((0..).zip(levels).map(unpack), origin)
            }
        }
    }
}
