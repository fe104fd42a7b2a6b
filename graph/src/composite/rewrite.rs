//! Finds images that a graph reads as data at the same coordinates, and reads them in one sample.

use indexmap::IndexMap;

use crate::{Checked, Graph, Input, Material, Node, NodeId, Texture, Type, Value, channel_index};

const PORTS: [&str; 4] = ["red", "green", "blue", "alpha"];
const LETTERS: [char; 4] = ['r', 'g', 'b', 'a'];
const ALL_CHANNELS: u8 = 0b1111;

/// A node that reads an image, and the channels of its result that are used.
struct Read {
    id: NodeId,
    ty: Type,
    channels: Vec<usize>,
    default: [f32; 4],
}

impl Graph {
    /// A copy with `composite` nodes, if any saves a sample. Only images for which `kind_of` gives
    /// the same, such as their size, go together.
    #[doc(hidden)]
    pub fn with_composites<K: Eq + std::hash::Hash>(
        &self,
        kind_of: impl Fn(&Texture) -> Option<K>,
    ) -> Option<Graph> {
        let is_image =
            |node: &Node| matches!(node.def().builtin_name(), Some("image" | "tiledimage"));
        self.nodes().filter(|entry| is_image(entry.1)).nth(1)?;
        let checked = self.check().ok()?;
        let used = self.used_channels();
        let mut groups = IndexMap::<_, Vec<Read>>::new();
        let key_of = crate::graph::equality::input_keys(self);
        for (id, node) in self.nodes().filter(|entry| is_image(entry.1)) {
            let texture = node.input("file").and_then(|file| {
                self.texture_of(file, |id| &self.parameters()[id.index()].default)
            });
            if let Some((read, kind)) =
                self.read(id, &checked, used[id.index()]).zip(texture.and_then(&kind_of))
            {
                let placement: Vec<_> = node
                    .inputs()
                    .filter(|entry| !matches!(entry.0, "file" | "default"))
                    .map(|(port, input)| (port, key_of(input)))
                    .collect();
                groups.entry((node.def().name(), placement, kind)).or_default().push(read);
            }
        }
        let mut bins: Vec<Vec<Read>> = Vec::new();
        for mut reads in groups.into_values() {
            let first = bins.len();
            reads.sort_by_key(|read| std::cmp::Reverse(read.channels.len()));
            for read in reads {
                match bins[first..].iter_mut().find(|bin| {
                    bin.iter().chain([&read]).map(|read| read.channels.len()).sum::<usize>() <= 4
                }) {
                    Some(bin) => bin.push(read),
                    None => bins.push(vec![read]),
                }
            }
        }
        bins.retain(|bin| bin.len() > 1);
        (!bins.is_empty()).then(|| {
            let mut graph = self.clone();
            for bin in bins.iter() {
                graph.join(bin);
            }
            graph
        })
    }

    fn texture_of<'v>(
        &'v self,
        input: &'v Input,
        parameter: impl Fn(crate::ParameterId) -> &'v Value,
    ) -> Option<&'v Texture> {
        let value = match input {
            Input::Value(value) => value,
            Input::Parameter(id) if !self.parameters()[id.index()].kind.is_hosts() => {
                parameter(*id)
            }
            _ => return None,
        };
        value.texture()
    }

    /// By node: a bit for each channel of its result that anything may read.
    fn used_channels(&self) -> Vec<u8> {
        let mut used = vec![0; self.node_capacity()];
        for id in self.roots().filter_map(|link| link.input.node()) {
            used[id.index()] = ALL_CHANNELS;
        }
        for (_, node) in self.nodes() {
            let selection = node.input("index").or(node.input("channels"));
            let bits = match (node.def().builtin_name(), selection) {
                (Some("extract"), Some(Input::Value(Value::Integer(index @ 0..4)))) => 1 << index,
                (Some("extract" | "swizzle"), None) => 1,
                (Some("swizzle"), Some(Input::Value(Value::String(letters)))) => letters
                    .chars()
                    .filter_map(channel_index)
                    .fold(0, |bits, index| bits | 1 << index),
                _ => ALL_CHANNELS,
            };
            for id in node.inputs().filter_map(|entry| entry.1.node()) {
                used[id.index()] |= bits;
            }
        }
        used
    }

    /// `None` for a colour, which is decoded, and for a default that a texel cannot hold.
    fn read(&self, id: NodeId, checked: &Checked, used: u8) -> Option<Read> {
        let ty = checked
            .type_of(self, &id.into())
            .filter(|ty| !matches!(ty, Type::Color3 | Type::Color4))?;
        let default = match self.node(id)?.input("default") {
            None => [0.0; 4],
            Some(Input::Value(value)) => value.convert(ty)?.row(0),
            Some(_) => return None,
        };
        let channels: Vec<usize> =
            (0..ty.shape()?.width).filter(|channel| used >> channel & 1 != 0).collect();
        (!channels.is_empty() && default.iter().all(|x| (0.0..=1.0).contains(x))).then_some(Read {
            id,
            ty,
            channels,
            default,
        })
    }

    fn join(&mut self, reads: &[Read]) {
        let nodes: Vec<Node> =
            reads.iter().filter_map(|read| self.node(read.id).cloned()).collect();
        let mut composite = Node::standard("composite");
        let mut letters = String::new();
        let mut default = [0.0; 4];
        let mut picks = Vec::new();
        for (read, node) in reads.iter().zip(&nodes) {
            let mut pick = vec!['0'; read.ty.shape().map_or(1, |shape| shape.width)];
            for &channel in &read.channels {
                let at = letters.len();
                composite = composite
                    .wired(PORTS[at], node.input("file").cloned().expect("it has an image"));
                (default[at], pick[channel]) = (read.default[channel], LETTERS[at]);
                letters.push(LETTERS[channel]);
            }
            picks.push(String::from_iter(pick));
        }
        let composite = self
            .add_unnamed(composite.wired("channels", letters.as_str()).wired("default", default));
        let sample =
            nodes[0].inputs().fold(Node::new(nodes[0].def().clone()), |sample, (port, input)| {
                sample.wired(port, input.clone())
            });
        let sample = self.add_unnamed(
            sample.wired("file", composite).wired("default", default).typed(Type::Vector4),
        );
        for ((read, node), pick) in reads.iter().zip(nodes).zip(picks) {
            let mut swizzle = Node::standard("swizzle")
                .typed(read.ty)
                .wired("in", sample)
                .wired("channels", pick.as_str());
            swizzle.name = node.name;
            self.fill(read.id, swizzle);
        }
    }
}

impl Material {
    /// Whether one `composite` node is all that reads an image, whatever the switches are.
    #[doc(hidden)]
    pub fn only_composites(&self, texture: &Texture) -> bool {
        let graph = self.graph();
        let is_it = |input: &Input| {
            graph
                .texture_of(input, |id| self.value(id))
                .is_some_and(|other| other.raw() == texture.raw())
        };
        let readers: Vec<&Node> = graph
            .nodes()
            .map(|entry| entry.1)
            .filter(|node| node.inputs().any(|entry| is_it(entry.1)))
            .collect();
        let literals = readers
            .iter()
            .flat_map(|node| node.inputs())
            .filter(|entry| matches!(entry.1, Input::Value(_)) && is_it(entry.1))
            .count();
        let has_subgraphs =
            graph.textures().iter().filter(|other| other.raw() == texture.raw()).count() > literals;
        matches!(readers[..], [only] if only.def().builtin_name() == Some("composite"))
            && !has_subgraphs
            && graph.shader().is_none()
    }
}
