//! Finds the kind of each node: one of the document's own definitions, or a built-in one.

use std::sync::Arc;

use super::Importer;
use super::network::Network;
use super::values::type_of;
use super::xml::ElementId;
use crate::check::cycle_error;
use crate::graph::node::unknown_node;
use crate::limits::nesting_error;
use crate::{Code, Diagnostic, Diagnostics, NodeDef};

const NOT_SURFACES: [&str; 6] =
    ["light", "directional_light", "point_light", "spot_light", "volume", "volumematerial"];

/// The standard library calls its definitions `ND_`, the node, and then the types.
pub(super) fn builtin_defined_by(definition: &str) -> Option<Arc<NodeDef>> {
    let mut name = definition.strip_prefix("ND_")?;
    loop {
        match NodeDef::builtin(name) {
            Some(def) => return Some(def),
            None => name = name.rsplit_once('_')?.0,
        }
    }
}

impl Importer<'_> {
    pub(super) fn kind_of(&mut self, node: ElementId) -> Result<Arc<NodeDef>, Diagnostics> {
        let mtlx = self.mtlx;
        let element = &mtlx.elements[node];
        let tag = element.tag.rsplit(':').next().unwrap_or_default();
        let definition = mtlx.referent(node, "nodedef").or_else(|| self.best_definition(node, tag));
        if let Some(definition) = definition
            && let Some(&graph) = mtlx.implementations.get(&definition)
        {
            return self.subgraph(definition, graph);
        }
        let fault = || match definition {
            Some(_) => Diagnostic::error(
                Code::Unsupported,
                format!("`{tag}` is not defined by a node graph"),
            )
            .with_help("shader source code cannot be imported; give the definition a `nodegraph`"),
            None if NOT_SURFACES.contains(&tag) => Diagnostic::error(
                Code::Unsupported,
                format!("`{}` ({tag}) is not drawn, since it is no surface", element.name()),
            )
            .with_help("lights and volumes belong to the renderer"),
            None => unknown_node(tag, mtlx.definitions.keys().map(|tag| tag.as_str())),
        };
        let named =
            element.get("nodedef").filter(|_| definition.is_none()).and_then(builtin_defined_by);
        named
            .or_else(|| self.request.node(tag))
            .ok_or_else(|| fault().at(element.place.clone()).into())
    }

    /// The document's definition that fits a node's type, version and inputs.
    fn best_definition(&self, node: ElementId, tag: &str) -> Option<ElementId> {
        let (mtlx, elements) = (self.mtlx, &self.mtlx.elements);
        let gives_type = |&definition: &ElementId| match mtlx.active(definition, "output")[..] {
            [only] => elements[only].get("type") == elements[node].get("type"),
            _ => elements[node].get("type") == Some("multioutput"),
        };
        let misfits = |&definition: &ElementId| {
            let ports = mtlx.active(definition, "input");
            let signature = |id: ElementId| (elements[id].name(), elements[id].get("type"));
            let fits =
                |&input: &ElementId| ports.iter().any(|&port| signature(port) == signature(input));
            let is_version = match elements[node].get("version") {
                Some(version) => elements[definition].get("version") == Some(version),
                None => elements[definition].get("isdefaultversion") == Some("true"),
            };
            (elements.tagged(node, "input").filter(|input| !fits(input)).count(), !is_version)
        };
        let all = mtlx.definitions.get(tag)?;
        let best = all.iter().copied().filter(gives_type).min_by_key(misfits);
        // A definition that adds a signature to a built-in node leaves the others alone.
        match NodeDef::builtin(tag) {
            Some(_) => best.filter(|definition| misfits(definition).0 == 0),
            None => best.or(all.first().copied()),
        }
    }

    /// Recurses once for each level of nested definitions, which is limited.
    fn subgraph(
        &mut self,
        definition: ElementId,
        graph: ElementId,
    ) -> Result<Arc<NodeDef>, Diagnostics> {
        if let Some(known) = self.subgraphs.get(&definition) {
            // The first use has listed every fault.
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
        let built = self.build_subgraph(definition, graph);
        self.defining.pop();
        self.subgraphs.insert(definition, built.clone());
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
