//! Triangle meshes.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3};

/// A vertex in object space.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Where it is.
    pub position: [f32; 3],
    /// The normal of the front face.
    pub normal: [f32; 3],
    /// The direction in which u grows, then the sign of the bitangent.
    pub tangent: [f32; 4],
    /// The sets of texture coordinates, from the top left.
    pub uv: [[f32; 2]; 4],
    /// A linear colour and its alpha.
    pub color: [f32; 4],
    /// The first of the attributes that graphs read by name.
    pub attribute: [f32; 4],
    /// Counted from the object's first.
    pub joints: [u16; 4],
    /// The share of each joint.
    pub weights: [f32; 4],
}

/// Triangles whose fronts wind counter-clockwise.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// The corners.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
    /// How many of each vertex's joints count, from 0 to 4.
    pub bones: u8,
    /// Whether [`Vertex::attribute`] is given.
    pub has_attribute: bool,
    /// The lowest and the highest corner of the whole mesh, if this is one part of it.
    pub bounds: Option<[Vec3; 2]>,
}

impl Vertex {
    pub(crate) const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4,
            6 => Float32x4, 7 => Uint16x4, 8 => Float32x4,
        ],
    };
}

impl Mesh {
    /// The lowest and the highest corner of its own box, unless it is empty.
    pub(crate) fn corners(&self) -> Option<[Vec3; 2]> {
        enclosing(self.vertices.iter().map(|vertex| Vec3::from(vertex.position)))
    }

    /// A unit sphere. The unit square of texture coordinates covers the half that faces +z.
    pub fn sphere(rings: u32) -> Mesh {
        Mesh::grid(2 * rings, rings, |s, t| {
            let (east, north) = ((2.0 * s - 1.0) * PI).sin_cos();
            let (up, out) = ((t - 0.5) * PI).sin_cos();
            let position = [east * out, up, north * out];
            let uv = [[2.0 * s - 0.5, 1.0 - t]; 4];
            Vertex {
                position,
                normal: position,
                tangent: [north, 0.0, -east, 1.0],
                uv,
                color: [1.0; 4],
                ..Vertex::default()
            }
        })
    }

    /// The square from -1 to 1 in x and y, facing +z.
    pub fn square() -> Mesh {
        Mesh::grid(1, 1, |s, t| Vertex {
            position: [2.0 * s - 1.0, 2.0 * t - 1.0, 0.0],
            normal: [0.0, 0.0, 1.0],
            tangent: [1.0, 0.0, 0.0, 1.0],
            uv: [[s, 1.0 - t]; 4],
            color: [1.0; 4],
            ..Vertex::default()
        })
    }

    /// The cube from -1 to 1.
    pub fn cube() -> Mesh {
        let turns = (0..4).map(|turn| Quat::from_rotation_y(turn as f32 * PI / 2.0));
        let mut cube = Mesh::default();
        for turn in turns.chain([-0.5, 0.5].map(|turn| Quat::from_rotation_x(turn * PI))) {
            let Mesh { vertices, indices, .. } = Mesh::square();
            cube.indices.extend(indices.iter().map(|index| index + cube.vertices.len() as u32));
            cube.vertices.extend(vertices.into_iter().map(|vertex| Vertex {
                position: (turn * Vec3::from(vertex.position).with_z(1.0)).round().into(),
                normal: (turn * Vec3::Z).round().into(),
                tangent: (turn * Vec3::X).round().extend(1.0).into(),
                ..vertex
            }));
        }
        cube
    }

    /// A closed cylinder that stands within the unit ball's box.
    pub fn cylinder() -> Mesh {
        let side = [[0.8, -1.0], [0.8, 1.0]];
        Mesh::turned(&[&[[0.0, -1.0], side[0]], &side, &[side[1], [0.0, 1.0]]])
    }

    /// A ball on a foot, with a groove and a dish, so that it shows convex, concave, flat and sharp parts.
    pub fn shader_ball() -> Mesh {
        let arc = |centre: [f32; 2], radius: f32, [from, to]: [f32; 2]| -> Vec<[f32; 2]> {
            let point = |step: u8| {
                let (up, out) =
                    (from + (to - from) * f32::from(step) / 20.0).to_radians().sin_cos();
                [centre[0] + radius * out, centre[1] + radius * up]
            };
            (0..=20).map(point).collect()
        };
        let middle = [0.0, 0.2];
        let [lower, upper] = [[-62.0, -6.0], [6.0, 66.0]].map(|span| arc(middle, 0.85, span));
        let groove = arc([lower[20][0], middle[1]], middle[1] - lower[20][1], [270.0, 90.0]);
        let rim = upper[20];
        let dish = arc([0.0, rim[1] + rim[0]], rim[0] * 2f32.sqrt(), [-45.0, -90.0]);
        let shoulder = arc([0.62, -0.9], 0.1, [0.0, 90.0]);
        let neck = arc([0.62, -0.6], 0.2, [270.0, 170.0]);
        let sole = [[0.0, -1.0], [0.72, -1.0]];
        let (wall, collar) = ([sole[1], shoulder[0]], [neck[20], lower[0]]);
        Mesh::turned(&[&sole, &wall, &shoulder, &neck, &collar, &lower, &groove, &upper, &dish])
    }

    /// Turns strips of (radius, height) about the y axis. Each is smooth, and has its outside on its
    /// right. As on the sphere, u covers half a turn, and v as long a way.
    fn turned(strips: &[&[[f32; 2]]]) -> Mesh {
        let (mut mesh, mut way) = (Mesh::default(), 0.0);
        for strip in strips {
            let point = |row: usize| Vec2::from(strip[row.min(strip.len() - 1)]);
            let mut ways = vec![way];
            for row in 1..strip.len() {
                way += point(row).distance(point(row - 1));
                ways.push(way);
            }
            let rows = strip.len() as u32 - 1;
            let part = Mesh::grid(64, rows, |s, t| {
                let row = (t * rows as f32).round() as usize;
                let (east, north) = ((2.0 * s - 1.0) * PI).sin_cos();
                let along = (point(row + 1) - point(row.saturating_sub(1))).normalize();
                let round = |flat: Vec2| [east * flat.x, flat.y, north * flat.x];
                Vertex {
                    position: round(point(row)),
                    normal: round(-along.perp()),
                    tangent: [north, 0.0, -east, 1.0],
                    uv: [[2.0 * s - 0.5, 1.0 - ways[row] / (0.8 * PI)]; 4],
                    color: [1.0; 4],
                    ..Vertex::default()
                }
            });
            mesh.indices.extend(part.indices.iter().map(|own| own + mesh.vertices.len() as u32));
            mesh.vertices.extend(part.vertices);
        }
        mesh
    }

    /// A sheet of cells. `vertex` is given how far across and how far up each corner is, from 0 to 1.
    pub fn grid(columns: u32, rows: u32, vertex: impl Fn(f32, f32) -> Vertex) -> Mesh {
        let cells = |columns: u32, rows: u32| {
            (0..rows).flat_map(move |y| (0..columns).map(move |x| (x, y)))
        };
        let vertices = cells(columns + 1, rows + 1)
            .map(|(x, y)| vertex(x as f32 / columns as f32, y as f32 / rows as f32));
        let indices = cells(columns, rows).flat_map(|(x, y)| {
            let below = y * (columns + 1) + x;
            let above = (y + 1) * (columns + 1) + x;
            [below, below + 1, above + 1, below, above + 1, above]
        });
        Mesh { vertices: vertices.collect(), indices: indices.collect(), ..Mesh::default() }
    }
}

/// The lowest and the highest corner of the box round some points.
pub(crate) fn enclosing(points: impl Iterator<Item = Vec3>) -> Option<[Vec3; 2]> {
    points.map(|point| [point; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
