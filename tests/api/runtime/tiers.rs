//! The three binding tiers. The bindless one needs a driver with binding arrays, so its tests are
//! ignored unless they are asked for: `.ci/run` does.

use std::sync::{LazyLock, Mutex};

use matgraph::{Color, Error, Instance, Library, Options, Texture, Tier, wgpu};
use matgraph_render::{Gpu, Mesh, Renderer, Scene, ShadingPath};

use crate::compiler::evaluators::check_control_flow;
use crate::support::flow::{Derivatives, flow_files};
use crate::support::spheres::{sphere_files, spheres};
use crate::support::stage::{add, assert_color, assert_shows, difference, draw, layers};
use crate::support::{Files, GPU, assert_close, files, gpu_with_bindings_of, pixel_png, png};
use crate::wgsl::{glass, mip_bias, rest_pose, varyings};

pub static WEBGL2: LazyLock<Gpu> = LazyLock::new(|| {
    Gpu::on(wgpu::Backends::GL).unwrap_or_else(|error| panic!("{error}; run `cargo xtask test`"))
});

/// OpenGL has one lock, and wgpu panics in a thread that waits long for it.
pub static OPENGL_TURN: Mutex<()> = Mutex::new(());

/// The downlevel tier is the one that the library picks on OpenGL, under WebGL2's limits.
fn renderer_on(tier: Tier, files: &Files, change: impl FnOnce(&mut Options)) -> Renderer {
    let mut options = files.options();
    change(&mut options);
    options.tier = if tier == Tier::Portable { tier } else { options.tier };
    let renderer =
        Renderer::new(if tier == Tier::Downlevel { &WEBGL2 } else { &GPU }, options).unwrap();
    assert_eq!(renderer.library.shader_options().tier, tier);
    renderer
}

/// Runs each of these functions as a test on every tier.
macro_rules! on_every_tier {
    // An attribute goes on the test of OpenGL alone, whose tests cannot run side by side.
    ($($(#[$on_opengl:meta])? $test:ident)*) => {$(
        mod $test {
            use matgraph::Tier;

            #[test]
            #[ignore = "needs binding arrays"]
            fn bindless() {
                super::$test(Tier::Bindless);
            }

            #[test]
            fn portable() {
                super::$test(Tier::Portable);
            }

            #[test]
            $(#[$on_opengl])?
            fn downlevel() {
                let _turn = super::OPENGL_TURN.lock();
                super::$test(Tier::Downlevel);
            }
        }
    )*};
}

on_every_tier! {
    #[ignore = "slow, so `release-check` runs it"]
    random_branches_loops_and_integers_give_their_values
    the_picture_is_the_same
    #[ignore = "slow, so `release-check` runs it"]
    merged_and_interpreted_pictures_are_the_same
    a_minified_image_is_read_at_its_mip_level
    values_of_every_type_come_back_exactly
    an_integer_divided_by_zero_stays_as_it_is
    #[ignore = "slow, so `release-check` runs it"]
    a_hundred_thousand_objects_take_sixteen_draws
    a_host_texture_can_be_swapped
    too_many_images_are_an_error
    images_that_never_arrive_give_their_default
    instances_past_a_binding_draw_their_own_values
    arrays_cubes_and_volumes_are_sampled
    velocity_is_the_displacement
    a_material_sees_the_scene_behind_it
    glass_shows_the_scene
    a_pattern_stays_on_a_skin
    every_read_follows_the_mip_bias
    varyings_fit_the_limit
}

/// The device and the options that give a library this tier.
fn options_on(tier: Tier, files: &Files) -> (&'static Gpu, Options) {
    let gpu: &Gpu = if tier == Tier::Downlevel { &WEBGL2 } else { &GPU };
    let mut options = files.options();
    options.tier = if tier == Tier::Portable { tier } else { options.tier };
    let library = Library::new(&gpu.device, &gpu.queue, options.clone());
    assert_eq!(library.shader_options().tier, tier);
    (gpu, options)
}

fn glass_shows_the_scene(tier: Tier) {
    glass::glass_shows_the_scene_and_blurs_it_when_rough(renderer_on(tier, &files(), |_| {}));
}

fn a_pattern_stays_on_a_skin(tier: Tier) {
    for budget in [None, Some(0)] {
        let change = |options: &mut Options| options.shader_budget = budget;
        rest_pose::a_pattern_stays_on_a_skin(renderer_on(tier, &rest_pose::axis_files(), change));
    }
}

fn every_read_follows_the_mip_bias(tier: Tier) {
    let (gpu, options) = options_on(tier, &mip_bias::dot_files());
    mip_bias::every_read_follows_the_bias(gpu, options);
}

fn varyings_fit_the_limit(tier: Tier) {
    let (gpu, options) = options_on(tier, &varyings::ramp_files());
    varyings::a_rich_material_fits_in_six_locations(gpu, options);
}

fn arrays_cubes_and_volumes_are_sampled(tier: Tier) {
    crate::runtime::layered::each_dimension_is_sampled(renderer_on(
        tier,
        &crate::runtime::layered::layered_files(),
        |_| {},
    ));
    let files = crate::runtime::layered::layered_files();
    crate::runtime::layered::each_dimension_joins_a_superset(renderer_on(tier, &files, |own| {
        (own.has_specializations, own.max_mip_level) = (false, 0);
    }));
}

fn velocity_is_the_displacement(tier: Tier) {
    crate::runtime::engine::velocity_is_the_displacement(renderer_on(tier, &files(), |options| {
        options.shader.has_history = true
    }));
}

fn a_material_sees_the_scene_behind_it(tier: Tier) {
    let mut renderer = renderer_on(tier, &files(), |_| {});
    let [wall, pane] = ["0.25", "vec3(scenecolor().r * 2, scenedepth() - view_depth, screenposition(position = vec3(0.5, 0, 0)).x)"]
        .map(|color| add(&mut renderer, &files().unlit(color, "")));
    assert_shows(&mut renderer, &layers(&[(pane, 0.5), (wall, -1.0)]), [0.5, 1.5, 0.75]);
}

fn the_picture_is_the_same(tier: Tier) {
    let files = sphere_files();
    let mut other = files.renderer_with(|options| {
        options.tier = if tier == Tier::Portable { Tier::Downlevel } else { Tier::Portable }
    });
    let mut renderer = renderer_on(tier, &files, |_| {});
    assert_ne!(other.library.shader_options().tier, tier);
    for path in [ShadingPath::Forward, ShadingPath::Deferred] {
        let [own, other] = [&mut renderer, &mut other].map(|renderer| {
            let scene = Scene { path, ..spheres(&files, renderer) };
            draw(renderer, &scene, 64)
        });
        // Another backend may place an edge in another pixel.
        let allowed = if tier == Tier::Downlevel { 0.004 } else { 0.0 };
        assert!(
            difference(&own, &other, 4e-3) <= allowed,
            "{path:?}: {}",
            difference(&own, &other, 4e-3)
        );
    }
}

fn merged_and_interpreted_pictures_are_the_same(tier: Tier) {
    let files = sphere_files();
    let [default, switched, interpreted] = [None, Some(1), Some(0)].map(|budget| {
        let mut renderer = renderer_on(tier, &files, |options| options.shader_budget = budget);
        let scene = spheres(&files, &mut renderer);
        draw(&mut renderer, &scene, 48)
    });
    assert_eq!(difference(&default, &switched, 4e-3), 0.0);
    assert_eq!(difference(&default, &interpreted, 4e-3), 0.0);
}

fn a_minified_image_is_read_at_its_mip_level(tier: Tier) {
    // The stripes of red, green and blue are 1, 2 and 4 texels wide, so each level greys one more.
    let texels: Vec<[u8; 4]> = (0..32 * 32)
        .map(|n| [n & 1, n >> 1 & 1, n >> 2 & 1, 1].map(|bit: u32| 255 * bit as u8))
        .collect();
    let files = files().with("stripes.png", png(32, &texels));
    let mut renderer = renderer_on(tier, &files, |_| {});
    let scene = layers(&[(
        add(&mut renderer, &files.unlit("image(file = 'stripes.png', type = 'color3')", "")),
        0.0,
    )]);
    for level in 0..4 {
        let frame = draw(&mut renderer, &scene, 32 >> level);
        for (index, pixel) in (0..).zip(frame.pixels()) {
            let expected = [0, 1, 2]
                .map(|bit: u32| if bit < level { 0.5 } else { (index << level >> bit & 1) as f32 });
            assert_close(&pixel[..3], &expected, 0.02);
        }
    }
}

fn values_of_every_type_come_back_exactly(tier: Tier) {
    let declared = "[parameters]\nv = [1, 2, 3]\nf = 4\nb = true\nm = { type = 'matrix33', default = [[1, 2, 3], [4, 5, 6], [7, 8, 9]] }\n\
        a = { type = 'floatarray', default = [5, 6, 7] }";
    let color = "vec3(dot(v, vec3(1, 2, 4) * uv.x), transformmatrix(in = vec3(uv, 1), mat = m).z * uv.x + f, select(0, element(in = a, index = uv.x * 3), b))";
    let mut renderer = renderer_on(tier, &files(), |_| {});
    let first = add(&mut renderer, &files().unlit(color, declared));
    let second = renderer.library.instantiate(first).unwrap();
    renderer.library.set_by_name(second, "a", &[1.0f32, 2.0, 3.0][..]).unwrap();
    assert_color(&mut renderer, first, [8.5, 10.75, 6.0]);
    assert_color(&mut renderer, second, [8.5, 10.75, 2.0]);
}

fn an_integer_divided_by_zero_stays_as_it_is(tier: Tier) {
    let color = "vec3(quotient, rest, usual)";
    let nodes = r#"[nodes]
        zero = "floor(in = uv.x, type = 'integer')"
        quotient = "integer.divide(in1 = 7, in2 = zero)"
        rest = "integer.modulo(in1 = 5, in2 = zero)"
        usual = "integer.divide(in1 = -9, in2 = zero - 2)""#;
    for budget in [None, Some(0)] {
        let mut renderer = renderer_on(tier, &files(), |options| options.shader_budget = budget);
        let material = add(&mut renderer, &files().unlit(color, nodes));
        assert_color(&mut renderer, material, [7.0, 5.0, 4.0]);
    }
}

fn a_hundred_thousand_objects_take_sixteen_draws(tier: Tier) {
    let files =
        files().with("0.png", pixel_png([255, 255, 0, 255])).with("1.png", pixel_png([255; 4]));
    let mut renderer = renderer_on(tier, &files, |_| {});
    let mut template = |n: usize| {
        // Each has another count of `abs`, and so its own program.
        let color = format!(
            "tint * {}image(file = '{}.png', type = 'color3'){}",
            "abs(0 - ".repeat(n),
            n % 2,
            ")".repeat(n)
        );
        let template = add(&mut renderer, &files.unlit(&color, "[parameters]\ntint = '#fff'"));
        (template, renderer.library.param::<Color>(template, "tint").unwrap())
    };
    let templates: Vec<_> = (0..16).map(&mut template).collect();
    let tint = |n: usize| [(n % 400) as f32, (n / 400) as f32, 1.0];
    let make = |n: usize| {
        let instance = renderer.library.instantiate(templates[n % 16].0).unwrap();
        let [r, g, b] = tint(n);
        renderer.library.set(instance, templates[n % 16].1, Color::linear(r, g, b)).unwrap();
        instance
    };
    let instances: Vec<Instance> = (0..100_000).map(make).collect();
    let frame =
        renderer.draw(&Scene::wall(Mesh::square(), &instances, 400, 1.0), [400, 250]).unwrap();
    for (n, pixel) in frame.pixels().iter().enumerate() {
        assert_eq!(pixel[..3], [tint(n)[0], tint(n)[1], (n % 2) as f32]);
    }
    let stats = renderer.library.stats();
    assert_eq!((stats.programs, stats.textures), (16, 2));
    assert!(renderer.draw_calls() <= 16, "{}", renderer.draw_calls());
    // In a superset, one image can have several places.
    assert!(stats.bind_groups <= if tier == Tier::Bindless { 1 } else { 16 });
}

/// Each comes after the last has been drawn, so its place is past the end of the bindless array.
fn images_that_never_arrive_give_their_default(tier: Tier) {
    let mut renderer = renderer_on(tier, &files(), |_| {});
    let color = "image(file = map, type = 'color3', default = color3(0.5))";
    let parent =
        add(&mut renderer, &files().unlit(color, "[parameters]\nmap = { type = 'texture' }"));
    for number in 0..40 {
        let child = renderer.library.instantiate(parent).unwrap();
        renderer.library.set_by_name(child, "map", Texture::new(format!("{number}.png"))).unwrap();
        assert_color(&mut renderer, child, [0.5; 3]);
    }
}

fn a_host_texture_can_be_swapped(tier: Tier) {
    let mut renderer = renderer_on(tier, &files(), |_| {});
    let gpu = if tier == Tier::Downlevel { &WEBGL2 } else { &GPU };
    let color = "image(file = map, type = 'color3', default = color3(0.5))";
    let global = add(&mut renderer, &files().unlit(color, "[globals]\nmap = { type = 'texture' }"));
    let own = add(&mut renderer, &files().unlit(color, "[parameters]\nmap = { type = 'texture' }"));
    renderer.library.set_by_name(own, "map", Texture::host("map")).unwrap();
    for texel in [None, Some([255u8, 0, 0, 255]), Some([0, 0, 255, 255]), None] {
        let view = texel.map(|texel| gpu.image(wgpu::TextureFormat::Rgba8Unorm, [1; 2], 1, &texel));
        renderer.library.set_texture("map", view.as_ref()).unwrap();
        for material in [global, own] {
            assert_color(
                &mut renderer,
                material,
                texel.map_or([0.5; 3], |[r, g, b, _]| [r, g, b].map(|byte| f32::from(byte / 255))),
            );
        }
    }
    let integers = gpu.image(wgpu::TextureFormat::R32Uint, [1; 2], 1, &[0u32]);
    assert!(matches!(
        renderer.library.set_texture("map", Some(&integers)),
        Err(Error::InvalidValue(_))
    ));
}

fn too_many_images_are_an_error(tier: Tier) {
    let files = (0..17)
        .fold(files(), |files, n| files.with(&format!("{n}.png"), pixel_png([n, 0, 0, 255])));
    let sum = |images: &mut dyn Iterator<Item = u32>| {
        let terms: Vec<String> =
            images.map(|n| format!("image(file = '{n}.png', type = 'float')")).collect();
        files.unlit(&format!("255 * ({})", terms.join(" + ")), "")
    };
    let mut renderer = renderer_on(tier, &files, |options| options.bindless_images = 16);
    let twenty_reads = add(&mut renderer, &sum(&mut (0..20).map(|n| n % 4)));
    assert_color(&mut renderer, twenty_reads, [30.0; 3]);
    let refused = renderer.library.add(&sum(&mut (0..17)));
    assert!(
        matches!(
            refused,
            Err(Error::TooManyImages { count: 17, .. } | Error::ImageArrayFull { limit: 16, .. })
        ),
        "{refused:?}"
    );
    assert_color(&mut renderer, twenty_reads, [30.0; 3]);
}

fn instances_past_a_binding_draw_their_own_values(tier: Tier) {
    // A copy of the array takes 64 KiB, and WebGPU's binding is 128 MiB.
    let declared = format!(
        "[parameters]\nown = 0\nlong = {{ type = 'floatarray', default = {:?} }}",
        [0.5; 4096]
    );
    let material =
        files().unlit("vec3(own * uv.x, element(in = long, index = uv.x * 8190), time)", &declared);
    let mut renderer = renderer_on(tier, &files(), |_| {});
    let template = add(&mut renderer, &material);
    draw(&mut renderer, &Scene::wall(Mesh::square(), &[template], 1, 1.0), 1);
    let rows = if tier == Tier::Downlevel { 22 } else { 42 };
    let make = |n: usize| {
        let instance = renderer.library.instantiate(template).unwrap();
        renderer.library.set_by_name(instance, "own", n as f32).unwrap();
        instance
    };
    let instances: Vec<Instance> = (0..50 * rows).map(make).collect();
    renderer.library.set_time(3.0, 0);
    let wall = Scene::wall(Mesh::square(), &instances, 50, 1.0);
    let frame = renderer.draw(&wall, [50, rows as u32]).unwrap();
    for (n, pixel) in frame.pixels().iter().enumerate() {
        assert_close(&pixel[..3], &[0.5 * n as f32, 0.5, 3.0], 1e-3);
    }
    assert_eq!((renderer.draw_calls(), renderer.library.stats().shaders), (2, 1));
}

#[test]
fn more_rows_than_a_binding_holds_are_an_error_and_so_is_one_larger_material() {
    let gpu = gpu_with_bindings_of(4096);
    let mut library = Library::new(&gpu.device, &gpu.queue, Options::default());
    let template = library.add(&files().unlit("1", "")).unwrap();
    let declared =
        format!("[parameters]\nlong = {{ type = 'floatarray', default = {:?} }}", [0.5; 600]);
    let refused = library.add(&files().unlit("element(in = long, index = uv.x)", &declared));
    assert!(matches!(refused, Err(Error::TableFull { limit: 4096, .. })), "{refused:?}");
    library.upload().unwrap();
    for _ in 0..300 {
        library.instantiate(template).unwrap();
    }
    assert!(matches!(library.upload(), Err(Error::TableFull { limit: 4096, .. })));
}

fn random_branches_loops_and_integers_give_their_values(tier: Tier) {
    for budget in [None, Some(0)] {
        let renderer = renderer_on(tier, &flow_files(), |options| {
            (options.shader_budget, options.max_mip_level) = (budget, 0);
        });
        check_control_flow(6, Derivatives::Taken, Some(renderer));
    }
}
