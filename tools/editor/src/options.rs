//! What the editor may read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matgraph::Loader;
use matgraph::files::{DirectoryResolver, SceneFormat};
use matgraph::packing::Project;

/// What the editor may read. The default trusts every file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Reads materials, scripts, images and models, within its roots and its limits.
    pub files: DirectoryResolver,
    /// Folders of MaterialX definitions, for [`Loader::add_library`]. The project's come after them.
    pub node_libraries: Vec<PathBuf>,
    /// The formats that the browser lists too, as for [`Loader::search_also`].
    pub also: Vec<SceneFormat>,
    /// Whether it takes up the nearest `matgraph.toml`. That may name any file to read or to build,
    /// whatever `files` allows.
    pub reads_project: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            files: DirectoryResolver::default(),
            node_libraries: Vec::new(),
            also: Vec::new(),
            reads_project: true,
        }
    }
}

impl Options {
    /// Reads files as they are on disk, with the node libraries of a project too.
    pub(crate) fn loader(&self, project: Option<&Path>) -> Loader {
        // The editor lists the errors of a project elsewhere.
        let project = project.and_then(|path| Project::load(path).ok());
        let mut loader = Loader::new(Arc::new(self.files.clone()));
        loader.search_also(&self.also);
        for library in
            self.node_libraries.iter().chain(project.iter().flat_map(|own| &own.node_libraries))
        {
            loader.add_library(library);
        }
        loader
    }
}
