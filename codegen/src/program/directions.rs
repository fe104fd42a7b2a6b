//! Normals and tangents that follow the mesh's own tangent frame, as most do. Such a normal is kept
//! as a value in tangent space, which supersets can sum and which the interpreter takes to world
//! space in one step.

use crate::ir::{Inst, Ir, Math, Op, ValueId, Varying};

/// A direction that is given along the mesh's tangent, bitangent and normal, in world space.
pub(crate) fn tilted(ir: &mut Ir, direction: ValueId) -> ValueId {
    let [normal, tangent] = [Varying::Normal, Varying::Tangent].map(|input| ir.varying(input));
    ir.math(Math::TangentToWorld, &[direction, normal, tangent])
}

/// A normal as a surface has it: a unit vector on the side that is seen.
pub(crate) fn seen(ir: &mut Ir, normal: ValueId) -> ValueId {
    let (unit, facing) = (ir.math(Math::Normalize, &[normal]), ir.varying(Varying::Facing));
    ir.math(Math::Multiply, &[unit, facing])
}

pub(crate) fn unit_tangent(ir: &mut Ir) -> ValueId {
    let tangent = ir.varying(Varying::Tangent);
    let along = ir.fit(tangent, 3);
    ir.math(Math::Normalize, &[along])
}

fn first_operand(insts: &[Inst], id: ValueId, op: Op) -> Option<ValueId> {
    (insts[id].op == op).then(|| insts[id].operands()[0])
}

/// The direction in tangent space, if a normal is the [`seen`] form of a [`tilted`] one.
pub(crate) fn tilt_of(insts: &[Inst], normal: ValueId) -> Option<ValueId> {
    let (Op::Math(Math::Multiply), &[a, b]) = (insts[normal].op, insts[normal].operands()) else {
        return None;
    };
    let is_facing = |id| {
        first_operand(insts, id, Op::Swizzle([0; 4]))
            .is_some_and(|source| insts[source].op == Op::Varying(Varying::Facing))
    };
    let (unit, _) = [(a, b), (b, a)].into_iter().find(|&(_, sign)| is_facing(sign))?;
    let world = first_operand(insts, unit, Op::Math(Math::Normalize))?;
    first_operand(insts, world, Op::Math(Math::TangentToWorld))
}

pub(crate) fn is_unit_tangent(insts: &[Inst], id: ValueId) -> bool {
    first_operand(insts, id, Op::Math(Math::Normalize))
        .and_then(|along| first_operand(insts, along, Op::Swizzle([0, 1, 2, 0])))
        .is_some_and(|source| insts[source].op == Op::Varying(Varying::Tangent))
        && insts[id].width() == 3
}
