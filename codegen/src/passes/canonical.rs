//! Orders a graph's per-pixel values by structure alone, so that names, node order and operand
//! order do not reach the program.

use crate::ir::{ByValue, Inst, Ir, Op, Rate, ValueId, live, values};

/// The values that `roots` need, operands first, each with its operands in canonical order.
/// Values below the pixel rate are leaves.
pub(crate) fn order(ir: &Ir, roots: &[ValueId]) -> Vec<(ValueId, Inst)> {
    let insts: Vec<Inst> = values(ir.insts()).map(|(id, inst)| as_seen(ir, id, inst)).collect();
    let ranks = ranks(&insts, roots);
    let mut positions = ByValue::filled(&insts, usize::MAX);
    let mut ordered = Vec::new();
    // Where structure ties, the operand that is already placed goes first.
    let arranged = |id: ValueId, positions: &ByValue<usize>| {
        let mut inst = insts[id];
        if inst.commutes() {
            inst.operands_mut()[..2].sort_by_key(|&id| (ranks[id], positions[id]));
        }
        (id, inst)
    };
    let mut path = Vec::new();
    for &root in roots {
        if positions[root] == usize::MAX {
            path.push(arranged(root, &positions));
        }
        while let Some(&(id, inst)) = path.last() {
            match inst.operands().iter().find(|&&operand| positions[operand] == usize::MAX) {
                Some(&operand) => path.push(arranged(operand, &positions)),
                None => {
                    positions[id] = ordered.len();
                    ordered.push((id, inst));
                    path.pop();
                }
            }
        }
    }
    ordered
}

/// An operation as the program sees it. Of a value that the preshader computes, the program knows
/// only the width.
fn as_seen(ir: &Ir, id: ValueId, inst: &Inst) -> Inst {
    match (ir.rate(id), inst.op) {
        (_, Op::Loop { most_rounds, .. }) => {
            Inst::new(Op::Loop { ordinal: 0, most_rounds }, inst.ty, inst.operands())
        }
        (Rate::Constant | Rate::Pixel, _) => *inst,
        (_, Op::Sampler { .. }) => {
            Inst::new(Op::Sampler { is_color: false, layer: None }, inst.ty, &[])
        }
        (_, Op::Array { .. }) => Inst::new(inst.op, inst.ty, &[]),
        (Rate::Frame, _) => Inst::new(Op::Global { index: 0, row: 0 }, inst.ty, &[]),
        _ => Inst::new(Op::Literal, inst.ty, &[]),
    }
}

/// A hash of what each value is made from, and of where it is used. The uses tell apart leaves
/// that look alike.
fn ranks(insts: &[Inst], roots: &[ValueId]) -> ByValue<u64> {
    let is_live = live(insts, roots.iter().copied());
    let ids = || values(insts).map(|(id, _)| id).filter(|&id| is_live[id]);
    let position = |inst: &Inst, at: usize| if inst.commutes() && at == 1 { 0 } else { at as u64 };
    let upward = |seeds: &ByValue<u64>| {
        let mut hashes = ByValue::filled(insts, 0);
        for value in ids() {
            let inst = &insts[value];
            let own = inst
                .op
                .code()
                .into_iter()
                .fold(mix(seeds[value], inst.ty.code().into()), |h, w| mix(h, w.into()));
            let operands = inst.operands().iter().enumerate();
            let sum = operands.fold(0, |sum: u64, (at, id)| {
                sum.wrapping_add(mix(hashes[*id], position(inst, at)))
            });
            hashes[value] = mix(own, sum);
        }
        hashes
    };

    let mut uses = ByValue::filled(insts, 0u64);
    let shapes = upward(&uses);
    for (at, root) in roots.iter().enumerate() {
        uses[*root] = uses[*root].wrapping_add(mix(1, at as u64));
    }
    for value in ids().rev() {
        let user = mix(uses[value], shapes[value]);
        for (at, id) in insts[value].operands().iter().enumerate() {
            uses[*id] = uses[*id].wrapping_add(mix(user, position(&insts[value], at)));
        }
    }
    upward(&uses)
}

/// A step of the hash. It is written out here, since the resulting order must be the same on every
/// machine.
fn mix(state: u64, word: u64) -> u64 {
    let folded = (state.rotate_left(23) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let product = u128::from(folded) * 0xbf58_476d_1ce4_e5b9;
    product as u64 ^ (product >> 64) as u64
}
