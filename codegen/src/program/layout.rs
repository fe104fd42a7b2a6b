//! Where slots go in an instance's data.
//!
//! Each field of the surface has the same place in every program, so that shaders which read only
//! fields, as those of depth passes do, come out equal.

use std::sync::LazyLock;

use crate::ir::{Location, Op};
use crate::program::surface::Field;

/// How many segments an instance's data has. An instance copies only those that its overrides
/// reach.
pub const SEGMENTS: usize = 3;
/// The segment of the values that the per-pixel code reads.
pub(crate) const PATTERN: u8 = 0;
/// The segment of the fields that instances most often override.
pub(crate) const BASE: u8 = 1;
pub(crate) const LAYERS: u8 = 2;
/// The segment of the values that depend on globals alone, which all instances of a template share.
/// Its first chunk holds the template's case in its shader, and where its bytecode starts.
pub const FRAME: u8 = SEGMENTS as u8;

/// Packs slots into chunks of four floats.
#[derive(Clone, Default)]
pub(crate) struct SlotAllocator {
    pub(crate) chunks: u32,
    /// For each count of free floats from 1 to 3, the chunks that have that many.
    open: [Vec<u32>; 3],
}

impl SlotAllocator {
    pub(crate) fn allocate(&mut self, width: usize) -> u32 {
        let tightest = (width..4).find_map(|free| Some((self.open[free - 1].pop()?, free)));
        let (chunk, free) = tightest.unwrap_or_else(|| (self.allocate_chunks(1) / 4, 4));
        if free > width {
            self.open[free - width - 1].push(chunk);
        }
        chunk * 4 + 4 - free as u32
    }

    pub(crate) fn allocate_chunks(&mut self, count: u32) -> u32 {
        self.chunks += count;
        (self.chunks - count) * 4
    }
}

/// The slots of one program. It starts with those of the fields.
pub(crate) struct Layout {
    allocators: [SlotAllocator; SEGMENTS + 1],
    pub(crate) sampler_slots: u32,
}

impl Field {
    /// The field's fixed slot. Normals and tangents nearly always vary, and so have none. Nor do
    /// optional fields.
    pub(crate) fn location(self) -> Option<Location> {
        let Field::Host(position) = self else { return FIELDS.locations[self.index()] };
        let chunk = FIELDS.allocators[usize::from(BASE)].chunks + u32::from(position / 2);
        Some(Location { segment: BASE, word: 4 * chunk + 3 * u32::from(position % 2) })
    }
}

impl Layout {
    pub(crate) fn new(host_fields: u8) -> Layout {
        let mut allocators = FIELDS.allocators.clone();
        allocators[usize::from(BASE)].allocate_chunks((host_fields / 2).into());
        Layout { allocators, sampler_slots: 0 }
    }

    pub(crate) fn allocate(&mut self, segment: u8, width: usize) -> Location {
        Location { segment, word: self.allocators[usize::from(segment)].allocate(width) }
    }

    /// Allocates a slot for a value that the preshader computes. Returns the operation with which a
    /// program reads it, and its location.
    pub(crate) fn allocate_leaf(&mut self, leaf: Op, width: usize) -> Option<(Op, Location)> {
        let segment = if matches!(leaf, Op::Global { .. }) { FRAME } else { PATTERN };
        match leaf {
            Op::Literal | Op::Global { .. } => {
                Some(self.allocate(segment, width)).map(|at| (Op::Slot(at), at))
            }
            Op::Sampler { .. } => {
                self.sampler_slots += 1;
                Some(self.allocate(segment, 2))
                    .map(|at| (Op::SamplerSlot(at, self.sampler_slots - 1), at))
            }
            Op::Array { length, is_global } => {
                let segment = if is_global { FRAME } else { PATTERN };
                let at = Location {
                    segment,
                    word: self.allocators[usize::from(segment)].allocate_chunks(length.into()),
                };
                Some((Op::Table(at, length), at))
            }
            _ => None,
        }
    }

    pub(crate) fn chunks(&self) -> [u32; SEGMENTS + 1] {
        self.allocators.each_ref().map(|allocator| allocator.chunks)
    }
}

pub(crate) struct FieldLayout {
    /// The fixed slot of each field of the surface.
    pub(crate) locations: Vec<Option<Location>>,
    /// The allocator of each segment, after the fields have been placed.
    allocators: [SlotAllocator; SEGMENTS + 1],
}

pub(crate) static FIELDS: LazyLock<FieldLayout> = LazyLock::new(|| {
    let mut allocators: [SlotAllocator; SEGMENTS + 1] = Default::default();
    allocators[usize::from(FRAME)].allocate_chunks(1);
    let place = |field: &Field| {
        let (segment, width) = (field.info().segment, field.info().width);
        (!field.is_direction() && !field.is_optional())
            .then(|| Location { segment, word: allocators[usize::from(segment)].allocate(width) })
    };
    FieldLayout { locations: Field::ALL.iter().map(place).collect(), allocators }
});
