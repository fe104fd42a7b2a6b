//! What a superset costs its members, in the units of [`crate::ir::cost`].

use super::structure::{ImageRead, Part, Structure, Term};
use crate::ir::cost::of_inst;

/// The cost of shading the surface under a few lights, which every material pays.
pub(crate) const SHADING: u32 = 1000;
/// How much a superset may add to a member's cost, in percent.
const ALLOWANCE: u32 = 10;

/// The most that a subprogram may cost, and the most subprograms, for one superset to hold several.
/// More would make it slow to build.
pub(super) const SMALL_SUBPROGRAM: u32 = 160;
pub(super) const MOST_SUBPROGRAMS: usize = 6;

const READ: u32 = 30;
const BRANCH: u32 = 3;
const DECODE: u32 = 6;
const UV_TRANSFORM: u32 = 6;
const EXTRA_SET: u32 = 4;

/// Whether a member, with its image reads at `positions`, pays little for the superset `wider`.
pub(super) fn is_cheap(member: &Structure, positions: &[usize], wider: &Structure) -> bool {
    let branches = BRANCH * (wider.image_reads.len() + wider.parts.len()) as u32;
    let alone = of_sums(member, member, 0..positions.len());
    let merged = of_sums(member, wider, positions.iter().copied()) + branches;
    let common = SHADING
        + READ * positions.len() as u32
        + member.subprogram_insts().map(of_inst).sum::<u32>();
    100 * merged.saturating_sub(alone) <= ALLOWANCE * (common + alone)
}

/// What a member pays for the terms of a structure, where it takes these image reads and its own subprogram.
fn of_sums(
    member: &Structure,
    structure: &Structure,
    image_reads: impl Iterator<Item = usize>,
) -> u32 {
    let is_run = |part: &&Part| member.parts.iter().any(|own| own.subprogram == part.subprogram);
    let subprograms = structure.parts.iter().filter(is_run).flat_map(|part| &part.terms);
    // A field that may vary is loaded early, and holds registers.
    let mut fields: Vec<_> = structure.terms().map(|term| term.field).collect();
    fields.sort_unstable();
    fields.dedup();
    image_reads.map(|at| of_image_read(&structure.image_reads[at])).sum::<u32>()
        + subprograms.map(|terms| of_terms(terms)).sum::<u32>()
        + fields.iter().map(|field| field.info().width as u32).sum::<u32>()
}

fn of_image_read(image_read: &ImageRead) -> u32 {
    of_terms(&image_read.terms)
        + DECODE * u32::from(image_read.is_decoded)
        + UV_TRANSFORM * u32::from(image_read.is_transformed)
        + EXTRA_SET * image_read.sets.count_ones()
}

fn of_terms(terms: &[Term]) -> u32 {
    terms.iter().map(|term| 1 + term.field.info().width as u32).sum()
}
