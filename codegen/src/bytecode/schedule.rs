//! Another order of steps, for a program whose first one needs too many registers.
//!
//! Depth first, one output is finished before the next is begun, and all that they share must wait.
//! Here the step that brings its operands nearest to being free goes first.

use std::cmp::Reverse;

use super::steps::{Operand, Place, Step};

/// `results` then refer to the new order. It takes a time that grows with the square of the steps.
pub(super) fn reorder(steps: &mut Vec<Step>, results: &mut [Operand]) {
    let read = |step: &Step| step.operands.iter().filter_map(Operand::step).collect::<Vec<_>>();
    let operands: Vec<Vec<usize>> = steps.iter().map(read).collect();
    let mut uses = vec![0u32; steps.len()];
    operands
        .iter()
        .flatten()
        .copied()
        .chain(results.iter().filter_map(Operand::step))
        .for_each(|used| uses[used] += 1);

    let (mut places, mut waiting) = (vec![None; steps.len()], Vec::from_iter(0..steps.len()));
    for place in 0..steps.len() {
        // A step that reads no other is made just before its first reader.
        let is_ready = |step: &&usize| {
            operands[**step].iter().all(|&used| places[used].is_some() || operands[used].is_empty())
        };
        let relief = |step: &usize| {
            operands[*step]
                .iter()
                .filter(|&&used| places[used].is_some())
                .map(|&used| (1 << 16) / uses[used])
                .sum::<u32>()
        };
        let best = *waiting
            .iter()
            .filter(is_ready)
            .min_by_key(|step| (Reverse(relief(step)), operands[**step].is_empty()))
            .expect("the first that waits is ready");
        let step =
            operands[best].iter().copied().find(|&used| places[used].is_none()).unwrap_or(best);
        waiting.retain(|&other| other != step);
        operands[step].iter().for_each(|&used| uses[used] -= 1);
        places[step] = Some(place);
    }

    for operand in steps.iter_mut().flat_map(|step| &mut step.operands).chain(results) {
        operand.place =
            operand.step().and_then(|step| places[step]).map_or(operand.place, Place::Step);
    }
    let mut placed: Vec<_> = places.into_iter().zip(steps.drain(..)).collect();
    placed.sort_by_key(|entry| entry.0);
    steps.extend(placed.into_iter().map(|entry| entry.1));
}
