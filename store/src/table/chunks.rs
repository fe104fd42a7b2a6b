//! A list of 16-byte chunks that knows which of them have changed.

use std::ops::Range;

/// Changed chunks that are this close go in one range, since another write costs far more than the
/// bytes between them.
const JOINED_GAP: usize = 16;

#[derive(Default)]
pub(super) struct Chunks<T> {
    pub(super) all: Vec<T>,
    /// A bit for each chunk, so that marking one allocates nothing.
    changed: Vec<u64>,
}

impl<T: bytemuck::Pod> Chunks<T> {
    /// Returns some chunks for editing, and marks them as changed. The list grows if they are past
    /// its end.
    #[inline]
    pub(super) fn edit(&mut self, range: Range<usize>) -> &mut [T] {
        if range.end > self.all.len() {
            self.all.resize(range.end, T::zeroed());
            self.changed.resize(range.end.div_ceil(64), 0);
        }
        for chunk in range.clone() {
            self.changed[chunk / 64] |= 1 << (chunk % 64);
        }
        &mut self.all[range]
    }

    /// Ranges that cover the chunks which have changed since the last call.
    pub(super) fn take_changes(&mut self) -> Vec<Range<usize>> {
        take_runs(&mut self.changed)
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
