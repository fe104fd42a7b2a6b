//! Imports and exports MaterialX documents. Each material becomes a graph of the elements upstream
//! of it.
//!
//! `xml.rs` parses files into one arena of elements, and `document.rs` merges includes and indexes
//! names. `upgrade/` brings old versions to 1.39, and `library/` borrows definitions that the
//! document lacks. `network.rs` then builds each material's graph. The USD reader uses the same
//! importer.
//!
//! - MaterialX's standard nodes are built in, so no standard library has to be installed.
//! - Whatever cannot be honoured gets an error or a warning with its line, and stops at most the
//!   materials that use it.

mod bypass;
mod connections;
mod definitions;
mod document;
mod export;
mod filenames;
mod geometry;
mod library;
mod network;
mod spelling;
mod standard;
mod state;
mod units;
mod upgrade;
mod values;
mod xml;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use self::document::Mtlx;
pub use self::export::to_materialx;
use self::filenames::Tokens;
pub(crate) use self::library::LibraryCache;
use self::network::Network;
pub(crate) use self::xml::ElementId;
#[cfg(feature = "usd")]
pub(crate) use self::{
    connections::{CONNECTIONS, Step},
    standard::{Definition, type_name},
    values::{parse as parse_value, type_of},
    xml::{Element, Elements},
};
use crate::{
    Code, Diagnostic, Diagnostics, Document, Graph, Material, NodeDef, Request, Severity, Texture,
    Type,
};

pub(crate) struct Importer<'a> {
    request: &'a Request<'a>,
    mtlx: &'a Mtlx,
    /// The subgraph for each definition and each set of tokens that a node gives it, since tokens
    /// change its file names.
    subgraphs: FxHashMap<(ElementId, Tokens), Result<Arc<NodeDef>, Diagnostics>>,
    /// What the search for each image found, by the file that names it and by that name.
    images: FxHashMap<(PathBuf, String), Option<Texture>>,
    /// The definitions that are being built, outermost first.
    defining: Vec<ElementId>,
    /// The tokens of the innermost of those definitions.
    tokens: Tokens,
    /// For each element, whether some material uses it.
    reached: Vec<bool>,
    /// The count of nodes and parameters in all the graphs so far.
    pub(crate) built: usize,
    /// Faults that belong to the document rather than to one material.
    pub(crate) notes: Diagnostics,
    /// The images of inputs whose files another format has found.
    pub(crate) given_images: FxHashMap<ElementId, Texture>,
}

pub(crate) fn load(request: &Request<'_>) -> Document {
    let mut notes = Diagnostics::default();
    let mtlx = match Mtlx::read(request, &mut notes) {
        Ok(mtlx) => mtlx,
        Err(error) => return error.into(),
    };
    if !request.pending().is_empty() {
        return Err(notes).into();
    }
    let mut importer = Importer { notes, ..Importer::new(request, &mtlx) };
    let mut document = Document::default();
    let outcome = match request.element() {
        Some(path) => {
            document.push(importer.element(path));
            Ok(())
        }
        None => importer.everything(&mut document),
    };
    if let Err(fault) = outcome.and_then(|()| importer.check_total()) {
        return fault.into();
    }
    document.diagnostics.extend(importer.notes);
    document.diagnostics.extend(unapplied_variants(&mtlx));
    document
}

/// Warns of each variant that a look assigns. Looks mostly bind materials to geometry, which is the
/// host's job, but these change values.
fn unapplied_variants(mtlx: &Mtlx) -> impl Iterator<Item = Diagnostic> {
    let all = mtlx.elements.since(0).map(|id| &mtlx.elements[id]);
    all.filter(|element| element.tag == "variantassign").map(|element| {
        Diagnostic::warning(
            Code::Unsupported,
            format!("the variant `{}` is not applied", element.name()),
        )
        .with_help("set its values on an instance of the material")
        .at(element.place.clone())
    })
}

impl<'a> Importer<'a> {
    pub(crate) fn new(request: &'a Request<'a>, mtlx: &'a Mtlx) -> Importer<'a> {
        Importer {
            request,
            mtlx,
            subgraphs: FxHashMap::default(),
            images: FxHashMap::default(),
            defining: Vec::new(),
            tokens: Tokens::new(),
            reached: vec![false; mtlx.elements.len()],
            built: 0,
            notes: Diagnostics::default(),
            given_images: FxHashMap::default(),
        }
    }
}

impl Importer<'_> {
    fn element(&mut self, path: &str) -> Result<Material, Diagnostics> {
        let mtlx = self.mtlx;
        let is_drawable = |&id: &ElementId| mtlx.is_node(id) || mtlx.elements[id].tag == "output";
        let id = mtlx.at_path(path).filter(is_drawable).ok_or_else(|| {
            let known: Vec<String> =
                self.loose_elements().filter(is_drawable).map(|id| mtlx.path_of(id)).collect();
            Diagnostic::error(
                Code::UnknownName,
                format!("there is no material, shader or output `{path}`"),
            )
            .with_help("name an output of a node graph as `graph/output`")
            .suggest(path, known.iter().map(String::as_str))
        })?;
        self.material(id)
    }

    /// The materials. A document without any offers its shaders, or else its outputs.
    fn everything(&mut self, document: &mut Document) -> Result<(), Diagnostic> {
        let (mtlx, elements) = (self.mtlx, &self.mtlx.elements);
        let type_is = |id: ElementId, name: &str| elements[id].get("type") == Some(name);
        let is_material = |&id: &ElementId| mtlx.is_node(id) && type_is(id, "material");
        let is_shader = |&id: &ElementId| {
            mtlx.scope_of(id).is_none() && mtlx.is_node(id) && type_is(id, "surfaceshader")
        };
        let is_output = |&id: &ElementId| {
            let can_show = |ty: Type| ty == Type::Surface || ty.is_one_row() && !ty.is_closure();
            elements[id].tag == "output"
                && values::type_of(&elements[id]).is_ok_and(|ty| ty.is_some_and(can_show))
        };
        let mut chosen: Vec<ElementId> = self.loose_elements().filter(is_material).collect();
        if chosen.is_empty() {
            chosen = self.loose_elements().filter(is_output).collect();
        }
        for id in chosen {
            self.check_total()?;
            document.push(self.material(id));
        }
        if !self.loose_elements().any(|id| is_material(&id)) {
            let unused = |id: &ElementId| is_shader(id) && !self.reached[id.index()];
            for id in self.loose_elements().filter(unused).collect::<Vec<_>>() {
                self.check_total()?;
                document.push(self.material(id));
            }
        }
        let is_empty = document.materials.is_empty() && document.failed == 0;
        self.check_unused(if is_empty { Severity::Error } else { Severity::Warning });
        Ok(())
    }

    fn check_total(&self) -> Result<(), Diagnostic> {
        self.request.limits().check_total(self.built)
    }

    /// The elements at the top level, and in the graphs there that implement no definition.
    pub(crate) fn loose_elements(&self) -> impl Iterator<Item = ElementId> + use<'_> {
        let mtlx = self.mtlx;
        let is_loose = |id: ElementId| {
            mtlx.elements[id].tag == "nodegraph" && !mtlx.interfaces.contains_key(&id)
        };
        let inner = move |id: ElementId| if is_loose(id) { mtlx.members(Some(id)) } else { &[] };
        mtlx.top.iter().flat_map(move |id| std::iter::once(id).chain(inner(*id))).copied()
    }

    fn material(&mut self, id: ElementId) -> Result<Material, Diagnostics> {
        let mut graph = self.graph(&self.mtlx.path_of(id), id, &[])?;
        graph.set_state(self.mtlx.state_of(id, &graph, &[]));
        Ok(graph.into())
    }

    /// The graph that draws `id`. The inputs of `interface` are its first parameters.
    pub(crate) fn graph(
        &mut self,
        name: &str,
        id: ElementId,
        interface: &[ElementId],
    ) -> Result<Graph, Diagnostics> {
        let mut network = Network::new(self, name);
        interface.iter().for_each(|&input| network.declare(input));
        network.draw(id);
        let graph = network.finish()?;
        self.request.limits().admit(&graph)?;
        Ok(graph)
    }

    /// Reports the faults of the nodes that no material uses.
    fn check_unused(&mut self, severity: Severity) {
        let is_unused = |&id: &ElementId| self.mtlx.is_node(id) && !self.reached[id.index()];
        let unused: Vec<ElementId> = self.loose_elements().filter(is_unused).collect();
        let mut network = Network::new(self, "unused nodes");
        for node in unused {
            network.visit(node);
        }
        let faults = network.finish().err().unwrap_or_default();
        // A file of lights or volumes is sound, though it holds nothing that we draw.
        self.notes.extend(faults.into_iter().map(|fault| match fault.code() {
            Code::Unsupported => fault.with_severity(Severity::Warning),
            _ => fault.with_severity(severity),
        }));
    }
}
