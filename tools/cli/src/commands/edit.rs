//! `matgraph edit`

use std::path::PathBuf;

use anyhow::ensure;
use matgraph_editor::Options;

use crate::files;
use crate::trust::Trust;

#[derive(clap::Args)]
pub struct Arguments {
    /// A material of any format, a new .mat.toml file, or a directory to browse
    #[arg(default_value = ".", value_name = "PATH")]
    path: PathBuf,
}

pub fn run(Arguments { path }: &Arguments, trust: &Trust) -> anyhow::Result<()> {
    ensure!(
        path.is_dir() || files::loader().recognizes(path),
        "`{}` is neither a directory nor a material; to start one, end its name in .mat.toml",
        path.display()
    );
    let mut options = Options::default();
    options.files = trust.files()?;
    options.node_libraries = files::node_libraries(&[]);
    options.also = files::also_searched().to_vec();
    options.reads_project = !trust.is_wary();
    options.memory = Options::usual_memory().filter(|_| !trust.is_wary());
    options.has_system_dialogs = true;
    Ok(matgraph_editor::run(path, options)?)
}
