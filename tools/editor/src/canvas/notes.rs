//! Draws frames and comments, and lets the user move and write them.

use egui::{
    Align2, FontId, Id, Key, PointerButton, Rect, Response, Sense, Stroke, StrokeKind, TextEdit,
    Ui, vec2,
};

use super::view::View;
use crate::action::Action;
use crate::sheet::Sheet;
use crate::sheet::notes::NoteEdit;
use crate::sheet::shape::Shape;
use crate::theme;
use crate::widgets::named;

const MARGIN: f32 = 16.0;
const LABEL_SIZE: f32 = 18.0;
const COMMENT_WIDTH: f32 = 220.0;

/// A frame or a comment, by its index.
#[derive(Clone, Copy, PartialEq)]
pub enum Note {
    Frame(usize),
    Comment(usize),
}

#[derive(Default)]
pub struct Notes {
    /// The note that is being written, and its text so far.
    written: Option<(Note, String)>,
    wants_focus: bool,
}

impl Notes {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: View,
        sheet: &mut Sheet,
        shapes: &[Shape],
    ) -> Option<Action> {
        let mut action = None;
        let font = |size: f32| FontId::proportional((size * view.zoom).round().max(1.0));
        for index in 0..sheet.frames.len() {
            let frame = sheet.frames[index].clone();
            let shown = frame.blocks.iter().filter(|&&own| !sheet.blocks[own].is_docked);
            let Some(bounds) =
                shown.map(|&own| shapes[own].rect(&sheet.blocks[own])).reduce(Rect::union)
            else {
                continue;
            };
            let rect = view.rect_to_screen(
                bounds.expand(MARGIN).with_min_y(bounds.top() - MARGIN - LABEL_SIZE),
            );
            let (fill, edge) = (theme::BLOCK.gamma_multiply(0.4), Stroke::new(1.0, theme::BLOCK));
            ui.painter().rect(rect, 6.0, fill, edge, StrokeKind::Inside);
            let title = rect.with_max_y(rect.top() + (LABEL_SIZE + MARGIN) * view.zoom);
            let start = title.left_center() + vec2(MARGIN * view.zoom, 0.0);
            ui.painter().text(
                start,
                Align2::LEFT_CENTER,
                &frame.label,
                font(LABEL_SIZE),
                theme::FAINT,
            );
            let (held, edit) = self.handle(ui, Note::Frame(index), title, &frame.label);
            if held.clicked() || held.drag_started_by(PointerButton::Primary) {
                sheet.select(|own| frame.blocks.contains(&own));
            }
            for &own in frame.blocks.iter().filter(|_| held.dragged_by(PointerButton::Primary)) {
                sheet.blocks[own]
                    .look
                    .position
                    .iter_mut()
                    .for_each(|at| *at += held.drag_delta() / view.zoom);
            }
            action = action.or(edit);
        }
        for (index, comment) in sheet.comments.iter_mut().enumerate() {
            let galley = ui.painter().layout(
                comment.text.clone(),
                font(14.0),
                theme::TEXT,
                COMMENT_WIDTH * view.zoom,
            );
            let padding = egui::Vec2::splat(8.0 * view.zoom);
            let rect = Rect::from_min_size(
                view.to_screen(comment.position),
                galley.size() + 2.0 * padding,
            );
            ui.painter().rect_filled(rect, 3.0, theme::COMMENT);
            ui.painter().galley(rect.min + padding, galley, theme::TEXT);
            let (held, edit) = self.handle(ui, Note::Comment(index), rect, &comment.text);
            if held.dragged_by(PointerButton::Primary) {
                comment.position += held.drag_delta() / view.zoom;
            }
            action = action.or(edit);
        }
        action
    }

    /// A double click writes a note, and its menu deletes it.
    fn handle(
        &mut self,
        ui: &mut Ui,
        note: Note,
        rect: Rect,
        text: &str,
    ) -> (Response, Option<Action>) {
        let (kind, index) = match note {
            Note::Frame(index) => ("Frame", index),
            Note::Comment(index) => ("Comment", index),
        };
        let id = Id::new((kind, index));
        let held =
            named(ui.interact(rect, id, Sense::click_and_drag()), &format!("{kind}: {text}"));
        let mut action = held.drag_stopped_by(PointerButton::Primary).then_some(Action::Move);
        let mut is_opened = held.double_clicked();
        held.context_menu(|ui| {
            is_opened |= ui.button("Edit text").clicked();
            if ui.button("Delete").clicked() {
                action = Some(Action::Note(match note {
                    Note::Frame(_) => NoteEdit::RemoveFrame(index),
                    Note::Comment(_) => NoteEdit::Write(index, String::new()),
                }));
            }
        });
        if is_opened {
            self.written = Some((note, text.to_owned()));
            // The click that opened the field would take its focus in this frame.
            self.wants_focus = true;
            ui.ctx().request_repaint();
            return (held, action);
        }
        let Some((_, typed)) = self.written.as_mut().filter(|own| own.0 == note) else {
            return (held, action);
        };
        let room = Rect::from_min_size(rect.min, rect.size().max(vec2(COMMENT_WIDTH, 22.0)));
        let line = ui
            .new_child(egui::UiBuilder::new().max_rect(room))
            .add(TextEdit::singleline(typed).id(id.with("text")));
        if std::mem::take(&mut self.wants_focus) {
            line.request_focus();
        }
        if !named(line, "Text of the note").has_focus()
            && let Some((_, typed)) = self.written.take()
        {
            let is_kept = typed != text && !ui.input(|input| input.key_pressed(Key::Escape));
            action = is_kept.then(|| {
                Action::Note(match note {
                    Note::Frame(_) => NoteEdit::Label(index, typed),
                    Note::Comment(_) => NoteEdit::Write(index, typed),
                })
            });
        }
        (held, action)
    }
}
