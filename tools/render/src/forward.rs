//! The forward pass. Objects that share a batch and a mesh are one instanced draw.

use glam::{Mat4, Vec4};
use matgraph::{Batch, Library, Pass, PassDescriptor, PassSource};
use wgpu::{BufferBindingType, BufferUsages};

use crate::{Error, Frame, Gpu, Object, Scene, Vertex};

const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub(crate) const BACKDROP: [f32; 4] = [0.03125, 0.033_203_125, 0.0390625, 1.0];

/// The WGSL of the forward pass.
pub fn forward_source() -> PassSource {
    let wgsl = concat!(include_str!("wgsl/forward.wgsl"), "\n", include_str!("wgsl/studio.wgsl"));
    PassSource::new("forward.wgsl", wgsl).expect("its includes exist")
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct ObjectData {
    transform: Mat4,
    material: u32,
    padding: [u32; 3],
}

struct Draw<'s> {
    /// For a transparent object, how far it is.
    distance: Option<f32>,
    batch: Batch,
    object: &'s Object,
}

pub(crate) struct Forward {
    layout: wgpu::BindGroupLayout,
    plain: Pass,
    /// A transform that mirrors turns the winding around.
    mirrored: Pass,
}

impl Forward {
    pub(crate) fn new(gpu: &Gpu, library: &mut Library) -> Result<Forward, Error> {
        let layout = gpu
            .layout(&[BufferBindingType::Uniform, BufferBindingType::Storage { read_only: true }]);
        let pass = PassDescriptor::new(forward_source())
            .bind_group(0, &layout)
            .vertex_buffer(Vertex::LAYOUT)
            .color_target(COLOR)
            .depth(DEPTH, wgpu::CompareFunction::GreaterEqual);
        let mirrored = library.add_pass(pass.clone().front_face(wgpu::FrontFace::Cw))?;
        Ok(Forward { plain: library.add_pass(pass)?, mirrored, layout })
    }

    /// Opaque objects by batch and mesh, then transparent ones from far to near.
    fn sorted<'s>(&self, library: &mut Library, scene: &'s Scene) -> Result<Vec<Draw<'s>>, Error> {
        let mut draws = Vec::with_capacity(scene.objects.len());
        for object in
            scene.objects.iter().filter(|object| !scene.meshes[object.mesh].indices.is_empty())
        {
            let pass =
                if object.transform.determinant() < 0.0 { self.mirrored } else { self.plain };
            let is_transparent = library.compiled(object.material)?.state().preset.is_transparent();
            let distance = is_transparent
                .then(|| scene.camera.position.distance(object.transform.w_axis.truncate()));
            draws.push(Draw { distance, batch: library.batch(object.material, pass)?, object });
        }
        draws.sort_by_key(|draw| {
            (draw.distance.map(|far| !far.to_bits()), draw.batch, draw.object.mesh)
        });
        Ok(draws)
    }

    /// The picture, and how many draw calls it took.
    pub(crate) fn draw(
        &self,
        gpu: &Gpu,
        library: &mut Library,
        scene: &Scene,
        size: [u32; 2],
    ) -> Result<(Frame, usize), Error> {
        let (color, depth) = (gpu.target(COLOR, size)?, gpu.target(DEPTH, size)?);
        let draws = self.sorted(library, scene)?;
        library.upload()?;

        let to_clip = scene.camera.to_clip(size[0] as f32 / size[1] as f32);
        let view: [Vec4; 5] = [
            to_clip.x_axis,
            to_clip.y_axis,
            to_clip.z_axis,
            to_clip.w_axis,
            scene.camera.position.extend(1.0),
        ];
        let data = |draw: &Draw<'_>| ObjectData {
            transform: draw.object.transform,
            material: draw.object.material.id(),
            padding: [0; 3],
        };
        // A binding cannot be empty.
        let objects: Vec<ObjectData> =
            draws.iter().map(data).chain([bytemuck::Zeroable::zeroed()]).collect();
        let buffers =
            [gpu.buffer(&view, BufferUsages::UNIFORM), gpu.buffer(&objects, BufferUsages::STORAGE)];
        let group = gpu.group(&self.layout, &buffers);
        let meshes = scene.meshes.iter().map(|mesh| {
            (
                gpu.buffer(&mesh.vertices, BufferUsages::VERTEX),
                gpu.buffer(&mesh.indices, BufferUsages::INDEX),
            )
        });
        let meshes: Vec<_> = meshes.collect();

        let runs = || draws.chunk_by(|a, b| (a.batch, a.object.mesh) == (b.batch, b.object.mesh));
        let [r, g, b, a] = BACKDROP.map(f64::from);
        let frame = gpu.render((&color, wgpu::Color { r, g, b, a }), Some(&depth), |pass| {
            pass.set_bind_group(0, &group, &[]);
            let mut first = 0;
            for run in runs() {
                let (mesh, end) = (run[0].object.mesh, first + run.len() as u32);
                library.bind(run[0].batch, pass)?;
                pass.set_vertex_buffer(0, meshes[mesh].0.slice(..));
                pass.set_index_buffer(meshes[mesh].1.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..scene.meshes[mesh].indices.len() as u32, 0, first..end);
                first = end;
            }
            Ok(())
        })?;
        Ok((frame, runs().count()))
    }
}
