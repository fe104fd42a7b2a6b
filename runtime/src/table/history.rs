//! The values of the upload before the last, chunk for chunk where the present ones are.
//!
//! A segment that was just made has no past, and stands in for its own. A copy has its original's.

use std::ops::Range;

use matgraph_codegen::Tier;

use super::mirror::Mirror;

pub(super) struct PreviousValues {
    pub(super) values: Mirror<[f32; 4]>,
    /// Since the last upload, in order: each new segment, and the start of what it is a copy of.
    made: Vec<(Range<usize>, Option<usize>)>,
    /// The chunks that were written since then. One may repeat.
    written: Vec<usize>,
}

impl PreviousValues {
    pub(super) fn new(device: &wgpu::Device, tier: Tier) -> PreviousValues {
        let values =
            Mirror::new(device, tier, "matgraph history", wgpu::TextureFormat::Rgba32Float);
        PreviousValues { values, made: Vec::new(), written: Vec::new() }
    }

    pub(super) fn note_segment(&mut self, start: u32, chunks: u32, original: Option<u32>) {
        self.made.push((
            start as usize..(start + chunks) as usize,
            original.map(|start| start as usize),
        ));
    }

    pub(super) fn note_write(&mut self, chunk: usize) {
        self.written.push(chunk);
    }

    /// Before an upload, gives the new segments their past.
    pub(super) fn fill(&mut self, present: &[[f32; 4]]) {
        for (range, original) in self.made.drain(..) {
            self.values.edit(range.clone()).copy_from_slice(&present[range.clone()]);
            if let Some(start) = original {
                self.values.chunks.copy_within(start..start + range.len(), range.start);
            }
        }
    }

    /// After an upload, makes the present the past of the next.
    pub(super) fn advance(&mut self, present: &[[f32; 4]]) {
        for chunk in self.written.drain(..) {
            self.values.edit(chunk..chunk + 1)[0] = present[chunk];
        }
    }
}
