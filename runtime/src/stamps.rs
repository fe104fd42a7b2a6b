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
        self.resolver.exists(path)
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

/// What `work` gives, and the files that it tried to read through the resolver that it is given.
pub(crate) fn recording<T>(
    resolver: &Arc<dyn Resolver>,
    work: impl FnOnce(Arc<dyn Resolver>) -> T,
) -> (T, Stamps) {
    let recorder = Arc::new(Recorder { resolver: resolver.clone(), stamps: Mutex::default() });
    let result = work(recorder.clone());
    (result, std::mem::take(&mut recorder.stamps.lock().expect(UNPOISONED)))
}
