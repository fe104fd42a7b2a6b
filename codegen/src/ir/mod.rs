//! The intermediate representation (IR): one material as a flat list of values, in static single
//! assignment form. Programs and preshaders are both such lists, and every pass and back end reads
//! them.
//!
//! - Operands come before their users, so one forward loop visits all values, without recursion.
//! - Every value has a [`Ty`]. A number has one to four lanes, and lowering splits matrices into
//!   rows.
//! - Every value has a `Rate`, which says how often it changes. The split into a preshader and a
//!   program goes by that.
//! - The operands of a lane-wise operation have one type. The builder inserts splats and
//!   conversions.
//! - A program's slots and outputs are floats, since a table of floats is all that every binding
//!   tier has.
//! - Branches and loops are values too, so no pass needs to know of them. [`regions`] arranges them
//!   into a tree for the back ends.
//!
//! `verify.rs` checks these rules in debug builds. A loop that halves `v0` up to eight times, while
//! it is above `v1`, is:
//!
//! ```text
//! v5 = loop (8)
//! v6 = carried v5, v0
//! v7 = while v5, (v6 > v1)
//! v8 = yield v7, v6, (v6 / 2)
//! v9 = result v8, v6
//! ```

mod builder;
mod convert;
pub(crate) mod cost;
mod dimension;
pub(crate) mod math;
pub(crate) mod noise;
pub(crate) mod regions;
mod rewrite;
mod simplify;
mod table;
pub(crate) mod text;
mod types;
mod varying;
mod verify;

use serde::{Deserialize, Serialize};

pub(crate) use self::builder::Ir;
pub use self::dimension::Dimension;
pub(crate) use self::math::{Lanes, Math};
pub(crate) use self::rewrite::{Code, Rewritten, compact, live, renumber};
pub(crate) use self::table::{ByValue, ValueId, values};
pub(crate) use self::types::{Asset, Kind, Ty};
pub(crate) use self::varying::Varying;
pub(crate) use self::verify::verify;

/// How often a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rate {
    /// The value is known to the compiler, and may be folded into code.
    Constant,
    /// The value is an author's number, or is made from such numbers. It never reaches code, so
    /// that materials which differ in it still share a program.
    Literal,
    /// Depends on a parameter.
    Instance,
    /// Depends on a global, and on no parameter.
    Frame,
    /// The program computes the value. If it is the same over a whole object, it moves to the
    /// vertex stage.
    Pixel,
}

impl Rate {
    /// The rate of a value that is computed from values of both rates. A global and a parameter
    /// meet on the GPU, since otherwise each new value of the global would rewrite every row.
    pub(crate) fn join(self, other: Rate) -> Rate {
        match (self.min(other), self.max(other)) {
            (Rate::Instance, Rate::Frame) => Rate::Pixel,
            (_, higher) => higher,
        }
    }
}

/// Where a slot is in an instance's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Which of the instance's segments holds it.
    pub segment: u8,
    /// Floats from the start of the segment. A slot never straddles a multiple of four.
    pub word: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Op {
    /// The bits of each lane.
    Constant([u32; 4]),
    /// An author's number. It is opaque: never compared, shared or folded by its value.
    Literal,
    /// One row of a parameter.
    Parameter {
        index: u32,
        row: u8,
    },
    /// One row of a global. `index` is that of its parameter, or past the parameters for the time
    /// and the frame.
    Global {
        index: u32,
        row: u8,
    },
    Varying(Varying),
    /// In a program, a value that the preshader computed.
    Slot(Location),
    /// In a program, a sampler that the preshader computed, and its position among them.
    SamplerSlot(Location, u32),
    Math(Math),
    /// Picks lanes of its one operand.
    Swizzle([u8; 4]),
    /// Joins the lanes of all its operands.
    Concat,
    /// Makes a sampler from a texture, two address modes and a filter. The image is read as a
    /// colour or as data.
    Sampler {
        /// Which of the preshader's literals names a layer of the image.
        layer: Option<u32>,
        is_color: bool,
    },
    /// An image that is made from four others.
    Composite {
        /// Tells the composites of a preshader apart.
        ordinal: u32,
        channels: [u8; 4],
        fill: [u8; 4],
        compression: u8,
    },
    /// Reads an image, given a sampler, coordinates, and the default for an absent image. The
    /// result has the width of that default.
    Read,
    /// Samples an image, given a sampler and coordinates.
    Sample,
    /// Samples an image, given a sampler, coordinates and their two derivatives.
    SampleGradient,
    /// Takes a sampler, coordinates, the texel that was sampled there, and a default. Gives the
    /// default if there is no image.
    OrDefault,
    /// Takes a sampler and three channels, and converts those to the working colour space.
    Decode,
    DerivativeX,
    DerivativeY,
    /// An input at the next pixel to the right, or below, where a host gives those itself.
    Neighbour {
        input: Varying,
        is_below: bool,
    },
    /// Reads an image that is not a plain 2D one, given a sampler, three coordinates, and four
    /// numbers that pick a mip level.
    Fetch(Dimension),
    /// The width and the height of a sampler's image, in texels.
    Size,
    /// The array that its operand refers to, which the preshader copies into the row.
    Array {
        length: u16,
        is_global: bool,
    },
    /// In a program, an array that the preshader copied, and its length.
    Table(Location, u16),
    /// Reads an element, given an array and an index.
    Element,
    /// Appends one argument to the earlier arguments of a call, if there are any.
    Argument,
    /// Calls the hand-written function with this key. Its operand is the last `Argument`.
    Call([u32; 4]),
    /// The member at this position of the struct that a call gave.
    Member(u8),
    /// A branch. It takes a flag, the value if the flag is set, and the value if it is not. Work
    /// that only the first value needs is skipped where the flag is 0.
    When,
    /// The head of a loop: its count of rounds, and the head of the loop that it is in, if any.
    Loop {
        /// Tells loops of equal counts apart.
        ordinal: u32,
        most_rounds: u16,
    },
    /// A loop variable at the start of a round. It takes the loop's head and the variable's first
    /// value, and holds the variable's position.
    Carried(u32),
    /// Takes a loop's head and a flag, and ends the loop before any round in which the flag is 0.
    While,
    /// Sets a variable for the next round. It takes the loop's `While` or its previous `Yield`, a
    /// `Carried` value, and the next value.
    Yield,
    /// A variable's value after the loop. It takes the loop's last `Yield` and the `Carried` value.
    Result,
}

/// A pattern for the operations that loops are made of.
macro_rules! loop_op {
    () => {
        Op::Loop { .. } | Op::Carried(_) | Op::While | Op::Yield | Op::Result
    };
}
pub(crate) use loop_op;

/// A pattern for the operations that no program has, since slots replace them.
macro_rules! preshader_op {
    () => {
        Op::Literal
            | Op::Parameter { .. }
            | Op::Global { .. }
            | Op::Composite { .. }
            | Op::Sampler { .. }
            | Op::Array { .. }
    };
}
pub(crate) use preshader_op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) ty: Ty,
    count: u8,
    operands: [ValueId; 4],
}

/// Hashes only four words, which matters because every value is hashed as it is added.
impl std::hash::Hash for Inst {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let [kind, a, b, c, d] = self.op.code();
        let operands = self.operands.map(|id| id.0);
        for [high, low] in [
            [a, kind << 8 | self.ty.code()],
            [b ^ d.rotate_left(11), c],
            [operands[0], operands[1]],
            [operands[2], operands[3]],
        ] {
            state.write_u64(u64::from(high) << 32 | u64::from(low));
        }
    }
}

impl Op {
    /// Numbers that tell operations apart, the same on every machine.
    pub(crate) fn code(self) -> [u32; 5] {
        match self {
            Op::Constant([x, y, z, w]) => [0, x, y, z, w],
            Op::Literal => [1, 0, 0, 0, 0],
            Op::Parameter { index, row } => [2, index, row.into(), 0, 0],
            Op::Varying(varying) => [3, varying.code()[0], varying.code()[1], 0, 0],
            Op::Slot(at) => [4, at.segment.into(), at.word, 0, 0],
            Op::SamplerSlot(at, ordinal) => [5, at.segment.into(), at.word, ordinal, 0],
            Op::Math(math) => [6, math as u32, 0, 0, 0],
            Op::Swizzle(lanes) => [7, u32::from_le_bytes(lanes), 0, 0, 0],
            Op::Concat => [8, 0, 0, 0, 0],
            Op::Sampler { is_color, layer } => {
                [9, is_color.into(), layer.map_or(0, |at| at + 1), 0, 0]
            }
            Op::Sample => [10, 0, 0, 0, 0],
            Op::SampleGradient => [11, 0, 0, 0, 0],
            Op::OrDefault => [12, 0, 0, 0, 0],
            Op::Decode => [13, 0, 0, 0, 0],
            Op::DerivativeX => [14, 0, 0, 0, 0],
            Op::DerivativeY => [15, 0, 0, 0, 0],
            Op::Global { index, row } => [16, index, row.into(), 0, 0],
            Op::Array { length, is_global } => [17, length.into(), is_global.into(), 0, 0],
            Op::Table(at, length) => [18, at.segment.into(), at.word, length.into(), 0],
            Op::Element => [19, 0, 0, 0, 0],
            Op::Argument => [20, 0, 0, 0, 0],
            Op::Call([a, b, c, d]) => [21, a, b, c, d],
            Op::When => [23, 0, 0, 0, 0],
            Op::Neighbour { input, is_below } => {
                [25, input.code()[0], input.code()[1], is_below.into(), 0]
            }
            Op::Fetch(dimension) => [26, dimension as u32, 0, 0, 0],
            Op::Size => [27, 0, 0, 0, 0],
            Op::Loop { ordinal, most_rounds } => [28, ordinal, most_rounds.into(), 0, 0],
            Op::Carried(position) => [29, position, 0, 0, 0],
            Op::While => [30, 0, 0, 0, 0],
            Op::Yield => [31, 0, 0, 0, 0],
            Op::Result => [32, 0, 0, 0, 0],
            Op::Read => [33, 0, 0, 0, 0],
            Op::Composite { ordinal, .. } => [24, ordinal, 0, 0, 0],
            Op::Member(position) => [22, position.into(), 0, 0, 0],
        }
    }

    /// Whether the operation may need the other pixels of its quad. Any hand-written code may.
    pub(crate) fn takes_derivative(self) -> bool {
        matches!(self, Op::Read | Op::Sample | Op::DerivativeX | Op::DerivativeY | Op::Call(_))
    }

    /// The least rate of the result, whatever the operands are.
    pub(crate) fn least_rate(self) -> Rate {
        match self {
            // This rejoins an integer that the preshader split into two slots, so it must stay in
            // the program.
            Op::Math(Math::JoinHalves) => Rate::Pixel,
            Op::Constant(_) | Op::Math(_) | Op::Swizzle(_) | Op::Concat => Rate::Constant,
            Op::Literal | Op::Sampler { .. } | Op::Array { .. } | Op::Composite { .. } => {
                Rate::Literal
            }
            Op::Global { .. } => Rate::Frame,
            Op::Neighbour { .. } | Op::Fetch(_) | Op::Size | loop_op!() => Rate::Pixel,
            Op::Element | Op::Argument | Op::Call(_) | Op::Member(_) | Op::When => Rate::Pixel,
            Op::Parameter { .. } | Op::Slot(_) | Op::SamplerSlot(..) | Op::Table(..) => {
                Rate::Instance
            }
            Op::Varying(_) | Op::DerivativeX | Op::DerivativeY => Rate::Pixel,
            Op::Read | Op::Sample | Op::SampleGradient | Op::OrDefault | Op::Decode => Rate::Pixel,
        }
    }

    /// The kind of the result, given the kind of the last operand. A leaf, a call or a member that
    /// is not a float states its own kind instead.
    pub(crate) fn result_kind(self, last: Option<Kind>) -> Kind {
        let moved = last.unwrap_or(Kind::Float);
        match self {
            Op::Math(math) if math.is_selection() => moved,
            Op::Math(math) => math.result(1).kind,
            Op::Swizzle(_) | Op::Concat | Op::When | Op::Carried(_) | Op::Result => moved,
            Op::Composite { .. } => Kind::Image,
            Op::Sampler { .. } | Op::SamplerSlot(..) => Kind::Sampler,
            Op::Array { .. } | Op::Table(..) => Kind::Array,
            Op::Argument => Kind::Record,
            Op::Loop { .. } | Op::While | Op::Yield => Kind::Control,
            Op::Constant(_) | Op::Literal | Op::Parameter { .. } | Op::Global { .. } => Kind::Float,
            Op::Call(_) | Op::Member(_) | Op::Slot(_) | Op::Element => Kind::Float,
            Op::Varying(_) | Op::Neighbour { .. } | Op::DerivativeX | Op::DerivativeY => {
                Kind::Float
            }
            Op::Read | Op::Sample | Op::SampleGradient | Op::Fetch(_) | Op::Size => Kind::Float,
            Op::OrDefault | Op::Decode => Kind::Float,
        }
    }
}

impl Inst {
    pub(crate) fn new(op: Op, ty: Ty, operands: &[ValueId]) -> Inst {
        let mut inst = Inst { op, ty, count: operands.len() as u8, operands: Default::default() };
        inst.operands_mut().copy_from_slice(operands);
        inst
    }

    pub(crate) fn width(&self) -> usize {
        self.ty.width()
    }

    pub(crate) fn operands(&self) -> &[ValueId] {
        &self.operands[..self.count.into()]
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [ValueId] {
        &mut self.operands[..self.count.into()]
    }

    /// The same operation with its operands renumbered by `ids`, for use in another list.
    pub(crate) fn renumbered(mut self, ids: &ByValue<ValueId>) -> Inst {
        self.operands_mut().iter_mut().for_each(|operand| *operand = ids[*operand]);
        self
    }

    pub(crate) fn commutes(&self) -> bool {
        matches!(self.op, Op::Math(math) if math.commutes())
    }

    /// Computes the result on the CPU, if the operation needs nothing but its operands. `insts` is
    /// the list that holds them.
    pub(crate) fn evaluate(
        &self,
        insts: &[Inst],
        value_of: impl Fn(ValueId) -> Lanes,
    ) -> Option<Lanes> {
        let operand =
            |index: usize| self.operands().get(index).map_or([0.0; 4], |&id| value_of(id));
        let width_of = |id: &ValueId| insts[*id].width();
        let mut result = [0.0; 4];
        match self.op {
            Op::Constant(bits) => result = bits.map(f32::from_bits),
            Op::Composite { ordinal, .. } => result = Asset::Composite(ordinal).to_lanes(),
            Op::Math(math) => {
                result = math.evaluate(&[0, 1, 2, 3].map(operand), width_of(&self.operands[0]))
            }
            Op::Swizzle(lanes) => {
                let source = operand(0);
                for lane in 0..self.width() {
                    result[lane] = source[usize::from(lanes[lane])];
                }
            }
            Op::Concat | Op::Sampler { .. } | Op::Array { .. } => {
                let lanes = self
                    .operands()
                    .iter()
                    .flat_map(|id| value_of(*id).into_iter().take(width_of(id)));
                for (slot, lane) in result.iter_mut().zip(lanes) {
                    *slot = lane;
                }
            }
            Op::Literal
            | Op::Parameter { .. }
            | Op::Varying(_)
            | Op::Slot(_)
            | Op::SamplerSlot(..) => {
                return None;
            }
            Op::Read | Op::Sample | Op::SampleGradient | Op::OrDefault | Op::Decode => return None,
            Op::Neighbour { .. } | Op::Fetch(_) | Op::Size | loop_op!() => return None,
            Op::DerivativeX | Op::DerivativeY | Op::Global { .. } | Op::Table(..) => return None,
            Op::Element | Op::Argument | Op::Call(_) | Op::Member(_) | Op::When => return None,
        }
        Some(result)
    }
}
