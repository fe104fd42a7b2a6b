//! What a KTX2 file says of its texels: their curve, their order, their channels and their alpha.

use ktx2::{Header, KeyValueDataIterator};
use matgraph_codegen::TileGrid;
use matgraph_graph::Transfer;

use super::super::super::levels::Levels;
use super::super::super::raster::{Channels, Depth, Raster, on_color};
use super::super::texels::Stored;
use super::super::{Read, malformed};
use super::{part, vulkan};

pub(super) const ORIENTATION: &str = "KTXorientation";
pub(super) const SWIZZLE: &str = "KTXswizzle";
/// The key under which a pack notes the curve of its mip levels, as a position in [`Transfer::ALL`].
pub(super) const MIP_CURVE: &str = "matgraphMipCurve";
/// The key under which a pack notes its columns and rows of UDIM tiles, in a byte each. A third
/// byte is 1 if they are folded.
pub(super) const TILES: &str = "matgraphTiles";

/// Numbers from the Khronos Data Format Specification.
const MODEL_ETC1S: u8 = 163;
const MODEL_UASTC: u8 = 166;
const CHANNEL_GGG: u8 = 4;
const CHANNEL_RRRG: u8 = 5;
const CHANNEL_RG: u8 = 6;

pub(super) struct Meaning {
    pub(super) tiles: TileGrid,
    pub(super) mip_transfer: Option<Transfer>,
    transfer: Option<Transfer>,
    is_premultiplied: bool,
    /// Whether the columns, and the rows, are stored in the other order than ours.
    is_flipped: [bool; 2],
    swizzle: Option<[u8; 4]>,
    /// In a pack, a lone channel is red unless a swizzle says otherwise.
    is_from_pack: bool,
}

impl Meaning {
    pub(super) fn read(bytes: &[u8], header: &Header) -> Read<Meaning> {
        let index = header.index;
        let notes = part(bytes, index.kvd_byte_offset.into(), index.kvd_byte_length.into())?;
        let note = |key: &str| {
            KeyValueDataIterator::new(notes).find(|entry| entry.0 == key).map(|entry| entry.1)
        };
        let description = part(bytes, index.dfd_byte_offset.into(), index.dfd_byte_length.into())?;
        let field = |at: usize| description.get(at).copied().unwrap_or(0);
        let (model, transfer, flags) = (field(12), field(14), field(15));
        // Basis Universal keeps a second channel where alpha would be.
        let implied = match (model, field(31) & 15, field(47) & 15) {
            (MODEL_ETC1S, _, CHANNEL_GGG) | (MODEL_UASTC, CHANNEL_RRRG, _) => Some(*b"ra01"),
            (MODEL_UASTC, CHANNEL_RG, _) => Some(*b"rg01"),
            _ => None,
        };
        let orientation = note(ORIENTATION).unwrap_or_default();
        let tiles = note(TILES).map(|value| match *value {
            [columns, rows, 1] => TileGrid::new([columns, rows].map(u32::from)).folded(),
            [columns, rows, ..] => TileGrid::new([columns, rows].map(u32::from)),
            _ => TileGrid::default(),
        });
        Ok(Meaning {
            tiles: tiles.unwrap_or_default(),
            mip_transfer: note(MIP_CURVE)
                .and_then(|value| Transfer::ALL.get(usize::from(*value.first()?)).copied()),
            transfer: match transfer {
                1 => Some(Transfer::Linear),
                2 => Some(Transfer::Srgb),
                18 => Some(Transfer::AdobeRgb),
                _ => None,
            },
            is_premultiplied: flags & 1 != 0,
            is_flipped: [orientation.first() == Some(&b'l'), orientation.get(1) == Some(&b'u')],
            swizzle: note(SWIZZLE)
                .and_then(<[u8]>::first_chunk)
                .copied()
                .filter(|own| own != b"rgba")
                .or(implied),
            is_from_pack: tiles.is_some(),
        })
    }

    /// Whether the texels may have to be rewritten.
    #[cfg(feature = "image-formats")]
    pub(super) fn needs_texels(&self) -> bool {
        self.is_premultiplied || self.is_flipped != [false; 2] || self.swizzle.is_some()
    }

    /// Converts the levels to our own conventions. They stay compressed unless that needs new
    /// texels. `format` is the file's, unless the file has Basis compression.
    pub(super) fn apply(self, mut levels: Levels, format: Option<(u32, Stored)>) -> Read<Levels> {
        let has_floats =
            format.map_or(levels.depth() != Depth::Byte, |(_, stored)| stored.has_floats());
        levels.origin.transfer = if has_floats { Some(Transfer::Linear) } else { self.transfer };
        let is_opaque_bc1 = format.is_some_and(|(number, _)| {
            (vulkan::OPAQUE_BC1..vulkan::OPAQUE_BC1 + 2).contains(&number)
        });
        if is_opaque_bc1
            && levels.levels.iter().flat_map(|level| level.chunks(8)).any(has_transparent_texel)
        {
            levels = levels.map(|raster| {
                raster.map(Channels::Rgba, Depth::Byte, |[r, g, b, _]| [r, g, b, 1.0])
            });
        }
        match (levels.channels, self.swizzle.as_ref()) {
            (Channels::Grey, None) if self.is_from_pack => levels.channels = Channels::Red,
            (Channels::Grey, Some(b"r001")) => levels.channels = Channels::Red,
            (Channels::Rg, Some(b"rrrg")) => levels.channels = Channels::GreyAlpha,
            (_, None) | (Channels::Grey, Some(b"rrr1")) | (Channels::Rg, Some(b"rg01")) => {}
            (channels, Some(&letters)) => {
                levels.channels = if channels == Channels::Grey { Channels::Red } else { channels };
                levels = swizzled(levels, letters)?;
            }
        }
        if self.is_premultiplied && levels.channels.lanes().contains(&3) {
            let transfer = levels.origin.transfer.unwrap_or(Transfer::Linear);
            let straight = |texel: [f32; 4]| match texel[3] {
                0.0 => texel,
                alpha => on_color(texel, |x| transfer.encode(transfer.decode(x) / alpha)),
            };
            levels = levels.map(|raster| raster.map(raster.channels, raster.depth, straight));
        }
        if self.is_flipped != [false; 2] {
            levels = levels.map(|raster| {
                let from = |at: u32, axis: usize| {
                    if self.is_flipped[axis] { raster.size[axis] - 1 - at } else { at }
                };
                Raster::from_fn(raster.size, raster.channels, raster.depth, |x, y| {
                    raster.texel(from(x, 0), from(y, 1))
                })
            });
        }
        Ok(levels)
    }
}

/// Whether a block of BC1 has three colours and uses its fourth index, which wgpu's format takes as transparent.
fn has_transparent_texel(block: &[u8]) -> bool {
    let color = |at: usize| u16::from_le_bytes([block[at], block[at + 1]]);
    color(0) <= color(2) && block[4..].iter().any(|indices| indices & indices >> 1 & 0x55 != 0)
}

fn swizzled(levels: Levels, letters: [u8; 4]) -> Read<Levels> {
    let lanes = letters.map(|letter| b"rgba01".iter().position(|&known| known == letter));
    let [Some(r), Some(g), Some(b), Some(a)] = lanes else {
        return Err(malformed(format_args!(
            "its swizzle `{}` means nothing",
            letters.escape_ascii()
        )));
    };
    let channels = match (r == g && g == b, &letters[2..]) {
        (true, [_, b'1']) => Channels::Grey,
        (true, _) => Channels::GreyAlpha,
        (_, b"01") => Channels::Rg,
        _ => Channels::Rgba,
    };
    let pick = |[x, y, z, w]: [f32; 4]| [r, g, b, a].map(|lane| [x, y, z, w, 0.0, 1.0][lane]);
    Ok(levels.map(|raster| raster.map(channels, raster.depth, pick)))
}
