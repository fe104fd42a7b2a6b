//! Hashes what the wires of a graph carry, so that two graphs can be compared whatever their order.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use matgraph::graph::{Input, NodeId, PortDefault, Terminal};
use matgraph::{Graph, Material, Type, Value};

pub const TERMINALS: [Terminal; 7] = [
    Terminal::Surface,
    Terminal::VertexOffset,
    Terminal::VertexNormal,
    Terminal::OffsetBound,
    Terminal::AlphaCutoff,
    Terminal::DepthOffset,
    Terminal::Target,
];

pub struct Meanings<'g> {
    graph: &'g Graph,
    /// What named nodes and parameters are known by. Without it, they are known by what they give.
    identify: Option<&'g dyn Fn(&str) -> String>,
    nodes: HashMap<NodeId, u64>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn of_value(value: &Value, ty: Option<Type>) -> u64 {
    match value {
        Value::Texture(texture) => hash((texture.path(), texture.color_space().name())),
        _ => hash(format!("{:?}", ty.and_then(|ty| value.convert(ty)).as_ref().unwrap_or(value))),
    }
}

impl<'g> Meanings<'g> {
    /// Recurses once for each level of subgraphs, which is limited. `kinds` keeps the hash of each.
    pub fn new(
        graph: &'g Graph,
        identify: Option<&'g dyn Fn(&str) -> String>,
        kinds: &mut HashMap<*const Graph, u64>,
    ) -> Option<Meanings<'g>> {
        let mut meanings = Meanings { graph, identify, nodes: HashMap::new() };
        let signatures: HashMap<_, _> = graph.signatures().collect();
        for &id in graph.check().ok()?.order() {
            let (node, signature) = (graph.node(id)?, signatures.get(&id)?);
            let ports = node.def().ports().iter().enumerate().map(|(index, port)| {
                match (node.input(port.name()), signature.default(index)) {
                    (Some(input), _) => meanings.of(input, signature.input(index)),
                    (None, Some(PortDefault::Value(value))) => {
                        of_value(value, signature.input(index))
                    }
                    _ => 0,
                }
            });
            let ports: Vec<u64> = ports.collect();
            let kind = match node.def().subgraph() {
                Some(inner) if let Some(&known) = kinds.get(&(inner as *const Graph)) => known,
                Some(inner) => {
                    let own = hash(Meanings::new(inner, None, kinds)?.results());
                    *kinds.entry(inner).or_insert(own)
                }
                None => hash(node.def().name()),
            };
            // A file spells out the conversions that a native graph leaves implied.
            let implied = node.input("in").filter(|input| {
                let is_widened = |ty: Type| ty.converts_to(signature.outputs()[0]);
                matches!(node.def().name(), "convert" | "dot" | "constant")
                    && graph_type(graph, input, &signatures).is_some_and(is_widened)
            });
            let own = match (node.name().zip(identify), implied) {
                (Some((name, identify)), _) => hash(identify(name)),
                (None, Some(input)) => meanings.of(input, Some(signature.outputs()[0])),
                (None, None) => hash((kind, signature.outputs(), ports)),
            };
            meanings.nodes.insert(id, own);
        }
        Some(meanings)
    }

    /// `ty` is that of the port which it feeds.
    pub fn of(&self, input: &Input, ty: Option<Type>) -> u64 {
        match input {
            Input::Value(value) => of_value(value, ty),
            Input::Parameter(id) => {
                let parameter = &self.graph.parameters()[id.index()];
                self.identify.map_or_else(
                    || of_value(&parameter.default, ty),
                    |identify| hash(identify(&parameter.name)),
                )
            }
            Input::Output(node, outlet) => {
                self.nodes.get(node).map_or(0, |own| own.wrapping_add(*outlet as u64))
            }
            _ => 0,
        }
    }

    fn results(&self) -> Vec<Option<u64>> {
        let terminals =
            TERMINALS.map(|own| self.graph.terminal(own).map(|input| self.of(input, None)));
        terminals
            .into_iter()
            .chain(self.graph.outputs().map(|own| Some(self.of(own.1, None))))
            .collect()
    }
}

/// The type of what an input gives.
pub fn graph_type(
    graph: &Graph,
    input: &Input,
    signatures: &HashMap<NodeId, &matgraph::graph::Signature>,
) -> Option<Type> {
    match input {
        Input::Value(value) => Some(value.ty()),
        Input::Parameter(id) => Some(graph.parameters()[id.index()].ty()),
        Input::Output(node, outlet) => signatures.get(node)?.outputs().get(*outlet).copied(),
        _ => None,
    }
}

/// Whether two materials draw alike, by the same nodes.
pub fn is_same(a: &Material, b: &Material) -> bool {
    let summary = |material: &Material| {
        let (graph, mut state) = (material.graph(), material.state());
        state.preset = Some(state.preset());
        let counts = [
            material.animations().count(),
            graph.extra_passes().len(),
            graph.path_surfaces().count(),
            graph.parameters().iter().filter(|own| own.kind.is_hosts()).count(),
        ];
        Some((Meanings::new(graph, None, &mut HashMap::new())?.results(), state, counts))
    };
    summary(a).is_some_and(|own| Some(own) == summary(b))
}
