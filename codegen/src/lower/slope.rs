//! The slope of a value across the screen, worked out for each pixel on its own.
//!
//! A derivative is shared by two pixels, so a bump that is made from one shows blocks. Here the
//! value's code runs twice more, a little to the right and a little below.

use matgraph_graph::walk::reachable;
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::ir::{Math, Op, Rate, ValueId};

const DERIVATIVES: [Op; 2] = [Op::DerivativeX, Op::DerivativeY];

impl Lowering<'_> {
    /// How much a float grows in a pixel, to the right and down, measured over `step` pixels.
    pub(super) fn slope(&mut self, value: ValueId, step: ValueId) -> ValueId {
        // A loop's carried values cannot be computed again from inside one round.
        if !self.loops.open.is_empty() {
            let parts = DERIVATIVES.map(|derivative| self.ir.add(derivative, 1, &[value]));
            return self.ir.concat(&parts);
        }
        let code = self.varying_code(value);
        // A GPU filters in 256 steps between two texels, which a short step would show.
        let filters = |id: &ValueId| {
            matches!(
                self.ir.inst(*id).op,
                Op::Read | Op::Sample | Op::SampleGradient | Op::Fetch(_)
            )
        };
        let least = if code.iter().any(filters) { 1.0 } else { 0.05 };
        let least = self.ir.number(least);
        let step = self.ir.math(Math::Max, &[step, least]);
        let parts = DERIVATIVES.map(|derivative| {
            let moved = self.moved(&code, derivative, step).unwrap_or(value);
            self.ir.math(Math::Subtract, &[moved, value])
        });
        let change = self.ir.concat(&parts);
        self.over(change, step)
    }

    /// A value and those that it depends on, in order, leaving out any that cannot vary. A
    /// derivative counts as the same at nearby points.
    fn varying_code(&self, value: ValueId) -> Vec<ValueId> {
        let varies = |&id: &ValueId| {
            self.ir.rate(id) == Rate::Pixel && !DERIVATIVES.contains(&self.ir.inst(id).op)
        };
        let operands = |id| self.ir.inst(id).operands().iter().copied().filter(varies);
        let mut code = reachable(Some(value).filter(varies), operands);
        code.sort_unstable();
        code
    }

    /// Copies some code with each input moved by `step` times its derivative, and returns the
    /// copy's last value.
    fn moved(&mut self, code: &[ValueId], derivative: Op, step: ValueId) -> Option<ValueId> {
        let mut copies = FxHashMap::<ValueId, ValueId>::default();
        for &id in code {
            let mut inst = *self.ir.inst(id);
            inst.operands_mut().iter_mut().for_each(|own| *own = *copies.get(own).unwrap_or(own));
            let copy = match &mut inst.op {
                Op::Varying(input) if input.is_interpolated() => {
                    let change = self.ir.add(derivative, inst.width(), &[id]);
                    let change = self.times(change, step);
                    self.plus(id, change)
                }
                Op::Loop { ordinal, .. } => {
                    *ordinal = self.ir.insts().len() as u32;
                    self.ir.add_inst(inst)
                }
                _ => self.ir.add_inst(inst),
            };
            copies.insert(id, copy);
        }
        copies.get(code.last()?).copied()
    }
}
