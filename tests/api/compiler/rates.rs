//! What the host gives: globals, the time, object values, attributes, features and paths.

use matgraph::Error;
use matgraph::animation::{Animation, Interpolation, Repeat, Wave};
use matgraph_render::glam::{Vec3, Vec4};
use matgraph_render::{Fog, Mesh, Scene, ShadingPath, forward_source, shader_options};

use crate::support::stage::{
    DISTANCE, add, assert_color, assert_picture, assert_shows, draw, layers,
};
use crate::support::{files, toml};

#[test]
fn a_global_reaches_every_material_and_rewrites_no_row() {
    let mut renderer = files().renderer();
    let windy = |color| files().unlit(color, "[globals]\nwind = [1, 0, 0]\n[parameters]\nsway = 2");
    let template = add(&mut renderer, &windy("wind * sway + sin(time)"));
    let library = &mut renderer.library;
    let instances: Vec<_> = (0..500).map(|_| library.instantiate(template).unwrap()).collect();
    for &instance in instances.iter() {
        library.set_by_name(instance, "sway", 3.0).unwrap();
    }
    assert_color(&mut renderer, instances[7], [3.0, 0.0, 0.0]);

    renderer.library.set_global("wind", [0.0, 1.0, 2.0]).unwrap();
    renderer.library.set_time(std::f64::consts::FRAC_PI_6, 1);
    assert_color(&mut renderer, instances[7], [0.5, 3.5, 6.5]);
    assert!(renderer.library.stats().uploaded_bytes <= 32);
    let later = add(&mut renderer, &windy("wind.zyx"));
    assert_color(&mut renderer, later, [2.0, 1.0, 0.0]);

    assert!(matches!(renderer.library.set_global("wind", "north"), Err(Error::WrongType(_))));
    assert!(matches!(
        renderer.library.set_by_name(template, "wind", [0.0; 3]),
        Err(Error::InvalidValue(_))
    ));
}

#[test]
fn work_on_globals_and_parameters_stays_out_of_the_pixels() {
    let material = files().unlit(
        "uv.x * tan(gust * sway) + asin(gust / 2) + acos(sway / 4)",
        "[globals]\ngust = 0.5\n[parameters]\nsway = 2",
    );
    let wgsl = crate::support::shader(&material)
        .wgsl(Some(&forward_source()), &shader_options(Default::default()))
        .unwrap();
    let calls = |function: &str| {
        let body =
            wgsl.split(&format!("\nfn {function}(")).nth(1).unwrap().split("\n}").next().unwrap();
        [" tan(", "asin(", "acos("].map(|call| body.contains(call))
    };
    assert_eq!([calls("mg_vertex"), calls("mg_surface")], [[true, false, false], [false; 3]]);
    let mut renderer = files().renderer();
    let material = add(&mut renderer, &material);
    assert_color(&mut renderer, material, [0.5 * 1f32.tan() + 0.25f32.asin() + 0.5f32.acos(); 3]);
}

#[test]
fn objects_and_meshes_give_named_values_or_leave_the_defaults() {
    let mut renderer = files().renderer_with(|options| {
        (options.shader.object_values, options.shader.attributes) =
            (vec!["heat".into()], vec!["wear".into()])
    });
    let material = add(
        &mut renderer,
        &files().unlit(
            "vec3(heat * 2, geompropvalue(geomprop = 'wear', default = 0.3), other)",
            "[object]\nheat = 0.125\nother = 0.75",
        ),
    );
    let mut scene = Scene {
        lighting: layers(&[]).lighting,
        ..Scene::wall(Mesh::square(), &[material; 4], 2, 1.0)
    };
    scene.objects[0].value = Some(Vec4::splat(2.0));
    scene.objects[2].value = Some(Vec4::ZERO);
    let mut worn = Mesh { has_attribute: true, ..Mesh::square() };
    for vertex in worn.vertices.iter_mut() {
        vertex.attribute[0] = 1.0 + vertex.position[0];
    }
    scene.meshes.push(worn.into());
    scene.objects[3].mesh = 1;
    assert_picture(&draw(&mut renderer, &scene, 4), 2e-3, |x, y| match (x < 0.0, y > 0.0) {
        (true, is_top) => [4.0 * f32::from(is_top), 0.3, 0.75],
        (false, is_top) => [0.25, if is_top { 0.3 } else { 2.0 * x }, 0.75],
    });
    assert_eq!((renderer.draw_calls(), renderer.library.stats().instances), (2, 1));
}

#[test]
fn graphs_read_the_camera_and_the_screen() {
    let mut renderer = files().renderer();
    let scene = layers(&[(
        add(
            &mut renderer,
            &files().unlit("vec3(screenuv(), viewdepth() + cameraposition().z)", ""),
        ),
        2.0,
    )]);
    assert_picture(&draw(&mut renderer, &scene, 4), 2e-3, |x, y| {
        [0.5 + x / 2.0, 0.5 + y / 2.0, 2.0 * DISTANCE - 2.0]
    });
}

#[test]
fn a_graph_reads_a_feature_as_a_switch_and_gives_a_surface_for_a_path() {
    let mut renderer = files().renderer();
    let rest = "[features]\nfog = { choices = ['none', 'linear', 'exponential'], default = 'none' }\nbones = 0\n\
        [paths.deferred]\nmodel = 'surface_unlit'\nemission_color = 0.125";
    let mut scene = layers(&[(
        add(
            &mut renderer,
            &files().unlit("select(0.25, 0.5 + uv.x, fog == 'linear') + bones", rest),
        ),
        0.0,
    )]);
    assert_shows(&mut renderer, &scene, [0.25; 3]);
    scene.lighting.fog = Fog::Linear { color: Vec3::ZERO, start: 50.0, end: 60.0 };
    assert_shows(&mut renderer, &scene, [1.0; 3]);
    assert_shows(&mut renderer, &Scene { path: ShadingPath::Deferred, ..scene }, [0.125; 3]);
    assert_eq!(renderer.library.stats().templates, 1);
}

#[test]
fn keyframes_and_waves_from_a_file_follow_their_curves() {
    let keys = "keys = [[1, 0], [2, 4], [4, 2]]";
    let cases = [
        (format!("{keys}, interpolation = 'step', repeat = 'once'"), [0.0, 0.0, 4.0, 2.0]),
        (format!("{keys}, interpolation = 'linear', repeat = 'loop'"), [2.75, 1.0, 3.0, 3.0]),
        (
            format!("{keys}, interpolation = 'smooth', repeat = 'ping_pong'"),
            [3.375, 0.625, 3.0, 2.632_812],
        ),
        (
            "wave = 'sine', from = 1, to = 3, period = 3".into(),
            [1.133_975, 2.866_025, 1.0, 2.866_025],
        ),
        ("wave = 'triangle', period = 2, phase = 0.25".into(), [0.75, 0.25, 0.5, 0.75]),
        ("wave = 'square', period = 2".into(), [0.0, 1.0, 1.0, 0.0]),
        ("wave = 'sawtooth', to = 8, period = 4".into(), [0.5, 2.5, 6.0, 1.5]),
    ];
    let mut renderer = files().renderer();
    for (animation, expected) in cases {
        let material = files().unlit(
            "level",
            &format!("[parameters]\nlevel = 9\n[animations]\nlevel = {{ {animation} }}"),
        );
        assert_eq!(
            files()
                .loader()
                .load_bytes("test.mat.toml", material.to_toml("test.mat.toml"))
                .into_material()
                .unwrap(),
            material
        );
        let material = add(&mut renderer, &material);
        for (seconds, expected) in [0.25, 1.25, 3.0, 4.75].into_iter().zip(expected) {
            renderer.library.set_time(seconds, 0);
            assert_color(&mut renderer, material, [expected; 3]);
        }
    }
    assert_eq!(renderer.library.stats().pipelines, 1);
}

#[test]
fn an_animation_from_code_reaches_children_until_it_is_overridden() {
    let mut renderer = files().renderer();
    let parent = add(
        &mut renderer,
        &toml("[parameters]\nat = [0, 0, 0]\n[switches]\non = true\n[outputs]\nout = 'at'"),
    );
    let child = renderer.library.instantiate(parent).unwrap();
    renderer
        .library
        .animate(
            parent,
            "at",
            Animation::keys(
                [(0.0, [0.0; 3]), (2.0, [2.0, 4.0, 6.0])],
                Interpolation::Linear,
                Repeat::Once,
            ),
        )
        .unwrap();
    renderer.library.set_time(1.0, 0);
    assert_color(&mut renderer, child, [1.0, 2.0, 3.0]);
    renderer.library.remove(parent).unwrap();
    renderer.library.set_time(0.5, 0);
    assert_color(&mut renderer, child, [0.5, 1.0, 1.5]);
    renderer.library.set_by_name(child, "at", [7.0; 3]).unwrap();
    renderer.library.set_time(1.5, 0);
    assert_color(&mut renderer, child, [7.0; 3]);
    assert!(
        renderer
            .library
            .animate(child, "on", Animation::wave(Wave::Sine, [false, true], 1.0, 0.0))
            .is_err()
    );
}
