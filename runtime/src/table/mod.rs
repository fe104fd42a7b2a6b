//! The store's tables on the GPU: storage buffers, or textures on the downlevel tier.
//!
//! - An upload writes only the ranges that the store's commit lists. Many small ones go in one
//!   compute dispatch, where the device has compute shaders.
//! - A table that outgrows its buffer gets a larger one, which makes every bind group out of date.

mod page;
mod scatter;

use std::ops::Range;

use matgraph_store::{Store, StoreOptions, TableChange, TableId, Tier};
use rustc_hash::FxHashMap;

pub(crate) use self::page::CHUNK_BYTES;
use self::page::{GpuPage, WIDTH};
use self::scatter::Scatter;
use crate::checked::scoped;

/// If a frame has more writes than this, the short ones are scattered by a compute shader.
const MOST_WRITES: usize = 16;
const LONG_RUN: usize = 1024;

/// The first size of a table, in chunks. It is half a megabyte, since a frame in which a buffer
/// grows takes a millisecond longer.
const FIRST_CAPACITY: usize = 1 << 15;

pub(crate) struct GpuTables {
    device: wgpu::Device,
    queue: wgpu::Queue,
    tier: Tier,
    pages: FxHashMap<TableId, GpuPage>,
    scatter: Option<Scatter>,
}

/// What an upload did.
#[derive(Default)]
pub(crate) struct Upload {
    pub(crate) bytes: u64,
    /// Whether a page was replaced, so that bind groups are out of date.
    pub(crate) has_grown: bool,
}

impl GpuTables {
    /// Makes the tables. This cannot fail: if the device is lost or full, the first upload finds
    /// out.
    pub(crate) fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &StoreOptions,
    ) -> GpuTables {
        let tier = options.shader.tier;
        let first = if tier == Tier::Downlevel { WIDTH } else { FIRST_CAPACITY };
        let capacity = first.min(options.binding_bytes as usize / CHUNK_BYTES);
        let history = options.shader.has_history.then_some(TableId::History(0));
        let tables =
            [TableId::Rows, TableId::PreviousRows, TableId::Values(0)].into_iter().chain(history);
        let create = || GpuTables {
            device: device.clone(),
            queue: queue.clone(),
            tier,
            pages: tables
                .map(|table| (table, GpuPage::new(device, table, tier, capacity)))
                .collect(),
            scatter: (tier != Tier::Downlevel).then(|| Scatter::new(device)).flatten(),
        };
        scoped(device, create).0
    }

    pub(crate) fn allocated_bytes(&self) -> u64 {
        self.pages.values().map(|page| (page.capacity() * CHUNK_BYTES) as u64).sum()
    }

    /// What to bind for a table, or `None` until an upload has had that table.
    pub(crate) fn resource(&self, table: TableId) -> Option<wgpu::BindingResource<'_>> {
        self.pages.get(&table).map(GpuPage::resource)
    }

    pub(crate) fn upload(&mut self, store: &Store, changes: Vec<TableChange>) -> Upload {
        let mut upload = Upload::default();
        for TableChange { table, ranges, .. } in changes {
            let chunks: &[[u32; 4]] = bytemuck::cast_slice(store.table(table));
            let in_chunks =
                |bytes: Range<usize>| bytes.start / CHUNK_BYTES..bytes.end / CHUNK_BYTES;
            let mut runs: Vec<Range<usize>> = ranges.into_iter().map(in_chunks).collect();
            if self.pages.get(&table).is_none_or(|page| page.capacity() < chunks.len()) {
                let larger =
                    GpuPage::new(&self.device, table, self.tier, chunks.len().next_power_of_two());
                upload.has_grown |= self.pages.insert(table, larger).is_some();
                runs = std::iter::once(0..chunks.len()).collect();
                self.unbind();
            }
            upload.bytes += runs.iter().map(|run| (run.len() * CHUNK_BYTES) as u64).sum::<u64>();
            self.write(table, chunks, runs);
        }
        upload
    }

    /// Drops what uploads keep for the next one. Call it when a page is replaced, or an upload fails.
    pub(crate) fn unbind(&mut self) {
        if let Some(scatter) = &mut self.scatter {
            scatter.unbind();
        }
    }

    fn write(&mut self, table: TableId, chunks: &[[u32; 4]], mut runs: Vec<Range<usize>>) {
        let page = &self.pages[&table];
        if let (GpuPage::Buffer(buffer), Some(scatter)) = (page, &mut self.scatter)
            && runs.len() > MOST_WRITES
        {
            let short = runs.extract_if(.., |run| run.len() < LONG_RUN).flatten();
            let change = |index: usize| {
                let [x, y, z, w] = chunks[index];
                [index as u32, x, y, z, w]
            };
            scatter.write(
                &self.device,
                &self.queue,
                buffer,
                &short.map(change).collect::<Vec<_>>(),
            );
        }
        for run in runs {
            page.write(&self.queue, run.start, &chunks[run]);
        }
    }
}
