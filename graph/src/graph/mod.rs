//! The graph that people author, and the untyped API that edits it. Every reader and the builder
//! produce one.
//!
//! - Parameters, switches and named nodes share one namespace.
//! - Edits keep ports and ids valid. Types and cycles are left to [`Graph::check`], so that an
//!   editor can hold an unfinished graph.
//! - Nodes refer to one another by id, and the id of a removed node is never used again.

pub(crate) mod equality;
pub(crate) mod geometry;
pub(crate) mod layout;
pub(crate) mod node;
pub(crate) mod order;
pub(crate) mod parameter;
mod results;
pub(crate) mod terminal;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smol_str::SmolStr;

use self::terminal::{ExtraPass, Terminals};
use crate::{
    Code, Diagnostic, Input, Link, Node, NodeId, Parameter, ParameterId, PortDefault, RenderState,
    Script, Texture, Value,
};

/// A DAG of nodes with parameters, switches and outputs.
///
/// Two graphs are equal when they mean the same: the names and order of nodes do not count.
///
/// ```
/// use matgraph::Graph;
/// use matgraph::graph::{Node, Parameter, Terminal};
///
/// let mut graph = Graph::new("speckled");
/// let amount = graph.add_parameter(Parameter::new("amount", 0.5))?;
/// let noise = graph.add(Node::builtin("noise3d")?.with("amplitude", amount)?)?;
/// let surface = graph.add(Node::builtin("open_pbr_surface")?.with("base_metalness", noise)?)?;
/// graph.set_terminal(Terminal::Surface, surface);
/// graph.check()?;
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Graph {
    name: SmolStr,
    parameters: Vec<Parameter>,
    nodes: Vec<Option<Node>>,
    names: IndexMap<SmolStr, Named, FxBuildHasher>,
    pub(crate) terminals: Terminals,
    passes: Vec<ExtraPass>,
    outputs: IndexMap<SmolStr, Link, FxBuildHasher>,
    /// The surfaces that stand in on some of the host's shading paths.
    paths: IndexMap<SmolStr, Link, FxBuildHasher>,
    state: RenderState,
    skipped_passes: Vec<SmolStr>,
    shader: Option<Script>,
    pub(crate) layout: Box<layout::Layout>,
}

#[derive(Clone, Copy, Debug)]
enum Named {
    Node(NodeId),
    Parameter(ParameterId),
}

impl Graph {
    /// An empty graph.
    pub fn new(name: &str) -> Graph {
        Graph { name: name.into(), ..Graph::default() }
    }

    /// The graph's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The render state.
    pub fn state(&self) -> RenderState {
        self.state
    }

    /// Sets the render state.
    pub fn set_state(&mut self, state: impl Into<RenderState>) {
        self.state = state.into();
    }

    /// Leaves the material out of the host's passes of this name.
    pub fn skip_pass(&mut self, pass: &str) {
        self.skipped_passes.push(pass.into());
    }

    /// The names of the passes that leave the material out.
    pub fn skipped_passes(&self) -> impl Iterator<Item = &str> {
        self.skipped_passes.iter().map(SmolStr::as_str)
    }

    /// Makes the material a whole hand-written shader, which takes the place of a pass's code and
    /// reads the parameters with `mg_parameters`.
    pub fn set_shader(&mut self, script: Script) {
        self.shader = Some(script);
    }

    /// The hand-written shader, if the material is one.
    pub fn shader(&self) -> Option<&Script> {
        self.shader.as_ref()
    }

    /// Adds a parameter or a switch. Its name must be free.
    pub fn add_parameter(&mut self, parameter: Parameter) -> Result<ParameterId, Diagnostic> {
        let id = ParameterId(self.parameters.len() as u32);
        let claimed = self.claim(&parameter.name, Named::Parameter(id));
        claimed.map_err(|error| error.at(parameter.place.clone()))?;
        self.parameters.push(parameter);
        Ok(id)
    }

    /// The parameters and switches, in the order in which they were added.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub(crate) fn rename(&mut self, name: &str) {
        self.name = name.into();
    }

    /// The parameters, for editing. Their names must not be changed.
    pub(crate) fn parameters_mut(&mut self) -> &mut [Parameter] {
        &mut self.parameters
    }

    /// The parameters' defaults in their order, then the literals on ports.
    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let links = self.nodes.iter_mut().flatten().flat_map(|node| &mut node.links);
        let literals = links.filter_map(|(_, link)| match &mut link.input {
            Input::Value(value) => Some(value),
            _ => None,
        });
        self.parameters.iter_mut().map(|parameter| &mut parameter.default).chain(literals)
    }

    /// The literals on its ports, terminals and outputs.
    pub(crate) fn literals(&self) -> impl Iterator<Item = &Value> {
        let links = self.nodes().flat_map(|(_, node)| &node.links).map(|(_, link)| link);
        links.chain(self.roots()).filter_map(|link| link.input.literal())
    }

    /// Every texture that it has as a literal, and those of its subgraphs and custom nodes.
    pub fn textures(&self) -> Vec<&Texture> {
        let mut pending = vec![self];
        let mut seen = FxHashSet::default();
        let mut textures = Vec::new();
        while let Some(graph) = pending.pop() {
            textures.extend(graph.literals().filter_map(Value::texture));
            let defs = graph.nodes().map(|(_, node)| node.def());
            for def in
                defs.filter(|def| def.builtin_name().is_none() && seen.insert(Arc::as_ptr(def)))
            {
                pending.extend(def.subgraph());
                let defaults =
                    (0..def.ports().len()).filter_map(|port| def.signatures()[0].default(port));
                textures.extend(defaults.filter_map(|default| match default {
                    PortDefault::Value(value) => value.texture(),
                    PortDefault::Geometry(_) => None,
                }));
            }
        }
        textures
    }

    /// The parameter or switch called `name`.
    pub fn find_parameter(&self, name: &str) -> Result<ParameterId, Diagnostic> {
        if let Some(Named::Parameter(id)) = self.names.get(name) {
            return Ok(*id);
        }
        let message = format!("`{}` has no parameter or switch `{name}`", self.name);
        let known = self.parameters.iter().map(|parameter| parameter.name.as_str());
        Err(Diagnostic::error(Code::UnknownParameter, message).suggest(name, known))
    }

    /// Adds a node. Its name, if it has one, must be free.
    pub fn add(&mut self, node: Node) -> Result<NodeId, Diagnostic> {
        let id = self.reserve(node.name()).map_err(|error| error.at(node.place().cloned()))?;
        self.fill(id, node);
        Ok(id)
    }

    /// Adds a node that has no name, which cannot fail.
    pub(crate) fn add_unnamed(&mut self, node: Node) -> NodeId {
        debug_assert!(node.name.is_none());
        self.nodes.push(Some(node));
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Takes an id and a name for a node that others refer to before it is read.
    pub(crate) fn reserve(&mut self, name: Option<&str>) -> Result<NodeId, Diagnostic> {
        let id = NodeId(self.nodes.len() as u32);
        if let Some(name) = name {
            self.claim(name, Named::Node(id))?;
        }
        self.nodes.push(None);
        Ok(id)
    }

    /// Names a node that has no name yet, with one that is free.
    pub(crate) fn name_node(&mut self, id: NodeId, name: &str) {
        self.claim(name, Named::Node(id)).expect("the name is free");
        self.node_mut(id).expect("the node is in the graph").name = Some(name.into());
    }

    pub(crate) fn fill(&mut self, id: NodeId, node: Node) {
        self.nodes[id.index()] = Some(node);
    }

    fn claim(&mut self, name: &str, named: Named) -> Result<(), Diagnostic> {
        if let indexmap::map::Entry::Vacant(entry) = self.names.entry(name.into()) {
            entry.insert(named);
            return Ok(());
        }
        Err(Diagnostic::error(Code::DuplicateName, format!("the name `{name}` is taken"))
            .with_help("parameters, switches and nodes share one namespace; rename one of them"))
    }

    /// Removes a node. The ports that it fed return to their defaults.
    pub fn remove(&mut self, id: NodeId) -> Option<Node> {
        let node = self.nodes.get_mut(id.index())?.take()?;
        if let Some(name) = node.name() {
            self.names.swap_remove(name);
        }
        let stays = |link: &Link| link.input.node() != Some(id);
        for other in self.nodes.iter_mut().flatten() {
            other.links.retain(|(_, link)| stays(link));
        }
        let extra = self.passes.iter_mut().flat_map(|pass| pass.terminals.0.iter_mut());
        for terminal in self.terminals.0.iter_mut().chain(extra) {
            terminal.take_if(|link| !stays(link));
        }
        self.outputs.retain(|_, link| stays(link));
        self.paths.retain(|_, link| stays(link));
        Some(node)
    }

    /// Removes the nodes whose index is at least `first`, which must have no names. Wires from them
    /// stay, so that the check reports them.
    pub(crate) fn take_nodes_from(&mut self, first: usize) -> Vec<(NodeId, Node)> {
        let slots = (first as u32..).zip(&mut self.nodes[first..]);
        slots.filter_map(|(index, slot)| Some((NodeId(index), slot.take()?))).collect()
    }

    /// Feeds a port of `node` with a literal, a parameter or another node.
    pub fn connect(
        &mut self,
        node: NodeId,
        port: &str,
        input: impl Into<Input>,
    ) -> Result<(), Diagnostic> {
        let node = self.node_mut(node)?;
        let port = node.def().find_port(port)?;
        node.link(port, Link { input: input.into(), place: None });
        Ok(())
    }

    /// Returns a port to its default.
    pub fn disconnect(&mut self, node: NodeId, port: &str) -> Result<(), Diagnostic> {
        let node = self.node_mut(node)?;
        let port = node.def().find_port(port)?;
        node.links.retain(|entry| entry.0 != port);
        Ok(())
    }

    /// The output called `output` of `node`, to connect to a port.
    pub fn output_of(&self, node: NodeId, output: &str) -> Result<Input, Diagnostic> {
        let def = self.node(node).ok_or_else(not_in_graph)?.def();
        Ok(Input::Output(node, def.find_output(output)?))
    }

    /// The node with this id, unless it was removed.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.index())?.as_ref()
    }

    pub(crate) fn node_mut(&mut self, id: NodeId) -> Result<&mut Node, Diagnostic> {
        self.nodes.get_mut(id.index()).and_then(Option::as_mut).ok_or_else(not_in_graph)
    }

    /// The nodes, in the order in which they were added.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (0..).zip(&self.nodes).filter_map(|(index, node)| Some((NodeId(index), node.as_ref()?)))
    }

    /// How many nodes and parameters it holds.
    pub(crate) fn size(&self) -> usize {
        self.nodes.len() + self.parameters.len()
    }

    /// The length of a side table that has an entry for every node.
    #[doc(hidden)]
    pub fn node_capacity(&self) -> usize {
        self.nodes.len()
    }

    /// The parameter, switch or node called `name`.
    pub fn lookup(&self, name: &str) -> Option<Input> {
        self.names.get(name).map(|named| match *named {
            Named::Node(node) => node.into(),
            Named::Parameter(parameter) => parameter.into(),
        })
    }

    /// The names of the parameters, switches and nodes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(SmolStr::as_str)
    }
}

pub(crate) fn not_in_graph() -> Diagnostic {
    Diagnostic::error(Code::UnknownName, "this node, output or parameter is not in the graph")
        .with_help("it was removed, or belongs to another graph")
}
