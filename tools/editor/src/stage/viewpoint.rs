//! What the user picks for the preview: its shape, its light, and where it is seen from.

use std::path::Path;
use std::sync::Arc;

use egui::{Response, Ui, Vec2};
use matgraph::files::Resolver;
use matgraph::{Instance, Material};
use matgraph_render::glam::Vec3;
use matgraph_render::{Camera, Environment, Lighting, Model, Scene, Sky};

use super::sets::{Set, Sets};
use crate::widgets::choose;

const RADIANS_PER_POINT: f32 = 0.01;
/// Short of the poles, where "up" has no meaning.
const STEEPEST: f32 = 1.5;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Set(Set),
    Model,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Light {
    #[default]
    Studio,
    Overcast,
    Sun,
    Image,
}

const SHAPES: [(Shape, &str); 5] = [
    (Shape::Set(Set::Sphere), "Sphere"),
    (Shape::Set(Set::Plane), "Plane"),
    (Shape::Set(Set::Decal), "Decal"),
    (Shape::Set(Set::Effect), "Post effect"),
    (Shape::Model, "Model…"),
];
const LIGHTS: [(Light, &str); 4] = [
    (Light::Studio, "Studio"),
    (Light::Overcast, "Overcast"),
    (Light::Sun, "Sun only"),
    (Light::Image, "Image…"),
];

impl Default for Shape {
    fn default() -> Shape {
        Shape::Set(Set::Sphere)
    }
}

/// What the user wants to choose a file for.
#[derive(Clone, Copy)]
pub enum Prop {
    Model,
    Sky,
}

#[derive(Default)]
pub struct Viewpoint {
    /// Counts the changes of all that follows.
    pub changes: u64,
    shape: Shape,
    light: Light,
    model: Option<Model>,
    sky: Option<Arc<Sky>>,
    /// Turns about the vertical and up from the horizon, and the logarithm of the distance.
    orbit: Vec3,
    /// With the camera that it came with.
    scene: Option<(Scene, Camera)>,
}

impl Viewpoint {
    /// Takes the shape that suits another material. A model stays for any that suits a sphere.
    pub fn suit(&mut self, material: &Material) {
        let set = Set::suiting(material);
        if self.shape != Shape::Model || set != Set::Sphere {
            (self.shape, self.orbit) = (Shape::Set(set), Vec3::ZERO);
        }
        self.scene = None;
    }

    pub fn load(&mut self, prop: Prop, path: &Path, files: &dyn Resolver) -> Result<(), String> {
        match prop {
            Prop::Model => {
                let model = Model::load_from(path, files).map_err(|error| error.to_string())?;
                if model.is_empty() {
                    return Err(format!("`{}` has no triangles", path.display()));
                }
                self.model = Some(model);
                self.shape = Shape::Model;
                self.scene = None;
            }
            Prop::Sky => {
                let sky = Sky::load(path).map_err(|error| error.to_string())?;
                (self.sky, self.light) = (Some(sky.into()), Light::Image);
            }
        }
        self.changes += 1;
        Ok(())
    }

    pub fn follow_pointer(&mut self, ui: &Ui, picture: &Response) {
        let scrolled =
            if picture.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        let turn = picture.drag_delta() * RADIANS_PER_POINT;
        let was = self.orbit;
        self.orbit = match picture.double_clicked() {
            true => Vec3::ZERO,
            false => (was + Vec3::new(-turn.x, turn.y, -scrolled / 400.0))
                .clamp(Vec3::new(f32::MIN, -STEEPEST, -3.0), Vec3::new(f32::MAX, STEEPEST, 2.0)),
        };
        self.changes += u64::from(self.orbit != was);
    }

    /// Two lists, each of this size.
    pub fn show_choices(&mut self, ui: &mut Ui, size: Vec2) -> Option<Prop> {
        let shape = ui.allocate_ui(size, |ui| pick(ui, "Shape", self.shape, &SHAPES)).inner;
        let light = ui.allocate_ui(size, |ui| pick(ui, "Environment", self.light, &LIGHTS)).inner;
        match (shape, light) {
            (Some(Shape::Model), _) => return Some(Prop::Model),
            (_, Some(Light::Image)) => return Some(Prop::Sky),
            (Some(shape), _) => (self.shape, self.scene, self.orbit) = (shape, None, Vec3::ZERO),
            (_, Some(light)) => self.light = light,
            (None, None) => return None,
        }
        self.changes += 1;
        None
    }

    pub fn scene(&mut self, sets: &Sets, material: Instance, size: Vec2) -> &mut Scene {
        let (scene, home) = self.scene.get_or_insert_with(|| {
            let scene = match (self.shape, &mut self.model) {
                (Shape::Model, Some(model)) => model.scene(|_| Some(material)),
                (Shape::Model, None) => sets.scene(Set::Sphere, material),
                (Shape::Set(set), _) => sets.scene(set, material),
            };
            (scene.clone(), scene.camera)
        });
        let back = (home.position - home.target).length() * self.orbit.z.exp();
        let (east, north) = self.orbit.x.sin_cos();
        let (up, out) = self.orbit.y.sin_cos();
        scene.camera.position = home.target + Vec3::new(east * out, up, north * out) * back;
        scene.camera.half_height =
            home.half_height * self.orbit.z.exp() * (size.y / size.x).max(1.0);
        let studio = Lighting::default();
        (scene.lighting.environment, scene.lighting.sun.irradiance) = match (self.light, &self.sky)
        {
            (Light::Overcast, _) => (Environment::Uniform(Vec3::splat(0.8)), Vec3::ZERO),
            (Light::Sun, _) => (Environment::Uniform(Vec3::ZERO), Vec3::splat(3.0)),
            (Light::Image, Some(sky)) => (Environment::Image(sky.clone()), Vec3::ZERO),
            _ => (studio.environment, studio.sun.irradiance),
        };
        scene
    }
}

/// Picking the last, which stands for a file, counts even if it is the current one.
fn pick<T: Copy + PartialEq>(
    ui: &mut Ui,
    name: &str,
    current: T,
    all: &[(T, &'static str)],
) -> Option<T> {
    let word = all.iter().find(|entry| entry.0 == current)?.1;
    choose(ui, name, (current, word.trim_end_matches('…')), all, |entry| entry.1)
        .map(|entry| entry.0)
}
