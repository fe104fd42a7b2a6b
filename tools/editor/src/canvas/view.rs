//! Pan and zoom, and the drawing of the grid.

use egui::{Painter, Pos2, Rect, Stroke, Ui, Vec2, vec2};

use crate::theme;

const ZOOMS: [f32; 2] = [0.04, 2.0];
const LEGIBLE: f32 = 0.62;
const MARGIN: f32 = 30.0;

/// Maps a sheet's positions to the screen.
#[derive(Clone, Copy)]
pub struct View {
    /// The canvas, on the screen.
    pub rect: Rect,
    /// The position in its middle.
    pub centre: Pos2,
    pub zoom: f32,
}

impl View {
    pub fn framing(rect: Rect, bounds: Rect) -> View {
        let zoom = (rect.size() / bounds.expand(MARGIN).size()).min_elem().clamp(ZOOMS[0], 1.0);
        View { rect, centre: bounds.center(), zoom }
    }

    /// Shows as much of `bounds` as can be read, with the output among it.
    pub fn opening(rect: Rect, bounds: Rect, output: Rect) -> View {
        let zoom = View::framing(rect, bounds).zoom.max(LEGIBLE);
        let (reach, output) = (rect.size() / zoom / 2.0, output.expand(MARGIN));
        View { rect, centre: bounds.center().min(output.min + reach).max(output.max - reach), zoom }
    }

    pub fn to_screen(self, position: Pos2) -> Pos2 {
        self.rect.center() + (position - self.centre) * self.zoom
    }

    pub fn to_sheet(self, point: Pos2) -> Pos2 {
        self.centre + (point - self.rect.center()) / self.zoom
    }

    pub fn rect_to_screen(self, rect: Rect) -> Rect {
        Rect::from_min_max(self.to_screen(rect.min), self.to_screen(rect.max))
    }

    /// The wheel zooms about the pointer. The middle and right buttons pan.
    pub fn navigate(&mut self, ui: &Ui) {
        if !ui.rect_contains_pointer(self.rect) {
            return;
        }
        ui.input(|input| {
            let Some(pointer) = input.pointer.hover_pos() else { return };
            let is_held = input.pointer.middle_down() || input.pointer.secondary_down();
            let is_ours =
                input.pointer.press_origin().is_some_and(|origin| self.rect.contains(origin));
            let pan = if is_held && is_ours { input.pointer.delta() } else { Vec2::ZERO };
            let under = self.to_sheet(pointer - pan - vec2(input.smooth_scroll_delta.x, 0.0));
            let factor = input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp();
            self.zoom = (self.zoom * factor).clamp(ZOOMS[0], ZOOMS[1]);
            self.centre = under - (pointer - self.rect.center()) / self.zoom;
        });
    }

    pub fn paint_grid(self, painter: &Painter) {
        painter.rect_filled(self.rect, 0.0, theme::CANVAS);
        let step = 40.0 * self.zoom * 4f32.powf((1.0 / self.zoom).log(4.0).round().max(0.0));
        let origin = self.to_screen(Pos2::ZERO) - self.rect.min;
        let stroke = Stroke::new(1.0, theme::GRID);
        let lines = |origin: f32, length: f32| {
            (0..=(length / step) as u32)
                .map(move |line| origin.rem_euclid(step) + line as f32 * step)
        };
        for x in lines(origin.x, self.rect.width()) {
            painter.vline(self.rect.left() + x, self.rect.y_range(), stroke);
        }
        for y in lines(origin.y, self.rect.height()) {
            painter.hline(self.rect.x_range(), self.rect.top() + y, stroke);
        }
    }
}
