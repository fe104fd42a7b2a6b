//! `matgraph export`

use std::path::PathBuf;

use anyhow::ensure;
use matgraph::Diagnostics;
use matgraph_maps::{Export, LARGEST_SIZE, Layout, MOST_SAMPLES};
use matgraph_render::Gpu;

use crate::output::{Report, counted, note, write_claimed};
use crate::{files, inputs, models, paths};

#[derive(clap::Args)]
pub struct Arguments {
    /// A material of any format
    file: PathBuf,
    /// Which material, if the file has several
    #[arg(long, value_name = "E")]
    element: Option<String>,
    /// A glTF model to bake over, by its first texture coordinates [default: the unit square]
    #[arg(long, value_name = "MODEL")]
    mesh: Option<PathBuf>,
    /// The side of each map, in texels
    #[arg(long, value_name = "N", default_value_t = Export::default().size, value_parser = clap::value_parser!(u32).range(1..=i64::from(LARGEST_SIZE)))]
    size: u32,
    /// The names and the channels of a folder's maps
    #[arg(long, value_name = "P", default_value = "gltf")]
    preset: Preset,
    /// The samples along each side of a texel
    #[arg(long, value_name = "N", default_value_t = Export::default().samples, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SAMPLES)))]
    samples: u32,
    /// How many texels each island of the mesh grows by
    #[arg(long, value_name = "N", default_value_t = Export::default().padding)]
    padding: u32,
    /// A .glb file, or else a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// Occlusion, roughness and metalness in one map
    Gltf,
    /// The same, with DirectX normals
    Unreal,
    /// A mask map of metalness, occlusion and smoothness
    Unity,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let &Arguments { size, samples, padding, ref output, .. } = arguments;
    let layout = match arguments.preset {
        Preset::Gltf => Layout::Gltf,
        Preset::Unreal => Layout::Unreal,
        Preset::Unity => Layout::Unity,
    };
    let is_model = paths::ending(output, &[".glb"]).is_some();
    ensure!(
        !is_model || layout == Layout::Gltf,
        "a .glb file has glTF's channels; leave out --preset, or name a folder"
    );
    ensure!(
        is_model || !output.is_file() && paths::ending(output, &[".gltf", ".png"]).is_none(),
        "`{}` is no folder; name one, or a .glb file",
        output.display()
    );
    let material = inputs::load_one(&arguments.file, arguments.element.as_deref(), report)?;
    if let Some(mesh) = &arguments.mesh {
        files::guard().add_document(mesh);
    }
    let mut model = arguments.mesh.as_deref().map(models::load_mesh).transpose()?;
    let export = Export { size, samples, padding, layout };
    let exported = export.run(&Gpu::new()?, files::options(), &material, model.as_mut(), output)?;
    let mut warnings = Diagnostics::default();
    warnings.extend(exported.warnings.into_iter().map(|own| own.or_in_file(&arguments.file)));
    report.diagnostics(&warnings);
    // Nothing is written unless all may be.
    for (path, _) in &exported.files {
        files::guard().claim(path)?;
    }
    for (path, bytes) in &exported.files {
        write_claimed(path, bytes)?;
    }
    note(format_args!("{}: {}", counted(exported.files.len(), "file"), output.display()));
    Ok(())
}
