//! Finds the kind of each node: one of the document's own definitions, or a built-in one.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::document::{Mtlx, unqualified};
use super::filenames::Tokens;
use super::network::Network;
use super::values::type_of;
use super::xml::ElementId;
use super::{Importer, standard};
use crate::check::cycle_error;
use crate::graph::node::unknown_node;
use crate::limits::{NESTING, nesting_error};
use crate::{Code, Diagnostic, Diagnostics, Node, NodeDef};

const NOT_SURFACES: [&str; 6] =
    ["light", "directional_light", "point_light", "spot_light", "volume", "volumematerial"];

/// The built-in node of a standard definition, whose name is `ND_`, the node, and then the types.
pub(super) fn builtin_defined_by(definition: &str) -> Option<Arc<NodeDef>> {
    let mut name = definition.strip_prefix("ND_")?;
    loop {
        match NodeDef::builtin(name) {
            Some(def) => return Some(def),
            None => name = name.rsplit_once('_')?.0,
        }
    }
}

impl Mtlx {
    /// The `nodedef` that a node names, or else the one that best fits it. `None` for a built-in node.
    pub(crate) fn definition_of(&self, node: ElementId) -> Option<ElementId> {
        if self.definitions.is_empty() {
            return None;
        }
        let mut chosen = self.chosen_definitions.borrow_mut();
        *chosen.entry(node).or_insert_with(|| self.choose_definition(node))
    }

    fn choose_definition(&self, node: ElementId) -> Option<ElementId> {
        let (elements, element) = (&self.elements, &self.elements[node]);
        // A library never replaces a standard node.
        let is_allowed = |&definition: &ElementId| {
            !self.is_borrowed(definition) || !standard::serves(elements, node)
        };
        if let Some(named) = self.referent(node, "nodedef").filter(is_allowed) {
            return Some(named);
        }
        let tag = unqualified(&element.tag);
        let mut all = self.definitions.get(tag)?.iter().copied().filter(is_allowed);
        let rank = |&definition: &ElementId| {
            let is_version = match element.get("version") {
                Some(version) => elements[definition].get("version") == Some(version),
                None => elements[definition].get("isdefaultversion") == Some("true"),
            };
            let is_namespace = self.namespace(definition, "node") == self.namespace(node, "");
            (self.misfits(node, definition), !is_namespace, !is_version)
        };
        let typed = all.clone().filter(|&definition| self.gives_type(node, definition));
        match NodeDef::builtin(tag) {
            // A definition that adds a signature to a built-in node leaves the others alone.
            Some(_) => typed.filter(|&found| self.misfits(node, found) == 0).min_by_key(rank),
            None => typed.min_by_key(rank).or_else(|| all.next()),
        }
    }

    /// The input of a definition that a node's input sets.
    pub(super) fn declaration_of(&self, input: ElementId) -> Option<ElementId> {
        let node = self.elements[input].parent.filter(|&owner| self.is_placed_node(owner))?;
        self.active_input(self.definition_of(node)?, self.elements[input].name())
    }

    /// A definition, then those that it inherits from, as far as one that is implemented.
    fn implementers(&self, definition: ElementId) -> impl Iterator<Item = ElementId> {
        let lineage = std::iter::once(definition).chain(self.bases(definition).take(NESTING));
        let mut is_found = false;
        lineage.take_while(move |id| {
            let implements =
                self.implementations.contains_key(id) || self.hand_written.contains(id);
            !std::mem::replace(&mut is_found, implements)
        })
    }

    /// The node graph of a definition, or of the one that it inherits its implementation from.
    pub(super) fn graph_of(&self, definition: ElementId) -> Option<ElementId> {
        self.implementers(definition).find_map(|id| self.implementations.get(&id).copied())
    }

    /// The built-in node whose standard definition lends `definition` its implementation.
    fn inherited_builtin(&self, definition: ElementId) -> Option<Arc<NodeDef>> {
        let last = self.implementers(definition).last()?;
        NodeDef::builtin(self.elements[last].get(standard::BUILT_IN)?)
    }

    /// The inputs with which a node's definition replaces the defaults of a standard one.
    pub(super) fn changed_defaults(&self, node: ElementId) -> Vec<ElementId> {
        let Some(definition) = self.definition_of(node) else { return Vec::new() };
        let mut lineage = std::iter::once(definition).chain(self.bases(definition).take(NESTING));
        let Some(&base) = lineage.find_map(|id| self.standard_bases.get(&id)) else {
            return Vec::new();
        };
        let mut inputs = self.active(definition, "input");
        inputs.retain(|&input| self.elements[input].parent != Some(base));
        inputs
    }

    /// Whether a definition has a node's type, version and inputs.
    pub(super) fn fits(&self, node: ElementId, definition: ElementId) -> bool {
        let version = self.elements[node].get("version");
        self.gives_type(node, definition)
            && self.misfits(node, definition) == 0
            && (version.is_none() || version == self.elements[definition].get("version"))
    }

    /// The namespace that qualifies an element's `attribute` or else its tag, or that it is in.
    fn namespace(&self, id: ElementId, attribute: &str) -> Option<&str> {
        let name = self.elements[id].get(attribute).unwrap_or(&self.elements[id].tag);
        let around = || Some(self.elements.inherited(id, "namespace")?.1);
        name.rsplit_once(':').map(|(namespace, _)| namespace).or_else(around)
    }

    fn gives_type(&self, node: ElementId, definition: ElementId) -> bool {
        let ty = self.elements[node].get("type");
        match self.active(definition, "output")[..] {
            [only] => self.elements[only].get("type") == ty,
            _ => ty == Some("multioutput"),
        }
    }

    /// Counts the inputs of a node that a definition lacks, by name and type.
    fn misfits(&self, node: ElementId, definition: ElementId) -> usize {
        let elements = &self.elements;
        let signature = |id: ElementId| (elements[id].name(), elements[id].get("type"));
        let ports: FxHashSet<_> =
            self.active(definition, "input").into_iter().map(signature).collect();
        let is_misfit = |&input: &ElementId| {
            elements[input].name() != "disable" && !ports.contains(&signature(input))
        };
        elements.tagged(node, "input").filter(is_misfit).count()
    }
}

impl Importer<'_> {
    pub(crate) fn kind_of(&mut self, node: ElementId) -> Result<Arc<NodeDef>, Diagnostics> {
        let mtlx = self.mtlx;
        let element = &mtlx.elements[node];
        let tag = unqualified(&element.tag);
        let definition = mtlx.definition_of(node);
        if let Some(definition) = definition
            && let Some(graph) = mtlx.graph_of(definition)
        {
            return self.subgraph(definition, graph, self.tokens_of_use(node, definition));
        }
        if tag == "gltf_pbr" && element.get(standard::AS_GLTF) == Some("true") {
            return Ok(Node::standard("gltf_surface").def().clone());
        }
        let fault = || match definition {
            _ if NOT_SURFACES.contains(&tag) => Diagnostic::error(
                Code::Unsupported,
                format!("`{}` ({tag}) is not drawn, since it is no surface", element.name()),
            )
            .with_help("lights and volumes belong to the renderer"),
            Some(_) => Diagnostic::error(
                Code::Unsupported,
                format!("`{tag}` is not defined by a node graph"),
            )
            .with_help("shader source code cannot be imported; give the definition a `nodegraph`"),
            None => unknown_node(tag, mtlx.definitions.keys().map(|tag| tag.as_str())),
        };
        let named =
            element.get("nodedef").filter(|_| definition.is_none()).and_then(builtin_defined_by);
        named
            .or_else(|| mtlx.inherited_builtin(definition?))
            .or_else(|| self.request.node(tag))
            .ok_or_else(|| fault().at(element.place.clone()).into())
    }

    /// The subgraph that implements a definition. It recurses once for each level of nested
    /// definitions, which is limited.
    fn subgraph(
        &mut self,
        definition: ElementId,
        graph: ElementId,
        tokens: Tokens,
    ) -> Result<Arc<NodeDef>, Diagnostics> {
        if let Some(known) = self.subgraphs.get(&(definition, tokens.clone())) {
            // The first use has already listed every error, so later uses repeat only one.
            return known.as_ref().cloned().map_err(|faults| faults[0].clone().into());
        }
        let elements = &self.mtlx.elements;
        let place = || elements[definition].place_of("name");
        if let Some(start) = self.defining.iter().position(|&id| id == definition) {
            let names = self.defining[start..].iter().map(|&id| elements[id].name()).collect();
            return Err(cycle_error("node definitions", names).at(place()).into());
        }
        let nesting = self.request.limits().nesting;
        if self.defining.len() == nesting {
            return Err(nesting_error("node definitions", nesting).at(place()).into());
        }
        self.defining.push(definition);
        let outer_tokens = std::mem::replace(&mut self.tokens, tokens);
        let built = self.build_subgraph(definition, graph);
        let tokens = std::mem::replace(&mut self.tokens, outer_tokens);
        self.defining.pop();
        self.subgraphs.insert((definition, tokens), built.clone());
        built
    }

    fn build_subgraph(
        &mut self,
        definition: ElementId,
        graph: ElementId,
    ) -> Result<Arc<NodeDef>, Diagnostics> {
        let (mtlx, elements) = (self.mtlx, &self.mtlx.elements);
        let name = elements[definition].raw("node").unwrap_or_default();
        let mut network = Network::subgraph(self, name, definition);
        let first = elements.tagged(graph, "output").next();
        let declared = mtlx.active(definition, "output");
        for &output in &declared {
            let by_name = mtlx
                .find(Some(graph), elements[output].name())
                .filter(|&id| elements[id].tag == "output");
            let only = first.filter(|_| declared.len() == 1);
            let ty = type_of(&elements[output])?;
            network.add_output(elements[output].name(), by_name.or(only).unwrap_or(output), ty);
        }
        NodeDef::from_subgraph(network.finish()?)
    }
}
