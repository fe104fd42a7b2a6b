//! `matgraph bake`

use std::path::PathBuf;

use matgraph_render::{Gpu, Renderer};

use crate::output::Report;
use crate::{drawing, files, inputs, paths};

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
    /// Bake the frames from 0 up into a column of this many slices: an array, a cube or a 3D texture
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    slices: Option<u32>,
    /// A .png, .exr or .npy file. In a PNG, colours are sRGB and other types are stored as they are
    #[arg(short, long, value_name = "OUT", value_parser = paths::ending_in(&drawing::ENDINGS))]
    output: PathBuf,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let output =
        drawing::baked_part(inputs::load_one(&arguments.file, Some(&arguments.element), report)?)?;
    files::guard().claim(&arguments.output)?;
    let mut renderer = Renderer::new(&Gpu::new()?, drawing::for_rigs(files::options()))?;
    let template = drawing::add(&mut renderer, &output, report)?;
    drawing::bake(
        Some((&mut renderer, template)),
        &output,
        (arguments.size, arguments.slices),
        &arguments.output,
        report,
    )
}
