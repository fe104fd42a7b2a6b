//! Keeps a surface's look in the distance, where plain averaging of mip levels would change it: a
//! cut-out would thin out, and bumps would turn into sparkle.

use matgraph_graph::{
    Diagnostics, Input, Material, MipRule, Node, Preset, Resolver, Terminal, Texture, Transfer,
    Value, channel_index,
};

use super::Packer;
use crate::textures::levels::{Levels, level_size};
use crate::textures::raster::{Channels, Depth, Raster};
use crate::textures::read;

const OPACITY_PORTS: [&str; 3] = ["geometry_opacity", "opacity", "alpha"];
const CUTOFF_PORTS: [&str; 2] = ["alpha_cutoff", "opacityThreshold"];
const ROUGHNESS_PORTS: [&str; 2] = ["specular_roughness", "roughness"];
const NORMAL_PORTS: [&str; 2] = ["geometry_normal", "normal"];
/// No more nodes than these are followed from a port to its image.
const MOST_STEPS: usize = 16;

/// A value that is one channel of an image, times a factor.
struct Sampled<'m> {
    texture: &'m Texture,
    channel: u8,
    factor: f32,
}

/// A material, with the value of each of its parameters.
struct Wiring<'m> {
    material: &'m Material,
    values: Vec<&'m Value>,
}

fn thousandths(x: f32) -> u32 {
    (x * 1000.0).round() as u32
}

fn port<'n>(node: &'n Node, names: &[&str]) -> Option<&'n Input> {
    names.iter().find_map(|name| node.input(name))
}

impl<'m> Wiring<'m> {
    fn value(&self, input: &'m Input) -> Option<&'m Value> {
        match input {
            Input::Value(value) => Some(value),
            Input::Parameter(id) => Some(self.values[id.index()]),
            _ => None,
        }
    }

    /// One channel of a constant input. A scalar is the same in every channel.
    fn number(&self, input: &'m Input, channel: u8) -> Option<f32> {
        let value = self.value(input)?;
        Some(value.row(0)[usize::from(channel).min(value.ty().shape()?.width - 1)])
    }

    fn node(&self, input: &Input) -> Option<&'m Node> {
        self.material.graph().node(input.node()?)
    }

    /// Follows a port through the nodes that only pick or scale a channel.
    fn sampled(&self, mut input: &'m Input) -> Option<Sampled<'m>> {
        let (mut channel, mut factor) = (0, 1.0);
        for _ in 0..MOST_STEPS {
            let (node, &Input::Output(_, output)) = (self.node(input)?, input) else { return None };
            let last_letter = node.def().outputs()[output].chars().next_back();
            let of_output = last_letter.and_then(channel_index).map(|index| index as u8);
            match node.def().builtin_name()? {
                "image" | "tiledimage" | "gltf_image" | "gltf_normalmap" => {
                    return Some(Sampled {
                        texture: self.value(node.input("file")?)?.texture()?,
                        channel,
                        factor,
                    });
                }
                "UsdUVTexture" | "gltf_colorimage" => {
                    let channel = if matches!(&*node.def().outputs()[output], "rgb" | "outcolor") {
                        channel
                    } else {
                        of_output?
                    };
                    return Some(Sampled {
                        texture: self.value(node.input("file")?)?.texture()?,
                        channel,
                        factor,
                    });
                }
                "multiply" => {
                    let (a, b) = (node.input("in1")?, node.input("in2")?);
                    let (scale, rest) = self
                        .number(a, channel)
                        .map(|scale| (scale, b))
                        .or_else(|| Some((self.number(b, channel)?, a)))?;
                    (factor, input) = (factor * scale, rest);
                    continue;
                }
                "extract" => {
                    channel =
                        node.input("index").map_or(Some(0.0), |index| self.number(index, 0))? as u8
                            % 4
                }
                "separate2" | "separate3" | "separate4" => channel = of_output?,
                "swizzle" => {
                    let Value::String(letters) = self.value(node.input("channels")?)? else {
                        return None;
                    };
                    channel = channel_index(
                        letters.chars().nth(channel.into()).or(letters.chars().next())?,
                    )? as u8;
                }
                "convert" | "dot" => {}
                _ => return None,
            }
            input = node.input("in")?;
        }
        None
    }

    fn coverage_rule(&self, surface: &'m Node) -> Option<(&'m Texture, MipRule)> {
        let own_cutoff = port(surface, &CUTOFF_PORTS);
        if self.material.state().preset() != Preset::Masked {
            return None;
        }
        let cutoff = own_cutoff.or(self.material.graph().terminal(Terminal::AlphaCutoff));
        let cutoff = cutoff.map_or(Some(0.5), |input| self.number(input, 0))?;
        let Sampled { texture, channel, factor } = self.sampled(port(surface, &OPACITY_PORTS)?)?;
        let cutoff = thousandths(cutoff / factor);
        (1..1000).contains(&cutoff).then_some((texture, MipRule::KeepCoverage { channel, cutoff }))
    }

    fn variance_rule(&self, surface: &'m Node) -> Option<(&'m Texture, MipRule)> {
        let normal = port(surface, &NORMAL_PORTS)?;
        let node = self.node(normal)?;
        let (stored, strength) = match node.def().builtin_name()? {
            "normalmap" => (
                node.input("in")?,
                node.input("scale").map_or(Some(1.0), |scale| self.number(scale, 0))?,
            ),
            "gltf_normalmap" => (normal, 1.0),
            _ => return None,
        };
        let normal_map = self.sampled(stored)?.texture;
        let Sampled { texture, channel, factor } =
            self.sampled(port(surface, &ROUGHNESS_PORTS)?)?;
        let (factor, strength) = (thousandths(factor), thousandths(strength.abs()));
        let has_both = factor > 0 && super::usage::needs_baking(normal_map);
        has_both.then(|| {
            (
                texture,
                MipRule::AddVariance { channel, factor, normal_map: normal_map.raw(), strength },
            )
        })
    }
}

/// Returns a function that gives each of a material's textures the mip rules that the packer's
/// options ask for.
pub(super) fn ruling<'m>(
    packer: &Packer,
    material: &'m Material,
) -> impl Fn(&Texture) -> Texture + use<'m> {
    let wiring = Wiring { material, values: material.values() };
    let mut surface =
        material.graph().terminal(Terminal::Surface).and_then(|input| wiring.node(input));
    if let Some(inner) = surface.and_then(|node| node.input("surfaceshader")) {
        surface = wiring.node(inner);
    }
    let coverage =
        surface.filter(|_| packer.keeps_coverage).and_then(|node| wiring.coverage_rule(node));
    let variance =
        surface.filter(|_| packer.roughens_bumps).and_then(|node| wiring.variance_rule(node));
    let rules: Vec<_> = coverage
        .into_iter()
        .chain(variance)
        .filter(|(own, _)| super::usage::needs_baking(own))
        .collect();
    move |texture| {
        let own = rules.iter().filter(|(own, _)| *own == texture);
        own.fold(texture.clone(), |ruled, (_, rule)| ruled.with_mip_rule(rule.clone()))
    }
}

/// Each rule of an image or of a composite's parts, with the channel of the whole that it is for.
pub(super) fn rules_of(texture: &Texture) -> Vec<(usize, &MipRule)> {
    let channel_of = |rule: &MipRule| match *rule {
        MipRule::KeepCoverage { channel, .. } | MipRule::AddVariance { channel, .. } => channel,
    };
    let of_parts =
        texture.channels().enumerate().filter_map(|(lane, (part, _))| Some((lane, part?)));
    let of_parts = of_parts.flat_map(|(lane, (part, channel))| {
        part.mip_rules()
            .iter()
            .filter(move |rule| channel_of(rule) == channel)
            .map(move |rule| (lane, rule))
    });
    texture.mip_rules().iter().map(|rule| (channel_of(rule).into(), rule)).chain(of_parts).collect()
}

/// Changes one channel of the smaller levels. They are in a raster's format, and have one slice.
pub(super) fn apply(
    levels: &mut Levels,
    lane: usize,
    rule: &MipRule,
    resolver: &dyn Resolver,
    warnings: &mut Diagnostics,
) {
    // A grey is stored in the first channel.
    let lane = if levels.channels.is_grey() && lane < 3 { 0 } else { lane };
    let change = |levels: &mut Levels, level: u32, new: &dyn Fn(f32, u32, u32) -> f32| {
        let raster = levels.raster(level, 0);
        let texel = |x, y| {
            let mut texel = raster.texel(x, y);
            texel[lane] = new(texel[lane], x, y).min(1.0);
            texel
        };
        levels.levels[level as usize] =
            Raster::from_fn(raster.size, raster.channels, raster.depth, texel).bytes;
    };
    match rule {
        MipRule::KeepCoverage { cutoff, .. } => {
            let (cutoff, largest) =
                (*cutoff as f32 / 1000.0, channel_values(&levels.raster(0, 0), lane));
            let coverage = largest.iter().filter(|&&value| value >= cutoff).count() as f64
                / largest.len() as f64;
            for level in 1..levels.count() {
                let scale = coverage_scale(
                    channel_values(&levels.raster(level, 0), lane),
                    coverage,
                    cutoff,
                );
                change(levels, level, &|value, _, _| value * scale);
            }
        }
        MipRule::AddVariance { factor, normal_map, strength, .. } => {
            let Some(normals) = read::open(normal_map, resolver, warnings) else { return };
            let mut means = unit_normals(normals.into_column(), *strength as f32 / 1000.0);
            let factor = *factor as f32 / 1000.0;
            for level in 1..levels.count() {
                let size = level_size(levels.size, level);
                while (0..2).any(|axis| means.size[axis] >= 2 * size[axis]) {
                    means = means.halved(Transfer::Linear);
                }
                let nearest = |at: u32, axis: usize| {
                    (u64::from(at) * u64::from(means.size[axis]) / u64::from(size[axis])) as u32
                };
                change(levels, level, &|value, x, y| {
                    roughened(value * factor, means.texel(nearest(x, 0), nearest(y, 1))) / factor
                });
            }
        }
    }
}

fn channel_values(raster: &Raster, lane: usize) -> Vec<f32> {
    (0..raster.size[1])
        .flat_map(|y| (0..raster.size[0]).map(move |x| raster.texel(x, y)[lane]))
        .collect()
}

/// The factor by which the values must be scaled so that the share above the cutoff comes nearest
/// to `coverage` (Castaño 2010).
fn coverage_scale(mut values: Vec<f32>, coverage: f64, cutoff: f32) -> f32 {
    values.sort_unstable_by(|a, b| b.total_cmp(a));
    let wanted = ((coverage * values.len() as f64).round() as usize).clamp(1, values.len());
    let least_kept = values[wanted - 1];
    let most_cut =
        values[wanted..].iter().copied().find(|&value| value < least_kept).unwrap_or(0.0);
    let is_right_already = most_cut < cutoff && cutoff <= least_kept;
    if is_right_already || least_kept <= 0.0 || coverage == 0.0 {
        1.0
    } else {
        2.0 * cutoff / (least_kept + most_cut)
    }
}

fn unit_normals(map: Raster, strength: f32) -> Raster {
    let has_z = map.channels == Channels::Rgba;
    map.map(Channels::Rgba, Depth::Float, |texel| {
        let [x, y, z, _] = texel.map(|stored| stored * 2.0 - 1.0);
        let z = if has_z && texel[2] != 0.0 { z } else { (1.0 - x * x - y * y).max(0.0).sqrt() };
        let direction = [x * strength, y * strength, z, 0.0];
        let length =
            direction.iter().map(|part| part * part).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        direction.map(|part| part / length)
    })
}

/// The shorter a mean normal is, the wider its normals are spread. Their spread is that of a von
/// Mises-Fisher lobe, and adds to GGX's (Toksvig 2005; Han et al. 2007).
fn roughened(roughness: f32, [x, y, z, _]: [f32; 4]) -> f32 {
    let squared = (x * x + y * y + z * z).clamp(1e-6, 1.0);
    let inverse_kappa = (1.0 - squared) / (squared.sqrt() * (3.0 - squared));
    let alpha = roughness * roughness;
    (alpha * alpha + 2.0 * inverse_kappa).sqrt().sqrt()
}
