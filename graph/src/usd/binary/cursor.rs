//! Reads the numbers of a binary layer, and never past its end.

use super::damaged;
use crate::Diagnostic;
use crate::usd::budget::Budget;

pub(super) struct Cursor<'b> {
    bytes: &'b [u8],
    pub(super) at: u64,
}

impl<'b> Cursor<'b> {
    pub(super) fn new(bytes: &'b [u8], at: u64) -> Cursor<'b> {
        Cursor { bytes, at }
    }

    pub(super) fn take(&mut self, length: usize) -> Result<&'b [u8], Diagnostic> {
        let rest = usize::try_from(self.at).ok().and_then(|at| self.bytes.get(at..));
        let taken = rest.and_then(|rest| rest.get(..length)).ok_or_else(|| self.past_end())?;
        self.at += length as u64;
        Ok(taken)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Diagnostic> {
        self.take(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub(super) fn index(&mut self) -> Result<usize, Diagnostic> {
        self.array().map(|bytes| u32::from_le_bytes(bytes) as usize)
    }

    pub(super) fn word(&mut self) -> Result<u64, Diagnostic> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn double(&mut self) -> Result<f64, Diagnostic> {
        self.array().map(f64::from_le_bytes)
    }

    /// Reads a count of bytes or of items. No valid count exceeds what LZ4 can pack into the file,
    /// at four small integers to a byte.
    pub(super) fn count(&mut self) -> Result<usize, Diagnostic> {
        let count = usize::try_from(self.word()?).ok();
        count.filter(|count| count / 1024 <= self.bytes.len()).ok_or_else(|| self.past_end())
    }

    /// Follows an offset that counts from its own position. It must lead forwards, or reading could
    /// loop.
    pub(super) fn jump(&mut self) -> Result<(), Diagnostic> {
        let distance = self.word()?.checked_sub(8);
        self.at =
            distance.and_then(|own| self.at.checked_add(own)).ok_or_else(|| self.past_end())?;
        Ok(())
    }

    /// Reads an LZ4 block that unpacks to at most `most` bytes.
    pub(super) fn block(&mut self, most: usize, budget: &Budget) -> Result<Vec<u8>, Diagnostic> {
        let (start, length) = (self.at, self.count()?);
        let packed = self.take(length)?;
        budget.spend_bytes(most)?;
        // The first byte counts further blocks, which only 2 GB of data need.
        let unpacked =
            packed.strip_prefix(&[0]).and_then(|block| lz4_flex::decompress(block, most).ok());
        unpacked.ok_or_else(|| damaged(&format!("the data at byte {start} does not unpack")))
    }

    /// Integers that are stored as differences: the commonest one, two bits for the width of each,
    /// and then the others.
    pub(super) fn integers(
        &mut self,
        count: usize,
        budget: &Budget,
    ) -> Result<Vec<i32>, Diagnostic> {
        budget.spend(count / 8)?;
        let most = if count == 0 { 0 } else { 4 + count.div_ceil(4) + 4 * count };
        let block = self.block(most, budget)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut data = Cursor::new(&block, 0);
        let (common, widths) = (i32::from_le_bytes(data.array()?), data.take(count.div_ceil(4))?);
        let mut last = 0_i32;
        let next = |index: usize| {
            last = last.wrapping_add(match widths[index / 4] >> (index % 4 * 2) & 3 {
                0 => common,
                1 => i8::from_le_bytes(data.array()?).into(),
                2 => i16::from_le_bytes(data.array()?).into(),
                _ => i32::from_le_bytes(data.array()?),
            });
            Ok(last)
        };
        (0..count).map(next).collect()
    }

    fn past_end(&self) -> Diagnostic {
        damaged("it is cut short, or refers to data past its end")
    }
}
