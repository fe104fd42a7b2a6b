//! Which files some work has read, and which version of each.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use matgraph_graph::{RangedFile, Resolver, listed_tiles, tiles};

pub(crate) type Stamps = Vec<(PathBuf, Option<u64>)>;

/// A resolver that notes what is asked of another.
pub(crate) struct Recorder {
    resolver: Arc<dyn Resolver>,
    stamps: Mutex<Stamps>,
    awaited: Mutex<Vec<PathBuf>>,
}

impl Recorder {
    pub(crate) fn new(resolver: &Arc<dyn Resolver>) -> Recorder {
        Recorder { resolver: resolver.clone(), stamps: Mutex::default(), awaited: Mutex::default() }
    }

    /// The files that were read or found absent so far.
    pub(crate) fn stamps(&self) -> Stamps {
        let mut stamps = self.stamps.lock().expect(UNPOISONED).clone();
        stamps.sort();
        stamps.dedup();
        stamps
    }

    /// The files for which the answer was "not yet".
    pub(crate) fn awaited(&self) -> Vec<PathBuf> {
        self.awaited.lock().expect(UNPOISONED).clone()
    }

    /// Lists a set of tiles. It stamps the absent tiles and not their folder, in which other files
    /// come and go.
    fn list_set(&self, set: &Path) -> std::io::Result<Vec<PathBuf>> {
        let listed = listed_tiles(self.resolver.as_ref(), set)?;
        let listed = listed.ok_or(std::io::ErrorKind::Unsupported)?;
        // No file has the set's own path. If that has no version, no absent tile has one.
        let has_versions = self.resolver.version(set).is_some();
        let absent = tiles(set).filter(|tile| !listed.contains(tile)).map(|(_, path)| {
            let version = if has_versions { self.resolver.version(&path) } else { None };
            (path, version)
        });
        self.stamps.lock().expect(UNPOISONED).extend(absent);
        Ok(std::iter::once(set.to_owned()).chain(listed.into_iter().map(|tile| tile.1)).collect())
    }

    fn note_if_awaited<T>(&self, path: &Path, answer: std::io::Result<T>) -> std::io::Result<T> {
        if answer.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock) {
            self.awaited.lock().expect(UNPOISONED).push(path.to_owned());
        }
        answer
    }
}

const UNPOISONED: &str = "nothing panics under the lock";

impl Resolver for Recorder {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        // The version is taken first, so that a change while the file is being read counts as a
        // later one.
        let version = self.resolver.version(path);
        self.stamps.lock().expect(UNPOISONED).push((path.to_owned(), version));
        self.note_if_awaited(path, self.resolver.read(path))
    }

    fn open(&self, path: &Path) -> std::io::Result<Arc<dyn RangedFile>> {
        let version = self.resolver.version(path);
        self.stamps.lock().expect(UNPOISONED).push((path.to_owned(), version));
        self.note_if_awaited(path, self.resolver.open(path))
    }

    fn exists(&self, path: &Path) -> bool {
        // An absent file is stamped, so that the work is done again when it appears. One that is
        // there is stamped only if it is read, since its contents do not matter otherwise.
        let version = self.resolver.version(path);
        let exists = self.resolver.exists(path);
        if !exists {
            self.stamps.lock().expect(UNPOISONED).push((path.to_owned(), version));
        }
        exists
    }

    fn normalize(&self, path: &Path) -> PathBuf {
        self.resolver.normalize(path)
    }

    fn in_other_case(&self, absent: &Path) -> Option<PathBuf> {
        self.resolver.in_other_case(absent)
    }

    /// A folder's version changes when a file is added to it, so each folder is stamped too.
    fn list(&self, folder: &Path) -> std::io::Result<Vec<PathBuf>> {
        if tiles(folder).next().is_some() {
            return self.note_if_awaited(folder, self.list_set(folder));
        }
        let files = self.note_if_awaited(folder, self.resolver.list(folder));
        let parents = files.iter().flatten().filter_map(|file| file.parent());
        let folders = std::collections::BTreeSet::from_iter(parents.chain([folder]));
        let stamps = folders.into_iter().map(|path| (path.to_owned(), self.resolver.version(path)));
        self.stamps.lock().expect(UNPOISONED).extend(stamps);
        files
    }

    fn limits(&self) -> matgraph_graph::Limits {
        self.resolver.limits()
    }
}

/// Runs `work` with a recording resolver. Returns its result, and the files that it tried to read
/// or found absent.
pub(crate) fn recording<T>(
    resolver: &Arc<dyn Resolver>,
    work: impl FnOnce(Arc<dyn Resolver>) -> T,
) -> (T, Stamps) {
    let recorder = Arc::new(Recorder::new(resolver));
    (work(recorder.clone()), recorder.stamps())
}

/// Whether none of the files was there, by a resolver that has versions.
pub(crate) fn are_all_absent(stamps: &Stamps) -> bool {
    stamps.iter().all(|(_, version)| version.is_none())
}
