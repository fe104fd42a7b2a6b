//! Files that are read a part at a time, as packs are.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// An open file of which any part can be read, from any thread. [`Resolver::open`](super::Resolver::open) gives one.
pub trait RangedFile: Send + Sync {
    /// Its length in bytes.
    fn size(&self) -> u64;

    /// Just these bytes. An asynchronous source may answer "not yet", as a resolver may.
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>>;
}

impl RangedFile for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let within = || self.get(range.start.try_into().ok()?..range.end.try_into().ok()?);
        within().map(<[u8]>::to_vec).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}

/// A file with one read position, which threads take turns to use.
pub struct SeekingFile<F>(Mutex<F>);

/// A long read releases the file after this many bytes, so that a short read for a frame need not
/// wait.
const TURN_BYTES: usize = 1 << 20;

impl<F> SeekingFile<F> {
    /// Takes over a file.
    pub fn new(file: F) -> SeekingFile<F> {
        SeekingFile(file.into())
    }

    fn lock(&self) -> MutexGuard<'_, F> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<F: Write + Seek> SeekingFile<F> {
    /// Writes at the end, and gives where the bytes start.
    pub fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut file = self.lock();
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| start)
    }
}

impl<F: Read + Seek + Send> RangedFile for SeekingFile<F> {
    fn size(&self) -> u64 {
        self.lock().seek(SeekFrom::End(0)).unwrap_or(0)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
        for (start, piece) in range.step_by(TURN_BYTES).zip(bytes.chunks_mut(TURN_BYTES)) {
            let mut file = self.lock();
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(piece)?;
        }
        Ok(bytes)
    }
}
