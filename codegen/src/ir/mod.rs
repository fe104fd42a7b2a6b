//! The flat SSA form of one material.
//!
//! - Operands come before their users, so one forward loop visits all.
//! - Every value is one to four floats. Booleans are 0 or 1, integers are whole floats, and
//!   lowering splits matrices into rows.
//! - The operands of a lane-wise operation have its width; the builder inserts the splats.

mod builder;
pub(crate) mod math;
mod noise;
mod simplify;
mod verify;

use std::fmt;

pub(crate) use self::builder::Ir;
pub(crate) use self::math::{Lanes, Math};
pub(crate) use self::verify::verify;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ValueId(pub(crate) u32);

/// How often a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rate {
    /// Known to the compiler, and free to reach code.
    Constant,
    /// An author's number, or made from such numbers. It never reaches code.
    Template,
    /// Depends on a parameter.
    Instance,
    /// Needs the shaded point or a texture.
    Pixel,
}

/// What the host's `MgPoint` and the frame's globals give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Varying {
    Position,
    Normal,
    Tangent,
    /// 1 on front faces, and -1 on back ones.
    Facing,
    CameraPosition,
    Uv(u8),
    Color(u8),
    /// An axis of the object, or its origin.
    ToWorld(u8),
    ToObject(u8),
    Time,
    Frame,
}

/// Where a slot is in an instance's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Which of the instance's segments holds it.
    pub segment: u8,
    /// Floats from the start of the segment. A slot never straddles a multiple of four.
    pub word: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    Varying(Varying),
    /// In a program, what the preshader computed.
    Slot(Location),
    /// In a program, a sampler that the preshader computed, and its position among them.
    Source(Location, u32),
    Math(Math),
    /// Lanes of the one operand.
    Swizzle([u8; 4]),
    /// The lanes of all operands.
    Concat,
    /// A texture, two address modes and a filter, whose image is read as a colour or as data.
    Sampler {
        is_color: bool,
    },
    /// A sampler and coordinates.
    Sample,
    /// A sampler, coordinates and their two derivatives.
    SampleGradient,
    /// A sampler, coordinates, what was sampled there, and what replaces it without an image.
    OrDefault,
    /// A sampler, and three channels to bring to the working colour space.
    Decode,
    DerivativeX,
    DerivativeY,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    width: u8,
    count: u8,
    operands: [ValueId; 4],
}

impl ValueId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Varying {
    pub(crate) const UV_SETS: u8 = 4;
    pub(crate) const COLOR_SETS: u8 = 2;

    pub(crate) fn width(self) -> usize {
        match self {
            Self::Facing | Self::Time | Self::Frame => 1,
            Self::Uv(_) => 2,
            Self::Position
            | Self::Normal
            | Self::CameraPosition
            | Self::ToWorld(_)
            | Self::ToObject(_) => 3,
            Self::Tangent | Self::Color(_) => 4,
        }
    }

    fn code(self) -> [u32; 2] {
        let (kind, index) = match self {
            Self::Position => (0, 0),
            Self::Normal => (1, 0),
            Self::Tangent => (2, 0),
            Self::Facing => (3, 0),
            Self::CameraPosition => (4, 0),
            Self::Uv(set) => (5, set),
            Self::Color(set) => (6, set),
            Self::ToWorld(row) => (7, row),
            Self::ToObject(row) => (8, row),
            Self::Time => (9, 0),
            Self::Frame => (10, 0),
        };
        [kind, index.into()]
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
            Op::Source(at, ordinal) => [5, at.segment.into(), at.word, ordinal, 0],
            Op::Math(math) => [6, math as u32, 0, 0, 0],
            Op::Swizzle(lanes) => [7, u32::from_le_bytes(lanes), 0, 0, 0],
            Op::Concat => [8, 0, 0, 0, 0],
            Op::Sampler { is_color } => [9, is_color.into(), 0, 0, 0],
            Op::Sample => [10, 0, 0, 0, 0],
            Op::SampleGradient => [11, 0, 0, 0, 0],
            Op::OrDefault => [12, 0, 0, 0, 0],
            Op::Decode => [13, 0, 0, 0, 0],
            Op::DerivativeX => [14, 0, 0, 0, 0],
            Op::DerivativeY => [15, 0, 0, 0, 0],
        }
    }

    /// The least rate of the result, whatever the operands are.
    fn least_rate(self) -> Rate {
        match self {
            Op::Constant(_) | Op::Math(_) | Op::Swizzle(_) | Op::Concat => Rate::Constant,
            Op::Literal | Op::Sampler { .. } => Rate::Template,
            Op::Parameter { .. } | Op::Slot(_) | Op::Source(..) => Rate::Instance,
            Op::Varying(_) | Op::DerivativeX | Op::DerivativeY => Rate::Pixel,
            Op::Sample | Op::SampleGradient | Op::OrDefault | Op::Decode => Rate::Pixel,
        }
    }
}

impl Inst {
    pub(crate) fn new(op: Op, width: usize, operands: &[ValueId]) -> Inst {
        let mut inst = Inst {
            op,
            width: width as u8,
            count: operands.len() as u8,
            operands: Default::default(),
        };
        inst.operands_mut().copy_from_slice(operands);
        inst
    }

    pub(crate) fn width(&self) -> usize {
        self.width.into()
    }

    pub(crate) fn operands(&self) -> &[ValueId] {
        &self.operands[..self.count.into()]
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [ValueId] {
        &mut self.operands[..self.count.into()]
    }

    pub(crate) fn commutes(&self) -> bool {
        matches!(self.op, Op::Math(math) if math.commutes())
    }

    /// The result, for an operation that needs nothing but its operands. `insts` holds those.
    pub(crate) fn evaluate(
        &self,
        insts: &[Inst],
        value_of: impl Fn(ValueId) -> Lanes,
    ) -> Option<Lanes> {
        let operand =
            |index: usize| self.operands().get(index).map_or([0.0; 4], |&id| value_of(id));
        let width_of = |id: &ValueId| insts[id.index()].width();
        let mut result = [0.0; 4];
        match self.op {
            Op::Constant(bits) => result = bits.map(f32::from_bits),
            Op::Math(math) => {
                result = math.evaluate(&[0, 1, 2, 3].map(operand), width_of(&self.operands[0]))
            }
            Op::Swizzle(lanes) => {
                let source = operand(0);
                (0..self.width()).for_each(|lane| result[lane] = source[usize::from(lanes[lane])]);
            }
            Op::Concat | Op::Sampler { .. } => {
                let lanes = self
                    .operands()
                    .iter()
                    .flat_map(|id| value_of(*id).into_iter().take(width_of(id)));
                result.iter_mut().zip(lanes).for_each(|(slot, lane)| *slot = lane);
            }
            Op::Literal | Op::Parameter { .. } | Op::Varying(_) | Op::Slot(_) | Op::Source(..) => {
                return None;
            }
            Op::Sample | Op::SampleGradient | Op::OrDefault | Op::Decode => return None,
            Op::DerivativeX | Op::DerivativeY => return None,
        }
        Some(result)
    }
}

/// Which values the `roots` need.
pub(crate) fn live(insts: &[Inst], roots: impl IntoIterator<Item = ValueId>) -> Vec<bool> {
    let mut live = vec![false; insts.len()];
    roots.into_iter().for_each(|root| live[root.index()] = true);
    for (index, inst) in insts.iter().enumerate().rev() {
        if live[index] {
            inst.operands().iter().for_each(|operand| live[operand.index()] = true);
        }
    }
    live
}

/// One value a line, as in `v7: vec3 = mix v2, v5, v6`.
pub(crate) fn dump(insts: &[Inst], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (index, inst) in insts.iter().enumerate() {
        write!(f, "v{index}: {} = ", ["float", "vec2", "vec3", "vec4"][inst.width() - 1])?;
        match inst.op {
            Op::Constant(bits) => write!(f, "{:?}", &bits.map(f32::from_bits)[..inst.width()])?,
            Op::Slot(at) => write!(f, "slot {}:{}", at.segment, at.word)?,
            Op::Source(at, ordinal) => write!(f, "source {ordinal} at {}:{}", at.segment, at.word)?,
            Op::Math(math) => f.write_str(math.name())?,
            Op::Swizzle(lanes) => write!(f, "swizzle {:?}", &lanes[..inst.width()])?,
            op => f.write_str(&format!("{op:?}").to_lowercase())?,
        }
        for (position, operand) in inst.operands().iter().enumerate() {
            write!(f, "{} v{}", if position == 0 { "" } else { "," }, operand.0)?;
        }
        writeln!(f)?;
    }
    Ok(())
}
