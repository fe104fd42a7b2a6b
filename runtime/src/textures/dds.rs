//! Reads DDS files of one 2D image. An array, a cube or a volume is read as a column of its slices.

use ddsfile::{Caps2, D3DFormat, Dds, DxgiFormat, FourCC, PixelFormatFlags};

use super::levels::{Channels, Encoding, Levels, Number};

pub(super) fn read(bytes: &[u8], most_bytes: u64) -> Result<Levels, String> {
    let file = Dds::read(bytes).map_err(|error| error.to_string())?;
    let encoding = encoding(&file)
        .ok_or("it has a format other than BC1 to BC7, 8 or 16-bit colour, and floats")?;
    let size = [file.get_width(), file.get_height()];
    let is_cube = file.header.caps2.contains(Caps2::CUBEMAP);
    let layers = if is_cube { 6 } else { file.get_num_array_layers().max(1) };
    let depth = file.get_depth().max(1);
    if layers.max(depth) > 1 {
        let column = encoding.column(size, layers.saturating_mul(depth))?;
        let largest = encoding.lengths(column, 1, most_bytes)?[0] / layers as usize;
        // Each layer has its smaller levels after it.
        let stride: usize =
            encoding.lengths(size, file.get_num_mipmap_levels(), most_bytes)?.into_iter().sum();
        let parts =
            (0..layers as usize).map(|layer| file.data.get(layer * stride..)?.get(..largest));
        let level = parts.collect::<Option<Vec<_>>>().ok_or("it is cut short")?.concat();
        return Ok(Levels {
            encoding,
            size: column,
            tiles: [1; 2],
            levels: vec![level],
            mip_transfer: None,
        });
    }
    let mut rest = file.data.as_slice();
    let levels = encoding
        .lengths(size, file.get_num_mipmap_levels(), most_bytes)?
        .into_iter()
        .map(|length| rest.split_off(..length).map(Vec::from));
    Ok(Levels {
        encoding,
        size,
        tiles: [1; 2],
        levels: levels.collect::<Option<_>>().ok_or("it is cut short")?,
        mip_transfer: None,
    })
}

fn encoding(file: &Dds) -> Option<Encoding> {
    use DxgiFormat::*;
    // The parser drops the mask of a grey format, and then does not know the format.
    if file.header.spf.flags == PixelFormatFlags::LUMINANCE {
        return match file.header.spf.rgb_bit_count? {
            8 => Some(Encoding::Bytes(1, [0, 0, 0, 1])),
            16 => Some(Encoding::Wide(Number::Unorm16, Channels::Grey)),
            _ => None,
        };
    }
    Some(match (file.get_dxgi_format(), file.get_d3d_format()) {
        (Some(BC1_UNorm | BC1_UNorm_sRGB | BC1_Typeless), _) => Encoding::Bc1,
        (Some(BC2_UNorm | BC2_UNorm_sRGB | BC2_Typeless), _) => Encoding::Bc2,
        (Some(BC3_UNorm | BC3_UNorm_sRGB | BC3_Typeless), _) => Encoding::Bc3,
        (Some(BC4_UNorm | BC4_Typeless), _) => Encoding::Bc4,
        (Some(BC5_UNorm | BC5_Typeless), _) => Encoding::Bc5,
        (Some(BC6H_UF16 | BC6H_Typeless), _) => Encoding::Bc6,
        (Some(BC7_UNorm | BC7_UNorm_sRGB | BC7_Typeless), _) => Encoding::Bc7,
        (Some(R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB), _) | (_, Some(D3DFormat::A8B8G8R8)) => {
            Encoding::RGBA
        }
        (Some(B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB), _) | (_, Some(D3DFormat::A8R8G8B8)) => {
            Encoding::BGRA
        }
        (Some(B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB), _) | (_, Some(D3DFormat::X8R8G8B8)) => {
            Encoding::Bytes(4, [2, 1, 0, 4])
        }
        (Some(R8G8_UNorm), _) => Encoding::Bytes(2, [0, 1, 2, 3]),
        (Some(R8_UNorm), _) => Encoding::Bytes(1, [0, 1, 2, 3]),
        (Some(R16G16B16A16_Float), _) | (_, Some(D3DFormat::A16B16G16R16F)) => Encoding::Halves,
        (Some(R32G32B32A32_Float), _) | (_, Some(D3DFormat::A32B32G32R32F)) => Encoding::Floats,
        (_, Some(D3DFormat::R8G8B8)) => Encoding::Bytes(3, [2, 1, 0, 3]),
        (Some(R16_UNorm), _) => Encoding::Wide(Number::Unorm16, Channels::R),
        (Some(R16G16_UNorm), _) => Encoding::Wide(Number::Unorm16, Channels::Rg),
        (Some(R16G16B16A16_UNorm), _) => Encoding::Wide(Number::Unorm16, Channels::Rgba),
        (Some(R16_Float), _) => Encoding::Wide(Number::Half, Channels::R),
        (Some(R16G16_Float), _) => Encoding::Wide(Number::Half, Channels::Rg),
        (Some(R32_Float), _) => Encoding::Wide(Number::Float, Channels::R),
        (Some(R32G32_Float), _) => Encoding::Wide(Number::Float, Channels::Rg),
        _ => match file.header.spf.fourcc.as_ref()?.0 {
            FourCC::BC4_UNORM => Encoding::Bc4,
            code if code == u32::from_le_bytes(*b"BC5U") => Encoding::Bc5,
            _ => return None,
        },
    })
}
