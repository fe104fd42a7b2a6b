//! Turns branches and loops into jumps.
//!
//! The four pixels of a quad jump together, or else they would take later derivatives at different
//! steps. So a region runs while any of them needs it, and each pixel picks what it keeps.

use super::steps::{Opcode, Operand, Selector, Special, Storage};
use crate::ir::regions::{Control, RegionId, Step};
use crate::ir::{Math, Op, ValueId};

impl Selector<'_> {
    /// The values from outside a region that its steps read.
    pub(super) fn inputs(&self, region: RegionId) -> Vec<ValueId> {
        let (regions, mut reads) = (self.regions, Vec::new());
        regions.list_reads(self.insts, Step::Region(region), &mut reads);
        let is_outside = |home: RegionId| regions[home].depth < regions[region].depth;
        reads.retain(|&id| regions.home(id).is_some_and(is_outside));
        reads
    }

    /// Adds the steps of a region, whose inputs must be computed already. `id` is the value that
    /// needs the region.
    pub(super) fn region(&mut self, region: RegionId, id: ValueId) -> Option<()> {
        match &self.regions[region].control {
            Control::Branch { flag, results } => self.branch(*flag, results),
            Control::Loop { head, yields } => self.repeat(*head, yields, id),
            Control::Always => unreachable!("no value comes from the root"),
        }
    }

    fn operand(&self, id: ValueId, at: usize) -> ValueId {
        self.insts[id].operands()[at]
    }

    fn branch(&mut self, flag: ValueId, results: &[ValueId]) -> Option<()> {
        let (flag, made) = (self.known(flag), self.made.len());
        let skip = self.jump_unless(flag);
        let wanted: Vec<ValueId> = results.iter().map(|&id| self.operand(id, 1)).collect();
        let taken = self.need(&wanted)?;
        self.forget_since(made);
        match self.steps.len() == skip + 1 {
            true => self.steps.truncate(skip),
            false => self.aim(skip, self.steps.len()),
        }
        for (&id, then) in results.iter().zip(taken) {
            let operands = [flag, then, self.known(self.operand(id, 2))];
            let picked = self.push(Opcode::Special(Special::Pick), 0, then.width, &operands);
            self.remember(id, picked);
        }
        Some(())
    }

    fn repeat(&mut self, head: ValueId, yields: &[ValueId], end: ValueId) -> Option<()> {
        let Op::Loop { most_rounds, .. } = self.insts[head].op else {
            unreachable!("a loop starts at its head");
        };
        let [zero, one] = [0.0, 1.0].map(|x| Operand::constant([x; 4]));
        let carried: Vec<ValueId> = yields.iter().map(|&id| self.operand(id, 1)).collect();
        for &id in &carried {
            let variable = self.copy(self.known(self.operand(id, 1)));
            self.remember(id, variable);
        }
        // A pixel that leaves the loop early sets its count of remaining rounds to zero.
        let rounds_left = self.copy(self.known(self.operand(head, 0)));

        let (top, made, outer_repeats) = (self.steps.len(), self.made.len(), self.repeats);
        self.repeats = outer_repeats.saturating_mul(usize::from(most_rounds) + 1);
        let test = yields.first().map_or(end, |&first| self.operand(first, 0));
        let holds = self.need(&[self.operand(test, 1)])?[0];
        if !matches!(holds.storage, Storage::Constant([1.0, ..])) {
            self.assign(rounds_left, Opcode::Special(Special::Pick), &[holds, rounds_left, zero]);
        }
        let exit = self.jump_unless(rounds_left);

        let variables: Vec<Operand> = carried.iter().map(|&id| self.known(id)).collect();
        let wanted: Vec<ValueId> = yields.iter().map(|&id| self.operand(id, 2)).collect();
        let mut next_values = self.need(&wanted)?;
        for next in &mut next_values {
            // A variable's next value may be another variable, which must be copied before that one
            // is overwritten.
            if variables.iter().any(|own| own.storage == next.storage) {
                *next = self.copy(*next);
            }
        }
        for (variable, next) in variables.into_iter().zip(next_values) {
            self.assign(variable, Opcode::Special(Special::Pick), &[rounds_left, next, variable]);
        }
        let fewer = self.push(Opcode::Lanes(Math::Subtract), 0, 1, &[rounds_left, one]);
        self.assign(rounds_left, Opcode::Lanes(Math::Max), &[fewer, zero]);
        let back = self.jump_unless(zero);
        self.aim(back, top);
        self.aim(exit, self.steps.len());

        self.repeats = outer_repeats;
        self.forget_since(made);
        self.remember(end, zero);
        Some(())
    }

    fn copy(&mut self, value: Operand) -> Operand {
        self.push(Opcode::Special(Special::Move), 0, value.width, &[value])
    }

    /// Adds a step that overwrites the register of an earlier step.
    fn assign(&mut self, variable: Operand, opcode: Opcode, operands: &[Operand]) {
        self.push(opcode, 0, variable.width, operands);
        self.steps.last_mut().expect("it was just added").replaces = variable.step();
    }

    /// Adds a jump, and returns its step so that [`aim`](Self::aim) can set its target.
    fn jump_unless(&mut self, flag: Operand) -> usize {
        self.push(Opcode::Special(Special::JumpUnless), 0, 1, &[flag]);
        self.steps.len() - 1
    }

    fn aim(&mut self, jump: usize, target: usize) {
        let distance = target as f32 - (jump + 1) as f32;
        self.steps[jump].operands.push(Operand::constant([distance; 4]));
        self.steps[jump].jumps_to = Some(target);
    }

    /// Forgets the values that a region computed, since they do not exist when the region is
    /// skipped.
    fn forget_since(&mut self, count: usize) {
        for id in self.made.drain(count..) {
            self.values[id] = None;
        }
    }
}
