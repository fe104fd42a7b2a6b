//! Writes the KTX2 files of a pack.

use ktx2::{Format, Header, Index, LevelIndex, dfd};
use matgraph_graph::Transfer;

use super::super::super::levels::{Levels, block_bytes, first_within};
use super::super::super::raster::Channels;
use super::super::super::streaming::SMALL_SIDE;
use super::meaning::{MIP_CURVE, SWIZZLE, TILES};
use super::vulkan;

/// Returns the file, and the offsets at which a reader can stop: after the small levels, and after
/// each larger one.
pub(crate) fn write(image: &Levels, transfer: Transfer) -> (Vec<u8>, Vec<usize>) {
    let format = Format::new(vulkan::number(image.format, transfer == Transfer::Srgb))
        .expect("no format is 0");
    let (basic, type_size) = dfd::Basic::from_format(format).expect("the format has a description");
    let description = dfd::Block::Basic(basic).to_vec();

    let mut file = vec![0; Header::LENGTH + image.levels.len() * LevelIndex::LENGTH];
    let dfd_byte_offset = file.len() as u32;
    file.extend((4 + description.len() as u32).to_le_bytes().into_iter().chain(description));
    let kvd_byte_offset = file.len() as u32;
    for note in notes(image) {
        file.extend((note.len() as u32).to_le_bytes().into_iter().chain(note));
        file.resize(file.len().next_multiple_of(4), 0);
    }
    let index = Index {
        dfd_byte_offset,
        dfd_byte_length: kvd_byte_offset - dfd_byte_offset,
        kvd_byte_offset,
        kvd_byte_length: file.len() as u32 - kvd_byte_offset,
        sgd_byte_offset: 0,
        sgd_byte_length: 0,
    };
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: image.size[0],
        pixel_height: image.size[1],
        pixel_depth: 0,
        layer_count: if image.slices > 1 { image.slices } else { 0 },
        face_count: 1,
        level_count: image.count(),
        supercompression_scheme: None,
        index,
    };
    file[..Header::LENGTH].copy_from_slice(&header.as_bytes());

    let (first_small, mut cuts) =
        (first_within(image.format, image.size, image.count(), SMALL_SIDE), Vec::new());
    for (at, level) in image.levels.iter().enumerate().rev() {
        file.resize(file.len().next_multiple_of(block_bytes(image.format).max(4)), 0);
        let length = level.len() as u64;
        let index = LevelIndex {
            byte_offset: file.len() as u64,
            byte_length: length,
            uncompressed_byte_length: length,
        };
        file[Header::LENGTH + at * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
            .copy_from_slice(&index.as_bytes());
        file.extend(level);
        if at <= first_small as usize {
            cuts.push(file.len());
        }
    }
    (file, cuts)
}

/// The file's key-value entries, sorted as the format requires.
fn notes(image: &Levels) -> Vec<Vec<u8>> {
    let note = |key: &str, value: &[u8]| [key.as_bytes(), &[0], value].concat();
    let mut notes = Vec::new();
    match image.channels {
        Channels::Red => notes.push(note(SWIZZLE, b"r001\0")),
        Channels::Grey => notes.push(note(SWIZZLE, b"rrr1\0")),
        Channels::GreyAlpha => notes.push(note(SWIZZLE, b"rrrg\0")),
        Channels::Rg | Channels::Rgba => {}
    }
    if let Some(curve) =
        Transfer::ALL.iter().position(|&curve| Some(curve) == image.origin.mip_transfer)
    {
        notes.push(note(MIP_CURVE, &[curve as u8]));
    }
    let [columns, rows] = image.origin.tiles.count().map(|count| count as u8);
    notes.push(note(TILES, &[columns, rows, image.origin.tiles.is_folded().into()]));
    notes
}
