//! Draws wires, and leads them around the blocks that are in their way.

use egui::epaint::CubicBezierShape;
use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, pos2, vec2};

use super::block::DETAILED;
use super::position_of;
use super::view::View;
use crate::action::{Action, End};
use crate::sheet::{Sheet, Socket, shape};

/// The room that a wire leaves beside a block.
const CLEARANCE: f32 = 5.0;

pub struct Wires {
    view: View,
    /// From the left. There are none where blocks are too small for it to matter.
    obstacles: Vec<Rect>,
}

impl Wires {
    pub fn new(view: View, blocks: impl Iterator<Item = Rect>) -> Wires {
        let mut obstacles: Vec<Rect> = blocks.take_while(|_| view.zoom >= DETAILED).collect();
        obstacles.sort_by(|a, b| a.left().total_cmp(&b.left()));
        Wires { view, obstacles }
    }

    /// From an outlet to an inlet, both on the sheet. Wires of different `strand`s keep apart.
    pub fn paint(&self, painter: &Painter, ends: [Pos2; 2], strand: usize, color: Color32) {
        const DETOUR: f32 = 200.0;
        let view = self.view;
        if !view.rect.intersects(view.rect_to_screen(Rect::from_points(&ends).expand(DETOUR))) {
            return;
        }
        let mut line = Vec::new();
        for leg in route(&self.obstacles, ends, CLEARANCE + 4.0 * (strand % 3) as f32).chunks(2) {
            let curve = curve(leg[0], leg[1]);
            let steps = (leg[0].distance(leg[1]) * view.zoom / 5.0).clamp(3.0, 32.0) as u16;
            let points = (0..=steps).map(|step| curve.sample(f32::from(step) / f32::from(steps)));
            line.extend(points.map(|point| view.to_screen(point)));
        }
        painter.add(Shape::line(line, Stroke::new((2.2 * view.zoom).max(1.0), color)));
    }
}

/// If one node without wires is selected and its middle lies on a wire that it fits: the ends of that
/// wire, and the edit that puts the node between them.
pub fn insertion(sheet: &Sheet, shapes: &[shape::Shape]) -> Option<([Pos2; 2], Action)> {
    const REACH: f32 = 30.0;
    let [index] = sheet.selected()[..] else { return None };
    let block = Some(&sheet.blocks[index]).filter(|block| !block.outlets.is_empty())?;
    if sheet
        .alive()
        .any(|(reader, block)| block.wires().any(|wire| reader == index || wire.1.0 == index))
    {
        return None;
    }
    near(sheet, shapes, shapes[index].rect(block).center(), REACH).find_map(
        |(ends, from, before)| {
            let ty = sheet.type_of(from)?;
            let inlet = shapes[index].rows.iter().find(|&&inlet| block.accepts(inlet, ty))?;
            Some((ends, Action::Insert { inlet: (index, *inlet), outlet: (index, 0), before }))
        },
    )
}

/// The wires that pass within `reach` of a point: the ends of each, its outlet and its inlet.
pub fn near(
    sheet: &Sheet,
    shapes: &[shape::Shape],
    point: Pos2,
    reach: f32,
) -> impl Iterator<Item = ([Pos2; 2], Socket, Socket)> {
    let all = sheet.shown().flat_map(|(reader, block)| {
        block.shown_wires().map(move |(inlet, from)| (from, (reader, inlet)))
    });
    all.filter_map(move |(from, to)| {
        let ends = [End::Outlet(from), End::Inlet(to)].map(|end| position_of(end, sheet, shapes));
        let mut points =
            (0..=200u8).map(|step| curve(ends[0], ends[1]).sample(f32::from(step) / 200.0));
        let is_near = Rect::from_points(&ends).expand(reach).contains(point)
            && points.any(|own| own.distance(point) < reach);
        is_near.then_some((ends, from, to))
    })
}

fn curve(from: Pos2, to: Pos2) -> CubicBezierShape {
    // With handles of a third of the way, the height is the smoothstep that `route` expects.
    let way = to.x - from.x;
    let reach =
        vec2(if way < 0.0 { (-way / 2.0).clamp(24.0, 140.0) } else { (way / 3.0).max(24.0) }, 0.0);
    let points = [from, from + reach, to - reach, to];
    CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, Stroke::NONE)
}

/// The two ends of each curve. Between curves, the wire runs level along a block.
fn route(obstacles: &[Rect], [from, to]: [Pos2; 2], clearance: f32) -> Vec<Pos2> {
    let mut points = vec![from];
    let first = obstacles.partition_point(|rect| rect.left() <= from.x);
    let between =
        &obstacles[first..obstacles.partition_point(|rect| rect.left() < to.x).max(first)];
    // A detour changes the curve before it, which may then meet another block.
    let mut goals = vec![(to, to)];
    while let Some(&(goal, after)) = goals.last() {
        let start = points[points.len() - 1];
        let height = |x: f32| {
            let share = (x - start.x) / (goal.x - start.x);
            start.y + (goal.y - start.y) * share * share * (3.0 - 2.0 * share)
        };
        let hit = between
            .iter()
            .filter(|rect| rect.left() > start.x && rect.right() < goal.x)
            .find(|rect| {
                let (a, b) = (height(rect.left()), height(rect.right()));
                a.max(b) > rect.top() - CLEARANCE && a.min(b) < rect.bottom() + CLEARANCE
            });
        match hit {
            Some(rect) => {
                let is_above = height(rect.center().x) < rect.center().y;
                let y = if is_above { rect.top() - clearance } else { rect.bottom() + clearance };
                goals.push((pos2(rect.left(), y), pos2(rect.right(), y)));
            }
            None => {
                goals.pop();
                points.extend([goal, after]);
            }
        }
    }
    points.pop();
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::Overlay;
    use crate::session::Session;
    use crate::sheet::OUTPUT;

    #[test]
    fn a_node_goes_into_a_wire_and_the_output_does_not() {
        let mut session = Session::open("/absent/a.mat.toml".as_ref(), None, &Overlay::default());
        session.buffer.edit(
            "format = 1\n[parameters]\na = 1.0\n[nodes]\nb = 'sin(a)'\nc = { op = 'cos' }".into(),
        );
        session.catch_up();
        let (mut sheet, shapes) = (session.sheet.unwrap(), session.shapes);
        let [a, b, c] = ["a", "b", "c"]
            .map(|key| sheet.blocks.iter().position(|block| block.key == key).unwrap());
        let ends =
            [End::Outlet((a, 0)), End::Inlet((b, 0))].map(|end| position_of(end, &sheet, &shapes));
        for (index, fits) in [(c, true), (OUTPUT, false)] {
            sheet.select(|other| other == index);
            sheet.blocks[index].look.position =
                Some(ends[0].lerp(ends[1], 0.5) - shapes[index].size / 2.0);
            assert_eq!(insertion(&sheet, &shapes).is_some(), fits);
        }
    }

    #[test]
    fn a_wire_passes_columns_without_running_under_a_block() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let mut blocks = Vec::new();
            for column in 0..4 {
                let mut top = -random.f32() * 200.0;
                while top < 500.0 {
                    let size = vec2(156.0, 50.0 + random.f32() * 120.0);
                    blocks.push(Rect::from_min_size(pos2(56.0 + 212.0 * column as f32, top), size));
                    top += size.y + 18.0 + random.f32() * 60.0;
                }
            }
            let ends = [pos2(0.0, random.f32() * 400.0), pos2(904.0, random.f32() * 400.0)];
            for leg in route(&blocks, ends, CLEARANCE).chunks(2) {
                for point in (0..=50).map(|step| curve(leg[0], leg[1]).sample(step as f32 / 50.0)) {
                    assert!(
                        blocks.iter().all(|block| !block.shrink(1.0).contains(point)),
                        "{point}"
                    );
                }
            }
        }
    }
}
