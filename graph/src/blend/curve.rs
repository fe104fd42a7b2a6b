//! Evaluates the curves of a Curves node, which are Bézier splines with automatic handles.
//!
//! The rules were measured with `CurveMapping.evaluate` in `bpy`.

use super::file::Record;

const MAPPING_EXTRAPOLATES: i64 = 1 << 4;
/// Before Blender 2.82, each curve has this flag.
const CURVE_EXTRAPOLATES: i64 = 1;
const POINT_IS_CORNER: i64 = 1 << 1;
const POINT_IS_CLAMPED: i64 = 1 << 2;

/// How many straight lines approximate one Bézier segment.
const LINES: usize = 31;
/// A handle between points on one line reaches this part of the way to the next.
const REACH: f32 = 1.0 / 2.5614;
/// The most points that are read of a curve. More would not show in its table.
const MOST_POINTS: usize = 256;

type Point = [f32; 2];

/// A point, with the handles on its left and its right.
#[derive(Clone, Copy)]
struct Knot {
    left: Point,
    at: Point,
    right: Point,
}

pub(super) struct Curve {
    /// The knots from left to right. There are at least two.
    knots: Vec<Knot>,
    /// The corners of the straight lines that approximate the curve.
    outline: Vec<Point>,
    pub(super) extrapolates: bool,
}

impl Curve {
    /// Reads the curve at `index` in a curve mapping.
    pub(super) fn read(mapping: &Record, index: usize) -> Option<Curve> {
        let curve = mapping.members("cm").nth(index)?;
        let count = usize::try_from(curve.integer("totpoint")?).ok()?.min(MOST_POINTS);
        let point = |own: Record| Some(([own.float("x")?, own.float("y")?], own.integer("flag")?));
        let mut points: Vec<_> =
            curve.array("curve").take(count).map(point).collect::<Option<_>>()?;
        points.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        let knots = (points.len() >= 2).then(|| knots(&points))?;
        let outline = knots.windows(2).flat_map(|pair| segment(pair[0], pair[1])).collect();
        let extrapolates = match mapping.file().version {
            ..282 => curve.has_flag("flag", CURVE_EXTRAPOLATES),
            _ => mapping.has_flag("flag", MAPPING_EXTRAPOLATES),
        };
        Some(Curve { knots, outline, extrapolates })
    }

    /// The x of its first and its last point.
    pub(super) fn span(&self) -> [f32; 2] {
        [self.knots[0].at[0], self.knots[self.knots.len() - 1].at[0]]
    }

    pub(super) fn at(&self, x: f32) -> f32 {
        let next = self.outline.partition_point(|corner| corner[0] <= x);
        let (first, last) = (self.knots[0], self.knots[self.knots.len() - 1]);
        let (from, to) = match next {
            0 => (first.at, first.left),
            _ if next == self.outline.len() => (last.at, last.right),
            _ => return along(self.outline[next - 1], self.outline[next], x),
        };
        if self.extrapolates { along(from, to, x) } else { from[1] }
    }
}

/// The height at `x` of the line through two points.
fn along(from: Point, to: Point, x: f32) -> f32 {
    let [run, rise] = minus(to, from);
    if run.abs() < 1e-9 { from[1] } else { from[1] + rise * (x - from[0]) / run }
}

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

fn moved(from: Point, step: Point, times: f32) -> Point {
    [from[0] + step[0] * times, from[1] + step[1] * times]
}

fn length(step: Point) -> f32 {
    libm::hypotf(step[0], step[1]).max(1e-9)
}

fn knots(points: &[(Point, i64)]) -> Vec<Knot> {
    let last = points.len() - 1;
    let knot = |index: usize| {
        let (at, flags) = points[index];
        // An end point has only one neighbour, so the mirror image of that serves as the other.
        let before = minus(points[index.max(1)].0, points[index.max(1) - 1].0);
        let after = minus(points[(index + 1).min(last)].0, points[(index + 1).min(last) - 1].0);
        if flags & POINT_IS_CORNER != 0 && flags & POINT_IS_CLAMPED == 0 {
            let (left, right) = (moved(at, before, -1.0 / 3.0), moved(at, after, 1.0 / 3.0));
            return Knot { left, at, right };
        }
        let tangent =
            moved(moved([0.0; 2], before, 1.0 / length(before)), after, 1.0 / length(after));
        let reach = REACH / length(tangent);
        let (left, right) = (
            moved(at, tangent, -reach * length(before)),
            moved(at, tangent, reach * length(after)),
        );
        let knot = Knot { left, at, right };
        let is_clamped = flags & POINT_IS_CLAMPED != 0 && index > 0 && index < last;
        if is_clamped { clamped(knot, before[1], after[1]) } else { knot }
    };
    let mut knots: Vec<Knot> = (0..=last).map(knot).collect();

    // An automatic end aims at its neighbour's handle, so that the curve straightens out there.
    let is_smooth =
        |index: usize| last > 1 && points[index].1 & (POINT_IS_CORNER | POINT_IS_CLAMPED) == 0;
    if is_smooth(0) {
        let (end, aim) = (knots[0], knots[1].left);
        knots[0] = aimed(end, minus([aim[0].max(end.at[0]), aim[1]], end.at));
    }
    if is_smooth(last) {
        let (end, aim) = (knots[last], knots[last - 1].right);
        knots[last] = aimed(end, minus(end.at, [aim[0].min(end.at[0]), aim[1]]));
    }
    knots
}

/// The knot with its handles turned to point along `direction`.
fn aimed(knot: Knot, direction: Point) -> Knot {
    let reach = length(minus(knot.right, knot.at)) / length(direction);
    Knot {
        left: moved(knot.at, direction, -reach),
        at: knot.at,
        right: moved(knot.at, direction, reach),
    }
}

/// Limits a knot's handles so that they do not overshoot its neighbours. The two rises are those of
/// the curve before and after the knot.
fn clamped(mut knot: Knot, rise_before: f32, rise_after: f32) -> Knot {
    let height = knot.at[1];
    if rise_before * rise_after <= 0.0 {
        (knot.left[1], knot.right[1]) = (height, height);
    } else if (height - knot.left[1]).abs() > rise_before.abs() {
        knot.left[1] = height - rise_before;
        knot.right[1] = along(knot.at, knot.left, knot.right[0]);
    } else if (knot.right[1] - height).abs() > rise_after.abs() {
        knot.right[1] = height + rise_after;
        knot.left[1] = along(knot.at, knot.right, knot.left[0]);
    }
    knot
}

/// Handles that would pass each other are shortened, so that the curve has one height at each x.
fn segment(from: Knot, to: Knot) -> impl Iterator<Item = Point> {
    let (leaving, arriving) = (minus(from.right, from.at), minus(to.left, to.at));
    let taken = leaving[0].abs() + arriving[0].abs();
    let scale = ((to.at[0] - from.at[0]) / taken.max(1e-9)).min(1.0);
    let controls = [from.at, moved(from.at, leaving, scale), moved(to.at, arriving, scale), to.at];
    (0..=LINES).map(move |line| {
        let (t, rest) = (line as f32 / LINES as f32, 1.0 - line as f32 / LINES as f32);
        let weights = [rest.powi(3), 3.0 * rest * rest * t, 3.0 * rest * t * t, t.powi(3)];
        controls
            .into_iter()
            .zip(weights)
            .fold([0.0; 2], |sum, (own, weight)| moved(sum, own, weight))
    })
}
