//! Decodes block compression, for a device that lacks a format, and for the CPU.

use block_compression::decode as bc;
use half::f16;
use wgpu::{AstcChannel, TextureFormat};

use super::super::levels::{block_bytes, block_counts};
use super::super::raster::{Channels, Depth, Raster};

/// What ETC2's alpha and EAC add to a block's base, by its table and a texel's index. From the
/// Khronos Data Format Specification.
pub(crate) const EAC_MODIFIERS: [[i32; 8]; 16] = {
    const BELOW: [[i32; 4]; 16] = [
        [3, 6, 9, 15],
        [3, 7, 10, 13],
        [2, 5, 8, 13],
        [2, 4, 6, 13],
        [3, 6, 8, 12],
        [3, 7, 9, 11],
        [4, 7, 8, 11],
        [3, 5, 8, 11],
        [2, 6, 8, 10],
        [2, 5, 8, 10],
        [2, 4, 8, 10],
        [2, 5, 7, 10],
        [3, 4, 7, 10],
        [1, 2, 3, 10],
        [4, 6, 8, 9],
        [3, 5, 7, 9],
    ];
    let (mut all, mut table) = ([[0; 8]; 16], 0);
    while table < 16 {
        let [a, b, c, d] = BELOW[table];
        all[table] = [-a, -b, -c, -d, a - 1, b - 1, c - 1, d - 1];
        table += 1;
    }
    all
};

/// The texels of ASTC's largest block.
const MOST_TEXELS: usize = 144;

pub(super) fn depth(format: TextureFormat) -> Depth {
    use TextureFormat::*;
    match format {
        Bc4RSnorm | Bc5RgSnorm | Bc6hRgbUfloat | Bc6hRgbFloat => Depth::Half,
        EacR11Unorm | EacR11Snorm | EacRg11Unorm | EacRg11Snorm => Depth::Half,
        Astc { channel: AstcChannel::Hdr, .. } => Depth::Half,
        _ => Depth::Byte,
    }
}

pub(super) fn decode(format: TextureFormat, size: [u32; 2], bytes: &[u8]) -> Raster {
    let (channels, depth) = (Channels::counting(format.components().into()), depth(format));
    let ((across, down), [columns, _]) = (format.block_dimensions(), block_counts(format, size));
    let mut blocks = bytes.chunks(block_bytes(format));
    // One row of blocks at a time.
    let mut row = vec![[[0.0; 4]; MOST_TEXELS]; columns as usize];
    Raster::from_fn(size, channels, depth, |x, y| {
        if x == 0 && y % down == 0 {
            for (texels, block) in row.iter_mut().zip(&mut blocks) {
                decode_block(format, block, texels);
            }
        }
        row[(x / across) as usize][(y % down * across + x % across) as usize]
    })
}

fn unit(bytes: [u8; 4]) -> [f32; 4] {
    bytes.map(|byte| f32::from(byte) / 255.0)
}

/// Decodes one block into `texels`, row by row.
fn decode_block(format: TextureFormat, block: &[u8], texels: &mut [[f32; 4]]) {
    use TextureFormat::*;
    let mut fill = |texel: &dyn Fn(usize) -> [f32; 4]| {
        for (at, own) in texels[..16].iter_mut().enumerate() {
            *own = texel(at);
        }
    };
    let of_bc = |decode: fn(&[u8], &mut [u8], usize)| {
        let mut bytes = [[0; 4]; 16];
        decode(block, bytes.as_flattened_mut(), 16);
        move |at: usize| unit(bytes[at])
    };
    let of_etc = |decode: fn(&[u8], &mut [u32])| {
        let mut words = [0; 16];
        decode(block, &mut words);
        move |at: usize| {
            let [b, g, r, a] = words[at].to_le_bytes();
            unit([r, g, b, a])
        }
    };
    let of_halves = |channel: fn(&[u8], bool, usize) -> f32, is_signed: bool| {
        move |at: usize| {
            let green = block.get(8..16).map_or(0.0, |half| channel(half, is_signed, at));
            [channel(&block[..8], is_signed, at), green, 0.0, 1.0]
        }
    };
    match format {
        Bc1RgbaUnorm => fill(&of_bc(bc::decode_block_bc1)),
        Bc2RgbaUnorm => fill(&of_bc(bc::decode_block_bc2)),
        Bc3RgbaUnorm => fill(&of_bc(bc::decode_block_bc3)),
        Bc7RgbaUnorm => fill(&of_bc(bc::decode_block_bc7)),
        Bc4RUnorm | Bc5RgUnorm => fill(&of_halves(bc4_value, false)),
        Bc4RSnorm | Bc5RgSnorm => fill(&of_halves(bc4_value, true)),
        Bc6hRgbUfloat | Bc6hRgbFloat => {
            let mut halves = [[f16::ZERO; 3]; 16];
            bc::decode_block_bc6h(block, halves.as_flattened_mut(), 12, format == Bc6hRgbFloat);
            fill(&|at| {
                std::array::from_fn(|lane| halves[at].get(lane).map_or(1.0, |&half| half.into()))
            });
        }
        Etc2Rgb8Unorm => fill(&of_etc(texture2ddecoder::decode_etc2_rgb_block)),
        Etc2Rgb8A1Unorm => {
            let color = of_etc(texture2ddecoder::decode_etc2_rgba1_block);
            // A transparent texel is black.
            fill(&|at| color(at).map(|value| value * color(at)[3]));
        }
        Etc2Rgba8Unorm => fill(&of_etc(texture2ddecoder::decode_etc2_rgba8_block)),
        EacR11Unorm | EacRg11Unorm => fill(&of_halves(eac_value, false)),
        EacR11Snorm | EacRg11Snorm => fill(&of_halves(eac_value, true)),
        _ => decode_astc(format, block.try_into().expect("every other format is ASTC"), texels),
    }
}

fn bc4_value(block: &[u8], is_signed: bool, at: usize) -> f32 {
    let end =
        |byte: u8| if is_signed { f32::from(byte as i8) / 127.0 } else { f32::from(byte) / 255.0 };
    let has_eight_steps = end(block[0]) > end(block[1]);
    let [first, second] = [block[0], block[1]].map(|byte| end(byte).max(-1.0));
    let bits = u64::from_le_bytes(block.try_into().expect("a block has eight bytes"));
    match (bits >> (16 + 3 * at) & 7, has_eight_steps) {
        (0, _) => first,
        (1, _) => second,
        (6, false) => -f32::from(is_signed),
        (7, false) => 1.0,
        (index, _) => {
            first + (second - first) * (index - 1) as f32 / if has_eight_steps { 7.0 } else { 5.0 }
        }
    }
}

fn eac_value(block: &[u8], is_signed: bool, at: usize) -> f32 {
    let bits = u64::from_be_bytes(block.try_into().expect("a block has eight bytes"));
    // The indices run down the columns.
    let index = bits >> (45 - 3 * (at % 4 * 4 + at / 4)) & 7;
    let multiplier = (i32::from(block[1] >> 4) * 8).max(1);
    let step = EAC_MODIFIERS[usize::from(block[1] & 15)][index as usize] * multiplier;
    match is_signed {
        true => (i32::from(block[0] as i8).max(-127) * 8 + step).clamp(-1023, 1023) as f32 / 1023.0,
        false => (i32::from(block[0]) * 8 + 4 + step).clamp(0, 2047) as f32 / 2047.0,
    }
}

/// A block that is not valid is magenta, as on a GPU.
fn decode_astc(format: TextureFormat, block: &[u8; 16], texels: &mut [[f32; 4]]) {
    let (across, down) = format.block_dimensions();
    texels.fill([1.0, 0.0, 1.0, 1.0]);
    #[cfg(feature = "image-formats")]
    if depth(format) == Depth::Half {
        use basisu::astc::{decode::decode_block_hdr16, unpack::unpack_block};
        let mut halves = [[0; 4]; MOST_TEXELS];
        let decode = |logical| decode_block_hdr16(&logical, across, down, &mut halves);
        if unpack_block(block, across, down).and_then(decode).is_some() {
            for (texel, halves) in texels.iter_mut().zip(halves) {
                *texel = halves.map(|bits| f16::from_bits(bits).into());
            }
        }
        return;
    }
    astc_decode::astc_decode_block(
        block,
        astc_decode::Footprint::new(across, down),
        |x, y, color| {
            texels[(y * across + x) as usize] = unit(color);
        },
    );
}
