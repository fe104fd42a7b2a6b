//! Fits the lobes of a BSDF into the surface, and tells whether they fit without loss.
//!
//! A BSDF gives each lobe its own weight, and the surface blends between groups of lobes. So each
//! blend is the share of the weights on its two sides, and the lobes' colours make up the total.

use super::Lowering;
use super::bsdf::{Bsdf, LobeKind};
use super::fields::Fields;
use crate::ir::{Math, ValueId};
use crate::program::surface::Field;

/// The field that scales a lobe's light.
pub(super) fn color_of(kind: LobeKind) -> Field {
    match kind {
        LobeKind::Fuzz => Field::FuzzColor,
        LobeKind::Coat => Field::CoatColor,
        LobeKind::Metal => Field::MetalTint,
        LobeKind::Specular => Field::SpecularColor,
        LobeKind::Transmission => Field::TransmissionColor,
        LobeKind::Subsurface => Field::SubsurfaceColor,
        LobeKind::Translucent => Field::TranslucentColor,
        LobeKind::Diffuse => Field::BaseColor,
    }
}

/// For each value of `fuzz_layer`, the uppermost of the lobes that lie under the fuzz.
const FUZZ_LAYERS: [LobeKind; 3] = [LobeKind::Coat, LobeKind::Metal, LobeKind::Subsurface];

impl Lowering<'_> {
    pub(super) fn flatten(&mut self, bsdf: &Bsdf) -> Fields {
        let mut fields = self.gather(bsdf);
        let zero = self.ir.number(0.0);
        let weight = |kind| bsdf.lobe(kind).map_or(zero, |lobe| lobe.weight);
        let cover = |kind| bsdf.lobe(kind).and_then(|lobe| lobe.cover).unwrap_or(zero);

        let inner = self.plus(weight(LobeKind::Subsurface), weight(LobeKind::Translucent));
        let opaque = self.plus(inner, weight(LobeKind::Diffuse));
        let fuzz_layer = self.fuzz_layer(bsdf);
        // Fuzz at the lowest layer needs room there, even with nothing under it.
        let opaque =
            if fuzz_layer == 2 { self.larger(opaque, weight(LobeKind::Fuzz)) } else { opaque };
        let below = self.plus(opaque, weight(LobeKind::Transmission));
        let dielectric = self.larger(below, weight(LobeKind::Specular));
        let total = self.plus(dielectric, weight(LobeKind::Metal));

        let metalness = self.over(weight(LobeKind::Metal), total);
        let transmission = self.over(weight(LobeKind::Transmission), below);
        let subsurface = self.over(inner, opaque);
        fields.set(Field::Metalness, metalness);
        fields.set(Field::TransmissionWeight, transmission);
        fields.set(Field::SubsurfaceWeight, subsurface);

        // The share that the surface's blends leave to each lobe.
        let one = self.ir.number(1.0);
        let not_metal = self.complement(metalness);
        let (refracted, not_refracted) = self.divide_share(not_metal, transmission);
        let (scattered, diffused) = self.divide_share(not_refracted, subsurface);
        let fuzz_share = if fuzz_layer == 2 { not_refracted } else { one };
        for (kind, share, field) in [
            (LobeKind::Fuzz, fuzz_share, Field::FuzzWeight),
            (LobeKind::Coat, one, Field::CoatWeight),
            (LobeKind::Specular, not_metal, Field::SpecularWeight),
            (LobeKind::Diffuse, diffused, Field::BaseWeight),
        ] {
            fields.set(field, self.over(weight(kind), share));
        }
        for (kind, share) in [
            (LobeKind::Metal, metalness),
            (LobeKind::Transmission, refracted),
            (LobeKind::Subsurface, scattered),
            (LobeKind::Translucent, scattered),
        ] {
            let color = self.field(&fields, color_of(kind));
            let factor = self.over(weight(kind), share);
            fields.set(color_of(kind), self.times(color, factor));
        }
        fields.set(Field::FuzzCover, cover(LobeKind::Fuzz));
        fields.set(Field::CoatCover, cover(LobeKind::Coat));
        fields.set(Field::SpecularCover, cover(LobeKind::Specular));
        fields.set(Field::FuzzLayer, self.ir.number(fuzz_layer as f32));
        fields
    }

    fn larger(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.ir.math(Math::Max, &[a, b])
    }

    pub(super) fn divide_share(&mut self, whole: ValueId, blend: ValueId) -> (ValueId, ValueId) {
        let rest = self.complement(blend);
        (self.times(whole, blend), self.times(whole, rest))
    }

    /// The lobes' own fields. Where several set one, such as the normal, the uppermost wins.
    fn gather(&mut self, bsdf: &Bsdf) -> Fields {
        let mut fields = Fields::default();
        for (kind, lobe) in bsdf.lobes() {
            for (field, value) in lobe.fields.iter() {
                fields.set(field, fields.get(field).or(Some(value)));
            }
            let color = self.field(&fields, color_of(kind));
            fields.set(color_of(kind), self.times(color, lobe.tint));
        }
        fields
    }

    /// The value of `fuzz_layer` that puts the fuzz where the BSDF has it.
    fn fuzz_layer(&self, bsdf: &Bsdf) -> usize {
        let under = bsdf.lobe(LobeKind::Fuzz).map_or(0, |fuzz| fuzz.under);
        let is_beside =
            |kind| bsdf.lobe(kind).is_some_and(|lobe| lobe.under & LobeKind::Fuzz.bit() == 0);
        let covers = bsdf.lobe(LobeKind::Fuzz).is_some_and(|fuzz| fuzz.cover.is_some());
        let specular_covers =
            bsdf.lobe(LobeKind::Specular).is_some_and(|lobe| lobe.cover.is_some());
        let has_neighbour = [LobeKind::Metal, LobeKind::Specular, LobeKind::Transmission]
            .into_iter()
            .any(is_beside);
        match under & LobeKind::Coat.bit() {
            _ if under & LobeKind::Specular.bit() != 0
                || covers && has_neighbour && !specular_covers =>
            {
                2
            }
            0 => 0,
            _ => 1,
        }
    }

    /// Whether flattening a BSDF gives the light of the tree that it stands for.
    pub(super) fn fits_surface(&self, bsdf: &Bsdf) -> bool {
        !bsdf.is_lossy && self.agree_on_fields(bsdf) && self.is_layered_alike(bsdf)
    }

    /// Whether each lobe has the value that [`gather`](Self::gather) picks, in every field that it uses.
    fn agree_on_fields(&self, bsdf: &Bsdf) -> bool {
        let first = |field| bsdf.lobes().find_map(|(_, lobe)| lobe.fields.get(field));
        bsdf.lobes().filter(|(_, lobe)| !self.is_zero(lobe.weight)).all(|(_, lobe)| {
            let is_off = |field| lobe.fields.get(field).is_none_or(|id| self.is_zero(id));
            lobe.fields.iter().all(|(field, value)| match field {
                Field::ThinFilmIor if is_off(Field::ThinFilmWeight) => true,
                Field::Tangent if is_off(Field::SpecularAnisotropy) => true,
                _ => first(field).is_some_and(|kept| self.is_same(kept, value)),
            })
        })
    }

    /// Whether each layer of the surface dims just the lobes that it dims in the BSDF.
    fn is_layered_alike(&self, bsdf: &Bsdf) -> bool {
        let fuzz_layer = self.fuzz_layer(bsdf);
        let dims = |top: LobeKind, kind: LobeKind| match (top, kind) {
            (LobeKind::Fuzz, _) => kind as u8 >= FUZZ_LAYERS[fuzz_layer] as u8,
            (LobeKind::Coat, LobeKind::Fuzz) => fuzz_layer >= 1,
            (_, LobeKind::Fuzz) => fuzz_layer == 2,
            _ => kind as u8 > top as u8,
        };
        let visible = || bsdf.lobes().filter(|(_, lobe)| !self.is_zero(lobe.weight));
        visible().filter(|(_, layer)| layer.cover.is_some()).all(|(top, _)| {
            let mut others = visible().filter(|(kind, _)| *kind != top);
            others.all(|(kind, lobe)| dims(top, kind) == (lobe.under & top.bit() != 0))
        })
    }
}
