//! Finds how a graph can read each of its textures.
//!
//! The analysis follows wires and compiles nothing, so its result holds for every output, shading
//! path, extra pass and value of the switches at once. A pack relies on that when it drops channels
//! and picks the curve under which mip levels are averaged.

use rustc_hash::FxHashMap;

use super::channels::{ALL_CHANNELS, keeps_channels_apart, used_channels};
use super::node::CompositeNode;
use crate::{
    Checked, Compression, Graph, Input, Node, NodeDef, NodeId, PortDefault, Signature, Texture,
    Type, Value,
};

/// Every way in which some nodes read one texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reads {
    /// Whether any node takes the texture, if only for its size.
    pub is_read: bool,
    /// A bit for each channel whose value can reach a result, from red up.
    pub channels: u8,
    /// Whether a node decodes it from its colour space.
    pub as_color: bool,
    /// Whether a node takes its values as they are stored.
    pub as_data: bool,
    /// Whether a node samples it as a 2D image.
    pub as_flat: bool,
    /// Whether a node samples it as an array.
    pub as_array: bool,
    /// Whether a node samples it as a cube.
    pub as_cube: bool,
    /// Whether a node samples it as a volume.
    pub as_volume: bool,
    /// Whether it feeds a composite that forbids compression.
    pub is_lossless: bool,
    /// Whether a node may ask for one of its layers.
    pub by_layer: bool,
}

/// How a graph and its subgraphs read their textures.
pub struct TextureReads<'g> {
    /// The reads of each parameter, without those that go through the `composites`.
    pub parameters: Vec<Reads>,
    /// The textures written on ports, without those that feed the `composites`. One may repeat.
    pub literals: Vec<(&'g Texture, Reads)>,
    /// The graph's own `composite` nodes whose parts are all literals or parameters.
    pub composites: Vec<(CompositeNode<'g>, Reads)>,
}

/// Hand-written WGSL gets a sampler that decodes colours, and may use any channel.
const BY_WGSL: Reads = Reads {
    is_read: true,
    channels: ALL_CHANNELS,
    as_color: true,
    as_data: false,
    as_flat: true,
    as_array: false,
    as_cube: false,
    as_volume: false,
    is_lossless: false,
    by_layer: false,
};

impl Reads {
    /// Adds the ways of `other`.
    pub fn join(&mut self, other: Reads) {
        self.is_read |= other.is_read;
        self.channels |= other.channels;
        self.as_color |= other.as_color;
        self.as_data |= other.as_data;
        self.as_flat |= other.as_flat;
        self.as_array |= other.as_array;
        self.as_cube |= other.as_cube;
        self.as_volume |= other.as_volume;
        self.is_lossless |= other.is_lossless;
        self.by_layer |= other.by_layer;
    }

    /// The reads of a part of a composite that is read in these ways. `channels` are those that
    /// the part gives. Parts are scaled, so their own shapes need not fit an array or a cube.
    pub fn of_part(self, channels: u8, compression: Compression) -> Reads {
        Reads {
            channels,
            as_array: false,
            as_cube: false,
            as_volume: false,
            is_lossless: compression == Compression::None,
            ..self
        }
    }
}

impl Graph {
    /// Finds how the graph can read each texture. The graph must have no errors.
    #[doc(hidden)]
    pub fn texture_reads(&self, checked: &Checked) -> TextureReads<'_> {
        let mut analysis = Analysis::default();
        let mut parameters = analysis.graph(self, checked, Scope::Material);
        if self.shader().is_some() {
            parameters.fill(BY_WGSL);
        }
        TextureReads { parameters, literals: analysis.literals, composites: analysis.composites }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Material,
    /// A subgraph, with the ways in which its user reads the textures that it gives.
    Subgraph(Reads),
}

#[derive(Default)]
struct Analysis<'g> {
    literals: Vec<(&'g Texture, Reads)>,
    composites: Vec<(CompositeNode<'g>, Reads)>,
    /// The reads of each port of a subgraph, so that many uses of one do not expand it.
    subgraphs: FxHashMap<(*const NodeDef, Reads), Vec<Reads>>,
}

/// The reads found so far in one graph.
struct Tally {
    parameters: Vec<Reads>,
    /// For each node, the reads of all its outputs that are textures.
    nodes: Vec<Reads>,
}

impl<'g> Analysis<'g> {
    /// Gives the reads of each parameter. Recurses once for each level of subgraphs, which is limited.
    fn graph(&mut self, graph: &'g Graph, checked: &Checked, scope: Scope) -> Vec<Reads> {
        let mut tally = Tally {
            parameters: vec![Reads::default(); graph.parameters().len()],
            nodes: vec![Reads::default(); graph.node_capacity()],
        };
        if let Scope::Subgraph(reads) = scope {
            for (_, output) in graph.outputs() {
                if checked.type_of(graph, output) == Some(Type::Texture) {
                    self.add(&mut tally, output, reads);
                }
            }
        }
        let used = used_channels(graph);
        // Readers come before what feeds them, so a node's own reads are complete when it is met.
        for &id in checked.order().iter().rev() {
            if let (Some(node), Some(signature)) = (graph.node(id), checked.signature(graph, id)) {
                self.node(&mut tally, id, node, signature, used[id.index()], scope);
            }
        }
        tally.parameters
    }

    fn node(
        &mut self,
        tally: &mut Tally,
        id: NodeId,
        node: &'g Node,
        signature: &'g Signature,
        used: u8,
        scope: Scope,
    ) {
        let (def, downstream) = (node.def(), tally.nodes[id.index()]);
        if let Some(composite) = CompositeNode::of(node) {
            let is_direct = composite.parts.iter().flatten().all(|own| own.input.node().is_none());
            if is_direct && scope == Scope::Material {
                return self.composites.push((composite, downstream));
            }
            for part in composite.parts.iter().flatten() {
                let reads = downstream.of_part(1 << part.channel, composite.compression);
                self.add(tally, part.input, reads);
            }
            return;
        }
        let of_subgraph = self.subgraph(def, downstream);
        let ports = 0..def.ports().len();
        for port in ports.filter(|&port| signature.input(port) == Some(Type::Texture)) {
            let reads = match &of_subgraph {
                Some(ports) => ports[port],
                None if def.custom().is_some() => BY_WGSL,
                None if def.name() == "composite" => {
                    downstream.of_part(ALL_CHANNELS, Compression::Auto)
                }
                // Such nodes as `select` hand a texture on.
                None if signature.outputs()[0] == Type::Texture => downstream,
                None => Reads {
                    by_layer: names_layer(node),
                    ..sampled_by(def.name(), signature.outputs()[0], used)
                },
            };
            match (node.link_at(port), signature.default(port)) {
                (Some(link), _) => self.add(tally, &link.input, reads),
                (None, Some(PortDefault::Value(value))) => {
                    self.literals.extend(value.texture().map(|texture| (texture, reads)))
                }
                (None, _) => {}
            }
        }
    }

    fn subgraph(&mut self, def: &'g NodeDef, downstream: Reads) -> Option<Vec<Reads>> {
        let (graph, checked) = def.checked_subgraph()?;
        let key = (std::ptr::from_ref(def), downstream);
        if !self.subgraphs.contains_key(&key) {
            let ports = self.graph(graph, checked, Scope::Subgraph(downstream));
            self.subgraphs.insert(key, ports);
        }
        self.subgraphs.get(&key).cloned()
    }

    fn add(&mut self, tally: &mut Tally, input: &'g Input, reads: Reads) {
        match input {
            Input::Value(value) => {
                self.literals.extend(value.texture().map(|texture| (texture, reads)))
            }
            Input::Parameter(id) => tally.parameters[id.index()].join(reads),
            Input::Output(node, _) => tally.nodes[node.index()].join(reads),
        }
    }
}

/// Whether a built-in node may ask for a layer of its image.
pub(super) fn names_layer(node: &Node) -> bool {
    let is_empty =
        |input: &Input| matches!(input, Input::Value(Value::String(name)) if name.is_empty());
    matches!(node.def().name(), "image" | "triplanarprojection")
        && node.inputs().any(|(port, input)| port.starts_with("layer") && !is_empty(input))
}

/// How a built-in node reads its image. `used` has the channels of its result that anything takes.
fn sampled_by(node: &str, result: Type, used: u8) -> Reads {
    if node == "imagesize" {
        return Reads { is_read: true, ..Reads::default() };
    }
    let channels = match result.shape().map(|shape| shape.width) {
        _ if node == "UsdUVTexture" => used,
        // A float spreads to whichever channel its reader picks.
        Some(1) if keeps_channels_apart(node) => 1,
        Some(width) if keeps_channels_apart(node) => used & ((1 << width) - 1),
        _ => ALL_CHANNELS,
    };
    // Lowering decodes an image just where the node's first output is a colour.
    let as_color = matches!(result, Type::Color3 | Type::Color4);
    Reads {
        is_read: true,
        channels,
        as_color,
        as_data: !as_color,
        as_flat: !matches!(node, "arrayimage" | "cubeimage" | "volumeimage"),
        as_array: node == "arrayimage",
        as_cube: node == "cubeimage",
        as_volume: node == "volumeimage",
        is_lossless: false,
        by_layer: false,
    }
}
