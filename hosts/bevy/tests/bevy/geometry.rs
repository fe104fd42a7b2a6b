use std::time::Duration;

use bevy::camera::visibility::VisibilityRange;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, ViewPrepassTextures};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;

use crate::picture::{Picture, assert_near};
use crate::stage::{GLOW, Stage};

const BLACK: &str =
    "surface = { model = 'surface_unlit', emission = 0, opacity = 'select(0, 1, uv.x > 0.5)' }";

#[test]
fn a_displaced_and_masked_material_casts_the_shadow_of_its_shape() {
    let mut stage = Stage::new();
    let floor = (stage.square(3.0), stage.standard(default()));
    stage.spawn(floor);
    let sun = DirectionalLight { illuminance: 2000.0, shadow_maps_enabled: true, ..default() };
    let cascades =
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 5.0, ..default() }.build();
    stage.spawn((
        sun,
        cascades,
        Transform::from_xyz(1.0, 0.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    let bulb = PointLight { intensity: 100_000.0, shadow_maps_enabled: true, ..default() };
    stage.spawn((bulb, Transform::from_xyz(0.0, 1.0, 3.0)));
    stage.set_camera(DepthPrepass);

    // The graph keeps the right half of a square, and lifts it along its normal.
    let lifted = stage
        .graph(&format!("{BLACK}\nvertex.offset = 'world_normal * 0.6'\nstate.preset = 'masked'"));
    let (square, half) = (stage.square(1.0), Mesh3d(stage.add(Rectangle::new(0.5, 1.0))));
    let black =
        stage.standard(StandardMaterial { base_color: Color::BLACK, unlit: true, ..default() });
    let reference = stage.picture_with((half, black, Transform::from_xyz(0.25, 0.0, 0.7)));
    let picture = stage.picture_with((square.clone(), lifted, Transform::from_xyz(0.0, 0.0, 0.1)));
    picture.assert_matches(&reference, "the shadow");
    // The sun throws the half from x = -0.7 to -0.2. The other half would lie left of that.
    assert!(picture.at(-0.45, 0.3).x < 0.7 * picture.at(-0.9, 0.3).x);

    let toml = format!(
        "{BLACK}\nvertex.offset = 'world_normal * 0.6'\nstate = {{ preset = 'masked', skip = ['shadow'] }}"
    );
    let shadowless = stage.graph(&toml);
    let picture = stage.picture_with((square, shadowless, Transform::from_xyz(0.0, 0.0, 0.1)));
    assert!(picture.at(-0.45, 0.3).x > picture.at(-0.9, 0.3).x);
}

#[test]
fn a_mesh_that_its_material_moves_into_view_is_not_culled() {
    let mut stage = Stage::new();
    let (mesh, material) =
        (stage.square(1.0), stage.graph(&format!("{GLOW}\nvertex.offset = [-10, 0, 0]")));
    assert_near(
        stage.picture_with((mesh, material, Transform::from_xyz(10.0, 0.0, 0.0))).middle(),
        Vec3::X,
    );
}

#[test]
fn a_depth_offset_puts_pixels_behind_another_mesh() {
    let mut stage = Stage::new();
    stage.set_camera(DepthPrepass);
    let (mesh, green) = (stage.square(3.0), stage.graph(&GLOW.replace("[1, 0, 0]", "[0, 1, 0]")));
    stage.spawn((mesh.clone(), green, Transform::from_xyz(0.0, 0.0, -0.5)));
    let sunken = stage.graph(&format!("{GLOW}\nstate.depth_offset = 'select(0, 1, uv.x > 0.5)'"));
    let picture = stage.picture_with((mesh, sunken));
    assert_near(picture.at(-0.5, 0.0), Vec3::X);
    assert_near(picture.at(0.5, 0.0), Vec3::Y);
}

#[test]
fn skins_and_morphs_move_the_mesh() {
    let mut stage = Stage::new();
    stage.set_camera((DepthPrepass, MotionVectorPrepass));
    let upwards = MorphAttributes::new(Vec3::Y, Vec3::ZERO, Vec3::ZERO);
    let mesh = Mesh::from(Rectangle::from_length(0.4))
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(vec![[0; 4]; 4]),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0, 0.0, 0.0, 0.0]; 4])
        .with_morph_targets(vec![upwards; 4]);
    let skin = SkinnedMesh {
        inverse_bindposes: stage.add::<SkinnedMeshInverseBindposes>(vec![Mat4::IDENTITY]),
        joints: vec![stage.spawn(Transform::from_xyz(0.6, 0.0, 0.0))],
    };
    // The object-space position is that of the rest pose, so it is zero in the middle of the square.
    let material = stage
        .graph("surface = { model = 'surface_unlit', emission_color = 'color3(1, position.xy)' }");
    let posed = (Mesh3d(stage.add(mesh)), skin, MeshMorphWeights::Value { weights: vec![0.5] });
    let picture = stage.picture_with((posed, material));
    assert_near(picture.middle(), Vec3::ZERO);
    assert!(picture.at(0.6, 0.5).abs_diff_eq(Vec3::X, 0.03), "{}", picture.at(0.6, 0.5));
}

#[test]
fn motion_vectors_add_the_entitys_motion_to_the_graphs() {
    let mut stage = Stage::new();
    stage.world().insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)));
    let toml =
        format!("{GLOW}\nvertex = {{ offset = 'vec3(time % 0.75 - 0.375, 0, 0)', bound = 1 }}");
    let (mesh, material) = (stage.square(2.0), stage.graph(&toml));
    let entity = stage.spawn((mesh, material));
    stage.settle();
    stage.set_camera((DepthPrepass, MotionVectorPrepass));
    stage.settle();
    // The next frame must not be one in which the offset wraps round.
    stage.run_until(|stage| stage.world().resource::<Time>().elapsed_secs() % 0.75 < 0.5);
    stage.insert(entity, Transform::from_xyz(0.0, 0.3, 0.0));
    stage.app.update();

    let world = stage.render_world();
    let prepass = world.query::<&ViewPrepassTextures>().single(world).unwrap();
    let motion = Picture::read(prepass.motion_vectors_view().unwrap(), world);
    // The screen is two units wide, and its v points down.
    assert_near(motion.middle(), [0.05, -0.15, 0.0]);
}

#[test]
fn a_visibility_range_dithers_as_it_does_bevys_material() {
    let mut stage = Stage::new();
    stage.set_camera(DepthPrepass);
    let range = VisibilityRange { start_margin: 0.0..0.0, end_margin: 3.0..5.0, use_aabb: false };
    let red = StandardMaterial { base_color: LinearRgba::RED.into(), unlit: true, ..default() };
    let (mesh, red, graph) = (stage.square(2.0), stage.standard(red), stage.graph(GLOW));
    let reference = stage.picture_with((mesh.clone(), red, range.clone()));
    stage
        .picture_with((mesh.clone(), graph.clone(), range))
        .assert_matches(&reference, "a fading mesh");
    stage.picture_with((mesh, graph)).assert_differs(&reference, "a range");
}
