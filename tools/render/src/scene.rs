//! What the renderer draws.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Mat4, Quat, Vec3, Vec4};
use matgraph::{Instance, Loader, Material};

use crate::{Lighting, Mesh};

/// Objects, and where they are seen from.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The meshes that objects refer to.
    pub meshes: Vec<Arc<Mesh>>,
    /// In any order.
    pub objects: Vec<Object>,
    /// The viewpoint.
    pub camera: Camera,
    /// The transforms that skin meshes, in the space of their objects.
    pub joints: Vec<Mat4>,
    /// The lights and the fog.
    pub lighting: Lighting,
    /// How surfaces are shaded.
    pub path: ShadingPath,
    /// Effects, in order. As any material, they can read `scenecolor` and `scenedepth`.
    pub post: Vec<Instance>,
    /// What surfaces show in place of their shading.
    pub channel: Option<Channel>,
}

/// One property of a surface, as glTF means it. A number shows as a texture map would hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Channel {
    BaseColor,
    Roughness,
    Metalness,
    /// In tangent space.
    Normal,
    Occlusion,
    Emission,
    Opacity,
}

/// A way to shade a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShadingPath {
    /// Each surface as it is drawn.
    Forward,
    /// Forward, after a pass that draws only depth.
    DepthFirst,
    /// Forward, with four samples of coverage in each pixel.
    Multisampled,
    /// From a G-buffer. What that cannot hold is then drawn forward.
    Deferred,
}

/// A mesh in the world, with a material.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// From object space to world space.
    pub transform: Mat4,
    /// What it is made of.
    pub material: Instance,
    /// Where its skin starts in [`Scene::joints`].
    pub first_joint: Option<u32>,
    /// The first of the object values that graphs read by name.
    pub value: Option<Vec4>,
}

impl Object {
    /// An object without a skin or a value.
    pub fn new(mesh: usize, transform: Mat4, material: impl Into<Instance>) -> Object {
        Object { mesh, transform, material: material.into(), first_joint: None, value: None }
    }
}

/// A perspective camera with +y up.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// Where it is.
    pub position: Vec3,
    /// What it looks at.
    pub target: Vec3,
    /// Half of the height that it sees at the target.
    pub half_height: f32,
}

impl Camera {
    /// A camera on the z axis that looks at the origin.
    pub fn facing(half_height: f32, distance: f32) -> Camera {
        Camera { position: distance * Vec3::Z, target: Vec3::ZERO, half_height }
    }

    /// Depth is reversed: 1 is near, and 0 is infinitely far.
    pub(crate) fn to_clip(self, aspect: f32) -> Mat4 {
        let distance = self.position.distance(self.target);
        let angle = 2.0 * (self.half_height / distance).atan();
        glam::camera::rh::proj::directx::perspective_infinite_reverse(
            angle,
            aspect,
            distance / 100.0,
        ) * glam::camera::rh::view::look_at_mat4(self.position, self.target, Vec3::Y)
    }
}

impl Scene {
    /// Objects in the studio, drawn forward.
    pub fn new(meshes: Vec<Mesh>, objects: Vec<Object>, camera: Camera) -> Scene {
        let (joints, lighting, post) = Default::default();
        Scene {
            meshes: meshes.into_iter().map(Arc::new).collect(),
            objects,
            joints,
            camera,
            lighting,
            path: ShadingPath::Forward,
            post,
            channel: None,
        }
    }

    /// A unit sphere that fills a square picture.
    pub fn sphere(material: impl Into<Instance>) -> Scene {
        Scene::new(
            vec![Mesh::sphere(96)],
            vec![Object::new(0, Mat4::IDENTITY, material)],
            Camera::facing(1.12, 5.0),
        )
    }

    /// A wall of copies of `mesh`, two units apart, row by row from the top left. The camera
    /// sees just its height.
    pub fn wall(mesh: Mesh, materials: &[Instance], columns: usize, scale: f32) -> Scene {
        let rows = materials.len().div_ceil(columns) as f32;
        let object = |(index, &material): (usize, &Instance)| {
            let column = (index % columns) as f32;
            let row = (index / columns) as f32;
            let centre =
                Vec3::new(2.0 * column + 1.0 - columns as f32, rows - 1.0 - 2.0 * row, 0.0);
            Object::new(
                0,
                Mat4::from_translation(centre) * Mat4::from_scale(Vec3::splat(scale)),
                material,
            )
        };
        Scene::new(
            vec![mesh],
            materials.iter().enumerate().map(object).collect(),
            Camera::facing(rows, 8.0 * rows),
        )
    }

    /// Puts a floor under the objects, lets them cast shadows, and looks from a little above.
    pub fn add_floor(&mut self, material: impl Into<Instance>) {
        let (low, high) = self.bounds();
        let centre = (low + high) / 2.0;
        let radius = low.distance(high).max(1e-6);
        let lying = Mat4::from_scale_rotation_translation(
            Vec3::splat(radius),
            Quat::from_rotation_x(-FRAC_PI_2),
            centre.with_y(low.y),
        );
        self.objects.push(Object::new(self.meshes.len(), lying, material));
        self.meshes.push(Mesh::square().into());
        self.lighting.sun.shadows = Some((centre, radius));
        let back = self.camera.position - self.camera.target;
        self.camera.position.y = self.camera.target.y + back.y.max(0.4 * back.length());
        self.camera.half_height *= 1.25;
    }

    /// Fills the view behind the objects with a `square` of [`checkers`], since glass shows only what is behind it.
    pub fn add_checkers(&mut self, material: impl Into<Instance>, square: Arc<Mesh>) {
        let Camera { position, target, half_height } = self.camera;
        let behind = target + (target - position);
        let facing =
            glam::camera::rh::view::look_at_mat4(behind, 2.0 * behind - target, Vec3::Y).inverse();
        let transform = facing * Mat4::from_scale(Vec3::splat(8.0 * half_height));
        self.objects.push(Object::new(self.meshes.len(), transform, material));
        self.meshes.push(square);
    }

    /// Every vertex in world space, without what materials move.
    pub(crate) fn points(&self) -> impl Iterator<Item = Vec3> {
        let placed = self.objects.iter().flat_map(|object| {
            self.meshes[object.mesh].vertices.iter().map(|vertex| {
                let skinned = |first: u32| {
                    let joint = |index: u16| {
                        self.joints.get(first as usize + usize::from(index)).unwrap_or(&Mat4::ZERO)
                    };
                    vertex
                        .joints
                        .into_iter()
                        .zip(vertex.weights)
                        .map(|(index, weight)| {
                            joint(index).transform_point3(vertex.position.into()) * weight
                        })
                        .sum()
                };
                object
                    .transform
                    .transform_point3(object.first_joint.map_or(vertex.position.into(), skinned))
            })
        });
        placed.filter(|point| point.is_finite())
    }

    /// The lowest and the highest corner of the box round all objects.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.points()
            .map(|point| (point, point))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default()
    }
}

/// The material for [`Scene::add_checkers`].
pub fn checkers() -> Material {
    let text = "format = 1
        [surface]
        model = 'surface_unlit'
        emission = 'mix(0.06, 0.3, (floor(uv.x * 80) + floor(uv.y * 80)) % 2)'
        [state]
        skip = ['shadow']";
    Loader::default().load_bytes("checkers.mat.toml", text).into_material().expect("it is sound")
}
