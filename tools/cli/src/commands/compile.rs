//! `matgraph compile`

use std::num::NonZero;
use std::path::PathBuf;

use matgraph::{Descriptor, Material, Shader, ShaderOptions};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::inputs;
use crate::output::{Report, counted, note, write_file};
use crate::sharing::{self, Budget, Member, Sharing};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where the shaders and manifest.json go
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Make each file a complete shader for this pass
    #[arg(long)]
    pass: Option<PassName>,
    #[command(flatten)]
    budget: Budget,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    /// Do not check the WGSL
    #[arg(long)]
    no_validate: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PassName {
    /// Instanced meshes, lit by a studio
    Forward,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let threads = arguments.jobs.map_or(0, |jobs| jobs.get().into());
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let files = inputs::load_reporting(&arguments.paths, report);
    let sharing = Sharing::of(&files, arguments.budget);

    let pass = arguments.pass.map(|PassName::Forward| matgraph_render::forward_source());
    let options = matgraph_render::shader_options(ShaderOptions::default());
    sharing.groups().par_iter().try_for_each(|(shader, _)| {
        if !arguments.no_validate {
            shader.validate(pass.as_ref(), &options)?;
        }
        write_file(
            &arguments.output.join(file_name(shader)),
            shader.wgsl(pass.as_ref(), &options)?.as_bytes(),
        )
    })?;

    let entries = sharing.members.iter().map(|member| { let Member { material, compiled, .. } = member;
            json!({
                "name": member.full_name(),
                "file": member.file.path.to_string_lossy(),
                "shader": file_name(member.assignment.shader()),
                "state": material.state().preset().name(),
                "double_sided": material.state().is_double_sided(),
                "parameters": compiled.parameters().map(|descriptor| parameter(material, descriptor)).collect::<Value>(), }) });
    let manifest = json!({ "materials": entries.collect::<Value>() });
    write_file(&arguments.output.join("manifest.json"), format!("{manifest:#}\n").as_bytes())?;
    let (materials, shaders) =
        (counted(sharing.members.len(), "material"), counted(sharing.groups().len(), "shader"));
    note(format_args!("{materials}, {shaders} in {}", arguments.output.display()));
    Ok(())
}

fn file_name(shader: &Shader) -> String {
    format!("{}.wgsl", sharing::name(shader))
}

fn parameter(material: &Material, descriptor: Descriptor<'_>) -> Value {
    let parameter = descriptor.parameter;
    let mut entry = json!({
        "name": parameter.name.as_str(),
        "type": parameter.ty().name(),
        "value": material.get(&parameter.name).ok().map(value),
        "label": parameter.label.as_deref(),
        "group": parameter.group.as_deref(),
        "range": parameter.range.map(|range| floats(&range)),
        "semantic": parameter.semantic.map(|semantic| semantic.name()),
        "choices": (!parameter.choices.is_empty()).then(|| parameter.choices.iter().map(|c| c.as_str()).collect::<Value>()),
        "hidden": parameter.hidden,
        "read": descriptor.is_read,
        "picks_variant": descriptor.picks_variant,
    });
    entry.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    entry
}

fn value(value: &matgraph::Value) -> Value {
    use matgraph::Value::*;
    match value {
        Boolean(flag) => json!(flag),
        Integer(number) => json!(number),
        Float(number) => float(*number),
        String(text) => json!(text.as_str()),
        Texture(texture) => {
            json!({ "path": texture.path().to_string_lossy(), "color_space": texture.color_space().name() })
        }
        UvTransform(t) => {
            json!({ "scale": floats(&t.scale), "rotation": float(t.rotation), "offset": floats(&t.offset) })
        }
        Array(ty, elements) => elements
            .iter()
            .map(|element| {
                floats(
                    &element
                        [..ty.element().and_then(|ty| ty.shape()).map_or(4, |shape| shape.width)],
                )
            })
            .collect(),
        other => floats(other.floats()),
    }
}

/// By way of its shortest text, so that 0.1 does not become 0.10000000149.
fn float(number: f32) -> Value {
    json!(number.to_string().parse::<f64>().ok())
}

fn floats(numbers: &[f32]) -> Value {
    numbers.iter().copied().map(float).collect()
}
