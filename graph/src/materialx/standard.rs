//! MaterialX's standard library, as far as documents refer to it. Our node table stands in for it.

use std::sync::Arc;

use super::document::{Mtlx, unqualified};
use super::geometry::GEOMETRY;
use super::units;
use super::values::type_of;
use super::xml::{ElementId, Elements};
use crate::{NodeDef, PortDefault, Signature, Type, Value};

/// The attribute by which the stand-in for a standard definition names its built-in node. No file
/// can have it, since XML allows no space in a name.
pub(super) const BUILT_IN: &str = "built in";

/// The attribute with which an export marks a `gltf_pbr` that stands for our `gltf_surface`.
pub(super) const AS_GLTF: &str = "matgraph_as_gltf";

/// The built-in nodes that MaterialX lacks, besides those in a namespace and the groups `scene` and `maya`. A
/// studio may have nodes of the same names.
#[rustfmt::skip]
const ADDITIONS: &[&str] = &[
    "arrayimage", "branch", "cameraposition", "composite", "cubeimage", "diffuse_transmission", "dpdx",
    "dpdy", "element", "flipbook", "fwidth", "gltf_surface", "imagegradient", "imagelevel", "imagesize",
    "log2", "screenuv", "select", "step", "transformuv", "trunc", "viewdepth", "volumeimage",
];

/// The built-in node that MaterialX calls `tag`.
fn node(tag: &str) -> Option<Arc<NodeDef>> {
    let is_addition = |def: &NodeDef| {
        ADDITIONS.contains(&tag)
            || def.namespace().is_some()
            || matches!(def.group(), "scene" | "maya")
    };
    NodeDef::builtin(tag).filter(|def| !is_addition(def))
}

/// A `nodedef` of the standard library, as its name describes it.
pub(crate) struct Definition<'n> {
    pub(crate) node: Arc<NodeDef>,
    /// The types in the name, from the last.
    types: Vec<Type>,
    /// The capitals after the last type, such as `FA` for float arguments.
    variant: &'n str,
}

impl Definition<'_> {
    /// Reads a name such as `ND_multiply_color3FA`: `ND_`, the node, and then types and versions.
    pub(crate) fn named(name: &str) -> Option<Definition<'_>> {
        let (mut stem, mut types, mut variant) = (name.strip_prefix("ND_")?, Vec::new(), "");
        loop {
            if let Some(node) = node_of_stem(stem) {
                return Some(Definition { node, types, variant });
            }
            let word;
            (stem, word) = stem.rsplit_once('_')?;
            if word.parse::<u32>().is_err() {
                let (ty, capitals) = split_type(word)?;
                if types.is_empty() {
                    variant = capitals;
                }
                types.push(ty);
            }
        }
    }

    /// The signature that fits the name best.
    pub(crate) fn signature(&self) -> &Signature {
        // The last type in the name is the output's, unless only the input's type can vary. The
        // first input's type may come before it. The capitals give the type of the first input or
        // of the last.
        let output = self.types.first().filter(|_| self.node.name() != "extract");
        let variant = match self.variant {
            "I" => Some(Type::Integer),
            "B" => Some(Type::Boolean),
            "C" => Some(Type::Color3),
            "F" | "VF" | "CF" => Some(Type::Float),
            "VV" => Some(Type::Vector2),
            "M3" => Some(Type::Matrix33),
            "M4" => Some(Type::Matrix44),
            // `ND_mix_color3_color3` mixes by channel.
            _ => self.types.get(1).copied().filter(|_| self.node.name() == "mix"),
        };
        let misses = |signature: &&Signature| {
            let mut inputs = (0..self.node.ports().len()).filter_map(|port| signature.input(port));
            let (first, last) = (inputs.next(), inputs.next_back());
            let has_variant = variant == last || variant == first && self.node.name() != "mix";
            let is_output = output == Some(&signature.outputs()[0]);
            let names_input = self.types.len() > 1 || !is_output;
            [
                !is_output,
                variant.is_some() && !has_variant,
                names_input && self.types.last().copied() != first,
            ]
        };
        self.node.signatures().iter().min_by_key(misses).expect("a node has a signature")
    }

    /// The type of a port. Our nodes let a float spread into a wider port, where MaterialX has a
    /// separate definition for floats.
    fn port_type(&self, port: usize) -> Option<Type> {
        let signature = self.signature();
        let (ty, name) = (signature.input(port)?, self.node.ports()[port].name());
        let is_argument = ty == signature.outputs()[0]
            && !matches!(name, "in" | "in1")
            && matches!(signature.default(port), Some(PortDefault::Value(_)));
        let takes_float = match self.node.name() {
            "mix" => name == "mix" && self.types.len() == 1,
            _ => self.variant == "FA" && is_argument,
        };
        Some(if takes_float { Type::Float } else { ty })
    }

    /// Adds a `nodedef` for this standard definition, as the base that `heir` inherits from.
    fn add_to(&self, mtlx: &mut Mtlx, heir: ElementId) -> ElementId {
        let graph = mtlx.implementations.get(&heir).copied();
        let (elements, signature) = (&mut mtlx.elements, self.signature());
        let root = elements[heir].parent.unwrap_or(heir);
        let attributes = [(BUILT_IN, self.node.name()), ("colorspace", "none")];
        let base = elements.add(root, heir, "nodedef", &attributes);
        for (index, port) in self.node.ports().iter().enumerate() {
            let Some(ty) = self.port_type(index) else { continue };
            let attributes = [("name", port.name()), ("type", type_name(ty))];
            let input = elements.add(base, heir, "input", &attributes);
            match signature.default(index) {
                Some(PortDefault::Value(value)) => elements[input].set("value", &spell(value, ty)),
                Some(PortDefault::Geometry(geometry)) => {
                    let row = GEOMETRY.iter().find(|row| row.0 == *geometry);
                    elements[input].set("defaultgeomprop", row.map_or("", |row| row.1));
                }
                None => {}
            }
            if let Some(unit) = units::of_builtin(&self.node, port.name()) {
                elements[input].set("unit", unit);
            }
        }
        // An heir that lists outputs of its own keeps only the inherited ones that its graph has.
        let has_outputs = elements.tagged(heir, "output").next().is_some();
        for (name, &ty) in self.node.outputs().iter().zip(signature.outputs()) {
            let is_given =
                |graph| elements.tagged(graph, "output").any(|id| elements[id].name() == name);
            if !has_outputs || graph.is_some_and(is_given) {
                elements.add(base, heir, "output", &[("name", name), ("type", type_name(ty))]);
            }
        }
        base
    }
}

/// Adds the standard base of each definition that inherits from one, for the elements from index
/// `start` on.
pub(super) fn add_bases(mtlx: &mut Mtlx, start: usize) {
    for id in mtlx.elements.since(start) {
        let element = &mtlx.elements[id];
        let Some(name) = element.get("inherit").map(str::to_owned) else { continue };
        if element.tag == "nodedef"
            && mtlx.referent(id, "inherit").is_none()
            && let Some(definition) = Definition::named(&name)
        {
            let base = definition.add_to(mtlx, id);
            mtlx.standard_bases.insert(id, base);
        }
    }
}

pub(crate) fn type_name(ty: Type) -> &'static str {
    if ty == Type::Texture { "filename" } else { ty.name() }
}

/// A default as a document writes it for a port of type `ty`, which may be narrower than it.
fn spell(value: &Value, ty: Type) -> String {
    match value {
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::String(text) => text.to_string(),
        _ => {
            let count = ty.shape().map_or(0, |shape| shape.rows * shape.width);
            Vec::from_iter(value.floats().iter().take(count).map(f32::to_string)).join(", ")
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
