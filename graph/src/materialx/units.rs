//! Units of distance and of angle, and those that documents define.
//!
//! A value is held in the unit that its port expects. That is the one that the port's definition
//! states, or else the scene's: metres or degrees.

use super::Importer;
use super::connections::is_connected;
use super::document::Mtlx;
use super::xml::ElementId;
use crate::{Code, Diagnostic, NodeDef, Semantic};

/// Each standard unit, in metres or in degrees.
const UNITS: [(&str, f64); 12] = [
    ("nanometer", NANOMETER),
    ("micron", 1e-6),
    ("millimeter", 1e-3),
    ("centimeter", 1e-2),
    ("inch", 0.0254),
    ("foot", 0.3048),
    ("yard", 0.9144),
    ("meter", SCENE_UNIT),
    ("kilometer", 1e3),
    ("mile", 1609.344),
    ("degree", SCENE_UNIT),
    ("radian", RADIAN),
];
const SCENE_UNIT: f64 = 1.0;
const NANOMETER: f64 = 1e-9;
const RADIAN: f64 = 1f64.to_degrees();

/// The size of the unit called `name`.
pub(super) fn find(mtlx: &Mtlx, name: &str) -> Option<f64> {
    let own = || mtlx.elements[*mtlx.units.get(name)?].get("scale")?.parse().ok();
    UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.1).or_else(own)
}

/// The unit that MaterialX's definition of a built-in node states for a port.
pub(super) fn of_builtin(def: &NodeDef, port: &str) -> Option<&'static str> {
    match (port, def.ports()[def.port_index(port)?].semantic()) {
        ("thinfilm_thickness", _) => Some("nanometer"),
        ("realworldimagesize" | "realworldtilesize", _) => Some("meter"),
        (_, Some(Semantic::Angle)) => Some("degree"),
        _ => None,
    }
}

impl Importer<'_> {
    /// The factor that converts an input's own value to the unit that its port expects, or `None`
    /// if it has no unit.
    pub(super) fn unit_scale(&self, input: ElementId) -> Result<Option<f32>, Diagnostic> {
        let Some(stated) = self.stated_unit(input)? else { return Ok(None) };
        Ok(Some((stated / self.expected_unit(input)?.unwrap_or(SCENE_UNIT)) as f32))
    }

    /// The factor that converts the value of an interface input to the unit that the connected
    /// `input` expects. It is `None` if the two agree, or if either has no unit.
    pub(super) fn connection_scale(
        &self,
        interface: ElementId,
        input: ElementId,
    ) -> Result<Option<f32>, Diagnostic> {
        if self.stated_unit(interface)?.is_none() {
            return Ok(None);
        }
        let held = self.expected_unit(interface)?.unwrap_or(SCENE_UNIT);
        let expected = self.expected_unit(input)?.filter(|&expected| expected != held);
        Ok(expected.map(|expected| (held / expected) as f32))
    }

    /// Whether an input's value is held in metres or degrees, as a [`Semantic`] promises.
    pub(super) fn has_scene_unit(&self, input: ElementId) -> bool {
        self.expected_unit(input).is_ok_and(|unit| unit.is_none_or(|unit| unit == SCENE_UNIT))
    }

    fn stated_unit(&self, input: ElementId) -> Result<Option<f64>, Diagnostic> {
        let element = &self.mtlx.elements[input];
        let Some(name) = element.get("unit") else { return Ok(None) };
        find(self.mtlx, name).map(Some).ok_or_else(|| {
            Diagnostic::error(Code::InvalidValue, format!("there is no unit `{name}`"))
                .suggest(name, UNITS.map(|unit| unit.0))
                .at(element.place_of("unit"))
        })
    }

    /// The unit that the definition of an input states.
    fn expected_unit(&self, input: ElementId) -> Result<Option<f64>, Diagnostic> {
        let (mtlx, element) = (self.mtlx, &self.mtlx.elements[input]);
        let Some(owner) = element.parent else { return Ok(None) };
        if mtlx.elements[owner].tag == "nodedef" {
            return self.stated_unit(input);
        }
        if let Some(declaration) = mtlx.declaration_of(input) {
            return self.stated_unit(declaration);
        }
        let tag = mtlx.elements[owner].tag.as_str();
        // These nodes take radians without saying so. A definition's graph gets the unit that it
        // asks for, and converts for itself.
        if matches!(tag, "sin" | "cos" | "tan")
            && (self.defining.is_empty() || !is_connected(element))
        {
            return Ok(Some(RADIAN));
        }
        let name = NodeDef::builtin(tag).and_then(|def| of_builtin(&def, element.name()));
        Ok(name.and_then(|name| find(mtlx, name)))
    }

    /// Warns that a unit on a node or a file name is ignored. MaterialX's shaders apply a unit only
    /// to the numbers of an input.
    pub(super) fn warn_of_unit(&mut self, id: ElementId) {
        let element = &self.mtlx.elements[id];
        let is_scaled = |unit: &&str| !UNITS.contains(&(*unit, SCENE_UNIT));
        let Some(unit) = element.get("unit").filter(is_scaled) else { return };
        let what = if element.tag == "input" { "an image" } else { "a node" };
        let message =
            format!("as in MaterialX's shaders, {what} is not scaled by its unit `{unit}`");
        let warning =
            Diagnostic::warning(Code::Unsupported, message).with_help("multiply it instead");
        self.notes.push(warning.at(element.place_of("unit")));
    }
}
