//! Builds one graph from the elements that are upstream of a material or an output.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Importer;
use super::bypass::Bypass;
use super::connections::Upstream;
use super::geometry::Property;
use super::values::type_of;
use super::xml::ElementId;
use crate::check::Absent;
use crate::{
    Code, Diagnostic, Diagnostics, Graph, Input, Link, Node, NodeDef, NodeId, Parameter,
    PortDefault, Terminal, Type, Value,
};

pub(super) struct Network<'n, 'a> {
    pub(super) importer: &'n mut Importer<'a>,
    graph: Graph,
    /// The node definition that this graph implements. Its inputs are the only parameters.
    pub(super) definition: Option<ElementId>,
    nodes: FxHashMap<ElementId, (NodeId, Option<Arc<NodeDef>>)>,
    /// Nodes that have an id, and whose inputs are still to be read.
    pending: Vec<(ElementId, NodeId, Node)>,
    /// The node that stands for each output of a node that may be disabled.
    bypasses: FxHashMap<Bypass<'a>, NodeId>,
    pending_bypasses: Vec<(Bypass<'a>, NodeId)>,
    parameters: FxHashMap<ElementId, Input>,
    faults: Diagnostics,
}

impl<'n, 'a> Network<'n, 'a> {
    pub(super) fn new(importer: &'n mut Importer<'a>, name: &str) -> Self {
        Network {
            importer,
            graph: Graph::new(name),
            definition: None,
            nodes: FxHashMap::default(),
            pending: Vec::new(),
            bypasses: FxHashMap::default(),
            pending_bypasses: Vec::new(),
            parameters: FxHashMap::default(),
            faults: Diagnostics::default(),
        }
    }

    pub(super) fn subgraph(
        importer: &'n mut Importer<'a>,
        name: &str,
        definition: ElementId,
    ) -> Self {
        let mut network = Network { definition: Some(definition), ..Network::new(importer, name) };
        for input in network.importer.mtlx.active(definition, "input") {
            network.declare(input);
        }
        network
    }

    /// Makes a parameter of an interface input now, before anything else can take its name.
    pub(super) fn declare(&mut self, input: ElementId) {
        let added = self.parameter(input);
        self.faults.keep(added);
    }

    /// Makes `id` the thing that is drawn: a material, a shader, or a pattern shown unlit.
    pub(super) fn draw(&mut self, id: ElementId) {
        let mtlx = self.importer.mtlx;
        let element = &mtlx.elements[id];
        if element.tag == "surfacematerial" && self.split_material(id) {
            return;
        }
        let Some(ty) = self.faults.keep(type_of(element)) else { return };
        let link = match mtlx.is_node(id) {
            true => Link { input: self.visit(id), place: Some(element.place.clone()) },
            false => self.link_or_neutral(id, ty),
        };
        match ty {
            Some(Type::Surface) => self.graph.link_terminal(Terminal::Surface, link),
            _ => {
                self.graph.link_output(element.name(), link.clone());
                self.graph.show(link);
            }
        }
    }

    /// Feeds the terminals directly, unless the material has more than they can hold.
    fn split_material(&mut self, material: ElementId) -> bool {
        let mtlx = self.importer.mtlx;
        let elements = &self.importer.mtlx.elements;
        let mut inputs = mtlx.active(material, "input");
        inputs.retain(|&input| super::connections::is_connected(&elements[input]));
        let terminal = |&input: &ElementId| match elements[input].name() {
            "surfaceshader" => Some((Terminal::Surface, input)),
            "displacementshader" => Some((Terminal::VertexOffset, input)),
            _ => None,
        };
        let terminals: Option<Vec<_>> = inputs.iter().map(terminal).collect();
        let terminals =
            terminals.filter(|all| all.iter().any(|entry| entry.0 == Terminal::Surface));
        let Some(terminals) = terminals else { return false };
        self.importer.reached[material.index()] = true;
        for (terminal, input) in terminals {
            let link = self.link_or_neutral(input, Some(terminal.ty()));
            self.graph.link_terminal(terminal, link);
        }
        true
    }

    pub(super) fn add_output(&mut self, name: &str, output: ElementId, ty: Option<Type>) {
        let link = self.link_or_neutral(output, ty);
        self.graph.link_output(name, link);
    }

    /// Reads the rest of the network, and checks it.
    pub(super) fn finish(mut self) -> Result<Graph, Diagnostics> {
        let (limits, mut counted) = (self.importer.request.limits(), 0);
        loop {
            if let Some((element, id, node)) = self.pending.pop() {
                let node = self.read_inputs(element, node);
                self.graph.fill(id, node);
            } else if let Some((bypass, id)) = self.pending_bypasses.pop() {
                match self.build_bypass(bypass) {
                    Ok(node) => self.graph.fill(id, node),
                    Err(error) => self.faults.push(error),
                }
            } else {
                break;
            }
            self.importer.built +=
                self.graph.size() - std::mem::replace(&mut counted, self.graph.size());
            limits.check_total(self.importer.built)?;
        }
        self.faults
            .extend(self.graph.check_with(Absent::AlreadyReported).err().unwrap_or_default());
        // Each use of a broken definition repeats its faults.
        self.faults.tidy();
        if self.faults.is_empty() { Ok(self.graph) } else { Err(self.faults) }
    }

    /// The element's name if that is free, or else its name path.
    fn free_name(&self, id: ElementId) -> String {
        let mtlx = self.importer.mtlx;
        let name = mtlx.elements[id].name();
        if self.graph.lookup(name).is_none() {
            return name.to_owned();
        }
        let mut path = mtlx.path_of(id);
        if self.graph.lookup(&path).is_some() {
            path = format!("{path}/{}", id.index());
        }
        path
    }

    /// Takes a node into the graph, and returns its first output.
    pub(super) fn visit(&mut self, node: ElementId) -> Input {
        self.output(node, None).expect("only the name of an output can be wrong")
    }

    pub(super) fn add(&mut self, node: Node) -> Input {
        self.graph.add_unnamed(node).into()
    }

    /// Gives a node its id. Its inputs are read later, so that long chains do not recurse.
    fn node(&mut self, element: ElementId) -> (NodeId, Option<Arc<NodeDef>>) {
        if let Some(known) = self.nodes.get(&element) {
            return known.clone();
        }
        self.importer.reached[element.index()] = true;
        self.importer.warn_of_unit(element);
        let name = self.free_name(element);
        let id = self.graph.reserve(Some(&name)).or_else(|_| self.graph.reserve(None));
        let id = id.expect("a node without a name always has room");
        let source = &self.importer.mtlx.elements[element];
        let kind = self.importer.kind_of(element).and_then(|def| Ok((def, type_of(source)?)));
        let def = kind.map_err(|faults| self.faults.extend(faults)).ok().map(|(def, ty)| {
            if def.builtin_name() == Some("geompropvalue")
                && let Some(reader) = self.importer.mtlx.property_reader(element, ty)
            {
                self.graph.fill(id, reader.named(&name).at(source.place.clone()));
                return def;
            }
            let node = Node::new(def.clone()).named(&name).at(source.place.clone());
            let declared = ty.filter(|_| def.outputs().len() == 1);
            self.pending.push((element, id, declared.into_iter().fold(node, Node::typed)));
            def
        });
        self.nodes.insert(element, (id, def.clone()));
        (id, def)
    }

    fn read_inputs(&mut self, element: ElementId, mut node: Node) -> Node {
        let (mtlx, def) = (self.importer.mtlx, node.def().clone());
        let mut written = Vec::new();
        // The node's own inputs come later, and so replace these.
        let mut inputs = mtlx.changed_defaults(element);
        inputs.retain(|&input| {
            def.subgraph().is_none() && def.port_index(mtlx.elements[input].name()).is_some()
        });
        inputs.extend(mtlx.active(element, "input"));
        for input in inputs {
            let source = &mtlx.elements[input];
            if def.port_index(source.name()).is_none() && self.may_leave_out(input) {
                continue;
            }
            let port =
                def.find_port(source.name()).map_err(|fault| fault.at(source.place_of("name")));
            let Some(port) = self.faults.keep(port) else { continue };
            if self.importer.is_overruled(input, &node, port) {
                continue;
            }
            if let Some(link) = self.link(input, node.port_type(port)) {
                node.link(port, link);
                written.push((port, input));
            }
        }
        self.link_default_properties(element, &mut node);
        let is_shader =
            def.signatures().len() == 1 && def.signatures()[0].outputs() == [Type::Surface];
        if is_shader && self.definition.is_none() {
            self.expose_inputs(&mut node, &written);
        }
        node
    }

    /// Whether an input that a node lacks can be ignored, because it is MaterialX's `disable` or
    /// belongs to another renderer.
    fn may_leave_out(&mut self, input: ElementId) -> bool {
        let (mtlx, element) = (self.importer.mtlx, &self.importer.mtlx.elements[input]);
        if element.name() == "disable" {
            return true;
        }
        let is_foreign = element.get("target").is_some() || mtlx.declaration_of(input).is_some();
        if is_foreign {
            let message =
                format!("`{}` belongs to another renderer, so it is left out", element.name());
            let warning = Diagnostic::warning(Code::Unsupported, message)
                .with_help("to honour it, give the node's definition a `nodegraph`");
            self.importer.notes.push(warning.at(element.place_of("name")));
        }
        is_foreign
    }

    /// Connects the ports that default to a property such as a second set of coordinates. A
    /// subgraph's port can default only to a built-in input, so each use must read such a property
    /// itself.
    fn link_default_properties(&mut self, element: ElementId, node: &mut Node) {
        let (mtlx, def) = (self.importer.mtlx, node.def().clone());
        let Some(definition) = def.subgraph().and_then(|_| mtlx.definition_of(element)) else {
            return;
        };
        for input in mtlx.active(definition, "input") {
            if let Some(port) = def.port_index(mtlx.elements[input].name())
                && node.link_at(port).is_none()
                && let Some(Property::Read(reader)) = self.importer.default_property(input)
            {
                let place = Some(mtlx.elements[input].place_of("defaultgeomprop"));
                node.link(port, Link { input: self.add(reader), place });
            }
        }
    }

    /// Makes parameters of a shader's unconnected inputs, written or not.
    fn expose_inputs(&mut self, node: &mut Node, written: &[(usize, ElementId)]) {
        let def = node.def().clone();
        for (index, port) in def.ports().iter().enumerate() {
            let link = node.link_at(index);
            let value = match (link.map(|link| &link.input), def.signatures()[0].default(index)) {
                (Some(Input::Value(value)), _) | (None, Some(PortDefault::Value(value))) => value,
                _ => continue,
            };
            if port.is_structural()
                || value.ty().is_closure()
                || node.port_type(index) != Some(value.ty())
            {
                continue;
            }
            let mut parameter = match def.subgraph() {
                Some(graph) => graph.parameters()[index].clone(),
                None => Parameter {
                    range: port.range(),
                    semantic: port.semantic(),
                    ..Parameter::new(port.name(), false)
                },
            };
            (parameter.default, parameter.geometry) = (value.clone(), None);
            if let Some(&(_, input)) = written.iter().rfind(|entry| entry.0 == index) {
                self.importer.describe(input, &mut parameter);
            }
            if self.graph.lookup(port.name()).is_some() {
                parameter.name =
                    format!("{}/{}", node.name().unwrap_or_default(), port.name()).into();
            }
            let place = link.and_then(|link| link.place.clone());
            if let Some(id) = self.faults.keep(self.graph.add_parameter(parameter)) {
                node.link(index, Link { input: id.into(), place });
            }
        }
    }

    pub(super) fn link_or_neutral(&mut self, port: ElementId, ty: Option<Type>) -> Link {
        self.link(port, ty).unwrap_or_else(|| {
            let input = Value::neutral(ty.unwrap_or(Type::Float)).into();
            Link { input, place: Some(self.importer.mtlx.elements[port].place.clone()) }
        })
    }

    /// What feeds an input or an output. `None` if it keeps its default.
    pub(super) fn link(&mut self, port: ElementId, ty: Option<Type>) -> Option<Link> {
        let (upstream, attribute) =
            self.upstream(port).map_err(|fault| self.faults.push(fault)).ok()?;
        let input = match upstream {
            Upstream::Node(node, output) => self.output(node, output).map(Some),
            Upstream::Interface(input) => self.interface_value(input, port).map(Some),
            Upstream::Unconnected(port) => self
                .importer
                .literal(port, ty)
                .map(|value| value.map(Input::Value).or_else(|| self.geometry(port))),
        };
        let place = self.importer.mtlx.elements[port].place_of(attribute);
        let input = self.faults.keep(input.map_err(|fault| fault.at(place.clone())))??;
        Some(Link { input, place: Some(place) })
    }

    /// The parameter of an interface input, in the unit that `port` expects.
    fn interface_value(&mut self, input: ElementId, port: ElementId) -> Result<Input, Diagnostic> {
        let parameter = self.parameter(input)?;
        Ok(match self.importer.connection_scale(input, port)? {
            Some(scale) => {
                self.add(Node::standard("multiply").wired("in1", parameter).wired("in2", scale))
            }
            None => parameter,
        })
    }

    fn output(&mut self, node: ElementId, output: Option<&'a str>) -> Result<Input, Diagnostic> {
        let Some(disable) = self.disable_input(node) else {
            return self.enabled_output(node, output);
        };
        let bypass = Bypass { node, output, disable };
        let id = *self.bypasses.entry(bypass).or_insert_with(|| {
            let id = self.graph.reserve(None).expect("a node without a name always has room");
            self.pending_bypasses.push((bypass, id));
            id
        });
        Ok(id.into())
    }

    /// An output of a node, whatever its input `disable` says.
    pub(super) fn enabled_output(
        &mut self,
        node: ElementId,
        output: Option<&str>,
    ) -> Result<Input, Diagnostic> {
        match (self.node(node), output) {
            ((id, Some(def)), Some(name)) if def.outputs().len() > 1 => {
                Ok(Input::Output(id, def.find_output(name)?))
            }
            ((id, _), _) => Ok(id.into()),
        }
    }

    fn geometry(&mut self, port: ElementId) -> Option<Input> {
        let property = self.importer.default_property(port)?;
        Some(self.add(property.into_node()))
    }

    /// The parameter for an unconnected input of a node graph, a definition or the document.
    fn parameter(&mut self, input: ElementId) -> Result<Input, Diagnostic> {
        if let Some(known) = self.parameters.get(&input) {
            return Ok(known.clone());
        }
        let element = &self.importer.mtlx.elements[input];
        let ty = type_of(element)?.unwrap_or(Type::Float);
        let default = self.importer.literal(input, Some(ty))?;
        let is_definitions = self.definition.is_some();
        if !is_definitions
            && default.is_none()
            && let Some(geometry) = self.geometry(input)
        {
            return Ok(geometry);
        }
        let mut parameter =
            Parameter::new(&self.free_name(input), default.unwrap_or_else(|| Value::neutral(ty)));
        self.importer.describe(input, &mut parameter);
        if is_definitions
            && let Some(Property::BuiltIn(geometry)) = self.importer.default_property(input)
            && geometry.ty().converts_to(ty)
        {
            parameter.geometry = Some(geometry);
        }
        let id = Input::from(self.graph.add_parameter(parameter)?);
        self.parameters.insert(input, id.clone());
        Ok(id)
    }
}
