//! Works out which images a graph or a material puts into a pack, and how each is read.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use matgraph_graph::{
    Composite, CompositeNode, Graph, Input, Material, Primaries, Reads, SmolStr, Texture,
    TextureReads, Transfer, Value,
};
use rustc_hash::FxHashMap;

use super::baking::Baker;

const RGB: u8 = 0b0111;
const RGBA: u8 = 0b1111;

/// How all the materials of a pack read one image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Usage {
    pub(super) reads: Reads,
    pub(super) mip_curve: MipCurve,
}

/// The curve under which an image's mip levels are averaged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum MipCurve {
    /// No node samples the image. The curve is the one that its texture states.
    #[default]
    Unsampled,
    Agreed(Transfer),
    /// The image's readers disagree on the curve, so each makes its own levels when the pack is
    /// loaded.
    Disputed,
}

/// Something that the pack stores textures for: a graph with its defaults, or a material.
pub(super) struct TextureOwner<'m> {
    /// The textures that the pack stores for it.
    pub(super) stored: Vec<&'m Texture>,
    /// The textures that the owner's nodes read, except the parts of the `joined` composites.
    read: Vec<(&'m Texture, Reads)>,
    /// The composites that become one packed image each.
    joined: Vec<ResolvedComposite<'m>>,
}

/// A `composite` node, with the textures that one material gives it.
struct ResolvedComposite<'m> {
    /// The composite itself, with the encoding of its first part.
    texture: Texture,
    reads: Reads,
    parts: Vec<(&'m Texture, Reads)>,
}

impl Usage {
    fn of(texture: &Texture, mut reads: Reads) -> Usage {
        let (transfer, primaries) = texture.color_space().parts();
        // A change of primaries mixes the three colour channels.
        if reads.as_color && primaries != Primaries::Rec709 && reads.channels & RGB != 0 {
            reads.channels |= RGB;
        }
        let mut mip_curve = MipCurve::Unsampled;
        if reads.as_color {
            mip_curve = mip_curve.join(MipCurve::Agreed(transfer));
        }
        if reads.as_data {
            mip_curve = mip_curve.join(MipCurve::Agreed(Transfer::Linear));
        }
        Usage { reads, mip_curve }
    }

    pub(super) fn join(&mut self, other: Usage) {
        self.reads.join(other.reads);
        self.mip_curve = self.mip_curve.join(other.mip_curve);
    }

    /// Keeps the whole of an image that no node samples, since a host may give it to any other
    /// material.
    pub(super) fn or_whole(mut self, texture: &Texture) -> Usage {
        if self.mip_curve == MipCurve::Unsampled {
            self.reads.channels = RGBA;
            self.mip_curve = MipCurve::Agreed(texture.color_space().parts().0);
        }
        self
    }
}

impl MipCurve {
    fn join(self, other: MipCurve) -> MipCurve {
        match (self, other) {
            (MipCurve::Unsampled, only) | (only, MipCurve::Unsampled) => only,
            (a, b) if a == b => a,
            _ => MipCurve::Disputed,
        }
    }
}

/// Whether the packer reads and encodes a texture's image. A view of a packed composite, which a
/// material from another pack has, is stored as it is.
pub(super) fn needs_baking(texture: &Texture) -> bool {
    !texture.is_none() && texture.host_name().is_none() && !texture.is_view()
}

/// Every string that may reach a port which names a layer, sorted. Some of them may name no layer.
pub(super) fn layer_names<'m>(materials: impl Iterator<Item = &'m Material>) -> Vec<SmolStr> {
    let (mut names, mut graphs) = (BTreeSet::new(), Vec::new());
    let mut add = |value: &Value| {
        if let Value::String(name) = value {
            names.insert(name.clone());
        }
    };
    for material in materials {
        material.overrides().into_iter().for_each(|(_, value)| add(value));
        graphs.push(&**material.graph());
    }
    for graph in Graph::with_subgraphs(graphs) {
        graph
            .parameters()
            .iter()
            .filter(|own| own.choices.is_empty())
            .for_each(|own| add(&own.default));
        for (_, node) in graph.nodes() {
            let may_hand_on = node.def().subgraph().is_some() || node.def().name() == "constant";
            for (port, input) in node.inputs() {
                if let (Input::Value(value), true) =
                    (input, may_hand_on || port.starts_with("layer"))
                {
                    add(value);
                }
            }
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).collect()
}

impl<'m> TextureOwner<'m> {
    /// The owner for a graph, which stores its defaults and its literals.
    pub(super) fn graph(
        defaults: &'m Material,
        reads: &'m TextureReads<'m>,
        baker: &Baker<'_>,
    ) -> TextureOwner<'m> {
        TextureOwner::new(defaults, defaults.textures().collect(), reads, baker)
    }

    /// The owner for a material, which stores the values of its parameters.
    pub(super) fn material(
        material: &'m Material,
        reads: &'m TextureReads<'m>,
        baker: &Baker<'_>,
    ) -> TextureOwner<'m> {
        let parameters = material.graph().parameters().iter().zip(material.values());
        let own = parameters.filter(|(parameter, _)| !parameter.kind.is_hosts());
        let stored = own.filter_map(|(_, value)| value.texture()).collect();
        TextureOwner::new(material, stored, reads, baker)
    }

    fn new(
        material: &'m Material,
        stored: Vec<&'m Texture>,
        reads: &'m TextureReads<'m>,
        baker: &Baker<'_>,
    ) -> TextureOwner<'m> {
        let values = material.values();
        let parameters = values.iter().zip(&reads.parameters);
        let parameters = parameters.filter_map(|(value, &reads)| Some((value.texture()?, reads)));
        let mut read: Vec<_> = parameters.chain(reads.literals.iter().copied()).collect();
        read.retain(|(_, reads)| reads.is_read);

        let composites: Vec<_> = reads
            .composites
            .iter()
            .map(|(node, reads)| (node, ResolvedComposite::new(node, *reads, material, &values)))
            .collect();
        // A view has only the channels that its composite took, so nothing else may read it.
        let mut readers = FxHashMap::<Texture, usize>::default();
        if !composites.is_empty() {
            let parts = composites.iter().flat_map(|(_, composite)| &composite.parts);
            for (texture, _) in read.iter().chain(parts) {
                *readers.entry(texture.raw()).or_default() += 1;
            }
        }
        let mut joined = Vec::new();
        for (node, composite) in composites {
            if composite.is_only_reader(&readers)
                && composite.can_be_joined(node, baker)
                && fits_stored_literals(node, material, &values)
            {
                joined.push(composite);
            } else {
                read.extend(composite.parts);
            }
        }
        TextureOwner { stored, read, joined }
    }

    /// The composite that holds a texture's channels, if the pack has no image of that alone.
    pub(super) fn composite_of(&self, texture: &Texture) -> Option<&Texture> {
        let found = self.joined.iter().find(|composite| composite.count_of(texture) > 0);
        found.map(|composite| &composite.texture)
    }

    /// Adds how it reads each image and each joined composite, by the raw texture.
    pub(super) fn add_usages(&self, usages: &mut IndexMap<Texture, Usage>, baker: &Baker<'_>) {
        let joined = self.joined.iter().map(|composite| (&composite.texture, composite.reads));
        for (texture, reads) in self.read.iter().copied().chain(joined) {
            usages.entry(texture.raw()).or_default().join(Usage::of(&baker.stated(texture), reads));
        }
    }

    /// Stores the parts of some composites separately, and returns whether there were any such
    /// composites.
    pub(super) fn unjoin(&mut self, is_unwanted: impl Fn(&Texture) -> bool) -> bool {
        let unwanted: Vec<_> =
            self.joined.extract_if(.., |composite| is_unwanted(&composite.texture)).collect();
        let has_changed = !unwanted.is_empty();
        self.read.extend(unwanted.into_iter().flat_map(|composite| composite.parts));
        has_changed
    }
}

impl<'m> ResolvedComposite<'m> {
    fn new(
        node: &CompositeNode<'m>,
        mut reads: Reads,
        material: &Material,
        values: &[&'m Value],
    ) -> ResolvedComposite<'m> {
        let mut composite = Composite {
            fill: node.default.map(|x| (x * 255.0).round() as u8),
            compression: node.compression,
            ..Composite::default()
        };
        let mut parts = Vec::new();
        let mut has_host_part = false;
        for (at, part) in node.parts.iter().enumerate() {
            let Some(part) = part else { continue };
            let texture = match part.input {
                Input::Parameter(id) => {
                    has_host_part |= material.graph().parameters()[id.index()].kind.is_hosts();
                    values[id.index()].texture()
                }
                Input::Value(value) => value.texture(),
                _ => None,
            };
            if let Some(texture) = texture.filter(|texture| !texture.is_none()) {
                composite.channels[at] = Some((texture.clone(), part.channel));
                parts.push((texture, reads.of_part(1 << part.channel, node.compression)));
                // A view may take a channel from any of the composite's channels that repeat it.
                reads.channels |= 1 << at;
            }
        }
        let texture = if has_host_part { Texture::none() } else { composite.into_texture() };
        ResolvedComposite { texture, reads, parts }
    }

    fn count_of(&self, texture: &Texture) -> usize {
        let raw = texture.raw();
        self.parts.iter().filter(|(part, _)| part.raw() == raw).count()
    }

    fn is_only_reader(&self, readers: &FxHashMap<Texture, usize>) -> bool {
        self.parts.iter().all(|(part, _)| readers[&part.raw()] == self.count_of(part))
    }

    /// Whether a composite's parts can be joined. An optional composite stands for separate
    /// samples, so joining it must change no texel.
    fn can_be_joined(&self, node: &CompositeNode<'_>, baker: &Baker<'_>) -> bool {
        let parts = || self.parts.iter().map(|(part, _)| *part);
        if !self.texture.is_composite() || !parts().all(needs_baking) {
            return false;
        }
        if !node.is_optional {
            return true;
        }
        let layouts: Vec<_> = parts().map(|part| baker.texel_layout(part)).collect();
        layouts.len() == node.parts.iter().flatten().count()
            && layouts.iter().all(|layout| layout.is_some() && *layout == layouts[0])
    }
}

/// Whether a material can have its own composite for a node. A graph stores each literal only once,
/// as a view of the composite of its defaults. So it cannot if the node has both a literal and an
/// overridden part.
fn fits_stored_literals(node: &CompositeNode<'_>, material: &Material, values: &[&Value]) -> bool {
    let inputs = || node.parts.iter().flatten().map(|part| part.input);
    let is_literal = |input: &Input| match input {
        Input::Value(value) => value.texture().is_some_and(|texture| !texture.is_none()),
        _ => false,
    };
    let is_overridden = |input: &Input| match input {
        Input::Parameter(id) => {
            *values[id.index()] != material.graph().parameters()[id.index()].default
        }
        _ => false,
    };
    !(inputs().any(is_literal) && inputs().any(is_overridden))
}
