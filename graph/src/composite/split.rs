//! Samples the parts of a composite separately, where they cannot be joined with the others.
//!
//! A host's texture has no texels that we could copy. And a composite that the packer made must
//! draw as the separate images did, which it would not if a part had another size or other tiles.
//! So the kind of each part picks a variant, and the compiler lowers the graph that
//! [`Graph::split_composites`] gives.

use super::channels::PLAIN_SAMPLERS;
use super::node::{CompositeNode, PART_PORTS};
use crate::{Graph, Input, Node, NodeId, Parameter, ParameterId, ParameterKind, Type, Value};

/// What [`Graph::split_composites`] gives.
#[derive(Default)]
pub struct SplitComposites {
    /// The graph to lower, if it is not the original. Its parameters and node ids are the same.
    pub graph: Option<Graph>,
    /// The parameters for which another kind of texture would give another graph.
    pub deciding: Vec<ParameterId>,
}

/// Everything about a part that splitting depends on. Textures of one kind share a variant.
#[derive(Clone, Copy, PartialEq)]
enum PartKind {
    Host,
    /// Channels of the packed composite that the graph's own defaults make.
    DefaultView,
    /// Channels of another packed composite.
    OtherView,
    Image,
}

/// A sample of one part that is not joined.
struct SeparateSample<'g> {
    part: &'g Input,
    /// The default for each channel of the part that is used.
    default: [Option<f32>; 4],
}

impl PartKind {
    fn of(value: &Value, default: &Value) -> PartKind {
        match value.texture() {
            Some(texture) if texture.host_name().is_some() => PartKind::Host,
            Some(texture) if texture.is_view() && value == default => PartKind::DefaultView,
            Some(texture) if texture.is_view() => PartKind::OtherView,
            _ => PartKind::Image,
        }
    }

    fn is_joined_in(self, composite: &CompositeNode<'_>) -> bool {
        match self {
            PartKind::Host => false,
            PartKind::DefaultView | PartKind::OtherView => true,
            PartKind::Image => !composite.is_optional,
        }
    }
}

impl Parameter {
    /// Whether two values of a parameter that picks a variant pick the same one.
    #[doc(hidden)]
    pub fn picks_alike(&self, a: &Value, b: &Value) -> bool {
        if self.kind == ParameterKind::Value && self.ty() == Type::Texture {
            PartKind::of(a, &self.default) == PartKind::of(b, &self.default)
        } else {
            a == b
        }
    }
}

impl Graph {
    /// Rewrites each plain sampler of a composite that has a part which cannot be joined, given
    /// the value of each parameter.
    #[doc(hidden)]
    pub fn split_composites(&self, values: &[&Value]) -> SplitComposites {
        let mut split = SplitComposites::default();
        let mut checked = None;
        for (id, sampler) in self.nodes() {
            let Some((node, composite)) = self.sampled_composite(sampler) else { continue };
            let parts = composite.parts.iter().flatten();
            split.deciding.extend(parts.filter_map(|part| match *part.input {
                Input::Parameter(id) if !self.parameters()[id.index()].kind.is_hosts() => Some(id),
                _ => None,
            }));
            let kinds = composite.parts.map(|part| Some(self.kind_of(part?.input, values)));
            if kinds.iter().flatten().all(|kind| kind.is_joined_in(&composite)) {
                continue;
            }
            // Lowering reports the errors of a graph that has some.
            let Ok(checked) = checked.get_or_insert_with(|| self.check()) else { break };
            if let Some(ty) = checked.type_of(self, &id.into()) {
                let sampled = Sampled { id, sampler, ty, node, composite, kinds };
                sampled.rewrite(split.graph.get_or_insert_with(|| self.clone()));
            }
        }
        split
    }

    fn sampled_composite<'g>(&'g self, sampler: &Node) -> Option<(&'g Node, CompositeNode<'g>)> {
        sampler.def().builtin_name().filter(|name| PLAIN_SAMPLERS.contains(name))?;
        let node = self.node(sampler.input("file")?.node()?)?;
        Some((node, CompositeNode::of(node)?))
    }

    fn kind_of(&self, part: &Input, values: &[&Value]) -> PartKind {
        match part {
            Input::Value(value) => PartKind::of(value, value),
            Input::Parameter(id) => match &self.parameters()[id.index()] {
                parameter if parameter.kind.is_hosts() => PartKind::Host,
                parameter => PartKind::of(values[id.index()], &parameter.default),
            },
            Input::Output(..) => PartKind::Image,
        }
    }
}

/// A node that samples a composite.
struct Sampled<'g> {
    id: NodeId,
    sampler: &'g Node,
    /// What the sampler gives.
    ty: Type,
    node: &'g Node,
    composite: CompositeNode<'g>,
    /// The kind of the part in each channel of the composite.
    kinds: [Option<PartKind>; 4],
}

impl Sampled<'_> {
    /// Replaces the sampler by a node that gathers its channels from several samples.
    fn rewrite(&self, graph: &mut Graph) {
        let width = self.ty.shape().map_or(1, |shape| shape.width);
        let joined = self.add_joined_sample(graph);
        let separate = self.add_separate_samples(graph);
        let gather = ["dot", "combine2", "combine3", "combine4"][width - 1];
        let mut gather = Node::standard(gather).typed(self.ty);
        for at in 0..width {
            let channel = match (separate[at], joined) {
                (Some(channel), _) => channel.into(),
                (None, Some(joined)) => add_extract(graph, joined, at).into(),
                (None, None) => Input::from(self.composite.default[at]),
            };
            let port = if width == 1 { "in" } else { ["in1", "in2", "in3", "in4"][at] };
            gather = gather.wired(port, channel);
        }
        gather.name = self.sampler.name.clone();
        graph.fill(self.id, gather);
    }

    fn is_separate(&self, at: usize) -> bool {
        self.kinds[at].is_some_and(|kind| !kind.is_joined_in(&self.composite))
    }

    /// A sample of the parts that stay joined, if there are any.
    fn add_joined_sample(&self, graph: &mut Graph) -> Option<NodeId> {
        let joined: Vec<PartKind> =
            (0..4).filter(|&at| !self.is_separate(at)).filter_map(|at| self.kinds[at]).collect();
        if joined.is_empty() {
            return None;
        }
        // With the defaults in place of the overrides, the composite is still the pack's own
        // compressed image, so that nothing is put together at run time.
        let keeps_packed_image = joined.iter().all(|&kind| kind == PartKind::DefaultView);
        let mut node = self.node.clone();
        node.name = None;
        for at in (0..4).filter(|&at| self.is_separate(at)) {
            let default = match self.composite.parts[at].map(|part| part.input) {
                Some(Input::Parameter(id)) => graph.parameters()[id.index()].default.texture(),
                _ => None,
            };
            let default = default.filter(|texture| keeps_packed_image && texture.is_view());
            node =
                node.wired(PART_PORTS[at], default.cloned().unwrap_or_else(crate::Texture::none));
        }
        let node = graph.add_unnamed(node);
        Some(graph.add_unnamed(self.sampler_of(node.into())))
    }

    /// Adds a sample for each part that is not joined, and returns the node for each channel of the
    /// composite.
    fn add_separate_samples(&self, graph: &mut Graph) -> [Option<NodeId>; 4] {
        let mut samples: Vec<SeparateSample<'_>> = Vec::new();
        let picks = std::array::from_fn::<_, 4, _>(|at| {
            let part = self.composite.parts[at].filter(|_| self.is_separate(at))?;
            let (channel, default) = (usize::from(part.channel), self.composite.default[at]);
            let can_share = |sample: &SeparateSample<'_>| {
                sample.part == part.input
                    && sample.default[channel].is_none_or(|own| own == default)
            };
            let index = samples.iter().position(can_share).unwrap_or_else(|| {
                samples.push(SeparateSample { part: part.input, default: [None; 4] });
                samples.len() - 1
            });
            samples[index].default[channel] = Some(default);
            Some((index, channel))
        });
        let add = |sample: &SeparateSample<'_>| {
            let default = sample.default.map(Option::unwrap_or_default);
            graph.add_unnamed(self.sampler_of(sample.part.clone()).wired("default", default))
        };
        let samples: Vec<NodeId> = samples.iter().map(add).collect();
        picks.map(|pick| pick.map(|(index, channel)| add_extract(graph, samples[index], channel)))
    }

    /// The sampler with another file, and four channels of the same kind.
    fn sampler_of(&self, file: Input) -> Node {
        let is_color = matches!(self.ty, Type::Color3 | Type::Color4);
        let mut node = self.sampler.clone();
        node.name = None;
        if self.ty.shape().is_none_or(|shape| shape.width != 4) {
            node = node.wired("default", self.composite.default);
        }
        node.wired("file", file).typed(if is_color { Type::Color4 } else { Type::Vector4 })
    }
}

fn add_extract(graph: &mut Graph, sample: NodeId, channel: usize) -> NodeId {
    graph.add_unnamed(Node::standard("extract").wired("in", sample).wired("index", channel as i32))
}
