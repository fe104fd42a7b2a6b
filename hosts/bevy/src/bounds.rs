//! Grows the box of a mesh whose material moves its vertices, so that Bevy does not cull it too soon.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

/// Stands for a bound that the graph does not state. Infinity would put NaNs into the frustum test.
const FARTHEST: f32 = 1e6;

/// How far at most the entity's material moves a vertex, in world space.
#[derive(Component)]
#[require(Padding)]
pub(crate) struct OffsetBound(pub(crate) f32);

#[derive(Component, Default)]
struct Padding {
    /// The box as Bevy or the user gave it.
    plain: Aabb,
    /// What was last written. Any other box is a new plain one.
    padded: Option<Aabb>,
}

type HasMoved = Or<(Changed<OffsetBound>, Changed<Aabb>, Changed<GlobalTransform>)>;

pub(crate) fn build(app: &mut App) {
    let pad_boxes = pad_boxes
        .after(VisibilitySystems::CalculateBounds)
        .after(TransformSystems::Propagate)
        .before(VisibilitySystems::CheckVisibility);
    app.add_systems(PostUpdate, pad_boxes);
}

fn pad_boxes(
    mut meshes: Query<(&OffsetBound, &GlobalTransform, &mut Aabb, &mut Padding), HasMoved>,
) {
    for (bound, transform, mut aabb, mut padding) in &mut meshes {
        if padding.padded != Some(*aabb) {
            padding.plain = *aabb;
        }
        let margin =
            Vec3A::splat(bound.0) / Vec3A::from(transform.scale().abs().max(Vec3::splat(1e-6)));
        let half_extents = padding.plain.half_extents + margin.min(Vec3A::splat(FARTHEST));
        let padded = Aabb { half_extents, ..padding.plain };
        padding.padded = Some(padded);
        aabb.set_if_neq(padded);
    }
}
