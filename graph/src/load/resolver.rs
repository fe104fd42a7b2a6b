//! Where files come from. Nothing else in the compiler opens one.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::paths::{normalize, normalize_with};
use super::ranges::{RangedFile, SeekingFile};
use super::{letter_case, presence};
use crate::{Diagnostic, Limits};

/// Gives the bytes of material files and images.
///
/// ```
/// use std::{io, path::Path, sync::Arc};
///
/// use matgraph::Loader;
/// use matgraph::files::Resolver;
///
/// struct Archive;
///
/// impl Resolver for Archive {
///     fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
///         match path.to_str() {
///             Some("plain.mat.toml") => Ok("format = 1\n[surface]".into()),
///             _ => Err(io::ErrorKind::NotFound.into()),
///         }
///     }
/// }
///
/// let loader = Loader::new(Arc::new(Archive));
/// assert_eq!(loader.load("plain.mat.toml").into_material()?.name(), "plain");
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
///
/// # Asynchronous sources
///
/// `read` and `list` may answer "not yet", with [`io::ErrorKind::WouldBlock`]. A load then gives no
/// material, but lists the [files that it lacks](crate::Document::pending), and is tried again once
/// they have arrived. A library tries its images again by itself. None of this takes a thread or a clock.
pub trait Resolver: Send + Sync {
    /// The contents of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Opens a pack, so that only the parts in use are read. The default reads all of the file. A
    /// resolver that wraps another should pass this on.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn RangedFile>> {
        Ok(Arc::new(self.read(path)?))
    }

    /// Whether there is such a file, even if it has not arrived yet. A source that cannot tell at
    /// once should keep the default.
    ///
    /// The default reads the file, but not when a loader asks about an image. The loader then gives no
    /// warning if the image is absent, and leaves its search to [whoever reads it](crate::Texture::fallbacks).
    fn exists(&self, path: &Path) -> bool {
        presence::decline()
            || self.read(path).err().is_none_or(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    /// Every file under a folder, at any depth, each as a path that starts with `folder`. By default
    /// it fails. [`Loader::add_library`](crate::Loader::add_library) needs it, and without it only
    /// the first ten rows of a set of tiles are found, by asking for each tile. A resolver that wraps another must pass it on.
    ///
    /// For a set of tiles, `folder` is first the set's own path, with its `<UDIM>`. A resolver whose
    /// folders are slow to list should answer with that path, followed by the tiles. After any other
    /// answer the set's folder is listed, which for a MaterialX document may be any folder above it.
    fn list(&self, _folder: &Path) -> io::Result<Vec<PathBuf>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the resolver cannot list folders"))
    }

    /// The same path without `.` and, where it can be, without `..`. The default goes by the text.
    /// A resolver that has symbolic links follows one that comes before `..`, as the system does, and
    /// a resolver that wraps another must pass this on.
    fn normalize(&self, path: &Path) -> PathBuf {
        normalize(path)
    }

    /// For a message about an absent file: one whose path differs from it only in letter case. By
    /// default there is none.
    fn in_other_case(&self, _absent: &Path) -> Option<PathBuf> {
        None
    }

    /// A number that changes whenever the file does, for hot reload. `None` if there is no such
    /// file, or if files never change, which is the default.
    fn version(&self, _path: &Path) -> Option<u64> {
        None
    }

    /// Where the file is on this machine's disk, so that hot reload can ask the system to report its
    /// changes. By default it is nowhere, and hot reload asks for its [version](Resolver::version)
    /// more often.
    fn path_on_disk(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// What its files may hold. A resolver that wraps another must pass these on.
    fn limits(&self) -> Limits {
        Limits::default()
    }
}

/// Reads the file system. Relative paths start from a directory, by default the current one.
///
/// ```
/// use matgraph::files::{DirectoryResolver, Resolver};
///
/// let files = DirectoryResolver::new(std::env::temp_dir()).confined_to(["."])?;
/// let refusal = files.read("/elsewhere/a.mtlx".as_ref()).unwrap_err();
/// assert_eq!(refusal.kind(), std::io::ErrorKind::PermissionDenied);
/// # Ok::<(), matgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct DirectoryResolver {
    directory: PathBuf,
    /// The folders that reading is confined to, each both as it was given and with its links
    /// resolved.
    roots: Option<Vec<[PathBuf; 2]>>,
    limits: Limits,
}

impl DirectoryResolver {
    /// Starts relative paths from `directory`.
    pub fn new(directory: impl Into<PathBuf>) -> DirectoryResolver {
        DirectoryResolver { directory: directory.into(), ..DirectoryResolver::default() }
    }

    /// Reads nothing outside these folders, whether by `..`, an absolute path or a symbolic link.
    /// Fails if one of them does not exist.
    pub fn confined_to(
        self,
        roots: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<DirectoryResolver, Diagnostic> {
        let forms = |root: &Path| {
            let given = self.absolute(root)?;
            Ok([given.canonicalize()?, given])
        };
        let roots = roots.into_iter().map(|root| {
            forms(root.as_ref()).map_err(|error| super::unreadable(root.as_ref(), &error))
        });
        let roots = Some(roots.collect::<Result<_, _>>()?);
        // The links in the directory's own path are resolved now, since the confinement may hide
        // them later.
        let directory = DirectoryResolver::default().normalize(&self.directory);
        Ok(DirectoryResolver { roots, directory, ..self })
    }

    /// Holds its files to other limits.
    pub fn with_limits(self, limits: Limits) -> DirectoryResolver {
        DirectoryResolver { limits, ..self }
    }

    fn absolute(&self, path: &Path) -> io::Result<PathBuf> {
        let joined = std::path::absolute(self.directory.join(".").join(path))?;
        Ok(normalize_with(&joined, |folder| self.read_link(folder)))
    }

    /// Whether the system can be asked about an absolute path without `..`, with no risk of
    /// revealing anything outside the roots.
    fn may_look_at(&self, path: &Path) -> bool {
        let Some(roots) = &self.roots else { return true };
        roots.iter().flatten().any(|root| root.starts_with(path))
            || path.parent().is_some_and(|folder| self.locate(folder).is_ok())
    }

    /// The target of a link, by an absolute path without `..`. Windows itself takes `..` by the text.
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        if cfg!(windows) || !self.may_look_at(path) {
            return None;
        }
        path.read_link().ok()
    }

    fn open_file(&self, path: &Path) -> io::Result<std::fs::File> {
        let path = self.locate(path)?;
        // A pipe or a device could block, or never end.
        if !std::fs::metadata(&path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        std::fs::File::open(path)
    }

    fn names_in(&self, folder: &Path) -> Vec<OsString> {
        let entries = self.locate(&folder.join(".")).and_then(std::fs::read_dir);
        entries.into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    }

    /// The file to open.
    fn locate(&self, path: &Path) -> io::Result<PathBuf> {
        let Some(roots) = &self.roots else { return Ok(self.directory.join(path)) };
        let within = |path: PathBuf| match roots.iter().flatten().any(|root| path.starts_with(root))
        {
            true => Ok(path),
            false => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "it is outside the folders that may be read",
            )),
        };
        // The path's text is checked first, since even looking outside could reach a network share,
        // or reveal what is there.
        within(within(self.absolute(path)?)?.canonicalize()?)
    }
}

impl Resolver for DirectoryResolver {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (file, most) = (self.open_file(path)?, self.limits.file_bytes);
        let length = file.metadata()?.len();
        if length > most {
            return Err(super::too_large(most));
        }
        let mut bytes = Vec::with_capacity(length as usize);
        file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn RangedFile>> {
        Ok(Arc::new(SeekingFile::new(self.open_file(path)?)))
    }

    fn exists(&self, path: &Path) -> bool {
        self.locate(path).is_ok_and(|path| path.is_file())
    }

    /// Leaves out hidden entries, such as `.git`, and links that lead outside the confinement.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        if let Some(set) = presence::list_set(self, folder, |folder| self.names_in(folder)) {
            return Ok(set);
        }
        let root = self.locate(&folder.join("."))?;
        // Reports a folder that is absent, is a file or may not be read.
        std::fs::read_dir(&root)?;
        let named = |entry: &walkdir::DirEntry| {
            folder.join(entry.path().strip_prefix(&root).unwrap_or(entry.path()))
        };
        let is_listed = |entry: &walkdir::DirEntry| {
            !entry.file_name().as_encoded_bytes().starts_with(b".")
                && (!entry.path_is_symlink() || self.locate(&named(entry)).is_ok())
        };
        let entries = walkdir::WalkDir::new(&root).min_depth(1).follow_links(true).into_iter();
        // A link that dangles or loops gives an error, and must not hide the other files.
        let entries = entries.filter_entry(is_listed).flatten();
        Ok(entries.filter(|entry| entry.file_type().is_file()).map(|entry| named(&entry)).collect())
    }

    fn normalize(&self, path: &Path) -> PathBuf {
        normalize_with(path, |folder| self.read_link(&self.absolute(folder).ok()?))
    }

    fn in_other_case(&self, absent: &Path) -> Option<PathBuf> {
        let exists = |path: &Path| {
            self.absolute(path)
                .is_ok_and(|own| self.may_look_at(&own) && own.symlink_metadata().is_ok())
        };
        letter_case::find(absent, exists, |folder| self.names_in(folder))
    }

    fn version(&self, path: &Path) -> Option<u64> {
        let metadata = std::fs::metadata(self.locate(path).ok()?).ok()?;
        // A file that is renamed into place may keep an old time of change, so more than that time
        // is hashed.
        Some(FxBuildHasher.hash_one((
            metadata.modified().ok(),
            metadata.created().ok(),
            metadata.len(),
        )))
    }

    fn path_on_disk(&self, path: &Path) -> Option<PathBuf> {
        self.locate(path).ok()
    }

    fn limits(&self) -> Limits {
        self.limits
    }
}

/// Serves files that the host holds in memory.
///
/// ```
/// use matgraph::files::MemoryResolver;
/// use matgraph::{Loader, Value};
///
/// let files = MemoryResolver::default()
///     .with("base.mat.toml", "format = 1\nparameters.gloss = 0.5\n[surface]")
///     .with("shiny.mat.toml", "format = 1\nparent = 'base.mat.toml'\nvalues.gloss = 1");
/// let shiny = Loader::new(std::sync::Arc::new(files)).load("shiny.mat.toml").into_material()?;
/// assert_eq!(shiny.get("gloss")?, &Value::Float(1.0));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryResolver {
    files: FxHashMap<PathBuf, Vec<u8>>,
    limits: Limits,
}

impl MemoryResolver {
    /// Adds a file.
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> MemoryResolver {
        self.files.insert(normalize(path.as_ref()), bytes.into());
        self
    }

    /// Holds its files, and those given to [`Loader::load_bytes`](crate::Loader::load_bytes), to other limits.
    pub fn with_limits(self, limits: Limits) -> MemoryResolver {
        MemoryResolver { limits, ..self }
    }
}

impl Resolver for MemoryResolver {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(&normalize(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.contains_key(&normalize(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let names_in = |folder: &Path| {
            let folder = normalize(folder);
            let within = self.files.keys().filter(|file| file.parent() == Some(&folder));
            within.filter_map(|file| Some(file.file_name()?.to_owned())).collect()
        };
        if let Some(set) = presence::list_set(self, folder, names_in) {
            return Ok(set);
        }
        let prefix = normalize(folder);
        let within = self.files.keys().filter_map(|path| path.strip_prefix(&prefix).ok());
        let files: Vec<PathBuf> = within.map(|rest| folder.join(rest)).collect();
        if files.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(files) }
    }

    fn in_other_case(&self, absent: &Path) -> Option<PathBuf> {
        let wanted = letter_case::lower_case_forms(&normalize(absent));
        let is_alike = |path: &&PathBuf| wanted.contains(&path.to_string_lossy().to_lowercase());
        self.files.keys().filter(is_alike).min().cloned()
    }

    fn limits(&self) -> Limits {
        self.limits
    }
}
