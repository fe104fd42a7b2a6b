//! Weighted sums of whole surfaces, for shader trees that have no layers.
//!
//! `mix_surfaces` blends every field by the same amount, so a side that lacks a lobe still tints
//! that lobe. Here each field is weighted by each side's share of the field's own lobe, which keeps
//! the flat surface close to the true sum.

use super::Lowering;
use super::fields::Fields;
use super::lowered::Lowered;
use crate::ir::{Math, ValueId};
use crate::program::surface::Field;

/// A part of a surface's light, which a group of fields controls.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Whole,
    Metal,
    Dielectric,
    Specular,
    Glossy,
    Transmission,
    Opaque,
    Subsurface,
    Diffuse,
    DiffuseColor,
    Fuzz,
    Coat,
    Emission,
}

const SCOPES: [Scope; 13] = {
    use Scope::*;
    [
        Whole,
        Metal,
        Dielectric,
        Specular,
        Glossy,
        Transmission,
        Opaque,
        Subsurface,
        Diffuse,
        DiffuseColor,
        Fuzz,
        Coat,
        Emission,
    ]
};

/// The scopes that reflect or refract.
const LOBES: [Scope; 7] = {
    use Scope::*;
    [Metal, Specular, Transmission, Subsurface, DiffuseColor, Fuzz, Coat]
};

/// The fields to which a surface's light is proportional.
const SCALES: [Field; 9] = {
    use Field::*;
    [
        MetalTint,
        SpecularWeight,
        TransmissionColor,
        SubsurfaceColor,
        TranslucentColor,
        BaseWeight,
        FuzzColor,
        CoatColor,
        Emission,
    ]
};

fn scope_of(field: Field) -> Scope {
    use Field::*;
    match field {
        MetalColor | MetalRoughness | MetalFresnel | MetalExponent | MetalEdgeColor | MetalTint
        | MetalF90 => Scope::Metal,
        SpecularWeight | SpecularCover | TransmissionWeight => Scope::Dielectric,
        SpecularRoughness | SpecularColor | SpecularIor | SpecularFresnel | SpecularF0
        | SpecularF82 | SpecularExponent | SpecularF90 => Scope::Specular,
        SpecularAnisotropy | SpecularRotation | AnisotropyModel | Tangent | ThinFilmWeight
        | ThinFilmThickness | ThinFilmIor | ThinFilmModel => Scope::Glossy,
        TransmissionRoughness
        | TransmissionColor
        | TransmissionIor
        | TransmissionDispersion
        | TransmissionThickness
        | ThinWalled => Scope::Transmission,
        SubsurfaceWeight => Scope::Opaque,
        SubsurfaceColor | SubsurfaceRadius | TranslucentColor => Scope::Subsurface,
        BaseWeight => Scope::Diffuse,
        BaseColor | DiffuseRoughness | DiffuseModel => Scope::DiffuseColor,
        FuzzColor | FuzzRoughness | FuzzModel | FuzzLayer => Scope::Fuzz,
        CoatColor | CoatRoughness | CoatAnisotropy | CoatRotation | CoatIor | CoatFresnel
        | CoatF0 | CoatNormal | CoatTangent => Scope::Coat,
        EmissionFacing | EmissionGrazing | EmissionExponent => Scope::Emission,
        _ => Scope::Whole,
    }
}

impl Lowering<'_> {
    /// How much of a surface each scope has, in the order of [`SCOPES`].
    fn weights(&mut self, surface: &Fields) -> [ValueId; SCOPES.len()] {
        use Field::*;
        let [metal, specular, transmission, subsurface, diffuse, fuzz, coat, emission] = [
            Metalness,
            SpecularWeight,
            TransmissionWeight,
            SubsurfaceWeight,
            BaseWeight,
            FuzzWeight,
            CoatWeight,
            Emission,
        ]
        .map(|field| self.field(surface, field));
        let dielectric = self.complement(metal);
        let specular = self.times(dielectric, specular);
        let (transmission, opaque) = self.divide_share(dielectric, transmission);
        let (subsurface, diffused) = self.divide_share(opaque, subsurface);
        let emission = self.ir.math(Math::Length, &[emission]);
        SCOPES.map(|scope| match scope {
            Scope::Whole => self.ir.number(1.0),
            Scope::Metal => metal,
            Scope::Dielectric => dielectric,
            Scope::Specular => specular,
            Scope::Glossy => self.plus(metal, specular),
            Scope::Transmission => transmission,
            Scope::Opaque => opaque,
            Scope::Subsurface => subsurface,
            Scope::Diffuse => diffused,
            Scope::DiffuseColor => self.times(diffused, diffuse),
            Scope::Fuzz => fuzz,
            Scope::Coat => coat,
            Scope::Emission => emission,
        })
    }

    fn is_constant_zero(&self, id: ValueId) -> bool {
        self.ir.uniform_constant(id) == Some(0.0)
    }

    /// The share of `b` in one scope, given that `amount` is its share in the whole surface.
    fn share(&mut self, [a, b]: [ValueId; 2], amount: ValueId) -> ValueId {
        match (self.is_constant_zero(a), self.is_constant_zero(b)) {
            (true, false) => self.ir.number(1.0),
            (_, true) => self.ir.number(0.0),
            _ if a == b => amount,
            _ => {
                let (total, own) =
                    (self.ir.math(Math::Mix, &[a, b, amount]), self.times(b, amount));
                self.over(own, total)
            }
        }
    }

    /// Blends the light of `a` times `1 - amount` with that of `b` times `amount`. The caller must
    /// set the opacity.
    pub(super) fn blended(&mut self, a: &Lowered, b: &Lowered, amount: ValueId) -> Fields {
        let (a, b, rest) = (self.fields(a), self.fields(b), self.complement(amount));
        let weights = [&a, &b].map(|side| self.weights(side));
        let lobes = weights.map(|own| {
            let is_there = |scope: &Scope| !self.is_constant_zero(own[*scope as usize]);
            Vec::from_iter(LOBES.into_iter().filter(is_there))
        });
        let shares = SCOPES.map(|scope| self.share(weights.map(|own| own[scope as usize]), amount));
        let mut blended = self.zip_fields(&a, &b, |this, field, a, b| {
            let share = shares[scope_of(field) as usize];
            match field.info().is_mode {
                true => this.ir.select(share, b, a),
                false => this.ir.math(Math::Mix, &[a, b, share]),
            }
        });

        // A side that only emits dims the other, and changes none of its lobes.
        let only_lit = match (lobes[0].is_empty(), lobes[1].is_empty()) {
            (_, true) => Some((&a, rest)),
            (true, _) => Some((&b, amount)),
            _ => None,
        };
        if let Some((side, factor)) = only_lit {
            let mut dimmed = side.clone();
            self.scale_light(&mut dimmed, factor);
            for field in [Field::Emission, Field::EmissionFacing, Field::EmissionGrazing] {
                dimmed.set(field, blended.get(field));
            }
            blended = dimmed;
        }
        let is_metal_beside_diffuse = lobes.iter().any(|own| own == &[Scope::Metal])
            && lobes.iter().any(|own| own == &[Scope::DiffuseColor])
            && self.field(&a, Field::Normal) == self.field(&b, Field::Normal);
        let is_exact = (only_lit.is_some() || is_metal_beside_diffuse)
            && a.parts.is_none()
            && b.parts.is_none();
        let terms = [(self.surface_parts(&a), rest), (self.surface_parts(&b), amount)];
        blended.parts = if is_exact { None } else { self.weighted_sum(&terms) };
        blended
    }

    /// The same surface, with its light scaled by `factor`.
    pub(super) fn brightened(&mut self, surface: &Lowered, factor: ValueId) -> Fields {
        let mut fields = self.fields(surface);
        self.scale_light(&mut fields, factor);
        fields.parts = fields.parts.take().and_then(|parts| self.weighted_sum(&[(parts, factor)]));
        fields
    }

    fn scale_light(&mut self, fields: &mut Fields, factor: ValueId) {
        for field in SCALES {
            let own = self.field(fields, field);
            fields.set(field, self.times(own, factor));
        }
    }
}
