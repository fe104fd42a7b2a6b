//! Draws a scene's meshes flat, by their texture coordinates, to bake what their material gives.

use glam::{Mat4, UVec4, Vec2, Vec4};
use matgraph::compiler::Inputs;
use matgraph::{Instance, Pass, PassDescriptor};
use wgpu::{BufferUsages, TextureFormat};

use crate::gpu::{Start, begin};
use crate::{Error, Frame, Gpu, Renderer, Scene, Vertex};

const FORMAT: TextureFormat = TextureFormat::Rgba32Uint;

/// Four properties of a surface, as glTF means them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// The emission, and 1 wherever a triangle is.
    Emission,
    /// The base colour and the opacity.
    Color,
    /// The occlusion, the roughness, the metalness, and how far the point moves along its normal.
    Factors,
    /// The normal in tangent space, and the bits of the surface's [`Lobes`].
    Normal,
    /// The coat, its roughness, the transmission, and the dielectric's reflectance.
    Extras,
}

/// A set of the lobes that a plain metal or dielectric lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lobes(pub u32);

#[allow(missing_docs)]
impl Lobes {
    pub const COAT: Lobes = Lobes(1);
    pub const TRANSMISSION: Lobes = Lobes(2);
    pub const FUZZ: Lobes = Lobes(4);
    pub const THIN_FILM: Lobes = Lobes(8);
    pub const ANISOTROPY: Lobes = Lobes(16);
    pub const SUBSURFACE: Lobes = Lobes(32);
    /// Transmission through a solid, and not a thin wall.
    pub const VOLUME: Lobes = Lobes(64);

    pub fn has(self, lobe: Lobes) -> bool {
        self.0 & lobe.0 != 0
    }
}

/// A scene's meshes, ready to be drawn flat. The camera faces each point, and the time is 0.
pub struct Unwrapping {
    pass: Pass,
    layout: wgpu::BindGroupLayout,
    target: wgpu::TextureView,
    /// The vertices and the indices of each mesh.
    meshes: Vec<[wgpu::Buffer; 2]>,
    /// The lowest and the highest corner of each mesh.
    bounds: Vec<[Vec4; 2]>,
    objects: Vec<(usize, Mat4)>,
    /// Whether z points up, so that a material of Blender's takes coordinates as they are.
    pub is_z_up: bool,
    /// Which of the coat and the transmission stay out of the base. Other lobes are folded into it.
    pub kept: Lobes,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Settings {
    transform: Mat4,
    shift: Vec4,
    choices: UVec4,
    bounds: [Vec4; 2],
}

impl Unwrapping {
    /// For square pictures of this side. The materials of the scene's objects do not matter.
    pub fn new(renderer: &mut Renderer, scene: &Scene, size: u32) -> Result<Unwrapping, Error> {
        let gpu = &renderer.gpu;
        let layout = gpu.layout(&[Gpu::UNIFORM]);
        let pass = PassDescriptor::new("unwrap", crate::passes::script("unwrap"))
            .bind_group(0, &layout)
            .vertex_buffer(Vertex::LAYOUT)
            .color_target(FORMAT)
            .without_render_state();
        let buffers = |mesh: &std::sync::Arc<crate::Mesh>| {
            [
                gpu.buffer(&mesh.vertices, BufferUsages::VERTEX),
                gpu.buffer(&mesh.indices, BufferUsages::INDEX),
            ]
        };
        let drawn = scene.objects.iter().filter(|own| !scene.meshes[own.mesh].indices.is_empty());
        Ok(Unwrapping {
            pass: renderer.library.add_pass(pass)?,
            target: gpu.target(FORMAT, [size; 2], 1)?,
            meshes: scene.meshes.iter().map(buffers).collect(),
            objects: drawn.map(|object| (object.mesh, object.transform)).collect(),
            bounds: scene
                .meshes
                .iter()
                .map(|mesh| {
                    mesh.bounds
                        .or_else(|| mesh.corners())
                        .unwrap_or_default()
                        .map(|own| own.extend(0.0))
                })
                .collect(),
            is_z_up: false,
            layout,
            kept: Lobes::default(),
        })
    }

    /// The fields of a point that a material reads here.
    pub fn inputs(&self, renderer: &Renderer, material: Instance) -> Result<Inputs, Error> {
        Ok(renderer.library.inputs(material, self.pass)?)
    }

    /// One sample of each texel, `shift` texels from its centre. It is zero where no triangle is.
    pub async fn draw(
        &self,
        renderer: &mut Renderer,
        material: Instance,
        layer: Layer,
        shift: Vec2,
    ) -> Result<Frame, Error> {
        renderer.blocking(|Renderer { gpu, library, .. }| {
            let batch = library.batch(material, self.pass)?;
            library.set_time(0.0, 0);
            library.upload()?;
            let side = self.target.texture().width() as f32;
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let mut pass = begin(&mut encoder, &[(&self.target, Start::ZERO)], None);
            if let Some(batch) = batch {
                library.bind(batch, &mut pass)?;
                for &(mesh, transform) in &self.objects {
                    let shift = (2.0 * shift / side).extend(side).extend(0.0);
                    let choices = UVec4::new(layer as u32, self.kept.0, self.is_z_up.into(), 0);
                    let settings = gpu.buffer(
                        &[Settings { transform, shift, choices, bounds: self.bounds[mesh] }],
                        BufferUsages::UNIFORM,
                    );
                    let [vertices, indices] = &self.meshes[mesh];
                    pass.set_bind_group(
                        0,
                        &gpu.group(&self.layout, [settings.as_entire_binding()]),
                        &[],
                    );
                    pass.set_vertex_buffer(0, vertices.slice(..));
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(
                        0..(indices.size() / 4) as u32,
                        0,
                        material.id()..material.id() + 1,
                    );
                }
            }
            drop(pass);
            gpu.queue.submit([encoder.finish()]);
            Ok(())
        })?;
        renderer.gpu.read_async(self.target.texture()).await
    }
}
