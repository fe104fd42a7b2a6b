//! Follows a material's wires backwards, through parameters and subgraphs, to where values come from.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Graph, Input, Link, Material, Node, NodeId, Place, PortDefault, Value};

/// A material with its subgraphs expanded, as far as the steps allow.
pub(super) struct Wires<'m> {
    pub(super) material: &'m Material,
    /// The material's own graph comes first.
    uses: Vec<GraphUse<'m>>,
    /// For each use and each node in it that calls a subgraph, the use of that subgraph.
    callees: FxHashMap<(usize, NodeId), usize>,
    steps_left: &'m Cell<usize>,
}

struct GraphUse<'m> {
    graph: &'m Graph,
    caller: Option<Site<'m>>,
}

/// A node in one use of its graph.
#[derive(Clone, Copy)]
pub(super) struct Site<'m> {
    graph_use: usize,
    id: NodeId,
    pub(super) node: &'m Node,
}

/// A value that is the same all over the surface.
#[derive(Clone, Copy)]
pub(super) struct Constant<'m> {
    pub(super) value: &'m Value,
    /// Where a file writes it. An instance's override and a port's default have no place.
    pub(super) place: Option<&'m Place>,
    pub(super) kind: ConstantKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ConstantKind {
    /// A literal, or a port's default.
    Literal,
    /// A parameter that has its default.
    Parameter,
    /// A parameter to which an instance gives another value.
    Override,
}

/// What gives the value on a port.
#[derive(Clone, Copy)]
pub(super) enum Origin<'m> {
    Constant(Constant<'m>),
    /// A built-in or a hand-written node.
    Node(Site<'m>),
    /// The value comes from the host or the geometry, or the steps ran out before it was found.
    Unknown,
}

/// One step along a wire.
enum Step<'m> {
    Link(usize, &'m Link),
    Port(Site<'m>, &'m str),
}

impl Site<'_> {
    /// The name of the node's kind, if it is built in.
    pub(super) fn op(&self) -> &str {
        self.node.def().builtin_name().unwrap_or_default()
    }
}

impl<'m> Origin<'m> {
    pub(super) fn value(self) -> Option<&'m Value> {
        match self {
            Origin::Constant(constant) => Some(constant.value),
            Origin::Node(_) | Origin::Unknown => None,
        }
    }

    /// Whether it is a constant whose every channel is `number`.
    pub(super) fn is_always(self, number: f32) -> bool {
        self.value().is_some_and(|value| {
            let is_all = |width: usize| value.row(0)[..width].iter().all(|&own| own == number);
            value.ty().shape().is_some_and(|shape| is_all(shape.width))
        })
    }
}

impl<'m> Wires<'m> {
    pub(super) fn new(material: &'m Material, steps_left: &'m Cell<usize>) -> Wires<'m> {
        let uses = vec![GraphUse { graph: material.graph(), caller: None }];
        let mut wires = Wires { material, uses, callees: FxHashMap::default(), steps_left };
        let mut next = 0;
        while let Some(&GraphUse { graph, .. }) = wires.uses.get(next) {
            for (id, node) in graph.nodes() {
                if let Some(subgraph) = node.def().subgraph()
                    && wires.take_steps(subgraph.size())
                {
                    wires.callees.insert((next, id), wires.uses.len());
                    let caller = Some(Site { graph_use: next, id, node });
                    wires.uses.push(GraphUse { graph: subgraph, caller });
                }
            }
            next += 1;
        }
        wires
    }

    fn take_steps(&self, count: usize) -> bool {
        let left = self.steps_left.get().checked_sub(count.max(1));
        self.steps_left.set(left.unwrap_or(0));
        left.is_some()
    }

    /// Every node of the material and of each use of a subgraph.
    pub(super) fn sites(&self) -> impl Iterator<Item = Site<'m>> {
        self.uses.iter().enumerate().flat_map(|(graph_use, own)| {
            own.graph.nodes().map(move |(id, node)| Site { graph_use, id, node })
        })
    }

    pub(super) fn port(&self, site: Site<'m>, port: &'m str) -> Origin<'m> {
        self.follow(Step::Port(site, port), true)
    }

    /// What gives a terminal of the material.
    pub(super) fn terminal(&self, link: &'m Link) -> Origin<'m> {
        self.follow(Step::Link(0, link), true)
    }

    /// `start`, and all that reaches it through the ports for which `passes` holds. Each node comes once.
    pub(super) fn upstream(
        &self,
        start: Origin<'m>,
        passes: impl Fn(Site<'m>, &str) -> bool,
    ) -> Vec<Origin<'m>> {
        let (mut found, mut pending) = (Vec::new(), vec![start]);
        let mut seen = FxHashSet::default();
        while let Some(origin) = pending.pop() {
            if let Origin::Node(site) = origin {
                if !seen.insert((site.graph_use, site.id)) {
                    continue;
                }
                let ports = site.node.inputs().filter(|(port, _)| passes(site, port));
                pending.extend(ports.map(|(port, _)| self.port(site, port)));
            }
            found.push(origin);
        }
        found
    }

    /// Follows a wire to its origin. It goes through a `select` on a constant only if `decides`, so
    /// that following the condition recurses just once.
    fn follow(&self, mut step: Step<'m>, decides: bool) -> Origin<'m> {
        let constant = |value, place, kind| Origin::Constant(Constant { value, place, kind });
        while self.take_steps(1) {
            let (graph_use, link) = match step {
                Step::Link(graph_use, link) => (graph_use, link),
                Step::Port(site, port) => {
                    let def = site.node.def();
                    let Some(port) = def.port_index(port) else { break };
                    match (site.node.link_at(port), def.signatures()[0].default(port)) {
                        (Some(link), _) => (site.graph_use, link),
                        (None, Some(PortDefault::Value(value))) => {
                            return constant(value, None, ConstantKind::Literal);
                        }
                        (None, _) => break,
                    }
                }
            };
            let GraphUse { graph, caller } = self.uses[graph_use];
            step = match (&link.input, caller) {
                (Input::Value(value), _) => {
                    return constant(value, link.place.as_ref(), ConstantKind::Literal);
                }
                (Input::Parameter(id), Some(caller)) => {
                    Step::Port(caller, &graph.parameters()[id.index()].name)
                }
                (Input::Parameter(id), None) => {
                    let (parameter, value) =
                        (&graph.parameters()[id.index()], self.material.value(*id));
                    let is_animated = self.material.animations().any(|(own, _)| own == *id);
                    if parameter.kind.is_hosts() || is_animated {
                        break;
                    }
                    if *value != parameter.default {
                        return constant(value, None, ConstantKind::Override);
                    }
                    return constant(value, parameter.place.as_ref(), ConstantKind::Parameter);
                }
                (&Input::Output(id, output), _) => {
                    let Some(node) = graph.node(id) else { break };
                    let site = Site { graph_use, id, node };
                    match self.step_into(site, output, decides) {
                        Some(step) => step,
                        None if node.def().subgraph().is_some() => break,
                        None => return Origin::Node(site),
                    }
                }
            };
        }
        Origin::Unknown
    }

    /// The next step, if a node only hands on a value.
    fn step_into(&self, site: Site<'m>, output: usize, decides: bool) -> Option<Step<'m>> {
        if let Some(&callee) = self.callees.get(&(site.graph_use, site.id)) {
            return Some(Step::Link(callee, self.uses[callee].graph.output_links().nth(output)?.1));
        }
        let port = match site.op() {
            "dot" => "in",
            "constant" => "value",
            "select" | "branch" if decides => {
                match self.follow(Step::Port(site, "if"), false).value()? {
                    Value::Boolean(true) => "then",
                    _ => "else",
                }
            }
            _ => return None,
        };
        Some(Step::Port(site, port))
    }
}
