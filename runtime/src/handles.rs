//! The small `Copy` values by which a host names passes and batches.

use matgraph_store::Owner;

use crate::bindings::GroupKey;
use crate::pipelines::PipelineKey;

slotmap::new_key_type! {
    pub(crate) struct PassKey;
}

/// A stamp of a library's state. While it stays the same, so does every instance's batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Revision {
    pub(crate) device: Owner,
    pub(crate) changes: u64,
}

/// One variant of one of the host's passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    pub(crate) device: Owner,
    pub(crate) key: PassKey,
}

/// A pipeline and a set of textures. Instances with equal batches can share one draw call, and
/// sorting by batch keeps state changes few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Batch {
    pub(crate) priority: i8,
    pub(crate) is_transparent: bool,
    pub(crate) pipeline: PipelineKey,
    /// The bind group, which is null in a pass without materials.
    pub(crate) group: GroupKey,
    pub(crate) stencil: Option<u8>,
    pub(crate) device: Owner,
}

impl Batch {
    /// Whether the batch must be drawn after the opaque ones, from far to near.
    pub fn is_transparent(self) -> bool {
        self.is_transparent
    }

    /// The stencil reference that the material asks for. [`Library::bind`](crate::Library::bind) sets
    /// it, but a render bundle cannot, so set it on the pass that runs the bundle.
    pub fn stencil_reference(self) -> Option<u32> {
        self.stencil.map(u32::from)
    }
}
