//! Checks the IR's rules. Debug builds run it on everything that the compiler makes.

use super::{Inst, Math, Op};

pub(crate) fn verify(insts: &[Inst]) -> Result<(), String> {
    for (index, inst) in insts.iter().enumerate() {
        if inst.operands().iter().any(|operand| operand.index() >= index) {
            return Err(format!("v{index} comes before an operand"));
        }
        let op_of = |at: usize| inst.operands().get(at).map(|id| insts[id.index()].op);
        if !is_well_linked(inst.op, [op_of(0), op_of(1)]) {
            return Err(format!("v{index} ({:?}) is not joined to its loop", inst.op));
        }
        let widths: Vec<usize> =
            inst.operands().iter().map(|id| insts[id.index()].width()).collect();
        if !(1..=4).contains(&inst.width()) || !is_well_typed(inst.op, inst.width(), &widths) {
            return Err(format!(
                "v{index} ({:?}) has width {} from {widths:?}",
                inst.op,
                inst.width()
            ));
        }
    }
    Ok(())
}

/// Given the operations of its first two operands.
fn is_well_linked(op: Op, [first, second]: [Option<Op>; 2]) -> bool {
    let is_head = |own| matches!(own, Some(Op::Loop { .. }));
    match op {
        Op::Loop { .. } => second.is_none() || is_head(second),
        Op::Carried(_) | Op::While => is_head(first),
        Op::Yield | Op::Result => {
            matches!(first, Some(Op::While | Op::Yield)) && matches!(second, Some(Op::Carried(_)))
        }
        _ => true,
    }
}

fn is_well_typed(op: Op, width: usize, operands: &[usize]) -> bool {
    match op {
        Op::Constant(_) | Op::Literal | Op::Parameter { .. } | Op::Slot(_) => operands.is_empty(),
        Op::Global { .. } | Op::Table(..) => operands.is_empty(),
        Op::Array { .. } | Op::Member(_) => operands == [1],
        Op::When => operands == [1, width, width],
        Op::Element | Op::While => operands == [1, 1],
        Op::Loop { .. } => matches!(operands, [1] | [1, 1]),
        Op::Carried(_) | Op::Result => operands == [1, width],
        Op::Yield => matches!(operands, [1, carried, next] if carried == next),
        Op::Argument => matches!(operands, [_] | [1, _]),
        Op::Call(_) => matches!(operands, [] | [1]),
        Op::SamplerSlot(..) => operands.is_empty() && width == 4,
        Op::Fetch(_) => (width, operands) == (4, &[4, 3, 4]),
        Op::Size => (width, operands) == (2, &[4]),
        Op::Varying(varying) | Op::Neighbour { input: varying, .. } => {
            operands.is_empty() && width == varying.width()
        }
        Op::Math(math) => {
            operands.len() == math.arity()
                && width == math.result_width(operands[0])
                && takes(math, operands)
        }
        Op::Swizzle(lanes) => {
            operands.len() == 1 && lanes.iter().all(|&l| usize::from(l) < operands[0])
        }
        Op::Concat => operands.len() > 1 && operands.iter().sum::<usize>() == width,
        Op::Sampler { .. } => (width, operands) == (4, &[1, 1, 1, 1]),
        Op::Composite { .. } => (width, operands) == (1, &[1, 1, 1, 1]),
        Op::Sample => (width, operands) == (4, &[4, 2]),
        Op::SampleGradient => (width, operands) == (4, &[4, 2, 2, 2]),
        Op::OrDefault => operands == [4, 2, width, width],
        Op::Decode => (width, operands) == (3, &[4, 3]),
        Op::DerivativeX | Op::DerivativeY => operands == [width],
    }
}

fn takes(math: Math, operands: &[usize]) -> bool {
    let (first, rest) = (operands[0], &operands[1..]);
    let rest_are = |width: usize| rest.iter().all(|&other| other == width);
    match math {
        Math::Dot | Math::Normalize | Math::Cell => first > 1 && rest_are(first),
        Math::Cross | Math::UnpackNormal => first == 3 && rest_are(3),
        Math::Perlin | Math::Fractal | Math::Worley | Math::WorleyPoint => {
            matches!(first, 2 | 3) && rest_are(1)
        }
        Math::Flake => first == 3 && rest_are(1),
        _ => rest_are(first),
    }
}
