//! What a program needs of a pipeline beyond 2D images.
//!
//! Each set of requirements has its own bind group layout and its own interpreter, so the programs that
//! have none pay nothing for the others.

use serde::{Deserialize, Serialize};

use crate::ir::{Dimension, Inst, Op};

/// A bit for each [`Dimension`] that a program reads. 2D images need none, so their bit says
/// instead that the program offsets depth.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Requirements(pub(crate) u8);

/// The binding of the first texture that is not flat. Each is followed by its sampler.
pub const FIRST_SPECIAL_BINDING: u32 = 80;

/// The binding of the last frame's values.
pub const HISTORY_BINDING: u32 = 79;

impl Requirements {
    /// The count of distinct [`layout`](Self::layout)s.
    pub const LAYOUTS: usize = 1 << (Dimension::ALL.len() - 1);
    pub(crate) const MOVES_DEPTH: Requirements = Requirements(1);

    pub(crate) fn of_samples(insts: &[Inst]) -> Requirements {
        let bit =
            |inst: &Inst| if let Op::Fetch(dimension) = inst.op { 1 << dimension as u8 } else { 0 };
        Requirements(insts.iter().map(bit).fold(0, |all, bit| all | bit))
    }

    pub(crate) fn with(self, other: Requirements) -> Requirements {
        Requirements(self.0 | other.0)
    }

    /// Only the requirements that affect the bind group.
    pub fn of_bindings(self) -> Requirements {
        Requirements(self.0 & !Requirements::MOVES_DEPTH.0)
    }

    /// The number of its bind group's layout.
    pub fn layout(self) -> usize {
        usize::from(self.0 >> 1)
    }

    /// Whether pixels have a depth offset.
    pub fn moves_depth(self) -> bool {
        self != self.of_bindings()
    }

    pub(crate) fn dimensions(self) -> impl Iterator<Item = Dimension> {
        Dimension::ALL
            .into_iter()
            .skip(1)
            .filter(move |&dimension| self.0 >> dimension as u8 & 1 != 0)
    }

    /// The bindings that are not flat, in order, each with its number among its kind.
    pub fn special_slots(self) -> impl Iterator<Item = (Dimension, u32)> {
        self.dimensions()
            .flat_map(|dimension| (0..dimension.room() as u32).map(move |at| (dimension, at)))
    }

    /// How many of a host's `textures` are left for flat images.
    pub fn flat_slots(self, textures: u32) -> u32 {
        textures.saturating_sub(self.special_slots().count() as u32)
    }
}
