//! The preview's settings, their controls, and their form in the editor's memory.

use std::path::PathBuf;

use egui::{Ui, vec2};
use matgraph::Value;
use matgraph::graph::Semantic;
use matgraph_render::Channel;
use toml_edit::{Item, Table, value};

use super::sets::Set;
use crate::panel::value::Field;
use crate::widgets::{choose, labelled, named};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Set(Set),
    Model,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Light {
    Studio,
    Overcast,
    Sun,
    Image,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    /// An environment's image, checkers behind glass, or else dark.
    Automatic,
    Dark,
    Grey,
    Checkers,
    Environment,
}

/// What the user wants to choose a file for.
#[derive(Clone, Copy)]
pub enum Prop {
    Model,
    Sky,
}

type Choices<T> = &'static [(T, &'static str)];

const SHAPES: Choices<Shape> = &[
    (Shape::Set(Set::Sphere), "Sphere"),
    (Shape::Set(Set::Ball), "Shader ball"),
    (Shape::Set(Set::Cube), "Cube"),
    (Shape::Set(Set::Cylinder), "Cylinder"),
    (Shape::Set(Set::Plane), "Plane"),
    (Shape::Set(Set::Decal), "Decal"),
    (Shape::Set(Set::Effect), "Post effect"),
    (Shape::Model, "Model…"),
];
const LIGHTS: Choices<Light> = &[
    (Light::Studio, "Studio"),
    (Light::Overcast, "Overcast"),
    (Light::Sun, "Sun only"),
    (Light::Image, "Image…"),
];
const BACKGROUNDS: Choices<Background> = &[
    (Background::Automatic, "Automatic"),
    (Background::Dark, "Dark"),
    (Background::Grey, "Grey"),
    (Background::Checkers, "Checkers"),
    (Background::Environment, "Surroundings"),
];
const CHANNELS: Choices<Option<Channel>> = &[
    (None, "Lit"),
    (Some(Channel::BaseColor), "Colour only"),
    (Some(Channel::Roughness), "Roughness only"),
    (Some(Channel::Metalness), "Metalness only"),
    (Some(Channel::Normal), "Normal only"),
    (Some(Channel::Occlusion), "Occlusion only"),
    (Some(Channel::Emission), "Emission only"),
    (Some(Channel::Opacity), "Opacity only"),
];

#[derive(Clone, PartialEq)]
pub struct Setup {
    pub shape: Shape,
    pub light: Light,
    pub background: Background,
    pub channel: Option<Channel>,
    /// Of the environment, in degrees.
    pub rotation: f32,
    /// In stops.
    pub exposure: f32,
    pub has_shadow: bool,
    pub model: Option<PathBuf>,
    pub sky: Option<PathBuf>,
}

impl Default for Setup {
    fn default() -> Setup {
        Setup {
            shape: Shape::Set(Set::Sphere),
            light: Light::Studio,
            background: Background::Automatic,
            channel: None,
            rotation: 0.0,
            exposure: 0.0,
            has_shadow: true,
            model: None,
            sky: None,
        }
    }
}

impl Setup {
    /// Three lists that share `width`. A choice that needs a file is not made, but given.
    pub fn show_lists(&mut self, ui: &mut Ui, width: f32) -> Option<Prop> {
        let size = vec2(width / 3.0 - ui.spacing().item_spacing.x, ui.spacing().interact_size.y);
        let shape = ui.allocate_ui(size, |ui| pick(ui, "Shape", self.shape, SHAPES)).inner;
        let light = ui.allocate_ui(size, |ui| pick(ui, "Environment", self.light, LIGHTS)).inner;
        let channel = ui.allocate_ui(size, |ui| pick(ui, "Channel", self.channel, CHANNELS)).inner;
        self.channel = channel.unwrap_or(self.channel);
        match (shape, light) {
            (Some(Shape::Model), _) => return Some(Prop::Model),
            (_, Some(Light::Image)) => return Some(Prop::Sky),
            _ => {
                (self.shape, self.light) =
                    (shape.unwrap_or(self.shape), light.unwrap_or(self.light))
            }
        }
        None
    }

    pub fn show_lighting(&mut self, ui: &mut Ui) {
        for (name, number, range, semantic) in [
            ("Rotation", &mut self.rotation, [-180.0, 180.0], Some(Semantic::Angle)),
            ("Exposure", &mut self.exposure, [-5.0, 5.0], None),
        ] {
            labelled(ui, name, |ui| {
                let field = Field { range: Some(range), semantic, ..Field::plain(name) };
                if let Some(Value::Float(new)) = field.show(ui, &(*number).into()) {
                    *number = new;
                }
            });
        }
        // A list would close the popup that this stands in.
        ui.horizontal_wrapped(|ui| {
            for &(background, word) in BACKGROUNDS {
                ui.selectable_value(&mut self.background, background, word);
            }
        });
        labelled(ui, "Contact shadow", |ui| {
            drop(named(ui.checkbox(&mut self.has_shadow, ""), "Contact shadow"))
        });
    }

    pub fn to_table(&self) -> Table {
        let mut table = Table::new();
        table["shape"] = value(word(self.shape, SHAPES));
        table["light"] = value(word(self.light, LIGHTS));
        table["background"] = value(word(self.background, BACKGROUNDS));
        table["rotation"] = value(f64::from(self.rotation));
        table["exposure"] = value(f64::from(self.exposure));
        table["shadow"] = value(self.has_shadow);
        for (key, path) in [("model", &self.model), ("sky", &self.sky)] {
            table[key] = path.as_ref().and_then(|path| path.to_str()).map_or(Item::None, value);
        }
        table
    }

    /// What the table lacks or misstates is as usual.
    pub fn from_table(table: &Item) -> Setup {
        let usual = Setup::default();
        let text = |key| table.get(key).and_then(Item::as_str);
        let number = |key| {
            table
                .get(key)
                .and_then(Item::as_float)
                .map(|own| own as f32)
                .filter(|own| own.is_finite())
        };
        Setup {
            shape: choice(text("shape"), SHAPES).unwrap_or(usual.shape),
            light: choice(text("light"), LIGHTS).unwrap_or(usual.light),
            background: choice(text("background"), BACKGROUNDS).unwrap_or(usual.background),
            channel: None,
            rotation: number("rotation").unwrap_or(usual.rotation),
            exposure: number("exposure").unwrap_or(usual.exposure),
            has_shadow: table.get("shadow").and_then(Item::as_bool).unwrap_or(usual.has_shadow),
            model: text("model").map(PathBuf::from),
            sky: text("sky").map(PathBuf::from),
        }
    }
}

fn word<T: PartialEq>(current: T, all: Choices<T>) -> &'static str {
    all.iter().find(|entry| entry.0 == current).map_or("", |entry| entry.1.trim_end_matches('…'))
}

fn choice<T: Copy>(word: Option<&str>, all: Choices<T>) -> Option<T> {
    all.iter().find(|entry| Some(entry.1.trim_end_matches('…')) == word).map(|entry| entry.0)
}

/// Picking one that stands for a file counts even if it is the current one.
fn pick<T: Copy + PartialEq>(ui: &mut Ui, name: &str, current: T, all: Choices<T>) -> Option<T> {
    choose(ui, name, (current, word(current, all)), all, |entry| entry.1).map(|entry| entry.0)
}
