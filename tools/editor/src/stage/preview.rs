//! The large picture of the material that is being edited.

use std::path::Path;
use std::sync::Arc;

use egui::{Align2, FontId, Sense, Ui, vec2};
use matgraph::{Code, Diagnostic, Diagnostics, Instance, Material, Progress, Template};
use matgraph_render::glam::Vec3;
use matgraph_render::{Camera, Environment, Lighting, Model, Scene, Sky};

use super::sets::uses;
use super::{Picture, Set, Stage};
use crate::panel::icon;
use crate::panel::value::choose;
use crate::theme;

const RADIANS_PER_POINT: f32 = 0.01;
/// Short of the poles, where "up" has no meaning.
const STEEPEST: f32 = 1.5;

/// The share of its width that a software adapter draws while the picture moves.
const ROUGH: f32 = 0.4;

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
pub struct Preview {
    /// What compiling and drawing the material said.
    pub faults: Diagnostics,
    /// The parameters that the picture depends on, unless the material does not compile.
    pub read: Option<Vec<String>>,
    shape: Shape,
    light: Light,
    model: Option<Model>,
    sky: Option<Arc<Sky>>,
    /// Turns about the vertical and up from the horizon, and the logarithm of the distance.
    orbit: Vec3,
    is_paused: bool,
    is_animated: bool,
    seconds: f64,
    template: Option<Template>,
    /// With the camera that it came with.
    scene: Option<(Scene, Camera)>,
    picture: Option<Picture>,
    is_current: bool,
    was_redrawn: bool,
    /// Whether the drag that is going on changes the picture.
    is_dragged: bool,
    /// The workers' progress at the last drawing, unless that was final.
    awaited: Option<Progress>,
    image_changes: u64,
}

impl Preview {
    pub fn is_busy(&self) -> bool {
        self.template.is_some()
            && self.picture.is_some()
            && (!self.is_current || self.awaited.is_some())
    }

    /// Forgets the last material, which is another file's.
    pub fn clear(&mut self, stage: &mut Stage) {
        self.template
            .take()
            .into_iter()
            .for_each(|template| drop(stage.renderer.library.remove(template)));
        (self.scene, self.faults, self.read) = Default::default();
    }

    pub fn set(&mut self, stage: &mut Stage, material: &Material) {
        let graph = material.graph();
        if self.template.is_none()
            && (self.shape != Shape::Model || Set::suiting(material) != Set::Sphere)
        {
            self.shape = Shape::Set(Set::suiting(material));
        }
        self.is_animated = material.animations().next().is_some()
            || uses(graph, &["time", "frame"])
            || graph.shader().is_some_and(|script| script.source().text().contains(".time"));
        stage.renderer.library.take_warnings();
        let loaded = stage.load(&mut self.template, material);
        let compiled = loaded.and_then(|template| stage.renderer.library.compiled(template));
        (self.faults, self.read) = match compiled {
            Ok(compiled) => {
                let read = compiled.parameters().filter(|descriptor| descriptor.is_read);
                (
                    compiled.warnings().clone(),
                    Some(read.map(|descriptor| descriptor.parameter.name.to_string()).collect()),
                )
            }
            Err(error) => (faults_of(error.into()), None),
        };
        // What the interpreter cannot run, it stands in for.
        let warmed = stage.renderer.warm([material.state()]);
        self.faults.extend(warmed.err().into_iter().flat_map(faults_of));
        self.is_current = false;
    }

    pub fn load_prop(&mut self, prop: Prop, path: &Path) -> Result<(), String> {
        match prop {
            Prop::Model => {
                let model = Model::load(path).map_err(|error| error.to_string())?;
                if model.is_empty() {
                    return Err(format!("`{}` has no triangles", path.display()));
                }
                (self.model, self.shape, self.scene) = (Some(model), Shape::Model, None);
            }
            Prop::Sky => {
                (self.sky, self.light) =
                    (Some(Sky::load(path).map_err(|error| error.to_string())?.into()), Light::Image)
            }
        }
        self.is_current = false;
        Ok(())
    }

    /// `caption` is written over the picture.
    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage, caption: Option<&str>) -> Option<Prop> {
        let size = vec2(
            ui.available_width(),
            (ui.available_width() * 0.85).min(ui.available_height() * 0.45),
        );
        let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        let response = theme::named(response, "Preview");
        let scrolled =
            if response.hovered() { ui.input(|input| input.smooth_scroll_delta.y) } else { 0.0 };
        let (turn, was) = (response.drag_delta() * RADIANS_PER_POINT, self.orbit);
        self.orbit = match response.double_clicked() {
            true => Vec3::ZERO,
            false => (was + Vec3::new(-turn.x, turn.y, -scrolled / 400.0))
                .clamp(Vec3::new(f32::MIN, -STEEPEST, -3.0), Vec3::new(f32::MAX, STEEPEST, 2.0)),
        };
        self.is_dragged = ui.input(|input| input.pointer.any_down())
            && (self.is_dragged || self.orbit != was || self.was_redrawn);
        let is_rough =
            stage.is_software() && (self.is_dragged || self.is_animated && !self.is_paused);
        let scale = ui.pixels_per_point() * if is_rough { ROUGH } else { 1.0 };
        let pixels = [size.x, size.y].map(|side| (side * scale).round().max(1.0) as u32);
        if self.picture.as_ref().is_none_or(|picture| picture.size() != pixels) {
            (self.picture, self.is_current) = (stage.picture(pixels).ok(), false);
        }
        self.is_current &= self.orbit == was;

        theme::paint_picture(
            ui,
            rect,
            self.template.and(self.picture.as_ref()).map(|picture| picture.id),
        );
        if let Some(caption) = caption.or(self.awaited.map(|_| "Preparing…")) {
            ui.painter().text(
                rect.left_bottom() + vec2(6.0, -4.0),
                Align2::LEFT_BOTTOM,
                caption,
                FontId::proportional(12.0),
                theme::ACCENT,
            );
        }
        self.controls(ui)
    }

    fn controls(&mut self, ui: &mut Ui) -> Option<Prop> {
        let size = vec2((ui.available_width() - 34.0) / 2.0, ui.spacing().interact_size.y);
        let (mut shape, mut light) = (None, None);
        ui.horizontal(|ui| {
            ui.allocate_ui(size, |ui| shape = pick(ui, "Shape", self.shape, &SHAPES));
            ui.allocate_ui(size, |ui| light = pick(ui, "Environment", self.light, &LIGHTS));
            self.is_paused ^=
                icon(ui, "⏸", "Pause the time", self.is_animated, self.is_paused).clicked();
        });
        match (shape, light) {
            (Some(Shape::Model), _) => return Some(Prop::Model),
            (_, Some(Light::Image)) => return Some(Prop::Sky),
            (Some(shape), _) => {
                (self.shape, self.scene, self.orbit, self.is_current) =
                    (shape, None, Vec3::ZERO, false)
            }
            (_, Some(light)) => (self.light, self.is_current) = (light, false),
            (None, None) => {}
        }
        None
    }

    /// Draws the picture again if it would differ. Gives whether time passes in it.
    pub fn draw(&mut self, stage: &mut Stage, elapsed: f32) -> bool {
        let Some(template) = self.template else { return false };
        let (is_playing, library) =
            (self.is_animated && !self.is_paused, &mut stage.renderer.library);
        if is_playing {
            self.seconds += f64::from(elapsed);
            library.set_time(self.seconds, (self.seconds * 60.0) as u32);
        }
        let has_news = self
            .awaited
            .is_some_and(|awaited| awaited.pending == 0 || awaited != library.progress());
        self.was_redrawn =
            !self.is_current || is_playing || has_news || self.image_changes != stage.image_changes;
        if !self.was_redrawn {
            return false;
        }
        (self.is_current, self.image_changes) = (true, stage.image_changes);
        let drawn = self.try_to_draw(stage, template.into());
        self.awaited = matches!(drawn, Ok(false)).then(|| stage.renderer.library.progress());
        self.faults.extend(drawn.err().into_iter().flat_map(faults_of));
        self.faults.extend(
            stage
                .renderer
                .library
                .take_warnings()
                .into_iter()
                .filter(|fault| fault.code() == Code::MissingImage && fault.place().is_none()),
        );
        self.faults.tidy();
        is_playing
    }

    fn try_to_draw(
        &mut self,
        stage: &mut Stage,
        material: Instance,
    ) -> Result<bool, matgraph_render::Error> {
        if self.scene.is_none() {
            let scene = match (self.shape, &mut self.model) {
                (Shape::Model, Some(model)) => model.scene(|_| Some(material)),
                (Shape::Model, None) => stage.sets.scene(Set::Sphere, material),
                (Shape::Set(set), _) => stage.sets.scene(set, material),
            };
            self.scene = Some((scene.clone(), scene.camera));
        }
        let (Some((scene, home)), Some(picture)) = (&mut self.scene, &self.picture) else {
            return Ok(true);
        };
        let back = (home.position - home.target).length() * self.orbit.z.exp();
        let ((east, north), (up, out)) = (self.orbit.x.sin_cos(), self.orbit.y.sin_cos());
        scene.camera.position = home.target + Vec3::new(east * out, up, north * out) * back;
        let [width, height] = picture.size();
        scene.camera.half_height =
            home.half_height * self.orbit.z.exp() * (height as f32 / width as f32).max(1.0);
        scene.lighting = Lighting::default();
        match (self.light, &self.sky) {
            (Light::Overcast, _) => {
                (scene.lighting.environment, scene.lighting.sun.irradiance) =
                    (Environment::Uniform(Vec3::splat(0.8)), Vec3::ZERO)
            }
            (Light::Sun, _) => {
                (scene.lighting.environment, scene.lighting.sun.irradiance) =
                    (Environment::Uniform(Vec3::ZERO), Vec3::splat(3.0))
            }
            (Light::Image, Some(sky)) => {
                (scene.lighting.environment, scene.lighting.sun.irradiance) =
                    (Environment::Image(sky.clone()), Vec3::ZERO)
            }
            _ => {}
        }
        stage.draw(scene, picture)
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

fn faults_of(error: matgraph_render::Error) -> Diagnostics {
    match error {
        matgraph_render::Error::Library(
            matgraph::Error::Compile(faults) | matgraph::Error::Pipeline(faults),
        ) => faults,
        other => Diagnostic::error(Code::Unsupported, other.to_string()).into(),
    }
}
