//! The two tables that shaders read, each with a copy on the CPU.
//!
//! - A row says where each segment of one instance starts, and where its template's frame values do.
//! - The values are in chunks of four floats.

mod history;
mod mirror;
mod scatter;

use matgraph_codegen::{Location, SEGMENTS, ShaderOptions, Tier};
use rustc_hash::FxHashMap;

use self::history::History;
use self::mirror::Mirror;
pub(crate) use self::mirror::{CHUNK_BYTES, Upload};
use self::scatter::Scatter;
use crate::Error;

pub(crate) type Row = [u32; SEGMENTS + 1];

pub(crate) struct Table {
    rows: Mirror<Row>,
    values: Mirror<[f32; 4]>,
    /// The starts of freed segments, by length.
    free: FxHashMap<u32, Vec<u32>>,
    used_chunks: u32,
    scatter: Option<Scatter>,
    history: Option<History>,
}

fn scatter_for(device: &wgpu::Device, tier: Tier) -> Option<Scatter> {
    (tier != Tier::Downlevel).then(|| Scatter::new(device)).flatten()
}

impl Table {
    pub(crate) fn new(
        device: &wgpu::Device,
        &ShaderOptions { tier, has_history, .. }: &ShaderOptions,
    ) -> Table {
        Table {
            history: has_history.then(|| History::new(device, tier)),
            rows: Mirror::new(device, tier, "matgraph rows", wgpu::TextureFormat::Rgba32Uint),
            values: Mirror::new(device, tier, "matgraph values", wgpu::TextureFormat::Rgba32Float),
            free: FxHashMap::default(),
            used_chunks: 0,
            scatter: scatter_for(device, tier),
        }
    }

    /// The next upload writes everything to this device.
    pub(crate) fn move_to(&mut self, device: &wgpu::Device, tier: Tier) {
        self.scatter = scatter_for(device, tier);
        self.rows.move_to(device, tier);
        self.values.move_to(device, tier);
        self.history.iter_mut().for_each(|history| history.values.move_to(device, tier));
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

    pub(crate) fn allocate(&mut self, chunks: u32) -> u32 {
        self.used_chunks += chunks;
        let reused = self.free.get_mut(&chunks).and_then(Vec::pop);
        let start = reused.unwrap_or(self.values.chunks.len() as u32);
        self.values.edit(start as usize..(start + chunks) as usize);
        self.history.iter_mut().for_each(|history| history.note_segment(start, chunks, None));
        start
    }

    /// A new segment with these values.
    pub(crate) fn insert(&mut self, chunks: &[[f32; 4]]) -> u32 {
        let start = self.allocate(chunks.len() as u32);
        self.values.chunks[start as usize..][..chunks.len()].copy_from_slice(chunks);
        start
    }

    /// A new segment with the values of the one at `original`.
    pub(crate) fn duplicate(&mut self, original: u32, chunks: u32) -> u32 {
        let start = self.allocate(chunks);
        self.values
            .chunks
            .copy_within(original as usize..(original + chunks) as usize, start as usize);
        self.history
            .iter_mut()
            .for_each(|history| history.note_segment(start, chunks, Some(original)));
        start
    }

    pub(crate) fn release(&mut self, start: u32, chunks: u32) {
        self.used_chunks -= chunks;
        if chunks > 0 {
            self.free.entry(chunks).or_default().push(start);
        }
    }

    /// The floats of a slot, and those after it.
    pub(crate) fn floats_from(&self, row: &Row, at: Location) -> &[f32] {
        &self.values.chunks.as_flattened()[word(row, at)..]
    }

    /// Writes one slot, which never crosses a chunk.
    pub(crate) fn write(&mut self, row: &Row, at: Location, floats: &[f32]) {
        let (chunk, lane) = (word(row, at) / 4, at.word as usize % 4);
        self.values.edit(chunk..chunk + 1)[0][lane..][..floats.len()].copy_from_slice(floats);
        self.history.iter_mut().for_each(|history| history.note_write(chunk));
    }

    pub(crate) fn value_bytes(&self) -> u64 {
        u64::from(self.used_chunks) * CHUNK_BYTES
    }

    pub(crate) fn allocated_bytes(&self) -> u64 {
        (self.rows.capacity() + self.values.capacity()) as u64 * CHUNK_BYTES
    }

    pub(crate) fn resources(&self) -> [wgpu::BindingResource<'_>; 2] {
        [self.rows.resource(), self.values.resource()]
    }

    pub(crate) fn history_resource(&self) -> Option<wgpu::BindingResource<'_>> {
        self.history.as_ref().map(|history| history.values.resource())
    }

    pub(crate) fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Result<Upload, Error> {
        let (chunks, limit) =
            (self.rows.chunks.len().max(self.values.chunks.len()), self.rows.limit);
        if chunks > limit {
            let [bytes, limit] = [chunks, limit].map(|chunks| chunks as u64 * CHUNK_BYTES);
            return Err(Error::TableFull { bytes, limit });
        }
        let mut upload = Upload::default();
        self.rows.upload(device, queue, self.scatter.as_ref(), &mut upload);
        self.values.upload(device, queue, self.scatter.as_ref(), &mut upload);
        if let Some(history) = &mut self.history {
            history.fill(&self.values.chunks);
            history.values.upload(device, queue, self.scatter.as_ref(), &mut upload);
            history.advance(&self.values.chunks);
        }
        Ok(upload)
    }
}

/// Floats from the start of the values.
pub(crate) fn word(row: &Row, at: Location) -> usize {
    4 * row[usize::from(at.segment)] as usize + at.word as usize
}
