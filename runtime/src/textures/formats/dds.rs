//! Reads DDS files.

use ddsfile::{Caps2, Dds, PixelFormatFlags};
use matgraph_graph::Transfer;
use wgpu::TextureFormat::*;

use super::super::levels::{Levels, Origin, level_size, longest};
use super::texels::{Number, Packing, RGB10_A2, Stored};
use super::{Read, Wanted, cut_short, malformed};

pub(super) fn read(bytes: &[u8], wanted: Wanted<'_>) -> Read<Levels> {
    let file = Dds::read(bytes).map_err(malformed)?;
    let stored = match &file.header10 {
        Some(header) => dxgi_format(header.dxgi_format as u32),
        None => older_format(&file),
    };
    let stored = stored
        .ok_or_else(|| malformed("its pixel format is one that no GPU samples as a colour"))?;
    let size = [file.get_width(), file.get_height()];
    let is_cube = file.header.caps2.contains(Caps2::CUBEMAP)
        || file
            .header10
            .as_ref()
            .is_some_and(|own| own.misc_flag.contains(ddsfile::MiscFlag::TEXTURECUBE));
    let layers = file
        .header10
        .as_ref()
        .map_or(1, |own| own.array_size.max(1))
        .saturating_mul(if is_cube { 6 } else { 1 });
    let depth = file.get_depth().max(1);
    let slices = layers.saturating_mul(depth);
    stored.check_size(size, slices, wanted)?;

    // A volume's smaller levels have fewer slices, and are not used.
    let count = if depth > 1 {
        1
    } else {
        file.get_num_mipmap_levels().clamp(1, longest(size).ilog2() + 1)
    };
    let mut levels = vec![Vec::new(); count as usize];
    let mut rest = file.data.as_slice();
    for _ in 0..layers {
        for (level, bytes) in (0..).zip(&mut levels) {
            let length = stored.slice_bytes(level_size(size, level)) * depth as usize;
            bytes.extend(rest.split_off(..length).ok_or_else(cut_short)?);
        }
    }
    // Most tools store sRGB colours in formats that do not say so.
    let transfer = stored.has_floats().then_some(Transfer::Linear);
    Ok(stored.levels(size, slices, levels, Origin { transfer, ..Origin::new(size) }))
}

fn numbers(number: Number, bytes: usize, letters: &'static str) -> Option<Stored> {
    Some(Stored::Other(Packing::Numbers(number, bytes, letters)))
}

fn masked(number: Number, bytes: usize, masks: [u32; 4]) -> Option<Stored> {
    Some(Stored::Other(Packing::Masked(number, bytes, masks)))
}

/// The format for a value of `DXGI_FORMAT`. Each family starts with a typeless format, which is
/// read as the one after it.
fn dxgi_format(format: u32) -> Option<Stored> {
    use Number::*;
    let of_32_bits = |first: u32, letters| {
        numbers([Float, Float, Uint, Sint][(format - first) as usize], 4, letters)
    };
    let of_16_bits = |first: u32, letters| {
        numbers([Float, Float, Unorm, Uint, Snorm, Sint][(format - first) as usize], 2, letters)
    };
    let of_8_bits = |first: u32, letters| {
        numbers([Unorm, Unorm, Uint, Snorm, Sint][(format - first) as usize], 1, letters)
    };
    Some(Stored::Gpu(match format {
        1..=4 => return of_32_bits(1, "rgba"),
        5..=8 => return of_32_bits(5, "rgb"),
        9..=14 => return of_16_bits(9, "rgba"),
        15..=18 => return of_32_bits(15, "rg"),
        23 | 24 => Rgb10a2Unorm,
        25 => return masked(Uint, 4, RGB10_A2),
        26 => Rg11b10Ufloat,
        27 => return numbers(Unorm, 1, "rgba"),
        28..=32 => return of_8_bits(28, "rgba"),
        33..=38 => return of_16_bits(33, "rg"),
        39 => return numbers(Float, 4, "r"),
        40..=43 => return of_32_bits(40, "r"),
        48..=52 => return of_8_bits(48, "rg"),
        53 | 54 => return numbers(Float, 2, "r"),
        55 => return numbers(Unorm, 2, "r"),
        56..=59 => return of_16_bits(54, "r"),
        60..=64 => return of_8_bits(60, "r"),
        65 => return numbers(Unorm, 1, "a"),
        67 => Rgb9e5Ufloat,
        70..=72 => Bc1RgbaUnorm,
        73..=75 => Bc2RgbaUnorm,
        76..=78 => Bc3RgbaUnorm,
        79 | 80 => Bc4RUnorm,
        81 => Bc4RSnorm,
        82 | 83 => Bc5RgUnorm,
        84 => Bc5RgSnorm,
        85 => return masked(Unorm, 2, [0xf800, 0x7e0, 0x1f, 0]),
        86 => return masked(Unorm, 2, [0x7c00, 0x3e0, 0x1f, 0x8000]),
        87 | 90 | 91 => return numbers(Unorm, 1, "bgra"),
        88 | 92 | 93 => return numbers(Unorm, 1, "bgrx"),
        94 | 95 => Bc6hRgbUfloat,
        96 => Bc6hRgbFloat,
        97..=99 => Bc7RgbaUnorm,
        115 => return masked(Unorm, 2, [0xf00, 0xf0, 0xf, 0xf000]),
        _ => return None,
    }))
}

/// The format of a file without the second header, from its four-letter code or from its masks.
fn older_format(file: &Dds) -> Option<Stored> {
    use Number::*;
    let pixel = &file.header.spf;
    let Some(code) = &pixel.fourcc else {
        let has_alpha = pixel.a_bit_mask.is_some_and(|mask| mask != 0);
        return match (pixel.rgb_bit_count, pixel.flags.contains(PixelFormatFlags::LUMINANCE)) {
            (Some(16), true) if has_alpha => numbers(Unorm, 1, "la"),
            (Some(bits @ (8 | 16)), true) if !has_alpha => numbers(Unorm, bits as usize / 8, "l"),
            (Some(bits @ (8 | 16 | 24 | 32)), false) => {
                let masks =
                    [pixel.r_bit_mask, pixel.g_bit_mask, pixel.b_bit_mask, pixel.a_bit_mask];
                masked(Unorm, bits as usize / 8, masks.map(Option::unwrap_or_default))
            }
            (None, _) if has_alpha => numbers(Unorm, 1, "a"),
            _ => None,
        };
    };
    // The formats of Direct3D 9 that have no masks go by their numbers.
    dxgi_format(match (&code.0.to_le_bytes(), code.0) {
        (b"DXT1", _) => 71,
        (b"DXT3", _) => 74,
        (b"DXT5", _) => 77,
        (b"ATI1" | b"BC4U", _) => 80,
        (b"BC4S", _) => 81,
        (b"ATI2" | b"BC5U", _) => 83,
        (b"BC5S", _) => 84,
        (_, 36) => 11,
        (_, 110) => 13,
        (_, 111) => 54,
        (_, 112) => 34,
        (_, 113) => 10,
        (_, 114) => 41,
        (_, 115) => 16,
        (_, 116) => 2,
        _ => return None,
    })
}
