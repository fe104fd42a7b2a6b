//! Reads and writes KTX2 files.
//!
//! A file stores its small mip levels first, so its start is enough to read those. Packs rely on
//! that to stream an image. `meaning.rs` resolves a file's orientation, swizzle and premultiplied
//! alpha, so that no later code needs to know of them.

mod meaning;
mod vulkan;
#[cfg(feature = "packer")]
mod write;

use std::io::Read as _;

use ktx2::{Header, LevelIndex, SupercompressionScheme};

use self::meaning::Meaning;
#[cfg(feature = "packer")]
pub(crate) use self::write::write;
use super::super::levels::{Levels, Origin, first_within, level_size, longest};
use super::texels::Stored;
use super::{Read, Wanted, cut_short, malformed};

/// The size and the levels of a file, as far as they are used.
pub(super) struct Shape {
    pub(super) header: Header,
    pub(super) size: [u32; 2],
    pub(super) slices: u32,
    pub(super) level_count: u32,
}

impl Shape {
    fn read(bytes: &[u8]) -> Read<Shape> {
        let header =
            Header::from_bytes(bytes.first_chunk().ok_or_else(cut_short)?).map_err(malformed)?;
        let size = [header.pixel_width, header.pixel_height.max(1)];
        let counts = [header.pixel_depth, header.layer_count, header.face_count];
        // A volume's smaller levels have fewer slices.
        let most_levels = if header.pixel_depth > 1 { 1 } else { longest(size).ilog2() + 1 };
        Ok(Shape {
            header,
            size,
            slices: counts.into_iter().fold(1u32, |all, count| all.saturating_mul(count.max(1))),
            level_count: header.level_count.clamp(1, most_levels),
        })
    }

    fn stored(&self) -> Option<Stored> {
        vulkan::stored(self.header.format?.value())
    }

    /// The first level that is wanted.
    fn first_level(&self, stored: Stored, side: u32) -> u32 {
        first_within(stored.block_format(), self.size, self.level_count, side)
    }
}

fn level_index(bytes: &[u8], level: u32) -> Read<LevelIndex> {
    let entry = bytes
        .get(Header::LENGTH + level as usize * LevelIndex::LENGTH..)
        .and_then(<[u8]>::first_chunk);
    entry.map(LevelIndex::from_bytes).ok_or_else(cut_short)
}

fn part(bytes: &[u8], start: u64, length: u64) -> Read<&[u8]> {
    let within = || bytes.get(start.try_into().ok()?..)?.get(..length.try_into().ok()?);
    within().ok_or_else(cut_short)
}

/// How much of a file [`read`] needs for the levels up to `side`, given the file's first part.
pub(crate) fn length_for(start: &[u8], side: u32) -> u64 {
    let length = || {
        let shape = Shape::read(start).ok()?;
        let index = level_index(start, shape.first_level(shape.stored()?, side)).ok()?;
        index.byte_offset.checked_add(index.byte_length)
    };
    length().unwrap_or(u64::MAX)
}

pub(super) fn read(bytes: &[u8], wanted: Wanted<'_>) -> Read<Levels> {
    let shape = Shape::read(bytes)?;
    let meaning = Meaning::read(bytes, &shape.header)?;
    let origin = Origin {
        tiles: meaning.tiles,
        mip_transfer: meaning.mip_transfer,
        ..Origin::new(shape.size)
    };
    let Some(format) = shape.header.format else {
        #[cfg(feature = "image-formats")]
        return super::basis::read(bytes, &shape, wanted, meaning.needs_texels())
            .and_then(|levels| meaning.apply(levels, None));
        #[cfg(not(feature = "image-formats"))]
        return Err(super::needs_feature());
    };
    let stored =
        shape.stored().ok_or_else(|| malformed(format_args!("it has the format {format:?}")))?;
    stored.check_size(shape.size, shape.slices, wanted)?;
    let first = shape.first_level(stored, wanted.side);
    let level = |level: u32| {
        let length = stored.slice_bytes(level_size(shape.size, level)) * shape.slices as usize;
        let index = level_index(bytes, level)?;
        inflate(
            part(bytes, index.byte_offset, index.byte_length)?,
            shape.header.supercompression_scheme,
            length,
        )
    };
    let levels = (first..shape.level_count).map(level).collect::<Read<_>>()?;
    let levels = stored.levels(level_size(shape.size, first), shape.slices, levels, origin);
    meaning.apply(levels, Some((format.value(), stored)))
}

fn inflate(stored: &[u8], scheme: Option<SupercompressionScheme>, length: usize) -> Read<Vec<u8>> {
    let mut bytes = Vec::new();
    match scheme {
        None => bytes.extend(stored),
        Some(SupercompressionScheme::Zstandard) => {
            let decoder = ruzstd::decoding::StreamingDecoder::new(stored).map_err(malformed)?;
            decoder.take(length as u64 + 1).read_to_end(&mut bytes).map_err(malformed)?;
        }
        #[cfg(feature = "image-formats")]
        Some(SupercompressionScheme::ZLIB) => {
            bytes = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stored, length)
                .map_err(malformed)?;
        }
        Some(other) => {
            return Err(malformed(format_args!(
                "it has {other:?} compression; use Zstandard or none"
            )));
        }
    }
    if bytes.len() == length { Ok(bytes) } else { Err(malformed("a level has the wrong length")) }
}

#[cfg(all(test, feature = "packer"))]
mod tests {
    use matgraph_graph::Transfer;

    use super::super::super::raster::Channels;
    use super::*;

    #[test]
    fn no_damaged_byte_causes_a_panic() {
        let format = wgpu::TextureFormat::Bc7RgbaUnorm;
        let origin = Origin { mip_transfer: Some(Transfer::Srgb), ..Origin::new([4; 2]) };
        let image = Levels {
            format,
            size: [4; 2],
            levels: vec![vec![7; 16]],
            slices: 1,
            channels: Channels::Rgba,
            origin,
        };
        let (whole, _) = write(&image, Transfer::Linear);
        let changes =
            (0..whole.len()).flat_map(|at| [0, 1, 0x7f, 0xa0, 0xff].map(|byte| (at, byte)));
        let read_alike = changes.filter(|&(at, byte)| {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            read(&damaged, Wanted::whole(1 << 20))
                .is_ok_and(|found| found.decoded().size == image.size)
        });
        assert!((1..5 * whole.len()).contains(&read_alike.count()));
    }
}
