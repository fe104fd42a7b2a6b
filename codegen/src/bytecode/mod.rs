//! A program as data for the interpreter, in chunks that go into the table of values.
//!
//! - The first chunk has where the code of each [`Entry`] starts. Constants come next.
//! - Code is a chunk for each step, then a chunk of zeros, then the register of each field. A field
//!   without one is read from its slot, or is zero if it has none.
//! - A step is an operation's word and three operands' words. Each result is kept for the next step,
//!   and goes to a register only if a later one needs it.
//! - Words are stored as the bits of floats. Bit 30 is set and bit 29 is not, so that each is a
//!   normal number, which no driver changes. `wgsl/library/interpreter.wgsl` reads the rest.

mod schedule;
mod steps;

use std::fmt;

pub(crate) use self::steps::{Opcode, READ_DEFAULT, READ_GRADIENTS, Special};
use self::steps::{Operand, Place, STRAIGHT, Step};
use crate::ir::{Lanes, Op, ValueId};
use crate::layout::FIELDS;
use crate::surface::{Entry, Field};
use crate::wgsl::interpreted_inputs;
use crate::{Program, ShaderOptions};

/// WGSL clears them for each pixel, so more would slow every program. The first stands for none.
pub(crate) const REGISTERS: u32 = 32;
/// The fields whose registers fit in one word.
pub(crate) const FIELDS_PER_WORD: usize = 4;
pub(crate) const FIELD_BITS: usize = 7;
/// A longer program could take so long that the system resets the GPU.
const MOST_STEPS: usize = 2048;

const NORMAL: u32 = 1 << 30;
const FROM_REGISTER: u32 = 1;
const FROM_TABLE: u32 = 2;
/// The segment that stands for the bytecode itself.
const OWN_SEGMENT: u32 = 4;
const MOST_CHUNKS: u32 = 1 << 16;

/// A program for the interpreter.
#[derive(Clone, Debug)]
pub struct Bytecode(pub(crate) Vec<Lanes>);

/// Why the interpreter cannot run a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Refusal {
    Handwritten,
    Inputs,
    Size,
}

fn as_floats(words: [u32; 4]) -> Lanes {
    words.map(|word| f32::from_bits(word | NORMAL))
}

impl Opcode {
    /// 0 ends the code.
    pub(crate) fn number(self) -> u32 {
        match self {
            Opcode::Lanes(math) => 1 + math as u32,
            Opcode::Special(special) => 32 + special as u32,
        }
    }
}

impl Bytecode {
    /// The code of a program that the interpreter can run.
    pub fn new(program: &Program, options: &ShaderOptions) -> Result<Bytecode, Refusal> {
        if !interpreted_inputs(options).covers(program.inputs()) {
            return Err(Refusal::Inputs);
        }
        let (mut bytecode, mut starts, mut code) =
            (Bytecode(vec![Lanes::default()]), [0; 4], Vec::new());
        for entry in Entry::ALL {
            starts[entry as usize] = code.len() as u32;
            let varies = |field: &Field| match FIELDS.locations[*field as usize] {
                Some(at) => program.insts[program.output(*field).index()].op != Op::Slot(at),
                None => program.sets(*field),
            };
            let roots: Vec<ValueId> =
                entry.fields().filter(varies).map(|field| program.output(field)).collect();
            let (steps, results) = steps::select(program, &roots)
                .filter(|_| program.shader().is_none())
                .ok_or(Refusal::Handwritten)?;
            let mut registers =
                bytecode.encode(steps, results, &mut code).ok_or(Refusal::Size)?.into_iter();
            let registers: Vec<u32> = entry
                .fields()
                .map(|field| varies(&field).then(|| registers.next()).flatten().unwrap_or(0))
                .collect();
            let words: Vec<u32> = registers
                .chunks(FIELDS_PER_WORD)
                .map(|some| {
                    some.iter().rev().fold(0, |word, register| word << FIELD_BITS | register)
                })
                .collect();
            code.extend(
                words
                    .chunks(4)
                    .map(|some| std::array::from_fn(|at| some.get(at).copied().unwrap_or(0))),
            );
        }
        bytecode.0[0] = as_floats(starts.map(|start| start + bytecode.0.len() as u32));
        bytecode.0.extend(code.into_iter().map(as_floats));
        Ok(bytecode)
    }

    /// The code of a program, or else its stand-in with the reason.
    pub fn or_stand_in(program: &Program, options: &ShaderOptions) -> (Bytecode, Option<Refusal>) {
        Bytecode::new(program, options).map_or_else(
            |refusal| (Bytecode::stand_in(program, options), Some(refusal)),
            |bytecode| (bytecode, None),
        )
    }

    /// What stands in for a program that the interpreter cannot run: the fields that its preshader
    /// gives, and defaults for the others.
    fn stand_in(program: &Program, options: &ShaderOptions) -> Bytecode {
        Bytecode::new(&program.without_pixel_work(), options)
            .expect("it has only slots, defaults and the mesh's frame")
    }

    /// What goes into the table.
    pub fn chunks(&self) -> &[[f32; 4]] {
        &self.0
    }

    /// Appends the steps and their end, and gives the register of each result.
    fn encode(
        &mut self,
        mut steps: Vec<Step>,
        mut results: Vec<Operand>,
        code: &mut Vec<[u32; 4]>,
    ) -> Option<Vec<u32>> {
        for at in 0..results.len() {
            let result = results[at];
            if !matches!(result.place, Place::Step(_) if swizzle(result, &steps, result.width) == 0)
            {
                steps.push(Step {
                    opcode: Opcode::Special(Special::Move),
                    detail: 0,
                    operands: vec![result],
                    width: 4,
                });
                let moved =
                    Operand { place: Place::Step(steps.len() - 1), lanes: STRAIGHT, ..result };
                results
                    .iter_mut()
                    .filter(|other| **other == result)
                    .for_each(|other| *other = moved);
            }
        }
        if steps.len() > MOST_STEPS {
            return None;
        }
        let registers = allocate(&steps, &results).or_else(|| {
            schedule::reorder(&mut steps, &mut results);
            allocate(&steps, &results)
        })?;
        for (at, (step, &register)) in steps.iter().zip(&registers).enumerate() {
            let mut words =
                [step.opcode.number() | u32::from(step.detail) << 8 | register << 16, 0, 0, 0];
            for (word, &operand) in words[1..].iter_mut().zip(&step.operands) {
                let swizzle = swizzle(operand, &steps, step.reads(operand)) << 5;
                *word = match operand.place {
                    Place::Step(step) if step + 1 == at => swizzle,
                    Place::Step(step) => FROM_REGISTER | swizzle | registers[step] << 13,
                    Place::Table(at) => {
                        FROM_TABLE
                            | u32::from(at.segment) << 2
                            | swizzle
                            | Some(at.word / 4).filter(|&chunk| chunk < MOST_CHUNKS)? << 13
                    }
                    Place::Constant(lanes) => {
                        FROM_TABLE
                            | OWN_SEGMENT << 2
                            | self.constant(operand.lanes.map(|lane| lanes[usize::from(lane)]))
                                << 13
                    }
                };
            }
            code.push(words);
        }
        code.push([0; 4]);
        Some(results.iter().filter_map(Operand::step).map(|step| registers[step]).collect())
    }

    fn constant(&mut self, lanes: Lanes) -> u32 {
        let known = self
            .0
            .iter()
            .skip(1)
            .position(|known| known.map(f32::to_bits) == lanes.map(f32::to_bits));
        known.map_or_else(
            || {
                self.0.push(lanes);
                self.0.len() - 1
            },
            |at| at + 1,
        ) as u32
    }
}

/// The register of each step, or 0 where only the next one reads it. `None` if there are too few.
fn allocate(steps: &[Step], results: &[Operand]) -> Option<Vec<u32>> {
    let mut last_uses = vec![0; steps.len()];
    for (at, step) in steps.iter().enumerate() {
        step.operands.iter().filter_map(Operand::step).for_each(|used| last_uses[used] = at);
    }
    results.iter().filter_map(Operand::step).for_each(|used| last_uses[used] = usize::MAX);

    // By register: the last step that reads it.
    let mut busy_until = [0; REGISTERS as usize];
    let register = |(at, last_use): (usize, usize)| {
        let register = match last_use > at + 1 {
            true => (1..REGISTERS).find(|&register| busy_until[register as usize] <= at)?,
            false => 0,
        };
        busy_until[register as usize] = last_use;
        Some(register)
    };
    last_uses.into_iter().enumerate().map(register).collect()
}

/// Two bits for each lane, which are zero where it stays. So are all if the first `count` do.
fn swizzle(operand: Operand, steps: &[Step], count: usize) -> u32 {
    let is_spread = matches!(operand.place, Place::Step(step) if steps[step].width == 1);
    match is_spread || operand.lanes[..count] == STRAIGHT[..count] {
        true => 0,
        false => (0..4).map(|lane| u32::from(operand.lanes[lane] ^ lane as u8) << (2 * lane)).sum(),
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Refusal::Handwritten => "it has hand-written WGSL",
            Refusal::Inputs => {
                "it reads more named attributes and object values than the interpreter is passed"
            }
            Refusal::Size => "it needs too many steps or registers",
        })
    }
}
