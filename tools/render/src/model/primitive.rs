//! Makes a mesh of a glTF primitive, with what glTF says of the attributes that it lacks.

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::Vec3;
use gltf::json::mesh::{Mode, MorphTarget, Primitive, Semantic};
use gltf::json::validation::Checked;

use super::accessor::{Buffers, Outcome, valid};
use crate::{Mesh, Vertex};

/// Points and lines give an empty mesh. `normal_map_set` is the set that tangents follow. Morph
/// targets are applied once, by `morph_weights`.
pub(super) fn read(
    buffers: &Buffers<'_>,
    primitive: &Primitive,
    morph_weights: &[f32],
    normal_map_set: usize,
) -> Outcome<Mesh> {
    let attribute = |semantic: Semantic, padding: [f64; 4]| {
        let accessor = primitive.attributes.get(&Checked::Valid(semantic));
        let elements = accessor.map(|&accessor| buffers.elements(accessor, padding)).transpose()?;
        Outcome::Ok(
            elements.unwrap_or_default().into_iter().map(|element| element.map(|x| x as f32)),
        )
    };
    let blank = Vertex { color: [1.0; 4], ..Vertex::default() };
    let positions = attribute(Semantic::Positions, [0.0; 4])?;
    let mut vertices: Vec<Vertex> =
        positions.map(|[x, y, z, _]| Vertex { position: [x, y, z], ..blank }).collect();
    let normals = attribute(Semantic::Normals, [0.0; 4])?;
    let tangents = attribute(Semantic::Tangents, [1.0; 4])?;
    let has_normals = normals.len() > 0;
    let has_tangents = tangents.len() > 0;
    for (vertex, [x, y, z, _]) in vertices.iter_mut().zip(normals) {
        vertex.normal = [x, y, z];
    }
    for (vertex, tangent) in vertices.iter_mut().zip(tangents) {
        vertex.tangent = tangent;
    }
    for (vertex, color) in vertices.iter_mut().zip(attribute(Semantic::Colors(0), [1.0; 4])?) {
        vertex.color = color;
    }
    for set in 0..blank.uv.len() {
        let coordinates = attribute(Semantic::TexCoords(set as u32), [0.0; 4])?;
        for (vertex, [u, v, ..]) in vertices.iter_mut().zip(coordinates) {
            vertex.uv[set] = [u, v];
        }
    }

    for (target, &weight) in primitive.targets.iter().flatten().zip(morph_weights) {
        morph(&mut vertices, buffers, target, weight)?;
    }

    let joints = attribute(Semantic::Joints(0), [0.0; 4])?;
    let weights = attribute(Semantic::Weights(0), [0.0; 4])?;
    let mut bones = 0;
    for ((vertex, joints), weights) in vertices.iter_mut().zip(joints).zip(weights) {
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        vertex.joints = joints.map(|joint| joint as u16);
        vertex.weights = weights.map(|weight| weight / total);
        bones = bones
            .max(weights.iter().rposition(|&weight| weight > 0.0).map_or(0, |last| last as u8 + 1));
    }

    let corners: Vec<u32> = match primitive.indices {
        Some(accessor) => {
            buffers.elements(accessor, [0.0])?.into_iter().map(|[index]| index as u32).collect()
        }
        None => (0..vertices.len() as u32).collect(),
    };
    if corners.iter().any(|&corner| corner as usize >= vertices.len()) {
        return Err("a triangle refers to a vertex that is not there".into());
    }
    let mut mesh = Mesh {
        indices: triangles(&corners, valid(primitive.mode)?),
        vertices,
        bones,
        ..Mesh::default()
    };
    if !(has_normals && has_tangents) {
        complete(&mut mesh, has_normals, normal_map_set.min(blank.uv.len() - 1));
    }
    Ok(mesh)
}

fn morph(
    vertices: &mut [Vertex],
    buffers: &Buffers<'_>,
    target: &MorphTarget,
    weight: f32,
) -> Outcome<()> {
    for (part, accessor) in [target.positions, target.normals, target.tangents].iter().enumerate() {
        let Some(accessor) = accessor.filter(|_| weight != 0.0) else { continue };
        for (vertex, shift) in vertices.iter_mut().zip(buffers.elements(accessor, [0.0; 3])?) {
            let parts = [&mut vertex.position[..], &mut vertex.normal, &mut vertex.tangent];
            for (lane, shift) in parts[part].iter_mut().zip(shift) {
                *lane += weight * shift as f32;
            }
        }
    }
    Ok(())
}

fn triangles(corners: &[u32], mode: Mode) -> Vec<u32> {
    let threes = corners.array_windows();
    match mode {
        Mode::Triangles => corners.as_chunks::<3>().0.concat(),
        Mode::TriangleStrip => threes
            .enumerate()
            .flat_map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [a, c, b] })
            .collect(),
        Mode::TriangleFan => threes.flat_map(|&[_, b, c]| [b, c, corners[0]]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}

/// Gives each corner a vertex of its own, with MikkTSpace's tangent and perhaps a flat normal.
fn complete(mesh: &mut Mesh, has_normals: bool, set: usize) {
    let mut corners: Vec<Vertex> =
        mesh.indices.iter().map(|&index| mesh.vertices[index as usize]).collect();
    for triangle in corners.as_chunks_mut::<3>().0 {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(vertex.position));
        for vertex in triangle {
            if !has_normals {
                vertex.normal = (b - a).cross(c - a).normalize_or(Vec3::Z).into();
            }
            // It stays where the texture coordinates give no direction.
            vertex.tangent = Vec3::from(vertex.normal)
                .normalize_or(Vec3::Z)
                .any_orthonormal_vector()
                .extend(1.0)
                .into();
        }
    }
    bevy_mikktspace::generate_tangents(&mut Corners { corners: &mut corners, set }).ok();
    *mesh = Mesh { indices: (0..corners.len() as u32).collect(), vertices: corners, ..*mesh };
}

struct Corners<'c> {
    corners: &'c mut [Vertex],
    set: usize,
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.corners.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.corners[3 * face + corner].position
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.corners[3 * face + corner].normal
    }

    /// The bitangent points up the image, and glTF's v points down.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.corners[3 * face + corner].uv[self.set];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        if let Some(space) = space {
            self.corners[3 * face + corner].tangent = space.tangent_encoded();
        }
    }
}
