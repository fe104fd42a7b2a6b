//! What the editor may read.

use std::path::{Path, PathBuf};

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
    /// The file in which it keeps the open tabs and the preview's settings from one run to the next.
    pub memory: Option<PathBuf>,
    /// Whether it asks for files through the system's dialog, where there is one, and not its own.
    pub has_system_dialogs: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            files: DirectoryResolver::default(),
            node_libraries: Vec::new(),
            also: Vec::new(),
            reads_project: true,
            memory: None,
            has_system_dialogs: false,
        }
    }
}

impl Options {
    /// The place for [`memory`](Options::memory) in the user's own folders.
    pub fn usual_memory() -> Option<PathBuf> {
        let stated = ["XDG_STATE_HOME", "LOCALAPPDATA"].into_iter().find_map(std::env::var_os);
        let usual =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
        let folder = stated.map(PathBuf::from).filter(|folder| folder.is_absolute());
        Some(
            folder
                .or_else(|| Some(std::env::home_dir()?.join(usual)))?
                .join("matgraph/editor.toml"),
        )
    }

    /// Reads files as they are on disk, with the node libraries of a project too.
    pub(crate) fn loader(&self, project: Option<&Path>) -> Loader {
        // The editor lists the errors of a project elsewhere.
        let project = project.and_then(|path| Project::load(path).ok());
        let mut loader = Loader::new(crate::platform::disk::resolver(&self.files));
        loader.search_also(&self.also);
        for library in
            self.node_libraries.iter().chain(project.iter().flat_map(|own| &own.node_libraries))
        {
            loader.add_library(library);
        }
        loader
    }
}
