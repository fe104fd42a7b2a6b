//! `matgraph edit`

use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use matgraph::Loader;

#[derive(clap::Args)]
pub struct Arguments {
    /// A material of any format, a new .mat.toml file, or a directory to browse
    #[arg(default_value = ".", value_name = "PATH")]
    path: PathBuf,
}

pub fn run(Arguments { path }: &Arguments) -> anyhow::Result<()> {
    ensure!(
        path.is_dir() || Loader::default().recognizes(path),
        "`{}` is neither a directory nor a material; to start one, end its name in .mat.toml",
        path.display()
    );
    matgraph_editor::run(path).map_err(|error| {
        anyhow!("cannot open the editor, which needs a display and a graphics adapter: {error}")
    })
}
