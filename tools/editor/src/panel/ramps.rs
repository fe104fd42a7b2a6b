//! The widgets of a gradient's stops and of a curve's points.
//!
//! A click adds a point, a drag moves it as far as its neighbours, and a right click removes it.

use egui::{
    Color32, Mesh, Pos2, Rect, Response, Rgba, Sense, Shape, Stroke, Ui, Vec2, lerp, pos2,
    remap_clamp, vec2,
};
use matgraph::Value;

use super::value::{Field, popup};
use crate::theme;
use crate::widgets::{named, room};

/// As many as the nodes search.
const MOST_POINTS: usize = 256;
const HANDLE: f32 = 12.0;

type Points = Vec<[f32; 4]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Ramp {
    /// Red, green, blue and a position.
    Gradient,
    /// A position and a height.
    Curve,
}

impl Ramp {
    /// The lane that has a point's position.
    fn axis(self) -> usize {
        if self == Ramp::Gradient { 3 } else { 0 }
    }

    /// A picture of it, which opens the whole widget.
    pub fn show(self, ui: &mut Ui, name: &str, points: &mut Points) {
        let (rect, button) = ui.allocate_exact_size(room(ui), Sense::click());
        self.paint(ui, rect, points);
        popup(&named(button, name), |ui| self.edit(ui, name, points));
    }

    fn edit(self, ui: &mut Ui, name: &str, points: &mut Points) {
        let (axis, memory) = (self.axis(), ui.id().with("picked"));
        let mut picked = ui.data(|data| data.get_temp::<usize>(memory)).unwrap_or(0);
        let height = if self == Ramp::Gradient { 44.0 } else { 170.0 };
        let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let rect = whole.shrink(HANDLE / 2.0);
        let area =
            named(ui.interact(rect, ui.id().with("area"), Sense::click()), &format!("{name} area"));
        self.paint(ui, rect, points);
        let under = |response: &Response| {
            let at = response.interact_pointer_pos()?;
            let x = remap_clamp(at.x, rect.x_range(), 0.0..=1.0);
            Some(
                [x, 1.0 - remap_clamp(at.y, rect.y_range(), 0.0..=1.0)]
                    .map(|own| (own * 1e3).round() / 1e3),
            )
        };

        let (mut removed, mut goal) = (None, None);
        for (index, point) in points.iter().enumerate() {
            let centre = self.place(rect, point);
            let handle = Rect::from_center_size(centre, Vec2::splat(HANDLE + 4.0));
            let handle = ui.interact(handle, ui.id().with(index), Sense::click_and_drag());
            let handle = named(handle, &format!("{name} point {}", index + 1));
            if handle.clicked() || handle.dragged() {
                picked = index;
            }
            goal = goal.or(under(&handle).filter(|_| handle.dragged()));
            removed = removed.or(handle.secondary_clicked().then_some(index));
            let fill = if self == Ramp::Gradient { color(point) } else { theme::BLOCK };
            let edge = if index == picked { theme::ACCENT } else { theme::TEXT };
            ui.painter().circle(centre, HANDLE / 2.0, fill, Stroke::new(2.0, edge));
        }
        if let Some([x, y]) = under(&area).filter(|_| area.clicked() && points.len() < MOST_POINTS)
        {
            let mut point = self.sample(points, x);
            point[axis] = x;
            picked = points.partition_point(|own| own[axis] <= x);
            points.insert(picked, point);
            goal = Some([x, y]);
        }
        picked = picked.min(points.len().saturating_sub(1));
        let Some(mut point) = points.get(picked).copied() else { return };
        match (goal, self) {
            (Some([x, _]), Ramp::Gradient) => point[3] = x,
            (Some([x, y]), Ramp::Curve) => point = [x, y, 0.0, 0.0],
            (None, _) => {}
        }
        self.edit_point(ui, name, &mut point);
        let low = picked.checked_sub(1).map_or(f32::MIN, |before| points[before][axis]);
        let high = points.get(picked + 1).map_or(f32::MAX, |after| after[axis]);
        if point[axis] != points[picked][axis] {
            point[axis] = point[axis].max(low).min(high);
        }
        points[picked] = point;
        if ui.add_enabled(points.len() > 1, egui::Button::new("Remove point")).clicked() {
            removed = Some(picked);
        }
        if let Some(index) = removed.filter(|_| points.len() > 1) {
            points.remove(index);
        }
        ui.data_mut(|data| data.insert_temp(memory, picked));
    }

    fn edit_point(self, ui: &mut Ui, name: &str, point: &mut [f32; 4]) {
        let field = |part: &str| Field {
            range: Some([0.0, 1.0]),
            ..Field::plain(&format!("{name} {part}"))
        };
        match self {
            Ramp::Gradient => {
                if let Some(Value::Float(position)) = field("position").show(ui, &point[3].into()) {
                    point[3] = position;
                }
                // A second popup would close this one, so the picker stands in it.
                Field::plain(name).pick_color(ui, ui.id().with("color"), &mut point[..3]);
            }
            Ramp::Curve => {
                if let Some(Value::Vector2([x, y])) =
                    field("point").show(ui, &[point[0], point[1]].into())
                {
                    *point = [x, y, 0.0, 0.0];
                }
            }
        }
    }

    fn place(self, rect: Rect, point: &[f32; 4]) -> Pos2 {
        let height = if self == Ramp::Gradient { 0.0 } else { point[1].clamp(0.0, 1.0) };
        pos2(
            lerp(rect.x_range(), point[self.axis()].clamp(0.0, 1.0)),
            rect.bottom() - height * rect.height(),
        )
    }

    /// What its node gives with the default `blend`.
    fn sample(self, points: &Points, x: f32) -> [f32; 4] {
        let axis = self.axis();
        let before = points.partition_point(|own| own[axis] <= x).saturating_sub(1);
        let at = |index: usize| points.get(index).or(points.last()).copied().unwrap_or_default();
        let (low, high) = (at(before), at(before + 1));
        let width = high[axis] - low[axis];
        let t = if width > 0.0 { ((x - low[axis]) / width).clamp(0.0, 1.0) } else { 0.0 };
        let mut point: [f32; 4] = std::array::from_fn(|lane| lerp(low[lane]..=high[lane], t));
        if self == Ramp::Curve && width > 0.0 {
            let own = (high[1] - low[1]) / width;
            let bend = |from: [f32; 4], to: [f32; 4]| {
                let other =
                    if to[0] > from[0] { (to[1] - from[1]) / (to[0] - from[0]) } else { own };
                if other * own > 0.0 { 2.0 * other * own / (other + own) - own } else { -own }
            };
            let (leaving, arriving) =
                (bend(at(before.saturating_sub(1)), low), bend(high, at(before + 2)));
            point[1] += width * t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t);
        }
        point
    }

    fn paint(self, ui: &Ui, rect: Rect, points: &Points) {
        let steps = (rect.width() / 2.0).clamp(2.0, 160.0) as u32;
        let shares = (0..=steps).map(|step| step as f32 / steps as f32);
        if self == Ramp::Curve {
            ui.painter().rect_filled(rect, 2.0, theme::CANVAS);
            let line = shares.map(|x| self.place(rect, &[x, self.sample(points, x)[1], 0.0, 0.0]));
            ui.painter().add(Shape::line(line.collect(), Stroke::new(1.5, theme::TEXT)));
            return;
        }
        let mut mesh = Mesh::default();
        for x in shares {
            for y in [rect.top(), rect.bottom()] {
                mesh.colored_vertex(
                    pos2(lerp(rect.x_range(), x), y),
                    color(&self.sample(points, x)),
                );
            }
        }
        for corner in 0..2 * steps {
            mesh.add_triangle(corner, corner + 1, corner + 2);
        }
        ui.painter().add(mesh);
    }
}

fn color(stop: &[f32; 4]) -> Color32 {
    Rgba::from_rgb(stop[0], stop[1], stop[2]).into()
}
