//! `matgraph pack` and `matgraph build`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use matgraph::packing::{PackReport, Packer, Project};
use rayon::prelude::*;

use crate::output::{Progress, Report, counted, note};
use crate::sharing::Budget;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The library
    #[arg(short, long, value_name = "FILE.mglib", value_parser = library_path)]
    output: PathBuf,
    #[command(flatten)]
    budget: Budget,
    /// Keep every texel as it is
    #[arg(long)]
    no_compression: bool,
    /// Keep each image on its own
    #[arg(long)]
    no_composites: bool,
}

#[derive(clap::Args)]
pub struct BuildArguments {
    /// A project file
    #[arg(default_value = "matgraph.toml")]
    project: PathBuf,
}

fn library_path(text: &str) -> anyhow::Result<PathBuf> {
    ensure!(text.to_ascii_lowercase().ends_with(".mglib"), "`{text}` must end in .mglib");
    Ok(text.into())
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let mut packer = Packer::default();
    (packer.shader, packer.shader_budget) =
        (matgraph_render::shader_options(packer.shader), arguments.budget.options().shader_budget);
    (packer.compresses, packer.makes_composites) =
        (!arguments.no_compression, !arguments.no_composites);
    build_one(packer, &arguments.paths, &arguments.output, report);
    Ok(())
}

pub fn build(arguments: &BuildArguments, report: &Report) -> anyhow::Result<()> {
    let libraries = Project::load(&arguments.project)?.libraries;
    ensure!(!libraries.is_empty(), "`{}` has no `[[library]]`", arguments.project.display());
    libraries
        .into_par_iter()
        .for_each(|library| build_one(library.packer, &library.inputs, &library.output, report));
    Ok(())
}

fn build_one(mut packer: Packer, inputs: &[PathBuf], output: &Path, report: &Report) {
    let (name, existed) = (output.display().to_string(), output.exists());
    let progress = Progress::new(&format!("{name}: image"));
    (packer.loader, packer.progress) =
        (crate::trust::loader(), Arc::new(move |done, all| progress.show(done, all)));
    match packer.build(inputs, output) {
        Ok(built) => {
            report.diagnostics(&built.warnings);
            note(format_args!("{name}: {}", summary(&built)));
        }
        Err(faults) => {
            report.diagnostics(&faults);
            note(format_args!(
                "{name}: {}",
                match (existed, output.exists()) {
                    (true, _) => "left as it was",
                    (false, true) => "built without the materials that have errors",
                    (false, false) => "not built",
                }
            ));
        }
    }
}

fn summary(built: &PackReport) -> String {
    let counts = [
        (built.materials, "material"),
        (built.programs, "program"),
        (built.shaders, "shader"),
        (built.pass_variants, "pass variant"),
        (built.images, "image"),
    ];
    let ending = if built.is_unchanged {
        "unchanged".to_owned()
    } else {
        format!("{} KiB", built.bytes.div_ceil(1024))
    };
    format!(
        "{} ({} new), {ending}",
        counts.map(|(count, noun)| counted(count, noun)).join(", "),
        built.new_images
    )
}
