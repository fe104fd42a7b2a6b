//! The two storage buffers that shaders read, each with a copy on the CPU.
//!
//! - A row has the program of one instance, and where each of its segments starts.
//! - The values are in chunks of four floats. Chunk 0 has the time and the frame.

use std::ops::Range;

use matgraph_codegen::{Location, SEGMENTS};
use rustc_hash::FxHashMap;

use crate::Error;

const CHUNK_BYTES: u64 = 16;
/// Changed chunks this close go in one write, which costs far more than the bytes between them.
const JOINED_GAP: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    pub(crate) program: u32,
    pub(crate) starts: [u32; SEGMENTS],
}

pub(crate) struct Table {
    rows: Mirror<Row>,
    values: Mirror<[f32; 4]>,
    /// The starts of freed segments, by length.
    free: FxHashMap<u32, Vec<u32>>,
    used_chunks: u32,
}

/// What an upload did.
#[derive(Default)]
pub(crate) struct Upload {
    pub(crate) bytes: u64,
    /// Whether a buffer was replaced, so that bind groups are out of date.
    pub(crate) has_grown: bool,
}

impl Table {
    pub(crate) fn new(device: &wgpu::Device) -> Table {
        let mut values = Mirror::new(device, "matgraph values");
        values.edit(0..1);
        Table {
            rows: Mirror::new(device, "matgraph rows"),
            values,
            free: FxHashMap::default(),
            used_chunks: 0,
        }
    }

    pub(crate) fn row(&self, id: u32) -> Row {
        self.rows.chunks[id as usize]
    }

    pub(crate) fn set_row(&mut self, id: u32, row: Row) {
        let id = id as usize;
        if self.rows.chunks.get(id) != Some(&row) {
            self.rows.edit(id..id + 1)[0] = row;
        }
    }

    pub(crate) fn set_clock(&mut self, seconds: f32, frame: f32) {
        self.values.edit(0..1)[0] = [seconds, frame, 0.0, 0.0];
    }

    pub(crate) fn allocate(&mut self, chunks: u32) -> u32 {
        self.used_chunks += chunks;
        let reused = self.free.get_mut(&chunks).and_then(Vec::pop);
        let start = reused.unwrap_or(self.values.chunks.len() as u32);
        self.values.edit(start as usize..(start + chunks) as usize);
        start
    }

    /// A new segment with the values of the one at `original`.
    pub(crate) fn duplicate(&mut self, original: u32, chunks: u32) -> u32 {
        let start = self.allocate(chunks);
        self.values
            .chunks
            .copy_within(original as usize..(original + chunks) as usize, start as usize);
        start
    }

    pub(crate) fn release(&mut self, start: u32, chunks: u32) {
        self.used_chunks -= chunks;
        if chunks > 0 {
            self.free.entry(chunks).or_default().push(start);
        }
    }

    /// Writes one slot, which never crosses a chunk.
    pub(crate) fn write(&mut self, row: &Row, at: Location, floats: &[f32]) {
        let chunk = (row.starts[usize::from(at.segment)] + at.word / 4) as usize;
        self.values.edit(chunk..chunk + 1)[0][at.word as usize % 4..][..floats.len()]
            .copy_from_slice(floats);
    }

    pub(crate) fn value_bytes(&self) -> u64 {
        u64::from(self.used_chunks) * CHUNK_BYTES
    }

    pub(crate) fn buffers(&self) -> [&wgpu::Buffer; 2] {
        [&self.rows.buffer, &self.values.buffer]
    }

    pub(crate) fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Result<Upload, Error> {
        let limits = device.limits();
        let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let bytes = self.rows.chunks.len().max(self.values.chunks.len()) as u64 * CHUNK_BYTES;
        if bytes > limit {
            return Err(Error::TableFull { bytes, limit });
        }
        let mut upload = Upload::default();
        self.rows.upload(device, queue, limit, &mut upload);
        self.values.upload(device, queue, limit, &mut upload);
        Ok(upload)
    }
}

/// A buffer of 16-byte chunks that knows which of them changed.
struct Mirror<T> {
    label: &'static str,
    chunks: Vec<T>,
    /// A bit for each chunk, so that marking one allocates nothing.
    changed: Vec<u64>,
    buffer: wgpu::Buffer,
}

impl<T: bytemuck::Pod> Mirror<T> {
    fn new(device: &wgpu::Device, label: &'static str) -> Mirror<T> {
        Mirror {
            label,
            chunks: Vec::new(),
            changed: Vec::new(),
            buffer: buffer(device, label, 1 << 14),
        }
    }

    /// The chunks, marked as changed, and added if they are past the end.
    fn edit(&mut self, range: Range<usize>) -> &mut [T] {
        if range.end > self.chunks.len() {
            self.chunks.resize(range.end, T::zeroed());
            self.changed.resize(range.end.div_ceil(64), 0);
        }
        range.clone().for_each(|chunk| self.changed[chunk / 64] |= 1 << (chunk % 64));
        &mut self.chunks[range]
    }

    fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        limit: u64,
        upload: &mut Upload,
    ) {
        let mut runs = take_runs(&mut self.changed);
        let needed = self.chunks.len() as u64 * CHUNK_BYTES;
        if needed > self.buffer.size() {
            self.buffer = buffer(
                device,
                self.label,
                needed.next_power_of_two().min(limit / CHUNK_BYTES * CHUNK_BYTES),
            );
            upload.has_grown = true;
            runs = std::iter::once(0..self.chunks.len()).collect();
        }
        for run in runs {
            upload.bytes += run.len() as u64 * CHUNK_BYTES;
            queue.write_buffer(
                &self.buffer,
                run.start as u64 * CHUNK_BYTES,
                bytemuck::cast_slice(&self.chunks[run]),
            );
        }
    }
}

/// Clears the bits, and returns ranges that cover them.
fn take_runs(bits: &mut [u64]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, word) in bits.iter_mut().enumerate() {
        while *word != 0 {
            let chunk = index * 64 + word.trailing_zeros() as usize;
            *word &= *word - 1;
            match runs.last_mut() {
                Some(run) if chunk - run.end <= JOINED_GAP => run.end = chunk + 1,
                _ => runs.push(chunk..chunk + 1),
            }
        }
    }
    runs
}

fn buffer(device: &wgpu::Device, label: &str, size: u64) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage,
        mapped_at_creation: false,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn near_changes_join_and_far_ones_do_not() {
        let mut bits = [1 << 3 | 1 << 9 | 1 << 63, 1, 0, 1 << 8];
        assert_eq!(super::take_runs(&mut bits), [3..10, 63..65, 200..201]);
        assert_eq!(bits, [0; 4]);
    }
}
