//! Makes Bevy pass a mesh's bounds to shaders, for patterns that span them, as Blender's Generated coordinates do.
//!
//! Bevy passes only the bounds that a mesh states, in `final_aabb`.

use bevy::prelude::*;
use bevy::shape::{Aabb3d, BoundingVolume};

/// Marks an entity whose material reads those. It stays, since stated bounds must follow the mesh's vertices.
#[derive(Component)]
pub(crate) struct ReadsBounds;

/// Only a primitive of a glTF mesh has it. Its siblings are the mesh's other primitives.
#[cfg(feature = "gltf")]
type IsPrimitive = With<bevy::gltf::GltfMaterialName>;
#[cfg(not(feature = "gltf"))]
type IsPrimitive = Without<Mesh3d>;

type IsStale = (With<ReadsBounds>, Or<(Added<ReadsBounds>, Changed<Mesh3d>, AssetChanged<Mesh3d>)>);

pub(crate) fn state_bounds(
    readers: Query<(Entity, &Mesh3d), IsStale>,
    (parents, children): (Query<&ChildOf, IsPrimitive>, Query<&Children>),
    parts: Query<&Mesh3d>,
    mut meshes: ResMut<Assets<Mesh>>,
) {
    for (entity, own) in &readers {
        let siblings = parents.get(entity).ok().and_then(|node| children.get(node.parent()).ok());
        let siblings = parts.iter_many(siblings.into_iter().flatten()).flatten();
        let Some(bounds) = meshes.get(own).and_then(enclosing) else { continue };
        let others = siblings.filter_map(|part| enclosing(meshes.get(part)?));
        let whole = Some(others.fold(bounds, |all, part| all.merge(&part)));
        if let Some(mut mesh) = meshes.get_mut(own)
            && mesh.final_aabb != whole
        {
            mesh.final_aabb = whole;
        }
    }
}

/// `None` for a mesh that is compressed or has left the main world, and so states its bounds already.
fn enclosing(mesh: &Mesh) -> Option<Aabb3d> {
    let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()?;
    let points = positions.iter().map(|&position| Aabb3d::from_min_max(position, position));
    points.reduce(|all, point| all.merge(&point))
}
