//! The cache of programs, passes, shaders and pipelines.
//!
//! A shader is what a pass needs of a program, and a pipeline is a shader with targets and a render
//! state. No value of any material is part of these keys.

use std::sync::Arc;

use matgraph_codegen::{PassSource, Program, ShaderOptions};
use matgraph_graph::{Code, Diagnostic, Diagnostics, Preset};

use crate::PassDescriptor;
use crate::checked::checked;
use crate::pass::Module;
use crate::pool::Pool;
use crate::state::PipelineState;

slotmap::new_key_type! {
    pub(crate) struct ProgramKey;
    struct ShaderKey;
    pub(crate) struct PipelineKey;
}

/// A program as the passes of one source see it, by that source and whether it is opaque.
type Cuts = Vec<((u32, bool), Arc<Program>)>;
pub(crate) type Programs = Pool<ProgramKey, Arc<Program>, Cuts>;

pub(crate) struct HostPass {
    pub(crate) descriptor: PassDescriptor,
    source: PassSource,
    /// The first pass that has an equal source, and so the same shaders.
    first_alike: u32,
    layout: wgpu::PipelineLayout,
    /// What draws it without a material.
    pub(crate) plain: Option<PipelineKey>,
}

pub(crate) struct Pipelines {
    device: wgpu::Device,
    options: ShaderOptions,
    pub(crate) programs: Programs,
    pub(crate) passes: Vec<HostPass>,
    /// Failures are kept too, so that a broken pass is not built again in every frame.
    shaders: Pool<ShaderKey, (Arc<Program>, u32), Result<Module, Diagnostics>>,
    built: Pool<
        PipelineKey,
        (ShaderKey, u32, PipelineState),
        Result<wgpu::RenderPipeline, Diagnostics>,
    >,
}

impl Pipelines {
    pub(crate) fn new(
        device: &wgpu::Device,
        options: &ShaderOptions,
        mut programs: Programs,
    ) -> Pipelines {
        programs.iter_mut().for_each(|(_, _, cuts)| cuts.clear());
        let (passes, shaders, built) = Default::default();
        Pipelines {
            device: device.clone(),
            options: options.clone(),
            programs,
            passes,
            shaders,
            built,
        }
    }

    pub(crate) fn add_pass(
        &mut self,
        descriptor: PassDescriptor,
        materials: &wgpu::BindGroupLayout,
    ) -> Result<u32, Diagnostics> {
        if let Some(known) = self.passes.iter().position(|pass| pass.descriptor == descriptor) {
            return Ok(known as u32);
        }
        let source = PassSource::new(
            &descriptor.script,
            &self.options,
            &descriptor.features,
            descriptor.path.as_deref(),
        )?;
        for field in descriptor.vertex_buffers.iter().filter_map(|buffer| buffer.field.as_ref()) {
            matgraph_codegen::Inputs::of_field(field)
                .map_err(|fault| fault.in_file(descriptor.script.source().path()))?;
        }
        let layout = self.layout(&descriptor, materials)?;
        let index = self.passes.len();
        let first_alike =
            self.passes.iter().position(|pass| pass.source == source).unwrap_or(index) as u32;
        self.passes.push(HostPass { descriptor, source, first_alike, layout, plain: None });
        Ok(index as u32)
    }

    fn layout(
        &self,
        pass: &PassDescriptor,
        materials: &wgpu::BindGroupLayout,
    ) -> Result<wgpu::PipelineLayout, Diagnostic> {
        let mut layouts = vec![None; self.device.limits().max_bind_groups as usize];
        let hosts = pass.bind_groups.iter().map(|(index, layout)| (*index, layout));
        for (index, layout) in
            hosts.chain(pass.has_materials.then_some((self.options.group, materials)))
        {
            let Some(entry @ None) = layouts.get_mut(index as usize) else {
                let help = format!(
                    "materials use group {}; `ShaderOptions::group` moves them",
                    self.options.group
                );
                return Err(refused(
                    pass,
                    format!("bind group {index} is used twice, or is past the device's limit"),
                )
                .with_help(help));
            };
            *entry = Some(layout);
        }
        while layouts.pop_if(|layout| layout.is_none()).is_some() {}
        let descriptor = wgpu::PipelineLayoutDescriptor {
            label: Some(&pass.name),
            bind_group_layouts: &layouts,
            immediate_size: 0,
        };
        checked(&self.device, || self.device.create_pipeline_layout(&descriptor)).map_err(|cause| {
            refused(pass, cause).with_help(
                "count the pass's own bindings in `Options::host_textures` and `host_samplers`",
            )
        })
    }

    /// What a pass needs of a program.
    pub(crate) fn cut(
        &mut self,
        program: ProgramKey,
        pass: u32,
        state: &PipelineState,
    ) -> Arc<Program> {
        let pass = &self.passes[pass as usize];
        let key = (pass.first_alike, state.coverage == Preset::Opaque);
        if let Some((_, known)) = self.programs[program].iter().find(|cut| cut.0 == key) {
            return known.clone();
        }
        let cut = Arc::new(self.programs.key(program).for_pass(&pass.source, key.1));
        self.programs[program].push((key, cut.clone()));
        cut
    }

    /// Counts a user of a pipeline, which is built if it is new.
    pub(crate) fn acquire(
        &mut self,
        cut: Arc<Program>,
        index: u32,
        state: PipelineState,
    ) -> PipelineKey {
        let (device, pass) = (&self.device, &self.passes[index as usize]);
        // Our own check points at the host's line, but costs a second parse, so it waits for a fault.
        let explain = |cause: String| {
            let own = cut.validate(Some(&pass.source), &self.options).err();
            own.unwrap_or_else(|| refused(&pass.descriptor, cause).into())
        };
        let shader = self.shaders.acquire((cut.clone(), pass.first_alike), |_, _| {
            let source =
                wgpu::ShaderSource::Wgsl(cut.wgsl(Some(&pass.source), &self.options)?.into());
            let descriptor =
                wgpu::ShaderModuleDescriptor { label: Some(&pass.descriptor.name), source };
            let module =
                checked(device, || device.create_shader_module(descriptor)).map_err(explain)?;
            Ok(Module {
                module,
                inputs: cut.inputs(),
                has_fragment: cut.has_fragment(&pass.source),
            })
        });
        let pipeline = self.built.acquire((shader, index, state), |_, (_, _, state)| {
            let module = self.shaders[shader].as_ref().map_err(Diagnostics::clone)?;
            checked(device, || pass.descriptor.create_pipeline(device, &pass.layout, module, state))
                .map_err(explain)
        });
        // A pipeline counts as one user of its shader.
        if self.built.users(pipeline) > 1 {
            self.shaders.release(shader);
        }
        pipeline
    }

    pub(crate) fn release(&mut self, pipeline: PipelineKey) {
        if let Some(((shader, ..), _)) = self.built.release(pipeline) {
            self.shaders.release(shader);
        }
    }

    /// `None` once it is freed.
    pub(crate) fn get(
        &self,
        pipeline: PipelineKey,
    ) -> Option<&Result<wgpu::RenderPipeline, Diagnostics>> {
        self.built.get(pipeline)
    }

    /// How many shaders and pipelines draw materials.
    pub(crate) fn counts(&self) -> [usize; 2] {
        let is_materials = |shader: ShaderKey| !self.shaders.key(shader).0.is_blank();
        let pipelines =
            self.built.iter().filter(|(_, key, pipeline)| pipeline.is_ok() && is_materials(key.0));
        [self.shaders.iter().filter(|entry| is_materials(entry.0)).count(), pipelines.count()]
    }
}

fn refused(pass: &PassDescriptor, cause: String) -> Diagnostic {
    Diagnostic::error(Code::Shader, cause)
        .with_help("check that the pass's descriptor matches its WGSL and the device's limits")
        .in_file(pass.script.source().path())
}
