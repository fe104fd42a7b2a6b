//! `matgraph import`

use std::path::PathBuf;

use anyhow::Context;
use matgraph_maps::{Normals, TextureSet};

use crate::output::{Report, counted, note, write_file};
use crate::{files, paths};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of texture maps
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Which set, if the folder has several: what its files' names start with
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    /// Which way the normal map's green points [default: as the names suggest]
    #[arg(long)]
    normals: Option<Convention>,
    /// A .mat.toml file
    #[arg(short, long, value_name = "FILE", value_parser = paths::ending_in(&[".mat.toml"]))]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Convention {
    /// Up
    Opengl,
    /// Down
    Directx,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let Arguments { folder, output, .. } = arguments;
    let images = matgraph_maps::images_in(folder, &*files::resolver())
        .with_context(|| format!("cannot read the folder `{}`", folder.display()))?;
    let mut set = TextureSet::pick(folder, &images, arguments.set.as_deref())?;
    set.normals = match arguments.normals {
        Some(Convention::Opengl) => Normals::OpenGl,
        Some(Convention::Directx) => Normals::DirectX,
        None => set.normals,
    };
    report.diagnostics(&set.warnings());
    let text = set.to_toml(output);
    for image in set.images() {
        files::guard().add_input(image);
    }
    write_file(output, text.as_bytes())?;
    note(format_args!("{}: {}", counted(set.images().len(), "map"), output.display()));
    Ok(())
}
