//! Gives a port of a document a value or a connection, through the ports of any node graph on the way.

use matgraph::graph::{Input, Parameter};
use matgraph::{Type, Value};

use super::elements::free_name;
use super::meaning::graph_type;
use super::patch::{Patch, type_name};
use super::tree::ROOT;
use crate::sheet::spelling;

const SOURCES: [&str; 5] = ["value", "nodename", "nodegraph", "interfacename", "output"];

/// The attributes that connect a port.
type Connection = Vec<(&'static str, String)>;

impl Patch<'_> {
    pub(super) fn connect(&mut self, port: usize, input: &Input, ty: Type) -> Option<()> {
        let parent = self.tree[port].parent;
        let scope =
            if self.tree[port].tag() == "input" { self.tree[parent].parent } else { parent };
        let (source, mut connection) = match input {
            Input::Value(value) => return self.set_value(port, value, ty),
            Input::Parameter(id) => {
                let element = self.interface(&self.new.parameters()[id.index()], scope)?;
                (element, vec![("interfacename", self.tree[element].name())])
            }
            Input::Output(id, outlet) => {
                let (element, outputs) =
                    (*self.nodes.get(id)?, self.new.node(*id)?.def().outputs());
                let mut connection = vec![("nodename", self.tree[element].name())];
                if outputs.len() > 1 {
                    connection.push(("output", outputs[*outlet].to_string()));
                }
                (element, connection)
            }
            _ => return None,
        };
        let own = graph_type(self.new, input, &self.signatures)?;
        let (from, name) = (self.tree[source].parent, self.tree[source].name());
        if from != scope && from != ROOT {
            // An output cannot read its graph's input directly.
            if self.tree[source].tag() == "input" {
                connection = self.through("dot", from, own, own, &connection);
            }
            let output =
                self.graph_port(from, "output", &format!("{name}_output"), own, &connection)?;
            connection = vec![("nodegraph", self.tree[from].name()), ("output", output)];
        }
        if from != scope && scope != ROOT {
            connection =
                vec![("interfacename", self.graph_port(scope, "input", &name, own, &connection)?)];
        }
        if own != ty {
            connection = self.through("convert", scope, own, ty, &connection);
        }
        self.set_source(port, ty, &connection);
        Some(())
    }

    /// The input of a graph or of the document that a parameter is. A new one goes into `scope`.
    pub(super) fn interface(&mut self, parameter: &Parameter, scope: usize) -> Option<usize> {
        let is_interface = |&own: &usize| {
            matches!(self.tree[self.tree[own].parent].tag(), "nodegraph" | "materialx")
        };
        if let Some(known) = self.element(&parameter.name).filter(is_interface) {
            return Some(known);
        }
        let name = free_name(&self.tree, scope, &parameter.name);
        let element = self.tree.add(scope, "input", &name, type_name(parameter.ty()));
        self.elements.insert(Some(parameter.name.to_string()), element);
        self.set_value(element, &parameter.default, parameter.ty())?;
        Some(element)
    }

    /// Adds a node of one input, and gives the connection to it.
    fn through(
        &mut self,
        op: &str,
        scope: usize,
        from: Type,
        to: Type,
        source: &Connection,
    ) -> Connection {
        let name = free_name(&self.tree, scope, &format!("{op}_1"));
        let node = self.tree.add(scope, op, &name, type_name(to));
        let port = self.tree.add(node, "input", "in", type_name(from));
        self.set_source(port, from, source);
        vec![("nodename", name)]
    }

    /// The name of a node graph's input or output that has this connection. It is added if need be.
    fn graph_port(
        &mut self,
        graph: usize,
        tag: &str,
        wish: &str,
        ty: Type,
        source: &Connection,
    ) -> Option<String> {
        (self.tree[graph].parent == ROOT).then_some(())?;
        let fits = |&own: &usize| {
            let has = |name: &str| source.iter().find(|own| own.0 == name).map(|own| own.1.clone());
            self.tree[own].tag() == tag
                && SOURCES.iter().all(|name| self.tree[own].get(name) == has(name))
        };
        let port = self.tree[graph].children.iter().copied().find(fits).unwrap_or_else(|| {
            let name = free_name(&self.tree, graph, wish);
            self.tree.add(graph, tag, &name, type_name(ty))
        });
        self.set_source(port, ty, source);
        Some(self.tree[port].name())
    }

    fn set_source(&mut self, port: usize, ty: Type, source: &Connection) {
        self.tree.set(port, "type", Some(type_name(ty)));
        for attribute in SOURCES {
            let value = source.iter().find(|own| own.0 == attribute);
            self.tree.set(port, attribute, value.map(|own| own.1.as_str()));
        }
    }

    pub(super) fn set_value(&mut self, port: usize, value: &Value, ty: Type) -> Option<()> {
        let value = value.convert(ty)?;
        let text = match &value {
            Value::Texture(texture) => spelling::reference(texture.path(), self.file),
            Value::String(text) => text.to_string(),
            Value::Boolean(_) | Value::Integer(_) => spelling::term(&value)?,
            _ => Vec::from_iter(value.floats().iter().map(f32::to_string)).join(", "),
        };
        self.set_source(port, ty, &vec![("value", text)]);
        let space = match &value {
            Value::Texture(texture) => texture.color_space(),
            Value::Color3(_) | Value::Color4(_) => matgraph::ColorSpace::Linear,
            _ => return Some(()),
        };
        let mut owners =
            std::iter::successors(Some(port), |&own| (own != ROOT).then(|| self.tree[own].parent));
        let inherited = owners.find_map(|own| self.tree[own].get("colorspace"));
        if inherited
            .map_or(Some(matgraph::ColorSpace::Linear), |own| matgraph::ColorSpace::from_name(&own))
            != Some(space)
        {
            self.tree.set(port, "colorspace", Some(space.name()));
        }
        Some(())
    }
}
