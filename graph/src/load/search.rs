//! Finds the material files under some paths.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Code, Diagnostic, Loader};

/// A file that was named, or found in a directory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// What to load.
    pub path: PathBuf,
    /// The path from that directory, with `/` between its parts.
    pub relative: String,
    /// The path by which a pack and its bindings name the file: that from the outermost directory
    /// that holds it, however many paths were searched.
    pub in_pack: String,
    /// Why it cannot be reached.
    pub fault: Option<Diagnostic>,
}

impl Loader {
    /// The files that `paths` name in the file system, each once, in a stable order. Directories
    /// are searched for every format.
    pub fn find(&self, paths: &[PathBuf]) -> Vec<Found> {
        let mut files = Vec::new();
        for root in paths {
            let mut add = |path: &Path, diagnostic: Option<Diagnostic>| {
                // With several roots, the paths from them could be the same.
                let relative = match (paths.len(), path.strip_prefix(root)) {
                    (1, Ok(relative)) if path != root => relative,
                    (1, _) => path.file_name().map_or(path, Path::new),
                    _ => path,
                };
                files.push(Found {
                    path: path.to_owned(),
                    relative: with_slashes(relative),
                    in_pack: with_slashes(from_outermost(paths, path)),
                    fault: diagnostic.map(|diagnostic| diagnostic.in_file(path)),
                });
            };
            if root.is_dir() { self.search(root, add) } else { add(root, self.absent_folder(root)) }
        }
        let mut seen = HashSet::new();
        files.retain(|file| {
            seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone()))
        });
        files
    }

    /// Loading a misspelt directory would only say that its format is unknown.
    fn absent_folder(&self, path: &Path) -> Option<Diagnostic> {
        let error = path.metadata().err().filter(|_| !self.recognizes(path))?;
        Some(super::unreadable(path, &error).with_other_case(self.resolver().as_ref(), path))
    }

    fn search(&self, root: &Path, mut add: impl FnMut(&Path, Option<Diagnostic>)) {
        // Hidden entries are such things as `.git`, and the `._` files that macOS leaves.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut is_empty = true;
        let entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown);
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || !self.recognizes(entry.path()) => {
                    continue;
                }
                Ok(entry) => add(entry.path(), None),
                Err(error)
                    if error
                        .path()
                        .is_some_and(|path| path.is_symlink() && !self.recognizes(path)) =>
                {
                    continue;
                }
                Err(error) => add(
                    error.path().unwrap_or(root),
                    Some(Diagnostic::error(Code::Unreadable, error.to_string())),
                ),
            }
            is_empty = false;
        }
        if is_empty {
            let error = Diagnostic::error(
                Code::Incomplete,
                format!("`{}` holds no material files", root.display()),
            );
            add(
                root,
                Some(error.with_help(
                    "their names end in .mat.toml, .mat.json, .mtlx, .gltf, .glb or .mglib",
                )),
            );
        }
    }
}

/// A path from the root of the file system would differ between machines, so a pack never has one.
fn from_outermost<'p>(roots: &[PathBuf], file: &'p Path) -> &'p Path {
    let within = roots.iter().filter(|root| *root != file);
    let relative = within.filter_map(|root| file.strip_prefix(root).ok());
    let longest = relative.max_by_key(|relative| relative.components().count());
    longest.or(file.file_name().map(Path::new)).unwrap_or(file)
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
