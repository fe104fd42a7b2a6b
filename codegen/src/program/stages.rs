//! What each stage of a program reads, and what the vertex stage computes for the pixel stage.

use crate::ir::{ByValue, Kind, Op, ValueId, Varying, live, values};
use crate::program::layout::SlotAllocator;
use crate::program::surface::Field;
use crate::{Inputs, Program};

/// The chunks of `MgPoint::varyings`.
const MOST_CHUNKS: u32 = 4;

pub(crate) const ALL_LANES: u8 = 0b1111;

#[derive(Clone)]
pub(crate) struct Stages {
    /// The values that are the same over an object, with their words in `MgPoint::varyings`.
    pub(crate) passed: Vec<(ValueId, u32)>,
    pub(crate) chunks: u32,
    /// Whether `mg_receive` leaves the position in object space in `MgPoint::rest_position`, so that
    /// pixels need no transform for it.
    pub(crate) receives_object_position: bool,
    pub(crate) pixel: Inputs,
    pub(crate) all: Inputs,
}

impl Program {
    /// The fields of `MgPoint` that the program reads, in either stage.
    pub fn inputs(&self) -> Inputs {
        Stages::without_varyings(self).all
    }

    fn pixel_outputs(&self) -> impl Iterator<Item = ValueId> {
        let outputs = self.outputs.iter().enumerate();
        outputs.filter(|entry| !Field::is_vertex_output(entry.0)).map(|entry| *entry.1)
    }
}

impl Stages {
    /// The pixel stage computes all that it needs.
    pub(crate) fn without_varyings(program: &Program) -> Stages {
        Stages::passing(program, &[])
    }

    /// The vertex stage computes and passes on the values that are the same over an object. If
    /// those do not fit, it passes only the object's own values.
    pub(crate) fn with_varyings(program: &Program) -> Stages {
        let mut values = per_object(program);
        if pack(program, &values).1 > MOST_CHUNKS {
            let is_live = live(&program.insts, program.pixel_outputs());
            let own = (0..).map(ValueId).zip(&program.insts).filter(|(id, inst)| {
                is_live[*id] && matches!(inst.op, Op::Varying(Varying::Object(_)))
            });
            values = own.map(|entry| entry.0).collect();
        }
        Stages::passing(program, &values)
    }

    /// The same stages, except that the vertex stage also takes the position into object space.
    pub(crate) fn with_object_position(mut self, program: &Program) -> Stages {
        let received = |input| match input {
            Varying::ObjectPosition => Varying::RestPosition,
            other => other,
        };
        let is_needed = self.needed(program, program.pixel_outputs());
        self.pixel = Inputs::of_all(inputs_read(program, is_needed).map(received));
        self.receives_object_position = true;
        self
    }

    /// The lanes of a field of four floats that the pixel stage reads, as bits.
    pub(crate) fn lanes_read(&self, program: &Program, field: &str) -> u8 {
        let is_field = |id: &ValueId| {
            input_of(program.insts[*id].op).is_some_and(|input| Inputs::of(input).contains(field))
        };
        let is_needed = self.needed(program, program.pixel_outputs());
        let mut lanes = 0;
        for (inst, _) in program.insts.iter().zip(is_needed).filter(|entry| entry.1) {
            if inst.operands().iter().any(is_field) {
                lanes |= match inst.op {
                    Op::Swizzle(read) => {
                        read[..inst.width()].iter().fold(0, |bits, lane| bits | 1 << lane)
                    }
                    _ => ALL_LANES,
                };
            }
        }
        if program.pixel_outputs().any(|id| is_field(&id)) { ALL_LANES } else { lanes }
    }

    fn passing(program: &Program, values: &[ValueId]) -> Stages {
        let (passed, chunks) = pack(program, values);
        let mut stages = Stages {
            passed,
            chunks,
            receives_object_position: false,
            pixel: Inputs::default(),
            all: Inputs::default(),
        };
        let read = |is_live: ByValue<bool>| Inputs::of_all(inputs_read(program, is_live));
        stages.pixel = read(stages.needed(program, program.pixel_outputs()));
        stages.all = read(ByValue::filled(&program.insts, true));
        if !matches!(program.insts[program.output(Field::Displacement)].op, Op::Constant(_)) {
            stages.all = stages.all.with(Inputs::of(Varying::Normal));
        }
        stages
    }

    pub(crate) fn word(&self, id: ValueId) -> Option<u32> {
        self.passed.iter().find(|entry| entry.0 == id).map(|entry| entry.1)
    }

    /// Which values the pixel stage computes for `roots`.
    pub(crate) fn needed(
        &self,
        program: &Program,
        roots: impl Iterator<Item = ValueId>,
    ) -> ByValue<bool> {
        let mut is_needed = ByValue::filled(&program.insts, false);
        for root in roots {
            is_needed[root] = true;
        }
        for (id, inst) in values(&program.insts).rev() {
            is_needed[id] &= self.word(id).is_none();
            if is_needed[id] {
                for operand in inst.operands().iter() {
                    is_needed[*operand] = true;
                }
            }
        }
        is_needed
    }
}

fn input_of(op: Op) -> Option<Varying> {
    match op {
        Op::Varying(input) | Op::Neighbour { input, .. } => Some(input),
        _ => None,
    }
}

fn inputs_read(program: &Program, is_live: ByValue<bool>) -> impl Iterator<Item = Varying> {
    program
        .insts
        .iter()
        .zip(is_live)
        .filter(|entry| entry.1)
        .filter_map(|entry| input_of(entry.0.op))
}

/// The word of each value, and the chunks that they take.
fn pack(program: &Program, values: &[ValueId]) -> (Vec<(ValueId, u32)>, u32) {
    let mut allocator = SlotAllocator::default();
    let place = |&id: &ValueId| (id, allocator.allocate(program.insts[id].width()));
    (values.iter().map(place).collect(), allocator.chunks)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    /// A pixel only loads the value.
    None,
    PerObject,
    PerPixel,
}

/// The values of the pixel stage that need arithmetic, but are the same for every pixel of an
/// object.
fn per_object(program: &Program) -> Vec<ValueId> {
    let mut work = ByValue::with_capacity(program.insts.len());
    for inst in &program.insts {
        let own = match inst.op {
            // Varyings are floats.
            _ if inst.ty.kind == Kind::Int => Work::PerPixel,
            Op::Constant(_)
            | Op::Slot(_)
            | Op::SamplerSlot(..)
            | Op::Table(..)
            | Op::Swizzle(_)
            | Op::Concat => Work::None,
            Op::Math(_) | Op::Element | Op::Varying(Varying::Object(_)) => Work::PerObject,
            _ => Work::PerPixel,
        };
        work.push(inst.operands().iter().map(|operand| work[*operand]).fold(own, Work::max));
    }
    let is_live = live(&program.insts, program.pixel_outputs());
    let users = values(&program.insts).filter(|&(id, _)| is_live[id] && work[id] == Work::PerPixel);
    let read = users.flat_map(|(_, inst)| inst.operands()).copied().chain(program.pixel_outputs());
    // Spreading a scalar costs a pixel nothing, so the scalar is passed in place of the vector.
    let narrowest = |id: ValueId| match (program.insts[id].op, program.insts[id].operands()) {
        (Op::Swizzle(_), &[source]) if program.insts[source].width() == 1 => source,
        _ => id,
    };
    let mut values: Vec<ValueId> =
        read.filter(|id| work[*id] == Work::PerObject).map(narrowest).collect();
    values.sort_unstable();
    values.dedup();
    values
}
