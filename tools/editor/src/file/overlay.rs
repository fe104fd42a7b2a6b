//! The file system as the editor sees it: with the unsaved text of what is open.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use matgraph::Loader;
use matgraph::files::{Limits, Resolver, tiles};

use super::Buffer;
use crate::platform::disk;

/// Clones share the unsaved texts.
#[derive(Clone, Default)]
pub struct Overlay {
    /// Reads what lies under it, with the node libraries.
    loader: Loader,
    unsaved: Arc<Mutex<Unsaved>>,
}

#[derive(Default)]
struct Unsaved {
    /// With the count of changes at which each was set.
    texts: HashMap<PathBuf, (String, u64)>,
    changes: u64,
}

/// A resolver that remembers which files it was asked for, and their versions then.
pub struct Stamps {
    overlay: Overlay,
    seen: Mutex<BTreeMap<PathBuf, Option<u64>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Overlay {
    pub fn new(loader: Loader) -> Overlay {
        Overlay { loader, unsaved: Arc::default() }
    }

    /// What lies under it.
    pub fn files(&self) -> &dyn Resolver {
        self.loader.resolver().as_ref()
    }

    /// Reads files as they are on disk.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// Whether the unsaved texts are now others.
    pub fn follow<'b>(&self, buffers: impl Iterator<Item = &'b Buffer>) -> bool {
        let unsaved = &mut *lock(&self.unsaved);
        let modified = buffers.filter(|buffer| buffer.is_modified());
        let before = unsaved.changes;
        let mut old = std::mem::take(&mut unsaved.texts);
        for buffer in modified {
            let kept = old.remove(&buffer.path).filter(|entry| entry.0 == buffer.text());
            unsaved.changes += u64::from(kept.is_none());
            let entry = kept.unwrap_or_else(|| (buffer.text().to_owned(), unsaved.changes));
            unsaved.texts.insert(buffer.path.clone(), entry);
        }
        !old.is_empty() || unsaved.changes != before
    }

    pub fn stamps(&self) -> Arc<Stamps> {
        Arc::new(Stamps { overlay: self.clone(), seen: Mutex::default() })
    }

    fn version(&self, path: &Path) -> Option<u64> {
        let unsaved = lock(&self.unsaved).texts.get(path).map(|entry| entry.1);
        unsaved.or_else(|| self.files().version(path))
    }
}

impl Stamps {
    pub fn paths(&self) -> Vec<PathBuf> {
        lock(&self.seen).keys().cloned().collect()
    }

    /// The files that have changed since they were read, or since the last call.
    pub fn take_changed(&self) -> Vec<PathBuf> {
        let mut seen = lock(&self.seen);
        let changed = seen.iter_mut().filter_map(|(path, seen)| {
            let version = self.overlay.version(path);
            (std::mem::replace(seen, version) != version).then(|| path.clone())
        });
        changed.collect()
    }

    fn stamp(&self, path: &Path) -> Option<u64> {
        let version = self.overlay.version(path);
        lock(&self.seen).insert(path.to_owned(), version);
        version
    }
}

impl Resolver for Stamps {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.stamp(path);
        let unsaved =
            lock(&self.overlay.unsaved).texts.get(path).map(|entry| entry.0.clone().into_bytes());
        unsaved.map_or_else(|| self.overlay.files().read(path), Ok)
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn matgraph::files::RangedFile>> {
        self.stamp(path);
        self.overlay.files().open(path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.stamp(path).is_some() && !disk::is_folder(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        for (_, tile) in tiles(folder) {
            self.stamp(&tile);
        }
        self.overlay.files().list(folder)
    }

    fn normalize(&self, path: &Path) -> PathBuf {
        self.overlay.files().normalize(path)
    }

    fn in_other_case(&self, absent: &Path) -> Option<PathBuf> {
        self.overlay.files().in_other_case(absent)
    }

    fn limits(&self) -> Limits {
        self.overlay.files().limits()
    }
}
