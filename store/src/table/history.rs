//! The previous frame's values, for motion vectors. They are at the same chunks as the present
//! ones.
//!
//! A segment that was just made has no past, so its present values stand in. A copied segment has
//! the past of its original.

use std::ops::Range;

use super::chunks::Chunks;

#[derive(Default)]
pub(super) struct History {
    pub(super) values: Chunks<[f32; 4]>,
    /// The segments that were made since the last commit, in order.
    made: Vec<NewSegment>,
    /// The chunks that were written since then. One may repeat.
    written: Vec<usize>,
    /// The chunks that the last commit changed, which become the past at the next commit.
    committed: Vec<(usize, [f32; 4])>,
}

struct NewSegment {
    chunks: Range<usize>,
    /// The start of the segment that this is a copy of.
    original: Option<usize>,
}

impl History {
    pub(super) fn note_segment(&mut self, start: u32, chunks: u32, original: Option<u32>) {
        self.made.push(NewSegment {
            chunks: start as usize..(start + chunks) as usize,
            original: original.map(|start| start as usize),
        });
    }

    pub(super) fn note_write(&mut self, chunk: usize) {
        self.written.push(chunk);
    }

    /// Brings the past up to the last commit, and remembers the present values for the next one.
    pub(super) fn commit(&mut self, present: &[[f32; 4]]) {
        for (chunk, value) in self.committed.drain(..) {
            self.values.edit(chunk..chunk + 1)[0] = value;
        }
        for NewSegment { chunks, original } in self.made.drain(..) {
            self.values.edit(chunks.clone()).copy_from_slice(&present[chunks.clone()]);
            if let Some(start) = original {
                self.values.all.copy_within(start..start + chunks.len(), chunks.start);
            }
        }
        self.committed.extend(self.written.drain(..).map(|chunk| (chunk, present[chunk])));
    }
}
