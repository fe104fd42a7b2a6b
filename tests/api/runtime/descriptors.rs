//! What a pass's descriptor can say: each setting of wgpu's that a renderer may need.

use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock, Mutex};

use matgraph::{Error, Instance, Library, Pass, PassDescriptor, Preset, Script, wgpu};
use matgraph_render::{Frame, Gpu};
use wgpu::{CompareFunction, Features, TextureFormat};

use crate::support::screen::{
    COLOR, SIDE, Targets, centre, cover, glow_pass, picture, screen_pass,
};
use crate::support::{assert_close, files};

static CAPABLE: LazyLock<Gpu> = LazyLock::new(|| {
    let adapter = crate::support::adapter();
    let descriptor = wgpu::DeviceDescriptor {
        required_features: Features::IMMEDIATES
            | Features::MULTIVIEW
            | Features::POLYGON_MODE_LINE
            | Features::DEPTH_CLIP_CONTROL,
        required_limits: wgpu::Limits {
            max_immediate_size: 16,
            max_multiview_view_count: 2,
            ..Default::default()
        },
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu { device, queue, name: adapter.get_info().name }
});

const ORANGE: [f32; 3] = [1.0, 0.5, 0.0];

struct Host {
    library: Library,
    orange: Instance,
}

impl Host {
    fn new() -> Host {
        let mut library = files().blocking_library(&CAPABLE, |_| {});
        let material =
            files().unlit("vec3(1, 0.5, 0)", "opacity = 'opacity'\n[parameters]\nopacity = 0.75");
        let orange = library.add(&material).unwrap().into();
        Host { library, orange }
    }

    fn pass(&mut self, descriptor: PassDescriptor) -> Pass {
        self.library.upload().unwrap();
        self.library.add_pass(descriptor).unwrap()
    }

    fn cover(&mut self, pass: Pass, drawing: &mut wgpu::RenderPass<'_>) {
        cover(&mut self.library, self.orange, pass, drawing);
    }

    fn picture(&mut self, descriptor: PassDescriptor) -> Frame {
        let pass = self.pass(descriptor);
        picture(&CAPABLE, |drawing| self.cover(pass, drawing))
    }
}

fn target(format: TextureFormat, samples: u32) -> wgpu::TextureView {
    CAPABLE.target(format, [SIDE; 2], samples).unwrap()
}

fn read(view: &wgpu::TextureView) -> Frame {
    CAPABLE.read(view.texture()).unwrap()
}

/// A pass with a vertex stage of its own. `place` is the clip position of the corner `at`, whose x and y are 0 or 1.
fn placed(place: &str) -> PassDescriptor {
    let source = format!(
        "struct Out {{ @builtin(position) @invariant clip: vec4f, @location(0) @interpolate(flat, either) material: u32 }}
        @vertex fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) material: u32) -> Out {{
            let at = vec2f(vec2u(corner & 1u, (corner >> 1u) & 1u));
            return Out({place}, material);
        }}
        @fragment fn shade(v: Out) -> @location(0) vec4f {{
            return vec4f(mg_surface(v.material, mg_point()).emission, mg_coverage(v.material, mg_point()));
        }}
        @fragment fn cut(v: Out) {{
            if mg_coverage(v.material, mg_point()) <= 0.0 {{ discard; }}
        }}"
    );
    PassDescriptor::new("placed", Script::new("placed.wgsl", &source))
        .entry_points("place", Some("shade"))
}

#[test]
fn immediates_and_constants_reach_the_pass() {
    let code = "var<immediate> tint: vec4f;
        override gain: f32;
        @fragment fn shade(s: MgScreen) -> @location(0) vec4f { return glow(s) * tint * gain; }";
    let descriptor = screen_pass(code).color_target(COLOR).immediates(16);
    let mut host = Host::new();
    for gain in [2.0, 4.0] {
        let pass = host.pass(descriptor.clone().constant("gain", gain));
        let frame = picture(&CAPABLE, |drawing| {
            host.library
                .bind(host.library.shared_batch(host.orange, pass).unwrap().unwrap(), drawing)
                .unwrap();
            drawing.set_immediates(0, bytemuck::cast_slice(&[0.25f32, 1.0, 1.0, 1.0]));
            host.cover(pass, drawing);
        });
        assert_close(&centre(&frame), &[0.25 * gain, 0.5 * gain, 0.0], 1e-3);
    }
    let unset = host.pass(descriptor);
    assert!(matches!(host.library.batch(host.orange, unset), Err(Error::Pipeline(_))));
}

#[test]
#[ignore = "Debian's software driver draws only the first view"]
fn multiview_draws_each_eye() {
    let code =
        "@fragment fn shade(s: MgScreen, @builtin(view_index) eye: u32) -> @location(0) vec4f {
        return glow(s) * f32(eye + 1u);
    }";
    let multiview_mask = NonZeroU32::new(0b11);
    let mut host = Host::new();
    let pass = host.pass(screen_pass(code).color_target(COLOR).multiview(multiview_mask.unwrap()));
    let one_eye = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
    let eyes = CAPABLE.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { depth_or_array_layers: 2, ..one_eye },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: COLOR,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    let targets = Targets {
        colors: &[&eyes.create_view(&Default::default())],
        multiview_mask,
        ..Default::default()
    };
    targets.render(&CAPABLE, |drawing| host.cover(pass, drawing));
    for z in 0..2 {
        let (copy, mut encoder) =
            (target(COLOR, 1), CAPABLE.device.create_command_encoder(&Default::default()));
        let layer = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x: 0, y: 0, z },
            ..eyes.as_image_copy()
        };
        encoder.copy_texture_to_texture(layer, copy.texture().as_image_copy(), one_eye);
        CAPABLE.queue.submit([encoder.finish()]);
        assert_close(&centre(&read(&copy)), &ORANGE.map(|channel| channel * (z + 1) as f32), 1e-3);
    }
}

#[test]
fn an_indexed_strip_restarts() {
    // Corners 0 to 3 are the left quarter of the target, and 4 to 7 the right one.
    let quarters =
        placed("vec4f(0.5 * at.x - 1.0 + 1.5 * f32(corner >> 2u), 2.0 * at.y - 1.0, 0.0, 1.0)");
    let strips = quarters.color_target(COLOR).topology(wgpu::PrimitiveTopology::TriangleStrip);
    let mut host = Host::new();
    let pass = host.pass(strips.strip_index_format(wgpu::IndexFormat::Uint32));
    let indices = CAPABLE.buffer(&[0, 1, 2, 3, u32::MAX, 4, 5, 6, 7], wgpu::BufferUsages::INDEX);
    let batch = host.library.batch(host.orange, pass).unwrap().unwrap();
    let frame = picture(&CAPABLE, |drawing| {
        host.library.bind(batch, drawing).unwrap();
        drawing.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        drawing.draw_indexed(0..9, 0, host.orange.id()..host.orange.id() + 1);
    });
    let reds: Vec<f32> = (0..SIDE).map(|x| frame.pixel(x, 3)[0]).collect();
    assert_eq!(reds, [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn a_materials_blend_reaches_only_the_targets_that_follow_it() {
    let code = "struct Out { @location(0) color: vec4f, @location(1) velocity: vec4f, @location(2) depth: vec4f }
        @fragment fn shade(s: MgScreen) -> Out { return Out(glow(s), vec4f(1.0, 1.0, 1.0, 0.25), vec4f(0.5)); }";
    let velocity = wgpu::ColorTargetState {
        format: COLOR,
        blend: None,
        write_mask: wgpu::ColorWrites::RED | wgpu::ColorWrites::GREEN,
    };
    let mut host = Host::new();
    host.library.set_state(host.orange, Preset::Blended).unwrap();
    // The device cannot blend the third target, so that needs no word from the host.
    let pass = host.pass(
        screen_pass(code)
            .color_target(COLOR)
            .fixed_color_target(velocity)
            .color_target(TextureFormat::Rgba32Float),
    );
    let views = [COLOR, COLOR, TextureFormat::Rgba32Float].map(|format| target(format, 1));
    Targets { colors: &views.each_ref(), ..Default::default() }
        .render(&CAPABLE, |drawing| host.cover(pass, drawing));
    let expected = [[0.75, 0.375, 0.0], [1.0, 1.0, 0.0], [0.5; 3]];
    assert_eq!(views.each_ref().map(|view| centre(&read(view))), expected);
}

#[test]
fn the_passs_stencil_replaces_the_materials() {
    let format = TextureFormat::Depth24PlusStencil8;
    let stencil = |compare, pass_op| {
        let face = wgpu::StencilFaceState { compare, pass_op, ..Default::default() };
        wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0xff }
    };
    let mut host = Host::new();
    let never = files().unlit("vec3(0, 0, 1)", "[state.stencil]\ncompare = 'never'\nreference = 9");
    let blue = host.library.add(&never).unwrap().into();
    let descriptor = glow_pass().depth(format, CompareFunction::Always);
    let mark = host.pass(
        descriptor
            .clone()
            .stencil(stencil(CompareFunction::Always, wgpu::StencilOperation::Replace)),
    );
    let inside = host
        .pass(descriptor.stencil(stencil(CompareFunction::Equal, wgpu::StencilOperation::Keep)));
    let (color, depth) = (target(COLOR, 1), target(format, 1));
    Targets { colors: &[&color], depth: Some(&depth), ..Default::default() }.render(
        &CAPABLE,
        |drawing| {
            drawing.set_stencil_reference(3);
            drawing.set_scissor_rect(0, 0, SIDE / 2, SIDE);
            host.cover(mark, drawing);
            drawing.set_scissor_rect(0, 0, SIDE, SIDE);
            cover(&mut host.library, blue, inside, drawing);
        },
    );
    let frame = read(&color);
    assert_eq!([frame.pixel(1, 1), frame.pixel(6, 1)], [[0.0, 0.0, 1.0, 1.0], [0.0; 4]]);
}

#[test]
fn unclipped_depth_keeps_what_is_past_the_far_plane() {
    let beyond = placed("vec4f(4.0 * at - 1.0, 1.5, 1.0)").color_target(COLOR);
    let mut host = Host::new();
    assert_eq!(centre(&host.picture(beyond.clone())), [0.0; 3]);
    assert_eq!(centre(&host.picture(beyond.unclipped_depth())), ORANGE);
}

#[test]
fn a_wireframe_has_only_the_edges() {
    // The corners are at the centres of the pixels (0, 7), (7, 7) and (0, 0).
    let triangle = placed("vec4f(1.75 * at - 0.875, 0.0, 1.0)").color_target(COLOR);
    let mut host = Host::new();
    assert_eq!(host.picture(triangle.clone()).pixel(2, 5)[..3], ORANGE);
    let frame = host.picture(triangle.polygon_mode(wgpu::PolygonMode::Line));
    assert_eq!([frame.pixel(2, 5)[0], frame.pixel(0, 4)[0], frame.pixel(4, 7)[0]], [0.0, 1.0, 1.0]);
}

#[test]
fn a_hook_edits_the_whole_descriptor_and_sees_the_label() {
    let labels = Arc::new(Mutex::new(Vec::new()));
    let seen = labels.clone();
    let descriptor = glow_pass().create_pipelines_with(move |device, descriptor| {
        seen.lock().unwrap().push(descriptor.label.unwrap().to_owned());
        let targets =
            [Some(wgpu::ColorTargetState { write_mask: wgpu::ColorWrites::GREEN, ..COLOR.into() })];
        let fragment =
            descriptor.fragment.clone().map(|own| wgpu::FragmentState { targets: &targets, ..own });
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor { fragment, ..descriptor })
    });
    let mut host = Host::new();
    assert_eq!(host.pass(descriptor.clone()), host.pass(descriptor.clone()));
    assert_eq!(centre(&host.picture(descriptor)), [0.0, 0.5, 0.0]);
    let label = labels.lock().unwrap()[0].clone();
    assert!(label.starts_with("screen: shader ") && label.contains(" of test"), "{label}");
}

#[test]
fn a_render_bundle_follows_values_until_the_revision_changes() {
    let mut host = Host::new();
    host.library.set_state(host.orange, Preset::Blended).unwrap();
    let pass = host.pass(glow_pass());
    let Host { library, orange } = &mut host;
    let batch = library.batch(*orange, pass).unwrap().unwrap();
    let (pipeline, group) = (library.pipeline(batch).unwrap(), library.bind_group(batch).unwrap());
    let mut recording =
        CAPABLE.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
            color_formats: &[Some(COLOR)],
            sample_count: 1,
            ..Default::default()
        });
    recording.set_pipeline(&pipeline);
    recording.set_bind_group(library.shader_options().group, group.as_ref(), &[]);
    recording.draw(0..3, orange.id()..orange.id() + 1);
    let (bundle, revision) = (recording.finish(&Default::default()), library.revision());

    library.set_by_name(*orange, "opacity", 0.5).unwrap();
    library.upload().unwrap();
    assert_eq!(library.revision(), revision);
    assert_eq!(
        centre(&picture(&CAPABLE, |drawing| drawing.execute_bundles([&bundle]))),
        [0.5, 0.25, 0.0]
    );

    // The table outgrows the buffer that the bundle binds.
    for _ in 0..40_000 {
        library.instantiate(*orange).unwrap();
    }
    library.upload().unwrap();
    assert_ne!(library.revision(), revision);
}

#[test]
fn a_removed_pass_frees_its_pipelines_and_can_come_back() {
    let mut host = Host::new();
    assert_eq!(centre(&host.picture(glow_pass())), ORANGE);
    let pass = host.pass(glow_pass());
    let batch = host.library.batch(host.orange, pass).unwrap().unwrap();
    host.library.remove_pass(pass).unwrap();
    host.library.upload().unwrap();
    let stats = host.library.stats();
    assert_eq!((stats.pipelines, stats.shaders, stats.bind_groups), (0, 0, 0));
    assert!(matches!(host.library.batch(host.orange, pass), Err(Error::StaleHandle)));
    assert!(matches!(host.library.remove_pass(pass), Err(Error::StaleHandle)));
    assert!(matches!(host.library.pipeline(batch), Err(Error::StaleHandle)));
    assert_eq!(centre(&host.picture(glow_pass())), ORANGE);
}

#[test]
fn alpha_to_coverage_shows_what_lies_behind_after_a_prepass() {
    let format = TextureFormat::Depth32Float;
    let mut host = Host::new();
    let mut state = matgraph::RenderState::default();
    state.alpha_to_coverage = Some(true);
    host.library.set_state(host.orange, state).unwrap();
    let wall: Instance = host.library.add(&files().unlit("vec3(0, 0, 1)", "")).unwrap().into();
    let layers = placed(&format!(
        "vec4f(4.0 * at - 1.0, select(0.25, 0.5, material == {}u), 1.0)",
        wall.id()
    ))
    .samples(4);
    let prepass = host.pass(
        layers.clone().entry_points("place", Some("cut")).depth(format, CompareFunction::Less),
    );
    let forward = layers.color_target(COLOR);
    let equal = forward.clone().depth(format, CompareFunction::Equal);
    for descriptor in [
        forward.depth(format, CompareFunction::LessEqual),
        equal.clone(),
        equal.without_depth_write(),
    ] {
        for (opacity, expected) in [(0.75, [0.75, 0.375, 0.25]), (1.0, ORANGE)] {
            host.library.set_by_name(host.orange, "opacity", opacity).unwrap();
            let pass = host.pass(descriptor.clone());
            let (samples, depth, resolved) =
                (target(COLOR, 4), target(format, 4), target(COLOR, 1));
            let mut objects = [host.orange, wall];
            let mut draw = |objects: [Instance; 2], pass, drawing: &mut wgpu::RenderPass<'_>| {
                objects
                    .into_iter()
                    .for_each(|material| cover(&mut host.library, material, pass, drawing));
            };
            Targets { depth: Some(&depth), ..Default::default() }
                .render(&CAPABLE, |drawing| draw(objects, prepass, drawing));
            objects.sort_by_key(|&own| {
                host.library.batch(own, pass).unwrap().unwrap().is_transparent()
            });
            let targets = Targets {
                colors: &[&samples],
                resolved: Some(&resolved),
                depth: Some(&depth),
                keeps_depth: true,
                multiview_mask: None,
            };
            targets.render(&CAPABLE, |drawing| {
                objects
                    .into_iter()
                    .for_each(|material| cover(&mut host.library, material, pass, drawing))
            });
            assert_close(&centre(&read(&resolved)), &expected, 1e-3);
        }
    }
}

#[test]
fn a_compute_pass_picks_its_entry_point() {
    let code = "@group(0) @binding(0) var<storage, read_write> out: vec4f;
        fn glow() -> vec3f { let p = mg_point(); return mg_surface_gradient(ID, p, p, p).emission; }
        @compute @workgroup_size(1) fn plain() { out = vec4f(glow(), 1.0); }
        @compute @workgroup_size(1) fn doubled() { out = vec4f(2.0 * glow(), 1.0); }
        override ID: u32;";
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only: false },
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entries = &[wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    }];
    let layout = CAPABLE
        .device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let mut host = Host::new();
    let descriptor =
        PassDescriptor::new("probe", Script::new("probe.wgsl", code)).bind_group(0, &layout);
    let pass =
        host.pass(descriptor.constant("ID", host.orange.id()).compute_entry_point("doubled"));
    let batch = host.library.batch(host.orange, pass).unwrap().unwrap();
    let out =
        CAPABLE.buffer(&[0f32; 4], wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    let pixel = CAPABLE.target(TextureFormat::Rgba32Float, [1; 2], 1).unwrap();
    let mut encoder = CAPABLE.device.create_command_encoder(&Default::default());
    let mut computing = encoder.begin_compute_pass(&Default::default());
    host.library.bind_compute(batch, &mut computing).unwrap();
    computing.set_bind_group(0, &CAPABLE.group(&layout, [out.as_entire_binding()]), &[]);
    computing.dispatch_workgroups(1, 1, 1);
    drop(computing);
    let source = wgpu::TexelCopyBufferInfo { buffer: &out, layout: Default::default() };
    encoder.copy_buffer_to_texture(source, pixel.texture().as_image_copy(), pixel.texture().size());
    CAPABLE.queue.submit([encoder.finish()]);
    assert_eq!(read(&pixel).pixel(0, 0), [2.0, 1.0, 0.0, 1.0]);
}
