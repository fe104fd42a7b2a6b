//! MaterialX's standard library, as far as documents refer to it. Our node table stands in for it.

use std::sync::Arc;

use super::document::unqualified;
use super::values::type_of;
use super::xml::{ElementId, Elements};
use crate::{NodeDef, Signature, Type};

/// The built-in nodes that MaterialX lacks, besides those of the groups `scene` and `maya`. A
/// studio may have nodes of the same names.
#[rustfmt::skip]
const ADDITIONS: [&str; 21] = [
    "arrayimage", "branch", "cameraposition", "composite", "cubeimage", "dpdx", "dpdy", "element",
    "flipbook", "fwidth", "imagegradient", "imagelevel", "imagesize", "log2", "screenuv", "select",
    "step", "transformuv", "trunc", "viewdepth", "volumeimage",
];

/// The built-in node that MaterialX calls `tag`.
fn node(tag: &str) -> Option<Arc<NodeDef>> {
    let is_addition =
        |def: &NodeDef| ADDITIONS.contains(&tag) || matches!(def.group(), "scene" | "maya");
    NodeDef::builtin(tag).filter(|def| !is_addition(def))
}

/// A `nodedef` of the standard library, as its name describes it.
pub(super) struct Definition {
    pub(super) node: Arc<NodeDef>,
}

impl Definition {
    /// Reads a name such as `ND_multiply_color3FA`: `ND_`, the node, and then types and versions.
    pub(super) fn named(name: &str) -> Option<Definition> {
        let mut stem = name.strip_prefix("ND_")?;
        loop {
            if let Some(node) = node_of_stem(stem) {
                return Some(Definition { node });
            }
            let word;
            (stem, word) = stem.rsplit_once('_')?;
            if split_type(word).is_none() && word.parse::<u32>().is_err() {
                return None;
            }
        }
    }
}

/// Definitions spell most nodes as their tags do, but for `logical_and` and `lama_diffuse`.
fn node_of_stem(stem: &str) -> Option<Arc<NodeDef>> {
    if stem.starts_with("lama_") {
        let letters = stem.replace('_', "");
        return node(NodeDef::builtin_names().find(|name| name.eq_ignore_ascii_case(&letters))?);
    }
    node(stem.strip_prefix("logical_").unwrap_or(stem))
}

/// Splits a word such as `color3FA` into its type and the capitals that tell variants apart.
fn split_type(word: &str) -> Option<(Type, &str)> {
    let (name, variant) = word.split_at(word.find(char::is_uppercase).unwrap_or(word.len()));
    let ty = match name {
        "filename" => Type::Texture,
        _ => Type::from_name(name).or_else(|| Type::from_name(&name.to_uppercase()))?,
    };
    Some((ty, variant))
}

/// Whether a node is a standard one, whose type and inputs a built-in node takes.
pub(super) fn serves(elements: &Elements, id: ElementId) -> bool {
    let element = &elements[id];
    let is_custom = |name: &str| Definition::named(name).is_none();
    if element.get("nodedef").is_some_and(is_custom) {
        return false;
    }
    node(&element.tag).is_some_and(|def| takes(&def, elements, id, id))
}

/// Whether a `nodedef` is a copy of a standard one.
pub(super) fn is_definition(elements: &Elements, id: ElementId) -> bool {
    let Some(standard) = Definition::named(elements[id].name()) else { return false };
    let output = elements.tagged(id, "output").next().unwrap_or(id);
    elements[id].get("node").map(unqualified) == Some(standard.node.name())
        && elements.inherited(id, "namespace").is_none()
        && takes(&standard.node, elements, id, output)
}

/// Whether `def` has a signature for the inputs of `owner` and the type of `output`.
fn takes(def: &NodeDef, elements: &Elements, owner: ElementId, output: ElementId) -> bool {
    let Ok(declared) = type_of(&elements[output]) else { return false };
    let accepts = |signature: &Signature, input: ElementId| {
        let name = elements[input].name();
        match (
            def.port_index(name).and_then(|port| signature.input(port)),
            type_of(&elements[input]),
        ) {
            (Some(Type::Texture), Ok(Some(Type::String))) | (Some(_), Ok(None)) => true,
            (Some(wanted), Ok(Some(given))) => given.converts_to(wanted),
            _ => name == "disable",
        }
    };
    let mut signatures = def.signatures_giving(declared.filter(|_| def.outputs().len() == 1));
    signatures.any(|(_, signature)| {
        elements.tagged(owner, "input").all(|input| accepts(signature, input))
    })
}
