//! `matgraph bake`

use std::path::PathBuf;

use matgraph::Options;
use matgraph_render::{Gpu, Renderer};

use crate::output::Report;
use crate::{drawing, inputs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A material file
    file: PathBuf,
    /// A key of a native file's [outputs], or the name path of a MaterialX output
    #[arg(long, value_name = "E")]
    element: String,
    /// The side of the picture, in pixels
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = drawing::size_parser())]
    size: u32,
    /// A .png, .exr or .npy file. In a PNG, colours are sRGB and other types are stored as they are
    #[arg(short, long, value_name = "OUT", value_parser = drawing::picture_path)]
    output: PathBuf,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let output =
        drawing::baked_part(inputs::load_one(&arguments.file, Some(&arguments.element), report)?)?;
    let mut renderer = Renderer::new(&Gpu::new()?, drawing::for_rigs(Options::default()))?;
    let template = drawing::add(&mut renderer, &output, report)?;
    drawing::bake(
        Some((&mut renderer, template)),
        &output,
        arguments.size,
        &arguments.output,
        report,
    )
}
