//! How a host describes one of its passes.

use matgraph_codegen::Inputs;
use matgraph_graph::{DepthBias, Script, Value};

use crate::state::PipelineState;

/// One variant of a pass: its WGSL, and all that its pipelines need besides a material.
///
/// The entry points are the source's one `@vertex` function and its `@fragment` one, if any.
#[derive(Clone, Debug, PartialEq)]
pub struct PassDescriptor {
    pub(crate) name: String,
    pub(crate) script: Script,
    pub(crate) features: Vec<(String, Value)>,
    pub(crate) path: Option<String>,
    pub(crate) bind_groups: Vec<(u32, wgpu::BindGroupLayout)>,
    pub(crate) vertex_buffers: Vec<VertexBuffer>,
    pub(crate) color_targets: Vec<wgpu::TextureFormat>,
    pub(crate) depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    pub(crate) is_depth_reversed: bool,
    pub(crate) writes_depth: bool,
    pub(crate) depth_bias: DepthBias,
    pub(crate) samples: u32,
    front_face: wgpu::FrontFace,
    topology: wgpu::PrimitiveTopology,
    pub(crate) has_render_state: bool,
    pub(crate) has_materials: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VertexBuffer {
    /// The field of `MgPoint` without which it is not needed.
    pub(crate) field: Option<String>,
    array_stride: u64,
    step_mode: wgpu::VertexStepMode,
    attributes: Vec<wgpu::VertexAttribute>,
}

impl PassDescriptor {
    /// A pass that draws triangle lists, with no buffers or targets yet. Materials skip it by `name`.
    pub fn new(name: &str, script: Script) -> PassDescriptor {
        PassDescriptor {
            name: name.to_owned(),
            script,
            features: Vec::new(),
            path: None,
            bind_groups: Vec::new(),
            vertex_buffers: Vec::new(),
            color_targets: Vec::new(),
            depth: None,
            is_depth_reversed: false,
            writes_depth: true,
            depth_bias: DepthBias::default(),
            samples: 1,
            front_face: wgpu::FrontFace::Ccw,
            topology: wgpu::PrimitiveTopology::TriangleList,
            has_render_state: true,
            has_materials: true,
        }
    }

    /// Sets one of the host's features: a bool, a choice's name, or an `i32`.
    pub fn feature(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.features.retain(|feature| feature.0 != name);
        self.features.push((name.to_owned(), value.into()));
        self.features.sort_by(|a, b| a.0.cmp(&b.0));
        self
    }

    /// Puts the pass on one of the host's shading paths.
    pub fn path(self, path: &str) -> Self {
        PassDescriptor { path: Some(path.to_owned()), ..self }
    }

    /// Adds one of the host's own bind groups.
    pub fn bind_group(mut self, index: u32, layout: &wgpu::BindGroupLayout) -> Self {
        self.bind_groups.push((index, layout.clone()));
        self
    }

    /// Adds the next vertex buffer.
    pub fn vertex_buffer(self, layout: wgpu::VertexBufferLayout<'_>) -> Self {
        self.with_buffer(None, layout)
    }

    /// Adds the next vertex buffer, for the materials that read a field of `MgPoint`, such as
    /// `"uv1"`. The others leave its slot empty. The WGSL declares it under `#if MG_READS_UV1`.
    pub fn vertex_buffer_for(self, field: &str, layout: wgpu::VertexBufferLayout<'_>) -> Self {
        self.with_buffer(Some(field.to_owned()), layout)
    }

    fn with_buffer(mut self, field: Option<String>, layout: wgpu::VertexBufferLayout<'_>) -> Self {
        let wgpu::VertexBufferLayout { array_stride, step_mode, attributes } = layout;
        self.vertex_buffers.push(VertexBuffer {
            field,
            array_stride,
            step_mode,
            attributes: attributes.to_vec(),
        });
        self
    }

    /// Adds the next colour target. The pass writes colour that is not multiplied by alpha.
    pub fn color_target(mut self, format: wgpu::TextureFormat) -> Self {
        self.color_targets.push(format);
        self
    }

    /// Sets the depth target, and its test. `Greater` and `GreaterEqual` mean that depth is reversed.
    pub fn depth(mut self, format: wgpu::TextureFormat, compare: wgpu::CompareFunction) -> Self {
        self.is_depth_reversed |=
            matches!(compare, wgpu::CompareFunction::Greater | wgpu::CompareFunction::GreaterEqual);
        PassDescriptor { depth: Some((format, compare)), ..self }
    }

    /// States that greater depths are nearer, where the test does not show it.
    pub fn reversed_depth(self) -> Self {
        PassDescriptor { is_depth_reversed: true, ..self }
    }

    /// Lets no material write depth.
    pub fn without_depth_write(self) -> Self {
        PassDescriptor { writes_depth: false, ..self }
    }

    /// Moves depth away from the camera, on top of each material's bias.
    pub fn depth_bias(self, depth_bias: DepthBias) -> Self {
        PassDescriptor { depth_bias, ..self }
    }

    /// Sets the targets' sample count. The default is 1.
    pub fn samples(self, samples: u32) -> Self {
        PassDescriptor { samples, ..self }
    }

    /// Sets the winding of front faces. The default is counter-clockwise.
    pub fn front_face(self, front_face: wgpu::FrontFace) -> Self {
        PassDescriptor { front_face, ..self }
    }

    /// Sets what vertices form.
    pub fn topology(self, topology: wgpu::PrimitiveTopology) -> Self {
        PassDescriptor { topology, ..self }
    }

    /// Draws every material as opaque and double-sided, as a pass that bakes to a texture does.
    pub fn without_render_state(self) -> Self {
        PassDescriptor { has_render_state: false, ..self }
    }

    /// Leaves out the material bind group, for a pass that only
    /// [`plain_batch`](crate::Library::plain_batch) draws.
    pub fn without_materials(self) -> Self {
        PassDescriptor { has_materials: false, ..self }
    }

    pub(crate) fn create_pipeline(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::PipelineLayout,
        shader: &Module,
        state: &PipelineState,
    ) -> wgpu::RenderPipeline {
        let constants =
            matgraph_codegen::pipeline_constants(state.coverage, &device.adapter_info().name);
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let buffers = self.vertex_buffers.iter().map(
            |&VertexBuffer { ref field, array_stride, step_mode, ref attributes }| {
                let is_read = field.as_ref().is_none_or(|field| shader.inputs.contains(field));
                is_read.then_some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
            },
        );
        let targets = self.color_targets.iter().map(|&format| {
            Some(wgpu::ColorTargetState {
                format,
                blend: state.blend,
                write_mask: state.write_mask,
            })
        });
        let (module, targets) = (&shader.module, &targets.collect::<Vec<_>>());
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&self.name),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options.clone(),
                buffers: &buffers.collect::<Vec<_>>(),
            },
            primitive: wgpu::PrimitiveState {
                topology: self.topology,
                front_face: self.front_face,
                cull_mode: state.cull,
                ..Default::default()
            },
            depth_stencil: state.depth.clone(),
            multisample: wgpu::MultisampleState {
                count: self.samples,
                alpha_to_coverage_enabled: state.has_alpha_to_coverage,
                ..Default::default()
            },
            fragment: shader.has_fragment.then_some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options,
                targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// A program in a pass, on the device.
pub(crate) struct Module {
    pub(crate) module: wgpu::ShaderModule,
    pub(crate) inputs: Inputs,
    pub(crate) has_fragment: bool,
}
