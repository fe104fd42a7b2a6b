//! Averages the samples of each texel, for every layer of a material.

use matgraph::Instance;
use matgraph_render::glam::{Vec2, Vec4};
use matgraph_render::{Error, Layer, Lobes, Renderer, Unwrapping};

use super::Export;
use super::padding::Padding;

/// The texels of each [`Layer`], row by row from the top.
pub(super) struct Baked {
    pub size: u32,
    pub emission: Vec<Vec4>,
    pub color: Vec<Vec4>,
    pub factors: Vec<Vec4>,
    pub normal: Vec<Vec4>,
    pub extras: Vec<Vec4>,
    /// The output `height`, or else the displacement, unless there is none.
    pub height: Option<Vec<f32>>,
    pub is_displaced: bool,
    /// Those that any sample has.
    pub lobes: Lobes,
    /// The share of the unit square that triangles cover.
    pub covered: f32,
}

impl Baked {
    pub async fn new(
        export: &Export,
        renderer: &mut Renderer,
        unwrapping: &Unwrapping,
        material: Instance,
        height: Option<Instance>,
    ) -> Result<Baked, Error> {
        use Layer::*;
        let mut draws =
            [Emission, Color, Factors, Normal, Extras].map(|own| (material, own)).to_vec();
        draws.extend(height.map(|height| (height, Emission)));
        let texels = (export.size as usize).pow(2);
        let mut sums = vec![vec![Vec4::ZERO; texels]; draws.len()];
        let (side, mut lobes) = (export.samples, Lobes::default());
        for sample in 0..side * side {
            let cell = Vec2::new((sample % side) as f32, (sample / side) as f32);
            let shift = (cell + 0.5) / side as f32 - 0.5;
            for (&(material, layer), sums) in draws.iter().zip(&mut sums) {
                let frame = unwrapping.draw(renderer, material, layer, shift).await?;
                for (sum, &pixel) in sums.iter_mut().zip(frame.pixels()) {
                    *sum += Vec4::from(pixel).map(|x| if x.is_finite() { x } else { 0.0 });
                    if layer == Normal {
                        lobes.0 |= pixel[3] as u32;
                    }
                }
            }
        }
        let counts: Vec<f32> = sums[0].iter().map(|sum| sum.w).collect();
        let padding = Padding::new(&counts, export.size as usize, export.padding);
        let mut layers = sums.into_iter().map(|mut layer| {
            for (sum, count) in layer.iter_mut().zip(&counts) {
                *sum /= count.max(1.0);
            }
            padding.apply(&mut layer);
            layer
        });
        let [emission, color, factors, normal, extras] =
            std::array::from_fn(|_| layers.next().unwrap_or_default());
        let is_displaced = factors.iter().any(|texel| texel.w != 0.0);
        let height = layers.next().map(|layer| layer.iter().map(|texel| texel.x).collect());
        let height =
            height.or_else(|| is_displaced.then(|| factors.iter().map(|texel| texel.w).collect()));
        let samples: f64 = counts.iter().copied().map(f64::from).sum();
        let covered = (samples / (texels as f64 * f64::from(side * side))) as f32;
        let size = export.size;
        Ok(Baked {
            size,
            emission,
            color,
            factors,
            normal,
            extras,
            height,
            is_displaced,
            lobes,
            covered,
        })
    }

    /// What the emission's map must be multiplied by, since it holds no more than 1.
    pub fn emission_strength(&self) -> f32 {
        self.emission.iter().map(|texel| texel.truncate().max_element()).fold(1.0, f32::max)
    }

    /// The heights that black and white stand for.
    pub fn height_range(&self) -> Option<[f32; 2]> {
        let [low, high] = range(self.height.as_ref()?.iter().copied());
        let fits = !self.is_displaced && low >= -1e-4 && high <= 1.0001;
        Some(if fits { [0.0, 1.0] } else { [low, high] })
    }

    /// The least and the greatest reflectance of the parts that are not metal.
    pub fn reflectance(&self) -> Option<[f32; 2]> {
        let dielectric = self.extras.iter().zip(&self.factors).filter(|texel| texel.1.z < 0.99);
        Some(range(dielectric.map(|texel| texel.0.w))).filter(|[low, high]| low <= high)
    }
}

fn range(values: impl Iterator<Item = f32>) -> [f32; 2] {
    values.fold([f32::MAX, f32::MIN], |[low, high], value| [low.min(value), high.max(value)])
}
