//! What code costs a pixel, in scalar instructions. `docs/performance.md` has the check on a GPU.

use super::shape::{Part, Shape, Tap, Term};
use crate::ir::{Inst, Math, Op, preshader_op};

/// Shading the surface under a few lights, which every material pays.
const SHADING: u32 = 1000;
/// What a superset may add to a member's cost, in hundredths.
const ALLOWANCE: u32 = 10;

/// A superset takes in cores of this cost, and so many. More would make it slow to build.
pub(super) const SMALL_CORE: u32 = 160;
pub(super) const MOST_CORES: usize = 6;

const READ: u32 = 30;
const BRANCH: u32 = 3;
const DECODE: u32 = 6;
const PLACEMENT: u32 = 6;
const EXTRA_SET: u32 = 4;

pub(super) fn of_inst(inst: &Inst) -> u32 {
    let width = inst.width() as u32;
    match inst.op {
        Op::Math(Math::Fractal | Math::Worley | Math::WorleyPoint | Math::Flake) => 1000,
        Op::Math(Math::Perlin) => 300,
        Op::Call(_) => 200,
        Op::Math(Math::Cell) => 30,
        Op::Sample | Op::SampleGradient | Op::Fetch(_) | Op::Decode => 20,
        Op::Math(Math::Pow | Math::Tan | Math::Asin | Math::Acos | Math::Atan2) => 10 * width,
        Op::Math(_) | Op::OrDefault | Op::DerivativeX | Op::DerivativeY => width,
        // These are moves, loads and branches, or run on the CPU.
        Op::Constant(_) | Op::Swizzle(_) | Op::Concat | Op::Argument | Op::Member(_) => 0,
        Op::Varying(_) | Op::Neighbour { .. } | Op::Slot(_) | Op::Source(..) | Op::Table(..) => 0,
        Op::Element | Op::Size | Op::When | preshader_op!() => 0,
    }
}

pub(crate) fn of_insts(insts: &[Inst]) -> u32 {
    insts.iter().map(of_inst).fold(0, u32::saturating_add)
}

/// Whether a member, with its taps at `places`, pays little for the superset `wider`.
pub(super) fn is_cheap(member: &Shape, places: &[usize], wider: &Shape) -> bool {
    let branches = BRANCH * (wider.taps.len() + wider.parts.len()) as u32;
    let alone = of_sums(member, member, 0..places.len());
    let merged = of_sums(member, wider, places.iter().copied()) + branches;
    let common =
        SHADING + READ * places.len() as u32 + member.core_insts().map(of_inst).sum::<u32>();
    100 * merged.saturating_sub(alone) <= ALLOWANCE * (common + alone)
}

/// What a member pays for the terms of a shape, where it takes these taps and its own core.
fn of_sums(member: &Shape, shape: &Shape, taps: impl Iterator<Item = usize>) -> u32 {
    let is_run = |part: &&Part| member.parts.iter().any(|own| own.core == part.core);
    let cores = shape.parts.iter().filter(is_run).flat_map(|part| &part.terms);
    // A field that may vary is loaded early, and holds registers.
    let mut fields: Vec<_> = shape.terms().map(|term| term.field).collect();
    fields.sort_unstable();
    fields.dedup();
    taps.map(|at| of_tap(&shape.taps[at])).sum::<u32>()
        + cores.map(|terms| of_terms(terms)).sum::<u32>()
        + fields.iter().map(|field| field.info().width as u32).sum::<u32>()
}

fn of_tap(tap: &Tap) -> u32 {
    of_terms(&tap.terms)
        + DECODE * u32::from(tap.is_decoded)
        + PLACEMENT * u32::from(tap.is_placed)
        + EXTRA_SET * tap.sets.count_ones()
}

fn of_terms(terms: &[Term]) -> u32 {
    terms.iter().map(|term| 1 + term.field.info().width as u32).sum()
}
