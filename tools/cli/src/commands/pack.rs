//! `matgraph pack` and `matgraph build`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use matgraph::packing::{PackReport, Packer, Profile, Project};
use rayon::prelude::*;

use crate::inputs::{Inputs, built_in_host};
use crate::output::{Report, counted, note};
use crate::progress::Progress;
use crate::sharing::Budget;
use crate::{files, paths};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The library
    #[arg(short, long, value_name = "FILE.mglib", value_parser = paths::ending_in(&[".mglib"]))]
    output: PathBuf,
    #[command(flatten)]
    budget: Budget,
    /// Keep every texel as it is
    #[arg(long)]
    no_compression: bool,
    /// Keep each image on its own
    #[arg(long)]
    no_composites: bool,
    /// The GPUs that images are compressed for
    #[arg(long, default_value = "desktop", value_parser = profile_parser())]
    profile: Profile,
    /// Keep cut-outs from thinning out in small mip levels
    #[arg(long)]
    keep_coverage: bool,
    /// Add the bumps that a normal map loses in small mip levels to the roughness
    #[arg(long)]
    roughen_bumps: bool,
}

fn profile_parser() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(Profile::ALL.iter().map(|profile| profile.name())).map(|name| {
        Profile::ALL.iter().copied().find(|profile| profile.name() == name).unwrap_or_default()
    })
}

#[derive(clap::Args)]
pub struct BuildArguments {
    /// A project file
    #[arg(default_value = "matgraph.toml")]
    project: PathBuf,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let mut packer = Packer::default();
    packer.loader = files::project_loader(&[]);
    packer.shader = built_in_host();
    let options = arguments.budget.options();
    packer.shader_budget = options.shader_budget;
    packer.pipeline_budget = options.pipeline_budget;
    packer.compresses = !arguments.no_compression;
    packer.makes_composites = !arguments.no_composites;
    packer.profile = arguments.profile;
    packer.keeps_coverage = arguments.keep_coverage;
    packer.roughens_bumps = arguments.roughen_bumps;
    build_one(packer, &arguments.inputs.paths, &arguments.output, report);
    Ok(())
}

pub fn build(arguments: &BuildArguments, report: &Report) -> anyhow::Result<()> {
    let mut project = Project::load(&arguments.project)?;
    ensure!(
        !project.libraries.is_empty(),
        "`{}` has no `[[library]]`",
        arguments.project.display()
    );
    let loader = files::project_loader(&project.node_libraries);
    for library in &mut project.libraries {
        library.packer.loader = loader.clone();
    }
    project.check_outputs()?;
    project
        .libraries
        .into_par_iter()
        .for_each(|library| build_one(library.packer, &library.inputs, &library.output, report));
    Ok(())
}

fn build_one(mut packer: Packer, inputs: &[PathBuf], output: &Path, report: &Report) {
    let name = output.display();
    let existed = output.exists();
    let what = format!("packing {}", output.file_name().unwrap_or_default().display());
    let progress = Progress::counting(&what, 0, "images");
    packer.progress = Arc::new(move |done, all| progress.set(done, all));
    match packer.build(inputs, output) {
        Ok(built) => {
            report.diagnostics(&built.warnings);
            note(format_args!("{name}: {}", summary(&built)));
        }
        Err(diagnostics) => {
            report.diagnostics(&diagnostics);
            let outcome = match (existed, output.exists()) {
                (true, _) => "left as it was",
                (false, true) => "built without the materials that have errors",
                (false, false) => "not built",
            };
            note(format_args!("{name}: {outcome}"));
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
