//! Gives the vertex stage a copy of the code in which derivatives are zero, as they are on a GPU.
//! The CPU evaluator needs that, since it runs both stages for a quad at once.

use super::{Goal, apart};
use crate::ir::{Code, Ir, Op, Rewritten, ValueId};
use crate::program::surface::Field;

pub(super) fn run(code: Code<'_>, goal: Goal<'_>) -> Option<Rewritten> {
    let Goal::Cpu = goal else { return None };
    let mut ir = Ir::with_capacity(code.insts.len());
    let [pixel, vertex] = [0, 1].map(|copy| {
        code.copy_to(&mut ir, |ir, _, inst| {
            *inst = apart(*inst, copy);
            let is_flat = copy == 1 && matches!(inst.op, Op::DerivativeX | Op::DerivativeY);
            is_flat.then(|| ir.constant([0.0; 4], inst.width()))
        })
    });
    let output = |(index, &id): (usize, &ValueId)| {
        if Field::is_vertex_output(index) { vertex[id] } else { pixel[id] }
    };
    Some(Rewritten { outputs: code.outputs.iter().enumerate().map(output).collect(), ir })
}
