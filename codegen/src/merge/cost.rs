//! What code costs a pixel, in scalar instructions. `docs/performance.md` has the check on a GPU.

use super::shape::{Part, Shape, Term};

use crate::ir::{Inst, Math, Op};

/// Shading the surface under a few lights, which every material pays.
const SHADING: u32 = 1000;
/// What a superset may add to a member's cost, in hundredths.
const ALLOWANCE: u32 = 10;

/// A superset takes in cores of this cost, and so many. More would make it slow to build.
pub(super) const SMALL_CORE: u32 = 160;
pub(super) const MOST_CORES: usize = 6;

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
        _ => 0,
    }
}

pub(crate) fn of_insts(insts: &[Inst]) -> u32 {
    insts.iter().map(of_inst).fold(0, u32::saturating_add)
}

/// Whether a member, with its taps at `places`, pays little for the superset `wider`.
pub(super) fn is_cheap(member: &Shape, places: &[usize], wider: &Shape) -> bool {
    let terms =
        |terms: &[Term]| terms.iter().map(|term| 1 + term.field.info().width as u32).sum::<u32>();
    let is_run = |part: &&Part| member.parts.iter().any(|own| own.core == part.core);
    let cost = |shape: &Shape, taps: &mut dyn Iterator<Item = usize>| {
        let tap = |at: usize| {
            let tap = &shape.taps[at];
            terms(&tap.terms)
                + DECODE * u32::from(tap.is_decoded)
                + PLACEMENT * u32::from(tap.is_placed)
                + EXTRA_SET * tap.sets.count_ones()
        };
        // A field that may vary is loaded early, and holds registers.
        let mut fields: Vec<_> = shape.terms().map(|term| term.field).collect();
        fields.sort_unstable();
        fields.dedup();
        taps.map(tap).sum::<u32>()
            + shape
                .parts
                .iter()
                .filter(is_run)
                .flat_map(|part| &part.terms)
                .map(|own| terms(own))
                .sum::<u32>()
            + fields.iter().map(|field| field.info().width as u32).sum::<u32>()
    };
    let (alone, merged) = (
        cost(member, &mut (0..places.len())),
        cost(wider, &mut places.iter().copied())
            + BRANCH * (wider.taps.len() + wider.parts.len()) as u32,
    );
    let common = SHADING + 30 * places.len() as u32 + member.core_insts().map(of_inst).sum::<u32>();
    100 * merged.saturating_sub(alone) <= ALLOWANCE * (common + alone)
}
