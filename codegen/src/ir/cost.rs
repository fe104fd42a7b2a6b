//! What code costs a pixel, in scalar instructions. `docs/performance.md` has the check on a GPU.

use super::{Inst, Math, Op, Varying, loop_op, preshader_op, regions};

pub(crate) fn of_inst(inst: &Inst) -> u32 {
    let width = inst.width() as u32;
    match inst.op {
        Op::Math(Math::Fractal | Math::Worley | Math::WorleyPoint | Math::Flake) => 1000,
        Op::Math(Math::Perlin) => 300,
        Op::Call(_) => 200,
        Op::Math(Math::Cell) => 30,
        Op::Math(Math::UnpackNormal) => 10,
        Op::Math(Math::TangentToWorld) => 27,
        Op::Read => 20 + width,
        Op::Sample | Op::SampleGradient | Op::Fetch(_) | Op::Decode => 20,
        Op::Math(Math::Pow | Math::Tan | Math::Asin | Math::Acos | Math::Atan2) => 10 * width,
        Op::Math(Math::IntDivide) => 20 * width,
        Op::Math(_) | Op::OrDefault | Op::DerivativeX | Op::DerivativeY => width,
        Op::Varying(Varying::ObjectPosition) => 18,
        // These are moves, loads and branches, or run on the CPU.
        Op::Constant(_) | Op::Swizzle(_) | Op::Concat | Op::Argument | Op::Member(_) => 0,
        Op::Varying(_)
        | Op::Neighbour { .. }
        | Op::Slot(_)
        | Op::SamplerSlot(..)
        | Op::Table(..) => 0,
        Op::Element | Op::Size | Op::When | loop_op!() | preshader_op!() => 0,
    }
}

/// The cost with each operation counted once, which is what a driver's build time follows.
pub(crate) fn of_code(insts: &[Inst]) -> u32 {
    insts.iter().map(of_inst).fold(0, u32::saturating_add)
}

/// The cost with each loop counted at its most rounds.
pub(crate) fn of_insts(insts: &[Inst]) -> u32 {
    let costs = insts.iter().zip(regions::repeats(insts));
    costs.map(|(inst, repeats)| of_inst(inst).saturating_mul(repeats)).fold(0, u32::saturating_add)
}
