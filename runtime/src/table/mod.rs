//! The two tables that shaders read, each with a copy on the CPU.
//!
//! - A row says where each segment of one instance starts, and where its template's frame values do.
//! - The values are in chunks of four floats. Those past one binding go into further pages.

mod history;
mod mirror;
mod page;
mod scatter;
mod space;

use matgraph_codegen::{Location, SEGMENTS, ShaderOptions, Tier};

use self::history::PreviousValues;
use self::mirror::Mirror;
pub(crate) use self::mirror::Upload;
pub(crate) use self::page::CHUNK_BYTES;
use self::scatter::Scatter;
use self::space::Space;
use crate::Error;
use crate::checked::scoped;

pub(crate) type Row = [u32; SEGMENTS + 1];

pub(crate) struct Table {
    rows: Mirror<Row>,
    values: Mirror<[f32; 4]>,
    pub(crate) space: Space,
    scatter: Option<Scatter>,
    history: Option<PreviousValues>,
}

impl Table {
    /// If the device is lost or full, the first upload finds out.
    pub(crate) fn new(device: &wgpu::Device, options: &ShaderOptions) -> Table {
        scoped(device, || Table::create(device, options)).0
    }

    fn create(
        device: &wgpu::Device,
        &ShaderOptions { tier, has_history, .. }: &ShaderOptions,
    ) -> Table {
        let values = Mirror::new(device, tier, "matgraph values", wgpu::TextureFormat::Rgba32Float);
        Table {
            history: has_history.then(|| PreviousValues::new(device, tier)),
            rows: Mirror::new(device, tier, "matgraph rows", wgpu::TextureFormat::Rgba32Uint),
            space: Space::new(values.page_chunks as u32),
            values,
            scatter: (tier != Tier::Downlevel).then(|| Scatter::new(device)).flatten(),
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

    /// The start of a new segment, in this page if that has room.
    pub(crate) fn allocate(&mut self, page: usize, chunks: u32) -> u32 {
        let start = self.space.allocate(page, chunks);
        self.values.edit(start as usize..(start + chunks) as usize);
        if let Some(history) = &mut self.history {
            history.note_segment(start, chunks, None);
        }
        start
    }

    /// A new segment with these values.
    pub(crate) fn insert(&mut self, page: usize, chunks: &[[f32; 4]]) -> u32 {
        let start = self.allocate(page, chunks.len() as u32);
        self.values.chunks[start as usize..][..chunks.len()].copy_from_slice(chunks);
        start
    }

    /// A new segment with the values of the one at `original`.
    pub(crate) fn duplicate(&mut self, page: usize, original: u32, chunks: u32) -> u32 {
        let start = self.allocate(page, chunks);
        self.values
            .chunks
            .copy_within(original as usize..(original + chunks) as usize, start as usize);
        if let Some(history) = &mut self.history {
            history.note_segment(start, chunks, Some(original));
        }
        start
    }

    /// The floats of a slot, and those after it.
    pub(crate) fn floats_from(&self, row: &Row, at: Location) -> &[f32] {
        &self.values.chunks.as_flattened()[word(row, at)..]
    }

    /// Writes one slot, which never crosses a chunk.
    pub(crate) fn write(&mut self, row: &Row, at: Location, floats: &[f32]) {
        let (chunk, lane) = (word(row, at) / 4, at.word as usize % 4);
        self.values.edit(chunk..chunk + 1)[0][lane..][..floats.len()].copy_from_slice(floats);
        if let Some(history) = &mut self.history {
            history.note_write(chunk);
        }
    }

    pub(crate) fn allocated_bytes(&self) -> u64 {
        (self.rows.capacity() + self.values.capacity()) as u64 * CHUNK_BYTES
    }

    /// The rows, and one page of values. `None` until the first upload that has that page.
    pub(crate) fn resources(&self, page: usize) -> Option<[wgpu::BindingResource<'_>; 2]> {
        Some([self.rows.resource(0)?, self.values.resource(page)?])
    }

    pub(crate) fn history_resource(&self, page: usize) -> Option<wgpu::BindingResource<'_>> {
        self.history.as_ref()?.values.resource(page)
    }

    /// Whether one binding holds so many chunks.
    pub(crate) fn check_fits(&self, chunks: usize) -> Result<(), Error> {
        let [bytes, limit] = [chunks, self.values.page_chunks].map(|n| n as u64 * CHUNK_BYTES);
        if bytes <= limit { Ok(()) } else { Err(Error::TableFull { bytes, limit }) }
    }

    pub(crate) fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Result<Upload, Error> {
        self.check_fits(self.rows.chunks.len())?;
        self.rows.mask = self.space.is_paged().then(|| self.space.in_page(u32::MAX));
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
