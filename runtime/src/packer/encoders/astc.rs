//! Encodes ASTC blocks of 4 by 4 texels. Each is one line through colour space, and one channel may
//! have a line of its own, in a second plane of weights.

use basisu::astc::dequant::{dequant_tables, quant_tables};
use basisu::astc::pack::{pack_astc_block, pack_void_extent_ldr};
use basisu::astc::unpack::{LogAstcBlock, ise_sequence_bits};

use super::Block;

/// The bits for weights and endpoints in a block of one partition.
const FREE_BITS: i32 = 111;

/// A way to encode a block. Ranges go by their numbers in the specification: 2 has 4 steps, 5 has
/// 8, 8 has 16 and 11 has 32.
#[derive(Clone, Copy)]
struct Mode {
    /// 1 for a grey, 3 for a colour, and 4 with alpha.
    channels: usize,
    weight_range: usize,
    /// The channel that has the second plane.
    apart: Option<usize>,
}

const fn mode(channels: usize, weight_range: usize, apart: Option<usize>) -> Mode {
    Mode { channels, weight_range, apart }
}

const GREY: &[Mode] = &[mode(1, 11, None)];
const OPAQUE: &[Mode] = &[
    mode(3, 7, None),
    mode(3, 8, None),
    mode(3, 2, Some(0)),
    mode(3, 2, Some(1)),
    mode(3, 2, Some(2)),
];
const WITH_ALPHA: &[Mode] =
    &[mode(4, 5, None), mode(4, 7, None), mode(4, 2, Some(3)), mode(4, 1, Some(3))];

type Color = [f32; 4];

pub(super) fn encode(block: &Block) -> [u8; 16] {
    if block.iter().all(|texel| *texel == block[0]) {
        let [r, g, b, a] = block[0].map(|byte| u16::from(byte) * 257);
        return pack_void_extent_ldr(r, g, b, a);
    }
    let is_opaque = block.iter().all(|texel| texel[3] == 255);
    let is_grey = block.iter().all(|&[r, g, b, _]| r == g && g == b);
    let modes = match (is_opaque, is_grey) {
        (true, true) => GREY,
        (true, false) => OPAQUE,
        (false, _) => WITH_ALPHA,
    };
    let texels = block.map(|texel| texel.map(f32::from));
    let fits = modes.iter().map(|&mode| fit(&texels, mode));
    let (_, best) = fits.min_by(|a, b| a.0.total_cmp(&b.0)).expect("each kind has a mode");
    pack_astc_block(&best).expect("each mode fills a block")
}

fn dot(a: Color, b: Color) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

fn each(lane: impl FnMut(usize) -> f32) -> Color {
    std::array::from_fn(lane)
}

/// The ends of the texels along their principal axis, in the channels that `mask` keeps.
fn line_through(texels: &[Color; 16], mask: Color) -> [Color; 2] {
    let mean = each(|lane| texels.iter().map(|texel| texel[lane]).sum::<f32>() * mask[lane] / 16.0);
    let offsets = texels.map(|texel| each(|lane| texel[lane] * mask[lane] - mean[lane]));
    let mut axis =
        offsets.into_iter().max_by(|a, b| dot(*a, *a).total_cmp(&dot(*b, *b))).unwrap_or_default();
    for _ in 0..3 {
        let sum = offsets.iter().fold([0.0; 4], |sum, &offset| {
            let along = dot(offset, axis);
            each(|lane| sum[lane] + offset[lane] * along)
        });
        let length = dot(sum, sum).sqrt().max(f32::MIN_POSITIVE);
        axis = sum.map(|part| part / length);
    }
    let along = offsets.map(|offset| dot(offset, axis));
    let ends = [along.into_iter().fold(0.0, f32::min), along.into_iter().fold(0.0, f32::max)];
    ends.map(|end| each(|lane| mean[lane] + axis[lane] * end))
}

/// Encodes a block in one mode, and returns the squared error with the block.
fn fit(texels: &[Color; 16], Mode { channels, weight_range, apart }: Mode) -> (f32, LogAstcBlock) {
    let in_plane = |is_second: bool| {
        each(|lane| f32::from(lane < channels && (Some(lane) == apart) == is_second))
    };
    let masks = &[in_plane(false), in_plane(true)][..1 + usize::from(apart.is_some())];
    let room = FREE_BITS
        - ise_sequence_bits(16 * masks.len() as i32, weight_range as u32)
        - 2 * i32::from(apart.is_some());
    let range = (4..=20)
        .rfind(|&range| ise_sequence_bits(2 * channels as i32, range) <= room)
        .expect("each mode leaves room");
    let (to_symbol, to_value) = (quant_tables(), dequant_tables());

    let mut ends = [[0.0; 4]; 2];
    for &mask in masks {
        let line = line_through(texels, mask);
        ends = [0, 1].map(|end| each(|lane| ends[end][lane] + line[end][lane]));
    }
    let mut symbols = ends.map(|end| {
        end.map(|x| to_symbol.endpoint_val_to_ise[range as usize - 4][usize::from((x + 0.5) as u8)])
    });
    let value = |symbols: [u8; 4]| {
        symbols.map(|symbol| f32::from(to_value.endpoints[range as usize - 4][usize::from(symbol)]))
    };
    // If the endpoints were in the other order, a decoder would apply blue contraction to them.
    let brightness = |symbols| dot(value(symbols), [1.0, 1.0, 1.0, 0.0]);
    if brightness(symbols[1]) < brightness(symbols[0]) {
        symbols.reverse();
    }
    let [start, end] = symbols.map(value);

    let mut block = LogAstcBlock {
        grid_width: 4,
        grid_height: 4,
        dual_plane: apart.is_some(),
        weight_ise_range: weight_range as u32,
        endpoint_ise_range: range,
        color_component_selector: apart.unwrap_or(0) as u32,
        num_partitions: 1,
        color_endpoint_modes: [4 * (channels as u8 - 1), 0, 0, 0],
        ..Default::default()
    };
    for at in 0..2 * channels {
        block.endpoints[at] = symbols[at % 2][at / 2];
    }
    let mut error = 0.0;
    for (plane, mask) in masks.iter().enumerate() {
        let axis = each(|lane| (end[lane] - start[lane]) * mask[lane]);
        let scale = 64.0 / dot(axis, axis).max(1.0);
        for (at, texel) in texels.iter().enumerate() {
            let offset = each(|lane| (texel[lane] - start[lane]) * mask[lane]);
            let symbol = to_symbol.weight_val_to_ise[weight_range]
                [((dot(offset, axis) * scale + 0.5) as usize).min(64)];
            let weight = f32::from(to_value.weights[weight_range][usize::from(symbol)]) / 64.0;
            let miss = each(|lane| offset[lane] - axis[lane] * weight);
            error += dot(miss, miss);
            block.weights[at * masks.len() + plane] = symbol;
        }
    }
    (error, block)
}
