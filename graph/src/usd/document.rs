//! Shows a MaterialX document as a layer, with the prims that USD's own plugin gives it, so that
//! other layers can refer to them and override them.
//!
//! - A material is `/MaterialX/Materials/NAME`. It has each input of its surface shader as its own.
//! - Its children are its shaders, its node graphs, and `NodeGraphs` for the nodes outside any graph.
//! - Each graph is also at `/MaterialX/NodeGraphs/NAME`.

use std::rc::Rc;

use openusd::sdf::{ListOp, Specifier};
use rustc_hash::FxHashSet;

use super::budget::Budget;
use super::layer::{AttributeSpec, Layer, Origin, PrimSpec};
use super::paths;
use crate::materialx::{ElementId, Importer, Mtlx, Step};
use crate::{Code, Diagnostic, Diagnostics, Request, Source};

/// The inputs of a `surfacematerial`, and the outputs of a `Material` prim that they become.
pub(super) const TERMINALS: [(&str, &str); 3] = [
    ("surfaceshader", "outputs:mtlx:surface"),
    ("displacementshader", "outputs:mtlx:displacement"),
    ("backsurfaceshader", "outputs:mtlx:backsurface"),
];
const GRAPHS: &str = "/MaterialX/NodeGraphs";

struct Outline<'a> {
    document: &'a Rc<Mtlx>,
    importer: Importer<'a>,
    budget: &'a Budget,
    layer: Layer,
    /// The prim that holds the copies.
    base: String,
    /// The shaders that the material's terminals name.
    terminal_shaders: Vec<ElementId>,
    /// Nodes, and ports of graphs, that are still to be copied.
    pending: Vec<ElementId>,
    faults: &'a mut Diagnostics,
}

pub(super) fn read(
    request: &Request<'_>,
    budget: &Budget,
    faults: &mut Diagnostics,
) -> Result<Layer, Diagnostic> {
    let document = &Rc::new(Mtlx::read(request, faults)?);
    budget.spend(4 * document.elements.len())?;
    let mut layer = Layer::new(Source::new(request.path(), ""));
    layer.default_prim = Some("MaterialX".into());
    // A shader that names this file finds its definitions here.
    if let Some(&element) = document.top.first() {
        layer.prim_mut(paths::ROOT).origin = Some(Origin { document: document.clone(), element });
    }
    let mut outline = Outline {
        document,
        importer: Importer::new(request, document),
        budget,
        layer,
        base: String::new(),
        terminal_shaders: Vec::new(),
        pending: Vec::new(),
        faults,
    };
    for id in outline.importer.loose_elements().collect::<Vec<_>>() {
        let element = &document.elements[id];
        if element.tag == "surfacematerial" && document.scope_of(id).is_none() {
            outline.material(id)?;
        } else if document.is_node(id) && element.get("type") == Some("material") {
            let message = format!("the material `{}` has no prim in USD", document.path_of(id));
            let warning = Diagnostic::warning(Code::Unsupported, message).with_help(
                "make it a `surfacematerial` outside any graph, or load the document itself",
            );
            outline.faults.push(warning.at(element.place.clone()));
        }
    }
    let is_loose = |id: &&ElementId| {
        document.elements[**id].tag == "nodegraph" && !document.interfaces.contains_key(id)
    };
    let graphs = document.top.iter().filter(is_loose);
    outline.pending = graphs.flat_map(|&graph| document.elements.tagged(graph, "output")).collect();
    (outline.base, outline.terminal_shaders) = (GRAPHS.into(), Vec::new());
    outline.copy_pending()?;
    Ok(outline.layer)
}

impl Outline<'_> {
    fn material(&mut self, material: ElementId) -> Result<(), Diagnostic> {
        let document = self.document;
        let path = paths::child("/MaterialX/Materials", document.elements[material].name());
        self.define(&path, "Material", material);
        self.base = path.clone();
        self.terminal_shaders.clear();
        for (name, output) in TERMINALS {
            let Some(input) = document.active_input(material, name) else { continue };
            if let Ok(Step::Output(shader, _)) = self.importer.step_from(input) {
                self.terminal_shaders.push(shader);
            }
            let attribute = self.attribute(input);
            self.layer.prim_mut(&path).attributes.insert(output.into(), attribute);
        }
        self.copy_pending()?;

        let Some(&shader) = self.terminal_shaders.first() else { return Ok(()) };
        // A node that we lack is reported if a stage uses the material.
        let Ok(kind) = self.importer.kind_of(shader) else { return Ok(()) };
        let shader_path = self.prim_path(shader);
        self.budget.spend(8 * kind.ports().len())?;
        for port in kind.ports() {
            let name = format!("inputs:{}", port.name());
            let own = self.layer.prim_mut(&shader_path).attributes.entry(name.clone()).or_default();
            if own.connections.is_none() {
                let connections = Some(ListOp::explicit([format!("{path}.{name}")]).into());
                let value =
                    std::mem::replace(own, AttributeSpec { connections, ..Default::default() });
                self.layer.prim_mut(&path).attributes.insert(name, value);
            }
        }
        Ok(())
    }

    fn copy_pending(&mut self) -> Result<(), Diagnostic> {
        let (document, mut seen) = (self.document, FxHashSet::default());
        while let Some(id) = self.pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let (path, ports) = match document.is_node(id) {
                true => (self.prim_path(id), document.active(id, "input")),
                false => (self.owner_path(id), vec![id]),
            };
            self.budget.spend_bytes(path.len())?;
            self.budget.spend(8 * ports.len())?;
            match document.is_node(id) {
                true => self.define(&path, "Shader", id),
                false => drop(self.ancestors(&path).type_name.get_or_insert("NodeGraph".into())),
            }
            for port in ports {
                let (name, attribute) = (self.attribute_name(port), self.attribute(port));
                self.layer.prim_mut(&path).attributes.insert(name, attribute);
            }
        }
        Ok(())
    }

    /// Also asks for a copy of what the port is connected to.
    fn attribute(&mut self, port: ElementId) -> AttributeSpec {
        let source = match self.faults.keep(self.importer.step_from(port)) {
            Some(Step::Output(node, output)) => {
                self.pending.push(node);
                format!("{}.outputs:{}", self.prim_path(node), output.unwrap_or_default())
            }
            Some(Step::Port(next)) => {
                self.pending.push(next);
                format!("{}.{}", self.owner_path(next), self.attribute_name(next))
            }
            // A broken connection fails again in each material that uses it.
            Some(Step::Unconnected) | None => {
                return AttributeSpec {
                    origin: Some(self.origin(port)),
                    ..AttributeSpec::default()
                };
            }
        };
        AttributeSpec { connections: Some(ListOp::explicit([source]).into()), ..Default::default() }
    }

    fn attribute_name(&self, port: ElementId) -> String {
        let element = &self.document.elements[port];
        format!("{}s:{}", element.tag, element.name())
    }

    /// The prim of a node or a graph.
    fn prim_path(&self, id: ElementId) -> String {
        let document = self.document;
        let is_loose = document.scope_of(id).is_none() && document.is_node(id);
        let base = match is_loose && !self.terminal_shaders.contains(&id) {
            true => self.loose_path(),
            false => self.base.clone(),
        };
        paths::child(&base, &document.path_of(id))
    }

    /// The prim that has the port of a graph, or of the document.
    fn owner_path(&self, port: ElementId) -> String {
        self.document
            .scope_of(port)
            .map_or_else(|| self.loose_path(), |graph| self.prim_path(graph))
    }

    fn loose_path(&self) -> String {
        if self.base == GRAPHS { GRAPHS.into() } else { paths::child(&self.base, "NodeGraphs") }
    }

    fn define(&mut self, path: &str, type_name: &str, element: ElementId) {
        let origin = self.origin(element);
        let prim = self.ancestors(path);
        (prim.type_name, prim.origin) = (Some(type_name.into()), Some(origin));
    }

    /// Defines a prim and those above it.
    fn ancestors(&mut self, path: &str) -> &mut PrimSpec {
        let mut parent = paths::ROOT.to_owned();
        for name in paths::names(path) {
            let child = paths::child(&parent, name);
            if self.layer.find(&child).is_none() {
                self.layer.prim_mut(&parent).children.push(name.into());
                self.layer.prim_mut(&child).specifier = Some(Specifier::Def);
            }
            parent = child;
        }
        self.layer.prim_mut(&parent)
    }

    fn origin(&self, element: ElementId) -> Origin {
        Origin { document: self.document.clone(), element }
    }
}
