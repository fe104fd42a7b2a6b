//! A glTF file's tree of nodes, and the animations that move, show and hide them.

use glam::{Mat4, Quat, Vec4};
use gltf::json::animation::{Interpolation, Property};
use gltf::json::{self, Index};

use super::accessor::{Buffers, Outcome, item, valid};
use super::file::{File, NodeExtensions, VisibilityChannel};

/// The nodes of the file's scene, parents first.
pub(super) struct Tree {
    /// Each node's index, and its parent's.
    pub(super) order: Vec<(usize, Option<usize>)>,
    /// By node.
    rest: Vec<Local>,
}

/// A node, as its parent sees it.
#[derive(Clone, Copy)]
struct Local {
    matrix: Option<Mat4>,
    translation: Vec4,
    rotation: Vec4,
    scale: Vec4,
    is_visible: bool,
}

/// A node in the world.
#[derive(Clone, Copy)]
pub(super) struct Posed {
    pub(super) transform: Mat4,
    /// Whether it and all above it are visible.
    pub(super) is_visible: bool,
}

pub(super) struct Clip {
    pub(super) name: String,
    channels: Vec<Channel>,
    /// The last time of all its samplers. Those that move materials loop at the same time.
    length: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Moved {
    Translation,
    Rotation,
    Scale,
    Visibility,
}

struct Channel {
    node: usize,
    moved: Moved,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// A spline has a tangent before and after each.
    values: Vec<Vec4>,
}

fn compose(translation: Vec4, rotation: Vec4, scale: Vec4) -> Mat4 {
    let rotation = Quat::from_vec4(rotation.normalize_or(Vec4::W));
    Mat4::from_scale_rotation_translation(scale.truncate(), rotation, translation.truncate())
}

fn vectors(buffers: &Buffers<'_>, accessor: Index<json::Accessor>) -> Outcome<Vec<Vec4>> {
    let elements = buffers.elements(accessor, [0.0; 4])?;
    Ok(elements.iter().map(|element| element.map(|x| x as f32).into()).collect())
}

/// Where a node draws its mesh, in its own space: once, or at each of its instances, of
/// which it may have `most`.
pub(super) fn instances(
    buffers: &Buffers<'_>,
    node: &NodeExtensions,
    most: usize,
) -> Outcome<Vec<Mat4>> {
    for &accessor in node.instances.iter().flatten() {
        if item(&buffers.root.accessors, accessor)?.count.0 > most as u64 {
            return Err(format!("its nodes draw over {} instances in all", super::MOST_PARTS));
        }
    }
    let [translations, rotations, scales] = node
        .instances
        .map(|accessor| accessor.map(|accessor| vectors(buffers, accessor)).transpose());
    let lists = [translations?, rotations?, scales?];
    let count = lists.iter().flatten().next().map_or(1, Vec::len);
    if lists.iter().flatten().any(|list| list.len() != count) {
        return Err("the attributes of a node's instances differ in their counts".into());
    }
    let instance = |index: usize| {
        let [translation, rotation, scale] =
            lists.each_ref().map(|list| Some(list.as_ref()?[index]));
        compose(
            translation.unwrap_or_default(),
            rotation.unwrap_or(Vec4::W),
            scale.unwrap_or(Vec4::ONE),
        )
    };
    Ok((0..count).map(instance).collect())
}

impl Tree {
    pub(super) fn read(File { root, nodes, .. }: &File) -> Outcome<Tree> {
        let scene = root.scenes.get(root.scene.map_or(0, |index| index.value()));
        let mut pending: Vec<_> =
            scene.iter().flat_map(|scene| &scene.nodes).map(|&index| (index, None)).collect();
        let mut order = Vec::new();
        while let Some((index, parent)) = pending.pop() {
            if order.len() == root.nodes.len() {
                return Err("its nodes are not a tree".into());
            }
            let children = item(&root.nodes, index)?.children.iter().flatten();
            pending.extend(children.map(|&child| (child, Some(index.value()))));
            order.push((index.value(), parent));
        }
        let vector = |[x, y, z]: [f32; 3]| Vec4::new(x, y, z, 0.0);
        let local = |(node, extensions): (&json::Node, &NodeExtensions)| Local {
            matrix: node.matrix.as_ref().map(Mat4::from_cols_array),
            translation: vector(node.translation.unwrap_or_default()),
            rotation: node.rotation.map_or(Vec4::W, |rotation| rotation.0.into()),
            scale: vector(node.scale.unwrap_or([1.0; 3])),
            is_visible: extensions.is_visible,
        };
        Ok(Tree { order, rest: root.nodes.iter().zip(nodes).map(local).collect() })
    }

    /// Each node at rest, or at a time of a clip, which loops.
    pub(super) fn pose(&self, clip: Option<&Clip>, seconds: f32) -> Vec<Posed> {
        let mut locals = self.rest.clone();
        let seconds = seconds.rem_euclid(clip.map_or(1.0, |clip| clip.length));
        for channel in clip.iter().flat_map(|clip| &clip.channels) {
            let (local, value) = (&mut locals[channel.node], channel.at(seconds));
            match channel.moved {
                Moved::Translation => local.translation = value,
                Moved::Rotation => local.rotation = value,
                Moved::Scale => local.scale = value,
                Moved::Visibility => local.is_visible = value.x != 0.0,
            }
        }
        self.in_world(&locals)
    }

    /// Each node at rest, but visible if one of `clips` might show it.
    pub(super) fn showing_all(&self, clips: &[Clip]) -> Vec<Posed> {
        let mut locals = self.rest.clone();
        for channel in clips.iter().flat_map(|clip| &clip.channels) {
            locals[channel.node].is_visible |= channel.moved == Moved::Visibility;
        }
        self.in_world(&locals)
    }

    fn in_world(&self, locals: &[Local]) -> Vec<Posed> {
        let origin = Posed { transform: Mat4::IDENTITY, is_visible: true };
        let mut world = vec![origin; locals.len()];
        for &(node, parent) in &self.order {
            let Local { matrix, translation, rotation, scale, is_visible } = locals[node];
            let parent = parent.map_or(origin, |parent| world[parent]);
            world[node] = Posed {
                transform: parent.transform
                    * matrix.unwrap_or_else(|| compose(translation, rotation, scale)),
                is_visible: parent.is_visible && is_visible,
            };
        }
        world
    }
}

impl Clip {
    /// Morph weights are left out.
    pub(super) fn read(
        buffers: &Buffers<'_>,
        animation: &json::Animation,
        visibility: &[VisibilityChannel],
    ) -> Outcome<Clip> {
        let motions = animation.channels.iter().filter_map(|channel| {
            let moved = match valid(channel.target.path).ok()? {
                Property::Translation => Moved::Translation,
                Property::Rotation => Moved::Rotation,
                Property::Scale => Moved::Scale,
                Property::MorphTargetWeights => return None,
            };
            Some((channel.target.node, moved, channel.sampler))
        });
        let switches =
            visibility.iter().map(|channel| (channel.node, Moved::Visibility, channel.sampler));
        let mut channels = Vec::new();
        for (node, moved, sampler) in motions.chain(switches) {
            item(&buffers.root.nodes, node)?;
            channels.push(Channel::read(
                buffers,
                item(&animation.samplers, sampler)?,
                node.value(),
                moved,
            )?);
        }
        let last_time = |sampler: &json::animation::Sampler| {
            let stated = item(&buffers.root.accessors, sampler.input).ok()?.max.as_ref();
            let read = || Some(buffers.elements(sampler.input, [0.0]).ok()?.last()?[0]);
            Some(stated.and_then(|max| max[0].as_f64()).or_else(read)? as f32)
        };
        let ends = channels.iter().filter_map(|channel| channel.times.last().copied());
        let length =
            ends.chain(animation.samplers.iter().filter_map(last_time)).fold(1e-6, f32::max);
        Ok(Clip { name: animation.name.clone().unwrap_or_default(), channels, length })
    }

    /// Whether it shows or hides any node.
    pub(super) fn changes_visibility(&self) -> bool {
        self.channels.iter().any(|channel| channel.moved == Moved::Visibility)
    }
}

impl Channel {
    fn read(
        buffers: &Buffers<'_>,
        sampler: &json::animation::Sampler,
        node: usize,
        moved: Moved,
    ) -> Outcome<Channel> {
        let interpolation = valid(sampler.interpolation)?;
        let times: Vec<f32> = vectors(buffers, sampler.input)?.iter().map(|time| time.x).collect();
        let values = vectors(buffers, sampler.output)?;
        let per_time = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        if times.is_empty() || values.len() != times.len() * per_time {
            return Err("an animation has not one value for each of its times".into());
        }
        Ok(Channel { node, moved, interpolation, times, values })
    }

    fn at(&self, seconds: f32) -> Vec4 {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (a, b) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[b] - self.times[a];
        let t = if span > 0.0 { (seconds - self.times[a]) / span } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => self.values[a],
            Interpolation::Linear if self.moved == Moved::Rotation => {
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
