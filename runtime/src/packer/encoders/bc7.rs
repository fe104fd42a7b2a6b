//! Encodes BC7 blocks. `basisu`'s encoder picks a mode by rule, which costs a photograph over a decibel.
//! So an opaque block is also tried with two subsets, and any other with one channel apart.

use basisu::fastenc::bc7f::{self, flags};

use super::Block;

/// For each partition of the specification, a bit for each texel of the second subset.
const PARTITIONS: [u16; 64] = [
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800,
    0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce,
    0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc,
    0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660,
    0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718,
    0xccf0, 0x0fcc, 0x7744, 0xee22,
];
/// The texel of each second subset whose index is stored without its highest bit.
const ANCHORS: [u8; 64] = [
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2, 8, 2, 2, 8, 8, 15, 2, 8,
    2, 2, 8, 8, 2, 2, 15, 15, 6, 8, 2, 8, 15, 15, 2, 8, 2, 2, 2, 15, 15, 6, 6, 2, 6, 8, 15, 15, 2,
    2, 15, 15, 15, 15, 15, 2, 2, 15,
];
/// 1 where a partition has a texel in its second subset. This order lets all partitions be summed at once.
const MEMBERSHIP: [[f32; 64]; 16] = {
    let (mut table, mut at) = ([[0.0; 64]; 16], 0);
    while at < 16 * 64 {
        table[at / 64][at % 64] = (PARTITIONS[at % 64] >> (at / 64) & 1) as f32;
        at += 1;
    }
    table
};

/// How a mode stores a line through colour space.
struct Steps {
    /// The bits of an endpoint's channel.
    precision: u32,
    low_bit: LowBit,
    /// In 64ths, by index.
    weights: &'static [u8],
}

/// Whether each channel, each endpoint or only the whole line has its own lowest bit.
#[derive(Clone, Copy, PartialEq)]
enum LowBit {
    Channel,
    Endpoint,
    Line,
}

const FOUR: &[u8] = &[0, 21, 43, 64];
const EIGHT: &[u8] = &[0, 9, 18, 27, 37, 46, 55, 64];

/// The modes with two subsets, each with its number.
static SUBSET_MODES: [(u32, Steps); 2] = [
    (3, Steps { precision: 8, low_bit: LowBit::Endpoint, weights: FOUR }),
    (1, Steps { precision: 7, low_bit: LowBit::Line, weights: EIGHT }),
];

/// The modes with one channel apart: the steps of the other three, and those of that one.
static APART_MODES: [(u32, [Steps; 2]); 3] = {
    const fn plain(precision: u32, weights: &'static [u8]) -> Steps {
        Steps { precision, low_bit: LowBit::Channel, weights }
    }
    [
        (5, [plain(7, FOUR), plain(8, FOUR)]),
        (4, [plain(5, FOUR), plain(6, EIGHT)]),
        (4, [plain(5, EIGHT), plain(6, FOUR)]),
    ]
};

type Color = [f32; 3];

/// One subset, as it would be stored.
#[derive(Clone, Copy)]
struct Line {
    ends: [[u8; 3]; 2],
    /// The index of each texel in the block.
    indices: [u8; 16],
    error: f32,
}

/// A block's bits, from the lowest.
#[derive(Default)]
struct Bits {
    bits: u128,
    length: u32,
}

pub(super) fn encode(block: &Block) -> [u8; 16] {
    let mut encoded = [0; 16];
    let thorough = flags::DEFAULT_PARTIALLY_ANALYTICAL & !flags::USE_TRIVIAL_MODE6;
    bc7f::fast_pack_bc7_auto_rgba(&mut encoded, block, thorough);
    let error = error_of(&encoded, block);
    let better = match block.iter().all(|texel| texel[3] == 255) {
        true => with_two_subsets(block, error),
        false => with_channel_apart(block, error),
    };
    better.map_or(encoded, |own| own.bits.to_le_bytes())
}

/// Encodes a block with two subsets. Returns `None` unless the error is below `least`.
fn with_two_subsets(block: &Block, mut least: f32) -> Option<Bits> {
    let colors = block.map(|[r, g, b, _]| [r, g, b].map(f32::from));
    // The next partition is tried only in the mode that has won with the best one.
    let (mut modes, mut best) = (&SUBSET_MODES[..], None);
    for (partition, residual) in best_partitions(&colors) {
        for mode in std::mem::take(&mut modes) {
            if residual >= least {
                return best;
            }
            let mask = PARTITIONS[partition];
            let lines = [!mask, mask].map(|members| mode.1.fit(&colors, members));
            if lines[0].error + lines[1].error < least {
                least = lines[0].error + lines[1].error;
                best = Some(Bits::of_subsets(mode, partition, lines));
                modes = std::slice::from_ref(mode);
            }
        }
    }
    best
}

/// Encodes a block with one channel apart. Returns `None` unless the error is below `least`.
fn with_channel_apart(block: &Block, mut least: f32) -> Option<Bits> {
    let mut best = None;
    for apart in [3, 0, 1, 2] {
        let (mut colors, mut greys) = ([[0.0; 3]; 16], [[0.0; 3]; 16]);
        for (at, mut texel) in block.iter().copied().enumerate() {
            texel.swap(apart, 3);
            colors[at] = [texel[0].into(), texel[1].into(), texel[2].into()];
            greys[at] = [texel[3].into(); 3];
        }
        if main_axis(summed(&colors, u16::MAX)).1 >= least / 2.0 {
            continue;
        }
        for mode @ (_, [of_colors, of_greys]) in &APART_MODES {
            let line = of_colors.fit(&colors, u16::MAX);
            if line.error >= least {
                continue;
            }
            let lines = [line, of_greys.fit(&greys, u16::MAX)];
            if lines[0].error + lines[1].error / 3.0 < least {
                least = lines[0].error + lines[1].error / 3.0;
                best = Some(Bits::of_channel_apart(mode, apart, lines));
            }
        }
    }
    best
}

fn error_of(encoded: &[u8; 16], block: &Block) -> f32 {
    let mut decoded = [0; 64];
    block_compression::decode::decode_block_bc7(encoded, &mut decoded, 16);
    let pairs = block.as_flattened().iter().zip(decoded);
    pairs.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>() as f32
}

fn dot(a: Color, b: Color) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn minus(a: Color, b: Color) -> Color {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// A count, three sums, and six sums of products.
type Moments = [f32; 10];

fn moments([r, g, b]: Color) -> Moments {
    [1.0, r, g, b, r * r, g * g, b * b, r * g, r * b, g * b]
}

/// The direction of the best line through some colours, and the squared error that the line leaves.
#[inline(always)]
fn principal_axis([count, r, g, b, rr, gg, bb, rg, rb, gb]: Moments, guess: Color) -> (Color, f32) {
    let [mean_r, mean_g, mean_b] = [r / count, g / count, b / count];
    let (rg, rb, gb) = (rg - r * mean_g, rb - r * mean_b, gb - g * mean_b);
    let rows = [[rr - r * mean_r, rg, rb], [rg, gg - g * mean_g, gb], [rb, gb, bb - b * mean_b]];
    let times = |v: Color| [dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)];
    let once = times(guess);
    let twice = times(once);
    let scale = 1.0 / (dot(once, once) + 1e-6);
    let residual = rows[0][0] + rows[1][1] + rows[2][2] - dot(once, twice) * scale;
    let scale = 1.0 / (twice[0].abs() + twice[1].abs() + twice[2].abs() + 1e-6);
    ([twice[0] * scale, twice[1] * scale, twice[2] * scale], residual)
}

/// Sums the moments of a subset. Measuring from one of the texels keeps the sums small, and so
/// exact.
fn summed(colors: &[Color; 16], members: u16) -> Moments {
    let mut sums = [0.0; 10];
    for at in places(members) {
        let own = moments(minus(colors[at], colors[5]));
        sums = std::array::from_fn(|moment| sums[moment] + own[moment]);
    }
    sums
}

/// As [`principal_axis`], without a guess.
fn main_axis(sums: Moments) -> (Color, f32) {
    principal_axis(sums, principal_axis(sums, [0.9, 1.0, 0.7]).0)
}

/// The two partitions whose subsets lie nearest to lines, with the error that those leave.
fn best_partitions(colors: &[Color; 16]) -> [(usize, f32); 2] {
    let each = colors.map(|color| moments(minus(color, colors[5])));
    let (mut all, mut second) = ([0.0; 10], [[0.0; 64]; 10]);
    for (own, membership) in each.iter().zip(&MEMBERSHIP) {
        for (moment, sums) in second.iter_mut().enumerate() {
            all[moment] += own[moment];
            sums.iter_mut().zip(membership).for_each(|(sum, is_in)| *sum += own[moment] * is_in);
        }
    }
    let guess = principal_axis(all, [0.9, 1.0, 0.7]).0;
    let mut residuals = [0.0; 64];
    for (partition, residual) in residuals.iter_mut().enumerate() {
        let inside: Moments = std::array::from_fn(|moment| second[moment][partition]);
        let outside = std::array::from_fn(|moment| all[moment] - inside[moment]);
        *residual = principal_axis(inside, guess).1 + principal_axis(outside, guess).1;
    }
    [(); 2].map(|()| {
        let best =
            (1..64).fold(0, |best, at| if residuals[at] < residuals[best] { at } else { best });
        (best, std::mem::replace(&mut residuals[best], f32::INFINITY))
    })
}

fn places(members: u16) -> impl Iterator<Item = usize> {
    let without_first = |left: &u16| Some(left & (left - 1)).filter(|&left| left != 0);
    std::iter::successors(Some(members), without_first).map(|left| left.trailing_zeros() as usize)
}

impl Steps {
    fn expand(&self, stored: u8) -> i32 {
        let high = i32::from(stored) << (8 - self.precision);
        high | high >> self.precision
    }

    /// The nearest endpoints that the mode can store.
    fn quantize(&self, ends: [Color; 2]) -> [[u8; 3]; 2] {
        let most = ((1 << self.precision) - 1) as f32;
        if self.low_bit == LowBit::Channel {
            let nearest = |x: f32| (x * most / 255.0 + 0.5).min(most) as u8;
            return ends.map(|[r, g, b]| [nearest(r), nearest(g), nearest(b)]);
        }
        let with_bit = |end: Color, bit: u8| {
            let half = |x: f32| ((x * most / 255.0 - f32::from(bit)) / 2.0 + 0.5).min(most / 2.0);
            let stored = end.map(|x| (half(x) as u8) << 1 | bit);
            let miss = minus(stored.map(|x| self.expand(x) as f32), end);
            (stored, dot(miss, miss))
        };
        let choices = ends.map(|end| [0, 1].map(|bit| with_bit(end, bit)));
        let mut gains = choices.map(|[even, odd]| even.1 - odd.1);
        if self.low_bit == LowBit::Line {
            gains = [gains[0] + gains[1]; 2];
        }
        [0, 1].map(|end| choices[end][usize::from(gains[end] > 0.0)].0)
    }

    /// Gives each member the nearest step between two endpoints.
    fn line(&self, colors: &[Color; 16], members: u16, ends: [Color; 2]) -> Line {
        let ends = self.quantize(ends);
        let [low, high] = ends.map(|end| end.map(|x| self.expand(x)));
        let origin = low.map(|x| x as f32);
        let span = minus(high.map(|x| x as f32), origin);
        let last = self.weights.len() - 1;
        let scale = last as f32 / (dot(span, span) + 1e-6);
        let mut line = Line { ends, indices: [0; 16], error: 0.0 };
        for at in places(members) {
            let index =
                usize::from((dot(minus(colors[at], origin), span) * scale + 0.5) as u8).min(last);
            let weight = i32::from(self.weights[index]);
            let step = |lane: usize| (low[lane] * (64 - weight) + high[lane] * weight + 32) >> 6;
            let miss = minus(colors[at], [0, 1, 2].map(|lane| step(lane) as f32));
            line.indices[at] = index as u8;
            line.error += dot(miss, miss);
        }
        line
    }

    /// Starts from the extremes along the principal axis, and refines those by least squares.
    fn fit(&self, colors: &[Color; 16], members: u16) -> Line {
        let sums = summed(colors, members);
        let mean = [0, 1, 2].map(|lane| colors[5][lane] + sums[1 + lane] / sums[0]);
        let axis = main_axis(sums).0;
        let scale = 1.0 / (dot(axis, axis) + 1e-6);
        let along = places(members).map(|at| dot(minus(colors[at], mean), axis) * scale);
        let range = along.fold([0.0f32; 2], |[low, high], t| [low.min(t), high.max(t)]);
        let ends = range.map(|t| [0, 1, 2].map(|lane| mean[lane] + t * axis[lane]));
        let first = self.line(colors, members, ends);

        let (mut sum, mut squares, mut slope) = (0.0, 0.0, [0.0; 3]);
        for at in places(members) {
            let weight = f32::from(self.weights[usize::from(first.indices[at])]) / 64.0;
            (sum, squares) = (sum + weight, squares + weight * weight);
            slope = [0, 1, 2].map(|lane| slope[lane] + weight * (colors[at][lane] - mean[lane]));
        }
        let (middle, scale) = (sum / sums[0], 1.0 / (squares - sum * sum / sums[0] + 1e-4));
        let end = |t: f32| [0, 1, 2].map(|lane| mean[lane] + (t - middle) * slope[lane] * scale);
        let second = self.line(colors, members, [end(0.0), end(1.0)]);
        if second.error < first.error { second } else { first }
    }

    /// The same line, turned so that the anchor's index lacks its highest bit.
    fn anchored(&self, mut line: Line, anchor: usize) -> Line {
        let last = self.weights.len() as u8 - 1;
        if line.indices[anchor] > last / 2 {
            line.ends.reverse();
            line.indices = line.indices.map(|index| last - index);
        }
        line
    }
}

impl Bits {
    fn push(&mut self, value: u8, count: u32) {
        self.bits |= u128::from(value) << self.length;
        self.length += count;
    }

    fn of_subsets((number, steps): &(u32, Steps), partition: usize, lines: [Line; 2]) -> Bits {
        let anchors = [0, ANCHORS[partition].into()];
        let lines = [0, 1].map(|subset| steps.anchored(lines[subset], anchors[subset]));
        let mut bits = Bits::default();
        bits.push(1 << number, number + 1);
        bits.push(partition as u8, 6);
        let ends = || lines.iter().flat_map(|line| line.ends);
        for lane in 0..3 {
            ends().for_each(|end| bits.push(end[lane] >> 1, steps.precision - 1));
        }
        let stride = if steps.low_bit == LowBit::Line { 2 } else { 1 };
        ends().step_by(stride).for_each(|end| bits.push(end[0] & 1, 1));
        for at in 0..16 {
            let index = lines[usize::from(PARTITIONS[partition] >> at & 1)].indices[at];
            bits.push(index, steps.weights.len().ilog2() - u32::from(anchors.contains(&at)));
        }
        bits
    }

    fn of_channel_apart(
        (number, steps): &(u32, [Steps; 2]),
        apart: usize,
        lines: [Line; 2],
    ) -> Bits {
        let lines = [0, 1].map(|at| steps[at].anchored(lines[at], 0));
        // The line with fewer steps has its indices first.
        let first = usize::from(steps[0].weights == EIGHT);
        let mut bits = Bits::default();
        bits.push(1 << number, number + 1);
        bits.push((apart as u8 + 1) % 4, 2);
        bits.push(first as u8, u32::from(*number == 4));
        for (line, lane) in [(0, 0), (0, 1), (0, 2), (1, 0)] {
            lines[line].ends.iter().for_each(|end| bits.push(end[lane], steps[line].precision));
        }
        for line in [first, 1 - first] {
            for (at, &index) in lines[line].indices.iter().enumerate() {
                bits.push(index, steps[line].weights.len().ilog2() - u32::from(at == 0));
            }
        }
        bits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(seed: u32) -> Block {
        std::array::from_fn(|at| {
            (16 * seed + at as u32).pow(2).wrapping_mul(0x9e37_79b9).to_le_bytes()
        })
    }

    #[test]
    fn each_partition_decodes_with_the_error_that_its_fit_expects() {
        let block = noise(1).map(|[r, g, b, _]| [r, g, b, 255]);
        let colors = block.map(|[r, g, b, _]| [r, g, b].map(f32::from));
        for (partition, mask) in PARTITIONS.into_iter().enumerate() {
            for mode in &SUBSET_MODES {
                let lines = [!mask, mask].map(|members| mode.1.fit(&colors, members));
                let encoded = Bits::of_subsets(mode, partition, lines).bits.to_le_bytes();
                assert_eq!(error_of(&encoded, &block), lines[0].error + lines[1].error);
            }
        }
    }

    #[test]
    fn a_channel_apart_is_taken_only_where_it_decodes_better() {
        for block in (0..200).map(noise) {
            let best = with_channel_apart(&block, f32::MAX).unwrap();
            let error = error_of(&best.bits.to_le_bytes(), &block);
            assert!(with_channel_apart(&block, error - 0.5).is_none());
        }
    }
}
