//! Arithmetic on the flat form of BSDFs. Like the surface, the flat form holds at most one lobe of
//! each kind, so any tree of BSDFs takes constant room. It records whether flattening has lost
//! anything.
//!
//! Layers use albedo scaling, as in MaterialX: a BSDF's throughput is 1 minus the weighted albedos
//! of its lobes, and an opaque lobe counts as an albedo of 1.

use super::Lowering;
use super::fields::Fields;
use crate::ir::{Math, ValueId};
use crate::program::surface::Field;

/// The lobes of the surface, from the top down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LobeKind {
    Fuzz,
    Coat,
    Metal,
    Specular,
    Transmission,
    Subsurface,
    Translucent,
    Diffuse,
}

impl LobeKind {
    pub(super) const ALL: [LobeKind; 8] = {
        use LobeKind::*;
        [Fuzz, Coat, Metal, Specular, Transmission, Subsurface, Translucent, Diffuse]
    };

    pub(super) fn name(self) -> &'static str {
        [
            "fuzz",
            "coat",
            "metal",
            "specular",
            "transmission",
            "subsurface",
            "translucent",
            "diffuse",
        ][self as usize]
    }

    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }
}

#[derive(Clone, Debug)]
pub(super) struct Lobe {
    pub(super) weight: ValueId,
    pub(super) tint: ValueId,
    /// The weight of the lobe's albedo in the BSDF's throughput.
    pub(super) blocking: ValueId,
    /// How far the lobe dims those under it. `None` until it is layered over some.
    pub(super) cover: Option<ValueId>,
    /// The kinds of the lobes that lie over this one, as bits.
    pub(super) under: u8,
    pub(super) fields: Fields,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Bsdf {
    lobes: [Option<Lobe>; LobeKind::ALL.len()],
    /// The sum of the opaque lobes' weights.
    opaque: Option<ValueId>,
    /// Whether part of the BSDF lies beside the rest, or lets light past, so that its layers do not
    /// cover all of it.
    is_mixed: bool,
    /// Whether the flat form differs from the tree that it stands for.
    pub(super) is_lossy: bool,
}

impl Bsdf {
    pub(super) fn lobe(&self, kind: LobeKind) -> Option<&Lobe> {
        self.lobes[kind as usize].as_ref()
    }

    pub(super) fn lobes(&self) -> impl Iterator<Item = (LobeKind, &Lobe)> {
        LobeKind::ALL.into_iter().filter_map(|kind| Some((kind, self.lobe(kind)?)))
    }

    fn lobes_mut(&mut self) -> impl Iterator<Item = &mut Lobe> {
        self.lobes.iter_mut().flatten()
    }

    fn has(&self, kind: LobeKind) -> bool {
        self.lobe(kind).is_some()
    }

    /// Whether the specular lobe has nothing under it, and so could be drawn as the metal.
    fn has_bare_specular(&self) -> bool {
        self.lobe(LobeKind::Specular).is_some_and(|lobe| lobe.cover.is_none())
    }
}

/// Where the fields of a specular lobe go when it becomes the coat.
const AS_COAT: [(Field, Field); 8] = [
    (Field::SpecularColor, Field::CoatColor),
    (Field::SpecularIor, Field::CoatIor),
    (Field::SpecularFresnel, Field::CoatFresnel),
    (Field::SpecularF0, Field::CoatF0),
    (Field::SpecularRoughness, Field::CoatRoughness),
    (Field::SpecularAnisotropy, Field::CoatAnisotropy),
    (Field::Normal, Field::CoatNormal),
    (Field::Tangent, Field::CoatTangent),
];

impl Lowering<'_> {
    pub(super) fn single_lobe(&mut self, kind: LobeKind, weight: ValueId, fields: Fields) -> Bsdf {
        let (zero, one) = (self.ir.number(0.0), self.ir.number(1.0));
        let mut bsdf = Bsdf::default();
        let blocking = match kind {
            LobeKind::Fuzz | LobeKind::Coat | LobeKind::Specular => weight,
            LobeKind::Transmission => zero,
            LobeKind::Metal | LobeKind::Subsurface | LobeKind::Translucent | LobeKind::Diffuse => {
                bsdf.opaque = Some(one);
                zero
            }
        };
        bsdf.lobes[kind as usize] =
            Some(Lobe { weight, tint: one, blocking, cover: None, under: 0, fields });
        bsdf
    }

    pub(super) fn tint_bsdf(&mut self, bsdf: &Bsdf, tint: ValueId) -> Bsdf {
        let is_lossy = bsdf.is_lossy || bsdf.lobes().any(|(_, lobe)| self.bends_color(lobe));
        let mut bsdf = Bsdf { is_lossy, ..bsdf.clone() };
        for lobe in bsdf.lobes_mut() {
            lobe.tint = self.times(lobe.tint, tint);
        }
        bsdf
    }

    /// Whether a lobe's light is not proportional to its colour, as rough diffuse light with multiple scattering is not.
    fn bends_color(&self, lobe: &Lobe) -> bool {
        let is_set = |field| lobe.fields.get(field).is_some_and(|id| !self.is_zero(id));
        let is_burley = lobe
            .fields
            .get(Field::DiffuseModel)
            .is_some_and(|id| self.ir.uniform_constant(id) == Some(2.0));
        is_set(Field::DiffuseRoughness) && is_set(Field::DiffuseModel) && !is_burley
    }

    /// Scales both what a BSDF reflects and what it blocks.
    fn scale_bsdf(&mut self, bsdf: &Bsdf, factor: ValueId) -> Bsdf {
        let mut bsdf = bsdf.clone();
        for lobe in bsdf.lobes_mut() {
            (lobe.weight, lobe.blocking) =
                (self.times(lobe.weight, factor), self.times(lobe.blocking, factor));
        }
        bsdf.opaque = bsdf.opaque.map(|opaque| self.times(opaque, factor));
        bsdf
    }

    pub(super) fn mix_bsdfs(&mut self, a: &Bsdf, b: &Bsdf, amount: ValueId) -> Bsdf {
        let rest = self.complement(amount);
        let (a, b) = (self.scale_bsdf(a, rest), self.scale_bsdf(b, amount));
        self.add_bsdfs(&a, &b)
    }

    pub(super) fn add_bsdfs(&mut self, a: &Bsdf, b: &Bsdf) -> Bsdf {
        let (mut a, mut b) = (a.clone(), b.clone());
        if a.has(LobeKind::Specular)
            && b.has(LobeKind::Specular)
            && !a.has(LobeKind::Metal)
            && !b.has(LobeKind::Metal)
        {
            match (a.has_bare_specular(), b.has_bare_specular()) {
                (_, true) => self.specular_as_metal(&mut b),
                (true, _) => self.specular_as_metal(&mut a),
                _ => {}
            }
        }
        Bsdf { is_mixed: true, ..self.unite(a, b) }
    }

    pub(super) fn layer(&mut self, top: &Bsdf, base: &Bsdf) -> Bsdf {
        let mut top = top.clone();
        let is_glossy = base.has(LobeKind::Specular) || base.has(LobeKind::Metal);
        if top.has(LobeKind::Specular) && is_glossy && !top.has(LobeKind::Coat) {
            let mut base = base.clone();
            // The surface has only two glossy layers, so the lower two become one.
            if let Some(coat) = base.lobes[LobeKind::Coat as usize].take() {
                base.is_lossy = true;
                let mut lowest = Bsdf::default();
                lowest.lobes[LobeKind::Specular as usize] =
                    Some(renamed(coat, AS_COAT.map(|(a, b)| (b, a))));
                base = self.unite(base, lowest);
            }
            self.specular_as_coat(&mut top);
            return self.stack(top, &base);
        }
        self.stack(top, base)
    }

    fn stack(&mut self, mut top: Bsdf, base: &Bsdf) -> Bsdf {
        let opaque = top.opaque.unwrap_or_else(|| self.ir.number(0.0));
        let (left, zero) = (self.complement(opaque), self.ir.number(0.0));
        let throughput = self.ir.math(Math::Max, &[left, zero]);
        // A lobe has one cover for all that is under it, and the metal has none.
        let misjudges = |(kind, lobe): (LobeKind, &Lobe)| {
            top.is_mixed && lobe.cover.is_some()
                || kind == LobeKind::Metal && !self.is_zero(lobe.blocking)
        };
        top.is_lossy = top.is_lossy || top.lobes().any(misjudges);
        let mut over = 0;
        for kind in [LobeKind::Fuzz, LobeKind::Coat, LobeKind::Specular] {
            if let Some(lobe) = &mut top.lobes[kind as usize] {
                lobe.cover = lobe.cover.or_else(|| Some(self.cover(lobe.blocking, throughput)));
                over |= kind.bit();
            }
        }
        let mut base = self.scale_bsdf(base, throughput);
        for lobe in base.lobes_mut() {
            lobe.under |= over;
        }
        self.unite(top, base)
    }

    /// How far a lobe dims the light that the opaque lobes beside it let through. If they let none
    /// through, nothing is under the lobe.
    fn cover(&mut self, blocking: ValueId, throughput: ValueId) -> ValueId {
        let (cover, zero) = (self.over(blocking, throughput), self.ir.number(0.0));
        self.ir.math(Math::IfGreater, &[throughput, zero, cover, zero])
    }

    pub(super) fn tint_refraction(&mut self, top: &Bsdf, transmittance: ValueId) -> Bsdf {
        let mut top = top.clone();
        if let Some(lobe) = &mut top.lobes[LobeKind::Transmission as usize] {
            lobe.tint = self.times(lobe.tint, transmittance);
        }
        top
    }

    fn unite(&mut self, a: Bsdf, b: Bsdf) -> Bsdf {
        let mut united = Bsdf {
            opaque: self.sum(a.opaque, b.opaque),
            is_mixed: a.is_mixed || b.is_mixed,
            is_lossy: a.is_lossy || b.is_lossy,
            ..Bsdf::default()
        };
        for (kind, lobes) in LobeKind::ALL.into_iter().zip(a.lobes.into_iter().zip(b.lobes)) {
            united.lobes[kind as usize] = match lobes {
                (Some(a), Some(b)) => {
                    united.is_lossy |= !self.can_merge(kind, &a, &b);
                    Some(self.merge(kind, a, b))
                }
                (a, b) => a.or(b),
            };
        }
        united
    }

    pub(super) fn sum(&mut self, a: Option<ValueId>, b: Option<ValueId>) -> Option<ValueId> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.plus(a, b)),
            _ => a.or(b),
        }
    }

    /// Whether two lobes of one kind differ only in their colours, so that merging them is exact.
    fn can_merge(&mut self, kind: LobeKind, a: &Lobe, b: &Lobe) -> bool {
        let covers_alike = match (a.cover, b.cover) {
            (Some(first), Some(second)) => self.is_same(first, second),
            (first, second) => first == second,
        };
        let mut is_exact = a.under == b.under && covers_alike && !self.bends_color(a);
        self.zip_fields(&a.fields, &b.fields, |this, field, a, b| {
            is_exact &= field == super::flatten::color_of(kind) || this.is_same(a, b);
            a
        });
        is_exact || self.is_zero(a.weight) || self.is_zero(b.weight)
    }

    /// Blends two lobes of one kind into one.
    fn merge(&mut self, kind: LobeKind, a: Lobe, b: Lobe) -> Lobe {
        let weight = self.plus(a.weight, b.weight);
        let share = self.over(b.weight, weight);
        let color = super::flatten::color_of(kind);
        let [a_fields, b_fields] = [&a, &b].map(|lobe| {
            let mut fields = lobe.fields.clone();
            let own = self.field(&lobe.fields, color);
            fields.set(color, self.times(own, lobe.tint));
            fields
        });
        let cover = match (a.cover, b.cover) {
            (Some(first), Some(second)) if (a.under | b.under) & kind.bit() == 0 => {
                Some(self.ir.math(Math::Mix, &[first, second, share]))
            }
            (first, second) => self.sum(first, second),
        };
        Lobe {
            weight,
            tint: self.ir.number(1.0),
            blocking: self.plus(a.blocking, b.blocking),
            cover,
            under: (a.under | b.under) & !kind.bit(),
            fields: self.blend_fields(&a_fields, &b_fields, share),
        }
    }

    fn specular_as_coat(&mut self, bsdf: &mut Bsdf) {
        let Some(lobe) = bsdf.lobes[LobeKind::Specular as usize].take() else { return };
        let blank = Fields::default();
        for field in
            [Field::SpecularF82, Field::SpecularF90, Field::SpecularExponent, Field::ThinFilmWeight]
        {
            let own = self.field(&lobe.fields, field);
            let plain = self.field(&blank, field);
            bsdf.is_lossy |= !self.is_same(own, plain) && !self.is_zero(lobe.weight);
        }
        for other in bsdf.lobes_mut().filter(|other| other.under & LobeKind::Specular.bit() != 0) {
            other.under = other.under & !LobeKind::Specular.bit() | LobeKind::Coat.bit();
        }
        bsdf.lobes[LobeKind::Coat as usize] = Some(renamed(lobe, AS_COAT));
    }

    fn specular_as_metal(&mut self, bsdf: &mut Bsdf) {
        let Some(mut lobe) = bsdf.lobes[LobeKind::Specular as usize].take() else { return };
        let specular = lobe.fields.clone();
        let [color, ior, is_schlick, f0, f82, f90, exponent, roughness] = [
            Field::SpecularColor,
            Field::SpecularIor,
            Field::SpecularFresnel,
            Field::SpecularF0,
            Field::SpecularF82,
            Field::SpecularF90,
            Field::SpecularExponent,
            Field::SpecularRoughness,
        ]
        .map(|field| {
            lobe.fields.set(field, None);
            self.field(&specular, field)
        });
        // A dielectric is the conductor of its reflectance whose edge colour is black (Gulbrandsen 2014).
        let dielectric_f0 = self.call("reflectance", &[ior.into()]).number();
        lobe.fields.set(Field::MetalFresnel, self.complement(is_schlick));
        lobe.fields.set(Field::MetalColor, self.ir.select(is_schlick, f0, dielectric_f0));
        lobe.fields.set(Field::MetalEdgeColor, self.times(f82, is_schlick));
        lobe.fields.set(Field::MetalF90, f90);
        lobe.fields.set(Field::MetalExponent, exponent);
        lobe.fields.set(Field::MetalRoughness, roughness);
        lobe.fields.set(Field::MetalTint, color);
        bsdf.lobes[LobeKind::Metal as usize] = Some(lobe);
    }
}

/// The lobe with just the fields that `moves` lists, under their new names.
fn renamed(lobe: Lobe, moves: [(Field, Field); 8]) -> Lobe {
    let mut fields = Fields::default();
    for (from, to) in moves {
        fields.set(to, lobe.fields.get(from));
    }
    Lobe { fields, ..lobe }
}
