//! Allocates registers to steps. If the steps need too many, it tries them in other orders.

use std::cmp::Reverse;

use super::steps::{Operand, Step, Storage};
use super::{MOST_STEPS, REGISTERS};

/// For each step, the earlier steps that it reads.
type Operands = [Vec<usize>];

/// Returns the register of each step, or 0 for a step that only the next one reads. Returns `None`
/// if there are too few registers.
pub(super) fn fit(steps: &mut Vec<Step>, results: &mut [Operand]) -> Option<Vec<u32>> {
    let mut registers = allocate(steps, results);
    if steps.iter().any(|step| step.jumps_to.is_some()) {
        return registers;
    }
    if registers.is_none() && steps.len() <= MOST_STEPS {
        reorder(steps, results, by_register_pressure);
        registers = allocate(steps, results);
    }
    registers.or_else(|| {
        reorder(steps, results, deepest_first);
        allocate(steps, results)
    })
}

fn allocate(steps: &[Step], results: &[Operand]) -> Option<Vec<u32>> {
    let mut last_uses = vec![0; steps.len()];
    for (at, step) in steps.iter().enumerate() {
        for used in step.operands.iter().filter_map(Operand::step).chain(step.replaces) {
            last_uses[used] = at;
        }
        // A value from before a loop must keep its register through all of the loop's rounds.
        if let Some(top) = step.jumps_to.filter(|&top| top <= at) {
            last_uses[..top].iter_mut().filter(|last| **last >= top).for_each(|last| *last = at);
        }
    }
    for used in results.iter().filter_map(Operand::step) {
        last_uses[used] = usize::MAX;
    }

    // For each register, the last step that reads it.
    let mut busy_until = [0; REGISTERS as usize];
    let mut registers: Vec<u32> = Vec::with_capacity(steps.len());
    for (at, (step, last_use)) in steps.iter().zip(last_uses).enumerate() {
        registers.push(match step.replaces {
            Some(earlier) => registers[earlier],
            None if last_use > at + 1 => {
                let free = (1..REGISTERS).find(|&register| busy_until[register as usize] <= at)?;
                busy_until[free as usize] = last_use;
                free
            }
            None => 0,
        });
    }
    Some(registers)
}

/// Reorders the steps. `order` also gets the steps that are results, and returns the new position
/// of each step.
fn reorder(
    steps: &mut Vec<Step>,
    results: &mut [Operand],
    order: fn(&Operands, &[usize]) -> Vec<Option<usize>>,
) {
    let read = |operands: &[Operand]| operands.iter().filter_map(Operand::step).collect::<Vec<_>>();
    let operands: Vec<Vec<usize>> = steps.iter().map(|step| read(&step.operands)).collect();
    let positions = order(&operands, &read(results));

    for operand in steps.iter_mut().flat_map(|step| &mut step.operands).chain(results) {
        operand.storage =
            operand.step().and_then(|step| positions[step]).map_or(operand.storage, Storage::Step);
    }
    let mut ordered: Vec<_> = positions.into_iter().zip(steps.drain(..)).collect();
    ordered.sort_by_key(|entry| entry.0);
    steps.extend(ordered.into_iter().map(|entry| entry.1));
}

/// An order for outputs that share many values, all of which would have to wait in registers if one
/// output were finished before the next began. It always picks the step that comes closest to
/// freeing its operands. Its time grows with the square of the count of steps.
fn by_register_pressure(operands: &Operands, results: &[usize]) -> Vec<Option<usize>> {
    let mut uses = vec![0u32; operands.len()];
    for &used in operands.iter().flatten().chain(results) {
        uses[used] += 1;
    }

    let mut positions = vec![None; operands.len()];
    let mut waiting = Vec::from_iter(0..operands.len());
    for position in 0..operands.len() {
        // A step that reads no other is made just before its first reader.
        let is_ready = |step: &&usize| {
            operands[**step]
                .iter()
                .all(|&used| positions[used].is_some() || operands[used].is_empty())
        };
        let relief = |step: &usize| {
            operands[*step]
                .iter()
                .filter(|&&used| positions[used].is_some())
                .map(|&used| (1 << 16) / uses[used])
                .sum::<u32>()
        };
        let best = *waiting
            .iter()
            .filter(is_ready)
            .min_by_key(|step| (Reverse(relief(step)), operands[**step].is_empty()))
            .expect("the first that waits is ready");
        let step =
            operands[best].iter().copied().find(|&used| positions[used].is_none()).unwrap_or(best);
        waiting.retain(|&other| other != step);
        for &used in operands[step].iter() {
            uses[used] -= 1;
        }
        positions[step] = Some(position);
    }

    positions
}

/// An order for long sums. Each term is computed only once the sum so far is ready, so no term
/// waits in a register.
fn deepest_first(operands: &Operands, results: &[usize]) -> Vec<Option<usize>> {
    let mut depths: Vec<usize> = Vec::with_capacity(operands.len());
    for read in operands {
        depths.push(read.iter().map(|&used| depths[used] + 1).max().unwrap_or(0));
    }
    let (mut positions, mut count) = (vec![None; operands.len()], 0);
    let mut pending: Vec<usize> = results.iter().rev().copied().collect();
    while let Some(&step) = pending.last() {
        let waiting = operands[step].iter().copied().filter(|&used| positions[used].is_none());
        if let Some(deepest) = waiting.max_by_key(|&used| depths[used]) {
            pending.push(deepest);
            continue;
        }
        pending.pop();
        if positions[step].is_none() {
            (positions[step], count) = (Some(count), count + 1);
        }
    }
    positions
}
