//! Encodes rows of 4 by 4 blocks, as BC, ASTC or ETC2. `docs/performance.md` compares these
//! encoders with others.
//!
//! - All are in Rust, so that a default build needs no C++ compiler.
//! - `basisu`'s encoders and its packing of ASTC are not in its stable API, so its version is
//!   pinned.

mod astc;
mod bc7;
mod eac;

use basisu::fastenc::etc1f;
use block_compression::CompressionVariant;
use wgpu::TextureFormat;

/// Sixteen texels, row by row.
pub(super) type Block = [[u8; 4]; 16];

pub(super) fn encode(format: TextureFormat, blocks: &[Block]) -> Vec<u8> {
    use TextureFormat::*;
    let variant = match format {
        Bc1RgbaUnorm => CompressionVariant::BC1,
        Bc3RgbaUnorm => CompressionVariant::BC3,
        Bc4RUnorm => CompressionVariant::BC4,
        Bc5RgUnorm => CompressionVariant::BC5,
        _ => {
            let (mut bytes, mut etc_state) = (Vec::new(), etc1f::PackEtc1State::new());
            blocks.iter().for_each(|block| encode_block(format, block, &mut etc_state, &mut bytes));
            return bytes;
        }
    };
    // Stacked one below the other, the blocks form an image that is four texels wide.
    let height = 4 * blocks.len() as u32;
    let mut bytes = vec![0; variant.blocks_byte_size(4, height)];
    block_compression::encode::compress_rgba8(
        variant,
        blocks.as_flattened().as_flattened(),
        &mut bytes,
        4,
        height,
        16,
    );
    bytes
}

fn encode_block(
    format: TextureFormat,
    block: &Block,
    etc_state: &mut etc1f::PackEtc1State,
    bytes: &mut Vec<u8>,
) {
    use TextureFormat::*;
    let channel = |lane: usize| eac::encode(block.map(|texel| texel[lane]));
    // ETC1's modes are those of ETC2 that are quick to fit.
    let mut color = || {
        let mut encoded = [0; 8];
        etc1f::pack_etc1(&mut encoded, block, etc_state);
        encoded
    };
    match format {
        Bc7RgbaUnorm => bytes.extend(bc7::encode(block)),
        Etc2Rgb8Unorm => bytes.extend(color()),
        Etc2Rgba8Unorm => bytes.extend([channel(3), color()].as_flattened()),
        EacR11Unorm => bytes.extend(channel(0)),
        EacRg11Unorm => bytes.extend([channel(0), channel(1)].as_flattened()),
        _ => bytes.extend(astc::encode(block)),
    }
}
