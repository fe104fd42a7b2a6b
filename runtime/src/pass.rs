//! How a host describes one of its passes.

use matgraph_codegen::PassSource;
use matgraph_graph::{Preset, RenderState};
use wgpu::{BlendComponent, BlendFactor, BlendOperation, BlendState};

/// A pass's WGSL, and all that its pipelines need besides a material.
///
/// The entry points are the one `@vertex` and the one `@fragment` function of the source.
#[derive(Clone, Debug)]
pub struct PassDescriptor {
    pub(crate) source: PassSource,
    pub(crate) bind_groups: Vec<(u32, wgpu::BindGroupLayout)>,
    vertex_buffers: Vec<(u64, wgpu::VertexStepMode, Vec<wgpu::VertexAttribute>)>,
    color_targets: Vec<wgpu::TextureFormat>,
    depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    samples: u32,
    front_face: wgpu::FrontFace,
    has_render_state: bool,
}

impl PassDescriptor {
    /// A pass that draws triangle lists, with no buffers or targets yet.
    pub fn new(source: PassSource) -> PassDescriptor {
        PassDescriptor {
            source,
            bind_groups: Vec::new(),
            vertex_buffers: Vec::new(),
            color_targets: Vec::new(),
            depth: None,
            samples: 1,
            front_face: wgpu::FrontFace::Ccw,
            has_render_state: true,
        }
    }

    /// Adds one of the host's own bind groups.
    pub fn bind_group(mut self, index: u32, layout: &wgpu::BindGroupLayout) -> Self {
        self.bind_groups.push((index, layout.clone()));
        self
    }

    /// Adds the next vertex buffer.
    pub fn vertex_buffer(mut self, layout: wgpu::VertexBufferLayout<'_>) -> Self {
        self.vertex_buffers.push((
            layout.array_stride,
            layout.step_mode,
            layout.attributes.to_vec(),
        ));
        self
    }

    /// Adds the next colour target. The pass writes colour that is not multiplied by alpha.
    pub fn color_target(mut self, format: wgpu::TextureFormat) -> Self {
        self.color_targets.push(format);
        self
    }

    /// Sets the depth target, and its test.
    pub fn depth(self, format: wgpu::TextureFormat, compare: wgpu::CompareFunction) -> Self {
        PassDescriptor { depth: Some((format, compare)), ..self }
    }

    /// Sets the targets' sample count. The default is 1.
    pub fn samples(self, samples: u32) -> Self {
        PassDescriptor { samples, ..self }
    }

    /// Sets the winding of front faces. The default is counter-clockwise.
    pub fn front_face(self, front_face: wgpu::FrontFace) -> Self {
        PassDescriptor { front_face, ..self }
    }

    /// Draws every material as opaque and double-sided, as a pass that bakes to a texture does.
    pub fn without_render_state(self) -> Self {
        PassDescriptor { has_render_state: false, ..self }
    }

    /// The state in which this pass draws a material that asks for `state`.
    pub(crate) fn effective(&self, mut state: RenderState) -> RenderState {
        if !self.has_render_state {
            (state.preset, state.double_sided) = (Preset::Opaque, true);
        }
        state
    }

    pub(crate) fn create_pipeline(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::PipelineLayout,
        module: &wgpu::ShaderModule,
        state: RenderState,
    ) -> wgpu::RenderPipeline {
        let constants =
            matgraph_codegen::pipeline_constants(state.preset, &device.adapter_info().name);
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let buffers =
            self.vertex_buffers.iter().map(|&(array_stride, step_mode, ref attributes)| {
                Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
            });
        let targets = self.color_targets.iter().map(|&format| {
            Some(wgpu::ColorTargetState { blend: blend(state.preset), ..format.into() })
        });
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.source.name()),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options.clone(),
                buffers: &buffers.collect::<Vec<_>>(),
            },
            primitive: wgpu::PrimitiveState {
                front_face: self.front_face,
                cull_mode: (!state.double_sided).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: self.depth.map(|(format, compare)| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(!state.preset.is_transparent()),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options,
                targets: &targets.collect::<Vec<_>>(),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn blend(preset: Preset) -> Option<BlendState> {
    let added = |src_factor| BlendComponent {
        src_factor,
        dst_factor: BlendFactor::One,
        operation: BlendOperation::Add,
    };
    match preset {
        Preset::Blended => Some(BlendState::ALPHA_BLENDING),
        Preset::Premultiplied => Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        Preset::Additive => Some(BlendState {
            color: added(BlendFactor::SrcAlpha),
            alpha: added(BlendFactor::Zero),
        }),
        _ => None,
    }
}
