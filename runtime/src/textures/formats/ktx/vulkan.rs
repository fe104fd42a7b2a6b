//! The formats of KTX2 files, by the values of `VkFormat`.

use wgpu::{AstcBlock, AstcChannel, TextureFormat};

use super::super::texels::{Number, Packing, RGB10_A2, Stored};

/// The first of BC1's two formats that have no alpha.
pub(super) const OPAQUE_BC1: u32 = 131;
const FIRST_HDR_ASTC: u32 = 1_000_066_000;

const ASTC_BLOCKS: [AstcBlock; 14] = {
    use AstcBlock::*;
    [B4x4, B5x4, B5x5, B6x5, B6x6, B8x5, B8x6, B8x8, B10x5, B10x6, B10x8, B10x10, B12x10, B12x12]
};

/// How a value of `VkFormat` stores texels. An sRGB format gives the same as its plain one.
pub(super) fn stored(format: u32) -> Option<Stored> {
    use Number::*;
    use TextureFormat::*;
    let numbers =
        |number, bytes, letters| Some(Stored::Other(Packing::Numbers(number, bytes, letters)));
    let masked = |number, bytes, masks| Some(Stored::Other(Packing::Masked(number, bytes, masks)));
    let from = |first: u32| (format - first) as usize;
    let astc = |block: usize, channel| Astc { block: ASTC_BLOCKS[block], channel };
    Some(Stored::Gpu(match format {
        2 => return masked(Unorm, 2, [0xf000, 0xf00, 0xf0, 0xf]),
        4 => return masked(Unorm, 2, [0xf800, 0x7e0, 0x1f, 0]),
        6 => return masked(Unorm, 2, [0xf800, 0x7c0, 0x3e, 1]),
        8 => return masked(Unorm, 2, [0x7c00, 0x3e0, 0x1f, 0x8000]),
        9..=57 => {
            let letters = ["r", "rg", "rgb", "bgr", "rgba", "bgra", "rgba"][from(9) / 7];
            return numbers([Unorm, Snorm, Uint, Sint, Uint, Sint, Unorm][from(9) % 7], 1, letters);
        }
        58 => return masked(Unorm, 4, [RGB10_A2[2], RGB10_A2[1], RGB10_A2[0], RGB10_A2[3]]),
        64 => Rgb10a2Unorm,
        68 => return masked(Uint, 4, RGB10_A2),
        70..=97 => {
            let letters = &"rgba"[..=from(70) / 7];
            return numbers(
                [Unorm, Snorm, Uint, Sint, Uint, Sint, Float][from(70) % 7],
                2,
                letters,
            );
        }
        98..=109 => return numbers([Uint, Sint, Float][from(98) % 3], 4, &"rgba"[..=from(98) / 3]),
        110..=121 => {
            return numbers([Uint, Sint, Float][from(110) % 3], 8, &"rgba"[..=from(110) / 3]);
        }
        122 => Rg11b10Ufloat,
        123 => Rgb9e5Ufloat,
        124 => return numbers(Unorm, 2, "r"),
        126 => return numbers(Float, 4, "r"),
        131..=134 => Bc1RgbaUnorm,
        135 | 136 => Bc2RgbaUnorm,
        137 | 138 => Bc3RgbaUnorm,
        139 => Bc4RUnorm,
        140 => Bc4RSnorm,
        141 => Bc5RgUnorm,
        142 => Bc5RgSnorm,
        143 => Bc6hRgbUfloat,
        144 => Bc6hRgbFloat,
        145 | 146 => Bc7RgbaUnorm,
        147 | 148 => Etc2Rgb8Unorm,
        149 | 150 => Etc2Rgb8A1Unorm,
        151 | 152 => Etc2Rgba8Unorm,
        153 => EacR11Unorm,
        154 => EacR11Snorm,
        155 => EacRg11Unorm,
        156 => EacRg11Snorm,
        157..=184 => astc(from(157) / 2, AstcChannel::Unorm),
        FIRST_HDR_ASTC..=1_000_066_013 => astc(from(FIRST_HDR_ASTC), AstcChannel::Hdr),
        _ => return None,
    }))
}

/// The value for a format that an image's levels can have.
#[cfg(feature = "packer")]
pub(super) fn number(format: TextureFormat, is_srgb: bool) -> u32 {
    use TextureFormat::*;
    let has_srgb = is_srgb && format.add_srgb_suffix() != format;
    match format {
        R8Unorm => 9,
        Rg8Unorm => 16,
        Rgba8Unorm if has_srgb => 43,
        Rgba8Unorm => 37,
        R16Unorm => 70,
        R16Float => 76,
        Rg16Unorm => 77,
        Rg16Float => 83,
        Rgba16Unorm => 91,
        Rgba16Float => 97,
        R32Float => 100,
        Rg32Float => 103,
        Rgba32Float => 109,
        _ => {
            let mut all =
                (1..OPAQUE_BC1).chain(OPAQUE_BC1 + 2..=184).chain(FIRST_HDR_ASTC..=1_000_066_013);
            let first = all.find(|&own| stored(own) == Some(Stored::Gpu(format)));
            first.expect("levels come from these formats") + u32::from(has_srgb)
        }
    }
}
