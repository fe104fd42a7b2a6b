//! What a worker does: from a shader and a pass to a pipeline.

use std::sync::{Arc, OnceLock};

use matgraph_codegen::{Driver, PassSource, Requirements, Shader, ShaderOptions};
use matgraph_graph::{Code, Diagnostic, Diagnostics};

use crate::bindings::layouts::Layouts;
use crate::checked::checked;
use crate::pipelines::state::{PipelineState, holds_integers};
use crate::{Options, PassDescriptor};

/// The first pipeline that needs a module makes it.
pub(super) type Module = OnceLock<Result<wgpu::ShaderModule, Diagnostics>>;

pub(super) struct Builder {
    pub(super) device: wgpu::Device,
    pub(super) options: ShaderOptions,
    pub(super) cache: Option<wgpu::PipelineCache>,
    layouts: Arc<Layouts>,
    driver: Driver,
}

/// One version of one of the host's passes.
pub(crate) struct HostPass {
    pub(crate) descriptor: PassDescriptor,
    pub(crate) source: PassSource,
    /// By the layout of the material bind group.
    layouts: [OnceLock<Result<wgpu::PipelineLayout, Diagnostic>>; Requirements::LAYOUTS],
}

#[derive(Clone)]
pub(crate) enum Pipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

impl Builder {
    pub(super) fn new(device: &wgpu::Device, options: &Options, layouts: &Arc<Layouts>) -> Builder {
        let has_cache = device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let cache =
            options.pipeline_cache.clone().or_else(|| has_cache.then(|| empty_cache(device)));
        Builder {
            device: device.clone(),
            options: options.shader.clone(),
            cache,
            layouts: layouts.clone(),
            driver: crate::tier::driver(options, device),
        }
    }

    pub(super) fn pass(&self, descriptor: PassDescriptor) -> Result<HostPass, Diagnostics> {
        let source = PassSource::new(
            &descriptor.script,
            &self.options,
            &descriptor.features,
            descriptor.path.as_deref(),
        )?;
        let pass = HostPass {
            source: descriptor.extra.into_iter().fold(source, PassSource::for_extra_pass),
            descriptor,
            layouts: Default::default(),
        };
        self.layout(&pass, Requirements::default())?;
        Ok(pass)
    }

    fn layout(
        &self,
        pass: &HostPass,
        requirements: Requirements,
    ) -> Result<wgpu::PipelineLayout, Diagnostic> {
        pass.layouts[requirements.layout()]
            .get_or_init(|| self.new_layout(&pass.descriptor, self.layouts.get(requirements)))
            .clone()
    }

    fn new_layout(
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

    pub(super) fn pipeline(
        &self,
        shader: &Shader,
        module: &Module,
        caches: &[Arc<matgraph_codegen::Cache>],
        pass: &HostPass,
        state: &PipelineState,
    ) -> Result<Pipeline, Diagnostics> {
        let device = &self.device;
        let HostPass { descriptor, source, .. } = pass;
        let layout = &self.layout(pass, shader.requirements())?;
        // Our own check points at the host's line, but costs a second parse, so it waits for a fault.
        let explain = |cause: String| {
            shader
                .validate(Some(source), &self.options)
                .err()
                .unwrap_or_else(|| refused(descriptor, cause).into())
        };
        let module = module.get_or_init(|| {
            let cached = caches.iter().find_map(|cache| cache.wgsl(shader, source, &self.options));
            let source = wgpu::ShaderSource::Wgsl(
                cached.map_or_else(|| shader.wgsl(Some(source), &self.options), Ok)?.into(),
            );
            checked(device, || {
                device.create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: Some(&descriptor.name),
                    source,
                })
            })
            .map_err(explain)
        });
        let module = module.as_ref().map_err(Diagnostics::clone)?;

        let constants =
            matgraph_codegen::pipeline_constants(state.coverage, state.assumptions, self.driver);
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        if source.is_compute() {
            let pipeline = wgpu::ComputePipelineDescriptor {
                label: Some(&descriptor.name),
                layout: Some(layout),
                module,
                entry_point: None,
                compilation_options,
                cache: self.cache.as_ref(),
            };
            return checked(device, || {
                Pipeline::Compute(device.create_compute_pipeline(&pipeline))
            })
            .map_err(explain);
        }
        let buffers: Vec<_> = descriptor
            .vertex_buffers
            .iter()
            .map(|&(array_stride, step_mode, ref attributes)| {
                Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
            })
            .collect();
        let targets: Vec<_> = descriptor
            .color_targets
            .iter()
            .map(|&format| {
                Some(wgpu::ColorTargetState {
                    format,
                    blend: state.blend.filter(|_| !holds_integers(format)),
                    write_mask: state.write_mask,
                })
            })
            .collect();
        let pipeline = wgpu::RenderPipelineDescriptor {
            label: Some(&descriptor.name),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options.clone(),
                buffers: &buffers,
            },
            primitive: wgpu::PrimitiveState { cull_mode: state.cull, ..descriptor.primitive },
            depth_stencil: state.depth.clone(),
            multisample: wgpu::MultisampleState {
                count: descriptor.samples,
                alpha_to_coverage_enabled: state.has_alpha_to_coverage,
                ..Default::default()
            },
            fragment: shader.has_fragment(source).then_some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options,
                targets: &targets,
            }),
            multiview_mask: None,
            cache: self.cache.as_ref(),
        };
        checked(device, || Pipeline::Render(device.create_render_pipeline(&pipeline)))
            .map_err(explain)
    }
}

#[expect(unsafe_code, reason = "wgpu has no safe way to make a cache")]
fn empty_cache(device: &wgpu::Device) -> wgpu::PipelineCache {
    let descriptor =
        wgpu::PipelineCacheDescriptor { label: Some("matgraph"), data: None, fallback: true };
    // SAFETY: the call's only condition is on the origin of `data`, and there is none.
    unsafe { device.create_pipeline_cache(&descriptor) }
}

fn refused(pass: &PassDescriptor, cause: String) -> Diagnostic {
    Diagnostic::error(Code::Shader, cause)
        .with_help("check that the pass's descriptor matches its WGSL and the device's limits")
        .in_file(pass.script.source().path())
}
