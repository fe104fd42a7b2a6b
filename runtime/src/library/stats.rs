//! Counts what a library holds.

use super::Library;
use crate::table::CHUNK_BYTES;

/// What a library holds. What is in its grace period still counts, but for instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Compiled variants of graphs.
    pub templates: usize,
    /// Instances, each template's own included.
    pub instances: usize,
    /// Distinct programs, before any are merged.
    pub programs: usize,
    /// Shader modules of materials, over all passes. The interpreter's count too.
    pub shaders: usize,
    /// Render pipelines of those that are ready.
    pub pipelines: usize,
    /// Images on the GPU, without the host's.
    pub textures: usize,
    /// Material bind groups.
    pub bind_groups: usize,
    /// The bytes of the table that hold rows.
    pub row_bytes: u64,
    /// The bytes of the table that hold values.
    pub value_bytes: u64,
    /// The bytes that the table has room for on the GPU. Freed room is used again, and not given back.
    pub table_capacity: u64,
    /// The bytes of the images, with their mip levels.
    pub texture_bytes: u64,
    /// The bytes that the last [`Library::upload`] wrote to the table.
    pub uploaded_bytes: u64,
}

impl Library {
    /// Counts what the library holds.
    pub fn stats(&self) -> Stats {
        let [shaders, pipelines] = self.pipelines.counts();
        Stats {
            templates: self.families.values().map(|family| family.variants.len()).sum(),
            instances: self.instances.live_count(),
            programs: self.programs.len(),
            shaders,
            pipelines,
            textures: self.textures.sizes().count(),
            bind_groups: self.bindings.group_count(),
            row_bytes: self.instances.records.len() as u64 * CHUNK_BYTES,
            value_bytes: self.table.space.used_chunks() * CHUNK_BYTES,
            table_capacity: self.table.allocated_bytes(),
            texture_bytes: self.textures.sizes().sum(),
            uploaded_bytes: self.uploaded_bytes,
        }
    }
}
