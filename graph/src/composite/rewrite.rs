//! Finds images that a graph reads as data at the same coordinates, and reads them in one sample.

use indexmap::IndexMap;

use super::channels::used_channels;
use super::node::PART_PORTS;
use crate::{Checked, Graph, Input, Node, NodeId, Texture, Type};

const LETTERS: [char; 4] = ['r', 'g', 'b', 'a'];

/// A node that samples an image as data, and the channels of its result that are used.
struct DataSample {
    id: NodeId,
    ty: Type,
    channels: Vec<usize>,
    default: [f32; 4],
}

impl Graph {
    /// Returns a copy of the graph with optional `composite` nodes, if any of them saves a sample.
    /// Images are joined only if `kind_of` gives the same for them, such as their size.
    #[doc(hidden)]
    pub fn with_composites<K: Eq + std::hash::Hash>(
        &self,
        kind_of: impl Fn(&Texture) -> Option<K>,
    ) -> Option<Graph> {
        let is_image = |node: &Node| {
            matches!(node.def().builtin_name(), Some("image" | "tiledimage"))
                && !super::reads::names_layer(node)
        };
        let images = || self.nodes().filter(|(_, node)| is_image(node));
        images().nth(1)?;
        let checked = self.check().ok()?;
        let used = used_channels(self);
        let mut groups = IndexMap::<_, Vec<DataSample>>::new();
        let key_of = crate::graph::equality::input_keys(self);
        for (id, node) in images() {
            let texture = node.input("file").and_then(|file| self.default_texture(file));
            if let Some(sample) = self.data_sample(id, &checked, used[id.index()])
                && let Some(kind) = texture.and_then(&kind_of)
            {
                let placement: Vec<_> = node
                    .inputs()
                    .filter(|(port, _)| !matches!(*port, "file" | "default"))
                    .map(|(port, input)| (port, key_of(input)))
                    .collect();
                groups.entry((node.def().name(), placement, kind)).or_default().push(sample);
            }
        }
        let mut bins: Vec<Vec<DataSample>> = groups.into_values().flat_map(fill_bins).collect();
        bins.retain(|bin| bin.len() > 1);
        if bins.is_empty() {
            return None;
        }
        let mut graph = self.clone();
        for bin in &bins {
            graph.join(bin);
        }
        Some(graph)
    }

    fn default_texture<'g>(&'g self, input: &'g Input) -> Option<&'g Texture> {
        match input {
            Input::Value(value) => value.texture(),
            Input::Parameter(id) => {
                let parameter = &self.parameters()[id.index()];
                parameter.default.texture().filter(|_| !parameter.kind.is_hosts())
            }
            Input::Output(..) => None,
        }
    }

    /// A node as a sample of data. Returns `None` for a colour, which must be decoded, and for a
    /// default that a texel cannot hold.
    fn data_sample(&self, id: NodeId, checked: &Checked, used: u8) -> Option<DataSample> {
        let ty = checked
            .type_of(self, &id.into())
            .filter(|ty| !matches!(ty, Type::Color3 | Type::Color4))?;
        let default = match self.node(id)?.input("default") {
            None => [0.0; 4],
            Some(Input::Value(value)) => value.convert(ty)?.row(0),
            Some(_) => return None,
        };
        let width = ty.shape()?.width;
        // A float spreads to whichever channel its reader picks.
        let used = if width == 1 { used.min(1) } else { used };
        let channels: Vec<usize> = (0..width).filter(|channel| used >> channel & 1 != 0).collect();
        let fits = !channels.is_empty() && default.iter().all(|x| (0.0..=1.0).contains(x));
        fits.then_some(DataSample { id, ty, channels, default })
    }

    /// Replaces each sample by a swizzle of one sample of their composite.
    fn join(&mut self, samples: &[DataSample]) {
        let nodes: Vec<Node> =
            samples.iter().filter_map(|sample| self.node(sample.id).cloned()).collect();
        let mut composite = Node::standard("composite").wired("join", "packed");
        let mut letters = String::new();
        let mut default = [0.0; 4];
        let mut picks = Vec::new();
        for (sample, node) in samples.iter().zip(&nodes) {
            let file = node.input("file").expect("it has an image");
            let mut pick = vec!['0'; sample.ty.shape().map_or(1, |shape| shape.width)];
            for &channel in &sample.channels {
                let at = letters.len();
                composite = composite.wired(PART_PORTS[at], file.clone());
                default[at] = sample.default[channel];
                pick[channel] = LETTERS[at];
                letters.push(LETTERS[channel]);
            }
            picks.push(String::from_iter(pick));
        }
        let composite = self
            .add_unnamed(composite.wired("channels", letters.as_str()).wired("default", default));
        let mut joined = Node::new(nodes[0].def().clone());
        for (port, input) in nodes[0].inputs() {
            joined = joined.wired(port, input.clone());
        }
        let joined = self.add_unnamed(
            joined.wired("file", composite).wired("default", default).typed(Type::Vector4),
        );
        for ((sample, node), pick) in samples.iter().zip(nodes).zip(picks) {
            let mut swizzle = Node::standard("swizzle")
                .typed(sample.ty)
                .wired("in", joined)
                .wired("channels", pick.as_str());
            swizzle.name = node.name;
            self.fill(sample.id, swizzle);
        }
    }
}

/// Sorts samples into groups of at most four channels, the widest first.
fn fill_bins(mut samples: Vec<DataSample>) -> Vec<Vec<DataSample>> {
    let mut bins: Vec<Vec<DataSample>> = Vec::new();
    samples.sort_by_key(|sample| std::cmp::Reverse(sample.channels.len()));
    for sample in samples {
        let has_room = |bin: &&mut Vec<DataSample>| {
            bin.iter().chain([&sample]).map(|own| own.channels.len()).sum::<usize>() <= 4
        };
        match bins.iter_mut().find(has_room) {
            Some(bin) => bin.push(sample),
            None => bins.push(vec![sample]),
        }
    }
    bins
}
