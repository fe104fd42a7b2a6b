//! Turns the channels that move one parameter into one [`Animation`].
//!
//! An animation has one list of keys, with steps or straight lines between them. glTF also has
//! cubic splines, and moves the offset, the rotation and the scale of a texture transform on
//! separate channels. Those curves are followed by straight lines, as closely as [`TOLERANCE`] says.

use crate::animation::between;
use crate::gltf::textures::uv_transform;
use crate::{Animation, Interpolation, Repeat, Type, Value};

/// How far a line may stray from its curve, as a share of the value or of 1, whichever is larger.
const TOLERANCE: f32 = 1e-4;
/// How often the time between two of the file's keys may be halved.
const MOST_HALVINGS: u32 = 12;

/// The numbers of a value as glTF has them. Those of a texture transform are its offset, its
/// rotation and its scale.
pub(super) type Lanes = [f32; 5];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Curve {
    Step,
    Linear,
    CubicSpline,
}

/// A sampler, and the lanes that it moves.
pub(super) struct Channel {
    pub(super) lanes: std::ops::Range<usize>,
    pub(super) curve: Curve,
    /// The times of the keys. There is at least one, and they never decrease.
    pub(super) times: Vec<f32>,
    /// An element for each time. A spline has a tangent before and after each.
    pub(super) values: Vec<f32>,
}

/// A parameter in one animation.
pub(super) struct Track {
    pub(super) ty: Type,
    /// The values of the lanes that no channel moves.
    pub(super) rest: Lanes,
    pub(super) channels: Vec<Channel>,
}

impl Channel {
    /// Sets its lanes to their values at a time, by Appendix C of the glTF specification.
    fn apply(&self, seconds: f32, lanes: &mut Lanes) {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (a, b) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[b] - self.times[a];
        let t = if span > 0.0 { (seconds - self.times[a]) / span } else { 0.0 };
        for (lane, out) in lanes[self.lanes.clone()].iter_mut().enumerate() {
            let element = |index: usize| self.values[index * self.lanes.len() + lane];
            *out = match self.curve {
                Curve::Step => element(a),
                Curve::Linear => element(a) * (1.0 - t) + element(b) * t,
                Curve::CubicSpline => {
                    let [from, leaving, arriving, to] =
                        [3 * a + 1, 3 * a + 2, 3 * b, 3 * b + 1].map(element);
                    from + (to - from) * t * t * (3.0 - 2.0 * t)
                        + span * t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
                }
            };
        }
    }
}

impl Track {
    fn at(&self, seconds: f32) -> Value {
        let mut lanes = self.rest;
        for channel in &self.channels {
            channel.apply(seconds, &mut lanes);
        }
        let [x, y, rotation, width, height] = lanes;
        let count = self.ty.shape().map_or(0, |shape| shape.width);
        match self.ty {
            Type::UvTransform => uv_transform([x, y], rotation, [width, height]).into(),
            ty => Value::from_floats(ty, &lanes[..count]).unwrap_or_else(|| Value::neutral(ty)),
        }
    }

    /// The track as an animation that loops from time 0 to `length`, so that all tracks of one
    /// animation stay in step. Returns `None` if that needs more than `most_keys`.
    pub(super) fn animation(&self, length: f32, most_keys: usize) -> Option<Animation> {
        let mut times: Vec<f32> =
            self.channels.iter().flat_map(|channel| &channel.times).copied().collect();
        times.retain(|&time| time > 0.0);
        times.extend([0.0, length]);
        times.sort_by(f32::total_cmp);
        times.dedup();
        if self.channels.iter().all(|channel| channel.curve == Curve::Step) {
            let keys = times.iter().map(|&time| (time, self.at(time)));
            return (times.len() <= most_keys)
                .then(|| Animation::keys(keys, Interpolation::Step, Repeat::Loop));
        }
        let mut keys = vec![(0.0, self.at(0.0))];
        for &[start, end] in times.array_windows() {
            // A step among other curves becomes two keys that are as close as floats can be.
            let before = end.next_down();
            let jumps = before > start && !is_close(&self.at(before), &self.at(end));
            self.follow(start, if jumps { before } else { end }, MOST_HALVINGS, &mut keys);
            if jumps {
                keys.push((end, self.at(end)));
            }
            if keys.len() > most_keys {
                return None;
            }
        }
        Some(Animation::keys(keys, Interpolation::Linear, Repeat::Loop))
    }

    /// Adds the keys after `start`, up to and including `end`.
    fn follow(&self, start: f32, end: f32, halvings: u32, keys: &mut Vec<(f32, Value)>) {
        let (from, to) = (self.at(start), self.at(end));
        // The test points are uneven, so that whole turns of a rotation cannot look like no turn.
        let is_straight = [0.19, 0.5, 0.77].into_iter().all(|share| {
            let time = start + (end - start) * share;
            is_close(&between(&from, &to, (time - start) / (end - start)), &self.at(time))
        });
        let middle = start.midpoint(end);
        if is_straight || halvings == 0 || middle == start || middle == end {
            keys.push((end, to));
        } else {
            self.follow(start, middle, halvings - 1, keys);
            self.follow(middle, end, halvings - 1, keys);
        }
    }
}

fn is_close(a: &Value, b: &Value) -> bool {
    let rows = a.ty().shape().map_or(0, |shape| shape.rows);
    let mut pairs = (0..rows).flat_map(|row| a.row(row).into_iter().zip(b.row(row)));
    pairs.all(|(a, b)| (a - b).abs() <= TOLERANCE * b.abs().max(1.0))
}
