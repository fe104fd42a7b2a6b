//! One page of chunks on the GPU.

use matgraph_store::{TABLE_WIDTH, TableId, Tier};

pub(crate) const CHUNK_BYTES: usize = 16;
pub(super) const WIDTH: usize = TABLE_WIDTH as usize;

pub(super) enum GpuPage {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
}

impl GpuPage {
    /// Makes a page: a texture on the downlevel tier, and otherwise a storage buffer.
    pub(super) fn new(device: &wgpu::Device, table: TableId, tier: Tier, chunks: usize) -> GpuPage {
        let label = &format!("matgraph table {table:?}");
        if tier != Tier::Downlevel {
            return GpuPage::Buffer(device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size: (chunks * CHUNK_BYTES) as u64,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }));
        }
        let format = if table.holds_integers() {
            wgpu::TextureFormat::Rgba32Uint
        } else {
            wgpu::TextureFormat::Rgba32Float
        };
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                width: TABLE_WIDTH,
                height: chunks.div_ceil(WIDTH) as u32,
                depth_or_array_layers: 1,
            },
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            ..crate::versions::texture_descriptor(format)
        });
        GpuPage::Texture(texture.create_view(&Default::default()))
    }

    pub(super) fn capacity(&self) -> usize {
        match self {
            GpuPage::Buffer(buffer) => buffer.size() as usize / CHUNK_BYTES,
            GpuPage::Texture(view) => WIDTH * view.texture().height() as usize,
        }
    }

    pub(super) fn resource(&self) -> wgpu::BindingResource<'_> {
        match self {
            GpuPage::Buffer(buffer) => buffer.as_entire_binding(),
            GpuPage::Texture(view) => wgpu::BindingResource::TextureView(view),
        }
    }

    pub(super) fn write(&self, queue: &wgpu::Queue, start: usize, chunks: &[[u32; 4]]) {
        match self {
            GpuPage::Buffer(buffer) => queue.write_buffer(
                buffer,
                (start * CHUNK_BYTES) as u64,
                bytemuck::cast_slice(chunks),
            ),
            GpuPage::Texture(view) => write_lines(queue, view.texture(), start, chunks),
        }
    }
}

fn write_lines(queue: &wgpu::Queue, texture: &wgpu::Texture, start: usize, chunks: &[[u32; 4]]) {
    let end = start + chunks.len();
    for line in start / WIDTH..end.div_ceil(WIDTH) {
        let part = start.max(line * WIDTH)..end.min((line + 1) * WIDTH);
        let origin = wgpu::Origin3d { x: (part.start % WIDTH) as u32, y: line as u32, z: 0 };
        let size = wgpu::Extent3d { width: part.len() as u32, ..Default::default() };
        let target = wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() };
        let bytes = bytemuck::cast_slice(&chunks[part.start - start..part.end - start]);
        queue.write_texture(target, bytes, Default::default(), size);
    }
}
