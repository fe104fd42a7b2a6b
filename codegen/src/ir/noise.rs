//! Noises on the CPU. They give MaterialX's values, as those in `script/library` do.

use std::f32::consts::TAU;

use super::math::{Lanes, dot};

/// Bounds the loop of a fractal, whatever a file says. Further octaves are below a float's precision.
pub(crate) const MOST_OCTAVES: f32 = 32.0;

/// Jenkins's lookup3 hash of two to five integers.
fn hash(keys: &[i32]) -> u32 {
    let mut state = [0xdead_beef + 4 * keys.len() as u32 + 13; 3];
    for (block, keys) in keys.chunks(3).enumerate() {
        if block > 0 {
            for (step, shift) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let (a, b, c) = (step % 3, (step + 1) % 3, (step + 2) % 3);
                state[a] = state[a].wrapping_sub(state[c]) ^ state[c].rotate_left(shift);
                state[c] = state[c].wrapping_add(state[b]);
            }
        }
        for (word, key) in state.iter_mut().zip(keys) {
            *word = word.wrapping_add(*key as u32);
        }
    }
    for (step, shift) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (target, source) = ((step + 2) % 3, state[(step + 1) % 3]);
        state[target] = (state[target] ^ source).wrapping_sub(source.rotate_left(shift));
    }
    state[2]
}

/// A number from 0 to 1 for the cell of `point`, followed by the further keys `salt`.
fn random(point: &[f32], salt: &[i32]) -> f32 {
    let mut keys = [0; 5];
    let all = point.iter().map(|x| x.floor() as i32).chain(salt.iter().copied());
    for (key, value) in keys.iter_mut().zip(all) {
        *key = value;
    }
    hash(&keys[..point.len() + salt.len()]) as f32 / u32::MAX as f32
}

pub(super) fn cell(point: &[f32]) -> f32 {
    random(point, &[])
}

/// The slope at a lattice point, times the offset from it.
fn gradient(bits: u32, offset: &[f32]) -> f32 {
    let (first, second) = match (offset, bits & 15) {
        (&[x, y], bits) if bits & 4 == 0 => (x, 2.0 * y),
        (&[x, y], _) => (y, 2.0 * x),
        (_, 0..4) => (offset[0], offset[1]),
        (_, 4..8) => (offset[0], offset[2]),
        (_, 12 | 14) => (offset[1], offset[0]),
        _ => (offset[1], offset[2]),
    };
    let signed = |x: f32, bit: u32| if bits & bit == 0 { x } else { -x };
    signed(first, 1) + signed(second, 2)
}

pub(super) fn perlin(point: &[f32]) -> Lanes {
    let dimensions = point.len();
    let mut sum = [0.0; 4];
    for corner in 0..1 << dimensions {
        let (mut keys, mut offset, mut weight) = ([0; 3], [0.0; 3], 1.0);
        for (axis, x) in point.iter().enumerate() {
            let (side, t) = (corner >> axis & 1, x - x.floor());
            let fade = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
            keys[axis] = (x.floor() as i32).wrapping_add(side);
            offset[axis] = t - side as f32;
            weight *= if side == 1 { fade } else { 1.0 - fade };
        }
        let bits = hash(&keys[..dimensions]);
        for (channel, total) in sum[..3].iter_mut().enumerate() {
            *total += weight * gradient(bits >> (8 * channel), &offset[..dimensions]);
        }
    }
    sum.map(|x| x * if dimensions == 2 { 0.6616 } else { 0.982 })
}

pub(super) fn fractal(point: &[f32], octaves: f32, lacunarity: f32, diminish: f32) -> Lanes {
    let (mut sum, mut amplitude) = ([0.0; 4], 1.0);
    let mut at: Lanes = std::array::from_fn(|axis| point.get(axis).map_or(0.0, |x| *x));
    for _ in 0..octaves.min(MOST_OCTAVES) as i32 {
        let noise = perlin(&at[..point.len()]);
        sum = std::array::from_fn(|channel| sum[channel] + amplitude * noise[channel]);
        amplitude *= diminish;
        at = at.map(|x| x * lacunarity);
    }
    sum
}

/// The lattice cells around that of `point`, the last axis changing fastest.
fn neighbours(point: &[f32]) -> impl Iterator<Item = Lanes> {
    (0..3u32.pow(point.len() as u32)).map(|index| {
        let step =
            |axis: usize| (index / 3u32.pow((point.len() - 1 - axis) as u32) % 3) as f32 - 1.0;
        std::array::from_fn(|axis| point.get(axis).map_or(0.0, |x| x.floor() + step(axis)))
    })
}

/// The three least distances, and the nearest point.
pub(super) fn worley(point: &[f32], jitter: f32) -> (Lanes, Lanes) {
    let (mut squares, mut nearest) = ([1e6f32; 4], [0.0; 4]);
    for cell in neighbours(point) {
        let cell = &cell[..point.len()];
        let mut offset = [0.0; 4];
        for (axis, x) in point.iter().enumerate() {
            offset[axis] = cell[axis] - x + 0.5 + (random(cell, &[axis as i32]) - 0.5) * jitter;
        }
        squares[3] = dot(offset, offset);
        if squares[3] < squares[0] {
            nearest = std::array::from_fn(|axis| point.get(axis).map_or(0.0, |x| x + offset[axis]));
        }
        squares.sort_by(f32::total_cmp);
    }
    ([squares[0].sqrt(), squares[1].sqrt(), squares[2].sqrt(), 0.0], nearest)
}

pub(super) fn flake(point: Lanes, chance: f32) -> Lanes {
    let mut found = [0.0; 4];
    for cell in neighbours(&point[..3]) {
        let offset =
            [point[0] - cell[0] - 0.5, point[1] - cell[1] - 0.5, point[2] - cell[2] - 0.5, 0.0];
        let cell = &cell[..3];
        let priority = random(cell, &[3]);
        if dot(offset, offset) < 2.25 && random(cell, &[]) <= chance && priority >= found[3] {
            let turned = tumble(offset, [0, 1, 2].map(|salt| random(cell, &[salt])));
            if turned.iter().all(|x| x.abs() <= 0.866_025_4) {
                let [x, y, z] = [0, 1, 2].map(|salt| random(cell, &[2, salt]));
                found = [x, y, z, priority];
            }
        }
    }
    found
}

/// A uniformly random rotation (Arvo 1992): a mirror, then a turn about z.
fn tumble(p: Lanes, random: [f32; 3]) -> [f32; 3] {
    let (sin, cos) = libm::sincosf(TAU * random[1]);
    let radius = (2.0 * random[2]).sqrt();
    let mirror = [sin * radius, cos * radius, (2.0 - 2.0 * random[2]).sqrt(), 0.0];
    let [x, y, z] = [0, 1, 2].map(|axis| mirror[axis] * dot(mirror, p) - p[axis]);
    let (sin, cos) = libm::sincosf(TAU * random[0]);
    [x * cos - y * sin, x * sin + y * cos, z]
}
