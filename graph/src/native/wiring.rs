//! Turns node tables and the values on their ports into the nodes of a graph.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::graph::node::unknown_node;
use crate::tree::{Entry, Kind, Reader, Tree, find};
use crate::{Code, Diagnostic, Graph, Input, Link, Node, NodeDef, NodeId, Place, Type};

/// The file's subgraphs and custom nodes. `None` for one whose diagnostics are already reported.
pub(super) type Subgraphs = FxHashMap<SmolStr, Option<Arc<NodeDef>>>;

pub(super) struct Wiring<'w, 'a> {
    pub(super) reader: &'w mut Reader<'a>,
    pub(super) graph: Graph,
    subgraphs: &'w Subgraphs,
    /// The kinds of the named nodes, which are needed before the nodes themselves are read.
    pub(super) named_defs: FxHashMap<NodeId, Arc<NodeDef>>,
}

/// What a value or a term stands for.
pub(super) enum Wired {
    Input(Input),
    /// A node that is not in the graph yet, so that it can still take a name.
    Fresh(Node),
    /// Reading failed, and the error has been reported.
    Failed,
}

/// The input of a value that failed. No node has this id, so the check takes its type as unknown
/// and adds no second message.
pub(super) const FAILED: Input = Input::Output(NodeId(u32::MAX), 0);

impl<'w, 'a> Wiring<'w, 'a> {
    pub(super) fn new(reader: &'w mut Reader<'a>, graph: Graph, subgraphs: &'w Subgraphs) -> Self {
        Wiring { reader, graph, subgraphs, named_defs: FxHashMap::default() }
    }

    /// Reads a `nodes` table, whose entries may refer to one another in any order.
    pub(super) fn read_nodes(&mut self, nodes: Option<&Tree>) {
        let mut reserved = Vec::new();
        for entry in self.reader.table(nodes) {
            let id = self.graph.reserve(Some(&entry.key));
            let Some(id) = self.reader.keep_at(id, self.reader.key_place(entry)) else { continue };
            if let Some(def) = root_op(&entry.value).and_then(|op| self.find_def(&op)) {
                self.named_defs.insert(id, def);
            }
            reserved.push((id, entry));
        }
        for (id, entry) in reserved {
            let node = match self.value(&entry.value, None) {
                Wired::Fresh(node) => node,
                Wired::Input(input) => {
                    let mut alias = Node::standard("dot");
                    alias.link(0, Link { input, place: Some(self.reader.place(&entry.value)) });
                    alias
                }
                Wired::Failed => continue,
            };
            self.graph.fill(id, node.named(&entry.key).at(self.reader.key_place(entry)));
        }
    }

    /// Reads what feeds a terminal or an output.
    pub(super) fn link(&mut self, tree: &Tree, wanted: Option<Type>) -> Link {
        let wired = self.value(tree, wanted);
        Link { input: self.input(wired), place: Some(self.reader.place(tree)) }
    }

    pub(super) fn input(&mut self, wired: Wired) -> Input {
        match wired {
            Wired::Input(input) => input,
            Wired::Fresh(node) => self.graph.add_unnamed(node).into(),
            Wired::Failed => FAILED,
        }
    }

    fn value(&mut self, tree: &Tree, wanted: Option<Type>) -> Wired {
        match &tree.kind {
            Kind::Text(text) if self.is_stray_image(text, wanted) => {
                let ty = wanted.filter(|ty| ty.is_vector() || *ty == Type::Float);
                let ty = ty.unwrap_or(Type::Color3);
                let message = format!("`{text}` is an image file, and no node reads it");
                let help = format!("write \"image(file = '{text}', type = '{ty}')\"");
                let fault = Diagnostic::error(Code::TypeMismatch, message).with_help(help);
                self.reader.faults.push(fault.at(self.reader.place(tree)));
                Wired::Failed
            }
            Kind::Text(text) if self.is_expression(text, wanted) => self.expression(text, tree),
            Kind::Table(entries) if find(entries, "op").is_some() => self.node(tree, "op", None),
            Kind::Table(_) if wanted.is_none_or(Type::is_vector) && !is_literal_table(tree) => {
                self.node(tree, "op", None)
            }
            _ => {
                self.reader.literal(tree, wanted).map_or(Wired::Failed, |v| Wired::Input(v.into()))
            }
        }
    }

    /// Whether text is the name of an image where a number or a colour belongs.
    fn is_stray_image(&self, text: &str, wanted: Option<Type>) -> bool {
        const ENDINGS: [&str; 11] =
            ["png", "jpg", "jpeg", "tga", "tif", "tiff", "webp", "exr", "hdr", "ktx2", "dds"];
        let Some((stem, ending)) = text.rsplit_once('.') else { return false };
        // A node's output may be named like a file extension, so such text need not be a file name.
        let last_name = || stem.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
        ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
            && !matches!(wanted, Some(Type::Texture | Type::String))
            && !stem.ends_with([')', '`'])
            && !matches!(
                last_name().and_then(|name| self.graph.lookup(name)),
                Some(Input::Output(..))
            )
            && self.graph.lookup(text).is_none()
    }

    /// On a string or a texture port, text is a literal unless it names something or is quoted.
    fn is_expression(&self, text: &str, wanted: Option<Type>) -> bool {
        match (wanted, self.graph.lookup(text)) {
            _ if text.starts_with(['`', '\'']) => true,
            (Some(Type::String), Some(Input::Parameter(id))) => {
                self.graph.parameters()[id.index()].ty() == Type::String
            }
            (Some(Type::String), _) | (Some(Type::Texture), None) => false,
            (Some(Type::Color4), _) => !text.trim().starts_with('#'),
            _ => true,
        }
    }

    /// Reads a table that holds a kind of node under `op_key`, perhaps a `type`, and ports.
    pub(super) fn node(&mut self, tree: &Tree, op_key: &str, default_op: Option<&str>) -> Wired {
        let entries = self.reader.table(tree);
        let written = find(entries, op_key);
        let place = self.reader.place(written.unwrap_or(tree));
        if written.is_none() && default_op.is_none() {
            let diagnostic = Diagnostic::error(Code::Incomplete, "this node has no `op`");
            self.reader
                .faults
                .push(diagnostic.with_help("name its kind, as in `op = \"mix\"`").at(place));
            return Wired::Failed;
        }
        let op = written.map_or(default_op, |op| self.reader.text(op));
        let Some(def) = op.and_then(|op| self.def(op, place.clone())) else { return Wired::Failed };

        let mut node = Node::new(def).at(place);
        let mut ports: Vec<&Entry> = entries.iter().filter(|entry| entry.key != op_key).collect();
        if let Some(at) = ports.iter().position(|entry| states_type(&node, entry)) {
            match self.reader.word(&ports.remove(at).value, "type", Type::NAMES) {
                Some(ty) => node = node.typed(ty),
                None => return Wired::Failed,
            }
        }
        for entry in ports {
            // Backticks tell a port called `op` from the key.
            let name = entry.key.strip_prefix('`').and_then(|key| key.strip_suffix('`'));
            let port = node.def().find_port(name.unwrap_or(&entry.key));
            if let Some(port) = self.reader.keep_at(port, self.reader.key_place(entry)) {
                let link = self.link(&entry.value, node.port_type(port));
                node.link(port, link);
            }
        }
        self.warn_if_grey(&node);
        self.expose(&mut node);
        Wired::Fresh(node)
    }

    /// Warns of an image node without a type. It then gives a float, its narrowest signature, which
    /// authors seldom mean.
    pub(super) fn warn_if_grey(&mut self, node: &Node) {
        let def = node.def();
        let may_be_float =
            def.signatures().len() > 1 && def.signatures()[0].outputs() == [Type::Float];
        let is_unsaid = node.declared_type().is_none() && node.input("default").is_none();
        if def.group() == "texture" && may_be_float && is_unsaid {
            let message = format!("`{}` has no type, so it reads only the red channel", def.name());
            let help = "give it the type `color3` for a colour, or `float` to keep this";
            let warning = Diagnostic::warning(Code::TypeMismatch, message).with_help(help);
            self.reader.faults.push(warning.at(node.place().cloned()));
        }
    }

    pub(super) fn find_def(&self, op: &str) -> Option<Arc<NodeDef>> {
        self.subgraphs.get(op).cloned().unwrap_or_else(|| self.reader.request.node(op))
    }

    pub(super) fn def(&mut self, op: &str, place: Place) -> Option<Arc<NodeDef>> {
        let def = self.find_def(op);
        if def.is_none() && !self.subgraphs.contains_key(op) {
            let diagnostic = unknown_node(op, self.subgraphs.keys().map(SmolStr::as_str));
            self.reader.faults.push(diagnostic.at(place));
        }
        def
    }
}

/// Whether the key `type` states the node's type. Some nodes have a port of that name, and there
/// only the name of a type counts.
fn states_type(node: &Node, entry: &Entry) -> bool {
    let names_a_type =
        || matches!(&entry.value.kind, Kind::Text(text) if Type::from_name(text).is_some());
    entry.key == "type" && (node.def().port_index("type").is_none() || names_a_type())
}

fn is_literal_table(tree: &Tree) -> bool {
    let Kind::Table(entries) = &tree.kind else { return false };
    ["path", "host", "scale", "rotation", "offset"].iter().any(|key| find(entries, key).is_some())
}

/// The kind of node that a table or an expression of one call names.
fn root_op(tree: &Tree) -> Option<SmolStr> {
    match &tree.kind {
        Kind::Table(entries) => match &find(entries, "op")?.kind {
            Kind::Text(op) => Some(op.into()),
            _ => None,
        },
        Kind::Text(text) => super::terms::root_call(text),
        _ => None,
    }
}
