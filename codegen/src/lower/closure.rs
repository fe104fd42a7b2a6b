//! Keeps a graph of closures exact where the one flat surface cannot hold it.
//!
//! Any mix, sum and layering of BSDFs is a weighted sum of surfaces, which are its *parts*. A layer
//! scales the weights under it by its throughput, which depends on the view. Lobes stay together in
//! one part for as long as they flatten without loss, so most graphs have no parts at all.
//!
//! Whether lobes fit together is judged by constants and by the numbers written in the graph. A
//! parameter counts as any value, so no override can make a flat surface wrong.

use std::rc::Rc;

use super::Lowering;
use super::bsdf::{Bsdf, LobeKind};
use super::fields::Fields;
use super::lowered::Lowered;
use crate::ir::{Math, Rate, ValueId};
use crate::program::surface::Field;

/// The most parts of one closure. Each part is shaded separately, and so costs about as much as a
/// whole material.
const MOST_PARTS: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) weight: ValueId,
    /// The part's surface, which has no parts of its own.
    pub(super) fields: Rc<Fields>,
}

/// The parts of a closure, or `None` if its flat form is exact.
pub(super) type Parts = Option<Rc<[Part]>>;

/// A BSDF on a wire.
#[derive(Clone, Debug, Default)]
pub(super) struct Closure {
    pub(super) flat: Bsdf,
    parts: Parts,
    /// The share of the light that passes through the BSDF. `None` means all of it.
    throughput: Option<ValueId>,
}

impl From<Closure> for Lowered {
    fn from(closure: Closure) -> Lowered {
        Lowered::Bsdf(Rc::new(closure))
    }
}

impl Lowering<'_> {
    /// Whether two values are the same for every instance.
    pub(super) fn is_same(&self, a: ValueId, b: ValueId) -> bool {
        a == b || self.ir.rate(a).max(self.ir.rate(b)) <= Rate::Literal && self.looks_same(a, b)
    }

    /// Whether a value is zero for every instance.
    pub(super) fn is_zero(&self, id: ValueId) -> bool {
        self.ir.rate(id) <= Rate::Literal && self.looks_zero(id)
    }

    pub(super) fn lobe_closure(&mut self, kind: LobeKind, weight: ValueId, own: Fields) -> Closure {
        use Field::*;
        let mut albedo = |function: &str, fields: &[Field]| {
            let arguments: Vec<Lowered> =
                fields.iter().map(|&field| self.field(&own, field).into()).collect();
            let albedo = self.call(function, &arguments).number();
            self.times(albedo, weight)
        };
        let blocked = match kind {
            LobeKind::Fuzz => albedo("fuzz_albedo", &[Normal, FuzzRoughness, FuzzModel]),
            LobeKind::Specular => albedo(
                "specular_albedo",
                &[
                    Normal,
                    SpecularRoughness,
                    SpecularFresnel,
                    SpecularIor,
                    SpecularF0,
                    SpecularF90,
                    SpecularExponent,
                ],
            ),
            LobeKind::Coat => unreachable!("only layering makes a coat"),
            LobeKind::Transmission => self.ir.number(0.0),
            LobeKind::Metal | LobeKind::Subsurface | LobeKind::Translucent | LobeKind::Diffuse => {
                self.ir.number(1.0)
            }
        };
        let throughput = Some(self.complement(blocked));
        Closure { flat: self.single_lobe(kind, weight, own), parts: None, throughput }
    }

    fn throughput(&mut self, closure: &Closure) -> ValueId {
        closure.throughput.unwrap_or_else(|| self.ir.number(1.0))
    }

    fn parts(&mut self, closure: &Closure) -> Rc<[Part]> {
        match &closure.parts {
            Some(parts) => parts.clone(),
            None if closure.flat.lobes().all(|(_, lobe)| self.is_zero(lobe.weight)) => Rc::new([]),
            None => {
                let fields = self.flatten(&closure.flat);
                self.surface_parts(&fields)
            }
        }
    }

    pub(super) fn surface_parts(&mut self, fields: &Fields) -> Rc<[Part]> {
        let whole = |weight| Rc::from([Part { weight, fields: fields.clone().into() }]);
        fields.parts.clone().unwrap_or_else(|| whole(self.ir.number(1.0)))
    }

    /// Sums lists of parts, each times its factor. A surface that is in several lists is shaded
    /// only once.
    pub(super) fn weighted_sum(&mut self, terms: &[(Rc<[Part]>, ValueId)]) -> Parts {
        let mut sum: Vec<Part> = Vec::new();
        for (parts, factor) in terms {
            for Part { weight, fields } in
                parts.iter().filter(|_| !self.is_zero(*factor)).collect::<Vec<_>>()
            {
                let weight = self.times(*weight, *factor);
                match sum.iter_mut().find(|known| known.fields.iter().eq(fields.iter())) {
                    Some(known) => known.weight = self.plus(known.weight, weight),
                    None => sum.push(Part { weight, fields: fields.clone() }),
                }
            }
        }
        if sum.len() > MOST_PARTS {
            self.approximate(&format!(
                "over {MOST_PARTS} lobes or surfaces differ, so they are blended into one surface"
            ));
            return None;
        }
        Some(sum.into())
    }

    /// Makes the closure for the sum of the `terms`, whose flat form is `flat`.
    fn joined(
        &mut self,
        flat: Bsdf,
        terms: &[(&Closure, ValueId)],
        throughput: ValueId,
    ) -> Closure {
        let is_exact = terms.iter().all(|term| term.0.parts.is_none()) && self.fits_surface(&flat);
        let mut parts = None;
        if !is_exact {
            let terms: Vec<_> = terms.iter().map(|term| (self.parts(term.0), term.1)).collect();
            parts = self.weighted_sum(&terms);
        }
        Closure { flat, parts, throughput: Some(throughput) }
    }

    pub(super) fn tint_closure(&mut self, closure: &Closure, tint: ValueId) -> Closure {
        let (zero, one) = (self.ir.number(0.0), self.ir.number(1.0));
        let tint = self.ir.math(Math::Clamp, &[tint, zero, one]);
        let (flat, throughput) = (self.tint_bsdf(&closure.flat, tint), self.throughput(closure));
        self.joined(flat, &[(closure, tint)], throughput)
    }

    pub(super) fn mix_closures(&mut self, a: &Closure, b: &Closure, amount: ValueId) -> Closure {
        let (flat, rest) = (self.mix_bsdfs(&a.flat, &b.flat, amount), self.complement(amount));
        let [of_a, of_b] = [a, b].map(|closure| self.throughput(closure));
        let throughput = self.ir.math(Math::Mix, &[of_a, of_b, amount]);
        self.joined(flat, &[(a, rest), (b, amount)], throughput)
    }

    /// Adds two closures, so that their albedos add up.
    pub(super) fn add_closures(&mut self, a: &Closure, b: &Closure) -> Closure {
        let (zero, one) = (self.ir.number(0.0), self.ir.number(1.0));
        let [of_a, of_b] = [a, b].map(|closure| self.throughput(closure));
        let blocked = self.complement(of_b);
        let left = self.ir.math(Math::Subtract, &[of_a, blocked]);
        let throughput = self.ir.math(Math::Max, &[left, zero]);
        let flat = self.add_bsdfs(&a.flat, &b.flat);
        self.joined(flat, &[(a, one), (b, one)], throughput)
    }

    pub(super) fn layer_closures(&mut self, top: &Closure, base: &Closure) -> Closure {
        let (flat, one) = (self.layer(&top.flat, &base.flat), self.ir.number(1.0));
        let [of_top, of_base] = [top, base].map(|closure| self.throughput(closure));
        let throughput = self.times(of_top, of_base);
        self.joined(flat, &[(top, one), (base, of_top)], throughput)
    }

    /// A medium tints the light that is refracted into it, by Beer's law over a unit distance.
    pub(super) fn layer_over_medium(&mut self, top: &Closure, absorption: ValueId) -> Closure {
        let minus_one = self.ir.number(-1.0);
        let exponent = self.times(absorption, minus_one);
        let transmittance = self.ir.math(Math::Exp, &[exponent]);
        let parts = self.map_parts(&top.parts, |this, fields| {
            let color = this.field(fields, Field::TransmissionColor);
            fields.set(Field::TransmissionColor, this.times(color, transmittance));
        });
        Closure { flat: self.tint_refraction(&top.flat, transmittance), parts, ..*top }
    }

    pub(super) fn map_parts(
        &mut self,
        parts: &Parts,
        change: impl Fn(&mut Self, &mut Fields),
    ) -> Parts {
        let changed = |part: &Part| {
            let mut fields = Fields::clone(&part.fields);
            change(self, &mut fields);
            Part { fields: fields.into(), ..*part }
        };
        Some(parts.as_ref()?.iter().map(changed).collect())
    }

    /// Sets fields that only the closure's parts have. Its flat form stays as it is.
    pub(super) fn refined(&mut self, closure: &Closure, changes: &Fields) -> Closure {
        let parts = Some(self.parts(closure));
        let parts = self.map_parts(&parts, |_, fields| fields.amend(changes));
        Closure { parts, ..closure.clone() }
    }

    /// The surface of a closure. Its `emission` has the fields of the emitter.
    pub(super) fn surface(&mut self, closure: &Closure, emission: &Fields) -> Fields {
        let mut fields = self.flatten(&closure.flat);
        fields.amend(emission);
        let Some(parts) = &closure.parts else { return fields };
        let mut parts = parts.to_vec();
        if parts.is_empty() || emission.get(Field::Emission).is_some_and(|own| !self.is_zero(own)) {
            // No layer dims the emission, so it needs a part of full weight.
            let one = self.ir.number(1.0);
            let at = parts.iter().position(|part| part.weight == one).unwrap_or_else(|| {
                parts.push(Part { weight: one, fields: self.flatten(&Bsdf::default()).into() });
                parts.len() - 1
            });
            Rc::make_mut(&mut parts[at].fields).amend(emission);
        }
        fields.parts = Some(parts.into());
        fields
    }

    /// Mixes the light of two surfaces. The flat surface mixes their inputs.
    pub(super) fn mix_surfaces(&mut self, a: &Lowered, b: &Lowered, amount: ValueId) -> Lowered {
        let (a, b, rest) = (self.fields(a), self.fields(b), self.complement(amount));
        let mut mixed = self.blend_fields(&a, &b, amount);
        // The host multiplies by the mixed opacity, and each side's light counts by its own.
        let opacity = self.field(&mixed, Field::Opacity);
        let terms = [(&a, rest), (&b, amount)].map(|(side, share)| {
            let own = self.field(side, Field::Opacity);
            let covered = self.times(share, own);
            let factor = if own == opacity { share } else { self.over(covered, opacity) };
            (self.surface_parts(side), factor)
        });
        mixed.parts = match (self.is_zero(amount), self.is_zero(rest)) {
            (true, _) => a.parts,
            (_, true) => b.parts,
            _ => self.weighted_sum(&terms),
        };
        mixed.into()
    }

    /// Selects one of two surfaces. `pick` returns its first argument where `a` is selected, and
    /// its second elsewhere.
    pub(super) fn pick_surface(
        &mut self,
        a: &Fields,
        b: &Fields,
        pick: impl Fn(&mut Self, ValueId, ValueId) -> ValueId,
    ) -> Fields {
        let mut picked = self.zip_fields(a, b, |this, _, a, b| pick(this, a, b));
        if a.parts.is_some() || b.parts.is_some() {
            let (zero, one) = (self.ir.number(0.0), self.ir.number(1.0));
            let terms = [(a, one, zero), (b, zero, one)]
                .map(|(side, first, second)| (self.surface_parts(side), pick(self, first, second)));
            picked.parts = self.weighted_sum(&terms);
        }
        picked
    }
}
