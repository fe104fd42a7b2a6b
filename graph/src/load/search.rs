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

/// A format that a search of a directory takes only when asked, since such files often lie beside
/// their own exports. A file that is named is always taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SceneFormat {
    /// `.usd`, `.usda`, `.usdc` and `.usdz`.
    Usd,
    /// `.blend`.
    Blend,
}

impl SceneFormat {
    /// Each of them.
    pub const ALL: &[SceneFormat] = &[SceneFormat::Usd, SceneFormat::Blend];

    /// Its name for `--also`, and in a project file.
    pub fn name(self) -> &'static str {
        match self {
            SceneFormat::Usd => "usd",
            SceneFormat::Blend => "blend",
        }
    }

    fn of_ending(ending: &str) -> Option<SceneFormat> {
        match ending {
            ".usd" | ".usda" | ".usdc" | ".usdz" => Some(SceneFormat::Usd),
            ".blend" => Some(SceneFormat::Blend),
            _ => None,
        }
    }
}

impl Loader {
    /// Lets [`find`](Loader::find) take the files of these formats from directories too.
    pub fn search_also(&mut self, formats: &[SceneFormat]) {
        self.also_searched.extend(formats);
    }

    /// The format of a file that a search passes over, though it could be loaded.
    fn unasked_format(&self, path: &Path) -> Option<SceneFormat> {
        let format = SceneFormat::of_ending(self.built_in_ending(path)?)?;
        (!self.also_searched.contains(&format)).then_some(format)
    }

    fn is_searched(&self, path: &Path) -> bool {
        self.recognizes(path) && self.unasked_format(path).is_none()
    }

    /// The files that `paths` name in the file system, each once, in a stable order. Directories
    /// are searched for every format but a [`SceneFormat`] that was not [asked for](Loader::search_also).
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

    /// The error for a directory that does not exist. Loading it as a file would only say that its
    /// format is unknown.
    fn absent_folder(&self, path: &Path) -> Option<Diagnostic> {
        let error = path.metadata().err().filter(|_| !self.recognizes(path))?;
        Some(super::unreadable(path, &error).with_other_case(self.resolver().as_ref(), path))
    }

    fn search(&self, root: &Path, mut add: impl FnMut(&Path, Option<Diagnostic>)) {
        // Hidden entries are such things as `.git`, and the `._` files that macOS leaves.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let (mut is_empty, mut passed_over) = (true, None);
        let entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown);
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) if !self.is_searched(entry.path()) => {
                    passed_over = passed_over.or(self.unasked_format(entry.path()));
                    continue;
                }
                Ok(entry) => add(entry.path(), None),
                Err(error)
                    if error
                        .path()
                        .is_some_and(|path| path.is_symlink() && !self.is_searched(path)) =>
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
            let help = match passed_over.map(SceneFormat::name) {
                Some(name) => format!(
                    "a search takes its {name} files only with `--also {name}`, or a library's `also`"
                ),
                None => {
                    "their names end in .mat.toml, .mat.json, .mtlx, .gltf, .glb or .mglib".into()
                }
            };
            add(root, Some(error.with_help(help)));
        }
    }
}

/// A file's path from the outermost root that holds it. An absolute path would differ between
/// machines, so a pack never has one.
fn from_outermost<'p>(roots: &[PathBuf], file: &'p Path) -> &'p Path {
    let within = roots.iter().filter(|root| *root != file);
    let relative = within.filter_map(|root| file.strip_prefix(root).ok());
    let longest = relative.max_by_key(|relative| relative.components().count());
    longest.or(file.file_name().map(Path::new)).unwrap_or(file)
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
