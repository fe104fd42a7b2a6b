//! The tabs that show text: a material's source, its scripts, and the WGSL that it makes.

mod highlight;
mod trial;

use std::sync::Arc;

use egui::text::{CCursor, CCursorRange};
use egui::{
    Align, Align2, Color32, Frame, Galley, Id, Rect, ScrollArea, Shape, TextBuffer, TextEdit, Ui,
    pos2, vec2,
};

pub use self::highlight::Language;
pub use self::trial::{Host, Trial};
use crate::theme;
use crate::widgets::named;

const GUTTER: f32 = 46.0;

/// Highlighted text with line numbers.
pub struct Listing<'l> {
    pub name: &'l str,
    pub language: Language,
    /// The lines that have faults, counted from 1.
    pub marks: Vec<(usize, Color32)>,
    /// A line to put the cursor in.
    pub jump: Option<usize>,
}

/// Whether the keyboard belongs to a listing.
pub fn has_focus(context: &egui::Context) -> bool {
    context
        .memory(|memory| memory.focused())
        .is_some_and(|id| context.data(|data| data.get_temp::<Laid>(id)).is_some())
}

/// The last highlighting of a listing.
#[derive(Clone)]
struct Laid(egui::text::LayoutJob);

impl Listing<'_> {
    /// A `&str` is shown but not edited.
    pub fn show(&self, ui: &mut Ui, text: &mut dyn TextBuffer) {
        let id = Id::new(("listing", self.name));
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _: f32| -> Arc<Galley> {
            let kept = ui
                .data(|data| data.get_temp::<Laid>(id))
                .filter(|laid| laid.0.text == text.as_str());
            let job = kept.map(|laid| laid.0).unwrap_or_else(|| {
                let job = highlight::highlight(text.as_str(), self.language);
                ui.data_mut(|data| data.insert_temp(id, Laid(job.clone())));
                job
            });
            ui.painter().layout_job(job)
        };
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0.0, theme::CANVAS);
        let room = ui.available_size() - vec2(GUTTER + 12.0, 12.0);
        ScrollArea::both().id_salt(id).auto_shrink(false).show(ui, |ui| {
            let under = ui.painter().add(Shape::Noop);
            let frame = Frame::NONE.inner_margin(egui::Margin {
                left: GUTTER as i8,
                top: 4,
                ..Default::default()
            });
            let edit = TextEdit::multiline(text)
                .id(id)
                .code_editor()
                .font(highlight::font())
                .frame(frame)
                .min_size(room)
                .desired_width(room.x);
            let mut shown = edit.layouter(&mut layouter).show(ui);
            named(shown.response.response.clone(), self.name);
            let row = |line: usize| {
                let rect = shown
                    .galley
                    .rows
                    .get(line.checked_sub(1)?)?
                    .rect()
                    .translate(shown.galley_pos.to_vec2());
                Some(Rect::from_x_y_ranges(ui.clip_rect().x_range(), rect.y_range()))
            };
            let marks = self.marks.iter().filter_map(|&(line, color)| {
                Some(Shape::rect_filled(row(line)?, 0.0, color.gamma_multiply(0.18)))
            });
            ui.painter().set(under, marks.collect::<Vec<_>>());
            let visible = (1..)
                .map_while(|line| Some((line, row(line)?)))
                .filter(|entry| ui.is_rect_visible(entry.1));
            for (line, rect) in visible {
                ui.painter().text(
                    pos2(shown.galley_pos.x - 12.0, rect.center().y),
                    Align2::RIGHT_CENTER,
                    line,
                    highlight::font(),
                    theme::FAINT.gamma_multiply(0.7),
                );
            }
            if let Some((line, rect)) = self.jump.and_then(|line| Some((line, row(line)?))) {
                ui.scroll_to_rect(rect, Some(Align::Center));
                let before: usize = shown
                    .galley
                    .text()
                    .split_inclusive('\n')
                    .take(line - 1)
                    .map(|line| line.chars().count())
                    .sum();
                shown.state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(before))));
                shown.state.store(ui.ctx(), id);
                shown.response.response.request_focus();
            }
        });
    }
}
