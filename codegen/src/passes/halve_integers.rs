//! Passes each integer from the preshader to the program in two slots, as halves of 16 bits.
//!
//! A slot is a float, which cannot hold all 32 bits as a number. Reinterpreting the bits as a float
//! would make some integers a NaN or a denormal, and drivers may change those.

use super::Goal;
use crate::ir::{ByValue, Code, Ir, Kind, Math, Rate, Rewritten, ValueId};

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    (matches!(goal, Goal::Material) && has_integer_slots(code)).then(|| {
        code.rewrite(|ir, _, inst| {
            let rates = inst.operands().iter().map(|&id| ir.rate(id));
            if rates.fold(inst.op.least_rate(), Rate::join) == Rate::Pixel {
                for id in inst.operands_mut() {
                    if ir.ty(*id).kind == Kind::Int && is_preshaders(ir.rate(*id)) {
                        *id = rejoined(ir, *id);
                    }
                }
            }
            None
        })
    })
}

fn is_preshaders(rate: Rate) -> bool {
    Rate::Constant < rate && rate < Rate::Pixel
}

/// Whether the program may read an integer from the preshader. Few do, and the others skip the
/// rewrite.
fn has_integer_slots(code: Code<'_>) -> bool {
    let is_integer = |id: ValueId| code.insts[id].ty.kind == Kind::Int;
    let mut rates = ByValue::with_capacity(code.insts.len());
    code.insts.iter().any(|inst| {
        let rate =
            inst.operands().iter().map(|&id| rates[id]).fold(inst.op.least_rate(), Rate::join);
        rates.push(rate);
        rate == Rate::Pixel
            && inst.operands().iter().any(|&id| is_preshaders(rates[id]) && is_integer(id))
    })
}

fn rejoined(ir: &mut Ir, whole: ValueId) -> ValueId {
    let [shift, mask] = [16, 0xffff].map(|n| ir.integer(n));
    let halves =
        [ir.math(Math::ShiftRight, &[whole, shift]), ir.math(Math::BitAnd, &[whole, mask])];
    ir.math(Math::JoinHalves, &halves)
}
