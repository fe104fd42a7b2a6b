//! What the editor may read.

use std::sync::Arc;

use matgraph::Loader;
use matgraph::files::DirectoryResolver;

/// What the editor may read. The default trusts every file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Reads materials, scripts, images and models, within its roots and its limits.
    pub files: DirectoryResolver,
    /// Whether it takes up the nearest `matgraph.toml`. That may name any file to read or to build,
    /// whatever `files` allows.
    pub reads_project: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { files: DirectoryResolver::default(), reads_project: true }
    }
}

/// Reads files as they are on disk.
pub(crate) fn loader(files: &DirectoryResolver) -> Loader {
    Loader::new(Arc::new(files.clone()))
}
