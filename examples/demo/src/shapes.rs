//! The meshes of the gallery's scene.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use matgraph_render::glam::{Quat, Vec2, Vec3};
use matgraph_render::{Mesh, Vertex};

/// A smooth sheet through the points that `place` gives for the unit square.
pub fn sheet(cells: [u32; 2], place: impl Fn(Vec2) -> Vec3) -> Mesh {
    Mesh::grid(cells[0], cells[1], |s, t| {
        let at = Vec2::new(s, t);
        let step = 0.5 / Vec2::new(cells[0] as f32, cells[1] as f32);
        let [across, up] =
            [Vec2::X, Vec2::Y].map(|axis| place(at + axis * step) - place(at - axis * step));
        Vertex {
            position: place(at).into(),
            normal: across.cross(up).normalize_or(Vec3::Y).into(),
            tangent: across.normalize_or(Vec3::X).extend(1.0).into(),
            uv: [[s, 1.0 - t]; 4],
            ..Vertex::default()
        }
    })
}

/// What a line of radii and heights sweeps about the y axis.
pub fn turned(profile: impl Fn(f32) -> [f32; 2]) -> Mesh {
    sheet([48, 40], |at| {
        let ([radius, y], (sin, cos)) = (profile(at.y), (at.x * TAU).sin_cos());
        Vec3::new(radius * sin, y, radius * cos)
    })
}

/// A ring of radius 1.
pub fn ring(thickness: f32) -> Mesh {
    turned(|t| [1.0 + thickness * (t * TAU).cos(), thickness * (t * TAU).sin()])
}

/// A trefoil knot that fits the unit ball.
pub fn knot() -> Mesh {
    let spine = |s: f32| {
        let a = s * TAU;
        Vec3::new(
            a.sin() + 2.0 * (2.0 * a).sin(),
            a.cos() - 2.0 * (2.0 * a).cos(),
            -1.2 * (3.0 * a).sin(),
        ) / 3.8
    };
    sheet([160, 20], |at| {
        let along = (spine(at.x + 1e-3) - spine(at.x - 1e-3)).normalize();
        spine(at.x)
            + Quat::from_axis_angle(along, -at.y * TAU) * along.cross(Vec3::Z).normalize() * 0.2
    })
}

/// A flat disc of radius 1 that faces up, with the unit square of coordinates laid over it.
pub fn disc() -> Mesh {
    let mut disc = turned(|t| [1.0 - t, 0.0]);
    for vertex in &mut disc.vertices {
        let [x, _, z] = vertex.position;
        vertex.normal = [0.0, 1.0, 0.0];
        vertex.tangent = [1.0, 0.0, 0.0, 1.0];
        vertex.uv = [[0.5 + x / 2.0, 0.5 + z / 2.0]; 4];
    }
    disc
}

/// Cards, each with its centre, its turn and half its side. Their normals point away from `heart`,
/// and they sway more the higher they are.
fn cards(heart: Vec3, all: impl Iterator<Item = (Vec3, Quat, f32)>) -> Mesh {
    let mut mesh = Mesh { has_attribute: true, ..Mesh::default() };
    let card = Mesh::square();
    for (centre, turn, size) in all {
        mesh.indices.extend(card.indices.iter().map(|index| index + mesh.vertices.len() as u32));
        mesh.vertices.extend(card.vertices.iter().map(|&vertex| {
            let position = centre + turn * Vec3::from(vertex.position) * size;
            Vertex {
                position: position.into(),
                normal: (position - heart).normalize().into(),
                attribute: [position.y.powi(2); 4],
                ..vertex
            }
        }));
    }
    mesh
}

pub fn direction(rng: &mut Rng) -> Vec3 {
    let y = 2.0 * rng.f32() - 1.0;
    let (sin, cos) = (rng.f32() * TAU).sin_cos();
    Vec3::new(sin, 0.0, cos) * (1.0 - y * y).sqrt() + y * Vec3::Y
}

/// The leaves of a tree that is 1 high.
pub fn crown(rng: &mut Rng, count: usize, size: f32) -> Mesh {
    let heart = Vec3::new(0.0, 0.64, 0.0);
    let boughs: Vec<Vec3> =
        (0..9).map(|_| heart + direction(rng) * Vec3::new(0.2, 0.22, 0.2)).collect();
    let card = |index: usize| {
        (
            boughs[index % boughs.len()] + direction(rng) * 0.11,
            Quat::from_rotation_arc(Vec3::Z, direction(rng)),
            size,
        )
    };
    cards(heart - 0.12 * Vec3::Y, (0..count).map(card))
}

/// A tuft of grass that is 1 high.
pub fn tuft() -> Mesh {
    cards(
        -2.0 * Vec3::Y,
        (0..3).map(|index| (0.5 * Vec3::Y, Quat::from_rotation_y(index as f32 * PI / 3.0), 0.5)),
    )
}
