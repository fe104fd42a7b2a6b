//! Where files come from. Nothing else in the compiler touches a file system.

use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::paths::normalize;
use crate::limits;

/// Gives the bytes of material files and images.
pub trait Resolver: Send + Sync {
    /// The contents of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Whether there is such a file.
    fn exists(&self, path: &Path) -> bool {
        self.read(path).is_ok()
    }

    /// A number that changes whenever the file does, for hot reload. `None` if there is no such
    /// file, or if files never change, which is the default.
    fn version(&self, _path: &Path) -> Option<u64> {
        None
    }
}

/// Reads the file system. Relative paths start from a directory, by default the current one.
#[derive(Clone, Debug, Default)]
pub struct DirectoryResolver {
    directory: PathBuf,
}

impl DirectoryResolver {
    /// Starts relative paths from `directory`.
    pub fn new(directory: impl Into<PathBuf>) -> DirectoryResolver {
        DirectoryResolver { directory: directory.into() }
    }
}

impl Resolver for DirectoryResolver {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let path = self.directory.join(path);
        // A pipe or a device could block, or never end.
        let metadata = std::fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > limits::FILE_BYTES {
            return Err(super::too_large());
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        std::fs::File::open(path)?.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn exists(&self, path: &Path) -> bool {
        self.directory.join(path).is_file()
    }

    fn version(&self, path: &Path) -> Option<u64> {
        let metadata = std::fs::metadata(self.directory.join(path)).ok()?;
        // A file that is renamed into place may keep an old time of change, but is another file.
        Some(FxBuildHasher.hash_one((
            metadata.modified().ok(),
            metadata.created().ok(),
            metadata.len(),
        )))
    }
}

/// Serves files that the host holds in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryResolver {
    files: FxHashMap<PathBuf, Vec<u8>>,
}

impl MemoryResolver {
    /// Adds a file.
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> MemoryResolver {
        self.files.insert(normalize(path.as_ref()), bytes.into());
        self
    }
}

impl Resolver for MemoryResolver {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(&normalize(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.contains_key(&normalize(path))
    }
}
