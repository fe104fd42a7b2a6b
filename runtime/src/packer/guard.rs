//! Keeps a tool from writing over a file that it reads, or two results to one file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use matgraph_graph::{Code, Diagnostic, DirectoryResolver, Limits, Loader, Resolver};
use rustc_hash::{FxHashMap, FxHashSet};

/// As many links as Linux follows for one path.
const MOST_LINKS: usize = 40;

/// Learns which files a tool's inputs depend on, and refuses outputs that would replace one of them,
/// by any spelling or link. Load everything through its [`loader`](Self::loader) before writing.
///
/// ```
/// use matgraph::Loader;
/// use matgraph::files::OutputGuard;
///
/// let folder = tempfile::tempdir()?;
/// let [base, child] = ["base.mat.toml", "child.mat.toml"].map(|name| folder.path().join(name));
/// std::fs::write(&base, "format = 1\n[surface]")?;
/// std::fs::write(&child, "format = 1\nparent = 'base.mat.toml'")?;
///
/// let guard = OutputGuard::new(&Loader::default());
/// guard.loader().load(&child);
/// assert!(guard.check(&base).is_err() && guard.check(&folder.path().join("new.mtlx")).is_ok());
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct OutputGuard {
    loader: Loader,
    recorder: Arc<InputRecorder>,
    known: Mutex<KnownFiles>,
}

/// A resolver that notes each file that is read or found. Found ones count since a loader only asks
/// whether an image exists.
struct InputRecorder {
    resolver: Arc<dyn Resolver>,
    /// The inputs since the last check. The file system is asked about them only if an output exists.
    recent: Mutex<FxHashSet<PathBuf>>,
}

#[derive(Default)]
struct KnownFiles {
    /// Material files that count with all that they refer to, but have not been loaded whole.
    documents: FxHashSet<PathBuf>,
    /// The inputs, each with the path by which it was read.
    inputs: FxHashMap<FileId, PathBuf>,
    /// The outputs by their destinations, each with the path by which it was claimed.
    outputs: FxHashMap<PathBuf, PathBuf>,
}

/// The two ways to identify a file. Both are needed, since saving by a rename changes a file's
/// number, and a hard link has another path.
#[derive(Clone, PartialEq, Eq, Hash)]
enum FileId {
    Canonical(PathBuf),
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl OutputGuard {
    /// A guard that knows no input yet, but for the files of the loader's node libraries.
    pub fn new(loader: &Loader) -> OutputGuard {
        let resolver = loader.resolver().clone();
        let recorder = Arc::new(InputRecorder { resolver, recent: Mutex::default() });
        OutputGuard {
            loader: loader.with_resolver(recorder.clone()),
            recorder,
            known: Mutex::default(),
        }
    }

    /// The loader that the guard was given, except that whatever it or its resolver reads counts as
    /// an input.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// Counts a file that is read in another way.
    pub fn add_input(&self, path: &Path) {
        self.recorder.note(path);
    }

    /// Counts a material file and all that it refers to, though the tool loads only a part of it, or
    /// loads it later. The guard loads it if an output exists.
    pub fn add_document(&self, path: &Path) {
        lock(&self.known).documents.insert(path.to_owned());
    }

    /// Fails if writing `output` would replace an input.
    pub fn check(&self, output: &Path) -> Result<(), Diagnostic> {
        let destination = destination(output);
        let ids = file_ids(&destination);
        if ids.is_empty() {
            return Ok(());
        }
        let mut known = lock(&self.known);
        if is_materialx(&destination) {
            self.add_node_libraries();
        }
        self.identify_inputs(&mut known);
        // The system may have given the number of a deleted input to the output.
        let is_still = |id: &FileId, input: &Path| file_ids(input).contains(id);
        let same =
            ids.iter().find_map(|id| known.inputs.get(id).filter(|input| is_still(id, input)));
        let Some(input) = same else { return Ok(()) };
        let alias =
            if input == output { String::new() } else { format!(", as `{}`", input.display()) };
        let message = format!("`{}` is also an input{alias}, and would be lost", output.display());
        Err(Diagnostic::error(Code::InvalidValue, message).with_help("name another output"))
    }

    /// As [`check`](Self::check), and also fails if an earlier claim was for the same file.
    pub fn claim(&self, output: &Path) -> Result<(), Diagnostic> {
        self.check(output)?;
        let mut destination = destination(output);
        // The usual file systems of Windows and macOS ignore letter case.
        if cfg!(any(windows, target_vendor = "apple")) {
            destination = destination.to_string_lossy().to_lowercase().into();
        }
        let Some(earlier) = lock(&self.known).outputs.insert(destination, output.to_owned()) else {
            return Ok(());
        };
        let alias = if earlier == output {
            String::new()
        } else {
            format!(", also as `{}`", earlier.display())
        };
        let message =
            format!("two results go to `{}`{alias}, so one would be lost", output.display());
        Err(Diagnostic::error(Code::DuplicateName, message).with_help("give each its own output"))
    }

    fn add_node_libraries(&self) {
        for library in self.loader.libraries() {
            self.add_input(library);
            let files = self.recorder.resolver.list(library).unwrap_or_default();
            for file in files.iter().filter(|file| is_materialx(file)) {
                self.add_input(file);
            }
        }
    }

    fn identify_inputs(&self, known: &mut KnownFiles) {
        for document in known.documents.drain() {
            self.loader.load(document);
        }
        let recent = std::mem::take(&mut *lock(&self.recorder.recent));
        for path in recent {
            let resolver = self.recorder.resolver.as_ref();
            let probed: Vec<_> = matgraph_graph::tiles(&path).collect();
            let listed =
                probed.first().and_then(|_| matgraph_graph::listed_tiles(resolver, &path).ok()?);
            let tiles = listed.unwrap_or(probed).into_iter().map(|(_, tile)| tile);
            let tiles = tiles.filter(|tile| resolver.exists(tile));
            for input in tiles.chain([path.clone()]) {
                known.inputs.extend(file_ids(&input).into_iter().map(|id| (id, input.clone())));
            }
        }
    }
}

impl InputRecorder {
    fn note(&self, path: &Path) {
        lock(&self.recent).insert(path.to_owned());
    }
}

impl Resolver for InputRecorder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.resolver.read(path);
        // A file that is too large to read is an input all the same.
        if bytes.is_ok() || self.resolver.exists(path) {
            self.note(path);
        }
        bytes
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn matgraph_graph::RangedFile>> {
        self.exists(path);
        self.resolver.open(path)
    }

    fn exists(&self, path: &Path) -> bool {
        let exists = self.resolver.exists(path);
        if exists {
            self.note(path);
        }
        exists
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        // The path of a set stands for its tiles.
        if matgraph_graph::tiles(folder).next().is_some() {
            self.note(folder);
        }
        self.resolver.list(folder)
    }

    fn normalize(&self, path: &Path) -> PathBuf {
        self.resolver.normalize(path)
    }

    fn in_other_case(&self, path: &Path) -> Option<PathBuf> {
        self.resolver.in_other_case(path)
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.resolver.version(path)
    }

    fn limits(&self) -> Limits {
        self.resolver.limits()
    }
}

fn is_materialx(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mtlx"))
}

/// The ids of a file. There are none unless it is a regular file.
fn file_ids(path: &Path) -> Vec<FileId> {
    let Some(_metadata) = path.metadata().ok().filter(std::fs::Metadata::is_file) else {
        return Vec::new();
    };
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut ids = Vec::from_iter(path.canonicalize().map(FileId::Canonical));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        ids.push(FileId::Inode { device: _metadata.dev(), number: _metadata.ino() });
    }
    ids
}

/// The canonical path of a file that need not exist. Writing makes the folders on the way, so
/// `absent/../a` is `a`.
fn destination(output: &Path) -> PathBuf {
    let mut path = std::path::absolute(output).unwrap_or_else(|_| output.to_owned());
    for _ in 0..MOST_LINKS {
        path = DirectoryResolver::default().normalize(&path);
        let exists = |part: &&Path| part.symlink_metadata().is_ok();
        let Some(existing) = path.ancestors().find(exists) else { break };
        let rest = path.strip_prefix(existing).unwrap_or(Path::new("")).components();
        match (existing.canonicalize(), existing.read_link()) {
            (Ok(canonical), _) => return canonical.components().chain(rest).collect(),
            // The link dangles, until another result is written where it leads.
            (Err(_), Ok(target)) => {
                path = existing.with_file_name(target).components().chain(rest).collect()
            }
            (Err(_), Err(_)) => break,
        }
    }
    path
}
