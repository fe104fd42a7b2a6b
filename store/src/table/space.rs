//! Allocates the chunks of the table of values.
//!
//! The CPU sees one list, and the GPU sees one page of it at a time. No segment crosses into the
//! next page, unless it is longer than a page.

use rustc_hash::FxHashMap;

pub(crate) struct Space {
    /// A page has two to the power of this many chunks.
    page_bits: u32,
    pages: Vec<Page>,
}

#[derive(Default)]
struct Page {
    /// The chunks from here on were never handed out.
    end: u32,
    used: u32,
    /// The starts of freed segments, by length.
    free: FxHashMap<u32, Vec<u32>>,
}

impl Space {
    /// An empty space. `page_chunks` must be a power of two.
    pub(super) fn new(page_chunks: u32) -> Space {
        Space { page_bits: page_chunks.ilog2(), pages: vec![Page::default()] }
    }

    pub(crate) fn page_chunks(&self) -> u32 {
        1 << self.page_bits
    }

    pub(crate) fn is_paged(&self) -> bool {
        self.pages.len() > 1
    }

    pub(crate) fn page_of(&self, start: u32) -> usize {
        (start >> self.page_bits) as usize
    }

    /// Where a shader finds a chunk in its page.
    pub(crate) fn in_page(&self, start: u32) -> u32 {
        start & (self.page_chunks() - 1)
    }

    pub(crate) fn has_room(&self, page: usize, chunks: u32) -> bool {
        self.pages[page].end + chunks <= self.page_chunks()
    }

    /// The first page that has room, or a new one.
    pub(crate) fn page_for(&mut self, chunks: u32) -> usize {
        let (count, end) = (self.pages.len(), self.page_chunks());
        (0..count).find(|&page| self.has_room(page, chunks)).unwrap_or_else(|| {
            let overlapped = (1..chunks.div_ceil(end)).map(|_| Page { end, ..Page::default() });
            self.pages.extend([Page::default()].into_iter().chain(overlapped));
            count
        })
    }

    /// The start of a new segment, in the `wanted` page if that has room.
    pub(super) fn allocate(&mut self, wanted: usize, chunks: u32) -> u32 {
        if let Some(start) = self.pages[wanted].free.get_mut(&chunks).and_then(Vec::pop) {
            self.pages[wanted].used += chunks;
            return start;
        }
        let index = if self.has_room(wanted, chunks) { wanted } else { self.page_for(chunks) };
        let page = &mut self.pages[index];
        page.used += chunks;
        page.end += chunks;
        ((index as u32) << self.page_bits) + page.end - chunks
    }

    pub(crate) fn release(&mut self, start: u32, chunks: u32) {
        if chunks == 0 {
            return;
        }
        let index = self.page_of(start);
        let page = &mut self.pages[index];
        page.used -= chunks;
        match page.used {
            0 => *page = Page::default(),
            _ => page.free.entry(chunks).or_default().push(start),
        }
    }

    pub(crate) fn used_chunks(&self) -> u64 {
        self.pages.iter().map(|page| u64::from(page.used)).sum()
    }
}
