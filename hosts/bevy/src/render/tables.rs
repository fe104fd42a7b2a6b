//! The store's tables, as storage buffers.

use std::ops::Range;

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use matgraph_store::{Store, TableChange, TableId};

/// Each write makes a staging buffer, which costs about as much as copying so many bytes.
const LEAST_GAP: usize = 32 << 10;

#[derive(Resource, Default)]
pub(super) struct Tables {
    buffers: HashMap<TableId, Buffer>,
    /// The pages of history that were not kept up, since no view had motion vectors.
    outdated: HashSet<TableId>,
    /// Whether a buffer is new, so that the bind groups are stale.
    pub(super) has_new_buffer: bool,
}

impl Tables {
    pub(super) fn buffer(&self, table: TableId) -> Option<&Buffer> {
        self.buffers.get(&table)
    }

    pub(super) fn upload(
        &mut self,
        changes: &[TableChange],
        store: &Store,
        needs_history: bool,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        for change in changes {
            if matches!(change.table, TableId::History(_)) && !needs_history {
                self.outdated.insert(change.table);
            } else {
                self.write(change.table, &change.ranges, store, device, queue);
            }
        }
        if needs_history {
            for table in std::mem::take(&mut self.outdated) {
                let whole = 0..store.table(table).len();
                self.write(table, &[whole], store, device, queue);
            }
        }
    }

    fn write(
        &mut self,
        table: TableId,
        ranges: &[Range<usize>],
        store: &Store,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        let bytes = store.table(table);
        if let Some(buffer) =
            self.buffer(table).filter(|buffer| buffer.size() >= bytes.len() as u64)
        {
            for run in ranges.chunk_by(|before, after| after.start < before.end + LEAST_GAP) {
                let range = run[0].start..run[run.len() - 1].end;
                queue.write_buffer(buffer, range.start as u64, &bytes[range]);
            }
            return;
        }
        let room = (bytes.len().max(256) as u64).next_power_of_two();
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("matgraph table"),
            size: room.min(store.options().binding_bytes & !15),
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        queue.write_buffer(&buffer, 0, bytes);
        self.buffers.insert(table, buffer);
        self.has_new_buffer = true;
    }
}
