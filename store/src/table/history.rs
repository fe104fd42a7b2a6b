//! The values of the commit before the last, chunk for chunk where the present ones are.
//!
//! A segment that was just made has no past, and stands in for its own. A copy has its original's.

use std::ops::Range;

use super::chunks::Chunks;

#[derive(Default)]
pub(super) struct History {
    pub(super) values: Chunks<[f32; 4]>,
    /// The segments that were made since the last commit, in order.
    made: Vec<NewSegment>,
    /// The chunks that were written since then. One may repeat.
    written: Vec<usize>,
    /// What the last commit changed, which is the past of the next.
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

    /// Brings the past up to the last commit, and remembers the present for the next.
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
