//! How a host describes one of its passes.

use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::Arc;

use matgraph_graph::{DepthBias, Script, Value};
use rustc_hash::FxBuildHasher;

/// One variant of a pass: its WGSL, and all that its pipelines need besides a material.
///
/// Unless the descriptor [names them](PassDescriptor::entry_points), the entry points are the source's one
/// `@vertex` function and its `@fragment` one, if any, or else its one `@compute` function.
///
/// ```
/// use matgraph::{Error, Library, Pass, PassDescriptor, Script, wgpu};
///
/// const POST: &str = r#"
/// #include "matgraph/fullscreen"
/// @fragment fn shade(screen: MgScreen) -> @location(0) vec4f {
///     return vec4f(mg_surface(screen.material, mg_point()).emission, 1.0);
/// }"#;
///
/// fn post_pass(library: &mut Library) -> Result<Pass, Error> {
///     let pass = PassDescriptor::new("post", Script::new("post.wgsl", POST));
///     library.add_pass(pass.color_target(wgpu::TextureFormat::Rgba16Float))
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PassDescriptor {
    pub(crate) name: String,
    pub(crate) script: Script,
    pub(crate) features: Vec<(String, Value)>,
    pub(crate) path: Option<String>,
    /// Which of a material's extra passes it draws.
    pub(crate) extra: Option<u8>,
    pub(crate) bind_groups: Vec<(u32, wgpu::BindGroupLayout)>,
    pub(crate) vertex_buffers: Vec<VertexBuffer>,
    pub(crate) color_targets: Vec<ColorTarget>,
    pub(crate) depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    pub(crate) is_depth_reversed: bool,
    pub(crate) writes_depth: bool,
    pub(crate) depth_bias: DepthBias,
    pub(crate) samples: u32,
    pub(crate) primitive: wgpu::PrimitiveState,
    pub(crate) has_render_state: bool,
    pub(crate) has_materials: bool,
    pub(crate) entry_points: EntryPoints,
    pub(crate) constants: Vec<(String, f64)>,
    pub(crate) immediate_bytes: u32,
    pub(crate) multiview_mask: Option<NonZeroU32>,
    pub(crate) stencil: Option<wgpu::StencilState>,
    pub(crate) hook: Option<Hook>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct VertexBuffer {
    stride: u64,
    step_mode: wgpu::VertexStepMode,
    attributes: Vec<wgpu::VertexAttribute>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum ColorTarget {
    /// The material's blend and write mask apply.
    FollowsMaterial(wgpu::TextureFormat),
    Fixed(wgpu::ColorTargetState),
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum EntryPoints {
    /// The source has only one entry point for each stage.
    Only,
    Render {
        vertex: String,
        fragment: Option<String>,
    },
    Compute(String),
}

type CreatePipeline =
    dyn Fn(&wgpu::Device, wgpu::RenderPipelineDescriptor<'_>) -> wgpu::RenderPipeline + Send + Sync;

/// The host's hook. Closures cannot be compared, so a hook equals only its own clones.
#[derive(Clone)]
pub(crate) struct Hook(pub(crate) Arc<CreatePipeline>);

matgraph_graph::debug_by_name!(Hook);

impl PartialEq for Hook {
    fn eq(&self, other: &Hook) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl VertexBuffer {
    pub(crate) fn layout(&self) -> wgpu::VertexBufferLayout<'_> {
        wgpu::VertexBufferLayout {
            array_stride: self.stride,
            step_mode: self.step_mode,
            attributes: &self.attributes,
        }
    }
}

impl ColorTarget {
    pub(crate) fn format(&self) -> wgpu::TextureFormat {
        match self {
            ColorTarget::FollowsMaterial(format) => *format,
            ColorTarget::Fixed(state) => state.format,
        }
    }
}

impl PassDescriptor {
    /// A pass that draws triangle lists, with no buffers or targets yet. Materials skip it by `name`.
    pub fn new(name: &str, script: Script) -> PassDescriptor {
        PassDescriptor {
            name: name.to_owned(),
            script,
            features: Vec::new(),
            path: None,
            extra: None,
            bind_groups: Vec::new(),
            vertex_buffers: Vec::new(),
            color_targets: Vec::new(),
            depth: None,
            is_depth_reversed: false,
            writes_depth: true,
            depth_bias: DepthBias::default(),
            samples: 1,
            primitive: wgpu::PrimitiveState::default(),
            has_render_state: true,
            has_materials: true,
            entry_points: EntryPoints::Only,
            constants: Vec::new(),
            immediate_bytes: 0,
            multiview_mask: None,
            stencil: None,
            hook: None,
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
    pub fn vertex_buffer(mut self, layout: wgpu::VertexBufferLayout<'_>) -> Self {
        let wgpu::VertexBufferLayout { array_stride: stride, step_mode, attributes } = layout;
        self.vertex_buffers.push(VertexBuffer {
            stride,
            step_mode,
            attributes: attributes.to_vec(),
        });
        self
    }

    /// Adds the next colour target, which takes each material's blend and write mask. The pass
    /// writes colour that is not multiplied by alpha.
    pub fn color_target(mut self, format: wgpu::TextureFormat) -> Self {
        self.color_targets.push(ColorTarget::FollowsMaterial(format));
        self
    }

    /// Adds the next colour target, with a blend and a write mask that no material changes, as one
    /// of velocities or ids needs. A bare format means no blend, and every channel.
    pub fn fixed_color_target(mut self, target: impl Into<wgpu::ColorTargetState>) -> Self {
        self.color_targets.push(ColorTarget::Fixed(target.into()));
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
        PassDescriptor { primitive: wgpu::PrimitiveState { front_face, ..self.primitive }, ..self }
    }

    /// Sets what vertices form.
    pub fn topology(self, topology: wgpu::PrimitiveTopology) -> Self {
        PassDescriptor { primitive: wgpu::PrimitiveState { topology, ..self.primitive }, ..self }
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

    /// Lets strips be drawn with indices of this format, whose largest value restarts a strip.
    pub fn strip_index_format(mut self, format: wgpu::IndexFormat) -> Self {
        self.primitive.strip_index_format = Some(format);
        self
    }

    /// Draws triangles as lines or points, as a wireframe view does. The device needs wgpu's feature for that.
    pub fn polygon_mode(mut self, mode: wgpu::PolygonMode) -> Self {
        self.primitive.polygon_mode = mode;
        self
    }

    /// Clamps depth in place of clipping by it, as the shadow pass of a sun does. The device needs
    /// `DEPTH_CLIP_CONTROL`.
    pub fn unclipped_depth(mut self) -> Self {
        self.primitive.unclipped_depth = true;
        self
    }

    /// Gives the pass a stencil test of its own, in place of each material's. The host sets the reference.
    pub fn stencil(self, stencil: wgpu::StencilState) -> Self {
        PassDescriptor { stencil: Some(stencil), ..self }
    }

    /// Draws to the layers that have a bit in the mask, as for two eyes. The device needs `MULTIVIEW`.
    pub fn multiview(self, mask: NonZeroU32) -> Self {
        PassDescriptor { multiview_mask: Some(mask), ..self }
    }

    /// Gives the pass this many bytes of `var<immediate>`. The device needs `IMMEDIATES`.
    pub fn immediates(self, bytes: u32) -> Self {
        PassDescriptor { immediate_bytes: bytes, ..self }
    }

    /// Sets one of the `override` constants of the pass's WGSL.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.retain(|(other, _)| other != name);
        self.constants.push((name.to_owned(), value.into()));
        self.constants.sort_by(|(a, _), (b, _)| a.cmp(b));
        self
    }

    /// Picks the functions of a render pass, from a source that has several.
    pub fn entry_points(self, vertex: &str, fragment: Option<&str>) -> Self {
        let entry_points = EntryPoints::Render {
            vertex: vertex.to_owned(),
            fragment: fragment.map(str::to_owned),
        };
        PassDescriptor { entry_points, ..self }
    }

    /// Picks the function of a compute pass, from a source that has several.
    pub fn compute_entry_point(self, name: &str) -> Self {
        PassDescriptor { entry_points: EntryPoints::Compute(name.to_owned()), ..self }
    }

    /// Lets the host edit the whole descriptor of each render pipeline, and create it. The hook runs
    /// on workers. A descriptor with a hook equals only its own clones, so keep its [`Pass`](crate::Pass).
    ///
    /// ```
    /// # fn with_hook(pass: matgraph::PassDescriptor) -> matgraph::PassDescriptor {
    /// pass.create_pipelines_with(|device, mut descriptor| {
    ///     descriptor.multisample.mask = 0b0101;
    ///     device.create_render_pipeline(&descriptor)
    /// })
    /// # }
    /// ```
    pub fn create_pipelines_with(
        self,
        hook: impl Fn(&wgpu::Device, wgpu::RenderPipelineDescriptor<'_>) -> wgpu::RenderPipeline
        + Send
        + Sync
        + 'static,
    ) -> Self {
        PassDescriptor { hook: Some(Hook(Arc::new(hook))), ..self }
    }

    /// A hash that tells the pass from others, in later runs too. Its code and its bind groups are
    /// not part of it.
    pub(crate) fn fingerprint(&self) -> u64 {
        let source = (
            &self.name,
            format!("{:?} {:?}", self.features, self.constants),
            &self.path,
            self.extra,
            &self.entry_points,
        );
        let targets =
            (&self.color_targets, self.depth, &self.stencil, self.samples, self.multiview_mask);
        FxBuildHasher.hash_one((source, &self.vertex_buffers, self.primitive, targets))
    }
}
