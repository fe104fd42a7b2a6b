//! Makes the preview's scene: its shape, its light, and where it is seen from.

use std::path::Path;
use std::sync::Arc;

use egui::{Response, Ui, Vec2};
use matgraph::files::Resolver;
use matgraph::{Instance, Library, Material};
use matgraph_render::glam::{Mat4, Quat, Vec3};
use matgraph_render::{Backdrop, Environment, Lighting, Model, Object, Scene, Sky};

use super::props::Props;
use super::sets::{Set, Sets};
use super::setup::{Background, Light, Prop, Setup, Shape};

const RADIANS_PER_POINT: f32 = 0.01;
/// Short of the poles, where "up" has no meaning.
const STEEPEST: f32 = 1.5;

#[derive(Default)]
pub struct Viewpoint {
    /// Counts the changes of all that follows.
    pub changes: u64,
    setup: Setup,
    /// Whether it shows the unit square from the front, whatever the shape.
    is_flat: bool,
    model: Option<Model>,
    sky: Option<Arc<Sky>>,
    /// Turns about the vertical and up from the usual view, and the logarithm of the distance.
    orbit: Vec3,
    /// The subject alone, and the corners of its box.
    subject: Option<(Scene, (Vec3, Vec3))>,
}

impl Viewpoint {
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn set_up(&mut self, setup: Setup) {
        if setup.shape != self.setup.shape {
            (self.subject, self.orbit) = (None, Vec3::ZERO);
        }
        if setup != self.setup {
            self.setup = setup;
            self.changes += 1;
        }
    }

    /// Takes up an earlier run's settings. A model or an image that can no longer be read is left out.
    pub fn restore(&mut self, mut setup: Setup, files: &dyn Resolver) {
        if setup.shape == Shape::Model
            && setup.model.as_ref().is_none_or(|path| self.load(Prop::Model, path, files).is_err())
        {
            setup.shape = Shape::Set(Set::Sphere);
        }
        if setup.light == Light::Image
            && setup.sky.as_ref().is_none_or(|path| self.load(Prop::Sky, path, files).is_err())
        {
            setup.light = Light::Studio;
        }
        self.set_up(setup);
    }

    pub fn set_flat(&mut self, is_flat: bool) {
        if std::mem::replace(&mut self.is_flat, is_flat) != is_flat {
            (self.subject, self.orbit) = (None, Vec3::ZERO);
            self.changes += 1;
        }
    }

    /// Takes the shape that suits another material. A solid stays for any that suits a sphere.
    pub fn suit(&mut self, material: &Material) {
        let set = Set::suiting(material);
        if !self.is_solid() || set != Set::Sphere {
            (self.setup.shape, self.orbit) = (Shape::Set(set), Vec3::ZERO);
        }
        self.subject = None;
    }

    fn is_solid(&self) -> bool {
        !matches!(self.setup.shape, Shape::Set(Set::Plane | Set::Decal | Set::Effect))
    }

    pub fn load(&mut self, prop: Prop, path: &Path, files: &dyn Resolver) -> Result<(), String> {
        match prop {
            Prop::Model => {
                let model = Model::load_from(path, files).map_err(|error| error.to_string())?;
                if model.is_empty() {
                    return Err(format!("`{}` has no triangles", path.display()));
                }
                (self.model, self.subject) = (Some(model), None);
                (self.setup.shape, self.setup.model) = (Shape::Model, Some(path.to_owned()));
            }
            Prop::Sky => {
                self.sky =
                    Some(Sky::load_from(path, files).map_err(|error| error.to_string())?.into());
                (self.setup.light, self.setup.sky) = (Light::Image, Some(path.to_owned()));
            }
        }
        self.changes += 1;
        Ok(())
    }

    /// A drag orbits, or with Shift it turns the environment.
    pub fn follow_pointer(&mut self, ui: &Ui, picture: &Response) {
        let scrolled =
            if picture.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        let mut turn = picture.drag_delta() * RADIANS_PER_POINT;
        if self.is_flat || ui.input(|input| input.modifiers.shift) {
            let degrees = self.setup.rotation + std::mem::take(&mut turn).x.to_degrees();
            if picture.dragged() {
                self.set_up(Setup {
                    rotation: (degrees + 180.0).rem_euclid(360.0) - 180.0,
                    ..self.setup.clone()
                });
            }
        }
        let was = self.orbit;
        self.orbit = match picture.double_clicked() {
            true => Vec3::ZERO,
            false => (was + Vec3::new(-turn.x, turn.y, -scrolled / 400.0))
                .clamp(Vec3::new(f32::MIN, -STEEPEST, -3.0), Vec3::new(f32::MAX, STEEPEST, 2.0)),
        };
        self.changes += u64::from(self.orbit != was);
    }

    pub fn scene(
        &mut self,
        library: &mut Library,
        (sets, props): (&Sets, &Props),
        material: Instance,
        size: Vec2,
    ) -> Result<Scene, matgraph::Error> {
        let shape = if self.is_flat { Shape::Set(Set::Plane) } else { self.setup.shape };
        let (subject, (low, high)) = self.subject.get_or_insert_with(|| {
            let scene = match (shape, &mut self.model) {
                (Shape::Model, Some(model)) => model.scene(|_| Some(material)),
                (Shape::Model, None) => sets.scene(Set::Sphere, material),
                (Shape::Set(set), _) => sets.scene(set, material),
            };
            (scene.clone(), scene.bounds())
        });
        let (mut scene, low, high) = (subject.clone(), *low, *high);
        let back = scene.camera.position - scene.camera.target;
        let (east, north) = (self.orbit.x + back.x.atan2(back.z)).sin_cos();
        let (up, out) =
            (self.orbit.y + back.normalize().y.asin()).clamp(-STEEPEST, STEEPEST).sin_cos();
        let distance = back.length() * self.orbit.z.exp();
        scene.camera.position =
            scene.camera.target + Vec3::new(east * out, up, north * out) * distance;
        scene.camera.half_height *= self.orbit.z.exp() * (size.y / size.x).max(1.0);
        scene.lighting = self.lighting();
        scene.channel = self.setup.channel;
        if scene.channel.is_some() {
            return Ok(scene);
        }

        let is_solid = self.is_solid() && !self.is_flat;
        if self.setup.has_shadow && is_solid {
            let reach =
                Vec3::new(high.x - low.x, high.z - low.z, 1.0).max(Vec3::splat(1e-6)) * 0.85;
            let under = low.midpoint(high).with_y(low.y - 0.002 * (high.y - low.y));
            let lying = Mat4::from_scale_rotation_translation(
                reach,
                Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2),
                under,
            );
            scene.objects.push(Object::new(scene.meshes.len(), lying, props.shadow));
            scene.meshes.push(sets.square.clone());
        }
        let is_clear =
            is_solid && self.setup.light != Light::Image && library.transmits(material)?;
        if self.setup.background == Background::Checkers
            || self.setup.background == Background::Automatic && is_clear
        {
            scene.add_checkers(props.checkers, sets.square.clone());
        }
        if self.setup.exposure != 0.0 {
            library.set_by_name(
                props.exposure,
                "gain",
                self.setup.exposure.clamp(-20.0, 20.0).exp2(),
            )?;
            scene.post.push(props.exposure);
        }
        Ok(scene)
    }

    fn lighting(&self) -> Lighting {
        let mut lighting = Lighting::default();
        (lighting.environment, lighting.sun.irradiance) = match (self.setup.light, &self.sky) {
            (Light::Overcast, _) => (Environment::Uniform(Vec3::splat(0.8)), Vec3::ZERO),
            (Light::Sun, _) => (Environment::Uniform(Vec3::ZERO), Vec3::splat(3.0)),
            (Light::Image, Some(sky)) => (Environment::Image(sky.clone()), Vec3::ZERO),
            _ => (lighting.environment, lighting.sun.irradiance),
        };
        lighting.rotation = self.setup.rotation.to_radians();
        lighting.sun.direction = Quat::from_rotation_y(lighting.rotation) * lighting.sun.direction;
        lighting.backdrop = match self.setup.background {
            Background::Automatic | Background::Checkers => None,
            Background::Dark => Some(Backdrop::Color(Vec3::splat(0.01))),
            Background::Grey => Some(Backdrop::Color(Vec3::splat(0.18))),
            Background::Environment => Some(Backdrop::Environment),
        };
        lighting
    }
}
