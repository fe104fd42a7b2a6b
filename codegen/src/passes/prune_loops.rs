//! Drops the variables of a loop that no output depends on. A node with several outputs carries
//! them all, and the chain of yields would keep each alive.

use matgraph_graph::walk::reachable;

use super::Goal;
use crate::ir::{ByValue, Code, Op, Rewritten, ValueId, live, values};

pub(super) fn run(code: Code<'_>, _: Goal<'_>) -> Option<Rewritten> {
    let insts = code.insts;
    let mut yields = values(insts).filter(|(_, inst)| inst.op == Op::Yield).peekable();
    yields.peek()?;
    let is_needed = needed(code);
    let is_live = live(insts, code.outputs.iter().copied());
    let is_dropped = |id: ValueId| !is_needed[insts[id].operands()[1]];
    yields.any(|(id, _)| is_live[id] && is_dropped(id)).then(|| {
        code.rewrite(|_, id, inst| {
            (inst.op == Op::Yield && is_dropped(id)).then(|| inst.operands()[0])
        })
    })
}

/// Finds the values that the outputs need. A loop variable's next value counts only if the variable
/// itself is needed.
fn needed(Code { insts, outputs, .. }: Code<'_>) -> ByValue<bool> {
    let mut next_values = ByValue::filled(insts, None);
    for inst in insts.iter().filter(|inst| inst.op == Op::Yield) {
        next_values[inst.operands()[1]] = Some(inst.operands()[2]);
    }
    let needs = |id: ValueId| {
        let operands = insts[id].operands();
        let read = if insts[id].op == Op::Yield { &operands[..1] } else { operands };
        read.iter().copied().chain(next_values[id])
    };
    let mut is_needed = ByValue::filled(insts, false);
    reachable(outputs.iter().copied(), needs).into_iter().for_each(|id| is_needed[id] = true);
    is_needed
}
