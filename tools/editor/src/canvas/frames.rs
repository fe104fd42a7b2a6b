//! Draws the frames that a file's layout has: a labelled box behind some blocks.

use egui::{Align2, FontId, Painter, Rect, Stroke, StrokeKind, vec2};

use super::view::View;
use crate::sheet::Sheet;
use crate::sheet::shape::Shape;
use crate::theme;

const MARGIN: f32 = 16.0;
const LABEL_SIZE: f32 = 18.0;

pub fn paint(painter: &Painter, view: View, sheet: &Sheet, shapes: &[Shape]) {
    for frame in &sheet.frames {
        let is_shown = |&&index: &&usize| !sheet.blocks[index].is_docked && sheet.is_alive(index);
        let rects =
            frame.blocks.iter().filter(is_shown).map(|&at| shapes[at].rect(&sheet.blocks[at]));
        let Some(mut rect) = rects.reduce(Rect::union).map(|rect| rect.expand(MARGIN)) else {
            continue;
        };
        rect.min.y -= LABEL_SIZE;
        let (fill, edge) = (theme::BLOCK.gamma_multiply(0.4), Stroke::new(1.0, theme::BLOCK));
        painter.rect(view.rect_to_screen(rect), 6.0, fill, edge, StrokeKind::Inside);
        let corner = view.to_screen(rect.min + vec2(MARGIN, MARGIN / 2.0));
        let font = FontId::proportional((LABEL_SIZE * view.zoom).round().max(1.0));
        painter.text(corner, Align2::LEFT_TOP, &frame.label, font, theme::FAINT);
    }
}
