//! Which files some work has read, and which version of each.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use matgraph_graph::Resolver;

pub(crate) type Stamps = Vec<(PathBuf, Option<u64>)>;

struct Recorder {
    resolver: Arc<dyn Resolver>,
    stamps: Mutex<Stamps>,
}

const UNPOISONED: &str = "nothing panics under the lock";

impl Resolver for Recorder {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        // The version comes first, so that a change while the file is read counts as a later one.
        let version = self.resolver.version(path);
        self.stamps.lock().expect(UNPOISONED).push((path.to_owned(), version));
        self.resolver.read(path)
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
        let files = self.resolver.list(folder);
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

/// What `work` gives, and the files that it tried to read, or found absent, through the resolver that it is given.
pub(crate) fn recording<T>(
    resolver: &Arc<dyn Resolver>,
    work: impl FnOnce(Arc<dyn Resolver>) -> T,
) -> (T, Stamps) {
    let recorder = Arc::new(Recorder { resolver: resolver.clone(), stamps: Mutex::default() });
    let result = work(recorder.clone());
    let mut stamps = std::mem::take(&mut *recorder.stamps.lock().expect(UNPOISONED));
    stamps.sort();
    stamps.dedup();
    (result, stamps)
}

/// Whether none of the files was there, by a resolver that has versions.
pub(crate) fn are_all_absent(stamps: &Stamps) -> bool {
    stamps.iter().all(|(_, version)| version.is_none())
}
