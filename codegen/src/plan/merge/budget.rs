//! Distributes programs among a limited number of shaders, each of which is a switch over some of
//! them.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::{Program, Shader};

/// The most cases in one switch. More would slow every case.
const MOST_CASES: usize = 16;

/// The most that all the cases of one switch may cost. A driver's build time grows faster than the
/// code does.
const MOST_COST: u32 = 18_000;

/// A program that needs a shader.
pub(super) struct Unit {
    pub(super) program: Arc<Program>,
    pub(super) cost: u32,
    pub(super) materials: usize,
    pub(super) can_be_interpreted: bool,
    pub(super) can_be_switched: bool,
}

/// Makes at most `budget` shaders, unless the programs that the interpreter cannot run need more. A
/// program that is in none of them stays on the interpreter.
pub(super) fn shaders(mut units: Vec<Unit>, budget: usize) -> Vec<Shader> {
    // The interpreter gets the short programs that few materials have.
    units.sort_by_key(|unit| {
        (unit.can_be_interpreted, Reverse((unit.materials, unit.cost)), unit.program.key())
    });
    let (mut switched, alone): (Vec<Unit>, Vec<Unit>) =
        units.into_iter().partition(|unit| unit.can_be_switched);
    let needed =
        switched.iter().filter(|unit| !unit.can_be_interpreted).count().div_ceil(MOST_CASES);
    let count = budget.saturating_sub(alone.len()).max(needed).min(switched.len());
    // A budget of 0 asks for the interpreter, wherever it can run a program.
    switched.retain(|unit| budget > 0 || !unit.can_be_interpreted);
    switched.truncate(count * MOST_CASES);
    switched.sort_by_key(|unit| (unit.program.requirements(), unit.cost, unit.program.key()));

    // The longest programs are left out first. Noise is what makes a program long, and that is no
    // slower on the interpreter.
    let kept = Vec::from_iter(1..=switched.len())
        .partition_point(|&cheapest| deal(&switched, cheapest, MOST_CASES).len() <= count);
    let mut narrower = (1..MOST_CASES).map(|most_cases| deal(&switched, kept, most_cases));
    let narrowest = narrower.find(|switches| switches.len() <= count);
    let switches = narrowest.unwrap_or_else(|| deal(&switched, kept, MOST_CASES));
    let alone = alone.into_iter().map(|unit| Shader::from(unit.program));
    switches.into_iter().map(Shader::new).chain(alone).collect()
}

/// The cases of each switch, for the first `kept` units and those that the interpreter cannot run.
fn deal(units: &[Unit], kept: usize, most_cases: usize) -> Vec<Vec<Arc<Program>>> {
    let (mut switches, mut total) = (Vec::<Vec<Arc<Program>>>::new(), 0u32);
    let (first, rest) = units.split_at(kept);
    for unit in first.iter().chain(rest.iter().filter(|unit| !unit.can_be_interpreted)) {
        total = total.saturating_add(unit.cost);
        let has_room = |cases: &&mut Vec<Arc<Program>>| {
            cases.len() < most_cases
                && cases[0].requirements() == unit.program.requirements()
                && (total <= MOST_COST || !unit.can_be_interpreted)
        };
        match switches.last_mut().filter(has_room) {
            Some(cases) => cases.push(unit.program.clone()),
            None => {
                switches.push(vec![unit.program.clone()]);
                total = unit.cost;
            }
        }
    }
    switches
}
