//! A typed way to build graphs, in which arithmetic makes nodes.

mod functions;
mod operators;
mod surface;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

pub use self::operators::{Combine, Numeric, Vector};
pub use self::surface::SurfaceBuilder;
use crate::value::Sealed;
use crate::{
    Color, Diagnostic, Diagnostics, Geometry, Graph, Input, Node, NodeDef, NodeId, Parameter,
    ParameterKind, RenderState, Rgba, Terminal, Texture, UvTransform, Value, ValueType,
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
    /// `None` for a kind that does not exist, whose ports then add no faults of their own.
    node: Option<Node>,
}

impl GraphBuilder {
    /// Starts an empty graph.
    pub fn new(name: &str) -> GraphBuilder {
        let state =
            State { graph: Graph::new(name), wires: Vec::new(), faults: Default::default() };
        GraphBuilder(RefCell::new(state))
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

    /// The first set of texture coordinates, with v pointing up.
    pub fn uv(&self) -> Wire<'_, [f32; 2]> {
        self.add(Node::geometry(Geometry::Uv))
    }

    /// The position in object space.
    pub fn position(&self) -> Wire<'_, [f32; 3]> {
        self.add(Node::geometry(Geometry::Position))
    }

    /// The position in world space.
    pub fn world_position(&self) -> Wire<'_, [f32; 3]> {
        self.add(Node::geometry(Geometry::WorldPosition))
    }

    /// The normal in world space.
    pub fn world_normal(&self) -> Wire<'_, [f32; 3]> {
        self.add(Node::geometry(Geometry::WorldNormal))
    }

    /// The first vertex colour.
    pub fn vertex_color(&self) -> Wire<'_, Rgba> {
        self.add(Node::geometry(Geometry::VertexColor))
    }

    /// The host's time, in seconds.
    pub fn time(&self) -> Wire<'_, f32> {
        self.add(Node::geometry(Geometry::Time))
    }

    /// Starts any node of the standard library, by its MaterialX name.
    pub fn node(&self, op: &str) -> NodeBuilder<'_> {
        NodeBuilder { builder: self, node: self.keep(Node::builtin(op)) }
    }

    /// Starts a use of a subgraph or a custom node; see [`NodeDef::from_subgraph`].
    pub fn call(&self, subgraph: &Arc<NodeDef>) -> NodeBuilder<'_> {
        NodeBuilder { builder: self, node: Some(Node::new(subgraph.clone())) }
    }

    /// Moves each vertex, in world space.
    pub fn vertex_offset(&self, offset: impl Operand<Type = [f32; 3]>) {
        self.terminal(Terminal::VertexOffset, offset);
    }

    /// Replaces each vertex's normal, in world space.
    pub fn vertex_normal(&self, normal: impl Operand<Type = [f32; 3]>) {
        self.terminal(Terminal::VertexNormal, normal);
    }

    /// Moves each pixel's depth away from the camera, along the view.
    pub fn depth_offset(&self, offset: impl Operand<Type = f32>) {
        self.terminal(Terminal::DepthOffset, offset);
    }

    /// Sets the opacity below which a masked material is cut away.
    pub fn alpha_cutoff(&self, cutoff: impl Operand<Type = f32>) {
        self.terminal(Terminal::AlphaCutoff, cutoff);
    }

    /// Sets the render state.
    pub fn state(&self, state: impl Into<RenderState>) {
        self.0.borrow_mut().graph.set_state(state);
    }

    /// Adds a named output: something to bake, or a result of a subgraph.
    pub fn output(&self, name: &str, value: impl Operand) {
        let input = value.into_input(self);
        self.0.borrow_mut().graph.set_output(name, input);
    }

    /// Checks the graph and returns it, or every fault.
    pub fn finish(self) -> Result<Graph, Diagnostics> {
        let State { graph, faults, .. } = self.0.into_inner();
        if !faults.is_empty() {
            return Err(faults);
        }
        graph.check().map(|_| graph)
    }

    fn terminal(&self, terminal: Terminal, value: impl Operand) {
        let input = value.into_input(self);
        self.0.borrow_mut().graph.set_terminal(terminal, input);
    }

    fn declare<T>(&self, parameter: Parameter) -> Wire<'_, T> {
        let stand_in = Input::Value(parameter.default.clone());
        let added = self.0.borrow_mut().graph.add_parameter(parameter);
        self.wire(self.keep(added).map_or(stand_in, Input::from))
    }

    fn keep<T>(&self, result: Result<T, Diagnostic>) -> Option<T> {
        self.0.borrow_mut().faults.keep(result)
    }

    fn wire<T>(&self, input: Input) -> Wire<'_, T> {
        let wires = &mut self.0.borrow_mut().wires;
        wires.push(input);
        Wire { builder: self, index: wires.len() - 1, carries: PhantomData }
    }

    /// Takes the place of a wire whose fault is kept.
    fn stand_in<T: ValueType>(&self) -> Wire<'_, T> {
        self.wire(Value::neutral(T::TYPE).into())
    }

    fn insert(&self, node: Node) -> NodeId {
        self.0.borrow_mut().graph.add_unnamed(node)
    }

    fn add<T>(&self, node: Node) -> Wire<'_, T> {
        self.wire(self.insert(node).into())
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
                self.builder.wire(Input::Output(self.builder.insert(node), output))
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
