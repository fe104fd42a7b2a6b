//! The geometry of a glTF file. `matgraph` reads its materials.

mod accessor;
mod file;
mod motion;
mod primitive;

use std::path::Path;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use gltf::json;
use matgraph::Instance;
use matgraph::files::{DirectoryResolver, Resolver};

use self::accessor::{Buffers, Outcome, item};
use self::file::File;
use self::motion::{Clip, Posed, Tree};
use crate::{Camera, Error, Mesh, Object, Scene};

/// Bounds the instances of all nodes together, since many nodes may share one accessor.
const MOST_PARTS: usize = 1 << 22;

/// The meshes of a glTF file's scene, where its nodes put them.
pub struct Model {
    meshes: Vec<Arc<Mesh>>,
    parts: Vec<Part>,
    tree: Tree,
    /// Each joint's node, and the inverse of its transform when the mesh was bound.
    skins: Vec<Vec<(usize, Mat4)>>,
    clips: Vec<Clip>,
    /// An empty mesh, which stands in for a part while it is hidden. Only if a clip can hide one.
    blank: Option<usize>,
}

struct Part {
    mesh: usize,
    node: usize,
    /// From the mesh's space to the node's.
    instance: Mat4,
    skin: Option<usize>,
    /// As `Material::gltf_index` counts.
    material: usize,
}

impl Model {
    /// Reads a `.gltf` or `.glb` file.
    pub fn load(path: &Path) -> Result<Model, Error> {
        Model::load_from(path, &DirectoryResolver::default())
    }

    /// Reads it, and its buffers, through a resolver.
    pub fn load_from(path: &Path, resolver: &dyn Resolver) -> Result<Model, Error> {
        Model::read(path, resolver).map_err(|cause| Error::Model { path: path.to_owned(), cause })
    }

    fn read(path: &Path, resolver: &dyn Resolver) -> Outcome<Model> {
        let bytes = resolver.read(path).map_err(|error| error.to_string())?;
        let mut file = File::parse(&bytes)?;
        let binary = file.binary.take();
        let root = &file.root;
        if let Some(name) =
            root.extensions_required.iter().find(|name| name.contains("compression"))
        {
            return Err(format!("it needs `{name}`"));
        }
        let buffers = Buffers::read(root, binary, path, resolver)?;
        let skins =
            root.skins.iter().map(|skin| read_skin(&buffers, skin)).collect::<Outcome<_>>()?;
        let clips = root.animations.iter().zip(&file.visibility_channels);
        let clips = clips.map(|(clip, visibility)| Clip::read(&buffers, clip, visibility));
        let mut model = Model {
            meshes: Vec::new(),
            parts: Vec::new(),
            tree: Tree::read(&file)?,
            skins,
            clips: clips.collect::<Outcome<_>>()?,
            blank: None,
        };
        let mut first_meshes = vec![None; root.meshes.len()];
        for &(node, _) in &model.tree.order {
            let Some(index) = root.nodes[node].mesh else { continue };
            let skin = root.nodes[node]
                .skin
                .map(|skin| item(&root.skins, skin).map(|_| skin.value()))
                .transpose()?;
            let json::Mesh { primitives, weights, .. } = item(&root.meshes, index)?;
            // A node with weights of its own has a shape of its own.
            let (first, weights) = match &root.nodes[node].weights {
                Some(own) => (model.meshes.len(), &own[..]),
                None => (
                    *first_meshes[index.value()].get_or_insert(model.meshes.len()),
                    weights.as_deref().unwrap_or_default(),
                ),
            };
            let room = MOST_PARTS.saturating_sub(model.parts.len());
            let Some(most) = room.checked_div(primitives.len()) else { continue };
            let instances = motion::instances(&buffers, &file.nodes[node], most)?;
            let material_of = |primitive: &json::mesh::Primitive| {
                primitive.material.map_or(file.tangent_sets.len(), |index| index.value())
            };
            if first == model.meshes.len() {
                let read = |primitive| {
                    let set = file.tangent_sets.get(material_of(primitive)).copied().unwrap_or(0);
                    primitive::read(&buffers, primitive, weights, set)
                };
                let parts: Vec<Mesh> = primitives.iter().map(read).collect::<Outcome<_>>()?;
                let bounds =
                    crate::mesh::enclosing(parts.iter().filter_map(Mesh::corners).flatten());
                model.meshes.extend(parts.into_iter().map(|part| Mesh { bounds, ..part }.into()));
            }
            for (mesh, material) in (first..).zip(primitives.iter().map(material_of)) {
                let part = |&instance: &Mat4| Part { mesh, node, instance, skin, material };
                model.parts.extend(instances.iter().map(part));
            }
        }
        let shown = model.tree.showing_all(&model.clips);
        model.parts.retain(|part| shown[part.node].is_visible);
        if model.clips.iter().any(Clip::changes_visibility) {
            model.blank = Some(model.meshes.len());
            model.meshes.push(Arc::default());
        }
        Ok(model)
    }

    /// Whether it has no triangles.
    pub fn is_empty(&self) -> bool {
        self.meshes.iter().all(|mesh| mesh.indices.is_empty())
    }

    /// The names of its animations.
    pub fn animations(&self) -> impl Iterator<Item = &str> {
        self.clips.iter().map(|clip| clip.name.as_str())
    }

    /// The model at rest, in a scene that a square picture shows whole. `material` is given a glTF
    /// index, and a part for which it gives `None` is left out, from then on.
    pub fn scene(&mut self, material: impl Fn(usize) -> Option<Instance>) -> Scene {
        self.parts.retain(|part| material(part.material).is_some());
        let object =
            |part: &Part| Some(Object::new(part.mesh, Mat4::IDENTITY, material(part.material)?));
        let mut scene = Scene::new(
            Vec::new(),
            self.parts.iter().filter_map(object).collect(),
            Camera::facing(1.0, 5.0),
        );
        scene.meshes = self.meshes.clone();
        // The camera leaves room for the parts that only an animation shows.
        self.place(&mut scene, &self.tree.showing_all(&self.clips));
        scene.camera = camera(&scene);
        self.pose(&mut scene, None, 0.0);
        scene
    }

    /// Moves, shows and hides the objects of its [`scene`](Model::scene) for a time of one of its
    /// animations. What that does to materials is in their [clips](matgraph::Material::clips).
    pub fn pose(&self, scene: &mut Scene, animation: Option<usize>, seconds: f32) {
        self.place(
            scene,
            &self.tree.pose(animation.and_then(|index| self.clips.get(index)), seconds),
        );
    }

    fn place(&self, scene: &mut Scene, world: &[Posed]) {
        scene.joints.clear();
        let mut add = |skin: &Vec<(usize, Mat4)>| {
            scene
                .joints
                .extend(skin.iter().map(|&(node, from_rest)| world[node].transform * from_rest));
            (scene.joints.len() - skin.len()) as u32
        };
        let firsts: Vec<u32> = self.skins.iter().map(&mut add).collect();
        for (object, part) in scene.objects.iter_mut().zip(&self.parts) {
            // glTF places a skinned mesh by its joints alone.
            object.first_joint =
                part.skin.filter(|_| self.meshes[part.mesh].bones > 0).map(|skin| firsts[skin]);
            let Posed { transform, is_visible } = world[part.node];
            object.transform =
                object.first_joint.map_or(transform, |_| Mat4::IDENTITY) * part.instance;
            if let Some(blank) = self.blank {
                object.mesh = if is_visible { part.mesh } else { blank };
            }
        }
    }
}

fn read_skin(buffers: &Buffers<'_>, skin: &json::Skin) -> Outcome<Vec<(usize, Mat4)>> {
    let matrices = skin
        .inverse_bind_matrices
        .map(|accessor| buffers.elements(accessor, [0.0; 16]))
        .transpose()?
        .unwrap_or_default();
    let matrices = matrices
        .into_iter()
        .map(|matrix| Mat4::from_cols_array(&matrix.map(|x| x as f32)))
        .chain(std::iter::repeat(Mat4::IDENTITY));
    skin.joints
        .iter()
        .zip(matrices)
        .map(|(&node, matrix)| item(&buffers.root.nodes, node).map(|_| (node.value(), matrix)))
        .collect()
}

/// From the front, and from the side or above as well where the model is deep.
fn camera(scene: &Scene) -> Camera {
    let (low, high) = scene.bounds();
    let target = (low + high) / 2.0;
    let size = (high - low).max(Vec3::splat(1e-6));
    let lean = |side: f32| (size.z / side - 0.5).clamp(0.0, 1.2);
    let back = Vec3::new(lean(size.x), 0.6 * lean(size.y), 1.0).normalize();
    let right = Vec3::Y.cross(back).normalize();
    let distance = 2.5 * size.length();
    let reach = |point: Vec3| {
        point.dot(right).abs().max(point.dot(back.cross(right)).abs())
            / (1.0 - point.dot(back) / distance)
    };
    let half_height = 1.05 * scene.points().map(|point| reach(point - target)).fold(1e-6, f32::max);
    Camera { position: target + distance * back, target, half_height }
}
