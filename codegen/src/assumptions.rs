//! What a specialised pipeline takes for granted, such as that there is no coat.
//!
//! `mg_surface` replaces those fields by constants, and the driver drops the lobes that they turn
//! off. A host that changes the surface afterwards keeps the lobes that it turns on.

use std::ops::{BitAnd, BitOr};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::ir::{Ir, Lanes, Location, Op, Rate, ValueId};
use crate::layout::{FIELDS, FRAME};
use crate::patterns::Matcher;
use crate::sampling::{BORDER_BITS, DECODING_BITS};
use crate::surface::Field::{self, *};
use crate::{Compiled, Preshader, Program};

/// A set of statements about a surface.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Assumptions(pub(crate) u32);

#[derive(Clone, Copy)]
enum Is {
    Default,
    One,
    Grey,
    Like(Field),
    /// The mesh's own normal, whatever the parameters are.
    Flat,
}

/// By bit. The first turn off the lobes that cost most.
const ASSUMPTIONS: [&[(Field, Is)]; 29] = [
    &[(ThinFilmWeight, Is::Default)],
    &[(FuzzWeight, Is::Default)],
    &[(SpecularAnisotropy, Is::Default)],
    &[(CoatWeight, Is::Default)],
    &[(SubsurfaceWeight, Is::Default)],
    &[(TransmissionWeight, Is::Default)],
    &[(CoatAnisotropy, Is::Default), (CoatFresnel, Is::Default)],
    &[(CoatDarkening, Is::Default)],
    &[(CoatSaturation, Is::Default)],
    &[(CoatRoughening, Is::Default)],
    &[(CoatColor, Is::Default)],
    &[(CoatTint, Is::Default)],
    &[(DiffuseRoughness, Is::Default)],
    &[(DiffuseModel, Is::Default)],
    &[(SpecularWeight, Is::Default), (SpecularCover, Is::Default)],
    &[(SpecularColor, Is::Default)],
    &[(SpecularFresnel, Is::Default)],
    &[(SpecularFresnel, Is::One)],
    &[(SpecularF0, Is::Grey)],
    &[(SpecularF82, Is::Default), (SpecularExponent, Is::Default)],
    &[(SpecularF90, Is::Default)],
    &[(MetalFresnel, Is::Default)],
    &[(MetalEdgeColor, Is::Default)],
    &[(MetalTint, Is::Default)],
    &[(MetalF90, Is::Default), (MetalExponent, Is::Default)],
    &[(MetalRoughness, Is::Like(SpecularRoughness))],
    &[(EmissionFacing, Is::Default), (EmissionGrazing, Is::Default)],
    &[(Normal, Is::Flat)],
    &[(CoatNormal, Is::Flat)],
];

/// The bits past those, which replace no field. `wgsl/library/point.wgsl` names them.
const LIKELY_COAT: Assumptions = Assumptions(1 << 29);
const NO_BORDERS: Assumptions = Assumptions(1 << 30);
const NO_DECODING: Assumptions = Assumptions(1 << 31);

/// What no instance can lose: flat normals, and a hint that changes no picture.
const LASTING: Assumptions = Assumptions(0b11 << 27 | LIKELY_COAT.0);

/// `mg_with_assumptions`, which applies the pipeline's assumptions to a surface.
pub(crate) static WGSL: LazyLock<String> = LazyLock::new(|| {
    let assignment = |&(field, is): &(Field, Is)| {
        let info = field.info();
        let value = match is {
            Is::Default if info.width == 3 => format!("vec3f({})", info.default[0]),
            Is::Default => info.default[0].to_string(),
            Is::One => "1".into(),
            Is::Grey => format!("s.{}.xxx", info.name),
            Is::Like(other) => format!("s.{}", other.info().name),
            Is::Flat => "mg_seen_normal(p)".into(),
        };
        format!("s.{} = {value}; ", info.name)
    };
    let line = |(bit, parts): (usize, &[(Field, Is)])| {
        let assignments: String = parts.iter().map(assignment).collect();
        format!("    if (mg_facts & {:#x}u) != 0u {{ {assignments}}}\n", 1u32 << bit)
    };
    let lines: String = ASSUMPTIONS.into_iter().enumerate().map(line).collect();
    format!(
        "\nfn mg_with_assumptions(surface: MgSurface, p: MgPoint) -> MgSurface {{\n    var s = surface;\n{lines}    return s;\n}}\n"
    )
});

impl Assumptions {
    /// Every statement, which no surface has.
    pub const ALL: Assumptions = Assumptions(u32::MAX);
    /// What makes a pipeline worth having: a bare surface, or else one with simple layers.
    pub(crate) const KINDS: [Assumptions; 2] = [Assumptions(0b1_1111), Assumptions(0b111)];

    /// Whether all of `other` are among these.
    pub fn include(self, other: Assumptions) -> bool {
        self & other == other
    }

    /// Those that hold for the values that a program is compiled with. `outputs` are its fields in
    /// `ir`, and `sampler_slots` has the [word](crate::Sampling::word) of each image.
    pub(crate) fn of(
        program: &Program,
        (ir, outputs): (&Ir, &[ValueId]),
        sampler_slots: impl Iterator<Item = f32>,
    ) -> Assumptions {
        let constant = |field: Field| match field {
            Normal | CoatNormal => {
                let settled = |part| ir.peek(part).filter(|_| ir.rate(part) < Rate::Instance);
                let [x, y, z] = Matcher(ir.insts()).tilt(outputs[field as usize])?.map(settled);
                (x?[..3] == [0.0; 3] && y?[..3] == [0.0; 3]).then_some(z?)
            }
            _ => ir.peek(outputs[field as usize]),
        };
        let has_coat = constant(CoatWeight).is_none_or(|weight| weight[0] > 0.0);
        Assumptions::ALL.holding(program, constant)
            | Assumptions::of_samplers(sampler_slots)
            | LIKELY_COAT.when(has_coat)
    }

    /// Those of these assumptions that hold for a row. `preshader` fills it, and `read` gives the floats
    /// from a slot on.
    pub fn in_row<'r>(
        self,
        compiled: &Compiled,
        preshader: &Preshader,
        read: impl Fn(Location) -> &'r [f32],
    ) -> Assumptions {
        let program = compiled.program();
        let constant = |field| match program.insts[program.output(field).index()].op {
            Op::Slot(at) if at.segment != FRAME && !field.is_direction() => {
                Some(std::array::from_fn(|lane| read(at)[lane.min(field.info().width - 1)]))
            }
            _ => None,
        };
        let sampler_slots = preshader.sampler_slots().map(|at| read(at)[0]);
        self.holding(program, constant)
            | self & (compiled.assumptions & LASTING | Assumptions::of_samplers(sampler_slots))
    }

    fn of_samplers(words: impl Iterator<Item = f32>) -> Assumptions {
        let any = words.fold(0, |any, word| any | word as u32);
        NO_BORDERS.when(any & BORDER_BITS == 0) | NO_DECODING.when(any & DECODING_BITS == 0)
    }

    fn when(self, holds: bool) -> Assumptions {
        if holds { self } else { Assumptions(0) }
    }

    /// `constant` gives a field's value, unless that varies. For a normal, it gives what multiplies
    /// the mesh's, if nothing is added to that.
    fn holding(self, program: &Program, constant: impl Fn(Field) -> Option<Lanes>) -> Assumptions {
        let holds = |&(field, is): &(Field, Is)| {
            let (info, value) = (field.info(), constant(field));
            let equals = |other: Lanes| {
                value.is_some_and(|value| value[..info.width] == other[..info.width])
            };
            match is {
                Is::Default => equals(info.default),
                Is::One | Is::Flat => equals([1.0; 4]),
                Is::Grey => value.is_some_and(|value| equals([value[0]; 4])),
                Is::Like(other) => {
                    program.output(field) == program.output(other)
                        || constant(other).is_some_and(equals)
                }
            }
        };
        self.filter(|parts| parts.iter().all(holds))
    }

    /// Those that a new value in a slot can change.
    pub(crate) fn about(slot: Location) -> Assumptions {
        let is_there = |field: Field| FIELDS.locations[field as usize] == Some(slot);
        let is_about = |&(field, is): &(Field, Is)| {
            is_there(field) || matches!(is, Is::Like(other) if is_there(other))
        };
        Assumptions::ALL.filter(|parts| parts.iter().any(is_about))
    }

    /// Those of these that are about fields, and pass a test.
    fn filter(self, test: impl Fn(&[(Field, Is)]) -> bool) -> Assumptions {
        let passed =
            (0..ASSUMPTIONS.len()).filter(|&bit| self.0 >> bit & 1 != 0 && test(ASSUMPTIONS[bit]));
        Assumptions(passed.map(|bit| 1 << bit).sum())
    }
}

impl BitAnd for Assumptions {
    type Output = Assumptions;

    fn bitand(self, other: Assumptions) -> Assumptions {
        Assumptions(self.0 & other.0)
    }
}

impl BitOr for Assumptions {
    type Output = Assumptions;

    fn bitor(self, other: Assumptions) -> Assumptions {
        Assumptions(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shaders_name_the_same_bits() {
        let about =
            |fields: &[Field]| Assumptions::ALL.filter(|parts| fields.contains(&parts[0].0));
        for (name, assumptions) in [
            ("KNOWN_FRESNEL", about(&[SpecularFresnel])),
            ("PLAIN_METAL", about(&[MetalFresnel, MetalEdgeColor, MetalF90])),
            ("LIKELY_COAT", LIKELY_COAT),
            ("NO_BORDERS", NO_BORDERS),
            ("NO_DECODING", NO_DECODING),
        ] {
            let line = format!("const MG_{name} = {:#x}u;", assumptions.0);
            assert!(include_str!("wgsl/library/point.wgsl").contains(&line), "{line}");
        }
        assert_eq!(LASTING, about(&[Normal, CoatNormal]) | LIKELY_COAT);
    }
}
