//! How a host describes one of its passes.

use std::hash::BuildHasher;

use matgraph_graph::{DepthBias, Script, Value};
use rustc_hash::FxBuildHasher;

/// One variant of a pass: its WGSL, and all that its pipelines need besides a material.
///
/// The entry points are the source's one `@vertex` function and its `@fragment` one, if any, or
/// else its one `@compute` function.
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
    pub(crate) vertex_buffers: Vec<(u64, wgpu::VertexStepMode, Vec<wgpu::VertexAttribute>)>,
    pub(crate) color_targets: Vec<wgpu::TextureFormat>,
    pub(crate) depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    pub(crate) is_depth_reversed: bool,
    pub(crate) writes_depth: bool,
    pub(crate) depth_bias: DepthBias,
    pub(crate) samples: u32,
    pub(crate) primitive: wgpu::PrimitiveState,
    pub(crate) has_render_state: bool,
    pub(crate) has_materials: bool,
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

    /// Tells it from other passes, in later runs too. Its code and its bind groups do not count.
    pub(crate) fn fingerprint(&self) -> u64 {
        let PassDescriptor {
            name,
            features,
            path,
            extra,
            vertex_buffers,
            color_targets,
            depth,
            samples,
            primitive,
            ..
        } = self;
        FxBuildHasher.hash_one((
            name,
            format!("{features:?}"),
            path,
            extra,
            vertex_buffers,
            color_targets,
            depth,
            samples,
            primitive,
        ))
    }
}
