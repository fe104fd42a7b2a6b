//! Changes the elements of a document, so that one of its materials becomes an edited one.
//!
//! A step gives `None` where the edit has no form in place.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use matgraph::files::to_materialx;
use matgraph::graph::{Input, Node, NodeId, Parameter, PortDefault, Signature, Terminal};
use matgraph::{Graph, Material, Type};

use super::elements::{self, Elements, free_name};
use super::meaning::Meanings;
use super::tree::{ROOT, Tree};

pub struct Patch<'p> {
    pub tree: Tree,
    /// By the names of the edited graph.
    pub elements: Elements,
    /// The old name of each node and parameter that was there before.
    pub old_names: HashMap<String, String>,
    pub(super) nodes: HashMap<NodeId, usize>,
    pub(super) signatures: HashMap<NodeId, &'p Signature>,
    pub(super) new: &'p Graph,
    pub(super) file: &'p Path,
    old: &'p Graph,
    edited: &'p Material,
    removed: HashSet<usize>,
}

/// Each name of a graph, with what kind of thing it names.
fn kinds(graph: &Graph) -> Vec<(&str, String)> {
    let nodes =
        graph.nodes().filter_map(|(_, node)| Some((node.name()?, node.def().name().to_owned())));
    nodes
        .chain(graph.parameters().iter().map(|own| (&*own.name, format!("{} input", own.ty()))))
        .collect()
}

pub(super) fn type_name(ty: Type) -> &'static str {
    if ty == Type::Texture { "filename" } else { ty.name() }
}

impl<'p> Patch<'p> {
    /// `old` is the graph of `original` as the editor reads it.
    pub fn new(
        original: &Material,
        old: &'p Graph,
        edited: &'p Material,
        file: &'p Path,
        xml: &str,
    ) -> Option<Patch<'p>> {
        let (mut tree, new) = (Tree::parse(xml)?, &**edited.graph());
        let mut known = elements::of(original, &tree, file);
        let (mut gone, mut added) = (kinds(old), kinds(new));
        let before: HashSet<_> = gone.iter().cloned().collect();
        let kept: HashSet<_> = added.extract_if(.., |own| before.contains(own)).collect();
        gone.retain(|own| !kept.contains(own));
        let mut old_names: HashMap<String, String> =
            kept.into_iter().map(|own| (own.0.into(), own.0.into())).collect();
        // A new name takes the element of a lost one of its kind, so a renamed node keeps its place.
        for (name, kind) in added {
            let Some(at) = gone.iter().position(|own| own.1 == kind) else { continue };
            old_names.insert(name.into(), gone.remove(at).0.into());
        }
        let is_port = |tree: &Tree, own: usize| {
            tree[own].tag() == "input"
                && !matches!(tree[tree[own].parent].tag(), "nodegraph" | "materialx")
        };
        let mut elements = Elements::new();
        let mut pairs = Vec::from_iter(&old_names);
        pairs.sort_unstable();
        for (name, was) in pairs {
            let Some(element) = known.remove(&Some(was.clone())) else { continue };
            if name == was || !is_port(&tree, element) {
                if name != was {
                    elements::rename(&mut tree, element, name);
                }
                elements.insert(Some(name.clone()), element);
            }
        }
        if let Some(own) = known.remove(&None) {
            if edited.name() != original.name() {
                elements::rename(&mut tree, own, edited.name());
            }
            elements.insert(None, own);
        }
        let removed = known.into_values().filter(|&own| !is_port(&tree, own)).collect();
        let (signatures, nodes) = (new.signatures().collect(), HashMap::new());
        Some(Patch {
            tree,
            elements,
            old_names,
            nodes,
            signatures,
            new,
            file,
            old,
            edited,
            removed,
        })
    }

    pub fn run(&mut self) -> Option<()> {
        let old_names = self.old_names.clone();
        let identify = |name: &str| old_names.get(name).cloned().unwrap_or(format!("new {name}"));
        let before = Meanings::new(self.old, Some(&|name| name.to_owned()), &mut HashMap::new())?;
        let after = Meanings::new(self.new, Some(&identify), &mut HashMap::new())?;
        let differs = |old: Option<&Input>, new: Option<&Input>, ty| {
            old.map(|own| before.of(own, ty)) != new.map(|own| after.of(own, ty))
        };
        let old_signatures: HashMap<_, _> = self.old.signatures().collect();

        // The ports to write, and with them the nodes that need a new element.
        let mut ports = Vec::new();
        let mut retyped = HashSet::new();
        let order = self.new.check().ok()?.order().to_vec();
        for &id in &order {
            let (node, signature) = (self.new.node(id)?, self.signatures[&id]);
            let Some(name) = node.name() else { continue };
            let twin = old_names.get(name).and_then(|was| self.old.lookup(was)?.node());
            self.nodes.extend(self.element(name).map(|element| (id, element)));
            let was = twin.and_then(|twin| old_signatures.get(&twin));
            if was.is_some_and(|was| was.outputs() != signature.outputs()) {
                let element = *self.nodes.get(&id)?;
                self.tree.set(element, "type", Some(output_type(signature)));
                self.tree.set(element, "nodedef", None);
                retyped.insert(id);
            }
            for (index, port) in node.def().ports().iter().enumerate() {
                let (ty, input) = (signature.input(index), node.input(port.name()));
                let old = twin.and_then(|twin| self.old.node(twin)?.input(port.name()));
                let is_retyped = was.is_some_and(|was| was.input(index) != ty)
                    || input.and_then(Input::node).is_some_and(|from| retyped.contains(&from));
                if differs(old, input, ty) || input.is_some() && is_retyped {
                    ports.push((id, index));
                }
            }
            // A node of an included file, or one that the importer made up, cannot be changed.
            if twin.is_some()
                && !self.nodes.contains_key(&id)
                && ports.last().is_some_and(|own| own.0 == id)
            {
                return None;
            }
        }
        let mut results = Vec::new();
        for (terminal, port) in
            [(Terminal::Surface, "surfaceshader"), (Terminal::VertexOffset, "displacementshader")]
        {
            let input = self.new.terminal(terminal);
            if differs(self.old.terminal(terminal), input, None) {
                results.push((Some(port), input));
            }
        }
        let [old_output, output] =
            [self.old, self.new].map(|graph| graph.outputs().next().map(|own| own.1));
        if output.is_some() {
            results =
                if differs(old_output, output, None) { vec![(None, output)] } else { Vec::new() };
        }

        let is_new = |id: &NodeId| {
            self.new
                .node(*id)
                .and_then(Node::name)
                .is_some_and(|name| !old_names.contains_key(name))
        };
        let mut wanted: HashSet<NodeId> = order.iter().copied().filter(is_new).collect();
        let fed = ports.iter().filter_map(|&(id, index)| self.input(id, index));
        wanted.extend(fed.chain(results.iter().filter_map(|own| own.1)).filter_map(Input::node));
        for &id in order.iter().rev() {
            let node = self.new.node(id)?;
            if node.name().is_none() && wanted.contains(&id) {
                wanted.extend(node.inputs().filter_map(|own| own.1.node()));
                ports.extend((0..node.def().ports().len()).map(|index| (id, index)));
            }
        }
        let absent = Vec::from_iter(
            order.into_iter().filter(|id| wanted.contains(id) && !self.nodes.contains_key(id)),
        );
        self.add_nodes(&absent)?;
        for (id, index) in ports {
            self.write_port(id, index)?;
        }
        for (port, input) in results {
            self.write_result(port, input)?;
        }
        for parameter in self.new.parameters() {
            self.write_parameter(parameter)?;
        }
        elements::remove_unread(&mut self.tree, std::mem::take(&mut self.removed));
        Some(())
    }

    pub(super) fn element(&self, name: &str) -> Option<usize> {
        self.elements.get(&Some(name.to_owned())).copied()
    }

    fn input(&self, id: NodeId, port: usize) -> Option<&'p Input> {
        let node = self.new.node(id)?;
        node.input(node.def().ports()[port].name())
    }

    /// A pattern joins the node graph that the material has, and a shader stands outside it.
    fn add_nodes(&mut self, absent: &[NodeId]) -> Option<()> {
        if absent.is_empty() {
            return Some(());
        }
        // The exporter writes MaterialX's own nodes as they are, and rewrites or refuses the others.
        let exported = to_materialx(std::slice::from_ref(self.edited), self.file).ok()?;
        let scopes = self.elements.values().map(|&own| self.tree[own].parent);
        let graph = scopes.filter(|&own| self.tree[own].tag() == "nodegraph").min().unwrap_or(ROOT);
        for &id in absent {
            let (node, signature) = (self.new.node(id)?, self.signatures[&id]);
            let op = node.def().name();
            exported.find(&format!("<{op} "))?;
            let scope = if signature.outputs()[0] == Type::Surface { ROOT } else { graph };
            let name = free_name(&self.tree, scope, node.name().unwrap_or(&format!("{op}_1")));
            let element = self.tree.add(scope, op, &name, output_type(signature));
            self.nodes.insert(id, element);
            self.elements.extend(node.name().map(|name| (Some(name.to_owned()), element)));
        }
        Some(())
    }

    fn write_port(&mut self, id: NodeId, index: usize) -> Option<()> {
        let (node, signature, owner) =
            (self.new.node(id)?, self.signatures[&id], *self.nodes.get(&id)?);
        let name = node.def().ports()[index].name();
        let written = self.tree.child(owner, name);
        let Some(input) = node.input(name) else {
            written.into_iter().for_each(|port| self.tree.remove(port));
            return Some(());
        };
        let ty = signature.input(index)?;
        let port = written.unwrap_or_else(|| self.tree.add(owner, "input", name, type_name(ty)));
        match input {
            Input::Parameter(own)
                if self.own_port(&self.new.parameters()[own.index()]) == Some((id, index)) =>
            {
                self.set_value(port, &self.new.parameters()[own.index()].default, ty)
            }
            _ => self.connect(port, input, ty),
        }
    }

    /// `port` is an input of the material, or else the material is an output.
    fn write_result(&mut self, port: Option<&str>, input: Option<&Input>) -> Option<()> {
        let own = *self.elements.get(&None)?;
        (self.tree[own].tag() == if port.is_some() { "surfacematerial" } else { "output" })
            .then_some(())?;
        let element = match port {
            Some(name) => self
                .tree
                .child(own, name)
                .unwrap_or_else(|| self.tree.add(own, "input", name, name)),
            None => own,
        };
        match input {
            Some(input) => self.connect(element, input, self.new.type_of(input)?),
            None => {
                self.tree.remove(element);
                Some(())
            }
        }
    }

    /// The port of a shader that a parameter stands for, since an import makes one of each such port.
    fn own_port(&self, parameter: &Parameter) -> Option<(NodeId, usize)> {
        let is_interface = |own: usize| {
            matches!(self.tree[self.tree[own].parent].tag(), "nodegraph" | "materialx")
        };
        if self.element(&parameter.name).is_some_and(is_interface) {
            return None;
        }
        let own = self.new.lookup(&parameter.name)?;
        let mut readers = self.new.nodes().flat_map(|(id, node)| {
            node.inputs().filter(|input| *input.1 == own).map(move |input| (id, node, input.0))
        });
        let (id, node, port) = readers.next().filter(|_| readers.next().is_none())?;
        let is_shaders = self.signatures[&id].outputs() == [Type::Surface];
        (is_shaders && parameter.name.rsplit('/').next() == Some(port)).then_some(())?;
        Some((id, node.def().ports().iter().position(|known| known.name() == port)?))
    }

    /// Writes what has changed of a parameter's value and of its look.
    fn write_parameter(&mut self, new: &Parameter) -> Option<()> {
        let old = self.old_names.get(&*new.name).and_then(|was| self.old.find_parameter(was).ok());
        let mut usual = Parameter::new(&new.name, new.default.clone());
        if old.is_some_and(|old| self.old.parameters()[old.index()] == *new) {
            return Some(());
        }
        let element = match self.own_port(new) {
            Some((id, index)) => {
                let port = &self.new.node(id)?.def().ports()[index];
                usual.range = port.range();
                let default = self.signatures[&id].default(index);
                let written = self.tree.child(*self.nodes.get(&id)?, port.name());
                if written.is_none()
                    && new.label.is_none()
                    && default == Some(&PortDefault::Value(new.default.clone()))
                {
                    return Some(());
                }
                let owner = self.nodes[&id];
                written.unwrap_or_else(|| {
                    self.tree.add(owner, "input", port.name(), type_name(new.ty()))
                })
            }
            None => self.interface(new, ROOT)?,
        };
        let old = old.map_or(&usual, |old| &self.old.parameters()[old.index()]);
        if old.default != new.default || self.tree[element].get("value").is_none() {
            self.set_value(element, &new.default, new.ty())?;
        }
        let look = |own: &Parameter| {
            let end = |end: usize| {
                Some(
                    vec![own.range?[end].to_string(); own.default.floats().len().max(1)].join(", "),
                )
            };
            [
                ("uiname", own.label.as_deref().map(str::to_owned)),
                ("uifolder", own.group.as_deref().map(str::to_owned)),
                ("uisoftmin", end(0)),
                ("uisoftmax", end(1)),
                ("uivisible", own.hidden.then(|| "false".to_owned())),
            ]
        };
        for (_, (attribute, text)) in
            look(old).into_iter().zip(look(new)).filter(|own| own.0 != own.1)
        {
            self.tree.set(element, attribute, text.as_deref());
        }
        Some(())
    }
}

fn output_type(signature: &Signature) -> &'static str {
    if let [only] = signature.outputs() { type_name(*only) } else { "multioutput" }
}
