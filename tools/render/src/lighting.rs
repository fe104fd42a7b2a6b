//! Lights and fog, and their form in `wgsl/lights.wgsl`.

use std::sync::Arc;

use glam::{Mat4, UVec4, Vec3, Vec4};

use crate::{Channel, Error, Sky};

/// The sun is one of them.
const MOST_LIGHTS: usize = 64;

/// All that lights a scene. The default is a photographer's studio.
#[derive(Clone, Debug)]
pub struct Lighting {
    /// The light from far away.
    pub sun: Sun,
    /// At most 63.
    pub points: Vec<PointLight>,
    /// The light from every direction.
    pub environment: Environment,
    /// What lies between surfaces and the camera.
    pub fog: Fog,
    /// How far the environment is turned about the vertical, in radians.
    pub rotation: f32,
    /// What is behind the objects. By default it is an environment's image, or else dark.
    pub backdrop: Option<Backdrop>,
}

/// What is drawn behind the objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backdrop {
    /// One radiance.
    Color(Vec3),
    /// The environment, whichever it is.
    Environment,
}

/// A light of one direction.
#[derive(Clone, Copy, Debug)]
pub struct Sun {
    /// Towards it.
    pub direction: Vec3,
    /// On a surface that faces it.
    pub irradiance: Vec3,
    /// The centre and the radius of the ball in which objects cast shadows.
    pub shadows: Option<(Vec3, f32)>,
}

/// A light that falls off with the square of the distance.
#[derive(Clone, Copy, Debug)]
pub struct PointLight {
    /// Where it is.
    pub position: Vec3,
    /// Its irradiance at a distance of 1.
    pub intensity: Vec3,
}

/// What surrounds a scene.
#[derive(Clone, Debug)]
pub enum Environment {
    /// A dim room with three soft boxes.
    Studio,
    /// One radiance.
    Uniform(Vec3),
    /// An image, which is also the background.
    Image(Arc<Sky>),
}

/// How surfaces fade to a colour with their distance.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Fog {
    None,
    Linear { color: Vec3, start: f32, end: f32 },
    Exponential { color: Vec3, density: f32 },
}

impl Default for Lighting {
    fn default() -> Lighting {
        let sun = Sun {
            direction: Vec3::new(-0.45, 0.7, 0.55),
            irradiance: Vec3::new(0.75, 0.7, 0.62),
            shadows: None,
        };
        Lighting {
            sun,
            points: Vec::new(),
            environment: Environment::Studio,
            fog: Fog::None,
            rotation: 0.0,
            backdrop: None,
        }
    }
}

impl Fog {
    /// The choices of the feature `fog`.
    pub(crate) const NAMES: [&str; 3] = ["none", "linear", "exponential"];

    pub(crate) fn name(self) -> &'static str {
        Fog::NAMES[self.parts().0]
    }

    fn parts(self) -> (usize, Vec3, Vec4) {
        match self {
            Fog::None => (0, Vec3::ZERO, Vec4::ZERO),
            Fog::Linear { color, start, end } => (1, color, Vec4::new(start, end, 0.0, 0.0)),
            Fog::Exponential { color, density } => (2, color, Vec4::splat(density)),
        }
    }
}

impl Sun {
    /// Depth is reversed, as the camera's is.
    pub(crate) fn to_shadow(self) -> Option<Mat4> {
        let (centre, radius) = self.shadows?;
        let towards = self.direction.try_normalize()?;
        let view = glam::camera::rh::view::look_at_mat4(
            centre + towards * radius,
            centre,
            towards.any_orthonormal_vector(),
        );
        Some(
            glam::camera::rh::proj::directx::orthographic(
                -radius,
                radius,
                -radius,
                radius,
                2.0 * radius,
                0.0,
            ) * view,
        )
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct LightData {
    to_shadow: Mat4,
    sky: Vec4,
    turn: Vec4,
    fog_color: Vec4,
    fog: Vec4,
    counts: UVec4,
    all: [[Vec4; 2]; MOST_LIGHTS],
}

impl Lighting {
    pub(crate) fn data(
        &self,
        has_decals: bool,
        channel: Option<Channel>,
    ) -> Result<LightData, Error> {
        if self.points.len() >= MOST_LIGHTS {
            return Err(Error::Scene(format!(
                "it has {} point lights, and {} fit",
                self.points.len(),
                MOST_LIGHTS - 1
            )));
        }
        let sun = [self.sun.direction.normalize_or(Vec3::Y), self.sun.irradiance]
            .map(|vector| vector.extend(0.0));
        let points = self
            .points
            .iter()
            .map(|point| [point.position, point.intensity].map(|vector| vector.extend(1.0)));
        let mut all = [[Vec4::ZERO; 2]; MOST_LIGHTS];
        for (slot, light) in all.iter_mut().zip([sun].into_iter().chain(points)) {
            *slot = light;
        }
        let (_, fog_color, fog) = self.fog.parts();
        let to_shadow = self.sun.to_shadow();
        Ok(LightData {
            to_shadow: to_shadow.unwrap_or_default(),
            sky: if let Environment::Uniform(radiance) = self.environment {
                radiance.extend(1.0)
            } else {
                Vec4::ONE
            },
            turn: Vec4::new(self.rotation.cos(), self.rotation.sin(), 0.0, 0.0),
            fog_color: fog_color.extend(1.0),
            fog,
            counts: UVec4::new(
                1 + self.points.len() as u32,
                to_shadow.is_some().into(),
                has_decals.into(),
                channel.map_or(0, |channel| channel as u32),
            ),
            all,
        })
    }
}
