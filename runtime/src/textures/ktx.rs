//! Reads and writes KTX2 files of one 2D image. An array, a cube or a volume is read as a column of its slices.

use std::io::Read;

use ktx2::{Format, SupercompressionScheme};
use matgraph_graph::Transfer;

use super::levels::{Encoding, Levels};

/// The key under which a pack notes the columns and rows of an atlas of UDIM tiles.
const TILES: &str = "matgraphTiles";

/// The key under which a pack notes the curve of its mip levels, as a position in [`CURVES`].
const MIP_CURVE: &str = "matgraphMipCurve";
const CURVES: &[Transfer] = &Transfer::ALL;

/// Where the header has `dfdByteLength`.
const DESCRIPTION_LENGTH: std::ops::Range<usize> = 52..56;

/// Each encoding's format for data, and for sRGB.
const FORMATS: [(Encoding, [Format; 2]); 15] = [
    (Encoding::RGBA, [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB]),
    (Encoding::BGRA, [Format::B8G8R8A8_UNORM, Format::B8G8R8A8_SRGB]),
    (Encoding::Bytes(3, [0, 1, 2, 3]), [Format::R8G8B8_UNORM, Format::R8G8B8_SRGB]),
    (Encoding::Bytes(2, [0, 1, 2, 3]), [Format::R8G8_UNORM, Format::R8G8_SRGB]),
    (Encoding::Bytes(1, [0, 1, 2, 3]), [Format::R8_UNORM, Format::R8_SRGB]),
    (Encoding::Halves, [Format::R16G16B16A16_SFLOAT; 2]),
    (Encoding::Floats, [Format::R32G32B32A32_SFLOAT; 2]),
    (Encoding::Bc1, [Format::BC1_RGBA_UNORM_BLOCK, Format::BC1_RGBA_SRGB_BLOCK]),
    (Encoding::Bc1, [Format::BC1_RGB_UNORM_BLOCK, Format::BC1_RGB_SRGB_BLOCK]),
    (Encoding::Bc2, [Format::BC2_UNORM_BLOCK, Format::BC2_SRGB_BLOCK]),
    (Encoding::Bc3, [Format::BC3_UNORM_BLOCK, Format::BC3_SRGB_BLOCK]),
    (Encoding::Bc4, [Format::BC4_UNORM_BLOCK; 2]),
    (Encoding::Bc5, [Format::BC5_UNORM_BLOCK; 2]),
    (Encoding::Bc6, [Format::BC6H_UFLOAT_BLOCK; 2]),
    (Encoding::Bc7, [Format::BC7_UNORM_BLOCK, Format::BC7_SRGB_BLOCK]),
];

pub(super) fn read(bytes: &[u8], most_bytes: u64) -> Result<Levels, String> {
    // The parser panics on some descriptions of a format. Ours is in the header, so it gets an empty one.
    let mut bytes = bytes.to_vec();
    if let Some(length) = bytes.get_mut(DESCRIPTION_LENGTH) {
        length.copy_from_slice(&4u32.to_le_bytes());
    }
    let reader = ktx2::Reader::new(bytes).map_err(|error| error.to_string())?;
    let header = reader.header();
    let format = header.format.ok_or("it has Basis compression; transcode it to BC7")?;
    let encoding = encoding_of(format).ok_or_else(|| format!("it has the format {format:?}"))?;
    let slices = [header.pixel_depth, header.layer_count, header.face_count]
        .into_iter()
        .fold(1u32, |all, count| all.saturating_mul(count.max(1)));
    let size = encoding.column([header.pixel_width, header.pixel_height.max(1)], slices)?;
    // Only these levels of the slices are also levels of their column.
    let level_count = match size[0] {
        _ if slices == 1 => header.level_count,
        side if header.pixel_depth <= 1 && side.is_power_of_two() => {
            header.level_count.min(side.ilog2().saturating_sub(1))
        }
        _ => 1,
    };
    let level = |(level, length): (ktx2::Level<'_>, usize)| {
        let mut bytes = Vec::new();
        match header.supercompression_scheme {
            None => bytes.extend(level.data),
            Some(SupercompressionScheme::Zstandard) => {
                let decoder = ruzstd::decoding::StreamingDecoder::new(level.data)
                    .map_err(|error| error.to_string())?;
                decoder
                    .take(length as u64 + 1)
                    .read_to_end(&mut bytes)
                    .map_err(|error| error.to_string())?;
            }
            Some(other) => {
                return Err(format!("it has {other:?} compression; use Zstandard or none"));
            }
        }
        if bytes.len() == length { Ok(bytes) } else { Err("a level has the wrong length".into()) }
    };
    let levels: Vec<_> = reader
        .levels()
        .zip(encoding.lengths(size, level_count, most_bytes)?)
        .map(level)
        .collect::<Result<_, String>>()?;
    let note =
        |key: &str| reader.key_value_data().find(|entry| entry.0 == key).map(|entry| entry.1);
    let tiles = note(TILES).and_then(|value| value.first_chunk().copied());
    let mip_transfer = note(MIP_CURVE).and_then(|value| CURVES.get(usize::from(*value.first()?)));
    Ok(Levels {
        encoding,
        size,
        tiles: tiles.unwrap_or([1u8; 2]).map(|count| count.clamp(1, 10).into()),
        levels,
        mip_transfer: mip_transfer.copied(),
    })
}

fn encoding_of(format: Format) -> Option<Encoding> {
    FORMATS.iter().find(|(_, formats)| formats.contains(&format)).map(|(encoding, _)| *encoding)
}

/// What the header of a file from [`write`] says.
#[cfg(feature = "packer")]
#[derive(Clone, Copy)]
pub(crate) struct Description {
    pub(crate) encoding: Encoding,
    pub(crate) size: [u32; 2],
}

#[cfg(feature = "packer")]
pub(crate) fn describe(bytes: &[u8]) -> Option<Description> {
    let header = ktx2::Header::from_bytes(bytes.first_chunk()?).ok()?;
    let size = [header.pixel_width, header.pixel_height.max(1)];
    Some(Description { encoding: encoding_of(header.format?)?, size })
}

/// The encoding must be one that a GPU takes.
#[cfg(feature = "packer")]
pub(crate) fn write(image: &Levels, transfer: Transfer) -> Vec<u8> {
    use ktx2::{Header, Index, LevelIndex, dfd};
    let formats = FORMATS
        .iter()
        .find(|entry| entry.0 == image.encoding)
        .expect("the encoding has a format")
        .1;
    let format = formats[usize::from(transfer == Transfer::Srgb)];
    let (basic, type_size) = dfd::Basic::from_format(format).expect("the format has a description");
    let description = dfd::Block::Basic(basic).to_vec();
    // The format wants its keys in order.
    let mut notes = Vec::new();
    if let Some(curve) = CURVES.iter().position(|&curve| Some(curve) == image.mip_transfer) {
        notes.push([MIP_CURVE.as_bytes(), &[0, curve as u8]].concat());
    }
    notes.push([TILES.as_bytes(), &[0], &image.tiles.map(|count| count as u8)].concat());

    let mut file = vec![0; Header::LENGTH + image.levels.len() * LevelIndex::LENGTH];
    let dfd_byte_offset = file.len() as u32;
    file.extend((4 + description.len() as u32).to_le_bytes().into_iter().chain(description));
    let kvd_byte_offset = file.len() as u32;
    for note in notes {
        file.extend((note.len() as u32).to_le_bytes().into_iter().chain(note));
        file.resize(file.len().next_multiple_of(4), 0);
    }
    let dfd_byte_length = kvd_byte_offset - dfd_byte_offset;
    let kvd_byte_length = file.len() as u32 - kvd_byte_offset;
    // The smallest level comes first, and each starts at a multiple of its block's length.
    let alignment =
        image.encoding.format().and_then(|format| format.block_copy_size(None)).unwrap_or(16)
            as usize;
    for (at, level) in image.levels.iter().enumerate().rev() {
        file.resize(file.len().next_multiple_of(alignment), 0);
        let index = LevelIndex {
            byte_offset: file.len() as u64,
            byte_length: level.len() as u64,
            uncompressed_byte_length: level.len() as u64,
        };
        file[Header::LENGTH + at * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
            .copy_from_slice(&index.as_bytes());
        file.extend(level);
    }
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: image.size[0],
        pixel_height: image.size[1],
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: image.levels.len() as u32,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset,
            dfd_byte_length,
            kvd_byte_offset,
            kvd_byte_length,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    file[..Header::LENGTH].copy_from_slice(&header.as_bytes());
    file
}

#[cfg(all(test, feature = "packer"))]
mod tests {
    use super::*;

    #[test]
    fn no_damaged_byte_causes_a_panic() {
        let image = Levels {
            encoding: Encoding::Bc7,
            size: [4; 2],
            tiles: [1; 2],
            levels: vec![vec![7; 16]],
            mip_transfer: Some(Transfer::Srgb),
        };
        let whole = write(&image, Transfer::Linear);
        let read_alike = (0..whole.len()).filter(|&at| {
            let mut damaged = whole.clone();
            damaged[at] = 0xff;
            read(&damaged, 1 << 20).is_ok_and(|found| found.levels == image.levels)
        });
        assert!((1..whole.len()).contains(&read_alike.count()));
    }
}
