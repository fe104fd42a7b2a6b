//! Deals programs out to a number of shaders.

use std::cmp::Reverse;
use std::sync::Arc;

use super::cost;
use crate::{Program, Shader};

/// Past this, a switch slows every case.
const MOST_CASES: usize = 16;

/// The cost of all of a switch's cases. A driver's time to build it grows faster than its code.
const MOST_COST: u32 = 18_000;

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
    switched.sort_by_cached_key(|unit| {
        (unit.program.needs(), cost::of_insts(&unit.program.insts), unit.program.key())
    });

    // Noise is what makes a program long, and that is no slower on the interpreter.
    let costs: Vec<u32> = switched.iter().map(|unit| cost::of_insts(&unit.program.insts)).collect();
    let deal = |cheapest: usize, most_cases: usize| {
        let (mut parts, mut total) = (Vec::<Vec<Arc<Program>>>::new(), 0u32);
        for (_, (unit, &cost)) in switched
            .iter()
            .zip(&costs)
            .enumerate()
            .filter(|(at, entry)| *at < cheapest || !entry.0.can_be_interpreted)
        {
            total = total.saturating_add(cost);
            match parts.last_mut() {
                Some(part)
                    if part.len() < most_cases
                        && part[0].needs() == unit.program.needs()
                        && (total <= MOST_COST || !unit.can_be_interpreted) =>
                {
                    part.push(unit.program.clone())
                }
                _ => {
                    parts.push(vec![unit.program.clone()]);
                    total = cost;
                }
            }
        }
        parts
    };
    let kept = Vec::from_iter(1..=switched.len())
        .partition_point(|&cheapest| deal(cheapest, MOST_CASES).len() <= count);
    let narrowest =
        (1..MOST_CASES).map(|most_cases| deal(kept, most_cases)).find(|parts| parts.len() <= count);
    let parts = narrowest.unwrap_or_else(|| deal(kept, MOST_CASES));
    parts
        .into_iter()
        .map(Shader::new)
        .chain(alone.into_iter().map(|unit| unit.program.into()))
        .collect()
}
