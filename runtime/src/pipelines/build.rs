//! What a worker does: from a shader and a pass to a pipeline.

use std::sync::{Arc, Mutex, OnceLock};

use matgraph_graph::{Code, Diagnostic, Diagnostics};
use matgraph_store::compiler::{PassSource, Program, Shader};
use matgraph_store::{Error, PackCaches, ShaderChoice, ShaderOptions};

use super::PipelineRequest;
use super::descriptor::EntryPoints;
use crate::bindings::layouts::Layouts;
use crate::checked::checked;
use crate::pipelines::PipelineState;
use crate::{Options, PassDescriptor};

/// A shader module, which is made by the first pipeline that needs it.
pub(super) type Module = OnceLock<Result<wgpu::ShaderModule, Diagnostics>>;

pub(crate) struct Builder {
    device: wgpu::Device,
    options: ShaderOptions,
    pub(crate) cache: Option<wgpu::PipelineCache>,
    layouts: Arc<Layouts>,
}

/// One version of one of the host's passes.
pub(crate) struct HostPass {
    pub(crate) descriptor: PassDescriptor,
    pub(crate) source: PassSource,
    /// A number that no other version of any pass has.
    pub(crate) number: u32,
    /// A number that passes with equal sources share, so that they also share modules.
    pub(crate) source_number: u32,
    /// The pipeline layout for each layout of the material bind group.
    layouts: Mutex<Vec<(wgpu::BindGroupLayout, wgpu::PipelineLayout)>>,
}

/// All that a worker needs for one pipeline.
pub(super) struct Order {
    choice: ShaderChoice,
    pass: Arc<HostPass>,
    state: PipelineState,
    label: String,
    caches: PackCaches,
    module: Arc<Module>,
}

#[derive(Clone)]
pub(crate) enum Pipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

impl Pipeline {
    pub(crate) fn render(&self) -> Result<&wgpu::RenderPipeline, Error> {
        match self {
            Pipeline::Render(pipeline) => Ok(pipeline),
            Pipeline::Compute(_) => Err(other_kind_of_pass()),
        }
    }

    pub(crate) fn compute(&self) -> Result<&wgpu::ComputePipeline, Error> {
        match self {
            Pipeline::Compute(pipeline) => Ok(pipeline),
            Pipeline::Render(_) => Err(other_kind_of_pass()),
        }
    }
}

fn other_kind_of_pass() -> Error {
    let error = Diagnostic::error(Code::InvalidValue, "this batch is for the other kind of pass");
    Error::InvalidValue(error.with_help(
        "`bind` takes those of render passes, and `bind_compute` those of compute passes",
    ))
}

impl Order {
    pub(super) fn new(request: &PipelineRequest<'_>, module: Arc<Module>) -> Order {
        let PipelineRequest { choice, pass, state, material, caches } = request;
        let (name, shader) = (&pass.descriptor.name, &choice.shader);
        let kind = if choice.is_general() { "general" } else { "specialised" };
        let label = match shader {
            _ if shader.is_blank() => name.clone(),
            _ if shader.is_interpreter() => format!("{name}: the interpreter, {kind}"),
            _ => format!("{name}: shader {:.8} of {material}, {kind}", shader.key().to_string()),
        };
        Order {
            choice: choice.clone(),
            pass: Arc::clone(pass),
            state: state.clone(),
            label,
            caches: (*caches).clone(),
            module,
        }
    }
}

impl HostPass {
    pub(crate) fn is_compute(&self) -> bool {
        match self.descriptor.entry_points {
            EntryPoints::Only => self.source.is_compute(),
            EntryPoints::Render { .. } => false,
            EntryPoints::Compute(_) => true,
        }
    }
}

impl Builder {
    pub(crate) fn new(device: &wgpu::Device, options: &Options, layouts: &Arc<Layouts>) -> Builder {
        let has_cache = device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let cache =
            options.pipeline_cache.clone().or_else(|| has_cache.then(|| empty_cache(device)));
        Builder {
            device: device.clone(),
            options: options.shader.clone(),
            cache,
            layouts: layouts.clone(),
        }
    }

    /// Prepares a pass. `others` are the passes that exist, whose modules this one may share.
    pub(crate) fn pass<'o>(
        &self,
        descriptor: PassDescriptor,
        number: u32,
        mut others: impl Iterator<Item = &'o HostPass>,
    ) -> Result<HostPass, Diagnostics> {
        let PassDescriptor { script, features, path, extra, .. } = &descriptor;
        let source = PassSource::new(script, &self.options, features, path.as_deref())?;
        let source = extra.iter().copied().fold(source, PassSource::for_extra_pass);
        let source = match descriptor.primitive.topology {
            wgpu::PrimitiveTopology::PointList => source.for_points(),
            _ => source,
        };
        let alike = others.find(|other| other.source == source);
        let source_number = alike.map_or(number, |alike| alike.source_number);
        let pass =
            HostPass { descriptor, source, number, source_number, layouts: Mutex::default() };
        self.layout(&pass, &Shader::interpreter())?;
        Ok(pass)
    }

    /// Checks a pass's WGSL without a material.
    pub(crate) fn validate(&self, pass: &HostPass) -> Result<(), Diagnostics> {
        Shader::from(Arc::new(Program::blank())).validate(Some(&pass.source), &self.options)
    }

    fn layout(&self, pass: &HostPass, shader: &Shader) -> Result<wgpu::PipelineLayout, Diagnostic> {
        let materials = self.layouts.of_shader(shader);
        let mut known = pass.layouts.lock().expect("nothing panics under the lock");
        if let Some((_, layout)) = known.iter().find(|(own, _)| *own == materials) {
            return Ok(layout.clone());
        }
        let layout = self.new_layout(&pass.descriptor, &materials)?;
        known.push((materials, layout.clone()));
        Ok(layout)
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
                let cause =
                    format!("bind group {index} is used twice, or is past the device's limit");
                let help = format!(
                    "materials use group {}; `ShaderOptions::group` moves them",
                    self.options.group
                );
                return Err(refused(pass, cause).with_help(help));
            };
            *entry = Some(layout);
        }
        while layouts.pop_if(|layout| layout.is_none()).is_some() {}
        let descriptor = wgpu::PipelineLayoutDescriptor {
            label: Some(&pass.name),
            bind_group_layouts: &layouts,
            immediate_size: pass.immediate_bytes,
        };
        checked(&self.device, || self.device.create_pipeline_layout(&descriptor)).map_err(|cause| {
            refused(pass, cause).with_help(
                "count the pass's own bindings in `Options::host_textures` and `host_samplers`, \
                 and ask the device for the immediates that it has",
            )
        })
    }

    pub(super) fn pipeline(&self, order: &Order) -> Result<Pipeline, Diagnostics> {
        let Order { choice, pass, state, label, .. } = order;
        let (device, shader) = (&self.device, &*choice.shader);
        let layout = self.layout(pass, shader)?;
        let explain = |cause| self.explain(order, cause);
        let module = order.module.get_or_init(|| {
            let source = wgpu::ShaderSource::Wgsl(
                order.caches.wgsl(shader, &pass.source, &self.options)?.into(),
            );
            let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source };
            checked(device, || device.create_shader_module(descriptor)).map_err(explain)
        });
        let module = module.as_ref().map_err(Diagnostics::clone)?;

        let mut constants: Vec<(&str, f64)> = state.constants(choice);
        // A whole hand-written shader has none of the pass's code.
        if !shader.is_whole() {
            constants.extend(
                pass.descriptor.constants.iter().map(|(name, value)| (name.as_str(), *value)),
            );
        }
        let stage = Stage {
            layout: &layout,
            module,
            options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                ..Default::default()
            },
            entry_points: if shader.is_whole() {
                &EntryPoints::Only
            } else {
                &pass.descriptor.entry_points
            },
        };
        let create = || match pass.is_compute() {
            true => Pipeline::Compute(self.compute_pipeline(order, stage)),
            false => Pipeline::Render(self.render_pipeline(order, stage)),
        };
        checked(device, create).map_err(explain)
    }

    /// Explains why wgpu refused a pipeline. Our own validation points at the host's line, but
    /// costs a second parse, so it runs only after an error.
    pub(super) fn explain(&self, order: &Order, cause: String) -> Diagnostics {
        let ours = order.choice.shader.validate(Some(&order.pass.source), &self.options).err();
        ours.unwrap_or_else(|| refused(&order.pass.descriptor, cause).into())
    }

    fn compute_pipeline(&self, order: &Order, stage: Stage<'_>) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&order.label),
            layout: Some(stage.layout),
            module: stage.module,
            entry_point: match stage.entry_points {
                EntryPoints::Compute(name) => Some(name),
                EntryPoints::Only | EntryPoints::Render { .. } => None,
            },
            compilation_options: stage.options,
            cache: self.cache.as_ref(),
        })
    }

    fn render_pipeline(&self, order: &Order, stage: Stage<'_>) -> wgpu::RenderPipeline {
        let (pass, state) = (&order.pass.descriptor, &order.state);
        let buffers: Vec<_> =
            pass.vertex_buffers.iter().map(|buffer| Some(buffer.layout())).collect();
        let features = self.device.features();
        let targets: Vec<_> =
            pass.color_targets.iter().map(|target| Some(state.target(target, features))).collect();
        let (vertex, fragment, has_fragment) = match stage.entry_points {
            EntryPoints::Render { vertex, fragment } => {
                (Some(vertex.as_str()), fragment.as_deref(), fragment.is_some())
            }
            _ => (None, None, order.choice.shader.has_fragment(&order.pass.source)),
        };
        let descriptor = wgpu::RenderPipelineDescriptor {
            label: Some(&order.label),
            layout: Some(stage.layout),
            vertex: wgpu::VertexState {
                module: stage.module,
                entry_point: vertex,
                compilation_options: stage.options.clone(),
                buffers: &buffers,
            },
            primitive: wgpu::PrimitiveState { cull_mode: state.cull, ..pass.primitive },
            depth_stencil: state.depth.clone(),
            multisample: wgpu::MultisampleState {
                count: pass.samples,
                alpha_to_coverage_enabled: state.has_alpha_to_coverage,
                ..Default::default()
            },
            fragment: has_fragment.then_some(wgpu::FragmentState {
                module: stage.module,
                entry_point: fragment,
                compilation_options: stage.options,
                targets: &targets,
            }),
            multiview_mask: pass.multiview_mask,
            cache: self.cache.as_ref(),
        };
        match &pass.hook {
            Some(hook) => (hook.0)(&self.device, descriptor),
            None => self.device.create_render_pipeline(&descriptor),
        }
    }
}

/// What both kinds of pipeline are made from.
struct Stage<'s> {
    layout: &'s wgpu::PipelineLayout,
    module: &'s wgpu::ShaderModule,
    options: wgpu::PipelineCompilationOptions<'s>,
    entry_points: &'s EntryPoints,
}

#[expect(unsafe_code, reason = "wgpu has no safe way to make a cache")]
fn empty_cache(device: &wgpu::Device) -> wgpu::PipelineCache {
    let descriptor =
        wgpu::PipelineCacheDescriptor { label: Some("matgraph"), data: None, fallback: true };
    // SAFETY: the call's only condition is on the origin of `data`, and there is none.
    unsafe { device.create_pipeline_cache(&descriptor) }
}

fn refused(pass: &PassDescriptor, cause: String) -> Diagnostic {
    let help = if cause.contains("max_inter_stage_shader_variables") {
        "the material's varyings do not fit beside the pass's own: pass fewer, or raise that limit of the device"
    } else {
        "check that the pass's descriptor matches its WGSL and the device's limits"
    };
    Diagnostic::error(Code::Shader, cause).with_help(help).in_file(pass.script.source().path())
}
