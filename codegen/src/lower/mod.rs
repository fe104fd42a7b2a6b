//! Lowers a checked graph to the IR, by running each node's formula from the node table. Subgraphs
//! are expanded, and every shading model ends as the fields of the one surface.
//!
//! - Every number that an author wrote, and every default, becomes an opaque literal, so that it
//!   cannot change the program. Only constants inside formulas, switches, structural ports and
//!   `fixed` parameters reach code.
//! - A parameter whose value does reach code is marked as *structural*. Each of its values then
//!   picks another variant.
//! - Warnings may look at the present values of parameters. Code may not.

mod blend;
mod bsdf;
mod closure;
mod composite;
mod custom;
mod drawing;
mod emitter;
mod fields;
mod flatten;
mod formula;
mod host;
mod lowered;
mod open;
mod ports;
mod primitives;
mod repeat;
mod schema;
mod slope;

use std::ops::Range;
use std::sync::Arc;

use matgraph_graph::{
    Checked, Code, Diagnostic, Diagnostics, Geometry, Graph, Input, Node, NodeId, Parameter,
    ParameterKind, Terminal, Type, Value,
};

use self::formula::Values;
use self::lowered::Lowered;
use self::ports::Visibility;
use self::repeat::Loops;
use crate::ShaderOptions;
use crate::ir::{ByValue, Ir, Op, ValueId};
use crate::program::Outputs;
use crate::script::Function;

pub(crate) use self::open::{Decision, Switches, Tested};

/// Bounds the IR, since one node can make hundreds of values.
const MOST_VALUES: usize = 1_000_000;

/// A graph as IR.
pub(crate) struct LoweredGraph {
    pub(crate) ir: Ir,
    pub(crate) outputs: Outputs,
    /// The textures and arrays written in the graph.
    pub(crate) literals: Vec<Value>,
    pub(crate) functions: Vec<Arc<Function>>,
    /// For each parameter, whether its value reached code.
    pub(crate) is_structural: Vec<bool>,
    pub(crate) warnings: Diagnostics,
    /// The places where switches that were lowered as values would pick code.
    pub(crate) decisions: Vec<Decision>,
    /// Each node of the material's own graph, and the values that it added.
    pub(crate) node_values: Vec<(NodeId, Range<usize>)>,
}

/// The node that is being lowered.
#[derive(Clone, Copy, Default)]
struct Site<'g> {
    /// The node of the material's own graph, which may be a use of a subgraph.
    outermost: Option<NodeId>,
    node: Option<&'g Node>,
    gives_color: bool,
}

struct Lowering<'g> {
    ir: Ir,
    site: Site<'g>,
    options: &'g ShaderOptions,
    literals: Vec<Value>,
    functions: Vec<Arc<Function>>,
    is_structural: Vec<bool>,
    /// For each value, whether the parameters that it depends on are already marked as structural.
    is_frozen: ByValue<bool>,
    switches: Switches,
    decisions: Vec<Decision>,
    node_values: Vec<(NodeId, Range<usize>)>,
    geometry: Vec<(Geometry, ValueId)>,
    /// Inside a loop, the lowered value of each port that has a literal. All rounds share those
    /// values.
    shared: Option<rustc_hash::FxHashMap<(*const Node, usize), Lowered>>,
    /// Counts the nodes of every use of a graph. Loops can make many uses that add no value, so the
    /// limit on values is not enough.
    visits: usize,
    loops: Loops,
    faults: Diagnostics,
}

/// One use of a graph: its parameters, and the outputs of the nodes so far.
struct Frame<'g> {
    graph: &'g Graph,
    parameters: Vec<Option<Lowered>>,
    outputs: Vec<Values>,
}

/// `values` has the value of each parameter.
pub(crate) fn lower(
    graph: &Graph,
    checked: &Checked,
    values: &[&Value],
    options: &ShaderOptions,
    switches: Switches,
) -> Result<LoweredGraph, Diagnostics> {
    lower_with(graph, checked, values, options, switches, Loops::default())
}

fn lower_with(
    graph: &Graph,
    checked: &Checked,
    values: &[&Value],
    options: &ShaderOptions,
    switches: Switches,
    loops: Loops,
) -> Result<LoweredGraph, Diagnostics> {
    let mut lowering = Lowering {
        ir: Ir::with_capacity(256),
        site: Site::default(),
        options,
        literals: Vec::new(),
        functions: Vec::new(),
        is_structural: vec![false; values.len()],
        is_frozen: ByValue::default(),
        switches,
        decisions: Vec::new(),
        node_values: Vec::with_capacity(graph.node_capacity()),
        geometry: Vec::new(),
        shared: None,
        visits: 0,
        loops,
        faults: Diagnostics::default(),
    };
    let schema = schema::of(graph, options)?;
    let roots = drawing::roots(graph, options).chain(schema::roots(graph, &schema));
    let (nodes, read) = reachable(graph, checked, roots);
    let parameters = values.iter().enumerate().map(|(index, value)| {
        (read[index] || graph.shader().is_some())
            .then(|| lowering.parameter(index, &graph.parameters()[index], value))
    });
    let parameters = parameters.collect();
    let frame = lowering.graph(graph, checked, &nodes, parameters)?;

    let members = lowering.members(&frame, checked, &schema);
    let fields = lowering.material(&frame, members.of_target);
    let mut outputs = lowering.finish(&fields);
    outputs.extend(members.host_fields);
    match graph.shader() {
        Some(script) => outputs.push(lowering.shader(graph, script, &frame.parameters)),
        None => outputs.extend(lowering.finish_parts(&fields)),
    }

    // A loop's result may have to pick code, which only unrolling lets it.
    if lowering.faults.has_errors() && lowering.loops.has_any {
        return lower_with(graph, checked, values, options, switches, Loops::unrolled());
    }
    let Lowering {
        ir, literals, functions, is_structural, decisions, node_values, mut faults, ..
    } = lowering;
    faults.tidy();
    match faults.has_errors() && switches == Switches::Settled {
        true => Err(faults),
        false => Ok(LoweredGraph {
            ir,
            outputs: Outputs::new(outputs, schema.host_fields),
            literals,
            functions,
            is_structural,
            warnings: faults,
            decisions,
            node_values,
        }),
    }
}

/// Returns the nodes that `roots` need, in order, and for each parameter whether those nodes read
/// it.
fn reachable<'g>(
    graph: &'g Graph,
    checked: &Checked,
    roots: impl Iterator<Item = &'g Input>,
) -> (Vec<NodeId>, Vec<bool>) {
    let mut is_needed = vec![false; graph.node_capacity()];
    let mut is_read = vec![false; graph.parameters().len()];
    let mut need = |is_needed: &mut [bool], input: &Input| match *input {
        Input::Output(node, _) => is_needed[node.index()] = true,
        Input::Parameter(id) => is_read[id.index()] = true,
        _ => {}
    };
    for root in roots {
        need(&mut is_needed, root);
    }
    let mut nodes = Vec::new();
    for &id in checked.order().iter().rev() {
        if let Some(node) = graph.node(id).filter(|_| is_needed[id.index()]) {
            for (_, link) in node.links().iter() {
                need(&mut is_needed, &link.input);
            }
            nodes.push(id);
        }
    }
    nodes.reverse();
    (nodes, is_read)
}

impl<'g> Lowering<'g> {
    fn parameter(&mut self, index: usize, parameter: &Parameter, value: &Value) -> Lowered {
        if parameter.kind.is_hosts() {
            return self.hosts_value(index, parameter);
        }
        if self.switches == Switches::Open && parameter.kind == ParameterKind::Switch {
            return self.open_switch(index, parameter, value);
        }
        let is_structural = parameter.kind != ParameterKind::Value || value.ty() == Type::String;
        self.is_structural[index] = is_structural;
        self.value(
            value,
            if is_structural { Visibility::Constant } else { Visibility::Parameter(index) },
        )
    }

    /// Lowers one use of a graph. It recurses once for each level of subgraphs, which is limited.
    fn graph(
        &mut self,
        graph: &'g Graph,
        checked: &Checked,
        nodes: &[NodeId],
        parameters: Vec<Option<Lowered>>,
    ) -> Result<Frame<'g>, Diagnostic> {
        self.visits += graph.node_capacity().max(1);
        self.check_size(graph)?;
        let mut frame =
            Frame { graph, parameters, outputs: vec![Values::new(); graph.node_capacity()] };
        let outer = self.site;
        for &id in nodes {
            let node = graph.node(id).expect("the order lists nodes of the graph");
            let first_value = self.ir.insts().len();
            let signature = checked.signature(graph, id).expect("the graph is checked");
            let gives_color = matches!(signature.outputs()[0], Type::Color3 | Type::Color4);
            self.site =
                Site { outermost: outer.outermost.or(Some(id)), node: Some(node), gives_color };
            let arguments =
                self.arguments(node, signature, |this, input| this.input(&frame, input));
            let results = match (signature.formula(), node.def().checked_subgraph()) {
                (Some(formula), _) => self.run(formula, arguments),
                (None, Some((subgraph, checked)))
                    if subgraph.terminal(Terminal::Repeat).is_some() =>
                {
                    self.repeat(subgraph, checked, arguments)?
                }
                (None, Some((subgraph, checked))) => self.subgraph(subgraph, checked, arguments)?,
                (None, None) => {
                    let custom =
                        node.def().custom().expect("a node has a formula, a subgraph or code");
                    self.custom(node.def(), custom, &arguments)
                }
            };
            let typed = results.into_iter().zip(signature.outputs());
            frame.outputs[id.index()] = typed.map(|(result, &ty)| self.fit(result, ty)).collect();
            if outer.outermost.is_none() {
                self.node_values.push((id, first_value..self.ir.insts().len()));
            }
            self.check_size(graph)?;
        }
        self.site = outer;
        Ok(frame)
    }

    fn check_size(&self, graph: &Graph) -> Result<(), Diagnostic> {
        if (self.ir.insts().len() + self.loops.repeated_values).max(self.visits) <= MOST_VALUES {
            return Ok(());
        }
        let message = format!("`{}` needs more than {MOST_VALUES} operations", graph.name());
        let help = "split the material, or bake a part of it to an image";
        Err(self.located(Diagnostic::error(Code::Limit, message).with_help(help)))
    }

    fn subgraph(
        &mut self,
        graph: &'g Graph,
        checked: &Checked,
        arguments: Vec<Lowered>,
    ) -> Result<Values, Diagnostic> {
        let (nodes, _) = reachable(graph, checked, graph.outputs().map(|output| output.1));
        let frame =
            self.graph(graph, checked, &nodes, arguments.into_iter().map(Some).collect())?;
        Ok(graph.outputs().map(|(_, input)| self.input(&frame, input)).collect())
    }

    fn input(&mut self, frame: &Frame<'_>, input: &Input) -> Lowered {
        match input {
            Input::Value(value) => self.value(value, Visibility::Opaque),
            Input::Parameter(id) => {
                frame.parameters[id.index()].clone().expect("the parameter is read")
            }
            Input::Output(node, output) => frame.outputs[node.index()][*output].clone(),
            _ => unreachable!("`{}` has an unknown kind of input", frame.graph.name()),
        }
    }

    fn geometry(&mut self, geometry: Geometry) -> ValueId {
        if let Some(known) = self.geometry.iter().find(|entry| entry.0 == geometry) {
            return known.1;
        }
        let node = Node::geometry(geometry);
        let signature = node.def().signatures().iter().find(|s| s.outputs() == [geometry.ty()]);
        let signature = signature.expect("the node gives the input's type");
        let arguments = self.arguments(&node, signature, |this, input| match input {
            Input::Value(value) => this.value(value, Visibility::Constant),
            _ => unreachable!("a built-in input has only literals"),
        });
        let result =
            self.run(signature.formula().expect("the node is built in"), arguments)[0].number();
        self.geometry.push((geometry, result));
        result
    }

    /// The time or the frame, by its position in [`CLOCK`](crate::program::preshader::CLOCK).
    fn clock(&mut self, which: usize) -> ValueId {
        self.ir.add(Op::Global { index: (self.is_structural.len() + which) as u32, row: 0 }, 1, &[])
    }

    fn located(&self, diagnostic: Diagnostic) -> Diagnostic {
        let diagnostic = diagnostic.at(self.site.node.and_then(Node::place).cloned());
        self.site.outermost.into_iter().fold(diagnostic, Diagnostic::on_node)
    }

    fn subject(&self) -> String {
        self.site.node.map_or_else(|| "the surface".into(), Node::describe)
    }

    /// Reports an error. Lowering goes on with a stand-in, so that all errors are listed.
    fn fail(&mut self, code: Code, cause: String, help: &str) {
        let error =
            Diagnostic::error(code, format!("in {}, {cause}", self.subject())).with_help(help);
        self.faults.push(self.located(error));
    }

    fn approximate(&mut self, loss: &str) {
        let warning =
            Diagnostic::warning(Code::Approximated, format!("in {}, {loss}", self.subject()));
        self.faults.push(self.located(warning));
    }
}
