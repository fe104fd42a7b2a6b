//! The small widgets that the panes share.

use egui::{
    Align, Button, Color32, ComboBox, Label, Layout, Rect, Response, RichText, Sense, TextEdit,
    TextureId, Ui, pos2, vec2,
};

use crate::theme;

const ICON: f32 = 20.0;

/// A label, a field that takes the room that is left, and some icons.
pub fn line<R>(
    ui: &mut Ui,
    label: RichText,
    icons: u8,
    field: impl FnOnce(&mut Ui),
    after: impl FnOnce(&mut Ui) -> R,
) -> R {
    let width = ui.available_width();
    let height = ui.spacing().interact_size.y;
    let gap = 3.0;
    let label_width = (width * 0.42).min(200.0);
    let field_width = width - label_width - f32::from(icons) * (ICON + gap) - gap;
    let row = ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = gap;
        ui.allocate_ui_with_layout(
            vec2(label_width, height),
            Layout::left_to_right(Align::Center),
            |ui| {
                ui.set_min_width(label_width);
                ui.add(Label::new(label).wrap().selectable(false));
            },
        );
        ui.allocate_ui_with_layout(vec2(field_width, height), Layout::top_down(Align::Min), |ui| {
            ui.set_width(field_width);
            field(ui);
        });
        after(ui)
    });
    row.inner
}

/// A label and a field.
pub fn labelled(ui: &mut Ui, label: &str, field: impl FnOnce(&mut Ui)) {
    ui.push_id(label, |ui| line(ui, label.into(), 0, field, |_| ()));
}

/// A small button. Its label is for screen readers and the tooltip.
pub struct Icon<'i> {
    glyph: &'i str,
    label: &'i str,
    is_shown: bool,
    is_lit: bool,
}

impl<'i> Icon<'i> {
    pub fn new(glyph: &'i str, label: &'i str) -> Icon<'i> {
        Icon { glyph, label, is_shown: true, is_lit: false }
    }

    /// One that is not shown keeps its room.
    pub fn shown_if(self, is_shown: bool) -> Icon<'i> {
        Icon { is_shown, ..self }
    }

    pub fn lit_if(self, is_lit: bool) -> Icon<'i> {
        Icon { is_lit, ..self }
    }

    /// Draws it, and gives whether it was clicked.
    pub fn clicked(self, ui: &mut Ui) -> bool {
        let size = vec2(ICON, ui.spacing().interact_size.y);
        let shown = ui.scope(|ui| {
            if !self.is_shown {
                return ui.allocate_response(size, Sense::hover());
            }
            ui.spacing_mut().button_padding.x = 0.0;
            let button = Button::selectable(self.is_lit, self.glyph);
            named(ui.add_sized(size, button), self.label).on_hover_text(self.label)
        });
        shown.inner.clicked()
    }
}

/// One line, as wide as can be.
pub fn room(ui: &Ui) -> egui::Vec2 {
    vec2(ui.available_width(), ui.spacing().interact_size.y)
}

/// A line of text, which gives its new contents when the user is done with it.
pub fn text_line(ui: &mut Ui, name: &str, text: &str) -> Option<String> {
    let id = ui.id().with(name);
    let mut typed = ui.data(|data| data.get_temp::<String>(id)).unwrap_or_else(|| text.to_owned());
    let edit = TextEdit::singleline(&mut typed)
        .id(id)
        .margin(egui::Margin::symmetric(4, 0))
        .vertical_align(egui::Align::Center);
    let response = named(ui.add_sized(room(ui), edit), name);
    let has_focus = response.has_focus();
    ui.data_mut(|data| match has_focus {
        true => drop(data.insert_temp(id, typed.clone())),
        false => data.remove::<String>(id),
    });
    let is_done = response.lost_focus() && !ui.input(|input| input.key_pressed(egui::Key::Escape));
    (is_done && typed != text).then_some(typed)
}

/// A drop-down list, which gives what is picked from it.
pub fn choose<'n, T: Copy + PartialEq>(
    ui: &mut Ui,
    name: &str,
    current: T,
    all: &[T],
    word: impl Fn(T) -> &'n str,
) -> Option<T> {
    let mut picked = current;
    let list = ComboBox::from_id_salt(name)
        .selected_text(word(current))
        .width(ui.available_width())
        .truncate();
    let shown = list.show_ui(ui, |ui| {
        for &choice in all.iter() {
            ui.selectable_value(&mut picked, choice, word(choice));
        }
    });
    named(shown.response, name);
    (picked != current).then_some(picked)
}

/// Without a picture, its place is dark.
pub fn paint_picture(ui: &Ui, rect: Rect, picture: Option<TextureId>) {
    let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
    ui.painter().rect_filled(rect, 0.0, theme::CANVAS);
    if let Some(picture) = picture {
        ui.painter().image(picture, rect, whole, Color32::WHITE);
    }
}

/// Tells screen readers the name of a widget that does not show one.
pub fn named(response: Response, name: &str) -> Response {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}
