//! A list of 16-byte chunks on the CPU, and its copy in a storage buffer or a texture.

use std::ops::Range;

use matgraph_codegen::{TABLE_WIDTH, Tier};

pub(crate) const CHUNK_BYTES: u64 = 16;
const WIDTH: usize = TABLE_WIDTH as usize;
/// Changed chunks this close go in one write, which costs far more than the bytes between them.
const JOINED_GAP: usize = 16;

/// With more writes than this, those that are not long are scattered.
const MOST_WRITES: usize = 16;
const LONG_RUN: usize = 1024;

/// Half a megabyte, since a frame in which a buffer grows takes a millisecond longer.
const FIRST_CAPACITY: usize = 1 << 15;

pub(super) struct Mirror<T> {
    label: &'static str,
    format: wgpu::TextureFormat,
    pub(super) chunks: Vec<T>,
    /// The most chunks that the device can bind.
    pub(super) limit: usize,
    /// A bit for each chunk, so that marking one allocates nothing.
    changed: Vec<u64>,
    store: Store,
}

enum Store {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
}

/// What an upload did.
#[derive(Default)]
pub(crate) struct Upload {
    pub(crate) bytes: u64,
    /// Whether a store was replaced, so that bind groups are out of date.
    pub(crate) has_grown: bool,
}

impl<T: bytemuck::Pod> Mirror<T> {
    pub(super) fn new(
        device: &wgpu::Device,
        tier: Tier,
        label: &'static str,
        format: wgpu::TextureFormat,
    ) -> Mirror<T> {
        let limits = device.limits();
        let (limit, store) = match tier {
            Tier::Downlevel => (
                WIDTH * limits.max_texture_dimension_2d as usize,
                texture(device, label, format, WIDTH),
            ),
            _ => {
                let limit = (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
                    / CHUNK_BYTES) as usize;
                (limit, buffer(device, label, FIRST_CAPACITY.min(limit)))
            }
        };
        Mirror { label, format, chunks: Vec::new(), limit, changed: Vec::new(), store }
    }

    pub(super) fn move_to(&mut self, device: &wgpu::Device, tier: Tier) {
        let old = std::mem::replace(self, Mirror::new(device, tier, self.label, self.format));
        self.edit(0..old.chunks.len()).copy_from_slice(&old.chunks);
    }

    /// The chunks, marked as changed, and added if they are past the end.
    pub(super) fn edit(&mut self, range: Range<usize>) -> &mut [T] {
        if range.end > self.chunks.len() {
            self.chunks.resize(range.end, T::zeroed());
            self.changed.resize(range.end.div_ceil(64), 0);
        }
        range.clone().for_each(|chunk| self.changed[chunk / 64] |= 1 << (chunk % 64));
        &mut self.chunks[range]
    }

    pub(super) fn capacity(&self) -> usize {
        match &self.store {
            Store::Buffer(buffer) => (buffer.size() / CHUNK_BYTES) as usize,
            Store::Texture(view) => WIDTH * view.texture().height() as usize,
        }
    }

    pub(super) fn resource(&self) -> wgpu::BindingResource<'_> {
        match &self.store {
            Store::Buffer(buffer) => buffer.as_entire_binding(),
            Store::Texture(view) => wgpu::BindingResource::TextureView(view),
        }
    }

    pub(super) fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        scatter: Option<&super::scatter::Scatter>,
        upload: &mut Upload,
    ) {
        let mut runs = take_runs(&mut self.changed);
        if self.chunks.len() > self.capacity() {
            let capacity = self.chunks.len().next_power_of_two().min(self.limit);
            self.store = match self.store {
                Store::Buffer(_) => buffer(device, self.label, capacity),
                Store::Texture(_) => texture(device, self.label, self.format, capacity),
            };
            upload.has_grown = true;
            runs = std::iter::once(0..self.chunks.len()).collect();
        }
        upload.bytes += runs.iter().map(|run| run.len() as u64 * CHUNK_BYTES).sum::<u64>();
        if let (Store::Buffer(buffer), Some(scatter)) =
            (&self.store, scatter.filter(|_| runs.len() > MOST_WRITES))
        {
            let short = runs.extract_if(.., |run| run.len() < LONG_RUN).flatten();
            let change = |index: usize| {
                let [x, y, z, w] = bytemuck::cast(self.chunks[index]);
                [index as u32, x, y, z, w]
            };
            scatter.write(device, queue, buffer, &short.map(change).collect::<Vec<_>>());
        }
        for run in runs {
            match &self.store {
                Store::Buffer(buffer) => queue.write_buffer(
                    buffer,
                    run.start as u64 * CHUNK_BYTES,
                    bytemuck::cast_slice(&self.chunks[run]),
                ),
                Store::Texture(view) => self.write_lines(queue, view.texture(), run),
            }
        }
    }

    fn write_lines(&self, queue: &wgpu::Queue, texture: &wgpu::Texture, run: Range<usize>) {
        for line in run.start / WIDTH..run.end.div_ceil(WIDTH) {
            let part = run.start.max(line * WIDTH)..run.end.min((line + 1) * WIDTH);
            let origin = wgpu::Origin3d { x: (part.start % WIDTH) as u32, y: line as u32, z: 0 };
            let size = wgpu::Extent3d { width: part.len() as u32, ..Default::default() };
            let target = wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() };
            queue.write_texture(
                target,
                bytemuck::cast_slice(&self.chunks[part]),
                Default::default(),
                size,
            );
        }
    }
}

/// Clears the bits, and returns ranges that cover them.
fn take_runs(bits: &mut [u64]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, word) in bits.iter_mut().enumerate() {
        while *word != 0 {
            let first = word.trailing_zeros();
            let start = index * 64 + first as usize;
            let end = start + (*word >> first).trailing_ones() as usize;
            // The carry clears the lowest run of ones.
            *word &= word.wrapping_add(1 << first);
            match runs.last_mut() {
                Some(run) if start - run.end <= JOINED_GAP => run.end = end,
                _ => runs.push(start..end),
            }
        }
    }
    runs
}

fn buffer(device: &wgpu::Device, label: &str, chunks: usize) -> Store {
    Store::Buffer(device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: chunks as u64 * CHUNK_BYTES,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    }))
}

fn texture(
    device: &wgpu::Device,
    label: &str,
    format: wgpu::TextureFormat,
    chunks: usize,
) -> Store {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d {
            width: TABLE_WIDTH,
            height: (chunks / WIDTH) as u32,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    });
    Store::Texture(texture.create_view(&Default::default()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn near_changes_join_and_far_ones_do_not() {
        let mut bits = [1 << 3 | 1 << 9 | 1 << 63, 1, 0, 1 << 8];
        assert_eq!(super::take_runs(&mut bits), [3..10, 63..65, 200..201]);
        assert_eq!(bits, [0; 4]);
        assert_eq!(super::take_runs(&mut [0b1110, 0, u64::MAX, 0b11]), [1..4, 128..194]);
    }
}
