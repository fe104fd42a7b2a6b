//! The geometric properties that documents read by name.

use crate::Geometry;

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
