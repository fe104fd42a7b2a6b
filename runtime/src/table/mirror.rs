//! A list of 16-byte chunks on the CPU, and its copy on the GPU, in as many pages as it takes.

use std::ops::Range;

use matgraph_codegen::Tier;

use super::page::{CHUNK_BYTES, GpuPage, WIDTH};
use super::scatter::Scatter;

/// Changed chunks this close go in one write, which costs far more than the bytes between them.
const JOINED_GAP: usize = 16;

/// With more writes than this, those that are not long are scattered.
const MOST_WRITES: usize = 16;
const LONG_RUN: usize = 1024;

/// Half a megabyte, since a frame in which a buffer grows takes a millisecond longer.
const FIRST_CAPACITY: usize = 1 << 15;

/// A float holds the start of bytecode in its page.
const MOST_PAGE_CHUNKS: usize = 1 << 24;

pub(super) struct Mirror<T> {
    label: &'static str,
    /// Of the textures, on a tier that has no storage buffers.
    format: Option<wgpu::TextureFormat>,
    pub(super) chunks: Vec<T>,
    /// The most chunks that one binding takes. It is a power of two.
    pub(super) page_chunks: usize,
    /// The bits of each word that the GPU gets, unless it gets all.
    pub(super) mask: Option<u32>,
    /// A bit for each chunk, so that marking one allocates nothing.
    changed: Vec<u64>,
    /// By page.
    pages: Vec<GpuPage>,
}

/// What an upload did.
#[derive(Default)]
pub(crate) struct Upload {
    pub(crate) bytes: u64,
    /// Whether a page was replaced, so that bind groups are out of date.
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
        let (format, limit, first) = match tier {
            Tier::Downlevel => {
                (Some(format), WIDTH * limits.max_texture_dimension_2d as usize, WIDTH)
            }
            _ => {
                let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
                (None, (bytes / CHUNK_BYTES) as usize, FIRST_CAPACITY)
            }
        };
        let page_chunks = 1 << limit.clamp(1, MOST_PAGE_CHUNKS).ilog2();
        Mirror {
            label,
            format,
            chunks: Vec::new(),
            page_chunks,
            mask: None,
            changed: Vec::new(),
            pages: vec![GpuPage::new(device, label, format, first.min(page_chunks))],
        }
    }

    /// The chunks, marked as changed, and added if they are past the end.
    pub(super) fn edit(&mut self, range: Range<usize>) -> &mut [T] {
        if range.end > self.chunks.len() {
            self.chunks.resize(range.end, T::zeroed());
            self.changed.resize(range.end.div_ceil(64), 0);
        }
        for chunk in range.clone() {
            self.changed[chunk / 64] |= 1 << (chunk % 64);
        }
        &mut self.chunks[range]
    }

    pub(super) fn capacity(&self) -> usize {
        self.pages.iter().map(GpuPage::capacity).sum()
    }

    pub(super) fn resource(&self, page: usize) -> Option<wgpu::BindingResource<'_>> {
        self.pages.get(page).map(GpuPage::resource)
    }

    pub(super) fn upload(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        scatter: Option<&Scatter>,
        upload: &mut Upload,
    ) {
        let changed = take_runs(&mut self.changed);
        for (page, chunks) in self.chunks.chunks(self.page_chunks).enumerate() {
            let within = |at: usize| at.saturating_sub(page * self.page_chunks).min(chunks.len());
            let parts = changed.iter().map(|run| within(run.start)..within(run.end));
            let mut runs: Vec<_> = parts.filter(|run| !run.is_empty()).collect();
            if self.pages.get(page).is_none_or(|gpu_page| gpu_page.capacity() < chunks.len()) {
                let capacity = chunks.len().next_power_of_two();
                let larger = GpuPage::new(device, self.label, self.format, capacity);
                match self.pages.get_mut(page) {
                    Some(gpu_page) => *gpu_page = larger,
                    None => self.pages.push(larger),
                }
                upload.has_grown = true;
                runs = std::iter::once(0..chunks.len()).collect();
            }
            upload.bytes += runs.iter().map(|run| run.len() as u64 * CHUNK_BYTES).sum::<u64>();

            let masked = |chunk: &T| {
                bytemuck::cast::<T, [u32; 4]>(*chunk).map(|word| word & self.mask.unwrap_or(!0))
            };
            let gpu_page = &self.pages[page];
            if let (GpuPage::Buffer(buffer), Some(scatter)) = (gpu_page, scatter)
                && runs.len() > MOST_WRITES
            {
                let short = runs.extract_if(.., |run| run.len() < LONG_RUN).flatten();
                let change = |index: usize| {
                    let [x, y, z, w] = masked(&chunks[index]);
                    [index as u32, x, y, z, w]
                };
                scatter.write(device, queue, buffer, &short.map(change).collect::<Vec<_>>());
            }
            for run in runs {
                let (start, run) = (run.start, &chunks[run]);
                match self.mask {
                    Some(_) => {
                        gpu_page.write(queue, start, &Vec::from_iter(run.iter().map(masked)))
                    }
                    None => gpu_page.write(queue, start, bytemuck::cast_slice(run)),
                }
            }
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
