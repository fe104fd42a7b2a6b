use bevy::core_pipeline::core_3d::Opaque3d;
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::{GpuPreprocessingMode, GpuPreprocessingSupport};
use bevy::render::render_phase::ViewBinnedRenderPhases;
use bevy_matgraph::{GraphValues, MatgraphPlugin};

use crate::picture::assert_near;
use crate::stage::{GLOW, Stage};

fn opaque_draws(stage: &mut Stage) -> usize {
    let phases = stage.render_world().resource::<ViewBinnedRenderPhases<Opaque3d>>();
    let unbatched = phases.values().flat_map(|phase| phase.unbatchable_meshes.values());
    phases
        .values()
        .map(|phase| phase.multidrawable_meshes.len() + phase.batchable_meshes.len())
        .sum::<usize>()
        + unbatched.map(|bin| bin.entities.len()).sum::<usize>()
}

fn glowing(color: Vec3) -> GraphValues {
    GraphValues::default().with("glow", LinearRgba::from_vec3(color))
}

#[test]
fn entities_with_their_own_values_share_one_draw_and_change_without_specialising() {
    check_crowd(Stage::new());
}

#[test]
fn they_also_do_where_bevy_builds_its_instances_on_the_cpu() {
    let mut plugin = MatgraphPlugin::default();
    plugin.warms_interpreter = false;
    let mut stage = Stage::with(plugin, |bevys| {
        bevys.set(PbrPlugin { use_gpu_instance_buffer_builder: false, ..default() })
    });
    // Bevy takes that path for a device that it finds lacking, in its first frame.
    stage.app.update();
    stage.render_world().resource_mut::<GpuPreprocessingSupport>().max_supported_mode =
        GpuPreprocessingMode::None;
    stage.set_camera(());
    check_crowd(stage);
}

fn check_crowd(mut stage: Stage) {
    let (mesh, material) = (stage.square(0.25), stage.graph(GLOW));
    let places = (0..64).map(|cell| Vec2::new((cell % 8) as f32, (cell / 8) as f32) / 4.0 - 0.875);
    let color = |place: Vec2, blue| (place * 0.5 + 0.5).extend(blue);
    let spawn = |place: Vec2| {
        let transform = Transform::from_translation(place.extend(0.0));
        (
            stage.spawn((mesh.clone(), material.clone(), transform, glowing(color(place, 0.0)))),
            place,
        )
    };
    let crowd: Vec<(Entity, Vec2)> = places.map(spawn).collect();
    let picture = stage.settle();
    for &(_, place) in &crowd {
        assert_near(picture.at(place.x, place.y), color(place, 0.0));
    }
    assert_eq!(opaque_draws(&mut stage), 1);
    let before = stage.status();
    assert_eq!((before.pipelines, before.bind_groups), (1, 1));

    for &(entity, place) in crowd.iter().step_by(3) {
        stage.insert(entity, glowing(color(place, 1.0)));
    }
    let picture = stage.next_frame();
    for (index, &(_, place)) in crowd.iter().enumerate() {
        assert_near(picture.at(place.x, place.y), color(place, f32::from(index % 3 == 0)));
    }
    assert_eq!((stage.status(), before.placed_entities), (before, 0));
}

#[test]
fn ids_past_bevys_16_bits_draw_their_own_rows() {
    let mut stage = Stage::new();
    let (mesh, material) = (stage.square(1.0), stage.graph(GLOW));
    let at = |x| (mesh.clone(), material.clone(), Transform::from_xyz(x, 0.0, 0.0));
    stage.spawn((at(-0.5), glowing(Vec3::Y)));
    stage.settle();
    let hidden = (at(0.0), GraphValues::default(), Visibility::Hidden);
    stage.world().spawn_batch(std::iter::repeat_n(hidden, 1 << 16));
    stage.app.update();
    stage.spawn((at(0.5), glowing(Vec3::Z)));
    let picture = stage.next_frame();
    assert_near(picture.at(-0.5, 0.0), Vec3::Y);
    assert_near(picture.at(0.5, 0.0), Vec3::Z);
    assert_eq!((opaque_draws(&mut stage), stage.status().pipelines), (2, 1));
}

#[test]
fn an_entity_can_hide_and_swap_its_mesh_and_the_type_of_its_material() {
    let mut stage = Stage::new();
    let (small, large, graph) = (stage.square(0.5), stage.square(2.0), stage.graph(GLOW));
    let green = stage.standard(StandardMaterial {
        base_color: LinearRgba::GREEN.into(),
        unlit: true,
        ..default()
    });
    let entity = stage.spawn((small, graph.clone(), glowing(Vec3::Z)));
    assert_near(stage.settle().at(0.8, 0.8), Vec3::ZERO);
    stage.insert(entity, large);
    assert_near(stage.settle().at(0.8, 0.8), Vec3::Z);
    stage.insert(entity, Visibility::Hidden);
    assert_near(stage.next_frame().middle(), Vec3::ZERO);
    stage.insert(entity, Visibility::Visible);
    assert_near(stage.next_frame().middle(), Vec3::Z);

    stage
        .world()
        .entity_mut(entity)
        .remove::<MeshMaterial3d<bevy_matgraph::GraphMaterial>>()
        .insert(green);
    assert_near(stage.settle().middle(), Vec3::Y);
    stage.world().entity_mut(entity).remove::<MeshMaterial3d<StandardMaterial>>().insert(graph);
    assert_near(stage.next_frame().middle(), Vec3::Z);
    stage.world().despawn(entity);
    assert_near(stage.next_frame().middle(), Vec3::ZERO);
}
