//! Kinds of node: the standard library, users' subgraphs and hand-written functions.
//!
//! The standard library is text in `library/*.nodes`, with one entry for each node: its ports,
//! their types and a formula. An entry becomes a [`NodeDef`], which drives checking, lowering, the
//! file readers and the reference page alike. So a new node needs no Rust.

mod attribute;
mod entry;
mod table;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use self::attribute::StandardAttribute;
pub use self::table::{formula_count, function};
use crate::check::Checked;
use crate::expression::Expression;
use crate::limits::{Extent, longest_array, nesting_error};
use crate::script::signature::Results;
use crate::{
    Code, Diagnostic, Diagnostics, Geometry, Graph, Parameter, Script, Semantic, Type, Value,
    limits,
};

/// A kind of node: its ports, the types that they take together, and what it computes.
///
/// ```
/// use matgraph::Type;
/// use matgraph::graph::NodeDef;
///
/// let mix = NodeDef::builtin("mix").unwrap();
/// assert!(mix.ports().iter().map(|port| port.name()).eq(["fg", "bg", "mix"]));
/// assert_eq!(mix.signatures()[0].outputs(), [Type::Float]);
/// ```
#[derive(Debug)]
pub struct NodeDef {
    name: SmolStr,
    group: &'static str,
    description: String,
    ports: Vec<Port>,
    outputs: Vec<SmolStr>,
    signatures: Vec<Signature>,
    subgraph: Option<Box<Subgraph>>,
    custom: Option<Box<Custom>>,
    extent: Extent,
    /// An index of the ports and outputs by name. Only users' nodes have one, since they may have
    /// any number of those.
    positions: Option<Box<Positions>>,
}

#[derive(Debug)]
struct Positions {
    ports: FxHashMap<SmolStr, usize>,
    outputs: FxHashMap<SmolStr, usize>,
}

/// The hand-written function that a kind of node calls. The node has the function's name.
#[derive(Debug, PartialEq)]
pub struct Custom {
    /// The file that has the function.
    pub script: Script,
    /// How many of the ports, from the first, are its arguments. The others are switches.
    pub arguments: usize,
    /// Whether the outputs are the members of a struct, with their names.
    pub gives_struct: bool,
    /// The ports that a material shows as its own parameters while they are unconnected.
    pub(crate) exposed: Vec<Parameter>,
}

#[derive(Debug)]
struct Subgraph {
    graph: Graph,
    checked: Checked,
}

/// An input of a kind of node.
#[derive(Clone, Debug, Default)]
pub struct Port {
    pub(crate) name: SmolStr,
    choices: Vec<SmolStr>,
    semantic: Option<Semantic>,
    range: Option<[f32; 2]>,
    is_structural: bool,
    /// Whether a scalar is refused here, and does not spread.
    pub(crate) is_exact: bool,
    /// Whether the port names channels of the node's first port.
    pub(crate) picks_channels: bool,
}

/// One set of types that a node's ports take together.
#[derive(Debug)]
pub struct Signature {
    /// The type and the default of each port, or `None` where this signature lacks the port.
    inputs: Vec<Option<(Type, PortDefault)>>,
    outputs: Vec<Type>,
    formula: Option<Arc<Formula>>,
}

/// What an unconnected port reads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PortDefault {
    /// A literal.
    Value(Value),
    /// A property of the shaded point.
    Geometry(Geometry),
}

/// What a library node or helper function computes, in terms of the compiler's primitives.
#[derive(Debug)]
pub struct Formula {
    /// The formula's unique number, which is below [`formula_count`].
    pub id: usize,
    /// The names of the arguments. For a node, those of its ports.
    pub inputs: Vec<SmolStr>,
    /// The statements, in their order.
    pub statements: Vec<Statement>,
    /// The names of the results.
    pub outputs: Vec<SmolStr>,
}

/// A step of a formula.
#[derive(Debug)]
pub enum Statement {
    /// Names a value for the statements after it.
    Let(SmolStr, Expression),
    /// Runs statements again and again. A name from before the loop carries its value between rounds.
    For {
        /// The name of the round's number, from 0.
        counter: SmolStr,
        /// How many rounds run.
        count: Expression,
        /// The most rounds that run, whatever the count is.
        most_rounds: u16,
        /// What each round runs.
        body: Vec<Statement>,
    },
}

impl Statement {
    /// Adds the names that some statements set to a list, each once.
    pub fn list_names<'s>(statements: &'s [Statement], names: &mut Vec<&'s str>) {
        for statement in statements {
            match statement {
                Statement::Let(name, _) if names.contains(&name.as_str()) => {}
                Statement::Let(name, _) => names.push(name),
                Statement::For { body, .. } => Statement::list_names(body, names),
            }
        }
    }
}

impl NodeDef {
    /// The node of the standard library called `name`.
    pub fn builtin(name: &str) -> Option<Arc<NodeDef>> {
        table::node(name)
    }

    /// The names of the standard library's nodes, group by group.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        table::node_names()
    }

    /// Makes a graph into a kind of node. Its parameters become the ports, and its named outputs
    /// the node's outputs.
    ///
    /// ```
    /// use matgraph::GraphBuilder;
    /// use matgraph::graph::NodeDef;
    ///
    /// let g = GraphBuilder::new("stripes");
    /// g.output("out", (g.uv().x() * g.param("count", 8.0)).fract());
    /// let stripes = NodeDef::from_subgraph(g.finish()?)?;
    /// assert_eq!(stripes.ports()[0].name(), "count");
    ///
    /// let g = GraphBuilder::new("ribbed");
    /// g.surface().roughness(g.call(&stripes).with("count", 20.0).out::<f32>());
    /// assert!(g.finish()?.parameters().is_empty());
    /// # Ok::<(), matgraph::Diagnostics>(())
    /// ```
    pub fn from_subgraph(graph: Graph) -> Result<Arc<NodeDef>, Diagnostics> {
        let checked = graph.check()?;
        let place = || graph.nodes().find_map(|(_, node)| node.place().cloned());
        let inner = Extent::of(&graph);
        let extent = Extent { nodes: inner.nodes + 1, nesting: inner.nesting + 1, ..inner };
        if extent.nesting > limits::NESTING {
            return Err(nesting_error("subgraphs", limits::NESTING).at(place()).into());
        }
        if let Some(hosts) = graph.parameters().iter().find(|parameter| parameter.kind.is_hosts()) {
            let message =
                format!("the subgraph `{}` reads `{}` from the host", graph.name(), hosts.name);
            return Err(Diagnostic::error(Code::Unsupported, message)
                .with_help("make it an input, and feed that")
                .into());
        }
        if graph.outputs().next().is_none() {
            let message = format!("the subgraph `{}` has no outputs", graph.name());
            let error = Diagnostic::error(Code::Incomplete, message).with_help("give it one");
            return Err(error.at(place()).into());
        }
        // What a loop carries keeps the type of its input.
        let carried: FxHashMap<&str, Type> = graph
            .carried()
            .map(|(id, _)| &graph.parameters()[id.index()])
            .map(|parameter| (parameter.name.as_str(), parameter.ty()))
            .collect();
        let outputs = graph.outputs().filter_map(|(name, input)| {
            Some((name, carried.get(name).copied().or_else(|| checked.type_of(&graph, input))?))
        });
        let def =
            NodeDef::with_ports(graph.name(), "subgraph", graph.parameters(), outputs.collect());
        Ok(Arc::new(NodeDef {
            subgraph: Some(Box::new(Subgraph { graph, checked })),
            extent,
            ..def
        }))
    }

    pub(crate) fn from_custom(
        name: &str,
        script: Script,
        ports: &[Parameter],
        arguments: usize,
        exposed: Vec<Parameter>,
        results: &Results,
    ) -> Arc<NodeDef> {
        let outputs = match results {
            Results::One(ty) => vec![("out", *ty)],
            Results::Members(members) => members.iter().map(|own| (&*own.name, own.ty)).collect(),
        };
        let gives_struct = matches!(results, Results::Members(_));
        Arc::new(NodeDef {
            custom: Some(Box::new(Custom { script, arguments, gives_struct, exposed })),
            ..NodeDef::with_ports(name, "custom", ports, outputs)
        })
    }

    fn with_ports(
        name: &str,
        group: &'static str,
        parameters: &[Parameter],
        outputs: Vec<(&str, Type)>,
    ) -> NodeDef {
        let ports = parameters.iter().map(|parameter| Port {
            name: parameter.name.clone(),
            choices: parameter.choices.clone(),
            semantic: parameter.semantic,
            range: parameter.range,
            is_structural: parameter.kind != crate::ParameterKind::Value,
            ..Port::default()
        });
        let inputs = parameters.iter().map(|parameter| {
            let value = || PortDefault::Value(parameter.default.clone());
            Some((parameter.ty(), parameter.geometry.map_or_else(value, PortDefault::Geometry)))
        });
        let types = outputs.iter().map(|output| output.1);
        let signature =
            Signature { inputs: inputs.collect(), outputs: types.collect(), formula: None };
        let array_length = longest_array(parameters.iter().map(|parameter| &parameter.default));
        let positions = Positions {
            ports: parameters.iter().map(|parameter| parameter.name.clone()).zip(0..).collect(),
            outputs: outputs.iter().map(|output| output.0.into()).zip(0..).collect(),
        };
        NodeDef {
            name: name.into(),
            group,
            description: String::new(),
            ports: ports.collect(),
            outputs: outputs.iter().map(|output| output.0.into()).collect(),
            signatures: vec![signature],
            subgraph: None,
            custom: None,
            extent: Extent { nodes: 1, nesting: 0, array_length },
            positions: Some(positions.into()),
        }
    }

    /// The name that files use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The part of a built-in node's name before its dot, such as `blender`. MaterialX's nodes have none.
    pub fn namespace(&self) -> Option<&str> {
        self.builtin_name()?.split_once('.').map(|(namespace, _)| namespace)
    }

    /// The part of a palette that holds it.
    pub fn group(&self) -> &str {
        self.group
    }

    /// What it computes, in a sentence or two.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The inputs of all its signatures.
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    /// The names of its outputs.
    pub fn outputs(&self) -> &[SmolStr] {
        &self.outputs
    }

    /// The sets of types that it takes, narrowest first.
    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    /// The graph that implements it, unless it is built in.
    pub fn subgraph(&self) -> Option<&Graph> {
        self.checked_subgraph().map(|(graph, _)| graph)
    }

    #[doc(hidden)]
    pub fn custom(&self) -> Option<&Custom> {
        self.custom.as_deref()
    }

    #[doc(hidden)]
    pub fn checked_subgraph(&self) -> Option<(&Graph, &Checked)> {
        self.subgraph.as_ref().map(|subgraph| (&subgraph.graph, &subgraph.checked))
    }

    pub(crate) fn signatures_giving(
        &self,
        declared: Option<Type>,
    ) -> impl Iterator<Item = (usize, &Signature)> {
        let gives =
            move |signature: &Signature| declared.is_none_or(|ty| signature.outputs[0] == ty);
        self.signatures.iter().enumerate().filter(move |(_, signature)| gives(signature))
    }

    pub(crate) fn port_index(&self, name: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.ports.get(name).copied(),
            None => self.ports.iter().position(|port| port.name == name),
        }
    }

    pub(crate) fn output_index(&self, name: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.outputs.get(name).copied(),
            None => self.outputs.iter().position(|output| output == name),
        }
    }

    pub(crate) fn find_port(&self, name: &str) -> Result<usize, Diagnostic> {
        self.port_index(name).ok_or_else(|| {
            Diagnostic::error(Code::UnknownPort, format!("`{}` has no input `{name}`", self.name))
                .with_help(format!("`matgraph nodes {}` lists its inputs", self.name))
                .suggest(name, self.ports.iter().map(Port::name))
        })
    }

    pub(crate) fn find_output(&self, name: &str) -> Result<usize, Diagnostic> {
        self.output_index(name).ok_or_else(|| {
            Diagnostic::error(Code::UnknownPort, format!("`{}` has no output `{name}`", self.name))
                .suggest(name, self.outputs.iter().map(SmolStr::as_str))
        })
    }

    /// What one use of it adds to a graph.
    pub(crate) fn extent(&self) -> Extent {
        self.extent
    }

    /// Its name, if it is the standard library's. Users' nodes may have the same names.
    #[doc(hidden)]
    pub fn builtin_name(&self) -> Option<&str> {
        (self.subgraph.is_none() && self.custom.is_none()).then_some(&self.name)
    }
}

impl Port {
    /// The name that files use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that a string port allows. Empty if it allows any.
    pub fn choices(&self) -> &[SmolStr] {
        &self.choices
    }

    /// What the value stands for.
    pub fn semantic(&self) -> Option<Semantic> {
        self.semantic
    }

    /// The ends of a slider.
    pub fn range(&self) -> Option<[f32; 2]> {
        self.range
    }

    /// Whether its value picks code, so that it cannot vary over a surface.
    pub fn is_structural(&self) -> bool {
        self.is_structural
    }
}

impl Signature {
    /// The type of a port, by its position in [`NodeDef::ports`], if this signature has it.
    pub fn input(&self, port: usize) -> Option<Type> {
        Some(self.inputs.get(port)?.as_ref()?.0)
    }

    /// What a port reads while it is unconnected, if this signature has it.
    pub fn default(&self, port: usize) -> Option<&PortDefault> {
        Some(&self.inputs.get(port)?.as_ref()?.1)
    }

    /// The types of the outputs.
    pub fn outputs(&self) -> &[Type] {
        &self.outputs
    }

    #[doc(hidden)]
    pub fn formula(&self) -> Option<&Formula> {
        self.formula.as_deref()
    }
}
