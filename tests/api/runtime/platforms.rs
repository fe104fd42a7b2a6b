//! What drivers and devices refuse, lack or lose must cause no panic and no hang.

use std::sync::{Arc, Mutex};

use matgraph::draw::{Bins, DrawList, Placement};
use matgraph::state::DepthBias;
use matgraph::{
    Instance, Library, PassDescriptor, Preset, RenderState, Script, Texture, Tier, wgpu,
};
use matgraph_render::{Gpu, Renderer, Rig};

use crate::runtime::tiers::{OPENGL_TURN, WEBGL2};
use crate::support::stage::{add, assert_color, layers};
use crate::support::{GPU, assert_close, files, pixel_png, png, toml};

const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

fn screen_pass(fragment: &str) -> PassDescriptor {
    let code = format!("#include \"matgraph/fullscreen\"\n{fragment}");
    PassDescriptor::new("screen", Script::new("screen.wgsl", &code))
}

const EMISSION: &str = "@fragment fn shade(screen: MgScreen) -> @location(0) vec4f {
    return vec4f(mg_surface(screen.material, mg_point()).emission, 1.0);
}";

#[test]
fn every_call_survives_a_lost_device() {
    let files = files().with("red.png", pixel_png([255, 0, 0, 255]));
    let material = files.unlit(
        "gain * image(file = map, type = 'color3', default = color3(1))",
        "[parameters]\ngain = 1\nmap = { type = 'texture' }",
    );
    let lost = Gpu::new().unwrap();
    let mut renderer = Renderer::new(&lost, files.options()).unwrap();
    let template = add(&mut renderer, &material);
    let library = &mut renderer.library;
    let crowd: Vec<Instance> = (0..4000).map(|_| library.instantiate(template).unwrap()).collect();
    for &instance in &crowd {
        library.set_by_name(instance, "gain", 0.5).unwrap();
    }
    assert_color(&mut renderer, crowd[0], [0.5; 3]);

    lost.device.destroy();
    _ = lost.device.poll(wgpu::PollType::wait_indefinitely());
    let library = &mut renderer.library;
    // Changes this far apart are scattered by a compute shader.
    for &instance in crowd.iter().step_by(100) {
        library.set_by_name(instance, "gain", 0.25).unwrap();
    }
    library.set_by_name(template, "map", Texture::new("red.png")).unwrap();
    library.upload().unwrap();
    let pass = library.add_pass(screen_pass(EMISSION).color_target(COLOR)).unwrap();
    library.warm(pass, [Preset::Opaque]).unwrap();
    library.prepare(pass).unwrap();
    library.wait();
    library.upload().unwrap();
    let mut list = DrawList::default();
    list.insert(template, pass, Placement::default(), ());
    list.update(library).unwrap();
    Bins::new(pass).update(library).unwrap();
    for tier in [Tier::Portable, Tier::Downlevel] {
        let mut options = files.options();
        options.tier = tier;
        let mut late = Library::new(&lost.device, &lost.queue, options);
        late.add(&material).unwrap();
        late.wait();
        late.upload().unwrap();
    }
    assert!(renderer.draw(&layers(&[(template, 0.0)]), [2; 2]).is_err());

    renderer.rebuild(&GPU).unwrap();
    assert_color(&mut renderer, crowd[100], [0.25, 0.0, 0.0]);
}

#[test]
fn a_new_device_keeps_blocking_and_gets_a_plan_of_its_own() {
    let _turn = OPENGL_TURN.lock();
    // Together these fit a superset under WebGPU's limits, but not under WebGL2's.
    let files =
        (0..12).fold(files(), |files, n| files.with(&format!("{n}.png"), pixel_png([n; 4])));
    let materials = [0..6, 6..12].map(|range| {
        let ports = [
            "emission_color",
            "base_color",
            "specular_color",
            "coat_color",
            "fuzz_color",
            "subsurface_color",
            "base_metalness",
            "specular_roughness",
            "coat_weight",
            "coat_roughness",
            "fuzz_weight",
            "fuzz_roughness",
        ];
        let line = |n: usize| {
            let ty = if n < 6 { "color3" } else { "float" };
            format!("{} = \"image(file = '{n}.png', type = '{ty}')\"\n", ports[n])
        };
        files.toml(&format!("[surface]\n{}", range.map(line).collect::<String>()))
    });
    let shaders = |library: &mut Library, added: [Instance; 2]| {
        added.map(|instance| library.assignment(instance).unwrap().shader().key())
    };
    let library_on = |gpu: &Gpu| {
        let mut options = files.options();
        // Nothing is built unless the caller does it.
        options.executor = Arc::new(drop);
        let mut library = Library::new(&gpu.device, &gpu.queue, options);
        let added = materials.each_ref().map(|material| library.add(material).unwrap().into());
        (library, added)
    };
    let (mut library, added) = library_on(&GPU);
    let (mut fresh, fresh_added) = library_on(&WEBGL2);
    let first_plan = shaders(&mut library, added);
    library.set_blocking(true);

    library.rebuild(&WEBGL2.device, &WEBGL2.queue);
    assert_eq!(shaders(&mut library, added), shaders(&mut fresh, fresh_added));
    assert_ne!(shaders(&mut library, added), first_plan);
    library.rebuild(&GPU.device, &GPU.queue);
    assert_eq!(shaders(&mut library, added), first_plan);
    let pass = library.add_pass(screen_pass(EMISSION).color_target(COLOR)).unwrap();
    assert!(library.batch(added[0], pass).unwrap().is_some());
}

#[test]
fn on_opengl_an_image_arrives_from_a_worker_and_bakes_keep_full_floats() {
    let _turn = OPENGL_TURN.lock();
    let whole = "#include \"matgraph/fullscreen\"
        @fragment fn shade() -> @location(0) vec4f { return vec4f(0.25); }";
    let files = files().with("red.png", pixel_png([255, 0, 0, 255])).with("whole.wgsl", whole);
    let jobs = Arc::new(Mutex::new(Vec::new()));
    let queue = jobs.clone();
    let mut options = files.options();
    options.executor = Arc::new(move |job| queue.lock().unwrap().push(job));
    let mut renderer = Renderer::new(&WEBGL2, options).unwrap();
    let template = add(
        &mut renderer,
        &files.unlit("image(file = 'red.png', type = 'color3') * 100000.25", ""),
    );

    let workers: Vec<_> = jobs.lock().unwrap().drain(..).map(std::thread::spawn).collect();
    assert_eq!(workers.into_iter().flat_map(|worker| worker.join()).count(), 1);

    let baked = renderer.draw_rig(template, Rig::Square, 2).unwrap();
    assert_eq!(baked.pixel(0, 0), [100000.25, 0.0, 0.0, 1.0]);
    let whole = add(&mut renderer, &files.toml("shader = 'whole.wgsl'"));
    assert_eq!(renderer.draw_rig(whole, Rig::Square, 2).unwrap().pixel(0, 0), [0.25; 4]);
}

#[test]
fn state_that_a_pass_cannot_have_is_left_out() {
    let mut library = Library::new(&GPU.device, &GPU.queue, files().options());
    library.set_blocking(true);
    let template = library.add(&toml("[surface]")).unwrap();
    let mut state = RenderState::from(Preset::Blended);
    state.depth_bias = Some(DepthBias::new(2, 1.0));
    state.alpha_to_coverage = Some(true);
    library.set_state(template, state).unwrap();

    let lines =
        [wgpu::PrimitiveTopology::LineList, wgpu::PrimitiveTopology::PointList].map(|kind| {
            let depth = wgpu::TextureFormat::Depth32Float;
            screen_pass(EMISSION)
                .color_target(COLOR)
                .topology(kind)
                .depth(depth, wgpu::CompareFunction::Less)
        });
    let ids = screen_pass(
        "@fragment fn shade(screen: MgScreen) -> @location(0) u32 { return screen.material; }",
    )
    .color_target(wgpu::TextureFormat::R32Uint);
    for descriptor in lines.into_iter().chain([ids]) {
        let pass = library.add_pass(descriptor).unwrap();
        assert!(library.batch(template, pass).unwrap_or_else(|error| panic!("{error}")).is_some());
    }
}

#[test]
fn an_anisotropic_filter_ends_however_many_texels_a_pixel_covers() {
    let grey = [128, 128, 128, 255];
    let files = files().with("grey.png", png(256, &[grey; 256 * 256]));
    for node in ["image", "arrayimage"] {
        for (max_mip_level, repeats) in [(0, 500), (u32::MAX, 5000)] {
            let color = format!(
                "{node}(file = 'grey.png', texcoord = uv * {repeats}, filtertype = 'anisotropic', type = 'vector3')"
            );
            let mut renderer = files.renderer_with(|options| options.max_mip_level = max_mip_level);
            let template = add(&mut renderer, &files.unlit(&color, ""));
            let baked = renderer.draw_rig(template, Rig::Square, 8).unwrap();
            assert_close(&baked.pixel(3, 5)[..3], &[128.0 / 255.0; 3], 0.01);
        }
    }
}

#[test]
fn the_derivative_of_an_element_is_right_along_the_edges_of_triangles() {
    let material = toml(
        "[parameters]\nsteps = { type = 'floatarray', default = [5, 6, 8, 11, 15, 20, 26, 33, 41, 50, 60, 71, 83, 96, 110] }\n\
         [nodes]\nstep = 'element(in = steps, index = floor(uv.x * 8) + 7 - floor(uv.y * 8))'\n\
         [outputs]\nout = 'vec2(dpdx(step), dpdy(step))'",
    );
    // Each step is higher than the last by its own index.
    files().assert_bakes(&material, |u, v| {
        let [column, row] = [u, 1.0 - v].map(|x| (x * 8.0) as u32);
        [(column & !1) + row + 1, column + (row & !1) + 1].map(|rise| rise as f32)
    });
}
