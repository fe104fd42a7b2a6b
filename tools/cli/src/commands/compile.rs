//! `matgraph compile`

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use matgraph::compiler::{PassSource, Tables};
use matgraph::{ShaderOptions, Texture};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::inputs::{Inputs, built_in_host};
use crate::output::{Report, counted, note, write_file};
use crate::progress::Progress;
use crate::sharing::{self, Budget, Member, Sharing};
use crate::targets::{ClipY, Target, Translation};
use crate::{files, manifest, paths};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Where the shaders and manifest.json go
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Make each file a complete shader for this pass
    #[arg(long)]
    pass: Option<PassName>,
    /// Write complete shaders in this language, with the tables and bindings that an engine needs
    #[arg(long)]
    target: Option<Target>,
    /// Leave y pointing up in SPIR-V and GLSL, whose vertex stages negate it by default
    #[arg(long, requires = "target")]
    no_flip_y: bool,
    #[command(flatten)]
    budget: Budget,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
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
    report: &'w Report,
    options: ShaderOptions,
    pass: Option<PassSource>,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let threads = arguments.jobs.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    let files = arguments.inputs.load_reporting(report);
    let mut sharing = Sharing::of(&files, arguments.budget);
    let pass = (arguments.pass.is_some() || arguments.target.is_some())
        .then(matgraph_render::forward_source);
    let writer = Writer { arguments, report, options: built_in_host(), pass };
    let interfaces = writer.write_shaders(&mut sharing.members)?;
    ensure!(
        !sharing.members.is_empty() || !report.has_errors(),
        "no material compiles, so nothing is written"
    );
    let manifest = match arguments.target {
        None => writer.manifest(&sharing.members),
        Some(target) => writer.write_tables(&sharing.members, target, interfaces)?,
    };
    writer.write("manifest.json", &serde_json::to_vec(&manifest)?)?;
    note(format_args!(
        "{}, {} in {}",
        counted(sharing.members.len(), "material"),
        counted(sharing.groups().len(), "shader"),
        arguments.output.display()
    ));
    // Freeing every graph would take a tenth of the run.
    std::mem::forget((manifest, sharing));
    std::mem::forget(files);
    Ok(())
}

impl Writer<'_> {
    fn write(&self, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        write_file(&self.arguments.output.join(name), bytes)
    }

    /// For an engine, a shader is written once for each preset that it is drawn in.
    fn stem(&self, member: &Member<'_>) -> String {
        let name = sharing::name(member.assignment.shader());
        match self.arguments.target {
            Some(_) => format!("{name}.{}", member.material.state().preset().name()),
            None => name,
        }
    }

    /// The file that has a shader's fragment stage.
    fn file_name(&self, stem: &str) -> String {
        format!("{stem}.{}", self.arguments.target.map_or("wgsl", Target::ending))
    }

    /// Drops the members whose shaders have errors, and gives the others' interfaces by their files.
    fn write_shaders(&self, members: &mut Vec<Member<'_>>) -> anyhow::Result<Value> {
        let mut users: BTreeMap<String, Vec<&Member<'_>>> = BTreeMap::new();
        for member in members.iter() {
            users.entry(self.stem(member)).or_default().push(member);
        }
        let progress = Progress::counting("writing", users.len(), "shaders");
        let written = users
            .par_iter()
            .map(|(stem, users)| Ok((stem.clone(), self.write_shader(stem, users)?)))
            .inspect(|_| progress.step())
            .collect::<anyhow::Result<Vec<_>>>()?;

        let mut interfaces = serde_json::Map::new();
        let mut failed = HashSet::new();
        for (stem, interface) in written {
            match self.report.keep(interface) {
                Some(interface) => _ = interfaces.insert(self.file_name(&stem), interface),
                None => _ = failed.insert(stem),
            }
        }
        if !failed.is_empty() {
            members.retain(|member| !failed.contains(&self.stem(member)));
        }
        Ok(interfaces.into())
    }

    /// The outer error is the disk's, and the inner one the shader's.
    fn write_shader(
        &self,
        stem: &str,
        users: &[&Member<'_>],
    ) -> anyhow::Result<anyhow::Result<Value>> {
        let translation = match self.translate(users[0]) {
            Ok(translation) => translation,
            Err(error) => {
                let names: Vec<String> = users.iter().map(|member| member.full_name()).collect();
                return Ok(Err(error).context(format!("cannot compile {}", names.join(", "))));
            }
        };
        let Translation { files, mut interface } = translation;
        let mut names = Vec::new();
        for (ending, bytes) in files {
            let name = format!("{stem}.{ending}");
            self.write(&name, &bytes)?;
            names.push(name);
        }
        interface["files"] = names.into();
        Ok(Ok(interface))
    }

    fn translate(&self, member: &Member<'_>) -> anyhow::Result<Translation> {
        let shader = member.assignment.shader();
        if !self.arguments.no_validate {
            shader.validate(self.pass.as_ref(), &self.options)?;
        }
        let wgsl = shader.wgsl(self.pass.as_ref(), &self.options)?;
        match self.arguments.target {
            Some(target) => {
                target.translate(&wgsl, member.material.state().preset(), self.clip_y(target))
            }
            None => Ok(Translation { files: vec![("wgsl", wgsl.into())], interface: json!({}) }),
        }
    }

    fn clip_y(&self, target: Target) -> ClipY {
        if self.arguments.no_flip_y { ClipY::Up } else { target.default_clip_y() }
    }

    fn entry<'m>(&self, member: &Member<'m>) -> manifest::Material<'m> {
        manifest::Material::new(member, self.file_name(&self.stem(member)))
    }

    fn manifest<'m>(&self, members: &[Member<'m>]) -> Manifest<'m> {
        Manifest {
            materials: members.iter().map(|member| self.entry(member)).collect(),
            engine: None,
        }
    }

    /// Writes the tables and the embedded images, and gives the manifest for an engine.
    fn write_tables<'m>(
        &self,
        members: &[Member<'m>],
        target: Target,
        interfaces: Value,
    ) -> anyhow::Result<Manifest<'m>> {
        let mut tables = Tables::new(&self.options);
        let mut images = HashMap::new();
        let mut materials = Vec::new();
        for member in members {
            let row = tables.add(member.material, member.compiled, &member.assignment, exists);
            let locate = |texture: &Texture| self.image(texture, &mut images);
            materials.push(self.entry(member).with_row(row, &tables, locate)?);
        }
        self.write("rows.bin", &manifest::little_endian(tables.rows(), u32::to_le_bytes))?;
        self.write("table.bin", &manifest::little_endian(tables.values(), f32::to_le_bytes))?;
        let segments = ["pattern", "base", "layers", "frame"];
        let engine = json!({
            "target": format!("{target:?}").to_lowercase(),
            "flips_y": self.clip_y(target) == ClipY::Flipped,
            "clip_depth": if target == Target::Glsl { [-1, 1] } else { [0, 1] },
            "tables": {
                "mg_rows": { "file": "rows.bin", "element": "uint4", "segments": segments },
                "mg_table": { "file": "table.bin", "element": "float4" },
            },
            "shaders": interfaces,
        });
        Ok(Manifest { materials, engine: Some(engine) })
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
        let Some(bytes) = texture.try_contents()? else {
            return Ok(texture.host_name().map_or_else(
                || json!({ "path": texture.path().to_string_lossy() }),
                |name| json!({ "host": name }),
            ));
        };
        if !written.contains_key(texture) {
            let name = format!("image{}{}", written.len(), paths::image_ending(texture));
            self.write(&name, bytes)?;
            written.insert(texture.clone(), name);
        }
        Ok(json!({ "path": self.arguments.output.join(&written[texture]).to_string_lossy() }))
    }
}

fn exists(texture: &Texture) -> bool {
    texture.host_name().is_some()
        || texture.is_embedded()
        || texture.is_composite()
        || files::resolver().exists(texture.path())
}
