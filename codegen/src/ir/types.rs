//! The types of values.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Lanes;
use super::math::scalar;

/// What the lanes of a value hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Kind {
    /// A condition is a float too, of 0 or 1, because formulas and rows multiply by conditions.
    Float,
    /// 32 bits that wrap. An operation says whether it reads them as signed.
    Int,
    /// An [`Asset`] that is an image. Only a preshader has these.
    Image,
    /// An image with the way to read it.
    Sampler,
    /// An [`Asset`] that is an array, or in a program that array's place in the table.
    Array,
    /// The arguments of a hand-written function, or the struct that it gives.
    Record,
    /// A link between the parts of a loop.
    Control,
}

/// A kind, in one to four lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Ty {
    pub(crate) kind: Kind,
    width: u8,
}

impl Kind {
    /// The type that has `width` lanes of this kind.
    pub(crate) const fn of(self, width: usize) -> Ty {
        Ty { kind: self, width: width as u8 }
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Kind::Float | Kind::Int)
    }
}

impl Ty {
    pub(crate) const FLOAT: Ty = Kind::Float.of(1);
    pub(crate) const IMAGE: Ty = Kind::Image.of(1);
    /// The type of a sampler. In a preshader, its lanes are an image, two address modes and a
    /// filter.
    pub(crate) const SAMPLER: Ty = Kind::Sampler.of(4);
    pub(crate) const ARRAY: Ty = Kind::Array.of(1);
    pub(crate) const RECORD: Ty = Kind::Record.of(1);
    pub(crate) const CONTROL: Ty = Kind::Control.of(1);

    pub(crate) fn width(self) -> usize {
        self.width.into()
    }

    /// A byte that tells types apart, the same on every machine.
    pub(crate) fn code(self) -> u32 {
        (self.kind as u32) << 4 | u32::from(self.width)
    }

    pub(crate) fn all() -> impl Iterator<Item = Ty> {
        let numbers = (1..=4).flat_map(|width| [Kind::Float.of(width), Kind::Int.of(width)]);
        numbers.chain([Ty::IMAGE, Ty::SAMPLER, Ty::ARRAY, Ty::RECORD, Ty::CONTROL])
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            Kind::Float => ["float", "vec2", "vec3", "vec4"][self.width() - 1],
            Kind::Int => ["int", "int2", "int3", "int4"][self.width() - 1],
            Kind::Image => "image",
            Kind::Sampler => "sampler",
            Kind::Array => "array",
            Kind::Record => "record",
            Kind::Control => "control",
        })
    }
}

/// An image or an array, as a preshader's register refers to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Asset {
    None,
    /// A value by its index. The parameters come first, then the time and the frame, and then the
    /// values that are written in the graph.
    Value(usize),
    /// What the [`Op::Composite`](super::Op::Composite) with this ordinal makes.
    Composite(u32),
}

impl Asset {
    pub(crate) fn to_lanes(self) -> Lanes {
        scalar(match self {
            Asset::None => -1.0,
            Asset::Value(index) => index as f32,
            Asset::Composite(ordinal) => -2.0 - ordinal as f32,
        })
    }

    /// The asset in the first lane of an image, a sampler or an array.
    pub(crate) fn from_lanes([number, ..]: Lanes) -> Asset {
        match number {
            0.0.. => Asset::Value(number as usize),
            ..=-2.0 => Asset::Composite((-2.0 - number) as u32),
            _ => Asset::None,
        }
    }
}
