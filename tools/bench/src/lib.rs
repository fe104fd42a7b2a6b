//! The benchmarks. `docs/performance.md` has their method and their figures.

#![allow(missing_docs)]

pub mod assumptions;
pub mod chart;
pub mod compiling;
pub mod figures;
pub mod fill;
pub mod frames;
pub mod growth;
pub mod handwritten;
pub mod images;
pub mod inputs;
pub mod merging;
pub mod shipping;
pub mod startup;
pub mod streaming;

use std::path::PathBuf;

#[derive(clap::Parser)]
pub struct Settings {
    /// Materials to compile, merge and interpret, such as MaterialX's examples
    #[arg(long, value_name = "DIR", default_value = "examples/materials")]
    pub examples: PathBuf,
    /// A large set of materials to start up with
    #[arg(long, value_name = "DIR", default_value = "examples/materials")]
    pub level: PathBuf,
    /// A command that is given the examples' folder, and prints the peers' times as JSON
    #[arg(long, value_name = "COMMAND")]
    pub peers: Option<String>,
    /// The objects in a frame. Software Vulkan fails at about 65,000 bind groups
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    pub objects: usize,
    /// Run each benchmark once, at a size that only shows that it works
    #[arg(long)]
    pub tiny: bool,
}

impl Settings {
    /// A size or a count, in a full run or a tiny one.
    pub fn scaled<T>(&self, full: T, tiny: T) -> T {
        if self.tiny { tiny } else { full }
    }
}

/// Another program of this build.
pub fn sibling(name: &str) -> anyhow::Result<std::process::Command> {
    Ok(std::process::Command::new(std::env::current_exe()?.with_file_name(name)))
}

/// What a command prints, if it succeeds.
pub fn output_of(command: &mut std::process::Command) -> anyhow::Result<Vec<u8>> {
    let output =
        command.output().map_err(|error| anyhow::anyhow!("cannot run {command:?}: {error}"))?;
    anyhow::ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}
