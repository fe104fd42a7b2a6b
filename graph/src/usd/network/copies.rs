//! Copies the elements of the MaterialX documents that a stage refers to into a material's own.

use crate::Diagnostic;
use crate::materialx::{CONNECTIONS, ElementId, Elements};
use crate::usd::budget::Budget;
use crate::usd::layer::Origin;

/// The top-level elements that nodes rely on, besides the graphs that implement definitions.
const DEFINITIONS: [&str; 5] =
    ["nodedef", "implementation", "unitdef", "unittypedef", "geompropdef"];

/// Copies an input, or a node without its inputs, with every attribute that it inherited from the
/// elements around it.
pub(super) fn element(elements: &mut Elements, parent: ElementId, origin: &Origin) -> ElementId {
    let (from, original) = (&origin.document.elements, origin.element);
    let copy = elements.import_alone(&from[original], Some(parent));
    elements[copy].remove("inherit");
    for name in ["colorspace", "fileprefix", "namespace"] {
        if let Some((_, value)) = from.inherited(original, name) {
            elements[copy].set(name, value);
        }
    }
    // Any connection that is left is broken, and must not resolve to a copy that happens to have
    // the same name.
    for name in CONNECTIONS {
        if let Some(value) = from[original].get(name) {
            elements[copy].set(name, &format!("{}/{value}", origin.document.path_of(original)));
        }
    }
    for owner in Vec::from_iter(from.ancestry(original)).into_iter().rev() {
        for token in from.tagged(owner, "token") {
            elements.import_alone(&from[token], Some(copy));
        }
    }
    copy
}

/// Copies a document's definitions, each under a copy of its file's root, and gives their ids.
pub(super) fn definitions(
    elements: &mut Elements,
    origin: &Origin,
    budget: &Budget,
) -> Result<Vec<ElementId>, Diagnostic> {
    let (document, before) = (&origin.document, elements.len());
    let from = &document.elements;
    let is_definition = |id: &&ElementId| {
        DEFINITIONS.contains(&from[**id].tag.as_str()) || document.interfaces.contains_key(id)
    };
    let copy = |&id: &ElementId| {
        let root = elements.import_alone(&from[from[id].parent.unwrap_or(id)], None);
        elements.import(from, id, root)
    };
    let copies = document.top.iter().filter(is_definition).map(copy).collect();
    budget.spend(document.top.len() + 4 * (elements.len() - before)).map(|()| copies)
}
