//! Where the command reads files: the resolver, the node libraries, and the guard that keeps its
//! outputs off them.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use matgraph::files::{OutputGuard, Resolver, SceneFormat};
use matgraph::{Loader, Options};

use crate::trust::Trust;

static FILES: OnceLock<Files> = OnceLock::new();

#[derive(clap::Args)]
#[command(next_help_heading = "For MaterialX")]
pub struct NodeLibraries {
    /// A folder of node definitions that documents need not include; repeat it for more. The folders
    /// of MATERIALX_SEARCH_PATH come after these
    #[arg(long = "library", global = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "For directories")]
pub struct Search {
    /// Formats that a search takes only when asked, since they often lie beside their own exports
    #[arg(long, global = true, value_name = "FORMATS", value_delimiter = ',', value_parser = format_parser())]
    also: Vec<SceneFormat>,
}

fn format_parser() -> impl TypedValueParser<Value = SceneFormat> {
    let all = || SceneFormat::ALL.iter().copied();
    PossibleValuesParser::new(all().map(SceneFormat::name))
        .try_map(move |name| all().find(|format| format.name() == name).ok_or("it is unknown"))
}

struct Files {
    also: Vec<SceneFormat>,
    resolver: Arc<dyn Resolver>,
    named_libraries: Vec<PathBuf>,
    guard: OutputGuard,
}

/// Makes these the rules for all that is read from here on.
pub fn start(trust: &Trust, libraries: &NodeLibraries, search: Search) -> anyhow::Result<()> {
    let resolver: Arc<dyn Resolver> = Arc::new(trust.files()?);
    // The search path is shared with other tools and may be stale, but a flag is meant for this run.
    for folder in libraries.folders.iter().filter(|file| !resolver.exists(file)) {
        let listed = resolver.list(folder);
        listed.with_context(|| format!("cannot read the library `{}`", folder.display()))?;
    }
    let named_libraries = libraries.folders.clone();
    let loader = loader_of(resolver.clone(), with_search_path(&named_libraries), &search.also);
    let guard = OutputGuard::new(&loader);
    FILES.get_or_init(|| Files { also: search.also, resolver, named_libraries, guard });
    Ok(())
}

fn files() -> &'static Files {
    FILES.get().expect("the rules come before any command")
}

fn with_search_path(libraries: &[PathBuf]) -> Vec<PathBuf> {
    let variable = std::env::var_os("MATERIALX_SEARCH_PATH").unwrap_or_default();
    let entries = std::env::split_paths(&variable).filter(|entry| !entry.as_os_str().is_empty());
    libraries.iter().cloned().chain(entries).collect()
}

fn loader_of(resolver: Arc<dyn Resolver>, libraries: Vec<PathBuf>, also: &[SceneFormat]) -> Loader {
    let mut loader = Loader::new(resolver);
    loader.search_also(also);
    for library in libraries {
        loader.add_library(library);
    }
    loader
}

/// The node libraries in their order: those of the flags, a project's, then the search path.
pub fn node_libraries(of_project: &[PathBuf]) -> Vec<PathBuf> {
    with_search_path(&[&files().named_libraries, of_project].concat())
}

/// A loader that has a project's node libraries too. The guard does not learn what it reads.
pub fn project_loader(of_project: &[PathBuf]) -> Loader {
    loader_of(files().resolver.clone(), node_libraries(of_project), also_searched())
}

pub fn also_searched() -> &'static [SceneFormat] {
    &files().also
}

pub fn guard() -> &'static OutputGuard {
    &files().guard
}

pub fn loader() -> &'static Loader {
    guard().loader()
}

pub fn resolver() -> Arc<dyn Resolver> {
    loader().resolver().clone()
}

pub fn options() -> Options {
    let mut options = Options::default();
    options.resolver = resolver();
    options
}
