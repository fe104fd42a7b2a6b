//! `matgraph bindings`

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::ensure;
use matgraph::Material;

use crate::inputs::{CompiledFile, Inputs};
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
    let materials = listed(&files, &arguments.inputs.paths);
    let code = matgraph::packing::rust_bindings(&materials);
    let Some(path) = &arguments.output else { return print(code.trim_end()) };
    write_file(path, code.as_bytes())?;
    note(format_args!("{}: {}", counted(materials.len(), "template"), path.display()));
    Ok(())
}

/// Each material, with the path by which a pack names its file.
///
/// A pack in a searched folder is most likely built from the sources beside it. Its copies of those
/// are left out, since they would make every name repeat, and so differ from the pack's own.
fn listed(files: &[CompiledFile], named: &[PathBuf]) -> Vec<(String, Material)> {
    let is_found_pack = |CompiledFile { file, .. }: &CompiledFile| {
        paths::ending(&file.path, &[".mglib"]).is_some() && !named.contains(&file.path)
    };
    let sources = files.iter().filter(|file| !is_found_pack(file));
    let source_names: HashSet<&str> =
        sources.flat_map(CompiledFile::materials).map(|(material, _)| material.name()).collect();
    let is_copy = |name: &str| {
        source_names.contains(name) || name.split('#').skip(1).any(|own| source_names.contains(own))
    };
    let mut materials = Vec::new();
    for file in files {
        for (material, _) in file.materials() {
            if !(is_found_pack(file) && is_copy(material.name())) {
                materials.push((file.file.in_pack.clone(), material.clone()));
            }
        }
    }
    materials
}
