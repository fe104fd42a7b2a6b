//! Sets of the fields of `MgPoint`.

use std::fmt;

use matgraph_graph::{Code, Diagnostic};

use crate::ir::Varying;

/// The fields of `MgPoint` that a host may have to fill.
const NAMES: [&str; 30] = [
    "position",
    "normal",
    "tangent",
    "uv0",
    "uv1",
    "uv2",
    "uv3",
    "color0",
    "color1",
    "attribute0",
    "attribute1",
    "attribute2",
    "attribute3",
    "transform",
    "object0",
    "object1",
    "object2",
    "object3",
    "front_facing",
    "camera_position",
    "screen_uv",
    "view_depth",
    "pixel",
    "from_clip",
    "light_direction",
    "light_color",
    "rest_position",
    "rest_normal",
    "bounds_position",
    "is_z_up",
];

/// A set of fields of `MgPoint`, such as those that a program reads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Inputs(u32);

impl Inputs {
    pub(crate) const ALL: Inputs = Inputs((1 << NAMES.len()) - 1);

    /// Whether it has the field of this name, such as `"uv1"`.
    pub fn contains(self, field: &str) -> bool {
        self.0 & Inputs::named(field).0 != 0
    }

    /// The names of its fields.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES
            .into_iter()
            .enumerate()
            .filter(move |entry| self.0 >> entry.0 & 1 != 0)
            .map(|entry| entry.1)
    }

    pub(crate) fn of_field(field: &str) -> Result<Inputs, Diagnostic> {
        let unknown = || {
            Diagnostic::error(Code::UnknownName, format!("`MgPoint` has no `{field}`"))
                .suggest(field, NAMES)
        };
        Some(Inputs::named(field)).filter(|inputs| inputs.0 != 0).ok_or_else(unknown)
    }

    fn named(field: &str) -> Inputs {
        Inputs(NAMES.iter().position(|name| *name == field).map_or(0, |bit| 1 << bit))
    }

    pub(crate) fn with(self, other: Inputs) -> Inputs {
        Inputs(self.0 | other.0)
    }

    pub(crate) fn covers(self, other: Inputs) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn of_all(inputs: impl Iterator<Item = Varying>) -> Inputs {
        inputs.map(Inputs::of).fold(Inputs(0), Inputs::with)
    }

    pub(crate) fn of(varying: Varying) -> Inputs {
        let (first, index) = match varying {
            Varying::Position => ("position", 0),
            Varying::Normal => ("normal", 0),
            Varying::Tangent => ("tangent", 0),
            Varying::Facing => ("front_facing", 0),
            Varying::CameraPosition => ("camera_position", 0),
            Varying::ScreenUv => ("screen_uv", 0),
            Varying::ViewDepth => ("view_depth", 0),
            Varying::Uv(set) => ("uv0", set),
            Varying::Color(set) => ("color0", set),
            Varying::Attribute(index) => ("attribute0", index),
            Varying::Object(index) => ("object0", index),
            Varying::ToWorld(_) | Varying::ToObject(_) => ("transform", 0),
            Varying::Pixel => ("pixel", 0),
            Varying::FromClip(_) => ("from_clip", 0),
            Varying::LightDirection => ("light_direction", 0),
            Varying::LightColor => ("light_color", 0),
            Varying::RestPosition => ("rest_position", 0),
            Varying::RestNormal => ("rest_normal", 0),
            Varying::BoundsPosition => ("bounds_position", 0),
            Varying::IsZUp => ("is_z_up", 0),
            Varying::ObjectPosition => {
                return Inputs::named("position").with(Inputs::named("transform"));
            }
            Varying::MipScale | Varying::Feature(_) | Varying::Path | Varying::ExtraPass => {
                return Inputs(0);
            }
        };
        Inputs(Inputs::named(first).0 << index)
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
