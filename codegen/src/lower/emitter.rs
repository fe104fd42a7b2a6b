//! Arithmetic on emitters. An emitter is a colour times Schlick's curve, as MaterialX's
//! `generalized_schlick_edf` is.

use super::Lowering;
use super::lowered::Lowered;
use crate::ir::{Math, ValueId};

/// The colour, the curve's `color0` at normal incidence, its `color90` at grazing incidence, and its exponent.
type Emitter = [ValueId; 4];

impl Lowering<'_> {
    pub(super) fn dark_emitter(&mut self) -> Emitter {
        [0.0, 1.0, 1.0, 5.0].map(|x| self.ir.number(x))
    }

    /// Scales by a colour, or by the curve of another emitter.
    pub(super) fn scale_emitter(&mut self, emitter: Emitter, factor: &Lowered) -> Lowered {
        let Lowered::Emitter(other) = *factor else {
            let [color, color0, color90, exponent] = emitter;
            return Lowered::Emitter([
                self.times(color, factor.number()),
                color0,
                color90,
                exponent,
            ]);
        };
        if !is_uniform(emitter) && !is_uniform(other) {
            self.approximate("two emission curves are drawn as one");
        }
        let [color, color0, color90] = [0, 1, 2].map(|part| self.times(emitter[part], other[part]));
        Lowered::Emitter([
            color,
            color0,
            color90,
            if is_uniform(other) { emitter[3] } else { other[3] },
        ])
    }

    pub(super) fn add_emitters(&mut self, a: Emitter, b: Emitter) -> Lowered {
        self.join_emitters(a, b, Self::plus)
    }

    pub(super) fn mix_emitters(&mut self, a: Emitter, b: Emitter, amount: ValueId) -> Lowered {
        self.join_emitters(a, b, |this, a, b| this.ir.math(Math::Mix, &[a, b, amount]))
    }

    /// Combines two emitters with `join`, which must be linear.
    fn join_emitters(
        &mut self,
        a: Emitter,
        b: Emitter,
        join: impl Fn(&mut Self, ValueId, ValueId) -> ValueId,
    ) -> Lowered {
        if a[1..] == b[1..] {
            return Lowered::Emitter([join(self, a[0], b[0]), a[1], a[2], a[3]]);
        }
        if !is_uniform(a) && !is_uniform(b) && !self.looks_same(a[3], b[3]) {
            self.approximate("two emission curves are drawn as one");
        }
        let [color0, color90] = [1, 2].map(|end| {
            let (a, b) = (self.times(a[0], a[end]), self.times(b[0], b[end]));
            join(self, a, b)
        });
        // Hosts that read only the emission get its brighter end.
        let color = self.ir.math(Math::Max, &[color0, color90]);
        let exponent = if is_uniform(a) { b[3] } else { a[3] };
        Lowered::Emitter([color, self.over(color0, color), self.over(color90, color), exponent])
    }
}

fn is_uniform(emitter: Emitter) -> bool {
    emitter[1] == emitter[2]
}
