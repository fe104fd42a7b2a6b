//! Deals programs out to a number of shaders.

use std::cmp::Reverse;
use std::sync::Arc;

use super::cost;
use crate::{Program, Shader};

/// Past this, a switch slows every case.
const MOST_CASES: usize = 16;

/// A program that needs a shader.
pub(super) struct Unit {
    pub(super) program: Arc<Program>,
    pub(super) materials: usize,
    pub(super) can_be_interpreted: bool,
    pub(super) can_be_switched: bool,
}

/// At most `budget` shaders, unless what the interpreter cannot run needs more. A program that is
/// in none of them stays on the interpreter.
pub(super) fn shaders(mut units: Vec<Unit>, budget: usize) -> Vec<Shader> {
    // The interpreter gets the short programs that few materials have.
    units.sort_by_cached_key(|unit| {
        (
            unit.can_be_interpreted,
            Reverse((unit.materials, cost::of_insts(&unit.program.insts))),
            unit.program.key(),
        )
    });
    let (mut switched, alone): (Vec<Unit>, Vec<Unit>) =
        units.into_iter().partition(|unit| unit.can_be_switched);
    let needed =
        switched.iter().filter(|unit| !unit.can_be_interpreted).count().div_ceil(MOST_CASES);
    let count = budget.saturating_sub(alone.len()).max(needed).min(switched.len());
    // With no budget at all, the interpreter is what was asked for.
    switched.retain(|unit| budget > 0 || !unit.can_be_interpreted);
    switched.truncate(count * MOST_CASES);
    switched.sort_by_cached_key(|unit| (cost::of_insts(&unit.program.insts), unit.program.key()));

    let parts = (0..count)
        .map(|part| &switched[part * switched.len() / count..(part + 1) * switched.len() / count]);
    parts
        .chain(alone.chunks(1))
        .map(|units| Shader::new(units.iter().map(|unit| unit.program.clone()).collect()))
        .collect()
}
