//! The geometric properties that documents read by name.

use super::Importer;
use super::document::Mtlx;
use super::values::type_of;
use super::xml::{Element, ElementId};
use crate::nodes::StandardAttribute;
use crate::{Code, Diagnostic, Geometry, Node, Signature, Type};

/// MaterialX's names for the built-in inputs, and the property and space of each.
pub(super) const GEOMETRY: [(Geometry, &str, &str, &str); 10] = [
    (Geometry::Uv, "UV0", "texcoord", "object"),
    (Geometry::Position, "Pobject", "position", "object"),
    (Geometry::Normal, "Nobject", "normal", "object"),
    (Geometry::Tangent, "Tobject", "tangent", "object"),
    (Geometry::Bitangent, "Bobject", "bitangent", "object"),
    (Geometry::WorldPosition, "Pworld", "position", "world"),
    (Geometry::WorldNormal, "Nworld", "normal", "world"),
    (Geometry::WorldTangent, "Tworld", "tangent", "world"),
    (Geometry::WorldBitangent, "Bworld", "bitangent", "world"),
    (Geometry::ViewDirection, "Vworld", "viewdirection", "world"),
];

/// Whether the standard library has a `geompropdef` of this name.
pub(super) fn is_predefined(name: &str) -> bool {
    GEOMETRY.iter().any(|row| row.1 == name)
}

/// What a geometric property reads.
pub(super) enum Property {
    /// A built-in input, which a port can have as its default.
    BuiltIn(Geometry),
    /// A further set of coordinates or colours, or a named attribute.
    Read(Node),
}

impl Property {
    pub(super) fn into_node(self) -> Node {
        match self {
            Property::BuiltIn(geometry) => Node::geometry(geometry),
            Property::Read(node) => node,
        }
    }
}

impl Importer<'_> {
    /// What an unconnected input reads, by its `defaultgeomprop`. A property that meshes do not
    /// have gives `None` and a warning.
    pub(super) fn default_property(&mut self, input: ElementId) -> Option<Property> {
        let element = &self.mtlx.elements[input];
        let name = element.get("defaultgeomprop")?;
        let ty = type_of(element).ok().flatten();
        let is_attribute = self.mtlx.property_definition(input, name).is_some()
            || StandardAttribute::from_name(name).is_some();
        let found =
            self.mtlx.defined_property(input, name, ty).or_else(|| standard(name, None, ty));
        let found = found.or_else(|| {
            let mut node = Node::standard("geompropvalue").typed(ty.filter(|_| is_attribute)?);
            if let Ok(Some(default)) = self.literal(input, ty) {
                node = node.wired("default", default);
            }
            Some(Property::Read(node.wired("geomprop", name).at(element.place.clone())))
        });
        if found.is_none() {
            let message =
                format!("meshes do not have `{name}`, so `{}` keeps its value", element.name());
            let warning = Diagnostic::warning(Code::Unsupported, message)
                .with_help("define it with a `geompropdef`, or connect a node");
            self.notes.push(warning.at(element.place_of("defaultgeomprop")));
        }
        found
    }
}

impl Mtlx {
    /// The node that stands for a `geompropvalue` whose property is defined as a standard one.
    /// Any other name is left for the host's attributes.
    pub(super) fn property_reader(&self, node: ElementId, ty: Option<Type>) -> Option<Node> {
        let name = self.elements.value_of(node, "geomprop")?;
        // `UV0` is also an exporters' name, which a host may have declared.
        if name == "UV0" && self.property_definition(node, name).is_none() {
            return None;
        }
        let reader = self.defined_property(node, name, ty)?.into_node();
        let gives = |signature: &Signature| ty == Some(signature.outputs()[0]);
        reader.def().signatures().iter().any(gives).then_some(reader)
    }

    /// The `geompropdef` that the element `user` means by `name`.
    pub(super) fn property_definition(&self, user: ElementId, name: &str) -> Option<ElementId> {
        self.resolve(user, name).filter(|&id| self.elements[id].tag == "geompropdef")
    }

    /// The standard property that `name` is defined as, by the document or else by MaterialX.
    fn defined_property(&self, user: ElementId, name: &str, ty: Option<Type>) -> Option<Property> {
        match self.property_definition(user, name).map(|id| &self.elements[id]) {
            Some(definition) => standard(definition.get("geomprop")?, Some(definition), ty),
            None => GEOMETRY.iter().find(|row| row.1 == name).map(|row| Property::BuiltIn(row.0)),
        }
    }
}

/// One of MaterialX's standard properties, in the space and the set that its `definition` states.
fn standard(property: &str, definition: Option<&Element>, ty: Option<Type>) -> Option<Property> {
    let attribute = |name: &str| definition?.get(name);
    let index = attribute("index").and_then(|index| index.trim().parse::<i32>().ok()).unwrap_or(0);
    let space = if attribute("space") == Some("world") { "world" } else { "object" };
    let node = match (property, ty) {
        ("texcoord", None | Some(Type::Vector2)) if index == 0 => {
            return Some(Property::BuiltIn(Geometry::Uv));
        }
        ("texcoord", _) => Node::standard(property).typed(ty.unwrap_or(Type::Vector2)),
        ("geomcolor", _) => Node::standard(property).typed(ty.unwrap_or(Type::Color3)),
        ("tangent" | "bitangent", _) if index != 0 => {
            Node::standard(property).wired("space", space)
        }
        ("viewdirection", _) if space != "world" => {
            return Some(Property::Read(Node::standard(property).wired("space", space)));
        }
        _ => {
            let row = GEOMETRY.iter().find(|row| (row.2, row.3) == (property, space))?;
            return Some(Property::BuiltIn(row.0));
        }
    };
    let node = node.wired("index", index);
    Some(Property::Read(match definition {
        Some(definition) => node.at(definition.place_of("index")),
        None => node,
    }))
}
