use std::path::Path;

use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::camera::MipBias;
use bevy_matgraph::{GraphMaterial, GraphScene};

use crate::picture::{Picture, assert_near};
use crate::stage::{GLOW, Stage};

/// Two triangles, of which the right one is mirrored.
const PAIR: &str = r#"{
  "asset": { "version": "2.0" },
  "scenes": [{ "nodes": [0, 1] }],
  "nodes": [{ "mesh": 0, "translation": [-0.5, 0, 0] }, { "mesh": 1, "translation": [0.5, 0, 0], "scale": [-1, 1, 1] }],
  "meshes": [
    { "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] },
    { "primitives": [{ "attributes": { "POSITION": 0 }, "material": 1 }] }
  ],
  "materials": [
    { "name": "Hull", "pbrMetallicRoughness": { "baseColorFactor": [0, 0.5, 0, 1], "metallicFactor": 0 } },
    { "name": "Trim", "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0.5, 1], "metallicFactor": 0 } }
  ],
  "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-0.5, -0.5, 0], "max": [0.5, 0.5, 0] }],
  "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
  "buffers": [{ "uri": "pair.bin", "byteLength": 36 }]
}"#;

/// The picture of a scene, and how many of its meshes have graphs.
fn draw_scene(stage: &mut Stage, file: &str, components: impl Bundle) -> (Picture, usize) {
    let scene = WorldAssetRoot(stage.load(&format!("{file}#Scene0")));
    let root = stage.spawn((scene, components));
    stage.run_until(|stage| stage.world().get::<Children>(root).is_some());
    let picture = stage.settle();
    let world = stage.world();
    let count = world.query::<&MeshMaterial3d<GraphMaterial>>().iter(world).count();
    world.despawn(root);
    (picture, count)
}

#[test]
fn a_scene_takes_graphs_for_all_of_its_materials_or_by_name() {
    let mut stage = Stage::new();
    stage.add_lights();
    stage.write("pair.gltf", PAIR);
    stage.write(
        "pair.bin",
        bytemuck::cast_slice(&[-0.5_f32, -0.5, 0.0, 0.5, -0.5, 0.0, 0.0, 0.5, 0.0]),
    );
    let (reference, _) = draw_scene(&mut stage, "pair.gltf", ());
    let (picture, count) = draw_scene(&mut stage, "pair.gltf", GraphScene::all());
    picture.assert_matches(&reference, "the scene");
    assert_eq!(count, 2);

    let named = GraphScene::default().with("Trim", stage.graph(GLOW).0);
    let (picture, count) = draw_scene(&mut stage, "pair.gltf", named);
    assert_near(picture.at(0.5, 0.0), Vec3::X);
    assert_near(picture.at(-0.5, 0.0), reference.at(-0.5, 0.0));
    assert_eq!(count, 1);

    let (mesh, trim) =
        (stage.square(2.0), stage.load::<GraphMaterial>("pair.gltf#Material1/graph"));
    assert_near(
        stage.picture_with((mesh, MeshMaterial3d(trim))).at(0.5, 0.0),
        reference.at(0.5, 0.0),
    );
}

#[test]
#[ignore = "needs the conformance kit, at ../shared or $MATGRAPH_SHARED"]
fn the_fox_matches_forward_and_deferred() {
    let mut stage = Stage::new();
    stage.add_lights();
    let kit = std::env::var("MATGRAPH_SHARED").unwrap_or("../shared".into());
    let fox =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(kit).join("wild/gltf/Fox.glb");
    stage.write("fox.glb", std::fs::read(fox).unwrap());
    let pose = Transform::from_xyz(0.0, -0.5, 0.0)
        .with_rotation(Quat::from_rotation_y(1.0))
        .with_scale(Vec3::splat(0.014));
    // Bevy makes no mip levels of the fox's image, so ours must read the largest too.
    stage.set_camera(MipBias(-16.0));
    for path in ["forward", "deferred"] {
        let (reference, _) = draw_scene(&mut stage, "fox.glb", pose);
        let (picture, count) = draw_scene(&mut stage, "fox.glb", (pose, GraphScene::all()));
        picture.assert_matches(&reference, path);
        assert_eq!(count, 1);
        stage.world().insert_resource(DefaultOpaqueRendererMethod::deferred());
        stage.set_camera((DepthPrepass, DeferredPrepass, MipBias(-16.0)));
    }
}
