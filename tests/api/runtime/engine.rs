//! What engines ask for besides pictures: motion vectors, bounds, bins and shading in compute.

use matgraph::draw::Bins;
use matgraph::{Code, Error, Library, Options, PassDescriptor, Script, Target, Tier, wgpu};
use matgraph_render::glam::{Mat4, Vec3, Vec4};
use matgraph_render::{Renderer, Scene};

use crate::support::probe::{draw_screen, probe};
use crate::support::stage::{add, layers};
use crate::support::{GPU, assert_close, files, png, summary, toml};

#[expect(dead_code, reason = "its `main` is not called")]
#[path = "../../../examples/gpu_driven.rs"]
mod gpu_driven;

const MOVING: &str = "[parameters]\nshift = 0\n[globals]\nwind = 0\n[object]\nparticle = 0\n[surface]\n\
    [vertex]\noffset = 'vec3(shift + time * 0.125, wind + particle, 0)'";

/// `renderer` keeps a history.
pub fn velocity_is_the_displacement(mut renderer: Renderer) {
    const SIDE: u32 = 16;
    let template = add(&mut renderer, &toml(MOVING));
    let child = renderer.library.instantiate(template).unwrap();
    let mut scene = layers(&[(child, 0.0)]);
    let mut last = scene.clone();
    let mut step = |renderer: &mut Renderer, scene: &Scene, [right, up]: [f32; 2]| {
        let frame = renderer.velocity(scene, &last, [SIDE; 2]).unwrap();
        assert_close(
            &frame.pixel(8, 8),
            &[right * SIDE as f32 / 2.0, -up * SIDE as f32 / 2.0, 0.0, 1.0],
            5e-3,
        );
        last = scene.clone();
    };

    // A new material has no past, so it stands still.
    renderer.library.set_time(1.0, 0);
    step(&mut renderer, &scene, [0.0; 2]);
    renderer.library.set_time(2.0, 1);
    renderer.library.set_global("wind", 0.25).unwrap();
    step(&mut renderer, &scene, [0.125, 0.25]);
    step(&mut renderer, &scene, [0.0; 2]);
    for (instance, shift, moved) in [
        (template, -0.25, -0.25),
        (child, 0.125, 0.375),
        (child, 0.0, -0.125),
        (template, 9.0, 0.0),
    ] {
        renderer.library.set_by_name(instance, "shift", shift).unwrap();
        step(&mut renderer, &scene, [moved, 0.0]);
    }
    scene.objects[0].value = Some(Vec4::splat(-0.375));
    scene.objects[0].transform = Mat4::from_translation(-0.25 * Vec3::X);
    step(&mut renderer, &scene, [-0.25, -0.375]);
    scene.camera.position.x += 0.125;
    scene.camera.target.x += 0.125;
    step(&mut renderer, &scene, [-0.125, 0.0]);
}

#[test]
fn the_interpreter_gives_velocity_too_and_no_history_is_an_error() {
    velocity_is_the_displacement(files().renderer_with(|options| {
        (options.shader.has_history, options.shader_budget) = (true, Some(0))
    }));
    let mut renderer = files().renderer();
    let scene = layers(&[(add(&mut renderer, &toml(MOVING)), 0.0)]);
    assert!(
        renderer.velocity(&scene, &scene, [4; 2]).unwrap_err().to_string().contains("has_history")
    );
}

#[test]
fn the_bound_of_an_offset_is_declared_known_or_infinite() {
    let mut renderer = files().renderer();
    for (vertex, expected) in [
        ("", 0.0),
        ("offset = [3, 0, 4]", 5.0),
        ("offset = 'normal'", f32::INFINITY),
        ("offset = 'normal'\nbound = 0.5", 0.5),
    ] {
        let instance = add(&mut renderer, &toml(&format!("[surface]\n[vertex]\n{vertex}")));
        assert_eq!(renderer.library.offset_bound(instance).unwrap(), expected, "{vertex}");
    }
    for bound in ["'uv.x'", "-1"] {
        assert_eq!(
            summary(
                &files()
                    .toml_document(&format!("[surface]\n[vertex]\nbound = {bound}"))
                    .diagnostics
            ),
            [(Code::InvalidValue, 4)]
        );
    }
}

#[test]
fn the_example_draws_just_what_its_compute_pass_keeps() {
    const SIDE: u32 = gpu_driven::SIDE;
    let (frame, draws) = gpu_driven::draw(&GPU, SIDE).unwrap();
    assert_eq!(draws, 2);
    for (x, y) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (x, y))) {
        let [u, v] = [x, y].map(|cell| cell as f32 / SIDE as f32);
        let away = (2.0 * u - 1.0 + 1.0 / SIDE as f32).hypot(2.0 * v - 1.0 + 1.0 / SIDE as f32);
        let is_kept = away < if x % 2 == 0 { 0.84 } else { 0.94 };
        assert_close(
            &frame.pixel(x, SIDE - 1 - y),
            &if is_kept { [u, v, 0.5, 1.0] } else { [0.0; 4] },
            1e-3,
        );
    }
}

#[test]
fn bins_follow_instances_and_ignore_numbers() {
    let mut library = Library::new(&GPU.device, &GPU.queue, Options::default());
    library.set_blocking(true);
    let text = "#include \"matgraph/fullscreen\"\n@fragment fn f(s: MgScreen) -> @location(0) vec4f { return vec4f(mg_coverage(s.material, mg_point())); }";
    let pass = PassDescriptor::new("pass", Script::new("pass.wgsl", text))
        .color_target(wgpu::TextureFormat::Rgba8Unorm);
    let mut bins = Bins::new(library.add_pass(pass).unwrap());
    let template = library.add(&toml(MOVING)).unwrap();
    library.add(&toml("[surface]\n[state]\nskip = ['pass']")).unwrap();
    assert!(bins.update(&mut library).unwrap());
    library.set_by_name(template, "shift", 1.0).unwrap();
    assert_eq!((bins.update(&mut library).unwrap(), bins.batches().len()), (false, 1));

    let blended = library.instantiate(template).unwrap();
    library.set_state(blended, matgraph::Preset::Blended).unwrap();
    bins.update(&mut library).unwrap();
    assert_eq!(bins.batches().len(), 2);
    library.remove(blended).unwrap();
    assert_eq!((bins.update(&mut library).unwrap(), bins.batches().len()), (false, 1));
}

#[test]
fn a_compute_shader_gets_mip_levels_and_derivatives_from_its_neighbours() {
    let stripes: Vec<[u8; 4]> = (0..64).map(|n| [255 * (n & 1), 0, 0, 255]).collect();
    let files = files().with("stripes.png", png(8, &stripes));
    let color = "vec3(image(file = 'stripes.png', type = 'float', texcoord = uv * 2), dpdx(uv.x * uv.x), dpdy(uv.y))";
    for budget in [None, Some(0), Some(1)] {
        let mut renderer = files.renderer_with(|options| {
            (options.shader_budget, options.max_mip_level, options.tier) =
                (budget, 9, Tier::Portable)
        });
        let [material, _] = [color, "noise3d(type = 'color3')"]
            .map(|color| add(&mut renderer, &files.unlit(color, "")));
        for (step, red) in [(1.0f32 / 64.0, 1.0), (1.0 / 8.0, 0.5)] {
            let setup = format!("p.uv0 = 0.09375 + vec2f(x, y) * {step:?};");
            let found = probe(&mut renderer.library, material, &setup, "vec4f(s.emission, 0.0)");
            assert_close(&found[..3], &[red, step * (0.1875 + step), -step], 4e-3);
        }
    }
}

#[test]
fn a_target_gives_its_fields_by_name_and_draws_only_in_its_own_pass() {
    let mut options = Options::default();
    let target = Target::new("mask")
        .field("pair", [0.0; 2])
        .field("four", [0.0; 4])
        .field("left", 0.75)
        .field("opacity", 1.0);
    options.shader.targets = vec![target];
    let mut library = Library::new(&GPU.device, &GPU.queue, options);
    library.set_blocking(true);
    let material = |outputs: &str| toml(&format!("target = 'mask'\n[outputs]\n{outputs}"));
    let [own, surface] = [material("pair = 'screen_uv'\nfour = [1, 2, 3, 4]"), toml("[surface]")]
        .map(|material| library.add(&material).unwrap());
    assert_eq!(
        [own, surface].map(|template| library.target(template).unwrap()),
        [Some("mask"), None]
    );

    let text = "#include \"matgraph/fullscreen\"\n@fragment fn f(s: MgScreen) -> @location(0) vec4f {
        var p = mg_point(); p.screen_uv = vec2f(0.25, 0.5); let t = mg_target_mask(s.material, p); return vec4f(t.pair, t.four.w, t.left); }";
    let format = wgpu::TextureFormat::Rgba16Float;
    let pass = library
        .add_pass(PassDescriptor::new("mask", Script::new("mask.wgsl", text)).color_target(format))
        .unwrap();
    assert_eq!(library.batch(surface, pass).unwrap(), None);
    let batch = library.batch(own, pass).unwrap().unwrap();
    library.upload().unwrap();
    let id = matgraph::Instance::from(own).id();
    let frame = draw_screen(format, [1; 2], id, |pass| library.bind(batch, pass).unwrap());
    assert_eq!(frame.pixel(0, 0), [0.25, 0.5, 4.0, 0.75]);

    for (outputs, code) in [("piar = 1", Code::UnknownPort), ("left = 'uv'", Code::TypeMismatch)] {
        let Err(Error::Compile(faults)) = library.add(&material(outputs)) else {
            panic!("`{outputs}` is taken")
        };
        assert_eq!(summary(&faults), [(code, 4)]);
    }
    library.add(&toml("target = 'other'\n[outputs]\nleft = 1")).unwrap();
    assert_eq!(summary(&library.take_warnings()), [(Code::Approximated, 2)]);
}
