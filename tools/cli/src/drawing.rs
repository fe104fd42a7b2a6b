//! What `bake`, `render`, `batch` and `watch` share.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use matgraph::compiler::Evaluator;
use matgraph::graph::{Input, Terminal};
use matgraph::{Material, Options, Template, Type};
use matgraph_render::{
    FileFormat, Frame, Mesh, Renderer, Rig, Scene, bake_on_cpu, checkers, contact_sheet,
};

use crate::output::{Report, write_claimed};

use crate::files;
use crate::staging::{self, Stage};

pub const ENDINGS: [&str; 3] = [".png", ".exr", ".npy"];
/// The longest side of a picture.
pub const LARGEST_SIZE: u32 = 8192;
/// A sheet of this many takes 4 GiB while it is put together.
const MOST_PIXELS: u64 = 1 << 27;

#[derive(Clone, Copy, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lighting {
    /// One white light
    Sun,
    /// The same light from every direction
    Furnace,
}

pub fn size_parser() -> impl clap::builder::TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=i64::from(LARGEST_SIZE))
}

fn format_of(path: &Path) -> anyhow::Result<FileFormat> {
    FileFormat::of(path).with_context(|| format!("`{}` names no format of picture", path.display()))
}

/// What a picture shows, which decides how it is saved as PNG.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Color,
    Data,
}

/// The path must have been claimed.
pub fn save(frame: &Frame, content: Content, path: &Path) -> anyhow::Result<()> {
    let format = match (format_of(path)?, content) {
        (FileFormat::Png, Content::Data) => FileFormat::LinearPng,
        (format, _) => format,
    };
    write_claimed(path, &frame.encode(format)?)
}

/// These options for rigs, which sample images at their largest level.
pub fn for_rigs(mut options: Options) -> Options {
    options.max_mip_level = 0;
    options
}

/// The type of the output that a material shows, if it shows one.
fn shown_type(material: &Material) -> Option<Type> {
    let graph = material.graph();
    let shown = graph.node(graph.terminal(Terminal::Surface).and_then(Input::node)?)?;
    graph.type_of(shown.input("in").filter(|_| shown.def().name() == "convert")?)
}

/// A material that was named whole stands for its first output.
pub fn baked_part(material: Material) -> anyhow::Result<Material> {
    let first = material.graph().outputs().next().filter(|_| shown_type(&material).is_none());
    Ok(first.map(|(name, _)| material.showing(name)).transpose()?.unwrap_or(material))
}

/// Bakes an output to a file: on the CPU, without a renderer.
pub fn bake(
    drawn: Option<(&mut Renderer, Template)>,
    output: &Material,
    (size, slices): (u32, Option<u32>),
    path: &Path,
    report: &Report,
) -> anyhow::Result<()> {
    let ty = shown_type(output);
    ensure!(
        ty.is_some(),
        "`{}` is a surface, which `render` draws; name an output to bake",
        output.name()
    );
    let frame = match drawn {
        Some((renderer, template)) if let Some(count) = slices => {
            let pixels = u64::from(size).pow(2) * u64::from(count);
            ensure!(
                pixels <= MOST_PIXELS,
                "the slices have {pixels} pixels, and the limit is {MOST_PIXELS}; use a smaller --size"
            );
            renderer.bake_slices(template, size, count)?
        }
        Some((renderer, template)) => renderer.draw_rig(template, Rig::Square, size)?,
        None => {
            let evaluator = Evaluator::new(output, &*files::resolver())?;
            report.diagnostics(evaluator.warnings());
            bake_on_cpu(&evaluator, size)
        }
    };
    let is_color = matches!(ty, Some(Type::Color3 | Type::Color4));
    save(&frame, if is_color { Content::Color } else { Content::Data }, path)
}

/// Adds materials, whose shaders are planned together, and prints what is wrong with their images.
pub fn add_all<'m>(
    renderer: &mut Renderer,
    materials: impl IntoIterator<Item = &'m Material>,
    report: &Report,
) -> Vec<anyhow::Result<Template>> {
    let add = |material: &Material| {
        renderer.library.add(material).with_context(|| format!("cannot draw `{}`", material.name()))
    };

    let templates = materials.into_iter().map(add).collect();
    renderer.library.wait();
    report.diagnostics(&renderer.library.take_warnings());
    templates
}

pub fn add(
    renderer: &mut Renderer,
    material: &Material,
    report: &Report,
) -> anyhow::Result<Template> {
    add_all(renderer, [material], report).remove(0)
}

/// A scene in the studio: tone mapped for a PNG, and linear for the other formats.
pub fn studio(
    renderer: &mut Renderer,
    scene: &Scene,
    size: [u32; 2],
    path: &Path,
) -> anyhow::Result<Frame> {
    Ok(match format_of(path)? {
        FileFormat::Png => renderer.photograph(scene, size)?,
        _ => renderer.draw(scene, size)?,
    })
}

/// A material on a sphere, for the file at `path`.
pub fn sphere(
    renderer: &mut Renderer,
    template: Template,
    (lighting, size): (Option<Lighting>, u32),
    stage: &Stage,
    path: &Path,
) -> anyhow::Result<Frame> {
    match lighting {
        Some(Lighting::Sun) => Ok(renderer.draw_rig(template, Rig::Sun, size)?),
        Some(Lighting::Furnace) => Ok(renderer.draw_rig(template, Rig::Furnace, size)?),
        None => {
            let mut scene = stage.dress(staging::sphere(
                renderer,
                template,
                stage.model.borrow_mut().as_mut(),
            )?);
            if stage.is_bare()
                && format_of(path)? == FileFormat::Png
                && renderer.library.transmits(template)?
            {
                scene.add_checkers(renderer.library.add(&checkers())?, Mesh::square().into());
            }
            studio(renderer, &scene, [size; 2], path)
        }
    }
}

/// The side of each of so many pictures, if their sheet is not too large.
pub fn tile_size(count: usize, wanted: Option<u32>) -> anyhow::Result<u32> {
    let size = wanted.unwrap_or(if count == 1 { 512 } else { 192 });
    let pixels = count as u64 * u64::from(size).pow(2);
    ensure!(
        pixels <= MOST_PIXELS,
        "a sheet holds {MOST_PIXELS} pixels, and this one has {pixels}; lower --size"
    );
    Ok(size)
}

/// Saves the picture of the only material that was asked for, or else a labelled sheet.
pub fn save_tiles(tiles: &[(String, Frame)], asked: usize, path: &Path) -> anyhow::Result<()> {
    match (tiles, asked) {
        ([], _) => bail!("nothing was drawn"),
        ([(_, only)], 1) => save(only, Content::Color, path),
        _ => save(&contact_sheet(tiles), Content::Color, path),
    }
}
