//! Encodes a program as bytecode for the interpreter, which is one shader that can run any program
//! without a new pipeline. The bytecode is a list of chunks in the table of values.
//!
//! - The first chunk says where the code of each [`Entry`] starts. The constants come next.
//! - An entry's code is a chunk for each step, then a chunk of zeros, then the register of each
//!   field. A field without a register is read from its slot, or is zero if it has no slot.
//! - A step is four words: the operation and three operands. The next step can always read a step's
//!   result, so the result takes a register only if a later step needs it.
//! - Words are stored as the bits of floats. Bit 30 is set and bit 29 is clear, which makes each a
//!   normal number that no driver changes. `script/library/interpreter.wgsl` decodes the other
//!   bits.

mod control;
mod listing;
mod schedule;
mod steps;

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub(crate) use self::steps::{IN_HALVES, Opcode, READ_DEFAULT, READ_GRADIENTS, Special, TILT_SEEN};
use self::steps::{Operand, STRAIGHT, Step, Storage};
use crate::back::wgsl::interpreted_inputs;
use crate::ir::regions::Branching;
use crate::ir::{Lanes, Math, Op, ValueId};
use crate::program::driver::Driver;
use crate::program::surface::{Entry, Field};
use crate::{Program, ShaderOptions};

/// The count of registers. WGSL clears them for each pixel, so more would slow every program.
/// Register 0 means "no register".
pub(crate) const REGISTERS: u32 = 32;
/// How many fields have their register numbers packed into one word.
pub(crate) const FIELDS_PER_WORD: usize = 4;
pub(crate) const FIELD_BITS: usize = 7;
/// The most steps in one entry's code. More could take so long that the system resets the GPU.
const MOST_STEPS: usize = 2048;
/// The most steps with each loop counted at its most rounds. This limit is higher, since few loops
/// run all of their rounds.
const MOST_REPEATED_STEPS: usize = 4 * MOST_STEPS;

const NORMAL: u32 = 1 << 30;
const FROM_REGISTER: u32 = 1;
const FROM_TABLE: u32 = 2;
/// The segment number by which an operand refers to the bytecode's own constants.
const OWN_SEGMENT: u32 = 4;
const MOST_CHUNKS: u32 = 1 << 16;

/// The opcodes of [`Special`] follow those of the lane-wise operations. A step has eight bits for all.
const FIRST_SPECIAL: u32 = 1 + Math::LANE_WISE as u32;
const _: () = assert!(FIRST_SPECIAL as usize + Special::ALL.len() <= 256);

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
    /// The opcode's number in a step. The number 0 is reserved for the end of the code.
    pub(crate) fn number(self) -> u32 {
        match self {
            Opcode::Lanes(math) => 1 + math as u32,
            Opcode::Special(special) => FIRST_SPECIAL + special as u32,
        }
    }
}

impl Bytecode {
    /// The code of a program that the interpreter can run on a GPU.
    pub(crate) fn new(program: &Program, options: &ShaderOptions) -> Result<Bytecode, Refusal> {
        Bytecode::on(Driver::Hardware, program, options)
    }

    pub(crate) fn on(
        driver: Driver,
        program: &Program,
        options: &ShaderOptions,
    ) -> Result<Bytecode, Refusal> {
        if program.shader().is_some() {
            return Err(Refusal::Handwritten);
        }
        if !interpreted_inputs(options).covers(program.inputs()) {
            return Err(Refusal::Inputs);
        }
        let mut encoder = Encoder::default();
        let mut starts = [0; 4];
        let mut rounds = 0;
        for entry in Entry::ALL {
            let fields = entry.fields(program.outputs.host_fields());
            let varies = |field: &Field| match field.location() {
                Some(at) => program.insts[program.output(*field)].op != Op::Slot(at),
                None => program.sets(*field),
            };
            let roots: Vec<ValueId> =
                fields.clone().filter(varies).map(|field| program.output(field)).collect();
            let scheduled = |branching| {
                let (mut steps, mut results) =
                    steps::select(program, &roots, branching).ok_or(Refusal::Handwritten)?;
                move_into_registers(&mut steps, &mut results);
                let most_steps = driver.most_rounds().unwrap_or(MOST_STEPS);
                let fit =
                    (steps.len() <= most_steps).then(|| schedule::fit(&mut steps, &mut results));
                Ok(Scheduled { registers: fit.flatten().ok_or(Refusal::Size)?, steps, results })
            };
            // Steps without jumps can be put in an order that needs fewer registers.
            let code =
                scheduled(Branching::ByQuad).or_else(|_: Refusal| scheduled(Branching::Never))?;
            let steps = &code.steps;
            let calls = 1 + usize::from(entry == Entry::Vertex && options.has_history);
            let total =
                |each: fn(&Step) -> usize| steps.iter().map(each).fold(0, usize::saturating_add);
            rounds = total(Step::rounds).saturating_mul(calls).saturating_add(rounds);
            let is_too_long = match driver.most_rounds() {
                Some(most) => rounds > most,
                None => total(|step| step.repeats) > MOST_REPEATED_STEPS,
            };
            if is_too_long {
                return Err(Refusal::Size);
            }

            starts[entry as usize] = encoder.code.len() as u32;
            let mut registers = encoder.steps(code).ok_or(Refusal::Size)?.into_iter();
            let register = |field| varies(&field).then(|| registers.next()).flatten().unwrap_or(0);
            encoder.list(&fields.clone().map(register).collect::<Vec<_>>());
        }
        Ok(encoder.finish(starts))
    }

    /// Bytecode for a program that the interpreter cannot run. It gives the fields that the
    /// preshader computes, and defaults for the others.
    pub(crate) fn stand_in(program: &Program, options: &ShaderOptions) -> Bytecode {
        Bytecode::new(&program.without_pixel_work(), options)
            .expect("it has only slots, defaults and the mesh's frame")
    }

    /// The chunks to store in the table.
    pub fn chunks(&self) -> &[[f32; 4]] {
        &self.0
    }
}

/// The steps of one entry, each with its register, and the operands that are its fields.
struct Scheduled {
    steps: Vec<Step>,
    registers: Vec<u32>,
    results: Vec<Operand>,
}

#[derive(Default)]
struct Encoder {
    /// The bits of each constant.
    constants: IndexSet<[u32; 4], FxBuildHasher>,
    code: Vec<[u32; 4]>,
}

impl Encoder {
    /// Appends the steps and their end, and gives the register of each result.
    fn steps(&mut self, Scheduled { steps, registers, results }: Scheduled) -> Option<Vec<u32>> {
        let mut is_loop_top = vec![false; steps.len()];
        for (at, step) in steps.iter().enumerate() {
            step.jumps_to
                .filter(|&top| top <= at)
                .into_iter()
                .for_each(|top| is_loop_top[top] = true);
        }
        for (at, (step, &register)) in steps.iter().zip(&registers).enumerate() {
            let mut words =
                [step.opcode.number() | u32::from(step.detail) << 8 | register << 16, 0, 0, 0];
            for (word, &operand) in words[1..].iter_mut().zip(&step.operands) {
                let swizzle = swizzle(operand, &steps, step.reads(operand)) << 5;
                *word = match operand.storage {
                    Storage::Step(step) if step + 1 == at && !is_loop_top[at] => swizzle,
                    Storage::Step(step) => FROM_REGISTER | swizzle | registers[step] << 13,
                    Storage::Table(at) => from_table(at.segment.into(), at.word / 4)? | swizzle,
                    Storage::Constant(lanes) => {
                        let bits = operand.lanes.map(|lane| lanes[usize::from(lane)].to_bits());
                        from_table(OWN_SEGMENT, 1 + self.constants.insert_full(bits).0 as u32)?
                    }
                };
            }
            self.code.push(words);
        }
        self.code.push([0; 4]);
        Some(results.iter().filter_map(Operand::step).map(|step| registers[step]).collect())
    }

    /// Appends the register of each field.
    fn list(&mut self, registers: &[u32]) {
        let word = |some: &[u32]| {
            some.iter().rev().fold(0, |word, register| word << FIELD_BITS | register)
        };
        let words: Vec<u32> = registers.chunks(FIELDS_PER_WORD).map(word).collect();
        let chunk = |some: &[u32]| std::array::from_fn(|at| some.get(at).copied().unwrap_or(0));
        self.code.extend(words.chunks(4).map(chunk));
    }

    /// `starts` has where each entry is in the code.
    fn finish(self, starts: [u32; 4]) -> Bytecode {
        let heading = as_floats(starts.map(|start| 1 + self.constants.len() as u32 + start));
        let constants = self.constants.into_iter().map(|bits| bits.map(f32::from_bits));
        let code = self.code.into_iter().map(as_floats);
        Bytecode([heading].into_iter().chain(constants).chain(code).collect())
    }
}

/// Encodes an operand that is a chunk of the table. Returns `None` if the chunk is too far for a
/// word to address.
fn from_table(segment: u32, chunk: u32) -> Option<u32> {
    (chunk < MOST_CHUNKS).then_some(FROM_TABLE | segment << 2 | chunk << 13)
}

/// Adds a move for each result that is not already the whole result of some step.
fn move_into_registers(steps: &mut Vec<Step>, results: &mut [Operand]) {
    for at in 0..results.len() {
        let result = results[at];
        if result.step().is_none() || swizzle(result, steps, result.width) != 0 {
            let moved = Operand { storage: Storage::Step(steps.len()), lanes: STRAIGHT, ..result };
            let opcode = Opcode::Special(Special::Move);
            steps.push(Step {
                opcode,
                detail: 0,
                operands: vec![result],
                width: 4,
                replaces: None,
                jumps_to: None,
                repeats: 1,
            });
            for other in results.iter_mut().filter(|other| **other == result) {
                *other = moved;
            }
        }
    }
}

/// Encodes an operand's swizzle as two bits for each lane, which are zero if the lane stays in
/// place. The code is zero if the first `count` lanes all stay.
fn swizzle(operand: Operand, steps: &[Step], count: usize) -> u32 {
    let is_spread = matches!(operand.storage, Storage::Step(step) if steps[step].width == 1);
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
            Refusal::Size => "it needs too many steps, rounds of loops or registers",
        })
    }
}
