//! Samples an image on the CPU, as a GPU does at its largest level.

use matgraph_codegen::{Address, Dimension, SamplerState};
use matgraph_graph::Transfer;

use super::fitting::Fitted;
use super::raster::{Raster, bilinear, mix, on_color};

pub(crate) struct Sampler {
    slices: Vec<Raster>,
    is_srgb: bool,
    dimension: Dimension,
    state: SamplerState,
}

impl Sampler {
    pub(crate) fn new(image: &Fitted, dimension: Dimension, state: SamplerState) -> Sampler {
        Sampler {
            slices: image.levels.rasters(0).collect(),
            is_srgb: image.is_srgb,
            dimension,
            state,
        }
    }

    /// Samples the image, with v pointing up. Unlike a GPU, this does not blend across the edges of
    /// a cube's faces.
    pub(crate) fn sample(&self, [x, y, z]: [f32; 3]) -> [f32; 4] {
        let count = self.slices.len() as u32;
        let slice =
            |at: f32, address: Address| self.in_slice(wrapped(at, count, address) as usize, [x, y]);
        let (depth, address) = (z * count as f32, self.state.address[0]);
        match self.dimension {
            Dimension::Cube => {
                let (face, uv) = on_cube([x, y, z]);
                self.in_slice(face, uv)
            }
            Dimension::Volume if self.state.is_nearest => slice(depth, address),
            Dimension::Volume => mix(
                slice(depth - 0.5, address),
                slice(depth + 0.5, address),
                (depth - 0.5).rem_euclid(1.0),
            ),
            _ => slice(z + 0.5, Address::Clamp),
        }
    }

    fn in_slice(&self, slice: usize, [u, v]: [f32; 2]) -> [f32; 4] {
        let (raster, address) = (&self.slices[slice], self.state.address);
        let [width, height] = raster.size;
        let texel = |x: f32, y: f32| {
            let stored =
                raster.texel(wrapped(x, width, address[0]), wrapped(y, height, address[1]));
            if self.is_srgb { on_color(stored, |x| Transfer::Srgb.decode(x)) } else { stored }
        };
        let [x, y] = [u * width as f32, (1.0 - v) * height as f32];
        if self.state.is_nearest { texel(x, y) } else { bilinear([x, y], texel) }
    }
}

/// Which of `side` texels is read at a place.
fn wrapped(at: f32, side: u32, address: Address) -> u32 {
    let (at, side) = (at.floor() as i64, i64::from(side));
    (match address {
        Address::Constant | Address::Clamp => at.clamp(0, side - 1),
        Address::Repeat => at.rem_euclid(side),
        Address::Mirror => at.rem_euclid(2 * side).min(2 * side - 1 - at.rem_euclid(2 * side)),
    }) as u32
}

/// The face that a direction meets, and where, with v pointing up.
fn on_cube([x, y, z]: [f32; 3]) -> (usize, [f32; 2]) {
    let (axis, major, across) = match x.abs().max(y.abs()).max(z.abs()) {
        most if most == z.abs() => (2, z, [x * z.signum(), y]),
        most if most == y.abs() => (1, y, [x, -z * y.signum()]),
        _ => (0, x, [-z * x.signum(), y]),
    };
    (
        2 * axis + usize::from(major < 0.0),
        across.map(|part| 0.5 + 0.5 * part / major.abs().max(f32::MIN_POSITIVE)),
    )
}
