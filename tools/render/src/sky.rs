//! An environment from a latitude-longitude image, blurred ahead for each roughness.

use std::f32::consts::{PI, TAU};
use std::fmt;
use std::path::Path;

use glam::{Vec2, Vec3};
use half::f16;
use image::{ImageFormat, Rgb32FImage};
use matgraph::files::{DirectoryResolver, Resolver};

use crate::{Error, Gpu};

/// As in `wgsl/lights.wgsl`.
const LEVELS: u32 = 6;
const WIDTHS: std::ops::RangeInclusive<u32> = 512..=1024;

/// Radiance by direction. The middle of the image lies along -z, and its top along +y.
pub struct Sky {
    width: u32,
    /// Each level after the one before.
    texels: Vec<[f16; 4]>,
}

struct Level {
    width: u32,
    texels: Vec<Vec3>,
}

impl Level {
    /// `radiance` is given the centre of each texel, from the top left.
    fn from_fn(width: u32, radiance: impl Fn(Vec2) -> Vec3) -> Level {
        let centre = |index: u32| {
            (Vec2::new((index % width) as f32, (index / width) as f32) + 0.5) * Vec2::new(1.0, 2.0)
                / width as f32
        };
        Level { width, texels: (0..width * width / 2).map(centre).map(radiance).collect() }
    }

    fn sample(&self, uv: Vec2) -> Vec3 {
        let width = self.width as i32;
        let at = uv * Vec2::new(1.0, 0.5) * self.width as f32 - 0.5;
        let (corner, share) = (at.floor().as_ivec2(), at - at.floor());
        let texel = |x: i32, y: i32| {
            self.texels[(y.clamp(0, width / 2 - 1) * width + x.rem_euclid(width)) as usize]
        };
        let line = |y: i32| texel(corner.x, y).lerp(texel(corner.x + 1, y), share.x);
        line(corner.y).lerp(line(corner.y + 1), share.y)
    }
}

fn direction(uv: Vec2) -> Vec3 {
    let (east, north) = ((uv.x - 0.5) * TAU).sin_cos();
    let (out, up) = (uv.y * PI).sin_cos();
    Vec3::new(east * out, up, -north * out)
}

fn coordinates(direction: Vec3) -> Vec2 {
    Vec2::new(0.5 + direction.x.atan2(-direction.z) / TAU, direction.y.clamp(-1.0, 1.0).acos() / PI)
}

/// The directions of a GGX lobe about +z, each with the level that covers its share of the lobe
/// (Křivánek and Colbert 2008).
fn lobe(roughness: f32, count: u32, width: u32) -> Vec<(Vec3, usize)> {
    let alpha2 = roughness.powi(4);
    let tap = |index: u32| {
        let share = (index as f32 + 0.5) / count as f32;
        let turn = index.reverse_bits() as f32 / 2f32.powi(32);
        let n_dot_h = ((1.0 - share) / (1.0 + (alpha2 - 1.0) * share)).sqrt();
        let h = (Vec2::from_angle(turn * TAU) * (1.0 - n_dot_h * n_dot_h).sqrt()).extend(n_dot_h);
        let pdf = alpha2 / (4.0 * PI * (1.0 + (alpha2 - 1.0) * n_dot_h * n_dot_h).powi(2));
        let texels = (width * width / 2) as f32 / (4.0 * PI * pdf * count as f32);
        (2.0 * n_dot_h * h - Vec3::Z, (0.5 * texels.log2()).round() as usize)
    };
    (0..count).map(tap).filter(|tap| tap.0.z > 0.0).collect()
}

impl Sky {
    /// Reads an `.hdr` or `.exr` file.
    pub fn load(path: &Path) -> Result<Sky, Error> {
        Sky::load_from(path, &DirectoryResolver::default())
    }

    /// As [`load`](Sky::load), through a resolver.
    pub fn load_from(path: &Path, files: &dyn Resolver) -> Result<Sky, Error> {
        let fault = |cause: String| Error::Sky { path: path.to_owned(), cause };
        let decode = || -> image::ImageResult<_> {
            image::load_from_memory_with_format(&files.read(path)?, ImageFormat::from_path(path)?)
        };
        match decode().map_err(|error| fault(error.to_string()))? {
            image if image.width().min(image.height()) == 0 => {
                Err(fault("it has no texels".into()))
            }
            image if image.color().bytes_per_pixel() < 12 => {
                Err(fault("it holds no floats".into()))
            }
            image => Ok(Sky::new(&image.into_rgb32f())),
        }
    }

    fn new(image: &Rgb32FImage) -> Sky {
        let width = image.width().next_power_of_two().clamp(*WIDTHS.start(), *WIDTHS.end());
        // `imageops::resize` would clamp floats to 1.
        let size = Vec2::new(image.width() as f32, image.height() as f32);
        let steps = image.width().div_ceil(width);
        let first = Level::from_fn(width, |uv| {
            let offset = |index: u32| {
                ((Vec2::new((index % steps) as f32, (index / steps) as f32) + 0.5) / steps as f32
                    - 0.5)
                    * Vec2::new(1.0, 2.0)
                    / width as f32
            };
            let texels = (0..steps * steps)
                .map(|index| ((uv + offset(index)) * size).min(size - 1.0).as_uvec2());
            texels
                .map(|at| {
                    Vec3::from(
                        image
                            .get_pixel(at.x, at.y)
                            .0
                            .map(|x| if x > 0.0 { x.min(6e4) } else { 0.0 }),
                    )
                })
                .sum::<Vec3>()
                / (steps * steps) as f32
        });
        let sharp: Vec<Level> = std::iter::successors(Some(first), |last| {
            (last.width > 4).then(|| Level::from_fn(last.width / 2, |uv| last.sample(uv)))
        })
        .collect();

        let blurred = (1..LEVELS).flat_map(|level| {
            let taps = lobe(level as f32 / (LEVELS - 1) as f32, 8 << level, width);
            let total: f32 = taps.iter().map(|tap| tap.0.z).sum();
            let blur = |uv: Vec2| {
                let axis = direction(uv);
                let (right, up) = direction(uv).any_orthonormal_pair();
                let light = |&(tap, level): &(Vec3, usize)| {
                    sharp[level.min(sharp.len() - 1)]
                        .sample(coordinates(tap.x * right + tap.y * up + tap.z * axis))
                        * tap.z
                };
                taps.iter().map(light).sum::<Vec3>() / total
            };
            Level::from_fn(width >> level, blur).texels
        });
        let texels = sharp[0].texels.iter().copied().chain(blurred);
        Sky {
            width,
            texels: texels.map(|texel| texel.extend(1.0).to_array().map(f16::from_f32)).collect(),
        }
    }

    pub(crate) fn upload(&self, gpu: &Gpu) -> wgpu::TextureView {
        gpu.image(
            wgpu::TextureFormat::Rgba16Float,
            [self.width, self.width / 2],
            LEVELS,
            &self.texels,
        )
    }
}

impl fmt::Debug for Sky {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sky({} by {})", self.width, self.width / 2)
    }
}
