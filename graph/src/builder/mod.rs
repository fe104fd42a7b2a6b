//! A typed way to build graphs in Rust, in which arithmetic on wires adds nodes.
//!
//! - A wire is a `Copy` handle into its builder, with a Rust type. A wrong type does not compile.
//! - Other errors are collected, and surface together at `finish`, so that an expression needs no
//!   `?`.
//! - The result is an ordinary graph, the same as a file gives.

mod closures;
mod functions;
mod inputs;
mod loops;
pub mod models;
mod operators;
mod results;
mod subgraph;
mod surface;
mod tuples;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::closures::{Bsdf, Displacement, Edf, Surface, Vdf};
pub use self::operators::{Combine, Numeric, Vector};
pub use self::results::{ExtraPassBuilder, Field, TargetBuilder};
pub use self::subgraph::Subgraph;
pub use self::surface::SurfaceBuilder;
pub use self::tuples::{Operands, Values};
use crate::value::Sealed;
use crate::{
    Code, Color, Diagnostic, Diagnostics, Graph, Input, Node, NodeDef, NodeId, Parameter,
    ParameterKind, Rgba, Terminal, Texture, Type, UvTransform, Value, ValueType,
};

/// Builds a [`Graph`] from typed [`Wire`]s.
///
/// A type error is a Rust compile error. Other faults, such as a name used twice, surface once,
/// at [`finish`](GraphBuilder::finish).
///
/// ```
/// use matgraph::{Color, GraphBuilder};
///
/// let g = GraphBuilder::new("worn_paint");
/// let paint = g.param("paint", Color::srgb(0.7, 0.1, 0.1));
/// let wear = ((g.uv() * 12.0).noise() - 0.4).saturate();
/// g.surface().base_color(paint * (1.0 - wear)).roughness(0.3 + wear * 0.5);
/// let graph = g.finish()?;
/// # assert_eq!(graph.parameters().len(), 1);
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
///
/// A 2D vector cannot be added to a 3D one:
///
/// ```compile_fail,E0277
/// let g = matgraph::GraphBuilder::new("wrong");
/// let _ = g.uv() + g.position();
/// ```
pub struct GraphBuilder(RefCell<State>);

struct State {
    graph: Graph,
    /// What each wire carries.
    wires: Vec<Input>,
    /// The type of each node's output that has a wire. A loop needs it for the wires that enter it.
    types: FxHashMap<(NodeId, usize), Type>,
    faults: Diagnostics,
}

/// A value in a graph that is being built. `T` is the Rust type of such a value.
pub struct Wire<'g, T> {
    builder: &'g GraphBuilder,
    index: usize,
    carries: PhantomData<fn() -> T>,
}

impl<T> Clone for Wire<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Wire<'_, T> {}

#[cfg(any(feature = "glam", feature = "mint"))]
impl<'g, T> Wire<'g, T> {
    /// The same wire, under another Rust type that stands for its type.
    pub(crate) fn retyped<U>(self) -> Wire<'g, U> {
        Wire { builder: self.builder, index: self.index, carries: PhantomData }
    }
}

/// A wire or a literal. It is sealed.
pub trait Operand: Sealed {
    /// The type that it carries.
    type Type;

    #[doc(hidden)]
    fn into_input(self, builder: &GraphBuilder) -> Input;
}

impl<T> Sealed for Wire<'_, T> {}

impl<T> Operand for Wire<'_, T> {
    type Type = T;

    fn into_input(self, builder: &GraphBuilder) -> Input {
        if !std::ptr::eq(self.builder, builder) {
            builder.keep::<()>(Err(crate::graph::not_in_graph()));
        }
        self.builder.0.borrow().wires[self.index].clone()
    }
}

macro_rules! literal_operands {
    ($($rust:ty),*) => {$(
        impl Operand for $rust {
            type Type = $rust;

            fn into_input(self, _: &GraphBuilder) -> Input {
                self.into()
            }
        }
    )*};
}

literal_operands!(bool, i32, f32, Color, Rgba, [f32; 2], [f32; 3], [f32; 4]);
literal_operands!([[f32; 3]; 3], [[f32; 4]; 4], UvTransform, Texture);

impl Sealed for &str {}

impl Operand for &str {
    type Type = String;

    fn into_input(self, _: &GraphBuilder) -> Input {
        self.into()
    }
}

/// Any node, with its ports fed by name. Its types are checked at `finish`.
#[must_use = "the node is added by `out`"]
pub struct NodeBuilder<'g> {
    builder: &'g GraphBuilder,
    /// The node, or `None` if its kind does not exist. Its ports then add no further errors.
    node: Option<Node>,
}

impl GraphBuilder {
    /// Starts an empty graph.
    pub fn new(name: &str) -> GraphBuilder {
        let (wires, types, faults) = Default::default();
        GraphBuilder(RefCell::new(State { graph: Graph::new(name), wires, types, faults }))
    }

    /// Adds a parameter that instances may override.
    pub fn param<T: ValueType>(&self, name: &str, default: T) -> Wire<'_, T> {
        self.param_with(name, default, |_| {})
    }

    /// Adds a parameter, and lets `describe` set its label, group, range and so on.
    pub fn param_with<T: ValueType>(
        &self,
        name: &str,
        default: T,
        describe: impl FnOnce(&mut Parameter),
    ) -> Wire<'_, T> {
        let mut parameter = Parameter::new(name, default);
        describe(&mut parameter);
        self.declare(parameter)
    }

    /// Adds a switch that is on or off.
    pub fn switch(&self, name: &str, default: bool) -> Wire<'_, bool> {
        self.declare(Parameter::switch(name, default))
    }

    /// Adds a switch between named choices.
    pub fn choice(&self, name: &str, default: &str, choices: &[&str]) -> Wire<'_, String> {
        self.declare(Parameter::choice(name, default, choices))
    }

    /// Reads a value that the host sets for all materials. `default` applies until it does.
    ///
    /// Like an object value or a feature, it may be read any number of times with the same default.
    pub fn global<T: ValueType>(&self, name: &str, default: T) -> Wire<'_, T> {
        self.param_with(name, default, |global| global.kind = ParameterKind::Global)
    }

    /// Reads a value that the host gives with each object, or `default` where it gives none.
    pub fn object_value<T: ValueType>(&self, name: &str, default: T) -> Wire<'_, T> {
        self.param_with(name, default, |value| value.kind = ParameterKind::Object)
    }

    /// Reads a flag or an integer of the host's pass, or `default` if the host has no such feature.
    pub fn feature<T: ValueType>(&self, name: &str, default: T) -> Wire<'_, T> {
        self.param_with(name, default, |feature| feature.kind = ParameterKind::Feature)
    }

    /// A literal, as a wire.
    pub fn value<T: ValueType>(&self, value: T) -> Wire<'_, T> {
        self.wire(Input::Value(value.into()))
    }

    /// Starts any node of the standard library, by its MaterialX name.
    pub fn node(&self, op: &str) -> NodeBuilder<'_> {
        NodeBuilder { builder: self, node: self.keep(Node::builtin(op)) }
    }

    /// Starts a use of a subgraph or a custom node, with its ports fed by name. A [`Subgraph`] has
    /// typed arguments instead.
    pub fn call(&self, subgraph: &Arc<NodeDef>) -> NodeBuilder<'_> {
        NodeBuilder { builder: self, node: Some(Node::new(subgraph.clone())) }
    }

    /// Checks the graph and returns it, or every fault.
    pub fn finish(self) -> Result<Graph, Diagnostics> {
        let graph = self.finish_unchecked()?;
        graph.check().map(|_| graph)
    }

    fn finish_unchecked(self) -> Result<Graph, Diagnostics> {
        let State { graph, faults, .. } = self.0.into_inner();
        if faults.is_empty() { Ok(graph) } else { Err(faults) }
    }

    /// Declares a value of the host's. The host has only one of each name, so every function that
    /// reads it may declare it again.
    fn declare<T>(&self, parameter: Parameter) -> Wire<'_, T> {
        let is_hosts = parameter.kind.is_hosts();
        self.wire(if is_hosts { self.share(parameter) } else { self.declare_input(parameter) })
    }

    fn declare_input(&self, parameter: Parameter) -> Input {
        let stand_in = Input::Value(parameter.default.clone());
        let added = self.0.borrow_mut().graph.add_parameter(parameter);
        self.keep(added).map_or(stand_in, Input::from)
    }

    /// Declares a parameter, unless the graph has one of that name, kind and default.
    fn share(&self, parameter: Parameter) -> Input {
        let Some(Input::Parameter(id)) = self.0.borrow().graph.lookup(&parameter.name) else {
            return self.declare_input(parameter);
        };
        let known = self.0.borrow().graph.parameters()[id.index()].clone();
        if (known.kind, &known.default, &known.choices)
            == (parameter.kind, &parameter.default, &parameter.choices)
        {
            return id.into();
        }
        let message = format!("`{}` is declared twice, in different ways", parameter.name);
        let help = "give both the same kind, type and default, or rename one of them";
        self.keep::<()>(Err(Diagnostic::error(Code::DuplicateName, message).with_help(help)));
        parameter.default.into()
    }

    fn keep<T>(&self, result: Result<T, Diagnostic>) -> Option<T> {
        self.0.borrow_mut().faults.keep(result)
    }

    fn wire<T>(&self, input: Input) -> Wire<'_, T> {
        let wires = &mut self.0.borrow_mut().wires;
        wires.push(input);
        Wire { builder: self, index: wires.len() - 1, carries: PhantomData }
    }

    fn typed_wire<T: ValueType>(&self, input: Input) -> Wire<'_, T> {
        if let Input::Output(node, output) = input {
            self.0.borrow_mut().types.insert((node, output), T::TYPE);
        }
        self.wire(input)
    }

    /// A wire to go on with, after an error has been recorded.
    fn stand_in<T: ValueType>(&self) -> Wire<'_, T> {
        self.wire(Value::neutral(T::TYPE).into())
    }

    fn insert(&self, node: Node) -> NodeId {
        self.0.borrow_mut().graph.add_unnamed(node)
    }

    fn add<T: ValueType>(&self, node: Node) -> Wire<'_, T> {
        self.typed_wire(self.insert(node).into())
    }

    /// Adds a node, and returns a wire for each of its first outputs.
    fn results<V: Values>(&self, node: Node) -> V::Wires<'_> {
        let node = self.insert(node);
        V::wires(self, &Vec::from_iter((0..V::TYPES.len()).map(|at| Input::Output(node, at))))
    }
}

impl<'g> NodeBuilder<'g> {
    /// Feeds a port.
    pub fn with(mut self, port: &str, value: impl Operand) -> NodeBuilder<'g> {
        let link = crate::Link { input: value.into_input(self.builder), place: None };
        if let Some(node) = &mut self.node
            && let Some(port) = self.builder.keep(node.def().find_port(port))
        {
            node.link(port, link);
        }
        self
    }

    /// Adds the node, and returns its first output.
    pub fn out<T: ValueType>(self) -> Wire<'g, T> {
        match self.node {
            Some(node) => self.builder.add(node.typed(T::TYPE)),
            None => self.builder.stand_in(),
        }
    }

    /// Adds the node, and returns the output called `name`.
    pub fn out_named<T: ValueType>(self, name: &str) -> Wire<'g, T> {
        let output =
            self.node.as_ref().and_then(|node| self.builder.keep(node.def().find_output(name)));
        match self.node.zip(output) {
            Some((node, output)) => {
                self.builder.typed_wire(Input::Output(self.builder.insert(node), output))
            }
            None => self.builder.stand_in(),
        }
    }

    /// Adds the node as the graph's surface. It must be a shading model.
    pub fn as_surface(self) {
        let Some(node) = self.node else { return };
        let node = self.builder.insert(node);
        self.builder.0.borrow_mut().graph.set_terminal(Terminal::Surface, node);
    }
}
