//! The widget that suits each type of value.

use std::path::Path;

use egui::ecolor::{Hsva, gamma_u8_from_linear_f32};
use egui::{Button, Color32, DragValue, Popup, PopupCloseBehavior, Rect, Ui, vec2};
use matgraph::graph::{Parameter, Port, Semantic};
use matgraph::{ColorSpace, Texture, Type, Value};

use super::ramps::Ramp;
use crate::chooser::Chooser;
use crate::sheet::{Block, spelling};
use crate::widgets::{choose, labelled, named, room, text_line};
use crate::{theme, vocabulary};

pub const IMAGES: &[&str] = &[
    ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tga", ".tif", ".tiff", ".webp", ".hdr", ".exr",
    ".ktx2", ".dds",
];

/// What is known about a value besides its type. It fills the width that it is given.
#[derive(Clone)]
pub struct Field<'f> {
    /// What screen readers call it.
    pub name: String,
    pub range: Option<[f32; 2]>,
    pub semantic: Option<Semantic>,
    pub choices: Vec<&'f str>,
    /// What the paths of images are shown from.
    pub folder: &'f Path,
    /// Whether it must fit one line.
    pub is_compact: bool,
}

impl<'f> Field<'f> {
    pub fn plain(name: &str) -> Field<'f> {
        Field {
            name: name.into(),
            range: None,
            semantic: None,
            choices: Vec::new(),
            folder: Path::new(""),
            is_compact: false,
        }
    }

    pub fn of(parameter: &'f Parameter, name: &str, folder: &'f Path) -> Field<'f> {
        let choices = parameter.choices.iter().map(|choice| choice.as_str()).collect();
        Field {
            range: parameter.range,
            semantic: parameter.semantic,
            choices,
            folder,
            ..Field::plain(name)
        }
    }

    pub fn of_inlet(block: &'f Block, inlet: usize, name: &str, folder: &'f Path) -> Field<'f> {
        let port = block.port(inlet);
        let own = port.iter().flat_map(|port| port.choices()).map(|choice| choice.as_str());
        let numbered = vocabulary::choices(block.op(), &block.inlets[inlet].name);
        let choices = own.chain(numbered.iter().copied()).collect();
        let range = port.and_then(Port::range);
        let semantic = port.and_then(Port::semantic);
        Field { range, semantic, choices, folder, ..Field::plain(name) }
    }

    /// The new value, if the user changed it.
    pub fn show(&self, ui: &mut Ui, old: &Value) -> Option<Value> {
        let mut value = old.clone();
        let is_tall = matches!(
            value,
            Value::Matrix33(_) | Value::Matrix44(_) | Value::UvTransform(_) | Value::Array(..)
        );
        let ramp = match (self.semantic, old.ty()) {
            (Some(Semantic::Gradient), Type::Vector4Array) => Some(Ramp::Gradient),
            (Some(Semantic::Curve), Type::Vector2Array) => Some(Ramp::Curve),
            _ => None,
        };
        if let Some(ramp) = ramp {
            let mut points = old.elements().to_vec();
            ramp.show(ui, &self.name, &mut points);
            value = Value::Array(old.ty(), points.into());
        } else if is_tall && self.is_compact {
            let button = ui.add_sized(room(ui), Button::new(old.ty().name()).truncate());
            popup(&named(button, &self.name), |ui| self.edit(ui, &mut value));
        } else {
            self.edit(ui, &mut value);
        }
        (value != *old && value.is_finite()).then_some(value)
    }

    fn edit(&self, ui: &mut Ui, value: &mut Value) {
        match value {
            Value::Boolean(flag) => drop(named(ui.checkbox(flag, ""), &self.name)),
            Value::Integer(whole) if (0..self.choices.len() as i32).contains(whole) => {
                let all = Vec::from_iter(0..self.choices.len() as i32);
                *whole = choose(ui, &self.name, *whole, &all, |own| self.choices[own as usize])
                    .unwrap_or(*whole);
            }
            Value::Integer(whole) => {
                let mut number = *whole as f32;
                if self.number(ui, &self.name, &mut number, 0) {
                    *whole = number.round() as i32;
                }
            }
            Value::Float(number) => drop(self.number(ui, &self.name, number, 3)),
            Value::Color3(channels) => self.color(ui, channels),
            Value::Color4(channels) => self.color(ui, channels),
            Value::Vector2(numbers) => self.numbers(ui, numbers),
            Value::Vector3(numbers) => self.numbers(ui, numbers),
            Value::Vector4(numbers) => self.numbers(ui, numbers),
            Value::Matrix33(rows) => rows.iter_mut().for_each(|row| self.numbers(ui, row)),
            Value::Matrix44(rows) => rows.iter_mut().for_each(|row| self.numbers(ui, row)),
            Value::UvTransform(transform) => {
                let parts = [
                    ("scale", &mut transform.scale[..]),
                    ("rotation", std::slice::from_mut(&mut transform.rotation)),
                    ("offset", &mut transform.offset),
                ];
                for (part, numbers) in parts {
                    ui.weak(part);
                    Field::plain(&format!("{} {part}", self.name)).numbers(ui, numbers);
                }
            }
            Value::Texture(texture) => self.texture(ui, texture),
            Value::String(text) if self.choices.is_empty() => {
                if let Some(new) = text_line(ui, &self.name, text) {
                    *text = new.into();
                }
            }
            Value::String(text) => {
                if let Some(new) =
                    choose(ui, &self.name, text.as_str(), &self.choices, |choice| choice)
                {
                    *text = new.into();
                }
            }
            Value::Array(ty, elements) => {
                let mut rows = elements.to_vec();
                for row in &mut rows {
                    let ty = ty.element().unwrap_or(Type::Float);
                    let width = Value::neutral(ty).floats().len();
                    let edited = Value::from_floats(ty, &row[..width])
                        .and_then(|element| self.show(ui, &element));
                    for element in edited.iter() {
                        row[..width].copy_from_slice(element.floats());
                    }
                }
                *elements = rows.into();
            }
            _ => drop(ui.weak(value.ty().name())),
        }
    }

    /// With a range it is a slider, whose ends stop a drag. Any number can be typed.
    fn number(&self, ui: &mut Ui, name: &str, number: &mut f32, decimals: usize) -> bool {
        let (size, was) = (room(ui), *number);
        let range = self.range.filter(|[low, high]| low < high);
        let free_speed = match self.semantic {
            Some(Semantic::Angle) => 0.5,
            _ if decimals == 0 => 0.1,
            _ => 0.005 * was.abs().max(1.0),
        };
        let speed = range.map_or(free_speed, |[low, high]| (high - low) / size.x.max(80.0));
        // Through its shortest text, so that 0.3 does not show as 0.30000001.
        let start: f64 = was.to_string().parse().unwrap_or_default();
        let mut edited = start;
        let suffix = match self.semantic {
            Some(Semantic::Angle) => "°",
            Some(Semantic::Distance) => " m",
            _ => "",
        };
        let places = if ui.ctx().text_edit_focused() {
            usize::MAX
        } else {
            (size.x / size.y * 1.2) as usize
        };
        let format = |number: f64, _| short(number, places);
        let under = ui.painter().add(egui::Shape::Noop);
        let response = ui
            .scope(|ui| {
                ui.spacing_mut().interact_size.x = size.x;
                ui.spacing_mut().button_padding.x = 0.0;
                let widgets = &mut ui.visuals_mut().widgets;
                for look in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
                    look.weak_bg_fill = Color32::TRANSPARENT;
                }
                ui.add_sized(
                    size,
                    DragValue::new(&mut edited)
                        .speed(speed)
                        .suffix(suffix)
                        .custom_formatter(format)
                        .update_while_editing(false),
                )
            })
            .inner;
        let (rect, visuals) = (response.rect, ui.visuals());
        let share = range.map_or(0.0, |[low, high]| ((was - low) / (high - low)).clamp(0.0, 1.0));
        let radius = visuals.widgets.inactive.corner_radius;
        let bar = Rect::from_min_size(rect.min, vec2(rect.width() * share, rect.height()));
        ui.painter().set(
            under,
            vec![
                egui::Shape::rect_filled(rect, radius, visuals.widgets.inactive.weak_bg_fill),
                egui::Shape::rect_filled(bar, radius, visuals.selection.bg_fill),
            ],
        );
        if edited != start {
            *number = edited as f32;
            if let (Some([low, high]), true) = (range, response.dragged()) {
                *number = number.clamp(low.min(was), high.max(was));
            }
        }
        named(response, name);
        *number != was
    }

    fn numbers(&self, ui: &mut Ui, numbers: &mut [f32]) {
        let (size, count) = (room(ui), numbers.len() as f32);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            for (number, axis) in numbers.iter_mut().zip(["x", "y", "z", "w"]) {
                ui.allocate_ui(vec2((size.x - count + 1.0) / count, size.y), |ui| {
                    self.number(ui, &format!("{} {axis}", self.name), number, 3)
                });
            }
        });
    }

    fn color(&self, ui: &mut Ui, channels: &mut [f32]) {
        let bytes = [0, 1, 2].map(|channel| gamma_u8_from_linear_f32(channels[channel]));
        let swatch = Button::new("").fill(Color32::from_rgb(bytes[0], bytes[1], bytes[2]));
        let button = named(ui.add_sized(room(ui), swatch), &self.name);
        popup(&button, |ui| self.pick_color(ui, button.id, channels));
    }

    pub(super) fn pick_color(&self, ui: &mut Ui, id: egui::Id, channels: &mut [f32]) {
        let bytes = [0, 1, 2].map(|channel| gamma_u8_from_linear_f32(channels[channel]));
        // Grey has no hue, so the picker's own is kept while it gives this colour.
        let kept = ui.data(|data| data.get_temp::<Hsva>(id)).filter(|kept| kept.to_srgb() == bytes);
        let mut picked = kept.unwrap_or_else(|| Hsva::from_srgb(bytes));
        ui.spacing_mut().slider_width = ui.available_width();
        if egui::color_picker::color_picker_hsva_2d(
            ui,
            &mut picked,
            egui::color_picker::Alpha::Opaque,
        ) {
            ui.data_mut(|data| data.insert_temp(id, picked));
            channels[..3].copy_from_slice(&spelling::from_srgb(picked.to_srgb()));
        }
        labelled(ui, "sRGB", |ui| {
            let hex = format!("#{:02x}{:02x}{:02x}", bytes[0], bytes[1], bytes[2]);
            let typed = text_line(ui, "Hex colour", &hex)
                .map(|typed| format!("#{}", typed.trim().trim_start_matches('#')));
            if let Some(color) = typed.and_then(|typed| Color32::from_hex(&typed).ok()) {
                channels[..3].copy_from_slice(&spelling::from_srgb([
                    color.r(),
                    color.g(),
                    color.b(),
                ]));
            }
        });
        ui.weak(if channels.len() == 4 { "Linear, and alpha" } else { "Linear" });
        Field::plain(&self.name).numbers(ui, channels);
    }

    fn texture(&self, ui: &mut Ui, texture: &mut Texture) {
        let name = match texture.host_name() {
            Some(name) => format!("host: {name}"),
            None if texture.is_none() => "no image".into(),
            None => crate::file::file_name(texture.path()),
        };
        let short = vocabulary::shortened(&name, (room(ui).x / room(ui).y * 2.8) as usize);
        let button = named(ui.add_sized(room(ui), Button::new(short).truncate()), &self.name)
            .on_hover_text(name);
        popup(&button, |ui| {
            ui.set_width(340.0);
            let beside = Some(texture.path())
                .filter(|path| crate::platform::disk::is_file(path))
                .and_then(Path::parent);
            let kept = ui.data(|data| data.get_temp::<Chooser>(button.id));
            let mut chooser =
                kept.unwrap_or_else(|| Chooser::new(beside.unwrap_or(self.folder), "", IMAGES));
            if let Some(path) = chooser.show(ui, "Use image") {
                let mut new = Texture::new(path).with_decode(texture.decode());
                if !texture.is_none() && !texture.follows_file() {
                    new = new.with_color_space(texture.color_space());
                }
                *texture = new;
                ui.close();
            }
            ui.data_mut(|data| data.insert_temp(button.id, chooser));
            if texture.is_none() {
                return;
            }
            ui.separator();
            ui.horizontal_wrapped(|ui| {
                let mut spaces: Vec<ColorSpace> = Vec::new();
                for space in ColorSpace::names().filter_map(ColorSpace::from_name) {
                    spaces.extend((!spaces.contains(&space)).then_some(space));
                }
                for space in spaces {
                    if ui.selectable_label(texture.color_space() == space, space.name()).clicked() {
                        *texture = texture.clone().with_color_space(space);
                    }
                }
            });
            if ui.button("Remove image").clicked() {
                *texture = Texture::none();
            }
        });
    }
}

/// A number with at most so many decimals, and no zeros at its end.
fn short(number: f64, places: usize) -> String {
    let whole = number.to_string();
    let places = places.saturating_sub(whole.find('.').unwrap_or(0).saturating_sub(1)).max(1);
    match whole.split_once('.') {
        Some((_, decimals)) if decimals.len() > places => {
            format!("{number:.places$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => whole,
    }
}

pub fn popup(button: &egui::Response, contents: impl FnOnce(&mut Ui)) {
    let popup = Popup::from_toggle_button_response(button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup.show(|ui| {
        ui.set_width(theme::POPUP_WIDTH);
        contents(ui);
    });
}
