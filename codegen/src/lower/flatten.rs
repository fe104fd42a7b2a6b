//! Fits the lobes of a BSDF into the surface, and says what did not fit.
//!
//! A BSDF gives each lobe its own weight, and the surface blends between groups of lobes. So each
//! blend is the share of the weights on its two sides, and the lobes' colours make up the total.

use super::Lowering;
use super::bsdf::{Bsdf, Place};
use super::fields::Fields;
use crate::ir::{Math, ValueId};
use crate::surface::Field;

/// The field that scales a lobe's light.
pub(super) fn color_of(place: Place) -> Field {
    match place {
        Place::Fuzz => Field::FuzzColor,
        Place::Coat => Field::CoatColor,
        Place::Metal => Field::MetalTint,
        Place::Specular => Field::SpecularColor,
        Place::Transmission => Field::TransmissionColor,
        Place::Subsurface => Field::SubsurfaceColor,
        Place::Translucent => Field::TranslucentColor,
        Place::Diffuse => Field::BaseColor,
    }
}

/// The places under the fuzz, for each value of `fuzz_layer`, are those from these on.
const FUZZ_LAYERS: [Place; 3] = [Place::Coat, Place::Metal, Place::Subsurface];

impl Lowering<'_> {
    pub(super) fn flatten(&mut self, bsdf: &Bsdf) -> Fields {
        let mut fields = self.gather(bsdf);
        let zero = self.ir.number(0.0);
        let weight = |place| bsdf.lobe(place).map_or(zero, |lobe| lobe.weight);
        let cover = |place| bsdf.lobe(place).and_then(|lobe| lobe.cover).unwrap_or(zero);

        let inner = self.plus(weight(Place::Subsurface), weight(Place::Translucent));
        let opaque = self.plus(inner, weight(Place::Diffuse));
        let fuzz_layer = self.fuzz_layer(bsdf);
        // Fuzz at the lowest layer needs room there, even with nothing under it.
        let opaque =
            if fuzz_layer == 2 { self.larger(opaque, weight(Place::Fuzz)) } else { opaque };
        let below = self.plus(opaque, weight(Place::Transmission));
        let dielectric = self.larger(below, weight(Place::Specular));
        let total = self.plus(dielectric, weight(Place::Metal));

        let metalness = self.over(weight(Place::Metal), total);
        let transmission = self.over(weight(Place::Transmission), below);
        let subsurface = self.over(inner, opaque);
        fields.set(Field::Metalness, metalness);
        fields.set(Field::TransmissionWeight, transmission);
        fields.set(Field::SubsurfaceWeight, subsurface);

        // The share that the surface's blends leave to each place.
        let one = self.ir.number(1.0);
        let not_metal = self.complement(metalness);
        let (refracted, not_refracted) = self.divide_share(not_metal, transmission);
        let (scattered, diffused) = self.divide_share(not_refracted, subsurface);
        let fuzz_share = if fuzz_layer == 2 { not_refracted } else { one };
        for (place, share, field) in [
            (Place::Fuzz, fuzz_share, Field::FuzzWeight),
            (Place::Coat, one, Field::CoatWeight),
            (Place::Specular, not_metal, Field::SpecularWeight),
            (Place::Diffuse, diffused, Field::BaseWeight),
        ] {
            fields.set(field, self.over(weight(place), share));
        }
        for (place, share) in [
            (Place::Metal, metalness),
            (Place::Transmission, refracted),
            (Place::Subsurface, scattered),
            (Place::Translucent, scattered),
        ] {
            let color = self.field(&fields, color_of(place));
            let factor = self.over(weight(place), share);
            fields.set(color_of(place), self.times(color, factor));
        }
        fields.set(Field::FuzzCover, cover(Place::Fuzz));
        fields.set(Field::CoatCover, cover(Place::Coat));
        fields.set(Field::SpecularCover, cover(Place::Specular));
        fields.set(Field::FuzzLayer, self.ir.number(fuzz_layer as f32));
        self.check_layering(bsdf, fuzz_layer);
        fields
    }

    fn larger(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.ir.math(Math::Max, &[a, b])
    }

    fn divide_share(&mut self, whole: ValueId, blend: ValueId) -> (ValueId, ValueId) {
        let rest = self.complement(blend);
        (self.times(whole, blend), self.times(whole, rest))
    }

    /// The lobes' own fields. Where several set one, such as the normal, the uppermost wins.
    fn gather(&mut self, bsdf: &Bsdf) -> Fields {
        let mut fields = Fields::default();
        for (place, lobe) in bsdf.lobes() {
            for (field, value) in lobe.fields.iter() {
                let Some(kept) = fields.get(field) else {
                    fields.set(field, value);
                    continue;
                };
                let is_unused = matches!(field, Field::ThinFilmIor | Field::Tangent);
                if !is_unused && !self.looks_same(kept, value) && !self.looks_zero(lobe.weight) {
                    self.approximate(&format!(
                        "lobes that differ in `{}` are drawn with one value",
                        field.info().name
                    ));
                }
            }
            let color = self.field(&fields, color_of(place));
            fields.set(color_of(place), self.times(color, lobe.tint));
        }
        fields
    }

    /// The value of `fuzz_layer` that puts the fuzz where the BSDF has it.
    fn fuzz_layer(&self, bsdf: &Bsdf) -> usize {
        let under = bsdf.lobe(Place::Fuzz).map_or(0, |fuzz| fuzz.under);
        let is_beside =
            |place| bsdf.lobe(place).is_some_and(|lobe| lobe.under & Place::Fuzz.bit() == 0);
        let covers = bsdf.lobe(Place::Fuzz).is_some_and(|fuzz| fuzz.cover.is_some());
        let specular_covers = bsdf.lobe(Place::Specular).is_some_and(|lobe| lobe.cover.is_some());
        let has_neighbour =
            [Place::Metal, Place::Specular, Place::Transmission].into_iter().any(is_beside);
        match under & Place::Coat.bit() {
            _ if under & Place::Specular.bit() != 0
                || covers && has_neighbour && !specular_covers =>
            {
                2
            }
            0 => 0,
            _ => 1,
        }
    }

    /// Warns unless each layer dims just the lobes that it dims in the BSDF.
    fn check_layering(&mut self, bsdf: &Bsdf, fuzz_layer: usize) {
        let dims = |top: Place, place: Place| match (top, place) {
            (Place::Fuzz, _) => place as u8 >= FUZZ_LAYERS[fuzz_layer] as u8,
            (Place::Coat, Place::Fuzz) => fuzz_layer >= 1,
            (_, Place::Fuzz) => fuzz_layer == 2,
            _ => place as u8 > top as u8,
        };
        for (top, layer) in bsdf.lobes().filter(|(_, lobe)| lobe.cover.is_some()) {
            for (place, lobe) in bsdf.lobes().filter(|(place, _)| *place != top) {
                let is_seen = !self.looks_zero(layer.weight) && !self.looks_zero(lobe.weight);
                if is_seen && dims(top, place) != (lobe.under & top.bit() != 0) {
                    let (top, place) = (top.name(), place.name());
                    self.approximate(&format!(
                        "the {top} and {place} lobes are layered in another order"
                    ));
                }
            }
        }
    }
}
