//! The assumptions of a specialised pipeline, such as that there is no coat.
//!
//! `mg_surface` replaces the fields in question by constants, and the driver then drops the lobes
//! that those turn off. Nothing else is removed, so a host that edits the surface afterwards still
//! gets any lobe that it turns on.

mod wgsl;

use std::ops::{BitAnd, BitOr, Not};

use serde::{Deserialize, Serialize};

pub(crate) use self::wgsl::{WGSL, WGSL_CONSTANTS};
use crate::ir::math::integer_wise;
use crate::ir::{Ir, Lanes, Location, Math, Op, Rate, ValueId, Varying};
use crate::program::Outputs;
use crate::program::directions::tilt_of;
use crate::program::layout::{FIELDS, FRAME, LAYERS};
use crate::program::sampling::{DECODING_BITS, PLACEMENT_BITS};
use crate::program::surface::Field::{self, *};
use crate::{Compiled, Preshader, Program};

/// A set of statements about a material. The low half is the WGSL constant `mg_facts`. The next byte
/// says which steps an interpreter can leave out, and the rest is the constant `mg_more_facts`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Assumptions(pub(crate) u64);

#[derive(Clone, Copy)]
enum Is {
    Default,
    Number(u8),
    Grey,
    Like(Field),
    /// The mesh's own normal, whatever the parameters are.
    Flat,
}

/// One statement about the fields of a surface.
struct Statement {
    claims: &'static [(Field, Is)],
    /// What a pipeline without the statement costs a material for which it holds, in thousandths of
    /// plain shading. `docs/performance.md` has the method.
    cost: u32,
}

const fn statement(cost: u32, claims: &'static [(Field, Is)]) -> Statement {
    Statement { claims, cost }
}

/// The statement of each bit. The first ones turn off the lobes, in the order of [`Lobe::ALL`]. The
/// costs of the first three are set above what each measures alone, since together they make a GPU
/// run out of registers.
const STATEMENTS: [Statement; 45] = [
    statement(600, &[(ThinFilmWeight, Is::Default)]),
    statement(200, &[(FuzzWeight, Is::Default)]),
    statement(130, &[(SpecularAnisotropy, Is::Default)]),
    statement(170, &[(CoatWeight, Is::Default)]),
    statement(100, &[(SubsurfaceWeight, Is::Default)]),
    statement(10, &[(TransmissionWeight, Is::Default)]),
    statement(220, &[(CoatAnisotropy, Is::Default), (CoatFresnel, Is::Default)]),
    statement(70, &[(CoatDarkening, Is::Default)]),
    statement(15, &[(CoatSaturation, Is::Default)]),
    statement(25, &[(CoatRoughening, Is::Default)]),
    statement(55, &[(CoatColor, Is::Default)]),
    statement(50, &[(CoatTint, Is::Default)]),
    statement(85, &[(DiffuseRoughness, Is::Default)]),
    statement(60, &[(DiffuseModel, Is::Default)]),
    statement(10, &[(SpecularWeight, Is::Default), (SpecularCover, Is::Default)]),
    statement(40, &[(SpecularColor, Is::Default)]),
    statement(110, &[(SpecularFresnel, Is::Default)]),
    statement(150, &[(SpecularFresnel, Is::Number(1))]),
    statement(15, &[(SpecularF0, Is::Grey)]),
    statement(100, &[(SpecularF82, Is::Default), (SpecularExponent, Is::Default)]),
    statement(50, &[(SpecularF90, Is::Default)]),
    statement(30, &[(MetalFresnel, Is::Default)]),
    statement(35, &[(MetalEdgeColor, Is::Default)]),
    statement(25, &[(MetalTint, Is::Default)]),
    statement(30, &[(MetalF90, Is::Default), (MetalExponent, Is::Default)]),
    statement(40, &[(MetalRoughness, Is::Like(SpecularRoughness))]),
    statement(30, &[(EmissionFacing, Is::Default), (EmissionGrazing, Is::Default)]),
    statement(90, &[(Normal, Is::Flat)]),
    statement(190, &[(CoatNormal, Is::Flat)]),
    // The rest go into `mg_more_facts`. Each saves too little to choose which pipelines are joined.
    statement(0, &[(Metalness, Is::Default)]),
    statement(0, &[(Metalness, Is::Number(1))]),
    statement(0, &[(FuzzModel, Is::Default)]),
    statement(0, &[(FuzzModel, Is::Number(1))]),
    statement(0, &[(FuzzLayer, Is::Default)]),
    statement(0, &[(FuzzLayer, Is::Number(1))]),
    statement(0, &[(FuzzLayer, Is::Number(2))]),
    statement(0, &[(AnisotropyModel, Is::Default)]),
    statement(0, &[(AnisotropyModel, Is::Number(1))]),
    statement(0, &[(AnisotropyModel, Is::Number(2))]),
    statement(0, &[(SpecularRotation, Is::Default)]),
    statement(0, &[(ThinFilmModel, Is::Default)]),
    statement(0, &[(ThinFilmModel, Is::Number(1))]),
    statement(0, &[(Emission, Is::Default), (BaseWeight, Is::Default)]),
    statement(0, &[(SpecularF0, Is::Default)]),
    statement(0, &[(CoatIor, Is::Default)]),
];

/// How many of the statements are in `mg_facts`.
const IN_FACTS: usize = 29;
/// The lowest bit of `mg_more_facts`.
const MORE_FACTS: usize = 40;

/// The bit of the statement at an index.
const fn bit_of(index: usize) -> u64 {
    1 << if index < IN_FACTS { index } else { index - IN_FACTS + MORE_FACTS }
}

/// The last bits of `mg_facts` replace no field. This first one is only a hint, which changes no
/// picture.
const LIKELY_COAT: Assumptions = Assumptions(1 << 29);
/// Each of these hints says that a lobe is likely to be on, so that a branch round it costs more
/// than it saves.
const LIKELY: [(Lobe, Assumptions); 4] = [
    (Lobe::Coat, LIKELY_COAT),
    (Lobe::ThinFilm, Assumptions(1 << 61)),
    (Lobe::Fuzz, Assumptions(1 << 62)),
    (Lobe::Anisotropy, Assumptions(1 << 63)),
];
/// The extra cost of a coat that is under a branch.
const COAT_BRANCH_COST: u32 = 220;
const NO_BORDERS_OR_TILES: Assumptions = Assumptions(1 << 30);
const NO_DECODING: Assumptions = Assumptions(1 << 31);
const IMAGES: Assumptions = Assumptions(NO_BORDERS_OR_TILES.0 | NO_DECODING.0);

/// The assumptions about normals, which hold either for every instance of a variant or for none.
const FLAT_NORMALS: Assumptions = Assumptions::of_fields(&[Normal, CoatNormal]);
/// The assumptions that hold only where no parameter has a say. A host often sets these fields, and
/// that should build no pipeline.
const OF_LITERALS: Assumptions = Assumptions(u64::MAX << MORE_FACTS & !Assumptions::HINTS.0);
/// The second of the two statements about `specular_fresnel`.
const SCHLICK_DIELECTRIC: Assumptions =
    Assumptions(1 << Assumptions::of_fields(&[SpecularFresnel]).0.ilog2());
/// The statements that make no difference to a pipeline without a coat.
const OF_COATS: Assumptions =
    Assumptions::of_fields(&[CoatAnisotropy, CoatDarkening, CoatColor, CoatTint, CoatNormal]);

/// One term of a surface that a pipeline can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lobe {
    /// Interference in a thin film.
    ThinFilm,
    /// Fuzz, or sheen.
    Fuzz,
    /// Anisotropy of the base.
    Anisotropy,
    /// The coat.
    Coat,
    /// Subsurface scattering, and diffuse transmission.
    Subsurface,
    /// Specular transmission.
    Transmission,
}

impl Lobe {
    /// Every lobe.
    pub const ALL: &'static [Lobe] = &[
        Lobe::ThinFilm,
        Lobe::Fuzz,
        Lobe::Anisotropy,
        Lobe::Coat,
        Lobe::Subsurface,
        Lobe::Transmission,
    ];

    /// Its name in words.
    pub fn name(self) -> &'static str {
        ["thin film", "fuzz", "anisotropy", "coat", "subsurface", "transmission"][self as usize]
    }

    /// What the lobe costs a material that has it, in thousandths of plain shading.
    pub(crate) fn cost(self) -> u32 {
        [1300, 250, 250, 300, 120, 10][self as usize]
    }

    /// The flag by which `#if` tests for the lobe in a pass.
    pub(crate) fn flag(self) -> String {
        format!("MG_HAS_{}", self.name().to_uppercase().replace(' ', "_"))
    }
}

impl Assumptions {
    /// Every statement. No material satisfies them all.
    pub const ALL: Assumptions = Assumptions(u64::MAX);
    /// The assumptions that a new number can make true or false.
    pub const OF_NUMBERS: Assumptions = Assumptions(((1 << IN_FACTS) - 1) | Assumptions::HINTS.0);
    /// The assumptions that change no picture, even where they do not hold.
    pub const HINTS: Assumptions = Assumptions(LIKELY_COAT.0 | 0b111 << 61);
    pub(crate) const NO_LOBES: Assumptions = Assumptions((1 << Lobe::ALL.len()) - 1);
    /// No thin film, fuzz or anisotropy.
    pub(crate) const NO_COSTLY_LOBES: Assumptions = Assumptions(0b111);
    /// The assumptions about lobes and Fresnel modes. Materials that differ in one of these get
    /// separate pipelines.
    pub(crate) const MAJOR: Assumptions = Assumptions(
        Assumptions::NO_LOBES.0 | Assumptions::of_fields(&[SpecularFresnel, MetalFresnel]).0,
    );

    pub(crate) const NO_PERLIN_STEPS: Assumptions = Assumptions(1 << 32);
    pub(crate) const NO_WORLEY_STEPS: Assumptions = Assumptions(1 << 33);
    pub(crate) const NO_FLAKE_STEPS: Assumptions = Assumptions(1 << 34);
    pub(crate) const NO_IMAGE_STEPS: Assumptions = Assumptions(1 << 35);
    /// No trigonometry, powers, cell noise, arrays, jumps, or inputs that invert the transform.
    pub(crate) const NO_RARE_STEPS: Assumptions = Assumptions(1 << 36);
    /// Only a quick stand-in has this, in all of its passes, so that they agree on the vertices.
    pub(crate) const NO_VERTEX_STEPS: Assumptions = Assumptions(1 << 37);
    pub(crate) const NO_INTEGER_STEPS: Assumptions = Assumptions(1 << 38);
    pub(crate) const NO_STEPS: Assumptions = Assumptions(0b111_1111 << 32);

    /// The assumptions of a quick stand-in, which need not be true: a plain base with images, no
    /// noise, and no computed vertex offset. They make it quick to build.
    pub const BASE_ONLY: Assumptions = {
        let kept = Assumptions::of_fields(&[Normal, SpecularWeight, SpecularColor, MetalTint]).0;
        let surface =
            Assumptions::OF_NUMBERS.0 & !(kept | Assumptions::HINTS.0 | SCHLICK_DIELECTRIC.0);
        Assumptions(surface | IMAGES.0 | Assumptions::NO_STEPS.0 & !Assumptions::NO_IMAGE_STEPS.0)
    };

    /// The statements whose first claim is about one of these fields.
    const fn of_fields(fields: &[Field]) -> Assumptions {
        let (mut bits, mut pair) = (0, 0);
        while pair < STATEMENTS.len() * fields.len() {
            let index = pair / fields.len();
            if STATEMENTS[index].claims[0].0.index() == fields[pair % fields.len()].index() {
                bits |= bit_of(index);
            }
            pair += 1;
        }
        Assumptions(bits)
    }

    pub(crate) fn without(lobe: Lobe) -> Assumptions {
        Assumptions(1 << lobe as u32)
    }

    /// Whether a pipeline with these assumptions has a lobe.
    pub fn allow(self, lobe: Lobe) -> bool {
        !self.include(Assumptions::without(lobe))
    }

    /// The value of `mg_facts`.
    pub fn facts(self) -> u32 {
        self.0 as u32
    }

    /// The value of `mg_more_facts`.
    pub(crate) fn more_facts(self) -> u32 {
        (self.0 >> MORE_FACTS) as u32
    }

    /// How many of the assumptions are about fields or images.
    pub fn count(self) -> u32 {
        (self & !Assumptions::NO_STEPS).0.count_ones()
    }

    /// What a pipeline with only these assumptions costs over one with all, in thousandths of plain shading.
    pub(crate) fn cost(self) -> u32 {
        let mut lacking = !self.0 & ((1 << IN_FACTS) - 1);
        if !self.allow(Lobe::Coat) {
            lacking &= !OF_COATS.0;
        }
        let has_branch = self.allow(Lobe::Coat) && !self.include(LIKELY_COAT);
        let mut cost = if has_branch { COAT_BRANCH_COST } else { 0 };
        while lacking != 0 {
            cost += STATEMENTS[lacking.trailing_zeros() as usize].cost;
            lacking &= lacking - 1;
        }
        cost
    }

    /// The assumptions that can matter to code which reads only the fields whose names `is_read`
    /// accepts.
    pub(crate) fn for_readers_of(is_read: impl Fn(&str) -> bool) -> Assumptions {
        IMAGES
            | Assumptions::ALL
                .filter(|claims| claims.iter().any(|(field, _)| is_read(field.info().name)))
    }

    /// The steps that an interpreter does not need for a program.
    pub(crate) fn of_steps(program: &Program) -> Assumptions {
        let all = Assumptions::NO_STEPS & !Assumptions::NO_VERTEX_STEPS;
        program.insts.iter().fold(all, |left, inst| left & !Assumptions::without_step(inst.op))
    }

    /// Whether an interpreter with these assumptions lacks an operation.
    pub(crate) fn omit(self, op: Op) -> bool {
        self & Assumptions::without_step(op) != Assumptions::default()
    }

    /// The assumption under which an interpreter leaves out an operation. It is empty for one that
    /// every interpreter has.
    fn without_step(op: Op) -> Assumptions {
        use Math::*;
        match op {
            Op::Math(Perlin | Fractal) => Assumptions::NO_PERLIN_STEPS,
            Op::Math(Worley | WorleyPoint) => Assumptions::NO_WORLEY_STEPS,
            Op::Math(Flake) => Assumptions::NO_FLAKE_STEPS,
            Op::SamplerSlot(..) => Assumptions::NO_IMAGE_STEPS,
            Op::Math(integer_wise!()) => Assumptions::NO_INTEGER_STEPS,
            Op::Math(Pow | Ln | Exp | Sin | Cos | Tan | Asin | Acos | Atan2 | Cell)
            | Op::Element
            | Op::When
            | Op::Loop { .. }
            | Op::Varying(Varying::ToObject(_)) => Assumptions::NO_RARE_STEPS,
            _ => Assumptions::default(),
        }
    }

    /// Whether all of `other` are among these.
    pub fn include(self, other: Assumptions) -> bool {
        self & other == other
    }

    /// The assumptions that hold for the values that a program is compiled with. `outputs` are its
    /// fields in `ir`, and `sampler_slots` has the [word](crate::Sampling::word) of each image.
    pub(crate) fn of(
        ir: &Ir,
        outputs: &Outputs,
        sampler_slots: impl Iterator<Item = f32>,
    ) -> Assumptions {
        let constant = |outputs: &[ValueId], field: Field| match field {
            Normal | CoatNormal => {
                let tilt = tilt_of(ir.insts(), outputs[field.index()])?;
                let [x, y, z, _] = ir.peek(tilt).filter(|_| ir.rate(tilt) < Rate::Instance)?;
                (x == 0.0 && y == 0.0).then_some([z; 4])
            }
            _ => ir.peek(outputs[field.index()]),
        };
        let literal = |outputs: &[ValueId], field: Field| {
            let value = outputs[field.index()];
            ir.peek(value).filter(|_| ir.rate(value) < Rate::Instance)
        };
        (!OF_LITERALS).holding(outputs, constant)
            | OF_LITERALS.holding(outputs, literal)
            | Assumptions::of_samplers(sampler_slots)
    }

    /// Keeps those of these assumptions that hold for a row. `preshader` is the one that fills the
    /// row, and `read` gives the floats from a slot on.
    pub fn in_row<'r>(
        self,
        compiled: &Compiled,
        preshader: &Preshader,
        read: impl Fn(Location) -> &'r [f32],
    ) -> Assumptions {
        let program = compiled.program();
        let constant =
            |outputs: &[ValueId], field: Field| match program.insts[outputs[field.index()]].op {
                Op::Constant(bits) if !field.is_direction() => Some(bits.map(f32::from_bits)),
                Op::Slot(at) if at.segment != FRAME && !field.is_direction() => {
                    Some(std::array::from_fn(|lane| read(at)[lane.min(field.info().width - 1)]))
                }
                _ => None,
            };
        let sampler_slots = preshader.sampler_slots().map(|at| read(at)[0]);
        let settled = compiled.assumptions & (FLAT_NORMALS | OF_LITERALS);
        (self & !OF_LITERALS).holding(&program.outputs, constant)
            | self & (settled | Assumptions::of_samplers(sampler_slots))
    }

    fn of_samplers(words: impl Iterator<Item = f32>) -> Assumptions {
        let any = words.fold(0, |any, word| any | word as u32);
        NO_BORDERS_OR_TILES.when(any & PLACEMENT_BITS == 0)
            | NO_DECODING.when(any & DECODING_BITS == 0)
    }

    fn when(self, holds: bool) -> Assumptions {
        if holds { self } else { Assumptions(0) }
    }

    /// Keeps the assumptions that hold for the flat surface and for every part. `constant` gives a
    /// field's value among one surface's outputs, unless that varies. For a normal, it gives the
    /// factor of the mesh's own normal, if nothing is added to that.
    fn holding(
        self,
        outputs: &Outputs,
        constant: impl Fn(&[ValueId], Field) -> Option<Lanes>,
    ) -> Assumptions {
        let holds_in = |own: &[ValueId], &(field, is): &(Field, Is)| {
            let (info, value) = (field.info(), constant(own, field));
            let equals = |other: Lanes| {
                // A computed default, such as the reflectance for an index of 1.5, may be rounded.
                let is_near = |(a, b): (&f32, f32)| (a - b).abs() <= 2e-7 * b.abs();
                value.is_some_and(|value| value[..info.width].iter().zip(other).all(is_near))
            };
            match is {
                Is::Default => equals(info.default),
                Is::Number(number) => equals([number.into(); 4]),
                Is::Flat => equals([1.0; 4]),
                Is::Grey => value.is_some_and(|value| equals([value[0]; 4])),
                Is::Like(other) => {
                    own[field.index()] == own[other.index()]
                        || constant(own, other).is_some_and(equals)
                }
            }
        };
        let holds = |claim: &(Field, Is)| {
            holds_in(outputs, claim) && outputs.parts().all(|part| holds_in(part.outputs(), claim))
        };
        let holding = self.filter(|claims| claims.iter().all(holds));
        // Most parts lack most lobes, and their constants say so.
        let is_likely = |lobe| holding.allow(lobe) && outputs.parts().len() == 0;
        LIKELY.iter().fold(holding, |all, &(lobe, hint)| all | (self & hint).when(is_likely(lobe)))
    }

    /// The assumptions that a new value in a slot can change.
    pub(crate) fn about(slot: Location) -> Assumptions {
        // The fields of a closure's parts have no fixed places.
        if slot.segment == LAYERS && !FIELDS.locations.contains(&Some(slot)) {
            return Assumptions::OF_NUMBERS;
        }
        let is_there = |field: Field| field.location() == Some(slot);
        let is_about = |&(field, is): &(Field, Is)| {
            is_there(field) || matches!(is, Is::Like(other) if is_there(other))
        };
        (!OF_LITERALS).filter(|claims| claims.iter().any(is_about))
    }

    /// Keeps the assumptions that are about fields, and whose claims pass a test.
    fn filter(self, test: impl Fn(&[(Field, Is)]) -> bool) -> Assumptions {
        let passed = (0..STATEMENTS.len())
            .filter(|&index| self.0 & bit_of(index) != 0 && test(STATEMENTS[index].claims));
        Assumptions(passed.map(bit_of).sum())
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

impl Not for Assumptions {
    type Output = Assumptions;

    fn not(self) -> Assumptions {
        Assumptions(!self.0)
    }
}
