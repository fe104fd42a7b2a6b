//! Replaces slots by the numbers that some rows all have there, so that a member of a superset
//! loses the code of the others.

use super::Goal;
use crate::ir::{Code, Op, Rewritten};

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    let Goal::Rows(constants) = goal else { return None };
    Some(code.rewrite(|ir, _, inst| match inst.op {
        Op::Slot(at) => constants.get(&at).map(|&lanes| ir.constant(lanes, inst.width())),
        _ => None,
    }))
}
