//! Translates a complete WGSL shader with naga, and says what it binds.

use anyhow::{Context, anyhow};
use matgraph::Preset;
use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{ModuleInfo, Validator};
use naga::{Module, ShaderStage};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Target {
    Wgsl,
    Spirv,
    Glsl,
    Hlsl,
    Msl,
}

/// Which way y points in the clip space that a vertex stage writes.
#[derive(Clone, Copy, PartialEq)]
pub enum ClipY {
    /// As WGSL has it, which is also how OpenGL and Direct3D do.
    Up,
    /// Negated, as Vulkan wants it without a negative viewport height.
    Flipped,
}

pub struct Translation {
    /// The ending and the bytes of each. The first has the fragment stage.
    pub files: Vec<(&'static str, Vec<u8>)>,
    /// Its entry points, its constants, its vertex inputs and its bindings.
    pub interface: Value,
}

impl Target {
    /// The ending of the file that has the fragment stage.
    pub fn ending(self) -> &'static str {
        match self {
            Target::Wgsl => "wgsl",
            Target::Spirv => "spv",
            Target::Glsl => "frag",
            Target::Hlsl => "hlsl",
            Target::Msl => "metal",
        }
    }

    /// SPIR-V and GLSL flip y, unless the user asks them not to.
    pub fn default_clip_y(self) -> ClipY {
        match self {
            Target::Spirv | Target::Glsl => ClipY::Flipped,
            Target::Wgsl | Target::Hlsl | Target::Msl => ClipY::Up,
        }
    }

    /// Other languages get the constants of this render state built in.
    pub fn translate(
        self,
        wgsl: &str,
        preset: Preset,
        clip_y: ClipY,
    ) -> anyhow::Result<Translation> {
        let module = naga::front::wgsl::parse_str(wgsl)
            .map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
        let info = Validator::new(Default::default(), naga::valid::Capabilities::all())
            .validate(&module)?;
        let constants = matgraph::compiler::general_constants(preset)
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value));
        let (module, info) = naga::back::pipeline_constants::process_overrides(
            &module,
            &info,
            None,
            &constants.clone().collect(),
        )?;
        let mut names: Vec<String> =
            module.entry_points.iter().map(|entry| entry.name.clone()).collect();
        let mut combined = Vec::new();
        let files = match self {
            Target::Wgsl => vec![(self.ending(), wgsl.into())],
            Target::Spirv => vec![(self.ending(), spirv(&module, &info, clip_y)?)],
            Target::Glsl => {
                names.fill("main".into());
                let entries = module.entry_points.iter().rev();
                entries
                    .map(|entry| glsl(&module, &info, entry, clip_y, &mut combined))
                    .collect::<anyhow::Result<_>>()?
            }
            Target::Hlsl => vec![(self.ending(), hlsl(&module, &info, &mut names)?)],
            Target::Msl => vec![(self.ending(), msl(&module, &info, &mut names)?)],
        };
        let entries = module
            .entry_points
            .iter()
            .zip(names)
            .map(|(entry, name)| (format!("{:?}", entry.stage).to_lowercase(), json!(name)));
        let interface = json!({
            "entry_points": Value::from_iter(entries),
            "constants": Value::from_iter(constants),
            "vertex_inputs": vertex_inputs(&module),
            "bindings": Value::from_iter(bindings(&module).map(|binding| binding.describe(self))),
            "combined_samplers": combined,
        });
        Ok(Translation { files, interface })
    }
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Uniform,
    Storage,
    Sampler,
    Texture,
}

struct Binding<'m> {
    name: &'m str,
    at: naga::ResourceBinding,
    kind: Kind,
    /// Counts those of its kind, for languages that have no groups. Both kinds of buffer count together.
    slot: u8,
}

fn bindings(module: &Module) -> impl Iterator<Item = Binding<'_>> {
    let mut counts = [0; 3];
    module.global_variables.iter().filter_map(move |(_, global)| {
        let (kind, counter) = match (global.space, &module.types[global.ty].inner) {
            (naga::AddressSpace::Uniform, _) => (Kind::Uniform, 0),
            (naga::AddressSpace::Storage { .. }, _) => (Kind::Storage, 0),
            (_, naga::TypeInner::Sampler { .. }) => (Kind::Sampler, 1),
            _ => (Kind::Texture, 2),
        };
        let at = global.binding?;
        counts[counter] += 1;
        Some(Binding {
            name: global.name.as_deref().unwrap_or_default(),
            at,
            kind,
            slot: counts[counter] - 1,
        })
    })
}

impl Binding<'_> {
    fn describe(&self, target: Target) -> Value {
        let slot = matches!(target, Target::Glsl | Target::Msl).then_some(self.slot);
        json!({ "name": self.name, "kind": self.kind, "group": self.at.group, "binding": self.at.binding, "slot": slot })
    }
}

fn vertex_inputs(module: &Module) -> Value {
    let arguments = module
        .entry_points
        .iter()
        .filter(|entry| entry.stage == ShaderStage::Vertex)
        .flat_map(|entry| &entry.function.arguments);
    let members = arguments.flat_map(|argument| match &module.types[argument.ty].inner {
        naga::TypeInner::Struct { members, .. } => {
            members.iter().map(|member| (&member.name, member.ty, &member.binding)).collect()
        }
        _ => vec![(&argument.name, argument.ty, &argument.binding)],
    });
    let input = |(name, ty, binding): (
        &Option<String>,
        naga::Handle<naga::Type>,
        &Option<naga::Binding>,
    )| {
        let Some(naga::Binding::Location { location, .. }) = binding else { return None };
        let ty = naga::common::wgsl::TypeContext::type_to_string(&module.to_ctx(), ty);
        Some(json!({ "name": name, "location": location, "type": ty }))
    };
    members.filter_map(input).collect()
}

fn spirv(module: &Module, info: &ModuleInfo, clip_y: ClipY) -> anyhow::Result<Vec<u8>> {
    let mut flags = spv::WriterFlags::empty();
    flags.set(spv::WriterFlags::ADJUST_COORDINATE_SPACE, clip_y == ClipY::Flipped);
    let options = spv::Options {
        lang_version: (1, 3),
        fake_missing_bindings: true,
        flags,
        ..Default::default()
    };
    Ok(spv::write_vec(module, info, &options, None)?
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .collect())
}

/// `combined` gets the texture and the sampler of each combined sampler.
fn glsl(
    module: &Module,
    info: &ModuleInfo,
    entry: &naga::EntryPoint,
    clip_y: ClipY,
    combined: &mut Vec<Value>,
) -> anyhow::Result<(&'static str, Vec<u8>)> {
    let options = glsl::Options {
        version: glsl::Version::Desktop(450),
        binding_map: bindings(module).map(|own| (own.at, own.slot)).collect(),
        ..Default::default()
    };
    let pipeline = glsl::PipelineOptions {
        shader_stage: entry.stage,
        entry_point: entry.name.clone(),
        multiview: None,
    };
    let mut text = String::new();
    let reflection =
        glsl::Writer::new(&mut text, module, info, &options, &pipeline, Default::default())?
            .write()?;
    let name = |handle: naga::Handle<naga::GlobalVariable>| &module.global_variables[handle].name;
    combined.extend(
        reflection.texture_mapping.values().map(
            |pair| json!({ "texture": name(pair.texture), "sampler": pair.sampler.map(name) }),
        ),
    );
    combined.sort_by_key(Value::to_string);
    combined.dedup();
    if clip_y == ClipY::Up {
        // naga has one flag for this and for OpenGL's range of depth, which must stay.
        text = text.replace("vec2(-gl_Position.y, ", "vec2(gl_Position.y, ");
    }
    // naga repeats the position's qualifier on the input, which desktop GLSL refuses.
    Ok((
        if entry.stage == ShaderStage::Vertex { "vert" } else { "frag" },
        text.replace("invariant gl_FragCoord;\n", "").into(),
    ))
}

fn hlsl(module: &Module, info: &ModuleInfo, names: &mut Vec<String>) -> anyhow::Result<Vec<u8>> {
    let options = hlsl::Options { fake_missing_bindings: true, ..Default::default() };
    let pipeline = hlsl::PipelineOptions::default();
    let mut text = String::new();
    *names = hlsl::Writer::new(&mut text, &options, &pipeline)
        .write(module, info, None)?
        .entry_point_names
        .into_iter()
        .collect::<Result<_, _>>()?;
    Ok(text.into())
}

fn msl(module: &Module, info: &ModuleInfo, names: &mut Vec<String>) -> anyhow::Result<Vec<u8>> {
    let target = |own: Binding<'_>| {
        let target = match own.kind {
            Kind::Texture => msl::BindTarget { texture: Some(own.slot), ..Default::default() },
            Kind::Sampler => msl::BindTarget {
                sampler: Some(msl::BindSamplerTarget::Resource(own.slot)),
                ..Default::default()
            },
            Kind::Uniform | Kind::Storage => {
                msl::BindTarget { buffer: Some(own.slot), ..Default::default() }
            }
        };
        (own.at, target)
    };
    let buffers = bindings(module)
        .filter(|own| matches!(own.kind, Kind::Uniform | Kind::Storage))
        .count()
        .try_into()
        .context("there are too many buffers")?;
    let resources = msl::EntryPointResources {
        resources: bindings(module).map(target).collect(),
        sizes_buffer: Some(buffers),
        ..Default::default()
    };
    let per_entry_point_map =
        module.entry_points.iter().map(|entry| (entry.name.clone(), resources.clone())).collect();
    let options = msl::Options {
        lang_version: (2, 1),
        per_entry_point_map,
        fake_missing_bindings: false,
        ..Default::default()
    };
    let (text, translated) = msl::write_string(module, info, &options, &Default::default())?;
    *names = translated.entry_point_names.into_iter().collect::<Result<_, _>>()?;
    Ok(text.into())
}
