//! `matgraph render`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use matgraph::Material;
use matgraph_render::{Gpu, Model, Renderer};

use crate::drawing::{self, Content, Lighting};
use crate::inputs::{self, File, Inputs};
use crate::output::{Report, counted, note};
use crate::progress::Progress;
use crate::sharing::Budget;
use crate::staging::Staging;
use crate::{files, models, paths};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Draw only this: a material's name, `relative/path#name`, or the name path of a shader
    #[arg(long, value_name = "E")]
    element: Option<String>,
    /// The side of each picture, in pixels [default: 512, or 192 on a sheet]
    #[arg(long, value_name = "N", value_parser = drawing::size_parser())]
    size: Option<u32>,
    /// Measured lighting in place of the studio, with no tone mapping
    #[arg(long, conflicts_with = "Staging")]
    rig: Option<Lighting>,
    /// Which of a model's animations, or of a material's clips, to show at --time: its name or its index
    #[arg(long, value_name = "A")]
    animation: Option<String>,
    /// A file whose materials replace those of a glTF model that have the same names, such as its .blend file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["element", "rig"])]
    materials: Option<PathBuf>,
    #[command(flatten)]
    staging: Staging,
    #[command(flatten)]
    budget: Budget,
    /// A .png, .exr or .npy file
    #[arg(short, long, value_name = "OUT", value_parser = paths::ending_in(&drawing::ENDINGS))]
    output: PathBuf,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let Arguments { inputs, output, .. } = arguments;
    arguments.staging.claim(output)?;
    if let ([path], None, None) = (&inputs.paths[..], &arguments.element, arguments.rig)
        && paths::ending(path, &[".glb", ".gltf"]).is_some()
        && path.is_file()
        && arguments.staging.mesh.is_none()
    {
        let mut document = files::loader().load(path);
        models::require_extensions(&mut document);
        report.diagnostics(&document.diagnostics);
        files::guard().check(output)?;
        let model = Model::load_from(path, &*files::resolver())?;
        if !model.is_empty() {
            return draw_model(arguments, model, document.materials, report);
        }
    }
    ensure!(arguments.materials.is_none(), "`--materials` needs one glTF model that has a mesh");
    let mut materials = match &arguments.element {
        Some(element) => vec![(element.clone(), named(inputs, element, report)?)],
        None => labelled(inputs, report),
    };
    ensure!(!materials.is_empty(), "there is no material to draw");
    if let Some(wanted) = &arguments.animation {
        models::play_clip(materials.iter_mut().map(|entry| &mut entry.1), wanted)?;
    }
    files::guard().check(output)?;
    let size = drawing::tile_size(materials.len(), arguments.size)?;

    let options = arguments.budget.options();
    let options = if arguments.rig.is_some() { drawing::for_rigs(options) } else { options };
    let mut renderer = Renderer::new(&Gpu::new()?, options)?;
    let templates = drawing::add_all(&mut renderer, materials.iter().map(|entry| &entry.1), report);
    let stage = arguments.staging.build(&mut renderer, report)?;
    let progress = Progress::counting("drawing", materials.len(), "materials");
    let mut tiles = Vec::new();
    for ((label, _), template) in materials.iter().zip(templates) {
        let frame = template.and_then(|template| {
            drawing::sphere(&mut renderer, template, (arguments.rig, size), &stage, output)
        });
        tiles.extend(report.keep(frame).map(|frame| (label.clone(), frame)));
        progress.step();
    }
    drawing::save_tiles(&tiles, materials.len(), output)?;
    summarize(arguments, &renderer, tiles.len());
    Ok(())
}

/// The parts whose materials have errors are left out.
fn draw_model(
    arguments: &Arguments,
    mut model: Model,
    mut materials: Vec<Material>,
    report: &Report,
) -> anyhow::Result<()> {
    let play = |wanted: &str| models::play_animation(&model, &mut materials, wanted);
    let animation = arguments.animation.as_deref().map(play).transpose()?;
    let indices: Vec<_> = materials.iter().map(Material::gltf_index).collect();
    if let Some(path) = &arguments.materials {
        models::replace_by_name(&mut materials, path, report)?;
        files::guard().check(&arguments.output)?;
    }
    let mut renderer = Renderer::new(&Gpu::new()?, arguments.budget.options())?;
    let added = indices.into_iter().zip(drawing::add_all(&mut renderer, &materials, report));
    let templates: HashMap<_, _> =
        added.filter_map(|(index, template)| Some((index?, report.keep(template)?))).collect();
    let stage = arguments.staging.build(&mut renderer, report)?;
    let mut scene =
        stage.dress(model.scene(|index| templates.get(&index).map(|&template| template.into())));
    model.pose(&mut scene, animation, arguments.staging.time);
    let size = [drawing::tile_size(1, arguments.size)?; 2];
    let frame = drawing::studio(&mut renderer, &scene, size, &arguments.output)?;
    drawing::save(&frame, Content::Color, &arguments.output)?;
    summarize(arguments, &renderer, templates.len());
    Ok(())
}

fn summarize(arguments: &Arguments, renderer: &Renderer, materials: usize) {
    let stats = renderer.library.stats();
    note(format_args!(
        "{}, {}, {}: {}",
        counted(materials, "material"),
        counted(stats.programs, "program"),
        counted(stats.pipelines, "pipeline"),
        arguments.output.display(),
    ));
}

/// Every material, under its name. Where names repeat, the file's name goes first.
fn labelled(inputs: &Inputs, report: &Report) -> Vec<(String, Material)> {
    let files = inputs.load_reporting(report);
    let all = || files.iter().flat_map(|file| file.materials().map(|entry| (&file.file, entry.0)));
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for (_, material) in all() {
        *uses.entry(material.name()).or_default() += 1;
    }
    let short = |file: &Path, name: &str| {
        format!("{}#{name}", file.file_prefix().unwrap_or_default().display())
    };
    let label = |file: &File, name: &str| match name.split_once('#') {
        _ if uses[name] > 1 => short(&file.path, name),
        // A pack has already put the file before a name that repeats.
        Some((source, name)) if paths::ending(&file.path, &[".mglib"]).is_some() => {
            short(source.as_ref(), name)
        }
        _ => name.to_owned(),
    };
    all().map(|(file, material)| (label(file, material.name()), material.clone())).collect()
}

/// The one material that a full name, a bare name or a name path means.
fn named(inputs: &Inputs, element: &str, report: &Report) -> anyhow::Result<Material> {
    let loader = files::loader();
    let files = inputs.find();
    for file in &files {
        report.diagnostics(&file.document.diagnostics);
        files::guard().add_document(&file.path);
    }
    if let Some((file, name)) =
        files.iter().find_map(|file| Some((file, file.name_within(element)?)))
    {
        return inputs::load_one(&file.path, Some(name), report);
    }
    if let [file] = &files[..]
        && !file.document.diagnostics.has_errors()
    {
        return inputs::load_one(&file.path, Some(element), report);
    }
    let has = |file: &&File| !loader.load_element(&file.path, element).materials.is_empty();
    match &files.iter().filter(has).collect::<Vec<_>>()[..] {
        [] => bail!(
            "no file has a material `{element}` that loads; `matgraph check --json` lists the names"
        ),
        [file] => inputs::load_one(&file.path, Some(element), report),
        several => {
            let names: Vec<String> = several.iter().map(|file| file.full_name(element)).collect();
            bail!("`{element}` is in several files; name one of: {}", names.join(", "))
        }
    }
}
