//! Arrays, cubes and volumes. Each is a strip of square slices, from its top or from its left.

use image::DynamicImage;
use matgraph_codegen::{Address, Dimension, SamplerState};
use matgraph_graph::{Code, Diagnostic};

use super::ImageFile;
use super::levels::Levels;
use super::picture::Picture;

pub(crate) struct Layers {
    dimension: Dimension,
    slices: Vec<Picture>,
}

/// How many slices a strip of this size has, if it fits the file's dimension.
pub(super) fn count(file: &ImageFile, [width, height]: [u32; 2]) -> Result<u32, Diagnostic> {
    let (side, length) = (width.min(height), width.max(height));
    if length % side == 0 && (file.dimension != Dimension::Cube || length / side == 6) {
        return Ok(length / side);
    }
    let (path, kind) = (file.texture.path(), file.dimension.name());
    let message = format!(
        "`{}` has {width} by {height} texels, which is no {kind}, so its node gives its default",
        path.display()
    );
    let help = "put square slices in one row or one column; a cube has +x, -x, +y, -y, +z and -z";
    Err(Diagnostic::warning(Code::MissingImage, message).with_help(help).in_file(path))
}

impl Layers {
    pub(crate) fn cut(strip: &DynamicImage, file: &ImageFile) -> Result<Layers, Diagnostic> {
        let side = strip.width().min(strip.height());
        let is_row = strip.width() > strip.height();
        let slice = |at: u32| {
            let (x, y) = if is_row { (at * side, 0) } else { (0, at * side) };
            Picture::new(strip.crop_imm(x, y, side, side), file.transfer, file.is_decoded_first)
        };
        Ok(Layers {
            dimension: file.dimension,
            slices: (0..count(file, [strip.width(), strip.height()])?).map(slice).collect(),
        })
    }

    pub(crate) fn side(&self) -> u32 {
        self.slices[0].longest_side()
    }

    pub(super) fn format(&self) -> wgpu::TextureFormat {
        self.slices[0].format()
    }

    /// A column of the slices, each with mip levels of its own.
    pub(super) fn into_levels(self, count: u32) -> Levels {
        let join = |mut column: Levels, slice: Levels| {
            column.size[1] += slice.size[1];
            for (level, more) in column.levels.iter_mut().zip(slice.levels) {
                level.extend(more);
            }
            column
        };
        self.slices
            .into_iter()
            .map(|slice| slice.into_levels(count))
            .reduce(join)
            .expect("a strip has a slice")
    }

    /// What a GPU sampler gives, but that it blends across the edges of a cube's faces.
    pub(crate) fn sample(&self, state: SamplerState, [x, y, z]: [f32; 3]) -> [f32; 4] {
        let count = self.slices.len();
        let slice = |at: f32, address: Address| {
            self.slices[super::picture::wrapped(at, count as u32, address)].sample(state, [x, y])
        };
        let depth = z * count as f32;
        match self.dimension {
            Dimension::Cube => {
                let (face, uv) = on_cube([x, y, z]);
                self.slices[face].sample(state, uv)
            }
            Dimension::Volume if state.is_nearest => slice(depth, state.address[0]),
            Dimension::Volume => {
                let [near, far] = [-0.5, 0.5].map(|shift| slice(depth + shift, state.address[0]));
                std::array::from_fn(|lane| {
                    near[lane] + (far[lane] - near[lane]) * (depth - 0.5).rem_euclid(1.0)
                })
            }
            _ => slice(z + 0.5, Address::Clamp),
        }
    }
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
