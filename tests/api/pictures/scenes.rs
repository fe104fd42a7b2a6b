//! The renderer's passes: lights, shadows, skinning, fog, and both shading paths.

use std::f32::consts::PI;

use matgraph::Loader;
use matgraph_render::glam::{Mat4, Quat, Vec3};
use matgraph_render::{Environment, Fog, Mesh, Model, Object, PointLight, Scene, ShadingPath, Sky};

use serde_json::json;

use crate::support::spheres::{sphere_files, spheres};
use crate::support::stage::{
    DISTANCE, add, assert_picture, assert_shows, difference, draw, layers,
};
use crate::support::{assert_close, files, toml};

const PATHS: [ShadingPath; 3] =
    [ShadingPath::Forward, ShadingPath::DepthFirst, ShadingPath::Deferred];
const CHALK: &str = "[surface]\nbase_color = 1\nspecular_weight = 0";

#[test]
fn forward_and_deferred_agree() {
    let files = sphere_files();
    let mut renderer = sphere_files().renderer();
    let scene = spheres(&files, &mut renderer);
    let [forward, depth_first, deferred] =
        PATHS.map(|path| draw(&mut renderer, &Scene { path, ..scene.clone() }, 96));
    assert_eq!(difference(&forward, &depth_first, 0.0), 0.0);
    // What is left are highlights, which the G-buffer's halves move a little.
    assert!(
        difference(&forward, &deferred, 0.01) < 0.002,
        "{}",
        difference(&forward, &deferred, 0.01)
    );
    let empty = draw(&mut renderer, &Scene { objects: Vec::new(), ..scene }, 96);
    assert!(difference(&forward, &empty, 0.01) > 0.4);
}

#[test]
fn lights_and_fog_follow_their_formulas_on_every_path() {
    let mut renderer = files().renderer();
    let mut scene = layers(&[(add(&mut renderer, &toml(CHALK)), 0.0)]);
    let lamp = Vec3::new(0.5, 0.25, 1.0);
    let haze = Vec3::new(0.0, 0.0, 0.5);
    scene.lighting.sun.direction = Vec3::new(0.6, 0.0, 0.8);
    scene.lighting.sun.irradiance = Vec3::X;
    scene.lighting.points = vec![PointLight { position: lamp, intensity: 2.0 * Vec3::Y }];
    type Amount = fn(f32) -> f32;
    let fogs: [(Fog, Amount); 3] = [
        (Fog::None, |_| 0.0),
        (Fog::Linear { color: haze, start: 8.0, end: 12.0 }, |away| (away - 8.0) / 4.0),
        (Fog::Exponential { color: haze, density: 0.1 }, |away| 1.0 - (-0.1 * away).exp()),
    ];
    for ((fog, amount), path) in
        fogs.into_iter().flat_map(|fog| [(fog, ShadingPath::Forward), (fog, ShadingPath::Deferred)])
    {
        (scene.lighting.fog, scene.path) = (fog, path);
        assert_picture(&draw(&mut renderer, &scene, 8), 4e-3, |x, y| {
            let point = Vec3::new(x, y, 0.0);
            let lit = Vec3::new(0.8, 2.0 / lamp.distance(point).powi(3), 0.0) / PI;
            lit.lerp(haze, amount(point.distance(DISTANCE * Vec3::Z))).into()
        });
    }
}

#[test]
fn a_masked_offset_skinned_object_casts_the_shadow_of_what_is_drawn() {
    let mut renderer = files().renderer();
    let leaf = "opacity = 'uv.x'\n[parameters]\nlift = 0\n[vertex]\noffset = 'vec3(0, lift, 0)'\n[state]\npreset = 'masked'\ncutoff = 0.5";
    let template = add(&mut renderer, &files().unlit("color3(0, 0, 1)", leaf));
    let leaf = renderer.library.instantiate(template).unwrap();
    renderer.library.set_by_name(leaf, "lift", 0.5).unwrap();

    let mut scene = layers(&[(add(&mut renderer, &toml(CHALK)), 0.0)]);
    let mut skinned = Mesh { bones: 2, ..Mesh::square() };
    for vertex in skinned.vertices.iter_mut() {
        (vertex.joints, vertex.weights) = ([0, 1, 0, 0], [0.75, 0.25, 0.0, 0.0])
    }
    scene.meshes.push(skinned.into());
    // The joints' mean moves the leaf by 0.25 in x, to the height of 2.
    let shrunk = Mat4::from_scale(Vec3::splat(0.4));
    scene.joints = vec![
        Mat4::ZERO,
        Mat4::from_translation(2.0 * Vec3::Z) * shrunk,
        Mat4::from_translation(Vec3::new(1.0, 0.0, 2.0)) * shrunk,
    ];
    scene.objects.push(Object { first_joint: Some(1), ..Object::new(1, Mat4::IDENTITY, leaf) });
    let sun = &mut scene.lighting.sun;
    sun.direction = Vec3::new(0.5, 0.25, 1.0);
    sun.irradiance = Vec3::X * PI * 1.3125f32.sqrt();
    sun.shadows = Some((Vec3::Z, 2.5));
    scene.camera.half_height = 1.0;

    let is_leaf = |x: f32, y: f32| (0.25..0.65).contains(&x) && (0.1..0.9).contains(&y);
    for path in PATHS {
        scene.path = path;
        assert_picture(&draw(&mut renderer, &scene, 16), 0.01, |x, y| {
            match (is_leaf(0.8 * x, 0.8 * y), is_leaf(x + 1.0, y + 0.5)) {
                (true, _) => [0.0, 0.0, 1.0],
                (_, is_shadow) => [f32::from(!is_shadow), 0.0, 0.0],
            }
        });
    }
}

#[test]
fn plain_opaque_materials_share_one_shadow_shader_and_one_draw() {
    let files = sphere_files();
    let mut renderer = sphere_files().renderer();
    let colors = [
        "0.5",
        "vec3(uv, 0)",
        "image(file = 'a.png', type = 'color3')",
        "noise3d(type = 'color3')",
    ];
    let materials = colors.map(|color| add(&mut renderer, &files.unlit(color, "opacity = 'uv.x'")));
    let mut scene = Scene::wall(Mesh::square(), &materials, 2, 1.0);
    let mut counts = |scene: &Scene| {
        draw(&mut renderer, scene, 4);
        [
            renderer.library.stats().shaders,
            renderer.library.stats().pipelines,
            renderer.draw_calls(),
        ]
    };
    let before = counts(&scene);
    scene.lighting.sun.shadows = Some((Vec3::ZERO, 3.0));
    assert_eq!(counts(&scene), before.map(|count| count + 1));
}

#[test]
fn a_rotated_unevenly_scaled_object_tells_object_space_from_world_space() {
    let mut renderer = files().renderer();
    let transform = Mat4::from_scale_rotation_translation(
        Vec3::new(4.0, 2.0, 0.5),
        Quat::from_rotation_z(0.5),
        Vec3::new(0.25, 0.0, 0.0),
    );
    let mut mesh = Mesh::square();
    let normal = Vec3::new(0.48, 0.6, 0.64);
    for vertex in mesh.vertices.iter_mut() {
        vertex.normal = normal.into();
    }
    let in_world = transform.inverse().transpose().transform_vector3(normal).normalize();
    let cases: [(&str, &dyn Fn(Vec3) -> Vec3); 4] = [
        ("world_position", &|point| point),
        ("position", &|point| transform.inverse().transform_point3(point)),
        ("world_normal", &|_| in_world),
        ("normal", &|_| normal),
    ];
    for (input, expected) in cases {
        let mut scene =
            layers(&[(add(&mut renderer, &files().unlit(&format!("{input} + 1"), "")), 0.0)]);
        scene.meshes[0] = mesh.clone().into();
        scene.objects[0].transform = transform;
        assert_picture(&draw(&mut renderer, &scene, 4), 3e-3, |x, y| {
            (expected(Vec3::new(x, y, 0.0)) + 1.0).into()
        });
    }
}

#[test]
fn transparent_objects_blend_from_far_to_near_in_any_order() {
    let mut renderer = files().renderer();
    let [red, green, blue] = ["1, 0, 0", "0, 1, 0", "0, 0, 1"].map(|color| {
        add(
            &mut renderer,
            &files()
                .unlit(&format!("color3({color})"), "opacity = 0.5\n[state]\npreset = 'blended'"),
        )
    });
    let black = add(&mut renderer, &files().unlit("0", ""));
    let mut squares = [(red, 3.0), (green, 2.0), (blue, 1.0), (black, 0.0)];
    for path in PATHS {
        fastrand::Rng::with_seed(path as u64).shuffle(&mut squares);
        assert_shows(&mut renderer, &Scene { path, ..layers(&squares) }, [0.5, 0.25, 0.125]);
    }
}

#[test]
fn an_environment_file_lights_the_scene_and_is_its_background() {
    let folder = tempfile::tempdir().unwrap();
    let mut renderer = files().renderer();
    // Red fills the half towards +z, and green rises with y.
    let image = image::Rgb32FImage::from_fn(64, 32, |x, y| {
        [4.0 * f32::from(!(16..48).contains(&x)), 1.0 + ((y as f32 + 0.5) / 32.0 * PI).cos(), 0.5]
            .into()
    });
    let mut scene = layers(&[(add(&mut renderer, &toml(CHALK)), 0.0)]);
    for name in ["sky.hdr", "sky.exr"] {
        image.save(folder.path().join(name)).unwrap();
        scene.lighting.environment =
            Environment::Image(Sky::load(&folder.path().join(name)).unwrap().into());
        assert_close(&draw(&mut renderer, &scene, 3).pixel(1, 1)[..3], &[4.0, 1.0, 0.5], 0.05);
    }
    // Tilted up by 30°: the cosine lobe has (1 + cos 30°) / 2 of itself in the red half, and a mean y of sin 30° × 2 / 3.
    scene.objects[0].transform = Mat4::from_rotation_x(-PI / 6.0);
    assert_close(&draw(&mut renderer, &scene, 3).pixel(1, 1)[..3], &[3.732, 1.333, 0.5], 0.05);
    scene.objects.clear();
    assert_close(&draw(&mut renderer, &scene, 3).pixel(1, 1)[..3], &[0.0, 1.0, 0.5], 0.01);
}

#[test]
fn tone_mapping_keeps_dark_colours_and_rolls_off_bright_ones() {
    let mut renderer = files().renderer();
    for (radiance, expected) in [(0.5, 0.5), (1.4, 0.91)] {
        let scene = layers(&[(add(&mut renderer, &files().unlit(&radiance.to_string(), "")), 0.0)]);
        assert_close(
            &renderer.photograph(&scene, [1; 2]).unwrap().pixel(0, 0)[..3],
            &[expected; 3],
            2e-3,
        );
    }
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn both_shipped_post_effects_run_in_order_and_take_instances() {
    let mut renderer = files().renderer();
    let [outline, lens] = ["ink_outline", "lens"].map(|name| {
        let path = format!("{}/examples/post/{name}.mat.toml", env!("CARGO_MANIFEST_DIR"));
        add(&mut renderer, &Loader::default().load(path).into_material().unwrap())
    });
    let (library, grey) = (&mut renderer.library, files().unlit("0.5", ""));
    let grey = library.add(&grey).unwrap().into();
    let lens = library.instantiate(lens).unwrap();
    library.set_by_name(outline, "width", 0.125).unwrap();
    library.set_by_name(outline, "ink", matgraph::Color::linear(1.0, 0.0, 0.0)).unwrap();
    library.set_by_name(lens, "vignette", 1.0).unwrap();
    library.set_by_name(lens, "fringed", false).unwrap();

    let mut scene = Scene { post: vec![outline, lens], ..layers(&[(grey, 0.0), (grey, 2.0)]) };
    scene.objects[1].transform *= Mat4::from_scale(Vec3::splat(0.5));
    for path in [ShadingPath::Deferred, ShadingPath::Multisampled] {
        scene.path = path;
        assert_picture(&draw(&mut renderer, &scene, 8), 3e-3, |x, y| {
            let color = if x.abs().max(y.abs()) == 0.375 { [1.0, 0.0, 0.0] } else { [0.5; 3] };
            color.map(|channel| channel * (1.0 - (x * x + y * y) / 2.0))
        });
    }
}

#[test]
fn a_model_rests_at_the_morph_weights_of_its_mesh_or_its_node() {
    let points =
        [[0f32, 0., 0.], [1., 0., 0.], [0., 1., 0.], [0., 0., 0.], [2., 0., 0.], [0., 0., 0.]];
    let accessor = |offset| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 3, "type": "VEC3" });
    let file = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0 }, { "mesh": 0, "weights": [1.0] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": 1 }] }], "weights": [0.25] }],
        "accessors": [accessor(0), accessor(36)],
        "bufferViews": [{ "buffer": 0, "byteLength": 72 }],
        "buffers": [{ "uri": "points.bin", "byteLength": 72 }],
    });
    let files =
        files().with("a.gltf", file.to_string()).with("points.bin", bytemuck::bytes_of(&points));
    let material = add(&mut files.renderer(), &toml(CHALK));
    let mut model = Model::load_from("a.gltf".as_ref(), files.options().resolver.as_ref()).unwrap();
    let meshes = model.scene(|_| Some(material)).meshes;
    let mut tips: Vec<f32> = meshes.iter().map(|mesh| mesh.vertices[1].position[0]).collect();
    tips.sort_by(f32::total_cmp);
    assert_eq!(tips, [1.5, 3.0]);
}
