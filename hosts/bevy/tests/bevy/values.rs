use std::time::Duration;

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_matgraph::matgraph::{self, GraphBuilder};
use bevy_matgraph::{AnimatedParameter, GraphGlobals, GraphMaterial, GraphValues};

use crate::picture::assert_near;
use crate::stage::{GLOW, Stage, times_logged};

#[test]
fn an_entity_overrides_its_asset_and_a_bad_value_is_logged_once() {
    let mut stage = Stage::new();
    let g = GraphBuilder::new("lamp");
    let color = g.param("color", matgraph::Color::linear(1.0, 0.0, 0.0)) * g.param("level", 1.0);
    g.surface_unlit().emission_color(color).as_surface();
    let (mesh, material) = (stage.square(1.0), stage.add::<GraphMaterial>(g.finish().unwrap()));
    let at = |x| (mesh.clone(), MeshMaterial3d(material.clone()), Transform::from_xyz(x, 0.0, 0.0));
    stage.spawn(at(-0.5));
    let dim = stage.spawn((at(0.5), GraphValues::default().with("levle", 0.1).with("level", 0.5)));
    let picture = stage.settle();
    assert_near(picture.at(-0.5, 0.0), Vec3::X);
    assert_near(picture.at(0.5, 0.0), Vec3::X * 0.5);

    let mut assets = stage.world().resource_mut::<Assets<GraphMaterial>>();
    assets.get_mut(&material).unwrap().values.set("color", LinearRgba::GREEN);
    let picture = stage.next_frame();
    assert_near(picture.at(-0.5, 0.0), Vec3::Y);
    assert_near(picture.at(0.5, 0.0), Vec3::Y * 0.5);

    // An inspector reaches a value by reflection.
    *stage.world().get_mut::<GraphValues>(dim).unwrap().path_mut::<f32>(".0[1].1.0").unwrap() =
        0.25;
    assert_near(stage.next_frame().at(0.5, 0.0), Vec3::Y * 0.25);
    stage.insert(dim, GraphValues::default().with("levle", 0.2).with("color", f32::NAN));
    assert_near(stage.next_frame().at(0.5, 0.0), Vec3::Y);
    assert_eq!(times_logged("`levle`"), 1);
    stage.insert(dim, GraphValues::default().with("color", LinearRgba::BLUE));
    assert_near(stage.next_frame().at(0.5, 0.0), Vec3::Z);
    stage.world().entity_mut(dim).remove::<GraphValues>();
    assert_near(stage.next_frame().at(0.5, 0.0), Vec3::Y);
}

#[test]
fn time_and_globals_come_from_resources() {
    let mut stage = Stage::new();
    stage.world().insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(1)));
    let toml = "globals.heat = 0.25\nsurface = { model = 'surface_unlit', emission_color = 'color3(heat, time % 1, 0)' }";
    let (mesh, material) = (stage.square(2.0), stage.graph(toml));
    stage.spawn((mesh, material));
    assert!((stage.settle().middle().x - 0.25).abs() < 0.01);
    stage.world().resource_mut::<GraphGlobals>().set("heat", 0.75);
    stage.world().insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(200)));
    let picture = stage.next_frame();
    assert_near(
        picture.middle(),
        [0.75, stage.world().resource::<Time>().elapsed_secs() % 1.0, 0.0],
    );
}

#[test]
fn a_graph_reads_bevys_images_and_follows_their_changes() {
    let mut stage = Stage::new();
    let filled = |texel: [u8; 4], format| {
        Image::new_fill(default(), wgpu::TextureDimension::D2, &texel, format, default())
    };
    let grey = stage.add::<Image>(filled([188, 0, 0, 255], wgpu::TextureFormat::Rgba8UnormSrgb));
    let green = stage.add::<Image>(filled([0, 255, 0, 255], wgpu::TextureFormat::Rgba8Unorm));
    let material = stage.graph(
        "parameters.map = { type = 'texture' }
        globals.weather = { type = 'texture' }
        nodes.own = { op = 'image', type = 'color3', file = 'map', default = [0, 0, 1] }
        nodes.shared = { op = 'image', type = 'color3', file = 'weather' }
        surface = { model = 'surface_unlit', emission_color = 'own + shared' }",
    );
    let mesh = stage.square(2.0);
    let entity = stage.spawn((mesh, material, GraphValues::default().with("map", grey.clone())));
    assert_near(stage.settle().middle(), [0.5, 0.0, 0.0]);
    stage.world().resource_mut::<GraphGlobals>().set("weather", green);
    assert_near(stage.settle().middle(), [0.5, 1.0, 0.0]);
    let red = filled([255, 0, 0, 255], wgpu::TextureFormat::Rgba8Unorm);
    stage.world().resource_mut::<Assets<Image>>().insert(&grey, red).unwrap();
    assert_near(stage.settle().middle(), [1.0, 1.0, 0.0]);

    let integers = stage.add::<Image>(filled([1; 4], wgpu::TextureFormat::Rgba8Uint));
    stage.insert(entity, GraphValues::default().with("map", integers));
    assert_near(stage.settle().middle(), [0.0, 1.0, 1.0]);
    assert_eq!(times_logged("of the format Rgba8Uint"), 1);
}

#[test]
fn a_clip_animates_two_parameters() {
    let mut stage = Stage::new();
    let toml = GLOW.replace("'glow' }", "'glow', emission = 'level' }\nparameters.level = 1");
    let (mesh, material) = (stage.square(2.0), stage.graph(&toml));
    let target = AnimationTargetId::from_name(&Name::new("lamp"));
    let mut clip = AnimationClip::default();
    let colors =
        AnimatableKeyframeCurve::new([(0.0, LinearRgba::GREEN), (1.0, LinearRgba::BLUE)]).unwrap();
    let levels = AnimatableKeyframeCurve::new([(0.0, 0.0_f32), (1.0, 2.0)]).unwrap();
    clip.add_curve_to_target(target, AnimatableCurve::new(AnimatedParameter::new("glow"), colors));
    clip.add_curve_to_target(target, AnimatableCurve::new(AnimatedParameter::new("level"), levels));
    let (graph, node) = AnimationGraph::from_clip(stage.add(clip));
    let mut player = AnimationPlayer::default();
    player.play(node).set_speed(0.0).seek_to(0.25);
    let graph = AnimationGraphHandle(stage.add(graph));
    let player = stage.spawn((player, graph));
    let picture =
        stage.picture_with((mesh, material, GraphValues::default(), target, AnimatedBy(player)));
    assert_near(picture.middle(), [0.0, 0.375, 0.125]);
}
