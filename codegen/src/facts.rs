//! What a specialised pipeline takes for granted, such as that there is no coat.
//!
//! `mg_surface` replaces those fields by constants, and the driver drops the lobes that they turn
//! off. A host that changes the surface afterwards keeps the lobes that it turns on.

use std::ops::{BitAnd, BitOr};
use std::sync::LazyLock;

use crate::Program;
use crate::ir::{Lanes, Location, Op};
use crate::layout::{FIELDS, FRAME};
use crate::surface::Field::{self, *};

/// A set of statements about a surface.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Facts(pub(crate) u32);

#[derive(Clone, Copy)]
enum Is {
    Default,
    One,
    Grey,
    Like(Field),
}

/// By bit. The first turn off the lobes that cost most.
const FACTS: [(Field, Is); 31] = [
    (ThinFilmWeight, Is::Default),
    (FuzzWeight, Is::Default),
    (SpecularAnisotropy, Is::Default),
    (CoatWeight, Is::Default),
    (SubsurfaceWeight, Is::Default),
    (TransmissionWeight, Is::Default),
    (CoatAnisotropy, Is::Default),
    (CoatFresnel, Is::Default),
    (CoatDarkening, Is::Default),
    (CoatSaturation, Is::Default),
    (CoatRoughening, Is::Default),
    (CoatColor, Is::Default),
    (CoatTint, Is::Default),
    (DiffuseRoughness, Is::Default),
    (DiffuseModel, Is::Default),
    (SpecularWeight, Is::Default),
    (SpecularCover, Is::Default),
    (SpecularColor, Is::Default),
    (SpecularFresnel, Is::Default),
    (SpecularFresnel, Is::One),
    (SpecularF0, Is::Grey),
    (SpecularF82, Is::Default),
    (SpecularF90, Is::Default),
    (SpecularExponent, Is::Default),
    (MetalFresnel, Is::Default),
    (MetalEdgeColor, Is::Default),
    (MetalTint, Is::Default),
    (MetalF90, Is::Default),
    (MetalExponent, Is::Default),
    (MetalRoughness, Is::Like(SpecularRoughness)),
    (EmissionGrazing, Is::Like(EmissionFacing)),
];

/// `mg_with_facts`, which applies the pipeline's facts to a surface.
pub(crate) static WGSL: LazyLock<String> = LazyLock::new(|| {
    let line = |(bit, (field, is)): (usize, (Field, Is))| {
        let info = field.info();
        let value = match is {
            Is::Default if info.width == 3 => format!("vec3f({})", info.default[0]),
            Is::Default => info.default[0].to_string(),
            Is::One => "1".into(),
            Is::Grey => format!("s.{}.xxx", info.name),
            Is::Like(other) => format!("s.{}", other.info().name),
        };
        format!("    if (mg_facts & {:#x}u) != 0u {{ s.{} = {value}; }}\n", 1u32 << bit, info.name)
    };
    let lines: String = FACTS.into_iter().enumerate().map(line).collect();
    format!(
        "\nfn mg_with_facts(surface: MgSurface) -> MgSurface {{\n    var s = surface;\n{lines}    return s;\n}}\n"
    )
});

impl Facts {
    /// Every statement, which no surface has.
    pub const ALL: Facts = Facts((1 << FACTS.len()) - 1);
    /// What makes a pipeline worth having: a bare surface, or else one with simple layers.
    pub(crate) const KINDS: [Facts; 2] = [Facts(0b1_1111), Facts(0b111)];

    /// Whether all of `other` are among these.
    pub fn include(self, other: Facts) -> bool {
        self & other == other
    }

    /// Those of these facts that hold for a row of `program`. `read` gives the floats from a slot on.
    pub fn in_row<'r>(self, program: &Program, read: impl Fn(Location) -> &'r [f32]) -> Facts {
        self.holding(program, |field| match program.insts[program.output(field).index()].op {
            Op::Slot(at) if at.segment != FRAME => {
                Some(std::array::from_fn(|lane| read(at)[lane.min(field.info().width - 1)]))
            }
            _ => None,
        })
    }

    /// `constant` gives a field's value, unless that varies.
    pub(crate) fn holding(
        self,
        program: &Program,
        constant: impl Fn(Field) -> Option<Lanes>,
    ) -> Facts {
        let holds = |(field, is): (Field, Is)| {
            let (info, value) = (field.info(), constant(field));
            let equals = |other: Lanes| {
                value.is_some_and(|value| value[..info.width] == other[..info.width])
            };
            match is {
                Is::Default => equals(info.default),
                Is::One => equals([1.0; 4]),
                Is::Grey => value.is_some_and(|value| equals([value[0]; 4])),
                Is::Like(other) => {
                    program.output(field) == program.output(other)
                        || constant(other).is_some_and(equals)
                }
            }
        };
        Facts(
            (0..FACTS.len())
                .filter(|bit| self.0 >> bit & 1 != 0 && holds(FACTS[*bit]))
                .map(|bit| 1 << bit)
                .sum(),
        )
    }

    /// Those that a new value in a slot can change.
    pub(crate) fn about(slot: Location) -> Facts {
        let is_there = |field: Field| FIELDS.locations[field as usize] == Some(slot);
        let is_about = |(field, is): (Field, Is)| {
            is_there(field) || matches!(is, Is::Like(other) if is_there(other))
        };
        Facts((0..FACTS.len()).filter(|&bit| is_about(FACTS[bit])).map(|bit| 1 << bit).sum())
    }
}

impl BitAnd for Facts {
    type Output = Facts;

    fn bitand(self, other: Facts) -> Facts {
        Facts(self.0 & other.0)
    }
}

impl BitOr for Facts {
    type Output = Facts;

    fn bitor(self, other: Facts) -> Facts {
        Facts(self.0 | other.0)
    }
}
