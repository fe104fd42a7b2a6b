//! Reads the channels of `KHR_animation_pointer` that move values of materials, as clips.
//!
//! A material draws without its clips. So whatever is wrong with one is a warning, and costs only
//! the channel that it concerns.

mod accessor;
mod track;

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::track::{Channel, Curve, Lanes, Track};
use super::fields::Object;
use super::{Importer, unique_name};
use crate::tree::{Kind, Tree, find};
use crate::{Animation, Clip, Code, Diagnostic, Material, Severity, Type};

const CURVES: [(Curve, &str); 3] =
    [(Curve::Linear, "LINEAR"), (Curve::Step, "STEP"), (Curve::CubicSpline, "CUBICSPLINE")];

/// The value of a material that a pointer names.
struct Target {
    parameter: String,
    ty: Type,
    rest: Lanes,
    lanes: Range<usize>,
}

/// The channels of one animation that move one parameter.
struct Moved<'a> {
    track: Track,
    /// The first of their pointers, for messages.
    pointer: &'a Tree,
}

impl<'a> Importer<'a> {
    /// Gives each of `materials` a clip for each animation that moves it.
    pub(super) fn add_clips(&mut self, materials: &mut [Material]) {
        let reported = std::mem::take(&mut self.reader.faults);
        let by_index: FxHashMap<usize, usize> =
            (0..materials.len()).filter_map(|at| Some((materials[at].gltf_index?, at))).collect();
        let (mut taken, mut budget) =
            (FxHashSet::default(), self.reader.request.limits().punctuation);
        for (index, animation) in self.reader.list(self.root.get("animations")).iter().enumerate() {
            let animation = self.reader.object(Some(animation));
            let name = animation.get("name").and_then(|name| self.reader.text(name));
            let mut blank = Clip::new(&unique_name(name, "animation", index, &mut taken));
            blank.gltf_index = Some(index);
            let tracks = self.tracks(animation, materials, &by_index, &mut budget);
            if tracks.is_empty() {
                continue;
            }
            let ends = tracks.values().flat_map(|moved| &moved.track.channels);
            let ends = ends.filter_map(|channel| channel.times.last().copied());
            let length = ends.fold(self.length(animation, &mut budget), f32::max);
            let mut clips = BTreeMap::<usize, Clip>::new();
            for ((at, parameter), Moved { track, pointer }) in tracks {
                let animation =
                    track.animation(length, budget).or_else(|| self.too_many_keys(pointer));
                let Some(animation) = animation else {
                    budget = 0;
                    continue;
                };
                if let Animation::Keys { keys, .. } = &animation {
                    budget = budget.saturating_sub(keys.len());
                }
                let clip = clips.entry(at).or_insert_with(|| blank.clone());
                let added = clip.animate(materials[at].graph(), &parameter, animation);
                self.reader.keep_at(added, self.reader.place(pointer));
            }
            for (at, clip) in clips {
                materials[at].clips.push(clip);
            }
        }
        let found = std::mem::replace(&mut self.reader.faults, reported);
        self.reader.faults.extend(found.into_iter().map(|d| d.with_severity(Severity::Warning)));
    }

    /// What an animation moves, by the position in `materials` and the name of the parameter.
    fn tracks(
        &mut self,
        animation: Object<'a>,
        materials: &[Material],
        by_index: &FxHashMap<usize, usize>,
        budget: &mut usize,
    ) -> BTreeMap<(usize, String), Moved<'a>> {
        let mut tracks = BTreeMap::new();
        for channel in self.reader.list(animation.get("channels")) {
            let pointer =
                descend(channel, &["target", "extensions", "KHR_animation_pointer", "pointer"]);
            let Some(pointer) = pointer else { continue };
            let Some(text) = self.reader.text(pointer) else { continue };
            let Some((index, path)) =
                text.strip_prefix("/materials/").and_then(|rest| rest.split_once('/'))
            else {
                continue;
            };
            let all = self.reader.list(self.root.get("materials"));
            let index = index.parse::<usize>().ok().filter(|&index| index < all.len());
            // The material may have errors, or not be the one that is asked for.
            if index.is_some_and(|index| !by_index.contains_key(&index)) {
                continue;
            }
            let found = index.and_then(|index| {
                let at = by_index[&index];
                Some((at, self.target(&all[index], &materials[at], path)?))
            });
            let Some((at, Target { parameter, ty, rest, lanes })) = found else {
                let message = format!(
                    "`{text}` is no value that a material draws with, so it is not animated"
                );
                let warning = Diagnostic::warning(Code::Unsupported, message)
                    .with_help("point at a factor or a texture transform that the material has");
                self.reader.faults.push(warning.at(self.reader.place(pointer)));
                continue;
            };
            let Some(channel) = self.channel(animation, channel, lanes, budget) else { continue };
            let still = || Moved { track: Track { ty, rest, channels: Vec::new() }, pointer };
            let channels = &mut tracks.entry((at, parameter)).or_insert_with(still).track.channels;
            // glTF allows one channel for each value.
            channels.retain(|known| known.lanes != channel.lanes);
            channels.push(channel);
        }
        tracks
    }

    /// The value at `path` in a material, whose JSON is `written`.
    fn target(&mut self, written: &Tree, material: &Material, path: &str) -> Option<Target> {
        let mut steps: Vec<&str> = path.split('/').collect();
        let element = steps.last()?.parse::<usize>().ok();
        if element.is_some() {
            steps.pop();
        }
        let (&key, owners) = steps.split_last()?;
        let owner = descend(written, owners)?;
        let parameter = match (owners, key) {
            ([.., texture, "extensions", "KHR_texture_transform"], _) => {
                format!("{texture}Transform")
            }
            ([.., texture], "scale") => format!("{}Scale", texture.strip_suffix("Texture")?),
            (["occlusionTexture"], "strength") => "occlusionStrength".to_owned(),
            _ => key.to_owned(),
        };
        let value = material.get(&parameter).ok()?;
        let mut rest = Lanes::default();
        let mut lanes = match (value.ty(), key) {
            (Type::UvTransform, "offset") => 0..2,
            (Type::UvTransform, "rotation") => 2..3,
            (Type::UvTransform, "scale") => 3..5,
            (Type::Float | Type::Color3 | Type::Color4, _) => 0..value.floats().len(),
            _ => return None,
        };
        if value.ty() == Type::UvTransform {
            let transform = self.reader.object(Some(owner));
            let ([x, y], rotation, [width, height]) = self.reader.transform_parts(transform);
            rest = [x, y, rotation, width, height];
        } else {
            rest[lanes.clone()].copy_from_slice(value.floats());
        }
        if let Some(element) = element {
            let lane = lanes.nth(element)?;
            lanes = lane..lane + 1;
        }
        Some(Target { parameter, ty: value.ty(), rest, lanes })
    }

    fn channel(
        &mut self,
        animation: Object<'_>,
        channel: &Tree,
        lanes: Range<usize>,
        budget: &mut usize,
    ) -> Option<Channel> {
        let index =
            descend(channel, &["sampler"]).or_else(|| self.reader.expected(channel, "a `sampler`"));
        let (_, written) = self.reader.item(animation, "samplers", index)?;
        let sampler = self.reader.object(Some(written));
        let curve = match sampler.get("interpolation") {
            Some(name) => self.reader.word(name, "interpolation", CURVES)?,
            None => Curve::Linear,
        };
        let (input, output) = sampler
            .get("input")
            .zip(sampler.get("output"))
            .or_else(|| self.reader.expected(written, "an `input` and an `output`"))?;
        let (times, values) = (self.accessor(input, budget)?, self.accessor(output, budget)?);
        let per_time = lanes.len() * if curve == Curve::CubicSpline { 3 } else { 1 };
        let cause = if times.width != 1 || times.floats.is_empty() || !times.floats.is_sorted() {
            "has no rising times".to_owned()
        } else if !times.floats.iter().chain(&values.floats).all(|number| number.is_finite()) {
            "has a number that is not finite".to_owned()
        } else if values.width != lanes.len()
            || values.floats.len() != times.floats.len() * per_time
        {
            format!("has not {per_time} numbers for each of its times")
        } else {
            return Some(Channel { lanes, curve, times: times.floats, values: values.floats });
        };
        let error = Diagnostic::error(
            Code::InvalidValue,
            format!("this sampler {cause}, so it is left out"),
        );
        self.reader
            .keep_at(Err(error.with_help("export the animation again")), self.reader.place(written))
    }

    /// The last time of all of an animation's samplers, those that move nodes included.
    fn length(&mut self, animation: Object<'_>, budget: &mut usize) -> f32 {
        let mut length = 0f32;
        for sampler in self.reader.list(animation.get("samplers")) {
            let Some(input) = descend(sampler, &["input"]) else { continue };
            let Some((_, accessor)) = self.reader.item(self.root, "accessors", Some(input)) else {
                continue;
            };
            // glTF asks for `max`, which saves reading the times.
            let stated = self.reader.list(descend(accessor, &["max"])).first();
            let last = stated.and_then(|max| max.kind.as_float());
            let last = last.or_else(|| self.accessor(input, budget)?.floats.pop());
            length = length.max(last.filter(|time| time.is_finite()).unwrap_or(0.0));
        }
        length
    }
}

/// What lies under `tree` at a path of keys.
fn descend<'t>(tree: &'t Tree, keys: &[&str]) -> Option<&'t Tree> {
    keys.iter().try_fold(tree, |tree, key| match &tree.kind {
        Kind::Table(entries) => find(entries, key),
        _ => None,
    })
}
