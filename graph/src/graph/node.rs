//! One node of a graph, and what feeds its ports.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::{Code, Diagnostic, Geometry, NodeDef, Place, Type, Value};

/// A node of one graph. The ids of removed nodes are not used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) u32);

/// A parameter of one graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ParameterId(pub(crate) u32);

impl NodeId {
    /// The index of the node in a side table of [`Graph::node_capacity`](crate::Graph) entries.
    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ParameterId {
    /// The parameter's position in [`Graph::parameters`](crate::Graph::parameters).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What feeds a port.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// A literal.
    Value(Value),
    /// A parameter or a switch.
    Parameter(ParameterId),
    /// A node's output, by its position in [`NodeDef::outputs`].
    Output(NodeId, usize),
}

impl Input {
    /// The node that this reads, if it reads one.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Input::Output(node, _) => Some(node),
            Input::Value(_) | Input::Parameter(_) => None,
        }
    }

    pub(crate) fn literal(&self) -> Option<&Value> {
        match self {
            Input::Value(value) => Some(value),
            Input::Parameter(_) | Input::Output(..) => None,
        }
    }
}

impl From<NodeId> for Input {
    fn from(node: NodeId) -> Input {
        Input::Output(node, 0)
    }
}

impl From<ParameterId> for Input {
    fn from(parameter: ParameterId) -> Input {
        Input::Parameter(parameter)
    }
}

impl<T: Into<Value>> From<T> for Input {
    fn from(value: T) -> Input {
        Input::Value(value.into())
    }
}

/// An input, and where a file wrote it.
#[derive(Clone, Debug)]
pub struct Link {
    /// What feeds the port.
    pub input: Input,
    /// Where a file says so.
    pub place: Option<Place>,
}

/// A use of a [`NodeDef`].
///
/// ```
/// use matgraph::Type;
/// use matgraph::graph::Node;
///
/// let half = Node::builtin("multiply")?.typed(Type::Vector2).with("in1", 0.5)?;
/// assert_eq!(half.input("in1"), Some(&[0.5, 0.5].into()));
/// assert_eq!(half.input("in2"), None);
/// # Ok::<(), matgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Node {
    def: Arc<NodeDef>,
    pub(crate) name: Option<SmolStr>,
    declared: Option<Type>,
    /// Sorted by port. A port that is not listed has its default.
    pub(crate) links: Vec<(usize, Link)>,
    place: Option<Place>,
}

impl Node {
    /// A node with every port at its default.
    pub fn new(def: Arc<NodeDef>) -> Node {
        Node { def, name: None, declared: None, links: Vec::new(), place: None }
    }

    /// A node of the standard library, by its MaterialX name.
    pub fn builtin(op: &str) -> Result<Node, Diagnostic> {
        match NodeDef::builtin(op) {
            Some(def) => Ok(Node::new(def)),
            None => Err(unknown_node(op, [])),
        }
    }

    /// A node that our own code names, so that it must exist.
    pub(crate) fn standard(op: &str) -> Node {
        Node::new(NodeDef::builtin(op).expect("the node is in the library"))
    }

    /// The node that reads a built-in input.
    pub fn geometry(geometry: Geometry) -> Node {
        let (op, space) = geometry.node();
        let node = Node::standard(op).typed(geometry.ty());
        match space {
            Some(space) => node.wired("space", space),
            None => node,
        }
    }

    /// Gives the node a name, which may be any text.
    pub fn named(self, name: &str) -> Node {
        Node { name: Some(name.into()), ..self }
    }

    /// States the type of the first output. Otherwise the narrowest signature that fits is taken.
    pub fn typed(mut self, ty: Type) -> Node {
        // A stated type that rules out no signature is dropped, so that equal graphs have equal
        // nodes.
        let is_only_type = self.def.signatures().iter().all(|s| s.outputs()[0] == ty);
        self.declared = (!is_only_type).then_some(ty);
        for (port, link) in std::mem::take(&mut self.links) {
            self.link(port, link);
        }
        self
    }

    /// States where a file declares the node.
    pub fn at(self, place: Place) -> Node {
        Node { place: Some(place), ..self }
    }

    /// Feeds a port.
    pub fn with(mut self, port: &str, input: impl Into<Input>) -> Result<Node, Diagnostic> {
        let port = self.def.find_port(port)?;
        self.link(port, Link { input: input.into(), place: None });
        Ok(self)
    }

    /// Feeds a port that our own code names, so that it must exist.
    pub(crate) fn wired(self, port: &str, input: impl Into<Input>) -> Node {
        self.with(port, input).expect("the port is in the library")
    }

    pub(crate) fn link(&mut self, port: usize, mut link: Link) {
        if let Input::Value(value) = &mut link.input {
            *value = self.settle(port, value);
        }
        match self.links.binary_search_by_key(&port, |entry| entry.0) {
            Ok(at) => self.links[at].1 = link,
            Err(at) => self.links.insert(at, (port, link)),
        }
    }

    /// Drops the links that carry an empty closure. They mean the same as no link, and files do not
    /// keep them.
    #[cfg(feature = "blend")]
    pub(crate) fn without_empty_links(mut self) -> Node {
        self.links.retain(|(_, link)| !matches!(link.input, Input::Value(Value::Nothing(_))));
        self
    }

    /// Converts a literal to its port's type where that is known, however the literal was spelt.
    fn settle(&self, port: usize, value: &Value) -> Value {
        let settled = self.port_type(port).and_then(|ty| value.convert(ty));
        settled.unwrap_or_else(|| value.clone())
    }

    /// The type of a port, if it does not depend on what is connected.
    pub(crate) fn port_type(&self, port: usize) -> Option<Type> {
        let mut types =
            self.def.signatures_giving(self.declared).filter_map(|(_, s)| s.input(port));
        let first = types.next()?;
        types.all(|ty| ty == first).then_some(first)
    }

    /// The kind of node.
    pub fn def(&self) -> &Arc<NodeDef> {
        &self.def
    }

    /// The node's name. Parts of expressions have none.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The type stated with [`Node::typed`].
    pub fn declared_type(&self) -> Option<Type> {
        self.declared
    }

    /// Where a file declares the node.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// What feeds the port called `port`, unless it has its default.
    pub fn input(&self, port: &str) -> Option<&Input> {
        self.link_at(self.def.port_index(port)?).map(|link| &link.input)
    }

    /// Where a file says what feeds the port called `port`.
    pub fn input_place(&self, port: &str) -> Option<&Place> {
        self.link_at(self.def.port_index(port)?)?.place.as_ref()
    }

    pub(crate) fn link_at(&self, port: usize) -> Option<&Link> {
        let at = self.links.binary_search_by_key(&port, |entry| entry.0).ok()?;
        Some(&self.links[at].1)
    }

    /// The ports that do not have their default, by name.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &Input)> {
        self.links.iter().map(|(port, link)| (self.def.ports()[*port].name(), &link.input))
    }

    /// The ports that do not have their default, by position.
    #[doc(hidden)]
    pub fn links(&self) -> &[(usize, Link)] {
        &self.links
    }

    /// How messages name the node.
    #[doc(hidden)]
    pub fn describe(&self) -> String {
        match self.name() {
            Some(name) if name != self.def.name() => format!("`{name}` ({})", self.def.name()),
            _ => format!("`{}`", self.def.name()),
        }
    }
}

/// The error for a kind of node that is neither built in nor among `own`.
pub(crate) fn unknown_node<'a>(op: &str, own: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let builtins = NodeDef::builtin_names().map(|name| name as &str);
    Diagnostic::error(Code::UnknownNode, format!("there is no node `{op}`"))
        .with_help("`matgraph nodes` lists the nodes")
        .suggest(op, own.into_iter().chain(builtins))
}
