//! `matgraph compile`

use std::collections::{BTreeMap, HashMap};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use matgraph::compiler::{PassSource, Shader, Tables};
use matgraph::{Preset, ShaderOptions, Texture};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::output::{Report, counted, note, write_file};
use crate::sharing::{self, Budget, Member, Sharing};
use crate::targets::Target;
use crate::{inputs, manifest};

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
    /// Write complete shaders in this language, with the tables and bindings that an engine needs
    #[arg(long)]
    target: Option<Target>,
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

#[derive(serde::Serialize)]
struct Manifest<'m> {
    materials: Vec<manifest::Material<'m>>,
    #[serde(flatten)]
    engine: Option<Value>,
}

struct Writer<'w> {
    arguments: &'w Arguments,
    options: ShaderOptions,
    pass: Option<PassSource>,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let threads = arguments.jobs.map_or(0, |jobs| jobs.get().into());
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    let files = inputs::load_reporting(&arguments.paths, report);
    let sharing = Sharing::of(&files, arguments.budget);
    let pass = (arguments.pass.is_some() || arguments.target.is_some())
        .then(matgraph_render::forward_source);
    let writer = Writer {
        arguments,
        options: matgraph_render::shader_options(ShaderOptions::default()),
        pass,
    };
    let manifest = match arguments.target {
        None => writer.wgsl(&sharing)?,
        Some(target) => writer.for_engine(&sharing, target)?,
    };
    write_file(&arguments.output.join("manifest.json"), &serde_json::to_vec(&manifest)?)?;
    let (materials, shaders) =
        (counted(sharing.members.len(), "material"), counted(sharing.groups().len(), "shader"));
    note(format_args!("{materials}, {shaders} in {}", arguments.output.display()));
    // Freeing every graph would take a tenth of the run.
    std::mem::forget((manifest, sharing));
    std::mem::forget(files);
    Ok(())
}

impl Writer<'_> {
    fn text(&self, shader: &Shader) -> anyhow::Result<String> {
        if !self.arguments.no_validate {
            shader.validate(self.pass.as_ref(), &self.options)?;
        }
        Ok(shader.wgsl(self.pass.as_ref(), &self.options)?)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        write_file(&self.arguments.output.join(name), bytes)
    }

    fn wgsl<'m>(&self, sharing: &Sharing<'m>) -> anyhow::Result<Manifest<'m>> {
        let name = |shader: &Shader| format!("{}.wgsl", sharing::name(shader));
        sharing
            .groups()
            .par_iter()
            .try_for_each(|(shader, _)| self.write(&name(shader), self.text(shader)?.as_bytes()))?;
        Ok(Manifest {
            materials: sharing
                .members
                .iter()
                .map(|member| manifest::Material::new(member, name(member.assignment.shader())))
                .collect(),
            engine: None,
        })
    }

    /// Each shader is written once for each preset that it is drawn in.
    fn for_engine<'m>(
        &self,
        sharing: &Sharing<'m>,
        target: Target,
    ) -> anyhow::Result<Manifest<'m>> {
        let stem = |member: &Member<'_>| {
            format!(
                "{}.{}",
                sharing::name(member.assignment.shader()),
                member.material.state().preset().name()
            )
        };
        let wanted: BTreeMap<String, (&Shader, Preset)> = sharing
            .members
            .iter()
            .map(|member| {
                (stem(member), (&**member.assignment.shader(), member.material.state().preset()))
            })
            .collect();
        let translate = |(stem, &(shader, preset)): (&String, &(&Shader, Preset))| {
            let mut translation = target.translate(&self.text(shader)?, preset)?;
            translation
                .files
                .iter()
                .try_for_each(|(ending, bytes)| self.write(&format!("{stem}.{ending}"), bytes))?;
            translation.interface["files"] =
                translation.files.iter().map(|file| format!("{stem}.{}", file.0)).collect();
            Ok((format!("{stem}.{}", target.ending()), translation.interface))
        };
        let shaders: Vec<_> = wanted.par_iter().map(translate).collect::<anyhow::Result<_>>()?;

        let (mut tables, mut images, mut materials) =
            (Tables::new(&self.options), HashMap::new(), Vec::new());
        for member in &sharing.members {
            let exists = |texture: &Texture| {
                texture.host_name().is_some()
                    || texture.contents().is_some()
                    || texture.is_composite()
                    || crate::trust::resolver().exists(texture.path())
            };
            let entry = tables.add(member.material, member.compiled, &member.assignment, exists);
            let material =
                manifest::Material::new(member, format!("{}.{}", stem(member), target.ending()));
            materials.push(
                material.with_row(entry, &tables, |texture| self.image(texture, &mut images))?,
            );
        }
        let values: Vec<[u32; 4]> =
            tables.values().iter().map(|chunk| chunk.map(f32::to_bits)).collect();
        for (name, chunks) in [("rows.bin", tables.rows()), ("table.bin", &values)] {
            self.write(
                name,
                &Vec::from_iter(chunks.as_flattened().iter().flat_map(|word| word.to_le_bytes())),
            )?;
        }
        let layout = json!({
            "mg_rows": { "file": "rows.bin", "element": "uint4", "segments": ["pattern", "base", "layers", "frame"] },
            "mg_table": { "file": "table.bin", "element": "float4" },
        });
        Ok(Manifest {
            materials,
            engine: Some(
                json!({ "target": format!("{target:?}").to_lowercase(), "tables": layout, "shaders": Value::from_iter(shaders) }),
            ),
        })
    }

    /// Where an engine finds an image. An embedded one gets a file, by a number and not by its name.
    fn image(
        &self,
        texture: &Texture,
        written: &mut HashMap<Texture, String>,
    ) -> anyhow::Result<Value> {
        if texture.is_composite() {
            let channel = |(entry, fill): (Option<(&Texture, u8)>, u8)| match entry {
                Some((source, channel)) => {
                    Ok(json!({ "image": self.image(source, written)?, "channel": channel }))
                }
                None => Ok(json!({ "fill": fill })),
            };
            let channels: Vec<_> =
                texture.channels().map(channel).collect::<anyhow::Result<_>>()?;
            return Ok(json!({ "composite": channels }));
        }
        let Some(bytes) = texture.contents() else {
            return Ok(texture.host_name().map_or_else(
                || json!({ "path": texture.path().to_string_lossy() }),
                |name| json!({ "host": name }),
            ));
        };
        if !written.contains_key(texture) {
            let ending = texture
                .path()
                .extension()
                .and_then(|ending| ending.to_str())
                .filter(|ending| ending.chars().all(char::is_alphanumeric));
            let name = format!("image{}.{}", written.len(), ending.unwrap_or("png"));
            self.write(&name, bytes)?;
            written.insert(texture.clone(), name);
        }
        Ok(
            json!({ "path": Path::new(&self.arguments.output).join(&written[texture]).to_string_lossy() }),
        )
    }
}
