//! Turns a program into steps of at most three operands. A swizzle costs no step, and the most
//! common sequences of operations are fused into one.

use crate::back::wgsl;
use crate::ir::math::{integer_wise, lane_wise};
use crate::ir::regions::{Branching, Regions};
use crate::ir::{ByValue, Inst, Kind, Lanes, Location, Math, Op, ValueId, preshader_op};
use crate::program::directions::{is_unit_tangent, tilt_of};
use crate::{Driver, Program};

macro_rules! specials {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The operations of a step, besides the lane-wise ones of [`Math`]. `wgsl/interpreter.rs`
        /// has the WGSL of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Special {
            $($(#[$doc])* $name,)*
        }

        impl Special {
            pub(crate) const ALL: &[Special] = &[$(Special::$name,)*];
        }
    };
}

specials! {
    Move,
    MultiplyAdd,
    /// The lanes of `b` that `detail` has bits for, and else those of `a`.
    Blend,
    /// `b` where `a` is not zero, and else `c`.
    Pick,
    /// Reads an input of the point. `detail` is its [`wgsl::input_number`].
    Input,
    /// For this operation and the next few, `detail` is the operands' width.
    Dot,
    Length,
    Normalize,
    Cross,
    Fractal,
    Cell,
    Worley,
    WorleyPoint,
    Flake,
    /// From tangent space to world space. With [`TILT_SEEN`], it gives a unit vector on the side that is seen.
    Tilt,
    UnitTangent,
    Unpack,
    /// A sampler slot, coordinates, and a default or gradients. `detail` has the `READ_` bits.
    Read,
    /// `detail` is the dimension.
    Fetch,
    Size,
    GivesDefault,
    Decode,
    DerivativeX,
    DerivativeY,
    /// `a` has the segment, the first chunk and the last index of a table.
    Element,
    /// Jumps by `b` steps, unless `a` is not zero in some pixel of the quad.
    JumpUnless,
}

pub(crate) const TILT_SEEN: u8 = 1;
/// The second operand of an operation on integers is a constant, whose halves are `b` and `c`.
pub(crate) const IN_HALVES: u8 = 1;
pub(crate) const READ_DEFAULT: u8 = 1;
pub(crate) const READ_GRADIENTS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opcode {
    /// A selection compares `a` and `b`, and gives 1 or 0.
    Lanes(Math),
    Special(Special),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    Step(usize),
    /// The chunk that has this location.
    Table(Location),
    Constant(Lanes),
}

/// A value that a step reads. A scalar is repeated in all four lanes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Operand {
    pub(super) storage: Storage,
    pub(super) lanes: [u8; 4],
    pub(super) width: usize,
}

pub(super) struct Step {
    pub(super) opcode: Opcode,
    pub(super) detail: u8,
    pub(super) operands: Vec<Operand>,
    /// How many lanes of the result matter. A scalar result is repeated in all four.
    pub(super) width: usize,
    /// The earlier step whose register takes the result.
    pub(super) replaces: Option<usize>,
    pub(super) jumps_to: Option<usize>,
    /// The most times that the step can run, given the loops around it.
    pub(super) repeats: usize,
}

impl Step {
    /// The most loop rounds that this step counts for, on a driver that limits them.
    pub(super) fn rounds(&self) -> usize {
        use Special::*;
        let is_noise =
            matches!(self.opcode, Opcode::Special(Fractal | Worley | WorleyPoint | Flake));
        self.repeats.saturating_mul(Driver::rounds_of_step(is_noise))
    }

    /// How many lanes of an operand the step reads.
    pub(super) fn reads(&self, operand: Operand) -> usize {
        use Special::*;
        match self.opcode {
            Opcode::Lanes(_)
            | Opcode::Special(Move | MultiplyAdd | Blend | Pick | DerivativeX | DerivativeY) => {
                if self.width == 1 {
                    4
                } else {
                    self.width
                }
            }
            Opcode::Special(_) => operand.width,
        }
    }
}

pub(super) const STRAIGHT: [u8; 4] = [0, 1, 2, 3];

pub(super) struct Selector<'p> {
    pub(super) insts: &'p [Inst],
    pub(super) regions: &'p Regions,
    uses: ByValue<u32>,
    pub(super) values: ByValue<Option<Operand>>,
    /// The values that have been computed, in the order of their steps.
    pub(super) made: Vec<ValueId>,
    pub(super) steps: Vec<Step>,
    /// The most times that the next step runs.
    pub(super) repeats: usize,
}

/// The steps that compute `roots`, and the operand that each root then is. `None` for hand-written code.
pub(super) fn select(
    program: &Program,
    roots: &[ValueId],
    branching: Branching,
) -> Option<(Vec<Step>, Vec<Operand>)> {
    let insts = &program.insts[..];
    let mut selector = Selector {
        insts,
        regions: &Regions::new(insts, roots, branching, |_| false),
        uses: ByValue::filled(insts, 0),
        values: ByValue::filled(insts, None),
        made: Vec::new(),
        steps: Vec::new(),
        repeats: 1,
    };
    for id in insts.iter().flat_map(Inst::operands).chain(roots) {
        selector.uses[*id] += 1;
    }
    let results = selector.need(roots)?;
    Some((selector.steps, results))
}

impl Operand {
    pub(super) fn step(&self) -> Option<usize> {
        if let Storage::Step(step) = self.storage { Some(step) } else { None }
    }

    pub(super) fn constant(lanes: Lanes) -> Operand {
        Operand { storage: Storage::Constant(lanes), lanes: STRAIGHT, width: 4 }
    }

    /// Splits a constant integer into two floats of 16 bits, since the table holds only floats.
    fn halves(bits: [u32; 4], width: usize) -> [Operand; 2] {
        let half = |shift: u32| bits.map(|lane| f32::from((lane >> shift) as u16));
        [16, 0].map(|shift| Operand::constant(half(shift)).swizzled(STRAIGHT, width))
    }

    /// Applies a swizzle. Lanes past `width` repeat the last one.
    fn swizzled(self, lanes: [u8; 4], width: usize) -> Operand {
        Operand {
            lanes: std::array::from_fn(|at| self.lanes[usize::from(lanes[at.min(width - 1)])]),
            width,
            ..self
        }
    }
}

impl Selector<'_> {
    /// Adds the steps that some values still need. It goes depth first, which keeps few values waiting in registers.
    pub(super) fn need(&mut self, wanted: &[ValueId]) -> Option<Vec<Operand>> {
        let mut pending: Vec<ValueId> = wanted.iter().rev().copied().collect();
        while let Some(&id) = pending.last() {
            let is_missing = |id: &ValueId| self.values[*id].is_none();
            if !is_missing(&id) {
                pending.pop();
            } else if let Some(region) = self.regions.maker(id) {
                let mut missing = self.inputs(region);
                missing.retain(is_missing);
                missing.sort_unstable();
                match missing.is_empty() {
                    true => self.region(region, id)?,
                    false => pending.extend(missing),
                }
            } else {
                let (special, operands) = self.fused(id);
                match operands.iter().copied().filter(is_missing).max() {
                    Some(operand) => pending.push(operand),
                    None => {
                        let value = self.value(id, special, &operands)?;
                        self.remember(id, value);
                    }
                }
            }
        }
        Some(wanted.iter().map(|&id| self.known(id)).collect())
    }

    pub(super) fn known(&self, id: ValueId) -> Operand {
        self.values[id].expect("its steps were added")
    }

    pub(super) fn remember(&mut self, id: ValueId, value: Operand) {
        self.values[id] = Some(value);
        self.made.push(id);
    }

    /// Returns the fused step that computes a value, and the values that it reads. Without a fused
    /// step, returns the value's own operands.
    fn fused(&self, id: ValueId) -> (Option<Special>, Vec<ValueId>) {
        let inst = &self.insts[id];
        let is_own_product =
            |id: &ValueId| self.insts[*id].op == Op::Math(Math::Multiply) && self.uses[*id] == 1;
        match (inst.op, inst.operands()) {
            _ if let Some(tilt) = tilt_of(self.insts, id) => (Some(Special::Tilt), vec![tilt]),
            _ if is_unit_tangent(self.insts, id) => (Some(Special::UnitTangent), Vec::new()),
            _ if let Some((varied, _)) = self.with_constant_integer(inst) => (None, vec![varied]),
            (Op::Math(Math::TangentToWorld), &[direction, ..]) => (None, vec![direction]),
            (Op::Math(Math::Add), &[a, b])
                if let Some((product, rest)) =
                    [(a, b), (b, a)].into_iter().find(|pair| is_own_product(&pair.0)) =>
            {
                (Some(Special::MultiplyAdd), [self.insts[product].operands(), &[rest]].concat())
            }
            (Op::Result, &[end, _]) => (None, vec![end]),
            (_, operands) => (None, operands.into()),
        }
    }

    /// For an operation on a constant integer and another one, returns the other operand and the
    /// constant's bits.
    fn with_constant_integer(&self, inst: &Inst) -> Option<(ValueId, [u32; 4])> {
        let (Op::Math(integer_wise!()), &[a, b]) = (inst.op, inst.operands()) else { return None };
        let pair = |varied, constant: ValueId| match self.insts[constant] {
            Inst { op: Op::Constant(bits), ty, .. } if ty.kind == Kind::Int => Some((varied, bits)),
            _ => None,
        };
        pair(a, b).or_else(|| pair(b, a).filter(|_| inst.commutes()))
    }

    pub(super) fn push(
        &mut self,
        opcode: Opcode,
        detail: u8,
        width: usize,
        operands: &[Operand],
    ) -> Operand {
        self.steps.push(Step {
            opcode,
            detail,
            operands: operands.into(),
            width,
            replaces: None,
            jumps_to: None,
            repeats: self.repeats,
        });
        Operand {
            storage: Storage::Step(self.steps.len() - 1),
            lanes: if width == 1 { [0; 4] } else { STRAIGHT },
            width,
        }
    }

    fn concat(&mut self, parts: &[Operand]) -> Operand {
        parts[1..].iter().fold(parts[0], |whole, part| {
            let filled = whole.width;
            let moved = part.swizzled(
                STRAIGHT.map(|lane| lane.saturating_sub(filled as u8)),
                filled + part.width,
            );
            self.push(
                Opcode::Special(Special::Blend),
                15 << filled & 15,
                moved.width,
                &[whole, moved],
            )
        })
    }

    fn value(&mut self, id: ValueId, fused: Option<Special>, ids: &[ValueId]) -> Option<Operand> {
        let inst = self.insts[id];
        let operands: Vec<Operand> = ids.iter().filter_map(|id| self.values[*id]).collect();
        let width = inst.width();
        let first_width = operands.first().map_or(0, |first| first.width as u8);
        let slot = |at: Location, width| {
            Operand { storage: Storage::Table(at), lanes: STRAIGHT, width: 4 }
                .swizzled(STRAIGHT.map(|lane| lane + at.word as u8 % 4), width)
        };
        let (special, detail, operands) = match inst.op {
            _ if let Some(special) = fused => (special, TILT_SEEN, operands),
            Op::Constant(bits) if inst.ty.kind == Kind::Int => {
                let opcode = Opcode::Lanes(Math::JoinHalves);
                return Some(self.push(opcode, 0, width, &Operand::halves(bits, width)));
            }
            Op::Math(math) if let Some((_, bits)) = self.with_constant_integer(&inst) => {
                let [high, low] = Operand::halves(bits, width);
                let operands = [operands[0], high, low];
                return Some(self.push(Opcode::Lanes(math), IN_HALVES, width, &operands));
            }
            Op::Constant(bits) => {
                return Some(Operand::constant(bits.map(f32::from_bits)).swizzled(STRAIGHT, width));
            }
            Op::Slot(at) => return Some(slot(at, width)),
            Op::SamplerSlot(at, _) => return Some(slot(at, 2)),
            Op::Table(at, length) => {
                return Some(Operand::constant([
                    at.segment.into(),
                    (at.word / 4) as f32,
                    f32::from(length - 1),
                    0.0,
                ]));
            }
            Op::Swizzle(lanes) => return Some(operands[0].swizzled(lanes, width)),
            Op::Concat => return Some(self.concat(&operands)),
            Op::Math(math) if math.is_selection() => {
                let holds = self.push(Opcode::Lanes(math), 0, width, &operands[..2]);
                (Special::Pick, 0, vec![holds, operands[2], operands[3]])
            }
            Op::Math(math @ (lane_wise!() | integer_wise!())) => {
                return Some(self.push(Opcode::Lanes(math), 0, width, &operands));
            }
            Op::Math(Math::Perlin) => {
                (Special::Fractal, first_width, vec![operands[0], Operand::constant([1.0; 4])])
            }
            Op::Math(Math::Fractal) => {
                (Special::Fractal, first_width, vec![operands[0], self.concat(&operands[1..])])
            }
            Op::Math(Math::Dot) => (Special::Dot, first_width, operands),
            Op::Math(Math::Length) => (Special::Length, first_width, operands),
            Op::Math(Math::Normalize) => (Special::Normalize, first_width, operands),
            Op::Math(Math::Cross) => (Special::Cross, first_width, operands),
            Op::Math(Math::UnpackNormal) => (Special::Unpack, first_width, operands),
            Op::Math(Math::TangentToWorld) => (Special::Tilt, 0, operands),
            Op::Math(Math::Cell) => (Special::Cell, first_width, operands),
            Op::Math(Math::Worley) => (Special::Worley, first_width, operands),
            Op::Math(Math::WorleyPoint) => (Special::WorleyPoint, first_width, operands),
            Op::Math(Math::Flake) => (Special::Flake, first_width, operands),
            Op::Varying(varying) => (Special::Input, wgsl::input_number(varying), operands),
            Op::Read => (Special::Read, READ_DEFAULT, operands),
            Op::Sample => (Special::Read, 0, operands),
            Op::SampleGradient => (
                Special::Read,
                READ_GRADIENTS,
                vec![operands[0], operands[1], self.concat(&operands[2..])],
            ),
            Op::OrDefault => {
                let is_absent =
                    self.push(Opcode::Special(Special::GivesDefault), 0, 1, &operands[..2]);
                (Special::Pick, 0, vec![is_absent, operands[3], operands[2]])
            }
            Op::When => (Special::Pick, 0, operands),
            Op::Result => return Some(self.known(inst.operands()[1])),
            Op::Loop { .. } | Op::Carried(_) | Op::While | Op::Yield => {
                unreachable!("its region makes it")
            }
            Op::Fetch(dimension) => (Special::Fetch, dimension as u8, operands),
            Op::Size => (Special::Size, 0, operands),
            Op::Neighbour { .. } => unreachable!("only a pass gives neighbours"),
            Op::Decode => (Special::Decode, 0, operands),
            Op::DerivativeX => (Special::DerivativeX, 0, operands),
            Op::DerivativeY => (Special::DerivativeY, 0, operands),
            Op::Element => (Special::Element, 0, operands),
            Op::Argument | Op::Call(_) | Op::Member(_) => return None,
            preshader_op!() => unreachable!("programs hold slots instead"),
        };
        // These operations give four lanes even where only one is wanted.
        let is_wide = matches!(special, Special::Read | Special::Fetch | Special::Element);
        let result =
            self.push(Opcode::Special(special), detail, if is_wide { 4 } else { width }, &operands);
        Some(result.swizzled(STRAIGHT, width))
    }
}
