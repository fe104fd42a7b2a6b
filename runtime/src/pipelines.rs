//! The cache of programs, shaders and pipelines.
//!
//! A shader is a program in a pass, and a pipeline is a shader in a render state. No value of any
//! material is part of these keys.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use indexmap::{IndexMap, IndexSet};
use matgraph_codegen::{Program, ShaderOptions};
use matgraph_graph::{Code, Diagnostic, RenderState};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::PassDescriptor;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShaderKey {
    pub(crate) program: u32,
    pub(crate) pass: u32,
}

pub(crate) struct Pipelines {
    device: wgpu::Device,
    options: ShaderOptions,
    programs: IndexSet<Arc<Program>, FxBuildHasher>,
    passes: Vec<(PassDescriptor, wgpu::PipelineLayout)>,
    shaders: FxHashMap<ShaderKey, wgpu::ShaderModule>,
    /// Failures are kept too, so that a broken pass is not built again in every frame.
    built:
        IndexMap<(ShaderKey, RenderState), Result<wgpu::RenderPipeline, Diagnostic>, FxBuildHasher>,
}

impl Pipelines {
    pub(crate) fn new(device: &wgpu::Device, options: &ShaderOptions) -> Pipelines {
        Pipelines {
            device: device.clone(),
            options: options.clone(),
            programs: IndexSet::default(),
            passes: Vec::new(),
            shaders: FxHashMap::default(),
            built: IndexMap::default(),
        }
    }

    pub(crate) fn intern(&mut self, program: &Arc<Program>) -> u32 {
        self.programs.insert_full(program.clone()).0 as u32
    }

    pub(crate) fn add_pass(
        &mut self,
        pass: PassDescriptor,
        materials: &wgpu::BindGroupLayout,
    ) -> Result<u32, Diagnostic> {
        let mut layouts = vec![None; self.device.limits().max_bind_groups as usize];
        let hosts = pass.bind_groups.iter().map(|(index, layout)| (*index, layout));
        for (index, layout) in hosts.chain([(self.options.group, materials)]) {
            let Some(entry @ None) = layouts.get_mut(index as usize) else {
                let message =
                    format!("bind group {index} is used twice, or is past the device's limit");
                let help = format!(
                    "materials use group {}; `ShaderOptions::group` moves them",
                    self.options.group
                );
                return Err(Diagnostic::error(Code::Shader, message)
                    .with_help(help)
                    .in_file(pass.source.name()));
            };
            *entry = Some(layout);
        }
        while layouts.pop_if(|layout| layout.is_none()).is_some() {}
        let descriptor = wgpu::PipelineLayoutDescriptor {
            label: Some(pass.source.name()),
            bind_group_layouts: &layouts,
            immediate_size: 0,
        };
        let layout =
            checked(&self.device, &pass, || self.device.create_pipeline_layout(&descriptor))?;
        self.passes.push((pass, layout));
        Ok(self.passes.len() as u32 - 1)
    }

    /// The index of a pipeline, which is built if it is new.
    pub(crate) fn find(
        &mut self,
        shader: ShaderKey,
        state: RenderState,
    ) -> Result<u32, Diagnostic> {
        let key = (shader, self.passes[shader.pass as usize].0.effective(state));
        let index = self.built.get_index_of(&key).unwrap_or_else(|| {
            let pipeline = self.build(key.0, key.1);
            self.built.insert_full(key, pipeline).0
        });
        self.built[index].as_ref().map(|_| index as u32).map_err(Diagnostic::clone)
    }

    fn build(
        &mut self,
        shader: ShaderKey,
        state: RenderState,
    ) -> Result<wgpu::RenderPipeline, Diagnostic> {
        let (program, (pass, layout)) =
            (&self.programs[shader.program as usize], &self.passes[shader.pass as usize]);
        let built = checked(&self.device, pass, || {
            let module = self.shaders.entry(shader).or_insert_with(|| {
                self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: Some(pass.source.name()),
                    source: wgpu::ShaderSource::Wgsl(
                        program.wgsl(Some(&pass.source), &self.options).into(),
                    ),
                })
            });
            pass.create_pipeline(&self.device, layout, module, state)
        });
        // Our own check points at the host's line, but costs a second parse, so it waits for a fault.
        built.map_err(|fault| {
            program.validate(Some(&pass.source), &self.options).err().unwrap_or(fault)
        })
    }

    pub(crate) fn get(&self, index: u32) -> &wgpu::RenderPipeline {
        self.built[index as usize]
            .as_ref()
            .expect("a batch is made only from a pipeline that was built")
    }

    pub(crate) fn program_count(&self) -> usize {
        self.programs.len()
    }

    pub(crate) fn shader_count(&self) -> usize {
        self.shaders.len()
    }

    pub(crate) fn pipeline_count(&self) -> usize {
        self.built.values().flatten().count()
    }
}

/// Turns what wgpu would panic on into an error. A browser answers later, and logs it instead.
fn checked<T>(
    device: &wgpu::Device,
    pass: &PassDescriptor,
    create: impl FnOnce() -> T,
) -> Result<T, Diagnostic> {
    let scopes = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal]
        .map(|filter| device.push_error_scope(filter));
    let mut result = Ok(create());
    for scope in scopes.into_iter().rev() {
        if let Poll::Ready(Some(error)) =
            std::pin::pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop()))
        {
            result = Err(Diagnostic::error(Code::Shader, error.to_string().trim())
                .with_help(
                    "check that the pass's descriptor matches its WGSL and the device's limits",
                )
                .in_file(pass.source.name()));
        }
    }
    result
}
