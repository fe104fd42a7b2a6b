//! An image as a KTX2 or DDS file has it: mip levels, in an encoding that a GPU may take as it is.

use block_compression::{BC6HSettings, BC7Settings, CompressionVariant, decode};
use half::f16;
use image::{DynamicImage, Rgba32FImage, RgbaImage};
use matgraph_graph::{Transfer, limits};
use wgpu::TextureFormat;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    /// The bytes of a texel, and which of them each channel is. One past them is 0, or 1 for alpha.
    Bytes(u8, [u8; 4]),
    Halves,
    Floats,
    /// The other formats whose channels are wider than a byte. No GPU gets them as they are.
    Wide(Number, Channels),
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6,
    Bc7,
}

/// How one channel is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Unorm16,
    Half,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Channels {
    Grey,
    R,
    Rg,
    Rgba,
}

impl Number {
    fn bytes(self) -> usize {
        if self == Number::Float { 4 } else { 2 }
    }

    /// The number that `bytes` start with.
    fn read(self, bytes: &[u8]) -> f32 {
        match self {
            Number::Unorm16 => f32::from(u16::from_le_bytes([bytes[0], bytes[1]])) / 65535.0,
            Number::Half => f16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Number::Float => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }
}

impl Channels {
    fn count(self) -> usize {
        match self {
            Channels::Grey | Channels::R => 1,
            Channels::Rg => 2,
            Channels::Rgba => 4,
        }
    }

    /// A texel from the channels that are stored.
    fn texel(self, stored: impl Fn(usize) -> f32) -> [f32; 4] {
        match self {
            Channels::Grey => [stored(0), stored(0), stored(0), 1.0],
            Channels::R => [stored(0), 0.0, 0.0, 1.0],
            Channels::Rg => [stored(0), stored(1), 0.0, 1.0],
            Channels::Rgba => std::array::from_fn(stored),
        }
    }
}

pub(crate) struct Levels {
    pub(crate) encoding: Encoding,
    pub(crate) size: [u32; 2],
    /// Its columns and rows of UDIM tiles.
    pub(crate) tiles: [u32; 2],
    /// From the largest. There is at least one, and each has the length that its size asks for.
    pub(crate) levels: Vec<Vec<u8>>,
    /// The curve under which we averaged the smaller levels. `None` if they are a file's own.
    pub(crate) mip_transfer: Option<Transfer>,
}

impl Encoding {
    pub(crate) const RGBA: Encoding = Encoding::Bytes(4, [0, 1, 2, 3]);
    pub(crate) const BGRA: Encoding = Encoding::Bytes(4, [2, 1, 0, 3]);

    pub(crate) fn blocks(self) -> Option<CompressionVariant> {
        Some(match self {
            Encoding::Bytes(..) | Encoding::Halves | Encoding::Floats | Encoding::Wide(..) => {
                return None;
            }
            Encoding::Bc1 => CompressionVariant::BC1,
            Encoding::Bc2 => CompressionVariant::BC2,
            Encoding::Bc3 => CompressionVariant::BC3,
            Encoding::Bc4 => CompressionVariant::BC4,
            Encoding::Bc5 => CompressionVariant::BC5,
            Encoding::Bc6 => CompressionVariant::BC6H(BC6HSettings::basic()),
            Encoding::Bc7 => CompressionVariant::BC7(BC7Settings::alpha_fast()),
        })
    }

    pub(crate) fn has_floats(self) -> bool {
        matches!(self, Encoding::Halves | Encoding::Floats | Encoding::Wide(..) | Encoding::Bc6)
    }

    pub(crate) fn format(self) -> Option<TextureFormat> {
        Some(match self {
            Encoding::RGBA => TextureFormat::Rgba8Unorm,
            Encoding::Bytes(..) | Encoding::Floats | Encoding::Wide(..) => return None,
            Encoding::Halves => TextureFormat::Rgba16Float,
            Encoding::Bc1 => TextureFormat::Bc1RgbaUnorm,
            Encoding::Bc2 => TextureFormat::Bc2RgbaUnorm,
            Encoding::Bc3 => TextureFormat::Bc3RgbaUnorm,
            Encoding::Bc4 => TextureFormat::Bc4RUnorm,
            Encoding::Bc5 => TextureFormat::Bc5RgUnorm,
            Encoding::Bc6 => TextureFormat::Bc6hRgbUfloat,
            Encoding::Bc7 => TextureFormat::Bc7RgbaUnorm,
        })
    }

    /// The size of a column of a file's slices.
    pub(super) fn column(self, [width, height]: [u32; 2], slices: u32) -> Result<[u32; 2], String> {
        if slices > 1 && (width != height || self.blocks().is_some() && width % 4 != 0) {
            return Err(format!(
                "its slices have {width} by {height} texels, and must be squares of whole blocks"
            ));
        }
        Ok([width, height.saturating_mul(slices)])
    }

    /// The bytes of each level of an image that a file claims to hold.
    pub(super) fn lengths(
        self,
        size: [u32; 2],
        count: u32,
        most_bytes: u64,
    ) -> Result<Vec<usize>, String> {
        let decoded = if self.has_floats() { 16 } else { 4 };
        if size.contains(&0) || u64::from(size[0]) * u64::from(size[1]) > most_bytes / decoded {
            return Err(format!(
                "it has {} by {} texels, which is none or over {}",
                size[0],
                size[1],
                limits::size(most_bytes)
            ));
        }
        let length = |level: u32| {
            let [width, height] = size.map(|side| (side >> level).max(1));
            let texel = match self {
                Encoding::Bytes(bytes, _) => bytes.into(),
                Encoding::Wide(number, channels) => number.bytes() * channels.count(),
                Encoding::Halves => 8,
                _ => 16,
            };
            self.blocks().map_or(width as usize * height as usize * texel, |blocks| {
                blocks.blocks_byte_size(width, height)
            })
        };
        Ok((0..count.clamp(1, size[0].max(size[1]).ilog2() + 1)).map(length).collect())
    }
}

impl Levels {
    /// Whether a GPU that has the format can take it: blocks must fill the largest level.
    pub(crate) fn is_aligned(&self) -> bool {
        self.encoding.blocks().is_none() || self.size.iter().all(|side| side % 4 == 0)
    }

    /// The largest level, as a sampler would read it.
    pub(crate) fn to_image(&self) -> DynamicImage {
        let ([width, height], bytes) = (self.size, &self.levels[0]);
        let [wide, high] = self.size.map(|side| side.next_multiple_of(4));
        let floats = |width, height, floats: Vec<f32>| {
            Rgba32FImage::from_raw(width, height, floats).map(DynamicImage::from)
        };
        let image = match (self.encoding, self.encoding.blocks()) {
            (Encoding::Bytes(length, picks), _) => {
                let texel = |bytes: &[u8]| {
                    [0, 1, 2, 3].map(|at| {
                        bytes.get(usize::from(picks[at])).copied().unwrap_or(if at == 3 {
                            255
                        } else {
                            0
                        })
                    })
                };
                RgbaImage::from_raw(
                    width,
                    height,
                    bytes.chunks(length.into()).flat_map(texel).collect(),
                )
                .map(Into::into)
            }
            (Encoding::Halves, _) => floats(
                width,
                height,
                bytes.as_chunks().0.iter().map(|&half| f16::from_le_bytes(half).into()).collect(),
            ),
            (Encoding::Wide(number, channels), _) => {
                let texel =
                    |bytes: &[u8]| channels.texel(|at| number.read(&bytes[at * number.bytes()..]));
                let texels = bytes.chunks(number.bytes() * channels.count());
                floats(width, height, texels.flat_map(texel).collect())
            }
            (_, None) => floats(
                width,
                height,
                bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float)).collect(),
            ),
            (Encoding::Bc6, Some(blocks)) => {
                let mut texels = vec![0.0; 4 * wide as usize * high as usize];
                decode::decompress_blocks_as_rgba32f(blocks, wide, high, bytes, &mut texels);
                for alpha in texels.iter_mut().skip(3).step_by(4) {
                    *alpha = 1.0;
                }
                floats(wide, high, texels)
            }
            (_, Some(blocks)) => {
                let mut texels = RgbaImage::new(wide, high);
                decode::decompress_blocks_as_rgba8(blocks, wide, high, bytes, &mut texels);
                if matches!(self.encoding, Encoding::Bc4 | Encoding::Bc5) {
                    for texel in texels.pixels_mut() {
                        texel[3] = 255;
                    }
                }
                Some(texels.into())
            }
        };
        image.expect("a level has all of its texels").crop_imm(0, 0, width, height)
    }
}
