//! Replaces slots by constants, where all the rows in question hold the same numbers. That removes
//! from a superset's program the code that only its other members need.

use super::Goal;
use crate::ir::{Code, Op, Rewritten};

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    let Goal::Rows(constants) = goal else { return None };
    Some(code.rewrite(|ir, _, inst| match inst.op {
        Op::Slot(at) => constants.get(&at).map(|&lanes| ir.constant(lanes, inst.width())),
        _ => None,
    }))
}
