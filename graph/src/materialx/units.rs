//! Units of distance and of angle, and those that documents define.

use super::document::Mtlx;

/// Each standard unit in metres or in degrees.
pub(super) const UNITS: [(&str, f32); 12] = [
    ("nanometer", 1e-9),
    ("micron", 1e-6),
    ("millimeter", 1e-3),
    ("centimeter", 1e-2),
    ("inch", 0.0254),
    ("foot", 0.3048),
    ("yard", 0.9144),
    ("meter", 1.0),
    ("kilometer", 1e3),
    ("mile", 1609.344),
    ("degree", 1.0),
    ("radian", 1f32.to_degrees()),
];

/// The size of the unit called `name`.
pub(super) fn find(mtlx: &Mtlx, name: &str) -> Option<f32> {
    let own = || mtlx.elements[*mtlx.units.get(name)?].get("scale")?.parse().ok();
    UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.1).or_else(own)
}
