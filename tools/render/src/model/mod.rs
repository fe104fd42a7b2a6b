//! The geometry of a glTF file. `matgraph` reads its materials.

mod accessor;
mod primitive;

use std::path::Path;

use glam::{Mat4, Quat, Vec3};
use gltf::json::{self, Root};
use matgraph::{DirectoryResolver, Instance, Resolver};

use self::accessor::{Buffers, Outcome, item};
use crate::{Camera, Error, Mesh, Object, Scene};

/// The meshes of a glTF file's scene, where its nodes put them.
pub struct Model {
    meshes: Vec<Mesh>,
    parts: Vec<Part>,
}

struct Part {
    mesh: usize,
    transform: Mat4,
    /// As `Material::gltf_index` counts.
    material: usize,
}

impl Model {
    /// Reads a `.gltf` or `.glb` file.
    pub fn load(path: &Path) -> Result<Model, Error> {
        Model::read(path).map_err(|cause| Error::Model { path: path.to_owned(), cause })
    }

    fn read(path: &Path) -> Outcome<Model> {
        let bytes = DirectoryResolver::default().read(path).map_err(|error| error.to_string())?;
        let file = gltf::Gltf::from_slice_without_validation(
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes),
        );
        let gltf::Gltf { document, blob } = file.map_err(|error| error.to_string())?;
        let root = document.into_json();
        if let Some(name) =
            root.extensions_required.iter().find(|name| name.contains("compression"))
        {
            return Err(format!("it needs `{name}`"));
        }
        let buffers = Buffers::read(&root, blob, path)?;
        let mut model = Model { meshes: Vec::new(), parts: Vec::new() };
        let mut first_meshes = vec![None; root.meshes.len()];
        for (node, transform) in placed_nodes(&root)? {
            let Some(index) = node.mesh else { continue };
            let primitives = &item(&root.meshes, index)?.primitives;
            let first = *first_meshes[index.value()].get_or_insert(model.meshes.len());
            for (mesh, primitive) in (first..).zip(primitives) {
                let material =
                    primitive.material.map_or(root.materials.len(), |index| index.value());
                if mesh == model.meshes.len() {
                    let normal_map = root
                        .materials
                        .get(material)
                        .and_then(|material| material.normal_texture.as_ref());
                    model.meshes.push(primitive::read(
                        &buffers,
                        primitive,
                        normal_map.map_or(0, |map| map.tex_coord as usize),
                    )?);
                }
                model.parts.push(Part { mesh, transform, material });
            }
        }
        Ok(model)
    }

    /// Whether it has no triangles.
    pub fn is_empty(&self) -> bool {
        self.meshes.iter().all(|mesh| mesh.indices.is_empty())
    }

    /// A scene that a square picture shows whole. `material` is given a glTF index, and a part
    /// for which it gives `None` is left out.
    pub fn into_scene(self, material: impl Fn(usize) -> Option<Instance>) -> Scene {
        let camera = self.camera();
        let object = |part: &Part| {
            Some(Object {
                mesh: part.mesh,
                transform: part.transform,
                material: material(part.material)?,
            })
        };
        Scene {
            objects: self.parts.iter().filter_map(object).collect(),
            meshes: self.meshes,
            camera,
        }
    }

    /// From the front, and from the side or above as well where the model is deep.
    fn camera(&self) -> Camera {
        let points = || {
            let placed = self.parts.iter().flat_map(|part| {
                self.meshes[part.mesh]
                    .vertices
                    .iter()
                    .map(|vertex| part.transform.transform_point3(vertex.position.into()))
            });
            placed.filter(|point| point.is_finite())
        };
        let (low, high) = points()
            .fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
        let (target, size) = ((low + high) / 2.0, (high - low).max(Vec3::splat(1e-6)));
        let lean = |side: f32| (size.z / side - 0.5).clamp(0.0, 1.2);
        let back = Vec3::new(lean(size.x), 0.6 * lean(size.y), 1.0).normalize();
        let right = Vec3::Y.cross(back).normalize();
        let distance = 2.5 * size.length();
        let reach = |point: Vec3| {
            point.dot(right).abs().max(point.dot(back.cross(right)).abs())
                / (1.0 - point.dot(back) / distance)
        };
        let half_height = 1.05 * points().map(|point| reach(point - target)).fold(1e-6, f32::max);
        Camera { position: target + distance * back, target, half_height }
    }
}

/// The nodes of the file's scene, each with its transform to world space.
fn placed_nodes(root: &Root) -> Outcome<Vec<(&json::Node, Mat4)>> {
    let Some(scene) = root.scenes.get(root.scene.map_or(0, |index| index.value())) else {
        return Ok(Vec::new());
    };
    let mut pending: Vec<_> = scene.nodes.iter().map(|&index| (index, Mat4::IDENTITY)).collect();
    let mut placed = Vec::new();
    while let Some((index, parent)) = pending.pop() {
        if placed.len() == root.nodes.len() {
            return Err("its nodes are not a tree".into());
        }
        let node = item(&root.nodes, index)?;
        let parts = || {
            let rotation =
                node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0));
            Mat4::from_scale_rotation_translation(
                node.scale.unwrap_or([1.0; 3]).into(),
                rotation,
                node.translation.unwrap_or_default().into(),
            )
        };
        let transform = parent * node.matrix.as_ref().map_or_else(parts, Mat4::from_cols_array);
        pending.extend(node.children.iter().flatten().map(|&child| (child, transform)));
        placed.push((node, transform));
    }
    Ok(placed)
}
