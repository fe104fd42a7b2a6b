//! Replaces slots by constants, where all the rows in question hold the same numbers. That removes
//! from a superset's program the code that only its other members need. Slots that always hold one
//! value become one slot, so images with a common placement compute it once.

use super::{Goal, Known};
use crate::ir::{Code, Op, Rewritten};

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    let Goal::Rows(known) = goal else { return None };
    Some(code.rewrite(|ir, _, inst| {
        let Op::Slot(at) = inst.op else { return None };
        Some(match *known.get(&at)? {
            Known::Constant(lanes) => ir.constant(lanes, inst.width()),
            Known::Like(other) => ir.add(Op::Slot(other), inst.width(), &[]),
        })
    }))
}
