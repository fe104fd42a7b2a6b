//! Evaluates a Color Ramp into a table, as Cycles does, so that all ramps compile to the same code.
//!
//! The rules were measured with `ColorRamp.evaluate` in `bpy`.

use super::file::Record;

/// The steps of Cycles' table, which has one more entry than this.
pub(super) const STEPS: usize = 256;

const EASE: i64 = 1;
const B_SPLINE: i64 = 2;
const CARDINAL: i64 = 3;
const CONSTANT: i64 = 4;

type Rgba = [f32; 4];

#[derive(Clone, Copy)]
struct Stop {
    position: f32,
    color: Rgba,
}

pub(super) struct Ramp {
    /// The stops from left to right. There is at least one.
    stops: Vec<Stop>,
    interpolation: i64,
    /// 0 is RGB, 1 is HSV and 2 is HSL.
    color_mode: i64,
    /// The way round the hues: near, far, clockwise or counter-clockwise.
    hue_path: i64,
    /// Whether a lookup keeps to the entry on its left. Cycles does so in any colour mode.
    pub(super) is_stepped: bool,
}

impl Ramp {
    pub(super) fn read(band: &Record) -> Option<Ramp> {
        let stop = |stop: Record| Stop {
            position: stop.float("pos").unwrap_or(0.0),
            color: ["r", "g", "b", "a"].map(|channel| stop.float(channel).unwrap_or(0.0)),
        };
        let count = usize::try_from(band.integer("tot")?).ok()?;
        let mut stops: Vec<Stop> = band.members("data").take(count.min(32)).map(stop).collect();
        stops.sort_by(|a, b| a.position.total_cmp(&b.position));
        let [stated, color_mode, hue_path] =
            ["ipotype", "color_mode", "ipotype_hue"].map(|name| band.integer(name).unwrap_or(0));
        let interpolation = if color_mode == 0 { stated } else { 0 };
        let is_stepped = stated == CONSTANT;
        (!stops.is_empty()).then_some(Ramp {
            stops,
            interpolation,
            color_mode,
            hue_path,
            is_stepped,
        })
    }

    pub(super) fn table(&self) -> impl Iterator<Item = Rgba> {
        (0..=STEPS).map(|entry| self.at(entry as f32 / STEPS as f32))
    }

    fn at(&self, x: f32) -> Rgba {
        let (stops, is_spline) = (&self.stops, matches!(self.interpolation, B_SPLINE | CARDINAL));
        let next = stops.partition_point(|stop| stop.position <= x);
        let stop = |offset: isize| stops[next.saturating_add_signed(offset).min(stops.len() - 1)];
        let (mut left, mut right) = (stop(-1), stop(0));
        let is_outside = next == 0 || next == stops.len();
        if stops.len() == 1 || self.interpolation == CONSTANT || is_outside && !is_spline {
            return left.color;
        }
        // A spline goes on to copies of its last stops, at the ends of the ramp.
        if next == 0 {
            left.position = 0.0;
        } else if next == stops.len() {
            right.position = 1.0;
        }
        let width = right.position - left.position;
        let t = if width > 0.0 { ((x - left.position) / width).clamp(0.0, 1.0) } else { 0.0 };
        match self.interpolation {
            B_SPLINE | CARDINAL => {
                let weights =
                    if self.interpolation == CARDINAL { cardinal(t) } else { b_spline(t) };
                let near = [stop(-2), left, right, stop(1)];
                let sum = |channel: usize| -> f32 {
                    near.iter()
                        .zip(weights)
                        .map(|(stop, weight)| stop.color[channel] * weight)
                        .sum()
                };
                std::array::from_fn(|channel| sum(channel).clamp(0.0, 1.0))
            }
            EASE => mix(left.color, right.color, t * t * (3.0 - 2.0 * t)),
            _ if self.color_mode == 0 => mix(left.color, right.color, t),
            _ => self.mix_by_hue(left.color, right.color, t),
        }
    }

    fn mix_by_hue(&self, left: Rgba, right: Rgba, t: f32) -> Rgba {
        let is_hsl = self.color_mode == 2;
        let (mut from, mut to) = (to_cylinder(left, is_hsl), to_cylinder(right, is_hsl));
        let turn = to[0] - from[0];
        let passes_red = match self.hue_path {
            0 => turn.abs() > 0.5,
            1 => turn.abs() < 0.5,
            2 => turn < 0.0,
            _ => turn > 0.0,
        };
        if passes_red && turn > 0.0 {
            from[0] += 1.0;
        } else if passes_red {
            to[0] += 1.0;
        }
        let [hue, saturation, level, alpha] = mix(from, to, t);
        let chroma = saturation * if is_hsl { 1.0 - (2.0 * level - 1.0).abs() } else { level };
        let top = if is_hsl { level + chroma / 2.0 } else { level };
        let channel = |shift: f32| {
            let pure = (((hue + shift).rem_euclid(1.0) * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
            top - chroma * (1.0 - pure)
        };
        [channel(0.0), channel(2.0 / 3.0), channel(1.0 / 3.0), alpha]
    }
}

/// The hue, the saturation, the value or lightness, and the alpha.
fn to_cylinder([r, g, b, alpha]: Rgba, is_hsl: bool) -> Rgba {
    let (top, bottom) = (r.max(g).max(b), r.min(g).min(b));
    let (chroma, level) =
        (top - bottom, if is_hsl { ((top + bottom) / 2.0).min(1.0) } else { top });
    if chroma <= 0.0 {
        return [0.0, 0.0, level, alpha];
    }
    let sixths = match top {
        _ if top == r => (g - b) / chroma,
        _ if top == g => (b - r) / chroma + 2.0,
        _ => (r - g) / chroma + 4.0,
    };
    let widest = if is_hsl { 1.0 - (top + bottom - 1.0).abs() } else { top };
    [(sixths / 6.0).rem_euclid(1.0), chroma / widest, level, alpha]
}

fn mix(from: Rgba, to: Rgba, t: f32) -> Rgba {
    std::array::from_fn(|channel| from[channel] * (1.0 - t) + to[channel] * t)
}

/// The weights of four stops, at `t` between the middle two.
fn b_spline(t: f32) -> [f32; 4] {
    let inner = |t: f32| (t * t * (3.0 * t - 6.0) + 4.0) / 6.0;
    [(1.0 - t).powi(3) / 6.0, inner(t), inner(1.0 - t), t.powi(3) / 6.0]
}

/// A Hermite curve whose tangents are 0.71 of the step between a stop's neighbours.
fn cardinal(t: f32) -> [f32; 4] {
    let rise = t * t * (3.0 - 2.0 * t);
    let (leaving, arriving) = (0.71 * t * (1.0 - t) * (1.0 - t), 0.71 * t * t * (t - 1.0));
    [-leaving, 1.0 - rise - arriving, rise + leaving, arriving]
}
