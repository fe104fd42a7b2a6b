//! Subgraphs and custom nodes whose arguments and results have Rust types.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{GraphBuilder, Operands, Values};
use crate::{
    Code, Diagnostic, Diagnostics, Input, Link, Node, NodeDef, Parameter, ParameterKind, Type,
    Value,
};

/// A kind of node that takes `A` and gives `R`. Each of those is one type or a tuple.
///
/// A Rust function on wires copies its nodes into each graph. A subgraph is one node, which all
/// graphs share, and which keeps its name in files and in the editor.
///
/// ```
/// use matgraph::GraphBuilder;
/// use matgraph::builder::Subgraph;
///
/// let stripes = Subgraph::<([f32; 2], f32), f32>::new("stripes", &["at", "count"], |g, (at, count)| {
///     (at.x() * count + g.global("scroll", 0.0)).fract()
/// })?;
/// let g = GraphBuilder::new("ribbed");
/// g.surface().roughness(stripes.call(&g, (g.uv(), 20.0)));
/// assert_eq!(g.finish()?.parameters()[0].name, "scroll");
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
///
/// An argument of the wrong type does not compile:
///
/// ```compile_fail,E0271
/// let double = matgraph::builder::Subgraph::<f32, f32>::new("double", &["x"], |_, x| x * 2.0).unwrap();
/// let g = matgraph::GraphBuilder::new("wrong");
/// double.call(&g, g.uv());
/// ```
pub struct Subgraph<A, R> {
    def: Arc<NodeDef>,
    /// The port of each argument.
    arguments: Vec<usize>,
    /// The parameters, switches and values of the host's that it reads. Each is a port of its name,
    /// which a call feeds from the caller's own.
    shared: Vec<Parameter>,
    types: PhantomData<fn(A) -> R>,
}

impl<A, R> Clone for Subgraph<A, R> {
    fn clone(&self) -> Self {
        let (arguments, shared) = (self.arguments.clone(), self.shared.clone());
        Subgraph { def: self.def.clone(), arguments, shared, types: PhantomData }
    }
}

impl<A: Values, R: Values> Subgraph<A, R> {
    /// Builds a subgraph. `arguments` has a name for each type of `A`.
    ///
    /// A parameter, a switch or a global that `body` declares becomes that of each graph that calls
    /// the subgraph, and all calls there share it.
    pub fn new(
        name: &str,
        arguments: &[&str],
        body: impl for<'g> FnOnce(&'g GraphBuilder, A::Wires<'g>) -> R::Wires<'g>,
    ) -> Result<Self, Diagnostics> {
        check_count(name, "arguments", A::TYPES.len(), arguments.len())?;
        let g = GraphBuilder::new(name);
        let declare =
            |(name, &ty): (&&str, &Type)| g.declare_input(Parameter::new(name, Value::neutral(ty)));
        let inputs: Vec<Input> = arguments.iter().zip(A::TYPES).map(declare).collect();
        let results = body(&g, A::wires(&g, &inputs)).into_inputs(&g);
        let mut graph = g.finish_unchecked()?;
        let is_single = results.len() == 1;
        for (number, result) in (1..).zip(results) {
            let name = if is_single { "out".to_owned() } else { format!("out{number}") };
            graph.set_output(&name, result);
        }
        let shared = graph.parameters()[arguments.len()..].to_vec();
        for parameter in graph.parameters_mut() {
            *parameter = as_port(parameter);
        }
        let def = NodeDef::from_subgraph(graph)?;
        Ok(Subgraph { def, arguments: (0..arguments.len()).collect(), shared, types: PhantomData })
    }

    /// Gives types to a subgraph of a file or to a [custom node](crate::Loader::custom_node), and fails
    /// if they are not its own. `arguments` names the ports that `A` feeds, and `R` has all its outputs.
    ///
    /// The other ports keep their defaults. As in a file, a custom node's `#parameter` and `#switch`
    /// become the caller's.
    pub fn from_node(def: Arc<NodeDef>, arguments: &[&str]) -> Result<Self, Diagnostics> {
        check_count(def.name(), "arguments", A::TYPES.len(), arguments.len())?;
        check_count(def.name(), "results", R::TYPES.len(), def.outputs().len())?;
        let (signature, mut faults) = (&def.signatures()[0], Diagnostics::default());
        let mut ports = Vec::new();
        for (name, &given) in arguments.iter().zip(A::TYPES) {
            let Some(port) = faults.keep(def.find_port(name)) else { continue };
            if let Some(own) = signature.input(port).filter(|&own| !is_alike(own, given)) {
                faults.push(mismatch(&def, name, own, given));
            }
            ports.push(port);
        }
        for ((name, &own), &given) in def.outputs().iter().zip(signature.outputs()).zip(R::TYPES) {
            if !is_alike(own, given) {
                faults.push(mismatch(&def, name, own, given));
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let exposed = def.custom().map_or(&[][..], |custom| &custom.exposed);
        let shared = exposed.iter().filter(|own| !arguments.contains(&own.name.as_str()));
        let shared = shared.cloned().collect();
        Ok(Subgraph { def, arguments: ports, shared, types: PhantomData })
    }

    /// Adds a use of it to a graph, and returns a wire for each result.
    pub fn call<'g>(
        &self,
        builder: &'g GraphBuilder,
        arguments: impl Operands<Types = A>,
    ) -> R::Wires<'g> {
        let mut node = Node::new(self.def.clone());
        for (&port, input) in self.arguments.iter().zip(arguments.into_inputs(builder)) {
            node.link(port, Link { input, place: None });
        }
        for parameter in &self.shared {
            node = node.wired(&parameter.name, builder.share(parameter.clone()));
        }
        builder.results::<R>(node)
    }

    /// Its kind of node, as [`Loader::add_node`](crate::Loader::add_node) takes it.
    pub fn node(&self) -> &Arc<NodeDef> {
        &self.def
    }
}

/// The input of a subgraph that stands for a parameter of the graph around it.
pub(super) fn as_port(parameter: &Parameter) -> Parameter {
    let kind = match parameter.kind {
        ParameterKind::Global | ParameterKind::Object => ParameterKind::Value,
        ParameterKind::Feature if parameter.ty() == Type::Integer => ParameterKind::Fixed,
        ParameterKind::Feature => ParameterKind::Switch,
        own @ (ParameterKind::Value | ParameterKind::Fixed | ParameterKind::Switch) => own,
    };
    // The port is always connected, so it needs no default. An image as its default would only make
    // a pack store that image.
    let default = match parameter.ty() {
        Type::Texture => Value::neutral(Type::Texture),
        _ => parameter.default.clone(),
    };
    Parameter { kind, default, ..parameter.clone() }
}

/// Colours and vectors of one width stand for each other, and WGSL has only the vectors.
fn is_alike(a: Type, b: Type) -> bool {
    a.converts_to(b) && b.converts_to(a)
}

fn mismatch(def: &NodeDef, port: &str, own: Type, given: Type) -> Diagnostic {
    let message = format!("`{port}` of `{}` has type {own}, not {given}", def.name());
    Diagnostic::error(Code::TypeMismatch, message)
        .with_help(format!("use the Rust type that stands for {own}"))
}

fn check_count(name: &str, things: &str, types: usize, names: usize) -> Result<(), Diagnostic> {
    if types == names {
        return Ok(());
    }
    let message = format!("`{name}` has {names} {things}, but the Rust type has {types}");
    Err(Diagnostic::error(Code::TypeMismatch, message).with_help("give each of them one type"))
}
