//! Files in memory, under the folder `/`. The page puts them there, and stores what the editor changes.
//!
//! A folder exists while it has a file. There are no links, and every file can be written.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use matgraph::Loader;
use matgraph::files::{DirectoryResolver, Limits, Resolver};

use crate::file::{file_name, normal};

static FILES: Mutex<Files> =
    Mutex::new(Files { by_path: BTreeMap::new(), writes: 0, changed: BTreeSet::new() });

struct Files {
    by_path: BTreeMap<PathBuf, File>,
    writes: u64,
    /// What the editor has written or removed, and the page has yet to hear of.
    changed: BTreeSet<PathBuf>,
}

struct File {
    bytes: Vec<u8>,
    /// The count of writes when it was written.
    version: u64,
}

struct Reader(Limits);

fn files() -> MutexGuard<'static, Files> {
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn rooted(path: &Path) -> PathBuf {
    normal(&Path::new("/").join(path))
}

fn version(path: &Path) -> Option<u64> {
    files().by_path.get(&rooted(path)).map(|file| file.version)
}

/// Paths are ordered part by part, so the files of one folder are neighbours.
fn files_under(folder: &Path, most: usize) -> Vec<PathBuf> {
    let (files, folder) = (files(), rooted(folder));
    let later = files.by_path.range(folder.clone()..).map(|entry| entry.0);
    let within = later.take_while(|path| path.starts_with(&folder));
    within.filter(|path| **path != folder).take(most).cloned().collect()
}

fn is_shown(path: &Path) -> bool {
    !file_name(path).starts_with('.')
}

/// Gives the editor a file, or with `None` takes it away. A later file counts as newer.
pub fn put(path: &Path, bytes: Option<Vec<u8>>) {
    let (files, path) = (&mut *files(), rooted(path));
    files.writes += 1;
    match bytes {
        Some(bytes) => files.by_path.insert(path, File { bytes, version: files.writes }),
        None => files.by_path.remove(&path),
    };
}

/// The files that the editor has written since the last call, oldest first. A removed one has `None`.
pub fn take_changes() -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let mut paths = Vec::from_iter(std::mem::take(&mut files().changed));
    paths.sort_by_key(|path| version(path));
    paths.into_iter().map(|path| (path.clone(), read(&path).ok())).collect()
}

/// Only the limits of `files` hold here.
pub fn resolver(files: &DirectoryResolver) -> Arc<dyn Resolver> {
    Arc::new(Reader(files.limits()))
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = files().by_path.get(&rooted(path)).map(|file| file.bytes.clone());
    bytes.ok_or_else(|| io::Error::new(ErrorKind::NotFound, "the page has no such file"))
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let path = rooted(path);
    if is_folder(&path) || path.ancestors().skip(1).any(is_file) {
        return Err(format!("cannot write `{}`: a file and a folder share a name", path.display()));
    }
    put(&path, Some(bytes.to_vec()));
    files().changed.insert(path);
    Ok(())
}

pub fn remove(path: &Path) -> io::Result<()> {
    let (files, path) = (&mut *files(), rooted(path));
    files.by_path.remove(&path).ok_or(ErrorKind::NotFound)?;
    files.changed.insert(path);
    Ok(())
}

pub fn exists(path: &Path) -> bool {
    is_file(path) || is_folder(path)
}

pub fn is_file(path: &Path) -> bool {
    version(path).is_some()
}

pub fn is_folder(path: &Path) -> bool {
    rooted(path).parent().is_none() || !files_under(path, 1).is_empty()
}

pub fn is_link(_: &Path) -> bool {
    false
}

pub fn is_read_only(_: &Path) -> bool {
    false
}

/// Whether a file was written after another.
pub fn is_newer(path: &Path, other: &Path) -> bool {
    version(path) > version(other)
}

/// The files and folders that lie directly in a folder.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let depth = rooted(folder).components().count() + 1;
    let cut = |path: PathBuf| PathBuf::from_iter(path.components().take(depth));
    let mut entries = Vec::from_iter(files_under(folder, usize::MAX).into_iter().map(cut));
    entries.dedup();
    entries
}

/// The material files under a folder, in order.
pub fn materials(folder: &Path, loader: &Loader) -> Vec<PathBuf> {
    let all = files_under(folder, usize::MAX).into_iter();
    all.filter(|path| is_shown(path) && loader.recognizes(path)).collect()
}

/// Refuses outputs that would replace one of the `inputs` or of the `documents`.
pub fn check_outputs(
    _: &Loader,
    documents: &[&Path],
    inputs: &[PathBuf],
    outputs: &[&Path],
) -> Result<(), String> {
    let is_input = |path: &Path| documents.contains(&path) || inputs.iter().any(|own| own == path);
    match outputs.iter().find(|path| is_file(path) && is_input(path)) {
        Some(path) => Err(format!("`{}` is also an input, and would be lost", path.display())),
        None => Ok(()),
    }
}

/// No dialog of the system shows these files, so the editor uses its own.
pub fn ask(_: &str, _: &Path, _: Option<&str>, _: &[&str]) -> Option<PathBuf> {
    None
}

impl Resolver for Reader {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read(path)
    }

    fn exists(&self, path: &Path) -> bool {
        is_file(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        if !is_folder(folder) {
            return Err(ErrorKind::NotFound.into());
        }
        let root = rooted(folder);
        let shown = files_under(folder, usize::MAX).into_iter().filter(|path| is_shown(path));
        Ok(shown.filter_map(|path| Some(folder.join(path.strip_prefix(&root).ok()?))).collect())
    }

    fn version(&self, path: &Path) -> Option<u64> {
        version(path)
    }

    fn limits(&self) -> Limits {
        self.0
    }
}
