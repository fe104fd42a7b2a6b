//! A scene's meshes and objects on the GPU, in the order in which one pass draws them.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Mat4, Vec3, Vec4};
use matgraph::draw::{DrawList, Placement};
use matgraph::{Instance, Library};
use wgpu::BufferUsages;

use crate::passes::{Kind, Passes, Variant};
use crate::{Error, Gpu, Mesh, Object, Scene};

const JOINTS_PER_LINE: usize = 512;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct ObjectData {
    rows: [Vec4; 3],
    value: Vec4,
    ids: [u32; 4],
    center: Vec3,
    thickness: f32,
    inverse_size: Vec4,
}

fn rows(transform: Mat4) -> [Vec4; 3] {
    [0, 1, 2].map(|row| transform.row(row))
}

impl ObjectData {
    pub(crate) const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<ObjectData>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![9 => Float32x4, 10 => Float32x4, 11 => Float32x4, 12 => Float32x4, 13 => Uint32x4, 14 => Float32x4, 15 => Float32x3],
    };

    fn new(material: Instance, index: u32, object: &Object, mesh: &UploadedMesh) -> ObjectData {
        let [low, high] = mesh.bounds;
        let scale = Vec3::from_array([0, 1, 2].map(|axis| object.transform.col(axis).length()));
        ObjectData {
            rows: rows(object.transform),
            value: object.value.unwrap_or_default(),
            ids: [
                material.id(),
                object.first_joint.unwrap_or(0),
                object.value.is_some().into(),
                index,
            ],
            center: low.midpoint(high),
            thickness: (mesh.extent * scale).min_element(),
            // A flat mesh lies in the middle of its bounds.
            inverse_size: (high - low)
                .map(|side| if side > 1e-6 { side.recip() } else { 0.0 })
                .extend(0.0),
        }
    }
}

#[derive(Clone)]
struct UploadedMesh {
    /// It keeps the address from being used again.
    source: Arc<Mesh>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    /// The size of its box.
    extent: Vec3,
    bounds: [Vec3; 2],
}

impl UploadedMesh {
    fn new(gpu: &Gpu, mesh: &Arc<Mesh>) -> UploadedMesh {
        let [low, high] = mesh.corners().unwrap_or_default();
        UploadedMesh {
            source: mesh.clone(),
            vertices: gpu.buffer(&mesh.vertices, BufferUsages::VERTEX),
            indices: gpu.buffer(&mesh.indices, BufferUsages::INDEX),
            extent: high - low,
            bounds: mesh.bounds.unwrap_or([low, high]),
        }
    }
}

/// The meshes of the last scene, by their addresses.
#[derive(Default)]
pub(crate) struct Meshes(HashMap<usize, UploadedMesh>);

impl Meshes {
    pub(crate) fn update(&mut self, gpu: &Gpu, scene: &Scene) {
        let kept = scene.meshes.iter().map(|mesh| {
            let address = Arc::as_ptr(mesh).addr();
            (address, self.0.get(&address).cloned().unwrap_or_else(|| UploadedMesh::new(gpu, mesh)))
        });
        self.0 = kept.collect();
    }

    /// In the order of the scene's.
    fn of(&self, scene: &Scene) -> Vec<&UploadedMesh> {
        scene.meshes.iter().map(|mesh| &self.0[&Arc::as_ptr(mesh).addr()]).collect()
    }
}

pub(crate) fn joint_texture(gpu: &Gpu, joints: &[Mat4]) -> wgpu::TextureView {
    let mut texels = joints.iter().copied().map(rows).collect::<Vec<_>>();
    let per_line = joints.len().clamp(1, JOINTS_PER_LINE);
    texels.resize(joints.len().max(1).next_multiple_of(per_line), Default::default());
    gpu.image(
        wgpu::TextureFormat::Rgba32Float,
        [3 * per_line as u32, (texels.len() / per_line) as u32],
        1,
        &texels,
    )
}

/// What `wgsl/velocity.wgsl` reads of the last frame.
pub(crate) fn last_frame_texture(gpu: &Gpu, last: &Scene) -> wgpu::TextureView {
    let objects = last.objects.iter().flat_map(|object| {
        let first_joint = 2 * last.objects.len() as u32 + object.first_joint.unwrap_or(0);
        let ids = Vec4::new(0.0, first_joint as f32, object.value.is_some().into(), 0.0);
        [
            object.transform,
            Mat4::from_cols(object.value.unwrap_or_default(), ids, Vec4::ZERO, Vec4::ZERO)
                .transpose(),
        ]
    });
    joint_texture(gpu, &objects.chain(last.joints.iter().copied()).collect::<Vec<_>>())
}

/// Picks materials.
pub(crate) trait Filter: Fn(&Library, Instance) -> Result<bool, matgraph::Error> {}

impl<F: Fn(&Library, Instance) -> Result<bool, matgraph::Error>> Filter for F {}

/// Which of the extra passes that materials bring a pass draws. Those of glass wait for it, or it would show them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extras {
    None,
    OfGlass,
    OfOthers,
}

/// What one pass draws.
pub(crate) struct Queue<'s> {
    scene: &'s Scene,
    list: DrawList<(u32, &'s Object)>,
}

impl<'s> Queue<'s> {
    /// The objects whose materials `is_wanted` picks, each in its variant of the pass, and the
    /// extra passes that `extras` picks.
    pub(crate) fn new(
        scene: &'s Scene,
        (library, passes): (&mut Library, &mut Passes),
        (variant, extras): (Variant, Extras),
        is_wanted: impl Filter,
    ) -> Result<Queue<'s>, Error> {
        let mut list = DrawList::default();
        for (index, object) in (0..).zip(&scene.objects) {
            let mesh = scene
                .meshes
                .get(object.mesh)
                .ok_or_else(|| Error::Scene(format!("it has no mesh {}", object.mesh)))?;
            let is_drawn = is_wanted(library, object.material)?;
            let has_extras = match extras {
                Extras::None => false,
                Extras::OfGlass => library.transmits(object.material)?,
                Extras::OfOthers => !library.transmits(object.material)?,
            };
            if mesh.indices.is_empty() || !is_drawn && !has_extras {
                continue;
            }
            let bones = object.first_joint.map_or(0, |_| mesh.bones);
            let is_mirrored = object.transform.determinant() < 0.0;
            let variant =
                Variant { bones, has_attribute: mesh.has_attribute, is_mirrored, ..variant };
            let distance = scene.camera.position.distance(object.transform.w_axis.truncate());
            let mut insert = |pass| {
                list.insert(
                    object.material,
                    pass,
                    Placement::new(object.mesh as u32, distance),
                    (index, object),
                )
            };
            if is_drawn {
                let kind = match (variant.kind, library.target(object.material)?) {
                    (Kind::Forward, Some("toon")) => Kind::Toon,
                    (Kind::Forward, Some("ui")) => Kind::Ui,
                    (kind, _) => kind,
                };
                insert(passes.get(library, Variant { kind, ..variant })?);
            }
            if has_extras {
                let pass = passes.get(library, variant)?;
                for &extra in library.extra_passes(object.material, pass)?.iter() {
                    _ = insert(extra);
                }
            }
        }
        list.update(library)?;
        // A picture that lacks an object must not pass for the scene.
        if let Some(skipped) = list.skipped().first() {
            return Err(skipped.error().clone().into());
        }
        Ok(Queue { scene, list })
    }

    /// Gives the count of draw calls.
    pub(crate) fn draw(
        &self,
        gpu: &Gpu,
        library: &Library,
        meshes: &Meshes,
        pass: &mut wgpu::RenderPass<'_>,
    ) -> Result<usize, Error> {
        if self.list.draws().is_empty() {
            return Ok(0);
        }
        let meshes = meshes.of(self.scene);
        let data = |(material, &(index, object)): (Instance, &(u32, &Object))| {
            ObjectData::new(material, index, object, meshes[object.mesh])
        };
        let objects: Vec<ObjectData> = self.list.objects().map(data).collect();
        pass.set_vertex_buffer(1, gpu.buffer(&objects, BufferUsages::VERTEX).slice(..));
        for draw in self.list.draws() {
            let mesh = meshes[draw.mesh as usize];
            library.bind(draw.batch, pass)?;
            pass.set_vertex_buffer(0, mesh.vertices.slice(..));
            pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..mesh.source.indices.len() as u32, 0, draw.instances.clone());
        }
        Ok(self.list.draws().len())
    }
}
