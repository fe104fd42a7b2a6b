//! Counts what a library holds, and the work that it has left.

use matgraph_store::Store;

use crate::gpu::Gpu;

/// Counts of what a library holds. Things in their grace period still count, except instances.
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
    /// The render pipelines of those shaders that are ready.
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
    /// The bytes of the images with their mip levels, and of those whose texels are being copied.
    pub texture_bytes: u64,
    /// The bytes that the last [`upload`](crate::Library::upload) wrote to the table.
    pub uploaded_bytes: u64,
    /// The bytes that it copied to textures, under an image budget.
    pub uploaded_texture_bytes: u64,
}

/// How far the workers are with images and pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The jobs that are not done.
    pub pending: usize,
    /// How many of the pending jobs read an image, or await its file.
    pub pending_images: usize,
    /// The jobs that are done, since the library got its device.
    pub done: usize,
}

impl Stats {
    pub(crate) fn of(store: &Store, gpu: &Gpu) -> Stats {
        let (stored, objects) = (store.stats(), &gpu.batches().objects);
        let built = objects.pipelines.count();
        Stats {
            templates: stored.variants,
            instances: stored.instances,
            programs: stored.programs,
            shaders: built.modules,
            pipelines: built.pipelines,
            textures: gpu.textures.sizes().count(),
            bind_groups: objects.groups.count(),
            row_bytes: stored.row_bytes,
            value_bytes: stored.value_bytes,
            table_capacity: gpu.tables.allocated_bytes(),
            texture_bytes: gpu.textures.sizes().sum::<u64>() + gpu.textures.arriving_bytes(),
            uploaded_texture_bytes: gpu.textures.copied_bytes,
            uploaded_bytes: gpu.uploaded_bytes,
        }
    }
}

impl Progress {
    pub(crate) fn of(gpu: &Gpu) -> Progress {
        let (images, pipelines) = (gpu.textures.work(), gpu.batches().objects.pipelines.work());
        Progress {
            pending: images.pending + pipelines.pending,
            pending_images: images.pending,
            done: images.done + pipelines.done,
        }
    }
}
