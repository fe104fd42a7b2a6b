//! Each material of `examples/gallery`, against the property that defines it.

use std::f32::consts::PI;

use matgraph::packing::Packer;
use matgraph::{ColorSpace, Instance, Loader, Material, Options, Pack, Texture, Tier, Value, wgpu};
use matgraph_render::glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use matgraph_render::{
    Camera, Environment, Mesh, Object, PointLight, Renderer, Scene, ShadingPath,
};

use crate::support::probe::probe;
use crate::support::stage::{
    DISTANCE, add, assert_picture, assert_shows, difference, draw, layers,
};
use crate::support::{GPU, assert_close, files, png, shader, toml};

const CHALK: &str = "[surface]\nmodel = 'surface'\nbsdf = 'oren_nayar_diffuse_bsdf(color = 0.5)'";

fn load(name: &str) -> Material {
    let path = format!("{}/examples/gallery/{name}.mat.toml", env!("CARGO_MANIFEST_DIR"));
    Loader::default().load(path).into_material().unwrap()
}

/// A portable renderer, and a material of the gallery with some values replaced.
fn with(name: &str, values: &[(&str, Value)]) -> (Renderer, Instance) {
    let (mut material, mut options) = (load(name), Options::default());
    for (name, value) in values.iter() {
        material.set(name, value.clone()).unwrap();
    }
    options.tier = Tier::Portable;
    let mut renderer = Renderer::new(&GPU, options).unwrap();
    let instance = add(&mut renderer, &material);
    (renderer, instance)
}

/// An image whose bytes are its values.
fn image(width: u32, texels: &[[u8; 4]]) -> Value {
    Texture::embedded("image.png", png(width, texels)).with_color_space(ColorSpace::Linear).into()
}

fn unit(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

fn glowing(renderer: &mut Renderer, color: &str) -> Instance {
    add(renderer, &files().unlit(color, ""))
}

#[test]
fn terrain_weighs_its_layers_by_splat_and_height_and_skips_the_others() {
    let weights = [0, 100, 0, 60, 0, 0, 0, 95];
    let heights = [255, 20, 255, 200, 255, 255, 255, 90];
    let colors: [[u8; 4]; 8] =
        std::array::from_fn(|layer| [30 * layer as u8, 255 - 25 * layer as u8, 99, 255]);
    let (mut renderer, terrain) = with(
        "terrain",
        &[
            ("colors", image(1, &colors)),
            ("details", image(8, &heights.map(|height| [height, 128, 255, 255]))),
            ("splat_low", image(1, &weights.as_chunks().0[..1])),
            ("splat_high", image(1, &weights.as_chunks().0[1..])),
        ],
    );
    let shares: [f32; 8] =
        std::array::from_fn(|layer| (unit(weights[layer]) * (unit(heights[layer]) + 0.1)).powi(5));
    let expected = [0, 1, 2].map(|lane| {
        (0..8).map(|layer| shares[layer] * unit(colors[layer][lane])).sum::<f32>()
            / shares.iter().sum::<f32>()
    });
    assert_close(
        &probe(&mut renderer.library, terrain, "", "vec4f(s.base_color, 0.0)")[..3],
        &expected,
        3e-3,
    );

    let wgsl = shader(&load("terrain")).wgsl(None, &Default::default()).unwrap();
    let samples: Vec<&str> =
        wgsl.lines().filter(|line| line.contains(", mg_fetch_array(")).collect();
    assert_eq!(samples.len(), 3);
    assert!(
        samples.iter().all(|line| line.starts_with("            let")),
        "each is in a branch of the loop"
    );
}

#[test]
fn foliage_bends_by_the_gust_at_its_origin_and_never_past_its_bound() {
    let white = image(1, &[[255; 4]]);
    let (mut renderer, plant) = with(
        "foliage",
        &[
            ("flutter", 0.0.into()),
            ("leaves", white),
            ("tint", [0.0, 0.5, 0.0].into()),
            ("underside", [0.25, 0.0, 0.0].into()),
        ],
    );
    let library = &mut renderer.library;
    library
        .set_texture(
            "gusts",
            Some(&GPU.image(wgpu::TextureFormat::R8Unorm, [2, 1], 1, &[51u8, 204])),
        )
        .unwrap();
    library.set_global("wind", [0.0, 0.0, 2.0]).unwrap();
    let mut offset = |x: f32, scale: f32| {
        let setup = format!(
            "p.transform[1].y = {scale:?}; p.transform[3].x = {x:?}; p.attribute0.x = 0.5;"
        );
        probe(library, plant, &setup, "vec4f(mg_vertex(material, p).offset, 0.0)")
    };
    assert_close(&offset(4.0, 3.0), &[0.0, 0.0, 2.0 * 0.2 * 0.12 * 3.0 * 0.5, 0.0], 1e-3);
    assert_close(&offset(12.0, 3.0), &[0.0, 0.0, 2.0 * 0.8 * 0.12 * 3.0 * 0.5, 0.0], 1e-3);
    assert_close(&offset(12.0, 100.0), &[0.0, 0.0, 0.6, 0.0], 1e-5);
    assert_eq!(library.offset_bound(plant).unwrap(), 0.6);

    let back =
        probe(library, plant, "p.front_facing = false;", "vec4f(sign(s.base_color), s.normal.z)");
    assert_eq!(back, [1.0, 0.0, 0.0, 1.0], "the underside's tint, with the mesh's normal");
}

#[test]
fn the_normal_of_water_is_the_slope_of_its_waves() {
    let (mut renderer, water) = with("water", &[("height", 0.1.into())]);
    renderer.library.set_time(1.5, 0);
    let found = probe(&mut renderer.library, water, "p.position = vec3f(0.7 + 0.002 * x, 0.0, 0.4 + 0.002 * y);",
        "vec4f(vec2f(mg_vertex(material, at(1.0, 0.0)).offset.y - mg_vertex(material, at(-1.0, 0.0)).offset.y,
            mg_vertex(material, at(0.0, 1.0)).offset.y - mg_vertex(material, at(0.0, -1.0)).offset.y) / 0.004,
            -mg_vertex(material, p).normal.xz / mg_vertex(material, p).normal.y)");
    assert!(found[0].abs().min(found[1].abs()) > 0.01, "{found:?}");
    assert_close(&found[2..], &found[..2], 2e-3);
}

#[test]
fn water_absorbs_by_the_way_to_the_floor_and_reflects_its_cube() {
    let faces = [0, 0, 255, 0, 0, 0].map(|up| [[up, 0, 0, 255]; 64]).concat();
    let (mut renderer, water) = with(
        "water",
        &[
            ("height", 0.0.into()),
            ("rippling", 0.0.into()),
            ("sky", image(8, &faces)),
            ("deep", [0.0, 0.0, 0.25].into()),
        ],
    );
    let mut read: Vec<&str> = renderer.library.host_textures(water).unwrap().collect();
    read.sort_unstable();
    read.dedup();
    assert_eq!(read, ["scene_color", "scene_depth"]);

    let lying = |y: f32, material| {
        Object::new(
            0,
            Mat4::from_scale_rotation_translation(
                Vec3::splat(4.0),
                Quat::from_rotation_x(-PI / 2.0),
                y * Vec3::Y,
            ),
            material,
        )
    };
    let objects = vec![lying(0.0, water), lying(-0.8, glowing(&mut renderer, "0.5"))];
    let camera =
        Camera { position: Vec3::new(0.0, 8.0, 6.0), target: Vec3::ZERO, half_height: 0.1 };
    let fresnel = 0.02 + 0.98 * 0.2f32.powi(5);
    let under = Vec3::new(0.0, 0.0, 0.25)
        + (Vec3::new(0.5, 0.5, 0.25)) * (-Vec3::new(0.9, 0.32, 0.24) * 0.8 / 0.8).exp();
    for path in [ShadingPath::Deferred, ShadingPath::Multisampled] {
        let scene = Scene { objects: objects.clone(), camera, path, ..layers(&[]) };
        assert_shows(&mut renderer, &scene, under.lerp(Vec3::X, fresnel).into());
    }
}

#[test]
fn a_particle_faces_the_camera_blends_its_frames_and_fades_into_the_floor() {
    let frames: Vec<[u8; 4]> = (0..16).map(|frame| [16 * frame, 255, 0, 255]).collect();
    let (mut renderer, puff) = with(
        "particle",
        &[("frames", image(4, &frames)), ("smoke", 1.0.into()), ("softness", 0.5.into())],
    );
    let mut scene = layers(&[(glowing(&mut renderer, "0"), 0.0), (puff, 0.0)]);
    // The floor is the plane z = -x, and the mesh of the particle is seen from its edge.
    scene.objects[0].transform =
        Mat4::from_rotation_y(PI / 4.0) * Mat4::from_scale(Vec3::splat(3.0));
    scene.objects[1].transform = Mat4::from_rotation_y(PI / 2.0);
    scene.objects[1].value = Some(Vec4::new(7.75 / 15.0, 0.0, 0.8, 0.0));
    assert_picture(&draw(&mut renderer, &scene, 16), 4e-3, |x, _| {
        let gap = DISTANCE * x / (DISTANCE - x);
        (Vec3::new(7.75 * unit(16), 1.0, 0.0) * 0.8 * (gap / 0.5).clamp(0.0, 1.0)).into()
    });
}

#[test]
fn a_decal_stays_inside_its_box_and_weighs_each_channel_alone() {
    let values = [
        ("stamp", Texture::none().into()),
        ("paint", [1.0, 0.0, 0.0].into()),
        ("paint_weight", 0.5.into()),
        ("relief_weight", 0.0.into()),
    ];
    let (mut renderer, decal) = with("decal", &values);
    let mut scene = layers(&[(add(&mut renderer, &toml(CHALK)), 0.0)]);
    scene.meshes.push(Mesh::cube().into());
    scene.lighting.environment = Environment::Uniform(Vec3::ONE);
    let boxed = |z: f32| {
        Object::new(
            1,
            Mat4::from_scale_rotation_translation(
                Vec3::new(0.5, 0.25, 0.5),
                Quat::IDENTITY,
                Vec3::new(0.25, 0.0, z),
            ),
            decal,
        )
    };
    for (path, z) in [
        (ShadingPath::Forward, 0.3),
        (ShadingPath::Deferred, -0.3),
        (ShadingPath::Forward, 0.6),
        (ShadingPath::Forward, -0.6),
    ] {
        let scene = Scene { path, objects: vec![scene.objects[0], boxed(z)], ..scene.clone() };
        assert_picture(&draw(&mut renderer, &scene, 16), 5e-3, |x, y| {
            let is_inside = (x - 0.25).abs() < 0.5 && y.abs() < 0.25 && z.abs() < 0.5;
            if is_inside { [0.75, 0.25, 0.25] } else { [0.5; 3] }
        });
    }

    // Only the normal, of a box that is turned by 60 degrees, under a light from the front.
    renderer.library.set_by_name(decal, "paint_weight", 0.0).unwrap();
    renderer.library.set_by_name(decal, "relief_weight", 1.0).unwrap();
    scene.objects.push(Object::new(1, Mat4::from_rotation_y(PI / 3.0), decal));
    scene.lighting.environment = Environment::Uniform(Vec3::ZERO);
    scene.lighting.sun.direction = Vec3::Z;
    scene.lighting.sun.irradiance = Vec3::splat(PI);
    assert_shows(&mut renderer, &scene, [0.25; 3]);
}

#[test]
fn a_toon_has_a_band_for_each_light_and_an_outline_in_its_own_state() {
    let values = [
        ("color", [1.0, 0.5, 0.0].into()),
        ("highlight", 0.0.into()),
        ("ink", [0.0, 0.0, 1.0].into()),
        ("line", 0.02.into()),
    ];
    let (mut renderer, toon) = with("toon", &values);
    let mut scene = Scene {
        meshes: vec![Mesh::sphere(64).into()],
        ..layers(&[(glowing(&mut renderer, "0"), -5.0), (toon, 0.0)])
    };
    scene.meshes.push(Mesh::square().into());
    scene.objects[0].mesh = 1;
    scene.objects[1].transform = Mat4::from_scale(Vec3::splat(0.5));
    scene.lighting.sun.direction = Vec3::new(0.95, 0.0, 0.3);
    scene.lighting.sun.irradiance = Vec3::splat(PI);
    scene.lighting.points =
        vec![PointLight { position: Vec3::new(0.0, 1.2, 2.1), intensity: Vec3::splat(PI) }];

    // The cosines are 0.3 and 0.8, so the bands are a half and one. The second light is 2 away.
    let (frame, lit) = (draw(&mut renderer, &scene, 41), 0.5 + 1.0 / 4.0);
    assert_close(&frame.pixel(20, 20)[..3], &[lit, lit / 2.0, 0.0], 4e-3);
    for x in 21..41 {
        let away = (x - 20) as f32 * 2.0 / 41.0;
        assert_eq!(
            frame.pixel(x, 20)[2],
            f32::from((0.5..0.5 + 0.02 * DISTANCE).contains(&away)),
            "at {away}"
        );
    }
}

#[test]
fn parallax_shifts_by_the_depth_and_the_slant_and_moves_the_depth_there() {
    let ramp: Vec<[u8; 4]> = (0..=255).map(|x| [x, 0, 0, 255]).collect();
    let values = [
        ("heights", image(256, &[[102; 4]; 256])),
        ("colors", image(256, &ramp)),
        ("tiling", 1.0.into()),
        ("depth", 0.5.into()),
    ];
    let (mut renderer, cobbles) = with("parallax", &values);
    let setup = "p.position = vec3f(x, -y, 0.0) * 0.002; p.uv0 = vec2f(0.25) + vec2f(x, y) * 0.001; p.camera_position = vec3f(-6.0, 0.0, 8.0);";
    let found = probe(
        &mut renderer.library,
        cobbles,
        setup,
        "vec4f(s.base_color.r, mg_depth_offset(material, p), 0.0, 0.0)",
    );
    // The ground is 0.3 down, and u grows by a half in a metre.
    assert_close(&found[..2], &[0.25 + 0.3 * 0.75 * 0.5, 0.3 / 0.8], 4e-3);

    let green = glowing(&mut renderer, "vec3(0, 1, 0)");
    for (z, is_seen) in [(-0.27, true), (-0.33, false)] {
        let scene =
            Scene { path: ShadingPath::DepthFirst, ..layers(&[(cobbles, 0.0), (green, z)]) };
        assert_shows(&mut renderer, &scene, [0.0, f32::from(is_seen), 0.0]);
    }
}

#[test]
fn an_instance_dissolves_by_its_volume_in_a_dither_and_so_does_its_shadow() {
    // At z = 0, the two slices blend to 0.5, which is a quarter of the way up the soft edge.
    let noise = image(1, &[[51; 4], [204; 4]]);
    let values = [
        ("noise", noise),
        ("softness", 0.4.into()),
        ("amount", 0.625.into()),
        ("glow", 0.0.into()),
        ("color", 0.0.into()),
    ];
    let (mut renderer, solid) = with("dissolve", &values);
    let masked = renderer.library.instantiate(solid).unwrap();
    renderer.library.set_state(masked, load("dissolving").state()).unwrap();
    let white = glowing(&mut renderer, "1");
    let chalk = add(&mut renderer, &toml(CHALK));
    let mut mean = |scene: &Scene| {
        draw(&mut renderer, scene, 64).pixels().iter().map(|pixel| pixel[0]).sum::<f32>() / 4096.0
    };

    for (material, kept) in [(solid, 1.0), (masked, 0.25)] {
        assert_close(&[mean(&layers(&[(white, -1.0), (material, 0.0)]))], &[1.0 - kept], 1e-3);

        // The caster is out of sight, between the sun and the wall.
        let mut scene = layers(&[(chalk, 0.0)]);
        let towards = Vec3::new(0.8, 0.0, 0.6);
        let caster = Mat4::from_scale_rotation_translation(
            Vec3::splat(2.0),
            Quat::from_rotation_arc(Vec3::Z, towards),
            5.0 * towards,
        );
        scene.objects.push(Object::new(0, caster, material));
        scene.lighting.sun = matgraph_render::Sun {
            direction: towards,
            irradiance: Vec3::splat(PI / 0.3),
            shadows: Some((Vec3::ZERO, 7.0)),
        };
        assert_close(&[mean(&scene)], &[1.0 - kept], 0.03);
    }
}

#[test]
fn a_panel_has_round_corners_an_edge_of_one_pixel_and_clips_its_content() {
    const SIDE: u32 = 32;
    let opaque = |color: [f32; 3]| Value::Color4([color[0], color[1], color[2], 1.0]);
    let plain = |color| ["top", "bottom", "border"].map(|name| (name, opaque(color)));
    let (mut renderer, panel) =
        with("panel", &[&plain([1.0, 0.0, 0.0])[..], &[("radius", 0.8.into())]].concat());
    let mut scene = layers(&[(glowing(&mut renderer, "0"), -1.0), (panel, 0.0)]);
    scene.objects[1].transform = Mat4::from_scale(Vec3::new(0.75, 0.5, 1.0));
    let pixels_inside = |x: f32, y: f32| {
        let nearest = Vec2::new(x.clamp(-0.35, 0.35), y.clamp(-0.1, 0.1));
        (0.4 - nearest.distance(Vec2::new(x, y))) * SIDE as f32 / 2.0
    };
    assert_picture(&draw(&mut renderer, &scene, SIDE), 4e-3, |x, y| {
        [pixels_inside(x, y).clamp(0.0, 1.0), 0.0, 0.0]
    });

    let mut content = load("panel_content");
    for (name, value) in plain([0.0, 1.0, 0.0]) {
        content.set(name, value).unwrap();
    }
    scene.objects.insert(
        0,
        Object::new(0, Mat4::from_scale(Vec3::splat(3.0)), add(&mut renderer, &content)),
    );
    assert_picture(&draw(&mut renderer, &scene, SIDE), 4e-3, |x, y| {
        [0.0, f32::from(pixels_inside(x, y) > 0.0), 0.0]
    });
}

const ALL: [&str; 10] = [
    "terrain",
    "foliage",
    "water",
    "particle",
    "decal",
    "toon",
    "parallax",
    "dissolving",
    "panel",
    "panel_content",
];

/// Each on a sphere, before a wall.
fn wall(mut renderer: Renderer, materials: &[Material]) -> (matgraph_render::Frame, Vec<bool>) {
    let instances: Vec<Instance> =
        materials.iter().map(|material| add(&mut renderer, material)).collect();
    let mut scene = Scene::wall(Mesh::sphere(12), &instances, 4, 0.9);
    scene.meshes.push(Mesh::square().into());
    let backdrop = Mat4::from_translation(-0.4 * Vec3::Z) * Mat4::from_scale(Vec3::splat(5.0));
    scene.objects.push(Object::new(1, backdrop, add(&mut renderer, &toml(CHALK))));
    scene.objects[9].transform = scene.objects[8].transform * Mat4::from_translation(0.5 * Vec3::X);
    scene.lighting.environment = Environment::Uniform(Vec3::splat(0.6));
    let frame = renderer.draw(&scene, [128, 96]).unwrap();
    assert_eq!(renderer.library.take_warnings().to_string(), "");
    (
        frame,
        instances
            .into_iter()
            .map(|instance| {
                renderer.library.assignment(instance).unwrap().shader().is_interpreter()
            })
            .collect(),
    )
}

#[test]
#[ignore = "slow, so `release-check` runs it"]
fn all_draw_alike_merged_interpreted_packed_and_saved_again() {
    let renderer = |budget| {
        let mut options = Options::default();
        options.shader_budget = budget;
        Renderer::new(&GPU, options).unwrap()
    };
    let materials = ALL.map(load);
    let (compiled, _) = wall(renderer(None), &materials);
    let (interpreted, is_interpreted) = wall(renderer(Some(0)), &materials);
    assert_eq!(is_interpreted, [true; ALL.len()]);
    let (merged, is_interpreted) = wall(renderer(Some(6)), &materials);
    assert_eq!(is_interpreted, [false; ALL.len()]);

    let mut packer = Packer::default();
    (packer.compresses, packer.shader) = (false, matgraph_render::shader_options(packer.shader));
    let sourced: Vec<_> = ALL.into_iter().map(str::to_owned).zip(materials.clone()).collect();
    let pack = Pack::from_bytes("gallery.mglib", packer.pack(&sourced, None).unwrap().0).unwrap();
    let mut game = renderer(None);
    assert!(game.library.use_pack(&pack));
    let (packed, _) = wall(game, &pack.materials().map(Result::unwrap).collect::<Vec<_>>());
    for (way, frame) in [("merged", merged), ("interpreted", interpreted), ("packed", packed)] {
        assert_eq!(difference(&frame, &compiled, 0.02), 0.0, "{way}");
    }

    for material in materials {
        assert!(
            material.graph().shader().is_none()
                && material.graph().nodes().all(|node| node.1.def().group() != "custom")
        );
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/gallery/again.mat.toml");
        assert_eq!(
            Loader::default().load_bytes(path, material.to_toml(path)).into_material().unwrap(),
            material
        );
    }
}
