//! Picks a block compression for an image by trying each, from the smallest.

use block_compression::encode::compress_rgba8;
use block_compression::{BC7Settings, CompressionVariant};
use matgraph_graph::Compression;
use rayon::prelude::*;

use crate::textures::levels::{Encoding, Levels};

/// In decibels. Past this, nothing larger or slower is tried.
const GOOD_ENOUGH: f64 = 44.0;
/// An image that comes out worse than this stays as it is.
const LEAST: f64 = 30.0;

/// The format that a composite asks for by name.
pub(super) fn encoding_of(compression: Compression) -> Option<Encoding> {
    match compression {
        Compression::Auto | Compression::None => None,
        Compression::Bc1 => Some(Encoding::Bc1),
        Compression::Bc3 => Some(Encoding::Bc3),
        Compression::Bc4 => Some(Encoding::Bc4),
        Compression::Bc5 => Some(Encoding::Bc5),
        Compression::Bc7 => Some(Encoding::Bc7),
    }
}

/// Whether a format has every channel that is read. A sampler gives 0 for a colour channel that the
/// format lacks and 1 for alpha, so a channel that holds just that needs no room.
fn keeps_channels(encoding: Encoding, image: &Levels, channels: u8) -> bool {
    let kept = match encoding {
        Encoding::Bc4 => 1,
        Encoding::Bc5 => 2,
        Encoding::Bc1 => 3,
        _ => 4,
    };
    (kept..4).filter(|channel| channels >> channel & 1 != 0).all(|channel| {
        let implied = if channel == 3 { 255 } else { 0 };
        image.levels[0].iter().skip(channel).step_by(4).all(|&byte| byte == implied)
    })
}

/// `image` is in [`Encoding::RGBA`], and `channels` has a bit for each that is read. A wanted format
/// that would lose one of those is passed over.
pub(super) fn compressed(image: &Levels, wanted: Compression, channels: u8) -> Option<Levels> {
    let named = encoding_of(wanted).filter(|&encoding| keeps_channels(encoding, image, channels));
    let candidates: &[Encoding] = match &named {
        Some(encoding) => std::slice::from_ref(encoding),
        None if wanted == Compression::None => &[],
        None if channels <= 0b01 => &[Encoding::Bc4, Encoding::Bc7],
        None if channels <= 0b11 => &[Encoding::Bc5],
        None if keeps_channels(Encoding::Bc1, image, channels) => &[Encoding::Bc1, Encoding::Bc7],
        None => &[Encoding::Bc3, Encoding::Bc7],
    };
    let mut best: Option<(f64, Levels)> = None;
    for &encoding in candidates {
        let trial =
            Levels { encoding, levels: vec![level(image, 0, encoding, channels)], ..*image };
        let quality = decibels(&image.levels[0], trial.to_image().as_bytes(), channels);
        if best.as_ref().is_none_or(|best| quality > best.0) {
            best = Some((quality, trial));
        }
        if quality >= GOOD_ENOUGH {
            break;
        }
    }
    let (_, mut chosen) = best.filter(|best| best.0 >= LEAST || named.is_some())?;
    chosen.levels.extend(
        (1..image.levels.len()).map(|index| level(image, index, chosen.encoding, channels)),
    );
    Some(chosen)
}

fn level(image: &Levels, index: usize, encoding: Encoding, channels: u8) -> Vec<u8> {
    let [width, height] = image.size.map(|side| (side >> index).max(1) as usize);
    let blocks = match encoding {
        // The opaque modes may round alpha to 254, so they are for images whose alpha is not read.
        Encoding::Bc7 if channels & 8 == 0 => {
            CompressionVariant::BC7(BC7Settings::opaque_very_fast())
        }
        _ => encoding.blocks().expect("it is compressed"),
    };
    let texels = image.levels[index].as_chunks::<4>().0;
    let wide = width.next_multiple_of(4);
    let strip = |row: usize| {
        // A level under four texels repeats its edge, and a channel that nobody reads takes no bits.
        let texel = |at: usize| {
            texels[(4 * row + at / wide).min(height - 1) * width + (at % wide).min(width - 1)]
        };
        let kept = |texel: [u8; 4]| {
            [0, 1, 2, 3].map(|at| if channels >> at & 1 != 0 { texel[at] } else { 255 })
        };
        let mut bytes = vec![0; blocks.blocks_byte_size(wide as u32, 4)];
        compress_rgba8(
            blocks,
            &(0..4 * wide).map(texel).flat_map(kept).collect::<Vec<_>>(),
            &mut bytes,
            wide as u32,
            4,
            4 * wide as u32,
        );
        bytes
    };
    (0..height.div_ceil(4)).into_par_iter().flat_map_iter(strip).collect()
}

/// The peak signal-to-noise ratio of the worst channel.
fn decibels(original: &[u8], decoded: &[u8], channels: u8) -> f64 {
    let squares = |channel: usize| {
        original
            .iter()
            .zip(decoded)
            .skip(channel)
            .step_by(4)
            .map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2))
            .sum::<u64>()
    };
    let worst =
        (0..4).filter(|channel| channels >> channel & 1 != 0).map(squares).max().unwrap_or(0);
    10.0 * libm::log10(255.0 * 255.0 * (original.len() / 4) as f64 / worst as f64)
}
