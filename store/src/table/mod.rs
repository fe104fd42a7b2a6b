//! The tables that shaders read, kept on the CPU as bytes for the host to upload. Every write is
//! tracked, so that a commit gives only the ranges that changed.
//!
//! - A row says where each segment of one instance starts, and where its variant's frame values do.
//! - The values are in chunks of four floats. Those that do not fit one binding go into further
//!   pages.
//! - Here a row counts chunks from the first page. A shader binds only one page, so it gets rows
//!   that count from the start of that page.

mod chunks;
mod history;
mod space;

use std::ops::Range;

use matgraph_codegen::{Location, SEGMENTS};

use self::chunks::Chunks;
use self::history::History;
use self::space::Space;
use crate::{Error, StoreOptions};

/// The texels in a line of a table's texture, on the downlevel tier. WebGL2 promises no more.
pub const TABLE_WIDTH: u32 = matgraph_codegen::TABLE_WIDTH;

pub(crate) const CHUNK_BYTES: usize = 16;

/// The most chunks in a page. The start of bytecode in its page is stored as a float, which is
/// exact only up to this.
const MOST_PAGE_CHUNKS: u64 = 1 << 24;

pub(crate) type Row = [u32; SEGMENTS + 1];

/// One of the tables, each of which is a binding: a storage buffer, or on the downlevel tier a
/// texture that is [`TABLE_WIDTH`] texels wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum TableId {
    /// Four `u32`s for each material id.
    Rows,
    /// The rows as they were, for instances that still show a [previous](crate::DrawKey::previous) variant.
    PreviousRows,
    /// A page of the values, in fours of `f32`.
    Values(u32),
    /// A page of the last frame's values, with [`has_history`](crate::ShaderOptions::has_history).
    History(u32),
}

/// The bytes of one table that have changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableChange {
    /// The table. It may have grown, or be new.
    pub table: TableId,
    /// The ranges, in order. Each is a multiple of 16 bytes.
    pub ranges: Vec<Range<usize>>,
}

pub(crate) struct Table {
    rows: Chunks<Row>,
    /// What shaders get in place of `rows`, once there are several pages.
    paged_rows: Option<Vec<Row>>,
    /// The rows of previous looks, counted from the starts of their pages as shaders need.
    previous_rows: Chunks<Row>,
    values: Chunks<[f32; 4]>,
    history: Option<History>,
    pub(crate) space: Space,
}

impl TableId {
    /// Whether the table holds `u32`s. The others hold `f32`s.
    pub fn holds_integers(self) -> bool {
        matches!(self, TableId::Rows | TableId::PreviousRows)
    }
}

impl Table {
    pub(crate) fn new(options: &StoreOptions) -> Table {
        let most_chunks = (options.binding_bytes / CHUNK_BYTES as u64).clamp(1, MOST_PAGE_CHUNKS);
        Table {
            rows: Chunks::default(),
            paged_rows: None,
            previous_rows: Chunks::default(),
            values: Chunks::default(),
            history: options.shader.has_history.then(History::default),
            space: Space::new(1 << most_chunks.ilog2()),
        }
    }

    #[inline]
    pub(crate) fn row(&self, id: u32) -> Row {
        self.rows.all[id as usize]
    }

    #[inline]
    pub(crate) fn set_row(&mut self, id: u32, row: Row) {
        let id = id as usize;
        if self.rows.all.get(id) != Some(&row) {
            self.rows.edit(id..id + 1)[0] = row;
        }
    }

    pub(crate) fn previous_row(&self, id: u32) -> Row {
        self.previous_rows.all[id as usize]
    }

    pub(crate) fn set_previous_row(&mut self, id: u32, row: Row) {
        let id = id as usize;
        self.previous_rows.edit(id..id + 1)[0] = row.map(|start| self.space.in_page(start));
    }

    /// Allocates a segment, in this page if that has room, and returns its start.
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
        self.values.all[start as usize..][..chunks.len()].copy_from_slice(chunks);
        start
    }

    /// A new segment with the values of the one at `original`.
    pub(crate) fn duplicate(&mut self, page: usize, original: u32, chunks: u32) -> u32 {
        let start = self.allocate(page, chunks);
        self.values
            .all
            .copy_within(original as usize..(original + chunks) as usize, start as usize);
        if let Some(history) = &mut self.history {
            history.note_segment(start, chunks, Some(original));
        }
        start
    }

    /// Every page of the values.
    pub(crate) fn values(&self) -> &[[f32; 4]] {
        &self.values.all
    }

    /// The floats of a slot, and those after it.
    pub(crate) fn floats_from(&self, row: &Row, at: Location) -> &[f32] {
        &self.values.all.as_flattened()[word(row, at)..]
    }

    /// Writes one slot, which never crosses a chunk.
    #[inline]
    pub(crate) fn write(&mut self, row: &Row, at: Location, floats: &[f32]) {
        let (chunk, lane) = (word(row, at) / 4, at.word as usize % 4);
        self.values.edit(chunk..chunk + 1)[0][lane..][..floats.len()].copy_from_slice(floats);
        if let Some(history) = &mut self.history {
            history.note_write(chunk);
        }
    }

    /// Checks that one binding can hold this many chunks.
    pub(crate) fn check_fits(&self, chunks: usize) -> Result<(), Error> {
        let bytes = (chunks * CHUNK_BYTES) as u64;
        let limit = u64::from(self.space.page_chunks()) * CHUNK_BYTES as u64;
        if bytes <= limit { Ok(()) } else { Err(Error::TableFull { bytes, limit }) }
    }

    /// A table as of the last commit. One that does not exist is empty.
    pub(crate) fn bytes(&self, table: TableId) -> &[u8] {
        let page_of = |page: u32, chunks| self.page_of(chunks, page);
        match table {
            TableId::Rows => {
                bytemuck::cast_slice(self.paged_rows.as_ref().unwrap_or(&self.rows.all))
            }
            TableId::PreviousRows => bytemuck::cast_slice(&self.previous_rows.all),
            TableId::Values(page) => page_of(page, &self.values.all),
            TableId::History(page) => {
                self.history.as_ref().map_or(&[], |history| page_of(page, &history.values.all))
            }
        }
    }

    fn page_of<'c>(&self, chunks: &'c [[f32; 4]], page: u32) -> &'c [u8] {
        let page = chunks.chunks(self.space.page_chunks() as usize).nth(page as usize);
        bytemuck::cast_slice(page.unwrap_or_default())
    }

    pub(crate) fn commit(&mut self) -> Result<Vec<TableChange>, Error> {
        self.check_fits(self.rows.all.len())?;
        let rows = self.rows.take_changes();
        if self.space.is_paged() {
            // Until now every row was in the first page, and so the same in both lists.
            let paged = self.paged_rows.get_or_insert_with(|| self.rows.all.clone());
            paged.resize(self.rows.all.len(), Row::default());
            for id in rows.iter().cloned().flatten() {
                paged[id] = self.rows.all[id].map(|start| self.space.in_page(start));
            }
        }
        let page_chunks = self.space.page_chunks() as usize;
        let mut changes = Vec::new();
        add_changes(&mut changes, rows, page_chunks, |_| TableId::Rows);
        let previous = self.previous_rows.take_changes();
        add_changes(&mut changes, previous, page_chunks, |_| TableId::PreviousRows);
        add_changes(&mut changes, self.values.take_changes(), page_chunks, TableId::Values);
        if let Some(history) = &mut self.history {
            history.commit(&self.values.all);
            add_changes(&mut changes, history.values.take_changes(), page_chunks, TableId::History);
        }
        Ok(changes)
    }
}

/// Cuts runs of chunks at the ends of pages, and adds them as bytes of each page's table.
fn add_changes(
    changes: &mut Vec<TableChange>,
    runs: Vec<Range<usize>>,
    page_chunks: usize,
    table_of: impl Fn(u32) -> TableId,
) {
    for run in runs {
        for page in run.start / page_chunks..run.end.div_ceil(page_chunks) {
            let within = |chunk: usize| chunk.saturating_sub(page * page_chunks).min(page_chunks);
            let bytes = within(run.start) * CHUNK_BYTES..within(run.end) * CHUNK_BYTES;
            let table = table_of(page as u32);
            match changes.last_mut() {
                Some(last) if last.table == table => last.ranges.push(bytes),
                _ => changes.push(TableChange { table, ranges: vec![bytes] }),
            }
        }
    }
}

/// The position of a slot, in floats from the start of the values.
#[inline]
pub(crate) fn word(row: &Row, at: Location) -> usize {
    4 * row[usize::from(at.segment)] as usize + at.word as usize
}
