//! `matgraph bindings`

use std::path::PathBuf;

use anyhow::ensure;

use crate::inputs::Inputs;
use crate::output::{Report, counted, note, print, write_file};
use crate::paths;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// A Rust file [default: stdout]
    #[arg(short, long, value_name = "FILE.rs", value_parser = paths::ending_in(&[".rs"]))]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let files = arguments.inputs.load_reporting(report);
    ensure!(!report.has_errors(), "no bindings are written while a material has errors");
    let materials: Vec<_> = files
        .iter()
        .flat_map(|file| {
            file.materials().map(|entry| (file.file.relative.clone(), entry.0.clone()))
        })
        .collect();
    let code = matgraph::packing::rust_bindings(&materials);
    let Some(path) = &arguments.output else { return print(code.trim_end()) };
    write_file(path, code.as_bytes())?;
    note(format_args!("{}: {}", counted(materials.len(), "template"), path.display()));
    Ok(())
}
