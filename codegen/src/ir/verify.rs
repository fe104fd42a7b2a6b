//! Checks the IR's rules. Debug builds run it after lowering, and after each pass.

use super::math::{integer_wise, lane_wise};
use super::{Inst, Kind, Math, Op, Ty, values};

const VEC2: Ty = Kind::Float.of(2);
const VEC3: Ty = Kind::Float.of(3);
const VEC4: Ty = Kind::Float.of(4);

pub(crate) fn verify(insts: &[Inst]) -> Result<(), String> {
    for (id, inst) in values(insts) {
        let name = format_args!("v{} ({:?})", id.0, inst.op);
        if inst.operands().iter().any(|&operand| operand >= id) {
            return Err(format!("{name} comes before an operand"));
        }
        let op_of = |at: usize| inst.operands().get(at).map(|&id| insts[id].op);
        if !is_well_linked(inst.op, [op_of(0), op_of(1)]) {
            return Err(format!("{name} is not joined to its loop"));
        }
        let operands: Vec<Ty> = inst.operands().iter().map(|&id| insts[id].ty).collect();
        if !Ty::all().any(|ty| ty == inst.ty) || !is_well_typed(inst.op, inst.ty, &operands) {
            return Err(format!("{name} cannot give {:?} from {operands:?}", inst.ty));
        }
    }
    Ok(())
}

/// Whether an operation may have first two operands with these operations.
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

fn is_well_typed(op: Op, ty: Ty, operands: &[Ty]) -> bool {
    let is = |result: Ty, wanted: &[Ty]| ty == result && operands == wanted;
    let (is_number, is_float) = (ty.kind.is_number(), ty.kind == Kind::Float);
    match op {
        Op::Constant(_) | Op::Literal | Op::Parameter { .. } | Op::Global { .. } => {
            operands.is_empty() && (is_number || matches!(ty.kind, Kind::Image | Kind::Array))
        }
        Op::Slot(_) => operands.is_empty() && is_float,
        Op::Varying(input) | Op::Neighbour { input, .. } => is(Kind::Float.of(input.width()), &[]),
        Op::Math(math) => operands.len() == math.arity() && is_well_typed_math(math, ty, operands),
        Op::Swizzle(lanes) => {
            let has_lanes = |source: Ty| lanes.iter().all(|&l| usize::from(l) < source.width());
            is_number
                && matches!(operands, &[source] if source.kind == ty.kind && has_lanes(source))
        }
        Op::Concat => {
            is_number
                && operands.len() > 1
                && operands.iter().all(|part| part.kind == ty.kind)
                && operands.iter().map(|part| part.width()).sum::<usize>() == ty.width()
        }
        Op::DerivativeX | Op::DerivativeY => is_float && operands == [ty],

        Op::Composite { .. } => is(Ty::IMAGE, &[Ty::IMAGE; 4]),
        Op::Sampler { .. } => is(Ty::SAMPLER, &[Ty::IMAGE, Ty::FLOAT, Ty::FLOAT, Ty::FLOAT]),
        Op::SamplerSlot(..) => is(Ty::SAMPLER, &[]),
        Op::Read => is_float && operands == [Ty::SAMPLER, VEC2, ty],
        Op::Sample => is(VEC4, &[Ty::SAMPLER, VEC2]),
        Op::SampleGradient => is(VEC4, &[Ty::SAMPLER, VEC2, VEC2, VEC2]),
        Op::Fetch(_) => is(VEC4, &[Ty::SAMPLER, VEC3, VEC4]),
        Op::Size => is(VEC2, &[Ty::SAMPLER]),
        Op::OrDefault => is_float && operands == [Ty::SAMPLER, VEC2, ty, ty],
        Op::Decode => is(VEC3, &[Ty::SAMPLER, VEC3]),

        Op::Array { .. } => is(Ty::ARRAY, &[Ty::ARRAY]),
        Op::Table(..) => is(Ty::ARRAY, &[]),
        Op::Element => is_float && operands == [Ty::ARRAY, Ty::FLOAT],

        Op::Argument => ty == Ty::RECORD && matches!(operands, [_] | [Ty::RECORD, _]),
        Op::Call(_) => (is_number || ty == Ty::RECORD) && matches!(operands, [] | [Ty::RECORD]),
        Op::Member(_) => is_number && operands == [Ty::RECORD],

        Op::When => is_number && operands == [Ty::FLOAT, ty, ty],
        Op::Loop { .. } => is(Ty::CONTROL, &[Ty::FLOAT]) || is(Ty::CONTROL, &[Ty::FLOAT, ty]),
        Op::While => is(Ty::CONTROL, &[Ty::CONTROL, Ty::FLOAT]),
        Op::Carried(_) | Op::Result => is_number && operands == [Ty::CONTROL, ty],
        Op::Yield => {
            ty == Ty::CONTROL && matches!(operands, [Ty::CONTROL, carried, next] if carried == next)
        }
    }
}

fn is_well_typed_math(math: Math, ty: Ty, operands: &[Ty]) -> bool {
    let (first, rest) = (operands[0], &operands[1..]);
    if math.is_selection() {
        let tested = Kind::Float.of(ty.width());
        return (ty.kind.is_number() || ty == Ty::IMAGE) && operands == [tested, tested, ty, ty];
    }
    let rest_are = |wanted: Ty| rest.iter().all(|&other| other == wanted);
    let has_widths = match math {
        lane_wise!() | integer_wise!() | Math::Length => rest_are(first),
        Math::Dot | Math::Normalize | Math::Cell => first.width() > 1 && rest_are(first),
        Math::Cross | Math::UnpackNormal => first == VEC3 && rest_are(VEC3),
        Math::TangentToWorld => operands == [VEC3, VEC3, VEC4],
        Math::Perlin | Math::Fractal | Math::Worley | Math::WorleyPoint => {
            matches!(first, VEC2 | VEC3) && rest_are(Ty::FLOAT)
        }
        Math::Flake => first == VEC3 && rest_are(Ty::FLOAT),
    };
    has_widths && first.kind == math.operand_kind() && ty == math.result(first.width())
}
