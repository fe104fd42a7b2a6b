//! What each stage of a program reads, and what the vertex stage computes for the pixel stage.

use std::fmt;

use matgraph_graph::{Code, Diagnostic};

use crate::Program;
use crate::ir::{Op, ValueId, Varying, live};
use crate::layout::SlotAllocator;
use crate::surface::Field;

/// The fields of `MgPoint` that a host may have to fill.
const NAMES: [&str; 28] = [
    "position",
    "normal",
    "tangent",
    "uv0",
    "uv1",
    "uv2",
    "uv3",
    "color0",
    "color1",
    "attribute0",
    "attribute1",
    "attribute2",
    "attribute3",
    "transform",
    "object0",
    "object1",
    "object2",
    "object3",
    "front_facing",
    "camera_position",
    "screen_uv",
    "view_depth",
    "pixel",
    "from_clip",
    "light_direction",
    "light_color",
    "rest_position",
    "rest_normal",
];

/// The chunks of `MgPoint::varyings`.
const MOST_CHUNKS: u32 = 4;

pub(super) const ALL_LANES: u8 = 0b1111;

/// A set of fields of `MgPoint`, such as those that a program reads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Inputs(u32);

impl Inputs {
    pub(crate) const ALL: Inputs = Inputs((1 << NAMES.len()) - 1);

    /// Whether it has the field of this name, such as `"uv1"`.
    pub fn contains(self, field: &str) -> bool {
        self.0 & Inputs::named(field).0 != 0
    }

    /// The names of its fields.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES
            .into_iter()
            .enumerate()
            .filter(move |entry| self.0 >> entry.0 & 1 != 0)
            .map(|entry| entry.1)
    }

    pub(super) fn of_field(field: &str) -> Result<Inputs, Diagnostic> {
        let unknown = || {
            Diagnostic::error(Code::UnknownName, format!("`MgPoint` has no `{field}`"))
                .suggest(field, NAMES)
        };
        Some(Inputs::named(field)).filter(|inputs| inputs.0 != 0).ok_or_else(unknown)
    }

    fn named(field: &str) -> Inputs {
        Inputs(NAMES.iter().position(|name| *name == field).map_or(0, |bit| 1 << bit))
    }

    pub(super) fn with(self, other: Inputs) -> Inputs {
        Inputs(self.0 | other.0)
    }

    pub(crate) fn covers(self, other: Inputs) -> bool {
        self.0 & other.0 == other.0
    }

    fn of_all(inputs: impl Iterator<Item = Varying>) -> Inputs {
        inputs.map(Inputs::of).fold(Inputs(0), Inputs::with)
    }

    pub(super) fn of(varying: Varying) -> Inputs {
        let (first, index) = match varying {
            Varying::Position => ("position", 0),
            Varying::Normal => ("normal", 0),
            Varying::Tangent => ("tangent", 0),
            Varying::Facing => ("front_facing", 0),
            Varying::CameraPosition => ("camera_position", 0),
            Varying::ScreenUv => ("screen_uv", 0),
            Varying::ViewDepth => ("view_depth", 0),
            Varying::Uv(set) => ("uv0", set),
            Varying::Color(set) => ("color0", set),
            Varying::Attribute(index) => ("attribute0", index),
            Varying::Object(index) => ("object0", index),
            Varying::ToWorld(_) | Varying::ToObject(_) => ("transform", 0),
            Varying::Pixel => ("pixel", 0),
            Varying::FromClip(_) => ("from_clip", 0),
            Varying::LightDirection => ("light_direction", 0),
            Varying::LightColor => ("light_color", 0),
            Varying::RestPosition => ("rest_position", 0),
            Varying::RestNormal => ("rest_normal", 0),
            Varying::ObjectPosition => {
                return Inputs::named("position").with(Inputs::named("transform"));
            }
            Varying::MipScale | Varying::Feature(_) | Varying::Path | Varying::ExtraPass => {
                return Inputs(0);
            }
        };
        Inputs(Inputs::named(first).0 << index)
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

#[derive(Clone)]
pub(super) struct Stages {
    /// The values that are the same over an object, with their words in `MgPoint::varyings`.
    pub(super) passed: Vec<(ValueId, u32)>,
    pub(super) chunks: u32,
    /// Whether `mg_receive` leaves the position in object space in `MgPoint::rest_position`, so that
    /// pixels need no transform for it.
    pub(super) receives_object_position: bool,
    pub(super) pixel: Inputs,
    pub(super) all: Inputs,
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
    pub(super) fn without_varyings(program: &Program) -> Stages {
        Stages::passing(program, &[])
    }

    /// The vertex stage passes on what is the same over an object, or if that is too much, just the
    /// object's own values.
    pub(super) fn with_varyings(program: &Program) -> Stages {
        let mut values = per_object(program);
        if pack(program, &values).1 > MOST_CHUNKS {
            let is_live = live(&program.insts, program.pixel_outputs());
            let own = (0..).map(ValueId).zip(&program.insts).filter(|(id, inst)| {
                is_live[id.index()] && matches!(inst.op, Op::Varying(Varying::Object(_)))
            });
            values = own.map(|entry| entry.0).collect();
        }
        Stages::passing(program, &values)
    }

    /// The same stages, but that the vertex stage takes the position into object space.
    pub(super) fn with_object_position(mut self, program: &Program) -> Stages {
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
    pub(super) fn lanes_read(&self, program: &Program, field: &str) -> u8 {
        let is_field = |id: &ValueId| {
            input_of(program.insts[id.index()].op)
                .is_some_and(|input| Inputs::of(input).contains(field))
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
            pixel: Inputs(0),
            all: Inputs(0),
        };
        let read = |is_live: Vec<bool>| Inputs::of_all(inputs_read(program, is_live));
        stages.pixel = read(stages.needed(program, program.pixel_outputs()));
        stages.all = read(vec![true; program.insts.len()]);
        if !matches!(program.insts[program.output(Field::Displacement).index()].op, Op::Constant(_))
        {
            stages.all = stages.all.with(Inputs::of(Varying::Normal));
        }
        stages
    }

    pub(super) fn word(&self, id: ValueId) -> Option<u32> {
        self.passed.iter().find(|entry| entry.0 == id).map(|entry| entry.1)
    }

    /// Which values the pixel stage computes for `roots`.
    pub(super) fn needed(
        &self,
        program: &Program,
        roots: impl Iterator<Item = ValueId>,
    ) -> Vec<bool> {
        let mut is_needed = vec![false; program.insts.len()];
        for root in roots {
            is_needed[root.index()] = true;
        }
        for (index, inst) in program.insts.iter().enumerate().rev() {
            is_needed[index] &= self.word(ValueId(index as u32)).is_none();
            if is_needed[index] {
                for operand in inst.operands().iter() {
                    is_needed[operand.index()] = true;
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

fn inputs_read(program: &Program, is_live: Vec<bool>) -> impl Iterator<Item = Varying> {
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
    let place = |&id: &ValueId| (id, allocator.allocate(program.insts[id.index()].width()));
    (values.iter().map(place).collect(), allocator.chunks)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    /// A pixel just loads it.
    None,
    PerObject,
    PerPixel,
}

/// The values of the pixel stage that need work, but no pixel.
fn per_object(program: &Program) -> Vec<ValueId> {
    let mut work: Vec<Work> = Vec::with_capacity(program.insts.len());
    for inst in &program.insts {
        let own = match inst.op {
            Op::Constant(_)
            | Op::Slot(_)
            | Op::SamplerSlot(..)
            | Op::Table(..)
            | Op::Swizzle(_)
            | Op::Concat => Work::None,
            Op::Math(_) | Op::Element | Op::Varying(Varying::Object(_)) => Work::PerObject,
            _ => Work::PerPixel,
        };
        work.push(inst.operands().iter().map(|operand| work[operand.index()]).fold(own, Work::max));
    }
    let is_live = live(&program.insts, program.pixel_outputs());
    let users = program
        .insts
        .iter()
        .enumerate()
        .filter(|(index, _)| is_live[*index] && work[*index] == Work::PerPixel);
    let read = users.flat_map(|(_, inst)| inst.operands()).copied().chain(program.pixel_outputs());
    // A pixel spreads a scalar for nothing, so the scalar is what is passed.
    let narrowest =
        |id: ValueId| match (program.insts[id.index()].op, program.insts[id.index()].operands()) {
            (Op::Swizzle(_), &[source]) if program.insts[source.index()].width() == 1 => source,
            _ => id,
        };
    let mut values: Vec<ValueId> =
        read.filter(|id| work[id.index()] == Work::PerObject).map(narrowest).collect();
    values.sort_unstable();
    values.dedup();
    values
}
