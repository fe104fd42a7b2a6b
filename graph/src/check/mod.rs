//! Checks a graph: finds cycles, picks each node's signature, and so gives every wire a type.
//!
//! - One run reports every error. A node that reads a failed one adds no error of its own, so one
//!   mistake gives one message.
//! - The result, `Checked`, exists only for a graph without errors, and lowering relies on it.
//! - `lints` warns of graphs that are valid, but probably wrong.

pub(crate) mod lints;
mod terminals;

use smallvec::SmallVec;

use crate::graph::not_in_graph;
use crate::graph::order::order;
use crate::graph::parameter::check_literal;
use crate::nodes::Signature;
use crate::{
    Code, Diagnostic, Diagnostics, Graph, Input, Link, Node, NodeId, Parameter, ParameterKind,
    Type, Value, limits,
};

/// What checking learnt about a graph that has no errors.
#[derive(Clone, Debug)]
pub struct Checked {
    order: Vec<NodeId>,
    /// The signature of each node. It is `None` for a node that failed, so that its readers add no
    /// errors of their own.
    signatures: Vec<Option<usize>>,
}

impl Checked {
    /// The nodes, each after those that feed it.
    pub fn order(&self) -> &[NodeId] {
        &self.order
    }

    /// The signature that a node of the checked graph takes.
    #[doc(hidden)]
    pub fn signature<'g>(&self, graph: &'g Graph, node: NodeId) -> Option<&'g Signature> {
        let index = (*self.signatures.get(node.index())?)?;
        graph.node(node)?.def().signatures().get(index)
    }

    /// The type that an input of the checked graph carries.
    pub fn type_of(&self, graph: &Graph, input: &Input) -> Option<Type> {
        match input {
            Input::Value(value) => Some(value.ty()),
            Input::Parameter(id) => graph.parameters().get(id.index()).map(|p| p.ty()),
            Input::Output(node, output) => {
                self.signature(graph, *node)?.outputs().get(*output).copied()
            }
        }
    }
}

impl Graph {
    /// Checks types, values and cycles, and reports every diagnostic.
    pub fn check(&self) -> Result<Checked, Diagnostics> {
        self.check_with(Absent::Error)
    }

    /// The type that an input carries, if the graph has no errors.
    pub fn type_of(&self, input: &Input) -> Option<Type> {
        self.check().ok()?.type_of(self, input)
    }

    /// The signature that each node takes. A node that has an error, or reads one that has, is left out.
    pub fn signatures(&self) -> impl Iterator<Item = (NodeId, &Signature)> {
        let checked = self.learn(Absent::AlreadyReported).0;
        self.nodes().filter_map(move |(id, _)| Some((id, checked.signature(self, id)?)))
    }

    pub(crate) fn check_with(&self, absent: Absent) -> Result<Checked, Diagnostics> {
        let (checked, diagnostics) = self.learn(absent);
        if diagnostics.is_empty() { Ok(checked) } else { Err(diagnostics) }
    }

    fn learn(&self, absent: Absent) -> (Checked, Diagnostics) {
        let order = order(self);
        let signatures = vec![None; self.node_capacity()];
        let checked = Checked { order: Vec::new(), signatures };
        let mut checker = Checker {
            graph: self,
            absent,
            checked,
            expanded_nodes: 0,
            diagnostics: Diagnostics::default(),
        };
        for cycle in order.cycles.iter() {
            checker.report_cycle(cycle);
        }
        checker.check_parameters();
        for &id in order.nodes.iter() {
            checker.check_node(id);
        }
        checker.check_roots();
        checker.check_declarations();
        checker.check_extra_passes();
        checker.check_loop();
        checker.check_size();
        checker.diagnostics.tidy();
        (Checked { order: order.nodes, ..checker.checked }, checker.diagnostics)
    }
}

/// How to treat a wire from a node that is not in the graph.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absent {
    Error,
    /// A reader could not make the node, and has said why.
    AlreadyReported,
}

struct Checker<'g> {
    graph: &'g Graph,
    absent: Absent,
    checked: Checked,
    expanded_nodes: usize,
    diagnostics: Diagnostics,
}

/// A connected port, and the type that reaches it if that is known.
type Arrival<'g> = (usize, &'g Link, Option<Type>);

impl<'g> Checker<'g> {
    fn report_cycle(&mut self, cycle: &[NodeId]) {
        let nodes: Vec<&Node> = cycle.iter().filter_map(|&id| self.graph.node(id)).collect();
        let mut names: Vec<&str> = nodes.iter().filter_map(|node| node.name()).collect();
        if names.is_empty() {
            names = nodes.iter().map(|node| node.def().name()).collect();
        }
        let first = nodes.iter().find(|node| node.name().is_some()).unwrap_or(&nodes[0]);
        let diagnostic = cycle_error("nodes", names).at(first.place().cloned());
        self.diagnostics.push(diagnostic.on_node(cycle[0]));
    }

    fn check_parameters(&mut self) {
        for parameter in self.graph.parameters() {
            self.diagnostics.keep(
                check_parameter(parameter)
                    .map_err(|diagnostic| diagnostic.at(parameter.place.clone())),
            );
        }
    }

    fn arriving_type(&mut self, link: &Link) -> Option<Type> {
        let exists = match link.input {
            Input::Value(_) => true,
            Input::Parameter(id) => id.index() < self.graph.parameters().len(),
            Input::Output(node, output) => {
                self.graph.node(node).is_some_and(|node| output < node.def().outputs().len())
            }
        };
        if !exists && self.absent == Absent::Error {
            self.diagnostics.push(not_in_graph().at(link.place.clone()));
        }
        self.checked.type_of(self.graph, &link.input)
    }

    fn check_node(&mut self, id: NodeId) {
        let Some(node) = self.graph.node(id) else { return };
        self.expanded_nodes = self.expanded_nodes.saturating_add(node.def().extent().nodes);
        let arrivals: SmallVec<[Arrival<'g>; 8]> =
            node.links.iter().map(|(port, link)| (*port, link, self.arriving_type(link))).collect();

        let mut diagnostics = Vec::new();
        let signature = pick_signature(node, &arrivals, &mut diagnostics);
        for &(port, link, _) in &arrivals {
            if let Input::Value(value) = &link.input {
                let checked = self.check_port_literal(node, port, value, &arrivals);
                diagnostics
                    .extend(checked.err().map(|diagnostic| diagnostic.at(link.place.clone())));
            }
        }
        if diagnostics.is_empty() && arrivals.iter().all(|arrival| arrival.2.is_some()) {
            self.checked.signatures[id.index()] = signature;
        }
        self.diagnostics
            .extend(diagnostics.into_iter().map(|f| f.at(node.place().cloned()).on_node(id)));
    }

    fn check_port_literal(
        &self,
        node: &Node,
        port: usize,
        value: &Value,
        arrivals: &[Arrival<'_>],
    ) -> Result<(), Diagnostic> {
        let port = &node.def().ports()[port];
        check_literal(port.name(), value, port.choices())?;
        if port.picks_channels {
            let source = arrivals.first().filter(|arrival| arrival.0 == 0).and_then(|a| a.2);
            return source.map_or(Ok(()), |source| check_channels(value, source));
        }
        // Text that an enum switch is compared with must be one of its choices.
        if node.def().builtin_name() == Some("ifequal") && value.ty() == Type::String {
            for (_, link, _) in arrivals {
                if let Input::Parameter(id) = link.input
                    && let Some(switch) = self.graph.parameters().get(id.index())
                {
                    check_literal(&switch.name, value, &switch.choices)?;
                }
            }
        }
        Ok(())
    }

    fn check_size(&mut self) {
        if self.expanded_nodes > limits::NODES {
            let place = self.graph.nodes().find_map(|(_, node)| node.place().cloned());
            self.diagnostics
                .push(limits::too_many_nodes(self.graph.name(), limits::NODES).at(place));
        }
    }
}

fn check_parameter(parameter: &Parameter) -> Result<(), Diagnostic> {
    let (name, ty) = (&parameter.name, parameter.ty());
    let is_enum = ty == Type::String && !parameter.choices.is_empty();
    let refuse =
        |message, help| Err(Diagnostic::error(Code::TypeMismatch, message).with_help(help));
    match (parameter.kind, parameter.geometry) {
        (ParameterKind::Switch, _) if ty != Type::Boolean && !is_enum => refuse(
            format!("the switch `{name}` is neither a bool nor an enum"),
            "give it true or false, or a list of choices",
        ),
        (ParameterKind::Feature, _) if !matches!(ty, Type::Boolean | Type::Integer) && !is_enum => {
            refuse(
                format!("the feature `{name}` has type {ty}"),
                "give it true or false, a whole number, or a list of choices",
            )
        }
        (ParameterKind::Global, _) if ty == Type::String || ty.is_closure() => refuse(
            format!("the global `{name}` has type {ty}"),
            "a global is numeric, an array or a texture",
        ),
        (ParameterKind::Object, _) if !ty.is_one_row() => refuse(
            format!("the object value `{name}` has type {ty}"),
            "an object value has one to four channels",
        ),
        (_, Some(geometry)) if !geometry.ty().converts_to(ty) => {
            Err(mismatch(&format!("`{name}`"), ty, geometry.ty()))
        }
        _ => check_literal(name, &parameter.default, &parameter.choices),
    }
}

/// The cheapest signature that fits. Otherwise, reports the ports at which the nearest one fails.
fn pick_signature(
    node: &Node,
    arrivals: &[Arrival<'_>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<usize> {
    let def = node.def();
    let cost = |signature: &Signature, &(port, _, arriving): &Arrival<'_>| {
        let wanted = signature.input(port)?;
        let Some(arriving) = arriving else { return Some(0) };
        let spreads = wanted.is_vector() && !arriving.is_vector();
        arriving.conversion_cost(wanted).filter(|_| !(spreads && def.ports()[port].is_exact))
    };
    let score = |signature: &Signature| {
        arrivals.iter().fold((0, 0), |(misses, total), arrival| match cost(signature, arrival) {
            Some(cost) => (misses, total + cost),
            None => (misses + 1, total),
        })
    };
    let candidates = def.signatures_giving(node.declared_type());
    let Some((index, nearest)) = candidates.min_by_key(|(_, signature)| score(signature)) else {
        let declared = node.declared_type()?;
        let mut given: Vec<&str> = def.signatures().iter().map(|s| s.outputs()[0].name()).collect();
        given.sort_unstable();
        given.dedup();
        let message = format!("{} cannot give type {declared}", node.describe());
        let help = format!("it gives: {}", given.join(", "));
        diagnostics.push(Diagnostic::error(Code::TypeMismatch, message).with_help(help));
        return None;
    };
    for (port, link, arriving) in arrivals.iter().filter(|a| cost(nearest, a).is_none()) {
        let what = format!("input `{}` of {}", def.ports()[*port].name(), node.describe());
        let diagnostic = match (nearest.input(*port), arriving) {
            (Some(wanted), Some(arriving)) => mismatch(&what, wanted, *arriving),
            _ => {
                let message = format!("{what} does not exist for type {}", nearest.outputs()[0]);
                Diagnostic::error(Code::UnknownPort, message).with_help("remove it")
            }
        };
        diagnostics.push(diagnostic.at(link.place.clone()));
    }
    Some(index)
}

/// Checks an index or a swizzle against the channels that `source` has.
fn check_channels(selection: &Value, source: Type) -> Result<(), Diagnostic> {
    let count = source.shape().map_or(4, |shape| shape.width);
    let fits = match selection {
        Value::Integer(index) => usize::try_from(*index).is_ok_and(|index| index < count),
        Value::String(letters) => letters.chars().all(|letter| {
            matches!(letter, '0' | '1') || channel_index(letter).is_some_and(|index| index < count)
        }),
        _ => true,
    };
    if fits {
        return Ok(());
    }
    let help = format!("it has {count}: `{}` or `{}`", &"xyzw"[..count], &"rgba"[..count]);
    let message = format!("a value of type {source} has no such channel");
    Err(Diagnostic::error(Code::InvalidValue, message).with_help(help))
}

/// The position of a letter of a swizzle.
pub fn channel_index(letter: char) -> Option<usize> {
    "xyzw".find(letter).or_else(|| "rgba".find(letter))
}

fn mismatch(what: &str, wanted: Type, found: Type) -> Diagnostic {
    let help = match (found.shape(), wanted.shape()) {
        _ if found == Type::Boolean => "turn it into a number with `select`".to_owned(),
        _ if wanted == Type::Boolean => "compare it with something, as in `x > 0.5`".to_owned(),
        _ if (found, wanted) == (Type::Float, Type::Integer) => {
            "round it with `floor`, with the type `integer`".to_owned()
        }
        (Some(from), Some(to)) if from.rows == 1 && to.rows == 1 && from.width > to.width => {
            format!("pick channels with a swizzle, as in `.{}`", &"xyzw"[..to.width])
        }
        (Some(from), Some(to)) if from.rows == 1 && to.rows == 1 && from.width < to.width => {
            format!("add the missing channels with `vec{}(…)` or `convert`", to.width)
        }
        _ => format!("connect something of type {wanted}"),
    };
    let message = format!("{what} takes {wanted}, but gets {found}");
    Diagnostic::error(Code::TypeMismatch, message).with_help(help)
}

/// The error for `things` that depend on themselves. Each in `path` needs the next.
pub(crate) fn cycle_error<S: AsRef<str>>(things: &str, path: Vec<S>) -> Diagnostic {
    const MOST_SHOWN: usize = 20;
    let mut steps: Vec<&str> = path.iter().map(S::as_ref).take(MOST_SHOWN).collect();
    if path.len() > MOST_SHOWN {
        steps.push("…");
    }
    steps.push(steps[0]);
    Diagnostic::error(Code::Cycle, format!("these {things} form a cycle: {}", steps.join(" → ")))
        .with_help("remove one of these references")
}
