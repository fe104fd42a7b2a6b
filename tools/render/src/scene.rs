//! What the forward pass draws.

use glam::{Mat4, Vec3};
use matgraph::Instance;

use crate::Mesh;

/// Objects, and where they are seen from.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The meshes that objects refer to.
    pub meshes: Vec<Mesh>,
    /// In any order.
    pub objects: Vec<Object>,
    /// The viewpoint.
    pub camera: Camera,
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
    /// Depth is reversed: 1 is near, and 0 is infinitely far.
    pub(crate) fn to_clip(self, aspect: f32) -> Mat4 {
        let distance = self.position.distance(self.target);
        let angle = 2.0 * (self.half_height / distance).atan();
        glam::camera::rh::proj::directx::perspective_infinite_reverse(
            angle,
            aspect,
            distance / 1000.0,
        ) * glam::camera::rh::view::look_at_mat4(self.position, self.target, Vec3::Y)
    }
}

impl Scene {
    /// A unit sphere that fills a square picture.
    pub fn sphere(material: impl Into<Instance>) -> Scene {
        Scene {
            meshes: vec![Mesh::sphere(96)],
            objects: vec![Object { mesh: 0, transform: Mat4::IDENTITY, material: material.into() }],
            camera: Camera { position: 5.0 * Vec3::Z, target: Vec3::ZERO, half_height: 1.12 },
        }
    }

    /// A wall of copies of `mesh`, two units apart, row by row from the top left. The camera
    /// sees just its height.
    pub fn wall(mesh: Mesh, materials: &[Instance], columns: usize, scale: f32) -> Scene {
        let rows = materials.len().div_ceil(columns) as f32;
        let object = |(index, &material): (usize, &Instance)| {
            let (column, row) = ((index % columns) as f32, (index / columns) as f32);
            let centre =
                Vec3::new(2.0 * column + 1.0 - columns as f32, rows - 1.0 - 2.0 * row, 0.0);
            Object {
                mesh: 0,
                transform: Mat4::from_translation(centre) * Mat4::from_scale(Vec3::splat(scale)),
                material,
            }
        };
        Scene {
            meshes: vec![mesh],
            objects: materials.iter().enumerate().map(object).collect(),
            camera: Camera {
                position: 8.0 * rows * Vec3::Z,
                target: Vec3::ZERO,
                half_height: rows,
            },
        }
    }
}
