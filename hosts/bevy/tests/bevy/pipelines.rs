//! These build pipelines in the background, as a game does.

use bevy::prelude::*;

use bevy::render::error_handler::{RenderErrorHandler, RenderErrorPolicy};
use bevy::render::renderer::RenderDevice;
use bevy_matgraph::matgraph::{self, GraphBuilder};
use bevy_matgraph::{GraphMaterial, GraphValues, MatgraphPlugin};

use crate::picture::{assert_near, is_near};
use crate::stage::{GLOW, Stage, times_logged};

fn stage(warms_interpreter: bool) -> Stage {
    let mut plugin = MatgraphPlugin::default();
    plugin.warms_interpreter = warms_interpreter;
    Stage::with(plugin, |bevys| bevys)
}

#[test]
fn after_warming_a_new_graph_is_right_in_its_first_frame() {
    let mut stage = stage(true);
    stage.add_lights();
    let (sphere, first) = (stage.sphere(), stage.graph(GLOW));
    stage.picture_with((sphere.clone(), first));
    let warm = stage.status().pipelines;

    let g = GraphBuilder::new("bands");
    let bands = (g.uv().y() * 25.0).sin() * 0.5 + 0.5;
    g.surface()
        .base_color(g.param("tint", matgraph::Color::linear(0.1, 0.6, 0.9)) * bands)
        .roughness(0.6);
    let material = MeshMaterial3d(stage.add::<GraphMaterial>(g.finish().unwrap()));
    stage.spawn((sphere, material));
    // Bevy starts on a pipeline at the end of the frame that asks for it, so only the interpreter can draw this one.
    let first_frame = stage.next_frame();
    first_frame.assert_matches(&stage.settle(), "the interpreter");
    assert_eq!(stage.status().pipelines, warm + 1);
}

#[test]
fn a_switch_never_blanks_an_entity() {
    let mut stage = stage(false);
    let material = stage.graph(
        "switches.is_ramp = false
        surface = { model = 'surface_unlit', emission_color = 'select(color3(1, 0, 0), color3(0, step(0.1, uv.x), 0), is_ramp)' }",
    );
    let mesh = stage.square(2.0);
    let entity = stage.spawn((mesh, material, GraphValues::default()));
    assert_near(stage.settle().middle(), Vec3::X);

    stage.insert(entity, GraphValues::default().with("is_ramp", true));
    assert_near(stage.next_frame().middle(), Vec3::X);
    stage.run_until(|stage| {
        let color = stage.picture().middle();
        assert!(is_near(color, Vec3::X) || is_near(color, Vec3::Y), "{color}");
        stage.status().is_settled() && is_near(color, Vec3::Y)
    });
    assert_near(stage.settle().middle(), Vec3::Y);
}

#[test]
fn a_value_that_turns_on_a_lobe_never_blanks_an_entity() {
    let mut stage = stage(false);
    stage.add_lights();
    let material = stage.graph("parameters.coat = 0\nsurface = { coat_weight = 'coat', coat_roughness = 0.3, specular_roughness = 1 }");
    let sphere = stage.sphere();
    let entity = stage.spawn((sphere, material, GraphValues::default()));
    let bare = stage.settle();
    stage.insert(entity, GraphValues::default().with("coat", 1.0));
    assert!(stage.next_frame().difference(&bare) < 0.5);
    stage.settle().assert_differs(&bare, "a coat");
}

#[test]
fn hand_written_code_that_does_not_compile_leaves_the_last_look() {
    let mut stage = stage(false);
    let code = |body: &str| format!("fn paint(x: f32) -> vec3f {{ return {body}; }}");
    stage.write("paint.wgsl", code("vec3f(step(0.0, x), 0.0, 0.0)"));
    let material = stage.graph("custom.paint = 'paint.wgsl'\nsurface = { model = 'surface_unlit', emission_color = 'paint(x = uv.x)' }");
    let mesh = stage.square(2.0);
    stage.spawn((mesh, material));
    assert_near(stage.settle().middle(), Vec3::X);

    stage.write("paint.wgsl", code("vec3f(no_such_name)"));
    stage.run_until(|_| times_logged("paint.wgsl:1") > 0);
    assert_near(stage.settle().middle(), Vec3::X);
    stage.write("paint.wgsl", code("vec3f(0.0, step(0.0, x), 0.0)"));
    stage.run_until(|stage| is_near(stage.picture().middle(), Vec3::Y));
}

#[test]
fn every_entity_comes_back_on_a_new_device() {
    let mut stage = stage(false);
    stage.write_png("green.png", 2, |_, _| [0, 255, 0, 255]);
    let material = stage.graph(
        &GLOW.replace("'glow' }", "\"glow + image(file = 'green.png', type = 'color3')\" }"),
    );
    let mesh = stage.square(2.0);
    stage.spawn((mesh, material, GraphValues::default().with("glow", LinearRgba::BLUE)));
    assert_near(stage.settle().middle(), [0.0, 1.0, 1.0]);

    stage
        .world()
        .insert_resource(RenderErrorHandler(|_, _, _| RenderErrorPolicy::Recover(default())));
    let old = stage.render_world().resource::<RenderDevice>().wgpu_device().clone();
    // wgpu refuses a buffer without a use, and Bevy then starts again.
    let usage = wgpu::BufferUsages::empty();
    _ = old.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage,
        mapped_at_creation: false,
    });
    stage.run_until(|stage| stage.status().placed_entities > 0);
    assert_near(stage.settle().middle(), [0.0, 1.0, 1.0]);
}
