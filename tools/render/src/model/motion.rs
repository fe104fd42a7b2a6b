//! A glTF file's tree of nodes, and the animations that move it.

use glam::{Mat4, Quat, Vec4};
use gltf::json::animation::{Interpolation, Property};
use gltf::json::{self, Root};

use super::accessor::{Buffers, Outcome, item, valid};

/// The nodes of the file's scene, parents first.
pub(super) struct Tree {
    /// Each node's index, and its parent's.
    pub(super) order: Vec<(usize, Option<usize>)>,
    /// By node.
    rest: Vec<Local>,
}

#[derive(Clone, Copy)]
struct Local {
    matrix: Option<Mat4>,
    /// The translation, the rotation and the scale.
    parts: [Vec4; 3],
}

pub(super) struct Clip {
    pub(super) name: String,
    channels: Vec<Channel>,
}

struct Channel {
    node: usize,
    /// An index into [`Local::parts`].
    part: usize,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// A spline has a tangent before and after each.
    values: Vec<Vec4>,
}

const ROTATION: usize = 1;

impl Tree {
    pub(super) fn read(root: &Root) -> Outcome<Tree> {
        let scene = root.scenes.get(root.scene.map_or(0, |index| index.value()));
        let mut pending: Vec<_> =
            scene.iter().flat_map(|scene| &scene.nodes).map(|&index| (index, None)).collect();
        let mut order = Vec::new();
        while let Some((index, parent)) = pending.pop() {
            if order.len() == root.nodes.len() {
                return Err("its nodes are not a tree".into());
            }
            pending.extend(
                item(&root.nodes, index)?
                    .children
                    .iter()
                    .flatten()
                    .map(|&child| (child, Some(index.value()))),
            );
            order.push((index.value(), parent));
        }
        let local = |node: &json::Node| {
            let [translation, scale] =
                [node.translation.unwrap_or_default(), node.scale.unwrap_or([1.0; 3])]
                    .map(|[x, y, z]| Vec4::new(x, y, z, 0.0));
            Local {
                matrix: node.matrix.as_ref().map(Mat4::from_cols_array),
                parts: [
                    translation,
                    node.rotation.map_or(Vec4::W, |rotation| rotation.0.into()),
                    scale,
                ],
            }
        };
        Ok(Tree { order, rest: root.nodes.iter().map(local).collect() })
    }

    /// Each node's transform to world space: at rest, or at a time of a clip, which loops.
    pub(super) fn pose(&self, clip: Option<&Clip>, seconds: f32) -> Vec<Mat4> {
        let mut locals = self.rest.clone();
        let channels = clip.map_or(&[][..], |clip| &clip.channels);
        let length = channels
            .iter()
            .filter_map(|channel| channel.times.last().copied())
            .fold(1e-6, f32::max);
        for channel in channels.iter() {
            locals[channel.node].parts[channel.part] = channel.at(seconds.rem_euclid(length))
        }
        let mut world = vec![Mat4::IDENTITY; locals.len()];
        for &(node, parent) in &self.order {
            let Local { matrix, parts: [translation, rotation, scale] } = locals[node];
            let parts = || {
                Mat4::from_scale_rotation_translation(
                    scale.truncate(),
                    Quat::from_vec4(rotation.normalize_or(Vec4::W)),
                    translation.truncate(),
                )
            };
            world[node] = parent.map_or(Mat4::IDENTITY, |parent| world[parent])
                * matrix.unwrap_or_else(parts);
        }
        world
    }
}

impl Clip {
    /// Morph weights are left out.
    pub(super) fn read(buffers: &Buffers<'_>, animation: &json::Animation) -> Outcome<Clip> {
        let mut channels = Vec::new();
        for channel in &animation.channels {
            let parts = [Property::Translation, Property::Rotation, Property::Scale];
            let Some(part) = parts.iter().position(|&part| valid(channel.target.path) == Ok(part))
            else {
                continue;
            };
            let sampler = item(&animation.samplers, channel.sampler)?;
            item(&buffers.root.nodes, channel.target.node)?;
            let interpolation = valid(sampler.interpolation)?;
            let times = buffers.elements(sampler.input, [0.0])?;
            let values = buffers.elements(sampler.output, [0.0; 4])?;
            if times.is_empty()
                || values.len()
                    != times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 }
            {
                return Err("an animation has not one value for each of its times".into());
            }
            let times = times.iter().map(|time| time[0] as f32).collect();
            let values = values.iter().map(|value| value.map(|x| x as f32).into()).collect();
            channels.push(Channel {
                node: channel.target.node.value(),
                part,
                interpolation,
                times,
                values,
            });
        }
        Ok(Clip { name: animation.name.clone().unwrap_or_default(), channels })
    }
}

impl Channel {
    fn at(&self, seconds: f32) -> Vec4 {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (a, b) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[b] - self.times[a];
        let t = if span > 0.0 { (seconds - self.times[a]) / span } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => self.values[a],
            Interpolation::Linear if self.part == ROTATION => {
                Quat::from_vec4(self.values[a]).slerp(Quat::from_vec4(self.values[b]), t).into()
            }
            Interpolation::Linear => self.values[a].lerp(self.values[b], t),
            Interpolation::CubicSpline => {
                let [from, leaving, arriving, to] =
                    [3 * a + 1, 3 * a + 2, 3 * b, 3 * b + 1].map(|at| self.values[at]);
                from.lerp(to, t * t * (3.0 - 2.0 * t))
                    + span * t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
            }
        }
    }
}
